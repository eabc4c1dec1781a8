#include "passes/cpu/codegen/Lanes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/cpu/schedule/Schedule.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::cpu;

//===----------------------------------------------------------------------===//
// Types and constants
//===----------------------------------------------------------------------===//

Type cpu::getLaneType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return complex.getElementType();
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

Type cpu::getStorageType(Type lane) {
  if (lane.isF16() || lane.isF32() || lane.isF64())
    return lane;
  return IntegerType::get(lane.getContext(), 8 * kernel::getElementBytes(lane));
}

Type cpu::withLanes(Type element, int64_t lanes) {
  return lanes > 1 ? VectorType::get(lanes, element) : element;
}

int64_t cpu::getLanes(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

static Value bitcast(ImplicitLocOpBuilder &b, Value value, Type element) {
  return b.createOrFold<arith::BitcastOp>(withLanes(element, getLanes(value)),
                                          value);
}

Value cpu::resizeInteger(ImplicitLocOpBuilder &b, Value value, Type element,
                         bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = withLanes(element, getLanes(value));
  if (from == element.getIntOrFloatBitWidth())
    return value;
  if (from > element.getIntOrFloatBitWidth())
    return b.createOrFold<arith::TruncIOp>(type, value);
  return isSigned ? b.createOrFold<arith::ExtSIOp>(type, value)
                  : b.createOrFold<arith::ExtUIOp>(type, value);
}

Value cpu::toStorage(ImplicitLocOpBuilder &b, Value value) {
  Type lane = getElementTypeOrSelf(value), stored = getStorageType(lane);
  if (lane == stored)
    return value;
  if (isa<FloatType>(lane))
    value = bitcast(b, value, b.getIntegerType(lane.getIntOrFloatBitWidth()));
  return resizeInteger(b, value, stored, /*isSigned=*/false);
}

Value cpu::fromStorage(ImplicitLocOpBuilder &b, Value stored, Type lane) {
  if (getElementTypeOrSelf(stored) == lane)
    return stored;
  Value bits =
      resizeInteger(b, stored, b.getIntegerType(lane.getIntOrFloatBitWidth()));
  return isa<FloatType>(lane) ? bitcast(b, bits, lane) : bits;
}

Value cpu::broadcast(ImplicitLocOpBuilder &b, Value value, int64_t lanes) {
  if (lanes == 1 || getLanes(value) > 1)
    return value;
  auto type = VectorType::get(lanes, value.getType());
  if (Attribute known; matchPattern(value, m_Constant(&known)) &&
                       isa<IntegerAttr, FloatAttr>(known))
    return arith::ConstantOp::create(b, DenseElementsAttr::get(type, known));
  return vector::BroadcastOp::create(b, type, value);
}

Value cpu::buildInteger(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr known = b.getIntegerAttr(
      element, APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    known = DenseElementsAttr::get(vector, known);
  return arith::ConstantOp::create(b, known);
}

Value cpu::buildRamp(ImplicitLocOpBuilder &b, Type type, int64_t lanes,
                     int64_t step) {
  SmallVector<APInt> values;
  for (int64_t i : llvm::seq(lanes))
    values.push_back(
        APInt(64, i * step).sextOrTrunc(type.getIntOrFloatBitWidth()));
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(lanes, type), values));
}

Value cpu::buildLeadingMask(ImplicitLocOpBuilder &b, Value count,
                            int64_t lanes) {
  Type narrow = b.getI32Type();
  Value ramp = buildRamp(b, narrow, lanes, 1);
  return b.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::slt, ramp,
      broadcast(b, resizeInteger(b, count, narrow), lanes));
}

//===----------------------------------------------------------------------===//
// Shuffles
//===----------------------------------------------------------------------===//

static Value shuffle(ImplicitLocOpBuilder &b, Value first, Value second,
                     int64_t lanes, function_ref<int64_t(int64_t)> source) {
  return b.createOrFold<vector::ShuffleOp>(
      first, second, llvm::map_to_vector(llvm::seq(lanes), source));
}

static Value reverse(ImplicitLocOpBuilder &b, Value vector) {
  int64_t lanes = getLanes(vector);
  return shuffle(b, vector, vector, lanes,
                 [&](int64_t i) { return lanes - 1 - i; });
}

