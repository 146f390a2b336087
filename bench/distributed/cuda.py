"""One rank on a GPU, against the local plans."""

from collections.abc import Iterator

from distributed.launch import on_ranks
from harness import Job, Table, Timing, compare, optional, random_tensor

import gnomon
from gnomon import distributed
from gnomon.distributed.distribution import Slab

BUSY = Timing(busy=True)


def jobs() -> Iterator[Job]:
    for n in (256, 512):
        x = random_tensor((n, n, n), "complex64", "cuda")
        ours = distributed.fft.FFT(x, distribution=Slab.X, options={"inplace": False})
        local = gnomon.fft.FFT(x, options={"result_layout": "natural"})
        ours.plan()
        local.plan()
        yield Job(f"{n}^3 complex64 FFT", ours.execute, {"local": local.execute}, 2 * x.nbytes, timing=BUSY)
    for dtype in ("float16", "float64"):
        a, b = (random_tensor((4096, 4096), dtype, "cuda") for _ in range(2))
        product = distributed.linalg.advanced.Matmul(a, b, distributions=[Slab.X, Slab.Y, Slab.Y])
        alone = gnomon.linalg.advanced.Matmul(a, b)
        product.plan()
        alone.plan()
        yield Job(f"4096^3 {dtype} product", product.execute, {"local": alone.execute}, timing=BUSY)


def run() -> list[Table]:
    if not (mpi := optional("mpi4py.MPI")):
        return []
    distributed.initialize(0, mpi.COMM_SELF)
    table = compare("One rank against the local plan", "cuda", jobs())
    distributed.finalize()
    if optional("cupy"):
        on_ranks(1, "solvers", "on_a_gpu")
    return [table]
