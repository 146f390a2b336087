"""Transposes and sums of distributed matrices."""

from collections.abc import Sequence
from typing import Any

from ... import _core
from ..._arguments import Array
from .._collective import Collective, CollectiveOptions
from .._distributions import Distribution, as_distribution


class _Once(Collective):
    """The checked operands of a call that has no plan to keep."""

    _options_class = CollectiveOptions

    def __init__(
        self, operands: dict[str, Array], distributions: Sequence[Distribution], transposes: bool, stream: Any
    ) -> None:
        super().__init__(operands, None, stream)
        with self._together() as facts:
            if not isinstance(distributions, Sequence) or len(distributions) != 2:
                raise ValueError(f"distributions is {distributions!r}; expected those of a and of the result")
            of_a, self.of_result = (as_distribution("a distribution", each) for each in distributions)
            if transposes and len(self._specs["a"].shape) != 2:
                raise ValueError(f"a has shape {self._specs['a'].shape}; expected a matrix")
            facts.append(f"transpose is {bool(transposes)}")
        self.a, self.of_a = operands["a"], of_a.of_shares(self._operation, self._specs["a"].shape)
        if transposes:
            self.a, self.of_a = self.a.T, self.of_a.permuted((1, 0))


class _Transpose(_Once):
    _operation = "transpose"

    def run(self, stream: Any) -> Array:
        common = self._ranks, self._operation, self.a
        plan = _core.plan_redistribute(
            *common, self.of_a, self._bound(self.of_result, self.of_a.shape), self._placement
        )
        return plan.execute(*common, None, self._placement, stream)


class _Add(_Once):
    _operation = "add"

    def run(self, alpha: complex, beta: complex, stream: Any) -> Array:
        with self._together():
            alpha, beta = complex(alpha), complex(beta)
        of_c = self.of_result.of_shares(self._operation, self._specs["c"].shape)
        arguments = alpha, self.a, self.of_a, beta, self._held["c"], of_c
        return _core.distributed_add(self._ranks, *arguments, self._placement, stream)


def transpose(a: Array, /, *, distributions: Sequence[Distribution], stream: Any = None) -> Array:
    """This rank's share of a's transpose, in a new array. `distributions` are those of `a` and of the result."""
    return _Transpose({"a": a}, distributions, True, stream).run(stream)


def add(
    a: Array,
    c: Array,
    /,
    *,
    distributions: Sequence[Distribution],
    alpha: complex = 1,
    beta: complex = 1,
    transpose: bool = False,
    stream: Any = None,
) -> Array:
    """Overwrites `c` with alpha a + beta c, or with a's transpose there, and returns it."""
    return _Add({"a": a, "c": c}, distributions, transpose, stream).run(alpha, beta, stream)
