// Calls a compiled program, on the caller's thread or on the device's stream.

#include "plugins/pjrt/Buffer.h"
#include "plugins/pjrt/Executable.h"

namespace mlir::hlo::pjrt {
using StorageList = std::vector<Buffer::Storage>;

static Status checkArguments(const CompiledProgram &program,
                             const LoadedExecutable_Execute_Args &args) {
  if (args.num_devices != program.devices.size())
    return createArgumentError("num_devices is ", args.num_devices, ", but ",
                               program.name, " was compiled for ",
                               program.devices.size());
  if (args.execute_device && args.execute_device != &program.getDevice())
    return createArgumentError("execute_device is ", args.execute_device->label,
                               ", but ", program.name, " was compiled for ",
                               program.getDevice().label);
  if (args.num_args != program.parameters.size())
    return createArgumentError("Execution supplied ", args.num_args,
                               " buffers but ", program.name, " expected ",
                               program.parameters.size());
  for (auto [partition, device] : llvm::enumerate(program.devices))
    for (auto [index, type] : llvm::enumerate(program.parameters.types)) {
      const Buffer &argument = *args.argument_lists[partition][index];
      // JAX passes an empty array for the first token.
      if (!type.element->isToken() && argument.type != type)
        return createArgumentError("argument ", index, " of ", program.name,
                                   " is ", argument.type.format(),
                                   ", but must be ", type.format());
      if (argument.memory.device != device)
        return createArgumentError("argument ", index, " of ", program.name,
                                   " is on ", argument.memory.device->label,
                                   ", but the program is on ", device->label);
    }
  return {};
}

/// The indices of the parameters whose arguments this call consumes.
static Expected<SmallVector<size_t>>
findDonatedArguments(const CompiledProgram &program,
                     const LoadedExecutable_Execute_Args &args) {
  ArrayRef<int64_t> indices(args.options->non_donatable_input_indices,
                            args.options->num_non_donatable_input_indices);
  llvm::SmallDenseSet<int64_t> nonDonatable(indices.begin(), indices.end());
  ArrayRef<Buffer *> arguments(args.argument_lists[0], args.num_args);
  SmallVector<size_t> donated;
  llvm::SmallDenseMap<Buffer *, size_t> donatedIndices;
  for (auto [index, shard] : llvm::enumerate(program.parameters.firstShards))
    if (program.code->getSignature().arguments[shard].isDonated &&
        !nonDonatable.contains(index)) {
      donated.push_back(index);
      donatedIndices.try_emplace(arguments[index], index);
    }
  if (!donated.empty())
    for (auto [index, argument] : llvm::enumerate(arguments))
      if (size_t other = donatedIndices.lookup_or(argument, index);
          other != index)
        return createArgumentError(
            "Attempt to donate a buffer that the same call uses again: "
            "arguments ",
            other, " and ", index, " of ", program.name, " are one buffer");
  return donated;
}

/// Returns the code's arguments. Consumes the donated ones, unless it fails.
static Expected<StorageList>
takeArguments(const CompiledProgram &program,
              const LoadedExecutable_Execute_Args &args,
              ArrayRef<size_t> donated) {
  StorageList storages;
  storages.reserve(program.parameters.shards.size());
  for (auto [index, partition] : program.parameters.shards) {
    const Buffer &argument = *args.argument_lists[partition][index];
    const Buffer::Storage &storage =
        storages.emplace_back(argument.getStorage());
    if (!storage)
      return createDeletedBufferError();
    // The runtime waits only for what its own calls produce.
    if (storage.getReadyEvent().isReady())
      if (hlo_runtime::Status status = argument.ready.wait(); !status)
        return takeError(status);
  }
  for (size_t partition : llvm::seq(args.num_devices))
    for (size_t index : donated)
      args.argument_lists[partition][index]->takeStorage();
  return storages;
}

static bool hasResultOnHost(const CompiledProgram &program) {
  return !program.getDevice().isHost() &&
         llvm::any_of(program.results.memoryKindIndices,
                      [](int kindIndex) { return kindIndex != 0; });
}

static bool shouldRunInline(const CompiledProgram &program,
                            ArrayRef<Buffer::Storage> arguments,
                            bool hasDonatedArgument) {
  // A callback may call back into the plugin and wait for the results. So none
  // runs on the stream's thread, and the stream never waits for one.
  if (!program.foreignCalls.isEmpty() || hasResultOnHost(program))
    return true;
  // A task that still reads a donated argument would force a copy of it.
  return program.isCheap &&
         (!hasDonatedArgument || program.getDevice().stream.isIdle()) &&
         llvm::all_of(arguments, [](const Buffer::Storage &argument) {
           return argument.getReadyEvent().isReady();
         });
}

static Expected<StorageList> runInline(const CompiledProgram &program,
                                       StorageList arguments,
                                       const ExecuteContext *executeContext) {
  static std::atomic<int64_t> lastRunId;
  std::shared_ptr<ForeignCallContext> context;
  if (!program.foreignCalls.isEmpty())
    context = std::make_shared<ForeignCallContext>(
        program.foreignCalls, ffi::Context{executeContext, nullptr, ++lastRunId,
                                           program.getDevice().id});

  hlo_runtime::Expected<StorageList> results = program.code->run(
      program.getDevice().stream, std::move(arguments), {context});
  if (context && context->error)
    return std::unexpected(std::move(*context->error));
  if (!results)
    return takeError(results);

  for (auto [result, shard] : llvm::zip(*results, program.results.shards))
    if (const Memory &memory =
            program.getDevice()
                .memories[program.results.memoryKindIndices[shard.valueIndex]];
        result.getDevice() != memory.allocator) {
      auto copy = result.copyTo(memory.allocator);
      if (!copy)
        return takeError(copy);
      result = std::move(*copy);
    }
  return std::move(*results);
}

Status handleCall(LoadedExecutable_Execute_Args &args) {
  const CompiledProgram &program = *args.executable->program;
  if (args.executable->isDeleted)
    return createError(ErrorCode::FailedPrecondition, "the executable ",
                       program.name, " has been deleted");
  if (Status status = checkArguments(program, args); !status)
    return status;
  auto donated = findDonatedArguments(program, args);
  if (!donated)
    return takeError(donated);
  Expected<StorageList> storages = takeArguments(program, args, *donated);
  if (!storages)
    return takeError(storages);

  hlo_runtime::Stream &stream = program.getDevice().stream;
  hlo_runtime::Executable::PendingRun run;
  if (shouldRunInline(program, *storages, !donated->empty())) {
    if (!donated->empty() && !program.foreignCalls.isEmpty())
      stream.synchronize();
    Expected<StorageList> results =
        runInline(program, std::move(*storages), args.options->context);
    if (!results)
      return takeError(results);
    run.results = std::move(*results);
  } else {
    run = program.code->enqueue(stream, std::move(*storages));
  }

  // The partitions that have the same shard share its storage.
  const ValueList &results = program.results;
  for (auto [partition, device] : llvm::enumerate(program.devices)) {
    for (auto [index, type] : llvm::enumerate(results.types))
      args.output_lists[partition][index] =
          new Buffer(type, device->memories[results.memoryKindIndices[index]],
                     run.results[results.findShard(index, partition)]);
    if (args.device_complete_events)
      args.device_complete_events[partition] = new Event(run.event);
  }
  return {};
}
} // namespace mlir::hlo::pjrt
