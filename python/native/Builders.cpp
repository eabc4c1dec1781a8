// Calls the C++ builders with Python's values. The modules stablehlo, mhlo and
// chlo are generated, and pass their arguments on to `build_op`.

#include "dialects/builder/Chlo.h"
#include "dialects/builder/Mhlo.h"
#include "dialects/builder/Stablehlo.h"
#include "mlir/AsmParser/AsmParser.h"
#include "python/native/Native.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::python;

namespace {
/// A value of the function being built. Python may keep it for longer.
struct Traced {
  std::weak_ptr<GraphBuilder> builder;
  Handle handle;
  Type type;
};

thread_local std::shared_ptr<GraphBuilder> current;
/// What a region's callback raised. It must not unwind through the builder.
thread_local std::exception_ptr raised;

/// Throws the first thing that went wrong.
[[noreturn]] void throwFailure() {
  if (raised)
    std::rethrow_exception(std::exchange(raised, nullptr));
  throw python::Error(toString(current->finish().takeError()));
}

nb::object toPython(Handle handle) {
  if (!handle)
    throwFailure();
  return nb::cast(Traced{current, handle, handle.getType()});
}

nb::object toPython(const Handles &handles) {
  if (current->hasFailed())
    throwFailure();
  nb::list list;
  for (Handle handle : handles)
    list.append(toPython(handle));
  return nb::tuple(list);
}

template <typename T>
struct As {};

/// Makes a builder's parameters, and holds what they point to.
class Converter {
public:
  template <typename T>
  T get(nb::handle object) {
    if constexpr (std::is_default_constructible_v<T> && !std::is_enum_v<T>)
      if (object.is_none())
        return T();
    return convert(object, As<T>());
  }

private:
  template <typename T>
  T &keep(T value) {
    auto owner = std::make_shared<T>(std::move(value));
    kept.push_back(owner);
    return *owner;
  }

  template <typename T>
  static T cast(nb::handle object, StringRef expected) {
    T value;
    if (!nb::try_cast(object, value))
      throw nb::type_error(
          ("expected " + expected + ", but got " + nb::repr(object).c_str())
              .str()
              .c_str());
    return value;
  }

  static std::string getText(nb::handle object) {
    return cast<std::string>(object, "a str");
  }

  StringRef convert(nb::handle object, As<StringRef>) {
    return keep(getText(object));
  }
  Type convert(nb::handle object, As<Type>) {
    return python::parseType(getText(object));
  }
  TypeRange convert(nb::handle object, As<TypeRange>) {
    return get<ArrayRef<Type>>(object);
  }

  Handle convert(nb::handle object, As<Handle>) {
    const Traced *traced =
        cast<const Traced *>(object, "the result of a builder");
    if (!traced || traced->builder.lock() != current)
      throw python::Error("a value is None, or belongs to another program");
    return traced->handle;
  }

  Handles convert(nb::handle object, As<Handles>) {
    if (nb::isinstance<Traced>(object))
      return get<Handle>(object);
    return get<ArrayRef<Handle>>(object);
  }

  Body convert(nb::handle object, As<Body>) {
    return keep([object = nb::borrow(object)](const Handles &arguments) {
      try {
        return Converter().get<Handles>(object(*toPython(arguments)));
      } catch (...) {
        raised = std::current_exception();
        current->fail("a region's callback raised an exception");
        return Handles();
      }
    });
  }

  template <typename T>
  SmallVector<T> convert(nb::handle object, As<SmallVector<T>>) {
    SmallVector<T> values;
    for (nb::handle element : object)
      values.push_back(get<T>(element));
    return values;
  }

  template <typename T>
  ArrayRef<T> convert(nb::handle object, As<ArrayRef<T>>) {
    return keep(get<SmallVector<T>>(object));
  }

  template <typename T>
  std::optional<T> convert(nb::handle object, As<std::optional<T>>) {
    return get<T>(object);
  }

