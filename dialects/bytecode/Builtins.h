// Reads builtin attributes and types from bytecode that may be corrupt.

#ifndef HLO_DIALECTS_BYTECODE_BUILTINS_H
#define HLO_DIALECTS_BYTECODE_BUILTINS_H

#include "dialects/bytecode/FieldReader.h"
#include "mlir/Bytecode/BytecodeReaderConfig.h"

namespace mlir::hlo {

/// These read the fields that follow an entry's code, which vhlo and the
/// builtin dialect encode alike.
Attribute readDictionary(FieldReader &in);
Attribute readNumber(FieldReader &in, bool isFloat);
Attribute readElements(FieldReader &in);
Type readFunctionType(FieldReader &in);
Type readRankedTensor(FieldReader &in, Attribute encoding);
Type readQuantized(FieldReader &in, bool perAxis);

/// Has `config` check the entries of the builtin and quant dialects, which
/// MLIR's readers take on trust, and teaches it the codes that MLIR 23, and so
/// jaxlib, gives the narrow floats. A plugin cannot do that for mlir-opt.
void addBuiltinReaders(BytecodeReaderConfig &config);

} // namespace mlir::hlo

#endif // HLO_DIALECTS_BYTECODE_BUILTINS_H
