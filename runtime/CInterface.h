// What the C functions of a library from hlo-compile call. Each that can fail
// returns null, or an error that lasts until the thread's next one.

#ifndef HLO_RUNTIME_CINTERFACE_H
#define HLO_RUNTIME_CINTERFACE_H

#include "runtime/Executable.h"

struct hlo_buffer {
  hlo_runtime::Buffer buffer;
};

namespace hlo_runtime {
struct LibraryFunction {
  Executable::EntryPoint entryPoint;
  /// What `Signature::serialize` has returned.
  const char *signature;
  int64_t signatureBytes;
};

struct LoadedLibrary;

/// A global variable of the library.
struct Library {
  int64_t deviceKind;
  int64_t functionCount;
  const LibraryFunction *functions;
  /// Null until the first call, and under `LockId::Libraries`. Calls share it,
  /// since they may still be running when `exit` unloads the library.
  std::shared_ptr<LoadedLibrary> *loaded;
};

extern "C" {
/// `parameters` are those of the C function: host arrays, with a shape after
/// each dynamic one, and none for a token. Each result is a host block.
const char *hlo_call_with_arrays(Library *library, int64_t functionIndex,
                                 void **parameters);
/// Tokens have no buffer. Frees each donated input and sets it to null, unless
/// the inputs are invalid.
const char *hlo_call_with_buffers(Library *library, int64_t functionIndex,
                                  hlo_buffer **inputs, hlo_buffer **results);

const char *hlo_buffer_create(Library *library, const void *data,
                              int64_t elementBytes, int64_t rank,
                              const int64_t *shape, hlo_buffer **buffer);
const char *hlo_buffer_read(const hlo_buffer *buffer, void *data);
const int64_t *hlo_buffer_get_shape(const hlo_buffer *buffer);
void hlo_buffer_free(hlo_buffer *buffer);

const char *hlo_get_transfer_counts(Library *library, TransferCounts *counts);
void hlo_unload_library(Library *library);
}
} // namespace hlo_runtime

#endif // HLO_RUNTIME_CINTERFACE_H
