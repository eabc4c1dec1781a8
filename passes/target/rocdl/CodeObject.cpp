#include "passes/target/rocdl/CodeObject.h"

#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "passes/target/gpu_common/Backend.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;
namespace fs = llvm::sys::fs;

/// The option, the system's package, or else a ROCm installation.
static SmallVector<std::string> getDeviceLibraryDirs(const Options &options) {
  if (!options.deviceLibs.empty())
    return {options.deviceLibs};
  return {HLO_DEVICE_LIBS_DIR,
          joinPath(ROCDL::getROCMPath(), "amdgcn/bitcode")};
}

/// The device libraries read the compiler's settings from these constants.
static void defineControls(llvm::Module &module, const Target &target) {
  llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(target.chipName);
  const std::pair<StringRef, unsigned> controls[] = {
      {"__oclc_ABI_version", kCodeObjectVersion},
      {"__oclc_ISA_version", isa.Major * 1000 + isa.Minor * 100 + isa.Stepping},
      {"__oclc_correctly_rounded_sqrt32", true},
      {"__oclc_daz_opt", target.flushDenormals},
      {"__oclc_finite_only_opt", false},
      {"__oclc_unsafe_math_opt", false},
      {"__oclc_wavefrontsize64", target.waveSize == 64}};
  for (auto [name, value] : controls) {
    llvm::GlobalVariable *variable = module.getGlobalVariable(name);
    if (!variable || variable->hasInitializer())
      continue;
    variable->setInitializer(
        llvm::ConstantInt::get(variable->getValueType(), value));
    variable->setConstant(true);
    variable->setLinkage(llvm::GlobalValue::PrivateLinkage);
  }
}

static LogicalResult linkLibraries(Backend &backend, const Target &target,
                                   const Options &options, Location loc) {
  if (failed(backend.link(target.link)))
    return failure();
  llvm::Module &module = backend.getModule();
  SmallVector<std::string> dirs = getDeviceLibraryDirs(options);
  for (std::string library : {"ocml", "ockl"}) {
    const llvm::Function *needed = backend.findUndefined("__" + library + "_");
    if (!needed)
      continue;
    auto *dir = llvm::find_if(dirs, [&](StringRef dir) {
      return fs::exists(joinPath(dir, library + ".bc"));
    });
    if (dir == dirs.end())
      return emitError(loc)
             << "'" << needed->getName() << "' needs " << library
             << ".bc, which is not in " << llvm::join(dirs, " or ")
             << "; install rocm-device-libs, or set device-libs=";
    if (failed(backend.link(joinPath(*dir, library + ".bc"))))
      return failure();
  }
  defineControls(module, target);
  if (target.flushDenormals)
    backend.flushDenormals();

  for (llvm::Function &function : module) {
    // Printing is large and rare, and the emulator stands in for these calls.
    if (function.getName().starts_with("__ockl_printf_")) {
      function.removeFnAttr(llvm::Attribute::AlwaysInline);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
  }
  module.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                       kCodeObjectVersion);
  return success();
}

/// LLVM 22 reads freed memory when it moves a private array into registers and
/// one of its indices is loaded from that array. A freeze keeps the two apart.
static void freezeLoadedIndices(llvm::Module &module) {
  constexpr unsigned kPrivate = ROCDL::ROCDLDialect::kPrivateMemoryAddressSpace;
  for (llvm::Function &function : module) {
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *address = dyn_cast<llvm::GetElementPtrInst>(&instruction);
      if (!address || address->getAddressSpace() != kPrivate)
        continue;
      for (llvm::Use &index : address->indices())
        if (isa<llvm::LoadInst>(index))
          index.set(new llvm::FreezeInst(index, "", address->getIterator()));
    }
  }
}

/// Makes a shared object of `object`. lld is a program: Debian has it as a
/// library only in static form, which would slow the start of every host.
static FailureOr<std::string> runLinker(StringRef object, Location loc) {
  llvm::ErrorOr<std::string> linker =
      llvm::sys::findProgramByName("ld.lld", {HLO_LLVM_TOOLS_DIR});
  if (!linker)
    linker = llvm::sys::findProgramByName("ld.lld");
  if (!linker)
    return emitError(loc) << "cannot find ld.lld in " HLO_LLVM_TOOLS_DIR
                             " or on PATH; install lld-22";

  SmallString<128> dir;
  if (std::error_code error = fs::createUniqueDirectory("hsaco", dir))
    return emitError(loc) << "cannot create a temporary directory: "
                          << error.message();
  llvm::scope_exit cleanUp([&] { (void)fs::remove_directories(dir); });
  if (failed(
          writeFile(dir, "in.o", loc, [&](raw_ostream &os) { os << object; })))
    return failure();
  std::string input = joinPath(dir, "in.o"),
              output = joinPath(dir, "out.hsaco"), log = joinPath(dir, "log");
  int status = llvm::sys::ExecuteAndWait(
      *linker,
      {"ld.lld", "-shared", "--no-undefined", "--threads=1", input, "-o",
       output},
      std::nullopt, {StringRef(""), StringRef(log), StringRef(log)});
  auto result = llvm::MemoryBuffer::getFile(status == 0 ? output : log);
  if (status != 0 || !result)
    return emitError(loc) << *linker << " failed: "
                          << (result ? (*result)->getBuffer().trim() : "");
  return (*result)->getBuffer().str();
}

