#include "passes/gpu/codegen/KernelEmitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/gpu/Buffers.h"
#include "passes/gpu/codegen/Emitters.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

Buffer Buffer::getRowMajor(Value flat, ArrayRef<int64_t> shape) {
  Buffer buffer{flat, 0, Indices(shape), Indices(shape.size(), 1)};
  for (int i = static_cast<int>(shape.size()) - 1; i > 0; --i)
    buffer.strides[i - 1] = buffer.strides[i] * shape[i];
  return buffer;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

KernelEmitter KernelEmitter::nest(unsigned copies) {
  KernelEmitter inner(kernel);
  inner.parent = this;
  for (unsigned point = 0; point < getWidth(); ++point)
    inner.parentPoints.append(copies, point);
  return inner;
}

KernelEmitter KernelEmitter::nestPoint(unsigned point) {
  KernelEmitter inner = nest();
  inner.parentPoints = {point};
  inner.isUniform = isUniform;
  return inner;
}

template <typename T>
const T *KernelEmitter::find(DenseMap<Value, T> KernelEmitter::*map,
                             Value source) const {
  for (const KernelEmitter *emitter = this; emitter; emitter = emitter->parent)
    if (auto it = (emitter->*map).find(source); it != (emitter->*map).end())
      return &it->second;
  return nullptr;
}

/// The entry for each point, of a value that `find` finds.
template <typename T>
T KernelEmitter::lookup(DenseMap<Value, T> KernelEmitter::*map,
                        Value source) const {
  if (auto it = (this->*map).find(source); it != (this->*map).end())
    return it->second;
  T outer = parent->lookup(map, source), own;
  for (unsigned point : parentPoints)
    own.push_back(outer[point]);
  return own;
}

void KernelEmitter::bindIndex(Value source, const Indices &points) {
  indices[source] = points;
}

Indices KernelEmitter::evaluateExtents(ArrayRef<Axis> axes) {
  return llvm::map_to_vector<4>(getExtents(axes), [&](OpFoldResult extent) {
    auto value = dyn_cast<Value>(extent);
    return value && !kernel.isFromHost(value)
               ? substitute(IndexExpr::of(value))[0]
               : kernel.captureIndex(extent);
  });
}

IndexExpr KernelEmitter::count(ArrayRef<Axis> axes) {
  IndexExpr product = 1;
  for (const IndexExpr &extent : evaluateExtents(axes))
    product = kernel.multiply(product, extent);
  return product;
}

Indices KernelEmitter::getCoordinates(ArrayRef<Axis> axes,
                                      const IndexExpr &position) {
  Indices coordinates = kernel.delinearize(position, evaluateExtents(axes));
  for (auto [axis, coordinate] : llvm::zip(axes, coordinates))
    coordinate = axis.origin + coordinate;
  return coordinates;
}

void KernelEmitter::bindPoints(ArrayRef<Axis> axes,
                               ArrayRef<IndexExpr> positions) {
  Indices coordinates;
  for (auto [point, position] : llvm::enumerate(positions)) {
    if (point == 0 || position != positions[point - 1])
      coordinates = getCoordinates(axes, position);
    for (auto [axis, at] : llvm::zip(axes, coordinates))
      indices[axis.iv].push_back(at);
  }
}

void KernelEmitter::bindVector(ArrayRef<Axis> axes, const IndexExpr &first) {
  bindPoints(axes, getIndexRange(first, getWidth()));
}

void KernelEmitter::bindPoint(ArrayRef<Axis> axes, const IndexExpr &position) {
  bindPoints(axes, Indices(getWidth(), position));
}

Indices KernelEmitter::substitute(const IndexExpr &expr) {
  Indices sums(getWidth(), expr.getOffset());
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    Indices parts;
    if (!atom.value)
      parts = substitute(*atom.dividend);
    else if (find(&KernelEmitter::indices, atom.value))
      parts = lookup(&KernelEmitter::indices, atom.value);
    else
      parts = kernel::toSubscripts(get(atom.value));
    for (auto [sum, part] : llvm::zip(sums, parts)) {
      if (!atom.value)
        part = atom.isRemainder ? part.mod(atom.divisor)
                                : part.floorDiv(atom.divisor);
      sum = sum + part * coefficient;
    }
  }
  return sums;
}

/// Whether `value` is index arithmetic, which is emitted only where it is used.
static bool isSymbolic(Value value) {
  return value.getType().isIndex() && IndexExpr::of(value).getValue() != value;
}

