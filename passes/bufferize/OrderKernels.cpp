// A list scheduler for the ops of a block, on buffers.

#include "passes/bufferize/Passes.h"

#include "passes/bufferize/Buffers.h"
#include "passes/support/Donation.h"
#include "passes/support/Nests.h"

#include <set>

namespace mlir::hlo {
#define GEN_PASS_DEF_ORDERKERNELSPASS
#include "passes/bufferize/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;

/// A smaller collective takes less time than splitting it would save.
constexpr int64_t kMinOverlappedBytes = 64 * 1024;
/// How many steps may run out of order to overlap one collective.
constexpr size_t kOverlapWindow = 8;

namespace {
/// An op that accesses memory, or that depends on such an op.
struct Step {
  Operation *op;
  SmallVector<size_t, 2> successors;
  size_t predecessorCount = 0;
  /// Indices of the temporaries that it accesses.
  SmallVector<size_t, 4> temporaries;
  /// The size of its output, if it is a collective that is worth overlapping.
  int64_t overlappedBytes = 0;
};

struct StepGraph {
  std::vector<Step> steps;
  struct Temporary {
    int64_t bytes;
    SmallVector<size_t, 2> users;
  };
  std::vector<Temporary> temporaries;
};

struct BufferUses {
  /// Whether each buffer is written. Null stands for the function's arguments
  /// and the globals, which may alias each other.
  llvm::SmallMapVector<Value, bool, 8> isWritten;
  /// Whether it has other effects, so that no step may pass it.
  bool isBarrier = false;
};

/// Runs the steps in their order, except that one that frees as much as it
/// allocates runs as early as it can, and a collective beside a kernel.
class ListScheduler {
public:
  explicit ListScheduler(const StepGraph &graph);
  /// A collective that overlaps other steps appears twice: start, then finish.
  SmallVector<size_t> run();

private:
  std::optional<size_t> findNextStep() const;
  void markReady(size_t index);
  void checkEager(size_t index);
  void finishStep(size_t index);

  const StepGraph &graph;
  SmallVector<size_t> predecessorCounts, userCounts;
  std::set<size_t> readySteps, eagerSteps;
  /// Collectives keep their order, so at most one is ready or running.
  std::optional<size_t> readyCollective, runningCollective;
};
} // namespace

//===----------------------------------------------------------------------===//
// Dependences
//===----------------------------------------------------------------------===//

static int64_t getStaticBytes(Value buffer) {
  auto type = cast<BaseMemRefType>(buffer.getType());
  Type element = type.getElementType();
  return type.hasStaticShape() &&
                 (element.isIntOrIndexOrFloat() || isa<ComplexType>(element))
             ? type.getNumElements() * kernel::getElementBytes(element)
             : 0;
}

/// Whether `op` calls one of these routines of `hlo-lower-collectives`. Their
/// operands are the groups, their width, the input and the output.
static bool callsCollective(Operation *op, ArrayRef<StringRef> routines) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && call.getNumOperands() == 4 &&
         llvm::is_contained(routines, call.getCallee().rsplit('_').first);
}

static bool canOverlap(Operation *op) {
  return callsCollective(op,
                         {"hlo_all_gather", "hlo_all_to_all", "hlo_broadcast"});
}

static BufferUses findBufferUses(Operation *step, func::FuncOp function) {
  BufferUses uses;
  auto addUse = [&](Value buffer, bool isWrite) {
    Value root = buffer ? kernel::getRootBuffer(buffer) : buffer;
    Operation *definer = root ? root.getDefiningOp() : nullptr;
    auto argument = dyn_cast_if_present<BlockArgument>(root);
    if (isa_and_nonnull<memref::AllocOp, memref::AllocaOp>(definer)) {
      if (!step->isProperAncestor(definer))
        uses.isWritten[root] |= isWrite;
    } else if (argument && argument.getOwner() == &function.front()) {
      bool isExclusive = llvm::is_contained(hlo::getDonatedArguments(function),
                                            int64_t(argument.getArgNumber()));
      uses.isWritten[isExclusive ? root : Value()] |= isWrite;
    } else if (isa_and_nonnull<memref::GetGlobalOp>(definer)) {
      uses.isWritten[Value()] |= isWrite;
    } else {
      uses.isBarrier = true;
    }
  };
  if (canOverlap(step) || callsCollective(step, {"hlo_permute"})) {
    addUse(step->getOperand(2), /*isWrite=*/false);
    addUse(step->getOperand(3), /*isWrite=*/true);
    return uses;
  }
  SmallVector<MemoryEffects::EffectInstance> effects;
  step->walk([&](Operation *op) {
    effects.clear();
    if (auto effectful = dyn_cast<MemoryEffectOpInterface>(op))
      effectful.getEffects(effects);
    else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      uses.isBarrier = true;
    for (const MemoryEffects::EffectInstance &effect : effects)
      addUse(effect.getValue(), !isa<MemoryEffects::Read>(effect.getEffect()));
  });
  return uses;
}

