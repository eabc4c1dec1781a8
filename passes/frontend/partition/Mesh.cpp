#include "passes/frontend/partition/Mesh.h"

#include "passes/frontend/collectives/Grid.h"
#include "passes/frontend/partition/Passes.h"
#include "passes/frontend/portable/Shardings.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

AxisSet partition::toSet(ArrayRef<unsigned> axes) {
  AxisSet set = 0;
  for (unsigned axis : axes)
    set |= AxisSet{1} << axis;
  return set;
}

bool partition::isPrefix(ArrayRef<unsigned> prefix, ArrayRef<unsigned> axes) {
  return axes.take_front(prefix.size()) == prefix;
}

int64_t partition::countDevices(sdy::MeshAttr mesh) {
  if (!mesh)
    return 0;
  int64_t count = 1;
  for (sdy::MeshAxisAttr axis : mesh.getAxes()) {
    if (axis.getSize() < 1 || axis.getSize() > kMostProcesses / count)
      return 0;
    count *= axis.getSize();
  }
  auto ids = llvm::to_vector(mesh.getDeviceIds());
  llvm::sort(ids);
  return ids.empty() || llvm::equal(ids, llvm::seq(count)) ? count : 0;
}

static SmallVector<int64_t> getDevicePositions(sdy::MeshAttr mesh) {
  auto positions = llvm::to_vector(llvm::seq(countDevices(mesh)));
  for (auto [position, device] : llvm::enumerate(mesh.getDeviceIds()))
    positions[device] = position;
  return positions;
}

Mesh::Mesh(Attribute reference, sdy::MeshAttr mesh)
    : reference(reference), positions(getDevicePositions(mesh)) {
  int64_t stride = getDeviceCount();
  for (sdy::MeshAxisAttr axis : mesh.getAxes())
    for (int64_t preSize = 1, prime = 2; preSize < axis.getSize(); ++prime)
      for (; axis.getSize() / preSize % prime == 0; preSize *= prime)
        primeAxes.push_back({axis, preSize, prime, stride /= prime});
}

int64_t Mesh::countShards(ArrayRef<unsigned> axes) const {
  int64_t count = 1;
  for (unsigned axis : axes)
    count *= primeAxes[axis].size;
  return count;
}

int64_t Mesh::getShardIndex(ArrayRef<unsigned> axes, int64_t device) const {
  int64_t index = 0;
  for (unsigned axis : axes) {
    const PrimeAxis &prime = primeAxes[axis];
    index = index * prime.size + positions[device] / prime.stride % prime.size;
  }
  return index;
}

std::optional<Axes> Mesh::findAxes(SmallVector<int64_t> indices,
                                   int64_t count) const {
  Axes axes;
  while (count > 1) {
    auto candidates = llvm::seq<unsigned>(primeAxes.size());
    auto minor = llvm::find_if(candidates, [&](unsigned axis) {
      int64_t size = primeAxes[axis].size;
      return count % size == 0 &&
             llvm::all_of(llvm::seq(getDeviceCount()), [&](int64_t device) {
               return indices[device] % size == getShardIndex(axis, device);
             });
    });
    if (minor == candidates.end())
      return std::nullopt;
    axes.insert(axes.begin(), *minor);
    count /= primeAxes[*minor].size;
    for (int64_t &index : indices)
      index /= primeAxes[*minor].size;
  }
  return axes;
}

SmallVector<int64_t> Mesh::getGroups(ArrayRef<unsigned> axes) const {
  Axes order;
  for (unsigned axis : llvm::seq<unsigned>(primeAxes.size()))
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis);
  llvm::append_range(order, axes);
  SmallVector<int64_t> devices(getDeviceCount());
  for (int64_t device : llvm::seq(getDeviceCount()))
    devices[getShardIndex(order, device)] = device;
  return devices;
}

SmallVector<sdy::AxisRefAttr> Mesh::getAxisRefs(ArrayRef<unsigned> axes) const {
  SmallVector<sdy::AxisRefAttr> refs;
  while (!axes.empty()) {
    const PrimeAxis &first = primeAxes[axes[0]];
    size_t length = 1;
    while (length < axes.size() && axes[length] == axes[0] + length &&
           primeAxes[axes[length]].parent == first.parent)
      ++length;
    int64_t size = countShards(axes.take_front(length));
    bool isWhole = size == first.parent.getSize();
    refs.push_back(
        sdy::AxisRefAttr::get(reference.getContext(), first.parent.getName(),
                              isWhole ? 0 : first.preSize, isWhole ? 0 : size));
    axes = axes.drop_front(length);
  }
  return refs;
}

