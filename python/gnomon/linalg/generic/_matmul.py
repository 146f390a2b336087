"""The generic face of a product: `linalg.advanced`'s, for each item of the lists."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from ... import _core
from ..._arguments import Array, as_dataclass, is_list, naming_item
from ..._execution import WITH_OPERANDS, Execution, check_blocking
from ..._overlap import first_clash
from ..._stateful import root_logs
from .. import advanced
from ..advanced._matmul import originals
from ..advanced._request import bare_request
from ..advanced._two_four import TwoFourMatrix, storage_of
from ._lists import is_list_of_sets, members


@dataclass(frozen=True, kw_only=True)
class MatmulOptions:
    """Options of a product.

    Attributes:
        inplace: The result overwrites `c`.
        provider: As in `gnomon.linalg.advanced.MatmulOptions`.
        logger, blocking, allocator: As in `gnomon.fft.FFTOptions`.
    """

    allocator: Any = None
    blocking: Literal[True, "auto"] = "auto"
    logger: logging.Logger | None = None
    inplace: bool = False
    provider: str | None = None

    def __post_init__(self) -> None:
        check_blocking(self.blocking)


Options = MatmulOptions | Mapping[str, Any] | None
_NOT_ONE_ARRAY = (list, tuple, TwoFourMatrix)


class _Released(RuntimeError, ValueError):
    """nvmath-python raises the second here, and the first in its other classes."""


def _where(execution: Execution, a: Array) -> Execution:
    if execution is not None:
        return execution
    return "cpu" if _core.inspect("matmul", "a", storage_of(a))[1].device < 0 else "cuda"


class Matmul:
    """A product, or a list of them, planned once and executed many times. The arguments are those of `matmul`."""

    def __init__(
        self,
        a: Array,
        b: Array,
        /,
        c: Array = None,
        *,
        alpha: Any = None,
        beta: Any = None,
        qualifiers: Any = None,
        options: Options = None,
        execution: Execution = None,
        stream: Any = None,
    ) -> None:
        self.options = as_dataclass(MatmulOptions, "options", options)
        self._in_lists = any(map(is_list, (a, b, c, alpha, beta))) or is_list_of_sets(qualifiers)
        self._released = False
        each = members(None, a=a, b=b, c=c, alpha=alpha, beta=beta, qualifiers=qualifiers)
        self._products: list[advanced.Matmul] = []
        for index, member in enumerate(each):
            left, right = member.pop("a"), member.pop("b")
            with naming_item(index, "product", in_list=len(each) > 1):
                where = _where(execution, left)
                self._products.append(
                    advanced.Matmul(left, right, **member, options=vars(self.options), execution=where, stream=stream)
                )
                self._products[0]._inspect("a", storage_of(left))
        self._require_separate([{}] * len(each))

    def _require_separate(self, changes: list[dict[str, Any]]) -> None:
        """Products run one after another, so none may write what another reads or writes."""
        written = "c" if self.options.inplace else "out"
        if len(changes) == 1 or (written == "out" and all(change.get("out") is None for change in changes)):
            return
        arrays = []
        for index, (product, change) in enumerate(zip(self._products, changes, strict=True)):
            new = {name: storage_of(change[name]) for name in ("a", "b", "c", "out") if change.get(name) is not None}
            arrays += [(index, name == written, array) for name, array in (originals(product._held) | new).items()]
        if clash := first_clash(arrays):
            raise ValueError(f"matmul: {written} of product {clash[0]} overlaps an array of product {clash[1]}")

    @property
    def valid_state(self) -> bool:
        """False once it is freed."""
        return self._products[0].valid_state

    def _each(self, **arguments: Any) -> Iterator[tuple[advanced.Matmul, dict[str, Any]]]:
        return zip(self._products, members(len(self._products), **arguments), strict=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.free()

    def free(self) -> None:
        """Drops the operands and the plans. Any later use but `free` is an error."""
        self._released = False
        for product in self._products:
            product.free()

    def _require_operands(self) -> None:
        if self._released:
            raise _Released("Matmul: the operands were released; reset them first")

    def plan(self, *, stream: Any = None) -> None:
        """Chooses the steps."""
        self._require_operands()
        for index, product in enumerate(self._products):
            with naming_item(index, "product", in_list=len(self._products) > 1):
                product.plan(stream=stream)

    def execute(self, *, stream: Any = None, out: Array = None) -> Any:
        """Returns the result, or a list of them."""
        self._require_operands()
        if out is not None and len(out if is_list(out) else [out]) != len(self._products):
            raise ValueError(f"matmul: out must hold an array for each of the {len(self._products)} products")
        each = list(self._each(out=out))
        if out is not None:
            self._require_separate([own for _, own in each])
        results = [product.execute(stream=stream, **own) for product, own in each]
        return results if self._in_lists else results[0]

    execute_unchecked = execute

    def describe(self) -> str:
        """Each product's problem, provider, steps and workspace."""
        return "".join(product.describe() for product in self._products)

    def reset_operands(
        self,
        *,
        a: Array = None,
        b: Array = None,
        c: Array = None,
        alpha: Any = None,
        beta: Any = None,
        stream: Any = None,
    ) -> None:
        """Replaces operands by others of the same package, device, dtype, shape and strides: all of them, or none."""
        each = list(self._each(a=a, b=b, c=c, alpha=alpha, beta=beta))
        for index, (product, own) in enumerate(each):
            with naming_item(index, "product", in_list=len(each) > 1):
                product._check_reset(**own)
        self._require_separate([own for _, own in each])
        for product, own in each:
            product.reset_operands_unchecked(**own, stream=stream)
        self._released = False

    reset_operands_unchecked = reset_operands

    def release_operands(self) -> None:
        """Drops the references to the operands, and keeps the plans."""
        for product in self._products:
            product.release_operands()
        self._released = True


