#include "emulator/Program.h"

#include "emulator/Translator.h"
#include "passes/target/nvvm/Chip.h"
#include "runtime/gpu/Backend.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

using namespace llvm;
using namespace mlir::hlo::emulator;
namespace rocdl = mlir::hlo::rocdl;
using hlo_runtime::DeviceError;

static void check(Error error) {
  if (error)
    throw DeviceError("the emulator cannot load the code object: " +
                      toString(std::move(error)));
}

template <typename T>
static T check(Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

static std::unique_ptr<Module> readBitcode(MemoryBufferRef codeObject,
                                           LLVMContext &context) {
  auto file = check(object::ObjectFile::createELFObjectFile(codeObject));
  for (object::SectionRef section : file->sections())
    if (check(section.getName()) == StringRef(rocdl::kBitcodeSection))
      return check(
          parseBitcodeFile({check(section.getContents()), "kernels"}, context));
  throw DeviceError("the code object carries no LLVM IR for the emulator to "
                    "run; build it with gpu-to-hsaco, and not from assembly");
}

static std::unique_ptr<Module> readBitcodeInPtx(StringRef ptx,
                                                LLVMContext &context) {
  StringRef encoded = ptx.rsplit(mlir::hlo::nvvm::kBitcodeComment).second;
  if (encoded.empty())
    throw DeviceError("the PTX carries no LLVM IR for the emulator to run; "
                      "build it with debug-info=true, and not from a .ptx");
  std::vector<char> bitcode;
  check(decodeBase64(encoded.split('\n').first, bitcode));
  return check(parseBitcodeFile(
      {StringRef(bitcode.data(), bitcode.size()), "kernels"}, context));
}

static bool isKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::AMDGPU_KERNEL ||
         function.getCallingConv() == CallingConv::PTX_Kernel;
}

/// Each returns whether the chip is known.
static bool describeAmdKernel(LoadedKernel &kernel, StringRef chipName) {
  const rocdl::Chip *chip = rocdl::findChip(chipName);
  kernel.waveSize = kernel.metadata.WavefrontSize;
  if (!chip || !chip->supportsWaveSize(kernel.waveSize))
    return false;
  kernel.amdChip = chip;
  kernel.chipName = chip->name;
  kernel.ldsBanks = chip->ldsBanks;
  kernel.maxLdsBytes = chip->workgroupMemoryBytes;
  return true;
}

static bool describeNvidiaKernel(LoadedKernel &kernel, StringRef chipName,
                                 const Function &source) {
  const auto *chip = mlir::hlo::nvvm::findChip(chipName);
  if (!chip)
    return false;
  kernel.chipName = chip->name;
  kernel.metadata.WavefrontSize = kernel.waveSize = mlir::hlo::nvvm::kWarpSize;
  kernel.ldsBanks = 32;
  kernel.maxLdsBytes = chip->sharedKibibytes << 10;
  auto readSizes = [&](StringRef name, uint32_t *sizes) {
    StringRef text = source.getFnAttribute(name).getValueAsString();
    if (text.empty())
      return;
    for (int axis = 0; axis < 3; ++axis, text = text.split(',').second)
      if (!to_integer(text.split(',').first, sizes[axis]))
        sizes[axis] = 1;
  };
  uint32_t bounds[] = {1024, 1, 1};
  readSizes("nvvm.maxntid", bounds);
  readSizes("nvvm.reqntid", kernel.metadata.RequestedWorkgroupSize);
  kernel.metadata.MaxFlatWorkgroupSize =
      std::min(1024u, bounds[0] * bounds[1] * bounds[2]);
  return true;
}

