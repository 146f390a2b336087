"""The stateful form of a sparse product."""

from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._execution import Execution, on_gpu_by_default
from ..._memory_limit import most_bytes
from ..._stateful import Stateful
from ..ust._operands import as_dense, as_tensor, is_copy_of
from ..ust.tensor import Tensor
from ._options import MatmulOptions, Prologs, flags_of, request_for


class InvalidMatmulState(Exception):
    """A `Matmul` was used after it was freed."""


def scale_of(name: str, given: Any) -> complex:
    try:
        return 1 if given is None else complex(given)
    except (TypeError, ValueError):
        raise ValueError(f"matmul: {name} is {given!r}; expected a number") from None


class Matmul(Stateful):
    """c = alpha a b + beta c for a sparse `a`, planned once and executed many times. The arguments are `matmul`'s.

    Each execution sees the values that the operands then hold, unless it runs on another device than they live on.
    A LIL or DOK matrix is converted for each, which is slow. The index arrays of `a` must not be edited in place.
    """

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
        options: MatmulOptions | Mapping[str, Any] | None = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = as_dataclass(MatmulOptions, "options", options)
        self._flags = flags_of(qualifiers)
        self._alpha, self._beta = scale_of("alpha", alpha), scale_of("beta", beta)
        tensor = as_tensor("matmul", "a", a, stream)
        self._tensor: Tensor | None = tensor
        self._layout: _core.SparseLayout | None = tensor._layout
        self._copies_a = is_copy_of(tensor, a)
        self._outline = tensor.tensor_format, tensor.extents
        self._c = c
        self._request: _core.SparseRequest | None = None
        self._plan: _core.SparsePlan | None = None
        operands = {"a": tensor._values, "b": as_dense("matmul", "b", b)} | (
            {} if c is None else {"c": as_dense("matmul", "c", c)}
        )
        super().__init__(operands, self.options, on_gpu_by_default(execution), stream)

    def _drop_plans(self) -> None:
        self._tensor = self._layout = self._plan = self._c = None

    def _arrays(self) -> tuple[_core.SparseLayout, Array, Array, Array]:
        values, b, *c = self._operands()
        assert self._layout is not None
        return self._layout, values, b, c[0] if c else None

    def _replan(self, request: _core.SparseRequest, stream: Any) -> None:
        arrays = self._arrays()
        plan = self._planned(lambda: _core.SparsePlan(request, *arrays, self._placement, stream))
        limit = most_bytes(self.options.memory_limit, plan.output.device)
        if plan.workspace_bytes > limit:
            raise MemoryError(
                f"matmul: the workspace takes {plan.workspace_bytes} bytes, past the memory_limit of {limit}"
            )
        self._request, self._plan = request, plan

    def plan(self, *, prologs: Prologs = None, compute_capability: str | None = None, stream: Any = None) -> None:
        """Chooses the provider, and compiles a kernel if that needs one."""
        self._require_live()
        on_gpu = self._placement.staged(self._specs["b"]).device >= 0
        dtypes = [spec.dtype for spec in self._specs.values()]
        self._replan(request_for(self.options, self._flags, prologs, dtypes, on_gpu, compute_capability), stream)

    def _ready(self, stream: Any) -> tuple[_core.SparseRequest, _core.SparsePlan]:
        self._require_live()
        if self._request is None:
            raise RuntimeError("Matmul: call plan first")
        if self._tensor is not None and self._copies_a:
            self.reset_operands(a=self._tensor._base, stream=stream)
        elif self._tensor is not None and self._tensor._layout is not self._layout:
            self.reset_operands(a=self._tensor, stream=stream)
        if self._plan is None:
            self._replan(self._request, stream)
        assert self._plan is not None
        return self._request, self._plan

    def execute(self, *, release_workspace: bool = False, stream: Any = None) -> Array:
        """Overwrites and returns `c`, or without one returns a new array."""
        given = (*self._ready(stream), *self._arrays(), self._alpha, self._beta, self._placement, stream)
        result = self._timed("execution", lambda: _core.sparse_matmul(*given))
        return result if self._c is None else self._c

    def describe(self) -> str:
        """The problem, the provider and why it was chosen, the steps and the workspace."""
        return self._ready(None)[1].describe()

    def _reset_all(self, a: Array, b: Array, c: Array, alpha: Any, beta: Any, stream: Any, checked: bool) -> None:
        self._require_live()
        if c is not None and "c" not in self._specs:
            raise ValueError("Matmul: it was made without c, so a reset cannot add one")
        scales = (
            self._alpha if alpha is None else scale_of("alpha", alpha),
            self._beta if beta is None else scale_of("beta", beta),
        )
        dense = {name: as_dense("matmul", name, array) for name, array in (("b", b), ("c", c)) if array is not None}
        tensor = None if a is None else as_tensor("matmul", "a", a, stream)
        if tensor is not None and (
            (tensor.tensor_format, tensor.extents) != self._outline or tensor.dtype != self._specs["a"].dtype
        ):
            raise TypeError(
                f"matmul: the new a is {tensor._summary()}; expected the format, shape and dtype of the first"
            )
        operands = dense | ({} if tensor is None else {"a": tensor._values})
        if operands or (alpha is None and beta is None) or not self._held:
            # The values of `a` may differ in number, so their layout is for the plan to check.
            self._require_interchangeable(operands, checked=False)
            if tensor is not None:
                spec = self._inspect("a", tensor._values)
            if dense and checked:
                self._require_each_interchangeable(dense)
            self._hold(operands, stream)
        if tensor is not None:
            if tensor._layout is not self._layout or not _core.interchangeable(spec, self._specs["a"]):
                self._plan = None
            self._tensor, self._layout, self._specs["a"] = tensor, tensor._layout, spec
            self._copies_a = is_copy_of(tensor, a)
        self._alpha, self._beta = scales
        self._c = self._c if c is None else c

    def reset_operands(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: complex | None = None,
        beta: complex | None = None,
        stream: Any = None,
    ) -> None:
        """Replaces operands by others with the same traits. A new `a` may have another structure."""
        self._reset_all(a, b, c, alpha, beta, stream, True)

    def reset_operands_unchecked(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: complex | None = None,
        beta: complex | None = None,
        stream: Any = None,
    ) -> None:
        """The same, leaving the checks of `b` and `c` to `execute`."""
        self._reset_all(a, b, c, alpha, beta, stream, False)

    def release_operands(self) -> None:
        """Drops the operands. The next reset must give them all, and needs no new call of `plan`."""
        self._release()
        self._drop_plans()
