// Tiles the ops that write a function's results, and computes their inputs
// inside the tile loops.

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "passes/classic/buffer/Accesses.h"
#include "passes/classic/buffer/Passes.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LHLOFUSELINALGPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;
using linalg::LinalgOp;

/// Bounds the recursion over producers.
static constexpr unsigned kMaxDepth = 256;

/// The arguments, what is returned, and all that those are made from without a
/// copy.
static DenseSet<Value> findResultBuffers(func::FuncOp function) {
  DenseSet<Value> results(llvm::from_range, function.getArguments());
  SmallVector<Value> worklist = function.front().getTerminator()->getOperands();
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!results.insert(value).second || !op)
      continue;
    if (isa<ViewLikeOpInterface, CastOpInterface, UnrealizedConversionCastOp,
            bufferization::ToTensorOp, bufferization::ToBufferOp>(op))
      llvm::append_range(worklist, op->getOperands().take_front());
    else if (isa<RegionBranchOpInterface>(op))
      for (Region &region : op->getRegions())
        for (Block &block : region)
          llvm::append_range(worklist, block.getTerminator()->getOperands());
  }
  return results;
}

/// Upstream's tiling takes each operand's subscripts to grow with the loops.
static bool isTileable(LinalgOp op) {
  return op.hasPureBufferSemantics() && !getAccesses(op).writesUnknown &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation(/*allowZeroInResults=*/true);
         });
}

namespace {
/// An offset and a size along each loop of an op.
struct Tile {
  SmallVector<OpFoldResult> offsets, sizes;
  bool operator==(const Tile &) const = default;
};

/// Where a block's ops write, by position.
class Writes {
public:
  explicit Writes(Block &block) {
    for (auto [i, op] : llvm::enumerate(block)) {
      positions[&op] = i;
      Accesses accesses = getAccesses(&op);
      if (accesses.writesUnknown)
        writers[Value()].push_back(&op);
      for (Value root : accesses.writes)
        writers[root].push_back(&op);
    }
  }

  /// The last op up to `limit` that writes `root`; for a null root, that may
  /// write anything.
  Operation *findLast(Value root, Operation *limit) const {
    auto found = writers.find(root);
    if (found == writers.end())
      return nullptr;
    auto *after = llvm::partition_point(
        found->second, [&](Operation *op) { return !isAfter(op, limit); });
    return after == found->second.begin() ? nullptr : *std::prev(after);
  }

  /// Whether `op` would read the same if it ran during `later`.
  bool canDelay(Operation *op, Operation *later) const {
    Accesses accesses = getAccesses(op);
    accesses.reads.push_back(Value());
    return !accesses.unknown && llvm::none_of(accesses.reads, [&](Value root) {
      Operation *writer = findLast(root, later);
      return writer && !isAfter(op, writer);
    });
  }

private:
  bool isAfter(Operation *a, Operation *b) const {
    return positions.at(a) > positions.at(b);
  }

  DenseMap<Operation *, size_t> positions;
  DenseMap<Value, SmallVector<Operation *, 1>> writers;
};

/// Emits one root's tile, after the tiles of its producers.
class TileEmitter {
public:
  TileEmitter(OpBuilder &b, LinalgOp root, const Writes &writes,
              bool isParallel, SetVector<Operation *> &recomputed)
      : b(b), root(root), writes(writes), isParallel(isParallel),
        recomputed(recomputed) {}

