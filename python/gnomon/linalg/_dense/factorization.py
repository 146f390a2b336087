"""Factors that are kept for many solves."""

from typing import Any

import numpy as np

from ... import _core
from ..._arguments import Array
from ..._execution import Execution, placement
from .call import WHOLE, Method, Trans, assumed, form_of, request_for
from .solve import SlogdetResult


class Factorization:
    """The factors of a matrix, or of a batch. They stay where the work runs, and `a` may change afterwards.

    The arguments are those of `solve`. `dtype` is that of the factors, if it is to be wider than that of `a`.
    Its methods never wait for the stream.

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
        spec = _core.inspect("Factorization", "a", a)[1]
        self._plan = _core.plan_factorization(request, spec, _dtype_name(dtype), None, False, self._placement)
        self._storage, *statuses = _core.factorize(self._plan, a, self._placement, stream, bool(check))
        self.statuses: Array = statuses[0] if statuses else None
        # It says which package and device results are for, and keeps none of their memory.
        self._token = _core.new_array(a, (0,), "float32", stream)

    def _use(self, operation: str, task: tuple[Any, ...], b: Array, out: Array, stream: Any) -> list[Array]:
        request = request_for(operation, WHOLE, None, *task)
        return _core.use_factors(self._plan, self._storage, request, b, self._token, self._placement, stream, out)

    def solve(self, b: Array, *, trans: Trans = 0, out: Array = None, stream: Any = None) -> Array:
        """As the function. `b` may not have more precision than the factors."""
        return self._use("solve", (_core.SolveTask, 0, form_of(trans), True, False), b, out, stream)[0]

    def inv(self, *, out: Array = None, stream: Any = None) -> Array:
        """As the function."""
        return self._use("inv", (_core.InverseTask, 0, True), None, out, stream)[0]

    def slogdet(self, *, stream: Any = None) -> SlogdetResult:
        """As the function."""
        return SlogdetResult(*self._use("slogdet", (_core.DeterminantTask, True), None, None, stream))

    def estimate_condition(self, *, out: Array = None, stream: Any = None) -> Array:
        """As the function."""
        return self._use("estimate_condition", (_core.ConditionTask, 0), None, out, stream)[0]

    def describe(self) -> str:
        """How it was factored: the problem, the provider, the steps and the workspace."""
        return self._plan.describe()


def _dtype_name(dtype: Any) -> str | None:
    if dtype is None:
        return None
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name
