#ifndef HLO_EMULATOR_TRANSLATOR_H
#define HLO_EMULATOR_TRANSLATOR_H

#include "emulator/Kernel.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace mlir::hlo::emulator {

/// Turns one GPU kernel into a host function of a `Thread *`. Its
/// instructions stay as they are; only what the host lacks is replaced, and
/// memory accesses get checks. Throws DeviceError on what it cannot emulate.
class Translator {
public:
  /// The module has the host's data layout, and `source` calls no function of
  /// its own but for printing. Fills in `kernel`.
  Translator(llvm::Function &source, Kernel &kernel, bool collectStatistics);

  /// Returns the host function, which has taken the body of the source.
  llvm::Function *run();

private:
  /// What a pointer may touch, as i64 values.
  struct Object {
    llvm::Value *base, *size;
    std::string name;
    bool isLds = false;
  };

  void moveBody();
  void placeLds();
  void placeAllocas();
  std::vector<llvm::BasicBlock *> orderBlocks();
  void translate(llvm::Instruction &instruction);
  void translateCall(llvm::CallInst &call);
  std::optional<Object> findObject(llvm::Instruction &at, llvm::Value *pointer,
                                   Site::Kind kind);
  Site &addAccess(llvm::Instruction &at, const std::optional<Object> &object,
                  Site::Kind kind, uint32_t bytes, uint32_t alignment);
  void checkAccess(llvm::Instruction &access);
  /// The first arguments of a hook that makes a naturally aligned access.
  llvm::SmallVector<llvm::Value *> describeAccess(llvm::Instruction &at,
                                                  llvm::Value *pointer,
                                                  Site::Kind kind,
                                                  uint32_t bytes);
  void guardDivision(llvm::Instruction &division);
  void flushDenormals(llvm::Instruction &instruction);
  void countFlops(llvm::BasicBlock &block);
  llvm::Value *flush(llvm::Value *value);

  // Each of the rest returns the call's value, or null if it has none.
  llvm::Value *translateAcrossLanes(llvm::CallInst &call, Site::Kind kind);

  // In AmdIntrinsics.cpp.
  llvm::Value *translateAmdIntrinsic(llvm::CallInst &call);
  llvm::Value *translateAmdMath(llvm::CallInst &call);
  llvm::Value *translateBufferLoad(llvm::CallInst &call);
  llvm::Value *translateF8(llvm::CallInst &call);
  llvm::Value *translateMatrix(llvm::CallInst &call);
  llvm::Value *translatePrint(llvm::CallInst &call);

  // In NvidiaIntrinsics.cpp. `name` is the intrinsic's, after "llvm.nvvm.".
  llvm::Value *translateNvidiaIntrinsic(llvm::CallInst &call);
  llvm::Value *translateNvidiaMath(llvm::CallInst &call, llvm::StringRef name);
  llvm::Value *translateWarpProduct(llvm::CallInst &call, llvm::StringRef name);
  llvm::Value *translateMatrixLoad(llvm::CallInst &call, llvm::StringRef name);
  void translateAsyncCopy(llvm::CallInst &call, llvm::StringRef name);
  llvm::Value *readSpecialRegister(llvm::CallInst &call, llvm::StringRef name);
  llvm::Value *translateDriverCall(llvm::CallInst &call);

  // In HopperIntrinsics.cpp. The first gives nothing for other intrinsics.
  std::optional<llvm::Value *> translateHopperIntrinsic(llvm::CallInst &call,
                                                        llvm::StringRef name);
  llvm::Value *translateInlineAsm(llvm::CallInst &call);
  llvm::Value *translateWarpgroupProduct(llvm::CallInst &call);
  void translateProductOrdering(llvm::CallInst &call, llvm::StringRef name,
                                llvm::Value *pendingGroupCount);
  void translateTensorCopy(llvm::CallInst &call, uint32_t rank);
  llvm::Value *addMbarrierSite(llvm::CallInst &call, Site::Kind kind);
  void checkAccumulatorUses();

  [[noreturn]] void refuse(const llvm::Instruction &at,
                           const llvm::Twine &what);
  Site &addSite(Site::Kind kind, const llvm::Instruction &at);
  void wait(Site &site);
  /// Looks up each of a vector of `bytes` in `getF8Table`.
  llvm::Value *extendF8(llvm::Value *bytes, bool isE5M2, bool isFnuz);
  llvm::Value *getAddress(const void *pointer);
  llvm::Value *getField(llvm::Value *record, size_t offset);
  llvm::Value *loadField(llvm::Type *type, llvm::Value *record, size_t offset);

  template <typename Hook>
  llvm::Value *callHook(Hook *hook, llvm::ArrayRef<llvm::Value *> arguments,
                        llvm::Type *result = nullptr) {
    llvm::SmallVector<llvm::Type *> types;
    for (llvm::Value *argument : arguments)
      types.push_back(argument->getType());
    return b.CreateCall(
        llvm::FunctionType::get(result ? result : b.getVoidTy(), types, false),
        getAddress(reinterpret_cast<void *>(hook)), arguments);
  }

  llvm::Function &source;
  Kernel &kernel;
  bool collectStatistics, flushesDenormals;
  const llvm::DataLayout &layout;
  llvm::IRBuilder<> b;
  llvm::Function *function = nullptr;
  llvm::Value *thread = nullptr, *dispatch = nullptr;
  llvm::DenseMap<const llvm::Value *, Object> objects;
  llvm::SmallPtrSet<llvm::BasicBlock *, 4> meetingLatches;
  llvm::SmallVector<llvm::Instruction *> dead;
  /// Calls of hooks that come before the translation, which leaves them.
  llvm::SmallPtrSet<llvm::Value *, 4> ownCalls;
  /// By `wgmma`, what stands for its ticket until it is translated.
  llvm::DenseMap<llvm::Instruction *, llvm::Instruction *> productTickets;
  /// Where the hook of a `wgmma` finds and leaves this thread's.
  llvm::Value *accumulators = nullptr;
};

} // namespace mlir::hlo::emulator

#endif // HLO_EMULATOR_TRANSLATOR_H
