"""Views of other packages' matrices, validation, and what a tensor does on its own."""

import pickle

import numpy as np
import pytest
import scipy.sparse
import torch
from arrays import host, on
from sparse_cases import as_scipy, assert_product, read_slowly, sparse_array, tensor_on

from gnomon import sparse
from gnomon.sparse.ust import NamedFormats as Named
from gnomon.sparse.ust import Tensor, TensorFormat

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")
A = sparse_array((6, 8), density=0.3)


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "bsr", "dia"])
def test_scipy_shares_its_storage(kind):
    matrix = scipy.sparse.bsr_array(A, blocksize=(2, 4)) if kind == "bsr" else scipy.sparse.coo_array(A).asformat(kind)
    tensor = Tensor.from_package(matrix)
    assert tensor.to_package() is tensor.base is matrix
    matrix.data *= 2
    np.testing.assert_array_equal(read_slowly(tensor), 2 * A)
    assert kind in ("coo", "dia") or np.shares_memory(tensor.crd(1), matrix.indices)
    copied = tensor.clone()
    back = copied.to_package()
    assert back.format == kind
    assert np.shares_memory(back.data, copied.val)
    assert not np.shares_memory(back.data, matrix.data)
    np.testing.assert_array_equal(back.toarray(), 2 * A)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "dia"])
def test_cupy_shares_its_storage(kind):
    import cupyx.scipy.sparse

    theirs = scipy.sparse.coo_matrix(A).asformat(kind)
    arrays = (on("cuda", theirs.data), on("cuda", theirs.offsets)) if kind == "dia" else theirs
    matrix = getattr(cupyx.scipy.sparse, f"{kind}_matrix")(arrays, shape=A.shape)
    tensor = Tensor.from_package(matrix)
    matrix.data *= 2
    np.testing.assert_array_equal(read_slowly(tensor), 2 * A)
    np.testing.assert_array_equal(tensor.clone().to_package().get().toarray(), 2 * A)
    assert_product(sparse.matmul(matrix, on("cuda", A.T)), 2 * A, A.T)


@pytest.mark.parametrize("change", ["sum", "sort_indices", "eliminate_zeros"])
def test_a_view_follows_a_matrix_that_scipy_rebuilds_in_place(change):
    matrix = scipy.sparse.csr_array(([1.0, 2, 0, 3, 4], [2, 2, 0, 1, 0], [0, 4, 5, 5]), shape=(3, 3))
    a, b = matrix.copy().toarray(), np.array([1.0, 10, 100])
    tensor = Tensor.from_package(matrix)
    negated, planned = tensor.with_values(-tensor.val), sparse.Matmul(matrix, b)
    planned.plan()
    assert_product(sparse.matmul(tensor, b), a, b)
    getattr(matrix, change)()
    np.testing.assert_array_equal(as_scipy(tensor).toarray(), a)
    for found in (sparse.matmul(tensor, b), planned.execute(), -(negated @ b)):
        assert_product(found, a, b)


def test_no_write_is_lost_to_a_copy():
    memory = np.ones((3, 4))
    Tensor.from_package(memory[:, :3]).val[...] = 0
    assert memory.sum() == 3
    with pytest.raises(ValueError, match="not contiguous"):
        Tensor.from_arrays([2, 6], Named.DenseMatrixRight, val=memory.T).to_package()
    for matrix in (scipy.sparse.dia_array((np.ones((1, 2)), [0]), shape=(3, 3)), scipy.sparse.lil_array(A)):
        tensor = Tensor.from_package(matrix)
        tensor.val[...] *= 10
        np.testing.assert_array_equal(tensor.to_package().toarray(), 10 * matrix.toarray())


