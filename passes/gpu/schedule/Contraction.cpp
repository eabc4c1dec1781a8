#include "passes/gpu/schedule/Contraction.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "passes/fusion/BlockedAccumulator.h"
#include "passes/support/Precision.h"
#include "passes/target/nvvm/Chip.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

static unsigned getFirstLoopIndex(ArrayRef<Axis> axes) {
  unsigned first = UINT_MAX;
  for (const Axis &axis : axes)
    first = std::min(first, cast<BlockArgument>(axis.iv).getArgNumber());
  return first;
}

static std::optional<Contraction> matchSumOfProducts(kernel::ReduceOp reduce,
                                                     const Nest &nest) {
  Operation *product = reduce.getYielded().getDefiningOp();
  if (reduce.getKind() != vector::CombiningKind::ADD ||
      !isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) ||
      reduce.getType().getIntOrFloatBitWidth() < 32 ||
      reduce.getStaticExtents().empty() || countPoints(getAxes(reduce)) == 0 ||
      !canRunFirst(reduce) || writesMemory(reduce))
    return std::nullopt;

  Contraction c{
      reduce, {product->getOperand(0), product->getOperand(1)}, {}, {}};
  auto &[rows, columns] = c.outer;
  Slice lhs(c.operands[0], nest.op), rhs(c.operands[1], nest.op);
  Axes axes = orderForStores(nest.axes, nest.op);
  for (const Axis &axis : axes) {
    bool inLhs = lhs.arguments.contains(axis.iv);
    bool inRhs = rhs.arguments.contains(axis.iv);
    (inLhs == inRhs ? c.batch : inLhs ? rows : columns).push_back(axis);
  }
  // No subscript shows which side a loop of one iteration belongs to.
  for (Axes &side : c.outer) {
    if (!side.empty() || c.batch.empty())
      continue;
    auto *single = llvm::find_if(
        c.batch, [](const Axis &axis) { return axis.extent == 1; });
    if (single == c.batch.end())
      continue;
    side.push_back(*single);
    c.batch.erase(single);
  }
  // The threads of a tile must agree on how long the sums are.
  for (Value extent : reduce.getDynamicExtents())
    for (const Axis &axis : llvm::concat<Axis>(rows, columns))
      if (Slice(extent, nest.op).arguments.contains(axis.iv))
        return std::nullopt;
  if (!rows.empty() && rows.back().iv == axes.back().iv) {
    std::swap(c.operands[0], c.operands[1]);
    std::swap(rows, columns);
  }
  c.isTransposed = getFirstLoopIndex(columns) < getFirstLoopIndex(rows);
  return c;
}

static bool isLarge(const Contraction &c) {
  // Anything thinner wastes most of a tile, and is better off as a reduction.
  constexpr int64_t kMinExtent = 4, kMinArea = 64;
  int64_t rows = countPoints(c.outer[0]), columns = countPoints(c.outer[1]);
  return std::min({rows, columns, countPoints(getAxes(c.reduce))}) >=
             kMinExtent &&
         rows * columns >= kMinArea;
}

SmallVector<Contraction, 1> simt::findContractions(const Nest &nest) {
  constexpr size_t kMaxContractions = 4;
  auto isSame = [](ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) {
    return llvm::equal(lhs, rhs, [](auto &a, auto &b) { return a.iv == b.iv; });
  };
  SmallVector<Contraction, 1> found;
  kernel::ParallelOp op = nest.op;
  for (auto reduce : op.getBody()->getOps<kernel::ReduceOp>()) {
    std::optional<Contraction> c = matchSumOfProducts(reduce, nest);
    if (!c)
      continue;
    if (!found.empty() && !isLarge(found[0]) && isLarge(*c))
      found.clear();
    if (found.empty() || (found.size() < kMaxContractions &&
                          reduce.getType() == found[0].reduce.getType() &&
                          isSame(c->outer[0], found[0].outer[0]) &&
                          isSame(c->outer[1], found[0].outer[1])))
      found.push_back(*c);
  }
  return found;
}