def matmul(
    a: Array,
    b: Array,
    /,
    c: Array = None,
    *,
    alpha: Any = None,
    beta: Any = None,
    qualifiers: Any = None,
    options: Options = None,
    execution: Execution = None,
    stream: Any = None,
    out: Array = None,
) -> Any:
    """alpha a @ b + beta c. If an argument is a list, a list of results, whose sizes and types may differ.

    Args:
        a, b: Of any strides. Leading axes are batches, which broadcast, and a vector is promoted as in NumPy.
        c: Broadcasts to the result's shape. It needs `beta`, and is not read when that is zero.
        qualifiers: One for each of `a` and `b`, such as `SymmetricMatrixQualifier.create()`, and perhaps a general one
            for `c`.
        options: A `MatmulOptions`, or a dict of its fields.
        execution: "cpu" or "cuda". By default where the operands live.
        stream: The operands' package's stream, or an address. By default that package's current stream.
        out: An array of the result's shape to write and return, or a list of them.
    """
    bare = c is None and alpha is None and beta is None and qualifiers is None and options is None and execution is None
    if bare and type(a) not in _NOT_ONE_ARRAY and type(b) not in _NOT_ONE_ARRAY and not root_logs():
        return _core.matmul((a, b), 1, None, bare_request(), None, WITH_OPERANDS, stream, out)[0]
    arguments = {"alpha": alpha, "beta": beta, "qualifiers": qualifiers, "stream": stream}
    if not (any(map(is_list, (a, b, c, alpha, beta))) or is_list_of_sets(qualifiers)):
        chosen = vars(as_dataclass(MatmulOptions, "options", options)) if options is not None else None
        return advanced.matmul(a, b, c, **arguments, options=chosen, execution=_where(execution, a), out=out)
    with Matmul(a, b, c, **arguments, options=options, execution=execution) as products:
        products.plan(stream=stream)
        return products.execute(stream=stream, out=out)
