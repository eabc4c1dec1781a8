// Custom calls that become calls of C functions: LAPACK's, the user's or the
// loader's.

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/linalg/library/CustomCalls.h"
#include "passes/linalg/library/ForeignCalls.h"

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Operands and results
//===----------------------------------------------------------------------===//

SmallVector<int64_t> hlo::getMemoryOrder(ArrayAttr layouts, size_t index,
                                         Type type) {
  if (!layouts)
    return llvm::to_vector(llvm::seq(cast<ShapedType>(type).getRank()));
  auto layout = cast<DenseIntElementsAttr>(layouts[index]).getValues<int64_t>();
  SmallVector<int64_t> order(layout.begin(), layout.end());
  std::reverse(order.begin(), order.end());
  return order;
}

/// Passes the operands and then the results, each in the layout that `call`
/// asks for.
static void addBuffers(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                       const CallShapes &shapes, RuntimeCall &external) {
  for (OpOperand *input : shapes.inputs)
    external.addInput(transpose(b, input->get(),
                                getMemoryOrder(call.getOperandLayoutsAttr(),
                                               input->getOperandNumber(),
                                               input->get().getType())));
  for (auto [i, type] : llvm::enumerate(call.getResultTypes()))
    if (isa<TensorType>(type))
      external.addOutput(
          applyPermutation(
              shapes.resultSizes[i],
              getMemoryOrder(call.getResultLayoutsAttr(), i, type)),
          getElementTypeOrSelf(type));
}

static LogicalResult replaceWithCall(ImplicitLocOpBuilder &b,
                                     mhlo::CustomCallOp call,
                                     RuntimeCall &external, StringRef function,
                                     SymbolTable &symbols) {
  FailureOr<SmallVector<Value>> outputs = external.emit(function, symbols);
  if (failed(outputs))
    return failure();
  SmallVector<Value> results;
  Value *output = outputs->begin();
  for (auto [i, type] : llvm::enumerate(call.getResultTypes()))
    results.push_back(
        isa<TensorType>(type)
            ? transpose(b, *output++,
                        invertPermutationVector(getMemoryOrder(
                            call.getResultLayoutsAttr(), i, type)))
            : mhlo::CreateTokenOp::create(b, type).getResult());
  replaceWithCasts(b, call, results);
  return success();
}

int64_t hlo::getInteger(IntegerAttr attribute) {
  Type type = attribute.getType();
  return type.isUnsignedInteger() || type.isInteger(1)
             ? attribute.getValue().getLimitedValue()
             : attribute.getValue().sextOrTrunc(64).getSExtValue();
}

LogicalResult hlo::lowerBoundCall(ImplicitLocOpBuilder &b,
                                  mhlo::CustomCallOp call, StringRef function,
                                  SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  RuntimeCall external(b, RuntimeCall::View::Shaped);
  addBuffers(b, call, *shapes, external);

  auto text = dyn_cast_if_present<StringAttr>(call.getBackendConfigAttr());
  if (text && !text.empty())
    external.addString(text);
  for (NamedAttribute entry : getConfig(call)) {
    if (auto integer = dyn_cast<IntegerAttr>(entry.getValue()))
      external.addInteger(getInteger(integer));
    else if (auto number = dyn_cast<FloatAttr>(entry.getValue()))
      external.addDouble(number.getValueAsDouble());
    else if (auto string = dyn_cast<StringAttr>(entry.getValue()))
      external.addString(string);
    else
      return emitTargetError(call)
             << "cannot pass its setting " << entry.getName()
             << " to C; use a number or a string, or make it an operand";
  }
  return replaceWithCall(b, call, external, function, symbols);
}

static constexpr StringLiteral kForeignCallAttrName = "hlo.foreign_call";

void hlo::markForeignCall(Operation *call, int64_t index) {
  call->setAttr(kForeignCallAttrName,
                Builder(call->getContext()).getI64IntegerAttr(index));
}

bool hlo::isForeignCall(mhlo::CustomCallOp call) {
  return call->hasAttrOfType<IntegerAttr>(kForeignCallAttrName);
}

LogicalResult hlo::lowerForeignCall(ImplicitLocOpBuilder &b,
                                    mhlo::CustomCallOp call,
                                    SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  int64_t index =
      getInteger(call->getAttrOfType<IntegerAttr>(kForeignCallAttrName));
  RuntimeCall external(b);
  external.addInteger(index);
  addBuffers(b, call, *shapes, external);
  return replaceWithCall(b, call, external,
                         (kForeignCallPrefix + Twine(index)).str(), symbols);
}

//===----------------------------------------------------------------------===//
// LAPACK
//===----------------------------------------------------------------------===//

namespace {
struct Setting {
  StringRef name;
  /// The letters that it may be, or none if it is a number.
  StringRef letters = "";
};

/// The counterpart of a function in runtime/library/Lapack.cpp.
struct Routine {
  /// The names without their first letter, and the types of the operands and
  /// results: T is the routine's own, R its real and C its complex type, and I
  /// is i32.
  StringRef realName, realTypes, complexName, complexTypes;
  /// Which operand's rows and columns the runtime is told.
  size_t mainMatrix;
  std::array<Setting, 4> settings = {};
};
} // namespace

