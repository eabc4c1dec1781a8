// The functions that handlers call, and the registry of handlers and types.

#include "plugins/pjrt/Ffi.h"

#include "plugins/pjrt/Jaxlib.h"
#include "runtime/Runtime.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ThreadPool.h"

#include <condition_variable>
#include <map>
#include <mutex>

namespace mlir::hlo::pjrt::ffi {
struct Future {
  void complete(Status result) {
    std::lock_guard lock(mutex);
    status = std::move(result);
    isComplete.notify_one();
  }

  Status wait() {
    std::unique_lock lock(mutex);
    isComplete.wait(lock, [&] { return status.has_value(); });
    return std::move(*status);
  }

  std::mutex mutex;
  std::condition_variable isComplete;
  std::optional<Status> status;
};

namespace {
struct Registry {
  static Registry &get() {
    static Registry &registry = *new Registry;
    return registry;
  }

  void addHandlers(llvm::StringRef target, Handler_Bundle bundle) {
    std::lock_guard lock(mutex);
    handlers[target] = bundle;
  }

  /// Chooses `id` if it is 0.
  Status addType(llvm::StringRef name, int64_t &id, void (*deleter)(void *)) {
    // XLA's registry, which jaxlib uses, counts from 1.
    constexpr int64_t kFirstTypeId = int64_t(1) << 32;
    std::lock_guard lock(mutex);
    int64_t chosen = id ? id : kFirstTypeId + typeIds.size();
    int64_t registered = typeIds.try_emplace(name, chosen).first->second;
    if (id && id != registered)
      return createArgumentError("the FFI type '", name, "' has the type_id ",
                                 registered, ", not ", id);
    id = registered;
    deleters[id] = deleter;
    return {};
  }

