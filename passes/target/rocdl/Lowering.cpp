#include "passes/target/rocdl/Lowering.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "passes/target/rocdl/Conventions.h"
#include "passes/target/rocdl/Patterns.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

static constexpr MathLibrary kOcml = {
    [](StringRef name, bool isF64) {
      return ("__ocml_" + name + (isF64 ? "_f64" : "_f32")).str();
    },
    /*isDefault=*/true, /*hasF32Intrinsics=*/true};

void rocdl::insertROCDLDependentDialects(DialectRegistry &registry) {
  insertDeviceCodeDialects(registry);
  registry.insert<amdgpu::AMDGPUDialect, HsacoDialect, ROCDL::ROCDLDialect>();
  registerROCDLDialectTranslation(registry);
}

/// A runtime that sets this global to 1 finds it 2 after a failed assertion.
static constexpr StringLiteral kAssertionFlagName = "hlo_assertion_flag";

static LLVM::GlobalOp getOrCreateAssertionFlag(OpBuilder &b, Operation *user) {
  auto module = user->getParentOfType<gpu::GPUModuleOp>();
  if (auto flag = module.lookupSymbol<LLVM::GlobalOp>(kAssertionFlagName))
    return flag;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(module.getBody());
  auto flag = LLVM::GlobalOp::create(
      b, module.getLoc(), b.getI32Type(), /*isConstant=*/false,
      LLVM::Linkage::External, kAssertionFlagName, b.getI32IntegerAttr(0),
      /*alignment=*/4, ROCDL::ROCDLDialect::kGlobalMemoryAddressSpace);
  flag.setVisibility_(LLVM::Visibility::Protected);
  flag.setExternallyInitialized(true);
  return flag;
}

/// Prints the message. A trap makes HIP abort the process, so the wave only
/// reports the failure and ends where the runtime monitors the flag.
static LogicalResult expandAssert(cf::AssertOp op, PatternRewriter &b) {
  Location loc = op.getLoc();
  std::string format = "assertion failed: ";
  for (char c : op.getMsg())
    format.append(c == '%' ? 2 : 1, c);
  auto branch = scf::IfOp::create(b, loc, op.getArg(), /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  gpu::PrintfOp::create(b, loc, format + "\n", ValueRange());
  Value flag =
      LLVM::AddressOfOp::create(b, loc, getOrCreateAssertionFlag(b, op));
  Value isMonitored =
      LLVM::ICmpOp::create(b, loc, LLVM::ICmpPredicate::ne,
                           LLVM::LoadOp::create(b, loc, b.getI32Type(), flag),
                           LLVM::ConstantOp::create(b, loc, b.getI32Type(), 0));
  auto exit = scf::IfOp::create(b, loc, isMonitored, /*withElseRegion=*/true);
  b.setInsertionPointToStart(exit.thenBlock());
  LLVM::StoreOp::create(
      b, loc, LLVM::ConstantOp::create(b, loc, b.getI32Type(), 2), flag);
  LLVM::CallIntrinsicOp::create(b, loc, b.getStringAttr("llvm.amdgcn.endpgm"),
                                ValueRange());
  b.setInsertionPointToStart(exit.elseBlock());
  LLVM::Trap::create(b, loc);
  b.eraseOp(op);
  return success();
}

/// A bare pointer forgets the size of its buffer, so state it for the optimizer
/// and for the emulator's bounds checks.
static void recordArgumentSizes(gpu::GPUFuncOp kernel) {
  StringRef name = LLVM::LLVMDialect::getDereferenceableAttrName();
  DataLayout layout;
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto buffer = dyn_cast<MemRefType>(type);
    if (!buffer || !buffer.hasStaticShape() ||
        !buffer.getLayout().isIdentity() || buffer.getNumElements() == 0 ||
        !isa<IntegerType, FloatType, ComplexType>(buffer.getElementType()))
      continue;
    int64_t bytes =
        buffer.getNumElements() * layout.getTypeSize(buffer.getElementType());
    kernel.setArgAttr(i, name, Builder(kernel).getI64IntegerAttr(bytes));
  }
}

LogicalResult rocdl::prepareForROCDL(gpu::GPUModuleOp module,
                                     const Target &target) {
  if (failed(checkKernels(module, target)))
    return failure();
  if (getLoweringOptions(module, target).useBarePtrCallConv)
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      if (kernel.isKernel())
        recordArgumentSizes(kernel);
  RewritePatternSet patterns(module.getContext());
  AmdSubgroup wave(target.waveSize);
  populateSubgroupRewrites(patterns, wave);
  populateGridRewrites(patterns);
  patterns.add(expandAssert);
  return expandDeviceCode(module, std::move(patterns), target.policy, kOcml);
}

void rocdl::configureROCDLTypeConverter(LLVMTypeConverter &converter,
                                        const Target &target) {
  amdgpu::populateCommonGPUTypeAndAttributeConversions(converter);
  addMatrixTypeConversion(converter, target);
}

