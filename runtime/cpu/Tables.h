// Tables that are computed once for each size, such as the roots of an FFT.

#ifndef HLO_RUNTIME_CPU_TABLES_H
#define HLO_RUNTIME_CPU_TABLES_H

#include <cstdint>
#include <memory>

namespace hlo_runtime {
/// While one exists, on any thread, no table is freed.
class TableLease {
public:
  TableLease();
  TableLease(const TableLease &) = delete;
  TableLease &operator=(const TableLease &) = delete;
  ~TableLease();
};

using TableFactory = std::shared_ptr<const void> (*)(int64_t size);

const void *getOrCreateTable(TableFactory create, int64_t size);

/// The cached value of `Create(size)`. The caller must have a `TableLease`.
template <auto Create>
const auto &getTable(int64_t size) {
  using Table = decltype(Create(size));
  auto create = [](int64_t size) -> std::shared_ptr<const void> {
    return std::make_shared<Table>(Create(size));
  };
  return *static_cast<const Table *>(getOrCreateTable(create, size));
}
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CPU_TABLES_H
