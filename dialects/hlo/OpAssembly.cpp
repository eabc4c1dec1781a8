// The pieces of ops' syntax, and the ops with regions.

#include "dialects/hlo/Assembly.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Parses a function type into `operands` and `result`, or else hands the type
/// that it finds to `expandShortForm`.
static ParseResult parseTypes(OpAsmParser &parser, Type &result,
                              ArrayRef<Type *> operands,
                              function_ref<ParseResult(Type)> expandShortForm) {
  SMLoc loc = parser.getCurrentLocation();
  Type type;
  if (parser.parseType(type))
    return failure();
  auto function = dyn_cast<FunctionType>(type);
  if (!function)
    return expandShortForm(type);
  if (function.getNumInputs() != operands.size() ||
      function.getNumResults() != 1)
    return parser.emitError(loc) << "expected " << operands.size()
                                 << " operand types and a result, got " << type;
  for (auto [operand, input] : llvm::zip(operands, function.getInputs()))
    *operand = input;
  result = function.getResult(0);
  return success();
}

ParseResult hlo::parseOneTypeOf(OpAsmParser &parser, Type &result,
                                ArrayRef<Type *> operands) {
  return parseTypes(parser, result, operands, [&](Type type) {
    for (Type *operand : operands)
      *operand = type;
    result = type;
    return success();
  });
}

void hlo::printOneTypeOf(OpAsmPrinter &printer, Operation *op) {
  Type result = op->getResult(0).getType();
  if (llvm::all_of(op->getOperandTypes(), [&](Type t) { return t == result; }))
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult hlo::parseOneTypeForAll(OpAsmParser &parser,
                                    ParsedOperands &operands, Type &result,
                                    SmallVectorImpl<Type> &types) {
  types.resize(operands.size());
  return parseOneTypeOf(parser, result,
                        llvm::to_vector(llvm::make_pointer_range(types)));
}

void hlo::printOneTypeForAll(OpAsmPrinter &printer, Operation *op, OperandRange,
                             Type, TypeRange) {
  printOneTypeOf(printer, op);
}

/// The type of the parts of a complex tensor; null for any other type.
static Type getPartsType(Type type) {
  auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(type));
  if (!complex || !isa<TensorType>(type))
    return {};
  return withElementType(type, complex.getElementType());
}

ParseResult hlo::parseComplexType(OpAsmParser &parser, Type &result, Type &lhs,
                                  Type &rhs) {
  SMLoc loc = parser.getCurrentLocation();
  return parseTypes(parser, result, {&lhs, &rhs}, [&](Type type) {
    result = type;
    lhs = rhs = getPartsType(type);
    if (!lhs)
      parser.emitError(loc) << "expected a complex tensor type, got " << type;
    return failure(!lhs);
  });
}

void hlo::printComplexType(OpAsmPrinter &printer, Operation *op, Type result,
                           Type lhs, Type rhs) {
  if (lhs == rhs && lhs == getPartsType(result))
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult hlo::parseSelectType(OpAsmParser &parser, Type &result, Type &pred,
                                 Type &onTrue, Type &onFalse) {
  return parseTypes(parser, result, {&pred, &onTrue, &onFalse}, [&](Type type) {
    pred = type;
    if (parser.parseComma() || parser.parseType(result))
      return failure();
    onTrue = onFalse = result;
    return success();
  });
}

void hlo::printSelectType(OpAsmPrinter &printer, Operation *op, Type result,
                          Type pred, Type onTrue, Type onFalse) {
  if (onTrue == result && onFalse == result)
    printer << pred << ", " << result;
  else
    printer.printFunctionalType(op);
}

ParseResult hlo::parseTupleType(OpAsmParser &parser, Type &result,
                                SmallVectorImpl<Type> &elements) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  if (auto tuple = dyn_cast<TupleType>(result)) {
    llvm::append_range(elements, tuple.getTypes());
    return success();
  }
  auto function = dyn_cast<FunctionType>(result);
  if (!function || function.getNumResults() != 1)
    return parser.emitError(loc) << "expected a tuple type, got " << result;
  llvm::append_range(elements, function.getInputs());
  result = function.getResult(0);
  return success();
}

