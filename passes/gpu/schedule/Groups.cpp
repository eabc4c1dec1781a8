#include "passes/gpu/schedule/Groups.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/Search.h"
#include "passes/gpu/schedule/Sorts.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

ArrayRef<int64_t> simt::getSharedPositions(kernel::ParallelOp op) {
  return op.getShared().value_or(ArrayRef<int64_t>());
}

static Value getSharedIv(kernel::ParallelOp op, unsigned loop) {
  return op.getBody()->getArgument(getSharedPositions(op)[loop]);
}

Nest simt::getNestTile(kernel::ParallelOp op, const Group &group,
                       ArrayRef<IndexExpr> origins) {
  Nest nest{op, getAxes(op)};
  for (auto [loop, position] : llvm::enumerate(getSharedPositions(op))) {
    nest.axes[position].extent = group.tile[loop];
    if (!origins.empty())
      nest.axes[position].origin = origins[loop];
  }
  return nest;
}

SmallVector<int64_t> simt::getTileShape(Value scratch, const Group &group) {
  auto shape = llvm::to_vector(cast<MemRefType>(scratch.getType()).getShape());
  for (auto [dimension, extent] :
       llvm::zip(group.sharedDimensions.at(scratch), group.tile))
    shape[dimension] = extent;
  return shape;
}

/// The dimension of `scratch` that every access indexes by a shared loop.
static std::optional<unsigned> findSharedDimension(Value scratch,
                                                   unsigned loop) {
  for (unsigned dimension :
       llvm::seq(cast<MemRefType>(scratch.getType()).getRank())) {
    auto isIndexedByLoop = [&](Operation *user) {
      std::optional<kernel::Access> access = kernel::Access::of(user);
      return access &&
             access->getSubscripts()[dimension].getValue() ==
                 getSharedIv(user->getParentOfType<kernel::ParallelOp>(), loop);
    };
    if (llvm::all_of(scratch.getUsers(), isIndexedByLoop))
      return dimension;
  }
  return std::nullopt;
}

int64_t simt::countScratchBytes(const Group &group) {
  int64_t bytes = 0;
  for (Value scratch : llvm::make_first_range(group.sharedDimensions))
    bytes +=
        llvm::alignTo(ShapedType::getNumElements(getTileShape(scratch, group)) *
                          getElementBytes(getElementTypeOrSelf(scratch)),
                      GpuTargetInfo::accessBytes);
  return bytes;
}

static bool fitsSharedMemory(const Group &group, const GpuTargetInfo &gpu) {
  // What the nests' own schedules need, at their smallest tiles.
  constexpr int64_t kReservedBytes = 12 << 10;
  int64_t limit = gpu.getDefaultSharedBytes();
  return std::min(kReservedBytes, limit / 2) + group.sortBytes +
             countScratchBytes(group) <=
         limit;
}

/// Widens the tile along `loop`, to a divisor of its extent that is at most
/// `expected` and fits.
static void widenTile(Group &group, unsigned loop, int64_t expected,
                      const GpuTargetInfo &gpu) {
  if (ShapedType::isDynamic(group.extents[loop]))
    return;
  int64_t &tile = group.tile[loop], narrowest = tile;
  for (tile = std::min(expected, group.extents[loop]); tile > narrowest; --tile)
    if (group.extents[loop] % tile == 0 && fitsSharedMemory(group, gpu))
      return;
  tile = narrowest;
}

int64_t simt::countTiles(const Group &group) {
  return static_cast<int64_t>(kernel::estimateCount(group.extents)) /
         ShapedType::getNumElements(group.tile);
}

/// Gives the contractions a block of rows. Fails if one of them would be left
/// without.
static bool tileForContractions(Group &group,
                                ArrayRef<kernel::ParallelOp> nests,
                                const GpuTargetInfo &gpu) {
  constexpr int64_t kRows = 16;
  auto contractions = llvm::filter_to_vector(nests, [](kernel::ParallelOp op) {
    return hasLargeContraction({op, getAxes(op)});
  });
  auto keepsAll = [&] {
    return llvm::all_of(contractions, [&](kernel::ParallelOp op) {
      return hasLargeContraction(getNestTile(op, group));
    });
  };
  if (keepsAll())
    return true;
  for (unsigned loop : llvm::reverse(llvm::seq(group.tile.size()))) {
    widenTile(group, loop, kRows, gpu);
    if (2 * group.tile[loop] >= std::min(kRows, group.extents[loop]) &&
        keepsAll())
      return true;
    group.tile[loop] = 1;
  }
  return false;
}