  /// An array is a constant's value. Any other attribute is given as its text.
  Attribute getAttribute(nb::handle object) {
    Compiler &compiler = getSharedCompiler();
    if (nb::isinstance<nb::str>(object)) {
      Attribute parsed;
      check(compiler.diagnose([&] {
        return success(bool(
            parsed = parseAttribute(getText(object), compiler.getContext())));
      }));
      return parsed;
    }
    Type element = getElementTypeOf(object);
    Array array =
        unwrap(ArrayConverter(element).fromPython(object, /*isWritten=*/false));
    auto type = RankedTensorType::get(array.shape, element);
    if (element.isInteger(1))
      return DenseElementsAttr::get(
          type, ArrayRef(reinterpret_cast<bool *>(array.data.get()),
                         array.getNumBytes()));
    return DenseElementsAttr::getFromRawBuffer(
        type, {array.data.get(), array.getNumBytes()});
  }

  template <typename T>
  T convert(nb::handle object, As<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      return cast<T>(object, std::is_same_v<T, bool> ? "a bool" : "a number");
    } else if constexpr (std::is_enum_v<T>) {
      if (std::optional<T> value = enums::symbolizeEnum<T>(getText(object)))
        return *value;
      throw python::Error("'" + getText(object) + "' is not a " +
                          llvm::getTypeName<T>().rsplit(':').second.str());
    } else if constexpr (std::is_base_of_v<Attribute, T>) {
      if (T attribute = dyn_cast<T>(getAttribute(object)))
        return attribute;
      throw python::Error("expected the text of a " +
                          llvm::getTypeName<T>().str());
    } else {
      T record;
      nb::object fields = nb::module_::import_("builtins").attr("dict")(object);
      forEachField(record, [&]<typename Field>(const char *name, Field &field) {
        field = get<Field>(fields.attr("pop")(name, nb::none()));
      });
      if (nb::len(fields))
        throw python::Error(llvm::getTypeName<T>().rsplit(':').second.str() +
                            " has no field " +
                            nb::repr(*nb::iter(fields)).c_str());
      return record;
    }
  }

  SmallVector<std::shared_ptr<void>> kept;
};

using Binding = std::function<nb::object(const nb::args &)>;

template <typename Result, typename... Parameters>
Binding makeBinding(Result (*build)(Parameters...)) {
  return [build](const nb::args &arguments) {
    Converter converter;
    size_t index = 0;
    auto next = [&]<typename Parameter>(As<Parameter>) -> decltype(auto) {
      if constexpr (std::is_same_v<Parameter, GraphBuilder &>)
        return *current;
      else
        return converter.get<std::decay_t<Parameter>>(
            arguments.attr("__getitem__")(index++));
    };
    // Braces fix the order in which the arguments are taken.
    std::tuple<decltype(next(As<Parameters>()))...> values{
        next(As<Parameters>())...};
    return toPython(std::apply(build, values));
  };
}

llvm::StringMap<Binding> getBindings() {
  llvm::StringMap<Binding> bindings;
#define HLO_BUILDER(name, function) bindings[name] = makeBinding(function);
#include "python/ChloBindings.inc"
#include "python/MhloBindings.inc"
#include "python/StablehloBindings.inc"
  return bindings;
}
} // namespace

static nb::object buildOp(const std::string &name, const nb::args &arguments) {
  static const llvm::StringMap<Binding> bindings = getBindings();
  if (!current)
    throw python::Error(name + " must be called inside mlir_hlo.build");
  return bindings.lookup(name)(arguments);
}

static Module buildModule(const std::string &name, nb::handle body,
                          nb::handle types) {
  llvm::SaveAndRestore scope(current, std::make_shared<GraphBuilder>(
                                          *getSharedCompiler().getContext()));
  Converter converter;
  current->addFunction(name, converter.get<TypeRange>(types),
                       converter.get<Body>(body));
  if (current->hasFailed())
    throwFailure();
  return Module(unwrap(current->finish()));
}

void python::bindBuilders(nb::module_ &m) {
  nb::class_<Traced>(m, "Handle").def_prop_ro("type", [](const Traced &value) {
    return print(value.type);
  });
  m.def("build_op", buildOp);
  m.def("build", buildModule);
}
