// Parses a program, and names the cause when a file is not one.

#ifndef HLO_COMPILER_SOURCE_H
#define HLO_COMPILER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::hlo {
/// MLIR's diagnostics as text, each with its location and severity.
struct DiagnosticsError : llvm::ErrorInfo<DiagnosticsError, llvm::StringError> {
  explicit DiagnosticsError(const Twine &text)
      : ErrorInfo(text, llvm::inconvertibleErrorCode()) {}
  static char ID;
};

/// Puts a file into the encoding that MLIR 22 reads: text with a byte-order
/// mark becomes plain UTF-8, a serialized JAX export becomes its bytecode, and
/// bytecode of a later MLIR loses the versions of the builtin and func
/// dialects.
std::unique_ptr<llvm::MemoryBuffer>
normalizeEncoding(std::unique_ptr<llvm::MemoryBuffer> file);

/// Refuses other formats, and what would crash MLIR's parser: deep nesting, and
/// bytecode whose counts are wrong.
llvm::Error checkSource(llvm::MemoryBufferRef source);

/// Parses and verifies a file that passed `checkSource`, and turns vhlo into
/// stablehlo. Attributes may be of unknown dialects. Gives null after a
/// diagnostic.
OwningOpRef<ModuleOp> parseSource(const std::shared_ptr<llvm::SourceMgr> &file,
                                  MLIRContext &context);

/// Adds to the parser's error why `contents` did not parse, if that is plain.
llvm::Error explainParseError(llvm::Error error, StringRef contents);
} // namespace mlir::hlo

#endif // HLO_COMPILER_SOURCE_H
