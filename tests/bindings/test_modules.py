"""The real modules, as far as they go without a GPU."""

import ctypes
import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import qmc

import gnomon
from gnomon.bindings.generate.rules import MODULES

ROOT = Path(__file__).parents[2]
TOOLKIT = ["cublas", "cublasLt", "cufft", "curand", "cusolver", "cusolverDn", "cusolverSp", "cusparse"]
needs_libclang = pytest.mark.skipif(not importlib.util.find_spec("clang"), reason="no libclang")


def run(*arguments, **variables):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@needs_libclang
def test_the_build_generated_the_toolkits_modules():
    try:
        gnomon._core.NativeLibrary("cublas")
    except (gnomon.DeviceError, gnomon.LibraryError) as error:
        pytest.skip(str(error))
    assert all(callable(getattr(gnomon.bindings, name).check_status) for name in TOOLKIT)


def test_each_rules_file_has_a_module_and_a_library():
    for name in MODULES:
        assert Path(gnomon.bindings.__file__).parent.joinpath(*name.split(".")).with_suffix(".py").exists()
        assert name.partition(".")[0] in gnomon.bindings._MODULES
    with pytest.raises(ValueError, match="must be one of") as caught:
        gnomon._core.NativeLibrary("cublaslt")
    assert sorted(str(caught.value).partition("one of ")[2].split(", ")) == MODULES


@pytest.mark.parametrize(
    ("names", "least"), [(TOOLKIT, 450), (["cusolverMp"], 40), (["nvpl.blas"], 25)], ids=["toolkit", "mp", "cblas"]
)
def test_names_and_arguments_are_those_of_nvmath(names, least):
    peers = ROOT / "build/peers"
    if not (peers / "nvmath").exists() and not importlib.util.find_spec("nvmath"):
        pytest.skip("no nvmath-python")
    for name in names:
        pytest.importorskip(f"gnomon.bindings.{name}", exc_type=gnomon.bindings.NotGeneratedError)
    status, words = run(ROOT / "tools/bindings_coverage.py", "--peer", peers, *names)
    assert status == 0, words
    assert int(re.search(rf"`{names[0]}` \| (\d+) of", words)[1]) > least


def test_importing_opens_no_library_and_a_missing_one_says_what_to_install(bound):
    bound("cufft")
    code = f"""
import importlib, gnomon
for name in {MODULES}:
    try:
        importlib.import_module("gnomon.bindings." + name)
    except gnomon.bindings.NotGeneratedError:
        pass
maps = open("/proc/self/maps").read()
assert not any(name in maps for name in ("libcu", "libnv", "fftw", "libclang", "libscipy_openblas.so")), maps
gnomon.bindings.cufft.get_version()
"""
    _, words = run("-c", code, GNOMON_CUFFT_LIBRARY="/no/such/file.so")
    assert re.search(r"LibraryError: cuFFT cannot be used .* pip install nvidia-cufft", words), words


@needs_libclang
def test_one_command_adds_a_library_and_its_version_must_be_that_of_the_headers(bound, tmp_path):
    bound("curand")
    folder = {"GNOMON_BINDINGS_DIR": str(tmp_path)}
    headers = tmp_path / "include"
    headers.mkdir()
    (headers / "curand.h").write_text("""
        typedef enum { CURAND_STATUS_SUCCESS } curandStatus_t;
        extern "C" curandStatus_t curandGetVersion(int* version), curandFromTheFuture(int x);""")
    assert run("-m", "gnomon.bindings.generate", "curand", "-I", headers, **folder)[0] == 0
    assert "def from_the_future(x: " in (tmp_path / "curand.pyi").read_text()
    code = "from gnomon.bindings import curand; assert curand.get_version() > 10000; curand.from_the_future(1)"
    assert re.search(r"has no curandFromTheFuture\. .* --upgrade nvidia-curand", run("-c", code, **folder)[1])

    table = tmp_path / "_tables/curand.json"
    table.write_text(json.dumps(json.loads(table.read_text()) | {"version": [1, 0]}))
    assert re.search(r"headers of version 1\.0, but .* is version 10\..*generate curand", run("-c", code, **folder)[1])


def test_a_module_that_is_not_generated_names_the_command(monkeypatch, tmp_path):
    from gnomon.bindings import _library

    monkeypatch.setattr(_library, "__file__", str(tmp_path / "_library.py"))
    monkeypatch.delenv("GNOMON_BINDINGS_DIR", raising=False)
    with pytest.raises(ImportError, match=r"pip install cutensor-cu13 && .* -m gnomon\.bindings\.generate cutensor"):
        _library.read_table("cutensor")
    (tmp_path / "_tables").mkdir()
    (tmp_path / "_tables/cutensor.json").write_text("{")
    with pytest.raises(ImportError, match="is damaged"):
        _library.read_table("cutensor")


