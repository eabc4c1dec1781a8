// Compiling and calling.

#include "python/native/Native.h"
#include "runtime/HostTransfers.h"
#include "runtime/Runtime.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::python;

namespace {
/// While it lives, this thread's transfers to and from the host call Python.
class HostCallbacks {
public:
  HostCallbacks(nb::object onSend, nb::object onReceive)
      : onSend(std::move(onSend)), onReceive(std::move(onReceive)),
        previous(hlo_set_host_callback({callPython, this})) {}
  HostCallbacks(const HostCallbacks &) = delete;
  ~HostCallbacks() { hlo_set_host_callback(previous); }

  /// What a callback raised. It must not unwind through the program.
  std::exception_ptr exception;

private:
  static const char *callPython(void *context,
                                const hlo_host_transfer *transfer) {
    auto *self = static_cast<HostCallbacks *>(context);
    nb::gil_scoped_acquire locked;
    try {
      self->handleTransfer(*transfer);
      return nullptr;
    } catch (...) {
      self->exception = std::current_exception();
      return "a callback raised an exception";
    }
  }

  void handleTransfer(const hlo_host_transfer &transfer) const {
    auto type = cast<ShapedType>(python::parseType(transfer.type));
    ArrayConverter converter(type.getElementType());
    nb::object channel =
        transfer.channel < 0 ? nb::none() : nb::cast(transfer.channel);
    auto *data = static_cast<char *>(transfer.data);
    if ((transfer.is_from_host ? onReceive : onSend).is_none())
      throw python::Error(std::string("the program transfers a ") +
                          transfer.type + ", so the call needs " +
                          (transfer.is_from_host ? "on_receive" : "on_send"));
    if (!transfer.is_from_host) {
      onSend(channel, converter.toPython(unwrap(Array::gather(
                          type.getElementType(), type.getShape(), data,
                          getRowMajorStrides(type.getShape())))));
      return;
    }
    llvm::Expected<Array> array =
        converter.fromPython(onReceive(channel), /*isWritten=*/false);
    if (!array || !array->fits(type))
      throw python::Error("the result of on_receive " +
                          (array ? "must be " + describeType(type) +
                                       ", but is " + array->describe()
                                 : toString(array.takeError())));
    std::copy_n(array->data.get(), transfer.bytes, data);
  }

  nb::object onSend, onReceive;
  hlo_host_callback previous;
};

/// Has a context of its own, which goes when the function does.
class CompiledFunction {
public:
  CompiledFunction(const nb::bytes &program, const std::string &name,
                   const std::string &target, const std::string &chip,
                   const std::string &pipelineOptions, int deviceIndex) {
    StringRef bytes(program.c_str(), program.size());
    {
      nb::gil_scoped_release unlocked;
      CompileOptions options{target, chip, pipelineOptions};
      options.deviceIndex = deviceIndex;
      compiler = unwrap(Compiler::create(options));
      OwningOpRef<ModuleOp> module = unwrap(compiler->parse(
          llvm::MemoryBuffer::getMemBufferCopy(bytes, "<program>")));
      std::string entry = unwrap(Compiler::findEntry(*module, name));
      function = unwrap(compiler->compile(*module, entry)).front();
    }
    for (Type type : function.getArgumentTypes())
      inputs.emplace_back(getElementTypeOrSelf(type));
    for (Type type : function.getResultTypes())
      outputs.emplace_back(getElementTypeOrSelf(type));
  }

  nb::object call(const nb::args &objects) const {
    SmallVector<Array> hostArrays, results;
    Function::Buffers arguments = takeArguments(objects, hostArrays);
    {
      nb::gil_scoped_release unlocked;
      results = unwrap(function.moveResultsToHost(
          unwrap(function.callWithBuffers(std::move(arguments)))));
    }
    return packResults([&](size_t index) {
      return outputs[index].toPython(std::move(results[index]));
    });
  }

  nb::object callWithCallbacks(const nb::args &objects, nb::object onSend,
                               nb::object onReceive) const {
    HostCallbacks callbacks(std::move(onSend), std::move(onReceive));
    try {
      return call(objects);
    } catch (const python::Error &) {
      if (callbacks.exception)
        std::rethrow_exception(callbacks.exception);
      throw;
    }
  }

