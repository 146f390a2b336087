"""gnomon.device.Matmul: its traits, its kernels as they link without a GPU, and their results on one."""

import numpy as np
import pytest
from kernels import keeps_to_registers, link

from gnomon import device
from gnomon.device import Matmul, axpby, clear, copy, copy_fragment, copy_wait, make_fragment_like, make_tensor

cuda = pytest.importorskip("numba.cuda")
types = cuda.types

ROWS = ("row_major",) * 3
MIXED = (np.float16, np.float16, np.float32)
HOPPER = device.ComputeCapability(9, 0, "a")


def matmul(size=(32, 16, 24), precision=np.float32, data_type="real", **options):
    orders = {} if "transpose_mode" in options else {"arrangement": ROWS}
    return Matmul(size, precision, data_type, **{"sm": HOPPER} | orders | options)


def random_matrix(rng, mm, operand, shape=None):
    dtype, shape = np.dtype(getattr(mm, f"{operand}_value_type")), shape or mm.shapes[operand]
    values = (
        rng.integers(0, 4, shape) - (dtype.kind != "u") + (1j * rng.integers(-2, 3, shape) if dtype.kind == "c" else 0)
    )
    return np.asarray(values.astype(dtype), order="C" if mm.is_row_major[operand] else "F")


def product(a, b):
    return a.astype(np.complex128) @ b.astype(np.complex128)


def in_shared_memory(mm, is_dynamic=False):
    """c = 2 a b + 3 c, on plain arrays."""
    lda, ldb, ldc = mm.leading_dimension
    size_a, size_b, size_c = mm.a_size, mm.b_size, mm.c_size
    of_a, of_b, of_c = (getattr(mm, f"get_layout_gmem_{name}")(mm.lines_of(name)[1]) for name in "abc")

    def kernel(a, b, c):
        left = cuda.shared.array(size_a, mm.a_value_type, alignment=16)
        right = cuda.shared.array(size_b, mm.b_value_type, alignment=16)
        sums = cuda.shared.array(size_c, mm.c_value_type, alignment=16)
        copy(make_tensor(a, of_a), make_tensor(left, mm.get_layout_smem_a()))
        copy(make_tensor(b, of_b), make_tensor(right, mm.get_layout_smem_b()))
        copy(make_tensor(c, of_c), make_tensor(sums, mm.get_layout_smem_c()))
        copy_wait()
        if is_dynamic:
            mm.execute(2, left, lda, right, ldb, 3, sums, ldc)
        else:
            mm.execute(2, left, right, 3, sums)
        cuda.syncthreads()
        copy(make_tensor(sums, mm.get_layout_smem_c()), make_tensor(c, of_c))

    return kernel


def in_registers(mm):
    """The same for a c of any type, with every use of fragments. Then c[i, j] gains 100 i + j."""
    layout_a, layout_b = mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b()
    held = mm.suggest_layout_rmem_c().cosize

    def kernel(a, b, c, ldc):
        shared = cuda.shared.array(0, mm.a_value_type, alignment=16)
        left, right = make_tensor(shared, layout_a), make_tensor(shared[layout_a.cosize :], layout_b)
        clear(left)
        cuda.syncthreads()
        copy(make_tensor(a, mm.get_layout_gmem_a()), left, alignment=16)
        copy(make_tensor(b, mm.get_layout_gmem_b()), right)
        copy_wait()
        sums = mm.get_accumulator()
        mm.execute(left, right, sums)
        again = make_tensor(cuda.local.array(held, mm.c_value_type), mm.suggest_layout_rmem_c())
        clear(again)
        mm.execute(left, right, again)

        result = make_tensor(c, mm.get_layout_gmem_c(ldc))
        fragment = sums.make_partition_and_copy(result)
        axpby(1, sums.get_results(), 3, fragment)
        axpby(1.0, again, np.float32(1), fragment)
        places = make_fragment_like(fragment, np.int32)
        for i in range(places.layout.size):
            if sums.is_thread_active() and (not sums.is_predicated() or sums.is_index_in_bounds(i)):
                row, column = sums.map_fragment_index(i)
                places[i] = 100 * row + column
        axpby(1, places, 1, fragment)
        copy_fragment(fragment, result)

    return kernel


