#include "runtime/cpu/Tables.h"

#include "runtime/Locks.h"
#include "runtime/cpu/Caches.h"

#include <atomic>
#include <map>

using namespace hlo_runtime;

using TableMap =
    std::map<std::pair<uintptr_t, int64_t>, std::shared_ptr<const void>>;

/// Never destroyed, since other threads may still call during `exit`.
static TableMap &tables = *new TableMap;
static std::atomic<int> leaseCount;

TableLease::TableLease() { ++leaseCount; }
TableLease::~TableLease() { --leaseCount; }

const void *hlo_runtime::getOrCreateTable(TableFactory create, int64_t size) {
  std::lock_guard lock(getMutex(LockId::Tables));
  auto &table = tables[{reinterpret_cast<uintptr_t>(create), size}];
  if (!table)
    table = create(size);
  return table.get();
}

void hlo_runtime::freeUnusedTables() {
  std::lock_guard lock(getMutex(LockId::Tables));
  if (leaseCount == 0)
    tables.clear();
}
