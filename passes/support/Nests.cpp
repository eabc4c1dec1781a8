#include "passes/support/Nests.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using vector::CombiningKind;

SmallVector<ParallelOp> kernel::getNests(LaunchOp launch) {
  return llvm::to_vector(launch.getBody()->getOps<ParallelOp>());
}

SmallVector<int64_t> kernel::getSharedLoops(ParallelOp nest) {
  if (nest.getShared())
    return llvm::to_vector(*nest.getShared());
  return llvm::to_vector(llvm::seq<int64_t>(nest.getStaticExtents().size()));
}

SmallVector<Access> kernel::getAccesses(Operation *root) {
  SmallVector<Access> accesses;
  root->walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op))
      accesses.push_back(*access);
  });
  return accesses;
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

Address kernel::getAddress(Access access) {
  ShapedType type = access.getType();
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    buffer = MemRefType::get(type.getShape(), type.getElementType());
  SmallVector<int64_t> strides = buffer.getStridesAndOffset().first;
  Address address;
  for (auto [dim, subscript] : llvm::enumerate(access.getSubscripts())) {
    if (ShapedType::isStatic(strides[dim]))
      address.offset = address.offset + subscript * strides[dim];
    else
      address.dynamicallyStrided.emplace_back(dim, subscript);
  }
  return address;
}

std::optional<int64_t> Address::getStride(Value iv) const {
  for (const IndexExpr::Term &term : offset.getTerms())
    if (!term.atom.value && term.atom.dividend->uses(iv))
      return std::nullopt;
  for (const auto &[dim, subscript] : dynamicallyStrided)
    if (subscript.uses(iv))
      return std::nullopt;
  return offset.getCoefficient(iv);
}

/// Counts the terms of `expr`, those inside divisions too.
static int64_t countTerms(const IndexExpr &expr) {
  int64_t count = 0;
  for (const IndexExpr::Term &term : expr.getTerms())
    count += 1 + (term.atom.value ? 0 : countTerms(*term.atom.dividend));
  return count;
}

bool kernel::hasManyTerms(ArrayRef<IndexExpr> subscripts) {
  constexpr int64_t kMaxTerms = 64;
  return llvm::sum_of(llvm::map_range(subscripts, countTerms)) > kMaxTerms;
}

//===----------------------------------------------------------------------===//
// Reshaping loops
//===----------------------------------------------------------------------===//

void kernel::replaceLoops(
    LoopOpInterface loops, unsigned first, unsigned count,
    ArrayRef<OpFoldResult> extents,
    function_ref<Subscripts(ArrayRef<IndexExpr>)> getOldIvs) {
  Block *body = loops.getBody();
  auto b = OpBuilder::atBlockBegin(body);
  SmallVector<OpFoldResult> all = loops.getExtents();
  all.insert(all.begin() + first + count, extents.begin(), extents.end());
  Subscripts ivs;
  for (unsigned i = 0; i < extents.size(); ++i)
    ivs.push_back(IndexExpr::of(body->insertArgument(
        first + count + i, b.getIndexType(), loops.getLoc())));
  loops.setExtents(all);
  for (auto [i, old] : llvm::enumerate(getOldIvs(ivs)))
    body->getArgument(first + i).replaceAllUsesWith(
        old.materialize(b, loops.getLoc()));
  body->eraseArguments(first, count);
  all.erase(all.begin() + first, all.begin() + first + count);
  loops.setExtents(all);

  auto nest = dyn_cast<ParallelOp>(*loops);
  if (!nest || !nest.getShared())
    return;
  SmallVector<int64_t> shared(*nest.getShared());
  for (int64_t &position : shared)
    if (position >= first + count)
      position += static_cast<int64_t>(extents.size()) - count;
  nest.setShared(shared);
}

Value kernel::cloneComputation(OpBuilder &b, Value value, Operation *scope,
                               IRMapping &mapping) {
  DenseSet<Operation *> needed;
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (!op || !scope->isProperAncestor(op) || !needed.insert(op).second)
      continue;
    op->walk([&](Operation *inner) {
      llvm::append_range(pending, inner->getOperands());
    });
  }
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!needed.contains(op))
      return WalkResult::advance();
    b.clone(*op, mapping);
    return WalkResult::skip();
  });
  return mapping.lookupOrDefault(value);
}

