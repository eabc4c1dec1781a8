// Into the disc_ral calling convention, and from it to calls of the runtime.

#include "dialects/disc_ral/DiscRalOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "passes/classic/buffer/EquivalentOps.h"
#include "passes/classic/buffer/Passes.h"
#include "passes/support/RuntimeCall.h"
#include "runtime/library/Context.h"

#include <map>

namespace mlir::hlo {
#define GEN_PASS_DEF_INJECTCONTEXTPASS
#define GEN_PASS_DEF_LOWERCONTEXTPASS
#include "passes/classic/buffer/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

static bool fitsInContext(Type type) {
  return isa<MemRefType>(getBufferType(type));
}

static void injectContext(func::FuncOp function) {
  Block &entry = function.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &entry);
  Type contextType = b.getType<disc_ral::ContextType>();
  unsigned inputs = entry.getNumArguments();
  Value context = entry.addArgument(contextType, function.getLoc());
  for (BlockArgument argument : entry.getArguments().drop_back()) {
    Value input = disc_ral::RecvInputOp::create(
        b, getBufferType(argument.getType()), context,
        arith::ConstantIndexOp::create(b, argument.getArgNumber()));
    if (isa<TensorType>(argument.getType()))
      input = viewBuffer(b, input);
    argument.replaceAllUsesWith(input);
  }
  entry.eraseArguments(0, inputs);

  for (auto exit : function.getOps<func::ReturnOp>()) {
    b.setInsertionPoint(exit);
    for (OpOperand &result : exit->getOpOperands()) {
      Value output = result.get();
      if (isa<TensorType>(output.getType()))
        output = bufferization::ToBufferOp::create(
            b, getBufferType(output.getType()), output, /*read_only=*/true);
      disc_ral::SendOutputOp::create(
          b, context,
          arith::ConstantIndexOp::create(b, result.getOperandNumber()), output);
    }
    exit->setOperands({});
  }
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(b.getFunctionType(contextType, {}));
}

namespace {
struct InjectContext final : hlo::impl::InjectContextPassBase<InjectContext> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto function = module.lookupSymbol<func::FuncOp>(entryFuncName);
    if (!function || function.isExternal()) {
      emitError(module.getLoc())
          << "the module defines no function '" << entryFuncName
          << "'; name the entry with entry-func-name";
      return signalPassFailure();
    }
    // Any other function could not stay valid.
    if (llvm::all_of(function.getArgumentTypes(), fitsInContext) &&
        llvm::all_of(function.getResultTypes(), fitsInContext) &&
        SymbolTable::symbolKnownUseEmpty(function, module))
      injectContext(function);
  }
};

/// Moves tensors in and out of a context, as integers or complex numbers.
class ContextAccess {
public:
  ContextAccess(ImplicitLocOpBuilder &b, SymbolTable &symbols, Value context)
      : b(b), symbols(symbols), context(context) {}

  static bool canStore(Type element) {
    if (auto complex = dyn_cast<ComplexType>(element))
      return isa<Float32Type, Float64Type>(complex.getElementType());
    return getKind(element) &
           (Kind::Bool | Kind::Signed | Kind::Unsigned | Kind::Float);
  }

  LogicalResult store(hlo_role role, OpFoldResult index, Value tensor) {
    SmallVector<Value> sizes;
    for (Value size :
         getValueOrCreateConstantIndexOp(b, b.getLoc(), getSizes(b, tensor)))
      sizes.push_back(b.createOrFold<arith::IndexCastOp>(b.getI64Type(), size));
    Type element = getElementTypeOrSelf(tensor);
    RuntimeCall call = start(role, index);
    call.addInput(tensor::FromElementsOp::create(
        b, RankedTensorType::get(sizes.size(), b.getI64Type()), sizes));
    call.addInput(convertElements(b, bitcast(tensor, getBits(element)),
                                  getStorage(element)));
    return call.emit("hlo_context_store_" + getSuffix(element), symbols);
  }

