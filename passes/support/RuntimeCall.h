// Calls of C functions from code on tensors.

#ifndef HLO_PASSES_SUPPORT_RUNTIMECALL_H
#define HLO_PASSES_SUPPORT_RUNTIMECALL_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::hlo {

/// Collects the arguments of one call. The caller allocates the results, so the
/// memory plan covers them. Function `f` is `_mlir_ciface_f` in C, where a
/// tensor arrives as a pointer to the descriptor of a row-major buffer.
class RuntimeCall {
public:
  /// Whether the function sees a tensor's dimensions, or one long row.
  enum class View { Flat, Shaped };

  RuntimeCall(ImplicitLocOpBuilder &builder, View view = View::Flat)
      : b(builder), view(view) {}

  /// A value as it is.
  void addArgument(Value value, DictionaryAttr attributes = {});
  /// An i64.
  void addInteger(OpFoldResult value);
  void addInteger(int64_t value) { addInteger(b.getIndexAttr(value)); }
  void addDouble(double value);
  /// A buffer of characters, with no terminator.
  void addString(StringRef text);
  void addInput(Value tensor);
  void addOutput(ArrayRef<OpFoldResult> sizes, Type element);

  /// Emits the call and returns the outputs, then what the function `returns`.
  /// Fails, with a diagnostic, if the module uses `name` for something else.
  FailureOr<SmallVector<Value>> emit(StringRef name, SymbolTable &symbols,
                                     TypeRange returns = {});

private:
  void addBuffer(Value buffer, StringRef access);

  ImplicitLocOpBuilder &b;
  View view;
  SmallVector<Value> arguments;
  SmallVector<DictionaryAttr> argumentAttributes;
  /// Each output's buffer and HLO element type.
  SmallVector<std::pair<Value, Type>> outputs;
};

/// Whether `op` is in host code, and not in the body of a reduction or the
/// like.
bool canCallRuntime(Operation *op);

/// A tensor with its integers' signedness dropped, for upstream's ops.
Value makeSignless(ImplicitLocOpBuilder &b, Value tensor);
/// The sizes of a tensor of any element type.
SmallVector<OpFoldResult> getSizes(ImplicitLocOpBuilder &b, Value tensor);
OpFoldResult multiplySizes(ImplicitLocOpBuilder &b,
                           ArrayRef<OpFoldResult> sizes);

// These emit an mhlo op, or nothing if it would change nothing.
Value convertElements(ImplicitLocOpBuilder &b, Value tensor, Type element);
Value transpose(ImplicitLocOpBuilder &b, Value tensor,
                ArrayRef<int64_t> permutation);

/// Replaces `op`, casting values whose sizes are known better or worse.
void replaceWithCasts(ImplicitLocOpBuilder &b, Operation *op,
                      ValueRange values);

} // namespace mlir::hlo

#endif // HLO_PASSES_SUPPORT_RUNTIMECALL_H
