// The syntax of sdy's attributes.

#include "dialects/sdy/SdyOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::sdy;
using Delimiter = AsmParser::Delimiter;

//===----------------------------------------------------------------------===//
// Shardings
//===----------------------------------------------------------------------===//

/// `@name` or `mesh<[...]>`
static ParseResult parseMeshOrRef(AsmParser &parser, Attribute &result) {
  if (succeeded(parser.parseOptionalKeyword("mesh")))
    return success(bool(result = MeshAttr::parse(parser, Type())));
  FlatSymbolRefAttr name;
  if (parser.parseAttribute(name))
    return failure();
  result = name;
  return success();
}

static void printMeshOrRef(AsmPrinter &printer, Attribute meshOrRef) {
  if (auto mesh = dyn_cast<MeshAttr>(meshOrRef))
    mesh.print(printer << "mesh");
  else
    printer << meshOrRef;
}

static ParseResult parseAxis(AsmParser &parser,
                             SmallVector<AxisRefAttr> &axes) {
  return parser.parseCustomAttributeWithFallback(axes.emplace_back());
}

/// `, replicated={"a"}, unreduced={"b"}`, either or both of which may be absent
static ParseResult parseAxisSets(AsmParser &parser,
                                 SmallVector<AxisRefAttr> &replicated,
                                 SmallVector<AxisRefAttr> &unreduced) {
  while (succeeded(parser.parseOptionalComma())) {
    bool isReplicated = succeeded(parser.parseOptionalKeyword("replicated"));
    if ((!isReplicated && parser.parseKeyword("unreduced")) ||
        parser.parseEqual() ||
        parser.parseCommaSeparatedList(Delimiter::Braces, [&] {
          return parseAxis(parser, isReplicated ? replicated : unreduced);
        }))
      return failure();
  }
  return success();
}

static void printAxisSets(AsmPrinter &printer, ArrayRef<AxisRefAttr> replicated,
                          ArrayRef<AxisRefAttr> unreduced) {
  for (auto [name, axes] :
       {std::pair("replicated", replicated), {"unreduced", unreduced}}) {
    if (axes.empty())
      continue;
    printer << ", " << name << "={";
    printer.printStrippedAttrOrType(axes);
    printer << '}';
  }
}

/// `{"a", "b", ?}p1`
Attribute DimensionShardingAttr::parse(AsmParser &parser, Type) {
  SmallVector<AxisRefAttr> axes;
  bool isClosed = true;
  if (parser.parseCommaSeparatedList(Delimiter::Braces, [&]() -> ParseResult {
        if (parser.parseOptionalQuestion())
          return parseAxis(parser, axes);
        isClosed = false;
        return success();
      }))
    return {};

  std::optional<int64_t> priority;
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (succeeded(parser.parseOptionalKeyword(&word)) &&
      (!word.consume_front("p") || word.getAsInteger(10, priority.emplace()))) {
    parser.emitError(loc, "expected a priority, such as p0");
    return {};
  }
  return get(parser.getContext(), axes, isClosed, priority);
}

void DimensionShardingAttr::print(AsmPrinter &printer) const {
  printer << '{';
  printer.printStrippedAttrOrType(getAxes());
  if (!getIsClosed())
    printer << (getAxes().empty() ? "?" : ", ?");
  printer << '}';
  if (getPriority())
    printer << 'p' << *getPriority();
}

//===----------------------------------------------------------------------===//
// Sharding rules
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kFactorKinds[] = {
    "reduction", "need_replication", "permutation", "blocked_propagation"};

/// Factors are named i, j, ..., z, z_1, z_2, ...
static constexpr int64_t kFactorZ = 'z' - 'i';

static void printFactor(AsmPrinter &printer, int64_t factor) {
  if (factor <= kFactorZ)
    printer << char('i' + factor);
  else
    printer << "z_" << factor - kFactorZ;
}

/// Parses one word, which is the names of one or more factors.
static ParseResult parseFactors(AsmParser &parser,
                                SmallVector<int64_t> &factors) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (parser.parseKeyword(&word))
    return failure();
  while (!word.empty()) {
    uint32_t number = 0;
    char letter = word.front();
    word = word.drop_front();
    if (letter < 'i' || letter > 'z' ||
        (letter == 'z' && word.consume_front("_") &&
         word.consumeInteger(10, number)))
      return parser.emitError(loc, "expected factors: i to z, then z_1, z_2");
    factors.push_back(letter - 'i' + int64_t(number));
  }
  return success();
}

