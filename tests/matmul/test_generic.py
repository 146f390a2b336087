"""Structured operands and lists from Python."""

import numpy as np
import pytest
from arrays import host, laid_out, on, random_array, seeded
from hypothesis import given
from hypothesis import strategies as st

from gnomon import linalg
from gnomon.linalg import DiagType, FillMode

GENERAL = linalg.GeneralMatrixQualifier.create()
A, B = (random_array(shape, "float64", seed) for seed, shape in enumerate([(4, 4), (4, 3)]))


def assert_equal_to_rounding(result, expected):
    np.testing.assert_allclose(host(result), expected, rtol=1e-12, atol=1e-13, strict=True)


def structured(data, order):
    """An array with NaN wherever it is not to be read, its qualifier, and the matrices that those mean."""
    kind = data.draw(st.sampled_from(["Symmetric", "Hermitian", "Triangular", "Diagonal"]))
    create, conjugate = getattr(linalg, f"{kind}MatrixQualifier").create, data.draw(st.booleans())
    shape = (*data.draw(st.sampled_from([(), (), (2,)])), *[order] * (1 if kind == "Diagonal" else 2))
    x = data.draw(laid_out(shape, "complex128", writable=True))
    if kind == "Diagonal":
        incx = data.draw(st.sampled_from([1, -1]))
        qualifier, meant = create(conjugate, incx), x[..., ::incx, None] * np.eye(order)
    else:
        uplo, unit = data.draw(st.sampled_from([FillMode.LOWER, FillMode.UPPER])), data.draw(st.booleans())
        off = np.tri(order, k=-1, dtype=bool)
        off = off if uplo == FillMode.LOWER else off.T
        part, diagonal = x * off, x * np.eye(order)
        x[..., off.T] = np.nan
        qualifier = create(conjugate, uplo, *[DiagType(unit)] * (kind == "Triangular"))
        meant = {
            "Symmetric": part + part.mT + diagonal,
            "Hermitian": part + part.mT.conj() + diagonal.real,
            "Triangular": part + (np.eye(order) if unit else diagonal),
        }[kind]
    return x, qualifier, meant.conj() if conjugate else meant


def test_structured_operands_agree_with_numpy(device):
    @seeded(150)
    @given(st.data())
    def check(data):
        order, other = (data.draw(st.sampled_from([5, 1, 2, 40])) for _ in range(2))
        x, qualifier, meant = structured(data, order)
        side = slice(None, None, data.draw(st.sampled_from([1, -1])))
        y = data.draw(laid_out((order, other)[side], "complex128"))
        c = data.draw(laid_out((order, other)[side], "complex128"))
        addend = {"c": on(device, c), "beta": 2j} if data.draw(st.booleans()) else {}
        qualifiers = np.array([qualifier, GENERAL][side])
        result = linalg.matmul(*[on(device, x), on(device, y)][side], alpha=0.5, qualifiers=qualifiers, **addend)
        assert_equal_to_rounding(result, 0.5 * np.matmul(*[meant, y][side]) + addend.get("beta", 0) * c)

    check()


def test_host_operands_stay_on_the_cpu():
    with linalg.Matmul(A, B, qualifiers=[linalg.TriangularMatrixQualifier.create(), GENERAL]) as product:
        product.plan()
        assert "CBLAS: trmm" in product.describe()
        assert_equal_to_rounding(product.execute(), np.tril(A) @ B)


def test_lists_of_unequal_sizes_broadcast_to_one_length(device):
    lefts = [A, B.T, np.stack([A[:1], A[1:2]])]
    results = linalg.matmul([on(device, a) for a in lefts], [on(device, B)], alpha=[1, 2, 3])
    for index, (result, a) in enumerate(zip(results, lefts, strict=True)):
        assert_equal_to_rounding(result, (index + 1) * a @ B)
    each = [np.array([linalg.SymmetricMatrixQualifier.create(), GENERAL]), np.array([GENERAL, GENERAL])]
    results = linalg.matmul(on(device, A), on(device, B), qualifiers=each)
    assert_equal_to_rounding(results[0], (np.tril(A) + np.tril(A, -1).T) @ B)
    assert_equal_to_rounding(results[1], A @ B)