Values KernelEmitter::get(Value source) {
  if (find(&KernelEmitter::values, source))
    return lookup(&KernelEmitter::values, source);
  if (find(&KernelEmitter::indices, source) || isSymbolic(source)) {
    Indices exprs = substitute(IndexExpr::of(source));
    Values points;
    for (auto [i, expr] : llvm::enumerate(exprs)) {
      size_t first = llvm::find(exprs, expr) - exprs.begin();
      points.push_back(first < i ? points[first] : kernel.materialize(expr));
    }
    return points;
  }
  if (kernel.isFromHost(source))
    return Values(getWidth(), kernel.capture(source));
  emit(source.getDefiningOp());
  return values.at(source);
}

void KernelEmitter::getCaptures(Operation *op) {
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    Value value = use->get();
    if (!isa<MemRefType, IndexType>(value.getType()))
      get(value);
  });
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

Buffer KernelEmitter::captureBuffer(Value source) {
  FlatView view = flatten(kernel.host, source);
  Buffer buffer;
  auto type = cast<MemRefType>(view.flat.getType());
  if (type.hasStaticShape()) {
    buffer.flat = kernel.capture(view.flat);
  } else {
    // A bare pointer needs a static type. An empty one claims no size, and the
    // kernel restores the true one.
    auto cast = view.flat.getDefiningOp<memref::ReinterpretCastOp>();
    Value base = kernel.capture(memref::ReinterpretCastOp::create(
        kernel.host, type.clone(ArrayRef<int64_t>{0}), cast.getSource(),
        /*offset=*/0, ArrayRef<int64_t>{0}, ArrayRef<int64_t>{1}));
    OpFoldResult size = kernel.capture(cast.getSizes()[0]);
    auto entry = OpBuilder::atBlockBegin(base.getParentBlock());
    buffer.flat = memref::ReinterpretCastOp::create(
        entry, source.getLoc(), type, base, entry.getIndexAttr(0), size,
        OpFoldResult(entry.getIndexAttr(1)));
  }
  if (!hasAlignedBase(source, GpuTargetInfo::accessBytes))
    kernel.markUnaligned(buffer.flat);
  auto capture = [&](OpFoldResult index) { return kernel.captureIndex(index); };
  buffer.offset = capture(view.offset);
  buffer.sizes = llvm::map_to_vector<4>(view.sizes, capture);
  buffer.strides = llvm::map_to_vector<4>(view.strides, capture);
  return buffer;
}

Buffer KernelEmitter::getBuffer(Value source) {
  if (const Buffer *known = find(&KernelEmitter::buffers, source))
    return *known;
  if (!kernel.isFromHost(source)) {
    emit(source.getDefiningOp());
    return buffers.at(source);
  }
  KernelEmitter *outermost = this;
  while (outermost->parent)
    outermost = outermost->parent;
  return outermost->buffers[source] = captureBuffer(source);
}

Indices KernelEmitter::getAddresses(const Buffer &buffer,
                                    ArrayRef<IndexExpr> subscripts) {
  Indices addresses(getWidth(), buffer.offset);
  for (auto [subscript, stride] : llvm::zip(subscripts, buffer.strides))
    for (auto [address, at] : llvm::zip(addresses, substitute(subscript)))
      address = address + kernel.multiply(at, stride);
  return addresses;
}

std::pair<Value, Indices> KernelEmitter::locate(kernel::Access access) {
  Buffer buffer = getBuffer(access.getBuffer());
  return {buffer.flat, getAddresses(buffer, access.getSubscripts())};
}

void KernelEmitter::emitAccess(Operation *op, Value memref,
                               ArrayRef<IndexExpr> subscripts, Value stored) {
  Buffer buffer = getBuffer(memref);
  Indices addresses = getAddresses(buffer, subscripts);
  if (stored) {
    Values points = get(stored);
    kernel.createIf(isUniform ? kernel.isLess(kernel.getThread(), 1) : Value(),
                    [&] { kernel.store(points, buffer.flat, addresses); });
  } else {
    bind(op->getResult(0), kernel.load(buffer.flat, addresses));
  }
  if (isUniform)
    kernel.barrier();
}