void hlo::printTupleType(OpAsmPrinter &printer, Operation *op, Type result,
                         TypeRange elements) {
  // An element need only be compatible with its operand.
  if (result == TupleType::get(op->getContext(), elements))
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult hlo::parsePairedTypes(OpAsmParser &parser,
                                  SmallVectorImpl<Type> &operands,
                                  SmallVectorImpl<Type> &results) {
  if (parser.parseTypeList(operands))
    return failure();
  results = operands;
  return success();
}

void hlo::printPairedTypes(OpAsmPrinter &printer, Operation *,
                           TypeRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

ParseResult hlo::parseFloatFormat(OpAsmParser &parser, IntegerAttr &exponent,
                                  IntegerAttr &mantissa) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef format;
  if (parser.parseKeyword(&format))
    return failure();
  auto [head, tail] = format.split('m');
  int32_t exponentBits, mantissaBits;
  if (!head.consume_front("e") || head.getAsInteger(10, exponentBits) ||
      tail.getAsInteger(10, mantissaBits))
    return parser.emitError(loc)
           << "expected a format such as e5m10, got " << format;
  exponent = parser.getBuilder().getI32IntegerAttr(exponentBits);
  mantissa = parser.getBuilder().getI32IntegerAttr(mantissaBits);
  return success();
}

void hlo::printFloatFormat(OpAsmPrinter &printer, Operation *,
                           IntegerAttr exponent, IntegerAttr mantissa) {
  printer << 'e' << exponent.getInt() << 'm' << mantissa.getInt();
}

ParseResult hlo::parseTarget(OpAsmParser &parser, StringAttr &target) {
  return parser.parseSymbolName(target);
}

void hlo::printTarget(OpAsmPrinter &printer, Operation *, StringAttr target) {
  if (target.empty())
    printer << "@\"\"";
  else
    printer.printSymbolName(target.getValue());
}

namespace {
enum WindowField { Stride, Pad, LhsDilate, RhsDilate, Reverse };
} // namespace
static constexpr StringLiteral windowKeys[] = {"stride", "pad", "lhs_dilate",
                                               "rhs_dilate", "reverse"};

static ParseResult parsePadding(OpAsmParser &parser, Attribute &padding) {
  SmallVector<int64_t> values;
  auto parsePair = [&] {
    return failure(
        parser.parseLSquare() || parser.parseInteger(values.emplace_back()) ||
        parser.parseComma() || parser.parseInteger(values.emplace_back()) ||
        parser.parseRSquare());
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parsePair))
    return failure();
  auto type = RankedTensorType::get({int64_t(values.size()) / 2, 2},
                                    parser.getBuilder().getI64Type());
  padding = DenseIntElementsAttr::get(type, values);
  return success();
}

ParseResult hlo::parseWindowAttrs(OpAsmParser &parser, bool dense,
                                  WindowAttrs &attrs) {
  Builder &builder = parser.getBuilder();
  StringRef key;
  for (SMLoc loc = parser.getCurrentLocation();
       succeeded(parser.parseOptionalKeyword(&key));
       loc = parser.getCurrentLocation()) {
    size_t field = llvm::find(windowKeys, key) - windowKeys;
    if (field == attrs.size() || attrs[field])
      return parser.emitError(loc)
             << "unknown or repeated window field '" << key << "'";
    SmallVector<int64_t> values;
    if (parser.parseEqual() || (field == Pad ? parsePadding(parser, attrs[Pad])
                                             : parseInts(parser, values)))
      return failure();
    if (field == Reverse) {
      SmallVector<bool> flags(values.begin(), values.end());
      auto type = RankedTensorType::get(flags.size(), builder.getI1Type());
      attrs[field] = dense ? Attribute(DenseElementsAttr::get(type, flags))
                           : builder.getDenseBoolArrayAttr(flags);
    } else if (field != Pad) {
      attrs[field] = dense ? Attribute(builder.getI64TensorAttr(values))
                           : builder.getDenseI64ArrayAttr(values);
    }
    if (parser.parseOptionalComma())
      break;
  }
  return success();
}

