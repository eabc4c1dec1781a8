// The reasons that passes give for their decisions. `--remarks-filter` selects
// them by category. Without it, each function gives a remark that is false and
// ignores what is streamed to it.

#ifndef HLO_PASSES_SUPPORT_REMARKS_H
#define HLO_PASSES_SUPPORT_REMARKS_H

#include "mlir/IR/Remarks.h"

namespace mlir::hlo {
using InFlightRemark = remark::detail::InFlightRemark;

/// Whether a reason is worth computing at all.
inline bool areRemarksEnabled(MLIRContext *context) {
  return context->getRemarkEngine();
}

/// Why two ops are in different kernels.
inline InFlightRemark remarkNotFused(Location loc) {
  return remark::missed(
      loc, remark::RemarkOpts::name("NotFused").category("hlo-fusion"));
}

/// Why the fast path `name`, such as "RegisterTile", does not apply.
inline InFlightRemark remarkSlowPath(Location loc, StringRef name) {
  return remark::missed(
      loc, remark::RemarkOpts::name(name).category("hlo-fast-path"));
}

/// Which schedule a kernel gets.
inline InFlightRemark remarkSchedule(Location loc) {
  return remark::passed(
      loc, remark::RemarkOpts::name("Schedule").category("hlo-schedule"));
}
} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_REMARKS_H
