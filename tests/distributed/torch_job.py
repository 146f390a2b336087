"""A job whose ranks meet through torch.distributed, and never start MPI."""

import os
import sys

import pytest
import torch

from gnomon import distributed
from gnomon.distributed.distribution import Slab

store, device = sys.argv[1:]
rank, size = (int(os.environ.get(f"OMPI_COMM_WORLD_{name}") or os.environ[f"PMI_{name}"]) for name in ("RANK", "SIZE"))
torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=size)
distributed.initialize(0 if device == "cuda" else None, torch.distributed.group.WORLD)

torch.manual_seed(0)
whole = torch.randn(6, 8, 4, dtype=torch.float64)
share = distributed.fft.allocate_operand((6 // size, 8, 4), torch, input_dtype=whole.dtype, distribution=Slab.X)
share.copy_(whole.chunk(size)[rank])
spectrum = distributed.fft.rfft(share, distribution=Slab.X, options={"redistribute": False})
assert (spectrum.data_ptr(), spectrum.device.type) == (share.data_ptr(), device)
torch.testing.assert_close(spectrum.cpu(), torch.fft.rfftn(whole).chunk(size, 1)[rank])

with pytest.raises(TypeError, match="on rank 1"):
    distributed.distribution.redistribute("text" if rank == 1 else spectrum, Slab.Y, Slab.X)
group = distributed.get_context().process_group
assert group.allreduce_object([rank], op=lambda first, second: first + second) == list(range(size))
distributed.finalize()
torch.distributed.destroy_process_group()
with pytest.raises(RuntimeError, match="was destroyed"):
    group.allreduce_object(rank, op=max)
print("done")
