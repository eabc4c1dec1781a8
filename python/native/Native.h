// What the files of the extension module share.

#ifndef HLO_PYTHON_NATIVE_NATIVE_H
#define HLO_PYTHON_NATIVE_NATIVE_H

#include "compiler/Compiler.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <stdexcept>

namespace nb = nanobind;

namespace mlir::hlo::python {
/// Becomes mlir_hlo.Error.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(llvm::Error error) {
  if (error)
    throw Error(toString(std::move(error)));
}

template <typename T>
T unwrap(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

template <typename Printable>
std::string print(Printable value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

/// Owns the context of every `Module`. It is used only under the GIL.
Compiler &getSharedCompiler();

/// A module never changes, so that what points into it stays valid.
struct Module {
  explicit Module(OwningOpRef<ModuleOp> op)
      : op(std::make_shared<OwningOpRef<ModuleOp>>(std::move(op))) {}
  std::shared_ptr<OwningOpRef<ModuleOp>> op;
};

/// Moves arrays of one element type between Python and the driver.
class [[gnu::visibility("hidden")]] ArrayConverter {
public:
  explicit ArrayConverter(Type elementType);

  /// Shares the memory of a dense array, and copies any other. The result must
  /// be destroyed under the GIL.
  llvm::Expected<Array> fromPython(nb::handle object, bool isWritten) const;
  nb::object toPython(Array array) const;
  const nb::object &getDtype() const { return dtype; }

private:
  Type elementType;
  nb::object dtype;
};

/// mlir_hlo.Device.
struct DeviceHandle {
  std::shared_ptr<hlo_runtime::Device> device;
};

/// mlir_hlo.Buffer. It is used only under the GIL.
struct [[gnu::visibility("hidden")]] DeviceBuffer {
  /// Throws if `handle` is null.
  const hlo_runtime::Buffer &get() const;

  /// Null once it has been donated.
  hlo_runtime::Buffer handle;
  nb::object dtype;
};

/// The element type that a NumPy array's dtype stands for.
Type getElementTypeOf(nb::handle array);
Type parseType(StringRef text);

void bindModules(nb::module_ &m);
void bindBuffers(nb::module_ &m);
void bindBuilders(nb::module_ &m);
void bindFunctions(nb::module_ &m);
} // namespace mlir::hlo::python

#endif // HLO_PYTHON_NATIVE_NATIVE_H
