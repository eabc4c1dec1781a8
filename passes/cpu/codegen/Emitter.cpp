#include "passes/cpu/codegen/Emitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// Every combination of steps of `loops`; other loops are as `within`.
SmallVector<Emitter::Copy> Emitter::getCopies(LoopSet loops,
                                              Copy within) const {
  SmallVector<Copy> copies = {within};
  for (const UnrolledLoop &each : unrolled) {
    if (!(each.loop & loops))
      continue;
    for (Copy copy : std::exchange(copies, {}))
      for (unsigned step : llvm::seq(each.begin, each.end))
        copies.push_back(withStep(copy, each.loop, step));
  }
  return copies;
}

Emitter::Copy Emitter::project(Copy copy, LoopSet loops) const {
  for (const UnrolledLoop &each : unrolled)
    if (!(each.loop & loops))
      copy = withStep(copy, each.loop, 0);
  return copy;
}

unsigned Emitter::getStepOf(Copy copy, LoopSet loop) const {
  for (auto [slot, each] : llvm::enumerate(unrolled))
    if (each.loop == loop)
      return (copy >> 8 * slot) & 0xff;
  return 0;
}

Emitter::Copy Emitter::withStep(Copy copy, LoopSet loop, unsigned step) const {
  for (auto [slot, each] : llvm::enumerate(unrolled))
    if (each.loop == loop)
      return (copy & ~(Copy{0xff} << 8 * slot)) | Copy{step} << 8 * slot;
  return copy;
}

int64_t Emitter::getLanesOf(LoopSet loops) const {
  return vectorLoop.iv && (loops & dependence.of(vectorLoop.iv))
             ? vectorLoop.lanes
             : 1;
}

Value Emitter::constant(int64_t value) {
  return buildInteger(b, b.getI64Type(), value);
}

Value Emitter::get(Value value, Copy copy) {
  if (positions.contains(value))
    return emitIndex(IndexExpr::of(value), copy, b.getI64Type());
  copy = project(copy, dependence.of(value));
  auto copies = emitted.find(value);
  if (copies == emitted.end())
    return captures.getScalar(value, getStepOf(copy, kComplexPart));
  if (!copies->second.contains(copy))
    emitCopy(value.getDefiningOp(), copy);
  return emitted[value].lookup(copy);
}

Value Emitter::get(Value value, Copy copy, int64_t lanes) {
  return broadcast(b, get(value, copy), lanes);
}

void Emitter::set(Value value, Copy copy, Value result) {
  emitted[value][project(copy, dependence.of(value))] = result;
}

/// All copies of `values`, each as many and as wide as its peer in `like`.
Emitter::Values Emitter::flatten(ValueRange values, ValueRange like) {
  Values flattened;
  for (auto [value, peer] : llvm::zip_equal(values, like)) {
    LoopSet loops = dependence.of(peer);
    for (Copy copy : getCopies(loops))
      flattened.push_back(get(value, copy, getLanesOf(loops)));
  }
  return flattened;
}

void Emitter::bind(ValueRange values, ValueRange flattened) {
  auto next = flattened.begin();
  for (Value value : values)
    for (Copy copy : getCopies(dependence.of(value)))
      set(value, copy, *next++);
}

//===----------------------------------------------------------------------===//
// Straight-line code
//===----------------------------------------------------------------------===//

void Emitter::emitLaunch(LaunchOp launch) { emitBlock(*launch.getBody()); }

void Emitter::emitBlock(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      emitOp(&op);
}

/// Loads wait for their first use, which keeps few of them in registers at a
/// time. So does a product that only a sum takes, which then fuses with it.
static bool canWaitForUse(Operation *op, const Dependence &dependence) {
  auto load = dyn_cast<LoadOp>(op);
  bool isSummand = isa<arith::MulFOp, arith::MulIOp>(op) && op->hasOneUse() &&
                   isa<YieldOp>(*op->user_begin());
  if (load ? dependence.isWritten(load.getBuffer()) : !isSummand)
    return false;
  return llvm::all_of(op->getUsers(), [&](Operation *user) {
    return user->getBlock() == op->getBlock();
  });
}

void Emitter::emitOp(Operation *op) {
  b.setLoc(op->getLoc());
  if (isa<memref::AllocaOp>(op))
    return;
  for (Value result : op->getResults())
    emitted[result].clear();
  if (auto nest = dyn_cast<ParallelOp>(op))
    return emitNest(nest);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return emitReduce(reduce);
  if (auto sequence = dyn_cast<SequenceOp>(op))
    return emitSequence(sequence);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return emitIf(branch);
  if (op->getNumRegions())
    return emitScfLoop(op);
  if (auto store = dyn_cast<StoreOp>(op))
    return emitStore(store);
  if (op->getNumResults() && !canWaitForUse(op, dependence))
    for (Copy copy : getCopies(dependence.of(op->getResult(0))))
      (void)get(op->getResult(0), copy);
}

