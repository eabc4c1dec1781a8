#include "passes/target/gpu_common/SubgroupOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/gpu_common/Settings.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::device;
using arith::CmpIPredicate;
using Combiner = function_ref<Value(Value, Value)>;

static Value i32(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 32);
}

static Value indexConstant(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

/// Lanes exchange 32-bit registers: applies `move` to each one of `value`.
static Value mapRegisters(ImplicitLocOpBuilder &b, Value value,
                          function_ref<Value(Value)> move) {
  Type type = value.getType();
  auto vectorType = dyn_cast<VectorType>(type);
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  Type integers = b.getIntegerType(width);
  if (vectorType) {
    integers = vectorType.clone(integers);
    width *= vectorType.getNumElements();
  }
  Type exact = b.getIntegerType(width);
  Type padded = b.getIntegerType(llvm::alignTo(width, 32));
  auto resize = [&](Value bits, Type to) -> Value {
    if (bits.getType() == to)
      return bits;
    if (bits.getType().getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
      return arith::ExtUIOp::create(b, to, bits);
    return arith::TruncIOp::create(b, to, bits);
  };

  Value bits = b.createOrFold<arith::BitcastOp>(integers, value);
  bits = resize(b.createOrFold<LLVM::BitcastOp>(exact, bits), padded);
  Value result = arith::ConstantIntOp::create(b, padded, 0);
  for (unsigned first = 0; first < width; first += 32) {
    Value shift = arith::ConstantIntOp::create(b, padded, first);
    Value word = b.createOrFold<arith::ShRUIOp>(bits, shift);
    word = resize(move(resize(word, b.getI32Type())), padded);
    result = b.createOrFold<arith::OrIOp>(
        b.createOrFold<arith::ShLIOp>(word, shift), result);
  }
  result = b.createOrFold<LLVM::BitcastOp>(integers, resize(result, exact));
  return b.createOrFold<arith::BitcastOp>(type, result);
}

Value device::buildLaneId(ImplicitLocOpBuilder &b) {
  Value lane = gpu::LaneIdOp::create(b, /*upperBound=*/nullptr);
  return arith::IndexCastOp::create(b, b.getI32Type(), lane);
}

Value device::buildShuffle(ImplicitLocOpBuilder &b, const Subgroup &subgroup,
                           Value value, Value source) {
  return mapRegisters(
      b, value, [&](Value word) { return subgroup.shuffle(b, word, source); });
}

static Value buildXorShuffle(ImplicitLocOpBuilder &b, const Subgroup &subgroup,
                             Value value, unsigned mask) {
  return mapRegisters(
      b, value, [&](Value word) { return subgroup.shuffleXor(b, word, mask); });
}

namespace {
/// The lanes that reduce together: `size` of them, `stride` apart.
struct Cluster {
  unsigned size, stride;
};
} // namespace

static Value reduceFullSubgroup(ImplicitLocOpBuilder &b,
                                const Subgroup &subgroup, Value value,
                                Cluster cluster, Combiner combine) {
  for (unsigned step = 1; step < cluster.size; step *= 2) {
    // Each run of `step` lanes agrees by now, so a mirror does as well as xor.
    unsigned mask = cluster.stride == 1 && (step == 4 || step == 8)
                        ? 2 * step - 1
                        : step * cluster.stride;
    value = combine(value, buildXorShuffle(b, subgroup, value, mask));
  }
  return value;
}

/// Visits the lanes one by one, since a butterfly needs them all to be active.
static Value reduceActiveLanes(ImplicitLocOpBuilder &b,
                               const Subgroup &subgroup, Value value,
                               Value active, Cluster cluster,
                               Combiner combine) {
  Type maskType = active.getType();
  Value lane = buildLaneId(b);
  Value no = arith::ConstantIntOp::create(b, 0, 1);
  Value begin = i32(b, 0), end = i32(b, subgroup.size), step = i32(b, 1);
  auto loop = scf::ForOp::create(b, begin, end, step, ValueRange{value, no});
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value source = loop.getInductionVar();
  Value total = loop.getRegionIterArg(0), started = loop.getRegionIterArg(1);

  Value shift = subgroup.size == 32
                    ? source
                    : arith::ExtUIOp::create(b, maskType, source);
  Value isActive = arith::TruncIOp::create(
      b, b.getI1Type(), arith::ShRUIOp::create(b, active, shift));
  Value apart = arith::XOrIOp::create(b, lane, source);
  apart = arith::AndIOp::create(
      b, apart, i32(b, ~int64_t((cluster.size - 1) * cluster.stride)));
  Value counts = arith::AndIOp::create(
      b, isActive, arith::CmpIOp::create(b, CmpIPredicate::eq, apart, begin));
  Value other = mapRegisters(b, value, [&](Value word) -> Value {
    return subgroup.readLane(b, word, source, active);
  });
  Value next =
      arith::SelectOp::create(b, started, combine(total, other), other);
  scf::YieldOp::create(
      b, ValueRange{arith::SelectOp::create(b, counts, next, total),
                    arith::OrIOp::create(b, started, counts)});
  return loop.getResult(0);
}

/// Reduces over the active lanes of the subgroup that executes `op`.
static Value reduceSubgroup(ImplicitLocOpBuilder &b, Operation *op, Value value,
                            bool isUniform, Cluster cluster,
                            const Subgroup &subgroup, Combiner combine) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  auto block = kernel ? kernel.getKnownBlockSize() : std::nullopt;
  if (isUniform && block && llvm::product_of(*block) % subgroup.size == 0)
    return reduceFullSubgroup(b, subgroup, value, cluster, combine);

  Type maskType = b.getIntegerType(subgroup.size);
  Value active = subgroup.getActiveLanes(b, isUniform);
  Value isFull =
      arith::CmpIOp::create(b, CmpIPredicate::eq, active,
                            arith::ConstantIntOp::create(b, maskType, -1));
  auto branch =
      scf::IfOp::create(b, value.getType(), isFull, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(
      b, reduceFullSubgroup(b, subgroup, value, cluster, combine));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(
      b, reduceActiveLanes(b, subgroup, value, active, cluster, combine));
  return branch.getResult(0);
}

static Value combineBy(gpu::AllReduceOperation kind, ImplicitLocOpBuilder &b,
                       Value lhs, Value rhs) {
  return vector::makeArithReduction(b, b.getLoc(),
                                    gpu::convertReductionKind(kind), lhs, rhs);
}

static LogicalResult lower(gpu::SubgroupReduceOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Cluster cluster{op.getClusterSize().value_or(subgroup.size),
                  op.getClusterStride()};
  rewriter.replaceOp(op,
                     reduceSubgroup(b, op, op.getValue(), op.getUniform(),
                                    cluster, subgroup, [&](Value x, Value y) {
                                      return combineBy(op.getOp(), b, x, y);
                                    }));
  return success();
}

/// Each subgroup leaves its part in LDS, and every thread combines the parts.
static LogicalResult lower(gpu::AllReduceOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto combine = [&](Value lhs, Value rhs) -> Value {
    if (op.getOp())
      return combineBy(*op.getOp(), b, lhs, rhs);
    IRMapping mapping;
    mapping.map(op.getBody().getArguments(), ValueRange{lhs, rhs});
    auto copy = scf::ExecuteRegionOp::create(b, op.getType());
    OpBuilder::InsertionGuard guard(b);
    b.cloneRegionBefore(op.getBody(), copy.getRegion(), copy.getRegion().end(),
                        mapping);
    for (Block &block : copy.getRegion()) {
      if (auto yield = dyn_cast<gpu::YieldOp>(block.getTerminator())) {
        rewriter.setInsertionPoint(yield);
        rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield.getValues());
      }
    }
    return copy.getResult(0);
  };
  Value part = reduceSubgroup(b, op, op.getValue(), /*isUniform=*/true,
                              {unsigned(subgroup.size), 1}, subgroup, combine);

  Value parts = memref::AllocOp::create(
      b, MemRefType::get(
             {kMaxWorkgroupSize / subgroup.size}, op.getType(), AffineMap(),
             b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup)));
  Value subgroupId = gpu::SubgroupIdOp::create(b, b.getIndexType(), nullptr);
  Value subgroups = gpu::NumSubgroupsOp::create(b, b.getIndexType(), nullptr);
  Value zero = indexConstant(b, 0), one = indexConstant(b, 1);
  Value isFirst = arith::CmpIOp::create(
      b, CmpIPredicate::eq, gpu::LaneIdOp::create(b, nullptr), zero);
  scf::IfOp::create(b, isFirst, [&](OpBuilder &b, Location loc) {
    memref::StoreOp::create(b, loc, part, parts, subgroupId);
    scf::YieldOp::create(b, loc);
  });
  gpu::BarrierOp::create(b);
  Value first = memref::LoadOp::create(b, parts, zero);
  auto loop = scf::ForOp::create(b, one, subgroups, one, first);
  // The op may run again, and write while a slower subgroup still reads.
  gpu::BarrierOp::create(b);
  b.setInsertionPointToStart(loop.getBody());
  Value next = memref::LoadOp::create(b, parts, loop.getInductionVar());
  scf::YieldOp::create(b, combine(loop.getRegionIterArg(0), next));
  rewriter.replaceOp(op, loop);
  return success();
}