void rocdl::configureROCDLLegality(ConversionTarget &legality,
                                   const Target &target) {
  configureDeviceCodeLegality(legality, target.policy);
  legality.addLegalDialect<ROCDL::ROCDLDialect>();
}

void rocdl::populateROCDLPatterns(LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Target &target) {
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(target.chipName);
  populateGpuToROCDLConversionPatterns(converter, patterns,
                                       gpu::amd::Runtime::HIP, chipset);
  populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);
  populateDeviceCodeConversions(converter, patterns, target.policy, kOcml);
  populateMatrixConversions(converter, patterns, target);
}

/// The back end cannot address a stack slot outside the private address space.
static void makePrivate(LLVM::AllocaOp alloca) {
  auto type = cast<LLVM::LLVMPointerType>(alloca.getType());
  if (type.getAddressSpace() != 0)
    return;
  OpBuilder b(alloca.getContext());
  b.setInsertionPointAfter(alloca);
  alloca.getRes().setType(LLVM::LLVMPointerType::get(
      b.getContext(), ROCDL::ROCDLDialect::kPrivateMemoryAddressSpace));
  auto flat = LLVM::AddrSpaceCastOp::create(b, alloca.getLoc(), type, alloca);
  alloca.getRes().replaceAllUsesExcept(flat, flat);
}

/// Only in the entry block does a slot of fixed size belong to the frame, and
/// not grow the stack on each pass through a loop.
static void hoistToEntry(LLVM::AllocaOp alloca) {
  auto function = dyn_cast<LLVM::LLVMFuncOp>(alloca->getParentOp());
  auto size = alloca.getArraySize().getDefiningOp<LLVM::ConstantOp>();
  if (!function || !size || alloca->getBlock()->isEntryBlock())
    return;
  OpBuilder b = OpBuilder::atBlockBegin(&function.front());
  Operation *copy = b.clone(*size);
  alloca.getArraySizeMutable().assign(copy->getResult(0));
  alloca->moveAfter(copy);
}

/// Kernels work on one GPU's own memory. Told so, the back end uses a hardware
/// atomic wherever that honours the denormal mode.
static void narrowScope(LLVM::AtomicRMWOp atomic) {
  if (atomic.getSyncscope())
    return;
  atomic.setSyncscope("agent");
  UnitAttr unit = UnitAttr::get(atomic.getContext());
  atomic->setDiscardableAttr("rocdl.no_fine_grained_memory", unit);
  atomic->setDiscardableAttr("rocdl.no_remote_memory", unit);
}

static void setAttributes(LLVM::LLVMFuncOp function, const Target &target) {
  if (target.flushDenormals && !function.isExternal())
    function.setDenormalFpMathF32("preserve-sign,preserve-sign");
  if (!function->hasAttr(ROCDL::ROCDLDialect::getKernelFuncAttrName()))
    return;
  Builder b(function);
  if (target.wavesPerEU)
    function->setAttr("rocdl.waves_per_eu",
                      b.getI32IntegerAttr(target.wavesPerEU));
  // Without a bound the back end assumes 256 threads, whatever is launched.
  StringRef bound = "rocdl.max_flat_work_group_size";
  StringRef range = ROCDL::ROCDLDialect::getFlatWorkGroupSizeAttrName();
  if (auto block = function->getAttrOfType<DenseI32ArrayAttr>(
          ROCDL::ROCDLDialect::getReqdWorkGroupSizeAttrName())) {
    std::string threads = std::to_string(llvm::product_of(block.asArrayRef()));
    function->setAttr(range, b.getStringAttr(threads + "," + threads));
  }
  if (function->hasAttr(range))
    return;
  if (target.maxWorkgroupSize)
    function->setAttr(bound, b.getI32IntegerAttr(target.maxWorkgroupSize));
  else if (!function->hasAttr(bound))
    function->setAttr(bound, b.getI32IntegerAttr(Chip::maxWorkgroupSize));
}

LogicalResult rocdl::finishROCDL(gpu::GPUModuleOp module,
                                 const Target &target) {
  Builder b(module);
  module.setTargetsAttr(b.getArrayAttr(target.getAttr(b.getContext())));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  b.getStringAttr(target.dataLayout));
  module.walk([&](Operation *op) {
    if (auto alloca = dyn_cast<LLVM::AllocaOp>(op)) {
      makePrivate(alloca);
      hoistToEntry(alloca);
    } else if (auto atomic = dyn_cast<LLVM::AtomicRMWOp>(op)) {
      narrowScope(atomic);
    } else if (auto function = dyn_cast<LLVM::LLVMFuncOp>(op)) {
      setAttributes(function, target);
    }
  });
  return checkLowered(module, target);
}

static LogicalResult lowerModule(gpu::GPUModuleOp module, const Target &target,
                                 Customizer customize) {
  if (!findUnlowered(module, "rocdl"))
    return finishROCDL(module, target);
  if (failed(prepareForROCDL(module, target)))
    return failure();
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context, getLoweringOptions(module, target));
  RewritePatternSet patterns(context);
  ConversionTarget legality(*context);
  configureROCDLTypeConverter(converter, target);
  configureROCDLLegality(legality, target);
  populateROCDLPatterns(converter, patterns, target);
  if (customize)
    customize(target, converter, patterns, legality);
  if (failed(convertDeviceCode(module, legality, std::move(patterns),
                               target.chipName)))
    return failure();
  return finishROCDL(module, target);
}

