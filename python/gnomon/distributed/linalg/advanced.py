"""Products of distributed matrices, with epilogs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ... import _core
from ..._arguments import Array
from ...linalg import InvalidMatmulState
from ...linalg import advanced as local
from ...linalg._qualifiers import Form
from ...linalg.advanced import MatmulComputeType, MatmulEpilogPreferences, MatmulQuantizationScales, helpers
from ...linalg.advanced._call import coefficients, in_native_order, returned, scales_and_inputs
from ...linalg.advanced._epilog import meaning_of
from ...linalg.advanced._request import dtypes_of, names_of, request_for
from .._collective import CheckedOptions, Collective
from .._distributions import Distribution, Replicated, as_distribution

__all__ = [
    "InvalidMatmulState",
    "Matmul",
    "MatmulAlgoType",
    "MatmulComputeType",
    "MatmulEpilog",
    "MatmulEpilogPreferences",
    "MatmulOptions",
    "MatmulPlanPreferences",
    "MatmulQuantizationScales",
    "helpers",
    "matmul",
    "matrix_qualifiers_dtype",
]

matrix_qualifiers_dtype = np.dtype([("structure", object), ("is_transpose", "<i1"), ("is_conjugate", "<i1")])

if TYPE_CHECKING:
    # A checker cannot follow the members that are worked out below.
    class MatmulEpilog(local.MatmulEpilog):  # type: ignore[misc]
        ALLREDUCE = 1

else:
    # The first two have cuBLASMp's numbers.
    _SHARED = {each.name: each.value for each in local.MatmulEpilog if each > 1}
    MatmulEpilog = IntEnum("MatmulEpilog", {"DEFAULT": 0, "ALLREDUCE": 1} | _SHARED)
    MatmulEpilog.__doc__ = "The epilogs of a local product, and ALLREDUCE, which gives every rank the whole result."


class MatmulAlgoType(IntEnum):
    """cuBLASMp's kinds of overlap. They have no effect: the strategy follows from the distributions."""

    DEFAULT = 0
    SPLIT_P2P = 1
    SPLIT_MULTICAST = 2
    ATOMIC_P2P = 3
    ATOMIC_MULTICAST = 4
    NO_OVERLAP = 5


@dataclass
class MatmulOptions(CheckedOptions):
    """As `gnomon.linalg.advanced.MatmulOptions`, but that the result overwrites a `c` by default.

    `algo_type` and `sm_count_communication` have no effect, and `block_scaling` is refused.
    """

    inplace: bool = True
    compute_type: int | None = None
    scale_type: int | None = None
    result_type: int | None = None
    algo_type: int | None = None
    result_amax: bool = False
    block_scaling: bool = False
    sm_count_communication: int | None = None
    logger: logging.Logger | None = None
    blocking: Literal[True, "auto"] = "auto"


@dataclass
class MatmulPlanPreferences:
    """What `Matmul.plan` goes by: the preferences for the epilog's further output."""

    epilog: MatmulEpilogPreferences | None = None


def _flags_of(qualifiers: Any) -> list[tuple[bool, bool]]:
    """Whether a and b are transposed, and whether conjugated."""
    if qualifiers is None:
        return [(False, False)] * 2
    if getattr(qualifiers, "dtype", None) != matrix_qualifiers_dtype or qualifiers.shape != (3,):
        raise ValueError("qualifiers must be an array of three matrix_qualifiers_dtype")
    *factors, of_c = ((bool(each["is_transpose"]), bool(each["is_conjugate"])) for each in qualifiers)
    if any(of_c):
        raise ValueError("qualifiers cannot transpose or conjugate c")
    return factors


