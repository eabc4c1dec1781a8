#include "compiler/profile/KernelInfo.h"

#include "compiler/profile/SourceLines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/fusion/Attention.h"
#include "passes/support/Attributes.h"
#include "passes/support/Nests.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr StringRef kCopyName = "copy";

static const KernelInfo *getAttachedInfo(Location loc) {
  return OpaqueLoc::getUnderlyingLocationOrNull<const KernelInfo *>(loc);
}

/// Replaces any info that `op` has inherited with its location.
static void attachInfo(Operation *op, const KernelInfo &info) {
  Location loc = op->getLoc();
  if (getAttachedInfo(loc))
    loc = cast<OpaqueLoc>(loc).getFallbackLocation();
  op->setLoc(OpaqueLoc::get(&info, loc));
}

static double multiplyExtents(ArrayRef<int64_t> extents) {
  return ShapedType::isDynamicShape(extents) ? NAN
                                             : kernel::estimateCount(extents);
}

/// How often `op` runs its regions, or NaN if that is not a constant.
static double getStaticTripCount(Operation *op) {
  if (auto loops = dyn_cast<kernel::LoopOpInterface>(op))
    return multiplyExtents(loops.getStaticExtents());
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop)
    return isa<kernel::SortOp>(op) ? NAN : 1;
  std::optional<APInt> count = loop.getStaticTripCount();
  return count ? count->roundToDouble() : NAN;
}

static double getBufferBytes(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return 0;
  Type element = shaped.getElementType();
  if (!shaped.hasRank() ||
      !(element.isIntOrIndexOrFloat() || isa<ComplexType>(element)))
    return NAN;
  return multiplyExtents(shaped.getShape()) * kernel::getElementBytes(element);
}

/// A multiply-add counts as 2, and any other function of floats as 1.
static int countOwnFlops(Operation *op) {
  if (op->getNumResults() != 1 || !isa<FloatType>(op->getResult(0).getType()))
    return 0;
  if (isa<math::FmaOp>(op))
    return 2;
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::RemFOp, arith::MaximumFOp, arith::MinimumFOp,
             arith::MaxNumFOp, arith::MinNumFOp, kernel::ReduceOp,
             kernel::PrefixOp>(op) ||
         isa_and_nonnull<math::MathDialect>(op->getDialect());
}

namespace {
/// Counts what one run of a launch computes and accesses.
struct WorkCounter {
  void visit(Operation *op, double runCount) {
    runCount *= getStaticTripCount(op);
    if (int count = countOwnFlops(op))
      flops += count * runCount;
    if (std::optional<kernel::Access> access = kernel::Access::of(op))
      accessCounts[{access->getBuffer(), access->isStore()}] += runCount;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        visit(&nested, runCount);
  }

  /// An element counts once if it is read, and once if it is written.
  double countBytes(kernel::LaunchOp launch) const {
    double bytes = 0;
    for (const auto &[key, count] : accessCounts) {
      Value buffer = key.first;
      if (buffer.getDefiningOp() && launch->isAncestor(buffer.getDefiningOp()))
        continue;
      bytes += std::fmin(
          getBufferBytes(buffer.getType()),
          count * kernel::getElementBytes(getElementTypeOrSelf(buffer)));
    }
    return bytes;
  }

  double flops = 0;
  /// By buffer, and by whether the accesses are stores.
  llvm::MapVector<std::pair<Value, int>, double> accessCounts;
};
} // namespace

/// The location of `launch`, preceded by that of its largest reduction.
static Location getPrincipalLocation(kernel::LaunchOp launch) {
  Location principal = launch.getLoc();
  double mostWork = 0;
  launch.walk([&](kernel::ReduceOp reduce) {
    double work = kernel::estimateWork(reduce);
    for (Operation *parent = reduce->getParentOp(); parent != launch;
         parent = parent->getParentOp())
      work *= kernel::estimateTrips(parent);
    if (work > mostWork)
      std::tie(mostWork, principal) = std::pair(work, reduce.getLoc());
  });
  return FusedLoc::get(launch.getContext(), {principal, launch.getLoc()});
}

