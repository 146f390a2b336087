from pathlib import Path

import numpy as np
import pytest
from arrays import host, on

from gnomon.sparse.ust import NamedFormats, Tensor


@pytest.mark.block("Tensor.from_file(")
def test_products(run, device):
    Path("stiffness.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 3\n")
    got = run({".to(0)": '.to("cpu")'} if device == "cpu" else None, x=on(device, np.array([1.0, 2])))
    assert host(got.y).tolist() == [4, 7]


@pytest.mark.block("a.run_kernel()")
def test_functions_of_your_own(run, device):
    a = Tensor.from_package(on(device, np.array([[2.0, -1], [-1, 3]]))).convert(tensor_format=NamedFormats.CSR)
    got = run(a=a, x=on(device, np.array([1.0, 2])))
    assert host(got.results[0]).tolist() == [4, 7]
    assert host(a.val).tolist() == [2, 0, -1, 3]
