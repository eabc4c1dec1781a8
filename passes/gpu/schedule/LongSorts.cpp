// Sorts of rows that do not fit workgroup memory, as sorts of pieces that do.

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/gpu/schedule/Analysis.h"
#include "passes/gpu/schedule/Sorts.h"
#include "passes/linalg/Launches.h"
#include "passes/linalg/Sort.h"
#include "passes/support/Attributes.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;
using expr::Expr;
using lowering::Index;
using lowering::LinalgBuilder;

namespace {
/// The items `first`, `first + stride`, ... of a row.
struct Piece {
  Index first, stride, count;
};

/// A copy of a launch that sorts pieces of each row, where the original sorts
/// the row. It still computes its items and stores its results as that does.
class PieceSort {
public:
  /// Each row has a piece at each point of `extents`.
  PieceSort(LinalgBuilder &b, kernel::LaunchOp original,
            ArrayRef<Index> extents,
            function_ref<Piece(ArrayRef<Index>)> getPiece);
  ~PieceSort() { kernel::simplifyNests(launch); }

  /// Takes the items from `scratch` instead.
  void readFrom(ValueRange scratch);
  /// Stores the first `count` or all items to `scratch` instead, each where
  /// `getOutputIndex` says for its rank in the piece.
  void writeTo(ValueRange scratch, function_ref<Index(Index)> getOutputIndex,
               std::optional<int64_t> count = std::nullopt);

  kernel::LaunchOp launch;
  kernel::SortOp sort;
  lowering::Indices point;
  Piece piece;

private:
  kernel::Subscripts getSubscripts(const Index &itemIndex);

  LinalgBuilder &b;
  kernel::Subscripts row;
  Index rank;
};
} // namespace

static kernel::SortOp findNestedSort(kernel::LaunchOp launch) {
  kernel::SortOp found;
  launch.walk([&](kernel::SortOp op) { found = op; });
  return found;
}

PieceSort::PieceSort(LinalgBuilder &b, kernel::LaunchOp original,
                     ArrayRef<Index> extents,
                     function_ref<Piece(ArrayRef<Index>)> getPiece)
    : b(b) {
  auto added = llvm::map_to_vector(
      extents, [&](const Index &extent) { return extent.getFoldResult(b); });
  launch = cast<kernel::LaunchOp>(b.clone(*original));
  sort = findNestedSort(launch);
  kernel::SequenceOp sequence = sort.getParentOp();
  auto nest = cast<kernel::ParallelOp>(sequence->getParentOp());
  row = kernel::toSubscripts(nest.getBody()->getArguments());
  kernel::replaceLoops(nest, row.size(), 0, added,
                       [&](ArrayRef<IndexExpr> ivs) {
                         for (const IndexExpr &iv : ivs)
                           point.push_back(b.index(iv.getValue()));
                         return kernel::Subscripts();
                       });

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(sequence);
  piece = getPiece(point);
  SmallVector<int64_t> shape(sequence.getStaticExtents());
  kernel::replaceLoops(sequence, 0, shape.size(), piece.count.getFoldResult(b),
                       [&](ArrayRef<IndexExpr> ivs) {
                         b.setInsertionPointToStart(sequence.getBody());
                         rank = b.index(ivs[0].getValue());
                         Index position = piece.first + rank * piece.stride;
                         return kernel::delinearize(
                             IndexExpr::of(position.getFoldResult(b)), shape);
                       });
}

kernel::Subscripts PieceSort::getSubscripts(const Index &itemIndex) {
  kernel::Subscripts subscripts = row;
  subscripts.append(toSubscripts(b, itemIndex));
  return subscripts;
}

void PieceSort::readFrom(ValueRange scratch) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(sort);
  sort->removeAttr(kKeyBitsAttrName);
  kernel::Subscripts at = getSubscripts(piece.first + rank * piece.stride);
  sort->setOperands(llvm::map_to_vector(scratch, [&](Value buffer) {
    return kernel::createLoad(b, b.getLoc(), buffer, at);
  }));
}

void PieceSort::writeTo(ValueRange scratch,
                        function_ref<Index(Index)> getOutputIndex,
                        std::optional<int64_t> count) {
  while (sort->getNextNode())
    sort->getBlock()->back().erase();
  sort.setFirst(count);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfter(sort);
  if (count)
    b.setInsertionPointToStart(
        scf::IfOp::create(b, b.less(rank, *count).getValue()).thenBlock());
  kernel::Subscripts at = getSubscripts(getOutputIndex(rank));
  for (auto [part, buffer] : llvm::zip(sort.getResults(), scratch))
    kernel::createStore(b, b.getLoc(), part, buffer, at);
}

/// A buffer for each part of the items, with `length` of them in each row.
static Values allocateItems(LinalgBuilder &b, kernel::SortOp sort,
                            const Index &length) {
  auto nest = sort->getParentOfType<kernel::ParallelOp>();
  SmallVector<OpFoldResult> sizes = getExtents(getAxes(nest));
  sizes.push_back(length.getFoldResult(b));
  return llvm::map_to_vector<4>(sort.getResultTypes(), [&](Type part) -> Value {
    return memref::AllocOp::create(b, sizes, part);
  });
}

/// Cuts a row of `length` items into consecutive pieces of `size`.
static auto cutInto(int64_t size, const Index &length) {
  return [=](ArrayRef<Index> point) {
    Index first = point[0] * size;
    return Piece{first, 1, (length - first).min(size)};
  };
}

