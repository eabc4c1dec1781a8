// hlo-run as one of the processes that mpirun has started.

#ifndef HLO_TOOLS_HLO_RUN_RANKS_H
#define HLO_TOOLS_HLO_RUN_RANKS_H

#include "compiler/Compiler.h"

namespace mlir::hlo {
bool hasSeveralRanks();

/// `path` with this process's rank for each "{rank}".
std::string expandRank(StringRef path);

/// Fails unless the program fits the number of ranks. A sharded program
/// becomes the program of one partition.
llvm::Error fitToRanks(Compiler &compiler, ModuleOp module,
                       ArrayRef<std::string> entries);

/// How a function's arguments, or its results, are spread over the ranks.
class Shards {
public:
  Shards() = default;
  /// Reads the attribute `name` of hlo-split-shards, if `function` has it.
  Shards(Operation *function, StringRef name);

  /// Like `readArrays`, but keeps only this rank's shard of a source that has
  /// no "{rank}".
  llvm::Error read(StringRef role, ArrayRef<std::string> sources,
                   ArrayRef<Type> types, bool areLiterals,
                   SmallVectorImpl<Array> &arrays) const;

  /// Prints whole arrays on rank 0 if they are known, or else each rank's own.
  llvm::Error print(ArrayRef<Array> results, unsigned limit) const;

  /// Rank 0 writes the whole array to a path that has no "{rank}".
  llvm::Error write(ArrayRef<std::string> paths, ArrayRef<Array> results) const;

private:
  /// The position of a rank's shard, counted in shards.
  ArrayRef<int64_t> getPosition(size_t index, size_t dimensions,
                                int rank) const;
  SmallVector<int64_t> getWholeShape(size_t index,
                                     ArrayRef<int64_t> shape) const;
  bool isSplit(size_t index, size_t dimensions) const;
  llvm::Expected<Array> collect(size_t index, const Array &shard) const;

  struct Layout {
    /// A table, empty if the array is not split.
    SmallVector<int64_t> positions;
    /// Empty unless the shards are padded.
    SmallVector<int64_t> wholeShape;
  };
  SmallVector<Layout, 0> layouts;
  int partitions = 1;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_RANKS_H