void Emitter::emitCopy(Operation *op, Copy copy) {
  if (auto load = dyn_cast<LoadOp>(op))
    return emitLoad(load, copy);
  Value result = op->getResult(0), value;
  int64_t lanes = getLanesOf(dependence.of(result));
  unsigned part = getStepOf(copy, kComplexPart);
  if (auto prefix = dyn_cast<PrefixOp>(op))
    value = emitPrefix(prefix, copy);
  else if (isa<complex::CreateOp>(op))
    value = get(op->getOperand(part), copy, lanes);
  else if (isa<complex::ReOp, complex::ImOp>(op))
    value = get(op->getOperand(0),
                withStep(copy, kComplexPart, isa<complex::ImOp>(op)));
  else if (auto known = dyn_cast<complex::ConstantOp>(op))
    value =
        arith::ConstantOp::create(b, cast<TypedAttr>(known.getValue()[part]));
  else if (result.getType().isIndex() && !IndexExpr::of(result).uses(result))
    value = broadcast(b, emitIndex(IndexExpr::of(result), copy, b.getI64Type()),
                      lanes);
  else if (isLanewise(op))
    value = emitLanewise(op, copy);
  else if (!(value = emitExtremum(op, copy)))
    return emitScalarOp(op, copy);
  set(result, copy, value);
}

Value Emitter::emitLanewise(Operation *op, Copy copy) {
  if (Value narrow = emitNarrowIndexOp(op, copy))
    return narrow;
  LoopSet loops = dependence.of(op->getResult(0));
  int64_t lanes = getLanesOf(loops);
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(get(operand, copy, lanes));
  SmallVector<Type> types;
  for (Type type : op->getResultTypes())
    types.push_back(withLanes(getLaneType(type), lanes));
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return resizeInteger(b, operands[0], getElementTypeOrSelf(types[0]),
                         isa<arith::IndexCastOp>(op));
  // A lane that is switched off must not divide by zero.
  if (!isSpeculatable(op) && operands.size() == 2)
    if (Value mask = getMask(copy, loops))
      operands[1] = arith::SelectOp::create(
          b, mask, operands[1], buildInteger(b, operands[1].getType(), 1));

  OperationState state(op->getLoc(), op->getName(), operands, types);
  state.propertiesAttr = op->getPropertiesAsAttribute();
  Operation *created = b.create(state);
  Values results;
  if (lanes > 1 || failed(b.tryFold(created, results)) || results.empty())
    results = created->getResults();
  for (auto [result, value] : llvm::zip_equal(op->getResults(), results))
    set(result, copy, value);
  return results[0];
}

/// An affine.min or affine.max; null for what is not one of linear terms.
Value Emitter::emitExtremum(Operation *op, Copy copy) {
  AffineMap map = getIndexMap(op);
  if (!map)
    return {};
  int64_t lanes = getLanesOf(dependence.of(op->getResult(0)));
  auto kind = isa<affine::AffineMinOp>(op) ? vector::CombiningKind::MINSI
                                           : vector::CombiningKind::MAXSI;
  Value result;
  for (AffineExpr expr : map.getResults()) {
    auto term =
        IndexExpr::of(expr, map.getNumDims(), toSubscripts(op->getOperands()));
    if (!term)
      return {};
    Value value = broadcast(b, emitIndex(*term, copy, b.getI64Type()), lanes);
    result = result ? vector::makeArithReduction(b, op->getLoc(), kind, result,
                                                 value)
                    : value;
  }
  return result;
}

/// Any other op is cloned, on values of the types that it knows.
void Emitter::emitScalarOp(Operation *op, Copy copy) {
  Copy real = withStep(copy, kComplexPart, 0);
  Copy imaginary = withStep(copy, kComplexPart, 1);
  IRMapping mapping;
  for (Value operand : op->getOperands()) {
    Value value = get(operand, real);
    if (isa<ComplexType>(operand.getType()))
      value = complex::CreateOp::create(b, operand.getType(), value,
                                        get(operand, imaginary));
    else if (operand.getType().isIndex())
      value = arith::IndexCastOp::create(b, operand.getType(), value);
    mapping.map(operand, value);
  }
  b.clone(*op, mapping);
  for (Value result : op->getResults()) {
    Value value = mapping.lookup(result);
    if (isa<ComplexType>(result.getType())) {
      set(result, imaginary, complex::ImOp::create(b, value));
      value = complex::ReOp::create(b, value);
    } else if (result.getType().isIndex()) {
      value = arith::IndexCastOp::create(b, b.getI64Type(), value);
    }
    set(result, real, value);
  }
}

