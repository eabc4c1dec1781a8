// The parts of PJRT's C API that the plugin uses. The structs that have the
// ABI's names have its layout too; the opaque handles are the plugin's classes.

#ifndef HLO_PLUGINS_PJRT_API_H
#define HLO_PLUGINS_PJRT_API_H

#include "runtime/Event.h"

#include <cstdint>
#include <exception>
#include <expected>
#include <new>
#include <string>
#include <string_view>

namespace mlir::hlo::pjrt {
class Buffer;
struct Client;
struct Device;
struct Error;
struct Executable;
struct ExecuteContext;
struct LoadedExecutable;
struct Memory;
struct TransferManager;
using Event = hlo_runtime::Event;

/// Abseil's status codes, which the FFI has too.
enum class ErrorCode : int {
  Ok = 0,
  InvalidArgument = 3,
  NotFound = 5,
  ResourceExhausted = 8,
  FailedPrecondition = 9,
  Unimplemented = 12,
  Internal = 13
};

struct Error_FunctionTable {
  size_t struct_size;
  size_t instance_size;
  void *extension_start;
  void (*destroy)(Error *);
  void (*message)(const Error *, const char **, size_t *);
  ErrorCode (*get_code)(const Error *);
  void (*for_each_payload)(const Error *, void *, void *);
};

/// The ABI fixes only the first field.
struct Error {
  Error(ErrorCode code, std::string message);
  /// Chooses the code from the message, since the runtime's errors have none.
  Error(hlo_runtime::Error error);

  const Error_FunctionTable *vtable;
  ErrorCode code;
  std::string message;
};

template <typename T>
using Expected = std::expected<T, Error>;
using Status = Expected<void>;

/// See `ElementType`.
enum class ElementCode : int {};

enum class HostBufferSemantics : int {
  ImmutableOnlyDuringCall,
  ImmutableUntilTransferCompletes,
  ImmutableZeroCopy,
  MutableZeroCopy
};

#define HLO_PJRT_HEADER                                                        \
  size_t struct_size;                                                          \
  void *extension_start

struct NamedValue {
  enum Type : int { String, Int64, Int64List, Float, Bool };

  HLO_PJRT_HEADER;
  const char *name;
  size_t name_size;
  Type type;
  union {
    int64_t int64_value;
    const int64_t *int64_array_value;
    float float_value;
  };
  size_t value_size;
};
NamedValue createNamedValue(std::string_view name, NamedValue::Type type,
                            size_t valueCount);

struct Program {
  HLO_PJRT_HEADER;
  char *code;
  size_t code_size;
  const char *format;
  size_t format_size;
};

struct Buffer_MemoryLayout_Tiled {
  HLO_PJRT_HEADER;
  const int64_t *minor_to_major;
  size_t minor_to_major_size;
  const int64_t *tile_dims;
  const size_t *tile_dim_sizes;
  size_t num_tiles;
};

struct Buffer_MemoryLayout {
  enum Type : int { Tiled, Strides };

  HLO_PJRT_HEADER;
  Buffer_MemoryLayout_Tiled tiled;
  Type type;
};

struct ShapeSpec {
  HLO_PJRT_HEADER;
  const int64_t *dims;
  size_t num_dims;
  ElementCode element_type;
};

struct LogicalDeviceIds {
  int replica, partition;
};

struct ExecuteOptions {
  HLO_PJRT_HEADER;
  void *send_callbacks, *recv_callbacks;
  size_t num_send_ops, num_recv_ops;
  int launch_id;
  const int64_t *non_donatable_input_indices;
  size_t num_non_donatable_input_indices;
  ExecuteContext *context;
};

// The arguments of each function, and its implementation.
#define HLO_PJRT_DECLARE(Result, name, ...)                                    \
  struct name##_Args {                                                         \
    HLO_PJRT_HEADER;                                                           \
    __VA_ARGS__                                                                \
  };                                                                           \
  Result handleCall(name##_Args &args);
#define FUNCTION(...) HLO_PJRT_DECLARE(Status, __VA_ARGS__)
#define INFALLIBLE(...) HLO_PJRT_DECLARE(void, __VA_ARGS__)
#define UNIMPLEMENTED(name)
#define MAIN_TABLE
#define LAYOUTS_TABLE
#define SHARDINGS_TABLE
#include "plugins/pjrt/Api.def"
#undef FUNCTION
#undef INFALLIBLE
#undef UNIMPLEMENTED

// The FFI extension, whose names follow no rule.
struct FFI_Type_Info {
  void (*deleter)(void *);
};
struct FFI_UserData {
  int64_t type_id;
  void *data;
};
HLO_PJRT_DECLARE(Status, FFI_Type_Register, const char *type_name;
                 size_t type_name_size; int64_t type_id;
                 FFI_Type_Info * type_info;)
HLO_PJRT_DECLARE(void, FFI_UserData_Add, ExecuteContext *context;
                 FFI_UserData user_data;)
struct FFI_Register_Handler_Args {
  size_t struct_size;
  const char *target_name;
  size_t target_name_size;
  void *handler;
};
void handleCall(FFI_Register_Handler_Args &args);

// The tables of functions.
using EntryPoint = Error *(*)(void *args);

/// No exception may reach the caller, which may not be C++.
template <typename Args>
Error *dispatchCall(void *pointer) {
  Args &args = *static_cast<Args *>(pointer);
  try {
    if constexpr (std::is_void_v<decltype(handleCall(args))>)
      handleCall(args);
    else if (Status status = handleCall(args); !status)
      return new Error(std::move(status.error()));
    return nullptr;
  } catch (const std::bad_alloc &) {
    return new Error(ErrorCode::ResourceExhausted, "out of memory");
  } catch (const std::exception &exception) {
    return new Error(ErrorCode::Internal, exception.what());
  }
}

struct Extension_Base {
  enum Type : int { Layouts = 4, Ffi = 5, Shardings = 19 };

  size_t struct_size;
  Type type;
  const Extension_Base *next;
};

struct Api_Version {
  HLO_PJRT_HEADER;
  int major_version, minor_version;
};

#define FUNCTION(name, ...) EntryPoint PJRT_##name;
#define INFALLIBLE FUNCTION
#define UNIMPLEMENTED FUNCTION
struct Api {
  size_t struct_size;
  const Extension_Base *extension_start;
  Api_Version pjrt_api_version;
#define MAIN_TABLE
#include "plugins/pjrt/Api.def"
};

struct Layouts_Extension {
  Extension_Base base;
#define LAYOUTS_TABLE
#include "plugins/pjrt/Api.def"
};

struct Shardings_Extension {
  Extension_Base base;
#define SHARDINGS_TABLE
#include "plugins/pjrt/Api.def"
};
#undef FUNCTION
#undef INFALLIBLE
#undef UNIMPLEMENTED

struct FFI_Extension {
  Extension_Base base;
  EntryPoint type_register, user_data_add, register_handler;
};

/// Sets two fields of the arguments to a string that outlives the call.
inline void exportString(std::string_view text, const char *&data,
                         size_t &size) {
  data = text.data();
  size = text.size();
}

/// Sets four fields of the arguments to bytes that the caller will delete.
inline void exportBytes(std::string bytes, const char *&data, size_t &size,
                        std::string *&owner, void (*&deleter)(std::string *)) {
  owner = new std::string(std::move(bytes));
  deleter = [](std::string *string) { delete string; };
  exportString(*owner, data, size);
}
} // namespace mlir::hlo::pjrt

#endif // HLO_PLUGINS_PJRT_API_H
