#include "passes/gpu/host/SpillArguments.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/target/rocdl/Target.h"

using namespace mlir;
using namespace mlir::hlo;

static constexpr int64_t kSlotBytes = 8;

/// The byte offset of each argument, and then the total size.
static SmallVector<int64_t> computeOffsets(TypeRange types) {
  DataLayout layout;
  SmallVector<int64_t> offsets;
  int64_t end = 0;
  for (Type type : types) {
    offsets.push_back(llvm::alignTo(
        end, std::max<int64_t>(kSlotBytes, layout.getTypeABIAlignment(type))));
    end = offsets.back() + layout.getTypeSize(type);
  }
  offsets.push_back(end);
  return offsets;
}

static Value getSlot(ImplicitLocOpBuilder &b, Value table, int64_t offset) {
  return LLVM::GEPOp::create(b, table.getType(), b.getI8Type(), table,
                             ArrayRef<LLVM::GEPArg>(int32_t(offset)));
}

std::optional<size_t> simt::findFirstSpilledArgument(TypeRange types) {
  // CUDA and HIP allow 4 KiB, of which AMD's hidden arguments take 256 bytes.
  constexpr int64_t kMaxBytes = 4096 - 256;
  SmallVector<int64_t> offsets = computeOffsets(types);
  if (offsets.back() <= kMaxBytes)
    return std::nullopt;
  return llvm::upper_bound(offsets, kMaxBytes - kSlotBytes) - offsets.begin() -
         1;
}

Value simt::createArgumentTable(ImplicitLocOpBuilder &b, ValueRange arguments,
                                RuntimeCallEmitter call) {
  SmallVector<int64_t> offsets = computeOffsets(arguments.getTypes());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  Value bytes = LLVM::ConstantOp::create(b, b.getI64Type(), offsets.back());
  Value host = LLVM::AllocaOp::create(b, pointer, b.getI8Type(), bytes,
                                      /*alignment=*/kSlotBytes);
  for (auto [argument, offset] : llvm::zip_first(arguments, offsets))
    LLVM::StoreOp::create(b, argument, getSlot(b, host, offset), kSlotBytes);
  Value stream = LLVM::ZeroOp::create(b, pointer);
  Value isShared = LLVM::ConstantOp::create(b, b.getI8Type(), 0);
  Value table = call("mgpuMemAlloc", {bytes, stream, isShared}, pointer);
  call("mgpuMemcpy", {table, host, bytes, stream}, nullptr);
  return table;
}

static void rewriteKernel(LLVM::LLVMFuncOp kernel, TypeRange hostTypes) {
  Block &entry = kernel.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &entry);
  unsigned first = entry.getNumArguments() - hostTypes.size();
  Value table =
      entry.addArgument(b.getType<LLVM::LLVMPointerType>(), b.getLoc());
  for (auto [argument, offset] :
       llvm::zip_first(entry.getArguments().slice(first, hostTypes.size()),
                       computeOffsets(hostTypes)))
    argument.replaceAllUsesWith(LLVM::LoadOp::create(
        b, argument.getType(), getSlot(b, table, offset), kSlotBytes,
        /*isVolatile=*/false, /*isNonTemporal=*/false, /*isInvariant=*/true));
  entry.eraseArguments(first, hostTypes.size());

  kernel.setFunctionType(
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(entry.getArgumentTypes())));
  if (ArrayAttr attributes = kernel.getArgAttrsAttr()) {
    auto kept = llvm::to_vector(attributes.getValue().take_front(first));
    kept.push_back(b.getDictionaryAttr({}));
    kernel.setArgAttrsAttr(b.getArrayAttr(kept));
  }
}

void simt::loadArgumentsFromTable(FunctionOpInterface kernel,
                                  TypeRange hostTypes) {
  auto home = cast<gpu::GPUModuleOp>(kernel->getParentOp());
  for (auto module : home->getBlock()->getOps<gpu::GPUModuleOp>())
    if (module == home ||
        module->getAttr(rocdl::kVariantOfAttr) == home.getSymNameAttr())
      if (auto copy = module.lookupSymbol<LLVM::LLVMFuncOp>(kernel.getName()))
        rewriteKernel(copy, hostTypes);
}
