#include "passes/gpu/schedule/Schedule.h"

#include "passes/schedule/DictionaryReader.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

static constexpr StringRef kKindNames[] = {
    "elementwise",   "transpose",
    "reduction",     "scan",
    "scatter",       "sort",
    "contraction",   "chunked_sort",
    "group",         "separate",
    "attention",     "histogram",
    "radix_sort",    "chunked_radix_sort",
    "sorted_scatter"};
static constexpr StringRef kMergeNames[] = {"none", "neighbors", "loop"};

StringRef simt::getKindName(ScheduleKind kind) {
  return kKindNames[llvm::to_underlying(kind)];
}

template <typename... Kinds>
static constexpr unsigned getKindMask(Kinds... kinds) {
  return ((1U << llvm::to_underlying(kinds)) | ...);
}

namespace {
template <typename T>
struct ScheduleKey {
  StringRef name;
  T Schedule::*member;
  /// The kinds that have the key.
  unsigned kinds;
  int64_t max = 1;
  bool isPowerOfTwo = false;
};
} // namespace

static constexpr unsigned kContractionMask =
    getKindMask(ScheduleKind::Contraction);
static constexpr unsigned kMatrixMask =
    getKindMask(ScheduleKind::Contraction, ScheduleKind::Attention);
static constexpr unsigned kThreadGroupMask = getKindMask(
    ScheduleKind::Reduction, ScheduleKind::Scan, ScheduleKind::Sort);
static constexpr unsigned kSeveralKernelsMask =
    getKindMask(ScheduleKind::Separate, ScheduleKind::ChunkedSort,
                ScheduleKind::ChunkedRadixSort, ScheduleKind::SortedScatter);
/// A tile's points are counted in 32 bits.
static constexpr int64_t kMaxTileSize = 1 << 30;

static constexpr ScheduleKey<int64_t> kIntegerKeys[] = {
    {"threads", &Schedule::threads, ~kSeveralKernelsMask, INT32_MAX, true},
    {"vector_width", &Schedule::vectorWidth,
     getKindMask(ScheduleKind::Elementwise, ScheduleKind::Reduction,
                 ScheduleKind::Contraction, ScheduleKind::Scan,
                 ScheduleKind::Histogram, ScheduleKind::SortedScatter),
     kMaxVectorLength, true},
    {"thread_group", &Schedule::threadGroup, kThreadGroupMask, 1024, true},
    {"owners", &Schedule::owners, getKindMask(ScheduleKind::Scatter), 1024,
     true},
    {"block", &Schedule::block,
     getKindMask(ScheduleKind::Sort, ScheduleKind::SortedScatter), 1 << 16,
     true},
    {"digit_bits", &Schedule::digitBits,
     getKindMask(ScheduleKind::RadixSort, ScheduleKind::ChunkedRadixSort), 10},
    {"stages", &Schedule::stages, ~0U, 16},
    {"unroll", &Schedule::unroll,
     kContractionMask |
         getKindMask(ScheduleKind::Elementwise, ScheduleKind::Reduction),
     64},
    {"epilogue_unroll", &Schedule::epilogueUnroll, kContractionMask, 256, true},
    {"producer_threads", &Schedule::producerThreads, kContractionMask, 512,
     true},
    {"workgroups", &Schedule::workgroups, kContractionMask,
     GpuTargetInfo::maxWorkgroups},
    {"chiplets", &Schedule::chiplets, kContractionMask, 64},
    {"split_k", &Schedule::splitK, kContractionMask, 1024},
    {"row_group", &Schedule::rowGroup, kContractionMask, 1024}};

static constexpr ScheduleKey<std::optional<Extents>> kListKeys[] = {
    {"tile", &Schedule::tile,
     ~getKindMask(ScheduleKind::Separate, ScheduleKind::Histogram,
                  ScheduleKind::RadixSort, ScheduleKind::SortedScatter),
     kMaxTileSize},
    {"subgroup_tile", &Schedule::subgroupTile, kMatrixMask, 1024},
    {"load_widths", &Schedule::loadWidths, kContractionMask, kMaxVectorLength}};

static constexpr ScheduleKey<std::optional<bool>> kBoolKeys[] = {
    {"along_rows", &Schedule::alongRows, kThreadGroupMask},
    {"async_copies", &Schedule::asyncCopies, kMatrixMask},
    {"tensor_copies", &Schedule::tensorCopies, kContractionMask},
    {"buffer_loads", &Schedule::bufferLoads, kContractionMask},
    {"pack_lhs", &Schedule::packLhs, kContractionMask},
    {"pack_rhs", &Schedule::packRhs, kContractionMask}};

bool simt::hasSeveralKernels(ScheduleKind kind) {
  return getKindMask(kind) & kSeveralKernelsMask;
}

/// A single entry is assumed of what is no list, for the reader to refuse it.
static size_t countEntries(Attribute list) {
  if (auto dense = dyn_cast_if_present<DenseArrayAttr>(list))
    return dense.size();
  auto array = dyn_cast_if_present<ArrayAttr>(list);
  return array ? array.size() : 1;
}