  FailureOr<Value> load(hlo_role role, OpFoldResult index, ShapedType type) {
    SmallVector<OpFoldResult> sizes =
        getAsIndexOpFoldResult(b.getContext(), type.getShape());
    for (int64_t dim : llvm::seq(type.getRank())) {
      if (!type.isDynamicDim(dim))
        continue;
      RuntimeCall call = start(role, index);
      call.addInteger(dim);
      auto size = call.emit("hlo_context_size", symbols, b.getI64Type());
      if (failed(size))
        return failure();
      sizes[dim] =
          arith::IndexCastOp::create(b, b.getIndexType(), size->front())
              .getResult();
    }
    Type element = type.getElementType();
    RuntimeCall call = start(role, index);
    call.addOutput(sizes, getStorage(element));
    auto stored = call.emit("hlo_context_load_" + getSuffix(element), symbols);
    if (failed(stored))
      return failure();
    return bitcast(convertElements(b, stored->front(), getBits(element)),
                   element);
  }

private:
  RuntimeCall start(hlo_role role, OpFoldResult index) {
    RuntimeCall call(b);
    call.addArgument(context);
    call.addInteger(role);
    call.addInteger(index);
    return call;
  }

  Type getBits(Type element) {
    return isa<ComplexType>(element)
               ? element
               : b.getIntegerType(element.getIntOrFloatBitWidth());
  }
  Type getStorage(Type element) {
    return element.isIntOrFloat() && element.getIntOrFloatBitWidth() < 8
               ? b.getI8Type()
               : getBits(element);
  }
  std::string getSuffix(Type element) {
    auto complex = dyn_cast<ComplexType>(element);
    Type part = complex ? complex.getElementType() : getStorage(element);
    return (complex ? "c" : "i") + std::to_string(part.getIntOrFloatBitWidth());
  }
  Value bitcast(Value tensor, Type element) {
    Type type = withElementType(tensor.getType(), element);
    return type == tensor.getType()
               ? tensor
               : mhlo::BitcastConvertOp::create(b, type, tensor);
  }

  ImplicitLocOpBuilder &b;
  SymbolTable &symbols;
  Value context;
};

/// The types that a function and its callees receive and send, by position.
struct Signature {
  void collect(func::FuncOp function, SymbolTable &symbols) {
    if (!function || !visited.insert(function).second)
      return;
    function.walk([&](Operation *op) {
      APInt index;
      if (auto call = dyn_cast<func::CallOp>(op))
        collect(symbols.lookup<func::FuncOp>(call.getCallee()), symbols);
      else if (isa<disc_ral::RecvInputOp>(op) &&
               matchPattern(op->getOperand(1), m_ConstantInt(&index)))
        types[HLO_INPUT][index.getZExtValue()] =
            getTensorType(op->getResult(0));
      else if (isa<disc_ral::SendOutputOp>(op) &&
               matchPattern(op->getOperand(1), m_ConstantInt(&index)))
        types[HLO_OUTPUT][index.getZExtValue()] =
            getTensorType(op->getOperand(2));
    });
  }

  SmallVector<Type> get(hlo_role role) const {
    return llvm::to_vector_of<Type>(llvm::make_second_range(types[role]));
  }

  std::map<uint64_t, Type> types[2];
  DenseSet<Operation *> visited;
};
} // namespace

