// Creates buffers, and copies them from the host, to it and between memories.

#include "plugins/pjrt/Buffer.h"

namespace mlir::hlo::pjrt {
using hlo_runtime::CopyKind;

static Memory &chooseMemory(Memory *memory, Device *device) {
  return memory ? *memory : device->getDefaultMemory();
}

static hlo_runtime::Expected<Buffer::Storage>
allocateStorage(const ArrayType &type,
                std::shared_ptr<hlo_runtime::Device> device) {
  return Buffer::Storage::allocate(
      std::move(device), type.element->getByteCount(), type.getStorageShape());
}

/// Whether an array with these strides has the bytes of one of `type`.
static bool hasSameBytes(const ArrayType &type, ArrayRef<int64_t> byteStrides) {
  return !type.element->isSubByte() &&
         llvm::all_of(llvm::zip(type.shape, type.getByteStrides(), byteStrides),
                      [](auto dimension) {
                        auto [size, expected, actual] = dimension;
                        return size == 1 || expected == actual;
                      });
}

/// Fills `storage`, which is of `type`, from a strided array on the host.
static hlo_runtime::Status writeStorage(const Buffer::Storage &storage,
                                        const ArrayType &type, const void *data,
                                        ArrayRef<int64_t> byteStrides) {
  hlo_runtime::Device &device = *storage.getDevice();
  size_t byteCount = type.getByteCount();
  if (device.isHost() || !byteCount) {
    copyElements(type, storage.getData(), data, byteStrides);
    return {};
  }
  if (hasSameBytes(type, byteStrides))
    return device.copy(storage.getData(), data, byteCount, CopyKind::ToDevice);
  auto staging = std::make_unique_for_overwrite<char[]>(byteCount);
  copyElements(type, staging.get(), data, byteStrides);
  return device.copy(storage.getData(), staging.get(), byteCount,
                     CopyKind::ToDevice);
}

/// Copies `storage`, which is of `type`, to an array of `hostType`.
static hlo_runtime::Status readStorage(const Buffer::Storage &storage,
                                       const ArrayType &type, void *destination,
                                       const ArrayType &hostType) {
  Dimensions byteStrides = type.getByteStrides();
  if (hasSameBytes(hostType, byteStrides))
    return storage.copyToHost(destination);
  auto staging = std::make_unique_for_overwrite<char[]>(type.getByteCount());
  hlo_runtime::Status status = storage.copyToHost(staging.get());
  if (status)
    copyElements(hostType, destination, staging.get(), byteStrides);
  return status;
}

/// XLA:CPU shares only memory that is so aligned. A script that overwrites
/// other arrays after passing them to JAX works there, so it must work here.
static bool isAlignedForSharing(const void *data) {
  return llvm::isAddrAligned(llvm::Align(64), data);
}

Status handleCall(Client_BufferFromHostBuffer_Args &args) {
  ArrayRef shape(args.dims, args.num_dims);
  Expected<ArrayType> type =
      ArrayType::create(args.type, shape, args.device_layout);
  if (!type)
    return takeError(type);
  Dimensions byteStrides(ArrayRef(args.byte_strides, args.num_byte_strides));
  if (byteStrides.empty())
    byteStrides =
        ArrayType::create(args.type, shape, nullptr)->getByteStrides();
  if (byteStrides.size() != shape.size())
    return createArgumentError("num_byte_strides is ", byteStrides.size(),
                               ", but num_dims is ", shape.size());

  Memory &memory = chooseMemory(args.memory, args.device);
  Buffer::Storage storage;
  Event released;
  if (args.host_buffer_semantics >= HostBufferSemantics::ImmutableZeroCopy &&
      memory.allocator->isHost() && isAlignedForSharing(args.data) &&
      type->getByteCount() && hasSameBytes(*type, byteStrides)) {
    released = Event::createPending();
    storage = Buffer::Storage::wrap(
        memory.allocator, type->element->getByteCount(),
        type->getStorageShape(), const_cast<void *>(args.data),
        [released] { released.complete({}); },
        /*isDonatable=*/args.host_buffer_semantics ==
            HostBufferSemantics::MutableZeroCopy);
  } else {
    auto allocated = allocateStorage(*type, memory.allocator);
    if (!allocated)
      return takeError(allocated);
    storage = std::move(*allocated);
    if (auto status = writeStorage(storage, *type, args.data, byteStrides);
        !status)
      return takeError(status);
  }
  args.buffer = new Buffer(std::move(*type), memory, std::move(storage));
  args.done_with_host_buffer = new Event(std::move(released));
  return {};
}

Status handleCall(Client_CreateViewOfDeviceBuffer_Args &args) {
  Expected<ArrayType> type = ArrayType::create(
      args.element_type, {args.dims, args.num_dims}, args.layout);
  if (!type)
    return takeError(type);
  Memory &memory = chooseMemory(args.memory, args.device);
  // JAX looks for these words in the error, and then copies a DLPack tensor.
  // It takes every device for the CPU, so the address is the host's.
  if (!memory.allocator->isHost() || type->element->isSubByte() ||
      !isAlignedForSharing(args.device_buffer_ptr))
    return createArgumentError(
        "Can't create a view of buffer with unaligned data: the array is not "
        "aligned to 64 bytes, or has sub-byte elements, or is for a GPU.");

  Buffer::Storage storage = Buffer::Storage::wrap(
      memory.allocator, type->element->getByteCount(), type->getStorageShape(),
      args.device_buffer_ptr,
      [callback = args.on_delete_callback, data = args.device_buffer_ptr,
       context = args.on_delete_callback_arg] {
        if (callback)
          callback(data, context);
      });
  args.buffer = new Buffer(std::move(*type), memory, std::move(storage));
  return {};
}

static Expected<std::unique_ptr<Buffer>>
allocateBuffer(Memory &memory, ElementCode code, ArrayRef<int64_t> shape,
               const Buffer_MemoryLayout *layout, Event ready) {
  Expected<ArrayType> type = ArrayType::create(code, shape, layout);
  if (!type)
    return takeError(type);
  auto storage = allocateStorage(*type, memory.allocator);
  if (!storage)
    return takeError(storage);
  return std::make_unique<Buffer>(std::move(*type), memory, std::move(*storage),
                                  std::move(ready));
}

Status handleCall(Client_CreateUninitializedBuffer_Args &args) {
  return allocateBuffer(
             chooseMemory(args.memory, args.device), args.shape_element_type,
             {args.shape_dims, args.shape_num_dims}, args.shape_layout, Event())
      .transform([&](auto buffer) { args.buffer = buffer.release(); });
}

Status handleCall(Client_CreateErrorBuffer_Args &args) {
  Event failure = createReadyEvent(
      hlo_runtime::createError({args.error_message, args.error_message_size}));
  return allocateBuffer(*args.memory, args.shape_element_type,
                        {args.shape_dims, args.shape_num_dims},
                        args.shape_layout, failure)
      .transform([&](auto buffer) { args.buffer = buffer.release(); });
}

/// Calls `read` with the storage of `buffer`, as soon as it is ready.
template <typename Read>
static Expected<Event *> readWhenReady(const Buffer &buffer, Read read) {
  Buffer::Storage storage = buffer.getStorage();
  if (!storage)
    return createDeletedBufferError();
  Event done = Event::createPending();
  buffer.ready.callWhenReady([storage = std::move(storage), done,
                              read](const hlo_runtime::Status &ready) mutable {
    hlo_runtime::Status status = ready ? read(storage) : ready;
    // The caller may donate the buffer next, which needs the only handle.
    storage = {};
    done.complete(std::move(status));
  });
  return new Event(done);
}

Status handleCall(Buffer_ToHostBuffer_Args &args) {
  const ArrayType &type = args.src->type;
  if (!args.dst) {
    args.dst_size = type.getByteCount();
    args.event = nullptr;
    return {};
  }
  if (args.dst_size < type.getByteCount())
    return createArgumentError("dst_size is ", args.dst_size, ", but ",
                               type.format(), " needs ", type.getByteCount());
  Expected<ArrayType> hostType =
      args.host_layout
          ? ArrayType::create(type.element->code, type.shape, args.host_layout)
          : type;
  if (!hostType)
    return takeError(hostType);
  auto read = [type, destination = args.dst,
               hostType = *hostType](const Buffer::Storage &storage) {
    return readStorage(storage, type, destination, hostType);
  };
  return readWhenReady(*args.src, read).transform([&](Event *event) {
    args.event = event;
  });
}

static Status checkByteRange(int64_t offset, int64_t size, int64_t byteCount) {
  if (offset < 0 || size < 0 || size > byteCount - offset)
    return createArgumentError("offset ", offset, " and transfer_size ", size,
                               " are outside a buffer of ", byteCount,
                               " bytes");
  return {};
}

Status handleCall(Buffer_CopyRawToHost_Args &args) {
  if (Status status = checkByteRange(args.offset, args.transfer_size,
                                     args.buffer->type.getByteCount());
      !status)
    return status;
  auto read = [args](const Buffer::Storage &storage) {
    return storage.getDevice()->copy(
        args.dst, static_cast<char *>(storage.getData()) + args.offset,
        args.transfer_size, CopyKind::ToHost);
  };
  return readWhenReady(*args.buffer, read).transform([&](Event *event) {
    args.event = event;
  });
}

static Status copyBuffer(const Buffer &source, Memory &memory, Buffer *&copy) {
  Expected<Buffer::Storage> storage = source.waitForStorage();
  if (!storage)
    return takeError(storage);
  auto copied = storage->copyTo(memory.allocator);
  if (!copied)
    return takeError(copied);
  copy = new Buffer(source.type, memory, std::move(*copied));
  return {};
}

Status handleCall(Buffer_CopyToMemory_Args &args) {
  return copyBuffer(*args.buffer, *args.dst_memory, args.dst_buffer);
}

Status handleCall(Buffer_CopyToDevice_Args &args) {
  return copyBuffer(*args.buffer, args.dst_device->getDefaultMemory(),
                    args.dst_buffer);
}

//===----------------------------------------------------------------------===//
// Buffers that the caller fills later. Another client copies to this one so.
//===----------------------------------------------------------------------===//

struct TransferManager {
  struct Transfer {
    /// Completes `ready` the first time, and drops `storage`.
    void finish(hlo_runtime::Status status) {
      if (std::exchange(storage, {}))
        ready.complete(std::move(status));
    }

