"""The descriptor of an FFT in a kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._checks import C_TYPES, Descriptor, check_in_kernel, is_suggested, one_of, positive, precision_among
from ._code import DeviceFunction
from ._fft_shape import MAX_THREAD_POINTS, BlockShape, best_shape, even_shapes, has_small_factors
from .common_cuda import MAX_BLOCK_THREADS, Code, ComputeCapability, Dim3, parse_code_type, parse_sm
from .types import Complex, half2, half4

_DIRECTIONS = {"c2c": ("forward", "inverse"), "r2c": (None, "forward"), "c2r": (None, "inverse")}
_KNOBS = ("elements_per_thread", "ffts_per_block")


def _parse_real_options(options: object, fft_type: str, size: int) -> tuple[str, bool]:
    """The complex layout, and whether the samples are folded into pairs."""
    if options is None:
        return "full" if fft_type == "c2c" else "natural", False
    if fft_type == "c2c":
        raise ValueError(f"FFT: real_fft_options is {options!r}; expected None for a c2c FFT")
    if not isinstance(options, Mapping) or set(options) != {"complex_layout", "real_mode"}:
        raise ValueError(f"FFT: real_fft_options is {options!r}; expected a dict of complex_layout and real_mode")
    layout = one_of("FFT", "complex_layout", options["complex_layout"], ("natural", "packed", "full"))
    folded = one_of("FFT", "real_mode", options["real_mode"], ("normal", "folded")) == "folded"
    if size % 2 and (folded or layout == "packed"):
        raise ValueError(f"FFT: size is {size}; expected an even one for a packed or folded FFT")
    return layout, folded


class FFT(Descriptor):
    """Unscaled FFTs that one thread or a block does inside a numba-cuda kernel. See docs/device-python.md."""

    def __init__(
        self,
        size: int,
        precision: Any,
        fft_type: str,
        execution: str,
        *,
        sm: ComputeCapability | int | None = None,
        direction: str | None = None,
        ffts_per_block: int | str | None = None,
        elements_per_thread: int | str | None = None,
        real_fft_options: Mapping[str, str] | None = None,
    ) -> None:
        self.size = positive("FFT", "size", size)
        self.precision = precision_among("FFT", precision, C_TYPES)
        self.fft_type = one_of("FFT", "fft_type", fft_type, _DIRECTIONS)
        self.execution = one_of("FFT", "execution", execution, ("Block", "Thread"))
        self.direction = one_of("FFT", "direction", direction, _DIRECTIONS[fft_type]) or _DIRECTIONS[fft_type][1]
        self._layout, folded = _parse_real_options(real_fft_options, fft_type, self.size)
        self.real_fft_options = None if real_fft_options is None else dict(real_fft_options)
        self.sm = parse_sm("FFT", sm)
        self._fold = 2 if folded else 1

        is_half = self.precision is np.float16
        self.implicit_type_batching = 2 if is_half else 1
        self.value_type: Any = half4 if is_half else Complex(self.precision)
        sample_type = self.value_type if folded else half2 if is_half else self.precision
        self.input_type = sample_type if fft_type == "r2c" else self.value_type
        self.output_type = sample_type if fft_type == "c2r" else self.value_type

        shape = self._shape = self._choose_shape(elements_per_thread, ffts_per_block)
        bins = {"natural": self.size // 2 + 1, "packed": self.size // 2, "full": self.size}[self._layout]
        self.stride = shape.threads
        self.elements_per_thread = shape.held * self._fold
        self.storage_size = max(shape.held, -(-bins // shape.threads))
        # What the FFTs take when they lie in shared memory themselves.
        self._data_bytes = shape.rows * max(shape.points, bins) * 2 * shape.part_bytes
        is_block = execution == "Block"
        self.ffts_per_block = shape.rows * self.implicit_type_batching if is_block else None
        self.block_dim = Dim3(shape.threads, shape.rows) if is_block else None
        self.shared_memory_size = shape.shared_memory_size(self._data_bytes) if is_block else None

    def __repr__(self) -> str:
        names = ("sm", "direction", *_KNOBS, "real_fft_options")
        options = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"FFT({self.size}, {self.precision.__name__}, {self.fft_type!r}, {self.execution!r}, {options})"

    def _choose_shape(self, elements: object, ffts: object) -> BlockShape:
        points, part_bytes = self.size // self._fold, 8 if self.precision is np.float64 else 4
        most = MAX_THREAD_POINTS * (MAX_BLOCK_THREADS if self.execution == "Block" else 1)
        if points > most:
            holder = self.execution.lower()
            raise ValueError(f"FFT: size is {self.size}; the registers of a {holder} hold at most {most * self._fold}")
        if not has_small_factors(points):
            raise ValueError(f"FFT: size is {self.size}; expected one with no prime factor above 61")
        rows = 1 if ffts is None or is_suggested(ffts) else self._rows_for(positive("FFT", "ffts_per_block", ffts))
        given = None if elements is None or is_suggested(elements) else self._held_for(elements)
        if self.execution == "Thread":
            if given not in (None, points):
                raise ValueError(f"FFT: elements_per_thread is {elements}; a thread's FFT has all {self.size}")
            return BlockShape(points, points, 1, part_bytes, self.sm)
        if given is None:
            shape = best_shape(
                even_shapes(points, rows, part_bytes, self.sm), 32 if self.precision is np.float32 else 16
            )
        else:
            shape = BlockShape(points, given, rows, part_bytes, self.sm)
        if shape.misfit:
            knobs = (
                f"ffts_per_block={rows * self.implicit_type_batching}, elements_per_thread={shape.held * self._fold}"
            )
            raise ValueError(f"FFT: size {self.size} with {knobs} {shape.misfit}")
        return shape.with_rows(shape.suggested_rows) if is_suggested(ffts) else shape

    def _rows_for(self, ffts: int) -> int:
        if ffts % self.implicit_type_batching and self.execution == "Block":
            raise ValueError(f"FFT: ffts_per_block is {ffts}; expected an even number, since float16 FFTs go in pairs")
        return ffts // self.implicit_type_batching

    def _held_for(self, given: object) -> int:
        elements = positive("FFT", "elements_per_thread", given)
        if elements > (most := MAX_THREAD_POINTS * self._fold):
            raise ValueError(f"FFT: elements_per_thread is {elements}; expected at most {most}")
        if self._fold == 2 and (elements % 2 or self.size % elements):
            raise ValueError(f"FFT: elements_per_thread is {elements}; a folded FFT needs an even divisor of its size")
        return elements // self._fold

    def valid(self, *knobs: str) -> list[tuple[int, ...]]:
        """Values to try for "elements_per_thread", "ffts_per_block" or both, given this FFT's value of the other."""
        for knob in knobs:
            one_of("FFT.valid", "a knob", knob, _KNOBS)
        if self.execution != "Block":
            raise ValueError("FFT.valid: execution is 'Thread'; only a block's FFT has knobs")
        own = self._shape
        shapes = even_shapes(own.points, own.rows, own.part_bytes, self.sm) if _KNOBS[0] in knobs else [own]
        if _KNOBS[1] in knobs:
            shapes = [shape.with_rows(1 << power) for shape in shapes for power in range(11)]
        values = [
            (shape.held * self._fold, shape.rows * self.implicit_type_batching) for shape in shapes if not shape.misfit
        ]
        return [tuple(pair[_KNOBS.index(knob)] for knob in knobs) for pair in values]

    @property
    def extensions(self) -> Any:
        """Raises NotImplementedError: a transform needs no Numba extensions."""
        raise NotImplementedError("FFT.extensions: there are none, as in nvmath-python")

    def execute(*args: Any) -> None:
        """In a kernel: `execute(thread_data)` by a thread; `execute(thread_data, shared)` or `execute(shared)`."""
        args[0]._only_in_kernels("execute")


