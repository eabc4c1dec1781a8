#include "passes/cpu/codegen/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Subscripts
//===----------------------------------------------------------------------===//

static bool fitsIn32Bits(const IndexExpr &expr) {
  std::optional<IndexExpr::Range> range = expr.getRange();
  return range && llvm::isInt<32>(range->low) && llvm::isInt<32>(range->high);
}

Value Emitter::emitAtom(const IndexExpr::Atom &atom, Copy copy, Type type) {
  if (atom.value)
    return resizeInteger(b, get(atom.value, copy), type);
  const IndexExpr &expr = *atom.dividend;
  Value dividend = emitIndex(
      expr, copy, fitsIn32Bits(expr) ? b.getI32Type() : b.getI64Type());
  Value divisor = buildInteger(b, dividend.getType(), atom.divisor);
  std::optional<IndexExpr::Range> range = expr.getRange();
  Value result;
  if (range && range->low >= 0) {
    result = atom.isRemainder
                 ? b.createOrFold<arith::RemUIOp>(dividend, divisor)
                 : b.createOrFold<arith::DivUIOp>(dividend, divisor);
  } else {
    result = b.createOrFold<arith::FloorDivSIOp>(dividend, divisor);
    if (atom.isRemainder)
      result = b.createOrFold<arith::SubIOp>(
          dividend, b.createOrFold<arith::MulIOp>(result, divisor));
  }
  return resizeInteger(b, result, type);
}

/// Whether `atom` is a vector by any other way than being the loop variable.
static bool isIrregular(const IndexExpr::Atom &atom, Value vectorIv,
                        const Dependence &dependence) {
  if (!vectorIv || atom.value == vectorIv)
    return false;
  LoopSet loops = atom.value ? dependence.of(atom.value) : 0;
  if (!atom.value)
    atom.dividend->forEachValue([&](Value v) { loops |= dependence.of(v); });
  return loops & dependence.of(vectorIv);
}

/// The terms of `expr` that are scalars, and the first lane of the vector loop.
/// Unrolled steps go into the constant, so that their copies share the rest.
Emitter::Offset Emitter::emitFirstLane(const IndexExpr &expr, Copy copy) {
  Offset sum{{}, expr.getOffset()};
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (isIrregular(atom, vectorLoop.iv, dependence))
      continue;
    Value term;
    if (auto found = positions.find(atom.value); found != positions.end()) {
      LoopPosition position = found->second;
      term = position.base;
      sum.constant +=
          coefficient *
          (position.offset +
           position.step * getStepOf(copy, dependence.of(atom.value)));
    } else {
      term = emitAtom(atom, copy, b.getI64Type());
    }
    if (!term)
      continue;
    if (std::optional<int64_t> known = getConstantIntValue(term)) {
      sum.constant += coefficient * *known;
      continue;
    }
    Value &next = sums[{b.getBlock(), sum.variable, term, coefficient}];
    if (!next) {
      next = coefficient == 1
                 ? term
                 : arith::MulIOp::create(b, term, constant(coefficient));
      if (sum.variable)
        next = arith::AddIOp::create(b, sum.variable, next);
    }
    sum.variable = next;
  }
  return sum;
}

/// A scalar or a vector of `type`, which may be too narrow and wrap.
Value Emitter::emitIndex(const IndexExpr &expr, Copy copy, Type type) {
  auto add = [&](Value lhs, Value rhs) {
    int64_t lanes = std::max(getLanes(lhs), getLanes(rhs));
    return b.createOrFold<arith::AddIOp>(broadcast(b, lhs, lanes),
                                         broadcast(b, rhs, lanes));
  };
  Offset first = emitFirstLane(expr, copy);
  Value sum = buildInteger(b, type, first.constant);
  if (first.variable)
    sum = add(resizeInteger(b, first.variable, type), sum);
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (atom.value && atom.value == vectorLoop.iv) {
      sum = add(sum, buildRamp(b, type, vectorLoop.lanes, coefficient));
    } else if (isIrregular(atom, vectorLoop.iv, dependence)) {
      Value term = emitAtom(atom, copy, type);
      sum = add(sum, b.createOrFold<arith::MulIOp>(
                         term, buildInteger(b, term.getType(), coefficient)));
    }
  }
  return sum;
}

