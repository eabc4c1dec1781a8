#include "passes/gpu/schedule/Operands.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "passes/gpu/Buffers.h"
#include "passes/gpu/schedule/Launches.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

std::optional<GuardedLoad> GuardedLoad::match(Value operand) {
  GuardedLoad guarded;
  Value value = operand;
  while (!(guarded.load = value.getDefiningOp<kernel::LoadOp>())) {
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(op)) {
      value = op->getOperand(0);
      continue;
    }
    auto branch = dyn_cast_or_null<scf::IfOp>(op);
    if (!branch || branch.getNumResults() != 1)
      return std::nullopt;
    Value padding = branch.elseYield().getOperand(0);
    if (!matchPattern(padding, m_AnyZeroFloat()) &&
        !matchPattern(padding, m_Zero()))
      return std::nullopt;
    guarded.conditions.push_back(branch.getCondition());
    value = branch.thenYield().getOperand(0);
  }
  if (guarded.load.getBuffer().getDefiningOp<memref::AllocaOp>())
    return std::nullopt;
  guarded.isSpeculatable =
      llvm::all_of(Slice(operand, operand.getParentBlock()->getParentOp()).ops,
                   [&](Operation *op) {
                     return op == guarded.load || isa<scf::IfOp>(op) ||
                            (!isa<kernel::LoadOp>(op) && isPure(op));
                   });
  if (!guarded.isSpeculatable && !guarded.conditions.empty())
    return std::nullopt;
  return guarded;
}

int64_t simt::chooseLoadWidth(kernel::LoadOp load, ArrayRef<Axis> axes) {
  int64_t width = chooseVectorLength(load, axes, kMaxVectorLength);
  // That stops at eight elements, which do not fill an access if they are
  // bytes.
  if (width != 8 || getElementBytes(load.getType()) != 1 ||
      axes.back().extent % 16 != 0)
    return width;
  IndexExpr rest =
      kernel::getAddress(load).offset - IndexExpr::of(axes.back().iv);
  return rest.mod(16).getConstant() == 0 ? 16 : width;
}

//===----------------------------------------------------------------------===//
// Strided arrays
//===----------------------------------------------------------------------===//

/// Adds the dimensions of `axes`, and subtracts their terms from `address`.
/// Returns false if TMA cannot step along one of them.
static bool addDimensions(StridedOperand &strided, IndexExpr &address,
                          ArrayRef<Axis> axes,
                          StridedOperand::Dimension::Role role) {
  using Dimension = StridedOperand::Dimension;
  size_t first = strided.dimensions.size();
  for (const Axis &axis : llvm::reverse(axes)) {
    int64_t stride = address.getCoefficient(axis.iv);
    address = address - IndexExpr::of(axis.iv) * stride;
    if (axis.extent == 1 || (stride == 0 && role == Dimension::Single))
      continue;
    if (stride <= 0)
      return false;
    bool isFirst = strided.dimensions.size() == first;
    if (Dimension *inner = isFirst ? nullptr : &strided.dimensions.back();
        inner && isStatic(inner->axes) &&
        inner->stride * countPoints(inner->axes) == stride)
      inner->axes.insert(inner->axes.begin(), axis);
    else
      strided.dimensions.push_back(
          {isFirst ? role : Dimension::Single, {axis}, stride});
  }
  return role == Dimension::Single || strided.dimensions.size() > first;
}