bool KernelEmitter::isSupportedView(Operation *op) {
  if (!isa<memref::SubViewOp, memref::CastOp, memref::ExpandShapeOp,
           memref::CollapseShapeOp>(op))
    return false;
  auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
  if (!type || !isa<MemRefType>(op->getOperand(0).getType()))
    return false;
  return isa<memref::SubViewOp, memref::CastOp>(op) ||
         (type.hasStaticShape() &&
          ShapedType::isStaticShape(type.getStridesAndOffset().first));
}

void KernelEmitter::emitView(Operation *op) {
  Buffer buffer = getBuffer(op->getOperand(0));
  if (auto subview = dyn_cast<memref::SubViewOp>(op)) {
    auto evaluate = [&](OpFoldResult mixed) {
      return substitute(IndexExpr::of(mixed))[0];
    };
    Buffer whole = std::exchange(buffer, {buffer.flat, buffer.offset, {}, {}});
    llvm::SmallBitVector dropped = subview.getDroppedDims();
    for (auto [i, stride] : llvm::enumerate(whole.strides)) {
      IndexExpr start = evaluate(subview.getMixedOffsets()[i]);
      buffer.offset = buffer.offset + kernel.multiply(start, stride);
      if (dropped[i])
        continue;
      buffer.sizes.push_back(evaluate(subview.getMixedSizes()[i]));
      buffer.strides.push_back(
          kernel.multiply(evaluate(subview.getMixedStrides()[i]), stride));
    }
  } else if (!isa<memref::CastOp>(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    buffer.sizes = Indices(type.getShape());
    buffer.strides = Indices(ArrayRef(type.getStridesAndOffset().first));
  }
  bind(op->getResult(0), buffer);
}

//===----------------------------------------------------------------------===//
// Loops, as one thread runs them
//===----------------------------------------------------------------------===//

Values KernelEmitter::emitLoops(
    kernel::LoopOpInterface op, unsigned depth, ValueRange inits,
    function_ref<Values(KernelEmitter &, ValueRange)> body) {
  if (depth == op.getIvs().size()) {
    KernelEmitter inner = nest();
    return body(inner, inits);
  }
  IndexExpr count = substitute(IndexExpr::of(op.getExtents()[depth]))[0];
  return kernel.createFor(
      count, inits, [&](const IndexExpr &i, ValueRange carried) {
        KernelEmitter inner = nest();
        inner.bindIndex(op.getIvs()[depth], Indices(getWidth(), i));
        return inner.emitLoops(op, depth + 1, carried, body);
      });
}

/// An accumulator of `kind` over `loop`, for each point of `emitter`.
static kernel::BlockedAccumulator
createAccumulator(KernelEmitter &emitter, kernel::LoopOpInterface loop,
                  vector::CombiningKind kind, Type type) {
  ImplicitLocOpBuilder &b = emitter.kernel.b;
  Axes axes = getAxes(loop);
  return {b, kind,
          Values(emitter.getWidth(),
                 kernel::buildNeutralElement(b, loop.getLoc(), kind, type)),
          isStatic(axes) ? countPoints(axes) : ShapedType::kDynamic};
}

/// The row-major index of the iteration of `loop` that `emitter` is in.
static Value getIteration(KernelEmitter &emitter,
                          kernel::LoopOpInterface loop) {
  IndexExpr iteration;
  for (const Axis &axis : getAxes(loop))
    iteration = emitter.kernel.multiply(iteration, emitter.count(axis)) +
                emitter.substitute(IndexExpr::of(axis.iv))[0];
  return emitter.kernel.materialize(iteration);
}

void KernelEmitter::emitReduce(kernel::ReduceOp op) {
  getCaptures(op);
  kernel::BlockedAccumulator accumulator =
      createAccumulator(*this, op, op.getKind(), op.getType());
  auto step = [&](KernelEmitter &inner, ValueRange state) {
    inner.emit(*op.getBody());
    return accumulator.update(
        state, [&] { return getIteration(inner, op); },
        [&](ValueRange partials) {
          return accumulator.combine(partials, inner.get(op.getYielded()));
        });
  };
  Values inits = accumulator.getInitialState(get(op.getInit()));
  bind(op, accumulator.getTotals(emitLoops(op, 0, inits, step)));
}

void KernelEmitter::emitSequence(kernel::SequenceOp op) {
  getCaptures(op);
  Values inits;
  SmallVector<kernel::BlockedAccumulator, 1> accumulators;
  for (auto prefix : op.getBody()->getOps<kernel::PrefixOp>()) {
    accumulators.push_back(
        createAccumulator(*this, op, prefix.getKind(), prefix.getType()));
    inits.append(accumulators.back().getInitialState());
  }
  emitLoops(op, 0, inits, [&](KernelEmitter &inner, ValueRange states) {
    Values next;
    ArrayRef<kernel::BlockedAccumulator> remaining = accumulators;
    for (Operation &nested : *op.getBody()) {
      auto prefix = dyn_cast<kernel::PrefixOp>(nested);
      if (!prefix) {
        inner.emit(&nested);
        continue;
      }
      const kernel::BlockedAccumulator &accumulator = remaining.consume_front();
      Values state = accumulator.update(
          states.slice(next.size(), accumulator.getStateSize()),
          [&] { return getIteration(inner, op); },
          [&](ValueRange partials) {
            return accumulator.combine(partials, inner.get(prefix.getValue()));
          });
      inner.bind(prefix, accumulator.getTotals(state));
      next.append(state);
    }
    return next;
  });
}

//===----------------------------------------------------------------------===//
// Other ops
//===----------------------------------------------------------------------===//

void KernelEmitter::emitIndexComparison(arith::CmpIOp op) {
  Indices lhs = substitute(IndexExpr::of(op.getLhs()));
  Indices rhs = substitute(IndexExpr::of(op.getRhs()));
  Values points;
  for (unsigned i = 0; i < getWidth(); ++i)
    points.push_back(i > 0 && lhs[i] == lhs[i - 1] && rhs[i] == rhs[i - 1]
                         ? points.back()
                         : kernel.compare(op.getPredicate(), lhs[i], rhs[i]));
  bind(op, points);
}

/// All points take the same branch, so they can stay together.
void KernelEmitter::emitUniformIf(scf::IfOp op, Value condition) {
  getCaptures(op);
  SmallVector<Type> types;
  for (Type type : op.getResultTypes())
    types.append(getWidth(), type);
  auto branch = scf::IfOp::create(kernel.b, types, condition,
                                  /*addThenBlock=*/true,
                                  /*addElseBlock=*/op.elseBlock() != nullptr);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    if (from.empty())
      continue;
    OpBuilder::InsertionGuard guard(kernel.b);
    kernel.b.setInsertionPointToEnd(&to.front());
    KernelEmitter inner = nest();
    inner.emit(from.front());
    Values yielded;
    for (Value value : from.front().getTerminator()->getOperands())
      yielded.append(inner.get(value));
    scf::YieldOp::create(kernel.b, yielded);
  }
  for (auto [i, result] : llvm::enumerate(op.getResults()))
    bind(result, branch.getResults().slice(i * getWidth(), getWidth()));
}

