// Exercises the allocator, the guard and the threads, from several threads.

#include "runtime/Runtime.h"
#include "runtime/cpu/ResourceLimits.h"

#include <cassert>
#include <cfenv>
#include <cstring>
#include <fstream>
#include <latch>
#include <string_view>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static long countPageFaults() {
  rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

static void testBlocksComeBack() {
  for (size_t bytes : {0, 1, 65, 5000, 1 << 20, 9'000'001}) {
    void *first = std::memset(hlo_alloc(bytes), 1, bytes);
    assert(reinterpret_cast<uintptr_t>(first) % 64 == 0 && hlo_owns(first));
    hlo_free(first);
    assert(!hlo_owns(first));
    long faults = countPageFaults();
    void *second = std::memset(hlo_alloc(bytes), 2, bytes);
    assert(second == first && countPageFaults() - faults < 4);
    hlo_free(second);
  }
  assert(hlo_take_peak_bytes() == 9'000'001 && hlo_take_peak_bytes() == 0);
  assert(!hlo_try_alloc(SIZE_MAX));
}

static void testManyBlocksAreFound() {
  std::vector<void *> blocks(50'000);
  for (void *&block : blocks)
    block = hlo_alloc(8);
  for (size_t i = 0; i < blocks.size(); i += 3)
    hlo_free(blocks[i]);
  for (size_t i = 0; i < blocks.size(); ++i) {
    assert(hlo_owns(blocks[i]) == (i % 3 != 0));
    if (i % 3)
      hlo_free(blocks[i]);
  }
}

static void testTightestControlGroupCounts(const std::filesystem::path &root) {
  auto write = [&](const char *name, const char *text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << "\n";
  };
  std::filesystem::remove_all(root);
  assert(hlo_runtime::readMemoryLimit(root) > 9000);
  write("proc/self/cgroup", "0::/");
  write("sys/fs/cgroup/memory.max", "9000");
  write("sys/fs/cgroup/memory.swap.max", "0");
  assert(hlo_runtime::readMemoryLimit(root) == 9000);
  write("proc/self/cgroup", "1:cpu:/other\n0::/my job/step");
  write("sys/fs/cgroup/other/memory.max", "1000");
  write("sys/fs/cgroup/my job/memory.max", "5000");
  write("sys/fs/cgroup/my job/step/memory.max", "max");
  assert(hlo_runtime::readMemoryLimit(root) == 5000);

  int cpuCount = hlo_runtime::countUsableCpus(root);
  write("sys/fs/cgroup/my job/cpu.max", "max 100000");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  assert(hlo_runtime::countUsableCpus(root) == cpuCount);
  write("sys/fs/cgroup/my job/step/cpu.max", "150000 100000");
  assert(hlo_runtime::countUsableCpus(root) == std::min(cpuCount, 2));
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000");
  assert(hlo_runtime::countUsableCpus(root) == 1);
}

static void testEachIndexRunsOnce(int64_t count) {
  std::vector<int> visits(count);
  hlo_parallel_for(
      [](void *visits, int64_t begin, int64_t end) {
        while (begin < end)
          ++static_cast<int *>(visits)[begin++];
      },
      visits.data(), count);
  assert(visits == std::vector<int>(count, 1));
}

/// Index 0 waits until the rest of its share is done, by other threads.
static void testIdleThreadsStealFromLongLoop() {
  struct Context {
    std::atomic<int> visits[48] = {};
    bool waits = false;
  } context;
  auto task = [](void *pointer, int64_t begin, int64_t end) {
    auto &[visits, waits] = *static_cast<Context *>(pointer);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    while (begin == 0 && waits && visits[15] < 2)
      std::this_thread::yield();
    while (begin < end)
      ++visits[begin++];
  };
  hlo_parallel_for(task, &context, 48);
  context.waits = true;
  hlo_parallel_for(task, &context, 48);
  for (int count : context.visits)
    assert(count == 2);
}

static void failInLastShare(void *, int64_t, int64_t end) {
  hlo_alloc(100);
  if (end == 10)
    hlo_failf("share up to %d", int(end));
}

static void testFailureReachesTheCaller() {
  const char *failure = hlo_guard(
      [](void *) { hlo_parallel_for(failInLastShare, nullptr, 10); }, nullptr);
  assert(failure && std::string_view(failure) == "share up to 10");
}

static void testNestedLoopRunsOnItsThread() {
  hlo_parallel_for(
      [](void *, int64_t, int64_t) {
        std::thread::id outer = std::this_thread::get_id();
        hlo_parallel_for(
            [](void *outer, int64_t begin, int64_t end) {
              assert(begin == 0 && end == 100);
              assert(*static_cast<std::thread::id *>(outer) ==
                     std::this_thread::get_id());
            },
            &outer, 100);
      },
      nullptr, 10);
}

/// Each index waits for the others, so each must have a thread of its own.
static void testWorkersWakeWithTheCallersRoundingMode() {
  for (int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    std::pair<std::latch, int> context(3, mode);
    hlo_parallel_for(
        [](void *pointer, int64_t, int64_t) {
          auto &[latch, expected] = *static_cast<decltype(context) *>(pointer);
          latch.arrive_and_wait();
          assert(std::fegetround() == expected);
        },
        &context, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

static void testDefaultThreadCountFollowsAffinity() {
  if (fork() == 0) {
    unsetenv("OMP_NUM_THREADS");
    cpu_set_t mask = {};
    CPU_SET(sched_getcpu(), &mask);
    sched_setaffinity(0, sizeof mask, &mask);
    _exit(hlo_get_thread_count());
  }
  int status;
  wait(&status);
  assert(WEXITSTATUS(status) == 1);
}

int main(int, char **argv) {
  testBlocksComeBack();
  testManyBlocksAreFound();
  testTightestControlGroupCounts(std::string(argv[0]) + ".root");
  setenv("OMP_NUM_THREADS", "5,2", /*replace=*/1);
  assert(hlo_get_thread_count() == 5);
  testDefaultThreadCountFollowsAffinity();
  hlo_set_thread_count(3);
  testWorkersWakeWithTheCallersRoundingMode();
  testIdleThreadsStealFromLongLoop();
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 4; ++caller)
    callers.emplace_back([] {
      for (int64_t count = 0; count < 300; ++count) {
        testEachIndexRunsOnce(count);
        testFailureReachesTheCaller();
        testNestedLoopRunsOnItsThread();
        if (count % 50 == 0)
          hlo_trim();
      }
    });
  callers.clear();
  // The failed calls' blocks were freed.
  hlo_take_peak_bytes();
  assert(hlo_take_peak_bytes() == 0);
}
