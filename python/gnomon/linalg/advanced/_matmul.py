"""The stateful form of a product."""

from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._execution import Execution
from ..._stateful import Stateful
from ._call import coefficients, in_native_order, returned
from ._epilog import MatmulEpilog, meaning_of
from ._options import MatmulOptions, Options, Scales, execution_for, request_for, scales_by_name


class InvalidMatmulState(Exception):
    """An object was used after it was freed."""


def _split(scales: Scales) -> tuple[dict[str, float], dict[str, Array]]:
    named = scales_by_name(scales)
    numbers = {name: scale for name, scale in named.items() if isinstance(scale, float)}
    return numbers, {name: scale for name, scale in named.items() if name not in numbers}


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
        self.options = as_dataclass(MatmulOptions, "options", options)
        self._numbers, arrays = _split(quantization_scales)
        operands = {"a": a, "b": b} | ({} if c is None else {"c": c}) | arrays
        coefficients(operands | self._numbers, alpha, beta)
        super().__init__(operands, self.options, execution_for(execution, self.options), stream)
        self.alpha, self.beta, self._qualifiers = alpha, beta, qualifiers
        self._epilog = meaning_of(None)
        self._epilog_inputs: tuple[str, ...] = ()
        self._plan: tuple[_core.MatmulRequest, _core.Plan] | None = None

    def _drop_plans(self) -> None:
        self._plan = None

    def _named(self) -> dict[str, Any]:
        return dict(zip(self._specs, self._operands(), strict=True)) | self._numbers

    def plan(
        self,
        *,
        epilog: MatmulEpilog | None = None,
        epilog_inputs: Mapping[str, Array] | None = None,
        stream: Any = None,
    ) -> None:
        """Chooses the steps. It may be called again with another epilog."""
        self._operands()
        meaning = meaning_of(epilog)
        inputs = meaning.inputs_from(epilog_inputs)
        specs = {name: self._inspect(name, array) for name, array in inputs.items()}
        self._plan = None
        for name in self._epilog_inputs:
            del self._specs[name], self._held[name]
        self._epilog_inputs = ()
        self._hold(inputs, stream)
        self._specs |= specs
        self._epilog, self._epilog_inputs = meaning, tuple(inputs)

        operands = self._named()
        originals = {name: held.array if isinstance(held, _core.Held) else held for name, held in operands.items()}
        request = request_for(originals, meaning, self._qualifiers, self.options)
        given = in_native_order(operands, meaning)
        self._plan = (
            request,
            self._planned(lambda: _core.plan_matmul(given, request, self._placement, stream, self.options.inplace)),
        )

    def execute(self, *, release_workspace: bool = False, stream: Any = None, out: Array = None) -> Any:
        """Returns the result, or if the epilog has further outputs, the result and a dict of those."""
        operands = self._named()
        if self._plan is None:
            raise RuntimeError("Matmul: call plan before execute")
        if self.options.inplace and out is not None:
            raise ValueError("matmul: out cannot be given for a product in place")
        request, plan = self._plan
        target = operands["c"] if self.options.inplace else out
        given, (alpha, beta) = in_native_order(operands, self._epilog), coefficients(operands, self.alpha, self.beta)
        results = self._timed(
            "product", lambda: _core.matmul(given, alpha, beta, request, plan, self._placement, stream, target)
        )
        return returned(results, self._epilog)

    def describe(self) -> str:
        """The problem, the provider, the steps and the workspace."""
        self._require_live()
        if self._plan is None:
            raise RuntimeError("Matmul: call plan before describe")
        return self._plan[1].describe()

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
        self._require_live()
        numbers, arrays = _split(quantization_scales)
        named = {"a": a, "b": b, "c": c} | arrays | dict(epilog_inputs or {})
        given = {name: array for name, array in named.items() if array is not None}
        if unknown := (given.keys() - self._specs.keys()) | (numbers.keys() - self._numbers.keys()):
            raise ValueError(f"Matmul: the product was made without {sorted(unknown)}, or with another form of it")
        new_beta = self.beta if beta is None else beta
        coefficients(self._specs, alpha, new_beta)
        if given or not self._held or (alpha is None and beta is None and not numbers):
            self._reset(given, stream, checked=True)
        self.alpha, self.beta = self.alpha if alpha is None else alpha, new_beta
        self._numbers |= numbers

    # Checking costs little beside a product.
    reset_operands_unchecked = reset_operands

    def release_operands(self) -> None:
        """Drops the references to the operands, and keeps the plan."""
        self._release()