def test_without_libclang_the_builds_step_succeeds_and_a_named_module_fails(tmp_path):
    (tmp_path / "clang.py").write_text("raise ImportError")
    command = ("-m", "gnomon.bindings.generate", "--output", tmp_path)
    hidden = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    status, words = run(*command, **hidden)
    assert (status, words.count("libclang is missing: pip install libclang")) == (0, len(MODULES))
    assert run(*command, "cufft", **hidden)[0] == 1


def test_a_name_that_the_headers_lack_says_what_to_install(bound):
    with pytest.raises(AttributeError, match=r"no attribute 'later'.*--upgrade nvidia-cufft"):
        _ = bound("cufft").later


@pytest.mark.parametrize("name", ["cublas", "cublasLt", "cudss", "cufft", "curand", "cusolver", "cusparse"])
def test_the_version_is_the_one_that_the_loader_saw(bound, name):
    parts = [bound(name).get_property(part) for part in gnomon.LibraryPropertyType]
    assert ".".join(map(str, parts)) == gnomon._core.NativeLibrary(name).version


@pytest.mark.parametrize(
    ("name", "call", "error", "status"),
    [
        ("cublas", lambda m: m.set_stream(0, 0), "cuBLASError", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("cublasLt", lambda m: m.get_property(99), "cuBLASLtError", "CUBLAS_STATUS_INVALID_VALUE"),
        ("cudss", lambda m: m.get_property(99), "cuDSSError", "CUDSS_STATUS_"),
        ("cufft", lambda m: m.get_property(99), "cuFFTError", "CUFFT_INVALID_"),
        ("curand", lambda m: m.create_generator_host(12345), "cuRANDError", "CURAND_STATUS_TYPE_ERROR"),
        ("cusolverDn", lambda m: m.irs_params_get_max_iters(0), "cuSOLVERError", "CUSOLVER_STATUS_IRS_PARAMS_NOT_INIT"),
        ("cusparse", lambda m: m.create_dn_vec(-1, 0, 0), "cuSPARSEError", "CUSPARSE_STATUS_INVALID_VALUE"),
    ],
)
def test_a_failure_raises_the_librarys_exception(bound, name, call, error, status):
    module = bound(name)
    with pytest.raises(getattr(module, error), match=f"failed: {status}") as caught:
        call(module)
    assert isinstance(caught.value, gnomon.LibraryError)
    assert type(caught.value).__name__ == error


def test_an_extension_can_call_a_function_by_its_address(bound):
    cufft = bound("cufft")
    assert cufft.address_of("get_version") == cufft.address_of("cufftGetVersion")
    version = ctypes.c_int()
    assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(cufft.address_of("get_version"))(ctypes.byref(version)) == 0
    assert version.value == cufft.get_version()


def test_a_name_in_c_means_the_version_that_the_header_gives_it(bound):
    cublas = bound("cublas")
    assert cublas.address_of("cublasDgemm") == cublas.address_of("cublasDgemm_v2") == cublas.address_of("dgemm")
    assert cublas.address_of("cublasDgemm_64") == cublas.address_of("dgemm_64")


def test_the_collectives_of_nvshmem_have_their_status_checked(bound):
    bound("nvshmem")
    functions = gnomon.bindings._library.read_table("nvshmem")["functions"]
    checked = ("barrier", "team_sync_on_stream", "broadcastmem", "float_sum_reduce_on_stream", "cumodule_init")
    assert {functions[name]["result"] for name in checked} == {"status"}
    assert {functions[name]["result"] for name in ("init_status", "team_my_pe", "int_g")} == {"int32"}


def test_each_attribute_of_cublaslt_has_the_size_that_the_library_wants(bound):
    lt = bound("cublasLt")
    layout, preference = lt.matrix_layout_create(0, 3, 4, 5), lt.matmul_preference_create()
    product = lt.matmul_desc_create(bound("cublas").ComputeType.COMPUTE_32F, 0)
    sizes = {}
    for described, kind in ((layout, "matrix_layout"), (product, "matmul_desc"), (preference, "matmul_preference")):
        for attribute in getattr(lt, f"{kind.title().replace('_', '')}Attribute"):
            size = np.zeros(1, np.uint64)
            getattr(lt, f"{kind}_get_attribute")(described, attribute, 0, 0, size.ctypes.data)
            sizes[kind, attribute.name] = size[0] == getattr(lt, f"get_{kind}_attribute_dtype")(attribute)().itemsize
        getattr(lt, f"{kind}_destroy")(described)
    assert len(sizes) > 40
    assert [key for key, agrees in sizes.items() if not agrees] == []


def test_structures_share_their_memory(bound):
    results = bound("cublasLt").MatmulHeuristicResult(3)
    results[1].workspace_size = 7
    assert results.workspace_size.tolist() == [0, 7, 0]
    assert type(results).from_ptr(results.ptr + 96).workspace_size == 7
    assert (results[2].ptr - results.ptr, len(results[1:])) == (2 * 96, 2)


def test_curand_on_the_host_gives_sobols_points(bound):
    curand = bound("curand")
    generator = curand.create_generator_host(curand.RngType.QUASI_SOBOL32)
    curand.set_quasi_random_generator_dimensions(generator, 3)
    points = np.empty((3, 64), np.uint32)
    curand.generate(generator, points.ctypes.data, points.size)
    curand.destroy_generator(generator)
    expected = qmc.Sobol(3, scramble=False).random(64).T
    np.testing.assert_array_equal(points / 2**32, expected)
    vectors = curand.get_direction_vectors32(curand.DirectionVectorSet.DIRECTION_VECTORS_32_JOEKUO6, 3)
    np.testing.assert_array_equal(vectors[:, :2] / 2**32, expected[:, [1, 3]])


def test_cblas(bound):
    blas = bound("nvpl.blas")
    a, b, c = np.random.default_rng(0).normal(size=(3, 5, 5))
    expected = 2 * a @ b.T - c
    operands = (a.ctypes.data, 5, b.ctypes.data, 5, -1, c.ctypes.data, 5)
    blas.dgemm(blas.ORDER.RowMajor, blas.TRANSPOSE.NoTrans, blas.TRANSPOSE.Trans, 5, 5, 5, 2, *operands)
    np.testing.assert_allclose(c, expected, atol=1e-13)


@pytest.mark.parametrize(("precision", "dtype"), [(32, np.complex64), (64, np.complex128)])
def test_fftw(bound, precision, dtype):
    fft = bound("nvpl.fft")
    x = np.random.default_rng(0).normal(size=(2, 12)).astype(dtype)
    y = np.empty_like(x)
    layout = (1, [12], 2, x.ctypes.data, (), 1, 12, y.ctypes.data, (), 1, 12)
    plan = fft.plan_many(precision, fft.Kind.C2C, fft.Sign.FORWARD, *layout, fft.PlannerFlags.ESTIMATE)
    fft.execute(plan, x.ctypes.data, y.ctypes.data, fft.Sign.FORWARD)
    np.testing.assert_allclose(y, np.fft.fft(x), atol=100 * np.finfo(dtype).eps)
    with pytest.raises(fft.FFTWUnaligned):
        fft.execute(plan, x.ctypes.data + 8, y.ctypes.data, fft.Sign.FORWARD)
    fft.destroy(plan)
    with pytest.raises(ValueError, match="was destroyed"):
        fft.execute(plan, x.ctypes.data, y.ctypes.data, fft.Sign.FORWARD)


@pytest.mark.parametrize("name", ["cublasMp", "cufftMp", "cutensor", "mathdx", "nvshmem"])
def test_a_library_that_no_plan_uses_reports_its_version(bound, name):
    module = bound(name)
    major, minor, patch = map(int, gnomon._core.NativeLibrary(name).version.split("."))
    if name == "nvshmem":
        assert module.vendor_get_version_info() == (major, minor, patch)
    else:
        assert module.get_version() in [major * unit + minor * 100 + patch for unit in (1000, 10000)]


def test_cutensor_has_its_compute_descriptors(bound):
    described = bound("cutensor").ComputeDesc
    assert len({0, described.COMPUTE_32F(), described.COMPUTE_64F()}) == 3


def test_mathdx_fills_a_buffer(bound):
    dx = bound("mathdx")
    handle, operator = dx.cufftdx_create_descriptor(), dx.CufftdxOperatorType
    choices = {
        "API": dx.CufftdxApi.LMEM,
        "EXECUTION": dx.CommondxExecution.BLOCK,
        "PRECISION": dx.CommondxPrecision.F32,
    }
    for name, value in (
        choices | {"TYPE": 0, "DIRECTION": 0, "SIZE": 256, "SM": 800, "ELEMENTS_PER_THREAD": 8}
    ).items():
        dx.cufftdx_set_operator_int64(handle, operator[name], value)
    threads = np.zeros(3, np.int64)
    dx.cufftdx_get_trait_int64s(handle, dx.CufftdxTraitType.BLOCK_DIM, 3, threads)
    dx.cufftdx_destroy_descriptor(handle)
    assert threads[0] == 256 // 8
