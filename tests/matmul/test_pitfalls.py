"""Faults that users of other libraries have met. plan_test.cpp has those of values, layouts and precision."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import host, on, random_array

import gnomon
from gnomon import linalg
from gnomon.linalg.advanced import MatmulEpilog, TwoFourMatrix, matmul, prune_two_four

SYMMETRIC = [linalg.SymmetricMatrixQualifier.create(), linalg.GeneralMatrixQualifier.create()]


def on_every_provider(device):
    """Functions of a square float16 matrix, which between them use each library, our kernels and workspace."""
    sparse = TwoFourMatrix(prune_two_four(on(device, random_array((128, 128), "float16"))))
    wide = on(device, random_array((128, 128), "float32"))
    return [
        lambda x, **where: matmul(x[::-1], x, epilog=MatmulEpilog.GELU, quantization_scales={"d": 0.5}, **where),
        lambda x, **where: matmul(wide, x, qualifiers=SYMMETRIC, **where),
        lambda x, **where: matmul(sparse, x[:, 1:], epilog=MatmulEpilog.BIAS, epilog_inputs={"bias": x[0]}, **where),
    ]


def test_big_endian_data(device):
    x = random_array((8, 8), "float64")
    np.testing.assert_array_equal(matmul(x.astype(">f8"), x, execution=device), matmul(x, x, execution=device))


def test_eight_threads_while_plans_come_and_go(device):
    products = on_every_provider(device)
    inputs = [on(device, random_array((128, 128), "float16", seed)) for seed in range(8)]
    serial = [[host(product(x, execution=device)) for product in products] for x in inputs]

    def work(index):
        stream = None if device == "cpu" else sys.modules["cupy"].cuda.Stream(non_blocking=True)
        for turn in range(16):
            if turn % 8 == index:
                gnomon.clear_plan_cache()
            for product, expected in zip(products, serial[index], strict=True):
                result = product(inputs[index], execution=device, stream=stream, options={"blocking": True})
                np.testing.assert_array_equal(host(result), expected)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.gpu
@pytest.mark.parametrize("which", range(3))
def test_a_stream_behind_a_slow_kernel_whose_operand_is_freed_at_once(which):
    import cupy
    import torch

    product, x = on_every_provider("cuda")[which], on("cuda", random_array((128, 128), "float16"))
    expected, stream = host(product(x)), cupy.cuda.Stream(non_blocking=True)
    for _ in range(8):  # Loading a kernel waits for the GPU, and a busy host may fall behind it.
        with stream, torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            late = cupy.zeros_like(x)
            torch.cuda._sleep(200_000_000)
            late[...] = x
        result = product(late, stream=stream)
        del late
        cupy.full_like(x, np.nan)
        was_busy = not stream.done
        stream.synchronize()
        np.testing.assert_array_equal(host(result), expected)
        if was_busy:
            return
    pytest.fail("the product always waited for its stream")


FORK = """
import os, numpy as np, gnomon
from gnomon.linalg.advanced import MatmulEpilog, matmul
def work():
    x = np.ones((512, 512))
    return (matmul(x, x, epilog=MatmulEpilog.RELU, execution={"name": "cpu", "num_threads": 2}) == 512).all()
assert work()
if os.fork() == 0:
    print(work(), flush=True)
    os._exit(0)
os.wait()
"""


def test_a_threaded_call_then_fork_then_the_same_call():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "4"}
    assert subprocess.check_output([sys.executable, "-c", FORK], text=True, timeout=120, env=environment) == "True\n"


def test_an_extent_past_the_limit_is_refused(device):
    line = on(device, np.broadcast_to(np.ones(1, "float32"), 2**31))
    with pytest.raises(ValueError, match=r"limit of 2\^31 - 1"):
        matmul(line, line, execution=device)


@pytest.mark.large
def test_more_than_2_to_the_31_elements(device):
    a = on(device, (np.arange(2**16 + 1, dtype="float32") % 7)[:, None])
    b = on(device, np.ones((1, 2**15 + 1), "float32"))
    result = matmul(a, b, epilog=MatmulEpilog.RELU, quantization_scales={"d": 2}, execution=device)
    np.testing.assert_array_equal(host(result[:, -1]), 2 * host(a)[:, 0])
    assert (host(result[-1]) == 2 * (2**16 % 7)).all()


def test_a_chosen_gpu_is_not_replaced_by_the_cpu():
    with pytest.raises((gnomon.DeviceError, gnomon.LibraryError, ValueError), match=r"GPU|cuda|without CUDA"):
        matmul(np.eye(2), np.eye(2), options={"device_id": gnomon.gpu_count() + 1})
