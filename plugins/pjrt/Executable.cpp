#include "plugins/pjrt/Executable.h"

#include "plugins/pjrt/Protobuf.h"
#include "plugins/pjrt/Shards.h"

namespace mlir::hlo::pjrt {
void ValueList::append(ArrayType type, const Memory &memory, ShardGrid grid,
                       size_t partitionCount) {
  firstShards.push_back(shards.size());
  shards.resize(shards.size() + llvm::product_of(grid.shardCounts));
  for (size_t partition = partitionCount; partition-- > 0;)
    shards[firstShards.back() + grid.getShardIndex(partition)] = {size(),
                                                                  partition};
  if (partitionCount > 1) {
    const std::string &sharding =
        stringStorage.emplace_back(serializeSharding(grid, partitionCount));
    shardings.push_back(sharding.data());
    shardingSizes.push_back(sharding.size());
  }
  grids.push_back(std::move(grid));

  memoryKindIndices.push_back(memory.kindIndex);
  elementCodes.push_back(type.element->code);
  llvm::append_range(dimensions, type.shape);
  ranks.push_back(type.shape.size());
  memoryKinds.push_back(memory.getKind().data());
  memoryKindSizes.push_back(memory.getKind().size());
  layouts.push_back(
      &stringStorage.emplace_back(formatLayout(type.minorToMajor)));
  types.push_back(std::move(type));
}

void handleCall(Executable_Destroy_Args &args) { delete args.executable; }

void handleCall(Executable_Name_Args &args) {
  exportString(args.executable->program->name, args.executable_name,
               args.executable_name_size);
}

void handleCall(Executable_Fingerprint_Args &args) {
  exportString(args.executable->program->fingerprint,
               args.executable_fingerprint, args.executable_fingerprint_size);
}

void handleCall(Executable_NumReplicas_Args &args) { args.num_replicas = 1; }

void handleCall(Executable_NumPartitions_Args &args) {
  args.num_partitions = args.executable->program->devices.size();
}

void handleCall(Executable_NumOutputs_Args &args) {
  args.num_outputs = args.executable->program->results.size();
}

void handleCall(Executable_OutputElementTypes_Args &args) {
  const ValueList &results = args.executable->program->results;
  args.output_types = results.elementCodes.data();
  args.num_output_types = results.size();
}

void handleCall(Executable_OutputDimensions_Args &args) {
  const ValueList &results = args.executable->program->results;
  args.num_outputs = results.size();
  args.dims = results.dimensions.data();
  args.dim_sizes = results.ranks.data();
}

void handleCall(Executable_OutputMemoryKinds_Args &args) {
  const ValueList &results = args.executable->program->results;
  args.num_outputs = results.size();
  args.memory_kinds = results.memoryKinds.data();
  args.memory_kind_sizes = results.memoryKindSizes.data();
}

void handleCall(Executable_ParameterMemoryKinds_Args &args) {
  const ValueList &parameters = args.executable->program->parameters;
  args.num_parameters = parameters.size();
  args.memory_kinds = parameters.memoryKinds.data();
  args.memory_kind_sizes = parameters.memoryKindSizes.data();
}

void handleCall(Layouts_PJRT_Executable_GetOutputLayouts_Args &args) {
  args.num_outputs = args.executable->program->results.size();
  args.layouts = args.executable->program->results.layouts.data();
}

void handleCall(Layouts_PJRT_Executable_GetParameterLayouts_Args &args) {
  args.num_parameters = args.executable->program->parameters.size();
  args.layouts = args.executable->program->parameters.layouts.data();
}

void handleCall(Shardings_PJRT_Executable_ParameterShardings_Args &args) {
  const ValueList &parameters = args.executable->program->parameters;
  args.num_parameters = parameters.shardings.size();
  args.shardings = parameters.shardings.data();
  args.sharding_sizes = parameters.shardingSizes.data();
}

void handleCall(Shardings_PJRT_Executable_OutputShardings_Args &args) {
  const ValueList &results = args.executable->program->results;
  args.num_outputs = results.shardings.size();
  args.shardings = results.shardings.data();
  args.sharding_sizes = results.shardingSizes.data();
}

void handleCall(Executable_SizeOfGeneratedCodeInBytes_Args &args) {
  args.size_in_bytes =
      args.executable->program->code->getMemoryUsage().codeBytes;
}

void handleCall(Executable_GetCompiledMemoryStats_Args &args) {
  hlo_runtime::MemoryUsage usage =
      args.executable->program->code->getMemoryUsage();
  int64_t aliasedBytes = std::min(usage.donatedBytes, usage.resultBytes);
  int64_t totalBytes = usage.argumentBytes + usage.resultBytes - aliasedBytes +
                       usage.temporaryBytes;
  Executable_GetCompiledMemoryStats_Args statistics = {};
  statistics.struct_size = args.struct_size;
  statistics.extension_start = args.extension_start;
  statistics.executable = args.executable;
  statistics.generated_code_size_in_bytes = usage.codeBytes;
  statistics.argument_size_in_bytes = usage.argumentBytes;
  statistics.output_size_in_bytes = usage.resultBytes;
  statistics.alias_size_in_bytes = aliasedBytes;
  statistics.temp_size_in_bytes = usage.temporaryBytes;
  statistics.peak_memory_in_bytes = statistics.total_size_in_bytes =
      statistics.total_allocation_bytes = totalBytes;
  // An older caller has fewer fields.
  std::memcpy(&args, &statistics, std::min(sizeof(args), args.struct_size));
}

void handleCall(Executable_GetCostAnalysis_Args &args) {
  args.properties = args.executable->program->costProperties.data();
  args.num_properties = args.executable->program->costProperties.size();
}

/// The caller parses the program, so it must be StableHLO: it is the source.
Status handleCall(Executable_OptimizedProgram_Args &args) {
  const std::string &source = args.executable->program->source;
  Program &program = *args.program;
  exportString("mlir", program.format, program.format_size);
  if (program.code && program.code_size < source.size())
    return createArgumentError("code_size is ", program.code_size,
                               ", but the program needs ", source.size());
  if (program.code)
    llvm::copy(source, program.code);
  program.code_size = source.size();
  return {};
}

void handleCall(Executable_GetCompileOptions_Args &args) {
  exportBytes(args.executable->program->compileOptions, args.serialized_bytes,
              args.serialized_bytes_size, args.serialized_compile_options,
              args.serialized_compile_options_deleter);
}

void handleCall(LoadedExecutable_Destroy_Args &args) { delete args.executable; }

void handleCall(LoadedExecutable_Delete_Args &args) {
  args.executable->isDeleted = true;
}

void handleCall(LoadedExecutable_IsDeleted_Args &args) {
  args.is_deleted = args.executable->isDeleted;
}

void handleCall(LoadedExecutable_GetExecutable_Args &args) {
  args.executable = new Executable{args.loaded_executable->program};
}

void handleCall(LoadedExecutable_Fingerprint_Args &args) {
  exportString(args.executable->program->fingerprint,
               args.executable_fingerprint, args.executable_fingerprint_size);
}

void handleCall(LoadedExecutable_AddressableDevices_Args &args) {
  args.addressable_devices = args.executable->program->devices.data();
  args.num_addressable_devices = args.executable->program->devices.size();
}

void handleCall(LoadedExecutable_AddressableDeviceLogicalIds_Args &args) {
  const CompiledProgram &program = *args.executable->program;
  args.addressable_device_logical_ids = program.logicalIds.data();
  args.num_addressable_device_logical_ids = program.logicalIds.size();
}

void handleCall(LoadedExecutable_GetDeviceAssignment_Args &args) {
  // An `xla.DeviceAssignmentProto` of one replica.
  ArrayRef<Device *> devices = args.executable->program->devices;
  std::string assignment;
  appendIntegerField(assignment, 1, 1);
  appendIntegerField(assignment, 2, devices.size());
  for (const Device *device : devices) {
    std::string computationDevice;
    appendIntegerField(computationDevice, 1, device->id);
    appendBytesField(assignment, 3, computationDevice);
  }
  exportBytes(std::move(assignment), args.serialized_bytes,
              args.serialized_bytes_size, args.serialized_device_assignment,
              args.serialized_device_assignment_deleter);
}
} // namespace mlir::hlo::pjrt
