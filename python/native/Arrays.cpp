#include "python/native/Native.h"

#include <nanobind/ndarray.h>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::python;
using Code = nb::dlpack::dtype_code;

static nb::object callTypes(const char *function, auto... arguments) {
  return nb::module_::import_("mlir_hlo._types").attr(function)(arguments...);
}

/// How DLPack names `type`, if NumPy can export it.
static std::optional<Code> getCode(Type type) {
  if (type.isInteger(1))
    return Code::Bool;
  if (type.isIndex() || type.isInteger(8 * getElementBytes(type)))
    return type.isUnsignedInteger() ? Code::UInt : Code::Int;
  if (type.isF16() || type.isF32() || type.isF64())
    return Code::Float;
  if (isa<ComplexType>(type))
    return Code::Complex;
  return std::nullopt;
}

/// The other types travel as unsigned integers.
static nb::dlpack::dtype getCarrier(Type type) {
  return {uint8_t(getCode(type).value_or(Code::UInt)),
          uint8_t(8 * getElementBytes(type)), /*lanes=*/1};
}

Type python::getElementTypeOf(nb::handle array) {
  return parseType(nb::cast<std::string>(callTypes("element_type", array)));
}

ArrayConverter::ArrayConverter(Type elementType)
    : elementType(elementType),
      dtype(callTypes("dtype_of", print(elementType))) {}

template <typename... Constraints>
static std::optional<Array> view(nb::handle object, Type type, bool isBits) {
  auto held = std::make_shared<
      nb::ndarray<nb::c_contig, nb::device::cpu, Constraints...>>();
  if (!nb::try_cast(object, *held, /*convert=*/false))
    return std::nullopt;
  nb::dlpack::dtype actual = held->dtype();
  bool fits = (isBits || getCode(type))
                  ? actual == getCarrier(type)
                  : type.isBF16() && actual.code == uint8_t(Code::Bfloat);
  auto *data = static_cast<char *>(const_cast<void *>(held->data()));
  if (!fits || reinterpret_cast<uintptr_t>(data) %
                   std::min<size_t>(getElementBytes(type), 4))
    return std::nullopt;
  return Array{type,
               SmallVector<int64_t>(ArrayRef(held->shape_ptr(), held->ndim())),
               {held, data}};
}

llvm::Expected<Array> ArrayConverter::fromPython(nb::handle object,
                                                 bool isWritten) const {
  auto attempt = [&](nb::handle candidate, bool isBits) {
    return isWritten ? view<>(candidate, elementType, isBits)
                     : view<nb::ro>(candidate, elementType, isBits);
  };
  if (std::optional<Array> array = attempt(object, /*isBits=*/false))
    return std::move(*array);
  nb::object dense = callTypes("dense_bits", object, dtype, isWritten);
  if (nb::isinstance<nb::str>(dense))
    return makeError(nb::cast<std::string>(dense));
  if (std::optional<Array> array = attempt(dense, /*isBits=*/true))
    return std::move(*array);
  return makeError("cannot be read as an array of ", elementType);
}

nb::object ArrayConverter::toPython(Array array) const {
  array.clearPadding();
  SmallVector<size_t> shape(array.shape.begin(), array.shape.end());
  auto *held = new std::shared_ptr<char>(std::move(array.data));
  nb::capsule owner(held, [](void *pointer) noexcept {
    delete static_cast<std::shared_ptr<char> *>(pointer);
  });
  nb::object result = nb::cast(
      nb::ndarray<nb::numpy>(held->get(), shape.size(), shape.data(), owner,
                             /*strides=*/nullptr, getCarrier(elementType)),
      nb::rv_policy::reference);
  return getCode(elementType) ? result : result.attr("view")(dtype);
}