/// Subscripts have 64 bits, so a vector of them fills two registers. This does
/// a cast or comparison of them in fewer where it can, or gives null.
Value Emitter::emitNarrowIndexOp(Operation *op, Copy copy) {
  if (!isa<arith::IndexCastOp, arith::CmpIOp>(op) ||
      !op->getOperand(0).getType().isIndex())
    return {};
  int64_t lanes = getLanesOf(dependence.of(op->getResult(0)));
  Subscripts operands = toSubscripts(op->getOperands());
  auto emit = [&](const IndexExpr &operand, Type type) {
    return broadcast(b, emitIndex(operand, copy, type), lanes);
  };
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return emit(operands[0], op->getResult(0).getType());
  if (lanes == 1 || !llvm::all_of(operands, fitsIn32Bits))
    return {};
  Value lhs = emit(operands[0], b.getI32Type());
  return b.createOrFold<arith::CmpIOp>(compare.getPredicate(), lhs,
                                       emit(operands[1], b.getI32Type()));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The lanes in which an op that depends on `loops` really runs; null for all.
Value Emitter::getMask(Copy copy, LoopSet loops) {
  if (getLanesOf(loops) == 1)
    return {};
  Value mask;
  if (getStepOf(copy, dependence.of(vectorLoop.iv)) == vectorLoop.tailStep)
    mask = vectorLoop.tail;
  for (const Guard &guard : guards) {
    Value holds = get(guard.condition, copy);
    if (!guard.expected)
      holds = b.createOrFold<arith::XOrIOp>(
          holds, buildInteger(b, holds.getType(), 1));
    mask = mask ? b.createOrFold<arith::AndIOp>(mask, holds) : holds;
  }
  return mask;
}

Locations Emitter::locate(Access access, Copy copy) {
  if (!addresses.contains(access))
    addresses[access] = getAddress(access);
  Address address = addresses[access];
  Value buffer = access.getBuffer();
  ShapedType type = access.getType();
  int64_t parts = isa<ComplexType>(type.getElementType()) + 1;
  IndexExpr offset =
      address.offset * parts + (parts - 1) * getStepOf(copy, kComplexPart);

  LoopSet loops = dependence.of(access);
  Locations at{captures.getPointer(buffer), getLaneType(type.getElementType()),
               getLanesOf(loops)};
  at.mask = getMask(copy, loops);
  std::optional<int64_t> stride =
      at.lanes > 1 ? dependence.getStride(address, vectorLoop.iv) : 0;
  auto advance = [&](Value index) {
    if (getLanes(index) > 1) {
      at.offsets =
          at.offsets ? arith::AddIOp::create(b, at.offsets, index) : index;
      return;
    }
    Value &pointer = sums[{b.getBlock(), at.pointer, index, 0}];
    if (!pointer)
      pointer = offsetPointer(b, at.pointer, at.lane, index);
    at.pointer = pointer;
  };

  for (const auto &[dim, subscript] : address.dynamicallyStrided) {
    Value index = emitIndex(subscript * parts, copy, b.getI64Type());
    advance(arith::MulIOp::create(
        b, index,
        broadcast(b, captures.getStride(buffer, dim), getLanes(index))));
  }
  if (!stride) {
    bool isSmall = type.hasStaticShape() &&
                   cast<MemRefType>(type).getLayout().isIdentity() &&
                   llvm::isInt<32>(type.getNumElements() * parts);
    advance(emitIndex(offset, copy, b.getIntegerType(isSmall ? 32 : 64)));
    return at;
  }
  Offset first = emitFirstLane(offset, copy);
  if (first.variable)
    advance(first.variable);
  at.pointer =
      offsetPointer(b, at.pointer, at.lane, b.getIndexAttr(first.constant));
  at.stride = *stride * parts;
  return at;
}

/// Loads the i16 of `op` and the one after it, as an i32.
Value Emitter::emitPairLoad(LoadOp op, Copy copy) {
  copy = project(copy, dependence.of(op.getResult()));
  if (Value known = emitted[op].lookup(copy))
    return known;
  Locations at = locate(op, copy);
  at.lane = b.getI32Type();
  at.stride /= kDotProductLength;
  Value pair = loadLanes(b, at);
  set(op, copy, pair);
  return pair;
}

/// Where an unrolled loop walks memory and the vector loop does not, reads
/// along the former and transposes, which gives all its copies at once.
bool Emitter::emitTransposedLoads(LoadOp op, Copy copy) {
  auto nest = dyn_cast<ParallelOp>(op->getParentOp());
  int64_t lanes = vectorLoop.lanes;
  if (!nest || (vectorLoop.tail && !vectorLoop.tailLanes) ||
      isa<ComplexType>(op.getType()) ||
      getLanesOf(dependence.of(Access(op))) == 1)
    return false;
  Address address = getAddress(op);
  std::optional<int64_t> stride = dependence.getStride(address, vectorLoop.iv);
  if (!stride || estimateAccess(stride, lanes, /*isStore=*/false) <= 4)
    return false;
  for (Value iv : nest.getBody()->getArguments()) {
    LoopSet loop = dependence.of(iv);
    SmallVector<Copy> copies = getCopies(loop, copy);
    if (dependence.getStride(address, iv) != 1)
      continue;
    // The steps of the loop around it may continue the row.
    if (unsigned position = cast<BlockArgument>(iv).getArgNumber()) {
      Value outer = nest.getBody()->getArgument(position - 1);
      SmallVector<Copy> longer = getCopies(loop | dependence.of(outer), copy);
      if (outer != vectorLoop.iv && std::ssize(longer) <= lanes &&
          dependence.getStride(address, outer) == std::ssize(copies))
        copies = std::move(longer);
    }
    int64_t count = copies.size();
    if (count > lanes || !isWorthTransposing(count, lanes))
      continue;
    Locations row = locate(op, copies.front());
    Value corner = row.pointer;
    int64_t rowCount = row.mask ? vectorLoop.tailLanes : lanes;
    row.stride = 1;
    row.mask =
        count < lanes
            ? buildLeadingMask(b, buildInteger(b, b.getI32Type(), count), lanes)
            : Value();
    Values rows;
    for (int64_t lane : llvm::seq(rowCount)) {
      row.pointer =
          offsetPointer(b, corner, row.lane, b.getIndexAttr(lane * *stride));
      rows.push_back(loadLanes(b, row));
    }
    rows.resize(lanes, Value(rows.back()));
    for (auto [each, column] : llvm::zip(copies, transposeLanes(b, rows)))
      set(op, each, column);
    return true;
  }
  return false;
}

void Emitter::emitLoad(LoadOp op, Copy copy) {
  if (!emitTransposedLoads(op, copy))
    set(op, copy, loadLanes(b, locate(op, copy)));
  emitPrefetch(op, copy);
}

/// Prefetches what `op`, which has been emitted, reads in a later block.
void Emitter::emitPrefetch(LoadOp op, Copy copy) {
  auto nest = op->getParentOfType<ParallelOp>();
  auto blocks = nest ? dyn_cast<SequenceOp>(nest->getParentOp()) : SequenceOp();
  auto distance =
      blocks ? blocks->getAttrOfType<IntegerAttr>(kPrefetchAttr) : nullptr;
  if (!distance)
    return;
  Value iv = blocks.getBody()->getArguments().back();
  if (!llvm::is_contained(op.getIndices(), iv))
    return;
  positions[iv].offset += distance.getInt();
  Locations at = locate(op, copy);
  positions[iv].offset -= distance.getInt();
  constexpr uint32_t kRead = 0, kKeepInL2 = 2, kDataCache = 1;
  if (!at.offsets)
    LLVM::Prefetch::create(b, at.pointer, kRead, kKeepInL2, kDataCache);
}

/// The unrolled loop, if any, whose steps fill the gaps between the lanes.
LoopSet Emitter::findInterleavedLoop(StoreOp op) {
  auto nest = dyn_cast<ParallelOp>(op->getParentOp());
  if (!guards.empty() || getLanesOf(dependence.of(Access(op))) == 1)
    return 0;
  Address address = getAddress(op);
  std::optional<int64_t> stride = dependence.getStride(address, vectorLoop.iv);
  if (isa<ComplexType>(op.getValue().getType()))
    return stride == 1 ? kComplexPart : 0;
  if (!nest || stride <= 1 || stride > kMaxShuffledStride)
    return 0;
  for (Value iv : nest.getBody()->getArguments())
    if (dependence.getStride(address, iv) == 1 &&
        stride == getCopies(dependence.of(iv)).size())
      return dependence.of(iv);
  return 0;
}

void Emitter::emitStore(StoreOp op) {
  LoopSet interleaved = findInterleavedLoop(op);
  LoopSet loops = dependence.of(Access(op)) | dependence.of(op.getValue());
  for (Copy copy : getCopies(loops & ~interleaved)) {
    SmallVector<Copy> group = getCopies(interleaved, copy);
    Values values;
    for (Copy member : group)
      values.push_back(get(op.getValue(), member));
    Locations to = locate(op, group.front());
    if (interleaved)
      storeInterleaved(b, values, to);
    else
      storeLanes(b, values.front(), to);
  }
}
