import numpy as np
import pytest
from arrays import assert_close, random_array

import gnomon

SIGNALS = random_array((3, 1024), "complex64")
SOURCE = """#include <gnomon/device/complex.cuh>
extern "C" __global__ void power(float* x) { x[0] = norm(gnomon::device::Complex<float>{x[0], x[1]}); }"""


@pytest.mark.block("def transform(")
@pytest.mark.toolkit
def test_the_transform_links(run, linked):
    run(np=np, gnomon=gnomon, cuda=linked.cuda, signals=SIGNALS)
    assert len(linked.cubins) == 1


@pytest.mark.gpu
@pytest.mark.block("def transform(")
def test_the_transform(run):
    from numba import cuda

    got = run(np=np, gnomon=gnomon, cuda=cuda, signals=cuda.to_device(SIGNALS))
    assert_close(got.signals.copy_to_host(), np.fft.fft(SIGNALS.astype(complex)))


@pytest.mark.gpu
@pytest.mark.block("cupy.RawKernel(")
def test_a_raw_kernel(run):
    import cupy

    x = cupy.array([3, 4], np.float32)
    run(cupy=cupy, gnomon=gnomon, source=SOURCE).kernel((1,), (1,), (x,))
    assert x.tolist() == [25, 4]
