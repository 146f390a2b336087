"""All that a product needs but its operands, in the form that the extension takes."""

import functools
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._memory_limit import bytes_and_share
from ..._runtime import on_clearing_plans
from .._qualifiers import Form, forms_of
from ._epilog import Epilog
from ._options import MatmulOptions
from ._preferences import MatmulEpilogPreferences, MatmulPlanPreferences, Preferences
from ._two_four import TwoFourMatrix, compression_of
from ._types import arithmetic_for, dtype_name, dtype_of

# Those of the operands, with a "#" after each that is a number.
Names = tuple[str, ...]


class Request(NamedTuple):
    """python/src/matmul_request.cpp reads these fields. Enumerations are positions in the C++ ones."""

    a: Form = Form()
    b: Form = Form()
    activation: int = 0
    keep_auxiliary: bool = False
    bias_gradient: int = 0
    custom: Any = None
    amax: bool = False
    block_scaling: bool = False
    result_dtype: str | None = None
    arithmetic: int = 0
    multiprocessors: int = 0
    provider: str = ""
    memory_limit: int = bytes_and_share(None)[0]
    memory_share: float = bytes_and_share(None)[1]
    auxiliary_dtype: str | None = None
    auxiliary_amax: bool = False
    limit: int = 8
    reduction_schemes: int = 7
    numerical_flags: int = 2**64 - 1
    max_waves: float = 0
    algorithm: _core.MatmulAlgorithm | None = None
    # Which operands there are. A native request remembers a plan, so it serves one such set.
    names: Names = ("a", "b")


_GENERAL = Form(), Form()
bare_request = functools.cache(lambda: _core.MatmulRequest(Request()))
on_clearing_plans.append(bare_request.cache_clear)


def factor_forms(a: Array, b: Array, qualifiers: Any) -> tuple[Form, Form]:
    """`a` and `b` are as the caller gave them."""
    if qualifiers is None and type(a) is not TwoFourMatrix and type(b) is not TwoFourMatrix:
        return _GENERAL

    def form(name: str, qualified: Form, factor: Array) -> Form:
        if (compressed := compression_of(factor)) is None:
            return qualified
        if qualified.kind:
            raise ValueError(f"matmul: {name} is a TwoFourMatrix, so a qualifier cannot give it another structure")
        return Form(compressed=compressed)

    of_a, of_b = forms_of(qualifiers)
    return form("a", of_a, a), form("b", of_b, b)


def _whole(name: str, given: Any, default: int, bits: int) -> int:
    number = default if given is None else operator.index(given)
    if not 0 <= number < 2**bits:
        raise ValueError(f"matmul: {name} is {number}; expected 0 to 2^{bits} - 1")
    return int(number)


def _with_preferences(request: Request, given: Preferences) -> Request:
    preferences = as_dataclass(MatmulPlanPreferences, "preferences", given)
    epilog = as_dataclass(MatmulEpilogPreferences, "preferences.epilog", preferences.epilog)
    return request._replace(
        auxiliary_dtype=dtype_name("aux_type", epilog.aux_type),
        auxiliary_amax=bool(epilog.aux_amax),
        limit=_whole("limit", preferences.limit, request.limit, 31),
        reduction_schemes=_whole("reduction_scheme_mask", preferences.reduction_scheme_mask, 7, 3),
        numerical_flags=_whole("numerical_impl_mask", preferences.numerical_impl_mask, request.numerical_flags, 64),
        max_waves=float(preferences.max_waves_count or 0),
    )


def names_of(operands: Mapping[str, Any]) -> Names:
    return tuple([name + "#" if type(operand) is float else name for name, operand in operands.items()])


def dtypes_of(operands: Mapping[str, Array], forms: tuple[Form, Form], options: Mapping[str, Any]) -> frozenset[str]:
    """Those of a and b, if there are options to check against them."""
    if options.get("compute_type") is None and options.get("scale_type") is None:
        return frozenset()
    return frozenset(dtype_of(name, operands[name], form.compressed) for name, form in zip("ab", forms, strict=True))


def request_for(
    names: Names,
    dtypes: frozenset[str],
    forms: tuple[Form, Form],
    epilog: Epilog,
    options: MatmulOptions,
    preferences: Preferences,
) -> Request:
    if options.inplace and "c" not in names:
        raise ValueError("matmul: inplace needs a c to overwrite")
    if options.block_scaling and ("a_scale#" in names or "b_scale#" in names):
        raise ValueError("matmul: under block_scaling the scales of a and b are arrays, with an element for each block")
    request = Request(
        *forms,
        epilog.activation,
        epilog.keeps_auxiliary,
        epilog.bias_gradient,
        epilog.custom,
        bool(options.result_amax),
        bool(options.block_scaling),
        dtype_name("result_type", options.result_type),
        arithmetic_for(options, dtypes),
        _whole("sm_count_target", options.sm_count_target, 0, 31),
        str(options.provider or ""),
        *bytes_and_share(options.memory_limit),
        names=names,
    )
    return request if preferences is None else _with_preferences(request, preferences)
