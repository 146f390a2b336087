"""What a caller may say about a transform."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from .. import _core
from .._arguments import Integers, optional_integers, position_in
from .._execution import check_blocking
from ._hooks import Hook, HookCode, hook_code

# In the order of the C++ enumerations.
KINDS = ("C2C", "R2C", "C2R")
NORMS = (None, "backward", "ortho", "forward")
Norm = Literal["backward", "ortho", "forward"] | None


class InvalidFFTState(Exception):
    """An object was used after it was freed."""


class UnsupportedLayoutError(Exception):
    """Never raised, since every layout runs. It exists for programs that catch it."""

    def __init__(self, message: str, permutation: Sequence[int], axes: Sequence[int]) -> None:
        super().__init__(message)
        self.message = message
        self.permutation = permutation
        self.axes = axes


class FFTDirection(IntEnum):
    """The sign of the exponent."""

    FORWARD = -1
    INVERSE = 1


Direction = FFTDirection | str | int | None


@dataclass
class FFTOptions:
    """Options of a transform.

    Attributes:
        fft_type: By default R2C for a real operand of `FFT`, and otherwise what the function's name says.
        inplace: The result overwrites the operand. For C2C only.
        last_axis_parity: Whether C2R makes 2(m - 1) or 2m - 1 samples from m bins, unless `s` says.
        result_layout: "natural" keeps the operand's order of axes in memory; "optimized" may choose a faster one.
        logger: Gets the plan and timings at level INFO. By default the root logger.
        blocking: True waits for the result. "auto" returns at once when the operand and the work are on a GPU.
        allocator: Of GPU workspace: see `gnomon.memory`. By default the operand's package's pool.
        provider: Forces "fftw" or "builtin" on the CPU, "cufft" or "block" on the GPU.
    """

    fft_type: Literal["C2C", "C2R", "R2C"] | None = None
    inplace: bool = False
    last_axis_parity: Literal["even", "odd"] = "even"
    result_layout: Literal["natural", "optimized"] = "optimized"
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    allocator: Any = None
    _: KW_ONLY
    provider: str | None = None

    def __post_init__(self) -> None:
        position_in((None, *KINDS), "fft_type", self.fft_type)
        position_in(("even", "odd"), "last_axis_parity", self.last_axis_parity)
        position_in(("natural", "optimized"), "result_layout", self.result_layout)
        check_blocking(self.blocking)
        if not isinstance(self.inplace, bool):
            raise ValueError(f"inplace is {self.inplace!r}; expected True or False")


Options = FFTOptions | Mapping[str, Any] | None


def direction_of(kind: str, direction: Direction) -> int:
    if direction is None:
        return 1 if kind == "C2R" else -1
    given = direction.lower() if isinstance(direction, str) else direction
    return (-1, 1)[position_in(("forward", "inverse", -1, 1), "direction", given) % 2]


class Request(NamedTuple):
    """A transform, in the terms of the extension."""

    kind: int
    direction: int
    axes: tuple[int, ...]
    lengths: tuple[int, ...]
    norm: int
    odd: bool
    in_place: bool
    optimized: bool
    prolog: HookCode
    epilog: HookCode
    provider: str

    def native(self) -> _core.TransformOptions:
        return _core.TransformOptions(*self)


def request_for(
    kind: str,
    direction: Direction,
    axes: Integers | None,
    s: Integers | None,
    norm: Norm,
    options: FFTOptions,
    prolog: Hook = None,
    epilog: Hook = None,
) -> Request:
    return Request(
        position_in(KINDS, "fft_type", kind),
        direction_of(kind, direction),
        optional_integers("axes", axes),
        optional_integers("s", s),
        position_in(NORMS, "norm", norm),
        position_in(("even", "odd"), "last_axis_parity", options.last_axis_parity) == 1,
        options.inplace,
        position_in(("natural", "optimized"), "result_layout", options.result_layout) == 1,
        hook_code("prolog", prolog),
        hook_code("epilog", epilog),
        str(options.provider or ""),
    )


def kind_for(options: FFTOptions, spec: _core.Spec) -> str:
    return options.fft_type or ("C2C" if spec.dtype.startswith("complex") else "R2C")