/// Whether the host can describe the dimensions within the limits of TMA.
static bool canEncode(const StridedOperand &strided, int64_t elementBytes) {
  constexpr size_t kMaxRank = 5;
  constexpr int64_t kMaxStrideBytes = int64_t(1) << 40;
  auto isAligned = [&](int64_t count) {
    return count * elementBytes % GpuTargetInfo::accessBytes == 0;
  };
  const StridedOperand::Dimension &minor = strided.dimensions[0];
  if (strided.dimensions.size() > kMaxRank || minor.stride != 1 ||
      minor.role == StridedOperand::Dimension::Single ||
      !isAligned(strided.offset))
    return false;
  auto launch = strided.load->getParentOfType<kernel::LaunchOp>();
  for (auto [i, dimension] : llvm::enumerate(strided.dimensions)) {
    if (countPoints(dimension.axes) > INT32_MAX)
      return false;
    for (OpFoldResult extent : getExtents(dimension.axes))
      if (auto value = dyn_cast<Value>(extent);
          value && launch->isAncestor(value.getParentBlock()->getParentOp()))
        return false;
    if (i == 0)
      continue;
    const StridedOperand::Dimension &inner = strided.dimensions[i - 1];
    if (!isAligned(dimension.stride) ||
        dimension.stride >= kMaxStrideBytes / elementBytes ||
        !isStatic(inner.axes) ||
        dimension.stride < inner.stride * countPoints(inner.axes))
      return false;
  }
  return true;
}

std::optional<StridedOperand>
StridedOperand::match(const Contraction &contraction, unsigned side) {
  std::optional<GuardedLoad> guarded =
      GuardedLoad::match(contraction.operands[side]);
  if (!guarded || !guarded->conditions.empty())
    return std::nullopt;
  StridedOperand strided{guarded->load, /*offset=*/0, {}};
  Value buffer = strided.load.getBuffer();
  if (auto type = dyn_cast<MemRefType>(buffer.getType())) {
    strided.offset = type.getStridesAndOffset().second;
    if (ShapedType::isDynamic(strided.offset) || type.getMemorySpace() ||
        !hasAlignedBase(buffer, GpuTargetInfo::accessBytes))
      return std::nullopt;
  }
  auto [address, dynamicallyStrided] = kernel::getAddress(strided.load);
  if (!dynamicallyStrided.empty() ||
      !addDimensions(strided, address, getAxes(contraction.reduce),
                     Dimension::Depth) ||
      !addDimensions(strided, address, contraction.outer[side],
                     Dimension::Outer) ||
      !addDimensions(strided, address, contraction.batch, Dimension::Single) ||
      !address.getConstant())
    return std::nullopt;
  strided.offset += address.getOffset();
  llvm::stable_sort(strided.dimensions, [](const auto &lhs, const auto &rhs) {
    return lhs.stride < rhs.stride;
  });
  if (!canEncode(strided, getElementBytes(strided.load.getType())))
    return std::nullopt;
  return strided;
}

bool StridedOperand::suitsTile(const ContractionLoops &loops,
                               const TileLayout &layout, unsigned side) const {
  constexpr int64_t kMaxBoxExtent = 256;
  // The padding of the depth must be zeros, and not the next slice.
  if (layout.paddedDepth != loops.depth.getTileSize() ||
      std::max(layout.padded[side], layout.paddedDepth) > kMaxBoxExtent)
    return false;
  return llvm::all_of(dimensions, [&](const Dimension &dimension) {
    if (dimension.role == Dimension::Single)
      return true;
    const TiledLoops &tiled =
        dimension.role == Dimension::Depth ? loops.depth : loops.outer[side];
    if (tiled.segments.size() != 1)
      return false;
    const auto &[axes, extent] = tiled.segments[0];
    // Each box must start at an aligned address.
    if (dimension.stride == 1 &&
        extent * getElementBytes(load->getResult(0).getType()) %
                GpuTargetInfo::accessBytes !=
            0)
      return false;
    size_t loopCount =
        llvm::count_if(axes, [](const Axis &axis) { return axis.extent != 1; });
    // A tile that continues in the next index of an outer loop is no box.
    return loopCount <= dimension.axes.size() ||
           (isStatic(dimension.axes) &&
            countPoints(dimension.axes) % extent == 0);
  });
}

//===----------------------------------------------------------------------===//
// Packing
//===----------------------------------------------------------------------===//

