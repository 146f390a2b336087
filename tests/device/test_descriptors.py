"""The traits of FFTs and solvers, and what their constructors refuse. None of it needs numba-cuda or a GPU."""

import subprocess
import sys

import numpy as np
import pytest

from gnomon import device

FFT = {"size": 256, "precision": np.float32, "fft_type": "c2c", "execution": "Block", "direction": "forward", "sm": 90}
REAL = {"fft_type": "r2c", "direction": None}
FOLDED = {"complex_layout": "packed", "real_mode": "folded"}
SOLVER = {"function": "gels", "size": (8, 5, 2), "precision": np.float64, "execution": "Block", "sm": 90}


def fft(**changes):
    return device.FFT(**FFT | changes)


def solver(**changes):
    return device.Solver(**SOLVER | changes)


def test_an_fft_has_the_traits_that_its_knobs_imply():
    folded = fft(**REAL, size=64, elements_per_thread=4, ffts_per_block=2, real_fft_options=FOLDED)
    assert (folded.storage_size, folded.stride, folded.block_dim, folded.direction) == (2, 16, (16, 2, 1), "forward")
    assert folded.input_type == folded.output_type == device.complex64
    half = fft(**REAL, precision=np.float16, elements_per_thread=8, ffts_per_block=4)
    assert (half.input_type, half.output_type, half.block_dim) == (device.half2, device.half4, (32, 2, 1))
    assert fft(precision=np.float16).ffts_per_block == 2
    thread = fft(size=12, execution="Thread")
    assert (thread.storage_size, thread.elements_per_thread, thread.stride, thread.block_dim) == (12, 12, 1, None)


@pytest.mark.parametrize("size", [2, 61, 121, 1000, 4096, 8192, 19683])
def test_an_fft_and_its_inverses_agree_on_their_block(size):
    kinds = [{}, {"direction": "inverse"}, REAL, {"fft_type": "c2r", "direction": None}]
    made = [fft(size=size, ffts_per_block="suggested", **kind) for kind in kinds]
    assert len({(each.block_dim, each.elements_per_thread, each.shared_memory_size) for each in made}) == 1
    assert made[0].stride * made[0].elements_per_thread == size
    assert made[0].shared_memory_size <= 48 * 1024 or size > 8192


def test_every_valid_pair_of_knobs_can_be_used():
    pairs = fft(size=2048).valid("ffts_per_block", "elements_per_thread")
    assert {(1, 2), (8, 16), (4, 64)} <= set(pairs)
    for ffts, elements in pairs:
        assert fft(size=2048, ffts_per_block=ffts, elements_per_thread=elements).block_dim == (
            2048 // elements,
            ffts,
            1,
        )
    assert fft(size=9).valid("elements_per_thread") == [(3,), (9,)]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"size": 0}, "size is 0; expected a positive integer"),
        ({"size": 2.5}, "size is 2.5"),
        ({"size": 10**30}, "hold at most 65536"),
        ({"size": 67}, "no prime factor above 61"),
        ({"size": 128, "execution": "Thread"}, "a thread hold at most 64"),
        ({"size": 32768, "precision": np.float64}, "at most 232448 on sm 9.0"),
        ({"size": 32768, "sm": 86}, "at most 101376 on sm 8.6"),
        ({"ffts_per_block": 2**40}, "a block has at most 1024"),
        ({"size": 4096, "elements_per_thread": 2}, "needs 2048 threads"),
        ({"elements_per_thread": 128}, "expected at most 64"),
        ({"size": 8, "execution": "Thread", "elements_per_thread": 4}, "has all 8"),
        ({"precision": np.float16, "ffts_per_block": 3}, "expected an even number"),
        ({"precision": np.complex64}, "expected numpy.float16 or"),
        ({"direction": None}, "direction is None; expected 'forward' or 'inverse'"),
        ({"fft_type": "c2r"}, "direction is 'forward'"),
        ({"execution": ["Block"]}, "execution is"),
        ({"real_fft_options": FOLDED}, "expected None for a c2c FFT"),
        (REAL | {"real_fft_options": {"real_mode": "folded"}}, "a dict of complex_layout and real_mode"),
        (REAL | {"real_fft_options": FOLDED, "size": 15}, "expected an even one"),
        (REAL | {"real_fft_options": FOLDED, "elements_per_thread": 6}, "an even divisor"),
    ],
)
def test_an_fft_that_cannot_be_is_refused(changes, words):
    with pytest.raises(ValueError, match=words):
        fft(**changes)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"function": "gesvd"}, "function is 'gesvd'; expected 'potrf' or"),
        ({"size": 8}, "size is 8; expected a sequence of 1 to 3 items"),
        ({"size": (8, 0)}, r"size\[1\] is 0"),
        ({"size": (200, 200)}, "needs 323200 bytes of shared memory; a block has at most 232448"),
        ({"size": (10**12,)}, "a block has at most 232448"),
        ({"precision": np.float16}, "expected numpy.float32 or numpy.float64"),
        ({"execution": "Thread"}, "expected 'Block'"),
        ({"arrangement": "col_major"}, "expected a sequence"),
        ({"leading_dimensions": (8, 7)}, r"leading_dimensions\[1\] is 7; expected at least 8"),
        ({"block_dim": (64, 32)}, "at most 1024 threads"),
        ({"batches_per_block": 0}, "batches_per_block is 0"),
        ({"side": "left"}, "side for gels is 'left'; expected None"),
        ({"function": "potrf"}, "fill_mode for potrf is None; expected 'lower' or 'upper'"),
        ({"function": "gesv_no_pivot"}, "needs a square matrix"),
        ({"function": "unglq"}, "needs n >= m >= k"),
        ({"function": "geqrf", "transpose_mode": "transposed"}, "transpose_mode for geqrf"),
        ({"function": "htev", "job": "overwrite_vectors"}, "job for htev"),
    ],
)
def test_a_solver_that_cannot_be_is_refused(changes, words):
    with pytest.raises(ValueError, match=words):
        solver(**changes)