AxisSet Sharding::getUsedAxes() const {
  AxisSet set = 0;
  for (const Axes &axes : dims)
    set |= toSet(axes);
  return set;
}

Shape Sharding::getShardCounts() const {
  return llvm::map_to_vector<4>(
      dims, [&](const Axes &axes) { return mesh->countShards(axes); });
}

Shape Sharding::getShardShape(ArrayRef<int64_t> shape) const {
  Shape shard = getShardCounts();
  for (auto [size, whole] : llvm::zip_equal(shard, shape))
    size = llvm::divideCeilSigned(whole, size);
  return shard;
}

bool Sharding::isEven(ArrayRef<int64_t> shape) const {
  return llvm::equal(shape, getShardCounts(), [](int64_t size, int64_t count) {
    return size % count == 0;
  });
}

SmallVector<int64_t> Sharding::getPositions() const {
  SmallVector<int64_t> positions;
  for (int64_t device : llvm::seq(mesh->getDeviceCount()))
    for (const Axes &axes : dims)
      positions.push_back(mesh->getShardIndex(axes, device));
  return positions;
}

sdy::TensorShardingAttr Sharding::getAttribute() const {
  MLIRContext *context = mesh->reference.getContext();
  auto dimensions = llvm::map_to_vector(dims, [&](const Axes &axes) {
    return sdy::DimensionShardingAttr::get(context, mesh->getAxisRefs(axes),
                                           /*is_closed=*/true, std::nullopt);
  });
  return sdy::TensorShardingAttr::get(context, mesh->reference, dimensions, {},
                                      {});
}

namespace {
/// How one dimension is cut: into `count` shards, of which device `d` has
/// `indices[d]`.
struct Cut {
  SmallVector<int64_t> indices;
  int64_t count = 1;
};
} // namespace

/// Fails if `refs` names what `mesh` lacks.
static std::optional<Cut> readCut(sdy::MeshAttr mesh,
                                  ArrayRef<sdy::AxisRefAttr> refs) {
  SmallVector<int64_t> positions = getDevicePositions(mesh);
  int64_t deviceCount = positions.size();
  Cut cut{SmallVector<int64_t>(deviceCount)};
  for (sdy::AxisRefAttr ref : refs) {
    // The mesh is row-major, and a part of an axis is a digit of its index.
    int64_t stride = deviceCount, axisSize = 0;
    for (sdy::MeshAxisAttr axis : mesh.getAxes()) {
      if (axis.getName() == ref.getName()) {
        axisSize = axis.getSize();
        break;
      }
      stride /= axis.getSize();
    }
    int64_t size = ref.getSize() ? ref.getSize() : axisSize;
    int64_t preSize = std::max<int64_t>(ref.getPreSize(), 1);
    if (axisSize == 0 || size < 1 || axisSize % preSize != 0 ||
        axisSize / preSize % size != 0 || size > deviceCount / cut.count)
      return std::nullopt;
    stride /= preSize * size;
    cut.count *= size;
    for (auto [index, position] : llvm::zip_equal(cut.indices, positions))
      index = index * size + position / stride % size;
  }
  return cut;
}

/// A mesh with an axis for each of `cuts`, and one for the replicas. Null if
/// the devices do not cover all shards equally often.
static sdy::MeshAttr createMesh(MLIRContext *context, ArrayRef<Cut> cuts,
                                int64_t deviceCount) {
  SmallVector<sdy::MeshAxisAttr> axes;
  int64_t copyCount = deviceCount;
  for (auto [dim, cut] : llvm::enumerate(cuts)) {
    if (copyCount % cut.count != 0)
      return nullptr;
    copyCount /= cut.count;
    axes.push_back(
        sdy::MeshAxisAttr::get(context, "d" + std::to_string(dim), cut.count));
  }
  axes.push_back(sdy::MeshAxisAttr::get(context, "copy", copyCount));
  SmallVector<int64_t> devices(deviceCount), filled(deviceCount / copyCount);
  for (int64_t device : llvm::seq(deviceCount)) {
    int64_t shard = 0;
    for (const Cut &cut : cuts)
      shard = shard * cut.count + cut.indices[device];
    if (filled[shard] == copyCount)
      return nullptr;
    devices[shard * copyCount + filled[shard]++] = device;
  }
  return sdy::MeshAttr::get(context, axes, devices);
}

