// The checks on each memory access.

#include "emulator/Workgroup.h"

#include <bit>
#include <cstring>
#include <utility>

using namespace mlir::hlo;
using namespace mlir::hlo::emulator;

Extent emulator::findBuffer(const Buffers &buffers, uint64_t address) {
  auto it = buffers.upper_bound(address);
  if (it == buffers.begin())
    return {};
  auto [begin, size] = *--it;
  return address - begin <= size ? Extent{begin, size} : Extent{};
}

static std::string getVerb(Site::Kind kind) {
  return kind == Site::Load    ? "read"
         : kind == Site::Store ? "write"
                               : "atomic update";
}

[[noreturn, gnu::noinline]] static void
failAccess(Thread &thread, const Site &site, uint64_t address, Extent extent) {
  int64_t offset = address - extent.begin;
  std::string what =
      getVerb(site.kind) + " of " + std::to_string(site.bytes) + " bytes";
  std::string where =
      " at offset " + std::to_string(offset) + " of " + site.object;
  if (extent.begin == 0)
    what = "out-of-bounds " + what + ": " + site.object +
           " does not point into device memory";
  else if (offset < 0 || uint64_t(offset) + site.bytes > extent.size)
    what = "out-of-bounds " + what + where + ", which has " +
           std::to_string(extent.size) + " bytes";
  else
    what = "misaligned " + what + where + ", which claims an alignment of " +
           std::to_string(site.alignment);
  thread.workgroup->fail(thread, site, std::move(what));
}

void hooks::access(Thread *thread, const Site *site, uint64_t address,
                   uint64_t base, uint64_t size) {
  uint64_t offset = address - base;
  if (offset > size || site->bytes > size - offset ||
      address & (site->alignment - 1)) [[unlikely]]
    failAccess(*thread, *site, address, {base, size});
}

[[gnu::flatten]] void hooks::accessLds(Thread *thread, const Site *site,
                                       uint64_t address, uint64_t base,
                                       uint64_t size) {
  access(thread, site, address, base, size);
  thread->workgroup->checkRaces(*thread, *site, address);
}

void hooks::accessAnywhere(Thread *thread, const Site *site, uint64_t address) {
  thread->workgroup->checkAnywhere(*thread, *site, address);
}

void hooks::countAccess(Thread *thread, const Site *site, uint64_t address) {
  thread->workgroup->count(*thread, *site, address);
}

void hooks::loadMatrixRow(Thread *thread, const Site *site, uint64_t address,
                          uint64_t base, uint64_t size, uint32_t rowCount) {
  if (thread->lane >= rowCount)
    return;
  thread->workgroup->checkAndCount(*thread, *site, address, {base, size});
  std::memcpy(thread->operands[0].data(), std::bit_cast<void *>(address),
              site->bytes);
}

void Workgroup::checkAndCount(Thread &thread, const Site &site,
                              uint64_t address, Extent extent) {
  if (extent.size == kUnknownExtent)
    checkAnywhere(thread, site, address);
  else
    (isLds(extent.begin) ? hooks::accessLds : hooks::access)(
        &thread, &site, address, extent.begin, extent.size);
  if (recorder)
    count(thread, site, address);
}

std::span<Workgroup::Shadow> Workgroup::getShadow(uint64_t address,
                                                  uint32_t bytes) {
  unsigned shift = kernel->ldsGranuleLog2;
  return {&shadow[(address - uint64_t(dispatch.lds)) >> shift], bytes >> shift};
}

bool Workgroup::isLds(uint64_t address) const {
  return address - uint64_t(dispatch.lds) <= ldsBytes;
}

bool Workgroup::isStack(uint64_t address) const {
  return address - uint64_t(stacks) < stacksBytes;
}

void Workgroup::checkAnywhere(Thread &thread, const Site &site,
                              uint64_t address) {
  if (isLds(address))
    return hooks::accessLds(&thread, &site, address, uint64_t(dispatch.lds),
                            kernel->staticLdsBytes + dispatch.dynamicLdsBytes);
  Extent extent = isStack(address) ? Extent{uint64_t(stacks), stacksBytes}
                                   : findBuffer(*buffers, address);
  hooks::access(&thread, &site, address, extent.begin, extent.size);
}

