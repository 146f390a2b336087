"""The vector types, and descriptors as constants, in numba-cuda kernels."""

import numpy as np
import pytest
from kernels import link

from gnomon import device

cuda = pytest.importorskip("numba.cuda")
from numba.cuda import types  # noqa: E402

FFT = device.FFT(64, np.float32, "r2c", "Block", sm=90, elements_per_thread=4, ffts_per_block=2)
LU = device.LUSolver((3, 5), np.float64, "Block", sm=90, batches_per_block=2)


@cuda.jit(device=True)
def stride_of(fft):
    return fft.stride


def compute(z, out):
    narrow, wide = cuda.local.array(2, device.complex64), cuda.shared.array(2, device.float64x2_type)
    narrow[0], wide[0] = z[0], z[1]
    narrow[1], wide[1] = wide[0], device.complex128(narrow[0].y, narrow[0].real)
    out[0] = narrow[0] * narrow[1] - wide[1]
    narrow[0] *= 2
    out[1] = narrow[0] + device.float32x2(1, -0.5)
    half = device.float16x2(z[0])
    out[2] = complex(np.float32(half.x), np.float32(device.half4(1, 2, 3, 4).w))
    out[3] = FFT.block_dim.x + FFT.block_dim[1] * 1j
    out[4] = (FFT.fft_type == "r2c") + (LU.a_arrangement == "row_major") * 1j
    out[5] = stride_of(FFT) + FFT.sm.major * 1j
    out[6] = len(cuda.local.array(LU.a_shape, LU.precision)[0]) + LU.a_shape[len(z)] * 1j


@pytest.mark.toolkit
def test_they_link_into_a_kernel():
    assert link(compute, types.complex128[::1], types.complex128[::1]).cubin()


@pytest.mark.gpu
def test_they_convert_and_compute():
    z, out = np.array([1.5 + 2j, -3 + 0.25j]), cuda.device_array(7, complex)
    cuda.jit(compute)[1, 1](cuda.to_device(z), out)
    assert out.copy_to_host().tolist() == [z[0] * z[1] - (2 + 1.5j), 4 + 3.5j, 1.5 + 4j, 16 + 2j, 1, 16 + 9j, 3 + 5j]


@pytest.mark.gpu
def test_more_shared_memory_than_the_gpu_has_is_refused():
    with pytest.raises(ValueError, match="size is 1000000; this kernel can have at most"):
        device.allow_shared_memory(cuda.jit(lambda: None), 10**6)
