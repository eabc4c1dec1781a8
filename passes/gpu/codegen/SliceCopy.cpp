#include "passes/gpu/codegen/SliceCopy.h"

#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

#include <numeric>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

SliceCopy::SliceCopy(KernelEmitter &emitter, Value operand, bool isDepthMinor,
                     int64_t width, const SharedSlice &slice, const Tile &outer,
                     const Tile &depth, const SliceCopyOptions &options)
    : k(emitter.kernel), operand(operand), isDepthMinor(isDepthMinor),
      width(width), slice(slice), depth(depth),
      usesBufferLoads(options.usesBufferLoads) {
  int64_t threads =
      options.threadCount ? options.threadCount : k.getThreadCount();
  IndexExpr thread = options.threadCount ? options.thread : k.getThread();
  std::optional<GuardedLoad> guarded = GuardedLoad::match(operand);
  int64_t vectorCount = slice.lineCount * slice.lineLength / width;
  if (isTransposing())
    vectorsPerPatch = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(vectorCount / threads, 1, slice.getChunkLength()));
  Block *block = operand.getParentBlock();
  auto loads = llvm::filter_to_vector(
      Slice(operand, block->getParentOp()).ops, [&](Operation *op) {
        return isa<kernel::LoadOp, scf::IfOp>(op) && op->getBlock() == block;
      });

  // In a small slice, some patches lie past the end.
  for (int64_t done = 0; done * vectorsPerPatch < vectorCount;
       done += threads) {
    Patch &patch = patches.emplace_back(locatePatch(thread + done));
    for (int64_t i = 0; i < vectorsPerPatch; ++i) {
      if (std::optional<Vector> vector =
              guarded ? startGuardedLoad(emitter, *guarded, outer, patch, i)
                      : std::nullopt) {
        patch.vectors.push_back(std::move(*vector));
        continue;
      }
      KernelEmitter &points =
          patch.vectors.emplace_back().points.emplace(emitter.nest(width));
      outer.bindClamped(points, patch.outerOffset, !isDepthMinor);
      depth.bindClamped(points, patch.depthOffset + i, isDepthMinor);
      for (Operation *load : loads)
        points.emit(load);
    }
  }
}

SliceCopy::Patch SliceCopy::locatePatch(const IndexExpr &index) const {
  if (!isTransposing()) {
    IndexExpr line = index.floorDiv(slice.lineLength / width);
    IndexExpr first = index.mod(slice.lineLength / width) * width;
    if (isDepthMinor)
      return {slice.getOffset(line), first, line, first};
    return {first, line, line, first};
  }
  // Adjacent lanes load a cache line, and then those that follow fill up the
  // chunks of shared memory that these have begun.
  constexpr int64_t kCacheLineBytes = 64;
  int64_t rowLength = slice.lineCount / width;
  int64_t run = std::gcd(
      rowLength, std::max(countBankChunks(k.gpu),
                          kCacheLineBytes / (width * slice.elementBytes)));
  int64_t partCount = slice.getChunkLength() / vectorsPerPatch;
  IndexExpr rest = index.floorDiv(run * partCount);
  IndexExpr offset = (rest.mod(rowLength / run) * run + index.mod(run)) * width;
  IndexExpr first = (rest.floorDiv(rowLength / run) * partCount +
                     index.floorDiv(run).mod(partCount)) *
                    vectorsPerPatch;
  return {offset, first, slice.getLine(offset), first};
}

/// Sums the terms that stay the same from slice to slice by themselves, so that
/// they can leave the loop. The others are the same in most vectors.
Value SliceCopy::materializeSourceAddress(const IndexExpr &address) const {
  IndexExpr varying;
  for (const auto &[atom, coefficient] : address.getTerms()) {
    IndexExpr term = atom.value         ? IndexExpr::of(atom.value)
                     : atom.isRemainder ? atom.dividend->mod(atom.divisor)
                                        : atom.dividend->floorDiv(atom.divisor);
    bool isVarying = false;
    term.forEachValue(
        [&](Value value) { isVarying |= depth.dependsOn(value); });
    if (isVarying)
      varying = varying + term * coefficient;
  }
  // An address that is used is not negative. In 32 bits, its parts may wrap.
  std::optional<IndexExpr::Range> range = address.getRange();
  IndexExpr invariant = address - varying;
  if (!range || !llvm::isInt<32>(range->high) || varying == 0)
    return k.materializeAddress(address);
  int64_t offset = invariant.getOffset();
  range = (address - offset).getRange();
  if (range->low < 0 || !llvm::isInt<32>(range->high))
    offset = 0;
  Value first = k.materialize(invariant - offset, k.b.getI32Type());
  Value second = k.materialize(varying, k.b.getI32Type());
  Value sum = arith::IndexCastUIOp::create(
      k.b, k.b.getIndexType(), arith::AddIOp::create(k.b, first, second));
  return k.b.createOrFold<arith::AddIOp>(sum, k.materialize(offset));
}

