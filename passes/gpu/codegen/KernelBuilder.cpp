#include "passes/gpu/codegen/KernelBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

Indices simt::getIndexRange(const IndexExpr &first, int64_t length) {
  Indices indices;
  for (int64_t i = 0; i < length; ++i)
    indices.push_back(first + i);
  return indices;
}

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

KernelBuilder::KernelBuilder(Operation *root, const GpuTargetInfo &gpu,
                             int64_t threadCount)
    : gpu(gpu), b(root->getLoc(), root->getContext()),
      host(root->getLoc(), root), root(root), threadCount(threadCount) {
  function = gpu::GPUFuncOp::create(b, "kernel", b.getFunctionType({}, {}));
  b.setInsertionPointToStart(&function->front());
  // The bound also tells apart kernels that differ only in their thread count.
  if (threadCount > 1)
    thread = withRange(gpu::ThreadIdOp::create(b, gpu::Dimension::x,
                                               b.getIndexAttr(threadCount)),
                       threadCount);
}

ImplicitLocOpBuilder KernelBuilder::atEntry() {
  return ImplicitLocOpBuilder::atBlockBegin(root->getLoc(), &function->front());
}

OwningOpRef<gpu::GPUFuncOp> KernelBuilder::finish() {
  gpu::ReturnOp::create(b);
  gpu::GPUFuncOp kernel = *function;
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel->setAttr("llvm.bareptr", b.getUnitAttr());
  kernel.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({static_cast<int32_t>(threadCount), 1, 1}));
  if (countSharedBytes() > gpu.staticSharedBytes)
    moveToDynamicSharedMemory();
  for (unsigned i = 0; i < kernel.getNumWorkgroupAttributions(); ++i)
    kernel.setWorkgroupAttributionAttr(i, LLVM::LLVMDialect::getAlignAttrName(),
                                       b.getI64IntegerAttr(sharedAlignment));

  IRRewriter rewriter(b.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
  kernel::eraseDeadCode(kernel);
  return std::move(function);
}

bool KernelBuilder::isFromHost(Value value) const {
  return !root->isAncestor(value.getParentRegion()->getParentOp());
}

Value KernelBuilder::capture(Value value) {
  if (Value known = captured.lookup(value))
    return known;
  Operation *producer = value.getDefiningOp();
  if (producer && producer->hasTrait<OpTrait::ConstantLike>())
    return captured[value] = atEntry().clone(*producer)->getResult(0);
  // Every argument fits in 8 bytes, which is all that Vulkan's launch copies.
  if (isa<ComplexType>(value.getType())) {
    Value real = capture(complex::ReOp::create(host, value));
    Value imaginary = capture(complex::ImOp::create(host, value));
    ImplicitLocOpBuilder entry = atEntry();
    return captured[value] = complex::CreateOp::create(entry, value.getType(),
                                                       real, imaginary);
  }
  Value argument = function->front().insertArgument(
      operands.size(), value.getType(), value.getLoc());
  operands.push_back(value);
  function->setFunctionType(
      b.getFunctionType(ValueRange(operands).getTypes(), {}));
  return captured[value] = argument;
}

IndexExpr KernelBuilder::captureIndex(OpFoldResult index) {
  auto value = dyn_cast<Value>(index);
  return IndexExpr::of(value ? capture(value) : index);
}

OpFoldResult KernelBuilder::countUnits(ArrayRef<OpFoldResult> extents,
                                       int64_t perUnit) {
  auto [known, unknown] = decomposeMixedValues(extents);
  llvm::erase(known, ShapedType::kDynamic);
  int64_t factor = llvm::product_of(known);
  if (unknown.empty())
    return host.getIndexAttr(llvm::divideCeilSigned(factor, perUnit));
  Value zero = arith::ConstantIndexOp::create(host, 0);
  Value count = arith::ConstantIndexOp::create(host, factor);
  for (Value extent : unknown)
    count = host.createOrFold<arith::MulIOp>(
        count, host.createOrFold<arith::MaxSIOp>(extent, zero));
  return host.createOrFold<arith::CeilDivUIOp>(
      count, arith::ConstantIndexOp::create(host, perUnit));
}

