"""Discrete Fourier transforms of distributed arrays."""

import logging
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from types import ModuleType
from typing import Any, Literal, NamedTuple

from .. import _core
from .._arguments import Array, Integers, as_dataclass, integers, optional_integers, position_in
from ..fft._options import KINDS, NORMS, Direction, FFTDirection, InvalidFFTState, Norm, direction_of
from ._collective import CheckedOptions, Collective
from ._context import joined, together
from ._distributions import Box, ConvertDistributionError, Distribution, Shape, Slab, as_distribution
from ._in_place import operand_with_room, result_over
from ._memory import empty

__all__ = ["FFT", "FFTDirection", "FFTOptions", "InvalidFFTState", "allocate_operand", "fft", "ifft", "irfft", "rfft"]

Distributions = Distribution | Sequence[Any]


@dataclass
class FFTOptions(CheckedOptions):
    """Options of a distributed transform.

    Attributes:
        fft_type: By default R2C for a real operand of `FFT`, and otherwise what the function's name says.
        redistribute: For one slab: False leaves the result in the other of Slab.X and Slab.Y, and spares an exchange.
        last_axis_parity: Whether C2R makes 2(m - 1) or 2m - 1 samples from m bins.
        inplace: The result takes the operand's memory if it fits there. False leaves the operand as it was.
        axes: Those to transform; by default all. A real transform halves the last one listed.
        norm: As in NumPy. By default neither direction scales.
        logger, blocking: As in `gnomon.fft.FFTOptions`.
    """

    fft_type: Literal["C2C", "C2R", "R2C"] | None = None
    redistribute: bool = True
    last_axis_parity: Literal["even", "odd"] = "even"
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"
    _: KW_ONLY
    inplace: bool = True
    axes: Integers | None = None
    norm: Norm = None

    def __post_init__(self) -> None:
        super().__post_init__()
        position_in((None, *KINDS), "fft_type", self.fft_type)
        position_in(("even", "odd"), "last_axis_parity", self.last_axis_parity)
        position_in(NORMS, "norm", self.norm)


class _Pair(NamedTuple):
    input: Distribution
    output: Distribution


def _pair_of(given: Distributions, redistribute: bool) -> _Pair:
    if isinstance(given, Sequence) and len(given) == 2:
        return _Pair(*(as_distribution("a distribution", item) for item in given))
    if not isinstance(given, Distribution) or isinstance(given, Box):
        raise TypeError(
            f"distribution is {given!r}; expected a Distribution, or for boxes the input's and the output's"
        )
    if redistribute:
        return _Pair(given, given)
    try:
        return _Pair(given, Slab.Y if given.to(Slab) == Slab.X else Slab.X)
    except ConvertDistributionError:
        raise ValueError("redistribute=False is for slabs; for others, give a pair of distributions") from None


def _result_shape(shape: Shape, kind: str, axes: Shape, parity: str) -> Shape:
    last = axes[-1] if axes else -1
    if not -len(shape) <= last < len(shape):
        raise ValueError(f"fft: axes is {axes}, but the array has {len(shape)}")
    extents = list(shape)
    extents[last] = {"C2C": shape[last], "R2C": shape[last] // 2 + 1}.get(
        kind, max(2 * shape[last] - 2 + (parity == "odd"), 0)
    )
    return tuple(extents)


def _usual_kind(dtype: object) -> str:
    return "C2C" if "complex" in str(dtype) else "R2C"


