#include "tools/hlo-compile/CInterface.h"

#include "compiler/Array.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;
using namespace mlir::hlo;

/// Names come from users and from programs, and must not be read as C.
static std::string toIdentifier(StringRef text) {
  std::string name = text.empty() || llvm::isDigit(text[0]) ? "_" : "";
  for (char c : text)
    name += llvm::isAlnum(c) ? c : '_';
  return name;
}

/// A type that C lacks is passed as its bits, and a complex one as two reals.
static std::string getCType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return getCType(complex.getElementType());
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  size_t bits = 8 * getElementBytes(type);
  bool isSigned =
      type.isIndex() || (type.isInteger(bits) && !type.isUnsignedInteger());
  return llvm::formatv("{0}int{1}_t", isSigned ? "" : "u", bits);
}

namespace {
struct Parameter {
  std::string declaration, comment;
};
} // namespace

static SmallVector<Parameter> getParameters(FunctionType signature) {
  SmallVector<Parameter> parameters;
  for (bool isResult : {false, true}) {
    unsigned index = 0;
    for (Type type :
         isResult ? signature.getResults() : signature.getInputs()) {
      auto shaped = dyn_cast<ShapedType>(type);
      if (!shaped)
        continue;
      std::string name =
          (isResult ? "result" : "input") + std::to_string(index++);
      StringRef constness = isResult || isa<MemRefType>(type) ? "" : "const ";
      parameters.push_back({llvm::formatv("{0}{1} {2}{3}", constness,
                                          getCType(shaped.getElementType()),
                                          isResult ? "**" : "*", name),
                            describeType(type)});
      if (!shaped.hasStaticShape())
        parameters.push_back(
            {llvm::formatv("{0}int64_t {1}_shape[{2}]",
                           isResult ? "" : "const ", name, shaped.getRank())});
    }
  }
  return parameters;
}

/// Ends the name of the function that takes and returns buffers.
static constexpr llvm::StringLiteral kBufferVariantSuffix = "_on_device";

namespace {
/// A function that every library exports, and that forwards to the runtime.
struct Forwarder {
  llvm::StringLiteral suffix, callee;
  /// A letter for the result, then one for each parameter: void, pointer, int
  /// or long. L is the library, which only the callee takes.
  llvm::StringLiteral types;
};
} // namespace

static constexpr Forwarder kForwarders[] = {
    {"_free", "hlo_free", "vp"},
    {"_set_device", "mgpuSetDefaultDevice", "vi"},
    {"_buffer_create", "hlo_buffer_create", "pLpllpp"},
    {"_buffer_read", "hlo_buffer_read", "ppp"},
    {"_buffer_get_shape", "hlo_buffer_get_shape", "pp"},
    {"_buffer_free", "hlo_buffer_free", "vp"},
    {"_get_transfer_counts", "hlo_get_transfer_counts", "pLp"},
};

CInterface::CInterface(StringRef prefix, hlo_runtime::DeviceKind deviceKind)
    : prefix(toIdentifier(prefix)), deviceKind(deviceKind) {
  // The library would override the runtime's hlo_free, and call itself.
  if (this->prefix == "hlo")
    this->prefix = "hlo_model";
}

llvm::Error CInterface::add(const Function &function) {
  FunctionType signature = function.getSignature();
  for (Type type : llvm::concat<const Type>(signature.getInputs(),
                                            signature.getResults())) {
    auto memref = dyn_cast<MemRefType>(type);
    bool isDense = memref && memref.getLayout().isIdentity();
    if (!isa<NoneType, RankedTensorType>(type) &&
        (!isDense || deviceKind != hlo_runtime::DeviceKind::Cpu))
      return makeError("@", function.getName(), " has the type ", type,
                       " in its signature; the C interface takes ranked "
                       "tensors, and on the CPU row-major memrefs");
  }
  std::string name = toIdentifier(prefix + "_" + function.getName().str());
  for (const std::string &exported : {name, name + kBufferVariantSuffix.str()})
    if (llvm::is_contained(getExportedNames(), exported))
      return makeError("@", function.getName(),
                       " would be a second C function named ", exported,
                       "; rename it");
  entries.push_back({function, name});
  return llvm::Error::success();
}

SmallVector<std::string> CInterface::getExportedNames() const {
  SmallVector<std::string> names;
  for (const Forwarder &forwarder : kForwarders)
    names.push_back(prefix + forwarder.suffix.str());
  for (const Entry &entry : entries)
    names.append({entry.name, entry.name + kBufferVariantSuffix.str()});
  return names;
}

