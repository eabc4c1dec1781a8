// With assertions, an extension calls checks that the stock libMLIR lacks.
#ifndef NDEBUG
#define NDEBUG
#endif

#include "passes/pipelines/transform/Extension.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "passes/linalg/Decompose.h"
#include "passes/linalg/Passes.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/target/math/Passes.h"

#define GET_OP_CLASSES
#include "passes/pipelines/transform/PatternOps.h.inc"
#define GET_OP_CLASSES
#include "passes/pipelines/transform/PatternOps.cpp.inc"

using namespace mlir;
using namespace mlir::hlo;

void ApplyToLinalgOp::populatePatterns(TypeConverter &converter,
                                       RewritePatternSet &patterns) {
  populateHloToLinalgPatterns(converter, patterns);
}

std::unique_ptr<TypeConverter> ApplyToLinalgOp::getTypeConverter() {
  return std::make_unique<SignlessTypeConverter>();
}

namespace {
struct Extension final : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)
  using Base::Base;

  void init() {
    registerTransformOps<
#define GET_OP_LIST
#include "passes/pipelines/transform/PatternOps.cpp.inc"
        >();
    addCustomInitializationStep([](MLIRContext *context) {
      DialectRegistry needed;
      insertLinalgLoweringDialects(needed);
      needed.insert<vector::VectorDialect>();
      for (StringRef name : needed.getDialectNames())
        context->getOrLoadDialect(name);
    });
  }
};
} // namespace

void hlo::registerTransformExtension(DialectRegistry &registry) {
  registry.addExtensions<Extension>();
}
