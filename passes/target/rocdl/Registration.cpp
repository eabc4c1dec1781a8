// Also defines the transform op, which needs the same NDEBUG as the host.

#include "passes/target/rocdl/Registration.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "passes/target/rocdl/Lowering.h"
#include "passes/target/rocdl/Passes.h"

#include <mutex>

#define GET_OP_CLASSES
#include "passes/target/rocdl/TransformOps.h.inc"
#define GET_OP_CLASSES
#include "passes/target/rocdl/TransformOps.cpp.inc"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

LogicalResult LowerOp::verify() {
  for (NamedAttribute attr : (*this)->getDiscardableAttrs())
    if (!attr.getName().getValue().contains('.'))
      return emitOpError("has no option ") << attr.getName();
  return success();
}

static std::vector<std::string> toList(ArrayAttr strings) {
  std::vector<std::string> list;
  if (strings)
    for (StringRef string : strings.getAsValueRange<StringAttr>())
      list.push_back(string.str());
  return list;
}

static Options getOptions(LowerOp op) {
  Options options;
  options.chips = toList(op.getChipAttr());
  options.keep = toList(op.getKeepAttr());
  options.forbid = toList(op.getForbidAttr());
  options.math = toList(op.getMathAttr());
  options.link = toList(op.getLinkAttr());
  options.waveSize = op.getWaveSize().value_or(0);
  options.denormals = op.getDenormals().value_or("");
  options.callingConvention = op.getCallingConvention().value_or("");
  options.indexBitwidth = op.getIndexBitwidth().value_or(0);
  options.maxWorkgroupSize = op.getMaxWorkgroupSize().value_or(0);
  options.wavesPerEU = op.getWavesPerEu().value_or(0);
  options.dumpDir = op.getDumpDir().value_or("");
  options.replaceDir = op.getReplaceDir().value_or("");
  options.deviceLibs = op.getDeviceLibs().value_or("");
  options.debugInfo = op.getDebugInfo();
  options.bundle = op.getBundleAttr() != BoolAttr::get(op.getContext(), false);
  return options;
}

DiagnosedSilenceableFailure
LowerOp::applyToOne(transform::TransformRewriter &, ModuleOp module,
                    transform::ApplyToEachResultList &results,
                    transform::TransformState &) {
  Options options = ::getOptions(*this);
  if (failed(lowerToROCDL(module, options)) ||
      failed(getBinary() ? buildBinaries(module, options)
                         : dumpBinaries(module, options)))
    return emitDefiniteFailure() << "could not lower the module";
  results.push_back(module);
  return DiagnosedSilenceableFailure::success();
}

namespace {
struct Extension : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)
  using Base::Base;

  void init() {
    registerTransformOps<LowerOp>();
    addCustomInitializationStep([](MLIRContext *context) {
      DialectRegistry needed;
      insertROCDLDependentDialects(needed);
      for (StringRef name : needed.getDialectNames())
        context->getOrLoadDialect(name);
    });
  }
};
} // namespace

void rocdl::registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerPass([] { return createGpuToROCDLPass({}); });
    registerPass([] { return createGpuToHsacoPass({}); });
  });
}

void rocdl::registerExtensions(DialectRegistry &registry) {
  insertROCDLDependentDialects(registry);
  registry.addExtensions<Extension>();
}
