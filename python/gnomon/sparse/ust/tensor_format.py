"""The format language as Python objects. The extension validates a format and does its maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Self

from ... import _core
from ..._arguments import integers

__all__ = ["Dimension", "LevelExpr", "LevelFormat", "LevelProperty", "TensorFormat", "is_ordered", "is_unique"]

_OPERATORS = (None, "+", "-", "//", "%")


class LevelFormat(IntEnum):
    """How a level stores its coordinates."""

    DENSE = 0
    BATCH = 1
    COMPRESSED = 2
    SINGLETON = 3
    RANGE = 4
    DELTA = 5
    STRUCTURED = 6


class LevelProperty(IntEnum):
    """What is promised of a level's coordinates. By default they are unique and ordered."""

    UNIQUE = 0
    NONUNIQUE = 1
    ORDERED = 2
    UNORDERED = 3


def _has(properties: Any, wanted: LevelProperty) -> bool:
    return any(each is wanted for each in (properties if isinstance(properties, Sequence) else [properties]))


def is_unique(prop: Any) -> bool:
    """False if a property, or any of several, is NONUNIQUE."""
    return not _has(prop, LevelProperty.NONUNIQUE)


def is_ordered(prop: Any) -> bool:
    """False if a property, or any of several, is UNORDERED."""
    return not _has(prop, LevelProperty.UNORDERED)


class _Term:
    def __add__(self, other: "Dimension") -> "LevelExpr":
        return LevelExpr(expression1=self, operator="+", expression2=other)

    def __sub__(self, other: "Dimension") -> "LevelExpr":
        return LevelExpr(expression1=self, operator="-", expression2=other)

    def __floordiv__(self, divisor: int) -> "LevelExpr":
        return LevelExpr(expression1=self, operator="//", expression2=divisor)

    def __mod__(self, divisor: int) -> "LevelExpr":
        return LevelExpr(expression1=self, operator="%", expression2=divisor)


@dataclass(frozen=True, kw_only=True, repr=False)
class Dimension(_Term):
    """An axis of a tensor. `i + j`, `j - i`, `i // 4` and `i % 4` make expressions of them."""

    dimension_name: str

    def __post_init__(self) -> None:
        if not isinstance(self.dimension_name, str):
            raise TypeError(f"dimension_name is {self.dimension_name!r}; expected a string")

    def __repr__(self) -> str:
        return self.dimension_name


@dataclass(frozen=True, kw_only=True, repr=False)
class LevelExpr(_Term):
    """A sum or a difference of two dimensions, or a dimension's quotient or remainder by a number."""

    expression1: _Term
    operator: str
    expression2: _Term | int

    def __repr__(self) -> str:
        return f"({self.expression1} {self.operator} {self.expression2})"


def _small(number: Any, where: object) -> int:
    if isinstance(number, _Term) or not hasattr(number, "__index__") or not abs(number) < 2**31:
        raise TypeError(f"format: level {where} has {number!r}; expected an integer below 2^31")
    return int(number)


def _fields(dimensions: Sequence[Dimension], key: Any, storage: Any) -> tuple[int, int, int, int, bool, bool, int, int]:
    def number_of(term: Any) -> int:
        if term not in dimensions:
            raise TypeError(f"format: level {key} uses {term!r}; expected one of the dimensions {list(dimensions)}")
        return dimensions.index(term)

    if isinstance(key, LevelExpr):
        operation = _OPERATORS.index(key.operator)
        operand = number_of(key.expression2) if key.operator in "+-" else _small(key.expression2, key)
        expression = number_of(key.expression1), operation, operand
    else:
        expression = number_of(key), 0, 0
    kind, given = storage if isinstance(storage, tuple) and len(storage) == 2 else (storage, ())
    if not isinstance(kind, LevelFormat):
        raise TypeError(f"format: level {key} is {storage!r}; expected a LevelFormat, alone or with its properties")
    properties = given if isinstance(given, Sequence) else [given]
    for promise, opposite in (
        (LevelProperty.UNIQUE, LevelProperty.NONUNIQUE),
        (LevelProperty.ORDERED, LevelProperty.UNORDERED),
    ):
        if _has(properties, promise) and _has(properties, opposite):
            raise TypeError(f"format: level {key} is both {promise.name} and {opposite.name}")
    number = max((_small(each, key) for each in properties if not isinstance(each, LevelProperty)), default=0)
    bits, count = (0, number) if kind is LevelFormat.STRUCTURED else (number, 0)
    return *expression, int(kind), is_unique(properties), is_ordered(properties), bits, count