static std::optional<Sharding> matchCuts(const Mesh &mesh, ArrayRef<Cut> cuts) {
  Sharding sharding{&mesh, {}};
  for (const Cut &cut : cuts) {
    std::optional<Axes> axes = mesh.findAxes(cut.indices, cut.count);
    if (!axes)
      return std::nullopt;
    sharding.dims.push_back(*axes);
  }
  return sharding;
}

FailureOr<Sharding> Meshes::read(Operation *user, Attribute meshOrRef,
                                 ArrayRef<AxisRefs> dims) {
  if (llvm::all_of(dims, [](const AxisRefs &refs) { return refs.empty(); }))
    return getWhole(dims.size());
  MLIRContext *context = user->getContext();
  SmallVector<Attribute> parts = {meshOrRef};
  for (const AxisRefs &refs : dims)
    parts.push_back(sdy::AxisRefListAttr::get(context, refs));
  auto key = ArrayAttr::get(context, parts);
  if (auto found = cache.find(key); found != cache.end())
    return found->second;

  sdy::MeshAttr mesh = findMesh(user, meshOrRef);
  int64_t deviceCount = getMain().getDeviceCount();
  if (countDevices(mesh) != deviceCount)
    return user->emitOpError("needs a mesh of the devices 0 to ")
           << deviceCount - 1 << ", but has " << meshOrRef;
  SmallVector<Cut> cuts;
  for (const AxisRefs &refs : dims)
    if (std::optional<Cut> cut = readCut(mesh, refs))
      cuts.push_back(std::move(*cut));
  sdy::MeshAttr ownMesh = cuts.size() == dims.size()
                              ? createMesh(context, cuts, deviceCount)
                              : nullptr;
  if (!ownMesh)
    return user->emitOpError("has a sharding along ")
           << ArrayRef(parts).drop_front()
           << ", but these must be distinct axes of " << mesh;
  std::optional<Sharding> sharding = matchCuts(getMain(), cuts);
  if (!sharding)
    sharding = matchCuts(meshes.emplace_back(ownMesh, ownMesh), cuts);
  return cache[key] = *sharding;
}

Attribute partition::findManualMesh(sdy::ManualComputationOp op) {
  for (sdy::TensorShardingAttr sharding :
       llvm::concat<const sdy::TensorShardingAttr>(
           op.getInShardings().getShardings(),
           op.getOutShardings().getShardings()))
    if (sdy::MeshAttr mesh = findMesh(op, sharding.getMeshOrRef()))
      for (sdy::MeshAxisAttr axis : mesh.getAxes())
        if (axis.getSize() > 1 &&
            llvm::is_contained(op.getManualAxes().getValue(), axis.getName()))
          return sharding.getMeshOrRef();
  return nullptr;
}

LogicalResult partition::findMeshes(ModuleOp module,
                                    std::optional<Meshes> &meshes) {
  // The mesh with the most axes can state the most shardings.
  Attribute reference;
  sdy::MeshAttr best;
  auto getScore = [](sdy::MeshAttr mesh) {
    return std::pair(countDevices(mesh),
                     llvm::count_if(mesh.getAxes(), [](sdy::MeshAxisAttr axis) {
                       return axis.getSize() > 1;
                     }));
  };
  DenseSet<Attribute> seen;
  bool isSplit = false;
  module.walk([&](Operation *op) {
    isSplit = isSplit || isShardMap(op) || hasSplitSharding(op);
    op->getAttrDictionary().walk([&](sdy::TensorShardingAttr sharding) {
      if (!seen.insert(sharding.getMeshOrRef()).second)
        return;
      sdy::MeshAttr mesh = findMesh(op, sharding.getMeshOrRef());
      if (mesh && (!best || getScore(mesh) > getScore(best))) {
        best = mesh;
        reference = sharding.getMeshOrRef();
      }
    });
  });
  int64_t deviceCount = countDevices(best);
  if (!isSplit || deviceCount == 1)
    return success();
  if (deviceCount == 0)
    return module.emitError("the shardings need a mesh of the devices 0 to n - "
                            "1, with n at most ")
           << kMostProcesses;
  if (!module->hasAttr(kNumPartitions))
    module->setAttr(kNumPartitions,
                    Builder(module).getI32IntegerAttr(deviceCount));
  FailureOr<Grid> grid = Grid::of(module);
  if (failed(grid))
    return failure();
  if (grid->partitions != deviceCount)
    return module.emitError("the program runs on ")
           << best << ", but the number of partitions is " << grid->partitions;
  meshes.emplace(reference, best, grid->replicas);
  return success();
}
