// LU, Cholesky and triangular solves of many small real matrices at once, one
// in each vector lane.

#ifndef HLO_RUNTIME_LIBRARY_BATCHEDMATRICES_H
#define HLO_RUNTIME_LIBRARY_BATCHEDMATRICES_H

#include "runtime/library/LapackCall.h"

namespace hlo_runtime {
template <typename T>
struct BatchedMatrices {
  static constexpr int kLaneCount = 32 / sizeof(T);

  /// Solves `kLaneCount` problems from `first` on. Returns a bit for each that
  /// it has left untouched, because it is singular, indefinite or has a NaN.
  using Routine = unsigned(const LapackCall<T> &first);
  static Routine getrf, potrf, trsm;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_LIBRARY_BATCHEDMATRICES_H
