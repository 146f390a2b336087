"""The descriptor of a block's matrix product."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from . import _matmul_options as options
from ._checks import Descriptor, is_suggested, one_of
from .common import Accumulator, Layout, SharedStorageCalc
from .common_cuda import ComputeCapability, Dim3, parse_sm, shared_memory_limit
from .types import Complex

if TYPE_CHECKING:
    from ._pipeline import DevicePipeline

_LARGEST_EXTENT = 1 << 15
_MOST_SUMS = 512


def _in_global_memory(operand: str) -> Callable[..., Layout]:
    def layout(self: "Matmul", leading_dimension: int | None = None) -> Layout:
        """In a kernel, the leading dimension may be a variable."""
        length = self.lines_of(operand)[1]
        given = getattr(self.leading_dimension, operand) if leading_dimension is None else leading_dimension
        leading = options.check_leading(f"get_layout_gmem_{operand}", "leading_dimension", given, length)
        return Layout(self, operand, "g", leading, self.item_bytes(operand))

    return layout


def _in_shared_memory(operand: str, suggested: bool) -> Callable[["Matmul"], Layout]:
    def layout(self: "Matmul") -> Layout:
        """In shared memory: `get_` has this product's leading dimension, `suggest_` one that avoids bank conflicts."""
        if suggested:
            return Layout(self, operand, "s", self._padded(operand), 16)
        return Layout(self, operand, "s", getattr(self.leading_dimension, operand), getattr(self.alignment, operand))

    return layout