def fft_function(fft: FFT, in_shared_memory: bool) -> DeviceFunction:
    shape, scalar = fft._shape, C_TYPES[fft.precision]
    samples = "complex" if fft.fft_type == "c2c" else "folded" if fft._fold == 2 else "real"
    kind = (
        f"gd::detail::ArrayFft<{scalar}, {fft.size}, {-1 if fft.direction == 'forward' else 1}, "
        f"gd::detail::Samples::{samples}, gd::detail::Bins::{fft._layout}, "
        f"{shape.threads}, {shape.rows}, {int(shape.in_parts)}>"
    )
    data, shared = (f"{scalar}*", "thread_data"), (f"{scalar}*", "shared")
    parameters: tuple[tuple[str, str], ...]
    if fft.block_dim is None:
        parameters, body = (data,), f"{kind}(0, 0, nullptr).in_registers(thread_data);"
    else:
        fits = f"blockDim.x == {shape.threads} && blockDim.y <= {shape.rows} && blockDim.z == 1"
        body = check_in_kernel(fits, f"FFT: launch with its block_dim, {tuple(fft.block_dim)}")
        body += f"const {kind} fft(threadIdx.x, threadIdx.y, shared);\n"
        if in_shared_memory:
            shape.require_room(fft._data_bytes)
            parameters, body = (shared,), body + "fft.in_shared_memory(gd::detail::HardwareBarrier<false>());"
        else:
            # FFTs within a warp wait for that warp alone, while another descriptor may lay the memory out otherwise.
            body += "__syncthreads();\n" * (1 < shape.threads <= 32 < shape.threads * shape.rows)
            parameters, body = (data, shared), body + "fft.in_registers(thread_data);"
    return DeviceFunction("fft", ("gnomon/device/fft/array.cuh",), parameters, body)


def compile_fft_execute(fft: FFT, code_type: Any, execute_api: str | None = None) -> tuple[Code, str]:
    """The LTO-IR and the name of an `extern "C"` function that takes pointers where `execute` takes arrays."""
    operation = "compile_fft_execute"
    if not isinstance(fft, FFT):
        raise TypeError(f"{operation}: fft is {fft!r}; expected an FFT")
    apis = (None, "register_memory", "shared_memory") if fft.execution == "Block" else (None,)
    one_of(operation, "execute_api", execute_api, apis)
    return fft_function(fft, execute_api == "shared_memory").compile(parse_code_type(operation, code_type))