/// Gives the name of `function` to one on tensors that makes a context for it.
static LogicalResult wrapEntry(func::FuncOp function, SymbolTable &symbols) {
  Signature signature;
  signature.collect(function, symbols);
  for (hlo_role role : {HLO_INPUT, HLO_OUTPUT})
    for (auto [expected, entry] : llvm::enumerate(signature.types[role]))
      if (entry.first != expected)
        return function.emitError("cannot tell the type of ")
               << (role == HLO_INPUT ? "input " : "output ") << expected
               << ", since no op has that constant index";

  std::string name = function.getName().str();
  if (failed(symbols.renameToUnique(function, {})))
    return function.emitError("cannot be renamed");
  function.setPrivate();
  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  auto wrapper = func::FuncOp::create(
      b.getLoc(), name,
      b.getFunctionType(signature.get(HLO_INPUT), signature.get(HLO_OUTPUT)));
  symbols.insert(wrapper);
  b.setInsertionPointToStart(wrapper.addEntryBlock());

  RuntimeCall create(b), destroy(b);
  create.addInteger(wrapper.getNumArguments());
  create.addInteger(wrapper.getNumResults());
  auto created = create.emit("hlo_context_create", symbols, b.getI64Type());
  if (failed(created))
    return failure();
  ContextAccess access(b, symbols, created->front());
  for (auto [i, input] : llvm::enumerate(wrapper.getArguments()))
    if (failed(access.store(HLO_INPUT, b.getIndexAttr(i), input)))
      return failure();
  func::CallOp::create(b, function, *created);
  SmallVector<Value> outputs;
  for (auto [i, type] : llvm::enumerate(wrapper.getResultTypes())) {
    FailureOr<Value> output =
        access.load(HLO_OUTPUT, b.getIndexAttr(i), cast<ShapedType>(type));
    if (failed(output))
      return failure();
    outputs.push_back(*output);
  }
  destroy.addArgument(created->front());
  b.setInsertionPoint(func::ReturnOp::create(b, outputs));
  return destroy.emit("hlo_context_destroy", symbols);
}

static LogicalResult lowerContextOp(Operation *op, SymbolTable &symbols) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  ContextAccess access(b, symbols, op->getOperand(0));
  if (auto dispatch = dyn_cast<disc_ral::DispatchOp>(op)) {
    RuntimeCall call(b);
    for (Value operand : op->getOperands())
      call.addArgument(operand);
    if (!dispatch.getBackendConfig().empty())
      call.addString(dispatch.getBackendConfig());
    auto results =
        call.emit(dispatch.getCallTargetName(), symbols, op->getResultTypes());
    if (failed(results))
      return failure();
    op->replaceAllUsesWith(*results);
  } else if (isa<disc_ral::SendOutputOp>(op)) {
    if (failed(access.store(HLO_OUTPUT, op->getOperand(1),
                            viewBuffer(b, op->getOperand(2)))))
      return failure();
  } else {
    Value buffer = op->getResult(0);
    FailureOr<Value> input =
        access.load(HLO_INPUT, op->getOperand(1), getTensorType(buffer));
    if (failed(input))
      return failure();
    buffer.replaceAllUsesWith(
        bufferization::ToBufferOp::create(b, buffer.getType(), *input));
  }
  op->erase();
  return success();
}

namespace {
struct LowerContext final : hlo::impl::LowerContextPassBase<LowerContext> {
  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  static LogicalResult lower(ModuleOp module) {
    SmallVector<Operation *> ops;
    module.walk([&](Operation *op) {
      if (isa_and_present<disc_ral::DiscRalDialect>(op->getDialect()))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      if (isa<disc_ral::DispatchOp>(op))
        continue;
      Type type = op->getNumResults() ? op->getResult(0).getType()
                                      : op->getOperand(2).getType();
      if (!isa<MemRefType>(type) ||
          !ContextAccess::canStore(getElementTypeOrSelf(type)))
        return op->emitOpError("needs a ranked buffer of an HLO element type, "
                               "not ")
               << type;
    }

    Builder b(module);
    FunctionType entryType =
        b.getFunctionType(b.getType<disc_ral::ContextType>(), {});
    auto entries = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
          return function.isPublic() && function.getFunctionType() == entryType;
        });
    // A context is its address.
    AttrTypeReplacer replacer;
    replacer.addReplacement(
        [&](disc_ral::ContextType) -> Type { return b.getI64Type(); });
    replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
    SymbolTable symbols(module);
    for (func::FuncOp entry : entries)
      if (failed(wrapEntry(entry, symbols)))
        return failure();
    for (Operation *op : ops)
      if (failed(lowerContextOp(op, symbols)))
        return failure();
    return success();
  }
};
} // namespace
