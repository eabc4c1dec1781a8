#include "dialects/sdy/SdyOps.h"

#include "dialects/hlo/Assembly.h"
#include "dialects/hlo/Dialect.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::sdy;

#include "dialects/sdy/SdyDialect.cpp.inc"
#include "dialects/sdy/SdyEnums.cpp.inc"

void SdyDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/sdy/SdyOps.cpp.inc"
      >();
  registerAttributes();
  registerBytecodeReader();
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  return hlo::parseConstant(parser, state);
}

void ConstantOp::print(OpAsmPrinter &printer) {
  hlo::printConstant(printer, *this, getValue());
}

LogicalResult ConstantOp::verify() {
  if (hlo::isConstantOf(getValue(), getType()))
    return success();
  return emitOpError() << "cannot give a value of " << getValue().getType()
                       << " as " << getType();
}

/// `[<@mesh, [{}]>, ...]`
static ParseResult parseShardings(OpAsmParser &parser,
                                  TensorShardingPerValueAttr &result) {
  SmallVector<TensorShardingAttr> shardings;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseCustomAttributeWithFallback(
            shardings.emplace_back());
      }))
    return failure();
  result = TensorShardingPerValueAttr::get(parser.getContext(), shardings);
  return success();
}

static void printShardings(OpAsmPrinter &printer, Operation *,
                           TensorShardingPerValueAttr shardings) {
  printer << '[';
  printer.printStrippedAttrOrType(shardings.getShardings());
  printer << ']';
}

/// `(%argument: type, ...) { ... }`
static ParseResult parseBody(OpAsmParser &parser, Region &body) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseArgumentList(arguments,
                                          AsmParser::Delimiter::Paren,
                                          /*allowType=*/true) ||
                 parser.parseRegion(body, arguments,
                                    /*enableNameShadowing=*/true));
}

static void printBody(OpAsmPrinter &printer, Operation *, Region &body) {
  printer << '(';
  llvm::interleaveComma(body.getArguments(), printer, [&](BlockArgument value) {
    printer.printRegionArgument(value);
  });
  printer << ") ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

static LogicalResult verifyBody(Operation *op) {
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != op->getNumOperands())
    return op->emitOpError()
           << "has " << op->getNumOperands() << " operands, but its body takes "
           << body.getNumArguments();
  if (!isa<ReturnOp>(body.back()) ||
      body.back().getNumOperands() != op->getNumResults())
    return op->emitOpError() << "must end in an sdy.return of "
                             << op->getNumResults() << " values";
  return success();
}

LogicalResult ManualComputationOp::verifyRegions() { return verifyBody(*this); }

LogicalResult NamedComputationOp::verifyRegions() { return verifyBody(*this); }

#define GET_OP_CLASSES
#include "dialects/sdy/SdyOps.cpp.inc"