/// Leaves out the allocations, views and constants that depend on no step.
static StepGraph buildStepGraph(Block &block, func::FuncOp function) {
  struct History {
    std::optional<size_t> writer, temporary;
    SmallVector<size_t, 2> readers;
  };
  StepGraph graph;
  DenseMap<Operation *, size_t> stepOfOp;
  DenseMap<Value, History> histories;
  std::optional<size_t> lastBarrier, lastCall;
  for (Operation &op : block.without_terminator()) {
    llvm::SmallSetVector<size_t, 8> predecessors;
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (auto found = stepOfOp.find(operand.getDefiningOp());
            found != stepOfOp.end())
          predecessors.insert(found->second);
    });
    if (predecessors.empty() && op.getNumRegions() == 0 &&
        (isa<memref::AllocOp>(op) || isMemoryEffectFree(&op)))
      continue;

    size_t index = stepOfOp[&op] = graph.steps.size();
    Step &step = graph.steps.emplace_back(Step{&op});
    auto dependOn = [&](std::optional<size_t> earlier) {
      if (earlier)
        predecessors.insert(*earlier);
    };
    BufferUses uses = findBufferUses(&op, function);
    dependOn(lastBarrier);
    if (uses.isBarrier)
      predecessors.insert_range(
          llvm::seq(std::exchange(lastBarrier, index).value_or(0), index));
    if (isa<func::CallOp>(op))
      dependOn(std::exchange(lastCall, index));
    if (canOverlap(&op))
      if (int64_t bytes =
              getStaticBytes(kernel::getRootBuffer(op.getOperand(3)));
          bytes >= kMinOverlappedBytes)
        step.overlappedBytes = bytes;
    for (auto [buffer, isWritten] : uses.isWritten) {
      auto [entry, isNew] = histories.try_emplace(buffer);
      History &history = entry->second;
      if (isNew && buffer && buffer.getDefiningOp() &&
          buffer.getParentBlock() == &block &&
          !kernel::getAliasUsers(buffer).contains(block.getTerminator())) {
        history.temporary = graph.temporaries.size();
        graph.temporaries.push_back({getStaticBytes(buffer), {}});
      }
      if (history.temporary) {
        step.temporaries.push_back(*history.temporary);
        graph.temporaries[*history.temporary].users.push_back(index);
      }
      dependOn(history.writer);
      if (isWritten) {
        predecessors.insert_range(std::exchange(history.readers, {}));
        history.writer = index;
      } else {
        history.readers.push_back(index);
      }
    }
    step.predecessorCount = predecessors.size();
    for (size_t predecessor : predecessors)
      graph.steps[predecessor].successors.push_back(index);
  }
  return graph;
}

//===----------------------------------------------------------------------===//
// Scheduling
//===----------------------------------------------------------------------===//

ListScheduler::ListScheduler(const StepGraph &graph) : graph(graph) {
  for (const StepGraph::Temporary &temporary : graph.temporaries)
    userCounts.push_back(temporary.users.size());
  for (auto [index, step] : llvm::enumerate(graph.steps)) {
    predecessorCounts.push_back(step.predecessorCount);
    if (step.predecessorCount == 0)
      markReady(index);
  }
}

void ListScheduler::markReady(size_t index) {
  readySteps.insert(index);
  if (graph.steps[index].overlappedBytes)
    readyCollective = index;
  checkEager(index);
}

void ListScheduler::checkEager(size_t index) {
  int64_t growth = 0;
  for (size_t temporary : graph.steps[index].temporaries) {
    const auto &[bytes, users] = graph.temporaries[temporary];
    growth += bytes * (int(userCounts[temporary] == users.size()) -
                       int(userCounts[temporary] == 1));
  }
  if (growth <= 0 && !graph.steps[index].temporaries.empty())
    eagerSteps.insert(index);
}

void ListScheduler::finishStep(size_t index) {
  for (size_t temporary : graph.steps[index].temporaries)
    if (--userCounts[temporary] == 1)
      for (size_t user : graph.temporaries[temporary].users)
        if (readySteps.contains(user))
          checkEager(user);
  for (size_t successor : graph.steps[index].successors)
    if (--predecessorCounts[successor] == 0)
      markReady(successor);
}

std::optional<size_t> ListScheduler::findNextStep() const {
  if (!eagerSteps.empty())
    return *eagerSteps.begin();
  if (readySteps.empty() ||
      (runningCollective &&
       *readySteps.begin() > *runningCollective + kOverlapWindow))
    return std::nullopt;
  return *readySteps.begin();
}

