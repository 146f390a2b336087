from collections.abc import Callable, Sequence
from typing import Any

from ._packages import Package

class LibraryError(RuntimeError): ...
class DeviceError(RuntimeError): ...
class LinAlgError(ValueError, RuntimeError): ...

class CacheStatus:
    entries: int
    bytes: int
    limit: int

def version() -> str: ...
def gpu_count() -> int: ...
def gpu_architecture(index: int, /) -> int: ...
def beside_captures(index: int, work: Callable[[], object], /) -> None: ...
def describe_runtime() -> str: ...
def add_package_folder(folder: str, /) -> None: ...
def plan_cache_status() -> CacheStatus: ...
def set_plan_cache_limit(bytes: int) -> None: ...
def clear_plan_cache() -> None: ...
def kernel_cache_status() -> CacheStatus: ...
def clear_kernel_cache() -> None: ...

_Dims = tuple[int, ...]
_Hook = tuple[str | bytes, int] | None

class Spec:
    is_contiguous: bool
    dtype: str
    itemsize: int
    device: int
    shape: _Dims
    strides: _Dims
    conjugate: bool
    def __init__(self, dtype: str, shape: _Dims, strides: _Dims | None, device: int, /) -> None: ...

class Placement:
    threads: int
    blocking: bool
    def __init__(self, device: int | None, threads: int, blocking: bool, allocator: object, /) -> None: ...
    def staged(self, spec: Spec, /) -> Spec: ...

class Held:
    array: Any

def inspect(operation: str, name: str, array: object, /) -> tuple[Package, Spec]: ...
def locate(array: object, /) -> tuple[int, Spec]: ...
def interchangeable(a: Spec, b: Spec, /) -> bool: ...
def hold(operation: str, name: str, array: object, placement: Placement, stream: object, /) -> object: ...

class Plan:
    output: Spec
    workspace_bytes: int
    def describe(self) -> str: ...

class TransformOptions:
    def __init__(
        self,
        kind: int,
        direction: int,
        axes: _Dims,
        lengths: _Dims,
        norm: int,
        odd: bool,
        in_place: bool,
        optimized: bool,
        prolog: _Hook,
        epilog: _Hook,
        provider: str,
        /,
    ) -> None: ...

class FilterOptions:
    def __init__(self, axes: _Dims, provider: str, /) -> None: ...

class ConvolveOptions:
    def __init__(self, axes: _Dims, mode: int, provider: str, /) -> None: ...

def state_transform(package: Package, input: Spec, options: TransformOptions, /) -> tuple[Spec, _Dims, _Dims]: ...
def plan_transform(package: Package, input: Spec, options: TransformOptions, placement: Placement, /) -> Plan: ...
def plan_filter(package: Package, x: Spec, h: Spec, options: FilterOptions, placement: Placement, /) -> Plan: ...
def plan_convolve(package: Package, x: Spec, h: Spec, options: ConvolveOptions, placement: Placement, /) -> Plan: ...
def transform(
    x: object, options: TransformOptions, plan: Plan | None, placement: Placement, stream: object, out: object, /
) -> Any: ...
def spectral_filter(
    x: object,
    h: object,
    options: FilterOptions,
    plan: Plan | None,
    placement: Placement,
    stream: object,
    out: object,
    /,
) -> Any: ...
def convolve(
    x: object,
    h: object,
    options: ConvolveOptions,
    plan: Plan | None,
    placement: Placement,
    stream: object,
    out: object,
    /,
) -> Any: ...
def next_fast_length(length: int) -> int: ...

class Compressed:
    dtype: str
    shape: tuple[int, int]
    portable: bool
    def transposed(self) -> Compressed: ...

def prune_two_four(
    x: object, by_tiles: bool, axis: int, placement: Placement, stream: object, out: object, /
) -> Any: ...
def is_two_four(x: object, axis: int, placement: Placement, stream: object, /) -> bool: ...
def compress_two_four(
    x: object, axis: int, portable: bool, placement: Placement, stream: object, /
) -> tuple[Any, Compressed]: ...
def expand_two_four(storage: object, compressed: Compressed, placement: Placement, stream: object, /) -> Any: ...
def quantize_blocks(x: object, dtype: str, axis: int, placement: Placement, stream: object, /) -> list[Any]: ...
def dequantize_blocks(
    values: object, scales: object, axis: int, placement: Placement, stream: object, out: object, /
) -> Any: ...