bool simt::hasLargeContraction(const Nest &nest) {
  SmallVector<Contraction, 1> found = findContractions(nest);
  return !found.empty() && isLarge(found[0]);
}

static size_t countParallelLoops(const Contraction &c) {
  return c.batch.size() + c.outer[0].size() + c.outer[1].size();
}

bool simt::isContractionTile(ArrayRef<int64_t> tile, const Nest &nest) {
  SmallVector<Contraction, 1> found = findContractions(nest);
  return !found.empty() &&
         (tile.size() == 3 ||
          tile.size() == nest.axes.size() + getAxes(found[0].reduce).size());
}

bool Contraction::isDepthMinor(unsigned side) const {
  if (outer[side].empty())
    return true;
  Value depthIv = getAxes(reduce).back().iv;
  int alongDepth = 0, alongOuter = 0;
  for (Operation *op : Slice(operands[side], reduce->getParentOp()).ops) {
    if (auto load = dyn_cast<kernel::LoadOp>(op)) {
      alongDepth += isContiguousAlong(load, depthIv);
      alongOuter += isContiguousAlong(load, outer[side].back().iv);
    }
  }
  return alongDepth >= alongOuter;
}

/// The type that `value` was extended from, where it is not a padding's zero.
static Type getNarrowType(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(op))
    return op->getOperand(0).getType();
  if (auto branch = dyn_cast_or_null<scf::IfOp>(op)) {
    unsigned position = cast<OpResult>(value).getResultNumber();
    Value padding = branch.elseYield().getOperand(position);
    if (matchPattern(padding, m_AnyZeroFloat()) ||
        matchPattern(padding, m_Zero()))
      return getNarrowType(branch.thenYield().getOperand(position));
  }
  return value.getType();
}

/// Whether it is an 8-bit float, all of whose values are normal in bf16.
static bool isSmallFloat(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() == 8 &&
         !isa<Float8E8M0FNUType>(type);
}

SmallVector<MmaIntrinsic>
simt::listIntrinsics(const GpuTargetInfo &gpu,
                     ArrayRef<Contraction> contractions) {
  kernel::ReduceOp reduce = contractions[0].reduce;
  Type accumulator = reduce.getType();
  SmallVector<Type, 2> types;
  bool allowsTf32 = true;
  for (Contraction c : contractions) {
    llvm::append_range(types, llvm::map_range(c.operands, getNarrowType));
    allowsTf32 &=
        c.reduce.getYielded().getDefiningOp()->hasAttr(kAllowsTf32AttrName);
  }
  auto function = reduce->getParentOfType<FunctionOpInterface>();
  bool mayFlush = llvm::all_of(types, isSmallFloat) ||
                  (function && !function->hasAttr(kKeepSubnormalsAttrName));
  auto listForType = [&](Type narrow) {
    SmallVector<MmaIntrinsic> intrinsics = listMmaIntrinsics(
        gpu, narrow, accumulator, narrow.isBF16() && mayFlush, allowsTf32);
    if (auto warpgroup =
            findWarpgroupIntrinsic(gpu, narrow, accumulator, allowsTf32))
      intrinsics.insert(intrinsics.begin(), *warpgroup);
    return intrinsics;
  };
  SmallVector<MmaIntrinsic> intrinsics =
      listForType(llvm::all_equal(types) ? types[0] : accumulator);
  if (!accumulator.isF32() || llvm::none_of(types, isSmallFloat) ||
      !llvm::all_of(
          types, [](Type type) { return isSmallFloat(type) || type.isBF16(); }))
    return intrinsics;
  // After the instructions for the 8-bit type, if any, come those for bf16.
  llvm::erase_if(intrinsics, [](const MmaIntrinsic &intrinsic) {
    return !isSmallFloat(intrinsic.input);
  });
  intrinsics.append(listForType(BFloat16Type::get(reduce.getContext())));
  return intrinsics;
}

