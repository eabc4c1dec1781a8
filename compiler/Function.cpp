#include "compiler/Function.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "passes/support/Donation.h"
#include "passes/support/Signature.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::hlo;
using hlo_runtime::ValueType;

/// Appends the scalars of an LLVM type. Pointers of any address space are
/// alike.
static void appendScalarTypes(Type type, SmallVectorImpl<Type> &scalars) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    for (uint64_t i = 0; i < array.getNumElements(); ++i)
      appendScalarTypes(array.getElementType(), scalars);
  } else if (auto record = dyn_cast<LLVM::LLVMStructType>(type)) {
    for (Type member : record.getBody())
      appendScalarTypes(member, scalars);
  } else if (isa<LLVM::LLVMPointerType>(type)) {
    scalars.push_back(LLVM::LLVMPointerType::get(type.getContext()));
  } else if (!isa<LLVM::LLVMVoidType>(type)) {
    scalars.push_back(type);
  }
}

/// Whether values of a signature's `types` are passed as `lowered`.
static bool isLoweredTo(TypeRange types, TypeRange lowered,
                        const LLVMTypeConverter &converter) {
  SmallVector<Type> expected, actual;
  Type byte = IntegerType::get(&converter.getContext(), 8);
  for (Type type : types) {
    if (isa<NoneType>(type))
      type = MemRefType::get(kTokenShape, byte);
    else if (auto shaped = dyn_cast<ShapedType>(type))
      type = shaped.hasRank() ? Type(MemRefType::get(shaped.getShape(), byte))
                              : UnrankedMemRefType::get(byte, 0);
    appendScalarTypes(converter.convertType(type), expected);
  }
  for (Type type : lowered)
    appendScalarTypes(type, actual);
  return expected == actual;
}

static ValueType getValueType(Type type) {
  ValueType result;
  if (isa<NoneType>(type)) {
    result.kind = ValueType::Kind::Token;
    result.shape.assign(std::begin(kTokenShape), std::end(kTokenShape));
    return result;
  }
  auto shaped = dyn_cast<ShapedType>(type);
  result.kind = !shaped                   ? ValueType::Kind::Scalar
                : isa<TensorType>(shaped) ? ValueType::Kind::Tensor
                                          : ValueType::Kind::MemRef;
  result.elementType = llvm::to_string(getElementTypeOrSelf(type));
  result.elementBytes = getElementBytes(getElementTypeOrSelf(type));
  result.hasRank = !shaped || shaped.hasRank();
  if (shaped && shaped.hasRank())
    for (int64_t size : shaped.getShape())
      result.shape.push_back(ShapedType::isDynamic(size) ? ValueType::kDynamic
                                                         : size);
  return result;
}

static llvm::Expected<hlo_runtime::Signature>
createRuntimeSignature(LLVM::LLVMFuncOp function, FunctionType type) {
  hlo_runtime::Signature signature;
  signature.name = function.getName();
  for (auto [index, value] : llvm::enumerate(
           llvm::concat<const Type>(type.getInputs(), type.getResults()))) {
    bool isArgument = index < type.getNumInputs();
    if (!isa<NoneType>(value) &&
        (isa<VectorType>(value) ||
         !getElementBytes(getElementTypeOrSelf(value)) ||
         (isArgument && !isRowMajor(value))))
      return makeError("@", signature.name, " has the type ", value,
                       " in its signature; only numbers, and tensors and "
                       "row-major memrefs of numbers, can be passed");
    (isArgument ? signature.arguments : signature.results)
        .push_back(getValueType(value));
  }
  for (uint64_t index : getDonatedArguments(function)) {
    if (index >= type.getNumInputs() || !isa<TensorType>(type.getInput(index)))
      return makeError("the ", kDonatedAttrName, " of @", signature.name,
                       " has the index ", static_cast<int64_t>(index),
                       ", which is not a tensor argument");
    signature.arguments[index].isDonated = true;
  }
  if (auto bytes =
          function->getAttrOfType<IntegerAttr>(kTemporaryBytesAttrName))
    signature.temporaryBytes = bytes.getValue().getLimitedValue();
  return signature;
}