class MatmulAlgorithm:
    provider: str
    origin: str
    id: int
    def __init__(self, other: MatmulAlgorithm = ..., /) -> None: ...
    def save(self, path: str, /) -> None: ...
    def applicable_ids(self, device: int, limit: int, /) -> list[int]: ...
    def capabilities(self, device: int, /) -> tuple[list[str], list[str], dict[str, int]]: ...

def parse_algorithm(saved: bytes, /) -> MatmulAlgorithm: ...
def load_algorithm(path: str, /) -> MatmulAlgorithm: ...

class MatmulRequest:
    def __init__(self, request: object, /) -> None: ...

class MatmulPlan(Plan):
    algorithm: MatmulAlgorithm
    algorithms: list[MatmulAlgorithm]
    def autotune(
        self,
        given: tuple[Any, ...],
        alpha: complex,
        beta: complex | None,
        request: MatmulRequest,
        placement: Placement,
        stream: object,
        iterations: int,
        candidates: list[MatmulAlgorithm],
        /,
    ) -> list[MatmulAlgorithm]: ...

def plan_matmul(
    given: tuple[Any, ...], request: MatmulRequest, placement: Placement, stream: object, in_place: bool, /
) -> MatmulPlan: ...
def matmul(
    given: tuple[Any, ...],
    alpha: complex,
    beta: complex | None,
    request: MatmulRequest,
    plan: Plan | None,
    placement: Placement,
    stream: object,
    out: object,
    /,
) -> list[Any]: ...

class _DenseTask:
    def __init__(self, *fields: Any) -> None: ...

class SolveTask(_DenseTask): ...
class InverseTask(_DenseTask): ...
class DeterminantTask(_DenseTask): ...
class ConditionTask(_DenseTask): ...
class LeastSquaresTask(_DenseTask): ...
class CholeskyTask(_DenseTask): ...
class LuTask(_DenseTask): ...
class LdlTask(_DenseTask): ...
class QrTask(_DenseTask): ...
class EighTask(_DenseTask): ...
class EigTask(_DenseTask): ...
class SvdTask(_DenseTask): ...
class RandomizedSvdTask(_DenseTask): ...
class PolarTask(_DenseTask): ...

class DenseRequest:
    def __init__(
        self, operation: str, task: _DenseTask, kind: int, upper: bool, unit_diagonal: bool, provider: str, /
    ) -> None: ...

class DensePlan:
    dtype: str
    def describe(self) -> str: ...

def dense(
    request: DenseRequest, a: object, b: object, placement: Placement, stream: object, out: object, checks: bool, /
) -> list[Any]: ...
def plan_factorization(
    request: DenseRequest, a: Spec, dtype: str | None, b: Spec | None, in_place: bool, placement: Placement, /
) -> DensePlan: ...
def factorize(plan: DensePlan, a: object, placement: Placement, stream: object, checks: bool, /) -> list[Any]: ...
def use_factors(
    plan: DensePlan,
    storage: object,
    request: DenseRequest,
    b: object,
    like: object,
    placement: Placement,
    stream: object,
    out: object,
    /,
) -> list[Any]: ...
def plan_use(plan: DensePlan, request: DenseRequest, b: Spec, placement: Placement, /) -> str: ...
def new_array(like: object, shape: _Dims, dtype: str, stream: object, /) -> Any: ...

_LevelFields = tuple[int, int, int, int, bool, bool, int, int]
_Sparse = tuple[SparseLayout, Any]

class SparseFormat:
    name: str
    dimensions: list[str]
    levels: list[_LevelFields]
    def __init__(self, dimensions: list[str], levels: list[_LevelFields], name: str, /) -> None: ...
    def text(self) -> str: ...
    def to_levels(self, index: tuple[int, ...], /) -> tuple[int, ...]: ...
    def to_dimensions(self, coordinates: tuple[int, ...], /) -> tuple[int, ...]: ...
    def level_extents(self, shape: tuple[int, ...], /) -> tuple[int, ...]: ...
    @staticmethod
    def parse(text: str, name: str, /) -> SparseFormat: ...
    @staticmethod
    def named(name: str, /) -> SparseFormat: ...
    @staticmethod
    def dense(rank: int, left: bool, /) -> SparseFormat: ...
    @staticmethod
    def coo(sparse: int, dense: int, /) -> SparseFormat: ...
    @staticmethod
    def csr(batch: int, dense: int, /) -> SparseFormat: ...
    @staticmethod
    def csc(batch: int, dense: int, /) -> SparseFormat: ...
    @staticmethod
    def csf(rank: int, /) -> SparseFormat: ...
    @staticmethod
    def bsr(block: tuple[int, ...], left: bool, batch: int, dense: int, /) -> SparseFormat: ...
    @staticmethod
    def bsc(block: tuple[int, ...], left: bool, batch: int, dense: int, /) -> SparseFormat: ...
    @staticmethod
    def delta(bits: int, /) -> SparseFormat: ...
    @staticmethod
    def structured(count: int, width: int, /) -> SparseFormat: ...

