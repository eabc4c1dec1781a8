#include "passes/support/Signature.h"

#include "passes/support/Donation.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

static constexpr llvm::StringLiteral kSignature = "hlo.signature";
static constexpr llvm::StringLiteral kLoweredSignature =
    "hlo.lowered_signature";

/// Tools without our dialects, such as mlir-runner, must parse the result.
static Type toBuiltin(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return RankedTensorType::get(tensor.getShape(), tensor.getElementType());
  if (type.getAbstractType().getName().ends_with(".token"))
    return NoneType::get(type.getContext());
  return type;
}

/// A tuple is passed as its leaves.
static SmallVector<Type> getLeaves(TypeRange types) {
  SmallVector<Type> leaves;
  if (!types.empty())
    TupleType::get(types.front().getContext(), types).getFlattenedTypes(leaves);
  return llvm::map_to_vector(leaves, toBuiltin);
}

void hlo::recordSignatures(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic() || getSignature(function))
      continue;
    auto type = FunctionType::get(module.getContext(),
                                  getLeaves(function.getArgumentTypes()),
                                  getLeaves(function.getResultTypes()));
    function->setAttr(kSignature, TypeAttr::get(type));
  }
  // A function that was written in the LLVM dialect takes what its type says.
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal() || getSignature(function) ||
        !function.isPublic() ||
        function.getLinkage() != LLVM::Linkage::External)
      continue;
    function->setAttr(kSignature,
                      TypeAttr::get(FunctionType::get(
                          module.getContext(), function.getArgumentTypes(),
                          function.getResultTypes())));
  }
}

void hlo::forgetSignature(Operation *function) {
  function->removeAttr(kSignature);
  function->removeAttr(kDonatedAttrName);
}

FunctionType hlo::getSignature(Operation *function) {
  auto attribute = function->getAttrOfType<TypeAttr>(kSignature);
  return attribute ? dyn_cast<FunctionType>(attribute.getValue()) : nullptr;
}

bool hlo::isRowMajor(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset;
  if (!memref || memref.getLayout().isIdentity())
    return true;
  if (failed(memref.getStridesAndOffset(strides, offset)) || offset > 0)
    return false;
  int64_t dense = 1;
  for (int64_t dim = memref.getRank() - 1; dim >= 0; --dim) {
    if (ShapedType::isStatic(strides[dim]) && strides[dim] != dense)
      return false;
    dense = memref.isDynamicDim(dim) ? 0 : dense * memref.getDimSize(dim);
  }
  return true;
}

/// `type` without what lowering changes: a tensor of signless elements, or such
/// an element.
static Type getStorageType(Type type) {
  MLIRContext *context = type.getContext();
  if (isa<NoneType>(type))
    return RankedTensorType::get({0}, IntegerType::get(context, 1));
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return getStorageType(quantized.getStorageType());
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(context, integer.getWidth());
  if (!isa<TensorType, BaseMemRefType>(type))
    return type;
  auto shaped = cast<ShapedType>(type);
  Type element = getStorageType(shaped.getElementType());
  if (!shaped.hasRank())
    return UnrankedTensorType::get(element);
  return RankedTensorType::get(shaped.getShape(), element);
}

std::string hlo::formatStorageTypes(TypeRange types) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(types, os, [&](Type type) {
    auto tensor = dyn_cast<TensorType>(getStorageType(type));
    os << (tensor ? tensor.getElementType() : getStorageType(type));
    if (!tensor)
      return;
    auto formatSize = [](int64_t size) {
      return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
    };
    os << "["
       << (tensor.hasRank()
               ? llvm::join(llvm::map_range(tensor.getShape(), formatSize), ",")
               : "*")
       << "]";
  });
  return text;
}

static std::string formatSignature(FunctionType type) {
  return "(" + hlo::formatStorageTypes(type.getInputs()) + ") -> (" +
         hlo::formatStorageTypes(type.getResults()) + ")";
}