SmallVector<Value> cpu::transposeLanes(ImplicitLocOpBuilder &b,
                                       SmallVector<Value> rows) {
  // Each round swaps one bit of the row number with that of the lane number.
  int64_t lanes = rows.size();
  for (int64_t bit = 1; bit < lanes; bit *= 2) {
    for (int64_t row = 0; row < lanes; ++row) {
      if (row & bit)
        continue;
      Value upper = rows[row], lower = rows[row + bit];
      rows[row] = shuffle(b, upper, lower, lanes, [&](int64_t i) {
        return i & bit ? lanes + i - bit : i;
      });
      rows[row + bit] = shuffle(b, upper, lower, lanes, [&](int64_t i) {
        return i & bit ? lanes + i : i + bit;
      });
    }
  }
  return rows;
}

/// LLVM selects pmaddwd for this form, and with the addition after it vpdpwssd.
Value cpu::multiplyAddPairs(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  int64_t lanes = getLanes(lhs);
  auto extend = [&](Value pairs) -> Value {
    Value halves =
        LLVM::BitcastOp::create(b, withLanes(b.getI16Type(), 2 * lanes), pairs);
    return resizeInteger(b, halves, b.getI32Type());
  };
  Value extended = extend(lhs);
  Value products = arith::MulIOp::create(b, extended, extend(rhs));
  Value even =
      shuffle(b, products, products, lanes, [](int64_t i) { return 2 * i; });
  Value odd = shuffle(b, products, products, lanes,
                      [](int64_t i) { return 2 * i + 1; });
  Value sums = arith::AddIOp::create(b, even, odd);
  return lanes > 1 ? sums : vector::ExtractOp::create(b, sums, 0);
}

Value cpu::reduceLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                       Value vector) {
  for (int64_t half = getLanes(vector) / 2; half > 0; half /= 2) {
    Value low = shuffle(b, vector, vector, half, [](int64_t i) { return i; });
    Value high =
        shuffle(b, vector, vector, half, [&](int64_t i) { return half + i; });
    vector = vector::makeArithReduction(b, b.getLoc(), kind, low, high);
  }
  return vector::ExtractOp::create(b, vector, 0);
}

