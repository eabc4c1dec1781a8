#include "passes/frontend/collectives/Grid.h"

#include "dialects/mhlo/MhloOps.h"
#include "dialects/stablehlo/StablehloOps.h"
#include "passes/frontend/portable/Shardings.h"

using namespace mlir;
using namespace mlir::hlo;

static bool isOneOf(Operation *op, ArrayRef<StringRef> mnemonics) {
  auto [dialect, mnemonic] = op->getName().getStringRef().split('.');
  return (dialect == "mhlo" || dialect == "stablehlo") &&
         llvm::is_contained(mnemonics, mnemonic);
}

static bool isTransfer(Operation *op) { return isOneOf(op, {"send", "recv"}); }

/// Whether an op has the specification's `use_global_device_ids`.
static bool mayUseGlobalIds(Operation *op) {
  return isOneOf(
      op, {"all_gather", "all_reduce", "collective_reduce", "reduce_scatter"});
}

bool hlo::isRaggedAllToAll(Operation *op) {
  return isOneOf(op, {"custom_call"}) &&
         op->getAttrOfType<StringAttr>("call_target_name") ==
             "ragged_all_to_all";
}

/// An attribute of `op`, or of its configuration if it is a custom call.
template <typename AttrT>
static AttrT getSetting(Operation *op, StringRef name) {
  for (StringRef configName : {"backend_config", "mhlo.backend_config"})
    if (auto config = op->getAttrOfType<DictionaryAttr>(configName))
      return config.getAs<AttrT>(name);
  return op->getAttrOfType<AttrT>(name);
}

bool hlo::isCollective(Operation *op) {
  if (isTransfer(op)) {
    auto withHost = op->getAttrOfType<BoolAttr>("is_host_transfer");
    return !withHost || !withHost.getValue();
  }
  return mayUseGlobalIds(op) || isRaggedAllToAll(op) ||
         isOneOf(op, {"all_to_all", "collective_broadcast",
                      "collective_permute", "cross-replica-sum"});
}

bool hlo::isProcessId(Operation *op) {
  return isOneOf(op, {"replica_id", "partition_id"});
}

int64_t hlo::getChannel(Operation *op) {
  if (auto id = getSetting<IntegerAttr>(op, "channel_id"))
    return id.getValue().getLimitedValue(INT64_MAX);
  auto channel = op->getAttrOfType<hlo::Channel>("channel_handle");
  return channel ? channel.getHandle() : 0;
}

namespace {
/// The specification's ways to read the numbers in a group.
enum class Mode {
  CrossReplica,
  CrossPartition,
  CrossReplicaAndPartition,
  FlattenedIds
};
} // namespace

static Mode getMode(Operation *op, bool hasOnePartition) {
  // A transfer's channel is its name, so it has one among replicas too.
  if (getChannel(op) <= 0 || (isTransfer(op) && hasOnePartition))
    return Mode::CrossReplica;
  if (!mayUseGlobalIds(op))
    return Mode::CrossPartition;
  return op->hasAttr("use_global_device_ids") ? Mode::FlattenedIds
                                              : Mode::CrossReplicaAndPartition;
}

/// The table of the devices that differ only along `axes`, of which the first
/// varies slowest. Null unless the axes are distinct parts of `mesh`.
template <typename AxisRef, typename Mesh>
static DenseIntElementsAttr listMeshGroups(Mesh mesh, ArrayAttr axes,
                                           ArrayRef<int64_t> deviceIds) {
  int64_t deviceCount = 1;
  llvm::StringMap<std::pair<int64_t, int64_t>> stridesAndSizes;
  for (auto axis : llvm::reverse(mesh.getAxes())) {
    if (axis.getSize() < 1 || axis.getSize() > kMostProcesses / deviceCount)
      return nullptr;
    stridesAndSizes[axis.getName()] = {deviceCount, axis.getSize()};
    deviceCount *= axis.getSize();
  }
  // A device's index in the mesh is that of its group's first, plus an offset.
  auto firstIndices = llvm::to_vector(llvm::seq(deviceCount));
  SmallVector<int64_t> offsets = {0};
  for (AxisRef axis : axes.getAsRange<AxisRef>()) {
    auto [stride, size] = stridesAndSizes.lookup(axis.getName());
    if (auto part = axis.getSubAxisInfo()) {
      stride *= size / std::max<int64_t>(part.getPreSize(), 1) /
                std::max<int64_t>(part.getSize(), 1);
      size = part.getSize();
    }
    if (stride < 1 || size < 1 || size > deviceCount / std::ssize(offsets))
      return nullptr;
    llvm::erase_if(firstIndices,
                   [&](int64_t index) { return index / stride % size != 0; });
    for (int64_t offset : std::exchange(offsets, {}))
      for (int64_t coordinate : llvm::seq(size))
        offsets.push_back(offset + coordinate * stride);
  }
  if (std::ssize(firstIndices) * std::ssize(offsets) != deviceCount ||
      firstIndices.back() + offsets.back() >= deviceCount ||
      (!deviceIds.empty() && std::ssize(deviceIds) != deviceCount))
    return nullptr;
  SmallVector<int64_t> ids;
  for (int64_t first : firstIndices)
    for (int64_t offset : offsets)
      ids.push_back(deviceIds.empty() ? first + offset
                                      : deviceIds[first + offset]);
  return DenseIntElementsAttr::get(
      RankedTensorType::get({std::ssize(firstIndices), std::ssize(offsets)},
                            IntegerType::get(mesh.getContext(), 64)),
      ids);
}