/// Gives zeros unless `isValid` holds or is null.
static Value createBufferLoad(KernelBuilder &k, Type type, Value source,
                              Value address, Value isValid) {
  Value index = arith::IndexCastUIOp::create(k.b, k.b.getI32Type(), address);
  if (isValid) {
    int64_t outOfBounds =
        INT32_MAX / getElementBytes(getElementTypeOrSelf(type)) / 16 * 16;
    index = arith::SelectOp::create(
        k.b, isValid, index, k.materialize(outOfBounds, k.b.getI32Type()));
  }
  return amdgpu::RawBufferLoadOp::create(k.b, type, source, index,
                                         /*boundsCheck=*/true, nullptr,
                                         nullptr);
}

/// The conjunction of `pending`, if it is the same at all points. Two bounds on
/// one index become one unsigned comparison.
static std::optional<Value> emitConditions(KernelEmitter &points,
                                           SmallVector<Value, 1> pending) {
  KernelBuilder &k = points.kernel;
  Value conjunction;
  // Each must not be negative.
  Indices margins;
  while (!pending.empty()) {
    Value condition = pending.pop_back_val();
    auto comparison = condition.getDefiningOp<arith::CmpIOp>();
    if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
      llvm::append_range(pending, both.getOperands());
    } else if (comparison && comparison.getLhs().getType().isIndex() &&
               comparison.getPredicate() == arith::CmpIPredicate::sge) {
      Indices own = points.substitute(IndexExpr::of(comparison.getLhs()) -
                                      IndexExpr::of(comparison.getRhs()));
      if (!llvm::all_equal(own))
        return std::nullopt;
      margins.push_back(own[0]);
    } else {
      Values own = points.get(condition);
      if (!llvm::all_equal(own))
        return std::nullopt;
      conjunction = k.createAnd(conjunction, own[0]);
    }
  }
  while (!margins.empty()) {
    IndexExpr margin = margins.pop_back_val();
    IndexExpr *opposite = llvm::find_if(margins, [&](const IndexExpr &other) {
      return (margin + other).getConstant() >= 0;
    });
    bool isPair = opposite != margins.end();
    conjunction =
        k.createAnd(conjunction, isPair ? k.compare(arith::CmpIPredicate::ule,
                                                    margin, margin + *opposite)
                                        : k.isLess(-1, margin));
    if (isPair)
      margins.erase(opposite);
  }
  return conjunction;
}

std::optional<SliceCopy::Vector>
SliceCopy::startGuardedLoad(KernelEmitter &emitter, const GuardedLoad &guarded,
                            const Tile &outer, const Patch &patch,
                            int64_t index) {
  constexpr int64_t kMaxBufferBytes = INT32_MAX - 256;
  KernelEmitter points = emitter.nest(width);
  IndexExpr depthOffset = patch.depthOffset + index;
  outer.bindClamped(points, patch.outerOffset, !isDepthMinor);
  if (guarded.isSpeculatable)
    depth.bindVector(points, depthOffset, isDepthMinor);
  else
    depth.bindClamped(points, depthOffset, isDepthMinor);
  Vector vector;
  vector.isValid = depth.contains(depthOffset);
  std::optional<Value> isInside = emitConditions(points, guarded.conditions);
  if (!isInside)
    return std::nullopt;
  vector.isValid = k.createAnd(vector.isValid, *isInside);
  auto [source, addresses] = points.locate(guarded.load);
  auto sourceType = cast<MemRefType>(source.getType());
  // An invalid vector may read the start of the buffer, which must exist. It
  // does if only the depth can be out of bounds.
  if (sourceType.getMemorySpace() ||
      !canJoinAccesses(sourceType.getElementType()) ||
      k.getVectorLength(source, addresses) != width ||
      (sourceType.hasStaticShape() ? sourceType.getNumElements() < width
                                   : !guarded.conditions.empty()))
    return std::nullopt;

  Type type = sourceType.getElementType();
  int64_t elementBytes = getElementBytes(type);
  if (width > 1)
    type = VectorType::get(width, type);
  Value address = materializeSourceAddress(addresses[0]);
  if (usesBufferLoads && sourceType.hasStaticShape() &&
      sourceType.getNumElements() * elementBytes <= kMaxBufferBytes) {
    vector.load = createBufferLoad(k, type, source, address,
                                   std::exchange(vector.isValid, nullptr));
    return vector;
  }
  if (width * elementBytes >= 4) {
    vector.source = source;
    vector.address = address;
  }
  auto createLoad = [&](Value index) -> Values {
    if (width == 1)
      return {memref::LoadOp::create(k.b, source, index)};
    auto load =
        vector::LoadOp::create(k.b, cast<VectorType>(type), source, index);
    load.setAlignment(width * elementBytes);
    return {load};
  };
  // NVIDIA predicates a load in a branch, and so needs no selects.
  if (k.gpu.hasAsyncCopies) {
    Value zeros = arith::ConstantOp::create(k.b, k.b.getZeroAttr(type));
    vector.load = k.createIf(
        vector.isValid, [&] { return createLoad(address); }, zeros)[0];
    return vector;
  }
  if (vector.isValid)
    address =
        arith::SelectOp::create(k.b, vector.isValid, address, k.materialize(0));
  vector.load = createLoad(address)[0];
  return vector;
}

