import numpy as np
import pytest
from arrays import assert_close, random_array

from gnomon import distributed


@pytest.mark.block("distributed.fft.fft(")
def test_a_transform(run):
    whole = random_array((6, 4, 5), "complex128")
    got = run(np=np, whole=whole)
    rows = got.Slab.X.indices(got.MPI.COMM_WORLD.rank, whole.shape)
    assert_close(got.spectrum, np.fft.fftn(whole)[np.ix_(*rows)])
    distributed.finalize()
