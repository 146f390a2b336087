"""What every dense function does with its arguments: make a request, and run it on an array or on a list."""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from ... import _core
from ..._arguments import Array, is_list, naming_item, position_in
from ..._execution import Execution, placement
from ..._runtime import on_clearing_plans

Method = Literal["lu", "cholesky", "ldl", "qr"] | None


class Common(TypedDict, total=False):
    """The keywords that every dense function takes.

    Attributes:
        check: By default a call waits for the stream, raises `LinAlgError` for a matrix that fails, and warns of one
            that is singular to working precision. With False it does none of these, and returns `(result, statuses)`:
            an int32 for each matrix, which is the number of a bad pivot, from 1, or a `Status`.
        provider: Forces "small", or "lapack" or "cusolver".
        execution: "cpu" or "cuda". By default where the operands live.
        stream: The operands' package's stream, or an address. By default that package's current stream.
    """

    check: bool
    provider: str | None
    execution: Execution
    stream: Any


class Reading(NamedTuple):
    """How a matrix is read. `kind` is a position in the C++ Structure::Kind."""

    kind: int = 0
    upper: bool = False
    unit_diagonal: bool = False


GENERAL, SYMMETRIC, HERMITIAN, TRIANGULAR = range(4)
WHOLE = Reading()
_ASSUMPTIONS = {
    "general": GENERAL,
    "symmetric": SYMMETRIC,
    "hermitian": HERMITIAN,
    "positive definite": HERMITIAN,
    "lower triangular": TRIANGULAR,
    "upper triangular": TRIANGULAR,
}
_ASSUMPTIONS |= {name[:3]: _ASSUMPTIONS[name] for name in list(_ASSUMPTIONS)[:4]}


@functools.lru_cache(maxsize=256)
def assumed(assume_a: str | None, lower: bool, method: Method) -> tuple[Reading, int]:
    """SciPy's way to say what a matrix is, and the position of the method for it."""
    name = "general" if assume_a is None else assume_a
    position_in(tuple(_ASSUMPTIONS), "assume_a", name)
    kind = _ASSUMPTIONS[name]
    if kind == GENERAL and method in ("cholesky", "ldl"):
        raise ValueError(f"the method {method!r} reads one triangle, so assume_a must say what the matrix is")
    chosen = "cholesky" if method is None and name.startswith("pos") else method
    upper = name.startswith("upper") if kind == TRIANGULAR else not lower
    return Reading(kind, upper), position_in((None, "lu", "cholesky", "ldl", "qr"), "method", chosen)


@functools.lru_cache(maxsize=256, typed=True)
def request_for(operation: str, reading: Reading, provider: str | None, task: type, *fields: Any) -> _core.DenseRequest:
    kind, upper, unit_diagonal = reading
    return _core.DenseRequest(operation, task(*fields), kind, bool(upper), bool(unit_diagonal), str(provider or ""))


on_clearing_plans.append(request_for.cache_clear)


def items_of(operation: str, name: str, given: Array, count: int) -> list[Array]:
    """One for each item of a list: a list's own, the members of a batch, or one matrix for all."""
    if is_list(given):
        items = list(given)
    elif given is None or len(shape := _core.inspect(operation, name, given)[1].shape) < 3:
        items = [given] * count
    elif math.prod(shape[:-2]) == count:
        items = [given[index] for index in np.ndindex(shape[:-2])]
    else:
        raise ValueError(f"{operation}: {name} has shape {shape}; expected a batch of {count}, as the list has")
    if len(items) != count or not items:
        raise ValueError(f"{operation}: {name} has {len(items)} items; expected {count or 'at least one'}")
    if any(map(is_list, items)):
        raise TypeError(f"{operation}: {name} is a list of lists; expected an array, or a list of arrays")
    return items


def each_item(operation: str, count: int, call: Callable[..., Any], **lists: Array) -> list[Any]:
    """`call` takes the index, and an item of each of `lists`, one of which is `out`."""
    if lists["out"] is not None and not is_list(lists["out"]):
        raise TypeError(f"{operation}: the result is a list, so out must be one")
    results = []
    for index, items in enumerate(zip(*(items_of(operation, *named, count) for named in lists.items()), strict=True)):
        with naming_item(index):
            results.append(call(index, *items))
    return results


def only(result: Array) -> Array:
    return result


def run(
    operation: str,
    reading: Reading,
    task: tuple[Any, ...],
    result: Callable[..., Any],
    a: Array,
    b: Array = None,
    out: Array = None,
    /,
    *,
    check: bool = True,
    provider: str | None = None,
    execution: Execution = None,
    stream: Any = None,
    **unknown: Any,
) -> Any:
    """`task` is a class of the extension and its fields. `result` makes what is returned of the task's arrays."""
    if unknown:
        raise TypeError(f"{operation}() got an unexpected keyword argument {next(iter(unknown))!r}")
    request, where = request_for(operation, reading, provider, *task), placement(execution)
    if type(a) not in (list, tuple) and type(b) not in (list, tuple):
        arrays = _core.dense(request, a, b, where, stream, out, bool(check))
        return result(*arrays) if check else (result(*arrays[:-1]), arrays[-1])

    def item(_index: int, matrix: Array, right: Array, target: Array) -> list[Array]:
        return _core.dense(request, matrix, right, where, stream, target, bool(check))

    each = each_item(operation, len(a if is_list(a) else b), item, a=a, b=b, out=out)
    results = [result(*(arrays if check else arrays[:-1])) for arrays in each]
    return results if check else (results, [arrays[-1] for arrays in each])
