#pragma once

#include <sparse/kernels/product.cuh>

namespace gnomon::kernels::sparse {

/// Replaces values of type Stored by `function(x, index)`, which works in T.
struct Transform {
  Arrays arrays;
  void* values;
  bool takes_index;

  template <class Stored, class T, class Shaped, class Function>
  GNOMON_INLINE void over(const Shaped& shaped, Stretch stretch, const Function& function) const {
    Cursor<Long, Shaped> cursor(shaped, arrays);
    for (const Long i : stretch) {
      if ((takes_index || shaped.shape().overhangs) && !cursor.seek(i)) continue;
      Stored& value = static_cast<Stored*>(values)[i];
      value = converted<Stored>(function(converted<T>(value), cursor.index()));
    }
  }
};

}  // namespace gnomon::kernels::sparse
