// An op's rule is one function that checks its constraints and infers its
// result types. It sees types and integer lists, so it serves every dialect.
// Labels such as C3 are those of the StableHLO specification.

#ifndef HLO_DIALECTS_HLO_RULES_RULES_H
#define HLO_DIALECTS_HLO_RULES_RULES_H

#include "dialects/hlo/Base.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::hlo::rules {
using Ints = SmallVector<int64_t>;
constexpr int64_t dynamic = ShapedType::kDynamic;

/// What a type knows of a dimension. Only a dynamic size has a bound.
struct Extent {
  Extent(int64_t size = dynamic, int64_t bound = dynamic)
      : size(size), bound(bound) {}
  bool isStatic() const { return size != dynamic; }
  /// The largest size that it can have, or `dynamic`.
  int64_t getLimit() const { return isStatic() ? size : bound; }
  /// The same kind of extent as this, with another limit.
  Extent withLimit(int64_t limit) const {
    return isStatic() ? Extent(limit) : Extent(dynamic, limit);
  }

  int64_t size, bound;
};
using Shape = SmallVector<Extent>;

Shape getShape(Type rankedType);
inline Type getElement(Type type) {
  return cast<ShapedType>(type).getElementType();
}
inline bool isQuantized(Type type) {
  return isa<quant::QuantizedType>(getElement(type));
}
/// The tensor type of a memref's contents, and any other type as it is.
Type asValue(Type type);
/// Whether two sizes can be equal.
inline bool agree(int64_t lhs, int64_t rhs) {
  return lhs == rhs || lhs == dynamic || rhs == dynamic;
}
/// All that is known of a dimension that both describe; nothing if they clash.
std::optional<Extent> merge(Extent lhs, Extent rhs);

/// How a value reads in a message.
std::string describe(int64_t value);
std::string describe(StringRef text);
std::string describe(ArrayRef<int64_t> values);
std::string describe(Type type);
std::string describe(TypeRange types);
std::string describe(Attribute attr);

/// An op, or the parts from which one is about to be built.
class OpView {
public:
  OpView(Operation *op, bool silent);
  /// An op on buffers, seen as one from the contents of `inputs` to `outputs`.
  OpView(Operation *op, ValueRange inputs, ValueRange outputs);
  explicit OpView(const detail::OpParts &parts);

  /// False while the op is being built: it has no results yet, and its regions
  /// may be empty.
  bool exists() const { return op; }
  Operation *getOperation() const { return op; }
  MLIRContext *getContext() const { return name.getIdentifier().getContext(); }
  OperationName getName() const { return name; }
  bool isIn(StringRef dialect) const {
    return name.getDialectNamespace() == dialect;
  }

  bool isOnBuffers() const { return isIn("lmhlo") || isIn("lmhlo_gpu"); }

  RankedTensorType operand(unsigned index) const {
    return cast<RankedTensorType>(operands[index]);
  }
  RankedTensorType result(unsigned index = 0) const {
    return cast<RankedTensorType>(results[index]);
  }
  /// The integers of an operand, if it is a constant.
  std::optional<Ints> getConstant(unsigned index) const;

  Attribute getAttr(StringRef key) const;
  template <typename T>
  T get(StringRef key) const {
    return dyn_cast_if_present<T>(getAttr(key));
  }
  int64_t getInt(StringRef key, int64_t fallback = 0) const;
  /// A boolean or unit attribute; false if missing.
  bool getFlag(StringRef key) const;
  Ints getList(StringRef key) const { return getInts(getAttr(key)); }
  template <typename Enum>
  Enum getEnum(StringRef key) const {
    auto attr = get<EnumCase>(key);
    return static_cast<Enum>(attr ? attr.getOrdinal() : 0);
  }

  /// A tensor type, with bounds written as this op's types write them.
  RankedTensorType getTensor(ArrayRef<Extent> shape, Type element) const;
  Type getToken() const;

  /// Adds the type of the next result.
  LogicalResult infer(Type type) {
    inferred.push_back(type);
    return success();
  }
  LogicalResult infer(ArrayRef<Extent> shape, Type element) {
    return infer(getTensor(shape, element));
  }

  /// Compares the inferred types with the results. Only a rule that can infer
  /// no results at all has to ask for this.
  LogicalResult checkResults() const;

  /// Reports `message`, with the next value in place of each `{}`.
  template <typename... Values>
  LogicalResult fail(StringRef message, const Values &...values) const {
    return report(message, {describe(values)...});
  }

  SmallVector<Type> operands, results, inferred;
  RegionRange regions;

private:
  LogicalResult report(StringRef message, ArrayRef<std::string> values) const;

  Operation *op = nullptr;
  const detail::OpParts *parts = nullptr;
  OperationName name;
  std::optional<Location> location;
  ValueRange values;
};

/// A rule that infers nothing leaves the results as they are written.
using Rule = LogicalResult (*)(OpView &);

