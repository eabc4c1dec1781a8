#include "passes/bufferize/Passes.h"

#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/Passes.h"
#include "passes/bufferize/Buffers.h"
#include "passes/support/Donation.h"
#include "passes/support/Nests.h"
#include "passes/support/Signature.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <map>

namespace mlir::hlo {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "passes/bufferize/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

constexpr int64_t kAlignment = 64;
constexpr int64_t kMaxStackBytes = 64 * 1024;

namespace {
/// A buffer that dies in the block that allocates it.
struct Temporary {
  Value buffer;
  Operation *firstUser, *lastUser;
  int64_t bytes = 0, offset = 0;
};

/// Hands out the tightest gap, and grows only where there is none.
class Arena {
public:
  int64_t take(int64_t bytes) {
    auto best = gaps.end();
    for (auto gap = gaps.begin(); gap != gaps.end(); ++gap)
      if (gap->second >= bytes &&
          (best == gaps.end() || gap->second < best->second))
        best = gap;
    if (best == gaps.end() && !gaps.empty() &&
        gaps.rbegin()->first + gaps.rbegin()->second == size)
      best = std::prev(gaps.end());
    auto [offset, room] =
        best == gaps.end() ? std::pair<const int64_t, int64_t>(size, 0) : *best;
    gaps.erase(offset);
    if (room > bytes)
      gaps[offset + bytes] = room - bytes;
    size = std::max(size, offset + bytes);
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (auto above = gaps.extract(offset + bytes))
      bytes += above.mapped();
    auto gap = gaps.emplace(offset, bytes).first;
    if (gap == gaps.begin())
      return;
    auto below = std::prev(gap);
    if (below->first + below->second == offset) {
      below->second += bytes;
      gaps.erase(gap);
    }
  }

  int64_t getSize() const { return size; }

private:
  std::map<int64_t, int64_t> gaps;
  int64_t size = 0;
};

enum class Fate { Temporary, LeftToOthers, Yielded };
} // namespace

static Fate findLifetime(Temporary &temporary) {
  Block *block = temporary.buffer.getParentBlock();
  temporary.firstUser = nullptr;
  temporary.lastUser = temporary.buffer.getDefiningOp();
  Fate fate = Fate::Temporary;
  for (Operation *user : kernel::getAliasUsers(temporary.buffer)) {
    if (isa<func::ReturnOp>(user) || hasEffect<MemoryEffects::Free>(user))
      return Fate::LeftToOthers;
    if (auto store = dyn_cast<memref::StoreOp>(user))
      if (isa<BaseMemRefType>(store.getValue().getType()))
        return Fate::LeftToOthers;
    Operation *peer = block->findAncestorOpInBlock(*user);
    if (!peer || peer->hasTrait<OpTrait::IsTerminator>()) {
      fate = Fate::Yielded;
      continue;
    }
    if (!temporary.firstUser || peer->isBeforeInBlock(temporary.firstUser))
      temporary.firstUser = peer;
    // Nothing says how long a raw pointer is held.
    if (isa<memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp>(
            user))
      peer = block->getTerminator()->getPrevNode();
    if (temporary.lastUser->isBeforeInBlock(peer))
      temporary.lastUser = peer;
  }
  return fate;
}

/// The size of a buffer that can have a fixed place, or nothing.
static std::optional<int64_t> getPlannedBytes(Value buffer) {
  auto alloc = buffer.getDefiningOp<memref::AllocOp>();
  if (!alloc)
    return std::nullopt;
  MemRefType type = alloc.getType();
  Type element = type.getElementType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getMemorySpace() ||
      !(element.isIntOrIndexOrFloat() || isa<ComplexType>(element)))
    return std::nullopt;
  // Iterations that run at once each need their own.
  for (Operation *parent = alloc->getParentOp(); !isa<func::FuncOp>(parent);
       parent = parent->getParentOp())
    if (!isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp>(parent))
      return std::nullopt;
  std::optional<int64_t> bytes = kernel::getElementBytes(element);
  for (int64_t extent : type.getShape())
    bytes = bytes ? llvm::checkedMul(*bytes, extent) : std::nullopt;
  constexpr int64_t kAddressSpace = int64_t{1} << 47;
  return bytes < kAddressSpace ? bytes : std::nullopt;
}

/// Buffers whose sizes are multiples of a page would all fall on the same cache
/// sets, so large ones are kept a few lines apart.
static int64_t getPaddedBytes(int64_t bytes) {
  constexpr int64_t kLarge = 64 * 1024;
  return llvm::alignTo(std::max<int64_t>(bytes, 1), kAlignment) +
         (bytes >= kLarge ? 5 * kAlignment : 0);
}

