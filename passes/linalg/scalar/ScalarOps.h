// What each elementwise op means, as code for one element.
//
// The code computes in f32, f64 and integers. Narrower floats appear only in
// extf, truncf, bitcast and select, and complex numbers only in create, re, im
// and select. It has no branch, and no input makes it trap or yield poison.

#ifndef HLO_PASSES_LINALG_SCALAR_SCALAROPS_H
#define HLO_PASSES_LINALG_SCALAR_SCALAROPS_H

#include "mlir/IR/Builders.h"

namespace mlir::hlo {

/// Whether `op` is an elementwise mhlo or lmhlo op that buildScalarOp handles.
bool hasScalarForm(Operation *op);

/// Computes an element of `op`'s result from an element of each input. Integers
/// are signless going in and coming out; `op`'s own types say which are
/// unsigned. Returns null, and emits nothing, if `op` has no scalar form.
/// Unless they are complex, the scalars may also be vectors or ranked tensors.
Value buildScalarOp(OpBuilder &builder, Location loc, Operation *op,
                    ValueRange scalars);

/// Converts a scalar between two HLO element types, rounding once. A float
/// saturates to an integer's range, and NaN becomes 0.
Value buildConvert(OpBuilder &builder, Location loc, Value scalar, Type from,
                   Type to);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_SCALAR_SCALAROPS_H