def test_odd_forms_of_scipys():
    short = scipy.sparse.dia_array((np.ones((3, 2)), [0, 9, -1]), shape=(4, 4))
    for matrix in (
        short,
        scipy.sparse.lil_array(A),
        scipy.sparse.csr_array(A[0]),
        scipy.sparse.coo_array(A.reshape(2, 3, 8)),
    ):
        dense = Tensor.from_package(matrix).convert(tensor_format=Named.DensedRight(matrix.ndim)).to_package()
        np.testing.assert_array_equal(dense, matrix.toarray())
    assert_product(Tensor.from_package(short) @ np.ones(4), short.toarray(), np.ones(4))


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr", "bsc"])
@pytest.mark.parametrize(("batch", "dense"), [(0, 0), (2, 0), (1, 1)])
def test_pytorch_shares_its_storage(device, layout, batch, dense):
    a = (
        torch.tensor(A, device=device)
        .reshape(*[1] * batch, 6, 8, *[1] * dense)
        .repeat(*[2] * batch, 1, 1, *[3] * dense)
    )
    matrix = a.to_sparse(
        layout=getattr(torch, f"sparse_{layout}"), blocksize=(3, 2) if layout[0] == "b" else None, dense_dim=dense
    )
    tensor = Tensor.from_package(matrix)
    matrix.values().mul_(2)
    plain = tensor.convert(tensor_format=Named.DensedRight(a.ndim))
    assert torch.equal(plain.to_package(), 2 * a)
    back = plain.convert(tensor_format=tensor.tensor_format).to_package()
    assert back.layout == matrix.layout
    assert torch.equal(back.to_dense(), 2 * a)
    b = torch.ones(a.shape[-1], 2, dtype=a.dtype, device=device)
    assert_product(sparse.matmul(matrix, b, execution=device), 2 * host(a), host(b))


def test_a_dense_array_of_any_layout_is_a_view(device):
    memory = on(device, sparse_array((4, 6, 5)))
    for array in (memory, memory.T, memory.transpose(1, 0, 2), memory[::-2, :, 1], memory[1, 1, 1:2].reshape(())):
        tensor = Tensor.from_package(array)
        memory *= 2
        np.testing.assert_array_equal(read_slowly(tensor), host(array))
        np.testing.assert_array_equal(host(tensor.clone().to_package()), host(array))


@pytest.mark.parametrize(
    ("pos", "crd", "words"),
    [
        ([0, 2, 1, 3], [0, 1, 2], "has 1 as position 2; they must rise from 0 to 3"),
        ([1, 2, 2, 3], [0, 1, 2], "has 1 as position 0"),
        ([0, 2, 2, 2], [0, 1, 2], "has 2 as position 3"),
        ([0, 2**30, 2, 3], [0, 1, 2], "has 1073741824 as position 1"),
        ([0, 1, 3], [0, 1, 2], "has 3 positions; expected 4"),
        ([0, 1, 2, 3], [0, 4, 2], "has 4 as coordinate 1; expected 0 to 3"),
        ([0, 1, 2, 3], [0, 1, -1], "has -1 as coordinate 2"),
        ([0, 1, 2, 3], [0, 1, 2**32], "has 4294967296 as coordinate 2"),
        ([0, 1, 2, 2], [0, 1], "there are 3 values; the levels of CSR call for 2"),
    ],
)
def test_bad_structure_is_refused(device, pos, crd, words):
    with pytest.raises(ValueError, match=words):
        Tensor.from_arrays(
            (3, 4),
            Named.CSR,
            pos={1: on(device, np.array(pos))},
            crd={1: on(device, np.array(crd))},
            val=on(device, np.ones(3)),
        )


def test_bad_structure_of_other_formats_is_refused(device):
    def view(tensor_format, pos, crd, count):
        pos, crd = ({level: on(device, np.array(array)) for level, array in each.items()} for each in (pos, crd))
        return Tensor.from_arrays((3, 4), tensor_format, pos=pos, crd=crd, val=on(device, np.ones(count)))

    with pytest.raises(ValueError, match=r"level 0 \(i\) has 7 as coordinate 1"):
        view(Named.DCSR, {1: [0, 1, 1]}, {0: [0, 7], 1: [1]}, 1)
    with pytest.raises(ValueError, match="has 4 as the sum at delta 1"):
        view(Named.DELTA(2), {1: [0, 2, 2, 2]}, {1: [2, 3]}, 2)
    with pytest.raises(ValueError, match="has 256 as delta 0"):
        view(Named.DELTA(8), {1: [0, 1, 1, 1]}, {1: [256]}, 1)
    with pytest.raises(ValueError, match="needs positions"):
        view(Named.CSR, {}, {1: [0]}, 1)
    with pytest.raises(TypeError, match="expected integers"):
        view(Named.COO, {}, {0: [0.0], 1: [1.0]}, 1)
    matrix = scipy.sparse.csr_array(A)
    matrix.indices[3] = 8
    with pytest.raises(ValueError, match="has 8 as coordinate 3"):
        sparse.matmul(matrix, np.ones(8))


