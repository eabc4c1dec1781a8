// Which dimensions of an op's tensors can be split together, as in an einsum.

#ifndef HLO_PASSES_FRONTEND_PARTITION_RULES_H
#define HLO_PASSES_FRONTEND_PARTITION_RULES_H

#include "mlir/IR/Operation.h"

namespace mlir::hlo::partition {
/// Index `i` of a factor reads `extent` elements of a dimension of the op's
/// inputs, from index `i * stride - lowPadding` on.
struct SlidingWindow {
  /// The dimension, and its row in the op's `padding`.
  int64_t dim, paddingRow;
  int64_t stride, extent, lowPadding;
};

struct Factor {
  enum Kind : uint8_t {
    /// Each shard of the result needs only the same shard of the operands.
    Parallel,
    /// Splitting it leaves partial results, which must be combined.
    Reduction,
    /// The op needs all of it. Shardings still spread along it.
    Whole
  };
  int64_t size;
  Kind kind;
  /// Whether the op is right on padded shards.
  bool allowsPadding;
  /// If set, a shard needs a halo from the shards beside it.
  std::optional<SlidingWindow> window = std::nullopt;
};

struct Rule {
  /// When shardings spread through the op. A broadcast's operand says little
  /// about its larger result.
  enum Priority : uint8_t { PassThrough, Ordinary, Broadcast };
  /// The factors of one dimension, from major to minor. It may have none.
  using Dimension = SmallVector<unsigned, 2>;
  using Tensor = SmallVector<Dimension, 4>;

  /// Of two factors that compete for an axis, the first is preferred.
  SmallVector<Factor> factors;
  /// The operands, then the results.
  SmallVector<Tensor, 3> tensors;
  Priority priority = Ordinary;
  /// The mhlo op that combines partial results. If it is empty, the op is a
  /// `reduce`, and its body does.
  StringRef combiner = "add";
};

/// The name of a stablehlo, mhlo or chlo op without its dialect; else empty.
StringRef getMnemonic(Operation *op);

/// Whether `type` is a tensor that can be split: static, and not quantized.
bool canSplit(Type type);

std::optional<Rule> findRule(Operation *op);
} // namespace mlir::hlo::partition

#endif // HLO_PASSES_FRONTEND_PARTITION_RULES_H