llvm::Expected<Function> Function::describe(Operation *op) {
  auto lowered = cast<LLVM::LLVMFuncOp>(op);
  Function function;
  function.signature = hlo::getSignature(op);
  if (!function.signature)
    return makeError("@", lowered.getName(),
                     " was private when it was lowered");
  if (llvm::Error error = createRuntimeSignature(lowered, function.signature)
                              .moveInto(function.runtimeSignature))
    return error;
  for (auto [type, value] : llvm::zip(function.signature.getInputs(),
                                      function.runtimeSignature.arguments)) {
    if (isa<NoneType>(type))
      continue;
    function.argumentTypes.push_back(type);
    function.donatedArguments.push_back(value.isDonated);
  }
  llvm::copy_if(function.signature.getResults(),
                std::back_inserter(function.resultTypes),
                std::not_fn(llvm::IsaPred<NoneType>));

  if (llvm::Error error = checkLoweredSignature(op))
    return error;
  LLVMTypeConverter converter(op->getContext());
  LLVM::LLVMFunctionType type = lowered.getFunctionType();
  if (!isLoweredTo(function.signature.getInputs(), type.getParams(),
                   converter) ||
      !isLoweredTo(function.signature.getResults(), type.getReturnType(),
                   converter))
    return makeError("@", lowered.getName(),
                     " no longer has the type that its hlo.signature records, ",
                     function.signature, ", but ", type,
                     "; correct that attribute");
  return function;
}

void Function::bind(std::shared_ptr<hlo_runtime::Executable> executable,
                    std::shared_ptr<hlo_runtime::Stream> stream) {
  this->executable = std::move(executable);
  this->stream = std::move(stream);
}

llvm::Error Function::checkArgumentCount(size_t count) const {
  if (count == argumentTypes.size())
    return llvm::Error::success();
  return makeError("@", getName(), " takes ", argumentTypes.size(),
                   " inputs, but got ", count);
}

llvm::Error Function::checkArgument(size_t index, Type elementType,
                                    ArrayRef<int64_t> shape) const {
  Array array{elementType, llvm::to_vector(shape), nullptr};
  if (array.fits(argumentTypes[index]))
    return llvm::Error::success();
  return makeError("input ", index, " of @", getName(), " must be ",
                   describeType(argumentTypes[index]), ", but is ",
                   array.describe());
}

llvm::Expected<Function::Buffers>
Function::callWithBuffers(Buffers arguments) const {
  if (llvm::Error error = checkArgumentCount(arguments.size()))
    return error;
  if (argumentTypes.size() != signature.getNumInputs())
    for (auto [index, type] : llvm::enumerate(signature.getInputs()))
      if (isa<NoneType>(type))
        arguments.emplace(arguments.begin() + index);
  auto results = toLLVMExpected(executable->run(*stream, std::move(arguments)));
  // Only a token has no element size.
  if (results && resultTypes.size() != results->size())
    llvm::erase_if(*results, [](const hlo_runtime::Buffer &result) {
      return result.getElementBytes() == 0;
    });
  return results;
}

llvm::Expected<Function::Buffers>
Function::getBufferViews(ArrayRef<Array> arguments) const {
  if (llvm::Error error = checkArgumentCount(arguments.size()))
    return error;
  Buffers buffers;
  buffers.reserve(arguments.size());
  for (auto [index, array] : llvm::enumerate(arguments)) {
    if (llvm::Error error =
            checkArgument(index, array.elementType, array.shape))
      return error;
    buffers.push_back(array.getBufferView());
  }
  return buffers;
}

llvm::Expected<SmallVector<Array>>
Function::moveResultsToHost(Buffers results) const {
  SmallVector<Array> arrays;
  for (auto [type, buffer] : llvm::zip(resultTypes, results))
    if (llvm::Error error =
            Array::fromBuffer(getElementTypeOrSelf(type), std::move(buffer))
                .moveInto(arrays.emplace_back()))
      return error;
  return arrays;
}

llvm::Expected<SmallVector<Array>>
Function::call(ArrayRef<Array> arguments) const {
  Buffers buffers;
  if (llvm::Error error = getBufferViews(arguments).moveInto(buffers))
    return error;
  if (llvm::Error error = callWithBuffers(std::move(buffers)).moveInto(buffers))
    return error;
  return moveResultsToHost(std::move(buffers));
}
