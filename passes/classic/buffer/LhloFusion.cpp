#include "dialects/hlo/Buffers.h"
#include "dialects/lmhlo/LmhloOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "passes/classic/buffer/Accesses.h"
#include "passes/classic/buffer/Clustering.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/linalg/scalar/ScalarOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_LHLOFUSIONPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static MemRefType getType(Value buffer) {
  return cast<MemRefType>(buffer.getType());
}

static bool isCandidate(Operation *op) {
  using namespace lmhlo;
  if (!isa_and_present<LmhloDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return false;
  if (isa<ConstantOp>(op))
    return getType(op->getOperand(0)).getRank() == 0;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return getType(op->getOperand(0)).getRank() == 2 &&
           reduce.getDimensions().size() == 1;
  return hasScalarForm(op) ||
         isa<BroadcastInDimOp, BroadcastOp, ConcatenateOp, CopyOp,
             DynamicBroadcastInDimOp, DynamicGatherOp, DynamicIotaOp,
             DynamicPadOp, DynamicReshapeOp, GatherOp, MapOp,
             RealDynamicSliceOp, ReshapeOp, SliceOp, TransposeOp>(op);
}

namespace {
/// What a group does with one buffer.
struct Use {
  unsigned count = 0;
  /// An op of the group that writes it.
  Operation *writer = nullptr;
};
/// Its size is bounded by the limit on arguments, however many ops it covers.
using Summary = llvm::SmallDenseMap<Value, Use, 4>;

class BlockFuser {
public:
  BlockFuser(Block &block, unsigned maxBuffers)
      : clustering(block, llvm::IsaPred<lmhlo::ReduceOp>),
        maxBuffers(maxBuffers) {
    for (Operation &op : block)
      if (isCandidate(&op))
        addCandidate(&op);
  }

  void run() {
    // A merge can make a buffer internal, and so settle an earlier mismatch.
    auto pending = llvm::to_vector(clustering.getFlows());
    for (size_t before = 0; before != pending.size();) {
      before = pending.size();
      llvm::erase_if(pending, [&](auto flow) {
        return settle(clustering.getGroup(flow.first),
                      clustering.getGroup(flow.second));
      });
    }
    for (ArrayRef<Operation *> group : clustering.gather()) {
      ImplicitLocOpBuilder b(group.back()->getLoc(), group.front());
      Operation *terminator =
          lmhlo::FusionOp::create(b).getBody()->getTerminator();
      for (Operation *op : group)
        op->moveBefore(terminator);
    }
  }

private:
  void addCandidate(Operation *op) {
    Summary &summary = summaries[clustering.getGroup(op)];
    for (Value buffer : op->getOperands())
      ++summary[buffer].count;
    for (Value output : getWrittenBuffers(op)) {
      summary[output].writer = op;
      if (output.getDefiningOp<memref::AllocOp>() && !usesOf.contains(output))
        usesOf[output] =
            llvm::count_if(output.getUsers(), std::not_fn(ignoresContents));
    }
    if (!hasScalarForm(op) && !isa<lmhlo::CopyOp, lmhlo::MapOp>(op))
      return;
    Value output = op->getOperands().back();
    for (Value input : getReadBuffers(op))
      if (!getType(input).hasStaticShape() &&
          getType(input).getRank() == getType(output).getRank())
        sameShapes.unionSets(input, output);
  }

  /// The buffer over whose elements `op` iterates.
  static Value getWorkload(Operation *op) {
    return isa<lmhlo::ReduceOp>(op) ? op->getOperands().front()
                                    : op->getOperands().back();
  }

  bool canShareLoops(Operation *a, Operation *b) const {
    Value x = getWorkload(a), y = getWorkload(b);
    if (!getType(x).hasStaticShape() || !getType(y).hasStaticShape())
      return x == y || sameShapes.isEquivalent(x, y);
    if (isa<lmhlo::ReduceOp>(a) && isa<lmhlo::ReduceOp>(b))
      return getType(x).getShape() == getType(y).getShape();
    return getType(x).getNumElements() == getType(y).getNumElements();
  }

  /// Whether one kernel could compute all that leaves such a group.
  bool isOneKernel(const Summary &summary) const {
    SmallVector<Operation *> writers;
    for (const auto &[buffer, use] : summary) {
      bool isInternal = use.count > 1 && usesOf.lookup(buffer) == use.count;
      if (use.writer && !isInternal)
        writers.push_back(use.writer);
    }
    auto reduce = llvm::find_if(writers, llvm::IsaPred<lmhlo::ReduceOp>);
    return llvm::all_of(writers, [&](Operation *writer) {
      return !isa<lmhlo::ConstantOp>(writer) &&
             canShareLoops(writer,
                           reduce == writers.end() ? writers.front() : *reduce);
    });
  }

  /// Merges two groups if it can. False if that is worth another try later.
  bool settle(Clustering::Group producer, Clustering::Group consumer) {
    auto first = summaries.find(producer), second = summaries.find(consumer);
    if (first == second || first == summaries.end() ||
        second == summaries.end())
      return true;
    size_t buffers = first->second.size() +
                     llvm::count_if(second->second, [&](const auto &entry) {
                       return !first->second.contains(entry.first);
                     });
    if (buffers > maxBuffers)
      return true;

    Summary joined = first->second;
    for (const auto &[buffer, use] : second->second) {
      Use &total = joined[buffer];
      total = {total.count + use.count, use.writer ? use.writer : total.writer};
    }
    if (!isOneKernel(joined))
      return false;
    std::optional<Clustering::Group> merged =
        clustering.merge(producer, consumer);
    if (!merged)
      return true;
    summaries.erase(*merged == producer ? consumer : producer);
    summaries[*merged] = std::move(joined);
    return true;
  }

  Clustering clustering;
  unsigned maxBuffers;
  DenseMap<Clustering::Group, Summary> summaries;
  /// How often the contents of each allocation are used anywhere.
  DenseMap<Value, unsigned> usesOf;
  llvm::EquivalenceClasses<Value> sameShapes;
};

struct LhloFusion final : hlo::impl::LhloFusionPassBase<LhloFusion> {
  using Base::Base;

  void runOnOperation() override {
    for (Block *block : getFusibleBlocks(getOperation()))
      if (llvm::any_of(llvm::make_pointer_range(*block), isCandidate))
        BlockFuser(*block, maxNumArgumentsPerKernel).run();
  }
};
} // namespace
