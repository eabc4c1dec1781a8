// Compiles a program, or finds its code in a cache; and serializes it.

#include "mlir/IR/OperationSupport.h"
#include "plugins/pjrt/Interface.h"
#include "plugins/pjrt/MergePartitions.h"
#include "plugins/pjrt/Protobuf.h"
#include "plugins/pjrt/ScatterWindows.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace mlir::hlo::pjrt {
namespace {
/// The fields of a serialized executable. It holds its source, since the code
/// may turn out to be for other settings or another CPU.
enum SerializedField { kSource = 1, kCompileOptions, kFingerprint, kCode };

class HashingStream final : public raw_ostream {
public:
  std::string computeDigest() {
    flush();
    return llvm::toHex(hasher.final(), /*LowerCase=*/true);
  }

private:
  void write_impl(const char *data, size_t size) override {
    hasher.update(StringRef(data, size));
    byteCount += size;
  }
  uint64_t current_pos() const override { return byteCount; }

  llvm::BLAKE3 hasher;
  uint64_t byteCount = 0;
};
} // namespace

static std::string computeFingerprint(ModuleOp module,
                                      StringRef settingsDigest) {
  HashingStream stream;
  stream << settingsDigest;
  Attribute name = module.removeSymNameAttr();
  module.print(stream, OpPrintingFlags()
                           .printGenericOpForm()
                           .enableDebugInfo(false)
                           .assumeVerified());
  if (name)
    module.setSymNameAttr(cast<StringAttr>(name));
  return stream.computeDigest();
}

static LogicalResult dumpProgram(ModuleOp module,
                                 const CompiledProgram &program,
                                 StringRef directory) {
  std::string stem = program.name.substr(0, 100);
  std::ranges::replace_if(
      stem, [](char character) { return !llvm::isAlnum(character); }, '_');
  SmallString<128> path = directory;
  llvm::sys::path::append(path, stem + "-" + program.fingerprint.substr(0, 12) +
                                    ".mlir");
  llvm::Error error = llvm::errorCodeToError(
      llvm::sys::fs::create_directories(directory, /*IgnoreExisting=*/true));
  if (!error)
    error = llvm::writeToOutput(path, [&](raw_ostream &os) {
      module.print(os, OpPrintingFlags().enableDebugInfo());
      return llvm::Error::success();
    });
  if (!error)
    return success();
  return emitError(UnknownLoc::get(module.getContext()))
         << "cannot write to HLO_DUMP_DIR=" << directory << ": "
         << toString(std::move(error));
}

/// Fills in all of `program` that the module decides, and makes the module
/// ready for the pipeline.
static LogicalResult prepareModule(ModuleOp module, CompiledProgram &program,
                                   StringRef pipelineOptions) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (!main || !main.getBody().hasOneBlock())
    return module.emitError("the program needs a function @main of one block");
  if (failed(readInterface(main, program)) ||
      (program.devices.size() > 1 &&
       failed(mergePartitions(main, program.devices.size()))))
    return failure();
  program.cost = estimateCost(main);
  adaptSignature(main, program);
  dropPartialScatterWindows(module);

  const Settings &settings = program.getDevice().client.settings;
  program.name = module.getName().value_or("main");
  program.fingerprint =
      computeFingerprint(module, settings.computeDigest(pipelineOptions));
  if (!settings.dumpDirectory.empty() &&
      failed(dumpProgram(module, program, settings.dumpDirectory)))
    return failure();
  return program.foreignCalls.collect(module, program.getDevice().id);
}

static Status assignDevices(CompiledProgram &program, const Client &client,
                            ArrayRef<int64_t> deviceIds) {
  for (auto [partition, id] : llvm::enumerate(deviceIds)) {
    Expected<Device *> device = client.findDevice(id);
    if (!device)
      return takeError(device);
    program.devices.push_back(*device);
    program.logicalIds.push_back({0, static_cast<int>(partition)});
  }
  if (deviceIds.size() > 1 && !program.getDevice().isHost())
    return createError(ErrorCode::Unimplemented, "the program is for ",
                       deviceIds.size(),
                       " GPUs, but mlir-hlo-plugins runs a program on one; "
                       "use a mesh of one device");
  return {};
}

