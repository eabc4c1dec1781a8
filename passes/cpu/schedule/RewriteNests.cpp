// The rewrites of one nest, and the order of all rewrites.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/cpu/schedule/LaunchRewriter.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;
using vector::CombiningKind;

//===----------------------------------------------------------------------===//
// Loop indices
//===----------------------------------------------------------------------===//

/// On each loop while it is being rewritten, so that its copies have it too.
constexpr StringLiteral kLoopIndicesAttr = "cpu.loop_indices";

static ArrayRef<int64_t> getLoopIndices(Operation *loops) {
  return cast<DenseI64ArrayAttr>(loops->getDiscardableAttr(kLoopIndicesAttr));
}

void LaunchRewriter::setLoopIndices(Operation *loops,
                                    ArrayRef<int64_t> indices) {
  loops->setDiscardableAttr(
      kLoopIndicesAttr, DenseI64ArrayAttr::get(loops->getContext(), indices));
}

int64_t LaunchRewriter::getLoopIndex(Value iv) {
  return getLoopIndices(
      iv.getParentBlock()
          ->getParentOp())[cast<BlockArgument>(iv).getArgNumber()];
}

Value LaunchRewriter::findLoop(ParallelOp nest, int64_t index) {
  Value found;
  nest->walk([&](LoopOpInterface op) {
    for (auto [iv, own] : llvm::zip_equal(op.getIvs(), getLoopIndices(op)))
      if (own == index)
        found = iv;
  });
  return found;
}

LaunchRewriter::LaunchRewriter(LaunchOp launch, const LaunchLoops &loops,
                               const LaunchSchedule &schedule,
                               SymbolTable *symbols, bool isTrial)
    : launch(launch), loops(loops), schedule(schedule), symbols(symbols),
      isTrial(isTrial), sourceNests(getNests(launch)) {
  for (auto [nest, own] : llvm::zip_equal(sourceNests, loops.nests)) {
    ArrayRef<int64_t> indices = firstCollapsed.emplace_back(
        llvm::to_vector(llvm::seq<int64_t>(own.extents.size())));
    nest->walk<WalkOrder::PreOrder>([&](LoopOpInterface op) {
      setLoopIndices(op, indices.take_front(op.getIvs().size()));
      indices = indices.drop_front(op.getIvs().size());
    });
  }
}

//===----------------------------------------------------------------------===//
// compare_as_integers and collapse
//===----------------------------------------------------------------------===//

/// A float maximum that keeps NaN and tells zeros apart takes six instructions
/// on x86. On integers that sort alike, with every NaN last, it takes one.
static void compareAsIntegers(ReduceOp reduce) {
  bool isMaximum = reduce.getKind() == CombiningKind::MAXIMUMF;
  auto real = dyn_cast<FloatType>(reduce.getType());
  if (!isFloatExtremum(reduce))
    return;
  ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
  Type integer = b.getIntegerType(real.getWidth());
  auto constant = [&](int64_t n) -> Value {
    return arith::ConstantIntOp::create(b, integer, n);
  };
  auto flipNegative = [&](Value bits) -> Value {
    Value sign = arith::ShRSIOp::create(b, bits, constant(real.getWidth() - 1));
    Value magnitude = arith::AndIOp::create(
        b, sign, constant(llvm::maxIntN(real.getWidth())));
    return arith::XOrIOp::create(b, bits, magnitude);
  };
  int64_t nans = llvm::maxUIntN(real.getFPMantissaWidth() - 1);
  int64_t shift = isMaximum ? -nans : nans;
  auto toKey = [&](Value value) -> Value {
    Value bits = arith::BitcastOp::create(b, integer, value);
    return arith::AddIOp::create(b, flipNegative(bits), constant(shift));
  };
  reduce.getInitMutable().assign(toKey(reduce.getInit()));
  b.setInsertionPoint(&reduce.getBody()->back());
  reduce.getBody()->back().setOperand(0, toKey(reduce.getYielded()));
  reduce.setKind(isMaximum ? CombiningKind::MAXSI : CombiningKind::MINSI);
  reduce.getResult().setType(integer);
  b.setInsertionPointAfter(reduce);
  auto bits = arith::SubIOp::create(b, reduce, constant(shift));
  reduce.getResult().replaceAllUsesExcept(
      arith::BitcastOp::create(b, real, flipNegative(bits)), bits);
}

/// Loop `outer` of `op` may join the next if it has no step of its own, and if
/// a tile is one range of the joined loop.
bool LaunchRewriter::approveCollapse(unsigned source, LoopOpInterface op,
                                     unsigned outer) {
  Integers indices(getLoopIndices(op));
  int64_t index = indices[outer], inner = indices[outer + 1];
  for (const RoleSchedule &role : schedule.nests[source].roles)
    for (const std::optional<Integers> *steps : {&role.lanes, &role.unroll})
      if (*steps && (**steps)[index] != 1)
        return false;
  int64_t entry = loops.nests[source].tileEntries[index];
  if (schedule.tile && entry >= 0 && (*schedule.tile)[entry] != 1 &&
      getTileSize(source, op.getIvs()[outer + 1]))
    return false;
  firstCollapsed[source][inner] = index;
  indices.erase(indices.begin() + outer);
  setLoopIndices(op, indices);
  return true;
}

