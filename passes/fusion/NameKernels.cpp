// Names each launch after its main op. Only the launch's own code decides, so
// that IR which is printed without locations resumes to the same names.

#include "passes/fusion/Passes.h"

#include "passes/fusion/Attention.h"
#include "passes/support/Nests.h"
#include "passes/support/UserAttributes.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_NAMEKERNELSPASS
#include "passes/fusion/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// An op of a launch's body, as a candidate for its main op.
struct MainOp {
  /// In ascending order of precedence.
  enum Kind { Store, Gather, Scalar, Reduction, Contraction, Sequence };

  Kind kind;
  /// Orders the candidates of one kind.
  double cost;
  StringRef name;
  Operation *op;
};
} // namespace

/// The name of the HLO op that the scalar `op` usually comes from.
static StringRef getScalarOpName(Operation *op) {
  if (isa<CastOpInterface>(op))
    return "convert";
  StringRef name = op->getName().stripDialect();
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"addf", "addi"}, "add")
      .Cases({"subf", "subi", "sub"}, "subtract")
      .Cases({"mulf", "muli", "mul"}, "multiply")
      .Cases({"divf", "divsi", "divui", "div"}, "divide")
      .Cases({"remf", "remsi", "remui"}, "remainder")
      .Cases({"maximumf", "maxsi", "maxui"}, "maximum")
      .Cases({"minimumf", "minsi", "minui"}, "minimum")
      .Cases({"cmpf", "cmpi"}, "compare")
      .Cases({"absf", "absi"}, "abs")
      .Cases({"shli", "shrsi", "shrui"}, "shift")
      .Case("andi", "and")
      .Case("ori", "or")
      .Case("xori", "xor")
      .Case("negf", "negate")
      .Case("exp", "exponential")
      .Case("powf", "power")
      .Default(name);
}

/// Whether a subscript of `load` adds a loop of `reduce` to a parallel one.
static bool hasSlidingWindow(ReduceOp reduce, Access load) {
  auto isWindow = [&](const IndexExpr &subscript) {
    bool hasOwnLoop = false, hasOuterLoop = false;
    subscript.forEachValue([&](Value value) {
      if (getLoopExtent(value))
        (value.getParentBlock() == reduce.getBody() ? hasOwnLoop
                                                    : hasOuterLoop) = true;
    });
    return hasOwnLoop && hasOuterLoop;
  };
  return llvm::any_of(load.getSubscripts(), isWindow);
}

static MainOp describeReduction(ReduceOp reduce) {
  double cost = estimateTrips(reduce) * estimateTrips(reduce->getParentOp());
  int64_t windowCount = llvm::count_if(getAccesses(reduce), [&](Access load) {
    return hasSlidingWindow(reduce, load);
  });
  // The parts of a split product are windows of both operands.
  if (matchContraction(reduce))
    return {MainOp::Contraction, cost,
            windowCount == 1 ? "convolution" : "dot_general", reduce};
  return {MainOp::Reduction, cost, windowCount ? "reduce_window" : "reduce",
          reduce};
}

static std::optional<MainOp> describeOp(Operation *op) {
  if (auto sequence = dyn_cast<SequenceOp>(op))
    return MainOp{MainOp::Sequence, estimateTrips(op),
                  isScatter(sequence)                 ? "scatter"
                  : sequence.getOps<SortOp>().empty() ? "scan"
                                                      : "sort",
                  op};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return describeReduction(reduce);
  if (isa<scf::ForOp>(op))
    return MainOp{MainOp::Reduction, 0, "reduce", op};
  if (auto store = dyn_cast<StoreOp>(op))
    return MainOp{MainOp::Store, 0,
                  store.getValue().getDefiningOp<LoadOp>() ||
                          store.getValue().getDefiningOp<scf::IfOp>()
                      ? "copy"
                      : "fill",
                  op};
  if (auto load = dyn_cast<LoadOp>(op)) {
    if (llvm::none_of(load.getIndices(), llvm::IsaPred<OpResult>))
      return std::nullopt;
    return MainOp{MainOp::Gather, 0, "gather", op};
  }
  if (op->getNumResults() != 1 || !op->getNumOperands() || !estimateCost(op) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<IndexType>))
    return std::nullopt;
  // What only leads to a subscript or a guard says little of the kernel.
  Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr;
  if (isa<memref::AllocaOp>(op) || op->getResult(0).getType().isIndex() ||
      isa_and_present<scf::IfOp, arith::IndexCastOp>(user))
    return std::nullopt;
  return MainOp{MainOp::Scalar, isa<CastOpInterface>(op) ? 0 : estimateCost(op),
                getScalarOpName(op), op};
}

static MainOp findMainOp(LaunchOp launch) {
  if (isAttention(launch))
    return {MainOp::Contraction, 0, kAttentionKind, &launch.getBody()->front()};
  MainOp mainOp{MainOp::Store, 0, "kernel", launch};
  launch->walk([&](Operation *op) {
    std::optional<MainOp> candidate = describeOp(op);
    if (candidate && std::tie(candidate->kind, candidate->cost) >=
                         std::tie(mainOp.kind, mainOp.cost))
      mainOp = *candidate;
  });
  return mainOp;
}

/// Checks what an edit may have set on `launch` since it was formed.
static LogicalResult verifyLaunchAttributes(LaunchOp launch) {
  if (hlo::getFusionMode(launch) == hlo::FusionMode::Always)
    return emitError(launch.getLoc())
           << hlo::kFusionAttrName << " is \"always\", but this op is a kernel "
           << "already; set it on a source op or a Linalg op";
  return hlo::verifyUserAttributes(launch);
}

namespace {
struct NameKernels final : hlo::impl::NameKernelsPassBase<NameKernels> {
  void runOnOperation() override {
    SmallVector<LaunchOp> pending;
    llvm::StringSet<> takenNames;
    getOperation().walk<WalkOrder::PreOrder>([&](LaunchOp launch) {
      if (failed(verifyLaunchAttributes(launch)))
        signalPassFailure();
      auto name = launch->getAttrOfType<StringAttr>(hlo::kKernelNameAttrName);
      if (!name || !takenNames.insert(name).second)
        pending.push_back(launch);
      return WalkResult::skip();
    });
    if (pending.empty())
      return markAllAnalysesPreserved();

    llvm::StringMap<unsigned> nextIndices;
    for (LaunchOp launch : pending) {
      MainOp mainOp = findMainOp(launch);
      if (isa<FusedLoc>(launch.getLoc()))
        launch->setLoc(FusedLoc::get(&getContext(),
                                     {mainOp.op->getLoc(), launch.getLoc()}));
      // A copy of a named launch keeps that name as its prefix.
      auto given = launch->getAttrOfType<StringAttr>(hlo::kKernelNameAttrName);
      std::string prefix = given ? given.str() : mainOp.name.str(), name;
      if (!given)
        llvm::replace(prefix, '.', '_');
      do
        name = prefix + "_" + std::to_string(nextIndices[prefix]++);
      while (!takenNames.insert(name).second);
      launch->setDiscardableAttr(hlo::kKernelNameAttrName,
                                 StringAttr::get(&getContext(), name));
    }
  }
};
} // namespace
