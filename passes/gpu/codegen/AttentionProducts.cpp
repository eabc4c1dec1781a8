// The two kinds of products in an attention, and where their results lie.

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/gpu/codegen/AttentionEmitter.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using vector::CombiningKind;

//===----------------------------------------------------------------------===//
// A lane's results, which form rows and columns
//===----------------------------------------------------------------------===//

IndexExpr AttentionEmitter::getRowOffset(int64_t row) const {
  int64_t element = row % layout.rowsPerBlock * layout.columnsPerBlock;
  return firstRow + row / layout.rowsPerBlock * intrinsic.m +
         mma.getResultPosition(element)[0];
}

/// A lane's columns are numbered in ascending order.
IndexExpr AttentionEmitter::getColumnOffset(int64_t column,
                                            int64_t interleave) const {
  int64_t rest = column / interleave;
  return (mma.getResultPosition(rest % layout.columnsPerBlock)[1] +
          rest / layout.columnsPerBlock * intrinsic.n) *
             interleave +
         column % interleave;
}

/// In row-major order.
Values AttentionEmitter::unpackBlocks(ValueRange blocks,
                                      int64_t interleave) const {
  auto elements = llvm::map_to_vector(
      blocks, [&](Value block) { return mma.unpackResults(block); });
  int64_t blocksPerRow = std::ssize(blocks) / rowBlocks;
  Values values;
  for (int64_t row = 0; row < getRowsPerLane(); ++row) {
    for (int64_t i = 0; i < blocksPerRow * layout.columnsPerBlock; ++i) {
      int64_t rest = i / interleave;
      int64_t block = row / layout.rowsPerBlock * blocksPerRow +
                      rest / layout.columnsPerBlock * interleave +
                      i % interleave;
      values.push_back(
          elements[block][row % layout.rowsPerBlock * layout.columnsPerBlock +
                          rest % layout.columnsPerBlock]);
    }
  }
  return values;
}

Value AttentionEmitter::combine(CombiningKind kind, Value lhs,
                                Value rhs) const {
  return vector::makeArithReduction(b, b.getLoc(), kind, lhs, rhs);
}