Member LaunchRewriter::prepareNest(unsigned index) {
  ParallelOp nest = sourceNests[index];
  clearSteps(nest);
  if (*schedule.nests[index].comparesAsIntegers)
    nest->walk(compareAsIntegers);
  if (loops.sharedCount == 0)
    nest.setShared(ArrayRef<int64_t>());
  if (*schedule.collapses)
    coalesceLoops(nest, [&](LoopOpInterface op, unsigned outer) {
      return approveCollapse(index, op, outer);
    });
  Member main{nest, index};
  for (int64_t position : getSharedLoops(nest))
    main.axes.push_back(nest.getBody()->getArgument(position));
  nest.removeSharedAttr();
  return main;
}

//===----------------------------------------------------------------------===//
// pack_lhs, pack_rhs and separate_epilogue
//===----------------------------------------------------------------------===//

SmallVector<Value> hlo::cpu::moveToEnd(ValueRange ivs, Value last) {
  SmallVector<Value> moved = ivs;
  llvm::erase(moved, last);
  moved.resize(ivs.size(), last);
  return moved;
}

Value hlo::cpu::createScratch(LaunchOp launch, ArrayRef<Value> ivs,
                              Type element, Location loc) {
  auto [shape, sizes] =
      decomposeMixedValues(llvm::map_to_vector(ivs, getMixedExtent));
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  return memref::AllocaOp::create(b, loc, MemRefType::get(shape, element),
                                  sizes);
}

DenseSet<Operation *> hlo::cpu::getDependencies(ReduceOp reduce) {
  DenseSet<Operation *> found = {reduce};
  for (Operation *op = reduce; op; op = op->getPrevNode())
    if (found.contains(op))
      op->walk([&](Operation *inner) {
        for (Value operand : inner->getOperands())
          if (Operation *definition = operand.getDefiningOp();
              definition && definition->getBlock() == reduce->getBlock())
            found.insert(definition);
      });
  return found;
}

StringRef LaunchRewriter::findHoistingConflict(ReduceOp reduce) {
  auto launch = reduce->getParentOfType<LaunchOp>();
  for (Operation *op : {reduce.getOperation(), reduce->getParentOp()})
    for (Value extent : cast<LoopOpInterface>(op)
                            .getDynamicExtentsMutable()
                            .getAsOperandRange())
      if (launch->isAncestor(extent.getParentBlock()->getParentOp()))
        return "the extents of the reduction vary within the kernel";
  DenseSet<Operation *> dependencies = getDependencies(reduce);
  DenseSet<Value> written;
  for (Operation &op : *reduce->getBlock()) {
    for (Access access : getAccesses(&op)) {
      if (access.isStore())
        written.insert(access.getBuffer());
      if (dependencies.contains(&op) && written.contains(access.getBuffer()))
        return "the reduction uses a buffer that its own nest stores to";
    }
    if (&op == reduce)
      break;
  }
  return "";
}

/// Computes `value` over `ivs` in a nest of its own, before that of `user`, and
/// has the latter load it from a scratch buffer.
static Member computeAhead(const Member &user, Role role, Value value,
                           ArrayRef<Value> ivs) {
  Location loc = value.getLoc();
  Value scratch = createScratch(user.nest->getParentOfType<LaunchOp>(), ivs,
                                value.getType(), loc);
  OpBuilder b(user.nest);
  Member ahead{
      ParallelOp::create(b, loc, llvm::map_to_vector(ivs, getMixedExtent)),
      user.source, role};
  LaunchRewriter::setLoopIndices(
      ahead.nest, llvm::map_to_vector(ivs, LaunchRewriter::getLoopIndex));
  ValueRange ownIvs = ahead.nest.getBody()->getArguments();
  IRMapping mapping;
  mapping.map(ivs, ownIvs);
  for (Value axis : user.axes)
    ahead.axes.push_back(mapping.lookupOrNull(axis));
  b.setInsertionPointToStart(ahead.nest.getBody());
  createStore(b, loc, cloneComputation(b, value, user.nest, mapping), scratch,
              toSubscripts(ownIvs));

  b.setInsertionPointAfterValue(value);
  value.replaceAllUsesWith(createLoad(b, loc, scratch, toSubscripts(ivs)));
  simplifyNests(user.nest);
  return ahead;
}

static StringRef findSplitConflict(const std::optional<Contraction> &match) {
  return match ? LaunchRewriter::findHoistingConflict(match->reduce)
               : "no parallel loop reuses an operand of the reduction";
}

