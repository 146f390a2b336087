#include "dense/routines.hpp"

#include "core/format.hpp"

namespace gnomon::linalg::dense {

const Routines& routines(Work& work, const Region& a) {
  // The factor of a pencil's second matrix is the library's, which does not wait, whoever finds the eigenvalues.
  if (work.problem.provider == "small" && !std::holds_alternative<EighOptions>(work.problem.task)) {
    fail<ValueError>(R"({}: the provider "small" cannot do this for {} x {} matrices)", work.builder.operation(),
                     rows(a), columns(a));
  }
  work.providers_used.insert(work.on_cpu() ? "lapack" : "cusolver");
  return work.on_cpu() ? lapack_routines() : cusolver_routines();
}

Addresses addresses_of(const Frame& frame, const std::vector<Region>& regions, std::int64_t member) {
  Addresses addresses{};
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Spec& spec = regions[i].spec;
    addresses.at(i) =
        frame[regions[i].place] + member * spec.strides[0] * static_cast<std::int64_t>(size_of(spec.dtype));
  }
  return addresses;
}

}  // namespace gnomon::linalg::dense
