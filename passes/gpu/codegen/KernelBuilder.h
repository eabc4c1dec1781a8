// The vocabulary in which emitters write one `gpu.func`.

#ifndef HLO_PASSES_GPU_CODEGEN_KERNELBUILDER_H
#define HLO_PASSES_GPU_CODEGEN_KERNELBUILDER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "passes/gpu/schedule/Analysis.h"

namespace mlir::hlo::simt {

using Indices = SmallVector<IndexExpr, 4>;

/// `first`, `first + 1`, and so on.
Indices getIndexRange(const IndexExpr &first, int64_t length);

class KernelBuilder {
public:
  /// Starts the kernel that will replace `root`.
  KernelBuilder(Operation *root, const GpuTargetInfo &gpu, int64_t threadCount);

  /// Ends the kernel. Its launch goes before `root`, with these operands.
  OwningOpRef<gpu::GPUFuncOp> finish();
  ValueRange getOperands() const { return operands; }
  OpFoldResult getGridSize() const { return gridSize; }
  /// The shared memory that the launch has to ask for.
  int64_t getDynamicSharedBytes() const { return dynamicSharedBytes; }

  //===--------------------------------------------------------------------===//
  // The launch
  //===--------------------------------------------------------------------===//

  bool isFromHost(Value value) const;
  /// The kernel's copy of a host value: an argument, or a constant.
  Value capture(Value value);
  IndexExpr captureIndex(OpFoldResult index);

  int64_t getThreadCount() const { return threadCount; }
  const IndexExpr &getThread() const { return thread; }

  /// Whether the code being built is run by one workgroup, which has to do all
  /// of the work itself, and not by a grid whose size is still open.
  bool isInWorkgroup() const { return !gridSize.isNull(); }
  /// On the host, how many units cover the product of `extents`.
  OpFoldResult countUnits(ArrayRef<OpFoldResult> extents, int64_t perUnit = 1);
  /// Runs `body` once for each of `count` units of work, on one workgroup
  /// each. A dynamic `count` is a host value.
  void forEachUnit(OpFoldResult count, function_ref<void(IndexExpr)> body);
  void forEachUnit(int64_t count, function_ref<void(IndexExpr)> body) {
    forEachUnit(b.getIndexAttr(count), body);
  }
  /// The same for units that form a grid of several dimensions.
  void forEachTile(ArrayRef<OpFoldResult> counts,
                   function_ref<void(Indices)> body);
  /// Gives each of `count` jobs, which may call `forEachUnit` once with a
  /// static count, workgroups of its own.
  void divideGrid(size_t count, function_ref<void(size_t)> job);

  //===--------------------------------------------------------------------===//
  // Indices and control
  //===--------------------------------------------------------------------===//

  Value materialize(const IndexExpr &expr);
  Value materialize(const IndexExpr &expr, Type type);
  Value materializeAddress(const IndexExpr &address);
  /// An integer that is known to lie in [0, extent).
  IndexExpr withRange(Value value, int64_t extent);
  /// The coordinates of a row-major `position` that is not negative.
  Indices delinearize(IndexExpr position, ArrayRef<IndexExpr> extents);
  IndexExpr multiply(const IndexExpr &lhs, const IndexExpr &rhs);
  /// `min(expr, limit - 1)`, of an `expr` that is not negative.
  IndexExpr clamp(const IndexExpr &expr, const IndexExpr &limit);
  /// A condition, which is null where it is known to hold.
  Value isLess(const IndexExpr &lhs, const IndexExpr &rhs);
  Value compare(arith::CmpIPredicate predicate, const IndexExpr &lhs,
                const IndexExpr &rhs);
  Value createAnd(Value lhs, Value rhs);

  void createIf(Value condition, function_ref<void()> body);
  Values createIf(Value condition, function_ref<Values()> body,
                  ValueRange otherwise);
  Values createFor(const IndexExpr &count, ValueRange inits,
                   function_ref<Values(IndexExpr, ValueRange)> body);
  void createFor(const IndexExpr &count, function_ref<void(IndexExpr)> body);

  //===--------------------------------------------------------------------===//
  // Memory, all of it in buffers of rank 1
  //===--------------------------------------------------------------------===//

  /// Each of these joins neighbouring addresses into one wide access.
  Values load(Value buffer, ArrayRef<IndexExpr> addresses);
  void store(ValueRange values, Value buffer, ArrayRef<IndexExpr> addresses);

  /// How many of the first `addresses` make up one aligned access.
  int64_t getVectorLength(Value buffer, ArrayRef<IndexExpr> addresses) const;

  /// Says that `buffer` may start where no wide access can.
  void markUnaligned(Value buffer) { unaligned.insert(buffer); }

  /// Shared memory for one nest, laid out as SharedMemoryUsage assumes. It is
  /// reused, so a barrier must come between its last use and its deallocation.
  Value allocateSharedMemory(Type element, int64_t count);
  void deallocateSharedMemory(Value shared) {
    sharedFreeList.push_back(shared);
  }
  /// The same for what the nests of a group pass to one another.
  Value allocateScratch(Type element, int64_t count);
  void deallocateScratch(Value scratch) { scratchFreeList.push_back(scratch); }
  int64_t countSharedBytes() const;
  /// Has every buffer in shared memory start at a multiple of `bytes`.
  void alignSharedMemory(int64_t bytes) { sharedAlignment = bytes; }
  Value allocatePrivate(Type element, int64_t count);

  void barrier();
  /// The `value` of thread `getThread() ^ distance`. All threads must call it.
  Value exchange(Value value, int64_t distance);

  const GpuTargetInfo &gpu;
  /// In the kernel, and before `root`.
  ImplicitLocOpBuilder b, host;

private:
  Type getTypeFor(const IndexExpr &expr);
  Value materialize(const IndexExpr::Atom &atom, Type type);
  Value shuffle(Value value, int64_t distance);
  ImplicitLocOpBuilder atEntry();
  Value reuseSharedMemory(SmallVectorImpl<Value> &freeList, Type element,
                          int64_t count, function_ref<int64_t(Value)> getRank);
  void moveToDynamicSharedMemory();

  Operation *root;
  OwningOpRef<gpu::GPUFuncOp> function;
  SmallVector<Value> operands;
  DenseMap<Value, Value> captured;
  OpFoldResult gridSize;
  /// In a divided grid, the current job's first workgroup, and how many it may
  /// have.
  std::optional<int64_t> firstWorkgroup;
  int64_t maxWorkgroups = GpuTargetInfo::maxWorkgroups;
  int64_t threadCount, dynamicSharedBytes = 0;
  int64_t sharedAlignment = GpuTargetInfo::accessBytes;
  IndexExpr thread;
  SmallVector<Value> sharedFreeList, scratchFreeList;
  DenseSet<Value> unaligned;
  /// An IndexExpr knows the range of a kernel loop's variable only, so each
  /// value with a range is named by the variable of a detached loop.
  SmallVector<OwningOpRef<kernel::SequenceOp>> rangeLoops;
  DenseMap<Value, Value> namedValues;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_KERNELBUILDER_H
