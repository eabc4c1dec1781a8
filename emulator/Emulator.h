// A GPU on the CPU, which runs the LLVM IR that an AMD code object or PTX
// carries.

#ifndef HLO_EMULATOR_EMULATOR_H
#define HLO_EMULATOR_EMULATOR_H

#include "runtime/gpu/Backend.h"

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace mlir::hlo::emulator {

struct Options {
  /// Whose object to take from a bundle. Empty means the first.
  std::string chip;
  /// Tells several emulated devices apart.
  int deviceIndex = 0;
  /// Counts what `printReport` shows, at some cost in speed.
  bool collectStatistics = false;
  /// Host threads to run workgroups on. Zero means all cores.
  unsigned threads = 0;
  /// Picks the order of workgroups and waves.
  uint64_t seed = 0;
};

/// A launch returns when the kernel has run. A fault is a DeviceError.
class Emulator : public hlo_runtime::GpuBackend {
public:
  /// Describes each kernel that has been launched.
  virtual void printReport(llvm::raw_ostream &os) const = 0;
  /// The report's totals.
  virtual uint64_t getFlopCount() const = 0;
  virtual uint64_t getMovedBytes() const = 0;
};

std::unique_ptr<Emulator> createEmulator(const Options &options);

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_EMULATOR_H
