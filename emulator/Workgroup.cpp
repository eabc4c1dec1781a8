// Scheduling of a workgroup's threads.

#include "emulator/Workgroup.h"

// Boost's `fiber` class unwinds a stack that it abandons, which code from the
// JIT does not allow, so this uses the layer below it.
#include <boost/context/detail/fcontext.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <sys/mman.h>
#include <utility>

using namespace mlir::hlo::emulator;
using namespace boost::context::detail;

/// Goes on with `self.next`, and returns when a fiber has `self` for its next.
static void yield(Thread &self) {
  transfer_t from = jump_fcontext(self.next->fiber, &self);
  static_cast<Thread *>(from.data)->fiber = from.fctx;
}

template <void (*body)(Thread &)>
static void enterFiber(transfer_t from) {
  auto *previous = static_cast<Thread *>(from.data);
  previous->fiber = from.fctx;
  Thread &self = *previous->next;
  body(self);
  self.site = nullptr;
  yield(self);
}

void hooks::wait(Thread *thread, const Site *site) {
  thread->site = site;
  yield(*thread);
}

Workgroup::~Workgroup() {
  if (stacks)
    munmap(stacks, stacksBytes);
}

void Workgroup::prepare(const Kernel &kernel, const hlo_runtime::Launch &launch,
                        std::span<const Extent> extents, const Buffers &buffers,
                        Recorder *recorder) {
  this->kernel = &kernel;
  this->buffers = &buffers;
  this->recorder = recorder;

  // The low 18 bits of an address are those that it would have on the chip.
  constexpr uint64_t kLdsWindow = 1 << 18;
  uint64_t window = kernel.hasClocks ? kLdsWindow : kernel.ldsAlignment;
  ldsBytes = kernel.staticLdsBytes + launch.dynamicSharedBytes;
  ldsStorage.resize(ldsBytes + window + kernel.ldsAlignment);
  shadow.resize(
      std::max<size_t>(shadow.size(), (ldsBytes >> kernel.ldsGranuleLog2) + 1));
  if (kernel.hasClocks)
    readEpochs.resize(shadow.size());
  dispatch.lds = ldsStorage.data() + -uint64_t(ldsStorage.data()) % window +
                 kernel.ldsAlignment;
  dispatch.dynamicLdsBytes = launch.dynamicSharedBytes;
  dispatch.arguments = launch.arguments.data();
  dispatch.extents = extents.data();
  for (int axis = 0; axis < 3; ++axis) {
    dispatch.hidden.blockCount[axis] = launch.grid[axis];
    dispatch.hidden.blockSize[axis] = launch.block[axis];
    dispatch.packet.blockSize[axis] = launch.block[axis];
    dispatch.packet.gridSize[axis] = launch.grid[axis] * launch.block[axis];
  }

  auto [x, y, z] = launch.block;
  threads.resize(size_t(x) * y * z);
  for (uint32_t i = 0; i < threads.size(); ++i) {
    Thread &thread = threads[i];
    thread.id = {i % x, i / x % y, i / x / y};
    thread.lane = i % kernel.waveSize;
    thread.wave = i / kernel.waveSize;
    thread.index = i;
    thread.dispatch = &dispatch;
    thread.workgroup = this;
  }
  waveOrder.resize(threads.back().wave + 1);

  // The odd stride keeps the tops of the stacks in different cache sets.
  constexpr size_t kForHooks = 64 << 10, kStagger = 5 * 64;
  stackStride = ((kernel.stackBytes + kForHooks) | 4095) + 1 + kStagger;
  size_t needed = stackStride * (kernel.needsFibers ? threads.size() : 1);
  if (needed <= stacksBytes)
    return;
  void *memory =
      mmap(nullptr, needed, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED)
    throw hlo_runtime::DeviceError("no memory for the stacks of kernel @" +
                                   kernel.name);
  if (stacks)
    munmap(stacks, stacksBytes);
  stacks = static_cast<char *>(memory);
  stacksBytes = needed;
}