class SparseLayout:
    arrays: list[Any]
    format: SparseFormat
    shape: tuple[int, ...]
    index_type: str
    stored: int
    is_canonical: bool
    def __init__(
        self, format: SparseFormat, shape: tuple[int, ...], levels: list[tuple[Any, Any]], values: Any, stream: Any, /
    ) -> None: ...

class SparseRequest:
    def __init__(
        self,
        transpose_a: bool,
        conjugate_a: bool,
        transpose_b: bool,
        conjugate_b: bool,
        compute: str | None,
        prolog_a: Any,
        prolog_b: Any,
        provider: str,
        /,
    ) -> None: ...

class SparsePlan(Plan):
    def __init__(
        self,
        request: SparseRequest,
        layout: SparseLayout,
        values: Any,
        b: Any,
        c: Any,
        placement: Placement,
        stream: Any,
        /,
    ) -> None: ...

def sparse_convert(
    layout: SparseLayout, values: Any, format: SparseFormat, index_type: str | None, dtype: str | None, stream: Any, /
) -> _Sparse: ...
def sparse_copy(layout: SparseLayout, values: Any, like: Any, stream: Any, /) -> _Sparse: ...
def sparse_copy_values(source: Any, target: Any, stream: Any, /) -> None: ...
def sparse_alike(first: SparseLayout, second: SparseLayout, /) -> bool: ...
def sparse_find(layout: SparseLayout, values: Any, index: tuple[int, ...], stream: Any, /) -> Any: ...
def sparse_transform(layout: SparseLayout, values: Any, function: Any, takes_index: bool, stream: Any, /) -> None: ...
def sparse_read(path: bytes, like: Any, /) -> _Sparse: ...
def sparse_write(layout: SparseLayout, values: Any, path: bytes, stream: Any, /) -> None: ...
def sparse_spy(layout: SparseLayout, values: Any, size: int, angle: float, stream: Any, /) -> Any: ...
def sparse_matmul(
    request: SparseRequest,
    plan: SparsePlan | None,
    layout: SparseLayout,
    values: Any,
    b: Any,
    c: Any,
    alpha: complex,
    beta: complex,
    placement: Placement,
    stream: Any,
    /,
) -> Any: ...
def sparse_times_sparse(
    a: SparseLayout, of_a: Any, b: SparseLayout, of_b: Any, placement: Placement, stream: Any, /
) -> _Sparse: ...
def sparse_tune(
    request: SparseRequest, layout: SparseLayout, values: Any, b: Any, placement: Placement, stream: Any, /
) -> tuple[_Sparse, dict[str, float]]: ...
def sparse_compute_type(a: str, b: str, /) -> str: ...

class SparseOrdering:
    permutation: Any
    tree: Any
    def __init__(self, permutation: bytes, tree: bytes, /) -> None: ...
    def write(self, path: bytes, /) -> None: ...
    @staticmethod
    def read(path: bytes, /) -> SparseOrdering: ...

class SparseSolver:
    def __init__(
        self,
        a: list[_Sparse],
        is_list: bool,
        options: dict[str, Any],
        placement: Placement,
        stream: Any,
        hears_ctrl_c: bool,
        /,
    ) -> None: ...
    def factorize(
        self,
        a: list[_Sparse],
        epsilon: float | None,
        scales_epsilon: bool,
        placement: Placement,
        stream: Any,
        hears_ctrl_c: bool,
        /,
    ) -> None: ...
    def solve(
        self,
        b: list[Any],
        is_list: bool,
        out: list[Any],
        transpose: bool,
        conjugate: bool,
        steps: int | None,
        placement: Placement,
        stream: Any,
        hears_ctrl_c: bool,
        /,
    ) -> tuple[list[Any], tuple[float, float, int, str, bool]]: ...
    def info(self) -> dict[str, Any]: ...
    def describe(self) -> str: ...
    def ordering(self, hears_ctrl_c: bool, /) -> SparseOrdering: ...
    def inertia(self, hears_ctrl_c: bool, /) -> tuple[int, int]: ...
    def slogdet(self, hears_ctrl_c: bool, /) -> tuple[complex, float]: ...
    def detail(self, which: int, hears_ctrl_c: bool, /) -> Any: ...

