#include "passes/target/nvvm/Lowering.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "passes/target/gpu_common/SubgroupOps.h"
#include "passes/target/nvvm/Chip.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::hlo;
using nvvm::kWarpSize;
using nvvm::Target;

static constexpr StringLiteral kTriple = "nvptx64-nvidia-cuda";

/// Inline math is the default, so that compiling needs no CUDA toolkit.
static constexpr device::MathLibrary kLibdevice = {
    [](StringRef name, bool isF64) {
      return ("__nv_" + name + (isF64 ? "" : "f")).str();
    },
    /*isDefault=*/false, /*hasF32Intrinsics=*/false};

FailureOr<Target> Target::get(const device::Options &options,
                              gpu::GPUModuleOp module) {
  Location loc = module.getLoc();
  if (options.chips.size() > 1)
    return emitError(loc) << "give one chip: the driver compiles its PTX for "
                             "later chips too";
  if (options.wavesPerEU || (options.waveSize && options.waveSize != kWarpSize))
    return emitError(loc) << "waves-per-eu= and wave-size= are for AMD chips";
  NVVM::NVVMTargetAttr attached;
  if (ArrayAttr targets = module.getTargetsAttr())
    attached = cast<NVVM::NVVMTargetAttr>(targets[0]);
  StringRef name = !options.chips.empty() ? options.chips[0]
                   : attached             ? attached.getChip()
                                          : StringRef();
  if (attached && attached.getChip() != name)
    return emitError(loc) << "chip=" << name
                          << ", but the module was prepared for "
                          << attached.getChip();
  const Chip *chip = findChip(name);
  if (!chip)
    return emitError(loc) << (name.empty()
                                  ? "no chip to lower for"
                                  : "unknown chip '" + name.str() + "'")
                          << "; set chip= to one of "
                          << llvm::interleaved(
                                 llvm::map_range(kChips, [](const Chip &chip) {
                                   return chip.name;
                                 }));

  Target target;
  if (failed(target.parse(options, name, kTriple, loc)))
    return failure();
  target.workgroupMemoryBytes = kMaxStaticSharedBytes;
  if (attached) {
    target.flushDenormals |= attached.hasFtz();
    if (attached.getLink() && target.link.empty())
      for (Attribute file : attached.getLink())
        if (auto path = dyn_cast<StringAttr>(file))
          target.link.push_back(path.str());
  }
  Builder b(module);
  target.attr = NVVM::NVVMTargetAttr::get(
      b.getContext(), /*optLevel=*/2, kTriple, name,
      "+ptx" + std::to_string(chip->ptxVersion),
      target.flushDenormals
          ? b.getDictionaryAttr(b.getNamedAttr("ftz", b.getUnitAttr()))
          : nullptr,
      target.link.empty()
          ? nullptr
          : b.getStrArrayAttr(llvm::to_vector_of<StringRef>(target.link)));
  return target;
}

namespace {
struct Warp final : device::Subgroup {
  Warp() : Subgroup(kWarpSize) {}

  static Value i32(ImplicitLocOpBuilder &b, int64_t value) {
    return arith::ConstantIntOp::create(b, value, 32);
  }

  /// Waits for the `members` that have not ended.
  static Value sync(ImplicitLocOpBuilder &b, NVVM::ShflKind kind, Value word,
                    Value lane, Value members) {
    return NVVM::ShflOp::create(b, word.getType(), members, word, lane,
                                i32(b, kWarpSize - 1), kind, UnitAttr());
  }

  Value shuffle(ImplicitLocOpBuilder &b, Value word,
                Value source) const override {
    return readLane(b, word, source, i32(b, -1));
  }

  Value shuffleXor(ImplicitLocOpBuilder &b, Value word,
                   unsigned mask) const override {
    Value all = i32(b, -1);
    return sync(b, NVVM::ShflKind::bfly, word, i32(b, mask), all);
  }

  /// Lanes run apart until something makes them meet, as the vote does.
  Value getActiveLanes(ImplicitLocOpBuilder &b, bool isUniform) const override {
    SmallVector<Value> operands;
    if (isUniform)
      operands = {i32(b, -1), arith::ConstantIntOp::create(b, 1, 1)};
    StringRef name =
        isUniform ? "llvm.nvvm.vote.ballot.sync" : "llvm.nvvm.activemask";
    return LLVM::CallIntrinsicOp::create(b, b.getI32Type(),
                                         b.getStringAttr(name), operands)
        .getResult(0);
  }

  Value readLane(ImplicitLocOpBuilder &b, Value word, Value source,
                 Value active) const override {
    return sync(b, NVVM::ShflKind::idx, word, source, active);
  }
};
} // namespace

