#ifndef HLO_PASSES_CPU_CODEGEN_CAPTURES_H
#define HLO_PASSES_CPU_CODEGEN_CAPTURES_H

#include "dialects/kernel/KernelOps.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::hlo::cpu {

/// Gives the body of a kernel what it needs from the host code, by adding an
/// argument for it: scalars as they are stored, and buffers as bare pointers.
class Captures {
public:
  Captures(kernel::LaunchOp launch, Block &entry,
           const LLVMTypeConverter &converter)
      : launch(launch), entry(entry), converter(converter),
        host(launch.getLoc(), launch) {}

  /// A host scalar, or one part of a complex one, as its lane type.
  Value getScalar(Value scalar, unsigned part);
  Value getPointer(Value buffer);
  Value getStride(Value buffer, unsigned dim);

  /// What the host passes, one for each argument of the entry block.
  ArrayRef<Value> getOperands() const { return operands; }

private:
  Value pass(Value operand);
  ImplicitLocOpBuilder atEntry();
  Value getDescriptor(Value buffer);
  Value buildHostPointer(Value buffer);
  SmallVector<Value> getScratchSizes(Value scratch);
  void placeScratch();

  kernel::LaunchOp launch;
  Block &entry;
  const LLVMTypeConverter &converter;
  ImplicitLocOpBuilder host;
  SmallVector<Value> operands;
  /// The last op that computes something from the arguments.
  Operation *prologueEnd = nullptr;
  DenseMap<Value, Value> pointers;
  /// The parts of scalars, and the strides of buffers.
  DenseMap<std::pair<Value, unsigned>, Value> numbers;
};

/// Calls a function of the runtime, declaring it if the module has not yet.
Operation *callRuntime(ImplicitLocOpBuilder &b, ModuleOp module, StringRef name,
                       Type result, ValueRange arguments);

} // namespace mlir::hlo::cpu

#endif // HLO_PASSES_CPU_CODEGEN_CAPTURES_H
