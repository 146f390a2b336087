#pragma once

#include "matmul/work.hpp"

namespace gnomon::linalg {

/// Has the device's library do all the work in one call, after repacking the inputs that it cannot read.
/// Adds nothing and returns false if it has no such call, or cannot write `d` where it is.
bool add_in_one_call(ScheduleBuilder& builder, const Work& given);

/// The dtype in which a bare product of `work`'s factors can always be had.
Dtype product_dtype(const Work& work);

/// product = alpha a b, for a dense `product` of product_dtype().
void add_bare_product(ScheduleBuilder& builder, const Work& work, const Region& product);

}  // namespace gnomon::linalg