/// Each run of `width` lanes shuffles by itself. A lane whose source lies
/// outside its run keeps its own value.
static LogicalResult lower(gpu::ShuffleOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  std::optional<int64_t> offset = getConstantIntValue(op.getOffset());
  std::optional<int64_t> width = getConstantIntValue(op.getWidth());
  if (op.getMode() == gpu::ShuffleMode::XOR && offset && width &&
      llvm::isPowerOf2_64(*width) && *offset >= 0 && *offset < *width) {
    rewriter.replaceOp(op,
                       {buildXorShuffle(b, subgroup, op.getValue(), *offset),
                        arith::ConstantIntOp::create(b, 1, 1)});
    return success();
  }

  Value lane = buildLaneId(b);
  Value laneIndex = arith::RemUIOp::create(b, lane, op.getWidth());
  Value source = op.getOffset();
  if (op.getMode() == gpu::ShuffleMode::XOR)
    source = arith::XOrIOp::create(b, laneIndex, source);
  else if (op.getMode() == gpu::ShuffleMode::UP)
    source = arith::SubIOp::create(b, laneIndex, source);
  else if (op.getMode() == gpu::ShuffleMode::DOWN)
    source = arith::AddIOp::create(b, laneIndex, source);
  Value valid =
      arith::CmpIOp::create(b, CmpIPredicate::ult, source, op.getWidth());
  source = arith::AddIOp::create(b, source,
                                 arith::SubIOp::create(b, lane, laneIndex));
  source = arith::SelectOp::create(b, valid, source, lane);
  rewriter.replaceOp(op,
                     {buildShuffle(b, subgroup, op.getValue(), source), valid});
  return success();
}