/// All points run the same iterations, so they can stay together.
void KernelEmitter::emitUniformFor(scf::ForOp op, ValueRange bounds) {
  getCaptures(op);
  auto getAll = [](KernelEmitter &emitter, ValueRange sources) {
    Values all;
    for (Value source : sources)
      all.append(emitter.get(source));
    return all;
  };
  auto bindAll = [](KernelEmitter &emitter, ValueRange sources,
                    ValueRange all) {
    for (auto [i, source] : llvm::enumerate(sources))
      emitter.bind(source,
                   all.slice(i * emitter.getWidth(), emitter.getWidth()));
  };
  auto loop = scf::ForOp::create(
      kernel.b, bounds[0], bounds[1], bounds[2],
      getAll(*this, op.getInitArgs()),
      [](OpBuilder &, Location, Value, ValueRange) {}, op.getUnsignedCmp());
  bindAll(*this, op.getResults(), loop.getResults());
  OpBuilder::InsertionGuard guard(kernel.b);
  kernel.b.setInsertionPointToEnd(loop.getBody());
  KernelEmitter inner = nest();
  inner.bind(op.getInductionVar(), Values(getWidth(), loop.getInductionVar()));
  bindAll(inner, op.getRegionIterArgs(), loop.getRegionIterArgs());
  inner.emit(*op.getBody());
  scf::YieldOp::create(kernel.b, getAll(inner, op.getYieldedValues()));
}

