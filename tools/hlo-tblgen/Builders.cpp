// A C++ function for each op, on top of dialects/builder/Builder.h.

#include "tools/hlo-tblgen/Generators.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tblgen;
using llvm::formatv;
using llvm::Record;

namespace {
struct Parameter {
  std::string type, name;
  /// The statement that hands the parameter to `request`.
  std::string use;
  bool isOptional = false;
};

/// How an attribute is passed as a plain value.
struct PlainForm {
  std::string type;
  /// Makes the attribute from the value `$0`.
  std::string conversion = "$0";
  /// Whether the type has an empty value that can stand for a missing one.
  bool canBeEmpty = true;
};

struct Function {
  explicit Function(const Operator &op);

  std::string name, resultType, finish;
  SmallVector<Parameter> parameters;
};
} // namespace

/// Attributes with these fields get a plain struct of the same name.
static bool hasPlainStruct(const Record *def) {
  return def->isSubClassOf("HLO_RecordAttr");
}

static StringRef getStructName(const AttrDef &def) {
  return def.getCppClassName().drop_back(StringRef("Attr").size());
}

static PlainForm getPlainForm(const NamedAttribute &named) {
  Attribute attr = named.attr.getBaseAttr();
  StringRef storage = attr.getStorageType();
  if (llvm::is_contained({"padding", "replica_groups", "source_target_pairs"},
                         named.name))
    return {"hlo::Table", formatv("request.getTable(\"{0}\", $0)", named.name)};
  if (named.name == "precision_config")
    return {"ArrayRef<Precision>", "request.getArray<PrecisionAttr>($0)"};
  if (attr.getDefName() == "HLO_DenseInts")
    return {"ArrayRef<int64_t>", "$_builder.getI64TensorAttr($0)"};
  if (attr.getDefName() == "HLO_DenseFlags")
    return {"ArrayRef<bool>", "request.getFlags($0)"};
  if (hasPlainStruct(&attr.getDef())) {
    AttrDef def(&attr.getDef());
    std::string fields;
    for (const AttrOrTypeParameter &field : def.getParameters())
      fields += (", ($0)." + field.getName()).str();
    return {getStructName(def).str(),
            (storage + "::get($_builder.getContext()" + fields + ")").str(),
            /*canBeEmpty=*/false};
  }
  StringRef plain = attr.getReturnType();
  if (!attr.isConstBuildable() || plain == storage)
    return {storage.str()};
  plain = llvm::StringSwitch<StringRef>(plain)
              .Case("uint64_t", "int64_t")
              .Case("uint32_t", "int32_t")
              .Case("::llvm::APFloat", "double")
              .Default(plain);
  return {plain.str(), attr.getConstBuilderTemplate().str(),
          plain.contains("ArrayRef") || storage.ends_with("UnitAttr")};
}

static Parameter getParameter(const NamedAttribute &named) {
  PlainForm form = getPlainForm(named);
  std::string name = llvm::convertToCamelFromSnakeCase(named.name);
  bool isOptional = named.attr.isOptional() || named.attr.hasDefaultValue();
  bool isWrapped = isOptional && !form.canBeEmpty;
  FmtContext context;
  context.withBuilder("request.getBuilder()");
  std::string use = formatv(
      "request.addAttribute(\"{0}\", {1});", named.name,
      tgfmt(form.conversion, &context, isWrapped ? "*" + name : name).str());
  if (isOptional) {
    bool isList =
        StringRef(form.type).contains("ArrayRef") || form.type == "hlo::Table";
    use = "if (" + (isList ? "!" + name + ".empty()" : name) + ")\n    " + use;
  }
  return {isWrapped ? "std::optional<" + form.type + ">" : form.type, name, use,
          isOptional};
}

