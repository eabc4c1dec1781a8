// The vocabulary in which attributes and ops are described, for any dialect.

#ifndef HLO_DIALECTS_HLO_BASE_TD
#define HLO_DIALECTS_HLO_BASE_TD

include "dialects/hlo/Enums.td"
include "dialects/hlo/Interfaces.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

//===----------------------------------------------------------------------===//
// Kinds of values. An operand's constraint is a list of them.
//===----------------------------------------------------------------------===//

class HLO_Kind<string name, string element_, string alternative_ = ""> {
  string cpp = "::mlir::hlo::Kind::" # name;
  string element = element_;
  string alternative = alternative_;
}

def HLO_Unranked : HLO_Kind<"Unranked", "">;
def HLO_TokenKind : HLO_Kind<"Token", "", "token">;
def HLO_TupleKind : HLO_Kind<"Tuple", "", "tuple">;
def HLO_BufferKind : HLO_Kind<"Buffer", "", "memref">;

defvar booleans = [HLO_Kind<"Bool", "boolean">];
defvar signedInts = [HLO_Kind<"Signed", "signless integer">];
defvar unsignedInts = [HLO_Kind<"Unsigned", "unsigned integer">];
defvar floats = [HLO_Kind<"Float", "float">];
defvar complexes = [HLO_Kind<"Complex", "complex">];
defvar quantized = [HLO_Kind<"Quantized", "per-tensor quantized">];
defvar perAxis = [HLO_Kind<"PerAxis", "per-axis quantized">];
defvar indexes = [HLO_Kind<"Index", "index">];

defvar ints = signedInts # unsignedInts;
defvar bitwise = booleans # ints;
defvar extents = ints # indexes;
defvar reals = floats # quantized;
defvar inexact = floats # complexes # quantized;
defvar numbers = ints # inexact;
defvar elements = booleans # numbers;
defvar anyElements = elements # perAxis;
defvar tensorsOrTokens = anyElements # [HLO_TokenKind];
defvar anyValues = tensorsOrTokens # [HLO_TupleKind];

