#include "runtime/Invocation.h"

#include "runtime/cpu/Allocator.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace hlo_runtime;
using Kind = ValueType::Kind;

/// Kernels read their buffers in vectors of this size.
static constexpr uintptr_t kGpuArgumentAlignment = 16;

static thread_local const Invocation *currentInvocation = nullptr;

/// A descriptor is two pointers and an offset, then sizes, then strides.
static size_t countDescriptorWords(size_t rank) { return 3 + 2 * rank; }

static void writeDescriptor(int64_t *words, const void *data,
                            Buffer::Shape shape) {
  words[0] = words[1] = reinterpret_cast<int64_t>(data);
  words[2] = 0;
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0; stride *= shape[dim]) {
    words[3 + dim] = shape[dim];
    words[3 + shape.size() + dim] = stride;
  }
}

static UnrankedMemRef viewDescriptor(int64_t rank, int64_t *words) {
  return {rank, reinterpret_cast<MemRefHeader *>(words)};
}

static Buffer::Shape getShape(const UnrankedMemRef &view) {
  return {view.getSizes(), static_cast<size_t>(view.rank)};
}

static bool isRowMajor(const UnrankedMemRef &view) {
  int64_t stride = 1;
  for (int64_t dim = view.rank; dim-- > 0; stride *= view.getSizes()[dim])
    if (view.getSizes()[dim] != 1 && view.getStrides()[dim] != stride)
      return std::ranges::contains(getShape(view), 0);
  return true;
}

size_t Invocation::countWords(const ValueType &type) {
  if (type.kind == Kind::Scalar)
    return type.elementType.starts_with("complex") ? 2 : 1;
  return type.hasRank ? countDescriptorWords(type.shape.size()) : 2;
}

const Invocation *Invocation::getCurrent() { return currentInvocation; }

Invocation::Invocation(const Executable &executable, Stream &stream,
                       std::span<Buffer> arguments, std::span<Buffer> results,
                       const RunOptions &options)
    : executable(executable), signature(executable.signature), stream(stream),
      device(stream.getDevice()), arguments(arguments), results(results),
      options(options) {}

Status Invocation::run() {
  if (Status status = executable.checkArguments(stream, arguments); !status)
    return status;

  constexpr size_t kInlineWordCount = 256;
  int64_t inlineWords[kInlineWordCount], *words = inlineWords;
  std::vector<int64_t> heapWords;
  if (size_t count = executable.argumentWordCount + executable.resultWordCount;
      count > kInlineWordCount) {
    heapWords.resize(count);
    words = heapWords.data();
  }
  int64_t *cursor = words;
  for (size_t index = 0; index < arguments.size(); ++index) {
    if (Status status = placeArgument(index); !status)
      return status;
    packArgument(index, cursor);
    cursor += countWords(signature.arguments[index]);
  }

  Status status = callEntryPoint(words, cursor).and_then([&] {
    return unpackResults(cursor);
  });
  // After a failure too, since the arguments' memory is about to be released.
  Status deviceStatus = device->synchronize();
  if (status)
    status = std::move(deviceStatus);
  for (const auto &[index, hostMemRef] : hostMemRefs)
    if (status)
      status = arguments[index].copyToHost(hostMemRef.getData());
  if (!status) {
    freeHostBlocks(call);
    if (!device->isHost())
      device->freeBlocks(call);
  }
  return status;
}

/// Replaces the argument by a copy if the function cannot use its memory.
Status Invocation::placeArgument(size_t index) {
  const ValueType &type = signature.arguments[index];
  Buffer &argument = arguments[index];
  if (type.kind == Kind::Token)
    return {};
  const std::shared_ptr<Device> &destination =
      type.kind == Kind::Scalar ? Device::getHost() : device;
  bool isElsewhere = argument.getDevice() != destination;
  bool isMisaligned =
      !destination->isHost() && type.kind == Kind::Tensor &&
      reinterpret_cast<uintptr_t>(argument.getData()) % kGpuArgumentAlignment;
  bool isShared = type.isDonated &&
                  !(argument.state->isDonatable && argument.isOnlyHandle());
  if (!isElsewhere && !isMisaligned && !isShared)
    return {};
  return argument.copyTo(destination).transform([&](Buffer copy) {
    if (type.kind == Kind::MemRef)
      hostMemRefs.emplace_back(index, argument);
    argument = std::move(copy);
  });
}

void Invocation::packArgument(size_t index, int64_t *words) {
  const ValueType &type = signature.arguments[index];
  const Buffer &argument = arguments[index];
  if (type.kind == Kind::Token)
    return writeDescriptor(words, nullptr, type.shape);
  if (type.kind == Kind::Scalar) {
    size_t partCount = countWords(type), bytes = type.elementBytes / partCount;
    for (size_t part = 0; part < partCount; ++part)
      std::memcpy(&(words[part] = 0),
                  static_cast<char *>(argument.getData()) + part * bytes,
                  bytes);
    return;
  }
  if (type.isDonated)
    donatedArguments.emplace_back(argument.getData(), argument.state.get());
  if (!type.hasRank) {
    size_t rank = argument.getShape().size();
    int64_t *descriptor =
        unrankedDescriptors.emplace_back(countDescriptorWords(rank)).data();
    words[0] = rank;
    words[1] = reinterpret_cast<int64_t>(descriptor);
    words = descriptor;
  }
  writeDescriptor(words, argument.getData(), argument.getShape());
}

