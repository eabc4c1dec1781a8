#ifndef HLO_PASSES_SUPPORT_CARRIES_H
#define HLO_PASSES_SUPPORT_CARRIES_H

#include "mlir/IR/Block.h"

namespace mlir::kernel {

/// The values that an `scf.for` or `scf.while` carries from one iteration to
/// the next. Adding or removing some replaces the loop.
class Carries {
public:
  /// Takes a `while` only if its condition passes the carries on unchanged.
  static std::optional<Carries> of(Operation *op);

  Operation *getLoop() const { return loop; }
  Block *getBody() const { return &loop->getRegions().back().front(); }
  unsigned size() const { return loop->getNumResults(); }
  Value getInit(unsigned i) const;
  /// One for each region, the body's last.
  SmallVector<BlockArgument, 2> getArguments(unsigned i) const;
  OpOperand &getYielded(unsigned i) const;

  /// Adds carries that the loop passes on unchanged.
  void append(ValueRange inits);
  /// Has uses of carry `i` take another value: `getValue` gives one for each
  /// region, and then one for after the loop.
  void replace(unsigned i, function_ref<Value(unsigned region)> getValue);
  void erase(const llvm::BitVector &replaced);

private:
  explicit Carries(Operation *loop) : loop(loop) {}
  void rebuild(ValueRange inits, ArrayRef<unsigned> keptResults);

  Operation *loop;
};

/// Has `scf.while` carry its counters as scalars, and nothing that it never
/// changes.
void simplifyCarries(Operation *root);

} // namespace mlir::kernel

#endif // HLO_PASSES_SUPPORT_CARRIES_H