class Matmul(Descriptor):
    """c = alpha a b + beta c, of the `size` (m, n, k), by the threads of a block. See docs/device-gemm.md."""

    def __init__(
        self,
        size: Sequence[int],
        precision: Any,
        data_type: str,
        *,
        sm: ComputeCapability | int | None = None,
        block_size: int | str | None = None,
        block_dim: Sequence[int] | str | None = None,
        leading_dimension: Sequence[int] | str | None = None,
        transpose_mode: Sequence[str] | None = None,
        arrangement: Sequence[str] | None = None,
        alignment: Sequence[int] | None = None,
        function: str = "MM",
        static_block_dim: bool = False,
        execution: str = "Block",
        with_pipeline: bool = False,
        enable_input_streaming: bool = False,
    ) -> None:
        m, n, k = self.size = options.counts_of("size", size)
        if max(self.size) > _LARGEST_EXTENT:
            raise ValueError(f"Matmul: size is {self.size}; expected extents up to {_LARGEST_EXTENT}")
        self.data_type = one_of("Matmul", "data_type", data_type, ("real", "complex"))
        self.function = one_of("Matmul", "function", function, ("MM",))
        self.execution = one_of("Matmul", "execution", execution, ("Block",))
        self.precision = options.parse_precision(precision, data_type == "complex")
        self.a_value_type, self.b_value_type, self.c_value_type = (
            Complex(kind) if data_type == "complex" else kind for kind in self.precision
        )
        self.sm = parse_sm("Matmul", sm)
        self.static_block_dim = bool(static_block_dim)
        self.with_pipeline = bool(with_pipeline)
        self.enable_input_streaming = bool(enable_input_streaming)

        self.transpose_mode, self.arrangement = options.parse_orders(transpose_mode, arrangement)
        flips = [mode != "non_transposed" for mode in self.transpose_mode] if self.transpose_mode else [False, False]
        by_rows = [order == "row_major" for order in self.arrangement] if self.arrangement else [*flips, False]
        self.is_row_major = dict(zip("abc", by_rows, strict=True))
        self.shapes = {"a": (m, k), "b": (k, n), "c": (m, n)}
        self.a_dim, self.b_dim, self.c_dim = (k, m) if flips[0] else (m, k), (n, k) if flips[1] else (k, n), (m, n)

        self.block_dim = options.parse_block(block_size, block_dim, m, n)
        self.block_size = self.max_threads_per_block = math.prod(self.block_dim)
        self.working_threads = self.block_size // 32 * 32
        self.alignment = options.parse_alignment(alignment, [self.item_bytes(operand) for operand in "abc"])
        self.leading_dimension = self._parse_leading(leading_dimension)
        self.a_size, self.b_size, self.c_size = (layout.cosize for layout in self._layouts("abc", ()))
        self._check_fit()

    def _parse_leading(self, given: object) -> options.LeadingDimension:
        lengths = [self.lines_of(operand)[1] for operand in "abc"]
        if is_suggested(given):
            return options.LeadingDimension(*map(self._padded, "abc"))
        items = zip(
            "abc", lengths if given is None else options.items_of("leading_dimension", given), lengths, strict=True
        )
        return options.LeadingDimension(
            *(options.check_leading("Matmul", f"leading_dimension.{name}", *item) for name, *item in items)
        )

    def _check_fit(self) -> None:
        needed, limit = self.get_shared_storage_size_ab(), shared_memory_limit(self.sm)
        if needed > limit:
            raise ValueError(f"Matmul: a and b take {needed} bytes, but a block of sm {self.sm} has at most {limit}")
        if (sums := self.get_layout_rmem_c().size) > _MOST_SUMS:
            raise ValueError(
                f"Matmul: each of {self.block_size} threads would hold {sums} sums; the most is {_MOST_SUMS}"
            )

    def item_bytes(self, operand: str) -> int:
        """The size of an element of "a", "b" or "c"."""
        return int(np.dtype(getattr(self, f"{operand}_value_type")).itemsize)

    def lines_of(self, operand: str) -> tuple[int, int]:
        """How many rows it has and how long they are, or columns if it lies by columns."""
        rows, columns = self.shapes[operand]
        return (rows, columns) if self.is_row_major[operand] else (columns, rows)

    def _padded(self, operand: str) -> int:
        return _core.gemm_leading(self.lines_of(operand)[1], self.item_bytes(operand))

    get_layout_gmem_a, get_layout_gmem_b, get_layout_gmem_c = map(_in_global_memory, "abc")
    get_layout_smem_a, get_layout_smem_b, get_layout_smem_c = map(_in_shared_memory, "abc", [False] * 3)
    suggest_layout_smem_a, suggest_layout_smem_b, suggest_layout_smem_c = map(_in_shared_memory, "abc", [True] * 3)

    def get_layout_rmem_c(self) -> Layout:
        """The layout of a thread's fragment of c, in registers."""
        return Layout(self, "c", "r", None, self.item_bytes("c"))

    suggest_layout_rmem_c = get_layout_rmem_c

    def _layouts(self, operands: str, given: Sequence[int | Layout]) -> Iterator[Layout]:
        if len(given) not in (0, len(operands)):
            raise ValueError(f"Matmul: a storage size takes none or {len(operands)} leading dimensions or layouts")
        for operand, item in zip(operands, given or self.leading_dimension, strict=False):
            if isinstance(item, Layout):
                yield item
            else:
                leading = options.check_leading("Matmul", f"ld{operand}", item, self.lines_of(operand)[1])
                yield Layout(self, operand, "s", leading, getattr(self.alignment, operand))

    def _storage_size(self, operands: str, given: Sequence[int | Layout]) -> int:
        total = SharedStorageCalc()
        for layout in self._layouts(operands, given):
            total.add(layout.alignment, layout.storage_bytes)
        return total.get()

    def get_shared_storage_size(self, *given: int | Layout) -> int:
        """The bytes of a, b and c, with this product's leading dimensions, or three others, or three layouts."""
        return self._storage_size("abc", given)

    def get_shared_storage_size_ab(self, *given: int | Layout) -> int:
        """As `get_shared_storage_size`, for a and b alone."""
        return self._storage_size("ab", given)

    def valid(self, *knobs: str) -> Iterator[tuple[Dim3, ...]]:
        """The values to try when tuning. The one knob is "block_dim"."""
        for knob in knobs:
            one_of("Matmul.valid", "a knob", knob, ("block_dim",))
        return iter([(Dim3(_core.gemm_threads(*self.c_dim)),) * len(knobs)])

    def suggest_device_pipeline(self, pipeline_depth: int, a: Any, b: Any) -> "DevicePipeline":
        """A `DevicePipeline` of this product over two arrays on the GPU."""
        from ._pipeline import DevicePipeline

        return DevicePipeline(self, pipeline_depth, a, b)

    def get_accumulator(self) -> Accumulator:
        """In a kernel: sums of zero in registers, for `execute` to add to."""
        self._only_in_kernels("get_accumulator")

    suggest_accumulator = get_accumulator

    def execute(self, *_: object) -> None:
        """One of (a, b, accumulator), (alpha, a, b, beta, c) and (alpha, a, lda, b, ldb, beta, c, ldc)."""
        self._only_in_kernels("execute")
