#include "plugins/pjrt/Jaxlib.h"

// Functions of Python's stable ABI. They are null in a process without Python.
extern "C" {
struct PyObject;
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int state);
[[gnu::weak]] void Py_DecRef(PyObject *object);
[[gnu::weak]] void PyErr_Clear();
[[gnu::weak]] PyObject *PyImport_GetModuleDict();
[[gnu::weak]] PyObject *PyDict_GetItemString(PyObject *dict, const char *key);
[[gnu::weak]] PyObject *PyObject_CallMethod(PyObject *object, const char *name,
                                            const char *format, ...);
[[gnu::weak]] void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
[[gnu::weak]] char *PyBytes_AsString(PyObject *bytes);
}

namespace mlir::hlo::pjrt {
namespace {
/// Holds the GIL, and leaves no exception set.
struct PythonScope {
  PythonScope() = default;
  PythonScope(const PythonScope &) = delete;
  PythonScope &operator=(const PythonScope &) = delete;
  ~PythonScope() {
    PyErr_Clear();
    PyGILState_Release(state);
  }
  int state = PyGILState_Ensure();
};

using PythonObject = std::unique_ptr<PyObject, void (*)(PyObject *)>;

/// `xla::FfiLoadedHostCallbacks`.
struct HostCallbacks {
  PyObject **callables;
  uint32_t count;
};
} // namespace

static bool hasPython() { return Py_IsInitialized && Py_IsInitialized(); }

/// A borrowed reference, or null. `dict` may be null or of another type.
static PyObject *findItem(PyObject *dict, const char *key) {
  return dict ? PyDict_GetItemString(dict, key) : nullptr;
}

/// Null if the module has not been imported, or the function raises.
template <typename... Arguments>
static PythonObject callPython(const char *moduleName, const char *function,
                               const char *format, Arguments... arguments) {
  PyObject *module = findItem(PyImport_GetModuleDict(), moduleName);
  return {module ? PyObject_CallMethod(module, function, format, arguments...)
                 : nullptr,
          Py_DecRef};
}

ffi::Handler_Bundle findJaxlibHandlers(const std::string &target) {
  ffi::Handler_Bundle bundle = {};
  if (!hasPython())
    return bundle;
  PythonScope scope;
  PythonObject targets =
      callPython("jaxlib.xla_client", "custom_call_targets", "s", "cpu");
  if (PyObject *capsule =
          findItem(findItem(targets.get(), target.c_str()), "execute"))
    bundle.execute =
        reinterpret_cast<ffi::Handler>(PyCapsule_GetPointer(capsule, nullptr));
  return bundle;
}

bool isPythonCallbackTarget(StringRef target) {
  return target == "xla_ffi_python_cpu_callback" ||
         target == "xla_ffi_partitioned_python_cpu_callback";
}

Status runPythonCallback(const ExecuteContext *context, uint64_t index,
                         ArrayRef<ArrayType> types, ArrayRef<void *> addresses,
                         size_t operandCount) {
  // jaxlib passes no other user data, and does not say which type_id this has.
  auto *callbacks =
      context && context->userData.size() == 1
          ? static_cast<HostCallbacks *>(context->userData.front().data)
          : nullptr;
  if (!hasPython() || !callbacks || index >= callbacks->count)
    return createError(ErrorCode::NotFound,
                       "the call has no Python callback with index ", index);

  std::string arrays;
  llvm::raw_string_ostream os(arrays);
  for (auto [type, address] : llvm::zip_equal(types, addresses)) {
    os << type.element->name << " " << type.element->bitWidth << " "
       << reinterpret_cast<uintptr_t>(address);
    for (int64_t size : type.shape)
      os << " " << size;
    os << "\n";
  }
  PythonScope scope;
  PythonObject result =
      callPython("jax_plugins.hlo", "run_callback", "Osn",
                 callbacks->callables[index], arrays.c_str(), operandCount);
  const char *message = result ? PyBytes_AsString(result.get()) : nullptr;
  if (!message)
    return createError(ErrorCode::FailedPrecondition,
                       "a Python callback needs the module jax_plugins.hlo");
  if (*message)
    return createError(ErrorCode::Internal,
                       "CpuCallback error calling callback: ", message);
  return {};
}
} // namespace mlir::hlo::pjrt
