#include "tools/fuzz/Fuzzer.h"

#include "dialects/Registration.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

static std::string lastDiagnostic;

MLIRContext &fuzz::getFreshContext() {
  constexpr unsigned kUses = 5000;
  static unsigned uses = 0;
  static MLIRContext *context = nullptr;
  if (uses++ % kUses)
    return *context;
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<func::FuncDialect, quant::QuantDialect>();
  delete context;
  context = new MLIRContext(registry, MLIRContext::Threading::DISABLED);
  context->loadAllAvailableDialects();
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler(
      [](Diagnostic &diagnostic) { lastDiagnostic = diagnostic.str(); });
  return *context;
}

bool fuzz::hasOnlyOwnOps(Operation *root) {
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    StringRef dialect = op->getName().getDialectNamespace();
    return success(llvm::is_contained(kOwnDialects, dialect) ||
                   dialect == "vhlo" ||
                   isa<ModuleOp, UnrealizedConversionCastOp, func::FuncOp,
                       func::CallOp, func::ReturnOp, arith::ConstantOp>(op));
  });
  return !result.wasInterrupted();
}

/// MLIR asks for the width of an index in `array<index: 0>`, and reads elements
/// of no bits from no memory.
static bool crashesStockSyntax(StringRef text) {
  static const llvm::Regex pattern("array[^:>]*index|i0+[^0-9]");
  return (text.contains("index") || text.contains("i0")) && pattern.match(text);
}

OwningOpRef<ModuleOp> fuzz::parseUnverified(StringRef text,
                                            MLIRContext &context) {
  if (crashesStockSyntax(text))
    return nullptr;
  // The lexer needs a null at the end, and this function must not see bytecode.
  return parseSourceString<ModuleOp>(
      " " + text.str(), ParserConfig(&context, /*verifyAfterParse=*/false));
}

std::string fuzz::print(Operation *op, Syntax syntax) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(
      os, OpPrintingFlags().assumeVerified().useLocalScope().printGenericOpForm(
              syntax == Syntax::Generic));
  return text;
}

/// Whether MLIR's own syntax changes or loses an attribute of `op`.
static bool hasLossyAttribute(Operation *op) {
  auto isLossy = [](Attribute attribute) {
    auto dense = dyn_cast<DenseElementsAttr>(attribute);
    auto symbol = dyn_cast<SymbolRefAttr>(attribute);
    return isa<DenseResourceElementsAttr, SparseElementsAttr>(attribute) ||
           (dense && dense.empty() && !dense.getRawData().empty()) ||
           (symbol && symbol.getRootReference().empty());
  };
  // Subscripts are parsed into a map whose operands are distinct and all used.
  return op->hasAttrOfType<AffineMapAttr>("map") ||
         op->getAttr("sym_name") == StringAttr::get(op->getContext()) ||
         op->getAttrDictionary()
             .walk([&](Attribute part) -> WalkResult {
               return failure(isLossy(part));
             })
             .wasInterrupted();
}

/// Without the lines of functions' signatures, whose syntax is MLIR's.
static std::string printOwnLines(ModuleOp module) {
  std::string text = print(module, Syntax::Generic), kept;
  for (StringRef line : llvm::split(text, '\n'))
    if (!line.contains("\"func.func\""))
      kept += line.str() + '\n';
  return kept;
}

/// The custom syntax may leave out an attribute that has its default value.
/// Takes those from `original`, unless that would be a second default.
static void dropDefaults(ModuleOp original, ModuleOp again) {
  static llvm::StringMap<std::string> defaults;
  auto listOps = [](ModuleOp module) {
    SmallVector<Operation *> ops;
    module.walk([&](Operation *op) { ops.push_back(op); });
    return ops;
  };
  for (auto [op, equivalent] : llvm::zip(listOps(original), listOps(again))) {
    for (StringAttr name : op->getName().getAttributeNames()) {
      if (!op->getAttr(name) || equivalent->getAttr(name))
        continue;
      std::string key = llvm::formatv("{0} {1}", op->getName(), name);
      std::string value = llvm::formatv("{0}", op->getAttr(name));
      if (defaults.try_emplace(key, value).first->second == value)
        op->removeAttr(name);
    }
  }
}

void fuzz::checkRoundTrip(ModuleOp module) {
  auto refuseLossy = [](Operation *op) -> WalkResult {
    return failure(hasLossyAttribute(op));
  };
  if (module.walk(refuseLossy).wasInterrupted())
    return;
  MLIRContext &context = *module.getContext();
  std::string custom = print(module, Syntax::Custom);
  OwningOpRef<ModuleOp> again = parseUnverified(custom, context);
  bool isValid = again && succeeded(verify(*again));
  OwningOpRef<ModuleOp> original = module.clone();
  if (isValid)
    dropDefaults(*original, *again);
  std::string generic = printOwnLines(*original);
  std::string errorMessage = isValid ? printOwnLines(*again) : lastDiagnostic;
  require(errorMessage == generic, "this module\n" + generic + "\nprints as\n" +
                                       custom + "\nwhich reads as\n" +
                                       errorMessage);
}