void KernelBuilder::forEachUnit(OpFoldResult count,
                                function_ref<void(IndexExpr)> body) {
  std::optional<int64_t> known = getConstantIntValue(count);
  if (known && isInWorkgroup())
    return createFor(*known, body);
  if (known == 1 && !firstWorkgroup) {
    gridSize = count;
    return body(0);
  }
  OpBuilder::InsertionGuard guard(b);
  Value workgroup = gpu::BlockIdOp::create(b, gpu::Dimension::x);
  if (firstWorkgroup) {
    workgroup =
        arith::SubIOp::create(b, workgroup, materialize(*firstWorkgroup));
    Value isOwn =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ult, workgroup,
                              materialize(std::min(*known, maxWorkgroups)));
    b.setInsertionPoint(scf::IfOp::create(b, isOwn, /*withElseRegion=*/false)
                            .thenBlock()
                            ->getTerminator());
  }
  if (known && *known <= maxWorkgroups) {
    gridSize = count;
    return body(known == 1 ? 0 : withRange(workgroup, *known));
  }
  Value total = getValueOrCreateConstantIndexOp(host, host.getLoc(), count);
  gridSize = getAsOpFoldResult(host.createOrFold<arith::MinSIOp>(
      total, arith::ConstantIndexOp::create(host, maxWorkgroups)));
  auto units = scf::ForOp::create(b, workgroup, capture(total),
                                  materialize(maxWorkgroups));
  b.setInsertionPoint(units.getBody()->getTerminator());
  body(known ? withRange(units.getInductionVar(), *known)
             : IndexExpr::of(units.getInductionVar()));
}

void KernelBuilder::divideGrid(size_t count, function_ref<void(size_t)> job) {
  firstWorkgroup = 0;
  maxWorkgroups /= count;
  for (size_t i = 0; i < count; ++i) {
    job(i);
    if (OpFoldResult own = std::exchange(gridSize, nullptr))
      *firstWorkgroup += *getConstantIntValue(own);
  }
  if (*firstWorkgroup != 0)
    gridSize = b.getIndexAttr(*firstWorkgroup);
}

void KernelBuilder::forEachTile(ArrayRef<OpFoldResult> counts,
                                function_ref<void(Indices)> body) {
  forEachUnit(countUnits(counts), [&](const IndexExpr &unit) {
    body(delinearize(unit, llvm::map_to_vector(counts, [&](OpFoldResult count) {
                       return captureIndex(count);
                     })));
  });
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

IndexExpr KernelBuilder::withRange(Value value, int64_t extent) {
  OpBuilder detached(b.getContext());
  rangeLoops.emplace_back(kernel::SequenceOp::create(
      detached, b.getLoc(), OpFoldResult(b.getIndexAttr(extent))));
  Value name = rangeLoops.back()->getBody()->getArgument(0);
  namedValues[name] = value;
  return IndexExpr::of(name);
}

/// GPUs compute in 32 bits, so that width is used wherever it is enough.
Type KernelBuilder::getTypeFor(const IndexExpr &expr) {
  std::optional<IndexExpr::Range> range = expr.getRange();
  if (range && llvm::isInt<32>(range->low) && llvm::isInt<32>(range->high))
    return b.getI32Type();
  return b.getIndexType();
}

static Value createConstant(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  if (!type.isIndex())
    value = static_cast<int32_t>(value);
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
}

static Value castIndex(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return arith::IndexCastOp::create(b, type, value);
}

Value KernelBuilder::materialize(const IndexExpr::Atom &atom, Type type) {
  if (atom.value)
    return castIndex(b, namedValues.lookup_or(atom.value, atom.value), type);
  Type inner = llvm::isInt<32>(atom.divisor) ? getTypeFor(*atom.dividend)
                                             : b.getIndexType();
  Value dividend = materialize(*atom.dividend, inner);
  Value divisor = createConstant(b, inner, atom.divisor);
  std::optional<IndexExpr::Range> range = atom.dividend->getRange();
  if (range && range->low >= 0) {
    if (atom.isRemainder)
      return castIndex(b, arith::RemUIOp::create(b, dividend, divisor), type);
    return castIndex(b, arith::DivUIOp::create(b, dividend, divisor), type);
  }
  Value result = arith::FloorDivSIOp::create(b, dividend, divisor);
  if (atom.isRemainder)
    result = arith::SubIOp::create(b, dividend,
                                   arith::MulIOp::create(b, result, divisor));
  return castIndex(b, result, type);
}

Value KernelBuilder::materialize(const IndexExpr &expr, Type type) {
  Value sum;
  auto add = [&](Value part) {
    sum = sum ? arith::AddIOp::create(b, sum, part) : part;
  };
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    Value part = materialize(atom, type);
    if (coefficient != 1)
      part =
          arith::MulIOp::create(b, part, createConstant(b, type, coefficient));
    add(part);
  }
  if (!sum || expr.getOffset() != 0)
    add(createConstant(b, type, expr.getOffset()));
  return sum;
}

