// Device buffers are 64-bit addresses; the others are pointers to arrays.

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "passes/support/Nests.h"
#include "passes/target/spirv/Passes.h"

using namespace mlir;

static spirv::StorageClass getStorageClass(MemRefType type) {
  auto space = dyn_cast_or_null<gpu::AddressSpaceAttr>(type.getMemorySpace());
  if (!space || space.getValue() == gpu::AddressSpace::Global)
    return spirv::StorageClass::PhysicalStorageBuffer;
  return space.getValue() == gpu::AddressSpace::Workgroup
             ? spirv::StorageClass::Workgroup
             : spirv::StorageClass::Function;
}

/// A boolean has no size in SPIR-V, so a device buffer holds it as a byte.
static bool holdsBytesForBooleans(MemRefType type) {
  return type.getElementType().isInteger(1) &&
         getStorageClass(type) == spirv::StorageClass::PhysicalStorageBuffer;
}

static Value createInteger(OpBuilder &b, Location loc, Type type,
                           int64_t value) {
  return spirv::ConstantOp::create(b, loc, type, b.getIntegerAttr(type, value));
}

namespace {
template <typename Op>
struct AccessPattern : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  struct Element {
    Value pointer;
    spirv::MemoryAccessAttr access;
    IntegerAttr alignment;
  };

  FailureOr<Element> locate(Op op, typename Op::Adaptor adaptor,
                            ConversionPatternRewriter &b) const {
    MemRefType type = op.getMemRefType();
    Type element = this->getTypeConverter()->convertType(type.getElementType());
    SmallVector<int64_t> strides;
    int64_t offset;
    if (!element || failed(type.getStridesAndOffset(strides, offset)) ||
        ShapedType::isDynamic(offset) || !ShapedType::isStaticShape(strides))
      return b.notifyMatchFailure(op, "has no static layout");
    Location loc = op.getLoc();
    Type word = b.getI64Type();
    Value index = spirv::linearizeIndex(adaptor.getIndices(), strides, offset,
                                        word, loc, b);
    spirv::StorageClass storage = getStorageClass(type);
    if (storage != spirv::StorageClass::PhysicalStorageBuffer) {
      index = spirv::UConvertOp::create(b, loc, b.getI32Type(), index);
      return Element{
          spirv::AccessChainOp::create(b, loc, adaptor.getMemref(), index),
          nullptr, nullptr};
    }
    int64_t bytes = kernel::getElementBytes(type.getElementType());
    index = spirv::IMulOp::create(b, loc, index,
                                  createInteger(b, loc, word, bytes));
    Value address = spirv::IAddOp::create(b, loc, adaptor.getMemref(), index);
    auto pointer = spirv::PointerType::get(
        holdsBytesForBooleans(type) ? b.getI8Type() : element, storage);
    return Element{
        spirv::ConvertUToPtrOp::create(b, loc, pointer, address),
        b.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned),
        b.getI32IntegerAttr(bytes)};
  }
};

struct LowerLoad final : AccessPattern<memref::LoadOp> {
  using AccessPattern::AccessPattern;

  LogicalResult matchAndRewrite(memref::LoadOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &b) const override {
    FailureOr<Element> at = locate(op, adaptor, b);
    if (failed(at))
      return failure();
    Location loc = op.getLoc();
    Value value =
        spirv::LoadOp::create(b, loc, at->pointer, at->access, at->alignment);
    if (holdsBytesForBooleans(op.getMemRefType()))
      value = spirv::INotEqualOp::create(
          b, loc, value, createInteger(b, loc, value.getType(), 0));
    b.replaceOp(op, value);
    return success();
  }
};

struct LowerStore final : AccessPattern<memref::StoreOp> {
  using AccessPattern::AccessPattern;