/// The targets of `module`: those attached to it, or else one for each chip.
/// None if it belongs to another vendor.
static FailureOr<SmallVector<Target, 1>> getTargets(gpu::GPUModuleOp module,
                                                    const Options &options) {
  SmallVector<std::pair<StringRef, ROCDL::ROCDLTargetAttr>> expected;
  if (ArrayAttr attached = module.getTargetsAttr()) {
    for (Attribute attr : attached)
      if (auto target = dyn_cast<ROCDL::ROCDLTargetAttr>(attr))
        expected.emplace_back(target.getChip(), target);
    if (!expected.empty() && expected.size() != attached.size())
      return emitError(module.getLoc())
             << "cannot lower one gpu.module for several vendors";
  } else if (options.chips.empty()) {
    return emitError(module.getLoc())
           << "no chip to lower for; set chip= to one or more of "
           << getChipNames();
  } else {
    for (StringRef chip : SetVector<StringRef>(llvm::from_range, options.chips))
      expected.emplace_back(chip, nullptr);
  }

  SmallVector<Target, 1> targets;
  for (auto [chip, attached] : expected) {
    FailureOr<Target> target =
        Target::get(options, chip, module.getLoc(), attached);
    if (failed(target))
      return failure();
    targets.push_back(std::move(*target));
  }
  return targets;
}

namespace {
struct Job {
  gpu::GPUModuleOp module;
  Target target;
  /// The name under which the host launches the module's kernels.
  StringAttr launchedAs;
};
} // namespace

/// Code that was prepared for one chip may be wrong on another.
static LogicalResult checkChipsAgree(ArrayRef<Job> jobs,
                                     const Options &options) {
  if (options.chips.empty())
    return success();
  DenseMap<StringAttr, SmallVector<StringRef>> prepared;
  for (const Job &job : jobs)
    prepared[job.launchedAs].push_back(job.target.chipName);
  for (const Job &job : jobs) {
    ArrayRef<StringRef> chips = prepared[job.launchedAs];
    if (!llvm::is_contained(options.chips, job.target.chipName) ||
        llvm::any_of(options.chips, [&](StringRef chip) {
          return !llvm::is_contained(chips, chip);
        }))
      return emitError(job.module->getLoc())
             << "chip=" << llvm::join(options.chips, ",")
             << ", but the module was prepared for " << llvm::join(chips, ",");
  }
  return success();
}

LogicalResult rocdl::lowerToROCDL(Operation *root, const Options &options,
                                  Customizer customize) {
  for (StringRef chip : options.chips)
    if (failed(Target::get(options, chip, root->getLoc())))
      return failure();

  SmallVector<gpu::GPUModuleOp> modules;
  SetVector<ModuleOp> hosts;
  DenseMap<std::pair<Operation *, StringAttr>, SmallVector<gpu::LaunchFuncOp>>
      launches;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto module = dyn_cast<gpu::GPUModuleOp>(op)) {
      modules.push_back(module);
      if (auto host = dyn_cast_or_null<ModuleOp>(op->getParentOp());
          host && op != root)
        hosts.insert(host);
      return WalkResult::skip();
    }
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      launches[{op->getParentOfType<ModuleOp>(), launch.getKernelModuleName()}]
          .push_back(launch);
    return WalkResult::advance();
  });

  // Wave ops and matrix ops differ by chip, so each gets a copy of the module.
  SymbolTableCollection symbols;
  std::vector<Job> jobs;
  for (gpu::GPUModuleOp module : modules) {
    FailureOr<SmallVector<Target, 1>> targets = getTargets(module, options);
    if (failed(targets))
      return failure();
    auto name = module->getAttrOfType<StringAttr>(kVariantOfAttr);
    if (!name)
      name = module.getSymNameAttr();
    for (auto [i, target] : llvm::enumerate(*targets)) {
      gpu::GPUModuleOp variant = module;
      if (i > 0) {
        variant = module.clone();
        variant.setSymName((name.getValue() + "_" + target.chipName).str());
        variant->setAttr(kVariantOfAttr, name);
        symbols.getSymbolTable(module->getParentOp())
            .insert(variant, std::next(jobs.back().module->getIterator()));
      }
      jobs.push_back({variant, std::move(target), name});
    }
  }
  if (failed(checkChipsAgree(jobs, options)))
    return failure();

  std::atomic<bool> ok = true;
  parallelForEach(root->getContext(), jobs, [&](const Job &job) {
    if (failed(lowerModule(job.module, job.target, customize)) ||
        failed(checkLaunches(
            launches.lookup({job.module->getParentOp(), job.launchedAs}),
            job.module, job.target)))
      ok = false;
  });
  for (ModuleOp host : hosts)
    recordArgumentCounts(host);
  return success(ok);
}
