"""A library's kernel for a product, and its settings."""

import dataclasses
import operator
import os
from typing import Any, Self

import numpy as np

from ... import _core

Shape = tuple[int | str, ...] | str


def _shape(name: str) -> Shape:
    """Such as (128, 256) for "128x256", and (64, "AUTO") for "64xAUTO"."""
    return tuple(int(part) if part.isdigit() else part for part in name.split("x")) if "x" in name else name


@dataclasses.dataclass(frozen=True)
class AlgorithmCapabilities:
    """What an algorithm's settings may be, by cuBLASLt's names. What its library does not report is None."""

    splitk_support: int | None = None
    reduction_scheme_mask: int | None = None
    cta_swizzling_support: int | None = None
    strided_batch_support: int | None = None
    out_of_place_result_support: int | None = None
    uplo_support: int | None = None
    tile_ids: tuple[Shape, ...] = ()
    custom_option_max: int | None = None
    custom_memory_order: int | None = None
    pointer_mode_mask: int | None = None
    epilogue_mask: int | None = None
    stages_ids: tuple[Shape, ...] = ()
    ld_negative: int | None = None
    numerical_impl_flags: int | None = None
    min_alignment_a_bytes: int | None = None
    min_alignment_b_bytes: int | None = None
    min_alignment_c_bytes: int | None = None
    min_alignment_d_bytes: int | None = None
    atomic_sync: int | None = None
    pointer_array_batch_support: int | None = None
    floating_point_emulation_support: int | None = None


def _setting(field: str, doc: str, *, is_shape: bool = False) -> Any:
    def read(self: "Algorithm") -> Any:
        value = getattr(self._native, field)
        return _shape(value) if is_shape else value

    def write(self: "Algorithm", value: Any) -> None:
        # A plan notices a change by the identity of the native object.
        changed = _core.MatmulAlgorithm(self._native)
        if is_shape:
            setattr(changed, field, value if isinstance(value, str) else "x".join(map(str, value)))
        else:
            setattr(changed, field, operator.index(value))
        self._native = changed

    return property(read, write, doc=doc)


class Algorithm:
    """One that `Matmul.plan` returned. It may be changed, pickled, saved, and given to another product of its types.

    On another GPU or version of the library, a product that is given it warns and chooses afresh.
    """

    def __init__(self, native: _core.MatmulAlgorithm, device: int = 0) -> None:
        self._native, self._device = native, device

    tile = _setting("tile", "The part of the result that a block works out, such as (128, 256).", is_shape=True)
    stages = _setting("stages", "The size and the number of the buffers in shared memory.", is_shape=True)
    cluster_shape = _setting("cluster_shape", "The blocks of a cluster along each axis.", is_shape=True)
    split_k = _setting("split_k", "The number of parts of each sum that are worked out in parallel.")
    reduction_scheme = _setting("reduction_scheme", "How those parts are added up, by cuBLASLt's numbers.")
    cta_swizzling = _setting("swizzling", "1 if blocks take their tiles in a swizzled order.")
    custom_option = _setting("custom_option", "A number whose meaning is the kernel's own.")
    inner_shape = _setting("inner_shape", "The shape of the tensor cores' instruction, by cuBLASLt's numbers.")

    @property
    def algorithm_id(self) -> int:
        """The kernel's number in its library."""
        return self._native.id

    @property
    def capabilities(self) -> AlgorithmCapabilities:
        """The values that its settings may take."""
        tiles, stages, numbers = self._native.capabilities(self._device if _core.gpu_count() else -1)
        known = {field.name for field in dataclasses.fields(AlgorithmCapabilities)}
        reported: dict[str, Any] = {name: number for name, number in numbers.items() if name in known}
        return AlgorithmCapabilities(
            tile_ids=tuple(map(_shape, tiles)), stages_ids=tuple(map(_shape, stages)), **reported
        )

    def __repr__(self) -> str:
        return f"<Algorithm {self.algorithm_id} of {self._native.origin or self._native.provider}, tile {self.tile}>"

    def as_numpy(self) -> np.ndarray[Any, np.dtype[np.uint8]]:
        """The bytes that `save` writes, for `numpy.save`."""
        return np.array(bytearray(str(self._native).encode()), np.uint8)

    @classmethod
    def from_numpy(cls, array: np.ndarray[Any, Any]) -> Self:
        """The inverse of `as_numpy`. What nvmath-python saved names no GPU, so it counts as from another."""
        if "algo" not in (array.dtype.names or ()):
            return cls(_core.parse_algorithm(array.tobytes()))
        foreign = _core.MatmulAlgorithm()
        foreign.provider = "nvmath-python"
        return cls(foreign)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a few lines of text, atomically."""
        self._native.save(os.fspath(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what `save` wrote."""
        return cls(_core.read_algorithm(os.fspath(path)))

    def __getstate__(self) -> bytes:
        return str(self._native).encode()

    def __setstate__(self, saved: bytes) -> None:
        self._native, self._device = _core.parse_algorithm(saved), 0


def native_of(algorithm: object) -> _core.MatmulAlgorithm:
    if not isinstance(algorithm, Algorithm):
        raise TypeError(f"matmul: an algorithm is {algorithm!r}; expected one that Matmul.plan returned")
    return algorithm._native
