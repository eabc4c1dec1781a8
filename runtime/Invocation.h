// The calling convention of compiled functions.

#ifndef HLO_RUNTIME_INVOCATION_H
#define HLO_RUNTIME_INVOCATION_H

#include "runtime/Executable.h"
#include "runtime/MemRef.h"

#include <list>

namespace hlo_runtime {
/// One call of an executable. A ranked array or a token is passed as the words
/// of its memref descriptor, an unranked array as its rank and the address of
/// such a descriptor, and a scalar as a word for each real part. The function
/// frees no argument, and the caller owns the blocks that it returns.
class Invocation {
public:
  /// `results` have no memory yet.
  Invocation(const Executable &executable, Stream &stream,
             std::span<Buffer> arguments, std::span<Buffer> results,
             const RunOptions &options);

  Status run();

  static size_t countWords(const ValueType &type);

  /// The innermost one that this thread is running, or null.
  static const Invocation *getCurrent();
  Code &getCode() const { return *executable.code; }
  void *getUserData() const { return options.userData.get(); }

private:
  Status placeArgument(size_t index);
  void packArgument(size_t index, int64_t *words);
  Status callEntryPoint(const int64_t *argumentWords, int64_t *resultWords);
  Status unpackResults(int64_t *words);
  Status unpackScalar(size_t index, const int64_t *words);
  Status unpackArray(size_t index, const UnrankedMemRef &view);
  Buffer::State *takeDonatedArgument(const void *data);
  Expected<Buffer> copyView(const UnrankedMemRef &view, size_t elementBytes);

  const Executable &executable;
  const Signature &signature;
  Stream &stream;
  const std::shared_ptr<Device> &device;
  std::span<Buffer> arguments, results;
  const RunOptions &options;
  CallId call = createCallId();

  std::list<std::vector<int64_t>> unrankedDescriptors;
  /// By argument index, the host memrefs that the function has a copy of.
  std::vector<std::pair<size_t, Buffer>> hostMemRefs;
  /// Sorted by address, once a result needs them.
  std::vector<std::pair<const void *, Buffer::State *>> donatedArguments;
  bool areDonatedArgumentsSorted = false;
  /// Blocks that results have been copied out of, and others may still view.
  std::vector<Buffer> sourceBlocks;
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_INVOCATION_H
