// Products of CSR, CSC and COO by cuSPARSE.

#include "core/format.hpp"
#include "cuda/driver.hpp"
#include "sparse/cusparse_library.hpp"
#include "sparse/providers.hpp"

namespace gnomon::sparse {
namespace {

using namespace cusparse;

bool lies_by_rows(const Spec& spec) {
  return spec.strides[3] == 1 && (spec.shape[2] == 1 || spec.strides[2] >= spec.shape[3]);
}
bool lies_by_columns(const Spec& spec) {
  return (spec.strides[2] == 1 || spec.shape[2] == 1) && (spec.shape[3] == 1 || spec.strides[3] >= spec.shape[2]);
}

enum class Stage : std::uint8_t { ask, prepare, multiply };

/// CSC is the CSR of the transpose.
struct Call {
  Call(const Problem& problem, const Operands& of_product)
      : operands(of_product),
        is_coo(problem.is("COO")),
        is_csc(problem.is("CSC")),
        compute(problem.compute),
        number(problem.algorithm),
        adds_later(problem.c.dtype != operands.c.spec.dtype) {
    if (problem.options.transpose_a != is_csc)
      form = operands.values.spec.conjugate ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE;
    by_rows = !lies_by_columns(operands.b.spec) || !lies_by_columns(operands.c.spec);
    is_vector = problem.columns() == 1 && !by_rows;
  }

  [[nodiscard]] SparseDescriptor describe(const Structure& a, void* values) const {
    const cusparseIndexType_t index = a.index_dtype == Dtype::int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    cusparseSpMatDescr_t made = nullptr;
    check(is_coo ? api().cusparseCreateCoo(&made, a.shape[0], a.shape[1], a.stored(), a.coordinates(0).data,
                                           a.coordinates(1).data, values, index, CUSPARSE_INDEX_BASE_ZERO,
                                           data_type(operands.values.spec.dtype))
                 : api().cusparseCreateCsr(&made, a.shape[is_csc ? 1 : 0], a.shape[is_csc ? 0 : 1], a.stored(),
                                           a.segments(1).data, a.coordinates(1).data, values, index, index,
                                           CUSPARSE_INDEX_BASE_ZERO, data_type(operands.values.spec.dtype)),
          "describing a matrix to cuSPARSE");
    return SparseDescriptor(made);
  }

  /// To ask, `buffer` is the address of its size.
  void make(Stage stage, const Lease& lease, cusparseSpMatDescr_t a, void* b, void* c, Scales scales,
            void* buffer) const {
    const Scale alpha(compute, scales.alpha);
    const Scale beta(compute, adds_later ? 0 : scales.beta);
    (this->*(is_vector ? &Call::times_vector : &Call::times_matrix))(stage, lease.handle(), &alpha, a, b, &beta, c,
                                                                     buffer);
  }

  void times_vector(Stage stage, cusparseHandle_t handle, const void* alpha, cusparseSpMatDescr_t a, void* b,
                    const void* beta, void* c, void* buffer) const {
    const auto vector = [&](const Region& region, void* data) {
      cusparseDnVecDescr_t made = nullptr;
      check(api().cusparseCreateDnVec(&made, region.spec.shape[2], data, data_type(region.spec.dtype)),
            "cusparseCreateDnVec");
      return Owned<cusparseDnVecDescr, &Interface::cusparseDestroyDnVec>(made);
    };
    const auto call = [&](auto* function, auto* last) {
      check(function(handle, form, alpha, a, vector(operands.b, b).get(), beta, vector(operands.c, c).get(),
                     data_type(compute), number == 0 ? CUSPARSE_SPMV_ALG_DEFAULT : CUSPARSE_SPMV_CSR_ALG2, last),
            "cusparseSpMV");
    };
    if (stage == Stage::ask) call(api().cusparseSpMV_bufferSize, static_cast<std::size_t*>(buffer));
    if (stage == Stage::prepare && api().preprocess_vector != nullptr && !is_coo) call(api().preprocess_vector, buffer);
    if (stage == Stage::multiply) call(api().cusparseSpMV, buffer);
  }