  std::mutex mutex;
  llvm::StringMap<Handler_Bundle> handlers;
  llvm::StringMap<int64_t> typeIds;
  std::map<int64_t, void (*)(void *)> deleters;
};
} // namespace

Handler_Bundle findHandlers(std::string_view target) {
  Registry &registry = Registry::get();
  std::unique_lock lock(registry.mutex);
  Handler_Bundle bundle = registry.handlers.lookup(target);
  lock.unlock();
  return bundle.execute ? bundle : findJaxlibHandlers(std::string(target));
}

static Status consumeError(Error *error) {
  std::unique_ptr<Error> owner(error);
  return error ? std::unexpected(std::move(*error)) : Status();
}

Status callHandler(Handler handler, CallFrame frame) {
#define HLO_FFI_ENTRY(name, ...) dispatchCall<name##_Args>,
  static constexpr Api api = {sizeof(Api),
                              nullptr,
                              {sizeof(Api_Version), nullptr, 0, 6},
                              nullptr,
                              HLO_FFI_FUNCTIONS(HLO_FFI_ENTRY)};
#undef HLO_FFI_ENTRY
  // Handlers demand this size, which leaves out the last field.
  frame.struct_size = offsetof(CallFrame, future);
  frame.api = &api;
  Status status;
  try {
    status = consumeError(handler(&frame));
  } catch (const std::exception &exception) {
    return createError(ErrorCode::Internal,
                       "the handler threw an exception: ", exception.what());
  }
  std::unique_ptr<Future> future(frame.future);
  return status && future ? future->wait() : status;
}

Status handleCall(Error_Create_Args &args) {
  return createError(args.errc, args.message);
}

Status handleCall(Error_GetDetails_Args &args) {
  args.message = args.error->message.c_str();
  // A handler that was built with an older header has no such field.
  if (args.struct_size > offsetof(Error_GetDetails_Args, errc))
    args.errc = args.error->code;
  return {};
}

Status handleCall(Error_Destroy_Args &args) {
  delete args.error;
  return {};
}

Status handleCall(Handler_Register_Args &args) {
  Registry::get().addHandlers({args.name.ptr, args.name.len}, args.bundle);
  return {};
}

Status handleCall(Type_Register_Args &args) {
  return Registry::get().addType({args.name.ptr, args.name.len}, *args.type_id,
                                 args.type_info ? args.type_info->deleter
                                                : nullptr);
}

Status handleCall(Stream_Get_Args &) {
  return createError(ErrorCode::Unimplemented,
                     "XLA FFI GPU context is not available: handlers run on "
                     "the host");
}

Status handleCall(InvokeContext_Get_Args &args) {
  if (args.ctx->execution)
    for (auto [typeId, data] : args.ctx->execution->userData)
      if (typeId == *args.type_id) {
        args.data = data;
        return {};
      }
  return createError(ErrorCode::NotFound,
                     "the call has no user data with type_id ", *args.type_id);
}

Status handleCall(InvokeContext_FindExtension_Args &args) {
  args.extension = nullptr;
  return {};
}

Status handleCall(CustomOptions_Get_Args &args) {
  static constexpr Attrs kNoOptions = {sizeof(Attrs), nullptr, 0,
                                       nullptr,       nullptr, nullptr};
  args.attrs = &kNoOptions;
  return {};
}

Status handleCall(State_Set_Args &args) {
  if (args.stage != Stage::Instantiate)
    return createError(ErrorCode::Unimplemented,
                       "only the instantiate stage can set a state");
  // jaxlib gives no access to the deleters of the types that it registers.
  Registry &registry = Registry::get();
  std::unique_lock lock(registry.mutex);
  void (*deleter)(void *) = registry.deleters[*args.type_id];
  lock.unlock();
  *args.ctx->state = {
      *args.type_id,
      std::shared_ptr<void>(args.state, deleter ? deleter : [](void *) {})};
  return {};
}

Status handleCall(State_Get_Args &args) {
  const State &state = *args.ctx->state;
  if (args.stage != Stage::Instantiate || !state.object ||
      state.typeId != *args.type_id)
    return createError(ErrorCode::NotFound,
                       "the instantiate stage has set no state with type_id ",
                       *args.type_id);
  args.state = state.object.get();
  return {};
}

Status handleCall(DeviceMemory_Allocate_Args &args) {
  if (posix_memalign(&args.data, std::max(args.alignment, sizeof(void *)),
                     args.size))
    return createError(ErrorCode::ResourceExhausted, "cannot allocate ",
                       args.size, " bytes with alignment ", args.alignment);
  return {};
}

Status handleCall(DeviceMemory_Free_Args &args) {
  std::free(args.data);
  return {};
}

/// The runtime's threads run only parallel loops, not tasks.
static llvm::DefaultThreadPool &getHandlerThreadPool() {
  static auto &pool = *new llvm::DefaultThreadPool(
      llvm::hardware_concurrency(hlo_get_thread_count()));
  return pool;
}

Status handleCall(ThreadPool_Schedule_Args &args) {
  getHandlerThreadPool().async(args.task, args.data);
  return {};
}

Status handleCall(ThreadPool_NumThreads_Args &args) {
  *args.num_threads = getHandlerThreadPool().getMaxConcurrency();
  return {};
}

Status handleCall(Future_Create_Args &args) {
  args.future = new Future;
  return {};
}

Status handleCall(Future_SetAvailable_Args &args) {
  args.future->complete({});
  return {};
}

Status handleCall(Future_SetError_Args &args) {
  args.future->complete(consumeError(args.error));
  return {};
}

Status handleCall(RunId_Get_Args &args) {
  args.run_id = args.ctx->runId;
  return {};
}

Status handleCall(DeviceOrdinal_Get_Args &args) {
  args.device_ordinal = args.ctx->deviceId;
  return {};
}

Status handleCall(LogicalDeviceInfo_Get_Args &args) {
  args.replica_id = args.partition_id = 0;
  args.replica_count = args.partition_count = 1;
  return {};
}
} // namespace mlir::hlo::pjrt::ffi

namespace mlir::hlo::pjrt {
void handleCall(ExecuteContext_Create_Args &args) {
  args.context = new ExecuteContext;
}

void handleCall(ExecuteContext_Destroy_Args &args) { delete args.context; }

void handleCall(FFI_UserData_Add_Args &args) {
  args.context->userData.push_back(args.user_data);
}

Status handleCall(FFI_Type_Register_Args &args) {
  return ffi::Registry::get().addType(
      {args.type_name, args.type_name_size}, args.type_id,
      args.type_info ? args.type_info->deleter : nullptr);
}

void handleCall(FFI_Register_Handler_Args &args) {
  ffi::Registry::get().addHandlers(
      {args.target_name, args.target_name_size},
      {nullptr, nullptr, nullptr,
       reinterpret_cast<ffi::Handler>(args.handler)});
}
} // namespace mlir::hlo::pjrt
