// The checks on device code that know no vendor.

#include "passes/target/gpu_common/DeviceCode.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;

static bool usesBarePointers(gpu::GPUModuleOp module,
                             const Settings &settings) {
  if (settings.callingConvention)
    return settings.callingConvention == CallingConvention::Bare;
  return llvm::any_of(module.getOps<gpu::GPUFuncOp>(), [](gpu::GPUFuncOp op) {
    return op->hasAttr("llvm.bareptr");
  });
}

LowerToLLVMOptions device::getLoweringOptions(gpu::GPUModuleOp module,
                                              const Settings &settings) {
  LowerToLLVMOptions options(module.getContext());
  options.dataLayout = llvm::DataLayout(settings.dataLayout);
  options.overrideIndexBitwidth(settings.indexBitwidth);
  options.useBarePtrCallConv = usesBarePointers(module, settings);
  return options;
}

static LogicalResult checkSignature(gpu::GPUFuncOp kernel,
                                    const Settings &settings, bool isBare) {
  if (std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize()) {
    int64_t threads = int64_t((*block)[0]) * (*block)[1] * (*block)[2];
    unsigned limit = settings.maxWorkgroupSize;
    if (threads > (limit ? limit : kMaxWorkgroupSize))
      return kernel.emitOpError()
             << "has workgroups of " << threads << " threads, but "
             << (limit ? "max-workgroup-size" : settings.chipName) << " allows "
             << (limit ? limit : kMaxWorkgroupSize);
  }
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto buffer = dyn_cast<BaseMemRefType>(type);
    if (buffer && isBare && !LLVMTypeConverter::canConvertToBarePtr(buffer))
      return kernel.emitOpError()
             << "cannot take argument #" << i << " of type " << type
             << " under the bare calling convention, which needs static sizes "
                "and strides; use calling-convention=descriptor";
  }
  return success();
}

LogicalResult device::checkSignatures(gpu::GPUModuleOp module,
                                      const Settings &settings) {
  bool isBare = usesBarePointers(module, settings), ok = true;
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    ok &= !kernel.isKernel() ||
          succeeded(checkSignature(kernel, settings, isBare));
  return success(ok);
}

/// The bytes of the workgroup globals that `kernel` and its callees refer to.
static int64_t getWorkgroupBytes(LLVM::LLVMFuncOp kernel,
                                 const SymbolTable &symbols) {
  DataLayout layout;
  int64_t bytes = 0;
  SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t i = 0; i < reached.size(); ++i) {
    auto global = dyn_cast<LLVM::GlobalOp>(reached[i]);
    if (global && global.getAddrSpace() == kWorkgroupAddressSpace)
      bytes += layout.getTypeSize(global.getType());
    reached[i]->walk([&](Operation *op) {
      std::optional<StringRef> name;
      if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
        name = address.getGlobalName();
      else if (auto call = dyn_cast<LLVM::CallOp>(op))
        name = call.getCallee();
      if (Operation *symbol = name ? symbols.lookup(*name) : nullptr)
        reached.insert(symbol);
    });
  }
  return bytes;
}

LogicalResult device::checkWorkgroupMemory(Location loc,
                                           LLVM::LLVMFuncOp kernel,
                                           const SymbolTable &symbols,
                                           int64_t dynamicBytes,
                                           const Settings &settings) {
  int64_t bytes = getWorkgroupBytes(kernel, symbols) + dynamicBytes;
  if (bytes <= settings.workgroupMemoryBytes)
    return success();
  return emitError(loc) << "kernel @" << kernel.getName() << " needs " << bytes
                        << " bytes of workgroup memory (LDS), but "
                        << settings.chipName << " has "
                        << settings.workgroupMemoryBytes;
}

LogicalResult device::checkLowered(gpu::GPUModuleOp module,
                                   const Settings &settings) {
  SymbolTable symbols(module);
  bool ok = succeeded(settings.policy.checkForbidden(module));
  for (auto kernel : module.getOps<LLVM::LLVMFuncOp>())
    if (kernel->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      ok &= succeeded(
          checkWorkgroupMemory(kernel.getLoc(), kernel, symbols, 0, settings));
  return success(ok);
}

Operation *device::findUnlowered(gpu::GPUModuleOp module,
                                 StringRef vendorDialect) {
  Operation *found = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (dialect == "llvm" || dialect == vendorDialect)
      return WalkResult::advance();
    found = op;
    // A cast is only the symptom of another op.
    return isa<UnrealizedConversionCastOp>(op) ? WalkResult::advance()
                                               : WalkResult::interrupt();
  });
  return found;
}

LogicalResult device::checkTranslatable(gpu::GPUModuleOp module,
                                        StringRef vendorDialect) {
  if (Operation *op = findUnlowered(module, vendorDialect))
    return op->emitOpError(
        "has no machine code; lower what keep= left before building a binary");
  return success();
}
