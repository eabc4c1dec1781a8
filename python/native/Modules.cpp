// Parsing, looking at and transforming modules.

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "python/native/Native.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::python;

Compiler &python::getSharedCompiler() {
  // Never destroyed: Python may free a module after static destructors ran.
  static Compiler *compiler = unwrap(Compiler::create({})).release();
  return *compiler;
}

Type python::parseType(StringRef text) {
  Compiler &compiler = getSharedCompiler();
  Type type;
  check(compiler.diagnose([&] {
    return success(bool(type = mlir::parseType(text, compiler.getContext())));
  }));
  return type;
}

namespace {
/// A part of a module, which it keeps alive.
template <typename T>
struct Part {
  Module module;
  T item;

  template <typename Item>
  std::vector<Part<Item>> wrap(auto &&items) const {
    std::vector<Part<Item>> parts;
    for (Item other : items)
      parts.push_back({module, other});
    return parts;
  }
};
using OperationPart = Part<Operation *>;
using ValuePart = Part<Value>;
} // namespace

/// A plain value where Python has one, and otherwise the attribute's text.
static nb::object convertAttribute(Attribute attribute) {
  auto toList = [](auto values, auto convert) {
    nb::list list;
    for (auto value : values)
      list.append(convert(value));
    return list;
  };
  return TypeSwitch<Attribute, nb::object>(attribute)
      .Case([](UnitAttr) { return nb::bool_(true); })
      .Case([](BoolAttr flag) { return nb::bool_(flag.getValue()); })
      .Case([](IntegerAttr integer) {
        bool isSigned = !integer.getType().isUnsignedInteger();
        return nb::int_(
            nb::cast(llvm::toString(integer.getValue(), 10, isSigned)));
      })
      .Case([](FloatAttr real) { return nb::float_(real.getValueAsDouble()); })
      .Case([](StringAttr text) {
        return nb::bytes(text.data(), text.size())
            .attr("decode")("utf-8", "surrogateescape");
      })
      .Case([](FlatSymbolRefAttr symbol) {
        return convertAttribute(symbol.getAttr());
      })
      .Case([&](ArrayAttr array) { return toList(array, convertAttribute); })
      .Case<DenseI64ArrayAttr, DenseI32ArrayAttr, DenseBoolArrayAttr>(
          [&](auto array) {
            return toList(array.asArrayRef(), std::identity());
          })
      .Case([](DictionaryAttr dictionary) {
        nb::dict dict;
        for (NamedAttribute named : dictionary)
          dict[convertAttribute(named.getName())] =
              convertAttribute(named.getValue());
        return dict;
      })
      .Case([](DenseIntOrFPElementsAttr dense) {
        Type type = dense.getElementType();
        ArrayRef<int64_t> shape = dense.getType().getShape();
        if (type.isInteger(1))
          dense = cast<DenseIntOrFPElementsAttr>(
              dense.mapValues(IntegerType::get(type.getContext(), 8),
                              [](const APInt &bit) { return bit.zext(8); }));
        SmallVector<int64_t> strides = getRowMajorStrides(shape);
        if (dense.isSplat())
          strides.assign(shape.size(), 0);
        return ArrayConverter(type).toPython(unwrap(
            Array::gather(type, shape, dense.getRawData().data(), strides)));
      })
      .Default([](Attribute other) { return nb::cast(print(other)); });
}

static Module runPasses(const Module &module, const std::string &pipeline) {
  Compiler &compiler = getSharedCompiler();
  PassManager passes(compiler.getContext(), ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  std::string errorMessage;
  llvm::raw_string_ostream os(errorMessage);
  if (failed(parsePassPipeline(pipeline, passes, os)))
    throw python::Error(errorMessage);
  OwningOpRef<ModuleOp> copy = module.op->get().clone();
  check(compiler.diagnose([&] { return passes.run(*copy); }));
  return Module(std::move(copy));
}

static nb::bytes toBytecode(const Module &module) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  check(getSharedCompiler().diagnose(
      [&] { return writeBytecodeToFile(module.op->get(), os); }));
  return nb::bytes(bytes.data(), bytes.size());
}

static std::vector<OperationPart> walk(const OperationPart &root) {
  std::vector<OperationPart> parts;
  root.item->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root.item)
      parts.push_back({root.module, op});
  });
  return parts;
}

template <typename T>
static nb::class_<Part<T>> bindPart(nb::module_ &m, const char *name) {
  nb::class_<Part<T>> type(m, name);
  type.def(
          "__eq__",
          [](const Part<T> &a, const Part<T> &b) { return a.item == b.item; },
          nb::is_operator())
      .def("__hash__", [](const Part<T> &part) {
        return DenseMapInfo<T>::getHashValue(part.item);
      });
  return type;
}

void python::bindModules(nb::module_ &m) {
  using Op = const OperationPart &;
  bindPart<Operation *>(m, "Operation")
      .def("__str__", [](Op op) { return print<Operation &>(*op.item); })
      .def("walk", walk)
      .def_prop_ro("name", [](Op op) { return print(op.item->getName()); })
      .def_prop_ro("operands",
                   [](Op op) { return op.wrap<Value>(op.item->getOperands()); })
      .def_prop_ro("results",
                   [](Op op) { return op.wrap<Value>(op.item->getResults()); })
      .def_prop_ro(
          "attributes",
          [](Op op) { return convertAttribute(op.item->getAttrDictionary()); })
      .def_prop_ro("regions", [](Op op) {
        std::vector<std::vector<OperationPart>> regions;
        for (Region &region : op.item->getRegions())
          regions.push_back(
              op.wrap<Operation *>(llvm::make_pointer_range(region.getOps())));
        return regions;
      });

  bindPart<Value>(m, "Value")
      .def_prop_ro(
          "type",
          [](const ValuePart &value) { return print(value.item.getType()); })
      .def_prop_ro("op",
                   [](const ValuePart &value) -> std::optional<OperationPart> {
                     if (Operation *op = value.item.getDefiningOp())
                       return OperationPart{value.module, op};
                     return std::nullopt;
                   });

  nb::class_<Module>(m, "Module")
      .def("__str__",
           [](const Module &module) {
             return print<Operation &>(*module.op->get());
           })
      .def("__bytes__", toBytecode)
      .def("run_passes", runPasses)
      .def("walk", [](const Module &module) {
        return walk({module, module.op->get()});
      });

  m.def("parse", [](const nb::bytes &program) {
    return Module(
        unwrap(getSharedCompiler().parse(llvm::MemoryBuffer::getMemBufferCopy(
            {program.c_str(), program.size()}, "<program>"))));
  });
}
