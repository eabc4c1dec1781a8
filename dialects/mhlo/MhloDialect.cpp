#include "dialects/hlo/Assembly.h"
#include "dialects/hlo/Dialect.h"
#include "dialects/mhlo/MhloOps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::mhlo;

#include "dialects/mhlo/MhloDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/mhlo/MhloAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/mhlo/MhloTypes.cpp.inc"

void MhloDialect::initialize() {
  hlo::loadShapeDialects(getContext());
  registerMhloDialectOperations(this);
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/mhlo/MhloAttrs.cpp.inc"
      >();
  addTypes<TokenType, FutureType, AsyncBundleType>();
  addInterfaces<hlo::InlinerInterface,
                DialectInterfaceFor<TokenType, TypeExtensionsAttr,
                                    /*denseLists=*/true>>();
}

Operation *MhloDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return materialize<ConstantOp>(builder, value, type, loc);
}

void MhloDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  if (auto *source = const_cast<MhloDialect *>(this)
                         ->getRegisteredInterface<CanonicalizationInterface>())
    source->populate(patterns);
}

//===----------------------------------------------------------------------===//
// Syntax of attributes
//===----------------------------------------------------------------------===//

static constexpr StringRef raggedKeys[] = {
    "dotDimensionNumbers", "lhsRaggedDimensions", "rhsGroupDimensions"};

Attribute RaggedDotDimensionNumbersAttr::parse(AsmParser &parser, Type) {
  Attribute dot;
  SmallVector<int64_t> ragged, group;
  if (parseStruct(parser, raggedKeys, {&dot, &ragged, &group}, /*sparse=*/true))
    return {};
  if (auto dims = dyn_cast_if_present<DotDimensionNumbersAttr>(dot))
    return get(parser.getContext(), dims, ragged, group);
  parser.emitError(parser.getNameLoc(),
                   "expected dot_dimension_numbers = #mhlo.dot<...>");
  return {};
}

void RaggedDotDimensionNumbersAttr::print(AsmPrinter &printer) const {
  printStruct(printer, raggedKeys,
              {Attribute(getDotDimensionNumbers()), getLhsRaggedDimensions(),
               getRhsGroupDimensions()},
              /*sparse=*/true);
}

static constexpr StringRef aliasKeys[] = {"tupleIndices", "resultIndex",
                                          "mustAlias"};

Attribute ArgResultAliasAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> argument, result;
  bool must = false;
  if (parseStruct(parser, aliasKeys, {&argument, &result, &must},
                  /*sparse=*/true))
    return {};
  if (!result.empty())
    return get(parser.getContext(), argument, result.front(),
               ArrayRef(result).drop_front(), must);
  parser.emitError(parser.getNameLoc(), "result_index cannot be empty");
  return {};
}

void ArgResultAliasAttr::print(AsmPrinter &printer) const {
  SmallVector<int64_t> result = {getResultIndex()};
  llvm::append_range(result, getResultTupleIndices());
  printStruct(printer, aliasKeys,
              {getArgTupleIndices(), ArrayRef(result), getIsMustAlias()},
              /*sparse=*/true);
}

//===----------------------------------------------------------------------===//
// Attributes of functions and modules
//===----------------------------------------------------------------------===//

/// What `index` and then `path`, through tuples, lead to; null if to nothing.
static Type followPath(TypeRange types, int64_t index, ArrayRef<int64_t> path) {
  if (index < 0 || index >= int64_t(types.size()))
    return {};
  return followTuples(types[index], path);
}

static LogicalResult verifyAlias(FunctionOpInterface function, unsigned index,
                                 ArgResultAliasAttr alias) {
  Type argument = followPath(function.getArgumentTypes(), index,
                             alias.getArgTupleIndices());
  Type result = followPath(function.getResultTypes(), alias.getResultIndex(),
                           alias.getResultTupleIndices());
  if (!argument || !result)
    return function.emitOpError()
           << "has " << alias << " on argument " << index << ", but no such "
           << (argument ? "result" : "part of the argument");
  if (!areCompatible(argument, result))
    return function.emitOpError() << "cannot alias an argument of " << argument
                                  << " with a result of " << result;
  return success();
}

static LogicalResult verifyReplication(FunctionOpInterface function,
                                       unsigned index, Attribute attr) {
  Type type = function.getArgumentTypes()[index];
  SmallVector<Type> leaves;
  TupleType::get(type.getContext(), type).getFlattenedTypes(leaves);
  auto flags = dyn_cast<ArrayAttr>(attr);
  if (flags && (flags.size() <= 1 || flags.size() == leaves.size()))
    return success();
  return function.emitOpError()
         << "needs one replication flag, or one for each of the "
         << leaves.size() << " tensors of argument " << index << ", but has "
         << attr;
}

LogicalResult MhloDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned index,
                                                    NamedAttribute attr) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return success();
  if (auto alias = dyn_cast<ArgResultAliasAttr>(attr.getValue()))
    return verifyAlias(function, index, alias);
  if (attr.getName() == "mhlo.parameter_replication")
    return verifyReplication(function, index, attr.getValue());
  return success();
}

/// Checks the module attributes that describe the arguments of `main`.
static LogicalResult verifyParameters(ModuleOp module, NamedAttribute attr) {
  auto list = dyn_cast<ArrayAttr>(attr.getValue());
  auto main = module.lookupSymbol<FunctionOpInterface>("main");
  if (!list || !main)
    return module.emitOpError()
           << "needs a function @main, and an array in " << attr.getName();
  // A module is verified before its functions, which report this themselves.
  auto type = main->getAttrOfType<TypeAttr>("function_type");
  if (!type || !isa<FunctionType>(type.getValue()))
    return success();
  if (attr.getName() == "mhlo.spmd_parameters_sharding") {
    if (list.size() == main.getNumArguments())
      return success();
    return module.emitOpError() << "has " << list.size() << " shardings for "
                                << main.getNumArguments() << " arguments";
  }
  for (Attribute entry : list) {
    auto prefetch = dyn_cast<CrossProgramPrefetchAttr>(entry);
    if (!prefetch ||
        !followPath(main.getArgumentTypes(), prefetch.getParameter(),
                    prefetch.getIndices()))
      return module.emitOpError()
             << "prefetches " << entry << ", which is no argument of @main";
  }
  return success();
}

LogicalResult MhloDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  if (isa<ArgResultAliasAttr>(attr.getValue()) && !isa<FunctionOpInterface>(op))
    return op->emitOpError()
           << "is no function, so cannot have " << attr.getValue();
  auto module = dyn_cast<ModuleOp>(op);
  if (module && (attr.getName() == "mhlo.cross_program_prefetches" ||
                 attr.getName() == "mhlo.spmd_parameters_sharding"))
    return verifyParameters(module, attr);
  return success();
}