def test_attributes_and_lookup(device):
    tensor = tensor_on(device, A, Named.DIAJ, index_type=np.int64, dtype="float32")
    assert (tensor.extents, tensor.levels, tensor.size, tensor.num_dimensions, tensor.num_levels) == (
        [6, 8],
        [13, 8],
        48,
        2,
        2,
    )
    assert (tensor.index_type, tensor.dtype, tensor.device, tensor.pos(1), tensor.base) == (
        "int64",
        "float32",
        device,
        None,
        None,
    )
    assert tensor.convert(tensor_format=Named.DIAJ) is tensor
    assert tensor.convert(copy=True) is not tensor
    rows = tensor_on(device, A, Named.CSR)
    assert [[rows.get_value((i, j)) for j in range(8)] for i in range(6)] == [[x or None for x in row] for row in A]
    with pytest.raises(ValueError, match="not within the shape"):
        rows.get_value((6, 0))
    with pytest.raises(TypeError, match="has no type for DCSR"):
        tensor_on(device, A, Named.DCSR).to_package()


def test_copying_needs_the_same_structure(device):
    target = tensor_on(device, A, Named.CSR)
    target.copy_(tensor_on("cpu", 3 * A, Named.CSR))
    np.testing.assert_array_equal(as_scipy(target).toarray(), 3 * A)
    with pytest.raises(ValueError, match="must have the types and the structure"):
        target.copy_(tensor_on(device, A[::-1], Named.CSR))
    moved = target.to(target.device_id, package="torch")
    assert isinstance(moved.val, torch.Tensor)
    np.testing.assert_array_equal(host(moved.to("cpu").to_package().to_dense()), 3 * A)


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64"])
@pytest.mark.parametrize("tensor_format", [Named.CSC, Named.DIAI, Named.DELTA(8)], ids=str)
def test_a_kernel_visits_each_stored_element(device, tensor_format, dtype):
    a = np.round(4 * A).astype(dtype)
    tensor = tensor_on(device, a, tensor_format)
    stored = np.array([[tensor.get_value((i, j)) is not None for j in range(8)] for i in range(6)])
    tensor.set_kernel(lambda value, i, j: value + 10 * i + j)
    tensor.run_kernel()
    doubled = tensor.clone()
    doubled.set_kernel(lambda value: 2 * value, with_indices=False)
    doubled.run_kernel()
    np.testing.assert_array_equal(read_slowly(doubled), 2 * stored * (a + 10 * np.arange(6)[:, None] + np.arange(8)))


def test_a_kernel_as_text_and_mistakes(device):
    tensor = tensor_on(device, A, Named.COO)
    with pytest.raises(ValueError, match="call set_kernel first"):
        tensor.run_kernel()
    tensor.set_kernel("index[0] > index[1] ? x : 0")
    if device == "cuda":
        tensor.run_kernel()
        np.testing.assert_array_equal(read_slowly(tensor), np.tril(A, -1))
        tensor.set_kernel("y")
    with pytest.raises(ValueError, match=r"does not compile|the CPU a callable"):
        tensor.run_kernel()


def test_pickles(device):
    for tensor in (tensor_on(device, A, Named.DELTA(2)), tensor_on(device, np.stack([A, A]), Named.CSRd(1))):
        back = pickle.loads(pickle.dumps(tensor))
        assert (back.tensor_format.name, back.device) == (tensor.tensor_format.name, device)
        np.testing.assert_array_equal(host(back @ on(device, np.eye(8))), np.broadcast_to(A, back.shape))


def test_the_state_of_version_1_still_opens():
    tensor_format, tensor = TensorFormat.__new__(TensorFormat), Tensor.__new__(Tensor)
    levels = [(0, 0, 0, 0, True, True, 0, 0), (1, 0, 0, 2, True, True, 0, 0)]
    tensor_format.__setstate__({"version": 1, "dimensions": ["i", "j"], "levels": levels, "name": "CSR"})
    arrays = [(None, None), (np.array([0, 1]), np.array([1]))]
    tensor.__setstate__({"version": 1, "format": tensor_format, "extents": (1, 2), "levels": arrays, "val": np.ones(1)})
    assert read_slowly(tensor).tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="reads version 1"):
        tensor.__setstate__({"version": 2})


def test_a_matrix_that_requires_grad_is_refused():
    with pytest.raises(RuntimeError, match="requires grad"):
        Tensor.from_package(torch.eye(2).to_sparse().requires_grad_())
