#include "runtime/cpu/ResourceLimits.h"

#include "runtime/collectives/World.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sched.h>
#include <string>
#include <sys/sysinfo.h>
#include <unistd.h>
#include <vector>

using namespace hlo_runtime;
using std::filesystem::path;

/// The directories of this process's control group and of its ancestors, in
/// cgroup v2 and in the v1 hierarchy of `controller`.
static std::vector<path> findControlGroups(const path &root,
                                           const std::string &controller) {
  std::vector<path> directories;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(memberships, number, ':') &&
       std::getline(memberships, controllers, ':') &&
       std::getline(memberships, group);) {
    path directory = root / "sys/fs/cgroup";
    if (("," + controllers + ",").contains("," + controller + ","))
      directory /= controller;
    else if (!controllers.empty())
      continue;
    for (const path &part : path(group))
      directories.push_back(directory /= part.relative_path());
  }
  return directories;
}

/// A file that is missing, or says "max", sets no limit.
static void lowerTo(size_t &bytes, const path &file) {
  if (size_t limit; std::ifstream(file) >> limit)
    bytes = std::min(bytes, limit);
}

size_t hlo_runtime::readMemoryLimit(const path &root) {
  struct sysinfo machine = {};
  sysinfo(&machine);
  size_t memory = size_t(machine.totalram) * machine.mem_unit;
  size_t swap = size_t(machine.totalswap) * machine.mem_unit;
  size_t total = SIZE_MAX;
  for (const path &directory : findControlGroups(root, "memory")) {
    lowerTo(memory, directory / "memory.max");
    lowerTo(swap, directory / "memory.swap.max");
    lowerTo(memory, directory / "memory.limit_in_bytes");
    lowerTo(total, directory / "memory.memsw.limit_in_bytes");
  }
  return std::min(total, memory + swap);
}

static double readCpuQuota(const path &root) {
  double cpuCount = INFINITY;
  for (const path &directory : findControlGroups(root, "cpu")) {
    // No limit is "max" in v2, and -1 in v1.
    double quota = 0, period = 0;
    std::ifstream(directory / "cpu.max") >> quota >> period;
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0)
      cpuCount = std::min(cpuCount, quota / period);
  }
  return cpuCount;
}

/// Linux has up to 8,192 CPUs, and refuses a mask that is too short.
using CpuMask = std::array<cpu_set_t, 8>;

static int countCpus(pid_t process) {
  CpuMask mask;
  return sched_getaffinity(process, sizeof mask, mask.data())
             ? 1
             : CPU_COUNT_S(sizeof mask, mask.data());
}

static bool hasDefaultBinding() {
  constexpr const char *kChoices[] = {
      "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
      "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_orte_rankfile",
      "OMPI_MCA_rmaps_base_mapping_policy"};
  return std::getenv("OMPI_MCA_orte_bound_at_launch") &&
         std::ranges::none_of(kChoices, std::getenv) &&
         countCpus(0) <
             countCpus(getppid()) / world::getLaunchedCountOnThisMachine();
}

int hlo_runtime::countUsableCpus(const path &root) {
  int rankCount = world::getLaunchedCountOnThisMachine();
  int cpuCount = hasDefaultBinding()
                     ? countCpus(getppid()) / rankCount
                     : std::min(countCpus(0), get_nprocs() / rankCount);
  return std::max<int>(
      std::min<double>(cpuCount, std::ceil(readCpuQuota(root) / rankCount)), 1);
}

void hlo_runtime::undoDefaultBinding() {
  CpuMask mask;
  if (hasDefaultBinding() &&
      !sched_getaffinity(getppid(), sizeof mask, mask.data()))
    sched_setaffinity(0, sizeof mask, mask.data());
}