/// Makes the tile wide enough to coalesce, and to keep a workgroup busy.
static void tileForThreads(Group &group, ArrayRef<kernel::ParallelOp> nests,
                           const GpuTargetInfo &gpu) {
  constexpr int64_t kCacheLine = 16, kStepsPerThread = 4, kMaxRowShare = 1024;
  int64_t steps = 1;
  for (kernel::ParallelOp op : nests)
    steps = std::max(steps, kernel::countSteps(op));
  for (unsigned loop : llvm::reverse(llvm::seq(group.tile.size()))) {
    int64_t expected = group.tile[loop] * kStepsPerThread *
                       gpu.getDefaultThreads() /
                       std::max<int64_t>(steps / countTiles(group), 1);
    for (kernel::ParallelOp op : nests)
      for (kernel::Access access : kernel::getAccesses(op))
        if (access.getType().getRank() > 1 &&
            // A few values for each long row are no part of the traffic.
            kMaxRowShare * kernel::estimateCount(access.getType().getShape()) >
                steps &&
            !group.sharedDimensions.contains(access.getBuffer()) &&
            isContiguousAlong(access, getSharedIv(op, loop)))
          expected = std::max(expected, kCacheLine);
    widenTile(group, loop, expected, gpu);
  }
}

std::optional<Group> simt::matchGroup(kernel::LaunchOp launch,
                                      const GpuTargetInfo &gpu) {
  SmallVector<kernel::ParallelOp> nests = kernel::getNests(launch);
  if (nests.empty() || !llvm::all_of(nests, [&](kernel::ParallelOp op) {
        return countPoints(getAxes(op)) != 0 &&
               getSharedPositions(op).size() ==
                   getSharedPositions(nests[0]).size();
      }))
    return std::nullopt;
  Group group;
  group.sortBytes = countSortBytes(launch, gpu);
  for (int64_t position : getSharedPositions(nests[0]))
    group.extents.push_back(nests[0].getStaticExtents()[position]);
  group.tile.assign(group.extents.size(), 1);
  for (auto scratch : launch.getOps<memref::AllocaOp>()) {
    SmallVector<unsigned> &dimensions = group.sharedDimensions[scratch];
    for (unsigned loop : llvm::seq(group.extents.size())) {
      std::optional<unsigned> dimension = findSharedDimension(scratch, loop);
      if (!dimension)
        return std::nullopt;
      dimensions.push_back(*dimension);
    }
    if (ShapedType::isDynamicShape(getTileShape(scratch, group)))
      return std::nullopt;
  }
  for (kernel::ParallelOp op : nests)
    if (!isStatic(getNestTile(op, group).axes))
      return std::nullopt;
  return group;
}

std::optional<Group> simt::planGroup(kernel::LaunchOp launch,
                                     const GpuTargetInfo &gpu,
                                     StringRef *reason) {
  auto refuse = [&](StringRef text) {
    if (reason)
      *reason = text;
    return std::nullopt;
  };
  std::optional<Group> group = matchGroup(launch, gpu);
  if (!group)
    return refuse("a tile of their shared loops has no static size");
  // A dynamic loop's tile stays at one row, which must be worth a workgroup.
  constexpr int64_t kMinRowWork = 256;
  if (ShapedType::isDynamicShape(group->extents) &&
      kernel::estimateWork(launch) < kMinRowWork * countTiles(*group))
    return refuse("their rows are too short, and of a dynamic number");
  SmallVector<kernel::ParallelOp> nests = kernel::getNests(launch);
  if (!fitsSharedMemory(*group, gpu))
    return refuse("what they pass on for one row does not fit shared memory");
  if (!tileForContractions(*group, nests, gpu))
    return refuse("shared memory holds too few rows for a contraction's tile");
  tileForThreads(*group, nests, gpu);

  // A few workgroups with much to do are slower than the trips to memory.
  int64_t tiles = countTiles(*group);
  if (tiles < gpu.computeUnits / 8 &&
      kernel::estimateWork(launch) / tiles > kMaxWorkgroupWork)
    return refuse("their rows are too few to fill the compute units");
  // Nor do a few workgroups have enough loads in flight for the bandwidth.
  constexpr double kWorkgroupBytesPerNanosecond = 32;
  double bytes = 0;
  for (kernel::ParallelOp op : nests)
    bytes += estimateBytes({op, getAxes(op)});
  if (ShapedType::isStaticShape(group->extents) &&
      bytes / tiles / kWorkgroupBytesPerNanosecond >
          nests.size() * kLaunchNanoseconds +
              2 * bytes / gpu.gigabytesPerSecond)
    return refuse("their rows are too few to use the memory bandwidth");
  return group;
}

bool simt::isGroup(kernel::LaunchOp launch) {
  return !llvm::hasSingleElement(launch.getOps<kernel::ParallelOp>()) ||
         !launch.getOps<memref::AllocaOp>().empty();
}
