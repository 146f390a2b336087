"""A transform against FFTW's own for MPI, and a product against ScaLAPACK's."""

import ctypes
import ctypes.util
import functools
from ctypes import byref, c_double, c_int, c_ssize_t, c_void_p
from typing import Any

import numpy as np
from distributed.ranks import WORLD, compare, require_equal, say
from mpi4py import MPI

from gnomon import distributed
from gnomon.distributed import fft
from gnomon.distributed.distribution import BlockCyclic, ProcessGrid, Slab
from gnomon.distributed.linalg import advanced

MEASURE, ESTIMATE, TRANSPOSED_OUT = 0, 1 << 6, 1 << 30
RNG = np.random.default_rng(WORLD.rank)


def opened(*names: str) -> Any:
    if path := next(filter(None, map(ctypes.util.find_library, names)), None):
        return ctypes.CDLL(path)
    say(f"  lib{names[0]} is not installed, so its case is left out")
    return None


def transforms(fftw: Any, n: int = 256) -> None:
    """In place, as both libraries do by default. A fresh operand is no part of the time, and only scales the values."""
    shape = Slab.X.shape(WORLD.rank, (n, n, n))
    values = RNG.standard_normal((*shape, 2)).view(np.complex128)[..., 0]
    ours, theirs = (fft.allocate_operand(shape, np, input_dtype=values.dtype, distribution=Slab.X) for _ in range(2))
    fftw.fftw_mpi_init()
    fftw.fftw_mpi_plan_dft_3d.restype = c_void_p
    data, communicator = c_void_p(theirs.ctypes.data), c_void_p(MPI._handleof(WORLD))
    for name, flag in (("as it began", 0), ("transposed", TRANSPOSED_OUT)):
        peers = {}
        for who, effort in (("FFTW, estimated", ESTIMATE), ("FFTW, measured", MEASURE)):
            plan = fftw.fftw_mpi_plan_dft_3d(*[c_ssize_t(n)] * 3, data, data, communicator, -1, flag | effort)
            peers[who] = functools.partial(fftw.fftw_execute, c_void_p(plan))
        with fft.FFT(ours, distribution=Slab.X, options={"redistribute": not flag}) as transform:
            transform.plan()
            for peer in peers.values():
                ours[...] = theirs[...] = values
                peer()
                require_equal(name, transform.execute(), theirs.swapaxes(0, 1) if flag else theirs, 1e-14)
            compare(f"{n}^3 complex128, {name}", transform.execute, peers, rounds=9)


def products(scalapack: Any, n: int = 4096) -> None:
    for shape in dict.fromkeys([(1, WORLD.size), (WORLD.size, 1)]):
        context = c_int(scalapack.Csys2blacs_handle(c_void_p(MPI._handleof(WORLD))))
        scalapack.Cblacs_gridinit(byref(context), b"R", *shape)
        cyclic = BlockCyclic(ProcessGrid(shape=shape), (256, 256))
        a, b, ours, theirs = (
            np.asfortranarray(RNG.standard_normal(cyclic.shape(WORLD.rank, (n, n)))) for _ in range(4)
        )
        layout = (c_int * 9)(1, context.value, n, n, 256, 256, 0, 0, len(a))
        size, one = byref(c_int(n)), byref(c_int(1))
        x, y, z = ((c_void_p(matrix.ctypes.data), one, one, layout) for matrix in (a, b, theirs))
        arguments = (b"N", b"N", size, size, size, byref(c_double(1)), *x, *y, byref(c_double(0)), *z)
        pdgemm = functools.partial(scalapack.pdgemm_, *arguments)
        with advanced.Matmul(a, b, ours, beta=0, distributions=[cyclic] * 3) as product:
            product.plan()
            pdgemm()
            require_equal("the product", product.execute(), theirs, 1e-14)
            compare(f"{n}^3 float64, grid {shape}", product.execute, {"pdgemm": pdgemm}, rounds=3)


def run() -> None:
    distributed.initialize(None, WORLD)
    say(f"\ntransforms and products, on {WORLD.size} ranks")
    if fftw := opened("fftw3_mpi"):
        transforms(fftw)
    if scalapack := opened("scalapack-openmpi", "scalapack"):
        products(scalapack)
