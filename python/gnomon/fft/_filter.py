"""Spectral filters and convolution."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._arguments import Array, Integers, as_dataclass, optional_integers, position_in
from .._execution import Execution, check_blocking, placement
from .._stateful import Stateful, root_logs
from ._options import InvalidFFTState

Mode = Literal["full", "same", "valid"]


@dataclass(kw_only=True)
class FilterOptions:
    """Options of a filter or a convolution.

    Attributes:
        provider: Forces "fused" (one pass over memory) or "separate" (transform, multiply, transform back).
        logger, blocking, allocator: As in `FFTOptions`.
    """

    provider: str | None = None
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    allocator: Any = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)


Options = FilterOptions | Mapping[str, Any] | None


def _filter_request(axes: Integers | None, provider: str | None) -> _core.FilterOptions:
    return _core.FilterOptions(optional_integers("axes", axes), str(provider or ""))


def _convolve_request(axes: Integers | None, mode: Mode, provider: str | None) -> _core.ConvolveOptions:
    return _core.ConvolveOptions(
        optional_integers("axes", axes), position_in(("full", "same", "valid"), "mode", mode), str(provider or "")
    )


class _OfTwoOperands(Stateful):
    _freed_error = InvalidFFTState
    _request: object
    _make_plan: Callable[..., _core.Plan]
    _run: Callable[..., Array]
    _plan: _core.Plan | None = None

    def _drop_plans(self) -> None:
        self._plan = None

    def _current_plan(self) -> _core.Plan:
        self._require_live()
        plan: _core.Plan = self._plan or self._planned(
            lambda: self._make_plan(self._package, *self._specs.values(), self._request, self._placement)
        )
        return plan

    def plan(self, *, stream: Any = None) -> None:
        """Chooses the provider and compiles what it needs."""
        self._plan = self._current_plan()

    def execute(self, *, stream: Any = None, release_workspace: bool = False, out: Array = None) -> Array:
        """Returns the result for the operands as they are now."""
        operands = self._operands()
        if self._plan is None:
            raise RuntimeError(f"{type(self).__name__}: call plan before execute")
        return self._timed(
            "work", lambda: self._run(*operands, self._request, self._plan, self._placement, stream, out)
        )

    def describe(self) -> str:
        """The problem, the provider and why it was chosen, the steps and the workspace."""
        return self._current_plan().describe()

    def release_operands(self) -> None:
        """Drops the references to the operands, and keeps the plan."""
        self._release()

    def _once(self, stream: Any, out: Array) -> Array:
        with self:
            self.plan()
            return self.execute(stream=stream, out=out)


class SpectralFilter(_OfTwoOperands):
    """`spectral_filter`, planned once and executed many times."""

    _operation = "spectral_filter"
    _make_plan = staticmethod(_core.plan_filter)
    _run = staticmethod(_core.spectral_filter)

    def __init__(
        self,
        x: Array,
        h: Array,
        *,
        axes: Integers | None = None,
        options: Options = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = as_dataclass(FilterOptions, "options", options)
        self._request = _filter_request(axes, self.options.provider)
        super().__init__({"x": x, "h": h}, self.options, execution, stream)

    def reset_operands(self, *, x: Array = None, h: Array = None, stream: Any = None) -> None:
        """Replaces operands by others of the same package, device, dtype, shape and strides."""
        self._reset({"x": x, "h": h}, stream, checked=True)

    def reset_operands_unchecked(self, *, x: Array = None, h: Array = None, stream: Any = None) -> None:
        """As `reset_operands`, but an operand that does not match is reported only by `execute`."""
        self._reset({"x": x, "h": h}, stream, checked=False)


class Convolution(_OfTwoOperands):
    """`convolve`, planned once and executed many times."""

    _operation = "convolve"
    _make_plan = staticmethod(_core.plan_convolve)
    _run = staticmethod(_core.convolve)

    def __init__(
        self,
        x: Array,
        kernel: Array,
        *,
        mode: Mode = "full",
        axes: Integers | None = None,
        options: Options = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = as_dataclass(FilterOptions, "options", options)
        self._request = _convolve_request(axes, mode, self.options.provider)
        super().__init__({"x": x, "kernel": kernel}, self.options, execution, stream)

    def reset_operands(self, *, x: Array = None, kernel: Array = None, stream: Any = None) -> None:
        """Replaces operands by others of the same package, device, dtype, shape and strides."""
        self._reset({"x": x, "kernel": kernel}, stream, checked=True)

    def reset_operands_unchecked(self, *, x: Array = None, kernel: Array = None, stream: Any = None) -> None:
        """As `reset_operands`, but an operand that does not match is reported only by `execute`."""
        self._reset({"x": x, "kernel": kernel}, stream, checked=False)


def spectral_filter(
    x: Array,
    h: Array,
    *,
    axes: Integers | None = None,
    options: Options = None,
    execution: Execution = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """NumPy's `ifftn(fftn(x) * h)` along `axes`, or for real `x` its `irfftn(rfftn(x) * h, s)`.

    `h` is real or complex and broadcasts to the spectrum's shape. The result has the shape of `x`, and `out` may be
    `x`. The other arguments are those of `fft`.
    """
    if options is not None or root_logs():
        return SpectralFilter(x, h, axes=axes, options=options, execution=execution, stream=stream)._once(stream, out)
    return _core.spectral_filter(x, h, _filter_request(axes, None), None, placement(execution), stream, out)


def convolve(
    x: Array,
    kernel: Array,
    *,
    mode: Mode = "full",
    axes: Integers | None = None,
    options: Options = None,
    execution: Execution = None,
    stream: Any = None,
    out: Array = None,
) -> Array:
    """`scipy.signal.fftconvolve(x, kernel, mode, axes)`. The other arguments are those of `fft`.

    The operands have the same number of axes, and broadcast along those that are not convolved.
    """
    if options is not None or root_logs():
        return Convolution(x, kernel, mode=mode, axes=axes, options=options, execution=execution, stream=stream)._once(
            stream, out
        )
    return _core.convolve(x, kernel, _convolve_request(axes, mode, None), None, placement(execution), stream, out)
