// Keeps the rounding error of a long float sum or product independent of its
// length, for the back ends of all targets.

#ifndef HLO_PASSES_FUSION_BLOCKEDACCUMULATOR_H
#define HLO_PASSES_FUSION_BLOCKEDACCUMULATOR_H

#include "dialects/kernel/KernelOps.h"

namespace mlir::kernel {

/// The most terms that go into one partial result. Up to twice as many are not
/// worth blocking.
constexpr int64_t kBlockLength = 32;
/// The same for the products of a dot, whose accumulators fill the registers.
constexpr int64_t kContractionBlockLength = 256;
/// The levels of partial results where the length is dynamic. The highest takes
/// one term for each 2^20 elements.
constexpr int64_t kDynamicLevelCount = 5;

/// Whether the result of `kind` on `type` depends on how terms are grouped.
bool isInexact(vector::CombiningKind kind, Type type);

/// The state that a loop carries in place of its accumulators: a copy of them
/// for each level. Iterations update the lowest level. At the end of a block,
/// a level is combined into the next and restarts from the identity.
///
/// Short loops and exact kinds have one level, and so no extra code.
class BlockedAccumulator {
public:
  using Values = SmallVector<Value, 4>;

  /// `identities` has one value for each accumulator. `iterationCount` may be
  /// kDynamic. A block of the lowest level has `blockLength` iterations.
  BlockedAccumulator(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                     ValueRange identities, int64_t iterationCount,
                     int64_t blockLength = kBlockLength,
                     int64_t maxLevelCount = kDynamicLevelCount);

  bool hasBlocks() const { return !periods.empty(); }
  size_t getStateSize() const {
    return identities.size() * (periods.size() + 1);
  }

  /// `inits` default to the identities.
  Values getInitialState(ValueRange inits = {}) const;
  /// The state after an iteration, in which `accumulate` updates the
  /// accumulators. `getIteration` gives the iteration's zero-based index.
  Values update(ValueRange state, function_ref<Value()> getIteration,
                function_ref<Values(ValueRange)> accumulate) const;
  /// The result so far, for each accumulator.
  Values getTotals(ValueRange state) const;
  /// Applies the kind to each pair of values.
  Values combine(ValueRange lhs, ValueRange rhs) const;

private:
  Values flush(ValueRange levels, Value iteration,
               ArrayRef<int64_t> levelPeriods) const;

  ImplicitLocOpBuilder &b;
  vector::CombiningKind kind;
  Values identities;
  /// For each level but the highest, the iterations between its restarts.
  SmallVector<int64_t, 4> periods;
};

} // namespace mlir::kernel

#endif // HLO_PASSES_FUSION_BLOCKEDACCUMULATOR_H
