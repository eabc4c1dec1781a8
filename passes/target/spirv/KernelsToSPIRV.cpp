#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/ComplexToSPIRV/ComplexToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Conversion/UBToSPIRV/UBToSPIRV.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "passes/support/Nests.h"
#include "passes/target/spirv/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_KERNELSTOSPIRVPASS
#include "passes/target/spirv/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

/// All that a kernel may need of Vulkan 1.2. Each module declares only what it
/// does need, and the runtime holds that against the device.
static spirv::TargetEnvAttr getWidestTarget(MLIRContext *context) {
  using enum spirv::Capability;
  auto triple = spirv::VerCapExtAttr::get(
      spirv::Version::V_1_5,
      {Shader, PhysicalStorageBufferAddresses, Int8, Int16, Int64, Float16,
       Float64, StorageBuffer8BitAccess, StorageBuffer16BitAccess},
      {spirv::Extension::SPV_KHR_physical_storage_buffer,
       spirv::Extension::SPV_KHR_8bit_storage,
       spirv::Extension::SPV_KHR_16bit_storage},
      context);
  return spirv::TargetEnvAttr::get(triple,
                                   spirv::getDefaultResourceLimits(context),
                                   spirv::ClientAPI::Vulkan);
}

/// The expansions for Vulkan take scalars.
static LogicalResult checkMathIsScalar(gpu::GPUFuncOp kernel) {
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (!isa_and_nonnull<math::MathDialect>(op->getDialect()) ||
        !isa<VectorType>(op->getOperand(0).getType()))
      return success();
    return op->emitOpError()
           << "takes " << op->getOperand(0).getType()
           << ", but only scalars for Vulkan; apply it to each element";
  });
  return failure(result.wasInterrupted());
}

static LogicalResult checkTypes(gpu::GPUFuncOp kernel) {
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes()) {
      unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 32;
      if (!llvm::is_contained({1U, 8U, 16U, 32U, 64U}, width))
        return op->emitError() << "Vulkan has no " << width << "-bit type, as "
                               << type << " needs; use 8, 16, 32 or 64 bits";
    }
    return success();
  });
  return failure(result.wasInterrupted());
}

/// The workgroup's size is a part of the shader, so all launches must agree.
static FailureOr<SmallVector<int32_t>>
getBlockSize(gpu::GPUFuncOp kernel, ArrayRef<gpu::LaunchFuncOp> launches) {
  if (launches.empty())
    return SmallVector<int32_t>(3, 1);
  SmallVector<int32_t> common;
  for (gpu::LaunchFuncOp launch : launches) {
    SmallVector<int32_t> size;
    for (Value extent : {launch.getBlockSizeX(), launch.getBlockSizeY(),
                         launch.getBlockSizeZ()})
      size.push_back(getConstantIntValue(extent).value_or(0));
    if (llvm::is_contained(size, 0) || (!common.empty() && size != common))
      return launch.emitOpError("needs the same constant block size as every "
                                "other launch of its kernel, for Vulkan");
    common = size;
  }
  return common;
}

/// Without these modes a driver may flush subnormals, round toward zero, and
/// assume that no value is NaN, infinite or -0. Some devices set a mode only
/// for all widths at once.
static void requestFloatControls(spirv::ModuleOp shader,
                                 SmallVectorImpl<spirv::Capability> &needed) {
  using Mode = spirv::ExecutionMode;
  using enum spirv::Capability;
  auto b = ImplicitLocOpBuilder::atBlockEnd(shader.getLoc(), shader.getBody());
  spirv::FuncOp function = *shader.getOps<spirv::FuncOp>().begin();
  for (Mode mode : {Mode::DenormPreserve, Mode::SignedZeroInfNanPreserve,
                    Mode::RoundingModeRTE})
    for (int32_t width : {16, 32, 64})
      spirv::ExecutionModeOp::create(b, function, mode, width);
  needed.append({DenormPreserve, SignedZeroInfNanPreserve, RoundingModeRTE});
}