/// Inlines the calls that the compiler left, callees first, so that each site
/// has one place in its kernel's control flow.
static void inlineCalls(Module &module) {
  CallGraph graph(module);
  SmallVector<Function *> order;
  for (auto scc = scc_begin(&graph); !scc.isAtEnd(); ++scc) {
    Function *function = scc->front()->getFunction();
    if (function && scc.hasCycle())
      throw DeviceError("the emulator lacks recursion, which @" +
                        function->getName().str() + " uses");
    if (function)
      order.push_back(function);
  }
  for (Function *function : order) {
    SmallVector<CallInst *> calls;
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (Function *callee = call->getCalledFunction();
            callee && !callee->isDeclaration())
          calls.push_back(call);
    for (CallInst *call : calls) {
      InlineFunctionInfo info;
      InlineFunction(*call, info);
    }
  }
}

/// A raw buffer store is one through the resource's pointer, without the
/// elements that lie beyond its size. Other uses of a resource stay.
static void expandBufferStore(IntrinsicInst &call) {
  if (call.getIntrinsicID() != Intrinsic::amdgcn_raw_ptr_buffer_store)
    return;
  // (value, resource, offset, unchecked offset, cache policy)
  auto operand = [&](int i) { return call.getArgOperand(i + 1); };
  auto *resource = dyn_cast<IntrinsicInst>(operand(0));
  if (!resource ||
      resource->getIntrinsicID() != Intrinsic::amdgcn_make_buffer_rsrc)
    return;

  IRBuilder<> b(&call);
  Type *type = call.getArgOperand(0)->getType();
  uint64_t bytes = call.getDataLayout().getTypeStoreSize(type);
  uint64_t unit = MinAlign(bytes, 4);
  auto *units = FixedVectorType::get(b.getIntNTy(8 * unit), bytes / unit);
  auto widen = [&](Value *x) { return b.CreateZExt(x, b.getInt64Ty()); };
  Value *offset = widen(operand(1)), *size = widen(resource->getArgOperand(2));
  Value *mask = PoisonValue::get(units->getWithNewType(b.getInt1Ty()));
  for (uint64_t i = 0; i < bytes / unit; ++i)
    mask = b.CreateInsertElement(
        mask,
        b.CreateICmpULE(b.CreateAdd(offset, b.getInt64((i + 1) * unit)), size),
        i);
  Value *address = b.CreatePtrAdd(resource->getArgOperand(0),
                                  b.CreateAdd(offset, widen(operand(2))));
  b.CreateMaskedStore(b.CreateBitCast(call.getArgOperand(0), units), address,
                      Align(1), mask);
  call.eraseFromParent();
  if (resource->use_empty())
    resource->eraseFromParent();
}

/// Leaves only plain loads, stores and atomics to be checked.
static void expandMemoryIntrinsics(Function &kernel) {
  TargetTransformInfo noTarget(kernel.getDataLayout());
  SmallVector<MemIntrinsic *> calls;
  for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
    if (auto *call = dyn_cast<MemIntrinsic>(&instruction))
      calls.push_back(call);
    else if (auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
      expandBufferStore(*intrinsic);
  }
  for (MemIntrinsic *call : calls) {
    if (auto *copy = dyn_cast<MemCpyInst>(call))
      expandMemCpyAsLoop(copy, noTarget);
    else if (auto *fill = dyn_cast<MemSetInst>(call))
      expandMemSetAsLoop(fill);
    else if (!expandMemMoveAsLoop(cast<MemMoveInst>(call), noTarget))
      continue;
    call->eraseFromParent();
  }

  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(kernel, analyses);
  removeUnreachableBlocks(kernel);
}

/// The host's libgcc may lack this. A bf16 is returned in a float register.
template <typename T>
static float truncateToBFloat(T x) {
  APFloat value(x);
  bool losesInfo;
  value.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &losesInfo);
  return bit_cast<float>(uint32_t(value.bitcastToAPInt().getZExtValue()));
}

