#include "plugins/pjrt/Buffer.h"

namespace mlir::hlo::pjrt {
std::unexpected<Error> createDeletedBufferError() {
  return createArgumentError("Buffer has been deleted or donated.");
}

Buffer::Storage Buffer::getStorage() const {
  std::lock_guard lock(mutex);
  return storage;
}

Buffer::Storage Buffer::takeStorage() {
  std::lock_guard lock(mutex);
  return std::exchange(storage, {});
}

Expected<Buffer::Storage> Buffer::waitForStorage() const {
  Storage handle = getStorage();
  if (!handle)
    return createDeletedBufferError();
  if (hlo_runtime::Status status = ready.wait(); !status)
    return takeError(status);
  return handle;
}

Expected<void *> Buffer::waitForAddress() const {
  if (hlo_runtime::Status status = ready.wait(); !status)
    return takeError(status);
  std::lock_guard lock(mutex);
  const Storage &handle = storage ? storage : externalStorage;
  if (!handle)
    return createDeletedBufferError();
  return handle.getData();
}

Status Buffer::addExternalReference() {
  std::lock_guard lock(mutex);
  if (!storage)
    return createDeletedBufferError();
  externalStorage = storage;
  ++externalReferenceCount;
  return {};
}

Status Buffer::removeExternalReference() {
  // Destroyed after the lock is released, since a deleter may run.
  Storage released;
  std::lock_guard lock(mutex);
  if (!externalReferenceCount)
    return createArgumentError("the buffer has no external reference");
  if (--externalReferenceCount == 0)
    released = std::exchange(externalStorage, {});
  return {};
}

void handleCall(Buffer_Destroy_Args &args) { delete args.buffer; }

void handleCall(Buffer_Delete_Args &args) { args.buffer->takeStorage(); }

void handleCall(Buffer_IsDeleted_Args &args) {
  args.is_deleted = !args.buffer->getStorage();
}

void handleCall(Buffer_ElementType_Args &args) {
  args.type = args.buffer->type.element->code;
}

void handleCall(Buffer_Dimensions_Args &args) {
  args.dims = args.buffer->type.shape.data();
  args.num_dims = args.buffer->type.shape.size();
}

void handleCall(Buffer_UnpaddedDimensions_Args &args) {
  args.unpadded_dims = args.buffer->type.shape.data();
  args.num_dims = args.buffer->type.shape.size();
}

void handleCall(Buffer_DynamicDimensionIndices_Args &args) {
  args.dynamic_dim_indices = nullptr;
  args.num_dynamic_dims = 0;
}

void handleCall(Buffer_GetMemoryLayout_Args &args) {
  const Dimensions &minorToMajor = args.buffer->type.minorToMajor;
  args.layout = {sizeof(Buffer_MemoryLayout),
                 nullptr,
                 {sizeof(Buffer_MemoryLayout_Tiled), nullptr,
                  minorToMajor.data(), minorToMajor.size(), nullptr, nullptr,
                  0},
                 Buffer_MemoryLayout::Tiled};
}

void handleCall(Buffer_OnDeviceSizeInBytes_Args &args) {
  args.on_device_size_in_bytes = args.buffer->type.getByteCount();
}

void handleCall(Buffer_Device_Args &args) {
  args.device = args.buffer->memory.device;
}

void handleCall(Buffer_Memory_Args &args) {
  args.memory = &args.buffer->memory;
}

void handleCall(Buffer_IsOnCpu_Args &args) {
  args.is_on_cpu = args.buffer->memory.allocator->isHost();
}

void handleCall(Buffer_ReadyEvent_Args &args) {
  args.event = new Event(args.buffer->ready);
}

Status handleCall(Buffer_UnsafePointer_Args &args) {
  return args.buffer->waitForAddress().transform([&](void *address) {
    args.buffer_pointer = reinterpret_cast<uintptr_t>(address);
  });
}

Status handleCall(Buffer_OpaqueDeviceMemoryDataPointer_Args &args) {
  return args.buffer->waitForAddress().transform(
      [&](void *address) { args.device_memory_ptr = address; });
}

Status handleCall(Buffer_IncreaseExternalReferenceCount_Args &args) {
  // The platform is named "cpu", so jaxlib would read the address on the host,
  // or hand it out as the host's in a DLPack tensor.
  if (!args.buffer->memory.allocator->isHost())
    return createError(ErrorCode::FailedPrecondition, "an array on ",
                       args.buffer->memory.allocator->getLabel(),
                       " cannot share its memory; copy it with numpy.array");
  return args.buffer->addExternalReference();
}

Status handleCall(Buffer_DecreaseExternalReferenceCount_Args &args) {
  return args.buffer->removeExternalReference();
}

// A `PJRT_Layouts_MemoryLayout` is its own text.

void handleCall(Layouts_PJRT_Buffer_MemoryLayout_Args &args) {
  args.layout = new std::string(formatLayout(args.buffer->type.minorToMajor));
}

void handleCall(Layouts_PJRT_Client_GetDefaultLayout_Args &args) {
  args.layout = new std::string(formatLayout(getRowMajorLayout(args.num_dims)));
}

void handleCall(Layouts_MemoryLayout_Destroy_Args &args) { delete args.layout; }

void handleCall(Layouts_MemoryLayout_Serialize_Args &args) {
  exportBytes(*args.layout, args.serialized_bytes, args.serialized_bytes_size,
              args.serialized_layout, args.serialized_layout_deleter);
}
} // namespace mlir::hlo::pjrt
