// Devices, and the arrays that stay on them between calls.

#include "python/native/Native.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::python;

const hlo_runtime::Buffer &DeviceBuffer::get() const {
  if (!handle)
    throw python::Error("the Buffer was donated to a call; use its result");
  return handle;
}

static hlo_runtime::Buffer
copyWithoutGil(hlo_runtime::Buffer source,
               std::shared_ptr<hlo_runtime::Device> destination) {
  nb::gil_scoped_release unlocked;
  return unwrap(toLLVMExpected(source.copyTo(std::move(destination))));
}

static DeviceBuffer createBuffer(const DeviceHandle &self, nb::handle object) {
  if (nb::isinstance<DeviceBuffer>(object)) {
    const auto &source = nb::cast<const DeviceBuffer &>(object);
    return {copyWithoutGil(source.get(), self.device), source.dtype};
  }
  ArrayConverter converter(getElementTypeOf(object));
  Array array = unwrap(converter.fromPython(object, /*isWritten=*/false));
  return {copyWithoutGil(array.getBufferView(), self.device),
          converter.getDtype()};
}

/// A view of a host buffer would keep a call from updating it in place, so this
/// always copies.
static nb::object copyToNumPy(const DeviceBuffer &self, nb::handle dtype,
                              std::optional<bool> copy) {
  if (copy == false)
    throw nb::value_error("a Buffer cannot be read without a copy");
  Type type = getElementTypeOf(self.dtype.attr("type")(0));
  nb::object array = ArrayConverter(type).toPython(unwrap(Array::fromBuffer(
      type, copyWithoutGil(self.get(), hlo_runtime::Device::getHost()))));
  return dtype.is_none() ? array : array.attr("astype")(dtype);
}

static nb::dict getTransferCounts(const DeviceHandle &self) {
  hlo_runtime::TransferCounts counts = self.device->getTransferCounts();
  nb::dict result;
  result["copies_to_device"] = counts.copiesToDevice;
  result["bytes_to_device"] = counts.bytesToDevice;
  result["copies_to_host"] = counts.copiesToHost;
  result["bytes_to_host"] = counts.bytesToHost;
  return result;
}

void python::bindBuffers(nb::module_ &m) {
  using DeviceRef = const DeviceHandle &;
  nb::class_<DeviceHandle>(m, "Device")
      .def("__str__", [](DeviceRef self) { return self.device->getLabel(); })
      .def(
          "__eq__",
          [](DeviceRef lhs, DeviceRef rhs) { return lhs.device == rhs.device; },
          nb::is_operator())
      .def("__hash__",
           [](DeviceRef self) {
             return reinterpret_cast<intptr_t>(self.device.get());
           })
      .def("create_buffer", createBuffer)
      .def_prop_ro("name",
                   [](DeviceRef self) { return self.device->getInfo().name; })
      .def_prop_ro("transfer_counts", getTransferCounts)
      .def_prop_ro("bytes_in_use", [](DeviceRef self) {
        return self.device->getMemoryStatistics().bytesInUse;
      });

  using BufferRef = const DeviceBuffer &;
  nb::class_<DeviceBuffer>(m, "Buffer")
      .def("__array__", copyToNumPy, nb::arg("dtype") = nb::none(),
           nb::arg("copy") = nb::none())
      .def_ro("dtype", &DeviceBuffer::dtype)
      .def_prop_ro("is_deleted", [](BufferRef self) { return !self.handle; })
      .def_prop_ro(
          "device",
          [](BufferRef self) { return DeviceHandle{self.get().getDevice()}; })
      .def_prop_ro("shape", [](BufferRef self) {
        hlo_runtime::Buffer::Shape shape = self.get().getShape();
        return nb::tuple(nb::cast(std::vector(shape.begin(), shape.end())));
      });
}