/// Over the lanes that share a row.
Value AttentionEmitter::combineAcrossLanes(CombiningKind kind,
                                           Value value) const {
  int64_t count = intrinsic.n / layout.columnsPerBlock;
  bool isAdjacent = !intrinsic.instruction || layout.columnsPerBlock == 1;
  for (int64_t distance = 1; distance < count; distance *= 2)
    value = combine(
        kind, value,
        k.exchange(value, isAdjacent ? distance : distance * intrinsic.m));
  return value;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

AttentionEmitter::Fragments
AttentionEmitter::loadRowFragments(Value buffer, const SharedSlice &slice,
                                   const IndexExpr &first,
                                   int64_t length) const {
  Fragments fragments;
  for (int64_t block = 0; block < rowBlocks; ++block)
    fragments.push_back(mma.loadFragments(
        buffer, slice, 0, firstRow + block * intrinsic.m, first, length));
  return fragments;
}

/// Adds a product to `blocks`. `getLhs` gives the fragments of one read, from a
/// position along the depth that is a constant for matrix instructions.
void AttentionEmitter::multiply(
    function_ref<Fragments(const IndexExpr &)> getLhs, const SharedSlice &rhs,
    AttentionLayout::Depth depth, Values &blocks) {
  int64_t stride = depth.readLength * intrinsic.groups;
  int64_t readCount = depth.padded / stride;
  int64_t blocksPerRow = std::ssize(blocks) / rowBlocks;
  // Multiply-adds run in a loop, unless the device limits its steps.
  kernel::ReduceOp reduction = attention.reductions[0];
  int64_t stepCount =
      llvm::divideCeil(countPoints(getAxes(reduction)), layout.keyTile) *
      (layout.totalDepth + layout.keyTile);
  bool isLoop = intrinsic.family == MmaIntrinsic::Family::Scalar &&
                stepCount <= k.gpu.maxLoopSteps;
  int64_t unroll = isLoop ? 1 : readCount;
  blocks = k.createFor(
      readCount / unroll, blocks, [&](const IndexExpr &i, ValueRange carried) {
        Values sums = carried;
        for (int64_t j = 0; j < unroll; ++j) {
          IndexExpr first = (i * unroll + j) * stride;
          Fragments lhs = getLhs(first);
          for (int64_t column = 0; column < blocksPerRow; ++column) {
            SmallVector<Values> fragments = mma.loadFragments(
                staging, rhs, 1, column * intrinsic.n, first, depth.readLength);
            for (auto [n, fragment] : llvm::enumerate(fragments)) {
              for (int64_t row = 0; row < rowBlocks; ++row) {
                Value &sum = sums[row * blocksPerRow + column];
                sum = mma.createMultiplyAdd(lhs[row][n], fragment, sum);
              }
            }
            // RDNA 3's operands are large, and would spill if all were read
            // ahead.
            if (intrinsic.family == MmaIntrinsic::Family::Wmma &&
                (j * blocksPerRow + column) % 4 == 3)
              mma.pinEarlierLoads();
          }
        }
        return sums;
      });
}

Values AttentionEmitter::computeScores(unsigned index, const IndexExpr &step) {
  AttentionLayout::Depth depth = layout.depths[index];
  auto getRows = [&](const IndexExpr &first) {
    if (!layout.keepsRowsInRegisters)
      return loadRowFragments(staging, rowOperands[index].slice, first,
                              depth.readLength);
    int64_t begin = first.getOffset() / (intrinsic.groups * intrinsic.depth);
    Fragments fragments;
    for (ArrayRef<Values> all : rowFragments[index])
      fragments.emplace_back(
          all.slice(begin, depth.readLength / intrinsic.depth));
    return fragments;
  };
  Values blocks(rowBlocks * layout.keyTile / intrinsic.n, mma.createZeros());
  multiply(getRows, getKeySlice(keyOperands[index], step), depth, blocks);
  return unpackBlocks(blocks, layout.keyInterleave);
}

/// One weight, or a vector of several, in the instruction's type. LLVM's own
/// conversion is one instruction for a pair where the chip has that.
Value AttentionEmitter::roundWeights(ValueRange weights) const {
  Value packed = weights[0];
  Type type = intrinsic.input;
  if (weights.size() > 1) {
    type = VectorType::get(weights.size(), type);
    packed = vector::FromElementsOp::create(
        b, VectorType::get(weights.size(), intrinsic.accumulator), weights);
  }
  if (packed.getType() == type)
    return packed;
  if (intrinsic.family == MmaIntrinsic::Family::Scalar)
    return arith::TruncFOp::create(b, type, packed);
  return LLVM::FPTruncOp::create(b, type, packed);
}

/// The weight before the rounding that roundWeights repeats.
Value AttentionEmitter::getUnroundedWeight() const {
  auto extension = attention.weight.getDefiningOp<arith::ExtFOp>();
  auto rounding = extension ? extension.getIn().getDefiningOp<arith::TruncFOp>()
                            : arith::TruncFOp();
  return rounding && rounding.getType() == intrinsic.input &&
                 rounding.getIn().getType() == intrinsic.accumulator
             ? rounding.getIn()
             : attention.weight;
}

/// A lane's weights for the keys of one read are those of its own columns. So
/// are a tensor core's, in the order of "Matrix Fragments for mma.m16n8k16".
AttentionEmitter::Fragments AttentionEmitter::packWeights(ValueRange weights,
                                                          int64_t first) const {
  int64_t columnCount = countColumnsPerLane(layout.keyTile);
  auto pack = [&](int64_t row, int64_t column, int64_t length) -> Value {
    Value packed =
        roundWeights(weights.slice(row * columnCount + column, length));
    if (intrinsic.instruction || (intrinsic.input.isF16() && !wgmma))
      return packed;
    return LLVM::BitcastOp::create(b, b.getI32Type(), packed);
  };
  Fragments fragments(rowBlocks);
  for (auto [block, own] : llvm::enumerate(fragments)) {
    for (int64_t i = 0; i < layout.keys.readLength; i += intrinsic.depth) {
      int64_t column = first / intrinsic.groups + i;
      Values &registers = own.emplace_back();
      if (intrinsic.instruction) {
        registers.push_back(pack(block, column, intrinsic.depth));
        continue;
      }
      for (int64_t pair : {0, 2})
        for (int64_t row : {0, 1})
          registers.push_back(pack(2 * block + row, column + pair, 2));
    }
  }
  return fragments;
}

Values AttentionEmitter::packBlocks(ValueRange elements) const {
  if (intrinsic.family == MmaIntrinsic::Family::Scalar)
    return elements;
  int64_t length = intrinsic.getResultsPerLane();
  Values blocks;
  for (; !elements.empty(); elements = elements.drop_front(length))
    blocks.push_back(vector::FromElementsOp::create(
        b, VectorType::get(length, intrinsic.accumulator),
        elements.take_front(length)));
  return blocks;
}

void AttentionEmitter::scaleRows(Values &blocks, ValueRange factors) const {
  int64_t blocksPerRow = std::ssize(blocks) / rowBlocks;
  for (int64_t i = 0; !factors.empty() && i < std::ssize(blocks); ++i) {
    // CDNA multiplies a vector two elements at a time.
    if (intrinsic.instruction && layout.rowsPerBlock == 1) {
      Value factor = vector::BroadcastOp::create(b, blocks[i].getType(),
                                                 factors[i / blocksPerRow]);
      blocks[i] = arith::MulFOp::create(b, blocks[i], factor);
      continue;
    }
    Values elements = mma.unpackResults(blocks[i]);
    for (auto [j, element] : llvm::enumerate(elements))
      element =
          arith::MulFOp::create(b, element,
                                factors[i / blocksPerRow * layout.rowsPerBlock +
                                        j / layout.columnsPerBlock]);
    blocks[i] = packBlocks(elements)[0];
  }
}

/// Scales the rows of `blocks` by `factors`, if there are any, and adds to
/// them.
Values AttentionEmitter::addWeightedValues(Values weights,
                                           const IndexExpr &step,
                                           ValueRange factors, Values blocks) {
  SharedSlice slice{/*isDepthMinor=*/true, getElementBytes(intrinsic.input),
                    layout.rowTile, layout.keyTile, intrinsic.m};
  if (!layout.keepsWeightsInRegisters) {
    int64_t columnCount = countColumnsPerLane(layout.keyTile);
    for (auto [i, weight] : llvm::enumerate(weights))
      k.store(roundWeights(weight), weightBuffer,
              slice.getAddresses(k, getRowOffset(i / columnCount),
                                 getColumnOffset(i % columnCount, 1), 1));
    k.barrier();
  }

  scaleRows(blocks, factors);
  // With wide operands, each tile has a sum of its own, for accuracy.
  bool hasPartialSums = getElementBytes(intrinsic.input) > 2;
  Values sums =
      hasPartialSums ? Values(blocks.size(), mma.createZeros()) : blocks;
  multiply(
      [&](const IndexExpr &first) {
        return layout.keepsWeightsInRegisters
                   ? packWeights(weights, first.getOffset())
                   : loadRowFragments(weightBuffer, slice, first,
                                      layout.keys.readLength);
      },
      getKeySlice(keyOperands.back(), step), layout.keys, sums);
  if (hasPartialSums)
    for (auto [sum, block] : llvm::zip(sums, blocks))
      sum = arith::AddFOp::create(b, block, sum);
  return sums;
}

//===----------------------------------------------------------------------===//
// Products on warpgroups, which run until they are waited for
//===----------------------------------------------------------------------===//

/// `getLhs` takes a block of rows and a position along the depth.
Values AttentionEmitter::startWarpgroupProduct(
    function_ref<WarpgroupMma::Operand(int64_t, int64_t)> getLhs,
    const SharedSlice &rhs, int64_t depth, Values sums) {
  size_t rowLength = sums.size() / rowBlocks;
  for (int64_t first = 0; first < depth;
       first += intrinsic.groups * intrinsic.depth) {
    WarpgroupMma::Operand columns = wgmma->describe(staging, rhs, 0, first);
    for (int64_t block = 0; block < rowBlocks; ++block) {
      auto own = MutableArrayRef(sums).slice(block * rowLength, rowLength);
      llvm::copy(wgmma->multiplyAdd(getLhs(block, first), columns, own),
                 own.begin());
    }
  }
  wgmma->commit();
  return sums;
}

/// Zeros for each score. If some were written while another's product runs,
/// ptxas would wait for that.
SmallVector<Values, 2> AttentionEmitter::createScoreAccumulators() const {
  int64_t length = layout.subgroupRows * layout.keyTile / intrinsic.lanes;
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(intrinsic.accumulator));
  Values all = wgmma->fence(Values(length * attention.scores.size(), zero));
  SmallVector<Values, 2> zeros;
  for (size_t first = 0; first < all.size(); first += length)
    zeros.emplace_back(ArrayRef(all).slice(first, length));
  return zeros;
}

