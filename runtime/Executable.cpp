#include "runtime/Executable.h"

#include "runtime/Invocation.h"

using namespace hlo_runtime;

Expected<std::string> Code::serialize(const Signature &signature) const {
  return createError("@" + signature.name +
                     " is in a shared library, and cannot be serialized");
}

Expected<void *> Code::getDeviceGlobal(Device &device, const void *data,
                                       size_t bytes) {
  std::lock_guard lock(mutex);
  if (auto entry = deviceGlobals.find({&device, data});
      entry != deviceGlobals.end())
    return entry->second.getData();
  int64_t shape[] = {static_cast<int64_t>(bytes)};
  return Buffer::copyFromHost(device.shared_from_this(), 1, shape, data)
      .transform([&](Buffer copy) {
        return (deviceGlobals[{&device, data}] = std::move(copy)).getData();
      });
}

Executable::Executable(Signature signature, DeviceKind deviceKind,
                       EntryPoint entryPoint, std::shared_ptr<Code> code)
    : signature(std::move(signature)), deviceKind(deviceKind),
      entryPoint(entryPoint), code(std::move(code)) {
  for (const ValueType &type : this->signature.arguments)
    argumentWordCount += Invocation::countWords(type);
  for (const ValueType &type : this->signature.results)
    resultWordCount += Invocation::countWords(type);
}

MemoryUsage Executable::getMemoryUsage() const {
  MemoryUsage usage;
  for (const ValueType &type : signature.arguments) {
    usage.argumentBytes += type.getByteCount();
    usage.donatedBytes += type.isDonated ? type.getByteCount() : 0;
  }
  for (const ValueType &type : signature.results)
    usage.resultBytes += type.getByteCount();
  usage.temporaryBytes = signature.temporaryBytes;
  usage.codeBytes = code->getByteCount();
  return usage;
}

static Status checkArgument(const Signature &signature, size_t index,
                            const Buffer &argument,
                            const std::shared_ptr<Device> &device) {
  const ValueType &type = signature.arguments[index];
  if (argument)
    if (Status status = argument.getReadyEvent().wait(); !status)
      return status;
  if (type.kind == ValueType::Kind::Token)
    return {};
  auto createArgumentError = [&](const std::string &text) {
    return createError("argument " + std::to_string(index) + " of @" +
                       signature.name + " " + text);
  };
  if (!argument)
    return createArgumentError("is null");
  if (argument.getElementBytes() != type.elementBytes)
    return createArgumentError(
        "must be " + type.format() + ", but its elements have " +
        std::to_string(argument.getElementBytes()) + " bytes");
  if (!type.matchesShape(argument.getShape()))
    return createArgumentError("must be " + type.format() +
                               ", but its shape is " +
                               formatShape(argument.getShape()));
  if (!type.hasStaticShape())
    if (auto bytes = computeByteCount(type.elementBytes, argument.getShape());
        !bytes)
      return createArgumentError("is invalid: " + bytes.error().message);
  if (!argument.getData() && argument.getByteCount())
    return createArgumentError("is null");
  if (argument.getDevice() != device && !argument.getDevice()->isHost())
    return createArgumentError("is on " + argument.getDevice()->getLabel() +
                               ", but the call is on " + device->getLabel() +
                               "; copy it there");
  return {};
}

Status Executable::checkArguments(const Stream &stream,
                                  std::span<const Buffer> arguments) const {
  const std::shared_ptr<Device> &device = stream.getDevice();
  if (device->getInfo().kind != deviceKind)
    return createError("@" + signature.name + " was compiled for " +
                       getKindName(deviceKind) + ", but the stream is on " +
                       device->getLabel());
  if (arguments.size() != signature.arguments.size())
    return createError("@" + signature.name + " takes " +
                       std::to_string(signature.arguments.size()) +
                       " arguments, but got " +
                       std::to_string(arguments.size()));
  for (size_t index = 0; index < arguments.size(); ++index)
    if (Status status =
            checkArgument(signature, index, arguments[index], device);
        !status)
      return status;
  return {};
}

std::vector<Buffer> Executable::createResults(const Stream &stream) const {
  std::vector<Buffer> results;
  results.reserve(signature.results.size());
  for (const ValueType &type : signature.results)
    results.push_back(Buffer(type.kind == ValueType::Kind::Scalar
                                 ? Device::getHost()
                                 : stream.getDevice(),
                             type.elementBytes, type.shape));
  return results;
}

Expected<std::vector<Buffer>> Executable::run(Stream &stream,
                                              std::vector<Buffer> arguments,
                                              const RunOptions &options) const {
  std::vector<Buffer> results = createResults(stream);
  return Invocation(*this, stream, arguments, results, options)
      .run()
      .transform([&] { return std::move(results); });
}

Executable::PendingRun Executable::enqueue(Stream &stream,
                                           std::vector<Buffer> arguments,
                                           RunOptions options) const {
  PendingRun pending{createResults(stream), Event::createPending()};
  for (Buffer &result : pending.results)
    result.state->ready = pending.event;
  stream.enqueue(
      [self = shared_from_this(), &stream, arguments = std::move(arguments),
       results = pending.results, options = std::move(options)]() mutable {
        return Invocation(*self, stream, arguments, results, options).run();
      },
      pending.event);
  return pending;
}

void *hlo_get_user_data() {
  const Invocation *invocation = Invocation::getCurrent();
  return invocation ? invocation->getUserData() : nullptr;
}
