"""Turns the forms that Python callers may use into the one that the extension takes."""

import contextlib
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, SupportsIndex, TypeVar

import numpy as np

T = TypeVar("T")
Integers = Iterable[SupportsIndex] | SupportsIndex
Trans = Literal[0, 1, 2, "N", "T", "C", "H"]
# An array of any package. They share no type, and the result is of the operand's.
Array = Any


def integers(name: str, given: Integers) -> tuple[int, ...]:
    try:
        values = tuple(map(operator.index, given if isinstance(given, Iterable) else (given,)))
    except TypeError:
        raise TypeError(f"{name} is {given!r}; expected integers") from None
    if values and not -(2**63) <= min(values) <= max(values) < 2**63:
        raise ValueError(f"{name} is {given!r}, past the limit of 64 bits")
    return values


def optional_integers(name: str, given: Integers | None) -> tuple[int, ...]:
    """Empty for None, which is how the extension spells the default."""
    if given is None:
        return ()
    if values := integers(name, given):
        return values
    raise ValueError(f"{name} is empty; expected at least one, or None for the default")


def position_in(choices: tuple[object, ...], name: str, given: object) -> int:
    if given not in choices:
        raise ValueError(f"{name} is {given!r}; expected one of {', '.join(map(repr, choices))}")
    return choices.index(given)


def form_of(trans: Trans) -> int:
    """SciPy calls the conjugate transpose "C" in its dense solvers, and "H" in its sparse ones."""
    return (0, 1, 2, 0, 1, 2, 2)[position_in((0, 1, 2, "N", "T", "C", "H"), "trans", trans)]


def as_dataclass(cls: type[T], name: str, given: T | Mapping[str, Any] | None) -> T:
    if isinstance(given, cls):
        return given
    if given is None or isinstance(given, Mapping):
        return cls(**(given or {}))
    raise TypeError(f"{name} is a {type(given).__name__}; expected a {cls.__name__} or a dict")


def dtype_name(dtype: Any) -> str | None:
    """Of a name, or of a dtype of NumPy or PyTorch."""
    if dtype is None or (isinstance(dtype, str) and dtype.startswith(("bfloat16", "complex32", "float8"))):
        return dtype
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name


def is_list(given: object) -> bool:
    return isinstance(given, list | tuple)


@contextlib.contextmanager
def naming_item(index: int, noun: str = "item", *, in_list: bool = True) -> Iterator[None]:
    """Adds to an error's message which item of a list it is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if in_list and len(error.args) == 1:
            error.args = (f"{error.args[0]} (in {noun} {index})",)
        raise