Value KernelBuilder::materialize(const IndexExpr &expr) {
  Type type = expr.getConstant() ? b.getIndexType() : getTypeFor(expr);
  return castIndex(b, materialize(expr, type), b.getIndexType());
}

/// Adds the constant last, where it can become the instruction's immediate.
Value KernelBuilder::materializeAddress(const IndexExpr &address) {
  IndexExpr varying = address - address.getOffset();
  std::optional<IndexExpr::Range> range = varying.getRange();
  if (address.getConstant() || !range || range->low < 0 ||
      !llvm::isInt<32>(range->high))
    return materialize(address);
  Value index = arith::IndexCastUIOp::create(
      b, b.getIndexType(), materialize(varying, b.getI32Type()));
  if (address.getOffset() == 0)
    return index;
  return arith::AddIOp::create(b, index, materialize(address.getOffset()));
}

IndexExpr KernelBuilder::multiply(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (std::optional<int64_t> factor = rhs.getConstant())
    return lhs * *factor;
  if (std::optional<int64_t> factor = lhs.getConstant())
    return rhs * *factor;
  Value left = materialize(lhs), right = materialize(rhs);
  return IndexExpr::of(arith::MulIOp::create(b, left, right).getResult());
}

Indices KernelBuilder::delinearize(IndexExpr position,
                                   ArrayRef<IndexExpr> extents) {
  Indices coordinates(extents.size());
  // The outermost dimension that is not 1 takes what is left, undivided.
  while (!extents.empty() && extents.front() == 1)
    extents = extents.drop_front();
  IndexExpr *coordinate = coordinates.end();
  for (; extents.size() > 1; extents = extents.drop_back()) {
    if (std::optional<int64_t> known = extents.back().getConstant()) {
      *--coordinate = position.mod(std::max<int64_t>(*known, 1));
      position = position.floorDiv(std::max<int64_t>(*known, 1));
      continue;
    }
    Value rest = materialize(position), extent = materialize(extents.back());
    *--coordinate =
        IndexExpr::of(Value(arith::RemUIOp::create(b, rest, extent)));
    position = IndexExpr::of(Value(arith::DivUIOp::create(b, rest, extent)));
  }
  if (!extents.empty())
    *--coordinate = position;
  return coordinates;
}

IndexExpr KernelBuilder::clamp(const IndexExpr &expr, const IndexExpr &limit) {
  if (!limit.getConstant()) {
    Value value = materialize(expr), last = materialize(limit - 1);
    return IndexExpr::of(Value(arith::MinUIOp::create(b, value, last)));
  }
  int64_t extent = *limit.getConstant();
  std::optional<IndexExpr::Range> range = expr.getRange();
  if (range && range->high < extent)
    return expr;
  if (extent == 1 || expr.getConstant())
    return extent - 1;
  Type type = getTypeFor(expr);
  Value value = materialize(expr, type);
  return withRange(
      arith::MinUIOp::create(b, value, createConstant(b, type, extent - 1)),
      extent);
}

Value KernelBuilder::isLess(const IndexExpr &lhs, const IndexExpr &rhs) {
  if (auto range = (lhs - rhs).getRange(); range && range->high < 0)
    return nullptr;
  return compare(arith::CmpIPredicate::slt, lhs, rhs);
}

Value KernelBuilder::compare(arith::CmpIPredicate predicate,
                             const IndexExpr &lhs, const IndexExpr &rhs) {
  Type type = getTypeFor(rhs).isIndex() ? b.getIndexType() : getTypeFor(lhs);
  Value left = materialize(lhs, type), right = materialize(rhs, type);
  return arith::CmpIOp::create(b, predicate, left, right);
}

Value KernelBuilder::createAnd(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return arith::AndIOp::create(b, lhs, rhs);
}

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

void KernelBuilder::createIf(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(b, condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(branch.thenBlock()->getTerminator());
  body();
}

Values KernelBuilder::createIf(Value condition, function_ref<Values()> body,
                               ValueRange otherwise) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(b, otherwise.getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, body());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, otherwise);
  return branch.getResults();
}

