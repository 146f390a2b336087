#include "core/format.hpp"
#include "dense/tasks.hpp"

namespace gnomon::linalg::dense {
namespace {

template <class Choice, std::size_t Count>
const char* named(const char* option, Choice choice, const char* const (&names)[Count]) {
  const auto index = static_cast<std::size_t>(choice);
  if (index >= Count) fail<ValueError>("{} is {}, which is none of its {} values", option, index, Count);
  return names[index];
}

const char* words(Method method) {
  return named("method", method, {"", ", by LU", ", by Cholesky", ", by LDL", ", by QR"});
}
const char* estimate_words(bool checks) { return checks ? "" : ", with no condition estimate"; }
const char* vector_words(bool vectors) { return vectors ? "eigenvalues and eigenvectors" : "eigenvalues"; }

std::string words(const SolveOptions& task) {
  return text("a {}system{}{}{}", named("form", task.form, {"", "transposed ", "conjugate transposed "}),
              words(task.method), task.mixed_precision ? ", in mixed precision" : "",
              estimate_words(task.check_condition));
}
std::string words(const InverseOptions& task) {
  return text("the inverse{}{}", words(task.method), estimate_words(task.check_condition));
}
std::string words(const DeterminantOptions& task) {
  return task.logarithm ? "the sign and the logarithm" : "the determinant";
}
std::string words(const ConditionOptions& task) { return text("the condition number{}", words(task.method)); }
std::string words(const LeastSquaresOptions& task) {
  return task.cutoff ? text("least squares, with a cutoff of {}", *task.cutoff) : "least squares";
}
std::string words(const CholeskyOptions& task) {
  return text("the {} factor", named("result", task.result, {"lower", "upper"}));
}
std::string words(const LuOptions& task) {
  return named("permutation", task.permutation, {"row indices, L and U", "P, L and U", "P L and U"});
}
std::string words(const LdlOptions& /*task*/) { return "L, D and the order of rows"; }
std::string words(const QrOptions& task) {
  return named("mode", task.mode, {"reduced Q and R", "complete Q and R", "R"});
}
std::string words(const EighOptions& task) {
  return text("{}{}{}{}", vector_words(task.vectors), task.first != 0 ? text(", from index {}", task.first) : "",
              task.count ? text(", {} of them", *task.count) : "",
              named("pencil", task.pencil, {"", ", of a b", ", of b a"}));
}
std::string words(const EigOptions& task) { return vector_words(task.vectors); }
std::string words(const SvdOptions& task) {
  return named("vectors", task.vectors, {"singular values", "a thin SVD", "a full SVD"});
}
std::string words(const RandomizedSvdOptions& task) {
  return text("rank {}, with {} more samples, {} power iterations and seed {}", task.rank, task.oversampling,
              task.power_iterations, task.seed);
}
std::string words(const PolarOptions& task) {
  return text("a = {}, by {}", task.left ? "P U" : "U P", task.newton_schulz ? "Newton-Schulz steps" : "an SVD");
}

}  // namespace

const char* task_name(const DenseTask& task) {
  constexpr std::array<const char*, std::variant_size_v<DenseTask>> names{
      "solve", "inverse", "determinant", "estimate_condition", "least_squares", "cholesky", "lu", "ldl", "qr",
      "eigh",  "eig",     "svd",         "randomized_svd",     "polar"};
  return names.at(task.index());
}

std::string task_words(const DenseTask& task) {
  return std::visit([](const auto& options) { return words(options); }, task);
}

}  // namespace gnomon::linalg::dense
