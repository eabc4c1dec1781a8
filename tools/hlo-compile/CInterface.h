// The C functions that a compiled library exports, and their header.

#ifndef HLO_TOOLS_HLO_COMPILE_CINTERFACE_H
#define HLO_TOOLS_HLO_COMPILE_CINTERFACE_H

#include "compiler/CpuCheck.h"
#include "compiler/Function.h"
#include "compiler/ObjectCode.h"

namespace llvm {
class Constant;
} // namespace llvm

namespace mlir::hlo {
class CInterface {
public:
  /// Every exported name starts with `prefix`, made into an identifier.
  CInterface(StringRef prefix, hlo_runtime::DeviceKind deviceKind);

  llvm::Error add(const Function &function);

  SmallVector<std::string> getExportedNames() const;
  void writeHeader(raw_ostream &os) const;

  /// Defines the exported functions, and has the loader run the constructors of
  /// `code`. None of `code` runs unless the machine has the features of `cpu`.
  void define(llvm::Module &module, const ObjectCode &code,
              const RequiredCpu &cpu) const;

private:
  struct Entry {
    Function function;
    std::string name;
  };
  llvm::Constant *defineLibrary(llvm::Module &module) const;

  std::string prefix;
  hlo_runtime::DeviceKind deviceKind;
  std::vector<Entry> entries;
};
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_COMPILE_CINTERFACE_H
