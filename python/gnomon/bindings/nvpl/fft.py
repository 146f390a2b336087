"""The FFTW 3 interface, from NVPL, or else from the library that Gnomon's transforms use.

Each C function is here with `_double` or `_float` after its name. Those defined below take the precision instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ... import _core
from .._module import bind

bind(globals())


class FFTWError(_core.LibraryError):
    """The library made no plan, or started no threads."""


class FFTWUnaligned(FFTWError):
    """An array is not aligned as the one that was planned with."""


class Precision(IntEnum):
    FLOAT = 32
    DOUBLE = 64


class Kind(IntEnum):
    C2C = 1
    C2R = 2
    R2C = 3


class Sign(IntEnum):
    UNSPECIFIED = 0
    FORWARD = -1
    INVERSE = 1


class PlannerFlags(IntEnum):
    """With FFTW's own numbers, so that they can be combined with its other flags."""

    MEASURE = 0
    EXHAUSTIVE = 1 << 3
    PATIENT = 1 << 5
    ESTIMATE = 1 << 6
    WISDOM_ONLY = 1 << 21


@dataclass
class Plan:
    """What `plan_many` returns. Its address is 0 once it is destroyed."""

    address: int
    precision: Precision
    kind: Kind
    sign: Sign
    alignments: tuple[int, int] | None
    in_place: bool


def _function(name: str, precision: int) -> Any:
    return globals()[f"{name}_{Precision(precision).name.lower()}"]


def init_threads(precision: int) -> int:
    if _function("init_threads", precision)() == 0:
        raise FFTWError("init_threads: the library could not start its threads")
    return 0


def plan_with_nthreads(precision: int, num_threads: int) -> int:
    _function("plan_with_nthreads", precision)(num_threads)
    return 0


def planner_nthreads(precision: int) -> int:
    return int(_function("planner_nthreads", precision)())


def cleanup_threads(precision: int) -> int:
    """Invalidates every plan of the library, Gnomon's own included."""
    _function("cleanup_threads", precision)()
    return 0


def plan_many(
    precision: int,
    kind: int,
    sign: int,
    rank: int,
    n: int | Sequence[int],
    batch: int,
    in_: int,
    inembed: int | Sequence[int],
    istride: int,
    idist: int,
    out: int,
    onembed: int | Sequence[int],
    ostride: int,
    odist: int,
    flags: int,
) -> Plan:
    kind, sign = Kind(kind), Sign(sign)
    signs = {Kind.C2C: (Sign.FORWARD, Sign.INVERSE), Kind.R2C: (0, Sign.FORWARD), Kind.C2R: (0, Sign.INVERSE)}[kind]
    if sign not in signs:
        raise ValueError(f"plan_many: sign is {sign.name}; that of a {kind.name} transform cannot be")
    layout = (rank, n, batch, in_, inembed, istride, idist, out, onembed, ostride, odist)
    ending = (sign, flags) if kind == Kind.C2C else (flags,)
    address = _function(f"plan_many_{kind.name.lower()}", precision)(*layout, *ending)
    if address == 0:
        raise FFTWError(f"plan_many: the library made no plan for this {kind.name} transform")
    unaligned = 1 << 1
    alignments = None if flags & unaligned else (in_ % 16, out % 16)
    return Plan(address, Precision(precision), kind, Sign(sign or signs[1]), alignments, in_ == out)


def execute(plan: Plan, idata: int, odata: int, sign: int) -> int:
    if plan.address == 0:
        raise ValueError("execute: the plan was destroyed")
    if sign not in (plan.sign, Sign.UNSPECIFIED):
        raise ValueError(f"execute: sign is {sign}; the plan's is {plan.sign.name}")
    if (idata == odata) != plan.in_place:
        raise ValueError(f"execute: the plan is {'in place' if plan.in_place else 'out of place'}, and the call is not")
    if plan.alignments not in (None, (idata % 16, odata % 16)):
        raise FFTWUnaligned(
            f"execute: idata and odata must be {plan.alignments} bytes past multiples of 16, as planned"
        )
    _function(f"execute_{plan.kind.name.lower()}", plan.precision)(plan.address, idata, odata)
    return 0


def destroy(plan: Plan) -> int:
    address, plan.address = plan.address, 0
    if address != 0:
        _function("destroy_plan", plan.precision)(address)
    return 0
