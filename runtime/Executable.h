// A compiled function, ready to run.

#ifndef HLO_RUNTIME_EXECUTABLE_H
#define HLO_RUNTIME_EXECUTABLE_H

#include "runtime/Buffer.h"
#include "runtime/Signature.h"
#include "runtime/Stream.h"

#include <map>
#include <mutex>

namespace hlo_runtime {
/// The machine code and the constants of a module, which its functions share.
class Code {
public:
  virtual ~Code() = default;

  /// Returns what `Executable::serialize` does, for one of the functions.
  virtual Expected<std::string> serialize(const Signature &signature) const;
  /// The size of the machine code and the constants, if it is known.
  virtual uint64_t getByteCount() const { return 0; }

  /// The address of the copy of a global on `device`, made on first use.
  Expected<void *> getDeviceGlobal(Device &device, const void *data,
                                   size_t bytes);

private:
  std::mutex mutex;
  std::map<std::pair<Device *, const void *>, Buffer> deviceGlobals;
};

struct RunOptions {
  /// What `hlo_get_user_data` returns to the functions that the code calls.
  std::shared_ptr<void> userData;
};

/// In bytes. Values of a dynamic shape are not counted.
struct MemoryUsage {
  uint64_t argumentBytes = 0, resultBytes = 0, temporaryBytes = 0;
  /// The part of `argumentBytes` that is donated.
  uint64_t donatedBytes = 0;
  uint64_t codeBytes = 0;
};

/// Immutable, and owned by a `std::shared_ptr`. Several threads may run it at
/// once, on any device of its kind.
///
/// There is a buffer for each value of the signature, tokens included. A host
/// buffer is copied to a GPU for the call. A donated argument is updated in
/// place if the call has the only handle to it, so move it into `arguments`;
/// otherwise the function gets a copy. No result shares memory with another, or
/// with a buffer that the caller still has.
class Executable : public std::enable_shared_from_this<Executable> {
public:
  /// Reads and writes the words of scalars and memref descriptors.
  using EntryPoint = void (*)(const int64_t *arguments, int64_t *results);

  Executable(Signature signature, DeviceKind deviceKind, EntryPoint entryPoint,
             std::shared_ptr<Code> code);

  const Signature &getSignature() const { return signature; }
  DeviceKind getDeviceKind() const { return deviceKind; }
  MemoryUsage getMemoryUsage() const;

  /// For `CompilerPool::deserialize`, in another process of the same build.
  Expected<std::string> serialize() const { return code->serialize(signature); }

  /// What a run checks first, for a caller that must not lose the buffers that
  /// it would donate. Waits until the arguments are ready.
  Status checkArguments(const Stream &stream,
                        std::span<const Buffer> arguments) const;

  /// Runs on the calling thread and on the device of `stream`, as soon as the
  /// arguments are ready: it does not wait for the stream's tasks. The results
  /// are ready.
  Expected<std::vector<Buffer>> run(Stream &stream,
                                    std::vector<Buffer> arguments,
                                    const RunOptions &options = {}) const;

  struct PendingRun {
    std::vector<Buffer> results;
    /// Also the ready event of each result. It reports any error.
    Event event;
  };
  /// Runs as a task of `stream`, which keeps the executable alive.
  PendingRun enqueue(Stream &stream, std::vector<Buffer> arguments,
                     RunOptions options = {}) const;

private:
  friend class Invocation;

  std::vector<Buffer> createResults(const Stream &stream) const;

  Signature signature;
  DeviceKind deviceKind;
  EntryPoint entryPoint;
  std::shared_ptr<Code> code;
  size_t argumentWordCount = 0, resultWordCount = 0;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_EXECUTABLE_H