/// `Groups`, `AxisRef` and `Mesh` are the attributes of one HLO dialect.
template <typename Groups, typename AxisRef, typename Mesh>
static DenseIntElementsAttr findMeshGroups(Operation *op) {
  auto groups = op->getAttrOfType<Groups>("replica_groups");
  if (!groups)
    return nullptr;
  if (auto mesh = dyn_cast<Mesh>(groups.getMesh()))
    return listMeshGroups<AxisRef>(
        mesh, groups.getAxes(), llvm::to_vector(getInts(mesh.getDeviceIds())));
  sdy::MeshAttr mesh = findMesh(op, groups.getMesh());
  return mesh ? listMeshGroups<AxisRef>(mesh, groups.getAxes(),
                                        mesh.getDeviceIds())
              : nullptr;
}

static DenseIntElementsAttr getIds(Operation *op) {
  if (auto groups =
          findMeshGroups<stablehlo::ReplicaGroupMeshAxesAttr,
                         stablehlo::AxisRefAttr, stablehlo::MeshAttr>(op))
    return groups;
  if (auto groups = findMeshGroups<mhlo::ReplicaGroupMeshAxesAttr,
                                   mhlo::AxisRefAttr, mhlo::MeshAttr>(op))
    return groups;
  if (auto groups = getSetting<DenseIntElementsAttr>(op, "replica_groups"))
    return groups;
  return op->getAttrOfType<DenseIntElementsAttr>("source_target_pairs");
}

FailureOr<Grid> Grid::of(ModuleOp module) {
  auto replicas = module->getAttrOfType<IntegerAttr>(kNumReplicas);
  auto partitions = module->getAttrOfType<IntegerAttr>(kNumPartitions);
  auto read = [](IntegerAttr count) -> int64_t {
    return count ? count.getValue().getLimitedValue(kMostProcesses + 1) : 1;
  };
  Grid grid{std::max<int64_t>(read(replicas), 1),
            std::max<int64_t>(read(partitions), 1)};

  int64_t flattened = 1;
  if (!replicas || !partitions)
    module.walk([&](Operation *op) {
      if (!isCollective(op))
        return;
      Mode mode = getMode(op, read(partitions) == 1);
      bool countsPartitions = mode == Mode::CrossPartition;
      if (mode != Mode::FlattenedIds &&
          (countsPartitions ? partitions : replicas))
        return;
      int64_t &count = mode == Mode::FlattenedIds ? flattened
                       : countsPartitions         ? grid.partitions
                                                  : grid.replicas;
      for (int64_t id : getInts(getIds(op)))
        count = std::max(count, std::min(id, kMostProcesses) + 1);
    });
  if (flattened > grid.size()) {
    if (!partitions && (replicas || grid.replicas > 1))
      grid.partitions = llvm::divideCeil(flattened, grid.replicas);
    else
      grid.replicas = llvm::divideCeil(flattened, grid.partitions);
  }
  if (grid.size() > kMostProcesses)
    return module.emitError("the program needs more than ")
           << kMostProcesses << " processes, which is the limit";
  return grid;
}

FailureOr<RankTable> Grid::getGroups(Operation *op) const {
  bool arePairs = !op->hasAttr("replica_groups") && !isRaggedAllToAll(op);
  DenseIntElementsAttr attribute = getIds(op);
  if (!attribute || attribute.getType().getRank() != 2 ||
      (arePairs && attribute.getType().getDimSize(1) != 2))
    return op->emitOpError(arePairs ? "needs pairs in source_target_pairs"
                                    : "needs its replica_groups as a table, or "
                                      "as distinct axes of a mesh");

  Mode mode = getMode(op, partitions == 1);
  auto [count, noun] = mode == Mode::FlattenedIds ? std::pair(size(), "ranks")
                       : mode == Mode::CrossPartition
                           ? std::pair(partitions, "partitions")
                           : std::pair(replicas, "replicas");
  RankTable ids{llvm::to_vector(getInts(attribute)),
                attribute.getType().getDimSize(1)};
  if (ids.ranks.empty() && !arePairs)
    ids = {llvm::to_vector(llvm::seq(count)), count};
  for (int64_t id : ids.ranks)
    if (id >= count || id < (arePairs ? 0 : -1))
      return op->emitOpError("names process ")
             << id << ", but the number of " << noun << " is " << count;
  int64_t named = ids.ranks.size() - llvm::count(ids.ranks, -1);
  if (named != count && !arePairs && !isOneOf(op, {"collective_broadcast"}))
    return op->emitOpError("has groups for ")
           << named << " processes, but the number of " << noun << " is "
           << count;
  if (mode == Mode::FlattenedIds)
    return ids;

  // Each group is repeated for every value of the grid's other coordinate.
  bool crossesPartitions = mode == Mode::CrossPartition;
  RankTable groups{{}, ids.width};
  for (int64_t row : llvm::seq(ids.getNumRows()))
    for (int64_t other : llvm::seq(size() / count))
      for (int64_t id : ids.getRow(row))
        groups.ranks.push_back(id < 0              ? -1
                               : crossesPartitions ? other * partitions + id
                                                   : id * partitions + other);
  if (mode == Mode::CrossReplicaAndPartition)
    groups.width *= partitions;
  for (int64_t row : llvm::seq(groups.getNumRows())) {
    auto *first = groups.ranks.begin() + row * groups.width;
    auto *end = first + groups.width;
    std::fill(std::remove(first, end, -1), end, -1);
  }
  return groups;
}