static std::unique_ptr<orc::LLJIT> createJit() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto host = check(orc::JITTargetMachineBuilder::detectHost());
  host.setCodeGenOptLevel(CodeGenOptLevel::Less);
  // Their conversions to bf16 flush denormals.
  if (host.getTargetTriple().isX86())
    host.addFeatures({"-avx512bf16", "-avxneconvert"});
  auto jit = check(orc::LLJITBuilder()
                       .setJITTargetMachineBuilder(std::move(host))
                       .setPlatformSetUp(orc::setUpInactivePlatform)
                       .create());
  auto define = [](auto *function) {
    return orc::ExecutorSymbolDef::fromPtr(function, JITSymbolFlags::Exported);
  };
  check(jit->getMainJITDylib().define(orc::absoluteSymbols(
      {{jit->mangleAndIntern("__truncsfbf2"), define(&truncateToBFloat<float>)},
       {jit->mangleAndIntern("__truncdfbf2"),
        define(&truncateToBFloat<double>)}})));
  return jit;
}

/// Removes the device's functions and LDS, which the host functions replace.
static void keepOnly(Module &module, const SmallPtrSetImpl<Function *> &kept) {
  for (Function &function : module)
    if (!kept.contains(&function) && !function.isDeclaration())
      function.deleteBody();
  for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty())
      variable.eraseFromParent();
  }
  for (Function &function : make_early_inc_range(module))
    if (function.isDeclaration() && function.use_empty())
      function.eraseFromParent();
  StripDebugInfo(module);
}

Program::Program(StringRef codeObject, bool collectStatistics)
    : jit(createJit()) {
  // The ELF reader needs more alignment than a constant of the program has.
  std::unique_ptr<MemoryBuffer> file =
      MemoryBuffer::getMemBufferCopy(codeObject);
  auto context = std::make_unique<LLVMContext>();
  bool isPtx = !codeObject.starts_with(ELF::ElfMagic);
  std::unique_ptr<Module> module = isPtx
                                       ? readBitcodeInPtx(codeObject, *context)
                                       : readBitcode(*file, *context);
  StringMap<offloading::amdgpu::AMDGPUKernelMetaData> metadata;
  uint16_t abiVersion;
  if (!isPtx)
    check(offloading::amdgpu::getAMDGPUMetaDataFromImage(*file, metadata,
                                                         abiVersion));

  module->setTargetTriple(jit->getTargetTriple());
  module->setDataLayout(jit->getDataLayout());
  SmallVector<Function *> sources;
  for (Function &function : *module) {
    if (isKernel(function))
      sources.push_back(&function);
    else if (function.getName().starts_with("__ockl_printf_"))
      function.deleteBody();
  }
  inlineCalls(*module);
  SmallVector<Constant *> globals(make_pointer_range(module->globals()));
  convertUsersOfConstantsToInstructions(globals);

  SmallPtrSet<Function *, 16> translated;
  SmallVector<std::pair<Kernel *, std::string>> entries;
  for (Function *source : sources) {
    LoadedKernel &kernel = kernels[source->getName()];
    kernel.name = source->getName();
    kernel.metadata = metadata.lookup(kernel.name);
    StringRef chip = source->getFnAttribute("target-cpu").getValueAsString();
    if (isPtx ? !describeNvidiaKernel(kernel, chip, *source)
              : !describeAmdKernel(kernel, chip))
      throw DeviceError("kernel @" + kernel.name + " is for an unknown chip");
    expandMemoryIntrinsics(*source);
    Function *function = Translator(*source, kernel, collectStatistics).run();
    if (isPtx)
      kernel.metadata.GroupSegmentList = kernel.staticLdsBytes;
    translated.insert(function);
    entries.emplace_back(&kernel, function->getName());
  }
  keepOnly(*module, translated);

  std::string errorMessages;
  raw_string_ostream os(errorMessages);
  if (verifyModule(*module, &os))
    check(createStringError(errorMessages));
  check(jit->addIRModule({std::move(module), std::move(context)}));
  for (auto &[kernel, name] : entries)
    kernel->entry = check(jit->lookup(name)).toPtr<void(Thread *)>();
}

Program::~Program() = default;