def test_an_object_with_lists_accumulates_in_place_and_is_reset_whole_or_not_at_all(device):
    sums = [np.zeros((4, 3)), np.zeros((3, 3))]
    with linalg.Matmul([A, B.T], [B], sums, beta=1, options={"inplace": True}, execution=device) as products:
        products.plan()
        with pytest.raises(ValueError, match=r"the new a is .*\(in product 1\)"):
            products.reset_operands(a=[2 * A, A])
        products.execute()
        products.reset_operands(alpha=[1, 2])
        assert products.execute()[1] is sums[1]
        assert_equal_to_rounding(sums[0], 2 * A @ B)
        assert_equal_to_rounding(sums[1], 3 * B.T @ B)
        products.release_operands()
        with pytest.raises(ValueError, match="released"):
            products.execute()
    with pytest.raises(linalg.InvalidMatmulState):
        products.execute()


@pytest.mark.parametrize(
    ("operands", "arguments", "message"),
    [
        (([A, A], [B, B, B]), {}, "a has 2 items"),
        (([], []), {}, "has 0 items"),
        (([[A]], [B]), {}, "list of lists"),
        (([A, B], [B]), {}, r"b's rows \(in product 1\)"),
        (([A, A], [B], [B.copy()]), {"beta": 1, "options": {"inplace": True}}, "c of product . overlaps"),
        ((A, B), {"qualifiers": np.array([GENERAL])}, "one qualifier for each"),
        ((A, B), {"qualifiers": [GENERAL, linalg.SymmetricMatrixQualifier.create()]}, r"b has shape \(4, 3\)"),
        (
            (A, B, B),
            {"beta": 1, "qualifiers": [GENERAL, GENERAL, linalg.DiagonalMatrixQualifier.create()]},
            "c, or give",
        ),
    ],
)
def test_a_mistake_is_named(operands, arguments, message):
    with pytest.raises(ValueError, match=message):
        linalg.matmul(*operands, **arguments)


def test_a_qualifier_is_checked_as_it_is_made():
    with pytest.raises(ValueError, match="uplo is 2"):
        linalg.SymmetricMatrixQualifier.create(uplo=FillMode.FULL)
    assert linalg.GeneralMatrixQualifier.is_valid(GENERAL)
    assert not linalg.DiagonalMatrixQualifier.is_valid(GENERAL)


def test_the_products_of_a_list_may_interleave_but_not_overlap(device):
    a, b, whole = on(device, A), on(device, B), on(device, np.zeros((4, 6)))
    linalg.matmul([a, a], b, alpha=[1, 2], out=[whole[:, ::2], whole[:, 1::2]])
    assert_equal_to_rounding(whole[:, 1::2], 2 * A @ B)
    for arguments in ({"out": [whole[:, :3], whole[:, 2:5]]}, {"out": [b, whole[:, :3]]}):
        with pytest.raises(ValueError, match=r"out of product . overlaps"):
            linalg.matmul([a, a], b, **arguments)
    with linalg.Matmul([a, a], b, [whole[:, :3], whole[:, 3:]], beta=1, options={"inplace": True}) as products:
        with pytest.raises(ValueError, match=r"c of product . overlaps"):
            products.reset_operands(a=[a, a], c=[whole[:, 3:], None])
        assert products.valid_state
    assert_equal_to_rounding(b, B)


def test_a_list_is_refused_before_any_of_it_is_written():
    first, second = np.zeros((4, 3)), np.zeros((4, 3))
    second.flags.writeable = False
    with pytest.raises(ValueError, match=r"c is read-only \(in product 1\)"):
        linalg.matmul([A, A], B, [first, second], beta=1, options={"inplace": True})
    assert not first.any()
    tensor = pytest.importorskip("torch").ones(2, 2)
    with pytest.raises(TypeError, match="array of torch"):
        linalg.matmul([A, tensor], [B, tensor])


def test_a_provider_can_be_forced(device):
    a, b, name = on(device, A), on(device, B), "cblas" if device == "cpu" else "cublaslt"
    with linalg.Matmul([a, a], [b, b], options={"provider": name}) as products:
        products.plan()
        assert products.describe().count(f"provider: {name}") == 2
    assert_equal_to_rounding(linalg.matmul(a, b, options={"provider": name}), A @ B)
    with pytest.raises(ValueError, match="provider"):
        linalg.matmul(a, b, options={"provider": "absent"})
