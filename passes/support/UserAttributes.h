// Reads, checks and passes on the attributes that users set on source ops.

#ifndef HLO_PASSES_SUPPORT_USERATTRIBUTES_H
#define HLO_PASSES_SUPPORT_USERATTRIBUTES_H

#include "mlir/IR/Operation.h"
#include "mlir/Pass/PassManager.h"
#include "passes/support/Attributes.h"

#include <deque>

namespace mlir::hlo {
/// An integer that the ops of one `mhlo.fusion` region, and its launch, share.
constexpr llvm::StringLiteral kFusionRegionAttrName = "hlo.fusion_region";
/// On a function of the `linalg` stage: the function that a GPU runs instead.
constexpr llvm::StringLiteral kGpuVariantAttrName = "hlo.gpu_variant";
/// The dictionary of strings that JAX's `set_xla_metadata` fills.
constexpr llvm::StringLiteral kFrontendAttrName = "mhlo.frontend_attributes";
constexpr llvm::StringLiteral kFrontendScheduleKey = "hlo_schedule";
constexpr llvm::StringLiteral kFrontendFusionKey = "hlo_fusion";

enum class FusionMode { Default, Never, Always };
FusionMode getFusionMode(Operation *op);
void setFusionMode(Operation *op, FusionMode mode);

inline bool hasSchedule(Operation *op) {
  return op->hasAttr(kScheduleAttrName);
}
/// Whether `op` has `hlo.schedule` or `hlo.fusion`, so that no rewrite may fold
/// it away or look through it.
bool isAnnotated(Operation *op);

/// Those two, `hlo.name` and `hlo.fusion_region`.
SmallVector<NamedAttribute, 2> getUserAttributes(Operation *op);
void copyUserAttributes(Operation *from, Operation *to);

/// Checks the values of the user attributes of `op`, and that it can have them.
LogicalResult verifyUserAttributes(Operation *op);

/// Whether `op` only gives another name or shape to its first operand.
bool isViewOp(Operation *op);
/// Whether `op` is that, a constant or a broadcast, which no kernel is about.
bool isAuxiliaryOp(Operation *op);
/// Whether the regions of `op` hold ops on whole tensors.
bool isControlFlowOp(Operation *op);
/// Whether `op` gives tensors and is in no scalar body.
bool isTensorOp(Operation *op);

/// Sets the `attributes` of one source op, which is at `loc`, on the `ops` that
/// compute it. A schedule or name goes to the main ops: the contractions, or
/// else the reductions and the like, or else the last elementwise ops. "never"
/// goes to the ops that give the results, and the others go to all. Fails where
/// an op has a conflicting value of its own.
LogicalResult distributeUserAttributes(ArrayRef<NamedAttribute> attributes,
                                       Location loc, ArrayRef<Operation *> ops);
/// The same, for the ops from `first` up to `source`, which replace it.
LogicalResult inheritUserAttributes(Operation *source, Operation *first);

/// Carries user attributes through rewrites that know nothing of them. Rewrites
/// give their new ops the location of the old one, so a marker in that location
/// finds them afterwards.
class UserAttributeTracker {
public:
  /// Verifies the attributes within `root`, and marks their ops.
  LogicalResult markOps(Operation *root);
  /// Distributes the attributes among the marked ops, and removes the markers.
  /// Unless the rewrites erase dead code, an op that has vanished is an error.
  LogicalResult restoreAttributes(Operation *root, bool erasesDeadCode);

private:
  struct Entry {
    Location loc;
    OperationName name;
    SmallVector<NamedAttribute, 2> attributes;
    bool mayVanish;
    SmallVector<Operation *, 2> ops = {};
  };
  Entry *removeMarker(Location &loc);

  std::deque<Entry> entries;
  DenseMap<Location, Entry *> entriesByMarker;
};

/// Adds the passes of `build`, to be run under a UserAttributeTracker.
void addPassesKeepingAttributes(OpPassManager &pm,
                                function_ref<void(OpPassManager &)> build,
                                bool erasesDeadCode = false);
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_USERATTRIBUTES_H