class HLO_Mask<list<HLO_Kind> kinds> {
  string cpp = !interleave(!foreach(k, kinds, k.cpp), " | ");
  string elements = !interleave(
      !filter(s, !foreach(k, kinds, k.element), !not(!empty(s))), ", ");
  string alternatives = !foldl("", kinds, text, k,
      !if(!empty(k.alternative), text, text # ", or " # k.alternative));
  bit unranked = !not(!empty(!filter(k, kinds, !eq(k, HLO_Unranked))));
}

// A value of the given kinds and, unless `rank` is negative, of that rank.
class HLO_Value<list<HLO_Kind> kinds, int rank = -1,
                HLO_Mask mask = HLO_Mask<kinds>>
    : Type<CPred<"::mlir::hlo::isValueOf($_self, " # mask.cpp # ", " # rank #
                 ")">,
           !cond(!ge(rank, 0) : rank # "-D ", mask.unranked : "",
                 true : "ranked ") #
               "tensor of " # mask.elements # " values" # mask.alternatives,
           !cond(!not(!empty(mask.alternatives)) : "::mlir::Type",
                 mask.unranked : "::mlir::TensorType",
                 true : "::mlir::RankedTensorType")>;

def HLO_Token : Type<CPred<"::mlir::hlo::isToken($_self)">, "token">;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

// Dense elements, few enough that a splat can be expanded.
class HLO_DenseAttr<string element, string text, string type>
    : Attr<CPred<"::mlir::hlo::isDenseList($_self, " # element # ")">, text> {
  let storageType = type;
  let returnType = type;
  let convertFromStorage = "$_self";
}
def HLO_DenseInts : HLO_DenseAttr<"64", "dense elements of i64",
                                  "::mlir::DenseIntElementsAttr">;
def HLO_DenseFlags : HLO_DenseAttr<"1", "dense elements of i1",
                                   "::mlir::DenseElementsAttr">;

def HLO_Layout : ConfinedAttr<IndexElementsAttr, [AttrConstraint<
    CPred<"::llvm::cast<::mlir::ElementsAttr>($_self).getShapedType()"
          ".getRank() == 1">, "of rank 1">]>;
def HLO_Layouts : TypedArrayAttrBase<HLO_Layout, "array of 1-D index tensors">;

// `#dialect<mnemonic CASE>`, or with `angled`, `#dialect.mnemonic<CASE>`.
class HLO_EnumAttr<Dialect dialect, HLO_Enum info, string mnemonic,
                   bit angled = false>
    : EnumAttr<dialect, info, mnemonic, [HLO_EnumCase]> {
  let cppNamespace = dialect.cppNamespace;
  let assemblyFormat = !if(angled, "`<` $value `>`", "$value");
  let extraClassDeclaration = [{
    unsigned getOrdinal() const { return static_cast<unsigned>(getValue()); }
  }];
}

// An attribute with the fields of `record`. It can be built from its namesake
// in another dialect.
class HLO_RecordAttr<Dialect dialect, string name, string mnemonic_,
                     HLO_Record record, list<Trait> traits = []>
    : AttrDef<dialect, name, traits # [record]> {
  let mnemonic = mnemonic_;
  let parameters = !dag(ins,
      !foreach(f, record.fields,
               !if(!isa<HLO_List>(f),
                   !cast<AttrOrTypeParameter>(ArrayRefParameter<"int64_t">),
                   AttrOrTypeParameter<f.type, "">)),
      !foreach(f, record.fields, f.name));
  let builders = [AttrBuilderWithInferredContext<
      !dag(ins, ["::mlir::hlo::" # record.cppInterfaceName], ["other"]),
      "return $_get(other.getContext(), " #
          !interleave(!foreach(f, record.fields, "other." # f.getter # "()"),
                      ", ") # ");">];
  let hasCustomAssemblyFormat = 1;
}

// A record of integers and lists, written `<some_field = [1, 2], ...>`. With
// `sparse`, fields that are zero or empty may be left out.
class HLO_StructAttr<Dialect dialect, string name, string mnemonic,
                     HLO_Record record, bit sparse = true>
    : HLO_RecordAttr<dialect, name, mnemonic, record> {
  defvar fields = record.fields;
  defvar keys = "{" # !interleave(!foreach(f, fields, "\"" # f.name # "\""),
                                  ", ") # "}";
  defvar names = !interleave(!foreach(f, fields, f.name), ", ");
  let extraClassDefinition =
      "::mlir::Attribute $cppClass::parse(::mlir::AsmParser &parser, "
      "::mlir::Type) {\n" #
      !interleave(!foreach(f, fields,
          !if(!isa<HLO_List>(f), "::llvm::SmallVector<int64_t> ", "int64_t ") #
          f.name # "{};\n"), "") #
      "if (::mlir::hlo::parseStruct(parser, " # keys # ", {" #
      !interleave(!foreach(f, fields, "&" # f.name), ", ") # "}, " # sparse #
      ")) return {};\n"
      "return get(parser.getContext(), " # names # ");\n}\n"
      "void $cppClass::print(::mlir::AsmPrinter &printer) const {\n"
      "::mlir::hlo::printStruct(printer, " # keys # ", {" #
      !interleave(!foreach(f, fields, f.getter # "()"), ", ") # "}, " # sparse #
      ");\n}\n";
}

//===----------------------------------------------------------------------===//
// Traits
//===----------------------------------------------------------------------===//

class HLO_Trait<string name, code declaration = [{}], code definition = [{}]>
    : NativeOpTrait<name, [], declaration, definition> {
  let cppNamespace = "::mlir::hlo::OpTrait";
}

class HLO_TypeTrait<string name> : NativeTypeTrait<name> {
  let cppNamespace = "::mlir::hlo::TypeTrait";
}

def HLO_BroadcastingElementwise : HLO_Trait<"BroadcastingElementwise">;

// Hands verification and shape queries to the op's rule (see Rules.h).
def HLO_HasOpRules : TraitList<[
  DeclareOpInterfaceMethods<InferShapedTypeOpInterface,
      ["inferReturnTypeComponents", "reifyReturnTypeShapes"]>,
  HLO_Trait<"HasOpRules", [{}], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypeComponents(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueShapeRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::ShapedTypeComponents> &shapes) {
      return ::mlir::hlo::detail::inferComponents(
          {context, getOperationName(), location, operands.getValues(),
           attributes, properties, regions,
           ::mlir::hlo::detail::readProperty<$cppClass>}, shapes);
    }
    ::llvm::LogicalResult $cppClass::reifyReturnTypeShapes(
        ::mlir::OpBuilder &builder, ::mlir::ValueRange operands,
        ::llvm::SmallVectorImpl<::mlir::Value> &shapes) {
      return ::mlir::hlo::reifyResultShapes(builder, *this, operands, shapes);
    }
  }]>]>;

// The op's rule gives whole result types, so builders need none.
def HLO_Inferred : TraitList<[
  DeclareOpInterfaceMethods<InferTypeOpInterface, ["refineReturnTypes"]>,
  HLO_Trait<"Inferred", [{
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs) {
      return ::mlir::hlo::areCompatible(lhs, rhs);
    }
  }], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return ::mlir::hlo::detail::inferTypes(
          {context, getOperationName(), location, operands, attributes,
           properties, regions, ::mlir::hlo::detail::readProperty<$cppClass>},
          types);
    }
    // The rule compares the written types, and says better what is wrong.
    ::llvm::LogicalResult $cppClass::refineReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location>,
        ::mlir::ValueRange, ::mlir::DictionaryAttr, ::mlir::OpaqueProperties,
        ::mlir::RegionRange, ::llvm::SmallVectorImpl<::mlir::Type> &) {
      return ::mlir::success();
    }
  }]>]>;

// The op names functions, which its rule checks.
def HLO_UsesSymbols : TraitList<[
  DeclareOpInterfaceMethods<SymbolUserOpInterface>,
  HLO_Trait<"UsesSymbols", [{}], [{
    ::llvm::LogicalResult
    $cppClass::verifySymbolUses(::mlir::SymbolTableCollection &symbols) {
      return ::mlir::hlo::detail::verifySymbolUses(*this, symbols);
    }
  }]>]>;

#endif // HLO_DIALECTS_HLO_BASE_TD
