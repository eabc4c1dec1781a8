// XLA's foreign function interface, version 0.6, from the side of the caller.
// The names are the ABI's, without `XLA_FFI_`. test/pjrt/abi.test compares the
// layouts with jaxlib's header.

#ifndef HLO_PLUGINS_PJRT_FFI_H
#define HLO_PLUGINS_PJRT_FFI_H

#include "plugins/pjrt/Api.h"

#include <vector>

namespace mlir::hlo::pjrt {
/// The user data of one call, for its handlers.
struct ExecuteContext {
  std::vector<FFI_UserData> userData;
};
} // namespace mlir::hlo::pjrt

namespace mlir::hlo::pjrt::ffi {
enum class Stage : int { Instantiate = 0, Execute = 3 };
enum class AttributeKind : int { Array = 1, Dictionary, Scalar, String };
enum class ValueKind : int { Buffer = 1 };

struct ByteSpan {
  const char *ptr;
  size_t len;
};

struct Scalar {
  int dtype;
  const void *value;
};

struct Array {
  int dtype;
  size_t size;
  const void *data;
};

struct Buffer {
  HLO_PJRT_HEADER;
  int dtype;
  void *data;
  int64_t rank;
  const int64_t *dims;
};

struct Args {
  HLO_PJRT_HEADER;
  int64_t size;
  const ValueKind *types;
  Buffer *const *args;
};

struct Rets {
  HLO_PJRT_HEADER;
  int64_t size;
  const ValueKind *types;
  Buffer *const *rets;
};

struct Attrs {
  HLO_PJRT_HEADER;
  int64_t size;
  const AttributeKind *types;
  const ByteSpan *const *names;
  const void *const *attrs;
};

struct Api;
struct Context;
struct Future;

struct CallFrame {
  HLO_PJRT_HEADER;
  const Api *api;
  Context *ctx;
  Stage stage;
  Args args;
  Rets rets;
  Attrs attrs;
  /// Set by a handler that finishes later.
  Future *future;
};

using Handler = Error *(*)(CallFrame *);

struct Handler_Bundle {
  Handler instantiate, prepare, initialize, execute, record;
};

struct TypeInfo {
  HLO_PJRT_HEADER;
  void (*deleter)(void *);
};

// clang-format off
/// The functions that a handler may call, in the order of their table.
#define HLO_FFI_FUNCTIONS(X)                                                                        \
  X(Error_Create, const char *message; ErrorCode errc;)                                             \
  X(Error_GetDetails, Error *error; const char *message; ErrorCode errc;)                           \
  X(Error_Destroy, Error *error;)                                                                   \
  X(Handler_Register, ByteSpan name; ByteSpan platform; Handler_Bundle bundle;)                     \
  X(Stream_Get, )                                                                                   \
  X(Type_Register, ByteSpan name; int64_t *type_id; const TypeInfo *type_info;)                     \
  X(InvokeContext_Get, Context *ctx; int64_t *type_id; void *data;)                                 \
  X(State_Set, Context *ctx; Stage stage; int64_t *type_id; void *state;)                           \
  X(State_Get, Context *ctx; Stage stage; int64_t *type_id; void *state;)                           \
  X(DeviceMemory_Allocate, Context *ctx; size_t size; size_t alignment; void *data;)                \
  X(DeviceMemory_Free, Context *ctx; size_t size; void *data;)                                      \
  X(ThreadPool_Schedule, Context *ctx; void (*task)(void *); void *data;)                           \
  X(ThreadPool_NumThreads, Context *ctx; int64_t *num_threads;)                                     \
  X(Future_Create, Future *future;)                                                                 \
  X(Future_SetAvailable, Future *future;)                                                           \
  X(Future_SetError, Future *future; Error *error;)                                                 \
  X(RunId_Get, Context *ctx; int64_t run_id;)                                                       \
  X(DeviceOrdinal_Get, Context *ctx; int32_t device_ordinal;)                                       \
  X(InvokeContext_FindExtension, Context *ctx; int64_t extension_type; const void *extension;)      \
  X(CustomOptions_Get, Context *ctx; const Attrs *attrs;)                                           \
  X(LogicalDeviceInfo_Get, Context *ctx; int32_t replica_id; int32_t partition_id;                  \
    int32_t replica_count; int32_t partition_count;)
// clang-format on

#define HLO_FFI_DECLARE(...) HLO_PJRT_DECLARE(Status, __VA_ARGS__)
HLO_FFI_FUNCTIONS(HLO_FFI_DECLARE)
#undef HLO_FFI_DECLARE

struct Api {
  HLO_PJRT_HEADER;
  Api_Version api_version;
  /// Only for handlers that are compiled into XLA.
  const void *internal_api;
#define HLO_FFI_FIELD(name, ...) EntryPoint XLA_FFI_##name;
  HLO_FFI_FUNCTIONS(HLO_FFI_FIELD)
#undef HLO_FFI_FIELD
};

/// What a handler has made in its instantiate stage, for one call site.
struct State {
  int64_t typeId = 0;
  std::shared_ptr<void> object;
};

/// What a handler can ask about the call in progress.
struct Context {
  const ExecuteContext *execution = nullptr;
  /// Written only in the instantiate stage.
  State *state = nullptr;
  int64_t runId = 0;
  int deviceId = 0;
};

/// Fills in the rest of `frame`, calls `handler` and waits until it finishes.
Status callHandler(Handler handler, CallFrame frame);

/// The handlers that were registered for `target`, with the plugin or with the
/// jaxlib of this process. `execute` is null if there are none.
Handler_Bundle findHandlers(std::string_view target);
} // namespace mlir::hlo::pjrt::ffi

#endif // HLO_PLUGINS_PJRT_FFI_H