/// source = (lane + offset) & (width - 1) | lane & -width
static LogicalResult lower(gpu::RotateOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  int64_t width = op.getWidth();
  Value lane = buildLaneId(b);
  Value moved = arith::AddIOp::create(b, lane, i32(b, op.getOffset()));
  Value laneIndex = arith::AndIOp::create(b, moved, i32(b, width - 1));
  Value first = arith::AndIOp::create(b, lane, i32(b, -width));
  Value source = arith::OrIOp::create(b, first, laneIndex);
  rewriter.replaceOp(
      op, {buildShuffle(b, subgroup, op.getValue(), source),
           arith::CmpIOp::create(b, CmpIPredicate::ult, lane, i32(b, width))});
  return success();
}

static LogicalResult lower(gpu::SubgroupBroadcastOp op,
                           PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  if (!getElementTypeOrSelf(op.getType()).isIntOrFloat())
    return rewriter.notifyMatchFailure(op, "needs integers or floats");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value active = subgroup.getActiveLanes(b, /*isUniform=*/false);
  Value source = op.getLane();
  if (!source)
    source = convertScalarToDtype(b, b.getLoc(),
                                  math::CountTrailingZerosOp::create(b, active),
                                  b.getI32Type(), /*isUnsignedCast=*/true);
  rewriter.replaceOp(op, mapRegisters(b, op.getSrc(), [&](Value word) {
                       return subgroup.readLane(b, word, source, active);
                     }));
  return success();
}