std::span<Thread> Workgroup::getWave(size_t wave) {
  std::span<Thread> rest = std::span(threads).subspan(wave * kernel->waveSize);
  return rest.first(std::min<size_t>(rest.size(), kernel->waveSize));
}

static std::string toString(std::array<uint32_t, 3> id) {
  return "(" + std::to_string(id[0]) + ", " + std::to_string(id[1]) + ", " +
         std::to_string(id[2]) + ")";
}

void Workgroup::describe(const Thread &thread, const Site &site,
                         const std::string &what) {
  fault = (site.location.empty() ? "" : site.location + ": ") + what +
          " [kernel @" + kernel->name + ", workgroup " +
          toString(dispatch.blockId) + ", thread " + toString(thread.id) + "]";
}

void Workgroup::fail(Thread &thread, const Site &site, std::string what) {
  describe(thread, site, what);
  // Nothing on this stack is destroyed.
  std::string().swap(what);
  thread.next = &scheduler;
  yield(thread);
  std::abort();
}

void Workgroup::resume(std::span<Thread> lanes, uint64_t mask) {
  Thread *last = &scheduler;
  for (; mask; mask &= mask - 1)
    last = last->next = &lanes[std::countr_zero(mask)];
  last->next = &scheduler;
  yield(scheduler);
}

/// Runs the wave until each lane has ended or waits at a barrier, or until it
/// is blocked at an mbarrier. Returns whether any lane ran.
bool Workgroup::runWave(std::span<Thread> lanes, bool isBlocked) {
  uint64_t active = ~uint64_t{0} >> (64 - lanes.size());
  for (bool hasRun = false;; isBlocked = false) {
    if (!isBlocked) {
      resume(lanes, active);
      hasRun = true;
    }
    if (!fault.empty())
      return false;
    const Site *earliest = nullptr;
    for (const Thread &thread : lanes) {
      const Site *site = thread.site;
      if (site != earliest) {
        if (!site || site->kind == Site::Barrier ||
            (earliest && earliest->number < site->number))
          continue;
        earliest = site;
        active = 0;
      }
      active |= uint64_t{1} << thread.lane;
    }
    if (!earliest ||
        (earliest->kind == Site::MbarrierWait && !pollMbarriers(lanes, active)))
      return hasRun;

    if (earliest->kind == Site::WaveBarrier)
      waveEpochs[lanes[0].wave] = ++epoch;
    if (earliest->kind == Site::WaveBarrier ||
        earliest->kind == Site::Reconverge ||
        earliest->kind == Site::MbarrierWait)
      continue;
    if (const char *error =
            kernel->amdChip
                ? executeAcrossWave(*kernel, *earliest, lanes, active)
                : executeAcrossWarp(*earliest, lanes, active)) {
      describe(lanes[std::countr_zero(active)], *earliest, error);
      return false;
    }
    if (recorder && earliest->matrixFlops) {
      recorder->matrixFlops += earliest->matrixFlops;
      ++recorder->matrixInstructions;
    }
  }
}

/// Some thread waits at a barrier, so all must wait at that one.
void Workgroup::checkBarrier(const Thread &waiting) {
  auto other = std::ranges::find_if(threads, [&](const Thread &thread) {
    return thread.site != waiting.site;
  });
  if (other != threads.end())
    describe(waiting, *waiting.site,
             "divergent barrier: thread " + toString(other->id) +
                 (other->site
                      ? " waits at another one, " + other->site->location
                      : " ended without reaching it"));
}

void Workgroup::runThread(Thread &thread) {
  thread.workgroup->kernel->entry(&thread);
}

