#include "compiler/ObjectCode.h"

#include "compiler/Array.h"
#include "compiler/Caller.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "passes/linalg/RandomState.h"
#include "passes/support/Signature.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace mlir::hlo;

/// Smaller constants are worth showing to LLVM, which can fold them.
static constexpr size_t kLargeConstantBytes = 1024;
/// Setting up a back end costs about as much as compiling this many ops.
static constexpr size_t kLeastOpsInPart = 300;
/// Larger modules fall out of the caches, and take longer for each op.
static constexpr size_t kUsualOpsInPart = 10000;

static std::optional<LargeConstant> getLargeConstant(LLVM::GlobalOp global) {
  auto value = dyn_cast_if_present<ElementsAttr>(global.getValueOrNull());
  if (!value || !global.getConstant())
    return std::nullopt;
  size_t elementBytes = getElementBytes(value.getElementType());
  size_t size = value.getNumElements() * elementBytes;
  if (size < kLargeConstantBytes)
    return std::nullopt;

  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value)) {
    // MLIR packs i1 into bits; memory has a byte for each.
    if (dense.getElementType().isInteger(1))
      dense = cast<DenseIntOrFPElementsAttr>(
          dense.mapValues(IntegerType::get(global.getContext(), 8),
                          [](const APInt &bit) { return bit.zext(8); }));
    bytes = dense.getRawData();
    if (bytes.size() != (dense.isSplat() ? elementBytes : size))
      return std::nullopt;
  } else if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    bytes = resource.getData();
    if (bytes.size() != size)
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  return LargeConstant{
      (kSymbolPrefix + global.getSymName()).str(), bytes, size,
      llvm::Align(global.getAlignment().value_or(elementBytes))};
}

namespace {
/// Shares a module's functions out among smaller modules of about equal size.
class Splitter {
public:
  Splitter(ModuleOp module, llvm::StringSet<> &shared)
      : module(module), symbols(module), shared(shared) {}

  SmallVector<OwningOpRef<ModuleOp>> split(size_t threads) {
    SmallVector<std::pair<size_t, Operation *>> definitions;
    size_t total = 0;
    for (Operation &op : *module.getBody()) {
      // Anything else, such as a GPU binary, has ties that are not known here.
      if (!isa<LLVM::LLVMFuncOp, LLVM::GlobalOp>(op))
        return {};
      if (isCopiedToUsers(&op))
        continue;
      definitions.push_back({countOps(&op), &op});
      total += definitions.back().first;
    }
    size_t count = std::min({std::max(threads, total / kUsualOpsInPart),
                             total / kLeastOpsInPart, definitions.size()});
    if (count < 2)
      return {};

    SmallVector<SetVector<Operation *>> members(count);
    SmallVector<size_t> sizes(count);
    llvm::sort(definitions, [](auto &a, auto &b) { return a.first > b.first; });
    for (auto [size, op] : definitions) {
      size_t *smallest = llvm::min_element(sizes);
      *smallest += size;
      members[smallest - sizes.begin()].insert(op);
    }
    SmallVector<OwningOpRef<ModuleOp>> parts;
    for (auto &own : members)
      parts.push_back(createPartWithImports(own));
    for (auto [own, part] : llvm::zip(members, parts))
      for (Operation *op : own)
        op->moveBefore(part->getBody(), part->getBody()->end());
    return parts;
  }

private:
  /// Declarations, and what LLVM should inline or fold.
  static bool isCopiedToUsers(Operation *op) {
    auto isLocal = [](LLVM::Linkage linkage) {
      return linkage == LLVM::Linkage::Private ||
             linkage == LLVM::Linkage::Internal;
    };
    if (auto function = dyn_cast<LLVM::LLVMFuncOp>(op))
      return function.isExternal() ||
             (function.getAlwaysInline() && isLocal(function.getLinkage()));
    auto global = cast<LLVM::GlobalOp>(op);
    return global.getConstant() &&
           (isLocal(global.getLinkage()) ||
            (!global.getValue() && !global.getInitializerBlock()));
  }

