// The neighbours of the best schedule: each with one key changed, and a fixed
// sample of those with several changed. The chooser fills in their other keys.

#include "passes/cpu/schedule/Choose.h"

#include <random>

using namespace mlir;
using namespace mlir::hlo::cpu;

namespace {
/// Sets keys that a schedule lacks, and leaves the others alone.
using Mutation = std::function<void(LaunchSchedule &)>;

class VariantBuilder {
public:
  VariantBuilder(const LaunchLoops &loops, const LaunchSchedule &given,
                 const LaunchSchedule &best, const Target &target)
      : loops(loops), given(given), best(best), target(target) {
    // Each shape has its own sample, which is the same in every process.
    uint64_t seed = loops.nests.size();
    for (int64_t extent : loops.tileExtents)
      seed = seed * 1000003 + extent;
    random.seed(seed);
  }

  std::vector<LaunchSchedule> build() {
    constexpr size_t kMaxSingleCount = 48, kCombinationCount = 24;
    addLaunchMutations();
    addTileMutations();
    for (unsigned index : llvm::seq(loops.nests.size()))
      addNestMutations(index);
    if (groups.empty())
      return {};

    SmallVector<const Mutation *> singles;
    for (const auto &[key, group] : groups)
      llvm::append_range(singles, llvm::make_pointer_range(group));
    while (singles.size() > kMaxSingleCount) {
      std::swap(singles[draw(singles.size())], singles.back());
      singles.pop_back();
    }
    std::vector<LaunchSchedule> variants;
    for (const Mutation *mutation : singles)
      (*mutation)(variants.emplace_back(given));
    for (size_t i = 0; i < kCombinationCount; ++i) {
      LaunchSchedule &variant = variants.emplace_back(given);
      if (draw(2))
        setIfAbsent(variant.tile, drawTile());
      for (size_t count = 2 + draw(3); count; --count) {
        const auto &group = groups.begin()[draw(groups.size())].second;
        group[draw(group.size())](variant);
      }
    }
    // The entries that come from `best` refer to its collapsed loops.
    for (LaunchSchedule &variant : variants)
      setIfAbsent(variant.collapses, *best.collapses);
    return variants;
  }

private:
  size_t draw(size_t count) { return random() % count; }

  template <typename T, typename U>
  static void setIfAbsent(std::optional<T> &key, const U &value) {
    if (!key)
      key = value;
  }

  /// Adds the mutation that sets `key` of the launch, unless it is given.
  template <typename T>
  void add(StringRef name, std::optional<T> LaunchSchedule::*key,
           std::type_identity_t<T> value) {
    if (!(given.*key) && best.*key != value)
      groups[name].push_back(
          [=](LaunchSchedule &variant) { setIfAbsent(variant.*key, value); });
  }

  void addLaunchMutations() {
    add("threads", &LaunchSchedule::usesThreads, !*best.usesThreads);
    if (llvm::any_of(loops.nests, [](const NestLoops &nest) {
          return nest.extents.size() > 1;
        }))
      add("collapse", &LaunchSchedule::collapses, false);
    Integers order = *best.tileOrder;
    std::reverse(order.begin(), order.end());
    add("tile_order", &LaunchSchedule::tileOrder, order);
  }

  int64_t getTypicalExtent(size_t entry) const {
    return std::max(kernel::estimateCount(loops.tileExtents[entry]), 1.0);
  }

  /// `size`, or what means the whole loop if it covers a static one.
  int64_t limitTileSize(size_t entry, int64_t size) const {
    bool isWithinLoop = ShapedType::isStatic(loops.tileExtents[entry]) &&
                        (*best.tile)[entry] <= getTypicalExtent(entry);
    return std::clamp<int64_t>(
        size, 1, isWithinLoop ? getTypicalExtent(entry) : INT32_MAX);
  }

  /// Sizes that need not divide the extents or the steps.
  Integers drawTile() {
    Integers tile;
    for (size_t entry : llvm::seq(loops.tileExtents.size())) {
      int64_t extent = getTypicalExtent(entry);
      int64_t parts = 1 + draw(4);
      tile.push_back(draw(2) ? llvm::divideCeilSigned(extent, parts)
                             : 1 + draw(std::min<int64_t>(extent, 128)));
    }
    return tile;
  }

  void addTile(const Integers &tile) {
    add("tile", &LaunchSchedule::tile, tile);
  }

  void addTileMutations() {
    if (given.tile)
      return;
    const Integers &tile = *best.tile;
    auto getSize = [&](size_t entry) {
      return tile[entry] ? tile[entry] : getTypicalExtent(entry);
    };
    for (size_t entry : llvm::seq(loops.sharedCount)) {
      for (double scale : {0.5, 2.0, 8.0}) {
        Integers scaled = tile;
        scaled[entry] = limitTileSize(entry, scale * getSize(entry));
        addTile(scaled);
      }
    }
    // Blocks of a reduction pay where a tile has many rows to reuse them.
    for (int64_t block : {128, 512}) {
      for (int64_t scale : {4, 32}) {
        Integers blocked = tile;
        for (size_t entry : llvm::seq(tile.size())) {
          if (entry >= loops.sharedCount && getSize(entry) > block)
            blocked[entry] = block;
          else if (entry < loops.sharedCount && tile[entry])
            blocked[entry] = limitTileSize(
                entry, tile[entry] * (tile[entry] < 16 ? scale : scale / 4));
        }
        if (ArrayRef(blocked).drop_front(loops.sharedCount) !=
            ArrayRef(tile).drop_front(loops.sharedCount))
          addTile(blocked);
      }
    }
    // A prefetch needs blocks.
    if (!given.stages && loops.hasReduction()) {
      Integers blocked = tile;
      blocked.back() =
          limitTileSize(tile.size() - 1, getSize(tile.size() - 1) / 4);
      groups["tile"].push_back([=](LaunchSchedule &variant) {
        if (!variant.tile) {
          variant.tile = blocked;
          variant.stages = 2;
        }
      });
    }
  }