static Parameter getParameter(const NamedTypeConstraint &operand) {
  std::string name = llvm::convertToCamelFromSnakeCase(operand.name);
  FmtContext context;
  context.withSelf("type");
  return {operand.isVariadic() ? "const hlo::Handles &" : "hlo::Handle", name,
          formatv("request.addOperands({0}, \"{1}\",\n"
                  "      [](Type type) -> bool {{ return {2}; });",
                  name, operand.constraint.getSummary(),
                  tgfmt(operand.constraint.getConditionTemplate(), &context))};
}

/// The parameters are the builder if no operand is sure to give it, result
/// types that cannot be inferred, operands, attributes, regions, and last the
/// optional attributes.
Function::Function(const Operator &op)
    : name(op.getCppClassName().drop_back(StringRef("Op").size())) {
  auto operands = op.getOperands();
  const auto *single = llvm::find_if(
      operands, [](const NamedTypeConstraint &o) { return !o.isVariadic(); });
  std::string owner = "builder";
  if (single != operands.end())
    owner = llvm::convertToCamelFromSnakeCase(single->name) + ".getBuilder()";
  else
    parameters.push_back({"hlo::GraphBuilder &", owner, ""});

  bool isSingle = op.getNumResults() == 1 && !op.getResult(0).isVariadic();
  if (op.getNumResults() &&
      !op.getTrait("::mlir::InferTypeOpInterface::Trait") &&
      !op.getDef().getValueAsBit("builderInfers"))
    parameters.push_back(
        isSingle ? Parameter{"Type", "type", "request.setTypes(type);"}
                 : Parameter{"TypeRange", "types", "request.setTypes(types);"});
  else if (!op.getNumResults())
    finish = "request.setTypes({});\n  ";
  for (const NamedTypeConstraint &operand : operands)
    parameters.push_back(getParameter(operand));
  for (const NamedAttribute &attr : op.getAttributes())
    parameters.push_back(getParameter(attr));
  for (const NamedRegion &region : op.getRegions()) {
    std::string body = llvm::convertToCamelFromSnakeCase(region.name);
    // Few composites have regions.
    parameters.push_back(
        {region.isVariadic() ? "ArrayRef<hlo::Body>" : "hlo::Body", body,
         "request.addRegions(" + body + ");", name == "Composite"});
  }
  auto isOptional = [](const Parameter &p) { return p.isOptional; };
  SmallVector<Parameter> last = llvm::filter_to_vector(parameters, isOptional);
  llvm::erase_if(parameters, isOptional);
  parameters.append(last);
  parameters.front().use =
      formatv("hlo::OpRequest request({0}, \"{1}\");\n  {2}", owner,
              op.getOperationName(), parameters.front().use);
  resultType = isSingle ? "hlo::Handle" : "hlo::Handles";
  finish +=
      isSingle ? "return request.create()[0];" : "return request.create();";
}

static void emitSignature(raw_ostream &os, const Function &function,
                          bool withDefaults) {
  os << function.resultType << ' ' << function.name << '(';
  llvm::interleaveComma(function.parameters, os, [&](const Parameter &p) {
    os << p.type << ' ' << p.name
       << (withDefaults && p.isOptional ? " = {}" : "");
  });
  os << ')';
}

/// Calls `emit` for each op but terminators, which a region's callback implies.
static void forEachOp(const llvm::RecordKeeper &records,
                      function_ref<void(const Operator &)> emit) {
  for (const Record *def : hlo::getOwnRecords(records, "Op", "opDialect"))
    if (Operator op(def); !op.getTrait("::mlir::OpTrait::IsTerminator"))
      emit(op);
}

