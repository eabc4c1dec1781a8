#include "compiler/TinyProgram.h"

#include "dialects/hlo/Base.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cmath>

using namespace mlir;

namespace {
/// Adds up the elements that ops compute, until they exceed the limit.
class ElementCounter {
public:
  explicit ElementCounter(ModuleOp module) : symbols(module) {}

  bool fitsFunction(func::FuncOp function, int64_t callCount) {
    // A call counts too, which bounds the depth of a recursive search.
    elementCount += kCallCost;
    return elementCount <= kMaxElementCount &&
           function.getBody().hasOneBlock() &&
           fitsRegion(function.getBody(), callCount);
  }

  func::FuncOp findFunction(StringRef name) {
    return symbols.lookup<func::FuncOp>(name);
  }

private:
  static constexpr int64_t kMaxElementCount = 4500, kCallCost = 16;

  /// The elements of the largest of `types`, capped just above the limit.
  static int64_t countLargest(TypeRange types) {
    int64_t largest = 1;
    for (Type type : types) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      std::optional<int64_t> count =
          tensor ? hlo::countElements(tensor.getShape()) : std::nullopt;
      if (!hlo::isToken(type))
        largest = std::max(largest, count.value_or(INT64_MAX));
    }
    return std::min(largest, kMaxElementCount + 1);
  }

  /// An upper bound on the iterations of the loops of `op`.
  static int64_t countIterations(Operation *op) {
    StringRef name = op->getName().stripDialect();
    int64_t inputCount = countLargest(op->getOperandTypes());
    int64_t outputCount = countLargest(op->getResultTypes());
    int64_t linearCount = std::max(inputCount, outputCount);
    // m * n * k is the square root of the product of the three sizes.
    if (name == "dot" || name == "dot_general")
      return std::max<int64_t>(linearCount,
                               inputCount * std::sqrt(outputCount));
    // Each of their results may depend on a whole operand.
    if (llvm::is_contained({"cholesky", "convolution", "dynamic_conv", "einsum",
                            "fft", "ragged_dot", "reduce_window",
                            "select_and_scatter", "sort", "triangular_solve"},
                           name))
      return inputCount * outputCount;
    return linearCount;
  }

  bool fitsRegion(Region &region, int64_t runCount) {
    return llvm::all_of(region.getOps(),
                        [&](Operation &op) { return fitsOp(&op, runCount); });
  }

  bool fitsCallees(Operation *op, int64_t runCount) {
    auto checkCallee = [&](FlatSymbolRefAttr name) {
      func::FuncOp callee = findFunction(name.getValue());
      return !callee || fitsFunction(callee, runCount)
                 ? WalkResult::advance()
                 : WalkResult::interrupt();
    };
    return !op->getAttrDictionary().walk(checkCallee).wasInterrupted();
  }

  bool fitsOp(Operation *op, int64_t runCount) {
    StringRef name = op->getName().stripDialect();
    if (!llvm::is_contained({"chlo", "func", "mhlo", "sdy", "stablehlo"},
                            op->getName().getDialectNamespace()) ||
        llvm::is_contained({"call_indirect", "scan", "while"}, name))
      return false;
    if (name == "call" || name == "composite")
      return fitsCallees(op, runCount);
    int64_t iterationCount = runCount * countIterations(op);
    // These have no loops of their own: a consumer reads through them.
    if (llvm::is_contained(
            {"broadcast_in_dim", "constant", "reshape", "return"}, name))
      return iterationCount <= kMaxElementCount;
    elementCount += iterationCount;
    // A comparator or a reducer runs for each iteration, and a branch once.
    if (name != "case" && name != "if")
      runCount = iterationCount;
    return elementCount <= kMaxElementCount && fitsCallees(op, runCount) &&
           llvm::all_of(op->getRegions(), [&](Region &region) {
             return fitsRegion(region, runCount);
           });
  }

  SymbolTable symbols;
  int64_t elementCount = 0;
};
} // namespace

bool hlo::isTinyProgram(ModuleOp module, StringRef entry) {
  ElementCounter counter(module);
  func::FuncOp function = counter.findFunction(entry);
  return function && counter.fitsFunction(function, /*callCount=*/1);
}

hlo::CodeGenOptions hlo::getTinyProgramOptions() {
  return {"always-inline,function(sroa,early-cse),globaldce",
          llvm::CodeGenOptLevel::None};
}
