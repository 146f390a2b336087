"""A product in one call. Plans are cached, so repeating a call costs little."""

import functools
from collections.abc import Mapping
from typing import Any

from ... import _core
from ..._arguments import Array, as_dataclass
from ..._execution import Execution, placement
from ..._stateful import root_logs
from ._call import coefficients, in_native_order, returned
from ._epilog import MatmulEpilog, meaning_of
from ._matmul import Matmul
from ._options import MatmulOptions, Options, Scales, execution_for, request_for, scales_by_name

_NOTHING_ELSE = (None,) * 7


@functools.cache
def _bare_product() -> tuple[_core.MatmulRequest, _core.Placement]:
    options = MatmulOptions()
    return request_for({"a": None, "b": None}, meaning_of(None), None, options), placement(execution_for(None, options))


def matmul(
    a: Array,
    b: Array,
    /,
    c: Array = None,
    *,
    alpha: complex | None = None,
    beta: complex | None = None,
    epilog: MatmulEpilog | None = None,
    epilog_inputs: Mapping[str, Array] | None = None,
    qualifiers: Any = None,
    quantization_scales: Scales = None,
    options: Options = None,
    execution: Execution = None,
    stream: Any = None,
    out: Array = None,
) -> Any:
    """epilog(alpha a @ b + beta c). With further outputs, that and a dict of them.

    Args:
        a, b: Of any strides. Leading axes are batches, which broadcast, and a vector is promoted as in NumPy.
        c: Broadcasts to the result's shape. It needs `beta`, and is not read when that is zero.
        epilog: A `MatmulEpilog`.
        epilog_inputs: "bias", of shape (M,) or (..., M, 1), or (..., 1, N) for a value for each column; or the
            "relu_aux" or "gelu_aux" that a forward product returned.
        qualifiers: An array of three `matrix_qualifiers_dtype`, which may conjugate `a` and `b`.
        quantization_scales: A `MatmulQuantizationScales`, or a dict of its fields.
        options: A `MatmulOptions`, or a dict of its fields.
        execution: "cpu" or "cuda". By default a GPU if there is one, even for operands on the host.
        stream: The operands' package's stream, or an address. By default that package's current stream.
        out: An array of the result's shape to write and return. Its dtype is the result's.
    """
    logs = root_logs()
    bare = c is None and alpha is None and beta is None and epilog is None and epilog_inputs is None
    if (
        bare
        and qualifiers is None
        and quantization_scales is None
        and options is None
        and execution is None
        and not logs
    ):
        request, where = _bare_product()
        return _core.matmul((a, b, *_NOTHING_ELSE), 1, None, request, None, where, stream, out)[0]

    chosen = as_dataclass(MatmulOptions, "options", options)
    if logs or chosen.logger is not None or chosen.inplace:
        with Matmul(
            a,
            b,
            c,
            alpha=alpha,
            beta=beta,
            qualifiers=qualifiers,
            quantization_scales=quantization_scales,
            options=chosen,
            execution=execution,
            stream=stream,
        ) as product:
            product.plan(epilog=epilog, epilog_inputs=epilog_inputs, stream=stream)
            return product.execute(stream=stream, out=out)
    meaning = meaning_of(epilog)
    operands = (
        {"a": a, "b": b}
        | ({} if c is None else {"c": c})
        | meaning.inputs_from(epilog_inputs)
        | scales_by_name(quantization_scales)
    )
    request, where = (
        request_for(operands, meaning, qualifiers, chosen),
        placement(execution_for(execution, chosen), chosen),
    )
    results = _core.matmul(
        in_native_order(operands, meaning), *coefficients(operands, alpha, beta), request, None, where, stream, out
    )
    return returned(results, meaning)
