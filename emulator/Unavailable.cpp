// The whole library, in a build without the emulator.

#include "emulator/Emulator.h"

using namespace mlir::hlo;

std::unique_ptr<emulator::Emulator> emulator::createEmulator(const Options &) {
  throw hlo_runtime::DeviceError(
      "this build has no emulator; configure with -DHLO_EMULATOR=ON");
}
