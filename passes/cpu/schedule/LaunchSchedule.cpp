#include "passes/cpu/schedule/LaunchSchedule.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/schedule/DictionaryReader.h"
#include "passes/support/Attributes.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;
using hlo::DictionaryReader;

/// The key of each role; the main nest's steps are not within one.
constexpr StringLiteral kRoleKeys[] = {"pack_lhs", "pack_rhs", "",
                                       "separate_epilogue"};
constexpr int64_t kMaxTileSize = int64_t{1} << 60;

std::string hlo::cpu::formatIntegers(ArrayRef<int64_t> values) {
  return llvm::interleaved_array(values).str();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

bool hlo::cpu::isFloatExtremum(ReduceOp reduce) {
  return (reduce.getKind() == vector::CombiningKind::MAXIMUMF ||
          reduce.getKind() == vector::CombiningKind::MINIMUMF) &&
         (reduce.getType().isF32() || reduce.getType().isF64());
}

/// Whether `factor` is an i32 whose value fits in an i16.
static bool isNarrowInteger(Value factor) {
  Operation *cast = factor.getDefiningOp();
  return factor.getType().isInteger(32) &&
         isa<arith::ExtSIOp, arith::ExtUIOp>(cast) &&
         cast->getOperand(0).getType().getIntOrFloatBitWidth() <=
             (isa<arith::ExtSIOp>(cast) ? 16U : 15U);
}

LaunchLoops::LaunchLoops(LaunchOp launch) {
  SmallVector<ParallelOp> all = getNests(launch);
  // Only a nest that is alone shares its loops without saying so.
  bool sharesLoops =
      all.size() == 1 || llvm::all_of(all, [&](ParallelOp nest) {
        return nest.getShared() &&
               nest.getShared()->size() == getSharedLoops(all[0]).size();
      });
  if (sharesLoops && !all.empty())
    for (int64_t position : getSharedLoops(all.back()))
      tileExtents.push_back(all.back().getStaticExtents()[position]);
  sharedCount = tileExtents.size();

  for (ParallelOp nest : all) {
    NestLoops &own = nests.emplace_back();
    own.parallelCount = nest.getStaticExtents().size();
    std::optional<Contraction> contraction = findContraction(nest);
    own.hasContraction = contraction.has_value();
    own.hasNarrowIntegers =
        contraction && llvm::all_of(contraction->factors, isNarrowInteger) &&
        !contraction->reduce.getStaticExtents().empty();
    ReduceOp blocked = contraction ? contraction->reduce : ReduceOp();
    nest->walk<WalkOrder::PreOrder>([&](LoopOpInterface loops) {
      auto reduce = dyn_cast<ReduceOp>(*loops);
      own.hasFloatExtremum |= reduce && isFloatExtremum(reduce);
      if (reduce && !blocked && reduce->getParentOp() == nest)
        blocked = reduce;
      if (reduce && reduce == blocked) {
        own.reductionBegin = own.extents.size();
        own.reductionEnd = own.reductionBegin + loops.getIvs().size();
      }
      llvm::append_range(own.extents, loops.getStaticExtents());
    });
    own.tileEntries.assign(own.extents.size(), -1);
    for (auto [entry, position] :
         llvm::zip(llvm::seq(sharedCount), getSharedLoops(nest)))
      own.tileEntries[position] = entry;
    for (unsigned index : llvm::seq(own.reductionBegin, own.reductionEnd)) {
      own.tileEntries[index] = tileExtents.size();
      tileExtents.push_back(own.extents[index]);
    }
  }
}

Integers LaunchLoops::getWholeTile() const {
  return llvm::map_to_vector<6>(tileExtents, [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? 0 : std::max<int64_t>(extent, 1);
  });
}

/// "one for each parallel loop (8, ?), then for each reduction loop (64)".
static std::string describeEntries(ArrayRef<int64_t> extents,
                                   unsigned parallelCount, StringRef others) {
  auto format = [](ArrayRef<int64_t> part) {
    auto names = llvm::map_to_vector(part, [](int64_t extent) {
      return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
    });
    return part.empty() ? "(none)"
                        : "(extents " + llvm::join(names, ", ") + ")";
  };
  return "one for each parallel loop " +
         format(extents.take_front(parallelCount)) + ", then for each " +
         others.str() + " loop " + format(extents.drop_front(parallelCount));
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

static std::string getKeyPath(size_t nestCount, unsigned index, Role role) {
  std::string path = hlo::kScheduleAttrName.str();
  if (nestCount > 1)
    path += ": nests[" + std::to_string(index) + "]";
  return role == Main ? path : path + ": " + kRoleKeys[role].str();
}

InFlightDiagnostic LaunchSchedule::emitError(Location loc, unsigned index,
                                             Role role) const {
  return mlir::emitError(loc) << getKeyPath(nests.size(), index, role) << ": ";
}

/// Like `readIntegers`, but describes the entries only for an error.
static std::optional<Integers>
readEntries(DictionaryReader &reader, StringRef key, int64_t min, int64_t max,
            ArrayRef<int64_t> extents, unsigned parallelCount,
            StringRef others) {
  Attribute given = reader.readAttribute(key);
  if (!given)
    return std::nullopt;
  auto list = dyn_cast<ArrayAttr>(given);
  return reader.readIntegers(
      key, extents.size(), min, max,
      list && list.size() == extents.size()
          ? ""
          : describeEntries(extents, parallelCount, others));
}

static void readSteps(DictionaryReader &reader, const NestLoops &loops,
                      RoleSchedule &role) {
  role.lanes = readEntries(reader, "lanes", 1, kMaxLanes, loops.extents,
                           loops.parallelCount, "inner");
  role.unroll = readEntries(reader, "unroll", 1, kMaxUnroll, loops.extents,
                            loops.parallelCount, "inner");
  if (role.lanes && !llvm::all_of(*role.lanes, llvm::isPowerOf2_64))
    reader.emitError("lanes")
        << "each entry must be a power of two from 1 to " << kMaxLanes;
}

static LogicalResult readNest(DictionaryReader &reader, Location loc,
                              const LaunchLoops &loops, unsigned index,
                              NestSchedule &nest) {
  const NestLoops &own = loops.nests[index];
  nest.roles[Main].isPresent = true;
  readSteps(reader, own, nest.roles[Main]);
  for (Role role : {PackLhs, PackRhs, Epilogue}) {
    StringRef key = kRoleKeys[role];
    Attribute value = reader.readAttribute(key);
    if (auto steps = dyn_cast_if_present<DictionaryAttr>(value)) {
      DictionaryReader inner(loc, getKeyPath(loops.nests.size(), index, role),
                             steps);
      nest.roles[role].isPresent = true;
      readSteps(inner, own, nest.roles[role]);
      if (failed(inner.finish()))
        return failure();
    } else if (auto flag = dyn_cast_if_present<BoolAttr>(value)) {
      nest.roles[role].isPresent = flag.getValue();
    } else if (value) {
      reader.emitError(key)
          << "must be true, false or a dictionary of lanes and unroll";
    }
    if (!own.hasContraction &&
        std::exchange(nest.roles[role].isPresent, false) == true)
      reader.emitError(key)
          << "must be false, as the nest has no dot or convolution";
  }
  nest.constantPanelWidth = reader.readInteger(
      "constant_panel_width", 0, own.hasContraction ? kMaxTileSize : 0);
  if (!own.hasContraction)
    nest.constantPanelWidth = 0;
  nest.dotProductLength =
      reader.readInteger("dot_product_length", 1, kDotProductLength);
  if (!own.hasNarrowIntegers && std::exchange(nest.dotProductLength, 1) > 1)
    reader.emitError("dot_product_length")
        << "must be 1, as the nest has no i32 dot of operands that fit in i16";
  nest.comparesAsIntegers = reader.readBool("compare_as_integers");
  if (!own.hasFloatExtremum &&
      std::exchange(nest.comparesAsIntegers, false) == true)
    reader.emitError("compare_as_integers")
        << "must be false, as the nest has no f32 or f64 maximum or minimum";
  return success();
}

static void readTile(DictionaryReader &reader, const LaunchLoops &loops,
                     LaunchSchedule &schedule) {
  bool isDynamic = ShapedType::isDynamicShape(loops.tileExtents);
  schedule.tile =
      readEntries(reader, "tile", isDynamic ? 0 : 1, kMaxTileSize,
                  loops.tileExtents, loops.sharedCount, "reduction");
  for (auto [size, extent] :
       llvm::zip(schedule.tile.value_or(Integers()), loops.tileExtents))
    if (size == 0 && ShapedType::isStatic(extent))
      reader.emitError("tile") << "the entry for the loop of extent " << extent
                               << " must be at least 1";

  int64_t count = loops.sharedCount;
  schedule.tileOrder =
      reader.readIntegers("tile_order", count, 0, count - 1,
                          "the parallel entries of tile, outermost first");
  if (schedule.tileOrder && !isPermutationVector(*schedule.tileOrder))
    reader.emitError("tile_order")
        << "must have each index from 0 to " << count - 1 << " once";

  schedule.stages = reader.readInteger("stages", 1, kMaxPrefetchDistance + 1);
  if (!loops.hasReduction() && std::exchange(schedule.stages, 1) > 1)
    reader.emitError("stages")
        << "must be 1, as the kernel has no reduction to prefetch blocks for";
}

/// Takes `lanes` and `unroll` from the attributes on the loops of `nest`.
static void readStepAttributes(ParallelOp nest, RoleSchedule &role) {
  Integers lanes, unroll;
  bool hasLanes = false, hasUnroll = false;
  nest->walk<WalkOrder::PreOrder>([&](LoopOpInterface loops) {
    hasLanes |= loops->hasAttr(kLanesAttr);
    hasUnroll |= loops->hasAttr(kUnrollAttr);
    for (Value iv : loops.getIvs()) {
      lanes.push_back(getStep(iv).lanes);
      unroll.push_back(getStep(iv).unroll);
    }
  });
  auto assign = [&](std::optional<Integers> &key, StringRef name,
                    const Integers &steps) {
    if (key && *key != steps)
      emitWarning(nest.getLoc())
          << hlo::kScheduleAttrName << ": " << name << " is "
          << formatIntegers(*key) << ", but the loops have cpu." << name << " "
          << formatIntegers(steps) << ", which is used; remove one of them";
    key = steps;
  };
  if (hasLanes)
    assign(role.lanes, "lanes", lanes);
  if (hasUnroll)
    assign(role.unroll, "unroll", unroll);
}

FailureOr<LaunchSchedule> LaunchSchedule::parse(LaunchOp launch,
                                                const LaunchLoops &loops,
                                                DictionaryAttr dictionary) {
  Location loc = launch.getLoc();
  if (isTiled(launch))
    return mlir::emitError(loc)
           << kScheduleAttrName << " is " << dictionary
           << ", but this kernel is tiled already; edit its cpu.* attributes";
  DictionaryReader reader(loc, kScheduleAttrName, dictionary);
  LaunchSchedule schedule;
  readTile(reader, loops, schedule);
  schedule.usesThreads = reader.readBool("threads");
  schedule.collapses = reader.readBool("collapse");
  size_t count = loops.nests.size();
  schedule.nests.resize(count);
  if (count == 1) {
    if (failed(readNest(reader, loc, loops, 0, schedule.nests[0])))
      return failure();
  } else {
    auto empty = DictionaryAttr::get(launch.getContext());
    auto entries = reader.readDictionaries("nests", count)
                       .value_or(SmallVector<DictionaryAttr>(count, empty));
    for (auto [index, entry] : llvm::enumerate(entries)) {
      DictionaryReader inner(loc, getKeyPath(count, index, Main), entry);
      if (failed(readNest(inner, loc, loops, index, schedule.nests[index])) ||
          failed(inner.finish()))
        return failure();
    }
  }
  if (failed(reader.finish()))
    return failure();
  if (!isScheduled(launch))
    return schedule;
  if (failed(verifySchedule(launch)))
    return failure();
  for (auto [nest, own] : llvm::zip_equal(getNests(launch), schedule.nests))
    readStepAttributes(nest, own.roles[Main]);
  return schedule;
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

bool LaunchSchedule::isComplete() const {
  auto isRoleComplete = [](const RoleSchedule &role) {
    return role.isPresent == false ||
           (role.isPresent == true && role.lanes && role.unroll);
  };
  return tile && tileOrder && usesThreads && collapses && stages &&
         llvm::all_of(nests, [&](const NestSchedule &nest) {
           return nest.constantPanelWidth && nest.dotProductLength &&
                  nest.comparesAsIntegers &&
                  llvm::all_of(nest.roles, isRoleComplete);
         });
}

static NamedAttrList getStepKeys(Builder &b, const RoleSchedule &role) {
  NamedAttrList keys;
  keys.append("lanes", b.getI64ArrayAttr(*role.lanes));
  keys.append("unroll", b.getI64ArrayAttr(*role.unroll));
  return keys;
}

static NamedAttrList getNestKeys(Builder &b, const NestSchedule &nest,
                                 const NestLoops &loops) {
  NamedAttrList keys = getStepKeys(b, nest.roles[Main]);
  if (loops.hasFloatExtremum)
    keys.append("compare_as_integers", b.getBoolAttr(*nest.comparesAsIntegers));
  if (!loops.hasContraction)
    return keys;
  if (loops.hasNarrowIntegers)
    keys.append("dot_product_length",
                b.getI64IntegerAttr(*nest.dotProductLength));
  keys.append("constant_panel_width",
              b.getI64IntegerAttr(*nest.constantPanelWidth));
  for (Role role : {PackLhs, PackRhs, Epilogue}) {
    Attribute value = b.getBoolAttr(false);
    if (*nest.roles[role].isPresent)
      value = getStepKeys(b, nest.roles[role]).getDictionary(b.getContext());
    keys.append(kRoleKeys[role], value);
  }
  return keys;
}

DictionaryAttr LaunchSchedule::getAttr(MLIRContext *context,
                                       const LaunchLoops &loops) const {
  Builder b(context);
  NamedAttrList keys;
  if (nests.size() == 1) {
    keys = getNestKeys(b, nests[0], loops.nests[0]);
  } else {
    SmallVector<Attribute> entries;
    for (auto [nest, own] : llvm::zip_equal(nests, loops.nests))
      entries.push_back(getNestKeys(b, nest, own).getDictionary(context));
    keys.append("nests", b.getArrayAttr(entries));
  }
  keys.append("tile", b.getI64ArrayAttr(*tile));
  keys.append("tile_order", b.getI64ArrayAttr(*tileOrder));
  keys.append("threads", b.getBoolAttr(*usesThreads));
  keys.append("collapse", b.getBoolAttr(*collapses));
  if (loops.hasReduction())
    keys.append("stages", b.getI64IntegerAttr(*stages));
  return keys.getDictionary(context);
}
