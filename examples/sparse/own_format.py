"""Invents a format, puts a matrix in it, rewrites its values with a kernel, multiplies, and goes through a file."""

import tempfile
from pathlib import Path

import numpy as np

import gnomon
from gnomon.sparse.ust import Dimension, LevelFormat, NamedFormats, Tensor, TensorFormat

# Rows in slices of four, each of which stores its own diagonals.
i, j = Dimension(dimension_name="i"), Dimension(dimension_name="j")
levels = {i // 4: LevelFormat.DENSE, j - i: LevelFormat.COMPRESSED, i % 4: LevelFormat.DENSE}
sliced_diagonals = TensorFormat([i, j], levels, name="SlicedDIA")

dense = 2 * np.eye(16) - np.eye(16, k=1) - np.eye(16, k=-1)
dense[8:12] += np.eye(16, k=-6)[8:12]
a = Tensor.from_package(dense).to(0 if gnomon.gpu_count() else "cpu").convert(tensor_format=sliced_diagonals)
print(a, a.tensor_format, f"diagonals: {a.crd(1)}", sep="\n")

a.set_kernel(lambda value, row, column: value * (row + 1))
a.run_kernel()
dense *= np.arange(1, 17)[:, None]
x = Tensor.from_package(np.arange(16.0)).to(a.device_id).to_package()
np.testing.assert_allclose((a @ x).tolist(), dense @ np.arange(16.0))

with tempfile.TemporaryDirectory() as folder:
    a.to_file(Path(folder, "a.mtx.gz"))
    back = Tensor.from_file(Path(folder, "a.mtx.gz"))
np.testing.assert_array_equal(back.convert(tensor_format=NamedFormats.DenseMatrixRight).to_package(), dense)