def sparse_check_system(a: list[_Sparse], a_is_list: bool, b: list[Spec], b_is_list: bool, /) -> str: ...
def sparse_schur_complement(
    a: list[_Sparse], kept: list[int], options: dict[str, Any], placement: Placement, stream: Any, hears_ctrl_c: bool, /
) -> Any: ...
def gpu_memory(index: int, /) -> int: ...
def permute(
    x: object, axes: _Dims, alpha: complex, dtype: str | None, placement: Placement, stream: object, out: object, /
) -> Any: ...

class Expression:
    def __init__(self, inputs: str | Sequence[_Dims], output: _Dims | None = ..., /) -> None: ...

class PathOptions:
    def __init__(self, search: int, restarts: int | None, seed: int, given: Sequence[_Dims] | None, /) -> None: ...

class PathInfo:
    path: list[_Dims]
    multiplications: float
    largest_intermediate: float
    slices: int

def result_shape(expression: Expression, shapes: Sequence[_Dims], /) -> _Dims: ...
def find_path(
    expression: Expression, shapes: Sequence[_Dims], options: PathOptions, most: int | None, /
) -> PathInfo: ...

class ContractionPlan(Plan):
    path: PathInfo

class TensorRequest:
    def plan(
        self, operands: tuple[object, ...], c: object, placement: Placement, stream: object, out: object, /
    ) -> Plan: ...
    def run(
        self,
        plan: Plan | None,
        operands: tuple[object, ...],
        c: object,
        alpha: complex,
        beta: complex | None,
        placement: Placement,
        stream: object,
        out: object,
        /,
    ) -> Any: ...

class ContractionRequest(TensorRequest):
    def __init__(
        self,
        expression: Expression,
        conjugates: Sequence[bool],
        compute: int,
        dtype: str | None,
        order: int,
        path: PathOptions,
        limit: int,
        share: float,
        measure: bool,
        provider: str,
        /,
    ) -> None: ...

class ElementwiseRequest(TensorRequest):
    def __init__(
        self,
        expression: Expression,
        unary: Sequence[int],
        combine: Sequence[int],
        reduce: int | None,
        dtype: str | None,
        scales: Sequence[complex],
        /,
    ) -> None: ...

class BlockStructure:
    sections: list[_Dims]
    blocks: list[_Dims]
    shape: _Dims
    size: int
    count: int
    def __init__(self, sections: Sequence[_Dims], blocks: Sequence[_Dims], /) -> None: ...
    def block_shape(self, block: int, /) -> _Dims: ...
    def offset(self, block: int, /) -> int: ...
    def gather(self, dense: object, placement: Placement, stream: object, /) -> Any: ...
    def scatter(self, values: object, placement: Placement, stream: object, /) -> Any: ...

def contracted_structure(expression: Expression, a: BlockStructure, b: BlockStructure, /) -> BlockStructure: ...

class BlockRequest(TensorRequest):
    def __init__(self, expression: Expression, a: BlockStructure, b: BlockStructure, d: BlockStructure, /) -> None: ...

most_sobol_dimensions: int

def sobol_table(bits: int, which: int, dimensions: int, /) -> bytes: ...

class Bits: ...

class Uniform:
    def __init__(self, low: float, high: float, /) -> None: ...

class Normal:
    def __init__(self, mean: float, stddev: float, /) -> None: ...

class LogNormal:
    def __init__(self, mean: float, stddev: float, /) -> None: ...

class Poisson:
    def __init__(self, mean: float, /) -> None: ...

class Generator:
    def __init__(self, seed: int, subsequence: int, block: int, /) -> None: ...
    def position(self) -> tuple[int, int, int]: ...
    def draw(
        self,
        distribution: Bits | Uniform | Normal | LogNormal | Poisson,
        shape: _Dims | None,
        dtype: str | None,
        like: object,
        placement: Placement,
        stream: object,
        out: object,
        /,
    ) -> Any: ...

def compile_to_lto_ir(code: str, architecture: int, /) -> bytes: ...
def compiler_version() -> str: ...
