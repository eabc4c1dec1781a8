#ifndef HLO_EMULATOR_TENSORMAPS_H
#define HLO_EMULATOR_TENSORMAPS_H

#include "runtime/gpu/TensorMap.h"

namespace mlir::hlo::emulator {

/// Throws DeviceError for what `cuTensorMapEncodeTiled` refuses.
hlo_runtime::TensorMap encodeTensorMap(const hlo_runtime::TensorMapSpec &spec);

/// The emulator's encoding of a TensorMapSpec.
struct EncodedTensorMap {
  uint64_t address;
  std::array<uint64_t, 5> extents, strideBytes;
  std::array<uint32_t, 5> box;
  uint32_t elementBytes, swizzleBytes, rank, unused[2];
};

/// Where the byte at the LDS `address` is with a swizzle of that width: the
/// index of its 16-byte chunk is XORed with that of its 128-byte line.
constexpr uint64_t applySwizzle(uint64_t address, uint32_t swizzleBytes) {
  return swizzleBytes == 0 ? address
                           : address ^ (address >> 3 & (swizzleBytes - 16));
}

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_TENSORMAPS_H