  size_t countOps(Operation *root) {
    size_t count = 0;
    root->walk([&](Operation *) { ++count; });
    return count;
  }

  Operation *getReferencedSymbol(Operation *op) {
    FlatSymbolRefAttr name;
    if (auto call = dyn_cast<LLVM::CallOp>(op))
      name = call.getCalleeAttr();
    else if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      name = address.getGlobalNameAttr();
    return name ? symbols.lookup(name.getAttr()) : nullptr;
  }

  OwningOpRef<ModuleOp> createPartWithImports(SetVector<Operation *> present) {
    OwningOpRef<ModuleOp> part(module.cloneWithoutRegions());
    Block &body = part->getBodyRegion().emplaceBlock();
    SmallVector<Operation *> unscanned(present.getArrayRef());
    while (!unscanned.empty()) {
      unscanned.pop_back_val()->walk([&](Operation *op) {
        Operation *symbol = getReferencedSymbol(op);
        if (!symbol || !present.insert(symbol))
          return;
        if (isCopiedToUsers(symbol)) {
          body.push_back(symbol->clone());
          unscanned.push_back(symbol);
        } else {
          body.push_back(declare(symbol));
        }
      });
    }
    return part;
  }

  Operation *declare(Operation *symbol) {
    shared.insert(SymbolTable::getSymbolName(symbol));
    Operation *declaration = symbol->cloneWithoutRegions();
    if (auto function = dyn_cast<LLVM::LLVMFuncOp>(declaration)) {
      function.setLinkage(LLVM::Linkage::External);
    } else {
      cast<LLVM::GlobalOp>(declaration).setLinkage(LLVM::Linkage::External);
      cast<LLVM::GlobalOp>(declaration).removeValueAttr();
    }
    return declaration;
  }

  ModuleOp module;
  SymbolTable symbols;
  llvm::StringSet<> &shared;
};
} // namespace

/// Tells the runtime of the module's `rng` counter, for the sake of `fork`.
static void registerRandomState(llvm::Module &module) {
  llvm::GlobalVariable *state =
      module.getNamedGlobal((kSymbolPrefix + kRandomStateName).str());
  constexpr uint64_t kStateBytes = 16;
  if (!state || state->isDeclaration() || state->isConstant() ||
      module.getDataLayout().getTypeAllocSize(state->getValueType()) !=
          kStateBytes)
    return;
  auto createCaller = [&](StringRef callee) {
    llvm::IRBuilder<> b(startFunction(module, kCallerPrefix + callee, 0));
    b.CreateCall(
        module.getOrInsertFunction(callee, b.getVoidTy(), b.getPtrTy()), state);
    return b.CreateRetVoid()->getFunction();
  };
  llvm::appendToGlobalCtors(module, createCaller("hlo_register_rng_state"), 0);
  llvm::appendToGlobalDtors(module, createCaller("hlo_unregister_rng_state"),
                            0);
}

/// Turns llvm.global_ctors or llvm.global_dtors into a function. Its caller can
/// guard it, which a dynamic loader would not.
static bool replaceListByFunction(llvm::Module &module, StringRef listName,
                                  StringRef name) {
  llvm::GlobalVariable *list = module.getNamedGlobal(listName);
  if (!list)
    return false;
  llvm::IRBuilder<> b(startFunction(module, name, 0));
  for (llvm::Value *entry : list->getInitializer()->operands())
    b.CreateCall(
        cast<llvm::Function>(cast<llvm::Constant>(entry)->getOperand(1)));
  b.CreateRetVoid();
  list->eraseFromParent();
  return true;
}