FailureOr<Member> LaunchRewriter::separateEpilogue(Member &main,
                                                   Value &vectorLoop) {
  std::optional<Contraction> contraction = findContraction(main.nest);
  if (StringRef conflict = findSplitConflict(contraction); !conflict.empty())
    return emitError(main.source, Epilogue) << "must be false, as " << conflict;
  Member epilogue = main;
  epilogue.role = Epilogue;
  main = computeAhead(
      epilogue, Main, contraction->reduce,
      moveToEnd(epilogue.nest.getBody()->getArguments(), vectorLoop));
  if (vectorLoop)
    vectorLoop = main.nest.getBody()->getArguments().back();
  return epilogue;
}

LogicalResult LaunchRewriter::packOperands(const Member &main, Value vectorLoop,
                                           SmallVectorImpl<Member> &members) {
  auto roles =
      llvm::filter_to_vector<2>(std::array{PackLhs, PackRhs}, [&](Role role) {
        return *schedule.nests[main.source].roles[role].isPresent;
      });
  if (roles.empty())
    return success();
  ParallelOp nest = main.nest;
  std::optional<Contraction> contraction = findContraction(nest);
  if (StringRef conflict = findSplitConflict(contraction); !conflict.empty())
    return emitError(main.source, roles[0]) << "must be false, as " << conflict;

  Dependence dependence(nest);
  std::array<SmallVector<Value>, 2> ivs;
  for (Role role : roles)
    for (Block *body : {nest.getBody(), contraction->reduce.getBody()})
      for (Value iv : body->getArguments())
        if (dependence.of(contraction->factors[role]) & dependence.of(iv))
          ivs[role].push_back(iv);
  if (llvm::is_contained(ivs[PackLhs], vectorLoop))
    std::reverse(roles.begin(), roles.end());
  for (Role role : roles)
    members.push_back(computeAhead(main, role, contraction->factors[role],
                                   moveToEnd(ivs[role], vectorLoop)));
  return success();
}

//===----------------------------------------------------------------------===//
// lanes and unroll
//===----------------------------------------------------------------------===//

LogicalResult LaunchRewriter::applySteps(const Member &member) {
  const RoleSchedule &role = schedule.nests[member.source].roles[member.role];
  auto emitStepError = [&](int64_t index) {
    return emitError(member.source, member.role)
           << "lanes is " << formatIntegers(*role.lanes) << " and unroll is "
           << formatIntegers(*role.unroll) << ", but both must be 1 for loop "
           << index << ": ";
  };
  clearSteps(member.nest);
  for (const auto &[index, lanes, unroll] :
       llvm::enumerate(*role.lanes, *role.unroll)) {
    if (lanes == 1 && unroll == 1)
      continue;
    Value iv = findLoop(member.nest, index);
    if (!iv)
      return emitStepError(index) << "this part of the kernel lacks that loop";
    setStep(iv, {lanes, unroll});
  }
  if (std::optional<StepConflict> conflict = findStepConflict(member.nest))
    return emitStepError(getLoopIndex(conflict->iv)) << conflict->reason;
  return success();
}

LogicalResult LaunchRewriter::expand() {
  SmallVector<Member> members;
  SmallVector<Value> vectorLoops;
  for (auto [index, own] : llvm::enumerate(schedule.nests)) {
    Member main = prepareNest(index);
    Value vectorLoop;
    for (Value iv : main.nest.getBody()->getArguments())
      if ((*own.roles[Main].lanes)[getLoopIndex(iv)] > 1)
        vectorLoop = iv;
    if (*own.constantPanelWidth) {
      FailureOr<Value> columns = packConstant(main, vectorLoop);
      if (failed(columns))
        return failure();
      vectorLoop = *columns;
    }
    FailureOr<Member> epilogue = Member();
    if (*own.roles[Epilogue].isPresent)
      epilogue = separateEpilogue(main, vectorLoop);
    if (failed(epilogue) || failed(prepareDotProducts(main)) ||
        failed(packOperands(main, vectorLoop, members)))
      return failure();
    members.push_back(main);
    if (epilogue->nest)
      members.push_back(*epilogue);
    vectorLoops.push_back(vectorLoop);
  }

  FailureOr<ParallelOp> tiles = createTiles(members, vectorLoops);
  if (failed(tiles))
    return failure();
  if (*tiles && *schedule.usesThreads)
    (*tiles)->setDiscardableAttr(kThreadsAttr,
                                 UnitAttr::get(launch.getContext()));
  for (const Member &member : members)
    if (failed(applySteps(member)))
      return failure();
  for (const Member &member : members)
    if (member.role == Main &&
        *schedule.nests[member.source].dotProductLength > 1)
      createDotProducts(members, member);
  launch->walk(
      [](LoopOpInterface op) { op->removeDiscardableAttr(kLoopIndicesAttr); });
  // A launch with no `cpu.*` attribute would be scheduled again.
  if (!members.empty() && !isScheduled(launch))
    members[0].nest->setDiscardableAttr(
        kLanesAttr,
        DenseI64ArrayAttr::get(
            launch.getContext(),
            Integers(members[0].nest.getStaticExtents().size(), 1)));
  launch->removeDiscardableAttr(kScheduleAttrName);
  return success();
}
