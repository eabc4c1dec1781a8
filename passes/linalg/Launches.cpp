#include "passes/linalg/Launches.h"

#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

Values lowering::buildLaunch(LinalgBuilder &b, ValueRange destinations,
                             ArrayRef<Index> sizes,
                             function_ref<bool(int64_t)> isOrdered,
                             function_ref<void(Indices, ValueRange)> body) {
  SmallVector<OpFoldResult> extents[2];
  for (auto [axis, size] : llvm::enumerate(sizes))
    extents[isOrdered(axis)].push_back(size.getFoldResult(b));
  auto launch = kernel::LaunchOp::create(b, destinations);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(launch.getBody());
  kernel::Subscripts ivs[2];
  kernel::enterLoops<kernel::ParallelOp>(b, b.getLoc(), extents[0], ivs[0]);
  if (!llvm::all_of(extents[1], isOneInteger))
    kernel::enterLoops<kernel::SequenceOp>(b, b.getLoc(), extents[1], ivs[1]);
  ivs[1].resize(extents[1].size());

  Indices position;
  size_t next[2] = {0, 0};
  for (int64_t axis : llvm::seq<int64_t>(sizes.size())) {
    bool kind = isOrdered(axis);
    Value iv = ivs[kind][next[kind]++].getValue();
    position.push_back(iv ? b.index(iv) : Index(0));
  }
  body(position, launch.getBody()->getArguments());
  return launch.getResults();
}

kernel::Subscripts lowering::toSubscripts(LinalgBuilder &b,
                                          ArrayRef<Index> position) {
  kernel::Subscripts subscripts;
  for (const Index &index : position)
    subscripts.push_back(kernel::IndexExpr::of(index.getFoldResult(b)));
  return subscripts;
}