namespace {
/// Builds the `spirv.module` of one kernel, and takes its body.
class ShaderBuilder {
public:
  ShaderBuilder(gpu::GPUFuncOp kernel, gpu::GPUModuleOp home,
                const SPIRVTypeConverter &converter)
      : kernel(kernel), converter(converter),
        b(ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), home.getBody())) {
    shader = spirv::ModuleOp::create(
        b, spirv::AddressingModel::PhysicalStorageBuffer64,
        spirv::MemoryModel::GLSL450);
    b.setInsertionPointToStart(shader.getBody());
    function =
        spirv::FuncOp::create(b, kernel.getName(), b.getFunctionType({}, {}));
    b.setInsertionPointToStart(function.addEntryBlock());
  }

  LogicalResult takeBody() {
    if (!kernel.getBody().hasOneBlock() ||
        kernel.getNumPrivateAttributions() != 0)
      return kernel.emitOpError("must have structured control flow and no "
                                "private attribution, for Vulkan");
    Type word = b.getI64Type();
    Value block = addGlobal(
        "arguments",
        spirv::PointerType::get(spirv::StructType::get(word, /*offsetInfo=*/0),
                                spirv::StorageClass::PushConstant));
    Value first = spirv::ConstantOp::getZero(b.getI32Type(), b.getLoc(), b);
    address =
        spirv::LoadOp::create(b, spirv::AccessChainOp::create(b, block, first));

    for (BlockArgument argument : kernel.front().getArguments()) {
      Type type = converter.convertType(argument.getType());
      unsigned position = argument.getArgNumber();
      bool isShared = position >= kernel.getNumArguments();
      if (!type || (!isShared && !type.isIntOrFloat()))
        return kernel.emitOpError()
               << "takes " << argument.getType() << ", which Vulkan cannot";
      Value value = isShared
                        ? addGlobal("shared" + std::to_string(position), type)
                        : loadArgument(position, type);
      if (type != argument.getType())
        value = UnrealizedConversionCastOp::create(b, argument.getType(), value)
                    .getResult(0);
      argument.replaceAllUsesWith(value);
    }
    // Short loops take more steps than they have iterations.
    constexpr int64_t kSafeSteps = 4096;
    if (mlir::kernel::countSteps(kernel) > kSafeSteps)
      probeLoops();
    function.front().getOperations().splice(function.front().end(),
                                            kernel.front().getOperations());
    return success();
  }

  /// Or a driver may regroup the arithmetic, and take x - x or x * 0 for zero
  /// and x + 0 for x. It cannot know that the arguments' address is even.
  void keepArithmeticAsWritten() {
    b.setInsertionPointAfterValue(address);
    DenseMap<Type, Value> zeros;
    function.walk([&](Operation *op) {
      if (!isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FDivOp>(op))
        return;
      op->setAttr("no_contraction", b.getUnitAttr());
      for (OpOperand &operand : op->getOpOperands()) {
        Type type = operand.get().getType();
        if (!isa<FloatType>(type) ||
            !matchPattern(operand.get(), m_PosZeroFloat()))
          continue;
        if (!zeros.contains(type))
          zeros[type] = spirv::ConvertUToFOp::create(
              b, type, spirv::BitwiseAndOp::create(b, address, createWord(1)));
        operand.set(zeros[type]);
      }
    });
  }

  void addEntryPoint(ArrayRef<int32_t> blockSize) {
    SmallVector<Attribute> interface;
    for (auto global : shader.getOps<spirv::GlobalVariableOp>())
      interface.push_back(SymbolRefAttr::get(global));
    b.setInsertionPointToEnd(shader.getBody());
    spirv::EntryPointOp::create(b, spirv::ExecutionModel::GLCompute, function,
                                interface);
    spirv::ExecutionModeOp::create(b, function, spirv::ExecutionMode::LocalSize,
                                   blockSize);
  }

  spirv::ModuleOp shader;
  spirv::FuncOp function;

