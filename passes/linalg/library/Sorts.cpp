// sort(x...) => gather(x, argsort(keys))..., and likewise top-k.

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/linalg/Sort.h"
#include "passes/linalg/library/Passes.h"
#include "passes/linalg/library/SortKeys.h"
#include "passes/support/Remarks.h"
#include "passes/support/RuntimeCall.h"
#include "passes/support/UserAttributes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_SORTTORUNTIMEPASS
#include "passes/linalg/library/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

/// Whether rows along `dim` have something to sort, and positions that fit i32.
static bool isWorthSorting(ShapedType type, int64_t dim) {
  return !llvm::is_contained(type.getShape(), 0) &&
         type.getDimSize(dim) <= INT32_MAX;
}

/// The positions along `dim` of the first `expected` keys, or of all. Integer
/// keys ascend and f32 keys descend.
static FailureOr<Value> buildArgsort(ImplicitLocOpBuilder &b, Value keys,
                                     int64_t dim,
                                     std::optional<int64_t> expected,
                                     SymbolTable &symbols) {
  auto type = cast<ShapedType>(keys.getType());
  auto dimLast = llvm::to_vector(llvm::seq(type.getRank()));
  std::rotate(dimLast.begin() + dim, dimLast.begin() + dim + 1, dimLast.end());
  keys = transpose(b, keys, dimLast);

  SmallVector<OpFoldResult> sizes = getSizes(b, keys);
  RuntimeCall call(b);
  call.addInteger(sizes.back());
  if (expected)
    sizes.back() = b.getIndexAttr(*expected);
  call.addInteger(sizes.back());
  call.addInput(keys);
  call.addOutput(sizes, b.getI32Type());
  Type element = type.getElementType();
  FailureOr<SmallVector<Value>> results =
      call.emit(element.isF32()         ? "hlo_argsort_descending_f32"
                : element.isInteger(32) ? "hlo_argsort_i32"
                                        : "hlo_argsort_i64",
                symbols);
  if (failed(results))
    return failure();
  return transpose(b, results->front(), invertPermutationVector(dimLast));
}

/// result[..., i, ...] = input[..., positions[..., i, ...], ...]
static Value takeAlong(ImplicitLocOpBuilder &b, Value input, Value positions,
                       int64_t dim) {
  Type element = getElementTypeOrSelf(input);
  auto iota = input.getDefiningOp<mhlo::IotaOp>();
  if (iota && !isAnnotated(iota) &&
      static_cast<int64_t>(iota.getIotaDimension()) == dim &&
      (element.isInteger(32) || element.isInteger(64)))
    return convertElements(b, positions, element);

  auto type = cast<ShapedType>(positions.getType());
  auto others = llvm::to_vector(llvm::seq(type.getRank()));
  others.erase(others.begin() + dim);
  auto dimensions = mhlo::GatherDimensionNumbersAttr::get(
      b.getContext(), /*offsetDims=*/{}, /*collapsedSliceDims=*/dim,
      /*operandBatchingDims=*/others, /*startIndicesBatchingDims=*/others,
      /*startIndexMap=*/dim, /*indexVectorDim=*/type.getRank());
  return mhlo::GatherOp::create(
      b, type.clone(element), input, positions, dimensions,
      b.getI64TensorAttr(SmallVector<int64_t>(type.getRank(), 1)));
}

static LogicalResult rewrite(mhlo::SortOp sort, SymbolTable &symbols) {
  auto type = cast<ShapedType>(sort.getInputs().front().getType());
  int64_t dim = lowering::getSortedDimension(sort);
  SmallVector<SortKey> keys = matchSortKeys(sort.getComparator().front());
  if (keys.empty())
    remarkSlowPath(sort.getLoc(), "RuntimeSort")
        << "runs as a sorting network on the CPU, since its comparator is not "
           "f(a) < f(b), f(a) > f(b) or a lexicographic chain of those";
  if (keys.empty() || !isWorthSorting(type, dim))
    return success();

  // One stable sort per key, from the least significant.
  ImplicitLocOpBuilder b(sort.getLoc(), sort);
  std::optional<int64_t> prefix = lowering::getUsedPrefix(sort);
  Value order;
  for (; !keys.empty(); keys.pop_back()) {
    Value integers = buildIntegerKeys(b, sort, keys);
    FailureOr<Value> positions =
        buildArgsort(b, order ? takeAlong(b, integers, order, dim) : integers,
                     dim, keys.size() == 1 ? prefix : std::nullopt, symbols);
    if (failed(positions))
      return failure();
    order = order ? takeAlong(b, order, *positions, dim) : *positions;
  }

  SmallVector<Value> results = llvm::map_to_vector(
      sort.getInputs(), [&](Value x) { return takeAlong(b, x, order, dim); });
  if (prefix) {
    // The slices read the shorter results just as well.
    sort->replaceAllUsesWith(results);
    sort.erase();
  } else {
    replaceWithCasts(b, sort, results);
  }
  for (Value result : results)
    if (result != order && result.use_empty())
      result.getDefiningOp()->erase();
  return success();
}

static LogicalResult rewrite(mhlo::TopKOp topK, SymbolTable &symbols) {
  Value input = topK.getOperand();
  auto type = cast<ShapedType>(input.getType());
  int64_t dim = type.getRank() - 1;
  if (!type.getElementType().isIntOrFloat() || !isWorthSorting(type, dim) ||
      topK.getK() == 0)
    return success();

  ImplicitLocOpBuilder b(topK.getLoc(), topK);
  // The runtime reads the usual case as it is, which saves a pass over memory.
  Value keys = type.getElementType().isF32() && topK.getLargest()
                   ? input
                   : buildIntegerKeys(
                         b, {input, topK.getLargest(), /*totalOrder=*/true});
  FailureOr<Value> positions = buildArgsort(b, keys, dim, topK.getK(), symbols);
  if (failed(positions))
    return failure();
  Type index = getElementTypeOrSelf(topK.getIndices());
  replaceWithCasts(b, topK,
                   {takeAlong(b, input, *positions, dim),
                    convertElements(b, *positions, index)});
  return success();
}

namespace {
struct SortToRuntime final : hlo::impl::SortToRuntimePassBase<SortToRuntime> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isa<mhlo::SortOp, mhlo::TopKOp>(op) || !canCallRuntime(op))
        return success();
      SymbolTable &symbols =
          tables.getSymbolTable(op->getParentOfType<ModuleOp>());
      if (auto sort = dyn_cast<mhlo::SortOp>(op))
        return rewrite(sort, symbols);
      return rewrite(cast<mhlo::TopKOp>(op), symbols);
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
