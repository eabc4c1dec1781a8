// Reductions of a matrix that is read from memory once, as in decoding. A core
// reads fastest from a few distant sequences of whole rows.

#ifndef HLO_PASSES_FUSION_STREAMS_H
#define HLO_PASSES_FUSION_STREAMS_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::kernel {

/// The sequences that a core reads at a time.
constexpr int64_t kStreamCount = 8;

struct StreamedMatrix {
  ReduceOp reduce;
  LoadOp load;
  /// The product of the parallel loops that reuse each element.
  int64_t reuseCount;
};

/// Matches a nest with one reduction of one loop, which walks the rows of a
/// large matrix whose columns are the nest's last loop.
std::optional<StreamedMatrix> findStreamedMatrix(ParallelOp nest);

/// The same, where the reduction runs along each row, and the nest's last loop
/// walks the rows.
std::optional<StreamedMatrix> findStreamedRows(ParallelOp nest);

/// Makes a loop over rows two, of which the inner one is over the streams. Its
/// extent must be a multiple of `kStreamCount`.
void interleaveStreams(ReduceOp reduce);

/// Like `findStreamedMatrix`, for what `interleaveStreams` gives.
std::optional<StreamedMatrix> findInterleavedMatrix(ParallelOp nest);

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_STREAMS_H
