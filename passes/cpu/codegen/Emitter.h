// Turns the scalar code of scheduled nests into vector code.
//
// Each op is emitted once for every combination of unrolled steps that it
// depends on, and as a vector if it depends on the vector loop. That one rule
// gives a contraction its register tile: a row of one factor is loaded once for
// all columns, a vector of the other once for all rows.

#ifndef HLO_PASSES_CPU_CODEGEN_EMITTER_H
#define HLO_PASSES_CPU_CODEGEN_EMITTER_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/cpu/codegen/Captures.h"
#include "passes/cpu/codegen/Lanes.h"
#include "passes/cpu/schedule/Schedule.h"

namespace mlir::hlo::cpu {

class Emitter {
public:
  Emitter(ImplicitLocOpBuilder &b, Captures &captures)
      : b(b), captures(captures) {}

  /// Emits the whole of an untiled launch.
  void emitLaunch(kernel::LaunchOp launch);
  /// Emits the tiles numbered from `begin` up to `end`.
  void emitTiles(kernel::ParallelOp tiles, Value begin, Value end);

private:
  /// One step of each unrolled loop, a byte for each entry of `unrolled`.
  using Copy = uint64_t;
  using Values = SmallVector<Value>;

  struct UnrolledLoop {
    LoopSet loop;
    /// The steps being emitted; under a branch, only some of them.
    unsigned begin, end;
  };
  struct VectorLoop {
    Value iv;
    int64_t lanes = 1;
    /// The lanes of step `tailStep` that lie within the extent; null if all do.
    Value tail = nullptr;
    unsigned tailStep = 0;
    /// How many lanes the tail has; 0 if that is not a constant.
    int64_t tailLanes = 0;
  };
  /// A loop variable is `base + offset`, plus its unrolled step.
  struct LoopPosition {
    Value base;
    int64_t offset = 0;
    int64_t step = 0;
  };
  struct Guard {
    Value condition;
    bool expected;
  };
  /// `variable + constant`, where the former may be null.
  struct Offset {
    Value variable;
    int64_t constant = 0;
  };

  // Values (Emitter.cpp).
  SmallVector<Copy> getCopies(LoopSet loops, Copy within = 0) const;
  Copy project(Copy copy, LoopSet loops) const;
  unsigned getStepOf(Copy copy, LoopSet loop) const;
  Copy withStep(Copy copy, LoopSet loop, unsigned step) const;
  int64_t getLanesOf(LoopSet loops) const;
  Value get(Value value, Copy copy);
  Value get(Value value, Copy copy, int64_t lanes);
  void set(Value value, Copy copy, Value emitted);
  Values flatten(ValueRange values, ValueRange like);
  void bind(ValueRange values, ValueRange flattened);
  Value constant(int64_t value);

  // Ops (Emitter.cpp).
  void emitBlock(Block &block);
  void emitOp(Operation *op);
  void emitCopy(Operation *op, Copy copy);
  Value emitLanewise(Operation *op, Copy copy);
  Value emitExtremum(Operation *op, Copy copy);
  void emitScalarOp(Operation *op, Copy copy);
  void emitIf(scf::IfOp op);
  Values emitArm(scf::IfOp op, bool taken);
  void emitBranch(scf::IfOp op, Value condition);
  void emitPredicated(scf::IfOp op);
  void emitScfLoop(Operation *op);

  // Loops (EmitLoops.cpp).
  using LoopBody = function_ref<Values(ValueRange carried)>;
  Values emitLoops(kernel::LoopOpInterface op, unsigned first, ValueRange inits,
                   LoopBody body, unsigned skippedCount = 0);
  Values emitFor(Value begin, Value end, int64_t step, ValueRange inits,
                 function_ref<Values(Value iv, ValueRange carried)> body);
  void emitNest(kernel::ParallelOp nest);
  void emitReduce(kernel::ReduceOp op);
  Value accumulate(kernel::ReduceOp op, Value sum, Copy copy);
  Value accumulatePairs(ArrayRef<kernel::LoadOp> loads, Value sum, Copy copy);
  void emitSequence(kernel::SequenceOp op);
  Value emitPrefix(kernel::PrefixOp op, Copy copy);

  // Subscripts and memory (EmitAccesses.cpp).
  Offset emitFirstLane(const kernel::IndexExpr &expr, Copy copy);
  Value emitIndex(const kernel::IndexExpr &expr, Copy copy, Type type);
  Value emitAtom(const kernel::IndexExpr::Atom &atom, Copy copy, Type type);
  Value emitNarrowIndexOp(Operation *op, Copy copy);
  Value getMask(Copy copy, LoopSet loops);
  Locations locate(kernel::Access access, Copy copy);
  void emitLoad(kernel::LoadOp op, Copy copy);
  Value emitPairLoad(kernel::LoadOp op, Copy copy);
  bool emitTransposedLoads(kernel::LoadOp op, Copy copy);
  void emitPrefetch(kernel::LoadOp op, Copy copy);
  void emitStore(kernel::StoreOp op);
  LoopSet findInterleavedLoop(kernel::StoreOp op);

  ImplicitLocOpBuilder &b;
  Captures &captures;
  Dependence dependence;
  DenseMap<Value, llvm::SmallDenseMap<Copy, Value, 2>> emitted;
  DenseMap<Value, LoopPosition> positions;
  SmallVector<UnrolledLoop> unrolled = {{kComplexPart, 0, 2}};
  VectorLoop vectorLoop;
  /// The branches around the current op that were turned into masks.
  SmallVector<Guard> guards;
  /// What each `kernel.prefix` has combined so far, for each copy.
  DenseMap<std::pair<Operation *, Copy>, Value> totals;
  DenseMap<Operation *, kernel::Address> addresses;
  /// The arithmetic on subscripts that each block already has.
  DenseMap<std::tuple<Block *, Value, Value, int64_t>, Value> sums;
};

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_CODEGEN_EMITTER_H
