#include "passes/gpu/schedule/GpuScheduler.h"

#include "passes/gpu/Passes.h"
#include "passes/gpu/schedule/AttentionSchedules.h"
#include "passes/gpu/schedule/Contraction.h"
#include "passes/gpu/schedule/Groups.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/gpu/schedule/Search.h"
#include "passes/gpu/schedule/SlowPaths.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/support/Remarks.h"
#include "passes/support/Tiles.h"

#include <cmath>

namespace mlir::hlo {
#define GEN_PASS_DEF_CHOOSEGPUSCHEDULESPASS
#include "passes/gpu/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

//===----------------------------------------------------------------------===//
// Launches of several nests
//===----------------------------------------------------------------------===//

/// The cheapest schedule of each of `nests`, as the `nests` of `schedule`. They
/// share the memory of `context` if they run in one workgroup.
static std::optional<RankedSchedule> scheduleNests(Search &search,
                                                   Schedule schedule,
                                                   ArrayRef<Nest> nests,
                                                   NestContext context) {
  schedule.nests.resize(nests.size());
  double nanoseconds = 0;
  int64_t reservedBytes = context.reservedSharedBytes;
  for (auto [index, nest] : llvm::enumerate(nests)) {
    // A sort has no smaller schedule to fall back on.
    context.reservedSharedBytes = reservedBytes;
    if (context.isInWorkgroup && schedule.nests[index].isEmpty())
      for (const Nest &later : nests.drop_front(index + 1))
        context.reservedSharedBytes += countSortBytes(later.op, search.gpu);
    Search own(schedule.nests[index], context, /*isExhaustive=*/false);
    listNestSchedules(own, nest);
    if (own.found.empty()) {
      search.reject("for nest " + Twine(index) + ", " + own.reason);
      return std::nullopt;
    }
    schedule.nests[index] = own.found[0].schedule;
    nanoseconds += own.found[0].nanoseconds;
    if (context.isInWorkgroup)
      context.earlierNests.overlay(own.found[0].sharedMemory);
  }
  return RankedSchedule{schedule, nanoseconds, context.earlierNests};
}

/// Calls `add` with copies of `schedule` in which one nest's differs.
static void varyNests(Search &search, const Schedule &schedule,
                      ArrayRef<Nest> nests, const NestContext &context,
                      function_ref<void(const Schedule &)> add) {
  constexpr size_t kMaxVariants = 16;
  for (auto [index, nest] : llvm::enumerate(nests)) {
    Schedule variant = schedule;
    variant.nests.resize(nests.size());
    Search own(variant.nests[index], context, /*isExhaustive=*/true);
    listNestSchedules(own, nest);
    size_t stride = llvm::divideCeil(own.found.size(), kMaxVariants);
    for (size_t i = 1; i < own.found.size(); i += stride) {
      variant.nests[index] = own.found[i].schedule;
      add(variant);
    }
  }
}

static void listSeparateSchedules(Search &search, kernel::LaunchOp launch) {
  auto nests = llvm::map_to_vector<2>(
      kernel::getNests(launch), [](auto op) { return Nest{op, getAxes(op)}; });
  Schedule schedule = search.given;
  schedule.kind = ScheduleKind::Separate;
  if (auto ranked = scheduleNests(search, schedule, nests, {search.gpu})) {
    ranked->nanoseconds +=
        kLaunchNanoseconds * std::max<int64_t>(std::ssize(nests) - 1, 0);
    search.add(*ranked);
  }
}

static bool checkGroupTile(Search &search, const Group &group) {
  if (group.tile.size() != group.extents.size()) {
    search.reject("tile has " + Twine(group.tile.size()) +
                  " entries, but must have " + Twine(group.extents.size()) +
                  ", for the loops that the nests share; each nest's own tile "
                  "is in nests");
    return false;
  }
  for (auto [tile, extent] : llvm::zip(group.tile, group.extents)) {
    if (ShapedType::isDynamic(extent) ? tile == 1 : extent % tile == 0)
      continue;
    if (ShapedType::isDynamic(extent))
      search.reject("tile has " + Twine(tile) +
                    ", but the limit is 1 for a group's dynamic loop");
    else
      search.reject("tile has " + Twine(tile) + ", which must divide " +
                    Twine(extent) + ", the extent of the group's loop");
    return false;
  }
  return search.checkLimit(countScratchBytes(group), search.gpu.sharedBytes,
                           "bytes of shared memory");
}

/// `nanoseconds` is for one tile, on a compute unit that runs nothing else.
static double estimateGroupNanoseconds(const Search &search, const Group &group,
                                       const RankedSchedule &ranked) {
  constexpr int64_t kThreadsPerUnit = 1024;
  const GpuTargetInfo &gpu = search.gpu;
  double tiles = countTiles(group);
  if (search.context.isInWorkgroup)
    return tiles * ranked.nanoseconds;
  int64_t bytes = countScratchBytes(group) + ranked.sharedMemory.countBytes();
  int64_t resident =
      std::min(kThreadsPerUnit / std::max<int64_t>(ranked.schedule.threads, 64),
               gpu.sharedBytes / std::max<int64_t>(bytes, 1));
  return std::ceil(tiles / gpu.computeUnits / std::max<int64_t>(resident, 1)) *
         ranked.nanoseconds;
}

/// Larger workgroups keep fewer tiles in flight, so that what one nest has read
/// is still in the cache for the next.
static int64_t countThreadsForCache(kernel::LaunchOp launch, const Group &group,
                                    const GpuTargetInfo &gpu) {
  constexpr double kCachedBytesPerThread = 128;
  if (group.sortBytes || ShapedType::isDynamicShape(group.extents))
    return 1;
  DenseMap<Value, int> readerCounts;
  double bytes = 0;
  for (kernel::ParallelOp op : kernel::getNests(launch)) {
    if (hasLargeContraction({op, getAxes(op)}))
      return 1;
    DenseSet<Value> buffers;
    for (kernel::Access access : kernel::getAccesses(op))
      if (Value buffer = access.getBuffer();
          !group.sharedDimensions.contains(buffer) &&
          buffers.insert(buffer).second && ++readerCounts[buffer] == 2)
        bytes += kernel::estimateCount(access.getType().getShape()) *
                 getElementBytes(access.getType().getElementType());
  }
  return llvm::bit_floor<uint64_t>(std::clamp<double>(
      bytes / countTiles(group) / kCachedBytesPerThread, 1, gpu.maxThreads));
}

static void listGroupSchedules(Search &search, kernel::LaunchOp launch,
                               const Group &group, bool variesNests) {
  if (!checkGroupTile(search, group))
    return;
  auto nests = llvm::map_to_vector<2>(kernel::getNests(launch), [&](auto op) {
    return getNestTile(op, group);
  });
  int64_t useful = 1;
  for (const Nest &nest : nests)
    useful = std::max(useful, countUsefulThreads(nest));
  Extents threadChoices = search.getThreadChoices(useful);
  if (!search.given.threads && !search.context.isInWorkgroup)
    threadChoices[0] = std::max(
        threadChoices[0], countThreadsForCache(launch, group, search.gpu));
  for (int64_t threads : threadChoices) {
    if (!search.checkLimit(threads, search.gpu.maxThreads, "threads"))
      continue;
    NestContext context{search.gpu, /*isInWorkgroup=*/true, threads,
                        countScratchBytes(group)};
    context.usesAllSharedMemory =
        search.given.tile || search.isExhaustive || isFusionRegion(launch);
    auto add = [&](const Schedule &partial) {
      if (auto ranked = scheduleNests(search, partial, nests, context)) {
        ranked->nanoseconds = estimateGroupNanoseconds(search, group, *ranked);
        search.add(*ranked);
      }
    };
    Schedule schedule = search.given;
    schedule.kind = ScheduleKind::Group;
    schedule.tile = group.tile;
    schedule.threads = threads;
    add(schedule);
    if (std::exchange(variesNests, false))
      varyNests(search, schedule, nests, context, add);
  }
}

static void listMultiNestSchedules(Search &search, kernel::LaunchOp launch) {
  const Schedule &given = search.given;
  size_t nestCount = kernel::getNests(launch).size();
  if (given.kind && given.kind != ScheduleKind::Group &&
      given.kind != ScheduleKind::Separate)
    return search.reject("kind must be \"group\" or \"separate\" for a launch "
                         "of " +
                         Twine(nestCount) + " nests");
  if (StringRef key =
          given.findForeignKey(given.kind.value_or(ScheduleKind::Group));
      !key.empty() || given.stages > 1)
    return search.reject("a launch of " + Twine(nestCount) +
                         " nests has no key " + (key.empty() ? "stages" : key) +
                         "; give it in an entry of nests");
  if (!given.nests.empty() && given.nests.size() != nestCount)
    return search.reject("nests has " + Twine(given.nests.size()) +
                         " entries, but must have " + Twine(nestCount));
  if (given.kind == ScheduleKind::Separate)
    return listSeparateSchedules(search, launch);

  bool mustBeGroup = given.kind || given.tile || given.threads ||
                     given.merge == Merge::Loop || isFusionRegion(launch);
  StringRef reason;
  std::optional<Group> group =
      given.tile ? matchGroup(launch, search.gpu) : std::nullopt;
  if (!group)
    group = planGroup(launch, search.gpu, &reason);
  if (!group && mustBeGroup)
    group = matchGroup(launch, search.gpu);
  if (!group && mustBeGroup)
    return search.reject("the nests cannot share a kernel: " + reason);
  if (group) {
    group->tile = given.tile.value_or(group->tile);
    listGroupSchedules(search, launch, *group, search.isExhaustive);
  }
  if (group && search.isExhaustive && !given.tile && !group->tile.empty()) {
    int64_t &tile = group->tile.back(), preferred = tile;
    for (int64_t other : {preferred / 2, preferred * 2, preferred * 4})
      if (other != 0 && (tile = other))
        listGroupSchedules(search, launch, *group, /*variesNests=*/false);
  }
  if (!mustBeGroup && (search.isExhaustive || search.found.empty()))
    listSeparateSchedules(search, launch);
}

//===----------------------------------------------------------------------===//
// Any launch
//===----------------------------------------------------------------------===//

bool simt::canShareGrid(kernel::LaunchOp launch) {
  if (isGroup(launch))
    return false;
  kernel::ParallelOp op = kernel::getNests(launch)[0];
  return hasStaticExtents(op) && op.getOps<kernel::SequenceOp>().empty();
}

static Merge chooseMerge(kernel::LaunchOp launch, const Schedule &given) {
  // A larger nest fills the chip for long enough by itself.
  constexpr int64_t kMaxPoints = 1 << 22;
  if (given.merge)
    return *given.merge;
  if (kernel::isAttention(launch))
    return Merge::None;
  if (isInTile(launch) &&
      llvm::all_of(kernel::getNests(launch), hasStaticExtents))
    return Merge::Loop;
  if (!given.isEmpty())
    return Merge::None;
  if (isInSmallLoop(launch))
    return Merge::Loop;
  return canShareGrid(launch) &&
                 countPoints(getAxes(kernel::getNests(launch)[0])) <= kMaxPoints
             ? Merge::Neighbors
             : Merge::None;
}

/// 0 unless `launch` is in a loop whose condition is on the device. In a long
/// body, launches that do nothing would cost more than a wait.
static int64_t choosePollInterval(kernel::LaunchOp launch) {
  constexpr int64_t kInterval = 4, kMaxLaunchCount = 16;
  auto loop = dyn_cast<scf::WhileOp>(launch->getParentOp());
  if (!loop || (loop.getBefore().getOps<tensor::ExtractOp>().empty() &&
                loop.getBefore().getOps<memref::LoadOp>().empty()))
    return 0;
  return llvm::hasNItemsOrLess(loop.getAfter().getOps<kernel::LaunchOp>(),
                               kMaxLaunchCount)
             ? kInterval
             : 1;
}

/// A script's mapping to threads leaves nothing to choose.
static FailureOr<std::vector<RankedSchedule>>
listOneThreadSchedules(kernel::LaunchOp launch, DictionaryAttr given,
                       const GpuTargetInfo &gpu) {
  Schedule schedule;
  schedule.merge = Merge::Loop;
  schedule.threads = 1;
  DictionaryAttr only = schedule.getDictionary(launch.getContext());
  for (NamedAttribute entry : given)
    if (only.get(entry.getName()) != entry.getValue())
      return emitError(launch.getLoc())
             << kScheduleAttrName << " is " << given << ", but a tile that is "
             << "mapped to one thread can only have " << only;
  return std::vector<RankedSchedule>{
      {schedule, kernel::estimateWork(launch) * 1000 / gpu.megahertz}};
}

/// The threads of the warps that a script has mapped the launch to, or 0.
static int64_t countWarpThreads(kernel::LaunchOp launch,
                                const GpuTargetInfo &gpu) {
  for (Operation *nest : launch.getOps<kernel::ParallelOp>())
    if (auto count = nest->getAttrOfType<IntegerAttr>(kSubgroupCountAttrName))
      return count.getInt() * gpu.subgroupSize;
  return 0;
}

/// The legal schedules that agree with `dictionary`, or only the cheapest.
static FailureOr<std::vector<RankedSchedule>>
listLaunchSchedules(kernel::LaunchOp launch, DictionaryAttr dictionary,
                    const GpuTargetInfo &gpu, bool isExhaustive) {
  if (isRunByOneThread(launch))
    return listOneThreadSchedules(launch, dictionary, gpu);
  FailureOr<Schedule> given = Schedule::read(launch.getLoc(), dictionary);
  if (failed(given))
    return failure();
  bool isMergeGiven = given->merge.has_value();
  given->merge = chooseMerge(launch, *given);
  if (!given->pollInterval && given->merge != Merge::Loop)
    given->pollInterval = choosePollInterval(launch);
  NestContext context{gpu, /*isInWorkgroup=*/given->merge == Merge::Loop};
  context.isMergeGiven = isMergeGiven;
  // The other launches of the loop need buffers of other types.
  if (context.isInWorkgroup && given->isEmpty() && !isExhaustive)
    context.reservedSharedBytes = gpu.getDefaultSharedBytes() / 4;
  if (int64_t threads = countWarpThreads(launch, gpu);
      threads && !given->threads && !isGroup(launch)) {
    Schedule mapped = *given;
    mapped.threads = threads;
    Search search(mapped, context, isExhaustive);
    kernel::ParallelOp op = kernel::getNests(launch)[0];
    if (llvm::isPowerOf2_64(threads))
      listNestSchedules(search, {op, getAxes(op)});
    if (!search.found.empty())
      return std::move(search.found);
    remarkSlowPath(launch.getLoc(), "WarpMapping") << remark::add(
        "no schedule has the {0} threads of the mapping to warps", threads);
  }
  Search search(*given, context, isExhaustive);
  std::optional<kernel::Attention> attention = kernel::matchAttention(launch);
  if (isGroup(launch)) {
    listMultiNestSchedules(search, launch);
  } else if (attention && given->kind.value_or(ScheduleKind::Attention) ==
                              ScheduleKind::Attention) {
    listAttentionSchedules(search, *attention);
  } else {
    kernel::ParallelOp op = kernel::getNests(launch)[0];
    listNestSchedules(search, {op, getAxes(op)});
  }
  if (search.found.empty() && dictionary.empty())
    return emitError(launch.getLoc())
           << (isFusionRegion(launch) ? "this mhlo.fusion" : "this launch")
           << " cannot be one GPU kernel: " << search.reason;
  if (search.found.empty())
    return emitError(launch.getLoc())
           << kScheduleAttrName << " is " << dictionary << ", but "
           << (search.reason.empty() ? "no kind of schedule has those keys"
                                     : search.reason);
  return std::move(search.found);
}

FailureOr<Schedule> simt::completeSchedule(kernel::LaunchOp launch,
                                           const GpuTargetInfo &gpu) {
  FailureOr<DictionaryAttr> given = getGivenSchedule(launch);
  if (failed(given))
    return failure();
  auto found = listLaunchSchedules(launch, *given, gpu, /*isExhaustive=*/false);
  if (failed(found))
    return failure();
  return found->front().schedule;
}

namespace {
class GpuScheduler final : public Scheduler {
public:
  explicit GpuScheduler(const GpuTargetInfo &gpu) : gpu(gpu) {}