static void placeInArena(func::FuncOp function,
                         MutableArrayRef<Temporary> temporaries) {
  DenseMap<Operation *, SmallVector<Temporary *, 2>> born, dying;
  for (Temporary &temporary : temporaries) {
    born[temporary.firstUser].push_back(&temporary);
    dying[temporary.lastUser].push_back(&temporary);
  }
  Arena arena;
  function.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      for (Temporary *temporary : born.lookup(op))
        temporary->offset = arena.take(temporary->bytes);
    if (stage.isAfterAllRegions())
      for (Temporary *temporary : dying.lookup(op))
        arena.release(temporary->offset, temporary->bytes);
  });

  Location loc = function.getLoc();
  auto b = OpBuilder::atBlockBegin(&function.front());
  Value bytes = memref::AllocOp::create(
      b, loc, MemRefType::get({arena.getSize()}, b.getI8Type()),
      b.getI64IntegerAttr(kAlignment));
  if (hlo::getSignature(function))
    function->setAttr(hlo::kTemporaryBytesAttrName,
                      b.getI64IntegerAttr(arena.getSize()));
  for (Temporary &temporary : temporaries) {
    Operation *alloc = temporary.buffer.getDefiningOp();
    b.setInsertionPoint(alloc);
    Value offset = arith::ConstantIndexOp::create(b, loc, temporary.offset);
    alloc->replaceAllUsesWith(
        memref::ViewOp::create(b, alloc->getLoc(), temporary.buffer.getType(),
                               bytes, offset, ValueRange()));
    alloc->erase();
  }
  for (auto exit : function.getOps<func::ReturnOp>()) {
    b.setInsertionPoint(exit);
    memref::DeallocOp::create(b, loc, bytes);
  }
}

/// The op of the entry block at which its temporaries take the most bytes.
static Operation *findPeak(Block &entry, ArrayRef<Temporary> temporaries) {
  DenseMap<Operation *, int64_t> changes;
  for (Temporary temporary : temporaries) {
    if (temporary.buffer.getParentBlock() != &entry)
      continue;
    changes[temporary.firstUser] += temporary.bytes;
    changes[temporary.lastUser->getNextNode()] -= temporary.bytes;
  }
  Operation *peak = nullptr;
  int64_t liveBytes = 0, peakBytes = 0;
  for (Operation &op : entry) {
    liveBytes += changes.lookup(&op);
    if (liveBytes > peakBytes) {
      peakBytes = liveBytes;
      peak = &op;
    }
  }
  return peak;
}

/// The function's own results of a static size, by their first user.
static SmallVector<Temporary> findResultBuffers(Block &entry) {
  SmallVector<Temporary> results;
  DenseSet<Value> visited;
  for (Value operand : entry.getTerminator()->getOperands()) {
    Value buffer = kernel::getRootBuffer(operand);
    std::optional<int64_t> bytes = getPlannedBytes(buffer);
    if (!bytes || !visited.insert(buffer).second)
      continue;
    Operation *firstUser = entry.getTerminator();
    for (Operation *user : buffer.getUsers())
      if (Operation *peer = entry.findAncestorOpInBlock(*user);
          peer->isBeforeInBlock(firstUser))
        firstUser = peer;
    results.push_back({buffer, firstUser, entry.getTerminator(), *bytes});
  }
  llvm::stable_sort(results, [](const Temporary &lhs, const Temporary &rhs) {
    return lhs.firstUser->isBeforeInBlock(rhs.firstUser);
  });
  return results;
}

/// Gives each large temporary that is live at the peak the smallest result that
/// is first written after its last use, and removes it from `temporaries`.
static void placeInResults(Block &entry, SmallVector<Temporary> &temporaries) {
  constexpr int64_t kMinBytes = 16 * 1024;
  Operation *peak = findPeak(entry, temporaries);
  SmallVector<Temporary *> candidates;
  for (Temporary &temporary : temporaries)
    if (temporary.bytes >= kMinBytes &&
        temporary.buffer.getParentBlock() == &entry &&
        !peak->isBeforeInBlock(temporary.firstUser) &&
        !temporary.lastUser->isBeforeInBlock(peak))
      candidates.push_back(&temporary);
  llvm::stable_sort(candidates, [](Temporary *lhs, Temporary *rhs) {
    return rhs->lastUser->isBeforeInBlock(lhs->lastUser);
  });

  SmallVector<Temporary> results = findResultBuffers(entry);
  DenseMap<Type, std::multimap<int64_t, Value>> unwrittenResults;
  auto getElement = [](Value buffer) {
    return cast<MemRefType>(buffer.getType()).getElementType();
  };
  SmallVector<std::pair<Value, Value>> placements;
  for (Temporary *temporary : candidates) {
    for (; !results.empty() &&
           temporary->lastUser->isBeforeInBlock(results.back().firstUser);
         results.pop_back())
      unwrittenResults[getElement(results.back().buffer)].emplace(
          results.back().bytes, results.back().buffer);
    auto &bySize = unwrittenResults[getElement(temporary->buffer)];
    int64_t bytes = *getPlannedBytes(temporary->buffer);
    auto found = bySize.lower_bound(bytes);
    if (found == bySize.end() || found->first > 2 * bytes)
      continue;
    placements.emplace_back(std::exchange(temporary->buffer, Value()),
                            found->second);
    bySize.erase(found);
  }
  llvm::erase_if(temporaries,
                 [](const Temporary &temporary) { return !temporary.buffer; });

  for (auto [buffer, result] : placements) {
    result.getDefiningOp()->moveBefore(&entry, entry.begin());
    Operation *alloc = buffer.getDefiningOp();
    auto type = cast<MemRefType>(buffer.getType());
    SmallVector<int64_t> strides = computeSuffixProduct(type.getShape());
    OpBuilder b(alloc->getNextNode());
    Value view = memref::ReinterpretCastOp::create(
        b, alloc->getLoc(), type, result, int64_t{0}, type.getShape(),
        ArrayRef<int64_t>(strides));
    buffer.replaceAllUsesWith(view);
    alloc->erase();
  }
}