void hlo::printWindow(OpAsmPrinter &printer, Operation *, Attribute strides,
                      Attribute padding, Attribute lhsDilation,
                      Attribute rhsDilation, Attribute reversal) {
  WindowAttrs attrs = {strides, padding, lhsDilation, rhsDilation, reversal};
  llvm::ListSeparator comma;
  for (auto [field, attr] : llvm::enumerate(attrs)) {
    if (!attr)
      continue;
    SmallVector<int64_t> values = getInts(attr);
    printer << StringRef(comma) << windowKeys[field] << " = [";
    size_t step = field == Pad ? 2 : 1;
    for (size_t i = 0; i + step <= values.size(); i += step) {
      printer << (i ? ", " : "");
      if (field == Pad)
        printInts(printer, ArrayRef(values).slice(i, 2));
      else if (field == Reverse)
        printer << (values[i] ? "true" : "false");
      else
        printer << values[i];
    }
    printer << ']';
  }
}

//===----------------------------------------------------------------------===//
// reduce(%x init: %zero) applies add across dimensions = [0] : TYPE
// reduce(%x init: %zero) across dimensions = [0] : TYPE reducer(%a, %b) {...}
//===----------------------------------------------------------------------===//

static Type getScalarType(Type type) {
  return RankedTensorType::get({}, getElementTypeOrSelf(type));
}

static bool isApplicable(OperationName name, OperationName reduce) {
  return name.getDialect() == reduce.getDialect() &&
         name.hasTrait<mlir::OpTrait::NOperands<2>::Impl>() &&
         name.hasTrait<mlir::OpTrait::Elementwise>() &&
         name.hasTrait<mlir::OpTrait::IsCommutative>();
}

/// The one op of a reducer, if `applies` and its name say all about the body.
static Operation *getAppliedOp(Operation *reduce) {
  Block &body = reduce->getRegion(0).front();
  if (reduce->getNumOperands() != 2 ||
      !llvm::hasSingleElement(body.without_terminator()))
    return nullptr;
  Operation &op = body.front(), &end = body.back();
  Type scalar = getScalarType(reduce->getOperand(0).getType());
  auto isScalar = [&](Type type) { return type == scalar; };
  bool applies = isApplicable(op.getName(), reduce->getName()) &&
                 op.getAttrs().empty() && end.getAttrs().empty() &&
                 end.getDialect() == reduce->getDialect() &&
                 llvm::equal(op.getOperands(), body.getArguments()) &&
                 llvm::equal(end.getOperands(), op.getResults()) &&
                 llvm::all_of(op.getOperandTypes(), isScalar) &&
                 llvm::all_of(op.getResultTypes(), isScalar);
  return applies ? &op : nullptr;
}

static ParseResult buildAppliedBody(OpAsmParser &parser, OperationState &state,
                                    StringRef applied) {
  OperationName name(applied, parser.getContext());
  if (!isApplicable(name, state.name) || state.operands.size() != 2)
    return parser.emitError(parser.getNameLoc())
           << "`applies` takes one input and a commutative binary op of this "
              "dialect, got "
           << state.operands.size() / 2 << " and " << applied;
  Type scalar = getScalarType(state.operands[0].getType());
  if (!isValueOf(scalar, ~0u))
    return parser.emitError(parser.getNameLoc())
           << "cannot reduce " << state.operands[0].getType();
  Location loc = state.location;
  OpBuilder builder(parser.getContext());
  Block *body =
      builder.createBlock(state.addRegion(), {}, {scalar, scalar}, {loc, loc});
  Operation *op =
      builder.create(loc, name.getIdentifier(), body->getArguments(), scalar);
  builder.create(loc,
                 builder.getStringAttr(name.getDialectNamespace() + ".return"),
                 op->getResults());
  return success();
}

static ParseResult parseReducer(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> accumulators, elements;
  if (parser.parseKeyword("reducer"))
    return failure();
  while (succeeded(parser.parseOptionalLParen()))
    if (parser.parseArgument(accumulators.emplace_back(), /*allowType=*/true) ||
        parser.parseComma() ||
        parser.parseArgument(elements.emplace_back(), /*allowType=*/true) ||
        parser.parseRParen())
      return failure();
  accumulators.append(elements);
  return parser.parseRegion(region, accumulators);
}

