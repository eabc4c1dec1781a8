#include "tools/hlo-run/InputFlags.h"

#include "runtime/Runtime.h"
#include "tools/hlo-run/Inputs.h"

using namespace mlir;
using namespace mlir::hlo;

llvm::Expected<RunOptions> InputFlags::get() const {
  constexpr unsigned kMostThreads = 1024;
  if (threads > kMostThreads)
    return makeError("--threads is ", threads, "; the most is ", kMostThreads);
  hlo_set_thread_count(threads);

  RunOptions options;
  options.path = path;
  options.only.function = function;
  options.specialize = specialize;
  options.seed = seed;
  options.remarks = &compile.remarks;
  options.only.inputs = inputs.get();
  if (llvm::Error error = compile.get().moveInto(options.compile))
    return error;
  options.compile.deviceIndex = device;
  return options;
}

std::string hlo::getArrayFile(StringRef source) {
  return expandRank(splitArchivePath(source).first);
}