/// `([i, jk], [])`
static ParseResult parseMappings(AsmParser &parser,
                                 SmallVector<ArrayAttr> &tensors) {
  Builder &builder = parser.getBuilder();
  return parser.parseCommaSeparatedList(Delimiter::Paren, [&] {
    SmallVector<Attribute> dimensions;
    ParseResult result = parser.parseCommaSeparatedList(Delimiter::Square, [&] {
      SmallVector<int64_t> factors;
      ParseResult result = parseFactors(parser, factors);
      dimensions.push_back(builder.getDenseI64ArrayAttr(factors));
      return result;
    });
    tensors.push_back(builder.getArrayAttr(dimensions));
    return result;
  });
}

static void printMappings(AsmPrinter &printer, ArrayRef<ArrayAttr> tensors) {
  printer << '(';
  llvm::interleaveComma(tensors, printer, [&](ArrayAttr dimensions) {
    printer << '[';
    llvm::interleaveComma(dimensions, printer, [&](Attribute factors) {
      for (int64_t factor : cast<DenseI64ArrayAttr>(factors).asArrayRef())
        printFactor(printer, factor);
    });
    printer << ']';
  });
  printer << ')';
}

Attribute OpShardingRuleAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<ArrayAttr> operands, results;
  SmallVector<int64_t> sizes;
  auto parseSize = [&]() -> ParseResult {
    SmallVector<int64_t> factor;
    if (parseFactors(parser, factor) || parser.parseEqual())
      return failure();
    if (factor != SmallVector<int64_t>{int64_t(sizes.size())})
      return parser.emitError(loc, "expected the factors' sizes in order");
    return parser.parseInteger(sizes.emplace_back());
  };
  if (parser.parseLess() || parseMappings(parser, operands) ||
      parser.parseArrow() || parseMappings(parser, results) ||
      parser.parseCommaSeparatedList(Delimiter::OptionalBraces, parseSize))
    return {};

  SmallVector<DenseI64ArrayAttr> kinds;
  for (StringRef kind : kFactorKinds) {
    SmallVector<int64_t> factors;
    if (succeeded(parser.parseOptionalKeyword(kind)) &&
        (parser.parseEqual() ||
         parser.parseCommaSeparatedList(
             Delimiter::Braces, [&] { return parseFactors(parser, factors); })))
      return {};
    kinds.push_back(parser.getBuilder().getDenseI64ArrayAttr(factors));
  }
  bool isCustom = succeeded(parser.parseOptionalComma());
  if ((isCustom && parser.parseKeyword("custom")) || parser.parseGreater())
    return {};
  return parser.getChecked<OpShardingRuleAttr>(
      loc, parser.getContext(), ArrayRef(sizes), ArrayRef(operands),
      ArrayRef(results), ArrayRef(kinds), isCustom);
}

void OpShardingRuleAttr::print(AsmPrinter &printer) const {
  printMappings(printer << '<', getOperandMappings());
  printMappings(printer << "->", getResultMappings());
  for (auto [factor, size] : llvm::enumerate(getFactorSizes())) {
    printFactor(printer << (factor ? ", " : " {"), factor);
    printer << '=' << size;
  }
  printer << (getFactorSizes().empty() ? "" : "}");
  for (auto [kind, factors] : llvm::zip(kFactorKinds, getFactorKinds())) {
    if (factors.empty())
      continue;
    printer << ' ' << kind << "={";
    llvm::interleaveComma(factors.asArrayRef(), printer, [&](int64_t factor) {
      printFactor(printer, factor);
    });
    printer << '}';
  }
  printer << (getIsCustomRule() ? ", custom>" : ">");
}

LogicalResult OpShardingRuleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> sizes,
    ArrayRef<ArrayAttr> operands, ArrayRef<ArrayAttr> results,
    ArrayRef<DenseI64ArrayAttr> kinds, bool) {
  SmallVector<Attribute> lists(kinds);
  for (ArrayAttr dimensions : llvm::concat<const ArrayAttr>(operands, results))
    llvm::append_range(lists, dimensions);
  for (Attribute list : lists) {
    auto factors = dyn_cast<DenseI64ArrayAttr>(list);
    if (!factors)
      return emitError() << "expected a list of factors, not " << list;
    for (int64_t factor : factors.asArrayRef())
      if (uint64_t(factor) >= sizes.size())
        return emitError() << "uses factor number " << factor
                           << ", but gives the size of " << sizes.size();
  }
  return success();
}

#define GET_ATTRDEF_CLASSES
#include "dialects/sdy/SdyAttrs.cpp.inc"

void SdyDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/sdy/SdyAttrs.cpp.inc"
      >();
}

LogicalResult AxisRefAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  StringRef name, int64_t preSize,
                                  int64_t size) {
  if ((preSize > 0 && size > 0) || (preSize == 0 && size == 0))
    return success();
  return emitError() << "a part of the axis \"" << name
                     << "\" needs positive sizes, but has (" << preSize << ")"
                     << size;
}
