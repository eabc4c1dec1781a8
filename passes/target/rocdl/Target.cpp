#include "passes/target/rocdl/Target.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::hlo::rocdl;

/// Takes over what `attached` says, unless `options` contradict it.
static LogicalResult inherit(Target &target, ROCDL::ROCDLTargetAttr attached,
                             const Options &options, Location loc) {
  for (StringRef feature : llvm::split(attached.getFeatures(), ',')) {
    if (!feature.consume_front("+wavefrontsize")) {
      if (!feature.empty())
        target.extraFeatures.push_back(feature.str());
      continue;
    }
    target.waveSize = feature == "64" ? 64 : 32;
    if (options.waveSize && int(options.waveSize) != target.waveSize)
      return emitError(loc)
             << "wave-size=" << options.waveSize
             << ", but the module was prepared for " << target.waveSize;
  }
  if (attached.hasDaz() && options.denormals == "keep")
    return emitError(loc)
           << "denormals=keep, but the module was prepared to flush them";
  target.flushDenormals |= attached.hasDaz();
  for (Attribute file : attached.getLink() ? attached.getLink().getValue()
                                           : ArrayRef<Attribute>()) {
    auto path = dyn_cast<StringAttr>(file);
    if (!path)
      return emitError(loc) << "the target's `link` must list file names";
    if (!llvm::is_contained(target.link, path.getValue()))
      target.link.push_back(path.str());
  }
  return success();
}

FailureOr<Target> Target::get(const Options &options, StringRef name,
                              Location loc, ROCDL::ROCDLTargetAttr attached) {
  const Chip *chip = findChip(name);
  if (!chip)
    return emitError(loc) << "unknown chip '" << name
                          << "'; the known ones are " << getChipNames();
  Target target;
  if (failed(target.parse(options, chip->name, kTriple, loc)))
    return failure();
  target.workgroupMemoryBytes = chip->workgroupMemoryBytes;
  target.chip = chip;
  target.waveSize = options.waveSize ? options.waveSize : chip->waveSize;
  target.wavesPerEU = options.wavesPerEU;
  if (options.wavesPerEU > unsigned(chip->maxWavesPerSimd))
    return emitError(loc) << "waves-per-eu=" << options.wavesPerEU
                          << " is above the " << chip->maxWavesPerSimd << " of "
                          << name;
  if (attached && failed(inherit(target, attached, options, loc)))
    return failure();
  if (!chip->supportsWaveSize(target.waveSize))
    return emitError(loc) << "wave-size=" << target.waveSize << ", but " << name
                          << " has only waves of " << chip->waveSize
                          << " lanes";
  return target;
}

std::string Target::getFeatures() const {
  SmallVector<std::string> features = extraFeatures;
  features.push_back("+wavefrontsize" + std::to_string(waveSize));
  return llvm::join(features, ",");
}

ROCDL::ROCDLTargetAttr Target::getAttr(MLIRContext *context) const {
  Builder b(context);
  NamedAttrList flags;
  if (flushDenormals)
    flags.set("daz", b.getUnitAttr());
  if (waveSize == 32)
    flags.set("no_wave64", b.getUnitAttr());
  return ROCDL::ROCDLTargetAttr::get(
      context, /*optLevel=*/2, kTriple, chipName, getFeatures(),
      std::to_string(kCodeObjectVersion),
      flags.empty() ? nullptr : flags.getDictionary(context),
      link.empty() ? nullptr
                   : b.getStrArrayAttr(llvm::to_vector_of<StringRef>(link)));
}
