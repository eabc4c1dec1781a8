#include "runtime/CInterface.h"

#include "runtime/Locks.h"
#include "runtime/gpu/EntryPoints.h"

#include <algorithm>
#include <set>
#include <utility>

using namespace hlo_runtime;

struct hlo_runtime::LoadedLibrary {
  /// By device index, under `LockId::Libraries`.
  std::map<int, Stream> streams;
  std::vector<Executable> executables;
};

namespace {
/// A library, with its stream on the calling thread's device.
struct LibraryContext {
  std::shared_ptr<LoadedLibrary> library;
  Stream *stream;
};
} // namespace

static bool isToken(const ValueType &type) {
  return type.kind == ValueType::Kind::Token;
}

static const char *toMessage(const Status &status) {
  return status ? nullptr : storeFailure(status.error().message.c_str());
}

static Status loadLibrary(Library &library) {
  auto loaded = std::make_shared<LoadedLibrary>();
  auto code = std::make_shared<Code>();
  for (const LibraryFunction &function :
       std::span(library.functions, library.functionCount)) {
    Expected<Signature> signature = Signature::deserialize(
        {function.signature, static_cast<size_t>(function.signatureBytes)});
    if (!signature)
      return std::unexpected(signature.error());
    loaded->executables.emplace_back(
        std::move(*signature), static_cast<DeviceKind>(library.deviceKind),
        function.entryPoint, code);
  }
  library.loaded = new std::shared_ptr<LoadedLibrary>(std::move(loaded));
  return {};
}

static Expected<LibraryContext> getContext(Library &library) {
  std::lock_guard lock(getMutex(LockId::Libraries));
  if (!library.loaded)
    if (Status status = loadLibrary(library); !status)
      return std::unexpected(status.error());
  auto kind = static_cast<DeviceKind>(library.deviceKind);
  int index = kind == DeviceKind::Cpu ? 0 : getDefaultDeviceIndex();
  std::map<int, Stream> &streams = (*library.loaded)->streams;
  if (!streams.contains(index)) {
    Expected<std::shared_ptr<Device>> device = Device::open(kind, index);
    if (!device)
      return std::unexpected(device.error());
    streams.try_emplace(index, std::move(*device));
  }
  return LibraryContext{*library.loaded, &streams.at(index)};
}

void hlo_runtime::hlo_unload_library(Library *library) {
  std::vector<std::shared_ptr<Device>> devices;
  std::unique_ptr<std::shared_ptr<LoadedLibrary>> loaded;
  {
    std::lock_guard lock(getMutex(LockId::Libraries));
    loaded.reset(std::exchange(library->loaded, nullptr));
    if (loaded)
      for (auto &[index, stream] : (*loaded)->streams)
        devices.push_back(stream.getDevice());
  }
  loaded.reset();
  for (const std::shared_ptr<Device> &device : devices)
    device->trimCache();
  hlo_trim();
}

//===----------------------------------------------------------------------===//
// Host arrays
//===----------------------------------------------------------------------===//

static Expected<Buffer> wrapArgument(const ValueType &type, size_t index,
                                     void **&parameters) {
  if (isToken(type))
    return Buffer();
  void *data = *parameters++;
  Buffer::Shape shape = type.shape;
  if (!type.hasStaticShape())
    shape = {static_cast<const int64_t *>(*parameters++), shape.size()};
  if (!shape.empty() && !shape.data())
    return createError("the shape of argument " + std::to_string(index) +
                       " is null");
  return Buffer::wrap(Device::getHost(), type.elementBytes, shape, data);
}

/// Returns a host buffer whose data starts its block.
static Expected<Buffer> moveToHostBlock(Buffer result) {
  if (result.getDevice()->isHost() && result.canReleaseBlock())
    return result;
  return result.copyTo(Device::getHost());
}

static Status callWithArrays(const Executable &executable, Stream &stream,
                             void **parameters) {
  const Signature &signature = executable.getSignature();
  std::vector<Buffer> arguments;
  arguments.reserve(signature.arguments.size());
  for (const ValueType &type : signature.arguments) {
    Expected<Buffer> argument =
        wrapArgument(type, arguments.size(), parameters);
    if (!argument)
      return std::unexpected(argument.error());
    arguments.push_back(std::move(*argument));
  }
  void **output = parameters;
  for (const ValueType &type : signature.results)
    if (!isToken(type) &&
        (!*output++ || (!type.hasStaticShape() && !*output++)))
      return createError("the pointer for a result is null");

  Expected<std::vector<Buffer>> results =
      executable.run(stream, std::move(arguments));
  if (!results)
    return std::unexpected(results.error());
  for (Buffer &result : *results) {
    Expected<Buffer> hostResult = moveToHostBlock(std::move(result));
    if (!hostResult)
      return std::unexpected(hostResult.error());
    result = std::move(*hostResult);
  }
  // Only now that nothing can fail does the caller see a result.
  for (size_t index = 0; index < results->size(); ++index) {
    if (isToken(signature.results[index]))
      continue;
    Buffer &result = (*results)[index];
    auto *data = static_cast<void **>(*parameters++);
    if (!signature.results[index].hasStaticShape())
      std::ranges::copy(result.getShape(),
                        static_cast<int64_t *>(*parameters++));
    *data = result.releaseBlock();
  }
  return {};
}

