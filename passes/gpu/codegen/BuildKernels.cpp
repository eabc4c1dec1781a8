#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "passes/gpu/Passes.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/codegen/HorizontalFusion.h"
#include "passes/gpu/codegen/LoopConditions.h"
#include "passes/gpu/schedule/GpuScheduler.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/support/KernelSet.h"
#include "passes/support/Remarks.h"
#include "passes/support/Tiles.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_BUILDKERNELSPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

//===----------------------------------------------------------------------===//
// What can be a kernel
//===----------------------------------------------------------------------===//

static bool hasBuffers(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<BaseMemRefType>);
}

/// Whether a KernelEmitter can emit `op`, leaving aside the ops in it.
static bool canEmit(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), [](Type type) {
        auto buffer = dyn_cast<BaseMemRefType>(type);
        return !buffer ||
               (buffer.hasRank() && cast<MemRefType>(type).isStrided() &&
                !isa<ShapedType>(buffer.getElementType()));
      }))
    return false;
  if (isa<kernel::KernelDialect>(op->getDialect()) ||
      isa<memref::LoadOp, memref::StoreOp>(op) ||
      KernelEmitter::isSupportedView(op))
    return true;
  if (auto forall = dyn_cast<scf::ForallOp>(op))
    return forall.isNormalized() && isMappedToThreads(forall) &&
           !isRunByOneThread(forall) && countMappedThreads(forall);
  if (auto alloca = dyn_cast<memref::AllocaOp>(op))
    return (alloca.getType().hasStaticShape() ||
            isa<kernel::LaunchOp>(op->getParentOp())) &&
           alloca.getType().getLayout().isIdentity() &&
           (op->getParentOfType<kernel::LaunchOp>() || isInTile(op));
  if (auto dim = dyn_cast<memref::DimOp>(op))
    return dim.getConstantIndex().has_value();
  if (hasBuffers(op->getOperandTypes()) || hasBuffers(op->getResultTypes()))
    return false;
  if (op->getNumRegions() != 0)
    return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(op);
  return isMemoryEffectFree(op);
}

/// Moves out of `loop` the views that a kernel cannot make, but can be given.
static void hoistViews(Operation *loop) {
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<kernel::LaunchOp, gpu::LaunchOp>(op))
      return WalkResult::skip();
    bool isInvariant = llvm::none_of(op->getOperands(), [&](Value operand) {
      return loop->isAncestor(operand.getParentRegion()->getParentOp());
    });
    if (!isInvariant || op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
        !(op->hasTrait<OpTrait::ConstantLike>() ||
          hasBuffers(op->getResultTypes())))
      return WalkResult::advance();
    op->moveBefore(loop);
    return WalkResult::skip();
  });
}

/// Whether `loop` can be one kernel, and the schedules in it all allow that.
static bool canMergeLoop(Operation *loop, const GpuTargetInfo &gpu) {
  int64_t launchCount = 0;
  bool touchesMemory = false;
  WalkResult result = loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    touchesMemory |= hasBuffers(op->getOperandTypes());
    auto nest = dyn_cast<kernel::ParallelOp>(op);
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    return WalkResult(
        success(canEmit(op) && (!nest || hasStaticExtents(nest)) &&
                (!launch || (getSchedule(launch).merge == Merge::Loop &&
                             ++launchCount <= kMaxLaunchesInLoop))));
  });
  return touchesMemory && !result.wasInterrupted() &&
         kernel::countSteps(loop) <= gpu.maxLoopSteps;
}