  FailureOr<Candidate> complete(kernel::LaunchOp launch,
                                DictionaryAttr given) override {
    auto found =
        listLaunchSchedules(launch, given, gpu, /*isExhaustive=*/false);
    if (failed(found))
      return failure();
    const Schedule &schedule = found->front().schedule;
    if (areRemarksEnabled(launch.getContext()) &&
        schedule.kind != ScheduleKind::Attention) {
      for (auto [index, op] : llvm::enumerate(kernel::getNests(launch))) {
        if (!isRunByOneThread(launch))
          remarkSlowPaths({op, getAxes(op)},
                          isGroup(launch) ? schedule.nests[index] : schedule,
                          gpu);
        else if (!findContractions({op, getAxes(op)}).empty())
          remarkSlowPath(launch.getLoc(), "MatrixInstructions")
              << "a tile that is mapped to one thread uses multiply-adds; map "
                 "it to #gpu.warp, or leave it to the workgroup";
      }
    }
    return toCandidate(found->front(), launch.getContext());
  }

  SmallVector<Candidate> enumerate(kernel::LaunchOp launch,
                                   DictionaryAttr given) override {
    auto found = listLaunchSchedules(launch, given, gpu, /*isExhaustive=*/true);
    if (failed(found))
      return {};
    SmallVector<Candidate> candidates;
    DenseSet<Attribute> seen;
    for (const RankedSchedule &ranked : *found)
      if (Candidate candidate = toCandidate(ranked, launch.getContext());
          seen.insert(candidate.schedule).second)
        candidates.push_back(candidate);
    return candidates;
  }

private:
  static Candidate toCandidate(const RankedSchedule &ranked,
                               MLIRContext *context) {
    bool hasLaunch = ranked.schedule.merge != Merge::Loop;
    return {ranked.schedule.getDictionary(context),
            ranked.nanoseconds + (hasLaunch ? kLaunchNanoseconds : 0)};
  }

  GpuTargetInfo gpu;
};

struct ChooseGpuSchedules final
    : hlo::impl::ChooseGpuSchedulesPassBase<ChooseGpuSchedules> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<GpuTargetInfo> gpu =
        getTargetInfo(module, chips, subgroupSize, maxThreads);
    if (failed(gpu))
      return signalPassFailure();
    setTargetInfo(module, *gpu);
    GpuScheduler scheduler(*gpu);
    if (failed(chooseSchedules(module, scheduler, {tuning, randomSchedules})))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Scheduler> simt::createScheduler(const GpuTargetInfo &gpu) {
  return std::make_unique<GpuScheduler>(gpu);
}
