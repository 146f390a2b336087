"""What a caller may say of a matrix's structure."""

from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .. import _core

matrix_qualifiers_dtype = np.dtype(
    [("abbreviation", "U2"), ("conjugate", np.bool_), ("uplo", np.int_), ("diag", np.int_), ("incx", np.int_)]
)
# That of linalg.advanced, which can only conjugate.
conjugation_dtype = np.dtype([("structure", object), ("is_conjugate", "<i4")])
MatrixQualifier = np.ndarray[Any, np.dtype[np.void]]

# In the order of the C++ enumeration.
_KINDS = ("ge", "sy", "he", "tr", "dg")


class FillMode(IntEnum):
    """The triangle that is read."""

    LOWER = 0
    UPPER = 1
    FULL = 2


class DiagType(IntEnum):
    """Whether a triangular matrix has ones on its diagonal, whatever the array holds there."""

    NON_UNIT = 0
    UNIT = 1


class SideMode(IntEnum):
    """The side of a product that a structured matrix is on."""

    LEFT = 0
    RIGHT = 1


class Form(NamedTuple):
    """How an array is to be read as a factor. python/src/matmul_request.cpp reads these fields."""

    kind: int = 0
    triangle: int = 0
    unit_diagonal: bool = False
    conjugate: bool = False
    reversed: bool = False
    compressed: _core.Compressed | None = None


def _form(qualifier: Any) -> Form:
    if getattr(qualifier, "dtype", None) == conjugation_dtype and qualifier.ndim == 0:
        return Form(conjugate=bool(qualifier["is_conjugate"]))
    if getattr(qualifier, "dtype", None) != matrix_qualifiers_dtype or qualifier.ndim != 0:
        raise ValueError(f"matmul: a qualifier is {qualifier!r}; expected an element of matrix_qualifiers_dtype")
    kind, conjugate, uplo, diag, incx = qualifier.item()
    if kind not in _KINDS:
        raise ValueError(f"matmul: a qualifier's abbreviation is {kind!r}; expected one of {_KINDS}")
    has_triangle = kind in ("sy", "he", "tr")
    if has_triangle and uplo not in (FillMode.LOWER, FillMode.UPPER):
        raise ValueError(f"matmul: uplo is {uplo}; expected FillMode.LOWER or FillMode.UPPER")
    if kind == "tr" and diag not in tuple(DiagType):
        raise ValueError(f"matmul: diag is {diag}; expected DiagType.NON_UNIT or DiagType.UNIT")
    if kind == "dg" and incx not in (1, -1):
        raise ValueError(f"matmul: incx is {incx}; expected 1 or -1")
    unit = kind == "tr" and diag == DiagType.UNIT
    return Form(_KINDS.index(kind), uplo if has_triangle else 0, unit, conjugate, kind == "dg" and incx < 0)


def forms_of(qualifiers: Any) -> tuple[Form, Form]:
    """Those of a and b, from a qualifier for each and perhaps one for c."""
    if qualifiers is None:
        return Form(), Form()
    is_sequence = isinstance(qualifiers, list | tuple) or getattr(qualifiers, "ndim", 0) == 1
    if not is_sequence or len(qualifiers) not in (2, 3):
        raise ValueError("matmul: qualifiers must hold one qualifier for each of a and b, and perhaps one for c")
    a, b, *c = map(_form, qualifiers)
    if c not in ([], [Form()]):
        raise ValueError("matmul: qualifiers cannot conjugate c, or give it a structure")
    return a, b


class _Qualifier:
    abbreviation: ClassVar[str]

    def __init__(self) -> None:
        raise RuntimeError(f"a qualifier is made by {type(self).__name__}.create()")

    @classmethod
    def _made(cls, conjugate: bool, uplo: int = FillMode.FULL, diag: int = 0, incx: int = 0) -> MatrixQualifier:
        made = np.array((cls.abbreviation, conjugate, uplo, diag, incx), matrix_qualifiers_dtype)
        _form(made)
        return made

    @classmethod
    def is_valid(cls, other: MatrixQualifier) -> bool:
        """Whether every element is a sound qualifier of this kind."""
        try:
            return all(_KINDS[_form(element).kind] == cls.abbreviation for element in np.ravel(other))
        except ValueError:
            return False

    @classmethod
    def to_string(cls, other: MatrixQualifier) -> str:
        """A qualifier's fields, as text."""
        kind, conjugate, uplo, diag, incx = other.item()
        return f"({kind}, {conjugate=}, uplo={FillMode(uplo).name}, diag={DiagType(diag).name}, {incx=})"


class GeneralMatrixQualifier(_Qualifier):
    """Every element is read."""

    abbreviation = "ge"

    @classmethod
    def create(cls, conjugate: bool = False) -> MatrixQualifier:
        """The qualifier of a full matrix, perhaps conjugated."""
        return cls._made(conjugate)


class _MirroredQualifier(_Qualifier):
    @classmethod
    def create(cls, conjugate: bool = False, uplo: FillMode = FillMode.LOWER) -> MatrixQualifier:
        """The qualifier of a matrix of which only the triangle `uplo` is read."""
        return cls._made(conjugate, uplo)


class SymmetricMatrixQualifier(_MirroredQualifier):
    """One triangle is read, and the other is its mirror."""

    abbreviation = "sy"


class HermitianMatrixQualifier(_MirroredQualifier):
    """One triangle is read, and the other is its conjugated mirror. The diagonal is real."""

    abbreviation = "he"


class TriangularMatrixQualifier(_Qualifier):
    """One triangle is read, and the other is zeros."""

    abbreviation = "tr"

    @classmethod
    def create(
        cls, conjugate: bool = False, uplo: FillMode = FillMode.LOWER, diag: DiagType = DiagType.NON_UNIT
    ) -> MatrixQualifier:
        """The qualifier of the triangle `uplo`. With a unit `diag`, the diagonal counts as ones."""
        return cls._made(conjugate, uplo, diag)


class DiagonalMatrixQualifier(_Qualifier):
    """The operand's last axis is the diagonal, which an `incx` of -1 reads from its end."""

    abbreviation = "dg"

    @classmethod
    def create(cls, conjugate: bool = False, incx: int = 1) -> MatrixQualifier:
        """The qualifier of a diagonal, perhaps conjugated or reversed."""
        return cls._made(conjugate, incx=incx)