def pipelined(mm):
    """c = a[:, :, 0] b[:, :, 1] + a[:, :, 1] b[:, :, 0]"""
    m, n, _ = mm.size

    def kernel(pipeline, c):
        shared = cuda.shared.array(0, np.byte, alignment=pipeline.buffer_alignment)
        row, column = cuda.blockIdx.x, cuda.blockIdx.y
        tile = pipeline.get_tile(shared, row, (column, 1))
        sums = tile.get_accumulator()
        tile.execute(sums)
        pipeline.reset_tile(tile, (row, np.int32(1)), column)
        tile.execute(sums)
        sums.finish_accumulation()
        sums.partition_and_copy(
            sums.get_results(), make_tensor(c[row * m :, column * n :], mm.get_layout_gmem_c(c.shape[1]))
        )
        tile._del()

    return kernel


def test_traits_follow_the_arguments():
    mm = matmul((8, 16, 4), MIXED, "complex", transpose_mode=("transposed", "non_transposed"), block_dim=(32, 2, 1))
    assert (mm.a_dim, mm.b_dim, mm.c_dim) == ((4, 8), (4, 16), (8, 16))
    assert (mm.a_value_type, mm.c_value_type) == (device.complex32, device.complex64)
    assert (mm.leading_dimension, mm.alignment, mm.block_size) == ((4, 4, 8), (4, 4, 8), 64)
    assert (mm.a_size, mm.b_size, mm.c_size) == (32, 64, 128)
    assert mm.get_shared_storage_size() == 4 * 96 + 8 * 128
    assert mm.get_shared_storage_size(5, 5, 9) == 4 * 120 + 8 * 144
    assert mm.get_shared_storage_size_ab(mm.get_layout_smem_a(), mm.suggest_layout_smem_b()) == 4 * 96
    assert mm.get_layout_rmem_c().size * mm.block_size >= 128
    assert matmul((64, 64, 64), np.float16, leading_dimension="suggested").leading_dimension == (72, 72, 72)
    with pytest.raises(AttributeError, match="cannot be changed"):
        mm.size = (1, 1, 1)


