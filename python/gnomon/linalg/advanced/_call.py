"""One execution of a product, for the function and the class alike."""

from collections.abc import Mapping
from typing import Any

from ..._arguments import Array
from ._epilog import Epilog


def in_native_order(operands: Mapping[str, Any], epilog: Epilog) -> tuple[Any, ...]:
    """Numbers that scale a, b or c are left out: `coefficients` folds them in, which spares copies to the GPU."""
    scales = [operands.get(name) for name in ("a_scale", "b_scale", "c_scale")]
    return (
        *(operands.get(name) for name in ("a", "b", "c", "bias", epilog.auxiliary_input or "")),
        *(None if isinstance(scale, float) else scale for scale in scales),
        operands.get("d_scale"),
    )


def coefficients(
    operands: Mapping[str, Any], alpha: complex | None, beta: complex | None
) -> tuple[complex, complex | None]:
    if "c" not in operands and ("c_scale" in operands or beta):
        raise ValueError("matmul: beta, or a scale of c, is given without a c")
    if "c" in operands and beta is None:
        raise ValueError("matmul: c needs a beta")

    def number(name: str) -> float:
        scale = operands.get(name)
        return scale if isinstance(scale, float) else 1

    scaled_alpha = complex(1 if alpha is None else alpha) * number("a_scale") * number("b_scale")
    return scaled_alpha, complex(beta) * number("c_scale") if "c" in operands and beta is not None else None


def returned(results: list[Array], epilog: Epilog) -> Any:
    if len(results) == 1:
        return results[0]
    return results[0], dict(zip((*epilog.outputs, "result_amax"), results[1:], strict=False))