static FailureOr<std::string> embedBitcode(StringRef codeObject,
                                           StringRef bitcode, Location loc) {
  llvm::objcopy::ConfigManager config;
  config.Common.AddSection.emplace_back(
      kBitcodeSection, llvm::MemoryBuffer::getMemBufferCopy(bitcode));
  std::string result;
  llvm::raw_string_ostream os(result);
  auto binary = llvm::object::createBinary({codeObject, "code object"});
  if (llvm::Error error =
          binary ? llvm::objcopy::executeObjcopyOnBinary(config, **binary, os)
                 : binary.takeError())
    return emitError(loc) << toString(std::move(error));
  return result;
}

/// Upstream's `assembleIsa` prints errors to stderr and returns an object all
/// the same.
static FailureOr<std::string> assemble(StringRef text, StringRef name,
                                       const rocdl::Target &target,
                                       Location loc) {
  using namespace llvm;
  Triple triple(kTriple);
  std::string unused;
  const llvm::Target *amdgpu = TargetRegistry::lookupTarget(triple, unused);
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text, name), SMLoc());
  MCTargetOptions options;
  std::unique_ptr<MCRegisterInfo> registers(amdgpu->createMCRegInfo(triple));
  std::unique_ptr<MCAsmInfo> syntax(
      amdgpu->createMCAsmInfo(*registers, triple, options));
  std::unique_ptr<MCSubtargetInfo> chip(amdgpu->createMCSubtargetInfo(
      triple, target.chipName, target.getFeatures()));
  std::unique_ptr<MCInstrInfo> instructions(amdgpu->createMCInstrInfo());
  MCContext context(triple, syntax.get(), registers.get(), chip.get(), &sources,
                    &options);
  std::unique_ptr<MCObjectFileInfo> sections(
      amdgpu->createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(sections.get());

  auto report = [&](const SMDiagnostic &error) {
    if (error.getKind() == SourceMgr::DK_Error)
      emitError(FileLineColLoc::get(loc.getContext(), name,
                                    std::max(error.getLineNo(), 0),
                                    error.getColumnNo() + 1),
                error.getMessage());
  };
  sources.setDiagHandler(
      [](const SMDiagnostic &error, void *handler) {
        (*static_cast<decltype(report) *>(handler))(error);
      },
      &report);
  context.setDiagnosticHandler(
      [&](const SMDiagnostic &error, auto &&...) { report(error); });

  SmallString<0> object;
  raw_svector_ostream os(object);
  std::unique_ptr<MCAsmBackend> encoder(
      amdgpu->createMCAsmBackend(*chip, *registers, options));
  std::unique_ptr<MCObjectWriter> writer = encoder->createObjectWriter(os);
  std::unique_ptr<MCStreamer> streamer(amdgpu->createMCObjectStreamer(
      triple, context, std::move(encoder), std::move(writer),
      std::unique_ptr<MCCodeEmitter>(
          amdgpu->createMCCodeEmitter(*instructions, context)),
      *chip));
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(sources, context, *streamer, *syntax));
  std::unique_ptr<MCTargetAsmParser> targetParser(
      amdgpu->createMCAsmParser(*chip, *parser, *instructions, options));
  parser->setTargetParser(*targetParser);
  if (parser->Run(/*NoInitialTextSection=*/false) || context.hadError())
    return failure();
  return std::string(object);
}

/// Returns the relocatable object, and leaves in `bitcode` what it is made of.
static FailureOr<std::string> compile(gpu::GPUModuleOp module,
                                      const Target &target, const Files &files,
                                      std::string &bitcode) {
  const Options &options = files.options;
  Backend backend(module, kTriple, target.chipName, target.getFeatures());
  std::string edited = files.findReplacement(".ll");
  if (failed(edited.empty() ? backend.translate(options.debugInfo)
                            : backend.load(edited)) ||
      failed(linkLibraries(backend, target, options, files.loc)) ||
      failed(backend.optimize("amdgpu-attributor")) ||
      failed(backend.checkDefined()))
    return failure();
  freezeLoadedIndices(backend.getModule());
  if (failed(files.dump(".ll", backend.getModule())))
    return failure();
  llvm::raw_string_ostream os(bitcode);
  llvm::WriteBitcodeToFile(backend.getModule(), os);
  if (options.dumpDir.empty())
    return backend.emit(llvm::CodeGenFileType::ObjectFile);

  FailureOr<std::string> text =
      backend.emit(llvm::CodeGenFileType::AssemblyFile);
  if (failed(text) || failed(files.dump(".s", *text)))
    return failure();
  return assemble(*text, files.stem + ".s", target, files.loc);
}

FailureOr<std::string> rocdl::buildCodeObject(gpu::GPUModuleOp module,
                                              const Target &target,
                                              const Files &files) {
  static std::once_flag once;
  std::call_once(once, ROCDL::SerializeGPUModuleBase::init);
  std::string bitcode, edited = files.findReplacement(".s");
  FailureOr<std::string> object;
  if (edited.empty())
    object = compile(module, target, files, bitcode);
  else if (FailureOr<std::string> text = files.read(edited);
           succeeded(text) && succeeded(files.dump(".s", *text)))
    object = assemble(*text, edited, target, files.loc);

  if (succeeded(object))
    object = runLinker(*object, files.loc);
  if (succeeded(object) && !bitcode.empty())
    object = embedBitcode(*object, bitcode, files.loc);
  if (failed(object) || failed(files.dump(".hsaco", *object)))
    return failure();
  return object;
}