  void emit(LinalgOp op, const Tile &tile, unsigned depth = 0) {
    for (OpOperand *input : op.getDpsInputOperands()) {
      AffineMap map = op.getMatchingIndexingMap(input);
      // Tiles that overlap would write the same elements at once.
      bool isFusible =
          isParallel ? map.isPermutation() : map.isProjectedPermutation();
      LinalgOp producer = isFusible && depth < kMaxDepth
                              ? findProducer(op, input->get())
                              : nullptr;
      if (!producer)
        continue;
      AffineMap toLoops =
          inversePermutation(producer.getIndexingMapsArray().back())
              .compose(map);
      Tile needed = {applyPermutationMap<OpFoldResult>(toLoops, tile.offsets),
                     applyPermutationMap<OpFoldResult>(toLoops, tile.sizes)};
      if (llvm::is_contained(emitted[producer], needed))
        continue;
      emitted[producer].push_back(needed);
      recomputed.insert(producer);
      emit(producer, needed, depth + 1);
    }
    [[maybe_unused]] FailureOr<TilingResult> result =
        cast<TilingInterface>(op.getOperation())
            .getTiledImplementation(b, tile.offsets, tile.sizes);
    assert(succeeded(result) && "a Linalg op can always be tiled");
  }

private:
  /// The op that gives all of `buffer` to `consumer`, and can do so again.
  LinalgOp findProducer(LinalgOp consumer, Value buffer) const {
    if (!buffer.getDefiningOp<memref::AllocOp>())
      return nullptr;
    auto producer =
        dyn_cast_if_present<LinalgOp>(writes.findLast(buffer, root));
    if (!producer || !producer->isBeforeInBlock(consumer) ||
        !isTileable(producer) || producer.getDpsInits().size() != 1 ||
        producer.getDpsInits()[0] != buffer ||
        !producer.getIndexingMapsArray().back().isPermutation() ||
        producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0)) ||
        !writes.canDelay(producer, root))
      return nullptr;
    return producer;
  }

  OpBuilder &b;
  LinalgOp root;
  const Writes &writes;
  bool isParallel;
  SetVector<Operation *> &recomputed;
  DenseMap<Operation *, SmallVector<Tile, 1>> emitted;
};

