// Cuts a launch into tiles where threads or scratch buffers call for it.

#include "passes/cpu/schedule/Choose.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

namespace {
struct Axis {
  /// Its number in Member::axes.
  unsigned number;
  OpFoldResult extent;
  /// Tiles are multiples of `granule`, which may shrink to `minimum`.
  int64_t granule = 1, minimum = 1, tile = 1;

  std::optional<int64_t> getKnownExtent() const {
    return getConstantIntValue(extent);
  }
  double estimateExtent() const {
    return estimateCount(getKnownExtent().value_or(ShapedType::kDynamic));
  }
  double estimateTiles() const { return std::ceil(estimateExtent() / tile); }
  bool isWhole() const { return getKnownExtent() && *getKnownExtent() <= tile; }
};
} // namespace

static double estimateTiles(ArrayRef<Axis> axes) {
  double count = 1;
  for (const Axis &axis : axes)
    count *= axis.estimateTiles();
  return count;
}

static SmallVector<Axis> describeAxes(ArrayRef<EstimatedMember> members,
                                      double instructions) {
  SmallVector<Axis> axes;
  for (auto [number, last] : llvm::enumerate(members.back().axes)) {
    Axis &axis = axes.emplace_back();
    axis.number = number;
    axis.extent = getMixedExtent(last);
    int64_t fixed = 1;
    for (const EstimatedMember &member : members) {
      if (!member.axes[number])
        continue;
      LoopStep step = getStep(member.axes[number]);
      if (member.isRegisterTiled) {
        fixed = std::max(fixed, step.getElements());
      } else if (member.instructions * step.lanes * 8 >= instructions) {
        axis.granule = std::max(axis.granule, step.getElements());
        // Threads that update neighbouring cache lines would slow each other.
        bool updates = !Dependence(member.nest).isRepeatable();
        axis.minimum =
            std::max(axis.minimum, updates ? step.getElements() : step.lanes);
      }
    }
    if (fixed > 1)
      axis.granule = axis.minimum = fixed;
    // The panels of a constant stay whole.
    if (number &&
        LaunchRewriter::getLoopIndex(members.back().axes[number - 1]) < 0)
      axis.granule = axis.minimum = *axis.getKnownExtent();
    axis.tile = axis.granule;
  }
  // What a panel depends on goes outermost, so that it is packed once and
  // stays in cache.
  llvm::sort(axes, [&](const Axis &a, const Axis &b) {
    auto users = [&](const Axis &axis) {
      return llvm::count_if(members, [&](const EstimatedMember &m) {
        return m.isRegisterTiled && m.panelAxes[axis.number];
      });
    };
    return std::pair(-users(a), a.number) < std::pair(-users(b), b.number);
  });
  return axes;
}

static void chooseTileSizes(MutableArrayRef<Axis> axes, double instructions,
                            int64_t threads, const Target &target) {
  auto isBalanced = [&] {
    double tiles = estimateTiles(axes);
    return tiles >= 8 * threads || std::fmod(tiles, threads) == 0;
  };
  for (Axis &axis : axes)
    while (!isBalanced() && axis.granule > axis.minimum)
      axis.tile = axis.granule = llvm::alignTo(axis.granule / 2, axis.minimum);

  for (Axis &axis : llvm::reverse(axes)) {
    double growth = std::floor(target.minTileInstructions *
                               estimateTiles(axes) / instructions);
    if (!axis.getKnownExtent()) {
      axis.tile *= std::clamp(4 * growth, 1.0, 4096.0);
      return;
    }
    if (growth < 2)
      return;
    double tiles = std::ceil(axis.estimateTiles() / growth);
    if (&axis == axes.begin() && tiles > 1)
      tiles = llvm::alignTo(tiles, threads);
    axis.tile =
        llvm::alignTo(std::ceil(axis.estimateExtent() / tiles), axis.granule);
    if (tiles > 1)
      return;
  }
}

void hlo::cpu::setTileSize(LaunchSchedule &schedule, const LaunchLoops &loops,
                           const LaunchRewriter &rewriter, unsigned source,
                           Value iv, int64_t size) {
  int64_t index = LaunchRewriter::getLoopIndex(iv);
  if (index < 0) {
    index = ~index;
    size *= *schedule.nests[source].constantPanelWidth;
  }
  for (int64_t loop : rewriter.getCollapsedLoops(source, index))
    (*schedule.tile)[loops.nests[source].tileEntries[loop]] =
        loop == index ? size : 1;
}

void hlo::cpu::chooseTiles(ArrayRef<EstimatedMember> members,
                           const LaunchLoops &loops,
                           const LaunchRewriter &rewriter, const Target &target,
                           LaunchSchedule &schedule) {
  double instructions = 0;
  for (const EstimatedMember &member : members)
    instructions += member.instructions;
  SmallVector<Axis> axes;
  if (!members.empty())
    axes = describeAxes(members, instructions);

  if (!schedule.tileOrder) {
    schedule.tileOrder.emplace();
    for (const Axis &axis : axes) {
      const Member &last = members.back();
      int64_t index = LaunchRewriter::getLoopIndex(last.axes[axis.number]);
      if (index >= 0)
        for (int64_t loop : rewriter.getCollapsedLoops(last.source, index))
          schedule.tileOrder->push_back(
              loops.nests[last.source].tileEntries[loop]);
    }
  }
  if (schedule.tile)
    return;

  schedule.tile = loops.getWholeTile();
  // A dynamic outermost axis may be long; if it is short, it makes one tile.
  bool usesThreads = schedule.usesThreads.value_or(
      instructions >= target.minThreadedInstructions ||
      (!axes.empty() && !axes.front().getKnownExtent()));
  if (schedule.usesThreads == true)
    instructions =
        std::max<double>(instructions, target.minThreadedInstructions);
  if (usesThreads || members.size() > 1) {
    chooseTileSizes(axes, std::max(instructions, 1.0),
                    usesThreads ? target.coreCount : 1, target);
    llvm::erase_if(axes, std::mem_fn(&Axis::isWhole));
    for (const Axis &axis : axes)
      setTileSize(schedule, loops, rewriter, members.back().source,
                  members.back().axes[axis.number], axis.tile);
  }
  if (!schedule.usesThreads)
    schedule.usesThreads = usesThreads && !axes.empty();
}
