#pragma once

// From a call's arrays to a product's operands, options and results, on one rank or many.

#include "matmul_request.hpp"

namespace gnomon::python {

/// `given` holds the operands in their order in MatmulOperands, with None for one that is absent. It may stop after b.
linalg::MatmulOperands import_operands(Call& call, const nb::tuple& given, const MatmulRequest& request);

/// The request's, with what follows from the operands.
linalg::MatmulOptions options_for(const Call& call, const linalg::MatmulOperands& operands,
                                  const MatmulRequest& request, const View* out);

/// Makes new arrays for the parts but d.
void add_companions(Call& call, const linalg::MatmulParts<Spec>& specs, linalg::MatmulParts<View>& results);

}  // namespace gnomon::python