/// Selects the best of each piece, and then the best of those.
static kernel::LaunchOp selectInPieces(LinalgBuilder &b,
                                       kernel::LaunchOp launch,
                                       const SortPlan &plan, int64_t size) {
  kernel::SortOp sort = findNestedSort(launch);
  int64_t expected = *sort.getFirst();
  int64_t whole = plan.length / size;
  int64_t left = whole * expected + std::min(expected, plan.length % size);
  Values scratch = allocateItems(b, sort, left);

  PieceSort pieces(b, launch, Index(plan.length).ceilDiv(size),
                   cutInto(size, plan.length));
  pieces.writeTo(
      scratch, [&](Index rank) { return pieces.point[0] * expected + rank; },
      expected);
  PieceSort rest(b, launch, {},
                 [&](ArrayRef<Index>) { return Piece{0, 1, left}; });
  rest.readFrom(scratch);
  return rest.launch;
}

/// Sorts chunks, and merges them in pairs by a bitonic network. Its steps over
/// a range of distances are the merge of a strided piece, so one launch does
/// many of them, in place.
static void sortInPieces(LinalgBuilder &b, kernel::LaunchOp launch,
                         const Index &length, int64_t chunk) {
  // Strided pieces lie side by side in a workgroup, to fill cache lines.
  constexpr int64_t kCacheLine = 16;
  int64_t width = std::max<int64_t>(chunk / kCacheLine, 2);
  int64_t stepsPerLaunch = llvm::Log2_64(width);
  Values scratch = allocateItems(b, findNestedSort(launch), length);
  auto shift = [&](const Index &value, const Index &bits, bool isLeft) {
    Value lhs = value.getValue(b), rhs = bits.getValue(b);
    return b.index(isLeft ? b.createOrFold<arith::ShLIOp>(lhs, rhs)
                          : b.createOrFold<arith::ShRUIOp>(lhs, rhs));
  };
  // A run that has another to be merged with next falls, so that the two are
  // bitonic. Such a run is whole, as are its pieces.
  auto writeRuns = [&](PieceSort &sort, const Index &run, int64_t count) {
    sort.writeTo(scratch, [&](Index rank) {
      const Piece &piece = sort.piece;
      Index number = piece.first / run;
      Expr falls = b.equal(number % 2, 0);
      falls = falls & b.less((number + 1) * run, length);
      rank = b.choose(falls, Index(count - 1) - rank, rank);
      return piece.first + rank * piece.stride;
    });
  };
  auto sortChunks = [&](function_ref<void(PieceSort &)> adjust) {
    PieceSort chunks(b, launch, length.ceilDiv(chunk), cutInto(chunk, length));
    adjust(chunks);
  };
  auto readBitonic = [&](PieceSort &sort) {
    sort.readFrom(scratch);
    sort.sort.setBitonic(true);
    sort.sort.removeFirstAttr();
  };

  sortChunks([&](PieceSort &chunks) { writeRuns(chunks, chunk, chunk); });
  Index stages = countDoublings(b, length.ceilDiv(chunk));
  b.loop(stages, {}, [&](Index stage, ValueRange) {
    Index run = shift(2 * chunk, stage, /*isLeft=*/true);
    // The last of these may do steps that the chunks' merge then finds done.
    b.loop(stage / stepsPerLaunch + 1, {}, [&](Index pass, ValueRange) {
      Index span = shift(run, pass * stepsPerLaunch, /*isLeft=*/false);
      Index stride = span / width;
      PieceSort strided(
          b, launch, {length.ceilDiv(span), stride}, [&](ArrayRef<Index> at) {
            Index first = at[0] * span + at[1];
            return Piece{first, stride,
                         (length - first).ceilDiv(stride).min(width)};
          });
      readBitonic(strided);
      writeRuns(strided, run, width);
      return lowering::Values();
    });
    // The last stage's chunks are merged on their way out.
    b.loop((stages - stage - 1).min(1), {}, [&](Index, ValueRange) {
      sortChunks([&](PieceSort &chunks) {
        readBitonic(chunks);
        writeRuns(chunks, run, chunk);
      });
      return lowering::Values();
    });
    return lowering::Values();
  });
  sortChunks(readBitonic);
}

int64_t simt::getDefaultChunk(const SortPlan &plan) {
  constexpr int64_t kBlocksPerPiece = 8;
  return plan.block ? kBlocksPerPiece * plan.block : plan.capacity;
}

void simt::splitLongSort(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                         int64_t chunk) {
  kernel::SortOp sort = findNestedSort(launch);
  if (!sort || !canSchedule(sort) || !hasUniformExtents(sort.getParentOp()))
    return;
  SortPlan plan(sort, gpu);
  if (plan.fits())
    return;
  if (chunk == 0)
    chunk = getDefaultChunk(plan);
  launch->removeDiscardableAttr(kScheduleAttrName);
  LinalgBuilder b(OpBuilder(launch), sort.getLoc());
  kernel::SequenceOp sequence = sort.getParentOp();
  if (!hasStaticExtents(sequence)) {
    if (sequence.getStaticExtents().size() != 1)
      return;
    sortInPieces(b, launch, b.index(sequence.getDynamicExtents()[0]), chunk);
  } else if (plan.block) {
    splitLongSort(selectInPieces(b, launch, plan, chunk), gpu);
  } else {
    sortInPieces(b, launch, plan.length, chunk);
  }
  launch.erase();
}