KernelInfo &KernelInfoTable::create(KernelKind kind, StringRef name,
                                    Location loc) {
  KernelInfo &info = infos.emplace_back();
  info.kind = kind;
  info.name = name;
  info.sourceLines = getSourceLines(loc);
  return info;
}

const KernelInfo &KernelInfoTable::annotateLaunch(kernel::LaunchOp launch) {
  // Only bufferization's copies have no name.
  auto name = launch->getAttrOfType<StringAttr>(kKernelNameAttrName);
  const KernelInfo *known =
      name ? infosByName.lookup(name) : getAttachedInfo(launch.getLoc());
  if (!known || (!name && known->kind != KernelKind::Copy)) {
    KernelInfo &info = create(name ? KernelKind::Kernel : KernelKind::Copy,
                              name ? name.getValue() : kCopyName,
                              getPrincipalLocation(launch));
    WorkCounter counter;
    counter.visit(launch, 1);
    info.flops = counter.flops;
    info.bytes = counter.countBytes(launch);
    info.work = std::max(kernel::estimateWork(launch), 1.0);
    // Its nest repeats each score for every column, which no kernel does.
    if (auto attention = kernel::matchAttention(launch))
      info.work = info.flops = 2 * attention->countMultiplyAdds();
    known = &info;
    if (name)
      infosByName[name] = known;
  }
  attachInfo(launch, *known);
  return *known;
}

SmallVector<KernelRuns> KernelInfoTable::annotateNested(Operation *op) {
  if (auto launch = dyn_cast<kernel::LaunchOp>(op))
    return {{&annotateLaunch(launch)}};
  SmallVector<KernelRuns> body;
  if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op))
    return body;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (nested.getNumRegions())
        body.append(annotateNested(&nested));
  if (body.empty() || !isa<LoopLikeOpInterface>(op))
    return body;
  for (KernelRuns &runs : body)
    runs.count *= getStaticTripCount(op);
  KernelInfo &info = create(KernelKind::Loop, "loop", op->getLoc());
  info.body = body;
  attachInfo(op, info);
  return body;
}

void KernelInfoTable::annotateLaunches(ModuleOp module) {
  annotateNested(module);
}

void KernelInfoTable::annotateHostOps(ModuleOp module) {
  SymbolTable symbols(module);
  auto annotate = [&](Operation *op, KernelKind kind, StringRef name) {
    KernelInfo &info = create(kind, name, op->getLoc());
    info.bytes = 0;
    for (Type type : op->getOperandTypes())
      info.bytes += getBufferBytes(type);
    attachInfo(op, info);
  };
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      auto name = op->getAttrOfType<StringAttr>(kKernelNameAttrName);
      auto call = dyn_cast<func::CallOp>(op);
      auto callee = call ? symbols.lookup<func::FuncOp>(call.getCallee())
                         : func::FuncOp();
      if (callee && callee.isExternal())
        annotate(op, KernelKind::Library, callee.getName());
      else if (isa<memref::CopyOp, gpu::MemcpyOp, gpu::MemsetOp>(op))
        annotate(op, KernelKind::Copy, kCopyName);
      else if (name && lookup(op->getLoc()).empty())
        attachInfo(op, create(KernelKind::Kernel, name, op->getLoc()));
    });
}

SmallVector<const KernelInfo *> KernelInfoTable::lookup(Location loc) {
  if (const KernelInfo *info = getAttachedInfo(loc))
    return {info};
  llvm::SmallSetVector<const KernelInfo *, 4> found;
  if (auto fused = dyn_cast<FusedLoc>(loc))
    for (Location part : fused.getLocations())
      found.insert_range(lookup(part));
  return llvm::to_vector(found);
}
