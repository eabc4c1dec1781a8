// Inserts the marks of a timeline into host code of the LLVM dialect.

#ifndef HLO_COMPILER_PROFILE_INSTRUMENT_H
#define HLO_COMPILER_PROFILE_INSTRUMENT_H

#include "compiler/profile/KernelInfo.h"
#include "compiler/profile/Timeline.h"

namespace mlir::hlo {
struct SiteMember : KernelRuns {
  /// In a loop that is one site, counts the runs of the kernel's block.
  const int64_t *counter = nullptr;
};

/// Kernels whose time is measured together: several if they are inlined, since
/// a mark would take longer than they do, or if a GPU runs them as one.
using Site = SmallVector<SiteMember, 1>;

struct Instrumentation {
  /// By `SiteId`. Those up to `kHostSite` have no members.
  std::vector<Site> sites{kHostSite + 1};
  std::deque<int64_t> counters;
};

/// The code gets the addresses of `timeline` and of `result`'s counters, so it
/// runs only in this process.
void instrumentHostCode(ModuleOp module, KernelInfoTable &kernels,
                        Timeline &timeline, Instrumentation &result);
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_INSTRUMENT_H
