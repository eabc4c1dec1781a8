#include "dialects/mhlo/MhloOps.h"
#include "passes/frontend/collectives/Transfers.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::hlo;

static bool isOwnCarrier(Type element) {
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(element);
}

static RankedTensorType getPartsType(RankedTensorType type, int64_t count) {
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(count);
  return type.clone(shape,
                    cast<ComplexType>(type.getElementType()).getElementType());
}

static Value castBits(ImplicitLocOpBuilder &b, Value tensor, Type element) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  return mhlo::BitcastConvertOp::create(b, type.clone(element), tensor);
}

RankedTensorType hlo::getCarrierType(RankedTensorType type) {
  Type element = type.getElementType();
  if (isa<ComplexType>(element))
    return getCarrierType(getPartsType(type, 2));
  if (isOwnCarrier(element))
    return type;
  return type.clone(IntegerType::get(
      type.getContext(),
      std::max<unsigned>(llvm::bit_ceil(element.getIntOrFloatBitWidth()), 8)));
}

Value hlo::convertToCarrier(ImplicitLocOpBuilder &b, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (isa<ComplexType>(type.getElementType())) {
    SmallVector<Value> parts = {mhlo::RealOp::create(b, tensor),
                                mhlo::ImagOp::create(b, tensor)};
    for (Value &part : parts)
      part = mhlo::ReshapeOp::create(b, getPartsType(type, 1), part);
    return convertToCarrier(
        b, mhlo::ConcatenateOp::create(b, parts, type.getRank()));
  }
  if (isOwnCarrier(type.getElementType()))
    return tensor;
  return convertElements(
      b, castBits(b, tensor, b.getIntegerType(type.getElementTypeBitWidth())),
      getCarrierType(type).getElementType());
}

Value hlo::convertFromCarrier(ImplicitLocOpBuilder &b, Value carrier,
                              RankedTensorType type) {
  Type element = type.getElementType();
  if (auto complex = dyn_cast<ComplexType>(element)) {
    Value parts = convertFromCarrier(b, carrier, getPartsType(type, 2));
    auto getPart = [&](int64_t index) -> Value {
      SmallVector<int64_t> starts(type.getRank() + 1, 0);
      starts.back() = index;
      Value part = mhlo::SliceOp::create(
          b, getPartsType(type, 1), parts, b.getI64TensorAttr(starts),
          b.getI64TensorAttr(getPartsType(type, index + 1).getShape()),
          b.getI64TensorAttr(SmallVector<int64_t>(starts.size(), 1)));
      return mhlo::ReshapeOp::create(b, type.clone(complex.getElementType()),
                                     part);
    };
    Value real = getPart(0), imag = getPart(1);
    return mhlo::ComplexOp::create(b, real, imag);
  }
  if (isOwnCarrier(element))
    return carrier;
  Type bits = b.getIntegerType(element.getIntOrFloatBitWidth());
  return castBits(b, convertElements(b, carrier, bits), element);
}

FailureOr<Value> hlo::emitTransferCall(ImplicitLocOpBuilder &b,
                                       RuntimeCall &call, StringRef routine,
                                       RankedTensorType type, bool hasOutput,
                                       SymbolTable &symbols) {
  RankedTensorType carrier = getCarrierType(type);
  if (hasOutput)
    call.addOutput(getAsIndexOpFoldResult(b.getContext(), carrier.getShape()),
                   carrier.getElementType());
  FailureOr<SmallVector<Value>> outputs = call.emit(
      ("hlo_" + routine + "_" + llvm::to_string(carrier.getElementType()))
          .str(),
      symbols);
  if (failed(outputs))
    return failure();
  return hasOutput ? convertFromCarrier(b, outputs->front(), type) : Value();
}

LogicalResult hlo::checkCanTransfer(Operation *op, StringRef situation) {
  Operation *parent = op->getParentOp();
  if (!canCallRuntime(isa<mhlo::FutureStartOp>(parent) ? parent : op))
    return op->emitOpError("cannot communicate from the body of ")
           << parent->getName() << "; move it out";
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types)
    if (auto tensor = dyn_cast<TensorType>(type);
        !isToken(type) && !(tensor && tensor.hasStaticShape()))
      return op->emitOpError("needs static shapes")
             << situation << ", but has " << type << "; try --specialize";
  return success();
}
