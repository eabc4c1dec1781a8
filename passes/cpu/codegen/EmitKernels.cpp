#include "passes/cpu/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "passes/bufferize/VerifyBuffers.h"
#include "passes/cpu/Target.h"
#include "passes/cpu/codegen/Emitter.h"
#include "passes/cpu/schedule/BlockAccumulations.h"
#include "passes/support/Attributes.h"
#include "passes/support/KernelSet.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_EMITCPUKERNELSPASS
#include "passes/cpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;
using LLVM::LLVMFuncOp;

static constexpr StringLiteral kKernelPrefix = "kernel_";

bool hlo::cpu::isEmittedKernel(LLVMFuncOp function) {
  StringRef name = function.getName();
  return name.consume_front(kKernelPrefix) &&
         llvm::all_of(name.split('_').first, llvm::isDigit) &&
         function.getLinkage() == LLVM::Linkage::Internal &&
         isa<ModuleOp>(function->getParentOp());
}

/// The pointer argument or scratch buffer that a load or store is within.
static Value getAccessedBuffer(Operation *op) {
  Value pointer = *llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<LLVM::LLVMPointerType>(getElementTypeOrSelf(operand));
  });
  while (auto offset = pointer.getDefiningOp<LLVM::GEPOp>())
    pointer = offset.getBase();
  return pointer;
}