Status Invocation::callEntryPoint(const int64_t *argumentWords,
                                  int64_t *resultWords) {
  Stream::Scope scope(stream);
  const Invocation *outer = std::exchange(currentInvocation, this);
  const char *failure = runGuarded(
      call, [&] { executable.entryPoint(argumentWords, resultWords); });
  currentInvocation = outer;
  if (failure)
    return createError(failure);
  return {};
}

Status Invocation::unpackResults(int64_t *words) {
  for (size_t index = 0; index < results.size(); ++index) {
    const ValueType &type = signature.results[index];
    Status status;
    if (type.kind == Kind::Scalar) {
      status = unpackScalar(index, words);
    } else if (type.hasRank) {
      status = unpackArray(index, viewDescriptor(type.shape.size(), words));
    } else {
      // An unranked result's descriptor is from malloc.
      auto *descriptor = reinterpret_cast<int64_t *>(words[1]);
      status = unpackArray(index, viewDescriptor(words[0], descriptor));
      std::free(descriptor);
    }
    if (!status)
      return status;
    words += countWords(type);
  }
  return {};
}

Status Invocation::unpackScalar(size_t index, const int64_t *words) {
  const ValueType &type = signature.results[index];
  return Buffer::allocate(Device::getHost(), type.elementBytes, {})
      .transform([&](const Buffer &scalar) {
        size_t partCount = countWords(type);
        size_t bytes = type.elementBytes / partCount;
        for (size_t part = 0; part < partCount; ++part)
          std::memcpy(static_cast<char *>(scalar.getData()) + part * bytes,
                      words + part, bytes);
        results[index].state->takeMemory(*scalar.state);
      });
}

Status Invocation::unpackArray(size_t index, const UnrankedMemRef &view) {
  const ValueType &type = signature.results[index];
  Buffer::State &result = *results[index].state;
  Buffer::Shape shape = getShape(view);
  if (type.kind != Kind::Token && !type.matchesShape(shape))
    return createError("result " + std::to_string(index) + " of @" +
                       signature.name + " is " +
                       (shape.empty() ? "" : formatShape(shape) + "x") +
                       type.elementType + ", but its hlo.signature records " +
                       type.format() + "; correct that attribute");
  // Other threads may be reading a static shape.
  if (!type.hasStaticShape())
    result.shape.assign(shape.begin(), shape.end());

  void *block = view.header->allocated;
  bool isClaimed = device->claimBlock(block, call);
  if (isRowMajor(view)) {
    Buffer::State *donor = isClaimed ? nullptr : takeDonatedArgument(block);
    if (isClaimed)
      result.block = block;
    else if (donor)
      result.takeMemory(*donor);
    if (isClaimed || donor || type.kind == Kind::Token) {
      result.data = view.getData(type.elementBytes);
      return {};
    }
  } else if (isClaimed) {
    sourceBlocks.push_back(Buffer(device, 0, {}));
    sourceBlocks.back().state->block = block;
  }
  // It is strided, or is an argument, a constant or an earlier result.
  return copyView(view, type.elementBytes).transform([&](const Buffer &copy) {
    result.takeMemory(*copy.state);
  });
}

/// The donated argument at `data`, unless an earlier result has taken it.
Buffer::State *Invocation::takeDonatedArgument(const void *data) {
  if (!std::exchange(areDonatedArgumentsSorted, true))
    std::ranges::sort(donatedArguments);
  auto entry = std::ranges::lower_bound(
      donatedArguments, data, {}, [](const auto &pair) { return pair.first; });
  if (entry == donatedArguments.end() || entry->first != data)
    return nullptr;
  return std::exchange(entry->second, nullptr);
}

Expected<Buffer> Invocation::copyView(const UnrankedMemRef &view,
                                      size_t elementBytes) {
  Buffer::Shape shape = getShape(view);
  char *start = view.getData(elementBytes);
  if (isRowMajor(view))
    return Buffer::wrap(device, elementBytes, shape, start).copyTo(device);

  // The host gathers the elements, for a GPU from a copy of their range.
  std::vector<int64_t> sourceWords(countDescriptorWords(view.rank));
  std::memcpy(sourceWords.data(), view.header,
              sourceWords.size() * sizeof(int64_t));
  UnrankedMemRef source = viewDescriptor(view.rank, sourceWords.data());
  Expected<Buffer> range;
  if (!device->isHost()) {
    int64_t first = 0, last = 0;
    for (int64_t dim = 0; dim < view.rank; ++dim) {
      int64_t distance = (shape[dim] - 1) * view.getStrides()[dim];
      (distance < 0 ? first : last) += distance;
    }
    int64_t length[] = {last - first + 1};
    range = Buffer::wrap(device, elementBytes, length,
                         start + first * static_cast<int64_t>(elementBytes))
                .copyTo(Device::getHost());
    if (!range)
      return range;
    source.header->aligned = static_cast<char *>(range->getData());
    source.header->offset = -first;
  }
  Expected<Buffer> dense =
      Buffer::allocate(Device::getHost(), elementBytes, shape);
  if (!dense)
    return dense;
  std::vector<int64_t> denseWords(sourceWords.size());
  writeDescriptor(denseWords.data(), dense->getData(), shape);
  UnrankedMemRef destination = viewDescriptor(view.rank, denseWords.data());
  memrefCopy(elementBytes, &source, &destination);
  return device->isHost() ? dense : dense->copyTo(device);
}
