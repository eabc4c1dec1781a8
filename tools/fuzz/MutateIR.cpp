// Mutations of IR that has not been verified.

#include "tools/fuzz/Fuzzer.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::fuzz;

// clang-format off
static constexpr const char *kElementTypes[] = {
    "i1", "i2", "i7", "i8", "ui8", "si8", "i32", "ui32", "i64", "ui64",
    "i128", "index", "f4E2M1FN", "f8E5M2", "f8E8M0FNU", "bf16", "tf32", "f32",
    "f64", "f80", "complex<f32>", "complex<f64>", "complex<i32>",
    "vector<2xf32>", "!stablehlo.token", "!quant.any<i8>",
    "!quant.uniform<i8:f32, 0.5>", "!quant.uniform<u4:bf16, 2.0:3>",
    "!quant.uniform<i8:f32:0, {0.5}>", "!quant.uniform<i8:f32:1, {1.0, 2.0}>"};

/// `T` stands for the type that is replaced.
static constexpr const char *kOtherTypes[] = {
    "none", "() -> T", "tuple<>", "tuple<T>", "tuple<T, tuple<T>>",
    "!stablehlo.token", "!mhlo.token", "!stablehlo.future<T>",
    "!mhlo.async_bundle<T>", "!mhlo.async_bundle<T, T>", "!vhlo.type<T>",
    "!disc_ral.context", "memref<*xf32>", "memref<4xf32, strided<[2]>, 1>"};

static constexpr const char *kAttributes[] = {
    "unit", "true", "false", "0", "-1", "1 : i32", "1 : i128", "1.0", "\"\"",
    "\"a.b\"", "@main", "@a::@b", "f32", "[]", "[[0]]", "[true]", "[@main]", "{}",
    "array<i64>", "array<i64: 0>", "array<i32: 1, 1>", "array<i1: true>",
    "dense<> : tensor<0xi64>", "dense<0> : tensor<i64>",
    "dense<1> : tensor<2xi64>", "dense<0> : tensor<2x2xi64>",
    "dense<0> : vector<1xi64>", "dense<0> : tensor<4294967296xi64>",
    "dense<0> : tensor<4294967296x4294967296xindex>",
    "[dense<0> : tensor<1xindex>]", "dense<true> : tensor<2xi1>",
    "dense<\"a\"> : tensor<1x!stablehlo.token>",
    "dense_resource<a> : tensor<1xi64>", "dense_resource<a> : tensor<*xi64>",
    "sparse<[[0]], [1]> : tensor<2xi64>", "affine_map<(i) -> (i)>"};
// clang-format on

namespace {
class Mutator {
public:
  Mutator(ModuleOp module, Random &random)
      : module(module), context(module.getContext()), random(random) {
    module.walk([&](Operation *op) {
      llvm::append_range(values, op->getResults());
      for (Region &region : op->getRegions())
        for (Block &block : region)
          llvm::append_range(values, block.getArguments());
      if (op == module)
        return;
      // An op inside a function is the likelier to be ours.
      bool isOwn = op->getName().getDialectNamespace() != "func";
      ops.append(isOwn ? 20 : 1, op);
    });
  }

  void run() {
    if (ops.empty())
      return;
    Operation *op = random.pick(ops);
    switch (random.below(10)) {
    case 0:
    case 1:
    case 2:
      changeTypes();
      break;
    case 3:
    case 4:
    case 5:
      changeAttribute(op);
      break;
    case 6:
    case 7:
      changeOperands(op);
      break;
    case 8:
      changeRegion(op);
      break;
    default:
      rebuild(op);
    }
    // A function whose type is wrong would hide the ops in it from verifiers.
    module.walk([&](func::FuncOp function) {
      if (!function->getAttr("function_type") || !function->getNumRegions() ||
          function.isExternal() || random.oneIn(20))
        return;
      Block &body = function.front();
      function.setFunctionType(FunctionType::get(
          context, body.getArgumentTypes(),
          body.empty() ? TypeRange() : TypeRange(body.back().getOperands())));
    });
  }

private:
  template <typename T>
  void edit(SmallVectorImpl<T> &list, T fresh) {
    size_t kind = list.empty() ? 0 : random.below(9);
    if (kind < 2)
      list.insert(list.begin() + random.below(list.size() + 1), fresh);
    else if (kind < 4)
      list.erase(list.begin() + random.below(list.size()));
    else if (kind == 4)
      list.clear();
    else if (kind == 5)
      std::reverse(list.begin(), list.end());
    else
      list[random.below(list.size())] = fresh;
  }