static void foldScalarOp(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    std::optional<int64_t> taken = getConstantIntValue(branch.getCondition());
    if (!taken || op->getRegion(!*taken).empty())
      return;
    Block &block = op->getRegion(!*taken).front();
    op->replaceAllUsesWith(block.getTerminator()->getOperands());
    op->getBlock()->getOperations().splice(op->getIterator(),
                                           block.getOperations(), block.begin(),
                                           std::prev(block.end()));
    op->erase();
    return;
  }
  if (op->getNumRegions() || op->hasTrait<OpTrait::ConstantLike>())
    return;
  OpBuilder b(op);
  SmallVector<Value> results;
  if (succeeded(b.tryFold(op, results)) && !results.empty())
    op->replaceAllUsesWith(results);
}

void kernel::simplifyNests(Operation *root) {
  root->walk([](Operation *op) {
    std::optional<Access> access = Access::of(op);
    if (!access)
      return foldScalarOp(op);
    if (llvm::any_of(op->getOperands().drop_front(1 + access->isStore()),
                     llvm::IsaPred<OpResult>))
      access->set(access->getBuffer(), access->getSubscripts());
  });
  eraseDeadCode(root);
}

void kernel::eraseDeadCode(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}

static bool isShared(BlockArgument iv) {
  auto nest = dyn_cast<ParallelOp>(iv.getOwner()->getParentOp());
  return nest && nest.getShared() &&
         llvm::is_contained(*nest.getShared(), iv.getArgNumber());
}

static bool splitOneLoop(const IndexExpr &expr) {
  for (const IndexExpr::Term &division : expr.getTerms()) {
    if (division.atom.value)
      continue;
    for (const auto &[atom, coefficient] : division.atom.dividend->getTerms()) {
      int64_t extent = atom.value ? getLoopExtent(atom.value).value_or(0) : 0;
      if (extent <= 0 || coefficient <= 0 ||
          division.atom.divisor % coefficient)
        continue;
      auto iv = cast<BlockArgument>(atom.value);
      int64_t inner = division.atom.divisor / coefficient;
      if (inner == 1 || inner >= extent || extent % inner || isShared(iv))
        continue;
      replaceLoops(
          cast<LoopOpInterface>(iv.getOwner()->getParentOp()),
          iv.getArgNumber(), 1,
          getAsIndexOpFoldResult(iv.getContext(), {extent / inner, inner}),
          [&](ArrayRef<IndexExpr> ivs) {
            return Subscripts{ivs[0] * inner + ivs[1]};
          });
      return true;
    }
    if (splitOneLoop(*division.atom.dividend))
      return true;
  }
  return false;
}

void kernel::splitDividedLoops(ParallelOp nest) {
  while (llvm::any_of(getAccesses(nest), [](Access access) {
    return splitOneLoop(getAddress(access).offset);
  }))
    simplifyNests(nest);
}

void kernel::sortLoopsByStride(ReduceOp reduce) {
  auto loops = cast<LoopOpInterface>(*reduce);
  unsigned count = loops.getIvs().size();
  if (count < 2)
    return;
  SmallVector<std::pair<int64_t, unsigned>> order;
  for (unsigned i : llvm::seq(count))
    order.emplace_back(0, i);
  for (Access load : getAccesses(reduce)) {
    Address address = getAddress(load);
    for (auto &[key, i] : order) {
      std::optional<int64_t> stride = address.getStride(loops.getIvs()[i]);
      if (!stride)
        return;
      key -= std::abs(*stride);
    }
  }
  if (llvm::is_sorted(order))
    return;
  llvm::sort(order);
  SmallVector<OpFoldResult> extents;
  for (auto [key, i] : order)
    extents.push_back(loops.getExtents()[i]);
  replaceLoops(loops, 0, count, extents, [&](ArrayRef<IndexExpr> ivs) {
    Subscripts old(count);
    for (auto [iv, orderEntry] : llvm::zip_equal(ivs, order))
      old[orderEntry.second] = iv;
    return old;
  });
  simplifyNests(reduce);
}

