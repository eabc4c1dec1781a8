// What a workgroup can sort, and what becomes of rows that are longer.

#ifndef HLO_PASSES_GPU_SCHEDULE_SORTS_H
#define HLO_PASSES_GPU_SCHEDULE_SORTS_H

#include "dialects/kernel/KernelOps.h"
#include "passes/gpu/GpuTargetInfo.h"

namespace mlir::hlo::simt {
struct Schedule;

/// Any GPU has room for two such items a thread.
constexpr int64_t kMaxItemBytes = 64;

/// The sizes of one sort. All but `length` are powers of two, or zero.
struct SortPlan {
  SortPlan(kernel::SortOp op, const GpuTargetInfo &gpu);

  /// Whether one launch can do it.
  bool fits() const {
    return (block ? block * kMaxBlocks : capacity) >= length;
  }
  /// The items of one row that are in workgroup memory at a time.
  int64_t getSlots() const;

  /// More would keep one workgroup busy for too long.
  static constexpr int64_t kMaxBlocks = 64;

  int64_t itemBytes = 0;
  /// The items that a workgroup may hold.
  int64_t capacity;
  /// A bound on a row's length: its extent, or the `c` of a `min(n, c)`.
  int64_t length = INT64_MAX;
  /// Where few items of a long row are wanted, it streams through workgroup
  /// memory in blocks, and only the `kept` best of each run stay.
  int64_t block = 0, kept = 0;
};

/// On a `kernel.sort` that `createKeySort` has made: its keys have only so many
/// bits, and its positions increase from one iteration to the next.
constexpr llvm::StringLiteral kKeyBitsAttrName = "hlo.key_bits";

/// Orders items by the unsigned i32 or i64 that `buildKey` computes from their
/// parts, and then by their last part, the position. `keyBits` is 0 if the
/// positions are in no order.
kernel::SortOp createKeySort(ImplicitLocOpBuilder &b, ValueRange item,
                             int64_t keyBits,
                             function_ref<Value(ValueRange)> buildKey);

/// What a stable sort by digits needs of such an op.
struct RadixKey {
  /// In the body, the key of the first item.
  Value value;
  int64_t bitCount;
  /// The parts of an item that the key or the code after the sort uses.
  SmallVector<unsigned, 2> liveParts;
};
std::optional<RadixKey> matchRadixKey(kernel::SortOp op);

/// A radix sort leaves a gap in shared memory after so many items.
constexpr int64_t kRadixPaddingPeriod = 32;
inline int64_t countPaddedSlots(int64_t itemCount) {
  return itemCount + itemCount / kRadixPaddingPeriod;
}

/// Replaces `launch`, which is on buffers, by the passes of its
/// `chunked_radix_sort` schedule.
void splitRadixSort(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                    const Schedule &schedule);

/// The sort that `nest` consists of, or null.
kernel::SortOp findSort(kernel::ParallelOp nest);

/// Whether the nest around `op` has the form that its schedule takes.
bool canSchedule(kernel::SortOp op);

/// The workgroup memory that the sorts in `root` need. It is more than there is
/// if one of them does not fit.
int64_t countSortBytes(Operation *root, const GpuTargetInfo &gpu);

/// If the one nest of `launch` has a sort that does not fit, replaces it by
/// launches whose sorts do. Those take `chunk` items at a time, or with 0 as
/// many as fit. The launch is on buffers.
void splitLongSort(kernel::LaunchOp launch, const GpuTargetInfo &gpu,
                   int64_t chunk = 0);

/// The items of a row that each launch takes, if `plan` does not fit.
int64_t getDefaultChunk(const SortPlan &plan);

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_SCHEDULE_SORTS_H