static void renameSymbols(llvm::Module &module,
                          const llvm::StringSet<> &shared) {
  for (llvm::GlobalValue &value : module.global_values()) {
    bool isShared = shared.contains(value.getName());
    if (isShared) {
      value.setLinkage(llvm::GlobalValue::ExternalLinkage);
      value.setDSOLocal(false);
    }
    if ((isShared || !value.isDeclaration()) &&
        !value.getName().starts_with("llvm."))
      value.setName(kSymbolPrefix + value.getName().str());
  }
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
hlo::emitObject(llvm::Module &module, const CpuOptions &cpu,
                const CodeGenOptions &options) {
  auto machine = createTargetMachine(cpu, options.level);
  if (!machine)
    return machine.takeError();
  if (llvm::Error error = optimize(module, **machine, options.llvmPasses))
    return error;
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream os(bytes);
  if (llvm::Error error = emitMachineCode(
          module, **machine, llvm::CodeGenFileType::ObjectFile, os))
    return error;
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(bytes), /*RequiresNullTerminator=*/false);
}

void hlo::warmUpBackEnd() {
  constexpr StringLiteral kLoop = R"(
    define void @warm_up(ptr %p, i64 %n, <8 x i1> %mask) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %q = getelementptr float, ptr %p, i64 %i
      %x = load <8 x float>, ptr %q, align 4
      %y = shufflevector <8 x float> %x, <8 x float> %x, <8 x i32> zeroinitializer
      %z = call <8 x float> @llvm.fmuladd(<8 x float> %x, <8 x float> %y, <8 x float> splat (float 3.0))
      %w = select <8 x i1> %mask, <8 x float> %z, <8 x float> %x
      store <8 x float> %w, ptr %q, align 4
      %next = add i64 %i, 8
      %more = icmp slt i64 %next, %n
      br i1 %more, label %loop, label %done
    done:
      ret void
    })";
  llvm::LLVMContext context;
  llvm::SMDiagnostic unused;
  auto module = llvm::parseAssemblyString(kLoop, unused, context);
  consumeError(emitObject(*module, {}, {}).takeError());
}

FailureOr<ObjectCode> hlo::compileToObjects(ModuleOp module,
                                            const CodeGenOptions &options) {
  ObjectCode code;
  // The symbols that one part defines, or none does, and another uses.
  llvm::StringSet<> shared;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    if (std::optional<LargeConstant> constant = getLargeConstant(global)) {
      code.constants.push_back(*constant);
      shared.insert(global.getSymName());
      global.removeValueAttr();
      global.setLinkage(LLVM::Linkage::External);
    }
  }

  MLIRContext *context = module.getContext();
  CpuOptions cpu = getCpuOptions(module);
  auto parts = Splitter(module, shared).split(context->getNumThreads());
  code.objects.resize(std::max<size_t>(parts.size(), 1));
  auto compilePart = [&](size_t index) -> LogicalResult {
    ModuleOp part = parts.empty() ? module : *parts[index];
    llvm::LLVMContext llvmContext;
    llvmContext.setDiscardValueNames(true);
    auto translated = translateModuleToLLVMIR(part, llvmContext);
    if (!translated)
      return failure();
    SmallVector<std::pair<llvm::Function *, StringRef>> entries;
    for (auto function : part.getOps<LLVM::LLVMFuncOp>())
      if (!function.isExternal() && getSignature(function))
        entries.push_back(
            {translated->getFunction(function.getName()), function.getName()});
    renameSymbols(*translated, shared);
    for (auto [function, name] : entries)
      addCaller(*function, kCallerPrefix + name);
    for (auto [function, name] : entries)
      if (function->use_empty() && !shared.contains(name))
        function->eraseFromParent();
    registerRandomState(*translated);
    if (replaceListByFunction(*translated, "llvm.global_ctors", kConstructor))
      code.hasConstructor = true;
    if (replaceListByFunction(*translated, "llvm.global_dtors", kDestructor))
      code.hasDestructor = true;
    if (llvm::Error error =
            emitObject(*translated, cpu, options).moveInto(code.objects[index]))
      return emitError(module.getLoc()) << toString(std::move(error));
    return success();
  };
  if (failed(failableParallelForEachN(context, 0, code.objects.size(),
                                      compilePart)))
    return failure();
  return code;
}
