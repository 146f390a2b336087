"""Keys that are equal when one FFT object can serve both problems."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from .. import _core
from .._arguments import position_in
from .._packages import Package
from ._options import Request


@dataclass(frozen=True)
class FFTKey:
    """Hashable, and opaque otherwise."""

    _identity: Hashable
    _package: Package = field(compare=False, repr=False)
    _spec: _core.Spec = field(compare=False, repr=False)
    _request: Request = field(compare=False, repr=False)
    _placement: _core.Placement = field(compare=False, repr=False)


def _batches(spec: _core.Spec, transformed: Sequence[int]) -> tuple[tuple[int, int], ...]:
    """The stride and the extent of each batch axis, once those that continue each other are one."""
    merged: list[tuple[int, int]] = []
    others = (axis for axis, extent in enumerate(spec.shape) if axis not in transformed and extent != 1)
    for stride, extent in sorted((spec.strides[axis], spec.shape[axis]) for axis in others):
        if merged and merged[-1][0] * merged[-1][1] == stride:
            merged[-1] = merged[-1][0], merged[-1][1] * extent
        else:
            merged.append((stride, extent))
    return tuple(merged)


def make_key(
    package: Package, spec: _core.Spec, request: Request, placement: _core.Placement, allocator: object
) -> FFTKey:
    staged = placement.staged(spec)
    _, axes, lengths = _core.state_transform(package, staged, request.native())
    lines = [
        (staged.strides[axis] * (staged.shape[axis] > 1), staged.shape[axis], length)
        for axis, length in zip(axes, lengths, strict=True)
    ]
    halved = lines.pop() if request.kind != 0 else None
    identity = (
        (package.name, spec.device, spec.dtype, staged.conjugate),
        (tuple(sorted(lines)), halved, _batches(staged, axes)),
        request._replace(axes=(), lengths=(), odd=False, direction=0),
        (staged.device, placement.threads, placement.blocking, id(allocator)),
    )
    return FFTKey(identity, package, spec, request, placement)


def estimate_workspace_size(key: FFTKey, *, technique: str = "default", handle: int | None = None) -> int:
    """The bytes of GPU workspace that each execution takes; 0 on the CPU.

    The figure is exact, as it comes from planning, so `technique` and `handle` change nothing.
    """
    position_in(("default", "refined"), "technique", technique)
    if not isinstance(key, FFTKey):
        raise ValueError(f"key is a {type(key).__name__}; expected what FFT.create_key or FFT.get_key returned")
    if key._placement.staged(key._spec).device < 0:
        return 0
    return _core.plan_transform(key._package, key._spec, key._request.native(), key._placement).workspace_bytes
