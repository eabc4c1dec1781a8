#ifndef HLO_TOOLS_HLO_COMPILE_CONSTANTSOBJECT_H
#define HLO_TOOLS_HLO_COMPILE_CONSTANTSOBJECT_H

#include "compiler/ObjectCode.h"

namespace mlir::hlo {
/// Writes an ELF file that defines the large constants of `code`. LLVM's own
/// writer would hold two more copies of them.
void writeConstantsObject(raw_ostream &os, const ObjectCode &code);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_COMPILE_CONSTANTSOBJECT_H
