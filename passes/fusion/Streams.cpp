#include "passes/fusion/Streams.h"

#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::kernel;

/// The rows of the matrix lie along the last loop of the reduction if
/// `reducesRows`, and else along that of the nest.
static std::optional<StreamedMatrix>
matchMatrix(ParallelOp nest, size_t loopCount, bool reducesRows = false) {
  constexpr int64_t kMinElements = 1 << 19, kMinColumns = 128, kMaxReuse = 8;
  auto reduces = nest.getOps<ReduceOp>();
  if (!llvm::hasSingleElement(reduces) || nest.getStaticExtents().empty() ||
      !nest.getDynamicExtents().empty())
    return std::nullopt;
  ReduceOp reduce = *reduces.begin();
  if (reduce.getStaticExtents().size() != loopCount ||
      !reduce.getDynamicExtents().empty())
    return std::nullopt;
  double stepCount = estimateCount(nest.getStaticExtents()) *
                     estimateCount(reduce.getStaticExtents());
  Value row = reduce.getBody()->getArguments().back();
  Value column = nest.getBody()->getArguments().back();
  if (reducesRows)
    std::swap(row, column);
  if (stepCount < kMinElements || getLoopExtent(column) < kMinColumns)
    return std::nullopt;

  for (LoadOp load : reduce.getOps<LoadOp>()) {
    Address address = getAddress(load);
    if (address.getStride(column) != 1 ||
        address.getStride(row) < getLoopExtent(column))
      continue;
    double reuseCount = 1;
    for (Value iv : nest.getBody()->getArguments())
      reuseCount *= address.getStride(iv) == 0 ? estimateExtent(iv) : 1;
    if (reuseCount <= kMaxReuse && stepCount / reuseCount >= kMinElements)
      return StreamedMatrix{reduce, load, static_cast<int64_t>(reuseCount)};
  }
  return std::nullopt;
}

std::optional<StreamedMatrix> kernel::findStreamedRows(ParallelOp nest) {
  return matchMatrix(nest, 1, /*reducesRows=*/true);
}

std::optional<StreamedMatrix> kernel::findStreamedMatrix(ParallelOp nest) {
  return matchMatrix(nest, 1);
}

void kernel::interleaveStreams(ReduceOp reduce) {
  Builder b(reduce.getContext());
  int64_t length = reduce.getStaticExtents()[0] / kStreamCount;
  replaceLoops(reduce, 0, 1,
               {b.getIndexAttr(length), b.getIndexAttr(kStreamCount)},
               [&](ArrayRef<IndexExpr> ivs) {
                 return Subscripts{ivs[1] * length + ivs[0]};
               });
  simplifyNests(reduce->getParentOp());
}

std::optional<StreamedMatrix> kernel::findInterleavedMatrix(ParallelOp nest) {
  std::optional<StreamedMatrix> matrix = matchMatrix(nest, 2);
  return matrix && matrix->reduce.getStaticExtents().back() == kStreamCount
             ? matrix
             : std::nullopt;
}