ParseResult hlo::parseReduce(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands, inits;
  do {
    if (parser.parseLParen() || parser.parseOperand(operands.emplace_back()) ||
        parser.parseKeyword("init") || parser.parseColon() ||
        parser.parseOperand(inits.emplace_back()) || parser.parseRParen())
      return failure();
  } while (succeeded(parser.parseOptionalComma()));
  operands.append(inits);

  StringRef applied;
  SmallVector<int64_t> dims;
  FunctionType type;
  if ((succeeded(parser.parseOptionalKeyword("applies")) &&
       parser.parseKeyword(&applied)) ||
      parser.parseKeyword("across") || parser.parseKeyword("dimensions") ||
      parser.parseEqual() || parseInts(parser, dims) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                             state.operands))
    return failure();
  state.addTypes(type.getResults());
  state.addAttribute(
      "dimensions",
      cast<HloDialectInterface>(state.name.getDialect())->getListAttr(dims));
  return applied.empty() ? parseReducer(parser, *state.addRegion())
                         : buildAppliedBody(parser, state, applied);
}

void hlo::printReduce(OpAsmPrinter &printer, Operation *op) {
  unsigned count = op->getNumOperands() / 2;
  llvm::interleaveComma(llvm::seq(count), printer, [&](unsigned i) {
    printer << '(' << op->getOperand(i)
            << " init: " << op->getOperand(count + i) << ')';
  });
  Operation *applied = getAppliedOp(op);
  if (applied)
    printer << " applies " << applied->getName().getStringRef();
  printer << " across dimensions = ";
  printInts(printer, getInts(op->getAttr("dimensions")));
  printer.printOptionalAttrDict(op->getAttrs(), {"dimensions"});
  printer << " : ";
  printer.printFunctionalType(op);
  if (applied)
    return;

  Region &body = op->getRegion(0);
  printer.printNewline();
  printer << " reducer";
  for (unsigned i : llvm::seq(count)) {
    printer << '(';
    printer.printRegionArgument(body.getArgument(i));
    printer << ", ";
    printer.printRegionArgument(body.getArgument(count + i));
    printer << ") ";
  }
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

//===----------------------------------------------------------------------===//
// while(%i = %zero) : TYPE cond {...} do {...}
//===----------------------------------------------------------------------===//

bool hlo::hasOneTypeList(Operation *loop) {
  auto matches = [&](TypeRange types) {
    return types == TypeRange(loop->getOperands());
  };
  return matches(loop->getResultTypes()) &&
         llvm::all_of(loop->getRegions(), [&](Region &region) {
           return matches(ValueRange(region.getArguments()));
         });
}

ParseResult hlo::parseWhile(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseAssignmentList(arguments, operands) ||
      (!operands.empty() && parser.parseColonTypeList(state.types)) ||
      parser.resolveOperands(operands, state.types, parser.getNameLoc(),
                             state.operands))
    return failure();
  for (auto [argument, type] : llvm::zip(arguments, state.types))
    argument.type = type;
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseKeyword("cond") ||
                 parser.parseRegion(*state.addRegion(), arguments) ||
                 parser.parseKeyword("do") ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

void hlo::printWhile(OpAsmPrinter &printer, Operation *op) {
  Region &cond = op->getRegion(0), &body = op->getRegion(1);
  // Sibling regions are numbered alike, so one list names the arguments of
  // both.
  printer << '(';
  llvm::interleaveComma(
      llvm::zip(cond.getArguments(), op->getOperands()), printer,
      [&](auto p) { printer << std::get<0>(p) << " = " << std::get<1>(p); });
  printer << ')';
  if (op->getNumOperands())
    printer << " : " << op->getOperandTypes();
  printer.printOptionalAttrDictWithKeyword(op->getAttrs());
  printer.printNewline();
  printer << "cond ";
  printer.printRegion(cond, /*printEntryBlockArgs=*/false);
  printer << " do ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}
