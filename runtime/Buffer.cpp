#include "runtime/Buffer.h"

#include <utility>

using namespace hlo_runtime;

std::string hlo_runtime::formatShape(Buffer::Shape shape) {
  std::string text;
  for (int64_t size : shape)
    text.append(text.empty() ? "" : "x").append(std::to_string(size));
  return shape.empty() ? "scalar" : text;
}

Expected<size_t> hlo_runtime::computeByteCount(size_t elementBytes,
                                               Buffer::Shape shape) {
  // An empty array has strides too, which must not overflow.
  int64_t bytes = elementBytes;
  bool isEmpty = false;
  for (int64_t size : shape) {
    isEmpty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(bytes, size ? size : 1, &bytes))
      return createError("the size of an array of shape " + formatShape(shape) +
                         (size < 0 ? " is negative" : " overflows"));
  }
  return isEmpty ? 0 : bytes;
}

Buffer::State::~State() {
  if (block)
    device->deallocate(block);
  if (foreignBytes)
    device->removeForeignMemory(foreignData, foreignBytes);
  if (deleter)
    deleter();
}

void Buffer::State::takeMemory(State &other) {
  data = std::exchange(other.data, nullptr);
  block = std::exchange(other.block, nullptr);
  foreignData = other.foreignData;
  foreignBytes = std::exchange(other.foreignBytes, 0);
  deleter = std::exchange(other.deleter, nullptr);
}

Buffer::Buffer(std::shared_ptr<Device> device, size_t elementBytes, Shape shape)
    : state(std::make_shared<State>()) {
  state->device = std::move(device);
  state->elementBytes = elementBytes;
  state->shape.assign(shape.begin(), shape.end());
}

Expected<Buffer> Buffer::allocate(std::shared_ptr<Device> device,
                                  size_t elementBytes, Shape shape) {
  return computeByteCount(elementBytes, shape)
      .and_then([&](size_t bytes) { return device->allocate(bytes); })
      .transform([&](void *block) {
        Buffer buffer(std::move(device), elementBytes, shape);
        buffer.state->data = buffer.state->block = block;
        return buffer;
      });
}

/// A new buffer of `device`, which holds the bytes at `source`.
static Expected<Buffer> createCopy(std::shared_ptr<Device> device,
                                   size_t elementBytes, Buffer::Shape shape,
                                   const void *source, CopyKind kind) {
  Expected<Buffer> buffer =
      Buffer::allocate(std::move(device), elementBytes, shape);
  if (!buffer)
    return buffer;
  return buffer->getDevice()
      ->copy(buffer->getData(), source, buffer->getByteCount(), kind)
      .transform([&] { return std::move(*buffer); });
}

Expected<Buffer> Buffer::copyFromHost(std::shared_ptr<Device> device,
                                      size_t elementBytes, Shape shape,
                                      const void *data) {
  return createCopy(std::move(device), elementBytes, shape, data,
                    CopyKind::ToDevice);
}

Buffer Buffer::wrap(std::shared_ptr<Device> device, size_t elementBytes,
                    Shape shape, void *data, Deleter deleter,
                    bool isDonatable) {
  Buffer buffer(std::move(device), elementBytes, shape);
  State &state = *buffer.state;
  state.data = state.foreignData = data;
  state.deleter = std::move(deleter);
  state.isDonatable = isDonatable;
  state.foreignBytes = buffer.getByteCount();
  if (state.foreignBytes)
    state.device->addForeignMemory(data, state.foreignBytes);
  return buffer;
}

size_t Buffer::getByteCount() const {
  size_t bytes = state->elementBytes;
  for (int64_t size : state->shape)
    bytes *= size;
  return bytes;
}

Status Buffer::copyToHost(void *destination) const {
  return state->ready.wait().and_then([&] {
    return state->device->copy(destination, state->data, getByteCount(),
                               CopyKind::ToHost);
  });
}

Expected<Buffer> Buffer::copyTo(std::shared_ptr<Device> device) const {
  if (Status status = state->ready.wait(); !status)
    return std::unexpected(status.error());
  if (state->device->isHost())
    return copyFromHost(std::move(device), getElementBytes(), getShape(),
                        getData());
  if (device == state->device)
    return createCopy(device, getElementBytes(), getShape(), getData(),
                      CopyKind::OnDevice)
        .and_then([&](Buffer copy) {
          return device->synchronize().transform([&] { return copy; });
        });
  // From one GPU to another, the copy goes through the host.
  Expected<Buffer> hostCopy =
      allocate(Device::getHost(), getElementBytes(), getShape());
  if (!hostCopy)
    return hostCopy;
  if (Status status = copyToHost(hostCopy->getData()); !status)
    return std::unexpected(status.error());
  return device->isHost() ? hostCopy : hostCopy->copyTo(std::move(device));
}

bool Buffer::isOnlyHandle() const {
  if (state.use_count() != 1)
    return false;
  // `use_count` is a relaxed load. Destroying a copy acquires the count, which
  // orders this thread after the threads that have released their handles.
  std::shared_ptr<State>(state).reset();
  return true;
}

bool Buffer::canReleaseBlock() const {
  return state->block && state->data == state->block && isOnlyHandle();
}

void *Buffer::releaseBlock() {
  return std::exchange(std::exchange(state, nullptr)->block, nullptr);
}