const char *hlo_runtime::hlo_call_with_arrays(Library *library,
                                              int64_t functionIndex,
                                              void **parameters) {
  return toMessage(
      getContext(*library).and_then([&](const LibraryContext &context) {
        return callWithArrays(context.library->executables[functionIndex],
                              *context.stream, parameters);
      }));
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

static Status callWithBuffers(const Executable &executable, Stream &stream,
                              hlo_buffer **inputs, hlo_buffer **outputs) {
  const Signature &signature = executable.getSignature();
  if ((!inputs && !std::ranges::all_of(signature.arguments, isToken)) ||
      (!outputs && !std::ranges::all_of(signature.results, isToken)))
    return createError("the array of inputs or of results is null");
  std::vector<Buffer> arguments;
  std::set<hlo_buffer *> donatedInputs;
  size_t inputCount = 0;
  for (const ValueType &type : signature.arguments) {
    hlo_buffer *input = isToken(type) ? nullptr : inputs[inputCount++];
    arguments.push_back(input ? input->buffer : Buffer());
    if (type.isDonated)
      donatedInputs.insert(input);
  }
  if (Status status = executable.checkArguments(stream, arguments); !status)
    return status;
  for (hlo_buffer *&input : std::span(inputs, inputCount))
    if (donatedInputs.contains(input))
      input = nullptr;
  for (hlo_buffer *input : donatedInputs)
    delete input;

  return executable.run(stream, std::move(arguments))
      .transform([&](std::vector<Buffer> results) {
        for (size_t index = 0; index < results.size(); ++index)
          if (!isToken(signature.results[index]))
            *outputs++ = new hlo_buffer{std::move(results[index])};
      });
}

const char *hlo_runtime::hlo_call_with_buffers(Library *library,
                                               int64_t functionIndex,
                                               hlo_buffer **inputs,
                                               hlo_buffer **results) {
  return toMessage(
      getContext(*library).and_then([&](const LibraryContext &context) {
        return callWithBuffers(context.library->executables[functionIndex],
                               *context.stream, inputs, results);
      }));
}

const char *hlo_runtime::hlo_buffer_create(Library *library, const void *data,
                                           int64_t elementBytes, int64_t rank,
                                           const int64_t *shape,
                                           hlo_buffer **buffer) {
  if (elementBytes <= 0 || rank < 0)
    return toMessage(createError("a buffer cannot have element_bytes " +
                                 std::to_string(elementBytes) + " and rank " +
                                 std::to_string(rank)));
  if ((rank && !shape) || !buffer)
    return "the shape, or the pointer for the buffer, is null";
  Buffer::Shape sizes(shape, rank);
  if (!data && !std::ranges::contains(sizes, 0))
    return "the data of a buffer is null";
  return toMessage(
      getContext(*library)
          .and_then([&](const LibraryContext &context) {
            return Buffer::copyFromHost(context.stream->getDevice(),
                                        elementBytes, sizes, data);
          })
          .transform(
              [&](Buffer copy) { *buffer = new hlo_buffer{std::move(copy)}; }));
}

const char *hlo_runtime::hlo_buffer_read(const hlo_buffer *buffer, void *data) {
  if (!buffer || (!data && buffer->buffer.getByteCount()))
    return "the buffer to read, or its destination, is null";
  return toMessage(buffer->buffer.copyToHost(data));
}

const int64_t *hlo_runtime::hlo_buffer_get_shape(const hlo_buffer *buffer) {
  return buffer ? buffer->buffer.getShape().data() : nullptr;
}

void hlo_runtime::hlo_buffer_free(hlo_buffer *buffer) { delete buffer; }

const char *hlo_runtime::hlo_get_transfer_counts(Library *library,
                                                 TransferCounts *counts) {
  if (!counts)
    return "the pointer for the transfer counts is null";
  return toMessage(
      getContext(*library).transform([&](const LibraryContext &context) {
        *counts = context.stream->getDevice()->getTransferCounts();
      }));
}
