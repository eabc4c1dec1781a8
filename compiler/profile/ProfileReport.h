// A profile as a table, and in Chrome's trace format.

#ifndef HLO_COMPILER_PROFILE_PROFILEREPORT_H
#define HLO_COMPILER_PROFILE_PROFILEREPORT_H

#include "compiler/profile/Profiler.h"

namespace mlir::hlo {
/// `programCallCount` is the number of calls that `profile` covers.
void printProfileTable(const Profile &profile, unsigned programCallCount,
                       raw_ostream &os);

void writeChromeTrace(const Profiler &profiler, raw_ostream &os);

/// Three digits and a unit, as in "12.3 ms".
std::string formatDuration(double nanoseconds);
} // namespace mlir::hlo

#endif // HLO_COMPILER_PROFILE_PROFILEREPORT_H