static LogicalResult lower(gpu::SubgroupSizeOp op, PatternRewriter &b,
                           const Subgroup &subgroup) {
  b.replaceOpWithNewOp<arith::ConstantIndexOp>(op, subgroup.size);
  return success();
}

/// Waves are filled with threads in the order x, y, z.
static LogicalResult lower(gpu::SubgroupIdOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value thread = gpu::ThreadIdOp::create(b, gpu::Dimension::z);
  for (gpu::Dimension axis : {gpu::Dimension::y, gpu::Dimension::x}) {
    thread = arith::MulIOp::create(b, thread, gpu::BlockDimOp::create(b, axis));
    thread = arith::AddIOp::create(b, thread, gpu::ThreadIdOp::create(b, axis));
  }
  rewriter.replaceOpWithNewOp<arith::DivUIOp>(op, thread,
                                              indexConstant(b, subgroup.size));
  return success();
}

static LogicalResult lower(gpu::NumSubgroupsOp op, PatternRewriter &rewriter,
                           const Subgroup &subgroup) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value threads = gpu::BlockDimOp::create(b, gpu::Dimension::x);
  for (gpu::Dimension axis : {gpu::Dimension::y, gpu::Dimension::z})
    threads =
        arith::MulIOp::create(b, threads, gpu::BlockDimOp::create(b, axis));
  rewriter.replaceOpWithNewOp<arith::CeilDivUIOp>(
      op, threads, indexConstant(b, subgroup.size));
  return success();
}

namespace {
template <typename Op>
struct Lower final : OpRewritePattern<Op> {
  Lower(MLIRContext *context, const Subgroup &subgroup)
      : OpRewritePattern<Op>(context), subgroup(subgroup) {}

  LogicalResult matchAndRewrite(Op op, PatternRewriter &b) const override {
    return lower(op, b, subgroup);
  }

  const Subgroup &subgroup;
};
} // namespace

void device::populateSubgroupRewrites(RewritePatternSet &patterns,
                                      const Subgroup &subgroup) {
  using namespace gpu;
  patterns.add<Lower<AllReduceOp>, Lower<NumSubgroupsOp>, Lower<RotateOp>,
               Lower<ShuffleOp>, Lower<SubgroupIdOp>, Lower<SubgroupReduceOp>,
               Lower<SubgroupSizeOp>>(patterns.getContext(), subgroup);
}

void device::populateBroadcastRewrites(RewritePatternSet &patterns,
                                       const Subgroup &subgroup) {
  patterns.add<Lower<gpu::SubgroupBroadcastOp>>(patterns.getContext(),
                                                subgroup);
}

LogicalResult device::checkSubgroupOp(Operation *op, int subgroupSize,
                                      StringRef chip) {
  int64_t lanes = 0;
  if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op))
    lanes = int64_t(reduce.getClusterSize().value_or(1)) *
            reduce.getClusterStride();
  else if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    lanes = getConstantIntValue(shuffle.getWidth()).value_or(0);
  else if (auto rotate = dyn_cast<gpu::RotateOp>(op))
    lanes = rotate.getWidth();
  if (lanes <= subgroupSize)
    return success();
  return op->emitOpError() << "spans " << lanes << " lanes, but a subgroup of "
                           << chip << " has " << subgroupSize;
}