class FFT(Collective):
    """A distributed transform that is planned once and executed many times. See `fft`."""

    _operation = "fft"
    _freed_error = InvalidFFTState
    _options_class = FFTOptions

    def __init__(
        self, operand: Array, /, *, distribution: Distributions, options: Any = None, stream: Any = None
    ) -> None:
        super().__init__({"the operand": operand}, options, stream)
        spec = self._specs["the operand"]
        self._kind = self.options.fft_type or _usual_kind(spec.dtype)
        with self._together() as facts:
            self._pair = _pair_of(distribution, self.options.redistribute)
            self._axes = optional_integers("axes", self.options.axes)
            facts += [
                f"the type is {self._kind}",
                f"the axes are {self._axes}",
                f"the parity is {self.options.last_axis_parity}",
            ]
        source = self._pair.input.of_shares(self._operation, spec.shape)
        shape = _result_shape(source.shape, self._kind, self._axes, self.options.last_axis_parity)
        self._route = source, self._bound(self._pair.output, shape)

    def _description(self) -> str:
        return "".join(plan.describe() for _, plan in self._plan.values())

    def _plan_for(self, operand: Array, direction: int) -> _core.DistributedFftPlan:
        spec = self._specs["the operand"]
        key = direction, self._route[0]
        # After a reset to the other distribution, a rank's strides may have changed while another's have not.
        is_stale = key not in self._plan or not _core.interchangeable(self._plan[key][0], spec)
        if self._ranks.sum((is_stale,))[0]:
            options = self.options
            numbers = KINDS.index(self._kind), direction, NORMS.index(options.norm), options.last_axis_parity == "odd"
            arguments = self._ranks, operand, *self._route, self._axes, *numbers, self._placement
            self._plan[key] = spec, self._planned(lambda: _core.plan_distributed_fft(*arguments))
        plan: _core.DistributedFftPlan = self._plan[key][1]
        return plan

    def plan(self, *, direction: Direction = None, stream: Any = None) -> None:
        """For one direction. An execution in the other plans that too."""
        with self._together():
            (operand,), sign = self._operands(), direction_of(self._kind, direction)
        self._plan = {}
        self._plan_for(operand, sign)

    def execute(
        self,
        *,
        direction: Direction = None,
        stream: Any = None,
        release_workspace: bool = False,
        sync_symmetric_memory: bool = True,
    ) -> Array:
        """This rank's share of the result."""
        with self._together():
            (operand,), sign = self._planned_operands(), direction_of(self._kind, direction)
        plan = self._plan_for(operand, sign)
        with self._together():
            spec = self._specs["the operand"]
            out = result_over(operand, spec, plan.output, self._package.name) if self.options.inplace else None
            fits = out is not None or 0 in spec.shape + plan.output.shape
        # Every rank overwrites its share, or none does.
        if self.options.inplace and self._ranks.sum((not fits,))[0]:
            out = None
        arguments = self._ranks, self._operation, operand, out, self._placement, stream
        return self._timed("execution", lambda: plan.execute(*arguments))

    def reset_operand(self, operand: Array, *, distribution: Distributions | None = None, stream: Any = None) -> None:
        """For C2C it may lie as the result does, with the two distributions swapped."""
        with self._together() as facts:
            self._require_live()
            pair = self._pair if distribution is None else _pair_of(distribution, self.options.redistribute)
            # A rank whose two boxes are the same cannot tell.
            stays, swaps = pair == self._pair, pair[::-1] == self._pair and self._kind == "C2C"
            facts.append("it is a reset")
        ranks = self._context.process_group.nranks
        stay, swap = self._ranks.sum((stays, swaps))
        if stay == ranks:
            return self._reset_together({"the operand": operand}, stream, checked=True)
        with self._together():
            if swap != ranks:
                raise ValueError(
                    f"distribution is {distribution!r}; expected {tuple(self._pair)}, or for C2C those swapped"
                )
            new, old = self._inspect("the operand", operand), self._specs["the operand"]
            shape = self._route[1].local_shape(self._context.process_group.rank)
            if (new.shape, new.dtype) != (shape, old.dtype):
                raise ValueError(f"the new operand is {new}; expected {old.dtype} of shape {shape}")
        self._pair, self._route, self._specs = pair, (self._route[1], self._route[0]), {"the operand": new}
        return self._hold({"the operand": operand}, stream)

    reset_operand_unchecked = reset_operand

    def release_operand(self) -> None:
        """Drops the operand and keeps the plan."""
        self._release()


