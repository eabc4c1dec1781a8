// Scalar and vector code for memory and for moving lanes about.

#ifndef HLO_PASSES_CPU_CODEGEN_LANES_H
#define HLO_PASSES_CPU_CODEGEN_LANES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::hlo::cpu {

/// The type in which kernels hold one `type`, or one part of a complex one.
Type getLaneType(Type type);
/// The type that a lane has in memory: whole bytes, of a type that LLVM knows.
Type getStorageType(Type lane);
Value toStorage(ImplicitLocOpBuilder &b, Value value);
Value fromStorage(ImplicitLocOpBuilder &b, Value stored, Type lane);

/// `element`, or a vector of it if `lanes` is more than 1.
Type withLanes(Type element, int64_t lanes);
int64_t getLanes(Value value);
/// Makes a vector of a scalar; leaves a vector as it is.
Value broadcast(ImplicitLocOpBuilder &b, Value value, int64_t lanes);

Value buildInteger(ImplicitLocOpBuilder &b, Type type, int64_t value);
/// The vector 0, step, 2 * step, ...
Value buildRamp(ImplicitLocOpBuilder &b, Type type, int64_t lanes,
                int64_t step);
/// A mask of the first `count` lanes.
Value buildLeadingMask(ImplicitLocOpBuilder &b, Value count, int64_t lanes);
Value resizeInteger(ImplicitLocOpBuilder &b, Value value, Type element,
                    bool isSigned = true);

/// Where the lanes of a value lie in memory, counted in elements.
struct Locations {
  Value pointer;
  Type lane;
  int64_t lanes = 1;
  /// Lane i is at `i * stride`, unless `offsets` says where.
  int64_t stride = 0;
  Value offsets = nullptr;
  /// The lanes that take part; null for all.
  Value mask = nullptr;
};
Value offsetPointer(ImplicitLocOpBuilder &b, Value pointer, Type lane,
                    OpFoldResult offset);
Value loadLanes(ImplicitLocOpBuilder &b, const Locations &from);
void storeLanes(ImplicitLocOpBuilder &b, Value value, const Locations &to);
/// Stores each of `values` one element after the last. There are as many as the
/// stride, so together they leave no gap.
void storeInterleaved(ImplicitLocOpBuilder &b, ArrayRef<Value> values,
                      const Locations &to);

/// Transposes as many vectors as each has lanes.
SmallVector<Value> transposeLanes(ImplicitLocOpBuilder &b,
                                  SmallVector<Value> rows);
/// Takes each i32 as two i16, and adds their two products.
Value multiplyAddPairs(ImplicitLocOpBuilder &b, Value lhs, Value rhs);
/// Combines all lanes into a scalar.
Value reduceLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                  Value vector);
/// Combines each lane with all those before it.
Value scanLanes(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                Value vector);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_CODEGEN_LANES_H
