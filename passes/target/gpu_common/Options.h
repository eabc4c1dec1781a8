// The settings of the ROCDL and NVVM lowerings. docs/reference/rocdl.md
// describes each.

#ifndef HLO_PASSES_TARGET_GPU_COMMON_OPTIONS_H
#define HLO_PASSES_TARGET_GPU_COMMON_OPTIONS_H

#include "llvm/Support/CommandLine.h"

#include <string>
#include <vector>

namespace mlir::hlo::device {

/// The settings as the user wrote them. Zero or empty means the default.
struct Options {
  std::vector<std::string> chips, keep, forbid, math, link;
  unsigned waveSize = 0;
  std::string denormals, callingConvention;
  unsigned indexBitwidth = 0, maxWorkgroupSize = 0, wavesPerEU = 0;
  std::string dumpDir, replaceDir, deviceLibs;
  bool debugInfo = false, bundle = true;
};

/// Declares the settings as options of `Owner`, which is `Pass` or a
/// `PassPipelineOptions`: `OptionFlags<detail::PassOptions> flags{*this};`.
template <typename Owner>
class OptionFlags {
  template <typename T>
  using Flag = typename Owner::template Option<T>;
  using List = typename Owner::template ListOption<std::string>;
  using Help = llvm::cl::desc;

  static std::vector<std::string> toVector(const List &list) {
    return {list.begin(), list.end()};
  }

  Owner &owner;

public:
  explicit OptionFlags(Owner &owner) : owner(owner) {}

  List chips{owner, "chip", Help("AMD chips; each gets an object")};
  List keep{owner, "keep", Help("Ops or dialects to leave as they are")};
  List forbid{owner, "forbid", Help("Ops or dialects to refuse")};
  List math{owner, "math",
            Help("OP:library, OP:intrinsic, OP:inline or OP:@function")};
  List link{owner, "link", Help("More device code, as .bc or .ll files")};
  Flag<unsigned> waveSize{owner, "wave-size",
                          Help("32 or 64 (default: the chip's own)")};
  Flag<std::string> denormals{owner, "denormals",
                              Help("keep (default) or flush, for f32")};
  Flag<std::string> callingConvention{
      owner, "calling-convention",
      Help("How kernels take memrefs: descriptor or bare")};
  Flag<unsigned> indexBitwidth{owner, "index-bitwidth",
                               Help("32 or 64 (default)")};
  Flag<unsigned> maxWorkgroupSize{
      owner, "max-workgroup-size",
      Help("The most threads that a kernel is launched with")};
  Flag<unsigned> wavesPerEU{owner, "waves-per-eu",
                            Help("The least occupancy to allocate for")};
  Flag<std::string> dumpDir{owner, "dump-dir",
                            Help("Where to leave the .ll, .s and .hsaco")};
  Flag<std::string> replaceDir{owner, "replace-dir",
                               Help("Build from the .s or .ll found here")};
  Flag<std::string> deviceLibs{owner, "device-libs",
                               Help("The directory that holds ocml.bc")};
  Flag<bool> debugInfo{owner, "debug-info",
                       Help("Keep source lines in the code object")};
  Flag<bool> bundle{owner, "bundle",
                    Help("Join several chips' objects, for HIP to pick from"),
                    llvm::cl::init(true)};

  Options get() const {
    return {
        toVector(chips), toVector(keep),   toVector(forbid), toVector(math),
        toVector(link),  waveSize,         denormals,        callingConvention,
        indexBitwidth,   maxWorkgroupSize, wavesPerEU,       dumpDir,
        replaceDir,      deviceLibs,       debugInfo,        bundle};
  }

  void set(const Options &options) {
    chips = options.chips;
    keep = options.keep;
    forbid = options.forbid;
    math = options.math;
    link = options.link;
    waveSize = options.waveSize;
    denormals = options.denormals;
    callingConvention = options.callingConvention;
    indexBitwidth = options.indexBitwidth;
    maxWorkgroupSize = options.maxWorkgroupSize;
    wavesPerEU = options.wavesPerEU;
    dumpDir = options.dumpDir;
    replaceDir = options.replaceDir;
    deviceLibs = options.deviceLibs;
    debugInfo = options.debugInfo;
    bundle = options.bundle;
  }
};

} // namespace mlir::hlo::device

#endif // HLO_PASSES_TARGET_GPU_COMMON_OPTIONS_H
