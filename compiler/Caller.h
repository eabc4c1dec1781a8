// Gives compiled functions one C type, whatever their signatures.

#ifndef HLO_COMPILER_CALLER_H
#define HLO_COMPILER_CALLER_H

#include "llvm/IR/Function.h"

namespace mlir::hlo {
/// Adds a `void(ptr...)` with that many arguments, and gives its empty block.
llvm::BasicBlock *startFunction(llvm::Module &module, const llvm::Twine &name,
                                unsigned pointers);

/// Adds a `void(Word *arguments, Word *results)` that does what `callee` does.
/// Every scalar of its LLVM type has a word.
void addCaller(llvm::Function &callee, const llvm::Twine &name);
} // namespace mlir::hlo

#endif // HLO_COMPILER_CALLER_H