/// Rules by mnemonic, or where dialects differ by the op's full name.
class RuleTable {
public:
  /// For a rule that can also run before the op exists.
  void add(ArrayRef<StringRef> names, Rule rule);
  /// For a rule that needs the op's results.
  void addChecked(ArrayRef<StringRef> names, Rule rule);

  /// Applies the op's rule, or that of `namesake`, and compares what it infers
  /// with the results.
  LogicalResult apply(OpView &op, StringRef namesake = {}) const;

  static const RuleTable &get();

private:
  struct Entry {
    Rule rule;
    bool needsResults;
  };
  llvm::StringMap<Entry> entries;
};

void addCommunicationRules(RuleTable &table);
void addControlFlowRules(RuleTable &table);
void addConvolutionRules(RuleTable &table);
void addDotRules(RuleTable &table);
void addElementwiseRules(RuleTable &table);
void addIndexingRules(RuleTable &table);
void addNumericRules(RuleTable &table);
void addReductionRules(RuleTable &table);
void addShapeRules(RuleTable &table);

//===----------------------------------------------------------------------===//
// Checks that many rules make
//===----------------------------------------------------------------------===//

/// The most specific shape that all of `types` allow, in a type of `element`.
FailureOr<Type> mergeShapes(OpView &op, TypeRange types, Type element);

/// Checks that `types` agree in element type, but for scales and zero points.
LogicalResult checkSameElements(OpView &op, TypeRange types);

/// The element type of a result that follows `operand`: the result's own where
/// the two differ only in scales and zero points.
Type getElementLike(OpView &op, Type operand, unsigned result = 0);

/// Checks that `dims` are distinct, and lie from 0 up to `rank`.
LogicalResult checkDims(OpView &op, StringRef what, ArrayRef<int64_t> dims,
                        int64_t rank);
LogicalResult checkDim(OpView &op, StringRef what, int64_t dim, int64_t rank);

/// Reads a list attribute, which must have `size` entries.
FailureOr<Ints> getSizedList(OpView &op, StringRef key, int64_t size);

/// What a region takes and gives. A region on buffers, which ends in
/// `lmhlo.terminator`, gives its last `numResults` arguments.
struct Signature {
  SmallVector<Type> arguments, results;
};
FailureOr<Signature> getSignature(OpView &op, Region &region, StringRef what,
                                  size_t numResults);
LogicalResult checkSignature(OpView &op, Region &region, StringRef what,
                             TypeRange arguments, TypeRange results);

/// The types that a region which combines `inputs` accumulates in, each of
/// which may be wider than its input. Their shapes are parts of `allowedShape`.
FailureOr<SmallVector<Type>> checkReducer(OpView &op, Region &region,
                                          TypeRange inputs, TypeRange inits,
                                          ArrayRef<int64_t> allowedShape = {});

/// The shape that a 1-D operand gives the result, dynamic unless it is
/// constant.
FailureOr<Shape> getShapeOperand(OpView &op, unsigned index);

/// Checks that a 1-D operand has `size` entries.
LogicalResult checkListOperand(OpView &op, unsigned index, StringRef what,
                               int64_t size);

/// Sizes are computed in this, where they cannot overflow, and then narrowed.
using DoubleWidth = __int128;
FailureOr<int64_t> narrow(OpView &op, DoubleWidth size, int64_t dim);

/// How a window slides along one dimension.
struct Window {
  int64_t size, stride, low, high, baseDilation, dilation;
};
/// Reads the attributes of windows of the given `sizes`, and checks them.
FailureOr<SmallVector<Window>> getWindows(OpView &op, ArrayRef<int64_t> sizes,
                                          StringRef baseDilationKey,
                                          StringRef dilationKey);
/// How many places each window has in `base`.
FailureOr<Shape> countWindows(OpView &op, ArrayRef<Extent> base,
                              ArrayRef<Window> windows);

/// Checks what products and convolutions ask of precisions and quantization.
LogicalResult checkProductTypes(OpView &op);

int64_t getBitWidth(Type element);

/// The quantization of a type that has a scale for each position on an axis.
inline quant::UniformQuantizedPerAxisType getPerAxis(Type type) {
  return dyn_cast<quant::UniformQuantizedPerAxisType>(getElement(type));
}

/// The entries of `all` but those at `dims`.
template <typename T>
SmallVector<T> dropDims(const SmallVector<T> &all, ArrayRef<int64_t> dims) {
  SmallVector<T> kept;
  for (auto [dim, entry] : llvm::enumerate(all))
    if (!llvm::is_contained(dims, int64_t(dim)))
      kept.push_back(entry);
  return kept;
}

inline Ints concat(ArrayRef<int64_t> head, ArrayRef<int64_t> tail) {
  Ints all(head);
  llvm::append_range(all, tail);
  return all;
}

/// The 0-D tensor of a shaped type's elements.
inline Type getScalar(Type type) {
  return RankedTensorType::get({}, getElement(type));
}
} // namespace mlir::hlo::rules

#endif // HLO_DIALECTS_HLO_RULES_RULES_H
