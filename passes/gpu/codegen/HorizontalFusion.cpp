#include "passes/gpu/codegen/HorizontalFusion.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/bufferize/Buffers.h"
#include "passes/gpu/codegen/Emitters.h"
#include "passes/gpu/schedule/GpuScheduler.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

/// Whether `buffer` shares no element with another that is in use with it.
static bool isOwnAllocation(Value buffer) {
  return isa_and_nonnull<memref::AllocOp, memref::AllocaOp, memref::ViewOp>(
      buffer.getDefiningOp());
}

/// Whether two buffers may share an element while both are in use.
static bool mayAlias(Value lhs, Value rhs) {
  auto isArgument = [](Value buffer) {
    auto argument = dyn_cast<BlockArgument>(buffer);
    return argument && argument.getOwner()->isEntryBlock() &&
           isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
  };
  if (!isOwnAllocation(lhs))
    std::swap(lhs, rhs);
  return lhs == rhs || !isOwnAllocation(lhs) ||
         !(isOwnAllocation(rhs) || isArgument(rhs) ||
           rhs.getDefiningOp<memref::GetGlobalOp>());
}

namespace {
/// The bytes of a buffer that an access may touch. Temporaries are views of one
/// arena by now.
struct Reach {
  Reach(Value buffer, bool isWrite)
      : root(kernel::getRootBuffer(buffer)), isWrite(isWrite) {
    while (buffer != root && !buffer.getDefiningOp<memref::ViewOp>())
      buffer = buffer.getDefiningOp<ViewLikeOpInterface>().getViewSource();
    auto view = buffer.getDefiningOp<memref::ViewOp>();
    if (!view || view.getSource() != root || !view.getType().hasStaticShape())
      return;
    if (std::optional<int64_t> shift =
            getConstantIntValue(view.getByteShift())) {
      begin = *shift;
      end = begin + view.getType().getNumElements() *
                        getElementBytes(view.getType().getElementType());
    }
  }

  bool conflictsWith(const Reach &other) const {
    if (!isWrite && !other.isWrite)
      return false;
    return root == other.root ? begin < other.end && other.begin < end
                              : mayAlias(root, other.root);
  }

  Value root;
  bool isWrite;
  int64_t begin = 0, end = INT64_MAX;
};
} // namespace

static SmallVector<Reach> getReaches(kernel::LaunchOp launch) {
  SmallVector<Reach> reaches;
  launch->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (isa<BaseMemRefType>(operand.getType()) && !isMemoryEffectFree(op))
        reaches.emplace_back(operand, writesMemory(op));
  });
  return reaches;
}

/// Nothing if `launch` shares no grid. Only launches with equal results do: the
/// registers of a contraction would leave the others too few subgroups.
static std::optional<int64_t> getGridClass(kernel::LaunchOp launch) {
  Schedule schedule = getSchedule(launch);
  if (schedule.merge == Merge::None || !canShareGrid(launch))
    return std::nullopt;
  return schedule.kind == ScheduleKind::Contraction ? schedule.threads : 0;
}

SmallVector<kernel::LaunchOp>
simt::findHorizontalFusionGroup(kernel::LaunchOp first) {
  constexpr size_t kMaxLaunches = 8;
  SmallVector<kernel::LaunchOp> launches{first};
  std::optional<int64_t> gridClass = getGridClass(first);
  SmallVector<Reach> taken;
  for (Operation *op = first->getNextNode();
       gridClass && op && launches.size() < kMaxLaunches;
       op = op->getNextNode()) {
    if (op->getNumRegions() == 0 &&
        (isa<memref::AllocOp, memref::AllocaOp>(op) || isMemoryEffectFree(op)))
      continue;
    auto launch = dyn_cast<kernel::LaunchOp>(op);
    if (!launch || getGridClass(launch) != gridClass)
      break;
    taken.append(getReaches(launches.back()));
    auto conflicts = [&](const Reach &own) {
      return llvm::any_of(
          taken, [&](const Reach &other) { return own.conflictsWith(other); });
    };
    if (llvm::any_of(getReaches(launch), conflicts))
      break;
    launches.push_back(launch);
  }
  return launches;
}