template <typename Enum>
static std::optional<Enum> readEnum(DictionaryReader &reader, StringRef key,
                                    ArrayRef<StringRef> names) {
  std::optional<StringRef> name = reader.readChoice(key, names);
  if (!name)
    return std::nullopt;
  return static_cast<Enum>(llvm::find(names, *name) - names.begin());
}

static FailureOr<Schedule> readSchedule(Location loc, DictionaryAttr dictionary,
                                        bool isNested) {
  DictionaryReader reader(loc, kScheduleAttrName, dictionary);
  Schedule schedule;
  schedule.kind = readEnum<ScheduleKind>(reader, "kind", kKindNames);
  for (const auto &key : kIntegerKeys) {
    int64_t value = reader.readInteger(key.name, 1, key.max).value_or(0);
    if (key.isPowerOfTwo && value != 0 && !llvm::isPowerOf2_64(value))
      reader.emitError(key.name) << "must be a power of two";
    schedule.*key.member = value;
  }
  for (const auto &key : kListKeys) {
    size_t count = key.member == &Schedule::tile
                       ? countEntries(dictionary.get("tile"))
                       : 2;
    if (auto values = reader.readIntegers(key.name, count, 1, key.max))
      schedule.*key.member = Extents(ArrayRef(*values));
  }
  for (const auto &key : kBoolKeys)
    schedule.*key.member = reader.readBool(key.name);
  if (Attribute attribute = reader.readAttribute("instruction")) {
    auto name = dyn_cast<StringAttr>(attribute);
    if (name && !name.empty())
      schedule.instruction = name;
    else
      reader.emitError("instruction") << "must be a name, such as \"fma\"";
  }
  if (!isNested) {
    schedule.merge = readEnum<Merge>(reader, "merge", kMergeNames);
    schedule.pollInterval =
        reader.readInteger("poll_interval", 1, 1024).value_or(0);
    auto nests =
        reader.readDictionaries("nests", countEntries(dictionary.get("nests")));
    for (DictionaryAttr nest : nests.value_or(SmallVector<DictionaryAttr>())) {
      FailureOr<Schedule> nested = readSchedule(loc, nest, /*isNested=*/true);
      if (failed(nested))
        return failure();
      schedule.nests.push_back(*nested);
    }
  }
  if (failed(reader.finish()))
    return failure();
  return schedule;
}

FailureOr<Schedule> Schedule::read(Location loc, DictionaryAttr dictionary) {
  return readSchedule(loc, dictionary, /*isNested=*/false);
}

DictionaryAttr Schedule::getDictionary(MLIRContext *context) const {
  Builder b(context);
  NamedAttrList entries;
  if (kind)
    entries.append("kind", b.getStringAttr(getKindName(*kind)));
  if (merge)
    entries.append("merge",
                   b.getStringAttr(kMergeNames[llvm::to_underlying(*merge)]));
  if (pollInterval)
    entries.append("poll_interval", b.getI64IntegerAttr(pollInterval));
  for (const auto &key : kIntegerKeys)
    if (this->*key.member != 0)
      entries.append(key.name, b.getI64IntegerAttr(this->*key.member));
  for (const auto &key : kListKeys)
    if (const std::optional<Extents> &values = this->*key.member)
      entries.append(key.name, b.getI64ArrayAttr(*values));
  for (const auto &key : kBoolKeys)
    if (std::optional<bool> value = this->*key.member)
      entries.append(key.name, b.getBoolAttr(*value));
  if (!instruction.empty())
    entries.append("instruction", b.getStringAttr(instruction));
  if (!nests.empty())
    entries.append("nests", b.getArrayAttr(llvm::map_to_vector(
                                nests, [&](const Schedule &nest) -> Attribute {
                                  return nest.getDictionary(context);
                                })));
  return entries.getDictionary(context);
}

/// A key of `schedule` that none of `kinds` has.
static StringRef findKeyOutside(const Schedule &schedule, unsigned kinds) {
  for (const auto &key : kIntegerKeys)
    if (schedule.*key.member != 0 && !(key.kinds & kinds))
      return key.name;
  for (const auto &key : kListKeys)
    if (schedule.*key.member && !(key.kinds & kinds))
      return key.name;
  for (const auto &key : kBoolKeys)
    if ((schedule.*key.member).has_value() && !(key.kinds & kinds))
      return key.name;
  if (!schedule.instruction.empty() && !(kMatrixMask & kinds))
    return "instruction";
  if (!schedule.nests.empty() &&
      !(getKindMask(ScheduleKind::Group, ScheduleKind::Separate) & kinds))
    return "nests";
  return "";
}

StringRef Schedule::findForeignKey(ScheduleKind other) const {
  return findKeyOutside(*this, getKindMask(other));
}

bool Schedule::isEmpty() const {
  return !kind && findKeyOutside(*this, 0).empty();
}

std::pair<TiledLoops, TiledLoops> simt::applyTile(ArrayRef<int64_t> tile,
                                                  ArrayRef<Axis> axes,
                                                  ArrayRef<Axis> inner) {
  bool isPerLoop = tile.size() == axes.size() + inner.size();
  size_t count = isPerLoop ? axes.size() : !axes.empty();
  return {TiledLoops(axes, tile.take_front(count)),
          TiledLoops(inner, tile.drop_front(count))};
}