def test_shared_storage_keeps_each_alignment():
    total = device.SharedStorageCalc()
    total.add(1, 3)
    total.add(16, 2, 5)
    total.add(4, 4, matmul().get_layout_smem_c())
    assert total.get() == 28 + 4 * 32 * 16


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (4, 4)}, "size is .*expected 3 values"),
        ({"size": (4, 0, 4)}, r"size\[1\] is 0"),
        ({"size": (1, 1, 1 << 40)}, "extents up to 32768"),
        ({"size": (128, 128, 256)}, "take 262144 bytes, but a block of sm 9.0a has at most 232448"),
        ({"size": (256, 256, 8), "block_size": 64}, "1024 sums; the most is 512"),
        ({"precision": (np.int8, np.int8, np.float32)}, "three integer or three floating-point"),
        ({"precision": np.int8, "data_type": "complex"}, "precision is"),
        ({"arrangement": None}, "either arrangement or transpose_mode"),
        ({"arrangement": ("row_major", "C", "row_major")}, "arrangement is 'C'"),
        ({"block_size": 16}, "16 threads; expected 32 to 1024"),
        ({"block_size": 64, "block_dim": (64, 1, 1)}, "not both"),
        ({"leading_dimension": (24, 15, 16)}, "leading_dimension.b is 15; expected at least 16"),
        ({"alignment": (2, 4, 4)}, "alignment.a is 2"),
        ({"execution": "Thread"}, "expected 'Block'"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        matmul(**options)


def test_a_pipeline_that_cannot_run_is_refused():
    with pytest.raises(ValueError, match="with_pipeline=True"):
        matmul().suggest_device_pipeline(2, None, None)
    with pytest.raises(ValueError, match=r"9 stages take .* at most 232448"):
        matmul((128, 128, 64), MIXED, with_pipeline=True).suggest_device_pipeline(9, None, None)


@pytest.mark.toolkit
def test_fragments_stay_in_registers():
    half, mm = types.float16[:, :], matmul((32, 32, 32), MIXED)
    ptx = link(in_registers(mm), half, half, types.float64[:, :], types.int64).ptx()
    assert "mma.sync" in ptx
    assert keeps_to_registers(ptx)


@pytest.mark.toolkit
def test_a_pipeline_on_hopper_uses_its_instructions():
    from gnomon.device._pipeline import PipelineShape
    from gnomon.device._pipeline_kernel import DevicePipelineType

    mm = matmul((64, 64, 32), MIXED, with_pipeline=True)
    ptx = link(pipelined(mm), DevicePipelineType(PipelineShape(mm, 2)), types.float32[:, :], cc=(9, 0, "a")).ptx()
    assert "wgmma.mma_async" in ptx
    assert "cp.async.bulk.tensor" in ptx
    assert keeps_to_registers(ptx)


def test_a_misuse_in_a_kernel_is_named():
    mm, other = matmul(), matmul(block_size=64)

    def wrong_memory(x):
        mm.execute(make_tensor(x, mm.get_layout_gmem_a()), x, mm.get_accumulator())

    def wrong_shape(x):
        copy(make_tensor(x, mm.get_layout_gmem_a()), make_tensor(x, mm.get_layout_smem_b()))

    def wrong_sums(x):
        mm.execute(x, x, other.get_accumulator())

    def complex_scale(x):
        mm.execute(1j, x, x, 0, x)

    for kernel, message in [
        (wrong_memory, "expected a tensor in shared memory"),
        (wrong_shape, r"shapes are \(32, 24\) and \(24, 16\)"),
        (wrong_sums, "shares out its sums differently"),
        (complex_scale, "alpha is complex128"),
    ]:
        with pytest.raises(Exception, match=message):
            link(kernel, types.float32[:])


@pytest.mark.toolkit
@pytest.mark.parametrize(
    ("api", "tensors"),
    [("dynamic_leading_dimensions", None), ("tensors", ("smem_a", "suggested_smem_b", "suggested_rmem_c"))],
)
def test_execute_compiles_by_itself(api, tensors):
    code, symbol = device.compile_blas_execute(matmul(), ("lto", (8, 0)), api, tensors)
    assert len(code.data) > 1000
    assert symbol.startswith("gnomon_matmul_execute")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": np.float16, "size": (33, 17, 19), "block_size": 100, "leading_dimension": (21, 17, 20)},
        {"precision": MIXED, "size": (64, 64, 64), "leading_dimension": "suggested", "alignment": device.MAX_ALIGNMENT},
        {"precision": np.float64, "arrangement": ("col_major", "row_major", "col_major"), "block_dim": (16, 2, 3)},
        {"precision": (np.int8, np.uint8, np.int32), "arrangement": ("row_major", "col_major", "row_major")},
        {"precision": np.int64},
        {"data_type": "complex", "transpose_mode": ("conj_transposed", "transposed")},
        {"data_type": "complex", "precision": np.float64, "transpose_mode": ("non_transposed", "conj_transposed")},
    ],
    ids=str,
)
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_product_in_shared_memory_agrees_with_numpy(options, is_dynamic):
    mm, rng = matmul(sm=None, **options), np.random.default_rng(0)
    a, b, c = (random_matrix(rng, mm, operand) for operand in "abc")
    result = cuda.to_device(c)
    cuda.jit(in_shared_memory(mm, is_dynamic))[1, mm.block_dim](cuda.to_device(a), cuda.to_device(b), result)
    modes = mm.transpose_mode or ("", "")
    left, right = (matrix.conj() if "conj" in mode else matrix for matrix, mode in zip((a, b), modes, strict=True))
    np.testing.assert_array_equal(result.copy_to_host(), 2 * product(left, right) + 3 * c)