class Matmul(Collective):
    """A distributed product that is planned once and executed many times. See `matmul`."""

    _operation = "matmul"
    _freed_error = InvalidMatmulState
    _options_class = MatmulOptions

    def __init__(
        self,
        a: Array,
        b: Array,
        /,
        c: Array = None,
        *,
        distributions: Sequence[Distribution],
        alpha: complex | None = None,
        beta: complex | None = None,
        qualifiers: Any = None,
        quantization_scales: Any = None,
        options: Any = None,
        stream: Any = None,
    ) -> None:
        super().__init__({"a": a, "b": b} | ({} if c is None else {"c": c}), options, stream)
        self.alpha, self.beta = alpha, beta
        with self._together() as facts:
            if not isinstance(distributions, Sequence) or len(distributions) != 3:
                raise ValueError(f"distributions is {distributions!r}; expected those of a, b and the result")
            self.distributions = [as_distribution("a distribution", each) for each in distributions]
            self._flags = _flags_of(qualifiers)
            self._others = scales_and_inputs(quantization_scales)
            coefficients(self._held | self._others, alpha, beta)
            for name, spec in self._specs.items():
                if len(spec.shape) != 2:
                    raise ValueError(f"{name} has shape {spec.shape}; expected a matrix")
            facts.append(f"the qualifiers are {self._flags}")
        self._factors = [
            distribution.of_shares(self._operation, self._specs[name].shape).permuted((1, 0) if transposes else (0, 1))
            for name, distribution, (transposes, _) in zip("ab", self.distributions, self._flags, strict=False)
        ]

    def _all_operands(self) -> dict[str, Any]:
        turned = {
            name: self._held[name].T for name, (transposes, _) in zip("ab", self._flags, strict=True) if transposes
        }
        return self._held | self._others | turned

    def plan(
        self,
        *,
        preferences: Any = None,
        epilog: Any = None,
        epilog_inputs: Mapping[str, Array] | None = None,
        stream: Any = None,
    ) -> None:
        """Chooses the exchanges and the local products. The arguments are as in `matmul`."""
        with self._together():
            self._operands()
            name = MatmulEpilog[epilog.name].name if isinstance(epilog, IntEnum) else MatmulEpilog(epilog or 0).name
            self._epilog = meaning_of(local.MatmulEpilog.__members__.get(name))
            scales = {key: value for key, value in self._others.items() if key[1:] == "_scale"}
            self._others = scales | scales_and_inputs(None, self._epilog.checked(epilog_inputs))
            self._in_place = self.options.inplace and "c" in self._held
            shared = {each.name for each in fields(local.MatmulOptions)} - {"inplace"}
            chosen = {key: value for key, value in vars(self.options).items() if key in shared}
            operands, (of_a, of_b) = self._all_operands(), (Form(conjugate=flags[1]) for flags in self._flags)
            wishes = vars(preferences) if isinstance(preferences, MatmulPlanPreferences) else preferences
            dtypes = dtypes_of(operands, (of_a, of_b), chosen)
            options = local.MatmulOptions(**chosen)
            self._request = request_for(names_of(operands), dtypes, (of_a, of_b), self._epilog, options, wishes)
            self._native = _core.MatmulRequest(self._request)
        a, b = self._factors
        d = self._bound(Replicated() if name == "ALLREDUCE" else self.distributions[2], (a.shape[0], b.shape[1]))
        arguments = self._ranks, in_native_order(operands, self._epilog), a, b, d, self._native, self._in_place
        self._plan = self._planned(lambda: _core.plan_distributed_matmul(*arguments, self._placement))

    def execute(self, *, release_workspace: bool = False, stream: Any = None) -> Any:
        """This rank's share of the result. With further outputs, that and a dict of them."""
        with self._together():
            self._planned_operands()
            operands = self._all_operands()
            given, numbers = in_native_order(operands, self._epilog), coefficients(operands, self.alpha, self.beta)
        arguments = self._ranks, given, *numbers, self._native, self._in_place, self._placement, stream
        return returned(self._timed("execution", lambda: self._plan.execute(*arguments)), self._epilog, self._request)

    def reset_operands(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: complex | None = None,
        beta: complex | None = None,
        quantization_scales: Any = None,
        epilog_inputs: Mapping[str, Array] | None = None,
        stream: Any = None,
    ) -> None:
        """Those that are left out stay."""
        with self._together():
            self._require_live()
            others = scales_and_inputs(quantization_scales, epilog_inputs)
            arrays = {name: array for name, array in {"a": a, "b": b, "c": c}.items() if array is not None}
            if unknown := sorted((others.keys() - self._others.keys()) | (arrays.keys() - self._specs.keys())):
                raise ValueError(f"{unknown[0]} was absent before, and cannot be added")
            if arrays or not self._held or not (others or alpha is not None or beta is not None):
                self._reset(arrays, stream, checked=True)
        self._others |= others
        self.alpha, self.beta = self.alpha if alpha is None else alpha, self.beta if beta is None else beta

    reset_operands_unchecked = reset_operands

    def release_operands(self) -> None:
        """Of a, b and c."""
        self._release()


def matmul(
    a: Array,
    b: Array,
    /,
    c: Array = None,
    *,
    distributions: Sequence[Distribution],
    alpha: complex | None = None,
    beta: complex | None = None,
    epilog: Any = None,
    epilog_inputs: Mapping[str, Array] | None = None,
    qualifiers: Any = None,
    quantization_scales: Any = None,
    options: Any = None,
    preferences: Any = None,
    stream: Any = None,
) -> Any:
    """This rank's share of epilog(alpha a @ b + beta c), which by default overwrites `c`.

    Args:
        a, b, c: This rank's shares of matrices.
        distributions: Those of `a`, `b`, and the result and `c`. Any three work together.
        epilog_inputs: As for a local product, for this rank's rows and columns of the result. So are further outputs.
        qualifiers: An array of three `matrix_qualifiers_dtype`, which may transpose and conjugate `a` and `b`.

    The rest are as in `gnomon.linalg.advanced.matmul`.
    """
    numbers = {"alpha": alpha, "beta": beta, "qualifiers": qualifiers, "quantization_scales": quantization_scales}
    with Matmul(a, b, c, distributions=distributions, **numbers, options=options, stream=stream) as product:
        product.plan(preferences=preferences, epilog=epilog, epilog_inputs=epilog_inputs, stream=stream)
        return product.execute(stream=stream)
