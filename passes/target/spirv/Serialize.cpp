#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "passes/target/spirv/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_SERIALIZESPIRVPASS
#include "passes/target/spirv/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

namespace {
struct SerializeSPIRV final
    : hlo::impl::SerializeSPIRVPassBase<SerializeSPIRV> {
  using Base::Base;

  void runOnOperation() override {
    for (auto module :
         llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>()))
      if (failed(serialize(module)))
        return signalPassFailure();
  }

  LogicalResult serialize(gpu::GPUModuleOp module) {
    auto shaders = module.getOps<spirv::ModuleOp>();
    if (!llvm::hasSingleElement(shaders))
      return module.emitOpError("must hold one spirv.module");
    spirv::ModuleOp shader = *shaders.begin();
    SmallVector<uint32_t, 0> words;
    if (failed(spirv::serialize(shader, words)))
      return failure();
    StringRef bytes(reinterpret_cast<const char *>(words.data()),
                    words.size_in_bytes());
    if (!dumpDir.empty() && failed(dump(module, bytes)))
      return failure();

    OpBuilder b(module);
    auto target = spirv::TargetEnvAttr::get(
        shader.getVceTripleAttr(),
        spirv::getDefaultResourceLimits(&getContext()),
        spirv::ClientAPI::Vulkan);
    Attribute object = gpu::ObjectAttr::get(
        target, gpu::CompilationTarget::Binary, b.getStringAttr(bytes));
    gpu::BinaryOp::create(b, module.getLoc(), module.getName(),
                          /*offloadingHandler=*/nullptr, ArrayRef(object));
    module.erase();
    return success();
  }

  LogicalResult dump(gpu::GPUModuleOp module, StringRef bytes) {
    std::string name = module.getName().str();
    std::ranges::replace_if(
        name, [](char c) { return !llvm::isAlnum(c); }, '_');
    SmallString<128> path(dumpDir);
    llvm::sys::path::append(path, name + ".spv");
    llvm::Error error =
        llvm::errorCodeToError(llvm::sys::fs::create_directories(dumpDir));
    if (!error)
      error = llvm::writeToOutput(path, [&](raw_ostream &os) {
        os << bytes;
        return llvm::Error::success();
      });
    if (error)
      return emitError(module.getLoc())
             << "cannot write " << path << ": " << toString(std::move(error));
    return success();
  }
};
} // namespace