Values
KernelBuilder::createFor(const IndexExpr &count, ValueRange inits,
                         function_ref<Values(IndexExpr, ValueRange)> body) {
  std::optional<int64_t> known = count.getConstant();
  if (known == 0)
    return inits;
  if (known == 1)
    return body(0, inits);
  Type type = known ? getTypeFor(count) : b.getIndexType();
  Value zero = createConstant(b, type, 0), one = createConstant(b, type, 1);
  auto op = scf::ForOp::create(b, zero, materialize(count, type), one, inits,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(op.getBody());
  Value iv = op.getInductionVar();
  scf::YieldOp::create(b,
                       body(known ? withRange(iv, *known) : IndexExpr::of(iv),
                            op.getRegionIterArgs()));
  return op.getResults();
}

void KernelBuilder::createFor(const IndexExpr &count,
                              function_ref<void(IndexExpr)> body) {
  createFor(count, {}, [&](const IndexExpr &step, ValueRange) {
    body(step);
    return Values();
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

int64_t KernelBuilder::getVectorLength(Value buffer,
                                       ArrayRef<IndexExpr> addresses) const {
  Type element = getElementTypeOrSelf(buffer);
  if (!gpu.hasVectorAccesses || unaligned.contains(buffer) ||
      !canJoinAccesses(element))
    return 1;
  int64_t limit = std::min<int64_t>(
      addresses.size(), GpuTargetInfo::accessBytes / getElementBytes(element));
  int64_t length = 1;
  while (length < limit && addresses[length] == addresses[0] + length)
    ++length;
  length = llvm::bit_floor<uint64_t>(length);
  while (length > 1 && addresses[0].mod(length).getConstant() != 0)
    length /= 2;
  return length;
}

Values KernelBuilder::load(Value buffer, ArrayRef<IndexExpr> addresses) {
  Type element = getElementTypeOrSelf(buffer);
  Values values;
  while (values.size() < addresses.size()) {
    ArrayRef<IndexExpr> rest = addresses.drop_front(values.size());
    size_t first = llvm::find(addresses, rest[0]) - addresses.begin();
    if (first < values.size()) {
      values.push_back(Value(values[first]));
      continue;
    }
    Value index = materializeAddress(rest[0]);
    int64_t length = getVectorLength(buffer, rest);
    if (length == 1) {
      values.push_back(memref::LoadOp::create(b, buffer, index));
      continue;
    }
    auto wide = vector::LoadOp::create(b, VectorType::get(length, element),
                                       buffer, index);
    wide.setAlignment(length * getElementBytes(element));
    for (int64_t i = 0; i < length; ++i)
      values.push_back(vector::ExtractOp::create(b, wide, i));
  }
  return values;
}

void KernelBuilder::store(ValueRange values, Value buffer,
                          ArrayRef<IndexExpr> addresses) {
  Type element = getElementTypeOrSelf(buffer);
  while (!values.empty()) {
    Value index = materializeAddress(addresses[0]);
    int64_t length = getVectorLength(buffer, addresses);
    if (length == 1) {
      memref::StoreOp::create(b, values[0], buffer, index);
    } else {
      Value wide = vector::FromElementsOp::create(
          b, VectorType::get(length, element), values.take_front(length));
      vector::StoreOp::create(b, wide, buffer, index)
          .setAlignment(length * getElementBytes(element));
    }
    values = values.drop_front(length);
    addresses = addresses.drop_front(length);
  }
}

static MemRefType getBufferType(Type element, int64_t count,
                                gpu::AddressSpace space) {
  return MemRefType::get(
      std::max<int64_t>(count, 1), element, MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(element.getContext(), space));
}

static int64_t getLength(Value buffer) {
  return cast<MemRefType>(buffer.getType()).getNumElements();
}

/// Takes the free buffer of `element`s with the least rank, or adds a buffer.
Value KernelBuilder::reuseSharedMemory(SmallVectorImpl<Value> &freeList,
                                       Type element, int64_t count,
                                       function_ref<int64_t(Value)> getRank) {
  MemRefType type = getBufferType(element, count, gpu::AddressSpace::Workgroup);
  Value *best = nullptr;
  for (Value &candidate : freeList)
    if (getElementTypeOrSelf(candidate) == element &&
        (!best || getRank(candidate) < getRank(*best)))
      best = &candidate;
  if (!best)
    return function->addWorkgroupAttribution(type, b.getLoc());
  Value shared = *best;
  freeList.erase(best);
  if (getLength(shared) < count)
    shared.setType(type);
  return shared;
}

Value KernelBuilder::allocateSharedMemory(Type element, int64_t count) {
  return reuseSharedMemory(sharedFreeList, element, count, [](Value buffer) {
    return cast<BlockArgument>(buffer).getArgNumber();
  });
}

Value KernelBuilder::allocateScratch(Type element, int64_t count) {
  return reuseSharedMemory(scratchFreeList, element, count, [&](Value buffer) {
    return std::abs(getLength(buffer) - count);
  });
}

static int64_t countAlignedBytes(Value buffer, int64_t alignment) {
  return llvm::alignTo(getLength(buffer) *
                           getElementBytes(getElementTypeOrSelf(buffer)),
                       alignment);
}

int64_t KernelBuilder::countSharedBytes() const {
  int64_t bytes = 0;
  for (Value buffer : function.get().getWorkgroupAttributions())
    bytes += countAlignedBytes(buffer, sharedAlignment);
  return bytes;
}

void KernelBuilder::moveToDynamicSharedMemory() {
  ImplicitLocOpBuilder entry = atEntry();
  Value bytes = gpu::DynamicSharedMemoryOp::create(
      entry, getBufferType(b.getI8Type(), 1, gpu::AddressSpace::Workgroup)
                 .clone(ArrayRef(ShapedType::kDynamic)));
  for (Value buffer : function->getWorkgroupAttributions()) {
    Value offset = arith::ConstantIndexOp::create(entry, dynamicSharedBytes);
    buffer.replaceAllUsesWith(memref::ViewOp::create(
        entry, buffer.getType(), bytes, offset, ValueRange()));
    dynamicSharedBytes += countAlignedBytes(buffer, sharedAlignment);
  }
  function->front().eraseArguments(operands.size(),
                                   function->getNumWorkgroupAttributions());
  function.get()->removeAttr(function->getNumWorkgroupAttributionsAttrName());
}

Value KernelBuilder::allocatePrivate(Type element, int64_t count) {
  ImplicitLocOpBuilder entry = atEntry();
  return memref::AllocaOp::create(
      entry, getBufferType(element, count, gpu::AddressSpace::Private),
      b.getI64IntegerAttr(GpuTargetInfo::accessBytes));
}

void KernelBuilder::barrier() {
  Block *block = b.getInsertionBlock();
  bool followsBarrier = b.getInsertionPoint() != block->begin() &&
                        isa<gpu::BarrierOp>(*std::prev(b.getInsertionPoint()));
  if (threadCount > 1 && !followsBarrier)
    gpu::BarrierOp::create(b);
}

/// Moves a value in 32-bit pieces, which is all that some vendors can shuffle.
Value KernelBuilder::shuffle(Value value, int64_t distance) {
  Type type = value.getType(), word = b.getI32Type();
  unsigned width = type.getIntOrFloatBitWidth();
  if (width == 32)
    return gpu::ShuffleOp::create(b, value, distance, gpu.subgroupSize,
                                  gpu::ShuffleMode::XOR)
        .getShuffleResult();
  if (isa<FloatType>(type)) {
    Value bits = arith::BitcastOp::create(b, b.getIntegerType(width), value);
    return arith::BitcastOp::create(b, type, shuffle(bits, distance));
  }
  if (width < 32) {
    Value wide = arith::ExtUIOp::create(b, word, value);
    return arith::TruncIOp::create(b, type, shuffle(wide, distance));
  }
  auto shuffleLowWord = [&](Value bits) -> Value {
    Value piece = arith::TruncIOp::create(b, word, bits);
    return arith::ExtUIOp::create(b, type, shuffle(piece, distance));
  };
  Value shift = createConstant(b, type, 32);
  Value low = shuffleLowWord(value);
  Value high = shuffleLowWord(arith::ShRUIOp::create(b, value, shift));
  return arith::OrIOp::create(b, low, arith::ShLIOp::create(b, high, shift));
}

Value KernelBuilder::exchange(Value value, int64_t distance) {
  if (distance < gpu.subgroupSize)
    return shuffle(value, distance);
  Value shared = allocateSharedMemory(value.getType(), threadCount);
  store(value, shared, thread);
  barrier();
  IndexExpr bit = thread.floorDiv(distance).mod(2);
  Value other = load(shared, thread + distance - bit * (2 * distance))[0];
  barrier();
  deallocateSharedMemory(shared);
  return other;
}
