// `cp.async`. A copy may write at any time between its start and the wait for
// its group, so any access to its destination in that interval is a fault.

#include "emulator/Workgroup.h"

#include <bit>
#include <cstring>

using namespace mlir::hlo::emulator;

void hooks::readCopySource(Thread *thread, const Site *site, uint64_t address,
                           uint64_t base, uint64_t size, uint32_t byteCount) {
  Workgroup &group = *thread->workgroup;
  if (byteCount > site->bytes)
    group.fail(*thread, *site,
               "an asynchronous copy of " + std::to_string(site->bytes) +
                   " bytes reads " + std::to_string(byteCount));
  thread->operands[0] = {};
  if (byteCount == 0)
    return;
  // The bytes that are filled with zeros need not exist.
  if (size != kUnknownExtent)
    size += site->bytes - byteCount;
  group.checkAndCount(*thread, *site, address, {base, size});
  std::memcpy(thread->operands[0].data(), std::bit_cast<void *>(address),
              byteCount);
}

void hooks::startCopy(Thread *thread, const Site *site, uint64_t address,
                      uint64_t base, uint64_t size) {
  thread->workgroup->checkAndCount(*thread, *site, address, {base, size});
  thread->workgroup->startCopy(*thread, *site, address);
}

void hooks::commitCopies(Thread *thread) { ++thread->committedGroupCount; }

void hooks::waitForCopies(Thread *thread, uint32_t pendingGroupCount) {
  thread->workgroup->finishCopies(*thread, pendingGroupCount);
}

void Workgroup::startCopy(Thread &thread, const Site &site, uint64_t address) {
  if (!isLds(address))
    fail(thread, site, "an asynchronous copy's destination is not in LDS");
  for (Shadow &cell : getShadow(address, site.bytes))
    cell.write.isPending = true;
  pendingCopies.resize(std::max(pendingCopies.size(), threads.size()));
  pendingCopies[thread.index].push_back(
      {&site,
       address,
       thread.committedGroupCount,
       {thread.operands[0][0], thread.operands[0][1]}});
}

/// Other threads see the data only after a barrier that follows the wait.
void Workgroup::finishCopies(Thread &thread, uint32_t pendingGroupCount) {
  if (thread.index >= pendingCopies.size())
    return;
  std::erase_if(pendingCopies[thread.index], [&](const PendingCopy &copy) {
    if (thread.committedGroupCount - copy.group <= pendingGroupCount)
      return false;
    for (Shadow &cell : getShadow(copy.address, copy.site->bytes))
      cell.write = {waveEpochs[thread.wave], copy.site->number, thread.index,
                    thread.wave};
    std::memcpy(std::bit_cast<void *>(copy.address), copy.data.data(),
                copy.site->bytes);
    return true;
  });
}