static void writeBufferVariant(raw_ostream &os, const Function &function,
                               StringRef name) {
  auto formatParameter = [](StringRef name, size_t count) {
    return count ? llvm::formatv("*{0}[{1}]", name, count).str()
                 : ("**" + name).str();
  };
  size_t inputCount = function.getArgumentTypes().size();
  SmallVector<std::string> donated;
  for (size_t index : llvm::seq(inputCount))
    if (function.isDonated(index))
      donated.push_back(std::to_string(index));
  if (!donated.empty())
    os << "/* Donated inputs: " << llvm::join(donated, ", ") << " */\n";
  os << "const char *" << name << kBufferVariantSuffix << "(struct hlo_buffer "
     << formatParameter("inputs", inputCount) << ", struct hlo_buffer "
     << formatParameter("results", function.getResultTypes().size()) << ");\n";
}

void CInterface::writeHeader(raw_ostream &os) const {
  std::string guard = StringRef(prefix).upper() + "_HLO_H";
  os << llvm::formatv(R"(/* Written by hlo-compile.
 *
 * Arrays are dense and row-major. A function returns NULL, or the text of an
 * error, which lasts until the thread's next error. On success the caller owns
 * each result and gives it to {1}_free. Threads may call at the same time.
 */
#ifndef {0}
#define {0}

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

void {1}_free(void *result);
)",
                      guard, prefix);
  for (const Entry &entry : entries) {
    SmallVector<Parameter> parameters =
        getParameters(entry.function.getSignature());
    os << "\nconst char *" << entry.name
       << (parameters.empty() ? "(void" : "(");
    llvm::interleave(
        parameters, os,
        [&](const Parameter &parameter) {
          os << "\n    " << parameter.declaration;
          if (!parameter.comment.empty())
            os << " /* " << parameter.comment << " */";
        },
        ",");
    os << ");\n";
  }
  os << llvm::formatv(R"(
/* A buffer is an array that stays on the device between calls. The caller owns
 * each, and gives it to {0}_buffer_free. A call updates a donated input in
 * place: it frees that buffer and sets its pointer to NULL.
 */
struct hlo_buffer;

#ifndef HLO_TRANSFER_COUNTS_DEFINED
#define HLO_TRANSFER_COUNTS_DEFINED
struct hlo_transfer_counts {{
  uint64_t copies_to_device, bytes_to_device, copies_to_host, bytes_to_host;
};
#endif

/* Chooses the GPU of this thread's later calls and buffers. The default is 0. */
void {0}_set_device(int index);
const char *{0}_get_transfer_counts(struct hlo_transfer_counts *counts);

const char *{0}_buffer_create(const void *data, int64_t element_bytes,
    int64_t rank, const int64_t *shape, struct hlo_buffer **buffer);
const char *{0}_buffer_read(const struct hlo_buffer *buffer, void *data);
const int64_t *{0}_buffer_get_shape(const struct hlo_buffer *buffer);
void {0}_buffer_free(struct hlo_buffer *buffer);

)",
                      prefix);
  for (const Entry &entry : entries)
    writeBufferVariant(os, entry.function, entry.name);
  os << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}

static llvm::GlobalVariable *addConstant(llvm::Module &module,
                                         llvm::Constant *value) {
  return new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, value);
}

/// A `CpuRequirement` of runtime/cpu/CpuFeatures.h.
static llvm::Constant *addRequirement(llvm::Module &module,
                                      const RequiredCpu &cpu) {
  llvm::IRBuilder<> b(module.getContext());
  auto addString = [&](StringRef text) {
    return addConstant(
        module, llvm::ConstantDataArray::getString(b.getContext(), text));
  };
  llvm::GlobalVariable *requirement = addConstant(
      module,
      llvm::ConstantStruct::getAnon(
          {addString(cpu.name), addString(cpu.features), b.getInt64(0)}));
  requirement->setConstant(false);
  return requirement;
}

/// If the check fails, the function returns: the error, if it has a result.
static void emitCpuCheck(llvm::IRBuilder<> &b, llvm::Constant *requirement) {
  llvm::Function *function = b.GetInsertBlock()->getParent();
  auto addBlock = [&] {
    return llvm::BasicBlock::Create(b.getContext(), "", function);
  };
  llvm::Value *error =
      b.CreateCall(function->getParent()->getOrInsertFunction(
                       "hlo_check_cpu", b.getPtrTy(), b.getPtrTy()),
                   requirement);
  llvm::BasicBlock *supported = addBlock(), *unsupported = addBlock();
  b.CreateCondBr(b.CreateIsNull(error), supported, unsupported);
  b.SetInsertPoint(unsupported);
  b.CreateRet(function->getReturnType()->isVoidTy() ? nullptr : error);
  b.SetInsertPoint(supported);
}

