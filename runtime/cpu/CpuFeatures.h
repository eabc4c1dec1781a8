// Whether this CPU can run code that was compiled for another.

#ifndef HLO_RUNTIME_CPU_CPUFEATURES_H
#define HLO_RUNTIME_CPU_CPUFEATURES_H

#include <atomic>
#include <cstdint>

namespace hlo_runtime {
struct CpuRequirement {
  /// LLVM's name of the CPU, and of all its features, separated by commas.
  const char *cpu, *features;
  /// Caches a successful check.
  std::atomic<int64_t> isMet = 0;
};

/// Returns null, or an error that names the missing features and lasts until
/// this thread's next error. Only those count whose instructions LLVM selects
/// for ordinary code.
extern "C" const char *hlo_check_cpu(CpuRequirement *requirement);
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_CPUFEATURES_H
