#include "passes/support/RuntimeCall.h"

#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::hlo;

bool hlo::canCallRuntime(Operation *op) {
  do
    op = op->getParentOp();
  while (isa<mhlo::WhileOp, mhlo::IfOp, mhlo::CaseOp, scf::WhileOp, scf::ForOp,
             scf::IfOp, scf::IndexSwitchOp>(op));
  return isa<func::FuncOp>(op);
}

static Type getSignless(Type element) {
  auto integer = dyn_cast<IntegerType>(element);
  return integer ? IntegerType::get(element.getContext(), integer.getWidth())
                 : element;
}

/// hlo-legalize-to-linalg removes these casts along with all signedness.
static Value castElements(ImplicitLocOpBuilder &b, Value tensor, Type element) {
  auto type = cast<ShapedType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  return UnrealizedConversionCastOp::create(b, type.clone(element), tensor)
      .getResult(0);
}

Value hlo::makeSignless(ImplicitLocOpBuilder &b, Value tensor) {
  return castElements(b, tensor, getSignless(getElementTypeOrSelf(tensor)));
}

SmallVector<OpFoldResult> hlo::getSizes(ImplicitLocOpBuilder &b, Value tensor) {
  bool isStatic = cast<ShapedType>(tensor.getType()).hasStaticShape();
  return tensor::getMixedSizes(b, b.getLoc(),
                               isStatic ? tensor : makeSignless(b, tensor));
}

OpFoldResult hlo::multiplySizes(ImplicitLocOpBuilder &b,
                                ArrayRef<OpFoldResult> sizes) {
  auto [known, unknown] = decomposeMixedValues(sizes);
  llvm::erase(known, ShapedType::kDynamic);
  OpFoldResult product = b.getIndexAttr(llvm::product_of(known));
  for (Value size : unknown)
    product = b.createOrFold<arith::MulIOp>(
        size, getValueOrCreateConstantIndexOp(b, b.getLoc(), product));
  return product;
}

Value hlo::convertElements(ImplicitLocOpBuilder &b, Value tensor,
                           Type element) {
  auto type = cast<ShapedType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  return mhlo::ConvertOp::create(b, type.clone(element), tensor);
}

Value hlo::transpose(ImplicitLocOpBuilder &b, Value tensor,
                     ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  auto type = cast<RankedTensorType>(tensor.getType());
  return mhlo::TransposeOp::create(
      b, type.clone(applyPermutation(type.getShape(), permutation)), tensor,
      b.getI64TensorAttr(permutation));
}

void hlo::replaceWithCasts(ImplicitLocOpBuilder &b, Operation *op,
                           ValueRange values) {
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values)) {
    Value replacement = value;
    if (value.getType() != result.getType()) {
      auto type = cast<ShapedType>(result.getType());
      replacement =
          castElements(b,
                       tensor::CastOp::create(
                           b, type.clone(getSignless(type.getElementType())),
                           makeSignless(b, value)),
                       type.getElementType());
    }
    result.replaceAllUsesWith(replacement);
  }
  op->erase();
}

void RuntimeCall::addArgument(Value value, DictionaryAttr attributes) {
  arguments.push_back(value);
  argumentAttributes.push_back(attributes ? attributes
                                          : b.getDictionaryAttr({}));
}

void RuntimeCall::addInteger(OpFoldResult value) {
  std::optional<int64_t> known = getConstantIntValue(value);
  addArgument(known ? arith::ConstantIntOp::create(b, *known, 64).getResult()
                    : arith::IndexCastOp::create(b, b.getI64Type(),
                                                 cast<Value>(value)));
}

void RuntimeCall::addDouble(double value) {
  addArgument(arith::ConstantOp::create(b, b.getF64FloatAttr(value)));
}

void RuntimeCall::addString(StringRef text) {
  auto type = RankedTensorType::get(text.size(), b.getI8Type());
  addInput(arith::ConstantOp::create(
      b, DenseElementsAttr::get(
             type, ArrayRef(text.bytes_begin(), text.bytes_end()))));
}

void RuntimeCall::addBuffer(Value buffer, StringRef access) {
  // All sizes are made dynamic, so that one declaration serves every call.
  auto type = cast<MemRefType>(buffer.getType());
  if (view == View::Flat && type.getRank() != 1) {
    OpFoldResult size =
        multiplySizes(b, memref::getMixedSizes(b, b.getLoc(), buffer));
    type = MemRefType::get(
        getConstantIntValue(size).value_or(ShapedType::kDynamic),
        type.getElementType());
    buffer = memref::ReinterpretCastOp::create(
        b, type, buffer, b.getIndexAttr(0), ArrayRef(size),
        ArrayRef<OpFoldResult>{b.getIndexAttr(1)});
  }
  SmallVector<int64_t> dynamic(type.getRank(), ShapedType::kDynamic);
  addArgument(b.createOrFold<memref::CastOp>(type.clone(dynamic), buffer),
              b.getDictionaryAttr(b.getNamedAttr(
                  bufferization::BufferizationDialect::kBufferAccessAttrName,
                  b.getStringAttr(access))));
}

void RuntimeCall::addInput(Value tensor) {
  tensor = makeSignless(b, tensor);
  auto type = cast<RankedTensorType>(tensor.getType());
  addBuffer(bufferization::ToBufferOp::create(
                b, MemRefType::get(type.getShape(), type.getElementType()),
                tensor, /*read_only=*/true),
            "read");
}

void RuntimeCall::addOutput(ArrayRef<OpFoldResult> sizes, Type element) {
  Value buffer = memref::AllocOp::create(b, sizes, getSignless(element));
  outputs.emplace_back(buffer, element);
  addBuffer(buffer, "write");
}

FailureOr<SmallVector<Value>>
RuntimeCall::emit(StringRef name, SymbolTable &symbols, TypeRange returns) {
  FunctionType type =
      b.getFunctionType(ValueRange(arguments).getTypes(), returns);
  Operation *existing = symbols.lookup(name);
  auto callee = dyn_cast_if_present<func::FuncOp>(existing);
  if (!existing) {
    callee =
        func::FuncOp::create(b.getLoc(), name, type, {}, argumentAttributes);
    callee.setPrivate();
    callee->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                    b.getUnitAttr());
    symbols.insert(callee, symbols.getOp()->getRegion(0).front().begin());
  } else if (!callee || !callee.isExternal() ||
             callee.getFunctionType() != type) {
    InFlightDiagnostic diag = b.emitError()
                              << "needs the C function '" << name
                              << "' with type " << type
                              << ", but that name is taken; give each type a "
                                 "target of its own";
    diag.attachNote(existing->getLoc()) << "taken here";
    return failure();
  }
  auto call = func::CallOp::create(b, callee, arguments);

  SmallVector<Value> results;
  for (auto [buffer, element] : outputs) {
    Value tensor = bufferization::ToTensorOp::create(
        b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true, /*writable=*/true);
    results.push_back(castElements(b, tensor, element));
  }
  llvm::append_range(results, call.getResults());
  return results;
}
