#include "tools/hlo-run/HostQueue.h"

#include "compiler/Values.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/TypeUtilities.h"
#include "tools/hlo-run/Inputs.h"
#include "tools/hlo-run/Ranks.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;

Error HostQueue::receiveFromHost(Type type, const hlo_host_transfer &transfer) {
  size_t index = nextIndex++;
  if (index >= sources.size())
    return makeError("the program receives value ", index, " (",
                     describeType(type), ") from the host, but the count of ",
                     "--infeed is ", sources.size());
  if (index == arrays.size())
    if (Error error = readArray(expandRank(sources[index]), type,
                                /*isLiteral=*/false)
                          .moveInto(arrays.emplace_back()))
      return makeError("infeed ", index, ": ", toString(std::move(error)));
  if (!arrays[index].fits(type))
    return makeError("infeed ", index, " is ", arrays[index].describe(),
                     ", but the program receives ", describeType(type));
  std::copy_n(arrays[index].data.get(), transfer.bytes,
              static_cast<char *>(transfer.data));
  return Error::success();
}

Error HostQueue::handleTransfer(const hlo_host_transfer &transfer) {
  auto type = cast<ShapedType>(parseType(transfer.type, context));
  if (transfer.is_from_host)
    return receiveFromHost(type, transfer);
  if (!printsSends)
    return Error::success();
  Array array;
  if (Error error = Array::gather(type.getElementType(), type.getShape(),
                                  static_cast<const char *>(transfer.data),
                                  getRowMajorStrides(type.getShape()))
                        .moveInto(array))
    return error;
  array.clearPadding();
  // Written at once, so that the lines of two ranks do not mix.
  std::string text;
  llvm::raw_string_ostream os(text);
  if (hasSeveralRanks())
    os << expandRank("rank {rank}: ");
  if (transfer.channel < 0)
    os << "outfeed: ";
  else
    os << "channel " << transfer.channel << ": ";
  printArray(os, array, printLimit);
  (llvm::outs() << text << "\n").flush();
  return Error::success();
}

llvm::Expected<Function::Buffers>
HostQueue::callFunction(const Function &function, Function::Buffers arguments) {
  auto callback = [](void *self,
                     const hlo_host_transfer *transfer) -> const char * {
    auto &queue = *static_cast<HostQueue *>(self);
    queue.errorText = toString(queue.handleTransfer(*transfer));
    return queue.errorText.empty() ? nullptr : queue.errorText.c_str();
  };
  context = function.getSignature().getContext();
  nextIndex = 0;
  hlo_host_callback previous = hlo_set_host_callback({callback, this});
  auto results = function.callWithBuffers(std::move(arguments));
  hlo_set_host_callback(previous);
  printsSends = false;
  return results;
}