/// Fails, changing nothing, if who frees some buffer is known only at run time.
static LogicalResult plan(func::FuncOp function, int64_t stackBytes,
                          bool reusesResults) {
  SmallVector<Temporary> temporaries;
  bool someAreYielded = false, someAreFreed = false;
  function.walk([&](Operation *op) {
    someAreFreed |= isa<memref::DeallocOp>(op);
    if (!isa<memref::AllocOp>(op))
      return;
    Temporary temporary{op->getResult(0), nullptr, nullptr};
    Fate fate = findLifetime(temporary);
    bool isNested = op->getBlock() != &function.front();
    someAreYielded |=
        fate == Fate::Yielded || (fate == Fate::LeftToOthers && isNested);
    if (fate == Fate::Temporary)
      temporaries.push_back(temporary);
  });
  if (someAreYielded && !someAreFreed)
    return failure();

  SmallVector<Temporary> planned;
  SmallVector<Operation *> replaced;
  int64_t stack = 0;
  for (Temporary &temporary : temporaries) {
    Operation *alloc = temporary.buffer.getDefiningOp();
    std::optional<int64_t> bytes = getPlannedBytes(temporary.buffer);
    OpBuilder b(temporary.lastUser->getNextNode());
    if (!temporary.firstUser) {
      replaced.push_back(alloc);
    } else if (!bytes) {
      memref::DeallocOp::create(b, alloc->getLoc(), temporary.buffer);
    } else if (stackBytes && *bytes <= stackBytes && stack < kMaxStackBytes) {
      stack += getPaddedBytes(*bytes);
      b.setInsertionPointToStart(&function.front());
      alloc->replaceAllUsesWith(memref::AllocaOp::create(
          b, alloc->getLoc(), cast<MemRefType>(temporary.buffer.getType()),
          b.getI64IntegerAttr(kAlignment)));
      replaced.push_back(alloc);
    } else {
      temporary.bytes = getPaddedBytes(*bytes);
      planned.push_back(temporary);
    }
  }
  for (Operation *alloc : replaced)
    alloc->erase();
  if (reusesResults && function.getBody().hasOneBlock())
    placeInResults(function.front(), planned);
  if (!planned.empty())
    placeInArena(function, planned);
  return success();
}

namespace {
struct PlanMemory final : hlo::impl::PlanMemoryPassBase<PlanMemory> {
  using Base::Base;

  void runOnOperation() override {
    OpPassManager tracking(func::FuncOp::getOperationName());
    tracking.addPass(
        bufferization::createOwnershipBasedBufferDeallocationPass());
    // The next pass's analysis keeps pointers to any view that it folds away.
    tracking.addPass(createCanonicalizerPass());
    tracking.addPass(
        bufferization::createBufferDeallocationSimplificationPass());
    bool isTracking = false;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      // As in IR that was printed between the two pipelines.
      bool isTracked = function
                           .walk([](bufferization::DeallocOp) {
                             return WalkResult::interrupt();
                           })
                           .wasInterrupted();
      if (!isTracked && succeeded(plan(function, stackBytes, reusesResults)))
        continue;
      isTracking = true;
      if (!isTracked && failed(runPipeline(tracking, function)))
        return signalPassFailure();
    }
    if (!isTracking)
      return;
    OpPassManager lowering(ModuleOp::getOperationName());
    lowering.addPass(bufferization::createLowerDeallocationsPass());
    lowering.addPass(createConvertBufferizationToMemRefPass());
    if (failed(runPipeline(lowering, getOperation())))
      signalPassFailure();
  }
};
} // namespace
