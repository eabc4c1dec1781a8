// Meshes whose axes have prime sizes, so that no step deals with sub-axes.

#ifndef HLO_PASSES_FRONTEND_PARTITION_MESH_H
#define HLO_PASSES_FRONTEND_PARTITION_MESH_H

#include "dialects/sdy/SdyOps.h"

#include <deque>

namespace mlir::hlo::partition {
inline constexpr StringLiteral kShardingAttrName = "sdy.sharding";

/// Indices of a mesh's prime axes, from major to minor.
using Axes = SmallVector<unsigned, 4>;
/// A bit for each prime axis. There are at most 20.
using AxisSet = uint32_t;
using Shape = SmallVector<int64_t, 4>;

AxisSet toSet(ArrayRef<unsigned> axes);
bool isPrefix(ArrayRef<unsigned> prefix, ArrayRef<unsigned> axes);

/// The devices of a mesh, or 0 if there is no mesh, a size is out of range or
/// its `device_ids` are no permutation.
int64_t countDevices(sdy::MeshAttr mesh);

class Mesh {
public:
  Mesh(Attribute reference, sdy::MeshAttr mesh);

  int64_t getDeviceCount() const { return positions.size(); }
  int64_t countShards(ArrayRef<unsigned> axes) const;
  /// Which of the shards along `axes` is that of `device`.
  int64_t getShardIndex(ArrayRef<unsigned> axes, int64_t device) const;
  /// The axes along which device `d` has shard `indices[d]` of `count`.
  std::optional<Axes> findAxes(SmallVector<int64_t> indices,
                               int64_t count) const;
  /// Rows of the devices that differ only along `axes`, by their shard index.
  SmallVector<int64_t> getGroups(ArrayRef<unsigned> axes) const;
  SmallVector<sdy::AxisRefAttr> getAxisRefs(ArrayRef<unsigned> axes) const;

  /// The `sdy.mesh`'s name, or the mesh itself.
  Attribute reference;

private:
  struct PrimeAxis {
    sdy::MeshAxisAttr parent;
    int64_t preSize, size, stride;
  };
  SmallVector<PrimeAxis> primeAxes;
  /// Each device's index in the row-major mesh.
  SmallVector<int64_t> positions;
};

/// If a dimension does not divide evenly, its last shards are padded, with
/// values that mean nothing.
struct Sharding {
  const Mesh *mesh = nullptr;
  SmallVector<Axes, 4> dims;

  bool operator==(const Sharding &) const = default;
  AxisSet getUsedAxes() const;
  Shape getShardCounts() const;
  Shape getShardShape(ArrayRef<int64_t> shape) const;
  bool isEven(ArrayRef<int64_t> shape) const;
  /// For each device and dimension, the number of shards before its own.
  SmallVector<int64_t> getPositions() const;
  sdy::TensorShardingAttr getAttribute() const;
};

/// Shardings spread on the main mesh. One that cannot be stated on it gets a
/// mesh of its own.
class Meshes {
public:
  Meshes(Attribute reference, sdy::MeshAttr mesh, int64_t replicaCount)
      : replicaCount(replicaCount) {
    meshes.emplace_back(reference, mesh);
  }

  const Mesh &getMain() const { return meshes.front(); }
  Sharding getWhole(size_t rank) const {
    return {&getMain(), SmallVector<Axes, 4>(rank)};
  }

  using AxisRefs = SmallVector<sdy::AxisRefAttr>;
  /// Errors are reported at `user`.
  FailureOr<Sharding> read(Operation *user, Attribute meshOrRef,
                           ArrayRef<AxisRefs> dims);

  int64_t replicaCount;

private:
  std::deque<Mesh> meshes;
  DenseMap<Attribute, Sharding> cache;
};

/// The first mesh of `op` along which it runs on several devices, or null.
Attribute findManualMesh(sdy::ManualComputationOp op);

/// Leaves `meshes` empty if nothing in `module` is split. Otherwise it also
/// gives the module its number of partitions.
LogicalResult findMeshes(ModuleOp module, std::optional<Meshes> &meshes);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_MESH_H
