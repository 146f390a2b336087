"""The draw methods."""

import numpy as np
import pytest
import scipy.sparse
from PIL import Image
from sparse_cases import sparse_array, tensor_on

from gnomon.sparse.ust import NamedFormats as Named


def is_marked(image):
    pixels = np.asarray(image.convert("RGB")).astype(int)[1:-1, 1:-1]
    return pixels[..., 2] > pixels[..., 0]


@pytest.mark.parametrize("tensor_format", [Named.CSR, Named.DIAI, Named.DELTA(1)], ids=str)
def test_a_small_matrix_has_a_square_for_each_element(device, tensor_format):
    a = sparse_array((7, 10))
    marked = is_marked(tensor_on(device, a, tensor_format).draw_raw(size=102))
    np.testing.assert_array_equal(marked[5::10, 5::10], a != 0)


def test_a_large_matrix_loses_no_element():
    n = 10**9
    a = scipy.sparse.coo_array(([1, 1, 1, 1], ([0, 1, n // 2, n - 1], [0, 1, n - 1, 0])), shape=(n, n))
    image = tensor_on("cpu", a).draw_raw(size=102)
    assert np.argwhere(is_marked(image)).tolist() == [[0, 0], [50, 99], [99, 0]]
    assert sum(image.getpixel((1, 1))) < sum(image.getpixel((1, 100)))


@pytest.mark.parametrize("shape", [(5,), (4, 6), (2, 3, 4)])
def test_contents_and_storage(device, tmp_path, shape):
    a = sparse_array(shape, density=0.5)
    for method in ("draw", "draw_storage", "draw_raw"):
        image = getattr(tensor_on(device, a, Named.CSFd(a.ndim)), method)(tmp_path / "a.png")
        np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), image)
        assert is_marked(image).any()
        assert not is_marked(getattr(tensor_on(device, 0 * a, Named.CSFd(a.ndim)), method)()).any()


def test_an_animation_and_mistakes(tmp_path):
    tensor = tensor_on("cpu", sparse_array((20, 20, 20)), Named.COOd(3))
    tensor.animate(tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames == 36
    assert tensor.animate()._repr_html_().startswith('<img src="data:image/gif')
    with pytest.raises(ValueError, match="try draw_raw"):
        tensor.draw()
    with pytest.raises(ValueError, match="expected three axes"):
        tensor_on("cpu", np.eye(2)).animate()
