// What the HLO dialects share: enumerations, interfaces, traits, and queries
// on types and ops that work for any of them.

#ifndef HLO_DIALECTS_HLO_BASE_H
#define HLO_DIALECTS_HLO_BASE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TensorEncoding.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/hlo/Enums.h.inc"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::hlo {
using namespace enums;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Sets of element types, and of what may stand in place of a ranked tensor.
namespace Kind {
enum : unsigned {
  Bool = 1 << 0,
  Signed = 1 << 1,
  Unsigned = 1 << 2,
  Float = 1 << 3,
  Complex = 1 << 4,
  Quantized = 1 << 5,
  PerAxis = 1 << 6,
  Index = 1 << 7,
  Unranked = 1 << 8,
  Token = 1 << 9,
  Tuple = 1 << 10,
  Buffer = 1 << 11,
};
} // namespace Kind

/// The kind of an element type, or 0 if HLO has no such type.
unsigned getKind(Type elementType);
/// Whether `type` is of one of `kinds` and, unless that is negative, of `rank`.
bool isValueOf(Type type, unsigned kinds, int rank = -1);
/// The same for a memref.
bool isBufferOf(Type type, unsigned kinds, int rank = -1);
bool isToken(Type type);

/// Whether two types can describe the same value: they may differ in how much
/// they know of its shape, and in scales and zero points.
bool areCompatible(Type lhs, Type rhs);
bool areCompatible(TypeRange lhs, TypeRange rhs);

/// The product of `sizes`; nothing if one is dynamic or it overflows.
std::optional<int64_t> countElements(ArrayRef<int64_t> sizes);
/// The bounds of a type's dimensions; empty if it has none.
ArrayRef<int64_t> getBounds(Type type);
/// A tensor type like `type`, bounds included, of another element type.
Type withElementType(Type type, Type elementType);

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

/// The integers or booleans of a dense or array attribute; none if it is null.
SmallVector<int64_t> getInts(Attribute list);
/// `values` as mhlo holds a list: a 1-D tensor of i64.
DenseIntElementsAttr getDenseList(MLIRContext *context,
                                  ArrayRef<int64_t> values);
/// Whether `attr` holds a modest number of signless integers of `width` bits.
bool isDenseList(Attribute attr, unsigned width);
/// Elements as they are, and a scalar as a 0-D tensor.
ElementsAttr toElements(Attribute value);

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// The result types that follow from a valid op's operands, attributes and
/// regions. What does not follow, such as a product's element type, is taken
/// from the present results. Fails silently if the op breaks a constraint.
FailureOr<SmallVector<Type>> inferResultTypes(Operation *op);

/// Computes the shape of each result of `op`, as a 1-D tensor of index, from
/// `operands`, which stand for its own. The caller loads the arith, shape and
/// tensor dialects.
LogicalResult reifyResultShapes(OpBuilder &builder, Operation *op,
                                ValueRange operands,
                                SmallVectorImpl<Value> &shapes);

/// How shared code makes a dialect's own types and attributes.
class HloDialectInterface : public DialectInterface::Base<HloDialectInterface> {
public:
  HloDialectInterface(Dialect *dialect) : Base(dialect) {}
  virtual Type getTokenType() const = 0;
  virtual Attribute getBoundsAttr(ArrayRef<int64_t> bounds) const = 0;
  virtual Attribute getListAttr(ArrayRef<int64_t> values) const = 0;
};

/// Lets the passes, through a dialect extension, give mhlo the patterns that
/// `canonicalize` applies.
class CanonicalizationInterface
    : public DialectInterface::Base<CanonicalizationInterface> {
public:
  CanonicalizationInterface(Dialect *dialect) : Base(dialect) {}
  virtual void populate(RewritePatternSet &patterns) const = 0;
};

/// What the generated code calls.
namespace detail {
/// An op that is yet to be created.
struct OpParts {
  MLIRContext *context;
  StringRef name;
  std::optional<Location> location;
  ValueRange operands;
  DictionaryAttr attributes;
  OpaqueProperties properties;
  RegionRange regions;
  Attribute (*readProperty)(MLIRContext *, OpaqueProperties, StringRef);
};

template <typename Op>
Attribute readProperty(MLIRContext *context, OpaqueProperties properties,
                       StringRef name) {
  if constexpr (Op::hasProperties())
    return Op::getInherentAttr(
               context, *properties.as<typename Op::Properties *>(), name)
        .value_or(Attribute());
  return {};
}

LogicalResult verifyOp(Operation *op);
LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &symbols);
LogicalResult inferTypes(const OpParts &parts, SmallVectorImpl<Type> &types);
LogicalResult inferComponents(const OpParts &parts,
                              SmallVectorImpl<ShapedTypeComponents> &shapes);
bool haveEqualShapes(Operation *op, Value lhs, Value rhs);
void getCallEffects(Operation *op, bool hasSideEffect,
                    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
LogicalResult verifyAccuracy(function_ref<InFlightDiagnostic()> emitError,
                             const APFloat &atol, const APFloat &rtol,
                             int64_t ulps, ResultAccuracyMode mode);
LogicalResult verifyBounds(function_ref<InFlightDiagnostic()> emitError,
                           ArrayRef<int64_t> shape, ArrayRef<int64_t> bounds);
} // namespace detail

namespace OpTrait {
/// Elementwise, except that operands are broadcast to the result's shape.
template <typename Op>
struct BroadcastingElementwise
    : mlir::OpTrait::TraitBase<Op, BroadcastingElementwise> {};

template <typename Op>
struct HasOpRules : mlir::OpTrait::TraitBase<Op, HasOpRules> {
  static LogicalResult verifyRegionTrait(Operation *op) {
    return detail::verifyOp(op);
  }
};

template <typename Op>
struct Inferred : mlir::OpTrait::TraitBase<Op, Inferred> {};

template <typename Op>
struct UsesSymbols : mlir::OpTrait::TraitBase<Op, UsesSymbols> {};

/// Ends the region of an HLO op.
template <typename Op>
struct IsReturn : mlir::OpTrait::TraitBase<Op, IsReturn> {};
} // namespace OpTrait

namespace TypeTrait {
template <typename T>
struct IsToken : mlir::TypeTrait::TraitBase<T, IsToken> {};

template <typename T>
struct IsFuture : mlir::TypeTrait::TraitBase<T, IsFuture> {};
} // namespace TypeTrait
} // namespace mlir::hlo

#include "dialects/hlo/AttrInterfaces.h.inc"
#include "dialects/hlo/OpInterfaces.h.inc"

#endif // HLO_DIALECTS_HLO_BASE_H
