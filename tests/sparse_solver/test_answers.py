"""Right answers, for every type, form and layout."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from arrays import host, laid_out, on, random_array, seeded
from hypothesis import given
from hypothesis import strategies as st
from systems import (
    DTYPES,
    Type,
    View,
    assert_solves,
    backward_error,
    factorized,
    laplacian,
    shuffled,
    sparse_on,
    system,
)

from gnomon.sparse import ust
from gnomon.sparse.advanced import DirectSolver, direct_solver, schur_complement


def solve(device, a, b, **keywords):
    return host(direct_solver(sparse_on(device, a), on(device, b), execution=device, **keywords))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", Type, ids=lambda kind: kind.name)
def test_each_type_view_and_transpose(place, kind, dtype):
    if kind == Type.SPD and dtype.startswith("complex"):
        with pytest.raises(TypeError, match="SPD is for real matrices"):
            factorized(place, system(kind, 9, dtype), sparse_system_type=kind)
        return
    a, b = system(kind, 300, dtype), random_array((300, 3), dtype)
    junk = sp.diags([np.nan], [7], shape=a.shape, dtype=dtype)
    stored = {View.FULL: a, View.LOWER: sp.tril(a) + junk, View.UPPER: sp.triu(a) + junk.T}
    for view in [View.FULL] if kind == Type.GENERAL else View:
        solver = factorized(place, sp.csr_array(stored[view]), b, sparse_system_type=kind, sparse_system_view=view)
        for trans, form in (("N", a), ("T", a.T), ("H", a.conj().T), (1, a.T), ("C", a.conj().T)):
            x = solver.solve(trans=trans)
            assert x.dtype == dtype
            assert_solves(form, x, b)
            assert solver.report.backward_error == pytest.approx(backward_error(form, x, b), rel=0.05, abs=0)
            assert (solver.report.strategy, solver.report.is_singular) == ("plain", False)


@seeded(25)
@given(
    data=st.data(), n=st.sampled_from([1, 2, 3, 17, 170, 1100]), dtype=st.sampled_from(DTYPES), seed=st.integers(0, 99)
)
def test_any_layout_of_b_with_a_weak_diagonal(place, data, n, dtype, seed):
    a = shuffled(n, dtype, seed)
    b = data.draw(laid_out(data.draw(st.sampled_from([(n,), (n, 1), (n, 5)])), dtype))
    before, trans = b.copy(), data.draw(st.sampled_from("NT"))
    x = factorized(place, a, b).solve(trans=trans)
    assert x.shape == b.shape
    assert_solves(a if trans == "N" else a.T, x, b)
    assert np.array_equal(b, before)


@pytest.mark.parametrize("index_type", ["int32", "int64"])
@pytest.mark.parametrize("name", ["COO", "CSR", "CSC", "DCSR", "DIAI", "DenseMatrixLeft", "blocks"])
def test_any_format(device, name, index_type):
    a, b = laplacian(6, 10) + sp.eye(60, k=3), random_array(60, "float64")
    tensor_format = ust.NamedFormats.BSRRight((2, 3)) if name == "blocks" else getattr(ust.NamedFormats, name)
    tensor = ust.Tensor.from_package(sparse_on(device, a)).convert(tensor_format=tensor_format, index_type=index_type)
    assert_solves(a, direct_solver(tensor, on(device, b), execution=device), b)


def test_repeated_and_unsorted_entries_add_up_and_stay(device):
    arrays = [np.array([0, 3, 5]), np.array([1, 0, 1, 1, 0]), np.array([1.0, 4, 1, 3, -1])]
    given = [torch.tensor(array, device=device) for array in arrays]
    a = torch.sparse_csr_tensor(*given, (2, 2), check_invariants=False)
    x = direct_solver(a, torch.tensor([8.0, 5], dtype=torch.float64, device=device), execution=device)
    np.testing.assert_allclose(host(x), [1, 2], rtol=1e-15)
    assert all(np.array_equal(host(tensor), array) for tensor, array in zip(given, arrays, strict=True))


@pytest.mark.parametrize(
    ("of_a", "of_b", "of_x"),
    [("float32", "float64", "float64"), ("float64", "complex64", "complex128"), ("int64", "int32", "float64")],
)
def test_mixed_dtypes(device, of_a, of_b, of_x):
    a, b = laplacian(20).astype(of_a), random_array(20, of_b)
    x = direct_solver(a, b, execution=device)
    assert x.dtype == of_x
    assert_solves(a, x, b)


def test_a_lazy_conjugate_is_used(device):
    a, b = system(Type.GENERAL, 30, "complex128"), random_array(30, "complex128")
    dense, right = torch.tensor(a.toarray(), device=device), torch.tensor(b, device=device)
    assert_solves(a, direct_solver(dense.to_sparse_csr(), right.conj(), execution=device), b.conj())


@pytest.mark.parametrize("kind", [Type.GENERAL, Type.SPD], ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    ("of_a", "of_b"), [((2, 3), (2, 3, 40, 2)), ((2, 1), (3, 40, 1)), ((4,), (40,)), ((), (2, 3, 40, 2))], ids=str
)
def test_a_uniform_batch_broadcasts(device, kind, of_a, of_b):
    scales = 100.0 ** np.arange(np.prod(of_a, dtype=int)).reshape(*of_a, 1, 1)
    dense, b = system(kind, 40).toarray() * scales, random_array(of_b, "float64")
    a = torch.tensor(dense, device=device).to_sparse_csr()
    x = direct_solver(a, torch.tensor(b, device=device), execution=device, options={"sparse_system_type": kind})
    expected = np.linalg.solve(dense, b)
    assert x.shape == expected.shape
    np.testing.assert_allclose(host(x), expected, rtol=1e-9)


def test_a_mixed_batch(device):
    matrices = [shuffled(50), laplacian(30, 30) * 1e-200, sp.csr_array((0, 0)), system(Type.GENERAL, 1) * 1e200]
    right = [random_array(shape, "float64") for shape in (50, (900, 3), 0, (1, 2))]
    for trans in "NT":
        found = direct_solver(matrices, right, execution=device, trans=trans)
        assert [x.shape for x in found] == [b.shape for b in right]
        for a, x, b in zip(matrices, found, right, strict=True):
            if b.size:
                assert_solves(a if trans == "N" else a.T, x, b)


def test_the_two_forms_of_a_batch_mix(device):
    dense, b = (
        np.stack([system(Type.GENERAL, 12).toarray() * k for k in range(1, 7)]),
        random_array((6, 12, 2), "float64"),
    )
    expected = np.linalg.solve(dense, b)
    listed = [torch.tensor(member, device=device).to_sparse_csr() for member in dense]
    right = torch.tensor(b, device=device)
    x = direct_solver(listed, right.reshape(2, 3, 12, 2), execution=device)
    np.testing.assert_allclose(host(x), expected.reshape(2, 3, 12, 2), rtol=1e-10)
    x = direct_solver(torch.tensor(dense, device=device).to_sparse_csr(), list(right), execution=device)
    np.testing.assert_allclose(host(torch.stack(x)), expected, rtol=1e-10)


def test_nothing_to_solve(device):
    assert direct_solver(sp.csr_array((0, 0)), np.zeros((0, 2)), execution=device).shape == (0, 2)
    assert solve(device, laplacian(5), np.zeros((5, 0))).shape == (5, 0)
    assert not solve(device, laplacian(5), np.zeros(5)).any()


def test_out_may_be_b(device):
    a, b = shuffled(40), random_array((40, 2), "float64")
    right = on(device, b.copy())
    assert direct_solver(sparse_on(device, a), right, execution=device, out=right) is right
    assert_solves(a, right, b)


@pytest.mark.parametrize("kind", [Type.GENERAL, Type.SYMMETRIC, Type.SPD], ids=lambda kind: kind.name)
def test_each_unknown_of_a_badly_scaled_system_is_accurate(place, kind):
    rows = 10.0 ** np.random.default_rng(0).integers(-60, 60, 200)
    columns = np.ones(200) if kind == Type.GENERAL else rows
    inner, x = system(kind, 200), 2 + np.sin(np.arange(200))
    a = sp.csr_array(sp.diags(rows) @ inner @ sp.diags(columns))
    solver = factorized(place, a, rows * (inner @ x), sparse_system_type=kind)
    np.testing.assert_allclose(host(solver.solve()) * columns, x, rtol=1e-11)


def test_a_row_and_a_column_that_touch_everything(device):
    a = sp.lil_array(laplacian(150, 150))
    a[0, :] = a[:, [0]] = 0.01
    a, b = a.tocsr(), np.ones(22500)
    assert_solves(a, solve(device, a, b, plan_preferences={"reordering_algorithm": 4}), b)


@pytest.mark.parametrize("kind", [Type.GENERAL, Type.SYMMETRIC, Type.HPD], ids=lambda kind: kind.name)
@pytest.mark.parametrize("count", [0, 5, 290, 300])
def test_schur_complement(device, kind, count):
    a = system(kind, 300, "complex128")
    order, dense = np.random.default_rng(0).permutation(300), a.toarray()
    kept, rest = order[:count], order[count:]
    expected = dense[np.ix_(kept, kept)]
    expected -= dense[np.ix_(kept, rest)] @ np.linalg.solve(dense[np.ix_(rest, rest)], dense[np.ix_(rest, kept)])
    view = View.FULL if kind == Type.GENERAL else View.UPPER
    given = sparse_on(device, a if kind == Type.GENERAL else sp.triu(a, format="csr"))
    found = schur_complement(given, kept, options={"sparse_system_type": kind, "sparse_system_view": view})
    np.testing.assert_allclose(host(found), expected, atol=1e-12)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "execution",
    [
        "hybrid",
        {"name": "hybrid", "num_threads": 2},
        {
            "name": "cuda",
            "hybrid_memory_mode_options": {"hybrid_memory_mode": True, "hybrid_device_memory_limit": "1 GiB"},
        },
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", [Type.GENERAL, Type.SPD], ids=lambda kind: kind.name)
def test_hybrid_modes(execution, kind):
    a, b = laplacian(20, 20, 20), random_array((8000, 2), "float64")
    with DirectSolver(a, b, execution=execution, options={"sparse_system_type": kind}) as solver:
        solver.plan()
        solver.factorize()
        assert_solves(a, solver.solve(), b)
        assert_solves(a, solver.solve(trans="T"), b)
