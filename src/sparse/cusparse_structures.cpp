// The routines of cuSPARSE that make a new matrix.

#include "core/memory.hpp"
#include "core/promotion.hpp"
#include "sparse/cusparse_library.hpp"
#include "sparse/fast_paths.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace {

using namespace cusparse;

void* address(const ConstView& array) { return const_cast<void*>(array.data()); }
int* integers(const ConstView& array) { return static_cast<int*>(address(array)); }

SparseDescriptor describe(const Dims& shape, Dtype dtype, std::int64_t count, void* positions, void* columns,
                          void* values) {
  cusparseSpMatDescr_t made = nullptr;
  check(api().cusparseCreateCsr(&made, shape[0], shape[1], count, positions, columns, values, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type(dtype)),
        "cusparseCreateCsr");
  return SparseDescriptor(made);
}

SparseDescriptor describe(const Tensor& matrix) {
  const Structure& structure = *matrix.structure();
  return describe(matrix.shape(), matrix.dtype(), matrix.stored(), structure.segments(1).data,
                  structure.coordinates(1).data, address(matrix.values()));
}

}  // namespace

bool suits_cusparse(const Tensor& matrix) {
  constexpr std::int64_t most = (1LL << 31) - (1 << 20);
  return matrix.device().is_cuda() && matrix.is_canonical() && matrix.index_dtype() == Dtype::int32 &&
         matrix.dtype() == accumulator_for(matrix.dtype()) && matrix.stored() > 0 &&
         std::max(matrix.stored(), std::ranges::max(matrix.shape())) < most &&
         std::min(matrix.structure()->index_alignment, matrix.values().spec().alignment) >= planned_alignment &&
         cusparse_status().value().found;
}

void cusparse_transpose(const Context& context, const Segments& from, const Segments& to) {
  const cuda::DeviceScope scope(context.device());
  const Lease lease(context);
  const auto call = [&](auto* function, auto* last) {
    check(function(lease.handle(), static_cast<int>(from.positions.size() - 1),
                   static_cast<int>(to.positions.size() - 1), static_cast<int>(from.values.size()), from.values.data(),
                   integers(from.positions), integers(from.minors), address(to.values), integers(to.positions),
                   integers(to.minors), data_type(from.values.dtype()), CUSPARSE_ACTION_NUMERIC,
                   CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last),
          "cusparseCsr2cscEx2");
  };
  std::size_t bytes = 0;
  call(api().cusparseCsr2cscEx2_bufferSize, &bytes);
  call(api().cusparseCsr2cscEx2, static_cast<void*>(Buffer(context, bytes + 1).data()));
}

std::optional<Tensor> cusparse_product(const Context& context, const Tensor& a, const Tensor& b) {
  const cuda::DeviceScope scope(context.device());
  const Lease lease(context);
  const Dims shape{a.shape()[0], b.shape()[1]};
  const Dtype dtype = a.dtype();
  const Array positions = empty(context, Dtype::int32, {shape[0] + 1});
  const std::array matrices{describe(a), describe(b), describe(shape, dtype, 0, positions.data(), nullptr, nullptr)};
  cusparseSpGEMMDescr_t made = nullptr;
  check(api().cusparseSpGEMM_createDescr(&made), "cusparseSpGEMM_createDescr");
  const Owned<cusparseSpGEMMDescr, &Interface::cusparseSpGEMM_destroyDescr> state(made);
  const Scale one(dtype, 1);
  const Scale zero(dtype, 0);
  const auto call = [&](auto* function, auto... last) {
    return function(lease.handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                    matrices[0].get(), matrices[1].get(), &zero, matrices[2].get(), data_type(dtype),
                    CUSPARSE_SPGEMM_DEFAULT, made, last...);
  };
  std::vector<Array> buffers;
  for (auto* stage : {api().cusparseSpGEMM_workEstimation, api().cusparseSpGEMM_compute}) {
    std::size_t bytes = 0;
    cusparseStatus_t status = call(stage, &bytes, nullptr);
    if (status == CUSPARSE_STATUS_SUCCESS)
      status = call(stage, &bytes,
                    buffers.emplace_back(empty(context, Dtype::uint8, {static_cast<std::int64_t>(bytes) + 1})).data());
    if (status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES) return std::nullopt;
    check(status, "cusparseSpGEMM");
  }
  std::int64_t extent = 0;
  std::int64_t count = 0;
  check(api().cusparseSpMatGetSize(matrices[2].get(), &extent, &extent, &count), "cusparseSpMatGetSize");
  const Array columns = empty(context, Dtype::int32, {count});
  const Array values = empty(context, dtype, {count});
  check(api().cusparseCsrSetPointers(matrices[2].get(), positions.data(), columns.data(), values.data()),
        "cusparseCsrSetPointers");
  check(call(api().cusparseSpGEMM_copy), "cusparseSpGEMM_copy");
  const Tensor product = Tensor::csr(context, shape, positions, columns, values);
  return product.is_canonical() ? product : convert(context, product, product.format());
}

}  // namespace gnomon::sparse