  Type pickType() {
    return values.empty() ? NoneType::get(context)
                          : random.pick(values).getType();
  }

  /// As text, so that MLIR refuses what is no type.
  std::string describeChanged(Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    std::string element = llvm::formatv("{0}", getElementTypeOrSelf(type));
    if (random.oneIn(12)) {
      std::string text;
      for (char c : StringRef(random.pick(kOtherTypes)))
        text += c == 'T' ? llvm::formatv("{0}", type).str() : std::string(1, c);
      return text;
    }
    std::string kind =
        isa<BaseMemRefType>(type) != random.oneIn(30) ? "memref<" : "tensor<";
    SmallVector<int64_t> shape;
    if (shaped && shaped.hasRank())
      llvm::append_range(shape, shaped.getShape());
    if (random.oneIn(3))
      element = random.pick(kElementTypes);
    else
      edit(shape, random.integer());
    if (random.oneIn(shaped ? 30 : 2))
      return element;
    if (random.oneIn(20))
      return kind + "*x" + element + ">";
    SmallVector<std::string> bounds;
    for (int64_t size : shape) {
      kind += (size < 0 ? "?" : std::to_string(size)) + "x";
      bounds.push_back(size < 0 ? std::to_string(random.integer()) : "?");
    }
    if (random.oneIn(8))
      element += ", #stablehlo.bounds<" + llvm::join(bounds, ", ") + ">";
    return kind + element + ">";
  }

  Type changeType(Type type) {
    Type changed = parseType(describeChanged(type), context);
    return changed ? changed : pickType();
  }

  /// Changes the type of one value, or of all that have it.
  void changeTypes() {
    if (values.empty())
      return;
    Value chosen = random.pick(values);
    Type old = chosen.getType(), changed = changeType(old);
    bool changesAll = random.oneIn(2);
    for (Value value : values)
      if (value == chosen || (changesAll && value.getType() == old))
        value.setType(changed);
  }

  Attribute changeValue(Attribute old) {
    if (!old || random.oneIn(6))
      return parseAttribute(random.pick(kAttributes), context);
    if (auto array = dyn_cast<DenseI64ArrayAttr>(old)) {
      SmallVector<int64_t> list(array.asArrayRef());
      edit(list, random.integer());
      return DenseI64ArrayAttr::get(context, list);
    }
    if (auto dense = dyn_cast<DenseIntElementsAttr>(old);
        dense && dense.getElementType().isInteger(64) && random.oneIn(2)) {
      SmallVector<int64_t> list(random.below(5));
      for (int64_t &entry : list)
        entry = random.integer();
      return Builder(context).getI64TensorAttr(list);
    }
    std::string text = llvm::formatv("{0}", old);
    Attribute changed =
        parseAttribute(mutateTokens(text, text, random), context);
    return changed ? changed : old;
  }

  void changeAttribute(Operation *op) {
    SmallVector<StringAttr> names(op->getName().getAttributeNames());
    for (NamedAttribute attribute : op->getAttrs())
      names.append(3, attribute.getName());
    if (names.empty())
      return changeTypes();
    StringAttr name = random.pick(names);
    Attribute value = changeValue(op->getAttr(name));
    if (value && !random.oneIn(10))
      op->setAttr(name, value);
    else
      op->removeAttr(name);
  }

  /// A constant for rules that look at an operand's value.
  Value makeConstant(Operation *user, Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    auto isShort = [](int64_t size) { return size >= 0 && size < 8; };
    if (!tensor || !tensor.getElementType().isInteger() ||
        tensor.getRank() > 2 || !llvm::all_of(tensor.getShape(), isShort))
      return {};
    SmallVector<APInt> elements;
    for (int64_t i = 0; i < tensor.getNumElements(); ++i)
      elements.push_back(APInt(64, random.integer())
                             .sextOrTrunc(tensor.getElementTypeBitWidth()));
    OpBuilder builder(user);
    NamedAttribute value("value", DenseElementsAttr::get(tensor, elements));
    return builder
        .create(user->getLoc(), builder.getStringAttr("stablehlo.constant"), {},
                type, value)
        ->getResult(0);
  }

