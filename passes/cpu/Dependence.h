#ifndef HLO_PASSES_CPU_DEPENDENCE_H
#define HLO_PASSES_CPU_DEPENDENCE_H

#include "passes/support/Nests.h"

namespace mlir::hlo::cpu {

/// A set of the loops of one nest, a bit for each.
using LoopSet = uint64_t;

/// The parts of a complex number count as an unrolled loop of extent two.
constexpr LoopSet kComplexPart = 1;

/// Which loops each value of a nest varies with. A value has one copy for each
/// unrolled step of those loops alone, and is a vector if one is vectorized.
class Dependence {
public:
  /// For code outside any nest.
  Dependence() = default;
  explicit Dependence(kernel::ParallelOp nest);

  LoopSet of(Value value) const;
  /// The loops that decide where, and whether, an access happens.
  LoopSet of(kernel::Access access) const { return accesses.lookup(access); }

  /// Whether the steps of `iv` can run side by side, in lanes or unrolled.
  bool canJam(Value iv) const { return of(iv) && !(of(iv) & rigid); }
  /// Whether `buffer` is stored to in the nest.
  bool isWritten(Value buffer) const { return written.contains(buffer); }
  /// Whether running an iteration twice does no harm.
  bool isRepeatable() const { return repeatable; }

  /// How many elements a step of `iv` moves an address, if that is a constant.
  std::optional<int64_t> getStride(const kernel::Address &address,
                                   Value iv) const;

private:
  LoopSet ofAll(ValueRange values) const;
  void visit(Block &block, LoopSet guards);
  void visit(Operation *op, LoopSet guards);

  DenseMap<Value, LoopSet> values;
  DenseMap<Operation *, LoopSet> accesses;
  DenseSet<Value> written;
  LoopSet nextLoop = kComplexPart << 1, rigid = 0;
  bool repeatable = true;
};

/// Whether `op` means the same on vectors, lane by lane.
bool isLanewise(Operation *op);

/// The map of an affine.apply, min or max; null for other ops.
AffineMap getIndexMap(Operation *op);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_DEPENDENCE_H
