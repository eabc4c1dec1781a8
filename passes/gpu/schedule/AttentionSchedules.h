// The schedules of an attention, and the sizes that follow from them.

#ifndef HLO_PASSES_GPU_SCHEDULE_ATTENTIONSCHEDULES_H
#define HLO_PASSES_GPU_SCHEDULE_ATTENTIONSCHEDULES_H

#include "passes/fusion/Attention.h"
#include "passes/gpu/schedule/MmaIntrinsic.h"
#include "passes/gpu/schedule/Search.h"

namespace mlir::hlo::simt {

/// A workgroup has a tile of rows, of which each subgroup has its own, and goes
/// through tiles of keys.
struct AttentionLayout {
  /// The summed dimension of one product, padded to whole instructions. A lane
  /// reads `readLength` adjacent values of it at a time.
  struct Depth {
    int64_t padded, readLength;
  };

  AttentionLayout(const kernel::Attention &attention,
                  const MmaIntrinsic &intrinsic, const Schedule &schedule,
                  const GpuTargetInfo &gpu);

  /// The elements of shared memory for the rows' operands, and for those of one
  /// tile of keys.
  int64_t getRowOperandSize() const { return rowTile * totalDepth; }
  int64_t getKeyOperandSize() const;
  /// The start of the keys' operands in the staging buffer, and its size.
  int64_t getKeyOperandStart() const;
  int64_t getStagingSize() const;

  int64_t rowTile, keyTile, subgroupRows, stages;
  /// The tiles of keys that are in shared memory at a time.
  int64_t bufferCount;
  /// One for each score.
  SmallVector<Depth, 2> depths;
  int64_t totalDepth = 0;
  /// Of the weighted sum: its keys, and its padded columns, which may be none.
  Depth keys;
  int64_t columnCount = 0;
  /// A lane's results in one block form so many rows and columns.
  int64_t rowsPerBlock, columnsPerBlock;
  /// Adjacent keys go to the same column of this many blocks of scores.
  int64_t keyInterleave = 1;
  /// Whether a lane's scores are its operand of the weighted sum. Otherwise the
  /// weights go through shared memory.
  bool keepsWeightsInRegisters;
  bool keepsRowsInRegisters;
  /// Whether a tile's weighted sum runs during the next tile's softmax. Its
  /// values are then staged with that tile's keys.
  bool delaysProduct;
  /// An estimate, for one thread.
  int64_t registerCount;
};

/// The values in the reductions that are loaded for a key and are the same for
/// all rows. A workgroup computes each once, and passes it on in shared memory.
SetVector<Value> findKeyValues(const kernel::Attention &attention);
/// The type in which shared memory holds such a value.
Type getKeyValueStorageType(Value value);

SmallVector<MmaIntrinsic> listIntrinsics(const GpuTargetInfo &gpu,
                                         const kernel::Attention &attention);

void listAttentionSchedules(Search &search, const kernel::Attention &attention);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_ATTENTIONSCHEDULES_H
