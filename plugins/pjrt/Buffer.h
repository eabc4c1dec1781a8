// An array on a device, as PJRT's callers hold it.

#ifndef HLO_PLUGINS_PJRT_BUFFER_H
#define HLO_PLUGINS_PJRT_BUFFER_H

#include "plugins/pjrt/ArrayType.h"
#include "plugins/pjrt/Client.h"
#include "runtime/Buffer.h"

namespace mlir::hlo::pjrt {
/// Thread-safe. Deleting or donating it drops its handle to the storage, which
/// lasts as long as a call or an external reference has another.
class Buffer {
public:
  using Storage = hlo_runtime::Buffer;

  Buffer(ArrayType type, Memory &memory, Storage storage)
      : Buffer(std::move(type), memory, storage, storage.getReadyEvent()) {}
  /// For storage that the caller fills, and then completes `ready`.
  Buffer(ArrayType type, Memory &memory, Storage storage, Event ready)
      : type(std::move(type)), memory(memory), ready(std::move(ready)),
        storage(std::move(storage)) {}

  /// These return null if the buffer has been deleted.
  Storage getStorage() const;
  Storage takeStorage();

  /// Waits until the buffer is ready.
  Expected<Storage> waitForStorage() const;
  /// Waits too, and serves a deleted buffer that has an external reference.
  Expected<void *> waitForAddress() const;

  Status addExternalReference();
  Status removeExternalReference();

  const ArrayType type;
  Memory &memory;
  const Event ready;

private:
  mutable std::mutex mutex;
  Storage storage;
  /// Non-null while `externalReferenceCount` is not 0.
  Storage externalStorage;
  int64_t externalReferenceCount = 0;
};

std::unexpected<Error> createDeletedBufferError();
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_BUFFER_H