private:
  Value addGlobal(const std::string &name, Type type) {
    OpBuilder top(function);
    return spirv::AddressOfOp::create(
        b, spirv::GlobalVariableOp::create(top, b.getLoc(), type, name,
                                           FlatSymbolRefAttr()));
  }

  Value createWord(int64_t value) {
    return spirv::ConstantOp::create(b, b.getI64Type(),
                                     b.getI64IntegerAttr(value));
  }

  Value getArgumentPointer(int64_t position, Type type) {
    return spirv::ConvertUToPtrOp::create(
        b,
        spirv::PointerType::get(type,
                                spirv::StorageClass::PhysicalStorageBuffer),
        spirv::IAddOp::create(b, address, createWord(position * kWordBytes)));
  }

  Value loadArgument(int64_t position, Type type) {
    if (type.isInteger(1))
      return spirv::INotEqualOp::create(
          b, loadArgument(position, b.getI64Type()), createWord(0));
    return spirv::LoadOp::create(
        b, getArgumentPointer(position, type),
        b.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned),
        b.getI32IntegerAttr(kWordBytes));
  }

  /// Once a thread has taken 65535 steps, lavapipe silently leaves each loop
  /// after its first. So the kernel ends with a loop whose length is the word
  /// before its arguments, and clears that word if the loop comes out short.
  void probeLoops() {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(kernel.front().getTerminator());
    Value length = loadArgument(-1, b.getI64Type());
    Value zero = createWord(0), one = createWord(1);
    auto count = [&](OpBuilder &, Location, Value, ValueRange steps) {
      scf::YieldOp::create(b,
                           spirv::IAddOp::create(b, steps[0], one).getResult());
    };
    Value steps =
        scf::ForOp::create(b, zero, length, one, zero, count).getResult(0);
    auto report =
        scf::IfOp::create(b, spirv::INotEqualOp::create(b, steps, length),
                          /*withElseRegion=*/false);
    b.setInsertionPointToStart(report.thenBlock());
    spirv::StoreOp::create(
        b, getArgumentPointer(-1, b.getI64Type()), zero,
        b.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned),
        b.getI32IntegerAttr(kWordBytes));
  }

  static constexpr int64_t kWordBytes = 8;

  gpu::GPUFuncOp kernel;
  const SPIRVTypeConverter &converter;
  ImplicitLocOpBuilder b;
  /// Of the arguments.
  Value address;
};