  void addNestMutation(StringRef name, unsigned index,
                       std::function<void(NestSchedule &)> mutation) {
    groups[name].push_back(
        [=](LaunchSchedule &variant) { mutation(variant.nests[index]); });
  }

  void addNestMutations(unsigned index) {
    const NestSchedule &nest = best.nests[index], &fixed = given.nests[index];
    if (!fixed.comparesAsIntegers)
      addNestMutation("compare", index, [](NestSchedule &variant) {
        variant.comparesAsIntegers = false;
      });
    if (!fixed.dotProductLength)
      addNestMutation("dot", index,
                      [length = *nest.dotProductLength](NestSchedule &variant) {
                        variant.dotProductLength =
                            length == 1 ? kDotProductLength : 1;
                      });
    if (!fixed.constantPanelWidth && *nest.constantPanelWidth)
      addNestMutation("panel", index, [](NestSchedule &variant) {
        variant.constantPanelWidth = 0;
      });
    for (Role role : {PackLhs, PackRhs, Main, Epilogue}) {
      bool isPresent = *nest.roles[role].isPresent;
      if (!fixed.roles[role].isPresent)
        addNestMutation("roles", index, [=](NestSchedule &variant) {
          setIfAbsent(variant.roles[role].isPresent, !isPresent);
        });
      if (isPresent)
        addStepMutations(index, role);
    }
  }

  void addSteps(unsigned index, Role role, std::optional<Integers> lanes,
                std::optional<Integers> unroll) {
    const RoleSchedule &fixed = given.nests[index].roles[role];
    if (unroll ? fixed.unroll.has_value() : fixed.lanes.has_value())
      return;
    addNestMutation(unroll ? "unroll" : "lanes", index,
                    [=](NestSchedule &variant) {
                      RoleSchedule &own = variant.roles[role];
                      if (own.isPresent == false)
                        return;
                      own.isPresent = true;
                      setIfAbsent(own.lanes, lanes);
                      setIfAbsent(own.unroll, unroll);
                    });
  }

  void addStepMutations(unsigned index, Role role) {
    const NestLoops &own = loops.nests[index];
    const Integers &lanes = *best.nests[index].roles[role].lanes;
    const Integers &unroll = *best.nests[index].roles[role].unroll;
    if (lanes.empty())
      return;
    auto replace = [](Integers steps, size_t loop, int64_t value) {
      steps[loop] = value;
      return steps;
    };
    size_t vectorLoop = llvm::max_element(lanes) - lanes.begin();
    int64_t width = lanes[vectorLoop];
    for (int64_t factor : {unroll[vectorLoop] / 2, unroll[vectorLoop] * 2})
      if (factor >= 1 && factor <= 16)
        addSteps(index, role, lanes, replace(unroll, vectorLoop, factor));
    if (role != Main)
      return;

    Integers ones(lanes.size(), 1);
    if (width > 1)
      addSteps(index, role, replace(lanes, vectorLoop, width / 2), {});
    else
      width = std::max<int64_t>(target.vectorBytes / 4, 2);
    for (size_t loop : llvm::seq(lanes.size())) {
      int64_t extent = kernel::estimateCount(own.extents[loop]);
      if (extent < 2 || lanes[loop] > 1)
        continue;
      addSteps(index, role,
               replace(ones, loop,
                       std::min<int64_t>(width, llvm::PowerOf2Ceil(extent))),
               {});
      addSteps(index, role, lanes,
               replace(unroll, loop, unroll[loop] > 1 ? unroll[loop] - 1 : 2));
    }

    // Register tiles of other shapes, each as large as the registers allow.
    if (!own.hasContraction || vectorLoop >= own.parallelCount)
      return;
    Integers others = replace(unroll, vectorLoop, 1);
    size_t rowLoop = llvm::max_element(others) - others.begin();
    for (int64_t vectors = 1; vectors <= 6 && others[rowLoop] > 1; ++vectors) {
      int64_t rows = (target.registerCount - 1) / vectors - 1;
      if (rows >= 2)
        addSteps(index, role, lanes,
                 replace(replace(ones, vectorLoop, vectors), rowLoop,
                         std::min<int64_t>(rows, 14)));
    }
  }

  const LaunchLoops &loops;
  const LaunchSchedule &given, &best;
  const Target &target;
  /// By key, so that a combination draws evenly from the keys.
  llvm::MapVector<StringRef, SmallVector<Mutation, 0>> groups;
  std::mt19937_64 random;
};
} // namespace

std::vector<LaunchSchedule>
hlo::cpu::createVariants(const LaunchLoops &loops, const LaunchSchedule &given,
                         const LaunchSchedule &best, const Target &target) {
  return VariantBuilder(loops, given, best, target).build();
}