  /// A new argument or constant, or any value, be it defined later or
  /// elsewhere.
  Value makeOperand(Operation *user) {
    if (!values.empty() && random.oneIn(3))
      return random.pick(values);
    Type type = random.oneIn(3) ? changeType(pickType()) : pickType();
    if (Value constant = random.oneIn(2) ? makeConstant(user, type) : Value())
      return constant;
    return user->getBlock()->addArgument(type, user->getLoc());
  }

  void changeOperands(Operation *op) {
    SmallVector<Value> operands(op->getOperands());
    edit(operands, makeOperand(op));
    int32_t growth = operands.size() - op->getNumOperands();
    op->setOperands(operands);
    StringRef name = "operandSegmentSizes";
    if (auto old = op->getAttrOfType<DenseI32ArrayAttr>(name);
        old && !old.empty()) {
      SmallVector<int32_t> sizes(old.asArrayRef());
      int32_t &size = sizes[random.below(sizes.size())];
      size = uint32_t(size) + growth;
      op->setAttr(name, DenseI32ArrayAttr::get(context, sizes));
    }
  }

  /// Takes `value` out of every list of operands.
  static void dropUses(Value value) {
    while (!value.use_empty()) {
      OpOperand &use = *value.use_begin();
      use.getOwner()->eraseOperand(use.getOperandNumber());
    }
  }

  static void erase(Operation *op) {
    op->walk([](Operation *nested) {
      llvm::for_each(nested->getResults(), dropUses);
      for (Region &region : nested->getRegions())
        for (Block &block : region)
          llvm::for_each(block.getArguments(), dropUses);
    });
    op->erase();
  }

  /// Changes the block that holds `op`.
  void changeRegion(Operation *op) {
    Block *block = op->getBlock();
    switch (random.below(6)) {
    case 0:
      return erase(op);
    case 1:
      return (void)block->splitBlock(op);
    case 2:
      return (void)OpBuilder(op).clone(*op);
    case 3:
      return op->moveBefore(block, block->begin());
    case 4:
      return (void)block->addArgument(pickType(), op->getLoc());
    default:
      if (block->args_empty())
        return;
      BlockArgument argument = random.pick(block->getArguments());
      dropUses(argument);
      block->eraseArgument(argument.getArgNumber());
    }
  }

  /// One of this project's ops, often the namesake of `old` in another dialect.
  OperationName pickName(OperationName old) {
    StringRef dialect = random.pick(kOwnDialects);
    if (auto namesake = RegisteredOperationName::lookup(
            (dialect + "." + old.stripDialect()).str(), context))
      return *namesake;
    SmallVector<RegisteredOperationName> names = llvm::filter_to_vector(
        context->getRegisteredOperations(), [&](RegisteredOperationName name) {
          return name.getStringRef().starts_with((dialect + ".").str());
        });
    return random.pick(names);
  }

  /// Changes what an op cannot change in place: its name, results or regions.
  void rebuild(Operation *op) {
    OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                         op->getResultTypes(), op->getAttrs());
    unsigned numRegions = op->getNumRegions(), numKept = numRegions;
    switch (random.below(6)) {
    case 0:
    case 1:
      state.name = pickName(state.name);
      break;
    case 2:
      numRegions = random.below(numRegions + 2);
      numKept = random.below(std::min(numRegions, numKept) + 1);
      break;
    default:
      edit(state.types, pickType());
    }
    for (unsigned i = 0; i < numRegions; ++i) {
      Region *region = state.addRegion();
      if (i < numKept)
        region->takeBody(op->getRegion(i));
      else if (random.oneIn(2))
        region->emplaceBlock();
    }
    Operation *changed = OpBuilder(op).create(state);
    for (auto [from, to] : llvm::zip(op->getResults(), changed->getResults()))
      from.replaceAllUsesWith(to);
    erase(op);
  }

  ModuleOp module;
  MLIRContext *context;
  Random &random;
  SmallVector<Operation *> ops;
  SmallVector<Value> values;
};
} // namespace

void fuzz::mutateIR(ModuleOp module, Random &random) {
  Mutator(module, random).run();
}
