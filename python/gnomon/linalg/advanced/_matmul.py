"""The stateful form of a product."""

import copy
import operator
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._execution import Execution, on_gpu_by_default
from ..._stateful import Stateful
from ._algorithm import Algorithm, native_of
from ._call import coefficients, in_native_order, returned, scales_and_inputs
from ._epilog import EpilogArgument, meaning_of
from ._options import MatmulOptions, Options, Scales
from ._preferences import Preferences
from ._request import Request, dtypes_of, factor_forms, names_of, request_for
from ._two_four import compression_of, storage_of


class InvalidMatmulState(Exception):
    """An object was used after it was freed."""


class _Planned(NamedTuple):
    request: Request
    native: _core.MatmulRequest
    plan: _core.MatmulPlan
    # The settings of the algorithm that it was made for.
    made_for: _core.MatmulAlgorithm | None


def _split(named: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, Array]]:
    numbers = {name: given for name, given in named.items() if isinstance(given, float) and name.endswith("_scale")}
    return numbers, {name: given for name, given in named.items() if name not in numbers and given is not None}


def originals(operands: Mapping[str, Any]) -> dict[str, Any]:
    """The caller's own arrays, where copies are held."""
    return {name: held.array if isinstance(held, _core.Held) else held for name, held in operands.items()}


