"""A product in one call. Plans are cached, so repeating a call costs little."""

import functools
from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._execution import Execution, ExecutionCPU, ExecutionCUDA, on_gpu_by_default, placement
from ..._runtime import on_clearing_plans
from ..._stateful import root_logs
from .._qualifiers import Form
from ._algorithm import Algorithm, native_of
from ._call import coefficients, in_native_order, returned, scales_and_inputs
from ._epilog import Epilog, EpilogArgument, meaning_of
from ._matmul import Matmul
from ._options import MatmulOptions, Options, Scales
from ._preferences import Preferences
from ._request import Names, Request, bare_request, dtypes_of, factor_forms, names_of, request_for
from ._two_four import TwoFourMatrix, storage_of


@functools.cache
def _usual_placement(execution: str | None) -> _core.Placement:
    return placement(on_gpu_by_default(execution))


def _fields_of(options: Options) -> Mapping[str, Any]:
    if options is None or type(options) is dict:
        return options or {}
    return vars(as_dataclass(MatmulOptions, "options", options))


def _settled(
    names: Names,
    dtypes: frozenset[str],
    forms: tuple[Form, Form],
    epilog: Epilog,
    execution: Execution,
    preferences: Preferences,
    algorithm: Algorithm | None,
    /,
    **fields: Any,
) -> tuple[Request, _core.MatmulRequest, _core.Placement]:
    """All that the arguments say but for the operands' values. Working it out costs more than a launch."""
    options = MatmulOptions(**fields)
    request = request_for(names, dtypes, forms, epilog, options, preferences)
    if algorithm is not None:
        request = request._replace(algorithm=native_of(algorithm))
    return request, _core.MatmulRequest(request), placement(on_gpu_by_default(execution, options.device_id), options)


_remembered: Any = functools.lru_cache(maxsize=256, typed=True)(_settled)
on_clearing_plans.append(_remembered.cache_clear)


def matmul(
    a: Array,
    b: Array,
    /,
    c: Array = None,
    *,
    alpha: complex | None = None,
    beta: complex | None = None,
    epilog: EpilogArgument = None,
    epilog_inputs: Mapping[str, Array] | None = None,
    qualifiers: Any = None,
    quantization_scales: Scales = None,
    options: Options = None,
    preferences: Preferences = None,
    algorithm: Algorithm | None = None,
    execution: Execution = None,
    stream: Any = None,
    out: Array = None,
) -> Any:
    """epilog(alpha a @ b + beta c). With further outputs, that and a dict of them.

    Args:
        a, b: Of any strides. Leading axes are batches, which broadcast, and a vector is promoted as in NumPy. Either
            may be a `TwoFourMatrix`.
        c: Broadcasts to the result's shape. It needs `beta`, and is not read when that is zero.
        epilog: A `MatmulEpilog`. Or for a GPU, a C++ expression in `x`, `batch`, `row`, `column` and `data`. Or for the
            CPU, a function of four NumPy vectors, `x`, `batch`, `row` and `column`, that returns the new `x`.
        epilog_inputs: "bias", of shape (M,) or (..., M, 1), or (..., 1, N) for a value for each column; the
            "relu_aux" or "gelu_aux" that a forward product returned; "aux_quantization_scale"; or an expression's
            "data".
        qualifiers: An array of three `matrix_qualifiers_dtype`, which may conjugate `a` and `b`; or those of
            `linalg.generic`, which may give them a structure.
        quantization_scales: A `MatmulQuantizationScales`, or a dict of its fields.
        options: A `MatmulOptions`, or a dict of its fields.
        preferences: A `MatmulPlanPreferences`, or a dict of its fields.
        algorithm: One that `Matmul.plan` returned.
        execution: "cpu" or "cuda". By default a GPU if there is one, even for operands on the host.
        stream: The operands' package's stream, or an address. By default that package's current stream.
        out: An array of the result's shape to write and return. Its dtype is the result's.
    """
    logs = root_logs()
    if (
        (c is None and alpha is None and beta is None and epilog is None and epilog_inputs is None)
        and (qualifiers is None and quantization_scales is None)
        and (options is None and preferences is None and algorithm is None)
        and (execution is None or type(execution) is str)
        and not (logs or type(a) is TwoFourMatrix or type(b) is TwoFourMatrix)
    ):
        return _core.matmul((a, b), 1, None, bare_request(), None, _usual_placement(execution), stream, out)[0]

    if execution is None and callable(epilog):
        execution = "cpu"
    fields = _fields_of(options)
    if logs or fields.get("logger") is not None or fields.get("inplace"):
        numbers = {"alpha": alpha, "beta": beta, "qualifiers": qualifiers, "quantization_scales": quantization_scales}
        with Matmul(a, b, c, **numbers, options=options, execution=execution, stream=stream) as product:
            algorithms = None if algorithm is None else [algorithm]
            product.plan(
                preferences=preferences,
                algorithms=algorithms,
                epilog=epilog,
                epilog_inputs=epilog_inputs,
                stream=stream,
            )
            return product.execute(stream=stream, out=out)

    meaning, forms = meaning_of(epilog), factor_forms(a, b, qualifiers)
    operands = {"a": storage_of(a), "b": storage_of(b)}
    if c is not None:
        operands["c"] = c
    operands |= scales_and_inputs(quantization_scales, meaning.checked(epilog_inputs))
    # What may change, or holds an object of the caller's, is not remembered.
    is_lasting = preferences is None and algorithm is None and not callable(epilog) and fields.get("allocator") is None
    settle = (
        _remembered
        if is_lasting and (execution is None or isinstance(execution, str | ExecutionCPU | ExecutionCUDA))
        else _settled
    )
    request, native, where = settle(
        names_of(operands),
        dtypes_of(operands, forms, fields),
        forms,
        meaning,
        execution,
        preferences,
        algorithm,
        **fields,
    )
    given, (alpha, beta) = in_native_order(operands, meaning), coefficients(operands, alpha, beta)
    return returned(_core.matmul(given, alpha, beta, native, None, where, stream, out), meaning, request)