/// Why `forall` cannot be one kernel, or an empty string.
static std::string findForallObstacle(scf::ForallOp forall,
                                      const GpuTargetInfo &gpu) {
  if (forall->hasAttr(kSequentialAttrName))
    return "a temporary in it has a size with no constant bound, or a user "
           "that needs its layout";
  if (!forall.isNormalized() || (isMappedToThreads(forall) && !canEmit(forall)))
    return "its loops must start at 0 with a step of 1, and have constant "
           "bounds if they are mapped to threads";
  std::string obstacle;
  forall.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto nest = dyn_cast<kernel::ParallelOp>(op);
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    if (isa<scf::InParallelOp>(op))
      return WalkResult::skip();
    if (!canEmit(op) || (isa<kernel::SortOp>(op) && isRunByOneThread(op)))
      obstacle =
          ("a kernel cannot hold '" + op->getName().getStringRef() + "'").str();
    else if (nest && !hasStaticExtents(nest))
      obstacle = "the size of a tile has no constant bound";
    else if (launch && getSchedule(launch).merge != Merge::Loop &&
             llvm::all_of(kernel::getNests(launch), hasStaticExtents))
      obstacle = "a schedule in it does not have merge = \"loop\"";
    return WalkResult(success(obstacle.empty()));
  });
  if (obstacle.empty() && gpu.maxLoopSteps != INT64_MAX &&
      countThreadSteps(forall, countForallThreads(forall, gpu)) >
          gpu.maxLoopSteps)
    return "a thread may exceed the limit of " +
           std::to_string(gpu.maxLoopSteps) + " loop steps";
  return obstacle;
}