SmallVector<size_t> ListScheduler::run() {
  SmallVector<size_t> order;
  // A byte is taken to need as long as a scalar instruction.
  double remainingWork = 0;
  while (runningCollective || !readySteps.empty()) {
    std::optional<size_t> next = findNextStep();
    if (runningCollective && (!next || remainingWork <= 0)) {
      if (order.back() != *runningCollective)
        order.push_back(*runningCollective);
      finishStep(*std::exchange(runningCollective, std::nullopt));
      continue;
    }
    if (readyCollective && *readyCollective <= *next + kOverlapWindow &&
        kernel::estimateWork(graph.steps[*next].op) >=
            graph.steps[*readyCollective].overlappedBytes)
      next = readyCollective;
    const Step &step = graph.steps[*next];
    order.push_back(*next);
    readySteps.erase(*next);
    eagerSteps.erase(*next);
    if (next == readyCollective) {
      runningCollective = std::exchange(readyCollective, std::nullopt);
      remainingWork = step.overlappedBytes;
      continue;
    }
    if (runningCollective)
      remainingWork -= kernel::estimateWork(step.op);
    finishStep(*next);
  }
  return order;
}

/// For an order that has each step once.
static int64_t computePeakBytes(const StepGraph &graph,
                                ArrayRef<size_t> order) {
  SmallVector<size_t> visitCounts(graph.temporaries.size());
  int64_t liveBytes = 0, peakBytes = 0;
  for (size_t index : order) {
    for (size_t temporary : graph.steps[index].temporaries)
      if (visitCounts[temporary]++ == 0)
        liveBytes += graph.temporaries[temporary].bytes;
    peakBytes = std::max(peakBytes, liveBytes);
    for (size_t temporary : graph.steps[index].temporaries)
      if (visitCounts[temporary] == graph.temporaries[temporary].users.size())
        liveBytes -= graph.temporaries[temporary].bytes;
  }
  return peakBytes;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Makes `call` call the runtime's routine that has `suffix` after its name.
static void renameCallee(func::CallOp call, StringRef suffix,
                         SymbolTable &symbols) {
  std::string name = (call.getCallee() + suffix).str();
  if (!symbols.lookup(name)) {
    Operation *blocking = symbols.lookup(call.getCallee());
    Operation *declaration = blocking->clone();
    SymbolTable::setSymbolName(declaration, name);
    symbols.insert(declaration, blocking->getIterator());
  }
  call.setCallee(name);
}

static void applyOrder(Block &block, const StepGraph &graph,
                       ArrayRef<size_t> order, SymbolTable &symbols) {
  DenseMap<Operation *, size_t> positions;
  for (auto [position, index] : llvm::enumerate(order)) {
    Operation *op = graph.steps[index].op;
    if (positions.try_emplace(op, position).second)
      continue;
    // With the same operands, so that both buffers stay live until then.
    Operation *finish = OpBuilder(block.getTerminator()).clone(*op);
    positions[finish] = position;
    renameCallee(cast<func::CallOp>(op), "_start", symbols);
    renameCallee(cast<func::CallOp>(finish), "_finish", symbols);
  }
  // Every other op goes just before its first user.
  for (Operation &op : llvm::reverse(block)) {
    size_t position = order.size();
    for (Operation *user : op.getUsers())
      position = std::min(position,
                          positions.lookup(block.findAncestorOpInBlock(*user)));
    positions.try_emplace(&op, position);
  }
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  llvm::stable_sort(ops, [&](Operation *lhs, Operation *rhs) {
    return positions.at(lhs) < positions.at(rhs);
  });
  for (Operation *op : ops)
    op->moveBefore(&block, block.end());
}

static void orderBlock(Block &block, func::FuncOp function,
                       SymbolTable &symbols) {
  for (Operation &op : block)
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          orderBlock(nested, function, symbols);
  // The order matters only among several temporaries.
  if (llvm::hasNItemsOrLess(block.getOps<memref::AllocOp>(), 1))
    return;

  StepGraph graph = buildStepGraph(block, function);
  SmallVector<size_t> order = ListScheduler(graph).run();
  if (order.size() == graph.steps.size()) {
    constexpr int64_t kMinSavedBytes = 4096;
    int64_t oldBytes =
        computePeakBytes(graph, llvm::to_vector(llvm::seq(order.size())));
    if (oldBytes - computePeakBytes(graph, order) <
        std::max(oldBytes / 32, kMinSavedBytes))
      return;
  }
  applyOrder(block, graph, order, symbols);
}

namespace {
struct OrderKernels final : hlo::impl::OrderKernelsPassBase<OrderKernels> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function.getBody().hasOneBlock())
        orderBlock(function.front(), function, symbols);
  }
};
} // namespace
