"""The format language, and conversion between formats."""

import itertools

import hypothesis
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from arrays import host, on, random_array, seeded
from hypothesis import strategies as st
from sparse_cases import (
    MATRIX_FORMATS,
    as_scipy,
    assert_product,
    name_of,
    qualifiers,
    random_formats,
    read_slowly,
    sparse_array,
    tensor_on,
)

from gnomon import sparse
from gnomon.sparse.ust import Dimension, LevelFormat, LevelProperty, Tensor, TensorFormat
from gnomon.sparse.ust import NamedFormats as Named

i, j = Named.i, Named.j
DENSE, COMPRESSED = LevelFormat.DENSE, LevelFormat.COMPRESSED


def test_a_format_is_a_value():
    made = TensorFormat([i, j], {i // 2: DENSE, j // 3: COMPRESSED, i % 2: DENSE, j % 3: DENSE})
    assert made == Named.BSRRight((2, 3)) == TensorFormat.parse(str(made))
    assert len({made, Named.BSRRight((2, 3)), Named.CSR}) == 2
    assert made.dim2lvl([3, 7]) == [1, 2, 1, 1]
    assert made.lvl2dim([1, 2, 1, 1]) == [3, 7]
    assert made.dim2lvl([4, 10], as_size=True) == [2, 4, 2, 3]
    assert Named.DIAI.dim2lvl([3, 1]) == [-2, 3]
    assert Named.COO.levels == {i: (COMPRESSED, LevelProperty.NONUNIQUE), j: LevelFormat.SINGLETON}
    assert (Named.CSR.is_identity, Named.CSC.is_identity, Named.COO.is_unique, made.is_ordered) == (
        True,
        False,
        True,
        True,
    )


def test_the_named_formats_are_nvmaths():
    theirs = pytest.importorskip("nvmath.sparse.ust").NamedFormats
    arguments = {
        "BlockVector": (4,),
        "BSR3": ((2, 3, 4),),
        "DELTA": (5,),
        "Structured": (2, 4),
        "COOd": (3, 1),
        "CSRd": (1, 2),
        "CSCd": (2, 0),
        "BSRRightd": ((2, 3), 1, 1),
    }
    for name in [name for name in vars(theirs) if name[0].isupper()]:
        pair = [getattr(formats, name) for formats in (Named, theirs)]
        if callable(pair[0]):
            pair = [make(*arguments.get(name, ((2, 3),) if name.startswith("BS") else (3,))) for make in pair]
        assert [(repr(key), kind) for key, kind in pair[0].levels.items()] == [
            (repr(key), kind) for key, kind in pair[1].levels.items()
        ]
        assert pair[0].name == name or callable(getattr(Named, name))


@pytest.mark.parametrize(
    ("levels", "reason"),
    [
        ("i: dense", "dimension j cannot be recovered"),
        ("i + j: compressed, j - i: compressed", "dimension i cannot be recovered"),
        ("i: dense, j: dense, i + j: compressed", "i \\+ j, repeats what the other levels say"),
        ("i / 2: dense, j: dense", "has no level i % 2"),
        ("i / 2: dense, j: dense, i % 3: dense", "has no level i % 2"),
        ("i: dense, j: dense, i % 3: dense", "has no level i / 3"),
        ("i / 0: dense, j: dense, i % 0: dense", "positive divisor"),
        ("i - i: dense, j: dense", "two different dimensions"),
        ("i: dense, j: range", "cannot be a range"),
        ("j: batch, i: dense", "cannot be a batch"),
        ("i: batch, j: compressed", "cannot follow a batch"),
        ("i: dense(nonunique), j: dense", "cannot be nonunique"),
        ("i: dense, j: delta", "expected 1 to 30"),
        ("i: dense, j: compressed(12)", "8 or 16"),
        ("i: dense, j / 2: dense, j % 2: structured(3)", "fewer coordinates than the 3"),
        ("i: dense, k: dense", "a declared dimension at character 22"),
        ("i: dense, j: sparse", "expected dense, batch"),
    ],
)
def test_an_impossible_format_is_refused_with_the_reason(levels, reason):
    with pytest.raises(ValueError, match=reason):
        TensorFormat.parse(f"(i, j) -> ({levels})")


@pytest.mark.parametrize(
    ("levels", "reason"),
    [
        ({i: DENSE}, "cannot be recovered"),
        ({i: DENSE, Dimension(dimension_name="z"): DENSE}, "uses z"),
        ({i: DENSE, j // 4 % 2: DENSE}, r"uses \(j // 4\)"),
        ({i: DENSE, j: "dense"}, "expected a LevelFormat"),
        ({i: DENSE, j: (COMPRESSED, (LevelProperty.UNIQUE, LevelProperty.NONUNIQUE))}, "both UNIQUE and NONUNIQUE"),
    ],
)
def test_the_constructor_raises_type_error(levels, reason):
    with pytest.raises(TypeError, match=reason):
        TensorFormat([i, j], levels)


@pytest.mark.parametrize("tensor_format", MATRIX_FORMATS, ids=name_of)
def test_each_named_format_stores_what_it_says(device, tensor_format):
    a = sparse_array((13, 22))
    a[4] = a[:, 7] = 0
    for given in (a, a * 0, a[:0], a[:, :0]):
        tensor = tensor_on(device, scipy.sparse.coo_array(given), tensor_format)
        np.testing.assert_array_equal(read_slowly(tensor), given)
        np.testing.assert_array_equal(as_scipy(tensor).toarray(), given)


@seeded(40)
@hypothesis.given(st.data())
def test_random_formats_survive_a_round_trip_and_multiply(device, data):
    rank = data.draw(st.sampled_from([2, 2, 2, 3, 1]))
    shape = [data.draw(st.sampled_from([7, 1, 2, 12, 19])) for _ in range(rank)]
    dtype = data.draw(st.sampled_from(["float64", "complex64"]))
    a = sparse_array(shape, dtype, data.draw(st.sampled_from([0.15, 0.5, 0.02])))
    tensor = tensor_on(device, a)
    for _ in range(2):
        tensor = tensor.convert(
            tensor_format=data.draw(random_formats(rank)), index_type=data.draw(st.sampled_from(["int32", "int64"]))
        )
        np.testing.assert_array_equal(read_slowly(tensor), a)
    arrays = {
        name: {level: getattr(tensor, name)(level) for level in range(tensor.num_levels)} for name in ("pos", "crd")
    }
    assert Tensor.from_arrays(shape, tensor.tensor_format, val=tensor.val, **arrays).is_canonical
    index = np.unravel_index(abs(a).argmax(), shape)
    assert (tensor.get_value(index) or 0) == a[index]
    for transposed in (False, True) if rank > 1 else ():
        matrix = a.mT if transposed else a
        b = random_array((matrix.shape[-1], data.draw(st.sampled_from([1, 3, 20]))), dtype)
        assert_product(
            sparse.matmul(tensor, on(device, b), qualifiers=qualifiers(transposed), execution=device), matrix, b
        )


def test_arrays_are_scipys(device):
    a = scipy.sparse.random_array((3000, 70000), density=1e-3, format="coo", rng=0)
    tensor = tensor_on(device, a)
    for tensor_format, expected in (
        (Named.CSR, a.tocsr()),
        (Named.CSC, a.tocsc()),
        (Named.BSRRight((2, 5)), a.tobsr((2, 5))),
    ):
        tensor = tensor.convert(tensor_format=tensor_format)
        expected.sort_indices()
        for found, theirs in (
            (tensor.pos(1), expected.indptr),
            (tensor.crd(1), expected.indices),
            (tensor.val, expected.data.ravel()),
        ):
            np.testing.assert_array_equal(host(found), theirs)


@pytest.mark.parametrize(
    ("dtype", "index_type"), [("float32", "int32"), ("complex128", "int32"), ("float16", "int32"), ("float64", "int64")]
)
def test_every_way_among_coo_csr_and_csc(device, dtype, index_type):
    a = sparse_array((40, 700), dtype, 0.1)
    a[0] = a[-1] = a[:, -1] = 0
    for source, target in itertools.permutations((Named.COO, Named.CSR, Named.CSC), 2):
        given = tensor_on(device, a, source, index_type=index_type)
        tensor = given.convert(tensor_format=target)
        given.val[...] = 0
        np.testing.assert_array_equal(read_slowly(tensor), a)
        np.testing.assert_array_equal(host(tensor @ on(device, np.eye(700, 3, dtype=dtype))), a[:, :3])


@pytest.mark.parametrize("extents", [(2**40, 2**40, 2**40), (2**33, 5, 7), (3, 50, 2**20)])
def test_conversion_never_depends_on_the_dense_size(device, extents):
    generator = np.random.default_rng(0)
    coordinates = np.stack([generator.choice(generator.integers(0, extent, 60), 80000) for extent in extents])
    values = generator.integers(1, 9, 80000)
    tensor = Tensor.from_arrays(
        extents, Named.COOd(3), crd=dict(enumerate(on(device, coordinates))), val=on(device, values)
    )
    tensor = tensor.convert(
        tensor_format=TensorFormat.parse("(i, j, k) -> (k: compressed, i: compressed, j: compressed)")
    )
    listed = tensor.convert(tensor_format=Named.COOd(3))
    distinct, which = np.unique(coordinates, axis=1, return_inverse=True)
    np.testing.assert_array_equal([host(listed.crd(level)) for level in range(3)], distinct)
    np.testing.assert_array_equal(host(listed.val), np.bincount(which.ravel(), values))


def test_padded_levels_and_what_does_not_fit(device):
    a = np.array([[0, 0, 0, 5, 0, 1, 2, 0], [0, 0, 0, 0, 7, 0, 0, 0]], "float32")
    two_four = tensor_on(device, a, Named.Structured(2, 4))
    assert host(two_four.crd(2)).tolist() == [0, 3, 1, 2, 0, 1, 0, 1]
    assert_product(two_four @ on(device, a.T), a, a.T)
    deltas = tensor_on(device, a, Named.DELTA(1))
    assert (host(deltas.crd(1)).tolist(), host(deltas.val).tolist()) == ([1, 1, 1, 0, 1, 1, 0], [0, 5, 1, 2, 0, 0, 7])
    with pytest.raises(ValueError, match="has room for 1 coordinates, and needs 2"):
        tensor_on(device, a, Named.Structured(1, 4))
    with pytest.raises(ValueError, match="has 8 bits, which cannot hold 299"):
        tensor_on(device, np.eye(1, 300, 299), TensorFormat.parse("(i, j) -> (i: dense, j: compressed(8))"))
    with pytest.raises(ValueError, match="as many coordinates in each member"):
        tensor_on(device, a[:, None], Named.CSRd(1))
    wide = scipy.sparse.coo_array(([1.0], ([1], [2**31])), shape=(2, 2**40))
    with pytest.raises(ValueError, match="int32's limit"):
        tensor_on(device, wide, Named.CSR, index_type="int32")
    with pytest.raises(TypeError, match="imaginary parts"):
        tensor_on(device, a * 1j, Named.CSR, dtype="float32")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "complex128"])
def test_repeats_add_up_and_zeros_stay_unless_the_format_pads(device, dtype):
    values = np.array([1, 0, 1, 1], dtype)
    given = Tensor.from_arrays(
        (2, 3),
        Named.COO,
        crd={0: on(device, np.array([1, 0, 0, 1])), 1: on(device, np.array([2, 1, 0, 2]))},
        val=on(device, values),
    )
    rows = given.convert(tensor_format=Named.CSR)
    assert host(rows.val).tolist() == [1, 0, values[0] + values[0]]
    assert given.get_value((1, 2)) == values[0] + values[0]
    assert rows.convert(tensor_format=Named.DIAI).convert(tensor_format=Named.COO).nse == 2


def suits(tensor_format, a):
    """True unless it would pad the matrix to tens of millions of values."""
    rows, columns = a.shape
    counts = {"DIA": len(np.unique(a.col - a.row)) * max(a.shape), "Ske": len(np.unique(a.col + a.row)) * max(a.shape)}
    whole = dict.fromkeys(("CRO", "CCO", "Den"), rows * columns)
    return (counts | whole).get(
        tensor_format.name[:3], rows * columns // 4 if tensor_format.name == "Delta2" else 0
    ) < 6e6


@pytest.mark.parametrize("tensor_format", MATRIX_FORMATS, ids=name_of)
def test_real_matrices_survive_a_round_trip_and_multiply(device, test_data, tensor_format):
    paths = sorted((test_data / "matrices").glob("*.mtx.gz"))
    assert paths
    for path in paths:
        a = scipy.io.mmread(path, spmatrix=False)
        if not suits(tensor_format, a):
            continue
        tensor = Tensor.from_file(path).to("cpu" if device == "cpu" else 0).convert(tensor_format=tensor_format)
        assert (as_scipy(tensor) != a).nnz == 0, path
        for matrix, transposed, tail in ((a, False, ()), (a.T, True, (3,))):
            b = random_array((matrix.shape[1], *tail), a.dtype)
            assert_product(
                sparse.matmul(tensor, on(device, b), qualifiers=qualifiers(transposed), execution=device), matrix, b
            )
