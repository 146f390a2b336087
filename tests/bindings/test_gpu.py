"""Each library's main work, through the bindings alone and against NumPy. CuPy only holds the memory."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
import scipy.stats

from gnomon import CudaDataType

pytestmark = pytest.mark.gpu
FLOAT16, FLOAT32, FLOAT64 = CudaDataType.CUDA_R_16F, CudaDataType.CUDA_R_32F, CudaDataType.CUDA_R_64F
INT32 = CudaDataType.CUDA_R_32I


class Memory:
    """Gives addresses, and keeps their arrays until the test ends."""

    def __init__(self):
        self._cupy = pytest.importorskip("cupy")
        self._arrays = {}

    def host(self, value, dtype):
        array = np.array(value, dtype)
        self._arrays[array.ctypes.data] = array
        return array.ctypes.data

    def device(self, values):
        array = self._cupy.asarray(np.ascontiguousarray(values))
        self._arrays[array.data.ptr] = array
        return array.data.ptr

    def scratch(self, size):
        return self.device(np.zeros(max(size, 1), np.uint8))

    def __getitem__(self, address):
        self._cupy.cuda.runtime.deviceSynchronize()
        return self._cupy.asnumpy(self._arrays[address])


@pytest.fixture
def memory():
    return Memory()


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def sparse_matrix(size):
    return scipy.sparse.csr_array(normal(size, size) * (normal(size, size, 1)[..., 0] > 1.2) + size * np.eye(size))


def csr_arrays(memory, matrix):
    return [memory.device(part) for part in (matrix.indptr.astype("i4"), matrix.indices.astype("i4"), matrix.data)]


def test_cublas_multiplies(bound, memory):
    cublas = bound("cublas")
    a, b, c = normal(30, 20), normal(20, 10), normal(30, 10)
    alpha, beta, out = memory.host(2, "f8"), memory.host(-1, "f8"), memory.device(c.T)
    handle = cublas.create()
    # By columns, a's rows are its transpose.
    factors = (memory.device(a), 20, memory.device(b.T), 20)
    cublas.dgemm(handle, cublas.Operation.T, cublas.Operation.N, 30, 10, 20, alpha, *factors, beta, out, 30)
    np.testing.assert_allclose(memory[out].T, 2 * a @ b - c, atol=1e-13)
    with pytest.raises(cublas.cuBLASError, match="CUBLAS_STATUS_INVALID_VALUE"):
        cublas.dgemm(handle, 0, 0, -1, 10, 20, alpha, *factors, beta, out, 30)
    cublas.destroy(handle)


def test_cublas_takes_groups_as_sequences(bound, memory):
    cublas = bound("cublas")
    sizes = [3, 5]
    a, b = [normal(n, n) for n in sizes], [normal(n, n, 1)[..., 0] for n in sizes]
    outs = [memory.device(np.zeros((n, n))) for n in sizes]
    left, right = (memory.device([memory.device(matrix) for matrix in factor]) for factor in (b, a))
    handle = cublas.create()
    shapes, plain = (sizes, sizes, sizes), [cublas.Operation.N] * 2
    operands = (left, sizes, right, sizes, [0, 0], memory.device(outs), sizes)
    cublas.dgemm_grouped_batched(handle, plain, plain, *shapes, [1, 0.5], *operands, 2, [1, 1])
    np.testing.assert_allclose(memory[outs[0]], a[0] @ b[0], atol=1e-13)
    np.testing.assert_allclose(memory[outs[1]], a[1] @ b[1] / 2, atol=1e-13)
    cublas.destroy(handle)


def test_cublaslt_multiplies_with_an_epilog(bound, memory):
    lt, compute = bound("cublasLt"), bound("cublas").ComputeType.COMPUTE_32F
    a, b, bias = (normal(*shape).astype("f4") for shape in ((64, 32), (32, 16), (64,)))
    handle, product, preference = lt.create(), lt.matmul_desc_create(compute, FLOAT32), lt.matmul_preference_create()
    for name, value in (("EPILOGUE", lt.Epilogue.RELU_BIAS), ("BIAS_POINTER", memory.device(bias))):
        attribute = lt.MatmulDescAttribute[name]
        dtype = lt.get_matmul_desc_attribute_dtype(attribute)
        lt.matmul_desc_set_attribute(product, attribute, memory.host(value, dtype), dtype().itemsize)
    of_a, of_b, of_d = (lt.matrix_layout_create(FLOAT32, m, n, m) for m, n in ((64, 32), (32, 16), (64, 16)))
    found, count = lt.MatmulHeuristicResult(4), memory.host(0, "i4")
    lt.matmul_algo_get_heuristic(handle, product, of_a, of_b, of_d, of_d, preference, 4, found.ptr, count)
    assert memory[count] > 0
    assert (found[0].state, found[0].workspace_size) == (0, 0)
    out = memory.device(np.zeros((16, 64), "f4"))
    factors = (memory.host(1, "f4"), memory.device(a.T), of_a, memory.device(b.T), of_b)
    lt.matmul(handle, product, *factors, memory.host(0, "f4"), out, of_d, out, of_d, found.ptr, 0, 0, 0)
    np.testing.assert_allclose(memory[out].T, np.maximum(a @ b + bias[:, None], 0), atol=1e-5)

    chosen = memory.host(-1, "i4")
    lt.matmul_algo_config_get_attribute(found.ptr, lt.MatmulAlgoConfigAttribute.ID, chosen, 4, 0)
    assert memory[chosen] in lt.matmul_algo_get_ids(handle, compute, *[FLOAT32] * 5, 200)
    for layout in (of_a, of_b, of_d):
        lt.matrix_layout_destroy(layout)
    lt.matmul_preference_destroy(preference)
    lt.matmul_desc_destroy(product)
    lt.destroy(handle)


def test_cufft_transforms(bound, memory):
    cufft = bound("cufft")
    x = normal(3, 12, 10) + 1j
    plan, data = cufft.create(), memory.device(x)
    cufft.set_auto_allocation(plan, 0)
    size = cufft.make_plan_many(plan, 2, [12, 10], (), 1, 0, (), 1, 0, cufft.Type.Z2Z, 3)
    cufft.set_work_area(plan, memory.scratch(size))
    cufft.exec_z2z(plan, data, data, -1)
    np.testing.assert_allclose(memory[data], np.fft.fft2(x), atol=1e-12)
    cufft.destroy(plan)
    with pytest.raises(cufft.cuFFTError, match="CUFFT_INVALID_PLAN"):
        cufft.exec_z2z(plan, data, data, -1)


def test_curand_draws(bound, memory):
    curand = bound("curand")
    generator, out = curand.create_generator(curand.RngType.PSEUDO_PHILOX4_32_10), memory.device(np.zeros(100_000))
    curand.set_pseudo_random_generator_seed(generator, 2**63 + 1)
    curand.generate_normal_double(generator, out, 100_000, 3.0, 0.5)
    assert scipy.stats.ks_2samp(memory[out], 3 + normal(100_000) / 2).pvalue > 1e-3
    curand.destroy_generator(generator)

    generator, out = curand.create_generator(curand.RngType.QUASI_SOBOL32), memory.device(np.zeros((2, 64), "u4"))
    curand.set_quasi_random_generator_dimensions(generator, 2)
    curand.generate(generator, out, 128)
    np.testing.assert_array_equal(memory[out].T / 2**32, scipy.stats.qmc.Sobol(2, scramble=False).random(64))
    curand.destroy_generator(generator)


def test_cusolver_finds_eigenpairs(bound, memory):
    dense, n = bound("cusolverDn"), 40
    a = normal(n, n) + normal(n, n).T
    handle, params = dense.create(), dense.create_params()
    vectors, values, info = memory.device(a), memory.device(np.zeros(n)), memory.device(np.int32([-1]))
    job = (bound("cusolver").EigMode.VECTOR, bound("cublas").FillMode.LOWER)
    problem = (handle, params, *job, n, FLOAT64, vectors, n, FLOAT64, values, FLOAT64)
    on_device, on_host = dense.xsyevd_buffer_size(*problem)
    dense.xsyevd(*problem, memory.scratch(on_device), on_device, memory.host(np.zeros(on_host), "u1"), on_host, info)
    assert memory[info] == 0
    np.testing.assert_allclose(memory[values], np.linalg.eigvalsh(a), atol=1e-12)
    np.testing.assert_allclose(a @ memory[vectors].T, memory[vectors].T * memory[values], atol=1e-12)
    dense.destroy_params(params)
    dense.destroy(handle)


def test_cusolver_refines_a_solve_from_single_precision(bound, memory):
    dense, common, n = bound("cusolverDn"), bound("cusolver"), 200
    a, b = normal(n, n) + n * np.eye(n), normal(n)
    handle, params, infos = dense.create(), dense.irs_params_create(), dense.irs_infos_create()
    dense.irs_params_set_solver_precisions(params, common.PrecType.R_64F, common.PrecType.R_32F)
    dense.irs_params_set_refinement_solver(params, common.IRSRefinement.IRS_REFINE_CLASSICAL)
    size = dense.irs_xgesv_buffer_size(handle, params, n, 1)
    x, info = memory.device(np.zeros(n)), memory.device(np.int32([-1]))
    system = (n, 1, memory.device(a.T), n, memory.device(b), n, x, n)
    steps = dense.irs_xgesv(handle, params, infos, *system, memory.scratch(size), size, info)
    assert memory[info] == 0
    assert 0 < steps == dense.irs_infos_get_niters(infos)
    np.testing.assert_allclose(memory[x], np.linalg.solve(a, b), atol=1e-15)
    dense.irs_infos_destroy(infos)
    dense.irs_params_destroy(params)
    dense.destroy(handle)


def describe_csr(cusparse, memory, matrix):
    index = cusparse.IndexType.INDEX_32I
    return cusparse.create_csr(*matrix.shape, matrix.nnz, *csr_arrays(memory, matrix), index, index, 0, FLOAT64)


def test_cusolver_solves_a_sparse_system(bound, memory):
    sparse, cusparse, n = bound("cusolverSp"), bound("cusparse"), 30
    a, b, x, singular = sparse_matrix(n), normal(n), memory.device(np.zeros(n)), memory.host(0, "i4")
    handle, described = sparse.create(), cusparse.create_mat_descr()
    starts, columns, values = csr_arrays(memory, a)
    sparse.dcsrlsvqr(handle, n, a.nnz, described, values, starts, columns, memory.device(b), 1e-12, 0, x, singular)
    assert memory[singular] == -1
    np.testing.assert_allclose(memory[x], np.linalg.solve(a.toarray(), b), atol=1e-14)
    cusparse.destroy_mat_descr(described)
    sparse.destroy(handle)


def test_cusparse_multiplies_a_vector(bound, memory):
    cusparse = bound("cusparse")
    a, x, out = sparse_matrix(50), normal(50), memory.device(np.zeros(50))
    handle, matrix = cusparse.create(), describe_csr(cusparse, memory, a)
    of_x, of_y = (cusparse.create_dn_vec(50, values, FLOAT64) for values in (memory.device(x), out))
    assert cusparse.sp_mat_get_size(matrix) == (50, 50, a.nnz)
    assert cusparse.dn_vec_get(of_y) == (50, out, FLOAT64)
    operands = (memory.host(1, "f8"), matrix, of_x, memory.host(0, "f8"), of_y)
    product = (handle, cusparse.Operation.NON_TRANSPOSE, *operands, FLOAT64, cusparse.SpMVAlg.DEFAULT)
    cusparse.sp_mv(*product, memory.scratch(cusparse.sp_mv_buffer_size(*product)))
    np.testing.assert_allclose(memory[out], a.toarray() @ x, atol=1e-12)
    cusparse.destroy_dn_vec(of_x)
    cusparse.destroy_dn_vec(of_y)
    cusparse.destroy_sp_mat(matrix)
    cusparse.destroy(handle)


def test_cusparse_takes_back_the_sizes_of_a_sparse_product(bound, memory):
    cusparse, a = bound("cusparse"), sparse_matrix(50)
    handle, work, matrix = cusparse.create(), cusparse.sp_gemm_create_descr(), describe_csr(cusparse, memory, a)
    index, starts = cusparse.IndexType.INDEX_32I, memory.device(np.zeros(51, "i4"))
    result = cusparse.create_csr(50, 50, 0, starts, 0, 0, index, index, 0, FLOAT64)
    operands = (memory.host(1, "f8"), matrix, matrix, memory.host(0, "f8"), result)
    product = (handle, 0, 0, *operands, FLOAT64, cusparse.SpGEMMAlg.ALG2, work)
    size = cusparse.sp_gemm_work_estimation(*product, 0)
    cusparse.sp_gemm_work_estimation(*product, memory.scratch(size), size)
    size = cusparse.sp_gemm_estimate_memory_buffersize3(*product, 1)
    size = cusparse.sp_gemm_estimate_memory_buffersize2(*product, 1, size, memory.scratch(size))
    cusparse.sp_gemm_compute(*product, memory.host(size, "u8"), memory.scratch(size))
    count = cusparse.sp_mat_get_size(result)[2]
    columns, values = memory.device(np.zeros(count, "i4")), memory.device(np.zeros(count))
    cusparse.csr_set_pointers(result, starts, columns, values)
    cusparse.sp_gemm_copy(*product)
    square = scipy.sparse.csr_array((memory[values], memory[columns], memory[starts]), a.shape)
    np.testing.assert_allclose(square.toarray(), a.toarray() @ a.toarray(), atol=1e-11)
    cusparse.sp_gemm_destroy_descr(work)
    cusparse.destroy_sp_mat(result)
    cusparse.destroy_sp_mat(matrix)
    cusparse.destroy(handle)


def test_cusparselt_multiplies(bound, memory):
    lt, cusparse = bound("cusparseLt"), bound("cusparse")
    m, n, k = 64, 32, 128
    # Small integers, so that the product is exact. Two of each four along k are zero.
    a, b = (np.rint(normal(m, k)) * (np.arange(k) % 4 % 3 == 0)).astype("f2"), np.rint(normal(k, n)).astype("f2")
    handle, by_rows, plain = lt.init(), cusparse.Order.ROW, cusparse.Operation.NON_TRANSPOSE
    of_a = lt.structured_descriptor_init(handle, m, k, k, 16, FLOAT16, by_rows, lt.Sparsity.SPARSITY_50_PERCENT)
    of_b, of_d = (lt.dense_descriptor_init(handle, rows, n, n, 16, FLOAT16, by_rows) for rows in (k, m))
    product = lt.matmul_descriptor_init(handle, plain, plain, of_a, of_b, of_d, of_d, lt.ComputeType.COMPUTE_32F)
    selection = lt.matmul_alg_selection_init(handle, product, lt.MatmulAlg.DEFAULT)
    plan = lt.matmul_plan_init(handle, product, selection)
    compressed, scratch = map(memory.scratch, lt.sp_mma_compressed_size(handle, plan))
    lt.sp_mma_compress(handle, plan, memory.device(a), compressed, scratch, 0)
    out, workspace = memory.device(np.zeros((m, n), "f2")), memory.scratch(lt.matmul_get_workspace(handle, plan))
    alpha, beta = memory.host(1, "f4"), memory.host(0, "f4")
    lt.matmul(handle, plan, alpha, compressed, memory.device(b), beta, out, out, workspace, [0], 1)
    np.testing.assert_array_equal(memory[out], a.astype("f8") @ b)
    lt.matmul_plan_destroy(plan)
    lt.matmul_alg_selection_destroy(selection)
    lt.matmul_descriptor_destroy(product)
    for described in (of_a, of_b, of_d):
        lt.mat_descriptor_destroy(described)
    lt.destroy(handle)


@pytest.mark.parametrize("from_a_pool", [False, True])
def test_cudss_solves(bound, memory, from_a_pool):
    cudss, n = bound("cudss"), 80
    a, b, x = sparse_matrix(n), normal(n), memory.device(np.zeros(n))
    handle, config = cudss.create(), cudss.config_create()
    if from_a_pool:
        pool = pytest.importorskip("cupy").cuda.runtime.deviceGetDefaultMemPool(0)
        assert [cudss.set_async_workspace_allocator(handle, pool) for _ in range(2)] == [True, False]
    data = cudss.data_create(handle)
    starts, columns, values = csr_arrays(memory, a)
    # From version 0.8 on, the offsets have a type of their own.
    types = [INT32] * ("offset_type" in inspect.signature(cudss.matrix_create_csr).parameters) + [INT32, FLOAT64]
    kind = (cudss.MatrixType.GENERAL, cudss.MatrixViewType.FULL, cudss.IndexBase.ZERO)
    matrices = [cudss.matrix_create_csr(n, n, a.nnz, starts, 0, columns, values, *types, *kind)]
    matrices += [cudss.matrix_create_dn(n, 1, n, at, FLOAT64, cudss.Layout.COL_MAJOR) for at in (x, memory.device(b))]
    for phase in (cudss.Phase.ANALYSIS, cudss.Phase.FACTORIZATION, cudss.Phase.SOLVE):
        cudss.execute(handle, phase, config, data, *matrices)
    np.testing.assert_allclose(memory[x], np.linalg.solve(a.toarray(), b), atol=1e-15)
    dtype = cudss.get_data_param_dtype(cudss.DataParam.LU_NNZ)
    entries = memory.host(0, dtype)
    cudss.data_get(handle, data, cudss.DataParam.LU_NNZ, entries, dtype().itemsize, memory.host(0, "u8"))
    assert a.nnz <= memory[entries] <= 2 * n * n
    for matrix in matrices:
        cudss.matrix_destroy(matrix)
    cudss.data_destroy(handle, data)
    cudss.config_destroy(config)
    cudss.destroy(handle)


def test_nvshmem_puts_a_number(bound):
    bound("nvshmem")
    pytest.importorskip("cupy")
    # In a process of its own, as its state is global.
    code = """
import cupy as cp
from gnomon.bindings import nvshmem
cp.zeros(1)
identity, attributes = nvshmem.UniqueId(), nvshmem.InitAttr()
nvshmem.get_uniqueid(identity.ptr)
nvshmem.set_attr_uniqueid_args(0, 1, identity.ptr, attributes.ptr)
nvshmem.hostlib_init_attr(nvshmem.Flags.INIT_WITH_UNIQUEID, attributes.ptr)
shared = nvshmem.calloc(3, 4)
nvshmem.int_p(shared + 4, 42, nvshmem.my_pe())
nvshmem.barrier_all_on_stream(0)
cp.cuda.runtime.deviceSynchronize()
print(cp.ndarray(3, "i4", cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(shared, 12, None, 0), 0)).tolist())
nvshmem.free(shared)
nvshmem.hostlib_finalize()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "[0, 42, 0]" in done.stdout
