"""Factors that are kept for many solves."""

from collections.abc import Callable
from typing import Any, Self

from ... import _core
from ..._arguments import Array, Trans, dtype_name, form_of, is_list, naming_item
from ..._execution import Execution, placement
from .call import WHOLE, Method, assumed, each_item, items_of, only, request_for
from .direct_solver import InvalidDirectSolverState
from .solve import SlogdetResult


class Factorization:
    """The factors of a matrix, a batch or a list. They stay where the work runs, and `a` may change afterwards.

    The arguments are those of `solve`. `dtype` is that of the factors, if it is to be wider than that of `a`.
    Its methods never wait for the stream. For a list they take and return lists.

    Attributes:
        statuses: With `check=False`, an int32 for each matrix. Otherwise None.
    """

    def __init__(
        self,
        a: Array,
        *,
        assume_a: str | None = None,
        lower: bool = False,
        method: Method = None,
        dtype: Any = None,
        check_condition: bool = True,
        check: bool = True,
        provider: str | None = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        reading, way = assumed(assume_a, lower, method)
        request = request_for("Factorization", reading, provider, _core.SolveTask, way, 0, bool(check_condition), False)
        self._placement = placement(execution)
        self._is_list = is_list(a)
        self._items: list[tuple[_core.DensePlan, Array, Array]] = []
        statuses = []
        for index, matrix in enumerate(items_of("Factorization", "a", a, len(a)) if self._is_list else [a]):
            with naming_item(index, in_list=self._is_list):
                spec = _core.inspect("Factorization", "a", matrix)[1]
                plan = _core.plan_factorization(request, spec, dtype_name(dtype), None, False, self._placement)
                storage, *unchecked = _core.factorize(plan, matrix, self._placement, stream, bool(check))
            statuses += unchecked
            # The last says which package and device results are for, and keeps none of their memory.
            self._items.append((plan, storage, _core.new_array(matrix, (0,), "float32", stream)))
        self.statuses: Array = None if check else statuses if self._is_list else statuses[0]
        self._freed = False

    def __enter__(self) -> Self:
        self._require_live()
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    def free(self) -> None:
        """Drops the factors. Any later use but `free` is an error."""
        self._items, self._freed = [], True

    def _require_live(self) -> None:
        if self._freed:
            raise InvalidDirectSolverState("Factorization: the object was freed")

    def _use(
        self,
        operation: str,
        task: tuple[Any, ...],
        b: Array,
        out: Array,
        stream: Any,
        result: Callable[..., Any] = only,
    ) -> Any:
        self._require_live()
        request = request_for(operation, WHOLE, None, *task)

        def use(index: int, right: Array, target: Array) -> Any:
            plan, storage, token = self._items[index]
            return result(*_core.use_factors(plan, storage, request, right, token, self._placement, stream, target))

        if not self._is_list and not is_list(b):
            return use(0, b, out)
        count = len(self._items if self._is_list else b)
        return each_item(operation, count, lambda i, *rest: use(i if self._is_list else 0, *rest), b=b, out=out)

    def solve(self, b: Array, *, trans: Trans = 0, out: Array = None, stream: Any = None) -> Array:
        """As the function. `b` may not have more precision than the factors."""
        return self._use("solve", (_core.SolveTask, 0, form_of(trans), True, False), b, out, stream)

    def inv(self, *, out: Array = None, stream: Any = None) -> Array:
        """As the function."""
        return self._use("inv", (_core.InverseTask, 0, True), None, out, stream)

    def slogdet(self, *, stream: Any = None) -> Any:
        """As the function."""
        return self._use("slogdet", (_core.DeterminantTask, True), None, None, stream, SlogdetResult)

    def estimate_condition(self, *, out: Array = None, stream: Any = None) -> Array:
        """As the function."""
        return self._use("estimate_condition", (_core.ConditionTask, 0), None, out, stream)

    def describe(self) -> str:
        """How it was factored: the problem, the provider, the steps and the workspace."""
        self._require_live()
        return "\n".join(dict.fromkeys(plan.describe() for plan, _, _ in self._items))
