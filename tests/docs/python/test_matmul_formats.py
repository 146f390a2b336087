import numpy as np
import pytest
from arrays import host, on

from gnomon import CudaDataType
from gnomon.linalg.advanced import MatmulEpilog, matmul


@pytest.mark.block("quantize_blocks(")
def test_block_scaling(run, device):
    torch = pytest.importorskip("torch")
    x, w = torch.full((16, 64), 3.0, device=device), torch.full((64, 16), 1.5, device=device)
    got = run(torch=torch, matmul=matmul, CudaDataType=CudaDataType, x=x, w=w)
    assert got.y.dtype == torch.bfloat16
    assert got.y.tolist() == [[64 * 4.5] * 16] * 16


@pytest.mark.block("prune_two_four(")
def test_two_four(run, device):
    weights, x = np.tile(np.float16([1, 4, 2, 3]), (32, 8)), np.ones((32, 16), np.float16)
    given = {"weights": weights, "x": x, "tokens": x.T.copy(), "bias": np.ones(32, np.float16)}
    got = run(matmul=matmul, MatmulEpilog=MatmulEpilog, **{name: on(device, array) for name, array in given.items()})
    assert host(got.y).tolist() == [[8 * 7 + 1] * 16] * 32
    assert host(got.z).tolist() == [[8 * 7] * 32] * 16