Values AttentionEmitter::startScores(unsigned index, const IndexExpr &step,
                                     Values zeros) {
  return startWarpgroupProduct(
      [&](int64_t block, int64_t first) {
        return wgmma->describe(staging, rowOperands[index].slice,
                               firstRow + block * intrinsic.m, first);
      },
      getKeySlice(keyOperands[index], step), layout.depths[index].padded,
      std::move(zeros));
}

/// Four registers for each instruction's keys and block of rows.
Values AttentionEmitter::packWeightRegisters(ValueRange weights) const {
  Values registers;
  for (int64_t first = 0; first < layout.keyTile;
       first += layout.keys.readLength * intrinsic.groups) {
    Fragments fragments = packWeights(weights, first);
    for (size_t i = 0; i < fragments[0].size(); ++i)
      for (const SmallVector<Values> &block : fragments)
        registers.append(block[i]);
  }
  return registers;
}

Values AttentionEmitter::startWeightedSum(ValueRange weights,
                                          const IndexExpr &step,
                                          ValueRange blocks) {
  constexpr int64_t kRegisterCount = 4;
  Values registers = weights;
  for (Value block : blocks)
    registers.append(mma.unpackResults(block));
  registers = wgmma->fence(registers);
  return startWarpgroupProduct(
      [&](int64_t block, int64_t first) {
        int64_t index =
            first / (intrinsic.groups * intrinsic.depth) * rowBlocks + block;
        return WarpgroupMma::Operand{
            nullptr, false,
            ValueRange(registers).slice(index * kRegisterCount,
                                        kRegisterCount)};
      },
      getKeySlice(keyOperands.back(), step), layout.keyTile,
      ValueRange(registers).drop_front(weights.size()));
}
