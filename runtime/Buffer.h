// An array in the memory of a device.

#ifndef HLO_RUNTIME_BUFFER_H
#define HLO_RUNTIME_BUFFER_H

#include "runtime/Device.h"
#include "runtime/Event.h"

#include <span>
#include <vector>

namespace hlo_runtime {
/// A handle to a dense row-major array. Its copies share the array, and may be
/// used on different threads; the last one frees the memory.
///
/// An element that is narrower than a byte (i1, i4, f4E2M1FN) lies in the low
/// bits of a byte of its own. The other bits must be zero in data from the
/// host. In a result they are unspecified, but for i1, and it is a valid
/// argument on its device. A complex number is two reals.
class Buffer {
public:
  using Shape = std::span<const int64_t>;
  using Deleter = std::move_only_function<void()>;

  /// A null handle.
  Buffer() = default;
  explicit operator bool() const { return state != nullptr; }

  /// Uninitialized memory from the device's caching allocator.
  static Expected<Buffer> allocate(std::shared_ptr<Device> device,
                                   size_t elementBytes, Shape shape);
  /// A copy of the host memory at `data`, which is not read after this returns.
  static Expected<Buffer> copyFromHost(std::shared_ptr<Device> device,
                                       size_t elementBytes, Shape shape,
                                       const void *data);
  /// Memory of `device` that something else has allocated. Unless it
  /// `isDonatable`, no call updates it in place. `deleter` may be empty, and is
  /// called on any thread once the memory is unused. `data` must be aligned to
  /// the size of a real element.
  static Buffer wrap(std::shared_ptr<Device> device, size_t elementBytes,
                     Shape shape, void *data, Deleter deleter = {},
                     bool isDonatable = false);

  const std::shared_ptr<Device> &getDevice() const { return state->device; }
  size_t getElementBytes() const { return state->elementBytes; }

  /// Pending only for a result of `Executable::enqueue`. If it fails, so does
  /// each call or copy that takes the buffer.
  const Event &getReadyEvent() const { return state->ready; }
  /// For a result of a dynamic shape, these two need the buffer to be ready.
  Shape getShape() const { return state->shape; }
  size_t getByteCount() const;
  /// The address on the device. The buffer must be ready.
  void *getData() const { return state->data; }

  /// These wait until the buffer is ready, and return when the copy is done.
  Status copyToHost(void *destination) const;
  Expected<Buffer> copyTo(std::shared_ptr<Device> device) const;

  /// Whether this is the only handle, and the data starts a block of the
  /// device's allocator.
  bool canReleaseBlock() const;
  /// Makes the handle null, and gives that block to the caller.
  void *releaseBlock();

private:
  friend class Invocation;
  friend class Executable;

  struct State {
    ~State();
    /// Moves the memory of `other` into this state, which has none.
    void takeMemory(State &other);

    std::shared_ptr<Device> device;
    size_t elementBytes = 0;
    std::vector<int64_t> shape;
    Event ready;
    void *data = nullptr;
    /// The allocation that holds `data`, if the device's allocator made it.
    void *block = nullptr;
    /// The range of wrapped memory.
    void *foreignData = nullptr;
    size_t foreignBytes = 0;
    Deleter deleter;
    bool isDonatable = true;
  };

  /// A buffer with no memory yet.
  Buffer(std::shared_ptr<Device> device, size_t elementBytes, Shape shape);
  bool isOnlyHandle() const;

  std::shared_ptr<State> state;
};

/// An error if a dimension is negative, or the size or a stride overflows.
Expected<size_t> computeByteCount(size_t elementBytes, Buffer::Shape shape);

/// Such as "2x3", or "scalar".
std::string formatShape(Buffer::Shape shape);
} // namespace hlo_runtime

#endif // HLO_RUNTIME_BUFFER_H
