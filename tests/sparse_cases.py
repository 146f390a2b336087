"""Sparse tensors for tests, and a slow, independent reading of any format."""

import numpy as np
import scipy.sparse
from arrays import host, random_array
from hypothesis import strategies as st

from gnomon.sparse import matmul_matrix_qualifiers_dtype
from gnomon.sparse.ust import Dimension, LevelExpr, LevelFormat, LevelProperty, Tensor, TensorFormat, is_unique
from gnomon.sparse.ust import NamedFormats as Named

MATRIX_FORMATS = [
    *(getattr(Named, name) for name in ("COO", "CSR", "CSC", "DCSR", "DCSC", "CROW", "CCOL", "DIAI", "DIAJ")),
    *(Named.SkewDIAI, Named.SkewDIAJ, Named.DenseMatrixRight, Named.DenseMatrixLeft),
    *(Named.BSRRight((3, 3)), Named.BSRLeft((2, 3)), Named.BSCRight((4, 2)), Named.BSCLeft((2, 2))),
    *(Named.DELTA(2), Named.DELTA(8), Named.DELTA(20)),
]


def name_of(tensor_format):
    return tensor_format.name


def sparse_array(shape, dtype="float64", density=0.2, seed=0):
    """A dense array that is mostly zeros."""
    return np.where(np.random.default_rng(seed).random(shape) < density, random_array(shape, dtype, seed), 0).astype(
        dtype
    )


def tensor_on(device, given, tensor_format=None, **keywords):
    tensor = Tensor.from_package(given).to("cpu" if device == "cpu" else 0)
    return tensor if tensor_format is None else tensor.convert(tensor_format=tensor_format, **keywords)


def as_scipy(tensor):
    return scipy.sparse.csr_array(tensor.convert(tensor_format=Named.CSR).to("cpu").to_package())


def qualifiers(transpose_a=False, conjugate_a=False, transpose_b=False, conjugate_b=False):
    return np.array([(transpose_a, conjugate_a), (transpose_b, conjugate_b), (0, 0)], matmul_matrix_qualifiers_dtype)


def assert_product(found, a, b, alpha=1, addend=0, unit=None):
    """Within the bound of a sum in any order."""
    found, b = host(found), b.astype(complex)
    terms = max(a.shape[-1] if isinstance(a, np.ndarray) else np.diff(a.tocsr().indptr).max(initial=0), 4)
    expected = alpha * (a.astype(complex) @ b) + addend
    assert found.shape == expected.shape
    share = unit or terms * np.finfo(found.dtype).eps
    assert np.all(abs(found - expected) <= share * (abs(alpha) * (abs(a.astype(complex)) @ abs(b)) + abs(addend)))


def _children(tensor, arrays, level, parent):
    """Each position under `parent`, with its coordinate."""
    key, storage = list(tensor.tensor_format.levels.items())[level]
    kind, number = storage if isinstance(storage, tuple) else (storage, 1)
    is_difference = isinstance(key, LevelExpr) and key.operator == "-"
    lowest = 1 - tensor.extents[tensor.tensor_format.dimensions.index(key.expression2)] if is_difference else 0
    pos, crd = arrays[level]
    if crd is None:
        return [(parent * tensor.levels[level] + i, lowest + i) for i in range(tensor.levels[level])]
    count = number if kind is LevelFormat.STRUCTURED else 1
    places = range(parent * count, (parent + 1) * count) if pos is None else range(pos[parent], pos[parent + 1])
    stored = crd[places.start : places.stop]
    return zip(places, np.cumsum(stored + 1) + lowest - 1 if kind is LevelFormat.DELTA else stored, strict=True)


def read_slowly(tensor):
    """The dense array, by walking the levels, and finding the element that maps to each path."""
    arrays = [
        [None if each is None else host(each).astype(int) for each in (tensor.pos(i), tensor.crd(i))]
        for i in range(tensor.num_levels)
    ]
    paths = [(0, ())]
    for level in range(tensor.num_levels):
        paths = [(place, (*path, c)) for parent, path in paths for place, c in _children(tensor, arrays, level, parent)]
    names = [axis.dimension_name for axis in tensor.tensor_format.dimensions]
    mapping = compile(f"({''.join(f'{key!r},' for key in tensor.tensor_format.levels)})", "levels", "eval")
    elements = {eval(mapping, dict(zip(names, index, strict=True))): index for index in np.ndindex(*tensor.extents)}
    values = host(tensor.val).ravel()
    assert len(paths) == len(values)
    assert [path for _, path in paths] == sorted({path for _, path in paths}) or not tensor.is_canonical
    dense = np.zeros(tensor.extents, values.dtype)
    for place, path in paths:
        if path in elements:
            dense[elements[path]] += values[place]
        else:
            assert values[place] == 0
    return dense


@st.composite
def random_formats(draw, rank):
    axes = [Dimension(dimension_name=name) for name in "ijk"[:rank]]
    keys, earlier = [], []
    for axis in draw(st.permutations(axes)):
        way = draw(st.sampled_from(["plain", "plain", "blocked", "diagonal"]))
        if way == "blocked":
            size = draw(st.integers(1, 4))
            keys += [axis // size, axis % size]
        elif way == "diagonal" and earlier:
            other = draw(st.sampled_from(earlier))
            keys.append(draw(st.sampled_from([axis + other, axis - other, other - axis])))
        else:
            keys.append(axis)
        earlier.append(axis)
    levels, in_chain = {}, False
    for key in draw(st.permutations(keys)):
        choices = [
            LevelFormat.DENSE,
            LevelFormat.COMPRESSED,
            (LevelFormat.COMPRESSED, 8),
            (LevelFormat.COMPRESSED, LevelProperty.NONUNIQUE),
            (LevelFormat.DELTA, draw(st.integers(1, 3))),
        ]
        if isinstance(key, LevelExpr) and key.operator == "%":
            choices.append((LevelFormat.STRUCTURED, key.expression2))
        storage = levels[key] = draw(st.sampled_from(choices + [LevelFormat.SINGLETON] * 4 * in_chain))
        in_chain = storage is LevelFormat.SINGLETON or (isinstance(storage, tuple) and not is_unique(storage[1]))
    return TensorFormat(axes, levels)
