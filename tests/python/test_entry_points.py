"""What importing the package does, and the program that it holds."""

import os
import subprocess
import sys

import numpy as np
import pytest

import gnomon


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=False, **options)


def test_a_family_is_imported_when_it_is_first_named():
    script = """import sys, gnomon
assert not {"gnomon.fft", "gnomon.linalg", "gnomon.sparse"} & set(sys.modules)
assert gnomon.sparse.advanced.direct_solver and "gnomon.sparse" in sys.modules
assert "tensor" in dir(gnomon) and not hasattr(gnomon, "absent")
from gnomon import *
assert fft.rfft"""
    done = python("-c", script)
    assert done.returncode == 0, done.stderr


def test_the_package_runs_the_program(tmp_path):
    assert python("-m", "gnomon", "--version", text=True).stdout == f"gnomon {gnomon.__version__}\n"
    samples, name = np.arange(6.0), os.fsdecode(b"not \xff text.npy")
    np.save(tmp_path / name, samples)
    assert python("-m", "gnomon", "fft", name, "-o", "out.npy", cwd=tmp_path).returncode == 0
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), np.fft.fft(samples), atol=1e-14)
    refused = python("-m", "gnomon", "fft", text=True)
    assert refused.returncode == 2
    assert refused.stderr.startswith("gnomon: error: ")


def test_libraries_are_found_where_pip_was_told_to_put_them(tmp_path):
    package = pytest.importorskip("scipy_openblas32")
    (tmp_path / "scipy_openblas32").symlink_to(os.path.dirname(package.__file__))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = python("-c", "import gnomon; gnomon.show_config()", text=True, env=environment)
    assert str(tmp_path / "scipy_openblas32" / "lib") in done.stdout, done.stdout + done.stderr
