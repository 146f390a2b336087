#pragma once

// c = alpha a b + beta c, for a sparse `a`. Leading axes are batches, which broadcast, and a `b` with one axis is a
// vector.

#include <gnomon/plan.hpp>
#include <gnomon/sparse/tensor.hpp>

namespace gnomon::sparse {

struct MatmulOptions {
  bool transpose_a = false;
  bool conjugate_a = false;
  /// Of the products and the sums. By default that of the operands, and at least float32.
  std::optional<Dtype> compute_dtype{};
  /// They see each stored element of `a`, and each element of `b`, in the compute dtype and after any conjugation.
  Hook prolog_a{};
  Hook prolog_b{};
  /// Forces "cusparse" or "generated" on a GPU. The CPU has "loops".
  std::string provider{};
};

struct Scales {
  std::complex<double> alpha = 1;
  /// With zero, c is not read.
  std::complex<double> beta = 0;
};

struct PlannedProduct;
class Preparation;

/// A product for one structure, whose values may change.
class GNOMON_API MatmulPlan : public BasicPlan {
 public:
  /// `c` says how the caller lays it out. Its dtype may be any floating one, and complex if the product is.
  /// For large CSR on a GPU it times the providers, unless one is forced, and so waits for the stream.
  MatmulPlan(const Context& context, const Tensor& a, const Spec& b, const MatmulOptions& options = {},
             const std::optional<Spec>& c = {});

  /// `a` is the tensor that was planned for, or one that `with_values` made of it.
  void execute(const Context& context, const Tensor& a, const ConstView& b, const View& c, Scales scales = {},
               Workspace workspace = {}) const;

 private:
  explicit MatmulPlan(std::shared_ptr<const PlannedProduct> planned);

  std::shared_ptr<const PlannedProduct> planned_;
  std::shared_ptr<Preparation> preparation_;
};

GNOMON_API Array matmul(const Context& context, const Tensor& a, const ConstView& b, const MatmulOptions& options = {});
GNOMON_API void matmul(const Context& context, const Tensor& a, const ConstView& b, const View& c, Scales scales = {},
                       const MatmulOptions& options = {});

/// Of two matrices, as canonical CSR. An element whose terms cancel is kept. It waits for the stream.
GNOMON_API Tensor matmul(const Context& context, const Tensor& a, const Tensor& b);

struct Trial {
  std::string format;
  double seconds;
};

struct Tuned {
  Tensor tensor;
  /// The fastest first.
  std::vector<Trial> trials;
};

/// Times the product in each format that suits the matrix, and returns a new tensor in the fastest.
GNOMON_API Tuned tune(const Context& context, const Tensor& a, const Spec& b, const MatmulOptions& options = {});

}  // namespace gnomon::sparse