static void summarizeCost(CompiledProgram &program) {
  const ProgramCost &cost = program.cost;
  program.costProperties = {
      createNamedValue("flops", NamedValue::Float, 1),
      createNamedValue("bytes accessed", NamedValue::Float, 1)};
  program.costProperties[0].float_value = cost.flopCount;
  program.costProperties[1].float_value = cost.accessedBytes;

  // Some tens of microseconds of either, which is what waking a thread takes.
  constexpr double kMaxCheapFlops = 1 << 20, kMaxCheapBytes = 1 << 19;
  hlo_runtime::MemoryUsage usage = program.code->getMemoryUsage();
  double writtenBytes = double(usage.resultBytes) - double(usage.donatedBytes);
  program.isCheap =
      program.getDevice().isHost() && !cost.hasLoop &&
      cost.flopCount <= kMaxCheapFlops &&
      std::max(cost.accessedBytes, writtenBytes) <= kMaxCheapBytes;
}

/// `serialized` is null, or holds code that may be that of `source`.
static Expected<LoadedExecutable *>
loadProgram(Client &client, StringRef source, StringRef compileOptions,
            const ProtoMessage *serialized) {
  Expected<ProgramOptions> options = ProgramOptions::parse(compileOptions);
  if (!options)
    return takeError(options);
  auto program = std::make_shared<CompiledProgram>();
  if (Status status = assignDevices(*program, client, options->deviceIds);
      !status)
    return takeError(status);
  CodeProvider &provider = *program->getDevice().codeProvider;
  program->source = source;
  program->compileOptions = compileOptions;
  auto prepare = [&](ModuleOp module) {
    return prepareModule(module, *program, options->pipelineOptions);
  };
  auto findExecutable = [&]() -> std::shared_ptr<hlo_runtime::Executable> {
    if (auto code = provider.cache.find(program->fingerprint))
      return code;
    if (!serialized ||
        serialized->getBytes(kFingerprint) != program->fingerprint)
      return nullptr;
    return llvm::expectedToOptional(
               provider.compilers.deserialize(serialized->getBytes(kCode)))
        .value_or(nullptr);
  };
  CompileRequest request{program->source};
  request.pipelineOptions = options->pipelineOptions;
  request.prepare = prepare;
  request.findExecutable = findExecutable;
  if (llvm::Error error =
          provider.compilers.compile(request).moveInto(program->code))
    return createArgumentError(toString(std::move(error)));

  provider.cache.insert(program->fingerprint, program->code);
  summarizeCost(*program);
  return new LoadedExecutable{std::move(program)};
}

Status handleCall(Client_Compile_Args &args) {
  StringRef format(args.program->format, args.program->format_size);
  if (format != "mlir")
    return createError(ErrorCode::Unimplemented, "the program's format is '",
                       format, "', but only 'mlir' is supported");
  return loadProgram(*args.client,
                     {args.program->code, args.program->code_size},
                     {args.compile_options, args.compile_options_size}, nullptr)
      .transform([&](LoadedExecutable *loaded) { args.executable = loaded; });
}

Status handleCall(Executable_Serialize_Args &args) {
  const CompiledProgram &program = *args.executable->program;
  hlo_runtime::Expected<std::string> code = program.code->serialize();
  if (!code)
    return takeError(code);
  std::string bytes;
  appendBytesField(bytes, kSource, program.source);
  appendBytesField(bytes, kCompileOptions, program.compileOptions);
  appendBytesField(bytes, kFingerprint, program.fingerprint);
  appendBytesField(bytes, kCode, *code);
  exportBytes(std::move(bytes), args.serialized_bytes,
              args.serialized_bytes_size, args.serialized_executable,
              args.serialized_executable_deleter);
  return {};
}

Status handleCall(Executable_DeserializeAndLoad_Args &args) {
  std::optional<ProtoMessage> serialized = ProtoMessage::parse(
      {args.serialized_executable, args.serialized_executable_size});
  if (!serialized || serialized->getBytes(kFingerprint).empty())
    return createArgumentError("serialized_executable is damaged, or is not "
                               "from mlir-hlo-plugins");
  StringRef compileOptions = serialized->getBytes(kCompileOptions);
  if (args.struct_size >= sizeof(args) &&
      args.overridden_serialized_compile_options_size)
    compileOptions = {args.overridden_serialized_compile_options,
                      args.overridden_serialized_compile_options_size};
  return loadProgram(*args.client, serialized->getBytes(kSource),
                     compileOptions, &*serialized)
      .transform(
          [&](LoadedExecutable *loaded) { args.loaded_executable = loaded; });
}
} // namespace mlir::hlo::pjrt