void KernelEmitter::emitRegions(Operation *op, Operation *clone) {
  OpBuilder::InsertionGuard guard(kernel.b);
  for (auto [from, to] : llvm::zip(op->getRegions(), clone->getRegions())) {
    if (from.empty())
      continue;
    KernelEmitter inner = nestPoint(0);
    Block *block = kernel.b.createBlock(&to);
    for (Value argument : from.getArguments())
      inner.bind(argument,
                 block->addArgument(argument.getType(), argument.getLoc()));
    inner.emit(from.front());
    inner.emitClones(from.front().getTerminator());
  }
}

void KernelEmitter::emitClones(Operation *op) {
  getCaptures(op);
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value value) { return get(value); });
  bool isShareable = op->getNumRegions() == 0 && isMemoryEffectFree(op);
  SmallVector<Operation *> clones;
  for (unsigned point = 0; point < getWidth(); ++point) {
    auto own = llvm::map_to_vector(
        operands, [&](const Values &points) { return points[point]; });
    auto *same = llvm::find_if(clones, [&](Operation *clone) {
      return isShareable && llvm::equal(clone->getOperands(), own);
    });
    Operation *clone = same == clones.end() ? nullptr : *same;
    if (!clone) {
      clone = kernel.b.cloneWithoutRegions(*op);
      clone->setOperands(own);
      if (op->getNumRegions() != 0)
        nestPoint(point).emitRegions(op, clone);
    }
    clones.push_back(clone);
    for (auto [from, to] : llvm::zip(op->getResults(), clone->getResults()))
      values[from].push_back(to);
  }
}

void KernelEmitter::emit(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      emit(&op);
}

void KernelEmitter::emit(Operation *op) {
  if (op->getNumResults() != 0) {
    Value result = op->getResult(0);
    if (find(&KernelEmitter::values, result) ||
        find(&KernelEmitter::buffers, result) || isSymbolic(result))
      return;
  }
  Location outer = kernel.b.getLoc();
  kernel.b.setLoc(op->getLoc());
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](kernel::LoadOp load) {
        emitAccess(op, load.getBuffer(), kernel::Access(load).getSubscripts(),
                   nullptr);
      })
      .Case([&](kernel::StoreOp store) {
        emitAccess(op, store.getBuffer(), kernel::Access(store).getSubscripts(),
                   store.getValue());
      })
      .Case([&](memref::LoadOp load) {
        emitAccess(op, load.getMemRef(),
                   kernel::toSubscripts(load.getIndices()), nullptr);
      })
      .Case([&](memref::StoreOp store) {
        emitAccess(op, store.getMemRef(),
                   kernel::toSubscripts(store.getIndices()), store.getValue());
      })
      .Case([&](memref::AllocaOp alloca) {
        MemRefType type = alloca.getType();
        // In uniform code, one buffer serves all threads.
        Value flat = isUniform ? kernel.allocateScratch(type.getElementType(),
                                                        type.getNumElements())
                               : kernel.allocatePrivate(type.getElementType(),
                                                        type.getNumElements());
        bind(alloca, Buffer::getRowMajor(flat, type.getShape()));
      })
      .Case([&](memref::DimOp dim) {
        IndexExpr size =
            getBuffer(dim.getSource()).sizes[*dim.getConstantIndex()];
        bind(dim, Values(getWidth(), kernel.materialize(size)));
      })
      .Case([&](arith::CmpIOp compare) {
        compare.getLhs().getType().isIndex() ? emitIndexComparison(compare)
                                             : emitClones(op);
      })
      .Case([&](kernel::ReduceOp reduce) { emitReduce(reduce); })
      .Case([&](kernel::SequenceOp sequence) { emitSequence(sequence); })
      .Case([&](kernel::LaunchOp launch) { emitLaunch(*this, launch); })
      .Case([&](scf::ForallOp forall) { emitThreadForall(*this, forall); })
      .Case([&](scf::IfOp branch) {
        Values conditions = get(branch.getCondition());
        if (getWidth() > 1 && llvm::all_equal(conditions))
          return emitUniformIf(branch, conditions[0]);
        emitClones(op);
      })
      .Case([&](scf::ForOp loop) {
        Values bounds;
        for (Value bound : op->getOperands().take_front(3))
          if (getWidth() > 1)
            if (Values points = get(bound); llvm::all_equal(points))
              bounds.push_back(points[0]);
        bounds.size() == 3 ? emitUniformFor(loop, bounds) : emitClones(op);
      })
      .Default([&](Operation *) {
        isSupportedView(op) ? emitView(op) : emitClones(op);
      });
  kernel.b.setLoc(outer);
}
