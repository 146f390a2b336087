"""Transforms in one call. Plans are cached, so repeating a call costs little."""

import dataclasses
import functools
from typing import Any, Literal

from .. import _core
from .._arguments import Array, Integers, as_dataclass
from .._execution import WITH_OPERANDS, Execution, placement
from .._runtime import on_clearing_plans
from .._stateful import root_logs
from ._hooks import Hook
from ._options import Direction, FFTDirection, FFTOptions, Norm, Options, request_for
from ._transform import FFT

_DEFAULTS = FFTOptions()


@functools.lru_cache(maxsize=256, typed=True)
def _plain_request(kind: str, direction: Direction, norm: Norm, *axes: int) -> _core.TransformOptions:
    """Most calls give only these, and building a request costs as much as a short transform."""
    return request_for(kind, direction, axes or None, None, norm, _DEFAULTS).native()


on_clearing_plans.append(_plain_request.cache_clear)


def _transform(
    kind: Literal["C2C", "C2R", "R2C"],
    operand: Array,
    axes: Integers | None,
    s: Integers | None,
    norm: Norm,
    direction: Direction,
    options: Options,
    execution: Execution,
    prolog: Hook,
    epilog: Hook,
    stream: Any,
    out: Array,
) -> Array:
    no_extras = s is None and options is None and execution is None and prolog is None and epilog is None
    if no_extras and (axes is None or (type(axes) in (tuple, list) and axes)) and not root_logs():
        plain = _plain_request(kind, direction, norm, *(axes or ()))  # type: ignore[misc]
        return _core.transform(operand, plain, None, WITH_OPERANDS, stream, out)

    chosen = _DEFAULTS if options is None else as_dataclass(FFTOptions, "options", options)
    if kind != "C2C" and chosen.fft_type not in (None, kind):
        raise ValueError(f"options.fft_type is {chosen.fft_type!r}, but this function is {kind}")
    kind = chosen.fft_type or kind
    if chosen.logger is not None or root_logs():
        chosen = dataclasses.replace(chosen, fft_type=kind)
        with FFT(operand, axes=axes, s=s, norm=norm, options=chosen, execution=execution, stream=stream) as logged:
            logged.plan(prolog=prolog, epilog=epilog, direction=direction)
            return logged.execute(direction, stream, out=out)
    request = request_for(kind, direction, axes, s, norm, chosen, prolog, epilog)
    return _core.transform(
        operand, request.native(), None, placement(execution, None if options is None else chosen), stream, out
    )


def fft(
    operand: Array,
    /,
    *,
    axes: Integers | None = None,
    s: Integers | None = None,
    norm: Norm = None,
    direction: Direction = None,
    options: Options = None,
    execution: Execution = None,
    prolog: Hook = None,
    epilog: Hook = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """The discrete Fourier transform, as an array of the operand's package on the operand's device.

    Args:
        operand: An array of NumPy, CuPy, PyTorch, JAX or another package with DLPack, of any strides.
        axes: The axes to transform. By default all, or with `s` the last `len(s)`.
        s: The length along each of `axes`, or -1 for the operand's. The operand is cut or padded with zeros.
        norm: None scales neither direction. "backward", "ortho" and "forward" are NumPy's.
        direction: "forward", "inverse" or an `FFTDirection`.
        options: An `FFTOptions`, or a dict of its fields.
        execution: "cpu", "cuda", an `ExecutionCPU` or an `ExecutionCUDA`. By default where the operand lives.
        prolog: For the GPU: a `DeviceCallable`, a dict of its fields or a C++ expression, for each element read.
        epilog: The same for each element written, after normalisation.
        stream: The operand's package's stream, or an address. By default that package's current stream.
        out: An array of the result's shape, and of its dtype or a wider one, to write and return.
    """
    return _transform("C2C", operand, axes, s, norm, direction, options, execution, prolog, epilog, stream, out)


def ifft(
    operand: Array,
    /,
    *,
    axes: Integers | None = None,
    s: Integers | None = None,
    norm: Norm = None,
    direction: Direction = None,
    options: Options = None,
    execution: Execution = None,
    prolog: Hook = None,
    epilog: Hook = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """The inverse transform, unscaled unless `norm` says. The arguments are those of `fft`."""
    direction = FFTDirection.INVERSE if direction is None else direction
    return _transform("C2C", operand, axes, s, norm, direction, options, execution, prolog, epilog, stream, out)


def rfft(
    operand: Array,
    /,
    *,
    axes: Integers | None = None,
    s: Integers | None = None,
    norm: Norm = None,
    options: Options = None,
    execution: Execution = None,
    prolog: Hook = None,
    epilog: Hook = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """The transform of real samples: n // 2 + 1 bins along the last of `axes`. The arguments are those of `fft`."""
    return _transform("R2C", operand, axes, s, norm, None, options, execution, prolog, epilog, stream, out)


def irfft(
    operand: Array,
    /,
    *,
    axes: Integers | None = None,
    s: Integers | None = None,
    norm: Norm = None,
    options: Options = None,
    execution: Execution = None,
    prolog: Hook = None,
    epilog: Hook = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """The inverse of `rfft`, unscaled unless `norm` says. The operand is left as it was.

    The last of `axes` gets 2(m - 1) samples from m bins, unless `s` or `options.last_axis_parity` says otherwise.
    """
    return _transform("C2R", operand, axes, s, norm, None, options, execution, prolog, epilog, stream, out)
