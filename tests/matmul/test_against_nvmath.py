"""Results and further outputs against nvmath-python's, on a GPU."""

import pytest

from gnomon.linalg import advanced

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("epilog", [epilog.name for epilog in advanced.MatmulEpilog if epilog.name != "DEFAULT"])
def test_every_epilog(epilog, dtype, batch):
    import torch
    from nvmath.bindings.cublasLt import cuBLASLtError
    from nvmath.linalg import advanced as theirs

    m, k, n = 256, 64, 48
    torch.manual_seed(0)

    def by_columns(rows, columns):
        """Small multiples of a quarter, whose products are exact, so that no sign depends on rounding."""
        return (torch.randint(-2, 3, (*batch, columns, rows), device="cuda") / 4).to(getattr(torch, dtype)).mT

    a, b = by_columns(m, k), by_columns(n, k).mT if epilog == "BGRADB" else by_columns(k, n)
    bias = {"bias": by_columns(m, 1) + 1 / 32}
    try:
        inputs = bias if "BIAS" in epilog else None
        if epilog.startswith("D"):
            _, inputs = theirs.matmul(a, b, epilog=theirs.MatmulEpilog[f"{epilog[1:5]}_AUX_BIAS"], epilog_inputs=bias)
        expected = theirs.matmul(a, b, epilog=theirs.MatmulEpilog[epilog], epilog_inputs=inputs)
    except cuBLASLtError as error:
        pytest.skip(f"nvmath-python has no such product: {error}")
    result = advanced.matmul(a, b, epilog=advanced.MatmulEpilog[epilog], epilog_inputs=inputs)
    if epilog == "RELU_AUX":
        # Whether an exact zero counts as positive is left open.
        signs = (a @ b).mT.reshape(*batch, n, m // 8, 8) != 0
        defined = (signs.int() << torch.arange(8, device="cuda")).sum(-1).mT.to(torch.uint8)
        for outputs in (result, expected):
            outputs[1]["relu_aux"] &= defined
    # cuBLASLt promises no accuracy for its GELU, and a bias gradient sums n of them.
    tolerance = max(torch.finfo(a.dtype).eps, 1e-3) if "GELU" in epilog else 0
    torch.testing.assert_close(result, expected, rtol=tolerance, atol=tolerance * (n**0.5 if "BGRAD" in epilog else 1))
