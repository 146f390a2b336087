"""Sparse solves in one call."""

from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, Trans, as_dataclass, form_of
from ..._execution import Execution, placement
from ..ust._operands import as_tensor
from ._config import DirectSolverFactorizationPreferences, DirectSolverPlanPreferences, DirectSolverSolutionPreferences
from ._info import hears_ctrl_c
from ._options import DirectSolverOptions, Options, resolved, settings_of
from ._ordering import as_indices
from ._solver import DirectSolver


def direct_solver(
    a: Array,
    b: Array,
    /,
    *,
    options: Options = None,
    plan_preferences: DirectSolverPlanPreferences | Mapping[str, Any] | None = None,
    factorization_preferences: DirectSolverFactorizationPreferences | Mapping[str, Any] | None = None,
    solution_preferences: DirectSolverSolutionPreferences | Mapping[str, Any] | None = None,
    execution: Execution = None,
    stream: Any = None,
    trans: Trans = "N",
    out: Array = None,
) -> Array:
    """Solves a x = b, to a backward error of 1e-14, or in single precision 1e-6, or raises `LinAlgError`.

    Args:
        a: A square sparse matrix of SciPy, CuPy or PyTorch, or a `Tensor`, in any format; a batch of them along leading
            axes; or a list of matrices of any orders.
        b: A vector, a matrix or a batch of matrices, in any layout; or a list with one for each matrix.
        options: A `DirectSolverOptions` or a dict.
        plan_preferences, factorization_preferences, solution_preferences: The settings of each step.
        execution: "cpu", "cuda", "hybrid", or their objects. By default a GPU if there is one.
        stream: A stream of the operands' package, or its handle.
        trans: "T" or "H" solves with the transpose or the conjugate transpose.
        out: Where to write x, which may be `b`.
    """
    form_of(trans)  # A mistake is cheaper to hear of before the factorisation.
    with DirectSolver(a, b, options=options, execution=execution, stream=stream) as solver:
        solver.plan_config._prefer(DirectSolverPlanPreferences, "plan_preferences", plan_preferences)
        solver.factorization_config._prefer(
            DirectSolverFactorizationPreferences, "factorization_preferences", factorization_preferences
        )
        solver.solution_config._prefer(DirectSolverSolutionPreferences, "solution_preferences", solution_preferences)
        solver.plan(stream=stream)
        solver.factorize(stream=stream)
        return solver.solve(trans=trans, out=out, stream=stream)


def schur_complement(
    a: Array, kept: Array, /, *, options: Options = None, execution: Execution = None, stream: Any = None
) -> Array:
    """a[kept, kept] - a[kept, rest] a[rest, rest]^-1 a[rest, kept], as a dense array in the order of `kept`.

    It comes from checked solves with a[rest, rest], to which the options' ordering refers. It runs where `a` lives,
    unless `execution` says otherwise.
    """
    tensor = as_tensor("schur_complement", "a", a, stream)
    options = as_dataclass(DirectSolverOptions, "options", options)
    execution = None if execution is None else resolved(execution)
    where = placement(execution, options)
    settings = settings_of(options, execution, where.staged(tensor._spec).device)
    indices = as_indices("kept", kept).tolist()
    return _core.sparse_schur_complement([tensor._current()], indices, settings, where, stream, hears_ctrl_c())