def _transform(
    kind: str, direction: Direction, operand: Array, distribution: Distributions, options: Any, stream: Any
) -> Array:
    with together("fft"):
        chosen = as_dataclass(FFTOptions, "options", options)
        if chosen.fft_type not in (None, kind):
            raise ValueError(f"fft_type is {chosen.fft_type}, but this function's is {kind}")
    with FFT(operand, distribution=distribution, options=vars(chosen) | {"fft_type": kind}, stream=stream) as transform:
        transform.plan(direction=direction, stream=stream)
        return transform.execute(direction=direction, stream=stream)


def fft(
    operand: Array,
    /,
    *,
    distribution: Distributions,
    direction: Direction = None,
    sync_symmetric_memory: bool = True,
    options: Any = None,
    stream: Any = None,
) -> Array:
    """This rank's share of the forward transform, which by default overwrites the operand.

    Args:
        operand: This rank's share of an array of two axes or more.
        distribution: That of the operand and the result; or a pair, of the operand's and the result's.
        direction: "forward", "inverse" or an `FFTDirection`.
        sync_symmetric_memory: Has no effect.
        options: An `FFTOptions`, or a dict of its fields.
        stream: The operand's package's stream, or an address. By default that package's current stream.
    """
    return _transform("C2C", -1 if direction is None else direction, operand, distribution, options, stream)


def ifft(
    operand: Array,
    /,
    *,
    distribution: Distributions,
    direction: Direction = None,
    sync_symmetric_memory: bool = True,
    options: Any = None,
    stream: Any = None,
) -> Array:
    """The inverse of `fft`, by default without its scale."""
    return _transform("C2C", 1 if direction is None else direction, operand, distribution, options, stream)


def rfft(
    operand: Array,
    /,
    *,
    distribution: Distributions,
    sync_symmetric_memory: bool = True,
    options: Any = None,
    stream: Any = None,
) -> Array:
    """As `fft`, from real values to half a spectrum. That fits in an operand from `allocate_operand`."""
    return _transform("R2C", -1, operand, distribution, options, stream)


def irfft(
    operand: Array,
    /,
    *,
    distribution: Distributions,
    sync_symmetric_memory: bool = True,
    options: Any = None,
    stream: Any = None,
) -> Array:
    """The inverse of `rfft`, by default without its scale."""
    return _transform("C2R", 1, operand, distribution, options, stream)


def allocate_operand(
    shape: Sequence[int],
    package: ModuleType,
    *,
    input_dtype: Any = None,
    distribution: Distributions,
    memory_space: Literal["cpu", "cuda"] | None = None,
    fft_type: Literal["C2C", "C2R", "R2C"] | None = None,
    logger: logging.Logger | None = None,
) -> Array:
    """An uninitialised share of this shape, with room for its share of a transform over all axes."""
    context = joined()
    with together("allocate_operand"):
        extents = integers("shape", shape)
        position_in((None, "cpu", "cuda"), "memory_space", memory_space)
        position_in((None, *KINDS), "fft_type", fft_type)
        on_gpu = (
            memory_space == "cuda" if memory_space else package.__name__ != "numpy" and context.device_id is not None
        )
        model = empty(package, (0,), input_dtype, on_gpu)
        kind = fft_type or _usual_kind(model.dtype)
        pairs = [_pair_of(distribution, back) for back in ([True, False] if isinstance(distribution, Slab) else [True])]
    whole = _result_shape(pairs[0].input.of_shares("allocate_operand", extents).shape, kind, (), "odd")
    with together("allocate_operand"):
        elements = max(math.prod(pair.output.shape(context.process_group.rank, whole)) for pair in pairs)
        itemsize = model.itemsize * {"C2C": 2, "R2C": 4, "C2R": 1}[kind] // 2
        return operand_with_room(package, extents, input_dtype, on_gpu, elements * itemsize)