static constexpr Setting kTriangle = {"uplo", "LU"};

// clang-format off
static constexpr Routine kRoutines[] = {
    {"gees", "T>TTTTII", "gees", "T>TTTII", 0, {{{"mode", "NV"}, {"sort", "N"}}}},
    {"geev", "T>TTCCI", "geev", "T>TTTI", 0,
     {{{"compute_left", "NV"}, {"compute_right", "NV"}}}},
    {"gehrd", "T>TTI", "gehrd", "T>TTI", 0, {{{"low"}, {"high"}}}},
    {"geqp3", "TI>TIT", "geqp3", "TI>TIT", 0},
    {"geqrf", "T>TT", "geqrf", "T>TT", 0},
    {"gesdd", "T>TRTTI", "gesdd", "T>TRTTI", 0, {{{"mode", "ANS"}}}},
    {"gesvd", "T>TRTTI", "gesvd", "T>TRTTI", 0, {{{"mode", "ANS"}}}},
    {"getrf", "T>TII", "getrf", "T>TII", 0},
    {"gtsv", "TTTT>TTTTI", "gtsv", "TTTT>TTTTI", 3},
    {"orgqr", "TT>T", "ungqr", "TT>T", 0},
    {"ormqr", "TTT>T", "unmqr", "TTT>T", 2, {{{"left"}, {"transpose"}}}},
    {"potrf", "T>TI", "potrf", "T>TI", 0, {kTriangle}},
    {"syevd", "T>TRI", "heevd", "T>TRI", 0, {{{"mode", "NV"}, kTriangle}}},
    {"sytrd", "T>TRRTI", "hetrd", "T>TRRTI", 0, {kTriangle}},
    {"trsm", "TT>T", "trsm", "TT>T", 1,
     {{{"side", "LR"}, kTriangle, {"trans_x", "NTC"}, {"diag", "NU"}}}}};
// clang-format on

/// The first letter of a routine's name: s, d, c or z.
static char getPrecision(StringRef target) { return target[strlen("lapack_")]; }
static bool isComplex(char precision) {
  return precision == 'c' || precision == 'z';
}

static const Routine *findRoutine(StringRef target) {
  if (!target.consume_front("lapack_") || !target.consume_back("_ffi") ||
      target.find_first_of("sdcz") != 0)
    return nullptr;
  for (const Routine &routine : kRoutines)
    if (target.drop_front() ==
        (isComplex(target[0]) ? routine.complexName : routine.realName))
      return &routine;
  return nullptr;
}

bool hlo::isLapackTarget(StringRef target) { return findRoutine(target); }

static SmallVector<Type> decodeTypes(Builder &b, StringRef code,
                                     char precision) {
  Type real =
      precision == 's' || precision == 'c' ? b.getF32Type() : b.getF64Type();
  return llvm::map_to_vector(code, [&](char letter) -> Type {
    if (letter == 'I')
      return b.getI32Type();
    if (letter == 'C' || (letter == 'T' && isComplex(precision)))
      return ComplexType::get(real);
    return real;
  });
}

LogicalResult hlo::lowerLapackCall(ImplicitLocOpBuilder &b,
                                   mhlo::CustomCallOp call,
                                   SymbolTable &symbols) {
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  StringRef target = call.getCallTargetName();
  const Routine &routine = *findRoutine(target);
  char precision = getPrecision(target);
  auto [operandCode, resultCode] =
      (isComplex(precision) ? routine.complexTypes : routine.realTypes)
          .split('>');
  FunctionType expected =
      b.getFunctionType(decodeTypes(b, operandCode, precision),
                        decodeTypes(b, resultCode, precision));
  FunctionType given = b.getFunctionType(
      llvm::map_to_vector(
          shapes->inputs,
          [](OpOperand *input) { return getElementTypeOrSelf(input->get()); }),
      llvm::map_to_vector(call.getResultTypes(), [](Type type) {
        return getElementTypeOrSelf(type);
      }));
  if (given != expected)
    return emitTargetError(call)
           << "needs element types " << expected << ", not " << given;

  SmallVector<OpFoldResult> sizes =
      getSizes(b, shapes->inputs[routine.mainMatrix]->get());
  if (sizes.size() < 2)
    return emitTargetError(call)
           << "needs a matrix as operand " << routine.mainMatrix;
  RuntimeCall external(b);
  external.addInteger(multiplySizes(b, ArrayRef(sizes).drop_back(2)));
  for (OpFoldResult size : ArrayRef(sizes).take_back(2))
    external.addInteger(size);

  // LAPACK would end the process over a wrong letter.
  for (auto [name, letters] : routine.settings) {
    auto attribute = getConfig(call).getAs<IntegerAttr>(name);
    if (!attribute && !name.empty())
      return emitTargetError(call) << "needs the integer setting '" << name
                                   << "' in its backend configuration";
    int64_t value = attribute ? getInteger(attribute) : 0;
    if (!letters.empty() && !llvm::is_contained(letters, value))
      return emitTargetError(call)
             << "needs '" << name << "' to be the code of one of the letters "
             << letters << ", not " << value;
    external.addInteger(value);
  }
  addBuffers(b, call, *shapes, external);
  return replaceWithCall(b, call, external, ("hlo_" + target).str(), symbols);
}