    ArrayType type;
    Buffer::Storage storage;
    Event ready;
    /// Null once the caller has retrieved it.
    std::unique_ptr<Buffer> buffer;
  };

  ~TransferManager() {
    for (Transfer &transfer : transfers)
      transfer.finish(hlo_runtime::createError(
          "the transfer manager was destroyed before it filled the buffer"));
  }

  Expected<Transfer *> findTransfer(int index) {
    if (index < 0 || index >= std::ssize(transfers))
      return createArgumentError("buffer_index is ", index,
                                 ", but the buffer count is ",
                                 transfers.size());
    return &transfers[index];
  }

  Expected<Transfer *> findPendingTransfer(int index) {
    Expected<Transfer *> transfer = findTransfer(index);
    if (transfer && !(*transfer)->storage)
      return createArgumentError("the transfer with buffer_index ", index,
                                 " has finished");
    return transfer;
  }

  Device *device = nullptr;
  std::vector<Transfer> transfers;
};

Status handleCall(Client_CreateBuffersForAsyncHostToDevice_Args &args) {
  auto manager = std::make_unique<TransferManager>();
  manager->device = args.memory->device;
  for (auto [index, spec] :
       llvm::enumerate(ArrayRef(args.shape_specs, args.num_shape_specs))) {
    auto buffer = allocateBuffer(
        *args.memory, spec.element_type, {spec.dims, spec.num_dims},
        index < args.num_device_layouts ? args.device_layouts[index] : nullptr,
        Event::createPending());
    if (!buffer)
      return takeError(buffer);
    Buffer &added = **buffer;
    manager->transfers.push_back(
        {added.type, added.getStorage(), added.ready, std::move(*buffer)});
  }
  args.transfer_manager = manager.release();
  return {};
}

void handleCall(AsyncHostToDeviceTransferManager_Destroy_Args &args) {
  delete args.transfer_manager;
}

void handleCall(AsyncHostToDeviceTransferManager_Device_Args &args) {
  args.device_out = args.transfer_manager->device;
}

void handleCall(AsyncHostToDeviceTransferManager_BufferCount_Args &args) {
  args.buffer_count = args.transfer_manager->transfers.size();
}

void handleCall(AsyncHostToDeviceTransferManager_AddMetadata_Args &) {}

Status handleCall(AsyncHostToDeviceTransferManager_BufferSize_Args &args) {
  return args.transfer_manager->findTransfer(args.buffer_index)
      .transform([&](auto *transfer) {
        args.buffer_size = transfer->type.getByteCount();
      });
}

Status handleCall(AsyncHostToDeviceTransferManager_RetrieveBuffer_Args &args) {
  auto transfer = args.transfer_manager->findTransfer(args.buffer_index);
  if (!transfer)
    return takeError(transfer);
  args.buffer_out = (*transfer)->buffer.release();
  if (!args.buffer_out)
    return createArgumentError("the buffer with buffer_index ",
                               args.buffer_index, " has been retrieved");
  return {};
}

Status handleCall(AsyncHostToDeviceTransferManager_SetBufferError_Args &args) {
  return args.transfer_manager->findTransfer(args.buffer_index)
      .transform([&](auto *transfer) {
        transfer->finish(hlo_runtime::createError(
            {args.error_message, args.error_message_size}));
      });
}

Status handleCall(AsyncHostToDeviceTransferManager_TransferData_Args &args) {
  auto transfer = args.transfer_manager->findPendingTransfer(args.buffer_index);
  if (!transfer)
    return takeError(transfer);
  if (Status status = checkByteRange(args.offset, args.transfer_size,
                                     (*transfer)->type.getByteCount());
      !status)
    return status;
  const Buffer::Storage &storage = (*transfer)->storage;
  hlo_runtime::Status status = storage.getDevice()->copy(
      static_cast<char *>(storage.getData()) + args.offset, args.data,
      args.transfer_size, CopyKind::ToDevice);
  if (args.is_last_transfer || !status)
    (*transfer)->finish(status);
  args.done_with_h2d_transfer = new Event(createReadyEvent(status));
  return {};
}

Status handleCall(AsyncHostToDeviceTransferManager_TransferLiteral_Args &args) {
  auto transfer = args.transfer_manager->findPendingTransfer(args.buffer_index);
  if (!transfer)
    return takeError(transfer);
  const ArrayType &type = (*transfer)->type;
  Expected<ArrayType> hostType = ArrayType::create(
      args.shape_element_type, {args.shape_dims, args.shape_num_dims},
      args.shape_layout);
  if (!hostType)
    return takeError(hostType);
  if (hostType->element != type.element || hostType->shape != type.shape)
    return createArgumentError("the literal is ", hostType->format(),
                               ", but the buffer is ", type.format());
  hlo_runtime::Status status = writeStorage(
      (*transfer)->storage, type, args.data, hostType->getByteStrides());
  (*transfer)->finish(status);
  args.done_with_h2d_transfer = new Event(createReadyEvent(status));
  return {};
}
} // namespace mlir::hlo::pjrt
