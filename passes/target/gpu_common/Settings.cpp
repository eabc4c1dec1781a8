#include "passes/target/gpu_common/Settings.h"

#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace mlir::hlo::device;

static LogicalResult checkOneOf(StringRef option, StringRef value,
                                StringRef first, StringRef second,
                                Location loc) {
  if (value.empty() || value == first || value == second)
    return success();
  return emitError(loc) << option << "=" << value << " is not valid; use "
                        << first << " or " << second;
}

static LogicalResult checkRanges(const Options &options, StringRef chip,
                                 Location loc) {
  auto text = [](unsigned value) { return value ? std::to_string(value) : ""; };
  if (failed(
          checkOneOf("denormals", options.denormals, "keep", "flush", loc)) ||
      failed(checkOneOf("calling-convention", options.callingConvention,
                        "descriptor", "bare", loc)) ||
      failed(
          checkOneOf("wave-size", text(options.waveSize), "32", "64", loc)) ||
      failed(checkOneOf("index-bitwidth", text(options.indexBitwidth), "32",
                        "64", loc)))
    return failure();
  if (options.maxWorkgroupSize > kMaxWorkgroupSize)
    return emitError(loc) << "max-workgroup-size=" << options.maxWorkgroupSize
                          << " is above the " << kMaxWorkgroupSize << " of "
                          << chip;
  return success();
}

LogicalResult Settings::parse(const Options &options, StringRef chip,
                              StringRef triple, Location loc) {
  FailureOr<Policy> parsed =
      Policy::parse(options.keep, options.forbid, options.math, loc);
  if (failed(parsed) || failed(checkRanges(options, chip, loc)))
    return failure();
  chipName = chip;
  dataLayout = llvm::Triple(triple).computeDataLayout();
  policy = std::move(*parsed);
  flushDenormals = options.denormals == "flush";
  if (!options.callingConvention.empty())
    callingConvention = options.callingConvention == "bare"
                            ? CallingConvention::Bare
                            : CallingConvention::Descriptor;
  if (options.indexBitwidth)
    indexBitwidth = options.indexBitwidth;
  maxWorkgroupSize = options.maxWorkgroupSize;
  link.assign(options.link.begin(), options.link.end());
  return success();
}