Value cpu::scanLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                     Value vector) {
  int64_t lanes = getLanes(vector);
  Value neutral =
      broadcast(b,
                kernel::buildNeutralElement(b, b.getLoc(), kind,
                                            getElementTypeOrSelf(vector)),
                lanes);
  for (int64_t distance = 1; distance < lanes; distance *= 2) {
    Value earlier = shuffle(b, neutral, vector, lanes,
                            [&](int64_t i) { return lanes + i - distance; });
    vector = vector::makeArithReduction(b, b.getLoc(), kind, earlier, vector);
  }
  return vector;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value cpu::offsetPointer(ImplicitLocOpBuilder &b, Value pointer, Type lane,
                         OpFoldResult offset) {
  auto index = dyn_cast<Value>(offset);
  if (isZeroInteger(offset) && (!index || getLanes(index) == 1))
    return pointer;
  if (!index)
    index = buildInteger(b, b.getI64Type(), *getConstantIntValue(offset));
  return LLVM::GEPOp::create(b, withLanes(pointer.getType(), getLanes(index)),
                             getStorageType(lane), pointer, index);
}

static Value loadContiguous(ImplicitLocOpBuilder &b, Value pointer, Type lane,
                            int64_t lanes, Value mask) {
  Type type = withLanes(getStorageType(lane), lanes);
  unsigned alignment = kernel::getElementBytes(lane);
  if (!mask)
    return LLVM::LoadOp::create(b, type, pointer, alignment);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  return LLVM::MaskedLoadOp::create(b, type, pointer, mask, zero, alignment);
}

static Value getLaneMask(ImplicitLocOpBuilder &b, const Locations &at) {
  return at.mask ? at.mask
                 : buildInteger(b, withLanes(b.getI1Type(), at.lanes), 1);
}

static Value loadAndShuffle(ImplicitLocOpBuilder &b, const Locations &from) {
  int64_t lanes = from.lanes, stride = from.stride;
  int64_t span = llvm::PowerOf2Ceil(lanes * stride);
  Type flags = withLanes(b.getI1Type(), lanes);
  Value mask = shuffle(
      b, getLaneMask(b, from), buildInteger(b, flags, 0), span, [&](int64_t i) {
        return i % stride ? lanes : std::min(i / stride, lanes);
      });
  Value all = loadContiguous(b, from.pointer, from.lane, span, mask);
  return shuffle(b, all, all, lanes, [&](int64_t i) { return i * stride; });
}

static Value getLanePointers(ImplicitLocOpBuilder &b, const Locations &at) {
  Value offsets = at.offsets;
  if (!offsets)
    offsets = buildRamp(
        b, b.getIntegerType(llvm::isInt<32>(at.stride * at.lanes) ? 32 : 64),
        at.lanes, at.stride);
  return offsetPointer(b, at.pointer, at.lane, offsets);
}

static Locations reversed(ImplicitLocOpBuilder &b, Locations at) {
  at.pointer =
      offsetPointer(b, at.pointer, at.lane, b.getIndexAttr(1 - at.lanes));
  at.stride = 1;
  at.mask = at.mask ? reverse(b, at.mask) : Value();
  return at;
}

Value cpu::loadLanes(ImplicitLocOpBuilder &b, const Locations &from) {
  Value stored;
  int64_t stride = from.offsets ? INT64_MAX : from.stride;
  if (from.lanes == 1 || (stride == 0 && !from.mask)) {
    stored = broadcast(b, loadContiguous(b, from.pointer, from.lane, 1, {}),
                       from.lanes);
  } else if (stride == 1) {
    stored = loadContiguous(b, from.pointer, from.lane, from.lanes, from.mask);
  } else if (stride == -1) {
    return reverse(b, loadLanes(b, reversed(b, from)));
  } else if (stride > 1 && stride <= kMaxShuffledStride) {
    stored = loadAndShuffle(b, from);
  } else {
    Type type = withLanes(getStorageType(from.lane), from.lanes);
    Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
    stored = LLVM::masked_gather::create(b, type, getLanePointers(b, from),
                                         getLaneMask(b, from), zero,
                                         kernel::getElementBytes(from.lane));
  }
  return fromStorage(b, stored, from.lane);
}

/// The only lane that a constant `mask` has on.
static std::optional<int64_t> getOnlyLane(Value mask) {
  DenseElementsAttr known;
  if (!mask || !matchPattern(mask, m_Constant(&known)) ||
      llvm::count(known.getValues<bool>(), true) != 1)
    return std::nullopt;
  auto lanes = known.getValues<bool>();
  return llvm::find(lanes, true) - lanes.begin();
}

void cpu::storeLanes(ImplicitLocOpBuilder &b, Value value,
                     const Locations &to) {
  value = broadcast(b, value, to.lanes);
  int64_t stride = to.lanes == 1 ? 1 : to.offsets ? INT64_MAX : to.stride;
  if (stride == -1)
    return storeLanes(b, reverse(b, value), reversed(b, to));
  Value stored = toStorage(b, value);
  unsigned alignment = kernel::getElementBytes(to.lane);
  if (stride != 1)
    LLVM::masked_scatter::create(b, stored, getLanePointers(b, to),
                                 getLaneMask(b, to), alignment);
  // LLVM 22's x86 back end would store a truncated lane at its former width.
  else if (std::optional<int64_t> lane = getOnlyLane(to.mask))
    LLVM::StoreOp::create(
        b, vector::ExtractOp::create(b, stored, *lane),
        offsetPointer(b, to.pointer, to.lane, b.getIndexAttr(*lane)),
        alignment);
  else if (to.mask)
    LLVM::MaskedStoreOp::create(b, stored, to.pointer, to.mask, alignment);
  else
    LLVM::StoreOp::create(b, stored, to.pointer, alignment);
}

void cpu::storeInterleaved(ImplicitLocOpBuilder &b, ArrayRef<Value> values,
                           const Locations &to) {
  int64_t lanes = to.lanes, count = values.size();
  for (int64_t piece : llvm::seq(count)) {
    // Element i of this piece is lane `from(i) / count` of one of the values.
    auto from = [&](int64_t i) { return piece * lanes + i; };
    Value merged = broadcast(b, values[0], lanes);
    for (int64_t next : llvm::seq<int64_t>(1, count))
      merged = shuffle(b, merged, broadcast(b, values[next], lanes), lanes,
                       [&](int64_t i) {
                         int64_t lane = from(i) / count;
                         if (from(i) % count == next)
                           return lanes + lane;
                         return next == 1 ? lane : i;
                       });
    Locations destination{
        offsetPointer(b, to.pointer, to.lane, b.getIndexAttr(from(0))), to.lane,
        lanes, /*stride=*/1};
    if (to.mask)
      destination.mask = shuffle(b, to.mask, to.mask, lanes,
                                 [&](int64_t i) { return from(i) / count; });
    storeLanes(b, merged, destination);
  }
}
