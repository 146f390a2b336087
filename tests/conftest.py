"""What every Python test may use: its markers, and the `device` and `test_data` fixtures."""

import os
from pathlib import Path

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU; skipped without one, or failed under GNOMON_REQUIRE_GPU=1")
    config.addinivalue_line("markers", "large: needs 64 GB and the machine to itself; runs under GNOMON_TEST_LARGE=1")
    config.addinivalue_line("markers", "ranks: starts several processes, which are slow beside other tests")
    config.addinivalue_line("markers", "toolkit: compiles for a GPU, so it is skipped in a build without CUDA")


def has_toolkit():
    from gnomon import DeviceError, _core

    try:
        _core.compile_kernel("__global__ void nothing() {}", "nothing", 80)
    except DeviceError as error:
        if "built without CUDA" not in str(error):
            raise
        return False
    return True


def pytest_runtest_setup(item):
    if item.get_closest_marker("large") and os.environ.get("GNOMON_TEST_LARGE") != "1":
        pytest.skip("GNOMON_TEST_LARGE is not 1")
    if item.get_closest_marker("toolkit") and not has_toolkit() and os.environ.get("GNOMON_REQUIRE_GPU") != "1":
        pytest.skip("Gnomon was built without CUDA")
    if item.get_closest_marker("gpu") is None:
        return
    # Imported here so that the program's tests on the CPU run without the Python package.
    import gnomon

    if gnomon.gpu_count() > 0:
        return
    if os.environ.get("GNOMON_REQUIRE_GPU") == "1":
        pytest.fail("no GPU, but GNOMON_REQUIRE_GPU=1", pytrace=False)
    pytest.skip("no GPU")


# The session scope lets Hypothesis tests and wider fixtures use these.
@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def test_data():
    """The folder of other people's data files, which stay out of the repository."""
    folder = os.environ.get("GNOMON_TEST_DATA")
    if not folder:
        pytest.skip("GNOMON_TEST_DATA is not set")
    if not Path(folder).is_dir():
        pytest.fail(f"GNOMON_TEST_DATA is {folder}, which is not a folder", pytrace=False)
    return Path(folder)