def test_an_adapter_lays_out_its_operands():
    options = {"sm": 90, "batches_per_block": 3, "arrangement": ("row_major", "col_major"), "block_dim": (16, 2)}
    least = device.LeastSquaresSolver((8, 5, 2), np.float32, "Block", transpose_mode="transposed", **options)
    assert (least.a_shape, least.b_shape, least.x_shape, least.tau_shape) == ((3, 8, 5), (3, 5, 2), (3, 8, 2), (3, 5))
    assert (least.a_strides(), least.a_strides(lda=7), least.bx_strides()) == ((40, 5, 1), (56, 7, 1), (16, 1, 8))
    assert (least.a_size(), least.bx_size(ldb=9), least.block_dim, least.block_size) == (120, 54, (16, 2, 1), 32)
    multiply = device.LQMultiply((4, 9, 3), np.float32, "Block", "right", **options)
    assert (multiply.a_shape, multiply.c_shape, multiply.tau_size) == ((3, 3, 9), (3, 4, 9), 9)
    assert device.LUPivotSolver((7, 4), np.float32, "Block", **options).ipiv_shape == (3, 4)


@pytest.mark.parametrize("descriptor", [fft, solver])
def test_a_descriptor_neither_changes_nor_runs_on_the_host(descriptor):
    with pytest.raises(AttributeError, match="size cannot be changed"):
        descriptor().size = 4
    with pytest.raises(RuntimeError, match="call it in a numba-cuda kernel"):
        descriptor().execute()


@pytest.mark.toolkit
def test_device_code_is_given_as_lto_ir():
    for code, symbol in (
        device.compile_fft_execute(fft(size=16), ("lto", (8, 0)), "shared_memory"),
        device.compile_solver_execute(solver(), ("lto", (8, 0)), "runtime_leading_dim"),
    ):
        assert (code.code_type.cc, code.isa_version.major >= 12, len(code.data) > 1000) == ((8, 0, ""), True, True)
        assert symbol.isidentifier()
    with pytest.raises(ValueError, match="its data is 262144 bytes"):
        device.compile_fft_execute(fft(size=32768), ("lto", (9, 0)), "shared_memory")
    with pytest.raises(ValueError, match="execution_api is 'smem'"):
        device.compile_solver_execute(solver(), ("lto", (9, 0)), "smem")


def test_the_package_imports_without_numba():
    script = """
import sys, numpy
sys.modules["numba"] = None
from gnomon import device
print(device.FFT(64, numpy.float32, "r2c", "Block", sm=90).direction)
device.float32x2
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=False)
    assert ran.stdout == "forward\n"
    assert "float32x2 needs numba-cuda" in ran.stderr
