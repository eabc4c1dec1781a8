#include "plugins/pjrt/Settings.h"

#include "compiler/Serialization.h"
#include "plugins/pjrt/Protobuf.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

namespace mlir::hlo::pjrt {
static StringRef getVariable(const char *name) {
  return StringRef(std::getenv(name));
}

static void hashText(llvm::BLAKE3 &hasher, StringRef text) {
  hasher.update(std::to_string(text.size()) + ":");
  hasher.update(text);
}

/// Hashes nothing unless `path` is a regular file.
static void hashFile(llvm::BLAKE3 &hasher, StringRef path) {
  if (llvm::sys::fs::is_regular_file(path))
    if (auto file = llvm::MemoryBuffer::getFile(path))
      hashText(hasher, (*file)->getBuffer());
}

/// Adds a library as a dialect plugin, as a pass plugin or as both.
static Status addPlugin(CompileOptions &options, const std::string &path) {
  std::string message;
  auto library =
      llvm::sys::DynamicLibrary::getPermanentLibrary(path.c_str(), &message);
  if (!library.isValid())
    return createArgumentError("HLO_PLUGINS: cannot load '", path,
                               "': ", message);
  bool hasDialects = library.getAddressOfSymbol("mlirGetDialectPluginInfo");
  bool hasPasses = library.getAddressOfSymbol("mlirGetPassPluginInfo");
  if (!hasDialects && !hasPasses)
    return createArgumentError("HLO_PLUGINS: '", path,
                               "' defines neither mlirGetDialectPluginInfo "
                               "nor mlirGetPassPluginInfo");
  if (hasDialects)
    options.dialectPlugins.push_back(path);
  if (hasPasses)
    options.passPlugins.push_back(path);
  return {};
}

/// Disregards an unknown option, such as those of `jax.distributed`.
static Status applyCreateOption(Settings &settings, const NamedValue &option) {
  constexpr int64_t kMaxCpuDeviceCount = 4096;
  StringRef name(option.name, option.name_size);
  if (name == "cpu_device_count") {
    if (option.type != NamedValue::Int64 || option.int64_value < 1 ||
        option.int64_value > kMaxCpuDeviceCount)
      return createArgumentError(name, " must be an integer from 1 to ",
                                 kMaxCpuDeviceCount);
    settings.cpuDeviceCount = option.int64_value;
  }
  return {};
}

Expected<Settings> Settings::read(ArrayRef<NamedValue> createOptions) {
  Settings settings;
  CompileOptions &options = settings.compileOptions;
  if (StringRef target = getVariable("HLO_TARGET").trim(); !target.empty())
    options.target = target;
  options.chip = getVariable("HLO_CHIP").trim();
  options.pipelineOptions = getVariable("HLO_OPTIONS");
  for (const NamedValue &option : createOptions)
    if (Status status = applyCreateOption(settings, option); !status)
      return takeError(status);
  // A script for a whole process matches only some of its programs.
  if (options.pipelineOptions.contains("after-"))
    options.pipelineOptions.insert(0, "require-match=false ");
  llvm::BLAKE3 hasher;
  for (StringRef path : llvm::split(getVariable("HLO_PLUGINS"), ':')) {
    if (path.empty())
      continue;
    if (Status status = addPlugin(options, path.str()); !status)
      return takeError(status);
    hashText(hasher, path);
    hashFile(hasher, path);
  }
  settings.pluginDigest = llvm::toHex(hasher.final());
  settings.dumpDirectory = getVariable("HLO_DUMP_DIR");
  return settings;
}

/// The values in `options`, as in "a=VALUE b={VALUE} c=VALUE,VALUE".
static SmallVector<StringRef> getOptionValues(StringRef options) {
  SmallVector<StringRef> values;
  for (StringRef rest = options.split('=').second; !rest.empty();
       rest = rest.split('=').second) {
    StringRef value;
    if (rest.starts_with("{"))
      value = rest.drop_front().split('}').first;
    else if (rest.starts_with("\"") || rest.starts_with("'"))
      value = rest.drop_front().split(rest.front()).first;
    else
      value = rest.take_until(llvm::isSpace);
    values.push_back(value);
    if (value.contains(','))
      value.split(values, ',');
  }
  return values;
}

std::string Settings::computeDigest(StringRef pipelineOptions) const {
  llvm::BLAKE3 hasher;
  static const StringRef cpuName = llvm::sys::getHostCPUName();
  hashText(hasher, getBuildIdentity());
  hashText(hasher, cpuName);
  hashText(hasher, compileOptions.target);
  hashText(hasher, compileOptions.chip);
  hashText(hasher, pluginDigest);
  for (StringRef options :
       {StringRef(compileOptions.pipelineOptions), pipelineOptions}) {
    hashText(hasher, options);
    for (StringRef value : getOptionValues(options)) {
      hashFile(hasher, value);
      // An entry of custom-calls may be TARGET@FILE.
      hashFile(hasher, value.split('@').second);
    }
  }
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

Expected<ProgramOptions> ProgramOptions::parse(StringRef bytes) {
  std::optional<ProtoMessage> message = ProtoMessage::parse(bytes);
  if (!message)
    return createArgumentError("compile_options is not a CompileOptionsProto");

  // The field numbers are those of xla/pjrt/proto/compile_options.proto.
  ProtoMessage buildOptions = message->getMessage(3);
  if (uint64_t replicaCount = buildOptions.getInteger(4); replicaCount > 1)
    return createError(ErrorCode::Unimplemented, "num_replicas is ",
                       replicaCount,
                       ", but only partitions are supported; use shard_map");
  ProgramOptions options;
  // device_assignment.computation_devices[].replica_device_ids[0]
  for (const ProtoMessage &device : buildOptions.getMessage(9).getMessages(3))
    options.deviceIds.push_back(device.getInteger(1));
  uint64_t partitionCount = std::max<uint64_t>(buildOptions.getInteger(5), 1);
  if (options.deviceIds.empty() && partitionCount == 1)
    options.deviceIds.push_back(0);
  if (options.deviceIds.size() != partitionCount)
    return createArgumentError("num_partitions is ", partitionCount,
                               ", but the device assignment has ",
                               options.deviceIds.size(), " devices");

  // env_option_overrides. XLA's own options mean nothing here.
  for (const ProtoMessage &entry : message->getMessages(7)) {
    StringRef name = entry.getBytes(1);
    if (name == "hlo_options")
      options.pipelineOptions = entry.getMessage(2).getBytes(1);
    else if (!name.starts_with("xla_"))
      return createArgumentError("No such compile option: '", name,
                                 "'; mlir-hlo-plugins has 'hlo_options', and "
                                 "ignores those that start with 'xla_'");
  }
  return options;
}
} // namespace mlir::hlo::pjrt