  void times_matrix(Stage stage, cusparseHandle_t handle, const void* alpha, cusparseSpMatDescr_t a, void* b,
                    const void* beta, void* c, void* buffer) const {
    const auto matrix = [&](const Region& region, void* data) {
      const Spec& spec = region.spec;
      const std::int64_t lead =
          by_rows ? std::max(spec.strides[2], spec.shape[3]) : std::max(spec.strides[3], spec.shape[2]);
      cusparseDnMatDescr_t made = nullptr;
      check(api().cusparseCreateDnMat(&made, spec.shape[2], spec.shape[3], lead, data, data_type(region.spec.dtype),
                                      by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL),
            "cusparseCreateDnMat");
      return Owned<cusparseDnMatDescr, &Interface::cusparseDestroyDnMat>(made);
    };
    const cusparseSpMMAlg_t algorithm = is_coo                     ? CUSPARSE_SPMM_ALG_DEFAULT
                                        : number == 2              ? CUSPARSE_SPMM_CSR_ALG3
                                        : by_rows == (number == 0) ? CUSPARSE_SPMM_CSR_ALG2
                                                                   : CUSPARSE_SPMM_CSR_ALG1;
    const auto call = [&](auto* function, auto* last) {
      check(function(handle, form, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha, a, matrix(operands.b, b).get(), beta,
                     matrix(operands.c, c).get(), data_type(compute), algorithm, last),
            "cusparseSpMM");
    };
    if (stage == Stage::ask) call(api().cusparseSpMM_bufferSize, static_cast<std::size_t*>(buffer));
    if (stage == Stage::prepare && !is_coo) call(api().cusparseSpMM_preprocess, buffer);
    if (stage == Stage::multiply) call(api().cusparseSpMM, buffer);
  }

  Operands operands;
  bool is_coo;
  bool is_csc;
  Dtype compute;
  int number;
  /// `c` stands in for a narrower one, to which it is then added.
  bool adds_later;
  cusparseOperation_t form = CUSPARSE_OPERATION_NON_TRANSPOSE;
  bool by_rows = false;
  bool is_vector = false;
};

/// What cuSPARSE works out for one structure. It writes to the buffer at each product, so only one stream may use it.
struct Session {
  Session(Device on, std::size_t bytes) : device(on) {
    const cuda::SetupScope scope(device);
    cuda::check(cuda::driver().cuMemAlloc(&buffer, bytes), "cuMemAlloc");
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    try {
      const cuda::SetupScope scope(device);
      cuda::driver().cuMemFree(buffer);  // It waits for the products still queued.
    } catch (const Error&) {
      // The process has forked or is ending, and the memory goes with it.
    }
  }

