// The descriptors by which NVIDIA's TMA copies boxes of an array.

#ifndef HLO_RUNTIME_GPU_TENSORMAP_H
#define HLO_RUNTIME_GPU_TENSORMAP_H

#include <array>
#include <cstdint>

namespace hlo_runtime {

/// Compiled code writes it word by word, so its layout is fixed.
struct TensorMapSpec {
  struct Dimension {
    uint64_t extent, strideBytes, boxExtent;
  };

  uint64_t address;
  /// 1 or 2; or 4 for an f32, which the copy rounds to TF32.
  uint64_t elementBytes;
  /// 32, 64 or 128; or 0 for none.
  uint64_t swizzleBytes;
  uint64_t rank;
  /// The first is contiguous.
  std::array<Dimension, 5> dimensions;
};

/// Its contents are the back end's own. A kernel takes it by value.
using TensorMap = std::array<uint64_t, 16>;

} // namespace hlo_runtime

#endif // HLO_RUNTIME_GPU_TENSORMAP_H
