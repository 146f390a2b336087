"""The headers in CuPy's kernels, and what a kernel does when it is launched wrongly."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gnomon import _core, device

SOURCE = r"""
#include <gnomon/device/solver.cuh>
namespace gd = gnomon::device;
using Solver = gd::BlockSolver<%s>;
using T = Solver::value_type;

extern "C" __global__ void describe(int* launch) {
  launch[0] = Solver::block_size, launch[1] = Solver::shared_memory_size, launch[2] = Solver::matrices_per_block;
}

extern "C" __global__ void __launch_bounds__(Solver::block_size) fit(const T* matrices, T* sides) {
  extern __shared__ __align__(16) char shared[];
  const Solver solver(threadIdx.x, shared);
  const int index = blockIdx.x * Solver::matrices_per_block + solver.index_in_block();
  Solver::Storage a(solver.team());
  Solver::Sides<> b(solver.team());
  a.load(matrices + index * Solver::rows * Solver::columns);
  b.load(sides + index * Solver::rows);
  gd::least_squares(a, b);
  b.store(sides + index * Solver::rows);
}
"""


def test_the_include_path_holds_the_headers():
    assert (Path(device.include_path()) / "gnomon/device/fft.cuh").is_file()


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
@pytest.mark.parametrize(("rows", "columns"), [(5, 3), (30, 6), (200, 4)], ids=["thread", "warp", "block"])
def test_a_block_solver_fits_by_each_kind_of_team(rows, columns, backend):
    cupy = pytest.importorskip("cupy")
    source = SOURCE % f"double, {rows}, {columns}"
    describe, fit = (cupy.RawKernel(source, name, device.compile_options(), backend) for name in ("describe", "fit"))
    launch = cupy.empty(3, np.int32)
    describe((1,), (1,), (launch,))
    threads, shared_bytes, each = launch.tolist()
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2 * each, rows, columns)), random.standard_normal((2 * each, rows, 1))
    x = cupy.asarray(b)
    fit((2,), (threads,), (cupy.asarray(a), x), shared_mem=shared_bytes)
    np.testing.assert_allclose(x.get()[:, :columns], np.linalg.pinv(a) @ b, atol=1e-12)


@pytest.mark.toolkit
def test_a_block_solver_compiles():
    assert _core.compile_to_lto_ir(SOURCE % "float, 200, 2", 90, False)


@pytest.mark.toolkit
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("double, 8, 100", "a row must fit 192 registers"),
        ("float, 5000, 2", "1024 threads"),
        ("float, 1024, 64", "192 KiB of registers"),
        ("float, 200, 2, 2", "one matrix of more than 32 threads"),
        ("float, 16, 16, 3", "whole warps"),
    ],
)
def test_a_block_solver_that_cannot_fit_is_a_compile_error_that_gives_the_limit(arguments, words):
    source = (
        f"#include <gnomon/device/solver/block.cuh>\nstatic_assert(gnomon::device::BlockSolver<{arguments}>::rows);"
    )
    with pytest.raises(ValueError, match=words):
        _core.compile_to_lto_ir(source, 90, False)


@pytest.mark.gpu
def test_a_kernel_with_the_wrong_block_stops_and_says_so():
    pytest.importorskip("numba.cuda")
    # A failed check spoils the process's context.
    script = """
import numpy
from numba import cuda
from gnomon.device import FFT
fft = FFT(64, numpy.float32, "r2c", "Block", elements_per_thread=8)
cuda.jit(lambda: fft.execute(cuda.shared.array(0, fft.value_type)))[1, 4, 0, fft.shared_memory_size]()
cuda.synchronize()
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert ran.returncode != 0
    assert "FFT: launch with its block_dim, (8, 1, 1)" in ran.stdout + ran.stderr