static Value selectOrZero(KernelBuilder &k, Value condition, Value value) {
  if (!condition)
    return value;
  Value zero = arith::ConstantOp::create(k.b, k.b.getZeroAttr(value.getType()));
  return arith::SelectOp::create(k.b, condition, value, zero);
}

static Value convertElement(KernelBuilder &k, Value value, Type type) {
  if (value.getType() == type)
    return value;
  bool isWider =
      type.getIntOrFloatBitWidth() > value.getType().getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return isWider ? k.b.createOrFold<arith::ExtFOp>(type, value)
                   : k.b.createOrFold<arith::TruncFOp>(type, value);
  return isWider ? k.b.createOrFold<arith::ExtSIOp>(type, value)
                 : k.b.createOrFold<arith::TruncIOp>(type, value);
}

Values SliceCopy::computeVector(Vector &vector, Type type) {
  Values values;
  if (vector.points) {
    for (Value value : vector.points->get(operand))
      values.push_back(
          selectOrZero(k, vector.isValid, convertElement(k, value, type)));
    return values;
  }
  Value loaded = vector.load.getDefiningOp<scf::IfOp>()
                     ? vector.load
                     : selectOrZero(k, vector.isValid, vector.load);
  for (int64_t i = 0; i < width; ++i) {
    Value value =
        width == 1 ? loaded : vector::ExtractOp::create(k.b, loaded, i);
    if (value.getType() != type)
      value = convertElement(k, value, operand.getType());
    values.push_back(convertElement(k, value, type));
  }
  return values;
}

void SliceCopy::storePatch(Patch &patch, Value buffer, bool isAsync) {
  Type type = getElementTypeOrSelf(buffer);
  if (const Vector &vector = patch.vectors[0];
      isAsync && !isTransposing() && vector.source &&
      getElementTypeOrSelf(vector.source) == type) {
    // It reads nothing of an invalid vector, and stores zeros.
    Value sourceLength;
    if (vector.isValid)
      sourceLength = selectOrZero(k, vector.isValid, k.materialize(width));
    Value target = k.materializeAddress(
        slice.getAddresses(k, patch.line, patch.first, 1)[0]);
    bool bypassesL1 = width * slice.elementBytes == GpuTargetInfo::accessBytes;
    nvgpu::DeviceAsyncCopyOp::create(
        k.b, k.b.getType<nvgpu::DeviceAsyncTokenType>(), buffer, target,
        vector.source, vector.address, k.b.getIndexAttr(width), sourceLength,
        bypassesL1 ? k.b.getUnitAttr() : nullptr);
    return;
  }
  SmallVector<Values> lines(isTransposing() ? width : 1);
  for (auto [i, vector] : llvm::enumerate(patch.vectors)) {
    if (vector.points)
      vector.isValid = depth.contains(patch.depthOffset + i);
    for (auto [j, value] : llvm::enumerate(computeVector(vector, type)))
      lines[isTransposing() ? j : 0].push_back(value);
  }
  for (auto [i, values] : llvm::enumerate(lines)) {
    IndexExpr line = i == 0 ? patch.line : slice.getLine(patch.outerOffset + i);
    k.store(values, buffer,
            slice.getAddresses(k, line, patch.first, std::ssize(values)));
  }
}

void SliceCopy::store(Value buffer, bool isAsync) {
  for (Patch &patch : patches)
    k.createIf(isTransposing() ? k.isLess(patch.first, slice.lineLength)
                               : k.isLess(patch.line, slice.lineCount),
               [&] { storePatch(patch, buffer, isAsync); });
}
