"""2:4 structured sparsity: matrices with at most two nonzeros in each group of four neighbours.

`axis` is the one that the groups lie along: -1 for a product's `a`, and -2 for its `b`.
"""

from typing import Any, Literal, NoReturn, Self

from ... import _core
from ..._arguments import Array, position_in
from ..._execution import WITH_OPERANDS, Execution, placement


def prune_two_four(
    matrices: Array,
    /,
    *,
    method: Literal["strip", "tile"] = "strip",
    axis: int = -1,
    out: Array = None,
    execution: Execution = None,
    stream: Any = None,
) -> Array:
    """Zeroes half of the elements, the same ones on every device. `out` may be `matrices`.

    "strip" keeps the two largest magnitudes of each group. "tile" keeps the largest sum of magnitudes in each 4 x 4
    tile that has two in every row and every column, so that the result is 2:4 along both axes.
    """
    by_tiles = bool(position_in(("strip", "tile"), "method", method))
    return _core.prune_two_four(matrices, by_tiles, axis, placement(execution), stream, out)


def is_two_four(matrices: Array, /, *, axis: int = -1, execution: Execution = None, stream: Any = None) -> bool:
    """Waits for the stream."""
    return _core.is_two_four(matrices, axis, placement(execution), stream)


class TwoFourMatrix:
    """A compressed copy of a pruned matrix, on its device, which `matmul` takes as `a` or as `b`.

    On a GPU the layout is cuSPARSELt's wherever that has products of such a matrix. Otherwise, or if `portable` asks,
    it is Gnomon's own, which every device reads, and multiplies as a dense matrix.
    """

    def __init__(self, matrix: Array, /, *, axis: int = -1, portable: bool = False, stream: Any = None) -> None:
        self._storage, self._compressed = _core.compress_two_four(matrix, axis, portable, WITH_OPERANDS, stream)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns before compression."""
        return self._compressed.shape

    @property
    def dtype(self) -> str:
        """The name of the elements' type."""
        return self._compressed.dtype

    @property
    def nbytes(self) -> int:
        """The size of the compressed form."""
        return int(self._storage.shape[0])

    @property
    def portable(self) -> bool:
        """Whether the layout is Gnomon's own, not cuSPARSELt's."""
        return self._compressed.portable

    @property
    def T(self) -> Self:
        """Nothing is copied. The transpose of an `a` serves as a `b`."""
        other = object.__new__(type(self))
        other._storage, other._compressed = self._storage, self._compressed.transposed()
        return other

    def dense(self, *, stream: Any = None) -> Array:
        """The matrix again, as an array of its package."""
        return _core.expand_two_four(self._storage, self._compressed, WITH_OPERANDS, stream)

    def __repr__(self) -> str:
        return f"TwoFourMatrix(shape={self.shape}, dtype={self.dtype}, nbytes={self.nbytes})"

    def __deepcopy__(self, memo: object = None) -> Self:
        return self  # Nothing can change it.

    __copy__ = __deepcopy__

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TwoFourMatrix is laid out for one device and one library; save its dense() instead")


def storage_of(factor: Array) -> Array:
    return factor._storage if isinstance(factor, TwoFourMatrix) else factor


def compression_of(factor: Array) -> _core.Compressed | None:
    return factor._compressed if isinstance(factor, TwoFourMatrix) else None