/// A `Library` of runtime/CInterface.h.
llvm::Constant *CInterface::defineLibrary(llvm::Module &module) const {
  llvm::IRBuilder<> b(module.getContext());
  SmallVector<llvm::Constant *> functions;
  for (const Entry &entry : entries) {
    auto entryPoint = module.getOrInsertFunction(
        (kCallerPrefix + entry.function.getName()).str(), b.getVoidTy(),
        b.getPtrTy(), b.getPtrTy());
    std::string signature = entry.function.getRuntimeSignature().serialize();
    functions.push_back(llvm::ConstantStruct::getAnon(
        {cast<llvm::Constant>(entryPoint.getCallee()),
         addConstant(module, llvm::ConstantDataArray::getString(b.getContext(),
                                                                signature)),
         b.getInt64(signature.size())}));
  }
  llvm::GlobalVariable *library = addConstant(
      module, llvm::ConstantStruct::getAnon(
                  {b.getInt64(static_cast<int64_t>(deviceKind)),
                   b.getInt64(functions.size()),
                   addConstant(module, llvm::ConstantStruct::getAnon(
                                           b.getContext(), functions)),
                   llvm::ConstantPointerNull::get(b.getPtrTy())}));
  library->setConstant(false);
  return library;
}

/// Adds a function, and moves `b` into it.
static llvm::Function *startCFunction(llvm::IRBuilder<> &b,
                                      llvm::Module &module, const Twine &name,
                                      llvm::Type *result,
                                      ArrayRef<llvm::Type *> parameters) {
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(result, parameters, /*isVarArg=*/false),
      llvm::Function::ExternalLinkage, name, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));
  return function;
}

/// Calls `callee`, and returns its result from the function that `b` is in.
static void emitTailCall(llvm::IRBuilder<> &b, StringRef callee,
                         ArrayRef<llvm::Value *> arguments) {
  llvm::Type *result = b.getCurrentFunctionReturnType();
  auto *type = llvm::FunctionType::get(
      result,
      llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType)),
      /*isVarArg=*/false);
  llvm::Value *call = b.CreateCall(
      b.GetInsertBlock()->getModule()->getOrInsertFunction(callee, type),
      arguments);
  b.CreateRet(result->isVoidTy() ? nullptr : call);
}

static void defineForwarder(llvm::Module &module, StringRef prefix,
                            const Forwarder &forwarder,
                            llvm::Constant *library) {
  llvm::IRBuilder<> b(module.getContext());
  SmallVector<llvm::Type *> types;
  SmallVector<llvm::Value *> arguments;
  for (char letter : forwarder.types) {
    if (letter == 'L')
      arguments.push_back(library);
    else if (letter == 'i' || letter == 'l')
      types.push_back(b.getIntNTy(letter == 'i' ? 32 : 64));
    else
      types.push_back(letter == 'p' ? b.getPtrTy() : b.getVoidTy());
  }
  llvm::Function *function =
      startCFunction(b, module, prefix + forwarder.suffix, types.front(),
                     ArrayRef(types).drop_front());
  llvm::append_range(arguments, llvm::make_pointer_range(function->args()));
  emitTailCall(b, forwarder.callee, arguments);
}

void CInterface::define(llvm::Module &module, const ObjectCode &code,
                        const RequiredCpu &cpu) const {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Type *pointer = b.getPtrTy();
  llvm::Constant *requirement = addRequirement(module, cpu);
  llvm::Constant *library = defineLibrary(module);
  for (const Forwarder &forwarder : kForwarders)
    defineForwarder(module, prefix, forwarder, library);

  for (auto [index, entry] : llvm::enumerate(entries)) {
    SmallVector<llvm::Type *> pointers(
        getParameters(entry.function.getSignature()).size(), pointer);
    llvm::Function *function =
        startCFunction(b, module, entry.name, pointer, pointers);
    llvm::Value *packed =
        b.CreateAlloca(llvm::ArrayType::get(pointer, pointers.size()));
    for (llvm::Argument &parameter : function->args())
      b.CreateStore(&parameter, b.CreateConstGEP1_64(pointer, packed,
                                                     parameter.getArgNo()));
    emitCpuCheck(b, requirement);
    emitTailCall(b, "hlo_call_with_arrays",
                 {library, b.getInt64(index), packed});

    function = startCFunction(b, module, entry.name + kBufferVariantSuffix,
                              pointer, {pointer, pointer});
    emitCpuCheck(b, requirement);
    emitTailCall(
        b, "hlo_call_with_buffers",
        {library, b.getInt64(index), function->getArg(0), function->getArg(1)});
  }

  auto createCheckedCaller = [&](StringRef callee) {
    llvm::Function *caller =
        startCFunction(b, module, callee + ".checked", b.getVoidTy(), {});
    emitCpuCheck(b, requirement);
    emitTailCall(b, callee, {});
    return caller;
  };
  constexpr int kUsualPriority = 65535;
  if (code.hasConstructor)
    llvm::appendToGlobalCtors(module, createCheckedCaller(kConstructor),
                              kUsualPriority);
  if (code.hasDestructor)
    llvm::appendToGlobalDtors(module, createCheckedCaller(kDestructor),
                              kUsualPriority);

  // A destructor of a lower priority runs later.
  llvm::Function *unload =
      startCFunction(b, module, "hlo_module.unload", b.getVoidTy(), {});
  emitTailCall(b, "hlo_unload_library", library);
  llvm::appendToGlobalDtors(module, unload, kUsualPriority - 1);
}
