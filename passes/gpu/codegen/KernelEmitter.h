// Copies the scalar code of a launch into a kernel.

#ifndef HLO_PASSES_GPU_CODEGEN_KERNELEMITTER_H
#define HLO_PASSES_GPU_CODEGEN_KERNELEMITTER_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/gpu/codegen/KernelBuilder.h"

namespace mlir::hlo::simt {

/// A memref of the program, as a window on one of the kernel's flat buffers.
struct Buffer {
  Value flat;
  IndexExpr offset;
  Indices sizes, strides;

  static Buffer getRowMajor(Value flat, ArrayRef<int64_t> shape);
};

/// Says what the program's values are in the kernel, at one or several points
/// of its loops. One thread runs all of the points, op by op, so they share
/// what is equal among them and their neighbouring accesses join.
class KernelEmitter {
public:
  explicit KernelEmitter(KernelBuilder &kernel) : kernel(kernel) {}

  /// A scope for a nested region, with each point repeated `copies` times.
  KernelEmitter nest(unsigned copies = 1);
  unsigned getWidth() const { return parent ? parentPoints.size() : 1; }

  void bind(Value source, ValueRange points) { values[source] = points; }
  void bind(Value source, Buffer buffer) { buffers[source] = buffer; }
  void bindIndex(Value source, const Indices &points);
  /// Puts each point at its row-major position in `axes`.
  void bindPoints(ArrayRef<Axis> axes, ArrayRef<IndexExpr> positions);
  /// Puts the points at `first`, `first + 1`, ... of `axes`, in row-major
  /// order.
  void bindVector(ArrayRef<Axis> axes, const IndexExpr &first);
  /// Puts all points at `position`.
  void bindPoint(ArrayRef<Axis> axes, const IndexExpr &position);

  /// The number of points of `axes`, as the kernel finds it.
  IndexExpr count(ArrayRef<Axis> axes);

  /// Emits what `source` is computed from, where that has not been done.
  Values get(Value source);
  /// Rewrites an index of the program in terms of the kernel's values.
  Indices substitute(const IndexExpr &expr);
  /// The flat buffer that `access` goes to, and each point's address in it.
  std::pair<Value, Indices> locate(kernel::Access access);
  /// Gets what the regions of `op` use from outside, so that it stays outside.
  void getCaptures(Operation *op);
  /// Emits the ops that are not bound yet, all but the terminator.
  void emit(Block &block);
  void emit(Operation *op);

  /// Whether the emitter can express `op`, which makes a memref from another.
  static bool isSupportedView(Operation *op);

  KernelBuilder &kernel;
  /// Set where all threads of the workgroup run the same code at the same
  /// point.
  bool isUniform = false;

private:
  template <typename T>
  const T *find(DenseMap<Value, T> KernelEmitter::*map, Value source) const;
  template <typename T>
  T lookup(DenseMap<Value, T> KernelEmitter::*map, Value source) const;
  KernelEmitter nestPoint(unsigned point);
  Indices evaluateExtents(ArrayRef<Axis> axes);
  Indices getCoordinates(ArrayRef<Axis> axes, const IndexExpr &position);
  Buffer getBuffer(Value source);
  Buffer captureBuffer(Value source);
  Indices getAddresses(const Buffer &buffer, ArrayRef<IndexExpr> subscripts);

  void emitAccess(Operation *op, Value memref, ArrayRef<IndexExpr> subscripts,
                  Value stored);
  void emitIndexComparison(arith::CmpIOp op);
  void emitView(Operation *op);
  void emitReduce(kernel::ReduceOp op);
  void emitSequence(kernel::SequenceOp op);
  void emitUniformIf(scf::IfOp op, Value condition);
  void emitUniformFor(scf::ForOp op, ValueRange bounds);
  void emitClones(Operation *op);
  void emitRegions(Operation *op, Operation *clone);
  Values emitLoops(kernel::LoopOpInterface op, unsigned depth, ValueRange inits,
                   function_ref<Values(KernelEmitter &, ValueRange)> body);

  KernelEmitter *parent = nullptr;
  /// For each point, the parent's point that it stems from.
  SmallVector<unsigned, 4> parentPoints;
  DenseMap<Value, Values> values;
  DenseMap<Value, Indices> indices;
  DenseMap<Value, Buffer> buffers;
};

} // namespace mlir::hlo::simt

#endif // HLO_PASSES_GPU_CODEGEN_KERNELEMITTER_H