/// The buffers of a kernel do not overlap, which lets loads be hoisted too.
static void hoistInvariants(scf::ForOp loop) {
  DenseSet<Value> written;
  loop->walk([&](Operation *op) {
    if (isa<LLVM::StoreOp, LLVM::MaskedStoreOp, LLVM::masked_scatter>(op))
      written.insert(getAccessedBuffer(op));
  });
  bool alwaysRuns = loop.getStaticTripCount().has_value();
  moveLoopInvariantCode(
      {&loop.getRegion()},
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [&](Operation *op, Region *) {
        if (isa<LLVM::LoadOp, LLVM::MaskedLoadOp, LLVM::masked_gather>(op))
          return alwaysRuns && !written.contains(getAccessedBuffer(op));
        return isPure(op) && !op->getNumRegions();
      },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

static LogicalResult verifyBuffer(Access access,
                                  const LLVMTypeConverter &converter) {
  Type type = access.getBuffer().getType();
  if (isa<MemRefType>(type) && converter.convertType(type))
    return success();
  return emitError(static_cast<Operation *>(access)->getLoc())
         << "the CPU cannot address " << type
         << "; a buffer needs a strided layout, and at most a number as its "
            "memory space";
}

namespace {
class KernelOutliner {
public:
  KernelOutliner(ModuleOp module, const Target &target)
      : module(module), target(target), symbols(module),
        converter(module.getContext()) {}

  void outline(LaunchOp launch) {
    auto tiles = dyn_cast_or_null<ParallelOp>(
        launch.getBody()->empty() ? nullptr : &launch.getBody()->back());
    if (tiles && !tiles->hasAttr(kTilesAttr))
      tiles = {};
    bool usesThreads = tiles && tiles->hasAttr(kThreadsAttr);

    ImplicitLocOpBuilder b(launch.getLoc(), launch.getContext());
    auto function = LLVMFuncOp::create(b, "kernel", getFunctionType(b, {}),
                                       LLVM::Linkage::Internal);
    Block *entry = b.createBlock(&function.getBody());
    Captures captures(launch, *entry, converter);
    Emitter emitter(b, captures);
    Value tileCount = tiles ? buildTileCount(launch, tiles) : Value();
    Value begin, end;
    if (usesThreads) {
      // Stand-ins, until the captures have had their arguments.
      begin = LLVM::PoisonOp::create(b, b.getI64Type());
      end = LLVM::PoisonOp::create(b, b.getI64Type());
      emitter.emitTiles(tiles, begin, end);
    } else if (tiles) {
      emitter.emitTiles(tiles, buildInteger(b, b.getI64Type(), 0),
                        captures.getScalar(tileCount, 0));
    } else {
      emitter.emitLaunch(launch);
    }
    LLVM::ReturnOp::create(b, ValueRange());
    if (usesThreads)
      takeArgumentsFromContext(*entry, begin, end);
    function.setType(getFunctionType(b, entry->getArgumentTypes()));

    bool isInlined = !usesThreads && isTinyAndRepeated(launch);
    auto name = launch->getAttrOfType<StringAttr>(hlo::kKernelNameAttrName);
    function = intern(function, name ? name.getValue() : "");
    if (isInlined)
      function.setAlwaysInline(true);
    b.setInsertionPoint(launch);
    b.setLoc(launch.getLoc());
    Operation *call =
        usesThreads
            ? callOnThreads(b, function, captures.getOperands(), tileCount)
            : LLVM::CallOp::create(b, function, captures.getOperands());
    if (name)
      call->setDiscardableAttr(hlo::kKernelNameAttrName, name);
    launch.erase();
  }

private:
  static LLVM::LLVMFunctionType getFunctionType(Builder &b, TypeRange inputs) {
    return LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                       llvm::to_vector(inputs));
  }

  /// Inlined, such kernels pass their values in registers. Too many would make
  /// a block that LLVM takes quadratic time for.
  bool isTinyAndRepeated(LaunchOp launch) {
    constexpr int64_t kMaxLaunches = 256;
    auto loop = launch->getParentOfType<LoopLikeOpInterface>();
    if (!loop)
      return false;
    auto [known, isNew] = launchesInLoop.try_emplace(loop);
    if (isNew)
      loop->walk([&count = known->second](LaunchOp) { ++count; });
    return known->second <= kMaxLaunches &&
           estimateWork(launch) <= target.maxInlinedInstructions;
  }

  static Value buildTileCount(LaunchOp launch, ParallelOp tiles) {
    ImplicitLocOpBuilder b(launch.getLoc(), launch);
    Value count = arith::ConstantIndexOp::create(b, 1);
    for (OpFoldResult extent : cast<LoopOpInterface>(*tiles).getExtents())
      count = b.createOrFold<arith::MulIOp>(
          count, getValueOrCreateConstantIndexOp(b, b.getLoc(), extent));
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), count);
  }

  static Value getSlot(ImplicitLocOpBuilder &b, Value context, int64_t i) {
    return offsetPointer(b, context, b.getI64Type(), b.getIndexAttr(i));
  }

  /// Makes `entry` that of a task of hlo_parallel_for.
  static void takeArgumentsFromContext(Block &entry, Value begin, Value end) {
    Location loc = begin.getLoc();
    auto b = ImplicitLocOpBuilder::atBlockBegin(loc, &entry);
    unsigned count = entry.getNumArguments();
    Value context = entry.addArgument(b.getType<LLVM::LLVMPointerType>(), loc);
    for (BlockArgument argument : entry.getArguments().take_front(count))
      argument.replaceAllUsesWith(LLVM::LoadOp::create(
          b, argument.getType(), getSlot(b, context, argument.getArgNumber())));
    entry.eraseArguments(0, count);
    for (Value bound : {begin, end})
      bound.replaceAllUsesWith(entry.addArgument(b.getI64Type(), loc));
  }

  Operation *callOnThreads(ImplicitLocOpBuilder &b, LLVMFuncOp task,
                           ValueRange operands, Value count) {
    Value context = getContext(b, operands.size());
    for (auto [i, operand] : llvm::enumerate(operands))
      LLVM::StoreOp::create(b, operand, getSlot(b, context, i));
    return callRuntime(b, module, "hlo_parallel_for",
                       b.getType<LLVM::LLVMVoidType>(),
                       {LLVM::AddressOfOp::create(b, task), context, count});
  }

  /// Launches run one at a time, so a function needs only one context.
  Value getContext(ImplicitLocOpBuilder &b, int64_t slots) {
    auto host =
        b.getBlock()->getParent()->getParentOfType<FunctionOpInterface>();
    LLVM::AllocaOp &context = contexts[host];
    if (context && getConstantIntValue(context.getArraySize()) >= slots)
      return context;
    auto atEntry =
        ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &host.front());
    return context = LLVM::AllocaOp::create(
               atEntry, b.getType<LLVM::LLVMPointerType>(), b.getI64Type(),
               buildInteger(atEntry, b.getI64Type(), 2 * slots + 1));
  }

  /// Adds `function` to the module, or erases it for an equal one there. It
  /// is named after the first launch that runs it.
  LLVMFuncOp intern(LLVMFuncOp function, StringRef launchName) {
    eraseDeadCode(function);
    function->walk(hoistInvariants);
    IRRewriter rewriter(function.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
    auto [known, isNew] = kernels.insert(function);
    if (!isNew) {
      function.erase();
      return *known;
    }
    std::string name = (kKernelPrefix + Twine(kernels.size() - 1)).str();
    if (!launchName.empty())
      name += '_';
    for (char c : launchName)
      name += llvm::isAlnum(c) ? c : '_';
    function.setSymName(name);
    function.setPrivate();
    symbols.insert(function);
    return function;
  }

  ModuleOp module;
  const Target &target;
  SymbolTable symbols;
  LLVMTypeConverter converter;
  hlo::KernelSet<LLVMFuncOp> kernels;
  DenseMap<Operation *, LLVM::AllocaOp> contexts;
  DenseMap<Operation *, int64_t> launchesInLoop;
};

struct EmitKernels final : hlo::impl::EmitCpuKernelsPassBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<LaunchOp> launches;
    LLVMTypeConverter converter(&getContext());
    bool isValid = true;
    getOperation()->walk([&](Operation *op) {
      if (auto launch = dyn_cast<LaunchOp>(op))
        launches.push_back(launch);
      else if (std::optional<Access> access = Access::of(op))
        isValid = isValid && succeeded(verifyBuffer(*access, converter));
      else if (isa<SortOp>(op))
        isValid &= succeeded(op->emitOpError(
            "runs only on a GPU; compile for the CPU from the hlo stage"));
    });
    for (LaunchOp launch : launches)
      isValid &= succeeded(verifySchedule(launch));
    if (!isValid || (checkBuffers && failed(verifyBuffers(getOperation()))))
      return signalPassFailure();
    if (launches.empty())
      return;
    FailureOr<Target> target = Target::read(getOperation());
    if (failed(target))
      return signalPassFailure();
    llvm::for_each(launches, blockAccumulations);
    KernelOutliner outliner(getOperation(), *target);
    for (LaunchOp launch : launches)
      outliner.outline(launch);
    for (auto function : getOperation().getOps<func::FuncOp>())
      eraseDeadCode(function);
  }
};
} // namespace
