// The families of custom calls. Each function replaces its op, or fails with a
// diagnostic. The builder stands at the op.

#ifndef HLO_PASSES_LINALG_LIBRARY_CUSTOMCALLS_H
#define HLO_PASSES_LINALG_LIBRARY_CUSTOMCALLS_H

#include "dialects/mhlo/MhloOps.h"
#include "passes/support/RuntimeCall.h"

namespace mlir::hlo {

/// Starts an error about `call` that names its target.
InFlightDiagnostic emitTargetError(mhlo::CustomCallOp call);
/// The dictionary form of the backend configuration; empty if there is none.
DictionaryAttr getConfig(mhlo::CustomCallOp call);

/// The operands that hold data, and each result's sizes. A call with dynamic
/// results has further operands that hold their shapes.
struct CallShapes {
  SmallVector<OpOperand *> inputs;
  SmallVector<SmallVector<OpFoldResult>> resultSizes;
};
FailureOr<CallShapes> getCallShapes(ImplicitLocOpBuilder &b,
                                    mhlo::CustomCallOp call);

/// The sizes as a tensor of indices.
Value createShape(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes);
/// Dimension i of `tensor` becomes dimension `dims[i]` of the result.
Value createBroadcast(ImplicitLocOpBuilder &b, Value tensor,
                      ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> dims);
/// The letter by which LAPACK names an element type: s, d, c or z.
std::optional<char> getPrecisionLetter(Type element);

// Checks.cpp
LogicalResult lowerShapeAssertion(ImplicitLocOpBuilder &b,
                                  mhlo::CustomCallOp call,
                                  SymbolTable &symbols);
bool isCheckTarget(StringRef target);
/// Takes a custom call, or an op of the check dialect.
LogicalResult lowerCheck(ImplicitLocOpBuilder &b, Operation *op,
                         SymbolTable &symbols);

// ExternalCalls.cpp
/// The dimensions of value `index` from the slowest varying to the fastest.
SmallVector<int64_t> getMemoryOrder(ArrayAttr layouts, size_t index, Type type);
/// The value of a setting, by the signedness of its type.
int64_t getInteger(IntegerAttr attribute);
bool isLapackTarget(StringRef target);
LogicalResult lowerLapackCall(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                              SymbolTable &symbols);
LogicalResult lowerBoundCall(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                             StringRef function, SymbolTable &symbols);
/// See `markForeignCall`.
bool isForeignCall(mhlo::CustomCallOp call);
LogicalResult lowerForeignCall(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                               SymbolTable &symbols);

// JaxCalls.cpp
LogicalResult lowerGammaFunction(ImplicitLocOpBuilder &b,
                                 mhlo::CustomCallOp call);
LogicalResult lowerPerturbedTridiagonalSolve(ImplicitLocOpBuilder &b,
                                             mhlo::CustomCallOp call,
                                             SymbolTable &symbols);
LogicalResult lowerCsrProduct(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                              SymbolTable &symbols);

// XlaCalls.cpp
bool isXlaLinearAlgebraTarget(StringRef target);
LogicalResult lowerXlaLinearAlgebra(ImplicitLocOpBuilder &b,
                                    mhlo::CustomCallOp call,
                                    SymbolTable &symbols);

} // namespace mlir::hlo

#endif // HLO_PASSES_LINALG_LIBRARY_CUSTOMCALLS_H