MmaIntrinsic simt::getIntrinsic(const GpuTargetInfo &gpu,
                                ArrayRef<Contraction> contractions,
                                StringRef name) {
  return *llvm::find_if(
      listIntrinsics(gpu, contractions),
      [&](const MmaIntrinsic &each) { return each.name == name; });
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

ContractionLoops::ContractionLoops(const Contraction &c,
                                   ArrayRef<int64_t> tile) {
  Axes summed = getAxes(c.reduce);
  size_t count = countParallelLoops(c);
  if (tile.size() != count + summed.size()) {
    batch = TiledLoops(c.batch, 1);
    depth = TiledLoops(summed, tile[2]);
    for (unsigned side : {0, 1})
      outer[side] = TiledLoops(c.outer[side], tile[c.getEntry(side)]);
    return;
  }
  // The whole list has several entries, so it is taken loop by loop.
  batch = TiledLoops(c.batch, tile);
  depth = TiledLoops(summed, tile.drop_front(count));
  for (unsigned side : {0, 1})
    outer[side] = TiledLoops(c.outer[side], tile);
}

TileLayout::TileLayout(const ContractionLoops &loops,
                       const MmaIntrinsic &intrinsic,
                       std::array<int64_t, 2> subgroupTile)
    : blocks{subgroupTile[0] / intrinsic.m, subgroupTile[1] / intrinsic.n},
      paddedDepth(llvm::alignTo(loops.depth.getTileSize(),
                                intrinsic.groups * intrinsic.depth)),
      readLength(intrinsic.depth) {
  for (unsigned side : {0, 1}) {
    subgroups[side] =
        llvm::divideCeil(loops.outer[side].getTileSize(), subgroupTile[side]);
    padded[side] = subgroups[side] * subgroupTile[side];
  }
  // Multiply-adds hold each value in a register of its own.
  int64_t elementBytes = getElementBytes(
      intrinsic.family == MmaIntrinsic::Family::Scalar ? intrinsic.accumulator
                                                       : intrinsic.input);
  // The eight lanes of a phase read f64 from two lines. With two chunks for
  // each lane, one line's are even and the other's odd after the swizzle.
  int64_t readBytes = GpuTargetInfo::accessBytes *
                      (intrinsic.isNvidia() && intrinsic.input.isF64() ? 2 : 1);
  while (readLength * elementBytes < readBytes &&
         paddedDepth % (2 * readLength * intrinsic.groups) == 0)
    readLength *= 2;
  readCount = paddedDepth / (readLength * intrinsic.groups);
  sliceSize = (padded[0] + padded[1]) * paddedDepth;
  if (intrinsic.family == MmaIntrinsic::Family::Warpgroup)
    sliceSize =
        llvm::alignTo(sliceSize, nvvm::kSwizzleAlignment / elementBytes);
}

int64_t simt::countSlicesPerBlock(kernel::ReduceOp reduce, int64_t tileDepth,
                                  const MmaIntrinsic &intrinsic) {
  // A sum that is rounded to 16 bits at once has digits to spare, and so has
  // one whose operands are rounded to TF32.
  constexpr int64_t kRoundedBlockLength = 4096;
  bool isRounded = llvm::all_of(reduce->getUsers(), [](Operation *user) {
    return isa<arith::TruncFOp>(user) &&
           getElementBytes(user->getResult(0).getType()) <= 2;
  });
  if (intrinsic.isNvidia() && intrinsic.input.isF32())
    isRounded = true;
  // NVIDIA's f8 instructions keep only about 14 bits of the accumulator.
  if (intrinsic.isNvidia() && isSmallFloat(intrinsic.input))
    isRounded = false;
  return std::max<int64_t>(
      (isRounded ? kRoundedBlockLength : kernel::kContractionBlockLength) /
          tileDepth,
      1);
}