void hlo::recordLoweredSignatures(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (getSignature(function))
      function->setAttr(
          kLoweredSignature,
          StringAttr::get(module.getContext(),
                          formatSignature(function.getFunctionType())));
}

llvm::Error hlo::checkLoweredSignature(Operation *function) {
  auto lowered = function->getAttrOfType<StringAttr>(kLoweredSignature);
  FunctionType signature = getSignature(function);
  if (!lowered || (signature && lowered == formatSignature(signature)))
    return llvm::Error::success();
  return llvm::createStringError(llvm::formatv(
      "@{0} was lowered for {1}, but its {2} is {3}; restore that attribute, "
      "or remove {4} if the code was edited to match",
      SymbolTable::getSymbolName(function).getValue(), lowered.getValue(),
      kSignature, signature ? llvm::to_string(signature) : "missing",
      kLoweredSignature));
}

/// `recorded` with the shape of `actual`, or null unless that only refines it.
static Type refineType(Type recorded, Type actual, bool comparesSigns) {
  if (comparesSigns && getElementTypeOrSelf(recorded).isUnsignedInteger() !=
                           getElementTypeOrSelf(actual).isUnsignedInteger())
    return nullptr;
  Type from = getStorageType(recorded), to = getStorageType(actual);
  if (from == to)
    return recorded;
  auto general = dyn_cast<TensorType>(from);
  auto refined = dyn_cast<RankedTensorType>(to);
  if (!general || !refined ||
      general.getElementType() != refined.getElementType() ||
      failed(verifyCompatibleShape(general, refined)) ||
      (general.hasRank() &&
       !tensor::preservesStaticInformation(general, refined)))
    return nullptr;
  return cast<ShapedType>(recorded).clone(refined.getShape());
}

static bool hasOpOfDialect(func::FuncOp function, StringRef dialect) {
  return function
      .walk([&](Operation *op) {
        return WalkResult(
            failure(op->getName().getDialectNamespace() == dialect));
      })
      .wasInterrupted();
}

/// The signature that `function` should have, or null if `recorded` is stale.
static FunctionType refineSignature(func::FuncOp function,
                                    FunctionType recorded) {
  SmallVector<Type> types = getLeaves(function.getArgumentTypes());
  size_t inputCount = types.size();
  types.append(getLeaves(function.getResultTypes()));
  if (inputCount != recorded.getNumInputs() ||
      types.size() != inputCount + recorded.getNumResults())
    return nullptr;
  bool isBeforeLinalg =
      hasOpOfDialect(function, "mhlo") && !hasOpOfDialect(function, "linalg");
  for (auto [index, type] : llvm::enumerate(types)) {
    bool isInput = index < inputCount;
    Type old = isInput ? recorded.getInput(index)
                       : recorded.getResult(index - inputCount);
    if (isInput && hlo::isRowMajor(old) && !hlo::isRowMajor(type))
      return nullptr;
    type = refineType(old, type,
                      isBeforeLinalg ||
                          getElementTypeOrSelf(type).isUnsignedInteger());
    if (!type)
      return nullptr;
  }
  return recorded.clone(ArrayRef(types).take_front(inputCount),
                        ArrayRef(types).drop_front(inputCount));
}

LogicalResult hlo::reconcileSignatures(ModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (function.isPublic())
      if (llvm::Error error = checkLoweredSignature(function))
        return emitError(function.getLoc()) << toString(std::move(error));
  for (auto function : module.getOps<func::FuncOp>()) {
    Attribute attribute = function->getAttr(kSignature);
    if (!attribute || !function.isPublic())
      continue;
    FunctionType recorded = getSignature(function);
    FunctionType refined =
        recorded ? refineSignature(function, recorded) : nullptr;
    if (!refined)
      return emitError(function.getLoc())
             << "@" << function.getName() << " has the type "
             << function.getFunctionType() << ", but its " << kSignature
             << " is " << attribute << "; correct or remove that attribute";
    function->setAttr(kSignature, TypeAttr::get(refined));
  }
  return success();
}