struct LhloFuseLinalg final
    : hlo::impl::LhloFuseLinalgPassBase<LhloFuseLinalg> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (llvm::any_of(tileSizes, [](int64_t size) { return size < 0; })) {
      function.emitError(
          "tile-sizes cannot be negative; 0 leaves a loop whole");
      return signalPassFailure();
    }
    if (!function.getBody().hasOneBlock())
      return;
    DenseSet<Value> results = findResultBuffers(function);
    llvm::MapVector<Block *, SmallVector<LinalgOp>> roots;
    function.walk([&](linalg::GenericOp op) {
      if (op.getNumLoops() && isTileable(op) &&
          llvm::any_of(op.getOutputs(), [&](Value output) {
            return results.contains(output) ||
                   results.contains(getRoot(output));
          }))
        roots[op->getBlock()].push_back(op);
    });
    for (auto &[block, ops] : roots)
      fuse(*block, ops);
  }

  void fuse(Block &block, ArrayRef<LinalgOp> roots) {
    Writes writes(block);
    SetVector<Operation *> recomputed;
    for (LinalgOp root : roots) {
      OpBuilder b(root);
      Tile tile = buildTileLoops(b, root);
      TileEmitter(b, root, writes, useParallelLoops, recomputed)
          .emit(root, tile);
    }
    for (LinalgOp root : roots) {
      recomputed.remove(root);
      root->erase();
    }

    // A producer goes once only the tiles, which redo its work, use its buffer.
    SmallVector<Operation *> producers = recomputed.takeVector();
    llvm::sort(producers, [](Operation *a, Operation *b) {
      return b->isBeforeInBlock(a);
    });
    for (Operation *producer : producers)
      if (isRedundant(cast<LinalgOp>(producer), block))
        producer->erase();
  }

  /// Whether everything that reads the buffer of `producer` is in a tile loop
  /// that writes just those elements first.
  static bool isRedundant(LinalgOp producer, Block &block) {
    Value buffer = producer.getDpsInits()[0];
    SmallVector<memref::SubViewOp> written, read;
    for (Operation *user : buffer.getUsers()) {
      if (user == producer || ignoresContents(user))
        continue;
      auto view = dyn_cast<memref::SubViewOp>(user);
      if (!view || !view->hasOneUse() || view->getBlock() == &block)
        return false;
      auto tiled = dyn_cast<LinalgOp>(*view->user_begin());
      if (!tiled)
        return false;
      OpOperand *use = &*view->use_begin();
      bool overwrites =
          tiled.isDpsInit(use) && !tiled.payloadUsesValueFromOperand(use);
      (overwrites ? written : read).push_back(view);
    }
    return llvm::all_of(read, [&](memref::SubViewOp reader) {
      return llvm::any_of(written, [&](memref::SubViewOp writer) {
        return writer->getBlock() == reader->getBlock() &&
               writer->user_begin()->isBeforeInBlock(reader) &&
               writer.getMixedOffsets() == reader.getMixedOffsets() &&
               writer.getMixedSizes() == reader.getMixedSizes();
      });
    });
  }

  /// Leaves `b` in the innermost loop.
  Tile buildTileLoops(OpBuilder &b, LinalgOp root) {
    Location loc = root.getLoc();
    Tile tile;
    SmallVector<unsigned> parallel, sequential;
    for (auto [dim, range] : llvm::enumerate(root.createLoopRanges(b, loc))) {
      tile.offsets.push_back(range.offset);
      tile.sizes.push_back(range.size);
      if (getTileSize(dim) == 0)
        continue;
      bool isParallel =
          root.getIteratorTypesArray()[dim] == utils::IteratorType::parallel;
      (useParallelLoops && isParallel ? parallel : sequential).push_back(dim);
    }

    auto materialize = [&](ArrayRef<unsigned> dims, auto get) {
      return llvm::map_to_vector(dims, [&](unsigned dim) {
        return getValueOrCreateConstantIndexOp(b, loc, get(dim));
      });
    };
    auto buildLoop = [&](ArrayRef<unsigned> dims, bool isParallel) {
      auto begins = materialize(dims, [&](auto d) { return tile.offsets[d]; });
      auto ends = materialize(dims, [&](auto d) { return tile.sizes[d]; });
      auto steps = materialize(dims, [&](auto d) -> OpFoldResult {
        return b.getIndexAttr(getTileSize(d));
      });
      Block *body =
          isParallel
              ? scf::ParallelOp::create(b, loc, begins, ends, steps).getBody()
              : scf::ForOp::create(b, loc, begins[0], ends[0], steps[0])
                    .getBody();
      b.setInsertionPointToStart(body);
      for (auto [dim, iv] : llvm::zip_equal(dims, body->getArguments()))
        tile.offsets[dim] = iv;
    };
    if (!parallel.empty())
      buildLoop(parallel, /*isParallel=*/true);
    for (unsigned dim : sequential)
      buildLoop(dim, /*isParallel=*/false);

    for (unsigned dim : llvm::concat<unsigned>(parallel, sequential))
      tile.sizes[dim] = clampTileSize(b, loc, getTileSize(dim),
                                      tile.offsets[dim], tile.sizes[dim]);
    return tile;
  }

  /// min(size, extent - offset)
  static OpFoldResult clampTileSize(OpBuilder &b, Location loc, int64_t size,
                                    OpFoldResult offset, OpFoldResult extent) {
    std::optional<int64_t> known = getConstantIntValue(extent);
    if (size == 1 || (known && *known % size == 0))
      return b.getIndexAttr(size);
    AffineMap map =
        AffineMap::get(2, 0,
                       {b.getAffineConstantExpr(size),
                        b.getAffineDimExpr(0) - b.getAffineDimExpr(1)},
                       b.getContext());
    return affine::makeComposedFoldedAffineMin(b, loc, map, {extent, offset});
  }

  int64_t getTileSize(unsigned dim) const {
    if (tileSizes.empty())
      return 1;
    return dim < tileSizes.size() ? tileSizes[dim] : 0;
  }
};
} // namespace
