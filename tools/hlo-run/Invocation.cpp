#include "tools/hlo-run/Invocation.h"

#include "tools/hlo-run/Outputs.h"
#include "tools/hlo-run/Program.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;

static Error wrongCount(const Function &function, StringRef verb,
                        ArrayRef<Type> types, StringRef noun, size_t given) {
  return makeError("@", function.getName(), " ", verb, " ", types.size(), " ",
                   noun, " (",
                   llvm::join(llvm::map_range(types, describeType), ", "),
                   "), but the count given is ", given);
}

size_t Invocation::countOutputArguments() const {
  ArrayRef<Type> types = function.getArgumentTypes();
  size_t count = std::max(job.outputs.size(), job.expected.size());
  bool leavesCountOpen = isSingleArchive(job.outputs) && job.expected.empty() &&
                         !job.inputs.empty() &&
                         job.inputs.size() < types.size();
  if (!count || leavesCountOpen)
    count = types.size() - job.inputs.size();
  if (!function.getResultTypes().empty() || count > types.size() ||
      !llvm::all_of(types.take_back(count), llvm::IsaPred<BaseMemRefType>))
    return 0;
  return count;
}

Error Invocation::prepare() {
  ArrayRef<Type> types = function.getArgumentTypes();
  size_t given = job.inputs.size(), outputs = countOutputArguments();
  if (given && given != types.size() && given != types.size() - outputs)
    return wrongCount(function, "takes", types, "inputs", given);
  if (Error error = job.argumentShards.read("input", job.inputs, types,
                                            options.test, arguments))
    return error;
  std::mt19937_64 generator(options.seed);
  for (Type type : types.drop_front(given))
    if (Error error =
            (given ? parseLiteral("0", type) : makeRandomArray(type, generator))
                .moveInto(arguments.emplace_back()))
      return makeError("input ", arguments.size() - 1,
                       " needs an --input: ", toString(std::move(error)));

  ArrayRef<Type> resultTypes =
      outputs ? types.take_back(outputs) : function.getResultTypes();
  size_t outputCount = isSingleArchive(job.outputs) && !resultTypes.empty()
                           ? resultTypes.size()
                           : job.outputs.size();
  for (size_t count : {outputCount, job.expected.size()})
    if (count && count != resultTypes.size())
      return wrongCount(function, "has", resultTypes, "results", count);
  return job.resultShards.read("expected result", job.expected, resultTypes,
                               options.test, expected);
}

llvm::Expected<Function::Buffers> Invocation::getCallArguments() {
  const std::shared_ptr<hlo_runtime::Device> &device = function.getDevice();
  auto copyToDevice = [&](hlo_runtime::Buffer &buffer) {
    return toLLVMExpected(buffer.copyTo(device)).moveInto(buffer);
  };
  Function::Buffers buffers;
  if (!deviceArguments) {
    if (Error error = function.getBufferViews(arguments).moveInto(buffers))
      return error;
    for (auto [type, buffer] : llvm::zip(function.getArgumentTypes(), buffers))
      if (!device->isHost() && isa<ShapedType>(type))
        if (Error error = copyToDevice(buffer))
          return error;
    deviceArguments = buffers;
  }
  buffers = *deviceArguments;
  for (auto [index, buffer] : llvm::enumerate(buffers))
    if (function.isDonated(index))
      if (Error error = copyToDevice(buffer))
        return error;
  return buffers;
}

Error Invocation::call() {
  Function::Buffers buffers;
  if (Error error = getCallArguments().moveInto(buffers))
    return error;
  hlo_runtime::Device &device = *function.getDevice();
  device.resetPeakBytes();
  uint64_t heldBytes = device.getMemoryStatistics().bytesInUse;
  if (Error error = hostQueue.callFunction(function, std::move(buffers))
                        .moveInto(buffers))
    return error;
  peakBytes = device.getMemoryStatistics().peakBytesInUse - heldBytes;
  if (Error error =
          function.moveResultsToHost(std::move(buffers)).moveInto(results))
    return error;
  for (auto [type, array, buffer] :
       llvm::zip(function.getArgumentTypes(), arguments, *deviceArguments))
    if (!device.isHost() && isa<BaseMemRefType>(type))
      if (auto status = buffer.copyToHost(array.data.get()); !status)
        return makeError(status.error().message);
  // Copies, since later calls write to the same arguments.
  for (const Array &out : ArrayRef(arguments).take_back(countOutputArguments()))
    if (Error error = Array::gather(out.elementType, out.shape, out.data.get(),
                                    getRowMajorStrides(out.shape))
                          .moveInto(results.emplace_back()))
      return error;
  for (Array &result : results)
    result.clearPadding();
  return Error::success();
}

Error Invocation::time(unsigned calls) {
  results.clear();
  for (unsigned i = 0; i < calls; ++i) {
    Function::Buffers buffers;
    if (Error error = getCallArguments().moveInto(buffers))
      return error;
    Clock::time_point start = Clock::now();
    if (Error error =
            hostQueue.callFunction(function, std::move(buffers)).takeError())
      return error;
    milliseconds.push_back(getMillisecondsSince(start));
  }
  return Error::success();
}