  LogicalResult matchAndRewrite(memref::StoreOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &b) const override {
    FailureOr<Element> at = locate(op, adaptor, b);
    if (failed(at))
      return failure();
    Location loc = op.getLoc();
    Value value = adaptor.getValue();
    if (holdsBytesForBooleans(op.getMemRefType())) {
      Value one = createInteger(b, loc, b.getI8Type(), 1);
      Value zero = createInteger(b, loc, b.getI8Type(), 0);
      value = spirv::SelectOp::create(b, loc, value, one, zero);
    }
    b.replaceOpWithNewOp<spirv::StoreOp>(op, at->pointer, value, at->access,
                                         at->alignment);
    return success();
  }
};

/// The layout is in the result's type, and the address stays.
struct LowerReinterpretCast final
    : OpConversionPattern<memref::ReinterpretCastOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(memref::ReinterpretCastOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &b) const override {
    if (!adaptor.getSource().getType().isInteger())
      return b.notifyMatchFailure(op, "is not of a device buffer");
    b.replaceOp(op, adaptor.getSource());
    return success();
  }
};

struct LowerAlloca final : OpConversionPattern<memref::AllocaOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(memref::AllocaOp op, OpAdaptor,
                                ConversionPatternRewriter &b) const override {
    Type pointer = getTypeConverter()->convertType(op.getType());
    constexpr auto storage = spirv::StorageClass::Function;
    if (!pointer || getStorageClass(op.getType()) != storage)
      return b.notifyMatchFailure(op, "is not a private buffer of fixed size");
    b.setInsertionPointToStart(&op->getParentOfType<spirv::FuncOp>().front());
    b.replaceOpWithNewOp<spirv::VariableOp>(op, pointer, storage, nullptr);
    return success();
  }
};

/// Upstream's barrier orders workgroup memory only; gpu.barrier orders all.
struct LowerBarrier final : OpConversionPattern<gpu::BarrierOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(gpu::BarrierOp op, OpAdaptor,
                                ConversionPatternRewriter &b) const override {
    using enum spirv::MemorySemantics;
    b.replaceOpWithNewOp<spirv::ControlBarrierOp>(
        op, spirv::Scope::Workgroup, spirv::Scope::Workgroup,
        AcquireRelease | WorkgroupMemory | UniformMemory);
    return success();
  }
};

struct LowerPopulationCount final : OpConversionPattern<math::CtPopOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(math::CtPopOp op, OpAdaptor adaptor,
                                ConversionPatternRewriter &b) const override {
    b.replaceOpWithNewOp<spirv::BitCountOp>(op, adaptor.getOperand());
    return success();
  }
};

/// A float type that SPIR-V lacks is carried as its bits.
struct LowerNarrowConstant final : OpConversionPattern<arith::ConstantOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                                ConversionPatternRewriter &b) const override {
    auto value = dyn_cast<FloatAttr>(op.getValue());
    Type type = getTypeConverter()->convertType(op.getType());
    if (!value || !isa_and_nonnull<IntegerType>(type))
      return b.notifyMatchFailure(op, "is not of a narrow float type");
    b.replaceOpWithNewOp<spirv::ConstantOp>(
        op, type, b.getIntegerAttr(type, value.getValue().bitcastToAPInt()));
    return success();
  }
};
} // namespace

void hlo::populateVulkanPatterns(SPIRVTypeConverter &converter,
                                 RewritePatternSet &patterns) {
  converter.addConversion([](FloatType type) -> Type {
    if (type.isF16() || type.isF32() || type.isF64())
      return type;
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  converter.addConversion([&converter](MemRefType type) -> Type {
    spirv::StorageClass storage = getStorageClass(type);
    if (storage == spirv::StorageClass::PhysicalStorageBuffer)
      return IntegerType::get(type.getContext(), 64);
    Type element = converter.convertType(type.getElementType());
    if (!element || !type.hasStaticShape() || type.getNumElements() == 0)
      return nullptr;
    return spirv::PointerType::get(
        spirv::ArrayType::get(element, type.getNumElements()), storage);
  });
  patterns.add<LowerAlloca, LowerBarrier, LowerLoad, LowerNarrowConstant,
               LowerPopulationCount, LowerReinterpretCast, LowerStore>(
      converter, patterns.getContext(), /*benefit=*/10);
}