class Matmul(Stateful):
    """A product that is planned once and executed many times. The arguments are those of `matmul`."""

    _operation = "matmul"
    _freed_error = InvalidMatmulState

    def __init__(
        self,
        a: Array,
        b: Array,
        /,
        c: Array = None,
        *,
        alpha: complex | None = None,
        beta: complex | None = None,
        qualifiers: Any = None,
        quantization_scales: Scales = None,
        options: Options = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = copy.copy(as_dataclass(MatmulOptions, "options", options))
        self._numbers, arrays = _split({"c": c} | scales_and_inputs(quantization_scales))
        operands = {"a": storage_of(a), "b": storage_of(b)} | arrays
        coefficients(operands | self._numbers, alpha, beta)
        self._forms, self._epilog = factor_forms(a, b, qualifiers), meaning_of(None)
        self._request_for(operands | self._numbers, None)
        super().__init__(operands, self.options, on_gpu_by_default(execution, self.options.device_id), stream)
        self._alpha, self._beta = alpha, beta
        self._epilog_inputs: tuple[str, ...] = ()
        self._drop_plans()

    def _drop_plans(self) -> None:
        # For each algorithm, the first of which is in use, its plan once it has one.
        self._plans: dict[Algorithm, _Planned | None] = {}
        self._request = Request()
        self._kept_arguments: tuple[tuple[Any, ...], complex, complex | None] | None = None

    def _named(self) -> dict[str, Any]:
        self._operands()
        return self._held | self._numbers

    def _plan_with(self, request: Request, algorithm: _core.MatmulAlgorithm | None, stream: Any) -> _Planned:
        request = request._replace(algorithm=algorithm)
        native, given = _core.MatmulRequest(request), in_native_order(self._named(), self._epilog)
        plan = self._planned(lambda: _core.plan_matmul(given, native, self._placement, stream, self.options.inplace))
        return _Planned(request, native, plan, algorithm)

    def _plan_for(self, phase: str, algorithm: Algorithm | None, stream: Any) -> _Planned:
        self._require_live()
        if not self._plans:
            raise RuntimeError(f"Matmul: call plan before {phase}")
        algorithm = algorithm or next(iter(self._plans))
        if algorithm not in self._plans:
            raise ValueError("Matmul: the algorithm is not one of this plan's; give it to plan")
        planned = self._plans[algorithm]
        if planned is None or planned.made_for is not algorithm._native:
            planned = self._plans[algorithm] = self._plan_with(self._request, algorithm._native, stream)
        return planned

    def _request_for(self, operands: Mapping[str, Any], preferences: Preferences) -> Request:
        dtypes = dtypes_of(originals(operands), self._forms, vars(self.options))
        return request_for(names_of(operands), dtypes, self._forms, self._epilog, self.options, preferences)

    def _arguments(self) -> tuple[tuple[Any, ...], complex, complex | None]:
        """The operands, alpha and beta as the extension takes them. They are kept until one changes."""
        operands = self._named()
        self._kept_arguments = in_native_order(operands, self._epilog), *coefficients(operands, self._alpha, self._beta)
        return self._kept_arguments

    def _device(self) -> int:
        return self._placement.staged(self._specs["a"]).device

    def plan(
        self,
        *,
        preferences: Preferences = None,
        algorithms: Iterable[Algorithm] | None = None,
        epilog: EpilogArgument = None,
        epilog_inputs: Mapping[str, Array] | None = None,
        stream: Any = None,
    ) -> tuple[Algorithm, ...]:
        """Chooses the steps, and returns `algorithms`: those given, or else the library's. It may be called again."""
        self._operands()
        meaning = meaning_of(epilog)
        numbers, arrays = _split(scales_and_inputs(None, meaning.checked(epilog_inputs)))
        specs = {name: self._inspect(name, array) for name, array in arrays.items()}
        given = None if algorithms is None else list(algorithms)
        natives = list(map(native_of, given or ()))
        if given == []:
            raise ValueError("Matmul: algorithms is empty; expected at least one, or None")
        self._drop_plans()
        for name in self._epilog_inputs:
            for table in (self._specs, self._held, self._numbers):
                table.pop(name, None)
        self._epilog, self._epilog_inputs = meaning, (*numbers, *arrays)
        self._hold(arrays, stream)
        self._specs |= specs
        self._numbers |= numbers

        self._request = self._request_for(self._named(), preferences)
        first = self._plan_with(self._request, natives[0] if natives else None, stream)
        if given is None or str(first.plan.algorithm) != str(natives[0]):
            given = [Algorithm(native, self._device()) for native in first.plan.algorithms]
            first = first._replace(
                request=self._request, native=_core.MatmulRequest(self._request), made_for=given[0]._native
            )
        self._plans = dict.fromkeys(given) | {given[0]: first}
        return self.algorithms

    @property
    def algorithms(self) -> tuple[Algorithm, ...]:
        """Those of the plan. The first is in use."""
        self._require_live()
        return tuple(self._plans)

    def applicable_algorithm_ids(self, limit: int = 8) -> list[int]:
        """The ids of the library's algorithms for the operands' types."""
        if self.algorithms:
            return self.algorithms[0]._native.applicable_ids(self._device(), limit)
        request = self._request_for(self._named(), None)
        return self._plan_with(request, None, None).plan.algorithm.applicable_ids(self._device(), limit)

    def autotune(
        self, iterations: int = 10, prune: int | None = None, release_workspace: bool = False, stream: Any = None
    ) -> None:
        """Times the algorithms, or the first `prune` of them, and keeps those in order of speed. No operand changes.

        The one in use stays first unless another beats it in a second, head-to-head trial.
        """
        if prune is not None and operator.index(prune) < 1:
            raise ValueError(f"autotune: prune is {prune}; expected at least 1, or None")
        request = self._plan_for("autotune", None, stream).request
        # Tuning changes a plan, so it gets one of its own.
        _, native, plan, _ = self._plan_with(request, request.algorithm, stream)
        candidates = self.algorithms[:prune]
        arguments = (*self._arguments(), native, self._placement, stream, iterations, list(map(native_of, candidates)))
        ranked = self._timed("tuning", lambda: plan.autotune(*arguments), blocks=True)
        by_settings = {str(candidate._native): candidate for candidate in reversed(candidates)}
        order = [by_settings.get(str(settings)) or Algorithm(settings, self._device()) for settings in ranked]
        self._plans = {algorithm: self._plans.get(algorithm) for algorithm in order}
        self._plan_for("autotune", None, stream)

    def execute(
        self,
        *,
        algorithm: Algorithm | None = None,
        release_workspace: bool = False,
        stream: Any = None,
        out: Array = None,
    ) -> Any:
        """Returns the result, or if there are further outputs, the result and a dict of those."""
        given, alpha, beta = self._kept_arguments or self._arguments()
        request, native, plan, _ = self._plan_for("execute", algorithm, stream)
        if self.options.inplace and out is not None:
            raise ValueError("matmul: out cannot be given for a product in place")
        target = self._held["c"] if self.options.inplace else out
        results = self._timed(
            "product", lambda: _core.matmul(given, alpha, beta, native, plan, self._placement, stream, target)
        )
        return returned(results, self._epilog, request)

    def describe(self) -> str:
        """The problem, the provider, the steps and the workspace."""
        return self._plan_for("describe", None, None).plan.describe()

    def _check_reset(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: complex | None = None,
        beta: complex | None = None,
        others: Mapping[str, Any] | None = None,
    ) -> tuple[dict[str, float], dict[str, Array]]:
        self._require_live()
        for name, factor, form in zip("ab", (a, b), self._forms, strict=True):
            if factor is not None and compression_of(factor) != form.compressed:
                raise ValueError(f"Matmul: the new {name} is not compressed as the old one was, or has another shape")
        numbers, arrays = _split({"a": storage_of(a), "b": storage_of(b), "c": c, **(others or {})})
        if unknown := (arrays.keys() - self._specs.keys()) | (numbers.keys() - self._numbers.keys()):
            raise ValueError(f"Matmul: the product was made without {sorted(unknown)}, or with another form of it")
        coefficients(self._specs, alpha, self._beta if beta is None else beta)
        if arrays or not self._held or (alpha is None and beta is None and not numbers):
            self._require_interchangeable(arrays)
        return numbers, arrays

    def reset_operands(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: complex | None = None,
        beta: complex | None = None,
        quantization_scales: Scales = None,
        epilog_inputs: Mapping[str, Array] | None = None,
        stream: Any = None,
    ) -> None:
        """Replaces operands by others of the same package, device, dtype, shape and strides, and numbers by numbers."""
        others = scales_and_inputs(quantization_scales, epilog_inputs)
        numbers, arrays = self._check_reset(a=a, b=b, c=c, alpha=alpha, beta=beta, others=others)
        self._kept_arguments = None
        self._hold(arrays, stream)
        self._alpha, self._beta = self._alpha if alpha is None else alpha, self._beta if beta is None else beta
        self._numbers |= numbers

    # Checking costs little beside a product.
    reset_operands_unchecked = reset_operands

    def release_operands(self) -> None:
        """Drops the references to the operands, and keeps the plan."""
        self._kept_arguments = None
        self._release()
