// Links object code into this process.

#ifndef HLO_COMPILER_JIT_H
#define HLO_COMPILER_JIT_H

#include "compiler/Serialization.h"

namespace llvm::orc {
class ExecutionSession;
class JITDylib;
class ObjectLinkingLayer;
} // namespace llvm::orc

namespace mlir::hlo {
class Jit final : public hlo_runtime::Code,
                  public std::enable_shared_from_this<Jit> {
public:
  /// Links a module's objects and constants, and runs its constructors. The
  /// code can call the runtime, the C library, and the `symbols` and
  /// `sharedLibraries` of `options`. The constants are copied, unless
  /// `constantOwner` keeps their bytes alive.
  static llvm::Expected<std::shared_ptr<Jit>>
  create(ObjectCode code, const CompileOptions &options,
         CodeRequirements requirements,
         std::shared_ptr<const void> constantOwner = nullptr);
  ~Jit() override;

  llvm::Expected<std::shared_ptr<hlo_runtime::Executable>>
  createExecutable(hlo_runtime::Signature signature,
                   hlo_runtime::DeviceKind deviceKind);

  hlo_runtime::Expected<std::string>
  serialize(const hlo_runtime::Signature &signature) const override;
  uint64_t getByteCount() const override;

private:
  Jit(ObjectCode code, CodeRequirements requirements,
      std::shared_ptr<const void> constantOwner);
  llvm::Error createSession(const CompileOptions &options);
  llvm::Error defineConstant(LargeConstant &constant);
  llvm::Error link();
  llvm::Expected<void *> lookup(StringRef symbol);

  /// Kept for `serialize`.
  ObjectCode code;
  CodeRequirements requirements;
  std::shared_ptr<const void> constantOwner;
  std::vector<hlo_runtime::Buffer> constantCopies;

  std::unique_ptr<llvm::orc::ExecutionSession> session;
  std::unique_ptr<llvm::orc::ObjectLinkingLayer> linker;
  llvm::orc::JITDylib *library = nullptr;
  void (*destructor)() = nullptr;
  /// What the linker reported. Its lookups only say that they failed.
  std::string linkErrors;
};
} // namespace mlir::hlo

#endif // HLO_COMPILER_JIT_H