/// From sm_80 on, one instruction rounds two values to bf16.
static LogicalResult lowerRoundingToBF16(arith::TruncFOp op,
                                         PatternRewriter &b) {
  if (!op.getIn().getType().isF32() || !op.getType().isBF16() ||
      op.getRoundingmode())
    return b.notifyMatchFailure(op,
                                "does not round an f32 to the nearest bf16");
  b.replaceOpWithNewOp<LLVM::FPTruncOp>(op, op.getType(), op.getIn());
  return success();
}

static LogicalResult convert(gpu::GPUModuleOp module, const Target &target) {
  bool ok = succeeded(device::checkSignatures(module, target));
  module.walk([&](Operation *op) {
    ok &= target.policy.keeps(op->getName()) ||
          succeeded(device::checkSubgroupOp(op, kWarpSize, target.chipName));
  });
  MLIRContext *context = module.getContext();
  Warp warp;
  RewritePatternSet rewrites(context);
  device::populateSubgroupRewrites(rewrites, warp);
  device::populateBroadcastRewrites(rewrites, warp);
  if (nvvm::findChip(target.chipName)->version >= 80)
    rewrites.add(lowerRoundingToBF16, /*benefit=*/4);
  if (!ok || failed(device::expandDeviceCode(module, std::move(rewrites),
                                             target.policy, kLibdevice)))
    return failure();

  LLVMTypeConverter converter(context,
                              device::getLoweringOptions(module, target));
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(context);
  populateGpuToNVVMConversionPatterns(converter, patterns);
  populateGpuWMMAToNVVMConversionPatterns(converter, patterns);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  device::populateDeviceCodeConversions(converter, patterns, target.policy,
                                        kLibdevice);
  ConversionTarget legality(*context);
  device::configureDeviceCodeLegality(legality, target.policy);
  legality.addLegalDialect<NVVM::NVVMDialect>();
  return device::convertDeviceCode(module, legality, std::move(patterns),
                                   target.chipName);
}

/// TMA reads a descriptor at its address. A kernel argument that is only cast
/// to a pointer becomes a grid constant, whose address needs no local copy.
static void passTensorMapsAsGridConstants(LLVM::LLVMFuncOp kernel) {
  Builder b(kernel);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  Type map =
      LLVM::LLVMArrayType::get(b.getI64Type(), nvvm::kTensorMapWordCount);
  for (BlockArgument argument : kernel.getArguments()) {
    if (argument.getType() != map || argument.use_empty() ||
        !llvm::all_of(argument.getUsers(), [&](Operation *user) {
          return isa<UnrealizedConversionCastOp>(user) &&
                 user->getResult(0).getType() == pointer;
        }))
      continue;
    argument.setType(pointer);
    for (Operation *cast : llvm::to_vector(argument.getUsers())) {
      cast->getResult(0).replaceAllUsesWith(argument);
      cast->erase();
    }
    unsigned index = argument.getArgNumber();
    kernel.setArgAttr(index, LLVM::LLVMDialect::getByValAttrName(),
                      TypeAttr::get(map));
    kernel.setArgAttr(index, LLVM::LLVMDialect::getAlignAttrName(),
                      b.getI64IntegerAttr(nvvm::kTensorMapAlignment));
    kernel.setArgAttr(index, NVVM::NVVMDialect::getGridConstantAttrName(),
                      b.getUnitAttr());
    kernel.setFunctionType(LLVM::LLVMFunctionType::get(
        kernel.getFunctionType().getReturnType(),
        llvm::to_vector(kernel.front().getArgumentTypes())));
  }
}

LogicalResult nvvm::lowerToNVVM(gpu::GPUModuleOp module, const Target &target) {
  if (device::findUnlowered(module, "nvvm") && failed(convert(module, target)))
    return failure();
  Builder b(module);
  module.setTargetsAttr(b.getArrayAttr(target.attr));
  // Only an external array starts where the launch's dynamic shared memory
  // does. The swizzles of a wgmma are functions of the address.
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
    if (global.getAddrSpace() != device::kWorkgroupAddressSpace || !array ||
        array.getNumElements() != 0)
      continue;
    global.setLinkage(LLVM::Linkage::External);
    if (module
            .walk([](NVVM::WgmmaGroupSyncAlignedOp) {
              return WalkResult::interrupt();
            })
            .wasInterrupted())
      global.setAlignment(kSwizzleAlignment);
  }
  StringRef bound = NVVM::NVVMDialect::getMaxntidAttrName();
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()))
      passTensorMapsAsGridConstants(function);
    if (target.flushDenormals && !function.isExternal())
      function.setDenormalFpMathF32("preserve-sign,preserve-sign");
    if (target.maxWorkgroupSize && !function->hasAttr(bound) &&
        function->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()))
      function->setAttr(bound,
                        b.getDenseI32ArrayAttr(int(target.maxWorkgroupSize)));
  }
  return device::checkLowered(module, target);
}