void hlo::emitBuilderDecls(const llvm::RecordKeeper &records, raw_ostream &os) {
  for (const Record *record : getOwnRecords(records, "AttrDef", "dialect")) {
    if (!hasPlainStruct(record))
      continue;
    AttrDef def(record);
    os << "/// " << def.getSummary() << ".\nstruct " << getStructName(def)
       << " {\n";
    for (const AttrOrTypeParameter &field : def.getParameters())
      os << "  " << field.getCppStorageType() << ' ' << field.getName()
         << " = {};\n";
    os << "};\n\nvoid forEachField(" << getStructName(def)
       << " &record, auto visit) {\n";
    for (const AttrOrTypeParameter &field : def.getParameters())
      os << formatv("  visit(\"{0}\", record.{1});\n",
                    llvm::convertToSnakeFromCamelCase(field.getName()),
                    field.getName());
    os << "}\n\n";
  }
  forEachOp(records, [&](const Operator &op) {
    os << "/// " << op.getSummary() << ": `" << op.getOperationName() << "`.\n";
    emitSignature(os, Function(op), /*withDefaults=*/true);
    os << ";\n\n";
  });
}

void hlo::emitBuilderDefs(const llvm::RecordKeeper &records, raw_ostream &os) {
  forEachOp(records, [&](const Operator &op) {
    Function function(op);
    emitSignature(os, function, /*withDefaults=*/false);
    os << " {\n";
    for (const Parameter &parameter : function.parameters)
      os << "  " << parameter.use << '\n';
    os << "  " << function.finish << "\n}\n\n";
  });
}

void hlo::emitBuilderBindings(const llvm::RecordKeeper &records,
                              raw_ostream &os) {
  forEachOp(records, [&](const Operator &op) {
    os << formatv("HLO_BUILDER(\"{0}\", {1}::builder::{2})\n",
                  op.getOperationName(), op.getDialectName(),
                  Function(op).name);
  });
}

static std::string getPythonName(StringRef name) {
  constexpr StringRef kKeywords[] = {"and", "if", "not", "or", "while"};
  std::string result = llvm::convertToSnakeFromCamelCase(name);
  std::ranges::replace_if(result, std::not_fn(llvm::isAlnum), '_');
  return llvm::is_contained(kKeywords, name) ? result + "_" : result;
}

static std::string getPythonType(StringRef type) {
  if (type.consume_front("std::optional<"))
    return getPythonType(type.drop_back());
  type.consume_front("::llvm::");
  if (type.consume_front("ArrayRef<"))
    return "Sequence[" + getPythonType(type.drop_back()) + "]";
  return llvm::StringSwitch<const char *>(type)
      .Case("hlo::Handle", "Handle")
      .Case("const hlo::Handles &", "Handle | Sequence[Handle]")
      .Case("hlo::Body", "Callable[..., Handle | Sequence[Handle]]")
      .Case("hlo::Table", "Sequence[Sequence[int]]")
      .Cases({"Type", "StringRef", "Precision"}, "str")
      .Case("TypeRange", "Sequence[str]")
      .Cases({"int64_t", "int32_t"}, "int")
      .Case("double", "float")
      .Case("bool", "bool")
      .Default(type.contains("enums::") && !type.ends_with("Attr") ? "str"
                                                                   : "Any");
}

void hlo::emitBuilderPython(const llvm::RecordKeeper &records,
                            raw_ostream &os) {
  os << R"("""A function for each op, to be called inside mlir_hlo.build. Generated by hlo-tblgen."""

from collections.abc import Callable, Sequence
from typing import Any

from ._native import Handle, build_op
)";
  forEachOp(records, [&](const Operator &op) {
    Function function(op);
    std::string arguments;
    os << "\n\ndef "
       << getPythonName(StringRef(op.getOperationName()).split('.').second)
       << "(\n";
    for (const Parameter &parameter : function.parameters) {
      if (parameter.type == "hlo::GraphBuilder &")
        continue;
      std::string name = getPythonName(parameter.name);
      os << "    " << name << ": " << getPythonType(parameter.type)
         << (parameter.isOptional ? " | None = None,\n" : ",\n");
      arguments += ", " + name;
    }
    os << formatv(
        ") -> {0}:\n    \"\"\"{1}.\"\"\"\n    return build_op(\"{2}\"{3})\n",
        function.resultType == "hlo::Handle" ? "Handle" : "Sequence[Handle]",
        op.getSummary(), op.getOperationName(), arguments);
  });
}
