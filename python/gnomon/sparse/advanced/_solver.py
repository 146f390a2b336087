"""The stateful form of a sparse solve."""

import logging
import weakref
from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, Trans, as_dataclass, form_of, is_list
from ..._execution import Execution
from ..._stateful import Stateful
from ..ust._operands import as_dense, as_tensor, is_copy_of
from ..ust.tensor import Tensor
from ._config import DirectSolverFactorizationConfig, DirectSolverPlanConfig, DirectSolverSolutionConfig
from ._enums import DirectSolverPivotEpsilonAlg
from ._info import DirectSolverFactorizationInfo, DirectSolverPlanInfo, DirectSolverReport, hears_ctrl_c
from ._options import DirectSolverOptions, Options, resolved, settings_of


class InvalidDirectSolverState(Exception):
    """A `DirectSolver` was used after it was freed."""


def _items(name: str, given: Array) -> dict[str, Array]:
    if is_list(given) and not given:
        raise TypeError(f"direct_solver: {name} is an empty list")
    return {f"{name}[{i}]": item for i, item in enumerate(given)} if is_list(given) else {name: given}


class DirectSolver(Stateful):
    """Analyses once, factorises whenever the values change, and solves. The arguments are `direct_solver`'s.

    Each step sees the values that its operands then hold, wherever they live. `solve` is for the matrix as it was at
    the last `factorize`. Ctrl-C stops a step, and the solver stays usable after any error.

    Attributes:
        plan_config, factorization_config, solution_config: The settings of each step, to change before it.
        report: A `DirectSolverReport` of the last solve, or None.
    """

    _operation = "direct_solver"
    _freed_error = InvalidDirectSolverState

    def __init__(
        self, a: Array, b: Array, *, options: Options = None, execution: Execution = None, stream: Any = None
    ) -> None:
        self.options = as_dataclass(DirectSolverOptions, "options", options)
        self.plan_config = DirectSolverPlanConfig()
        self.factorization_config = DirectSolverFactorizationConfig()
        self.solution_config = DirectSolverSolutionConfig()
        self.report: DirectSolverReport | None = None
        self._execution = resolved(execution)
        self._solver: _core.SparseSolver | None = None
        self._planned_with: dict[str, Any] = {}
        self._has_factors = False
        # Tensors that cannot share their matrix's storage, and so read it again at each step.
        self._copies: weakref.WeakSet[Tensor] = weakref.WeakSet()
        self._a_is_list, self._b_is_list = is_list(a), is_list(b)
        self._tensors, self._right = self._as_tensors(a, stream), self._as_arrays(b)
        self._shapes = [tensor.extents for tensor in self._tensors.values()]
        operands = {name: tensor._values for name, tensor in self._tensors.items()} | self._right
        try:
            super().__init__(operands, self.options, self._execution, stream)
            self._dtype = self._checked(self._tensors, self._right)
        except ValueError as error:
            raise TypeError(*error.args) from None

    def _as_tensors(self, a: Array, stream: Any) -> dict[str, Tensor]:
        items = _items("a", a)
        tensors = {name: as_tensor(self._operation, name, item, stream) for name, item in items.items()}
        self._copies |= {made for name, made in tensors.items() if is_copy_of(made, items[name])}
        return tensors

    def _as_arrays(self, b: Array) -> dict[str, Array]:
        return {name: as_dense(self._operation, name, item, TypeError) for name, item in _items("b", b).items()}

    def _checked(self, tensors: Mapping[str, Tensor], right: Mapping[str, Array]) -> str:
        for name, tensor in tensors.items():
            self._inspect(name, tensor._values)
        specs = [self._inspect(name, array) for name, array in right.items()]
        a = [tensor._current() for tensor in tensors.values()]
        return _core.sparse_check_system(a, self._a_is_list, specs, self._b_is_list)

    def _hold(self, operands: Mapping[str, Array], stream: Any) -> None:
        """Each step copies what it needs."""

    def _drop_plans(self) -> None:
        self._solver, self._tensors, self._right = None, {}, {}

    def _require_operands(self) -> None:
        self._require_live()
        if not self._tensors:
            raise RuntimeError("DirectSolver: the operands were released; reset them first")

    def _matrices(self) -> list[tuple[_core.SparseLayout, Array]]:
        self._require_operands()
        for tensor in self._tensors.values():
            if tensor in self._copies:
                tensor._view(tensor._base, None)
        return [tensor._current() for tensor in self._tensors.values()]

    def _analysed(self) -> _core.SparseSolver:
        self._require_live()
        if self._solver is None:
            raise RuntimeError("DirectSolver: call plan first")
        return self._solver

    def _factorized(self) -> _core.SparseSolver:
        solver = self._analysed()
        if not self._has_factors:
            raise RuntimeError("DirectSolver: there are no factors of this matrix; call factorize first")
        return solver

    @property
    def plan_info(self) -> DirectSolverPlanInfo:
        """What the analysis found."""
        return DirectSolverPlanInfo(self._analysed)

    @property
    def factorization_info(self) -> DirectSolverFactorizationInfo:
        """What the factorisation found."""
        return DirectSolverFactorizationInfo(self._factorized)

    def plan(self, *, stream: Any = None) -> DirectSolverPlanInfo:
        """Orders the unknowns, and finds the structure of the factors and the memory that they will need."""
        matrices = self._matrices()
        device = self._placement.staged(next(iter(self._specs.values()))).device
        chosen = self.plan_config._settings()
        settings = settings_of(self.options, self._execution, device) | chosen
        settings["dtype"] = settings["dtype"] or self._dtype
        self._solver, self._has_factors = None, False
        given = (matrices, self._a_is_list, settings, self._placement, stream, hears_ctrl_c())
        self._solver = self._timed("analysis", lambda: _core.SparseSolver(*given), blocks=True)
        self._planned_with = dict(self.plan_config._chosen)
        if self.logger.isEnabledFor(logging.INFO):
            self.logger.info("%s", self.describe().rstrip())
        return self.plan_info

    def factorize(self, *, stream: Any = None) -> DirectSolverFactorizationInfo:
        """Factorises the values that `a` now has. It analyses again only for a new entry or a new `plan_config`.

        Raises `LinAlgError` for a matrix that is singular, not finite or not positive definite as it was said to be,
        and warns of one that is nearly singular.
        """
        self._analysed()
        if self.plan_config._chosen != self._planned_with:
            self.plan(stream=stream)
        config = self.factorization_config
        given = (
            self._matrices(),
            config.pivot_eps,
            config.pivot_eps_algorithm == DirectSolverPivotEpsilonAlg.SCALED,
            self._placement,
            stream,
            hears_ctrl_c(),
        )
        self.report = None
        try:
            self._timed("factorisation", lambda: self._analysed().factorize(*given), blocks=True)
        except BaseException:
            self._has_factors &= self._analysed().has_factors()
            raise
        self._has_factors = True
        return self.factorization_info

    def solve(self, *, trans: Trans = "N", out: Array = None, stream: Any = None) -> Array:
        """x, in the form of `b`, for `a`, or with `trans` "T" or "H" its transpose or its conjugate transpose.

        Its backward error is at most 1e-14, or in single precision 1e-6; otherwise this raises `LinAlgError`.
        """
        solver = self._factorized()
        self._require_operands()
        form = form_of(trans)
        if out is not None and is_list(out) != self._b_is_list:
            raise TypeError("direct_solver: out must be a list if b is one, and otherwise an array")
        given = (
            list(self._right.values()),
            self._b_is_list,
            [] if out is None else list(_items("out", out).values()),
            form,
            self.solution_config.ir_num_steps,
            self._placement,
            stream,
            hears_ctrl_c(),
        )
        self.report = None
        x, report = self._timed("solve", lambda: solver.solve(*given), blocks=self.options.check)
        self.report = DirectSolverReport(*report)
        return x if self._b_is_list else x[0]

    def slogdet(self) -> tuple[float | complex, float]:
        """The sign of the determinant, and the logarithm of its magnitude. It may take another factorisation."""
        sign, logarithm = self._factorized().slogdet(hears_ctrl_c())
        return sign if self._dtype.startswith("complex") else sign.real, logarithm

    def describe(self) -> str:
        """The system, the provider, the ordering, the strategy, the fill and the memory."""
        return self._analysed().describe()

    def _replace(self, a: Array, b: Array, stream: Any, *, checked: bool) -> None:
        self._require_live()
        if (a is None and b is None) or (not self._tensors and (a is None or b is None)):
            needed = "at least one operand" if self._tensors else "every operand, as they were released"
            raise ValueError(f"DirectSolver: a reset needs {needed}")
        for name, given, was_list in (("a", a, self._a_is_list), ("b", b, self._b_is_list)):
            if given is not None and is_list(given) != was_list:
                raise TypeError(f"direct_solver: the new {name} must be a list if, and only if, the first was one")
        tensors = self._tensors if a is None else self._as_tensors(a, stream)
        right = self._right if b is None else self._as_arrays(b)
        if checked:
            self._require_alike(tensors, right)
        self._tensors, self._right = tensors, right
        self._has_factors &= a is None

    def _require_alike(self, tensors: Mapping[str, Tensor], right: Mapping[str, Array]) -> None:
        if (shapes := [tensor.extents for tensor in tensors.values()]) != self._shapes:
            raise TypeError(f"direct_solver: the new a has the shapes {shapes}; expected {self._shapes}")
        try:
            dtype = self._checked(tensors, right)
        except ValueError as error:
            raise TypeError(*error.args) from None
        if dtype != self._dtype and self.options.dtype is None:
            raise TypeError(f"direct_solver: the new operands call for {dtype}; the first did for {self._dtype}")

    def reset_operands(self, *, a: Array = None, b: Array = None, stream: Any = None) -> None:
        """A new `b` keeps the factors, and may have other columns. A new `a` keeps the plan, and needs `factorize`."""
        self._replace(a, b, stream, checked=True)

    def reset_operands_unchecked(self, *, a: Array = None, b: Array = None, stream: Any = None) -> None:
        """The same, leaving the checks to the next step."""
        self._replace(a, b, stream, checked=False)

    def release_operands(self) -> None:
        """Drops the operands and keeps the plan. The next reset must give both."""
        self._require_live()
        self._tensors, self._right = {}, {}