  nb::object callOnDevice(const nb::args &objects) const {
    SmallVector<Array> hostArrays;
    Function::Buffers buffers = takeArguments(objects, hostArrays);
    {
      nb::gil_scoped_release unlocked;
      buffers = unwrap(function.callWithBuffers(std::move(buffers)));
    }
    return packResults([&](size_t index) {
      return nb::cast(
          DeviceBuffer{std::move(buffers[index]), outputs[index].getDtype()});
    });
  }

  DeviceHandle getDevice() const { return {function.getDevice()}; }
  std::string getSignature() const { return print(function.getSignature()); }

private:
  [[noreturn]] void throwInputError(size_t index, const auto &...parts) const {
    throw python::Error(toString(makeError("input ", index, " of @",
                                           function.getName(), " ", parts...)));
  }

  hlo_runtime::Buffer getHandle(size_t index,
                                const DeviceBuffer &buffer) const {
    const hlo_runtime::Buffer &handle = buffer.handle;
    if (!handle)
      throwInputError(index, "was donated to an earlier call; use its result");
    if (const nb::object &dtype = inputs[index].getDtype();
        !buffer.dtype.equal(dtype))
      throwInputError(index, "must hold ", nb::str(dtype).c_str(),
                      ", but holds ", nb::str(buffer.dtype).c_str());
    if (!handle.getDevice()->isHost() &&
        handle.getDevice() != function.getDevice())
      throwInputError(index, "is on ", handle.getDevice()->getLabel(),
                      ", but the function is on ",
                      function.getDevice()->getLabel(),
                      "; copy it with create_buffer");
    return handle;
  }

  /// The result refers to `hostArrays`. Donated buffers are deleted only if
  /// every argument is valid.
  Function::Buffers takeArguments(const nb::args &objects,
                                  SmallVectorImpl<Array> &hostArrays) const {
    check(function.checkArgumentCount(objects.size()));
    Function::Buffers arguments;
    arguments.reserve(objects.size());
    SmallVector<DeviceBuffer *> donatedBuffers;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      if (nb::isinstance<DeviceBuffer>(objects[index])) {
        auto *buffer = nb::cast<DeviceBuffer *>(objects[index]);
        arguments.push_back(getHandle(index, *buffer));
        if (function.isDonated(index))
          donatedBuffers.push_back(buffer);
      } else {
        if (llvm::Error error =
                inputs[index]
                    .fromPython(objects[index], isa<BaseMemRefType>(type))
                    .moveInto(hostArrays.emplace_back()))
          throwInputError(index, toString(std::move(error)));
        arguments.push_back(hostArrays.back().getBufferView());
      }
      hlo_runtime::Buffer::Shape shape = arguments.back().getShape();
      check(function.checkArgument(index, getElementTypeOrSelf(type),
                                   {shape.data(), shape.size()}));
    }
    for (DeviceBuffer *buffer : donatedBuffers)
      buffer->handle = {};
    return arguments;
  }

  nb::object packResults(function_ref<nb::object(size_t)> getResult) const {
    if (outputs.size() == 1)
      return getResult(0);
    nb::list all;
    for (size_t index : llvm::seq(outputs.size()))
      all.append(getResult(index));
    return nb::tuple(all);
  }

  std::unique_ptr<Compiler> compiler;
  Function function;
  std::vector<ArrayConverter> inputs, outputs;
};
} // namespace

void python::bindFunctions(nb::module_ &m) {
  using Text = const std::string &;
  nb::class_<CompiledFunction>(m, "Function")
      .def(nb::init<const nb::bytes &, Text, Text, Text, Text, int>())
      .def("__call__", &CompiledFunction::call)
      .def("call_on_device", &CompiledFunction::callOnDevice)
      .def("call_with_callbacks", &CompiledFunction::callWithCallbacks,
           nb::arg("arrays"), nb::arg("on_send") = nb::none(),
           nb::arg("on_receive") = nb::none())
      .def_prop_ro("device", &CompiledFunction::getDevice)
      .def_prop_ro("signature", &CompiledFunction::getSignature);
  m.def("set_thread_count", hlo_set_thread_count);
}

NB_MODULE(_native, m) {
  nb::exception<python::Error> error(m, "Error");
  bindModules(m);
  bindBuffers(m);
  bindBuilders(m);
  bindFunctions(m);
}