//===----------------------------------------------------------------------===//
// Branches and scf loops
//===----------------------------------------------------------------------===//

void Emitter::emitIf(scf::IfOp op) {
  LoopSet loops = dependence.of(op.getCondition());
  if (getLanesOf(loops) > 1)
    return emitPredicated(op);
  for (Copy copy : getCopies(loops)) {
    Value condition = get(op.getCondition(), copy);
    llvm::SaveAndRestore restore(unrolled);
    for (UnrolledLoop &each : unrolled) {
      if (each.loop & loops) {
        each.begin = getStepOf(copy, each.loop);
        each.end = each.begin + 1;
      }
    }
    emitBranch(op, condition);
  }
}

Emitter::Values Emitter::emitArm(scf::IfOp op, bool taken) {
  Region &arm = op->getRegion(!taken);
  if (arm.empty())
    return {};
  emitBlock(arm.front());
  return flatten(arm.front().getTerminator()->getOperands(), op.getResults());
}

void Emitter::emitBranch(scf::IfOp op, Value condition) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return bind(op.getResults(), emitArm(op, *known));

  SmallVector<Type> types;
  for (Value result : op.getResults()) {
    LoopSet loops = dependence.of(result);
    types.append(getCopies(loops).size(),
                 withLanes(getLaneType(result.getType()), getLanesOf(loops)));
  }
  auto branch = scf::IfOp::create(b, types, condition, /*addThenBlock=*/false,
                                  /*addElseBlock=*/false);
  OpBuilder::InsertionGuard guard(b);
  for (bool taken : {true, false}) {
    b.createBlock(&branch->getRegion(!taken));
    scf::YieldOp::create(b, emitArm(op, taken));
  }
  bind(op.getResults(), branch.getResults());
}

void Emitter::emitPredicated(scf::IfOp op) {
  auto emitMasked = [&](bool expected) {
    guards.push_back({op.getCondition(), expected});
    Values results = emitArm(op, expected);
    guards.pop_back();
    return results;
  };
  Values results = emitMasked(true), others = emitMasked(false);
  Values conditions =
      flatten(Values(op.getNumResults(), op.getCondition()), op.getResults());
  for (auto [result, condition, other] : llvm::zip(results, conditions, others))
    result = arith::SelectOp::create(b, condition, result, other);
  bind(op.getResults(), results);
}

void Emitter::emitScfLoop(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // Dependence has seen to it that all copies run equally long.
    auto created = scf::ForOp::create(
        b, get(loop.getLowerBound(), 0), get(loop.getUpperBound(), 0),
        get(loop.getStep(), 0), flatten(loop.getInitArgs(), loop.getResults()),
        [&](OpBuilder &, Location, Value iv, ValueRange carried) {
          set(loop.getInductionVar(), 0, iv);
          bind(loop.getRegionIterArgs(), carried);
          emitBlock(*loop.getBody());
          scf::YieldOp::create(
              b, flatten(loop.getYieldedValues(), loop.getResults()));
        },
        loop.getUnsignedCmp());
    return bind(loop.getResults(), created.getResults());
  }

  auto loop = cast<scf::WhileOp>(op);
  SmallVector<Type> types;
  for (Type type : loop.getResultTypes())
    types.append(isa<ComplexType>(type) + 1, getLaneType(type));
  auto created = scf::WhileOp::create(
      b, types, flatten(loop.getInits(), loop.getBeforeArguments()),
      [&](OpBuilder &, Location, ValueRange carried) {
        bind(loop.getBeforeArguments(), carried);
        emitBlock(*loop.getBeforeBody());
        scf::ConditionOp test = loop.getConditionOp();
        Values passed = flatten(test.getArgs(), loop.getResults());
        scf::ConditionOp::create(b, get(test.getCondition(), 0), passed);
      },
      [&](OpBuilder &, Location, ValueRange carried) {
        bind(loop.getAfterArguments(), carried);
        emitBlock(*loop.getAfterBody());
        scf::YieldOp::create(b, flatten(loop.getYieldOp().getOperands(),
                                        loop.getBeforeArguments()));
      });
  bind(loop.getResults(), created.getResults());
}