struct KernelsToSPIRV final
    : hlo::impl::KernelsToSPIRVPassBase<KernelsToSPIRV> {
  void runOnOperation() override {
    ModuleOp program = getOperation();
    SymbolTableCollection symbols;
    llvm::MapVector<gpu::GPUFuncOp, SmallVector<gpu::LaunchFuncOp>> kernels;
    program.walk([&](gpu::LaunchFuncOp launch) {
      if (auto kernel = symbols.lookupSymbolIn<gpu::GPUFuncOp>(
              program, launch.getKernel()))
        kernels[kernel].push_back(launch);
    });
    // A program that launches nothing keeps the kernel that names its vendor.
    if (kernels.empty())
      program.walk([&](gpu::GPUFuncOp kernel) {
        if (kernel.isKernel() && kernel.getNumArguments() == 0)
          kernels.try_emplace(kernel);
      });
    auto sources = llvm::filter_to_vector(
        program.getOps<gpu::GPUModuleOp>(), [](gpu::GPUModuleOp module) {
          return module.getOps<spirv::ModuleOp>().empty();
        });
    for (auto &[kernel, launches] : kernels)
      if (failed(convert(kernel, launches, symbols.getSymbolTable(program))))
        return signalPassFailure();
    for (gpu::GPUModuleOp module : sources)
      module.erase();
  }

  LogicalResult convert(gpu::GPUFuncOp kernel,
                        ArrayRef<gpu::LaunchFuncOp> launches,
                        SymbolTable &symbols) {
    FailureOr<SmallVector<int32_t>> blockSize = getBlockSize(kernel, launches);
    if (failed(blockSize) || failed(checkMathIsScalar(kernel)))
      return failure();
    expandForVulkan(kernel);
    if (failed(checkTypes(kernel)))
      return failure();

    ImplicitLocOpBuilder b(kernel.getLoc(), &getContext());
    spirv::TargetEnvAttr target = getWidestTarget(&getContext());
    auto home = gpu::GPUModuleOp::create(b, kernel.getName());
    symbols.insert(home, kernel->getParentOp()->getIterator());
    b.setInsertionPointToStart(home.getBody());
    auto declaration =
        func::FuncOp::create(b, kernel.getName(), b.getFunctionType({}, {}));
    declaration.setPrivate();
    declaration->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                         b.getUnitAttr());
    for (gpu::LaunchFuncOp launch : launches)
      launch.setKernelAttr(SymbolRefAttr::get(home.getNameAttr(),
                                              SymbolRefAttr::get(declaration)));

    SPIRVConversionOptions options;
    options.use64bitIndex = true;
    SPIRVTypeConverter converter(target, options);
    ScfToSPIRVContext loops;
    RewritePatternSet patterns(&getContext());
    populateAffineToStdConversionPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToSPIRVPatterns(converter, patterns);
    populateComplexToSPIRVPatterns(converter, patterns);
    populateGPUToSPIRVPatterns(converter, patterns);
    populateMathToSPIRVPatterns(converter, patterns);
    populateSCFToSPIRVPatterns(converter, loops, patterns);
    ub::populateUBToSPIRVConversionPatterns(converter, patterns);
    populateVulkanPatterns(converter, patterns);

    ShaderBuilder builder(kernel, home, converter);
    builder.shader->setAttr(spirv::getTargetEnvAttrName(), target);
    if (failed(builder.takeBody()) ||
        failed(lowerBody(builder.function, *blockSize, std::move(patterns))))
      return failure();
    builder.keepArithmeticAsWritten();
    builder.addEntryPoint(*blockSize);
    return declareNeeds(builder.shader);
  }

  LogicalResult lowerBody(spirv::FuncOp function, ArrayRef<int32_t> blockSize,
                          RewritePatternSet patterns) {
    IRRewriter rewriter(&getContext());
    function.walk([&](gpu::BlockDimOp op) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(
          op, blockSize[static_cast<unsigned>(op.getDimension())]);
    });
    std::unique_ptr<ConversionTarget> legal =
        SPIRVConversionTarget::get(getWidestTarget(&getContext()));
    legal->addLegalOp<UnrealizedConversionCastOp>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(
            applyFullConversion(function, *legal, std::move(patterns), config)))
      return failure();

    SmallVector<UnrealizedConversionCastOp> casts;
    function.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
    reconcileUnrealizedCasts(casts);
    return success();
  }

  LogicalResult declareNeeds(spirv::ModuleOp shader) {
    // Not a nested pipeline, which would print the half-converted program.
    PassManager pm(&getContext(), spirv::ModuleOp::getOperationName());
    pm.addPass(createCSEPass());
    pm.addPass(spirv::createSPIRVUpdateVCEPass());
    if (failed(pm.run(shader)))
      return failure();
    auto capabilities =
        llvm::to_vector(shader.getVceTriple()->getCapabilities());
    requestFloatControls(shader, capabilities);
    // Version 1.5 has all of the extensions built in.
    shader.setVceTripleAttr(spirv::VerCapExtAttr::get(
        spirv::Version::V_1_5, capabilities, {}, &getContext()));
    shader->removeAttr(spirv::getTargetEnvAttrName());
    return success();
  }
};
} // namespace