class TensorFormat:
    """A map from dimensions to levels that can be undone. Formats with the same levels are equal, whatever their names.

    Args:
        dimensions: The tensor's axes.
        levels: In order, from a dimension or an expression to a `LevelFormat`, or to a pair of one and its properties.
            A number among those is the bits of a delta or of a narrow compressed level, or a structured level's count.

    Raises:
        TypeError: With the reason, for a format that cannot be.
    """

    def __init__(self, dimensions: Sequence[Dimension], levels: Mapping[Any, Any], *, name: str | None = None) -> None:
        if not isinstance(dimensions, Sequence) or not all(isinstance(each, Dimension) for each in dimensions):
            raise TypeError(f"format: dimensions is {dimensions!r}; expected a sequence of Dimension")
        if not isinstance(levels, Mapping) or not isinstance(name, str | None):
            raise TypeError("format: levels must be a dict, and name a string")
        fields = [_fields(dimensions, *level) for level in levels.items()]
        try:
            self._format = _core.SparseFormat([each.dimension_name for each in dimensions], fields, name or "")
        except ValueError as error:
            raise TypeError(str(error)) from None

    @classmethod
    def _of(cls, made: _core.SparseFormat) -> Self:
        result = cls.__new__(cls)
        result._format = made
        return result

    @classmethod
    def parse(cls, text: str, *, name: str | None = None) -> Self:
        """From text such as "(i, j) -> (j - i: compressed, i: range)", which is what `str` gives."""
        return cls._of(_core.SparseFormat.parse(text, name or ""))

    @property
    def name(self) -> str:
        """Its text, if it was given no name."""
        return self._format.name

    @property
    def dimensions(self) -> list[Dimension]:
        """The tensor's axes, in order."""
        return [Dimension(dimension_name=name) for name in self._format.dimensions]

    @property
    def levels(self) -> dict[Dimension | LevelExpr, Any]:
        """As the constructor takes them."""
        axes = self.dimensions
        levels: dict[Dimension | LevelExpr, Any] = {}
        for first, operation, operand, kind, unique, ordered, bits, count in self._format.levels:
            key: Dimension | LevelExpr = axes[first]
            if operator := _OPERATORS[operation]:
                key = LevelExpr(
                    expression1=key, operator=operator, expression2=axes[operand] if operator in "+-" else operand
                )
            listed = (
                (bits + count, bits + count),
                (LevelProperty.NONUNIQUE, not unique),
                (LevelProperty.UNORDERED, not ordered),
            )
            properties = tuple(each for each, holds in listed if holds)
            levels[key] = (
                (LevelFormat(kind), properties if properties[1:] else properties[0])
                if properties
                else LevelFormat(kind)
            )
        return levels

    @property
    def num_dimensions(self) -> int:
        """The number of axes."""
        return len(self._format.dimensions)

    @property
    def num_levels(self) -> int:
        """The number of levels, which blocks make larger than that of axes."""
        return len(self._format.levels)

    @property
    def is_identity(self) -> bool:
        """True if the levels are the dimensions, in order."""
        return list(self.levels) == self.dimensions

    @property
    def is_ordered(self) -> bool:
        """True if every level is."""
        return all(level[5] for level in self._format.levels)

    @property
    def is_unique(self) -> bool:
        """True if any level is."""
        return any(level[4] for level in self._format.levels)

    def dim2lvl(self, dim_indices: Sequence[int], as_size: bool = False) -> list[int]:
        """An element's coordinate at each level, or with `as_size` each level's extent for that shape."""
        return list(
            (self._format.level_extents if as_size else self._format.to_levels)(integers("dim_indices", dim_indices))
        )

    def lvl2dim(self, lvl_indices: Sequence[int]) -> list[int]:
        """The element that has those coordinates."""
        return list(self._format.to_dimensions(integers("lvl_indices", lvl_indices)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorFormat) and self._format.levels == other._format.levels

    def __hash__(self) -> int:
        return hash(tuple(self._format.levels))

    def __repr__(self) -> str:
        return self._format.text()

    def __getstate__(self) -> dict[str, Any]:
        return {"version": 1, "dimensions": self._format.dimensions, "levels": self._format.levels, "name": self.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        require_version_1(state)
        self._format = _core.SparseFormat(state["dimensions"], state["levels"], state["name"])


def require_version_1(state: dict[str, Any]) -> None:
    """Refuses a pickle's state of another version."""
    if state["version"] != 1:
        raise ValueError(f"the pickle is of version {state['version']}; this Gnomon reads version 1")


if TYPE_CHECKING:
    from ._named_formats import NamedFormats as NamedFormats
else:

    def __getattr__(name: str) -> type:
        # Its module imports this one.
        if name != "NamedFormats":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._named_formats import NamedFormats

        return NamedFormats