void Workgroup::runWithFibers() {
  for (Thread &thread : threads)
    thread.fiber = make_fcontext(stacks + (thread.index + 1) * stackStride,
                                 stackStride, enterFiber<runThread>);
  while (fault.empty()) {
    for (bool isBlocked = false, hasRun = true; hasRun; isBlocked = true) {
      hasRun = false;
      for (uint16_t wave : waveOrder) {
        hasRun |= runWave(getWave(wave), isBlocked) && kernel->hasClocks;
        if (!fault.empty())
          return;
      }
    }
    if (kernel->hasClocks)
      for (const Thread &thread : threads)
        if (thread.site && thread.site->kind == Site::MbarrierWait)
          return describeDeadlock(thread);
    auto waiting = std::ranges::find_if(threads, &Thread::site);
    if (waiting == threads.end())
      return;
    checkBarrier(*waiting);
    if (unwrittenRead)
      return;
    waveEpochs.fill(barrierEpoch = ++epoch);
    if (kernel->hasClocks) {
      Clock all;
      for (const Clock &clock : clocks)
        all.join(clock);
      std::ranges::fill(clocks, all);
    }
    std::ranges::shuffle(waveOrder, random);
  }
}

void Workgroup::runAllThreads(Thread &first) {
  Workgroup &self = *first.workgroup;
  for (uint16_t wave : self.waveOrder)
    for (Thread &thread : self.getWave(wave))
      self.kernel->entry(&thread);
}

/// Threads that never wait share one fiber, which is there to leave on a fault.
void Workgroup::runWithoutFibers() {
  threads[0].fiber = make_fcontext(stacks + stackStride, stackStride,
                                   enterFiber<runAllThreads>);
  resume(threads, 1);
}

void Workgroup::resetClocks() {
  clocks.assign(waveOrder.size(), {});
  mbarriers.clear();
  for (Thread &thread : threads)
    thread.products = {};
}

/// Another workgroup may get the LDS as soon as this one ends.
void Workgroup::checkNothingIsPending() {
  for (const Mbarrier &barrier : mbarriers)
    if (!barrier.copies.empty() && fault.empty())
      describe(*barrier.copies[0].thread, *barrier.copies[0].site,
               "missing wait: the workgroup ends before a tensor copy does");
  for (size_t wave = 0; wave < clocks.size(); ++wave) {
    if (pendingReads[wave].empty())
      continue;
    if (fault.empty())
      describe(getWave(wave)[0], *pendingReads[wave][0].site,
               "missing wait: the workgroup ends before a wgmma does");
    for (Shadow &cell : shadow)
      cell.pendingReadCount = 0;
    pendingReads[wave].clear();
  }
}

std::string Workgroup::run(std::array<uint32_t, 3> blockId, uint64_t seed) {
  dispatch.blockId = blockId;
  waveEpochs.fill(startEpoch = barrierEpoch = ++epoch);
  random.seed(seed % std::minstd_rand::modulus);
  std::iota(waveOrder.begin(), waveOrder.end(), 0);
  std::ranges::shuffle(waveOrder, random);
  fault.clear();
  assertion.clear();
  for (std::vector<PendingCopy> &copies : pendingCopies)
    copies.clear();
  if (kernel->hasClocks)
    resetClocks();
  if (kernel->needsFibers)
    runWithFibers();
  else
    runWithoutFibers();
  checkUnwrittenRead();
  if (kernel->hasClocks)
    checkNothingIsPending();

  if (recorder) {
    for (Thread &thread : threads)
      recorder->vectorFlops += std::exchange(thread.flops, 0);
    ++recorder->finishedWorkgroups;
  }
  return fault;
}

void hooks::failAssertion(Thread *thread, const Site *site,
                          const char *message) {
  thread->workgroup->assertion = std::string("assertion failed: ") + message;
  stop(thread, site);
}

void hooks::stop(Thread *thread, const Site *site) {
  Workgroup &group = *thread->workgroup;
  group.fail(*thread, *site,
             site->kind == Site::Unreachable ? "reached unreachable code"
             : group.assertion.empty()       ? "trap"
                                             : group.assertion);
}
