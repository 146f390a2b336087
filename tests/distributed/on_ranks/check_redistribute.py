import itertools

import numpy as np
import pytest
from mpi4py import MPI

from gnomon import distributed
from gnomon.distributed.distribution import (
    BlockCyclic,
    BlockNonCyclic,
    Box,
    ConvertDistributionError,
    InvalidRedistributeState,
    ProcessGrid,
    Redistribute,
    Slab,
    redistribute,
)


def test_a_share_has_the_indices_of_its_definition(job):
    cyclic = BlockCyclic(job.grid(), (2, 3))
    rows, columns = job.grid().shape
    held = cyclic.indices(job.rank, (11, 7))
    assert held[0].tolist() == [i for i in range(11) if i // 2 % rows == job.rank % rows]
    assert held[1].tolist() == [j for j in range(7) if j // 3 % columns == job.rank // rows]
    assert Slab.Y.indices(job.rank, (2, 7))[1].tolist() == np.array_split(np.arange(7), job.size)[job.rank].tolist()
    reverse = BlockNonCyclic(ProcessGrid(process_array=np.arange(job.size)[::-1]))
    assert reverse.shape(job.rank, (7,)) == Slab.X.shape(job.size - 1 - job.rank, (7,))


def test_distributions_convert(job):
    columns = Slab.Y.to(BlockCyclic, ndim=2)
    assert columns == BlockNonCyclic(ProcessGrid(shape=(1, job.size)))
    assert columns.to(Slab).shape(job.rank, (5, 9)) == Slab.Y.shape(job.rank, (5, 9))
    assert Box((1,), (2,)).to(Box, ndim=2) == Box((1, 0), (2, 1))
    with pytest.raises(ConvertDistributionError):
        BlockCyclic(job.grid(), (2, 2)).to(Slab)
    with pytest.raises(ValueError, match=f"but there are {job.size} ranks"):
        ProcessGrid(shape=(job.size, 2))


@pytest.mark.parametrize("shape", [(13, 9), (3, 5, 4, 7)])
def test_any_distribution_moves_to_any_other(job, shape):
    whole = job.random(shape, np.complex64)
    for turn, (source, target) in enumerate(itertools.product(job.distributions(shape), repeat=2)):
        job.assert_share(redistribute(job.share(whole, source, "CF"[turn % 2]), source, target), whole, target)


def test_a_plan_serves_many_operands(job):
    first, second = job.random((7, 5)), job.random((7, 5))
    with Redistribute(job.part(first, Slab.X), Slab.X, Slab.Y) as move:
        with pytest.raises(RuntimeError, match="call plan first"):
            move.execute()
        move.plan()
        assert move.describe().startswith("redistribute: ")
        before = distributed.get_context().traffic
        job.assert_share(move.execute(), first, Slab.Y)
        kept = Slab.X.shape(job.rank, (7, 5))[0] * Slab.Y.shape(job.rank, (7, 5))[1]
        assert distributed.get_context().traffic.bytes - before.bytes == 8 * (job.part(first, Slab.X).size - kept)
        move.release_operand()
        move.reset_operand(job.part(second, Slab.X))
        job.assert_share(move.execute(), second, Slab.Y)
        if job.is_last:
            move.free()
        with pytest.raises(InvalidRedistributeState, match=f"on rank {job.size - 1}"):
            move.execute()


def test_a_fault_on_one_rank_raises_on_all(job):
    whole, last = job.random((12, 12)), f"on rank {job.size - 1}"
    share = job.share(whole, Slab.X)
    with pytest.raises(TypeError, match=last):
        redistribute([1] if job.is_last else share, Slab.X, Slab.Y)
    with pytest.raises(TypeError, match=f"{last}: output_distribution is 'Y'"):
        redistribute(share, Slab.X, "Y" if job.is_last else Slab.Y)
    with pytest.raises(ValueError, match="divides an axis"):
        redistribute(share, Slab.X, Slab.Z)
    with pytest.raises(RuntimeError, match="has joined a job already"):
        distributed.initialize(None, MPI.COMM_WORLD)
    if job.size > 1:
        for mismatch, words in [
            (lambda: redistribute(share.astype(np.float32) if job.is_last else share, Slab.X, Slab.Y), "is float32"),
            (lambda: redistribute(share, Slab.Y if job.is_last else Slab.X, Slab.Y), "partition_dim=1"),
            (lambda: redistribute(share[:, :4] if job.is_last else share, Slab.X, Slab.Y), "this rank's share of"),
            (lambda: redistribute(share, Slab.X, Box((0, 0), (12, 12))), "overlap"),
        ]:
            with pytest.raises(ValueError, match=words):
                mismatch()
    job.assert_share(redistribute(share, Slab.X, Slab.Y), whole, Slab.Y)


def test_symmetric_memory_is_an_ordinary_array(job):
    array = distributed.allocate_symmetric_memory((2 + job.rank, 3, 4), job.package, dtype=np.float32, axis_order="F")
    assert (array.shape, array.dtype, array.flags.f_contiguous) == ((2 + job.rank, 3, 4), np.float32, True)
    distributed.free_symmetric_memory(array)


def test_the_process_group_reduces_and_broadcasts(job):
    group, values = distributed.get_context().process_group, np.array([job.rank, 1])
    group.allreduce_buffer(values, op=distributed.ReductionOp.SUM)
    assert values.tolist() == [sum(range(job.size)), job.size]
    values[0] = job.rank
    group.broadcast_buffer(values, root=job.size - 1)
    assert values[0] == group.allreduce_object(job.rank, op=max) == job.size - 1


@pytest.mark.large
def test_a_message_may_pass_two_gib(job):
    if job.size != 2:
        pytest.skip("it is for two ranks")
    count = 2**29 + 2**20
    full, empty = Box((0,), (count,)), Box((0,), (0,))
    share = job.package.arange(count * (job.rank == 0), dtype=np.int32)
    moved = redistribute(share, *((full, empty) if job.rank == 0 else (empty, full)))
    assert moved.shape == (count * job.rank,)
    assert (moved == job.package.arange(len(moved), dtype=np.int32)).all()