static bool canCoalesce(BlockArgument outer, BlockArgument inner) {
  int64_t extent = *getLoopExtent(inner);
  if (ShapedType::isDynamic(extent) ||
      ShapedType::isDynamic(*getLoopExtent(outer)) || isShared(outer) ||
      isShared(inner))
    return false;
  auto walksAsOne = [&](Operation *user) {
    std::optional<Access> access = Access::of(user);
    if (!access)
      return false;
    Address address = getAddress(*access);
    std::optional<int64_t> step = address.getStride(inner);
    return step && address.getStride(outer) == *step * extent;
  };
  return llvm::all_of(outer.getUsers(), walksAsOne) &&
         llvm::all_of(inner.getUsers(), walksAsOne);
}

void kernel::coalesceLoops(
    ParallelOp nest, function_ref<bool(LoopOpInterface, unsigned)> approve) {
  nest->walk([&](LoopOpInterface loops) {
    for (int i = static_cast<int>(loops.getIvs().size()) - 2; i >= 0; --i) {
      if (!canCoalesce(loops.getIvs()[i], loops.getIvs()[i + 1]) ||
          (approve && !approve(loops, i)))
        continue;
      SmallVector<int64_t> shape(loops.getStaticExtents().slice(i, 2));
      replaceLoops(
          loops, i, 2,
          getAsIndexOpFoldResult(loops.getContext(), shape[0] * shape[1]),
          [&](ArrayRef<IndexExpr> ivs) { return delinearize(ivs[0], shape); });
      simplifyNests(loops);
    }
  });
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

std::optional<Contraction> kernel::matchContraction(ReduceOp reduce) {
  Operation *product = reduce.getYielded().getDefiningOp();
  auto nest = dyn_cast<ParallelOp>(reduce->getParentOp());
  if (!nest || reduce.getKind() != CombiningKind::ADD ||
      !isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
    return std::nullopt;
  Contraction match{reduce, {}, {}};
  for (int i : {0, 1}) {
    Value value = match.factors[i] = product->getOperand(i);
    while (auto cast = value.getDefiningOp<CastOpInterface>())
      value = cast->getOperand(0);
    match.loads[i] = value.getDefiningOp<LoadOp>();
    if (!match.loads[i] || match.loads[i]->getParentOp() != reduce)
      return std::nullopt;
  }
  for (Value iv : nest.getBody()->getArguments())
    if (llvm::is_contained(match.loads[0].getIndices(), iv) !=
        llvm::is_contained(match.loads[1].getIndices(), iv))
      return match;
  return std::nullopt;
}

std::optional<Contraction> kernel::findContraction(ParallelOp nest) {
  for (auto reduce : nest.getBody()->getOps<ReduceOp>())
    if (std::optional<Contraction> match = matchContraction(reduce))
      return match;
  return std::nullopt;
}

bool kernel::isScatter(SequenceOp sequence) {
  return llvm::none_of(*sequence.getBody(), llvm::IsaPred<PrefixOp, SortOp>);
}

std::optional<CombiningKind> kernel::getCombiningKind(Operation *op) {
  return TypeSwitch<Operation *, std::optional<CombiningKind>>(op)
      .Case<arith::AddFOp, arith::AddIOp>(
          [](auto) { return CombiningKind::ADD; })
      .Case<arith::MulFOp, arith::MulIOp>(
          [](auto) { return CombiningKind::MUL; })
      .Case([](arith::AndIOp) { return CombiningKind::AND; })
      .Case([](arith::OrIOp) { return CombiningKind::OR; })
      .Case([](arith::XOrIOp) { return CombiningKind::XOR; })
      .Case([](arith::MaxSIOp) { return CombiningKind::MAXSI; })
      .Case([](arith::MaxUIOp) { return CombiningKind::MAXUI; })
      .Case([](arith::MinSIOp) { return CombiningKind::MINSI; })
      .Case([](arith::MinUIOp) { return CombiningKind::MINUI; })
      .Case([](arith::MaximumFOp) { return CombiningKind::MAXIMUMF; })
      .Case([](arith::MinimumFOp) { return CombiningKind::MINIMUMF; })
      .Default(std::nullopt);
}

static APInt getNeutralInteger(CombiningKind kind, unsigned width) {
  switch (kind) {
  case CombiningKind::MUL:
    return APInt(width, 1);
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return APInt::getAllOnes(width);
  case CombiningKind::MINSI:
    return APInt::getSignedMaxValue(width);
  case CombiningKind::MAXSI:
    return APInt::getSignedMinValue(width);
  default:
    return APInt::getZero(width);
  }
}

static APFloat getNeutralFloat(CombiningKind kind,
                               const llvm::fltSemantics &format) {
  switch (kind) {
  case CombiningKind::ADD:
    return APFloat::getZero(format, /*Negative=*/true);
  case CombiningKind::MUL:
    return APFloat::getOne(format);
  case CombiningKind::MAXIMUMF:
  case CombiningKind::MINIMUMF:
    return APFloat::getInf(format, kind == CombiningKind::MAXIMUMF);
  default:
    return APFloat::getQNaN(format);
  }
}

Value kernel::buildNeutralElement(OpBuilder &b, Location loc,
                                  CombiningKind kind, Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return arith::ConstantFloatOp::create(
        b, loc, real, getNeutralFloat(kind, real.getFloatSemantics()));
  return arith::ConstantIntOp::create(
      b, loc, type, getNeutralInteger(kind, type.getIntOrFloatBitWidth()));
}

//===----------------------------------------------------------------------===//
// Estimates
//===----------------------------------------------------------------------===//

int64_t kernel::getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getElementBytes(complex.getElementType());
  if (type.isIndex())
    return sizeof(int64_t);
  return llvm::PowerOf2Ceil(llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
}

double kernel::estimateCount(ArrayRef<int64_t> extents) {
  constexpr int64_t kTypicalExtent = 256;
  double count = 1;
  for (int64_t extent : extents)
    count *= ShapedType::isDynamic(extent) ? kTypicalExtent : extent;
  return count;
}

double kernel::estimateExtent(Value iv) {
  return iv ? estimateCount(*getLoopExtent(iv)) : 1;
}

double kernel::estimateTrips(Operation *op) {
  constexpr double kTypicalTrips = 16;
  if (auto loops = dyn_cast<LoopOpInterface>(op))
    return estimateCount(loops.getStaticExtents());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    if (std::optional<APInt> trips = loop.getStaticTripCount())
      return trips->roundToDouble();
  return isa<LoopLikeOpInterface, SortOp>(op) ? kTypicalTrips : 1;
}

double kernel::estimateCost(Operation *op) {
  if (op->getNumRegions() || op->hasTrait<OpTrait::ConstantLike>() ||
      isa<affine::AffineApplyOp, arith::IndexCastOp, arith::BitcastOp,
          scf::YieldOp>(op))
    return 0;
  if (isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp>(op))
    return 8;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::RemFOp>(op))
    return 20;
  if (isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp,
          math::FloorOp, math::CeilOp, math::RoundEvenOp>(op))
    return 1;
  return isa_and_nonnull<math::MathDialect>(op->getDialect()) ? 20 : 1;
}

double kernel::estimateWork(Operation *op) {
  double body = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      body += estimateWork(&inner);
  return op->getNumRegions() ? body * estimateTrips(op) : estimateCost(op);
}

int64_t kernel::countSteps(Operation *op) {
  constexpr uint64_t unknown = INT64_MAX;
  // For each item, in the longest network that a workgroup runs.
  constexpr uint64_t kStepsOfSort = 78;
  uint64_t inner = 0, own = 1;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (nested.getNumRegions() != 0)
        inner = std::min(inner + countSteps(&nested), unknown);
  if (auto loop = dyn_cast<LoopOpInterface>(op)) {
    for (int64_t extent : loop.getStaticExtents())
      own = llvm::SaturatingMultiply<uint64_t>(own, extent);
  } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    own = trips ? trips->getLimitedValue() : unknown;
  } else if (isa<SortOp>(op)) {
    own = kStepsOfSort;
  } else {
    return inner;
  }
  return std::min(llvm::SaturatingMultiply(own, std::max<uint64_t>(inner, 1)),
                  unknown);
}
