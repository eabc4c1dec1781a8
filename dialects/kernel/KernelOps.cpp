#include "dialects/kernel/KernelOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

SmallVector<OpFoldResult> LoopOpInterface::getExtents() {
  return getMixedValues(getStaticExtents(),
                        getDynamicExtentsMutable().getAsOperandRange(),
                        getOperation()->getContext());
}

void LoopOpInterface::setExtents(ArrayRef<OpFoldResult> extents) {
  auto [constants, values] = decomposeMixedValues(extents);
  setStaticExtents(constants);
  getDynamicExtentsMutable().assign(values);
}

template <typename Op>
static void buildLoops(OpBuilder &b, OperationState &state,
                       ArrayRef<OpFoldResult> extents) {
  auto [constants, values] = decomposeMixedValues(extents);
  state.addOperands(values);
  state.getOrAddProperties<typename Op::Properties>().static_extents =
      b.getDenseI64ArrayAttr(constants);
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t i = 0; i < extents.size(); ++i)
    body.addArgument(b.getIndexType(), state.location);
}

static ParseResult
parseLoops(OpAsmParser &parser,
           SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
           DenseI64ArrayAttr &constants, Region &region) {
  SmallVector<OpAsmParser::Argument> ivs;
  if (parser.parseArgumentList(ivs, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("in") ||
      parseDynamicIndexList(parser, values, constants, nullptr,
                            AsmParser::Delimiter::Paren))
    return failure();
  for (OpAsmParser::Argument &iv : ivs)
    iv.type = parser.getBuilder().getIndexType();
  if (parser.parseRegion(region, ivs))
    return failure();
  if (region.empty())
    region.emplaceBlock();
  return success();
}

static void printLoops(OpAsmPrinter &p, Operation *op, OperandRange values,
                       ArrayRef<int64_t> constants, Region &region) {
  p << '(' << region.getArguments() << ") in ";
  printDynamicIndexList(p, op, values, constants, TypeRange(),
                        AsmParser::Delimiter::Paren);
  p << ' ';
  p.printRegion(region, /*printEntryBlockArgs=*/false);
}

static LogicalResult verifyLoops(LoopOpInterface op) {
  ArrayRef<int64_t> extents = op.getStaticExtents();
  if (op.getIvs().size() != extents.size() ||
      !llvm::all_of(op.getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return op.emitOpError() << "has " << extents.size()
                            << " extents, so needs as many index arguments";
  if (llvm::any_of(extents,
                   [](int64_t n) { return n < 0 && ShapedType::isStatic(n); }))
    return op.emitOpError() << "has a negative extent";
  if (!op->getParentOfType<LaunchOp>())
    return op.emitOpError() << "must be inside a kernel.launch";
  return verifyListOfOperandsOrIntegers(
      op, "extent", extents.size(), extents,
      op.getDynamicExtentsMutable().getAsOperandRange());
}

void ParallelOp::build(OpBuilder &b, OperationState &state,
                       ArrayRef<OpFoldResult> extents) {
  buildLoops<ParallelOp>(b, state, extents);
}

LogicalResult ParallelOp::verify() {
  int64_t count = getStaticExtents().size();
  for (int64_t position : getShared().value_or(ArrayRef<int64_t>()))
    if (position < 0 || position >= count)
      return emitOpError() << "shares loop " << position << ", but has "
                           << count;
  // A sequence around nests runs the blocks of their reductions.
  Operation *parent = (*this)->getParentOp();
  if (!isa<LaunchOp, ParallelOp>(isa<SequenceOp>(parent) ? parent->getParentOp()
                                                         : parent))
    return emitOpError() << "must be directly inside a launch or another nest";
  return verifyLoops(*this);
}

void SequenceOp::build(OpBuilder &b, OperationState &state,
                       ArrayRef<OpFoldResult> extents) {
  buildLoops<SequenceOp>(b, state, extents);
}

LogicalResult SequenceOp::verify() { return verifyLoops(*this); }

void ReduceOp::build(OpBuilder &b, OperationState &state,
                     vector::CombiningKind kind, Value init,
                     ArrayRef<OpFoldResult> extents) {
  state.addOperands(init);
  state.addTypes(init.getType());
  state.getOrAddProperties<Properties>().kind =
      vector::CombiningKindAttr::get(b.getContext(), kind);
  buildLoops<ReduceOp>(b, state, extents);
}

LogicalResult ReduceOp::verify() {
  auto yield =
      getBody()->empty() ? YieldOp() : dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield->getOperandTypes() != TypeRange(getType()))
    return emitOpError() << "must end in a kernel.yield of " << getType();
  return verifyLoops(*this);
}

//===----------------------------------------------------------------------===//
// SortOp
//===----------------------------------------------------------------------===//

static ParseResult parseSameTypes(OpAsmParser &, ArrayRef<Type> known,
                                  SmallVectorImpl<Type> &types) {
  llvm::append_range(types, known);
  return success();
}

static void printSameTypes(OpAsmPrinter &, Operation *, TypeRange, TypeRange) {}

void SortOp::build(OpBuilder &, OperationState &state, ValueRange item) {
  state.addOperands(item);
  state.addTypes(item.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t i = 0; i < 2 * item.size(); ++i)
    body.addArgument(item[i % item.size()].getType(), state.location);
}

LogicalResult SortOp::verify() {
  SmallVector<Type> twice(getItem().getTypes());
  llvm::append_range(twice, getItem().getTypes());
  if (getItem().empty() || getResultTypes() != getItem().getTypes() ||
      !llvm::equal(getBody()->getArgumentTypes(), twice))
    return emitOpError() << "needs operands, a result of the type of each, and "
                            "arguments of those types twice over";
  auto yield =
      getBody()->empty() ? YieldOp() : dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield->getNumOperands() != 1 ||
      !getYielded().getType().isSignlessInteger(1))
    return emitOpError() << "must end in a kernel.yield of i1";
  Block *block = (*this)->getBlock();
  if (!llvm::hasSingleElement(block->getOps<SortOp>()) ||
      !block->getOps<PrefixOp>().empty())
    return emitOpError() << "must be its sequence's only sort or prefix";
  return success();
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

static ParseResult
parseSubscripts(OpAsmParser &parser, AffineMapAttr &map,
                SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  NamedAttrList unused;
  return parser.parseAffineMapOfSSAIds(operands, map, "map", unused);
}

static void printSubscripts(OpAsmPrinter &p, Operation *, AffineMapAttr map,
                            OperandRange operands) {
  p << '[';
  p.printAffineMapOfSSAIds(map, operands);
  p << ']';
}

template <typename Op>
static LogicalResult verifySubscripts(Op op) {
  int64_t rank = cast<ShapedType>(op.getBuffer().getType()).getRank();
  if (op.getMap().getNumResults() != rank)
    return op.emitOpError() << "has " << op.getMap().getNumResults()
                            << " subscripts for a buffer of rank " << rank;
  if (op.getMap().getNumInputs() != op.getIndices().size())
    return op.emitOpError() << "has " << op.getIndices().size()
                            << " operands for the map " << op.getMapAttr();
  return success();
}

LogicalResult LoadOp::verify() { return verifySubscripts(*this); }
LogicalResult StoreOp::verify() { return verifySubscripts(*this); }

void LoadOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (isa<MemRefType>(getBuffer().getType()))
    effects.emplace_back(MemoryEffects::Read::get(), &getBufferMutable());
}

//===----------------------------------------------------------------------===//
// LaunchOp
//===----------------------------------------------------------------------===//

static MemRefType getBufferType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

void LaunchOp::build(OpBuilder &, OperationState &state,
                     ValueRange destinations) {
  state.addOperands(destinations);
  state.addTypes(destinations.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : destinations.getTypes())
    body.addArgument(getBufferType(type), state.location);
}

ParseResult LaunchOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> buffers;
  auto parseDestination = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand operand;
    RankedTensorType type;
    if (parser.parseArgument(buffers.emplace_back()) || parser.parseEqual() ||
        parser.parseOperand(operand) || parser.parseColonType(type))
      return failure();
    if (!MemRefType::isValidElementType(type.getElementType()))
      return parser.emitError(operand.location)
             << "no buffer can hold " << type;
    buffers.back().type = getBufferType(type);
    state.addTypes(type);
    return parser.resolveOperand(operand, type, state.operands);
  };
  if (succeeded(parser.parseOptionalKeyword("outs")) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseDestination))
    return failure();
  Region *region = state.addRegion();
  if (parser.parseRegion(*region, buffers))
    return failure();
  if (region->empty())
    region->emplaceBlock();
  return parser.parseOptionalAttrDict(state.attributes);
}

void LaunchOp::print(OpAsmPrinter &p) {
  if (getNumOperands()) {
    p << " outs(";
    llvm::interleaveComma(getBody()->getArguments(), p, [&](BlockArgument arg) {
      Value destination = getOperand(arg.getArgNumber());
      p << arg << " = " << destination << " : " << destination.getType();
    });
    p << ')';
  }
  p << ' ';
  p.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  p.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult LaunchOp::verify() {
  auto mirrors = [](Type buffer, Type tensor) {
    return isa<MemRefType>(buffer) &&
           memref::getTensorTypeFromMemRefType(buffer) == tensor;
  };
  if (!llvm::equal(getBody()->getArgumentTypes(), getOperandTypes(), mirrors))
    return emitOpError() << "needs one memref argument for each destination";
  return success();
}

#include "dialects/kernel/KernelDialect.cpp.inc"
#include "dialects/kernel/KernelInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  addAttributes<TargetAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/kernel/KernelOps.cpp.inc"
      >();
}
