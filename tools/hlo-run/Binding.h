// Decides which array goes to which argument or result.

#ifndef HLO_TOOLS_HLO_RUN_BINDING_H
#define HLO_TOOLS_HLO_RUN_BINDING_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/Error.h"

namespace mlir::hlo {
/// An argument or a result that is no token.
struct Parameter {
  /// As the export has it, such as "params['dense']['w']". It may be empty.
  std::string name;
  Type type;
};

SmallVector<Parameter> getArgumentParameters(FunctionOpInterface function);
SmallVector<Parameter> getResultParameters(FunctionOpInterface function);

/// Returns a source for each parameter, in which an archive has become
/// "archive:name". Its arrays go to the parameters of their names, and the
/// other sources to those that are left, in order. `role` is for errors.
llvm::Expected<SmallVector<std::string>>
bindSources(StringRef role, ArrayRef<std::string> sources,
            ArrayRef<Parameter> parameters);

/// The names under which `results` are saved, such as "dense.w". There are none
/// unless each has one of its own.
SmallVector<std::string> getOutputNames(ArrayRef<Parameter> results);
} // namespace mlir::hlo

#endif // HLO_TOOLS_HLO_RUN_BINDING_H
