#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "passes/target/gpu_common/Backend.h"
#include "passes/target/nvvm/Chip.h"
#include "passes/target/nvvm/Lowering.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::hlo;

static LogicalResult linkLibraries(device::Backend &backend,
                                   const nvvm::Target &target,
                                   const device::Options &options,
                                   Location loc) {
  if (failed(backend.link(target.link)))
    return failure();
  if (const llvm::Function *needed = backend.findUndefined("__nv_")) {
    StringRef toolkit = NVVM::getCUDAToolkitPath();
    std::string dir = options.deviceLibs;
    if (dir.empty())
      dir = (toolkit.empty() ? "/usr/local/cuda" : toolkit.str()) +
            "/nvvm/libdevice";
    std::string path = dir + "/libdevice.10.bc";
    if (!llvm::sys::fs::exists(path))
      return emitError(loc) << "'" << needed->getName() << "' needs " << path
                            << "; set CUDA_HOME or device-libs=";
    if (failed(backend.link(path)))
      return failure();
  }
  if (target.flushDenormals) {
    backend.flushDenormals();
    backend.getModule().setModuleFlag(llvm::Module::Override,
                                      "nvvm-reflect-ftz", 1u);
  }
  return success();
}

/// With `debug-info`, leaves in `bitcode` what the PTX is made of.
static FailureOr<std::string> compile(gpu::GPUModuleOp module,
                                      const nvvm::Target &target,
                                      const device::Options &options,
                                      const device::Files &files,
                                      std::string &bitcode) {
  static std::once_flag once;
  std::call_once(once, NVVM::SerializeGPUModuleBase::init);
  device::Backend backend(module, target.attr.getTriple(), target.chipName,
                          target.attr.getFeatures());
  std::string edited = files.findReplacement(".ll");
  if (failed(edited.empty() ? backend.translate(options.debugInfo)
                            : backend.load(edited)) ||
      failed(linkLibraries(backend, target, options, module.getLoc())) ||
      failed(backend.optimize()) ||
      failed(backend.checkDefined(
          {"vprintf", "__assertfail", "__nvvm_reflect"})) ||
      failed(files.dump(".ll", backend.getModule())))
    return failure();
  llvm::raw_string_ostream os(bitcode);
  if (options.debugInfo)
    llvm::WriteBitcodeToFile(backend.getModule(), os);
  return backend.emit(llvm::CodeGenFileType::AssemblyFile);
}

FailureOr<std::string> nvvm::buildPtx(gpu::GPUModuleOp module,
                                      const Target &target,
                                      const device::Options &options) {
  device::Files files{options, device::getFileStem(module.getName()),
                      module.getLoc()};
  if (failed(device::checkTranslatable(module, "nvvm")))
    return failure();
  std::string bitcode, edited = files.findReplacement(".ptx");
  FailureOr<std::string> ptx =
      edited.empty() ? compile(module, target, options, files, bitcode)
                     : files.read(edited);
  if (failed(ptx) || failed(files.dump(".ptx", *ptx)))
    return failure();
  if (!bitcode.empty())
    ptx->append(kBitcodeComment).append(llvm::encodeBase64(bitcode)) += '\n';
  return ptx;
}