std::array<Axes, 3> simt::getPackedAxes(const Contraction &contraction,
                                        unsigned side, bool isDepthMinor) {
  Slice slice(contraction.operands[side], contraction.reduce->getParentOp());
  std::array<Axes, 3> groups{Axes(), contraction.outer[side],
                             getAxes(contraction.reduce)};
  for (const Axis &axis : contraction.batch)
    if (slice.arguments.contains(axis.iv))
      groups[0].push_back(axis);
  if (!isDepthMinor)
    std::swap(groups[1], groups[2]);
  return groups;
}

/// Returns the new launch.
static kernel::LaunchOp packOperand(kernel::LaunchOp launch,
                                    Contraction contraction, unsigned side,
                                    const MmaIntrinsic &intrinsic) {
  constexpr int64_t kLineBytes = 128;
  Operation *product = contraction.reduce.getYielded().getDefiningOp();
  Value operand = contraction.operands[side];
  std::array<Axes, 3> groups = getPackedAxes(
      contraction, side, isPackedDepthMinor(contraction, side, intrinsic));
  Axes axes =
      llvm::to_vector<4>(llvm::concat<Axis>(groups[0], groups[1], groups[2]));
  auto getSubscripts = [&](ValueRange ivs) {
    kernel::Subscripts subscripts;
    for (const Axes &group : groups) {
      IndexExpr &position = subscripts.emplace_back(0);
      for (const Axis &axis : group) {
        position = position * axis.extent + IndexExpr::of(ivs.front());
        ivs = ivs.drop_front();
      }
    }
    return subscripts;
  };
  auto oldIvs =
      llvm::map_to_vector(axes, [](const Axis &axis) { return axis.iv; });

  Location loc = product->getLoc();
  ImplicitLocOpBuilder b(loc, launch);
  Type element = intrinsic.input;
  int64_t lineLength = llvm::alignTo(countPoints(groups[2]),
                                     kLineBytes / getElementBytes(element));
  Value buffer = memref::AllocOp::create(
      b, MemRefType::get(
             {countPoints(groups[0]), countPoints(groups[1]), lineLength},
             element));
  auto pack = kernel::LaunchOp::create(b, launch.getLoc());
  b.setInsertionPointToStart(pack.getBody());
  Block *body = kernel::ParallelOp::create(b, getExtents(axes)).getBody();
  b.setInsertionPointToStart(body);
  IRMapping mapping;
  mapping.map(oldIvs, body->getArguments());
  Value value = kernel::cloneComputation(
      b, operand, contraction.reduce->getParentOp(), mapping);
  bool isFloat = isa<FloatType>(element);
  if (value.getType() != element)
    value = isFloat ? b.createOrFold<arith::TruncFOp>(element, value)
                    : b.createOrFold<arith::TruncIOp>(element, value);
  kernel::createStore(b, loc, value, buffer,
                      getSubscripts(body->getArguments()));
  kernel::simplifyNests(pack);

  b.setInsertionPoint(product);
  value = kernel::createLoad(b, loc, buffer, getSubscripts(oldIvs));
  if (operand.getType() != element)
    value = isFloat ? Value(arith::ExtFOp::create(b, operand.getType(), value))
                    : arith::ExtSIOp::create(b, operand.getType(), value);
  product->replaceUsesOfWith(operand, value);
  return pack;
}

void simt::packOperands(kernel::LaunchOp launch, Schedule &schedule,
                        const GpuTargetInfo &gpu) {
  kernel::ParallelOp nest = kernel::getNests(launch)[0];
  SmallVector<Contraction, 1> contractions =
      findContractions({nest, getAxes(nest)});
  MmaIntrinsic intrinsic =
      getIntrinsic(gpu, contractions, schedule.instruction);
  int packCount = 0;
  for (const Contraction &c : contractions)
    for (unsigned side : {0, 1})
      if (*(contractions[0].getEntry(side) ? schedule.packRhs
                                           : schedule.packLhs))
        deriveName(packOperand(launch, c, side, intrinsic), launch,
                   "pack" + Twine(++packCount));
  kernel::eraseDeadCode(launch);
  schedule.packLhs = schedule.packRhs = false;
  launch->setAttr(kScheduleAttrName, schedule.getDictionary(nest.getContext()));
}