@pytest.mark.gpu
def test_integer_sums_take_a_fractional_scale():
    mm = matmul((16, 16, 32), (np.int8, np.int8, np.int32), sm=None)

    @cuda.jit
    def kernel(c):
        ones = cuda.shared.array(512, np.int8)
        for i in range(cuda.threadIdx.x, 512, 32):
            ones[i] = 1
        sums = cuda.shared.array(256, np.float32)
        cuda.syncthreads()
        mm.execute(0.125, ones, ones, 0, make_tensor(sums, mm.get_layout_smem_c()))
        cuda.syncthreads()
        c[cuda.threadIdx.x] = sums[cuda.threadIdx.x]

    c = np.zeros(32, np.float32)
    kernel[1, mm.block_dim](c)
    assert (c == 4).all()


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("options", "spare_threads"),
    [
        ({"precision": MIXED, "size": (64, 64, 32)}, 0),
        ({"precision": np.float16, "size": (23, 41, 17), "block_size": 96}, 50),
        ({"precision": np.float64, "arrangement": ("col_major", "col_major", "row_major")}, 32),
    ],
    ids=str,
)
def test_a_product_in_registers_agrees_with_numpy(options, spare_threads):
    mm, rng = matmul(sm=None, **options), np.random.default_rng(1)
    (m, n), a, b = mm.c_dim, random_matrix(rng, mm, "a"), random_matrix(rng, mm, "b")
    c = rng.integers(-9, 9, (m, n + 3)).astype(np.float64)
    result = cuda.to_device(c)
    shared = mm.get_shared_storage_size_ab(mm.suggest_layout_smem_a(), mm.suggest_layout_smem_b())
    launch = cuda.jit(in_registers(mm))[1, mm.block_size + spare_threads, 0, shared]
    launch(cuda.to_device(a), cuda.to_device(b), result, n + 3)
    c[:, :n] = 2 * product(a, b).real + 3 * c[:, :n] + np.add.outer(100 * np.arange(m), np.arange(n))
    np.testing.assert_array_equal(result.copy_to_host(), c)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options",
    [
        {"size": (128, 128, 32), "precision": MIXED, "block_size": 128},
        {"size": (64, 128, 64), "precision": np.float16, "arrangement": ("col_major", "col_major", "row_major")},
        {
            "size": (64, 64, 64),
            "precision": (np.int8, np.int8, np.int32),
            "arrangement": ("row_major", "col_major", "row_major"),
        },
        {"size": (32, 48, 8), "precision": np.float64},
        {"size": (16, 16, 8), "data_type": "complex"},
    ],
    ids=str,
)
def test_a_pipeline_agrees_with_numpy(options):
    cupy = pytest.importorskip("cupy")
    mm, rng = matmul(sm=None, with_pipeline=True, **options), np.random.default_rng(2)
    rows, columns, terms = 2 * mm.size[0], 3 * mm.size[1], 208
    a, b = (
        [random_matrix(rng, mm, name, shape) for _ in range(2)]
        for name, shape in [("a", (rows, terms)), ("b", (terms, columns))]
    )

    def batch(members, name):
        lines = cupy.asarray(np.array([member if mm.is_row_major[name] else member.T for member in members]))
        return lines.transpose((1, 2, 0) if mm.is_row_major[name] else (2, 1, 0))

    pipeline = mm.suggest_device_pipeline(3, batch(a, "a"), batch(b, "b"))
    c = cuda.device_array((rows, columns), np.dtype(mm.c_value_type))
    kernel = cuda.jit(pipelined(mm), extensions=device.pipeline_extensions, launch_bounds=mm.block_size)
    kernel = device.allow_shared_memory(kernel, pipeline.buffer_size, pipeline, c)
    kernel[(2, 3), pipeline.block_dim, 0, pipeline.buffer_size](pipeline, c)
    np.testing.assert_array_equal(c.copy_to_host(), product(a[0], b[1]) + product(a[1], b[0]))

    with pytest.raises(ValueError, match="expected an array on a GPU"):
        mm.suggest_device_pipeline(2, a[0], b[0])
    with pytest.raises(TypeError, match="a is bool"):
        mm.suggest_device_pipeline(2, cupy.zeros((8, 8), bool), batch(b, "b"))
