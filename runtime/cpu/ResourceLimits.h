// The memory and the CPUs that this process may use.

#ifndef HLO_RUNTIME_CPU_RESOURCELIMITS_H
#define HLO_RUNTIME_CPU_RESOURCELIMITS_H

#include <cstddef>
#include <filesystem>

namespace hlo_runtime {
/// The memory and swap that the machine has and this process's control groups
/// allow. Linux grants more than that, and ends the process when it is used.
/// `root` holds the directories `proc` and `sys`.
size_t readMemoryLimit(const std::filesystem::path &root = "/");

/// The CPUs of the affinity mask, within the control groups' quota. The ranks
/// that mpirun starts on one machine divide both.
int countUsableCpus(const std::filesystem::path &root = "/");

/// By default mpirun binds a rank to one core. This gives the calling thread
/// the CPUs of mpirun itself, unless the user has chosen the binding.
void undoDefaultBinding();
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_RESOURCELIMITS_H
