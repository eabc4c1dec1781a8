// The plugin's entry point, and its tables of functions.

#include "plugins/pjrt/Api.h"

#include "dialects/bytecode/FieldReader.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::hlo::pjrt {
#define FUNCTION(name, ...) dispatchCall<name##_Args>,
#define INFALLIBLE FUNCTION
#define UNIMPLEMENTED(name)                                                    \
  [](void *) {                                                                 \
    return new Error(ErrorCode::Unimplemented,                                 \
                     "mlir-hlo-plugins does not implement PJRT_" #name);       \
  },

static constexpr FFI_Extension kFfiExtension = {
    {sizeof(FFI_Extension), Extension_Base::Ffi, nullptr},
    dispatchCall<FFI_Type_Register_Args>,
    dispatchCall<FFI_UserData_Add_Args>,
    dispatchCall<FFI_Register_Handler_Args>};

// Without these two, jaxlib converts each compiled program to XLA's HLO, to
// read its layouts and shardings.
static constexpr Shardings_Extension kShardingsExtension = {
    {sizeof(Shardings_Extension), Extension_Base::Shardings,
     &kFfiExtension.base},
#define SHARDINGS_TABLE
#include "plugins/pjrt/Api.def"
};

static constexpr Layouts_Extension kLayoutsExtension = {
    {sizeof(Layouts_Extension), Extension_Base::Layouts,
     &kShardingsExtension.base},
#define LAYOUTS_TABLE
#include "plugins/pjrt/Api.def"
};

static constexpr Api kApi = {
    sizeof(Api),
    &kLayoutsExtension.base,
    {sizeof(Api_Version), nullptr, 0, 115},
#define MAIN_TABLE
#include "plugins/pjrt/Api.def"
};

#undef FUNCTION
#undef INFALLIBLE
#undef UNIMPLEMENTED

NamedValue createNamedValue(std::string_view name, NamedValue::Type type,
                            size_t valueCount) {
  return {sizeof(NamedValue), nullptr, name.data(), name.size(), type, {},
          valueCount};
}

void handleCall(Plugin_Initialize_Args &) {}

void handleCall(Plugin_Attributes_Args &args) {
  // The caller writes its programs in this version of StableHLO, at most.
  static int64_t numbers[3];
  static const NamedValue attribute = [] {
    int64_t *number = numbers;
    for (StringRef text : llvm::split(kNewestStablehloVersion, '.'))
      llvm::to_integer(text, *number++);
    NamedValue version = createNamedValue(
        "stablehlo_current_version", NamedValue::Int64List, std::size(numbers));
    version.int64_array_value = numbers;
    return version;
  }();
  args.attributes = &attribute;
  args.num_attributes = 1;
}

extern "C" const Api *GetPjrtApi() { return &kApi; }
} // namespace mlir::hlo::pjrt
