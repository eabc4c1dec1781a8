// fuzz-seeds DIRECTORY FILE...: cuts test files into small first inputs, which
// it writes to the subdirectories text, bytecode and values.

#include "compiler/Compiler.h"
#include "compiler/Files.h"
#include "compiler/Npy.h"
#include "compiler/Values.h"
#include "tools/fuzz/Fuzzer.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

static llvm::ExitOnError orExit("error: ");
static std::string directory;

static void save(StringRef target, StringRef seed) {
  constexpr size_t kLongest = 4096;
  if (seed.size() > kLongest)
    return;
  OutputFiles files;
  orExit(files.add(llvm::formatv("{0}/{1}/{2:x-}", directory, target,
                                 llvm::xxh3_64bits(seed))
                       .str(),
                   [&](raw_ostream &os) { os << seed; }));
  orExit(files.commit());
}

static void saveModule(ModuleOp module) {
  if (!hasOnlyOwnOps(module))
    return;
  save("text", print(module, Syntax::Custom));
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (succeeded(writeBytecodeToFile(module, os)))
    save("bytecode", bytes);
}

/// A module whose function takes what `op` uses, and holds `op` and constants.
static OwningOpRef<ModuleOp> isolate(Operation *op) {
  OpBuilder builder(op->getContext());
  Location loc = op->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  builder.setInsertionPointToEnd(module->getBody());
  if (isa<SymbolOpInterface>(op)) {
    builder.clone(*op);
    return module;
  }
  auto function = func::FuncOp::create(builder, loc, "main",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  IRMapping mapping;
  for (Value value : used) {
    Operation *source = value.getDefiningOp();
    if (source && source->hasTrait<OpTrait::ConstantLike>())
      builder.clone(*source, mapping);
    else
      mapping.map(value, body->addArgument(value.getType(), loc));
  }
  builder.clone(*op, mapping);
  func::ReturnOp::create(builder, loc);
  function.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  return module;
}

/// Saves each op of a valid module that is the first of its kind, and what
/// becomes of that op in the other dialects.
static void saveOps(ModuleOp module) {
  module.walk([&](Operation *op) {
    static llvm::StringSet<> seen;
    std::string kind = op->getName().getStringRef().str();
    for (NamedAttribute attribute : op->getAttrs())
      kind += attribute.getName().getValue();
    if (op == module || !hasOnlyOwnOps(op) || !seen.insert(kind).second)
      return;
    OwningOpRef<ModuleOp> alone = isolate(op);
    if (failed(verify(*alone)))
      return;
    saveModule(*alone);
    for (StringRef pass : {"stablehlo-serialize", "stablehlo-legalize-to-hlo",
                           "hlo-legalize-to-lhlo"}) {
      OwningOpRef<ModuleOp> copy = alone->clone();
      PassManager passes(op->getContext(), ModuleOp::getOperationName());
      if (failed(parsePassPipeline(pass, passes)) || failed(passes.run(*copy)))
        continue;
      // An artifact is valid only as a whole.
      if (pass == "stablehlo-serialize")
        saveModule(*copy);
      else
        saveOps(*copy);
    }
  });
}

static void saveProgram(StringRef text, MLIRContext &context) {
  OwningOpRef<ModuleOp> module = parseUnverified(text, context);
  if (!module)
    return;
  if (failed(verify(*module)))
    return save("text", print(*module, Syntax::Generic));
  // Whole, for what ops say of each other and of their function.
  saveModule(*module);
  saveOps(*module);
}

static void saveLiterals(StringRef text, MLIRContext &context) {
  static const llvm::Regex pattern("--(input|expect)=([0-9x]{0,6}[a-z][^ =]*="
                                   "[^[:space:]]*)");
  for (SmallVector<StringRef> match; pattern.match(text, &match);
       text = text.substr(match[0].end() - text.begin())) {
    auto array =
        expectedToOptional(parseLiteral(match[2], NoneType::get(&context)));
    if (!array)
      continue;
    std::string bytes;
    llvm::raw_string_ostream os(bytes);
    writeNpy(os, *array);
    save("values", match[2]);
    save("values", bytes);
  }
}

int main(int argc, char **argv) {
  require(argc > 1, "usage: fuzz-seeds DIRECTORY FILE...");
  directory = argv[1];
  for (StringRef target : {"/text", "/bytecode", "/values"})
    orExit(llvm::errorCodeToError(
        llvm::sys::fs::create_directories(directory + target)));
  registerEveryPass();
  MLIRContext &context = getFreshContext();
  for (StringRef path : ArrayRef(argv + 2, argv + argc)) {
    std::unique_ptr<llvm::MemoryBuffer> file = orExit(readFile(path));
    StringRef contents = file->getBuffer();
    if (path.ends_with(".mlirbc"))
      save("bytecode", contents);
    else if (path.ends_with(".npy") || path.ends_with(".npz"))
      save("values", contents);
    else
      saveLiterals(contents, context);
    if (path.ends_with(".mlir"))
      for (StringRef part : llvm::split(contents, "// -----"))
        saveProgram(part, context);
  }
}