void Workgroup::count(Thread &thread, const Site &site, uint64_t address) {
  if (!isStack(address))
    recorder->record(thread, site, address, isLds(address));
}

[[gnu::noinline]] void Workgroup::failRace(Thread &thread, const Site &site,
                                           const Access &earlier) {
  unwrittenRead = nullptr;
  const Site &other = kernel->sites[earlier.site];
  fail(thread, site,
       "LDS race: " + getVerb(site.kind) + " of " + site.object +
           (earlier.isPending ? " with no wait for the asynchronous copy"
                              : " with no barrier since another thread's " +
                                    getVerb(other.kind)) +
           (other.location.empty() ? "" : " at " + other.location));
}

/// Overrides a later fault, which may come of the value read.
void Workgroup::checkUnwrittenRead() {
  if (const Site *site = std::exchange(unwrittenRead, nullptr))
    describe(*unwrittenReader, *site,
             getVerb(site->kind) + " of unwritten LDS, in " + site->object);
}

/// The record of the reads does not tell which of several waves are ordered.
void Workgroup::checkClockedWrite(Thread &thread, const Site &site,
                                  const Shadow &cell) {
  if (cell.pendingReadCount != 0)
    fail(thread, site,
         "LDS race: write of " + site.object +
             " with no wait for the wgmma that reads it");
  const auto &epochs = readEpochs[&cell - shadow.data()];
  for (size_t wave = 0; wave < clocks.size(); ++wave)
    if (wave != thread.wave && epochs[wave] >= barrierEpoch &&
        epochs[wave] >= clocks[thread.wave].ordered[wave])
      failRace(thread, site, cell.read);
}

void Workgroup::checkRaces(Thread &thread, const Site &site, uint64_t address) {
  const uint32_t now = waveEpochs[thread.wave], since = barrierEpoch;
  const bool isAtomic = site.kind == Site::Atomic,
             hasClocks = kernel->hasClocks;
  const Access mine{now,         site.number,       thread.index,
                    thread.wave, Access::OneThread, isAtomic};

  // Whether no barrier separates `earlier` from this access.
  auto isConcurrent = [&](const Access &earlier) {
    if (earlier.epoch < since)
      return false;
    if (earlier.spread == Access::ManyWaves)
      return true;
    if (earlier.wave != mine.wave)
      return !hasClocks ||
             earlier.epoch >= clocks[mine.wave].ordered[earlier.wave];
    return earlier.epoch == now &&
           (earlier.spread == Access::OneWave || earlier.thread != mine.thread);
  };
  auto join = [&](Access &record) {
    if (!isConcurrent(record))
      record = mine;
    else if (record.wave != mine.wave)
      record.spread = Access::ManyWaves;
    else if (record.spread == Access::OneThread)
      record.spread = Access::OneWave;
  };

  for (Shadow &cell : getShadow(address, site.bytes)) {
    if (cell.write.isPending && cell.write.epoch >= startEpoch) [[unlikely]]
      failRace(thread, site, cell.write);
    if (cell.write.epoch < startEpoch && site.kind != Site::Store &&
        !unwrittenRead) [[unlikely]] {
      unwrittenRead = &site;
      unwrittenReader = &thread;
    }
    if (isConcurrent(cell.write) && !(isAtomic && cell.write.isAtomic))
        [[unlikely]]
      failRace(thread, site, cell.write);
    if (site.kind == Site::Load) {
      join(cell.read);
      if (hasClocks) [[unlikely]]
        readEpochs[&cell - shadow.data()][mine.wave] = now;
      continue;
    }
    if (hasClocks) [[unlikely]]
      checkClockedWrite(thread, site, cell);
    if (isConcurrent(cell.read) &&
        (!hasClocks || cell.read.spread != Access::ManyWaves)) [[unlikely]]
      failRace(thread, site, cell.read);
    join(cell.write);
  }
}