  Device device;
  CUdeviceptr buffer = 0;
  SparseDescriptor a;
  std::pair<Stream, std::thread::id> owner;
};

void multiply(const Frame& frame, const Call& call, Place scratch) {
  const Context& context = *frame.context;
  const Execution& execution = Execution::of(frame);
  const Lease lease(context);
  void* values = frame[call.operands.values.place];
  const auto make = [&](Stage stage, const SparseDescriptor& a, void* buffer) {
    call.make(stage, lease, a.get(), frame[call.operands.b.place], frame[call.operands.c.place], execution.scales,
              buffer);
  };
  if (execution.preparation != nullptr && !cuda::is_capturing(context)) {
    const std::unique_lock lock(execution.preparation->mutex, std::try_to_lock);
    auto& session = *static_cast<Session*>(execution.preparation->state.get());
    const std::pair user(context.stream(), std::this_thread::get_id());
    if (lock.owns_lock() && (!session.a || session.owner == user)) {
      void* buffer = std::bit_cast<void*>(session.buffer);
      if (!session.a) {
        SparseDescriptor a = call.describe(execution.structure, values);
        make(Stage::prepare, a, buffer);
        session.a = std::move(a);
        session.owner = user;
      }
      check(api().cusparseSpMatSetValues(session.a.get(), values), "cusparseSpMatSetValues");
      make(Stage::multiply, session.a, buffer);
      return;
    }
  }
  const SparseDescriptor a = call.describe(execution.structure, values);
  if (call.number == 2) make(Stage::prepare, a, frame[scratch]);
  make(Stage::multiply, a, frame[scratch]);
}

}  // namespace

std::string cusparse_obstacle(const Problem& problem, const Operands& operands) {
  const Spec& b = operands.b.spec;
  const Spec& c = operands.c.spec;
  const Structure& a = *problem.outline;
  if (!problem.is("CSR") && !problem.is("CSC") && !problem.is("COO")) return "cuSPARSE is given only CSR, CSC and COO";
  if (!a.is_canonical) return "its coordinates repeat or are not in order";
  if (a.stored() == 0) return "it stores nothing";
  if (problem.options.prolog_a || problem.options.prolog_b) return "it has a prolog";
  const bool is_half = (b.dtype == Dtype::float16 || b.dtype == Dtype::bfloat16) && problem.compute == Dtype::float32 &&
                       problem.is("CSR") && !problem.options.transpose_a;
  if (operands.values.spec.dtype != b.dtype || (b.dtype != problem.compute && !is_half))
    return "cuSPARSE does not take its dtypes";
  if (b.conjugate || (operands.values.spec.conjugate && problem.options.transpose_a == problem.is("CSC")))
    return "cuSPARSE conjugates only what it transposes";
  if (c.shape[1] > 1) return "it is a batch";
  if (!(lies_by_rows(b) && lies_by_rows(c)) && !(lies_by_columns(b) && lies_by_columns(c)))
    return "b and c do not both lie by rows, or both by columns";
  constexpr std::int64_t most = (1LL << 31) - (1 << 20);
  if (c.shape[3] > 65535 || std::max({a.stored(), b.size(), c.size()}) > most ||
      std::max(byte_range(b).size(), byte_range(c).size()) / size_of(c.dtype) > most)
    return "it is past the sizes that cuSPARSE is trusted with";
  if (std::min({operands.values.spec.alignment, b.alignment, c.alignment, a.index_alignment}) < planned_alignment)
    return "an array is not aligned to 16 bytes";
  if (problem.options.provider.empty() && !cusparse_status().value().found) return "cuSPARSE is not installed";
  return {};
}

Prepare add_cusparse_product(ScheduleBuilder& builder, const Problem& problem, const Operands& operands,
                             const Structure& structure) {
  // SpMV rounds each sum to half precision once. SpMM is not relied on to.
  const Spec& c = operands.c.spec;
  const bool rounds_once = c.dtype == operands.b.spec.dtype && Call(problem, operands).is_vector;
  const bool has_sums = c.dtype != problem.compute && !rounds_once;
  const Region sums = has_sums ? builder.temporary(problem.compute, c.shape, c.axis_order()) : operands.c;
  const Call call(problem, {operands.values, operands.b, sums});
  std::size_t bytes = 0;
  void* unread = structure.coordinates(1).data;
  call.make(Stage::ask, Lease(builder.device()), call.describe(structure, unread).get(), unread, unread, {1, 1},
            &bytes);
  bytes = std::max<std::size_t>(bytes, 1);
  builder.add({.description = text("cuSPARSE: {} of {}, variant {}", call.is_vector ? "SpMV" : "SpMM",
                                   problem.outline->format.name(), call.number),
               .run = [call, scratch = builder.workspace().reserve(bytes)](const Frame& frame) {
                 multiply(frame, call, scratch);
               }});
  if (has_sums) add_combination(builder, problem.compute, operands, sums);
  return [device = builder.device(), bytes] { return std::make_shared<Session>(device, bytes); };
}

}  // namespace gnomon::sparse