static LogicalResult checkLaunch(kernel::LaunchOp launch) {
  if (launch.getNumResults() != 0)
    return launch.emitOpError("works on tensors; run hlo-bufferize first");
  WalkResult result = launch->walk([](Operation *op) -> WalkResult {
    if (auto sort = dyn_cast<kernel::SortOp>(op); sort && !canSchedule(sort))
      return op->emitOpError("must come before every store of its nest, in a "
                             "sequence that holds them all");
    if (!canEmit(op))
      return op->emitOpError("cannot be part of a GPU kernel");
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Checks the schedule of `launch`. One that was created on buffers, such as a
/// copy, gets the default.
static LogicalResult checkSchedule(kernel::LaunchOp launch,
                                   const GpuTargetInfo &gpu) {
  FailureOr<Schedule> schedule = completeSchedule(launch, gpu);
  if (failed(schedule))
    return failure();
  if ((schedule->kind && hasSeveralKernels(*schedule->kind)) ||
      schedule->needsEarlierLaunches())
    return launch.emitOpError(
        "does not fit one kernel; run hlo-gpu-fit-launches first");
  launch->setAttr(kScheduleAttrName,
                  schedule->getDictionary(launch.getContext()));
  return success();
}

/// Has the host run the tiles of `forall` in order, each launch on a grid.
static LogicalResult lowerForallToLoops(scf::ForallOp forall,
                                        const GpuTargetInfo &gpu) {
  SmallVector<kernel::LaunchOp> launches = collectLaunchOps(forall);
  for (kernel::LaunchOp launch : launches) {
    Schedule schedule =
        isRunByOneThread(launch) ? Schedule() : getSchedule(launch);
    schedule.merge = Merge::None;
    launch->setAttr(kScheduleAttrName,
                    schedule.getDictionary(launch.getContext()));
  }
  IRRewriter rewriter(forall);
  forall->walk([&](scf::ForallOp loop) {
    rewriter.setInsertionPoint(loop);
    (void)scf::forallToForLoop(rewriter, loop); // It has no results.
  });
  return success(llvm::all_of(launches, [&](kernel::LaunchOp launch) {
    return succeeded(checkSchedule(launch, gpu));
  }));
}

static int64_t countKernelThreads(Operation *root) {
  int64_t threads = 1;
  for (kernel::LaunchOp launch : collectLaunchOps(root))
    threads = std::max(threads, getSchedule(launch).threads);
  return threads;
}

/// The names of the first launches in `root`, joined by "+".
static std::string joinLaunchNames(Operation *root) {
  constexpr size_t kMaxNames = 8;
  SmallVector<StringRef> names;
  for (kernel::LaunchOp launch : collectLaunchOps(root))
    if (auto name = launch->getAttrOfType<StringAttr>(kKernelNameAttrName))
      names.push_back(name);
  return llvm::join(ArrayRef(names).take_front(kMaxNames), "+");
}

/// Puts `loop` into a region that has no results: they go through buffers.
static scf::ExecuteRegionOp wrapLoop(Operation *loop) {
  ImplicitLocOpBuilder before(loop->getLoc(), loop);
  auto wrapper = scf::ExecuteRegionOp::create(before, TypeRange());
  before.setInsertionPoint(wrapper);
  ImplicitLocOpBuilder after(loop->getLoc(), loop->getNextNode());
  Block &body = wrapper.getRegion().emplaceBlock();
  loop->moveBefore(&body, body.end());
  auto inside = ImplicitLocOpBuilder::atBlockEnd(loop->getLoc(), &body);
  for (Value result : loop->getResults()) {
    if (result.use_empty())
      continue;
    Value slot =
        memref::AllocOp::create(before, MemRefType::get({}, result.getType()));
    result.replaceAllUsesWith(
        memref::LoadOp::create(after, slot, ValueRange()));
    memref::DeallocOp::create(after, slot);
    memref::StoreOp::create(inside, result, slot, ValueRange());
  }
  scf::YieldOp::create(inside);
  return wrapper;
}

static scf::ExecuteRegionOp wrapLaunches(ArrayRef<kernel::LaunchOp> launches) {
  OpBuilder b(launches.back());
  Location loc = b.getFusedLoc(llvm::map_to_vector(
      launches, [](kernel::LaunchOp launch) { return launch.getLoc(); }));
  auto wrapper = scf::ExecuteRegionOp::create(b, loc, TypeRange());
  b.createBlock(&wrapper.getRegion());
  auto yield = scf::YieldOp::create(b, wrapper.getLoc());
  for (kernel::LaunchOp launch : launches)
    launch->moveBefore(yield);
  return wrapper;
}

static void unwrapRegion(scf::ExecuteRegionOp wrapper) {
  for (Operation &op : llvm::make_early_inc_range(
           wrapper.getRegion().front().without_terminator()))
    op.moveBefore(wrapper);
  wrapper.erase();
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

namespace {
/// The program's kernels, of which no two are equal.
class KernelLibrary {
public:
  explicit KernelLibrary(ModuleOp program) : program(program) {}

  /// Replaces the op that `k` was made for with a launch of what it built.
  void launch(KernelBuilder &k, Operation *root) {
    if (k.getGridSize()) {
      gpu::GPUFuncOp kernel = insert(k.finish());
      Value one = arith::ConstantIndexOp::create(k.host, 1);
      Value grid = getValueOrCreateConstantIndexOp(k.host, root->getLoc(),
                                                   k.getGridSize());
      Value block = arith::ConstantIndexOp::create(k.host, k.getThreadCount());
      Value sharedBytes;
      if (int64_t bytes = k.getDynamicSharedBytes())
        sharedBytes = arith::ConstantIntOp::create(k.host, bytes, 32);
      auto call = gpu::LaunchFuncOp::create(k.host, kernel, {grid, one, one},
                                            {block, one, one}, sharedBytes,
                                            k.getOperands());
      if (std::string name = joinLaunchNames(root); !name.empty())
        call->setAttr(kKernelNameAttrName, k.host.getStringAttr(name));
    }
    root->erase();
  }

  /// The runtime learns a program's vendor from its kernels, and drops its
  /// constants when they are unloaded. So a program needs one, if only empty.
  void ensureKernel(const GpuTargetInfo &gpu) {
    WalkResult result = program.walk([](Operation *op) {
      return isa<gpu::GPUModuleOp, gpu::BinaryOp, gpu::LaunchOp>(op)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!result.wasInterrupted())
      insert(KernelBuilder(program, gpu, 1).finish());
  }

private:
  gpu::GPUFuncOp insert(OwningOpRef<gpu::GPUFuncOp> kernel) {
    auto [known, isNew] = kernels.insert(*kernel);
    if (!isNew)
      return *known;

    if (!module) {
      OpBuilder b(program.getContext());
      program->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                       b.getUnitAttr());
      module = gpu::GPUModuleOp::create(b, program.getLoc(), "kernels");
      SymbolTable(program).insert(module, program.begin());
    }
    kernel->setName("kernel" + std::to_string(kernels.size() - 1));
    module.push_back(*kernel);
    return kernel.release();
  }

  ModuleOp program;
  gpu::GPUModuleOp module;
  KernelSet<gpu::GPUFuncOp> kernels;
};

struct BuildKernels final : hlo::impl::BuildKernelsPassBase<BuildKernels> {
  using Base::Base;

  /// Loading a vendor's dialect takes time, so only the chip's own is loaded.
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    for (StringRef chip : chips) {
      if (chip.starts_with("gfx"))
        registry.insert<amdgpu::AMDGPUDialect>();
      else if (chip.starts_with("sm_"))
        registry.insert<NVVM::NVVMDialect, nvgpu::NVGPUDialect>();
    }
  }

  void runOnOperation() override {
    ModuleOp program = getOperation();
    FailureOr<GpuTargetInfo> gpu =
        getTargetInfo(program, chips, subgroupSize, maxThreads);
    if (failed(gpu))
      return signalPassFailure();
    bool hasForall = false;
    WalkResult checked = program.walk<WalkOrder::PreOrder>([&](Operation *op) {
      hasForall |= isa<scf::ForallOp>(op);
      auto launch = dyn_cast<kernel::LaunchOp>(op);
      if (!launch)
        return WalkResult::advance();
      return failed(checkLaunch(launch)) || failed(checkSchedule(launch, *gpu))
                 ? WalkResult::interrupt()
                 : WalkResult::skip();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();

    KernelLibrary library(program);
    if (hasForall && failed(buildForalls(*gpu, library)))
      return signalPassFailure();

    if (failed(moveConditionsToDevice(*gpu)))
      return signalPassFailure();

    SmallVector<Operation *> roots;
    program.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op))
        return WalkResult::skip();
      bool isLoop = isa<scf::ForOp, scf::WhileOp>(op);
      if (isLoop)
        hoistViews(op);
      if (isLoop ? !canMergeLoop(op, *gpu) : !isa<kernel::LaunchOp>(op))
        return WalkResult::advance();
      roots.push_back(op);
      return WalkResult::skip();
    });

    for (size_t next = 0; next < roots.size();) {
      auto launch = dyn_cast<kernel::LaunchOp>(roots[next]);
      if (!launch) {
        buildLoop(roots[next++], *gpu, library);
        continue;
      }
      SmallVector<kernel::LaunchOp> launches =
          findHorizontalFusionGroup(launch);
      next += launches.size();
      if (launches.size() == 1)
        buildLaunch(launch, *gpu, library);
      else
        buildNeighbors(launches, *gpu, library);
    }
    library.ensureKernel(*gpu);
  }

  LogicalResult moveConditionsToDevice(const GpuTargetInfo &gpu) {
    flagsByBlock.clear();
    SmallVector<scf::WhileOp> loops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto loop = dyn_cast<scf::WhileOp>(op))
        loops.push_back(loop);
      return isa<gpu::GPUModuleOp, gpu::LaunchOp, kernel::LaunchOp>(op)
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });
    for (scf::WhileOp loop : loops) {
      Block *before = loop.getBeforeBody(), *after = loop.getAfterBody();
      Value flag = moveConditionToDevice(loop);
      if (!flag)
        continue;
      flagsByBlock[before] = flagsByBlock[after] = flag;
      for (Operation *user : flag.getUsers())
        if (auto launch = user->getParentOfType<kernel::LaunchOp>();
            launch && failed(checkSchedule(launch, gpu)))
          return failure();
    }
    return success();
  }

  /// Runs `emit` under the flag of the loop around `root`, if that has one.
  void emitPredicated(KernelBuilder &k, Operation *root,
                      function_ref<void()> emit) const {
    Value flag = flagsByBlock.lookup(root->getBlock());
    if (!flag)
      return emit();
    OwningOpRef<memref::LoadOp> load =
        memref::LoadOp::create(k.host, flag, ValueRange());
    KernelEmitter emitter(k);
    emitter.emit(*load);
    k.createIf(emitter.get(*load)[0], emit);
  }

  LogicalResult buildForalls(const GpuTargetInfo &gpu, KernelLibrary &library) {
    SmallVector<scf::ForallOp> foralls;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto forall = dyn_cast<scf::ForallOp>(op))
        foralls.push_back(forall);
      return isa<gpu::GPUModuleOp, gpu::LaunchOp, scf::ForallOp>(op)
                 ? WalkResult::skip()
                 : WalkResult::advance();
    });
    return success(llvm::all_of(foralls, [&](scf::ForallOp forall) {
      return succeeded(buildForall(forall, gpu, library));
    }));
  }

  static LogicalResult buildForall(scf::ForallOp forall,
                                   const GpuTargetInfo &gpu,
                                   KernelLibrary &library) {
    hoistViews(forall);
    std::string obstacle = findForallObstacle(forall, gpu);
    if (obstacle.empty()) {
      KernelBuilder k(forall, gpu, countForallThreads(forall, gpu));
      emitGrid(k, forall);
      if (k.countSharedBytes() <= gpu.sharedBytes) {
        library.launch(k, forall);
        return success();
      }
      obstacle = llvm::formatv(
          "it needs {0} bytes of shared memory, but the limit is {1}",
          k.countSharedBytes(), gpu.sharedBytes);
    }
    WalkResult search = forall->walk([](memref::AllocaOp alloca) {
      return WalkResult(success(!alloca.getType().getMemorySpace()));
    });
    if (search.wasInterrupted())
      return forall.emitOpError("uses workgroup memory, and so must be one "
                                "kernel; however, ")
             << obstacle;
    remarkSlowPath(forall.getLoc(), "Forall")
        << "each tile of this scf.forall has launches of its own: " + obstacle;
    return lowerForallToLoops(forall, gpu);
  }

  void buildLaunch(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                   KernelLibrary &library) {
    Schedule schedule = getSchedule(launch);
    KernelBuilder k(launch, gpu, schedule.threads + schedule.producerThreads);
    emitPredicated(k, launch, [&] { KernelEmitter(k).emit(launch); });
    library.launch(k, launch);
  }

  /// The launches in `wrapper` get kernels of their own if they need too much
  /// shared memory between them.
  void buildMerged(scf::ExecuteRegionOp wrapper, const GpuTargetInfo &gpu,
                   KernelLibrary &library,
                   function_ref<void(KernelBuilder &)> emit) {
    KernelBuilder k(wrapper, gpu, countKernelThreads(wrapper));
    emitPredicated(k, wrapper, [&] { emit(k); });
    if (k.countSharedBytes() <= gpu.getDefaultSharedBytes())
      return library.launch(k, wrapper);
    remarkSlowPath(wrapper.getLoc(), "MergedLaunches")
        << remark::add("one kernel would need {0} bytes of shared memory, but "
                       "the limit is {1}",
                       k.countSharedBytes(), gpu.getDefaultSharedBytes());
    SmallVector<kernel::LaunchOp> launches = collectLaunchOps(wrapper);
    unwrapRegion(wrapper);
    for (kernel::LaunchOp launch : launches)
      buildLaunch(launch, gpu, library);
  }

  void buildNeighbors(ArrayRef<kernel::LaunchOp> launches,
                      const GpuTargetInfo &gpu, KernelLibrary &library) {
    buildMerged(wrapLaunches(launches), gpu, library, [&](KernelBuilder &k) {
      KernelEmitter emitter(k);
      k.divideGrid(launches.size(),
                   [&](size_t i) { emitter.nest().emit(launches[i]); });
    });
  }

  /// All threads run the loop's own scalar code, and share its launches' work.
  void buildLoop(Operation *loop, const GpuTargetInfo &gpu,
                 KernelLibrary &library) {
    scf::ExecuteRegionOp wrapper = wrapLoop(loop);
    buildMerged(wrapper, gpu, library, [&](KernelBuilder &k) {
      k.forEachUnit(1, [&](const IndexExpr &) {
        KernelEmitter emitter(k);
        emitter.isUniform = true;
        emitter.emit(wrapper.getRegion().front());
      });
    });
  }

  /// For the blocks of each loop whose condition is on the device.
  DenseMap<Block *, Value> flagsByBlock;
};
} // namespace
