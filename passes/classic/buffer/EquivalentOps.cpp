#include "passes/classic/buffer/EquivalentOps.h"

#include "dialects/hlo/Buffers.h"
#include "dialects/lmhlo/LmhloOps.h"
#include "dialects/lmhlo_gpu/LmhloGpuOps.h"
#include "dialects/mhlo/MhloOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::hlo;

using Refusal = std::optional<StringRef>;

RankedTensorType hlo::getTensorType(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return RankedTensorType::get(type.getShape(), type.getElementType());
}

Type hlo::getBufferType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor || !MemRefType::isValidElementType(tensor.getElementType()) ||
      (tensor.hasRank() && cast<RankedTensorType>(tensor).getEncoding()))
    return type;
  return bufferization::getMemRefTypeWithStaticIdentityLayout(tensor);
}

Value hlo::viewBuffer(ImplicitLocOpBuilder &b, Value buffer) {
  return bufferization::ToTensorOp::create(
      b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
      /*restrict=*/true);
}

bool hlo::isBufferComputation(Operation *op) {
  return isa_and_present<lmhlo::LmhloDialect, lmhlo_gpu::LmhloGpuDialect>(
             op->getDialect()) &&
         !isa<lmhlo::CaseOp, lmhlo::FusionOp, lmhlo::TerminatorOp,
              lmhlo::WhileOp>(op);
}

std::optional<RegisteredOperationName>
hlo::findBufferEquivalent(Operation *op) {
  StringRef name = op->getName().stripDialect();
  name = StringSwitch<StringRef>(name)
             .Case("dot_general", "dot")
             .Case("dynamic_update_slice", "dynamic-update-slice")
             .Case("reduce_scatter", "all_reduce_scatter")
             .Default(name);
  return RegisteredOperationName::lookup(("lmhlo." + name).str(),
                                         op->getContext());
}

static std::optional<RegisteredOperationName>
findTensorEquivalent(Operation *op) {
  StringRef name = op->getName().stripDialect();
  // Run in order, an asynchronous op is finished as soon as it starts.
  if (isa<lmhlo_gpu::LmhloGpuDialect>(op->getDialect()))
    name.consume_back("_start");
  name = StringSwitch<StringRef>(name)
             .Case("dot", "dot_general")
             .Case("dynamic-update-slice", "dynamic_update_slice")
             .Case("all_reduce_scatter", "reduce_scatter")
             .Case("dynamic_bitcast", "dynamic_reshape")
             .Default(name);
  return RegisteredOperationName::lookup(("mhlo." + name).str(),
                                         op->getContext());
}

OperationState hlo::getEquivalentState(Operation *op, OperationName name) {
  OperationState state(op->getLoc(), name);
  for (StringAttr attribute : name.getAttributeNames())
    if (Attribute value = op->getAttr(attribute))
      state.addAttribute(attribute, value);
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    state.attributes.set(attribute.getName(), attribute.getValue());
  // The two dialects name some attributes of collectives differently.
  for (auto [x, y] : {std::pair("channel_id", "channel_handle"),
                      std::pair("all_gather_dimension", "all_gather_dim")})
    for (auto [from, to] : {std::pair(x, y), std::pair(y, x)})
      if (Attribute value = op->getAttr(from);
          value && llvm::is_contained(name.getAttributeNames(), to))
        state.attributes.set(to, value);
  if (!name.hasTrait<mlir::OpTrait::ZeroRegions>())
    for (unsigned i = 0; i < op->getNumRegions(); ++i)
      state.addRegion();
  return state;
}

/// Fills `to` with the code of `from`, which works on tensors already or takes
/// 0-D buffers and writes the last `outputs` of them.
static Refusal convertRegion(ImplicitLocOpBuilder &b, Region &from, Region &to,
                             unsigned outputs,
                             DenseMap<Value, Value> contents) {
  if (!llvm::any_of(from.getArgumentTypes(), llvm::IsaPred<MemRefType>)) {
    IRMapping mapping;
    from.cloneInto(&to, mapping);
    return std::nullopt;
  }

  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&to);
  for (Value buffer : from.getArguments().drop_back(outputs))
    contents[buffer] = body->addArgument(getTensorType(buffer), b.getLoc());
  auto read = [&](Value buffer) -> Value {
    if (Value tensor = contents.lookup(buffer))
      return tensor;
    // Nothing was written, so any value will do.
    return tensor::EmptyOp::create(b, getTensorType(buffer), ValueRange());
  };
  auto write = [&](Value tensor, Value buffer) { contents[buffer] = tensor; };

  for (Operation &op : from.front().without_terminator()) {
    auto isOwnScalar = [&](Value buffer) {
      return buffer.getParentRegion() == &from &&
             getTensorType(buffer).hasStaticShape();
    };
    if (isa<memref::AllocOp, memref::AllocaOp>(op) &&
        isOwnScalar(op.getResult(0)))
      continue;
    if (isa<memref::DeallocOp>(op))
      continue;
    if (!(isBufferComputation(&op) || isa<memref::CopyOp>(op)) ||
        !llvm::all_of(getWrittenBuffers(&op), isOwnScalar))
      return "its region may hold only lmhlo ops that write its own buffers";
    if (Refusal refusal = emitTensorEquivalent(b, &op, {read, write}))
      return refusal;
  }
  mhlo::ReturnOp::create(
      b, llvm::map_to_vector(from.getArguments().take_back(outputs), read));
  return std::nullopt;
}

/// `tensor` in the type of `buffer`, which holds as many elements.
static Value fitTo(ImplicitLocOpBuilder &b, Value tensor, Value buffer) {
  RankedTensorType type = getTensorType(buffer);
  if (tensor.getType() == type)
    return tensor;
  if (tensor::CastOp::areCastCompatible(tensor.getType(), type))
    return tensor::CastOp::create(b, type, tensor);
  auto given = cast<ShapedType>(tensor.getType());
  if (given.hasStaticShape() && type.hasStaticShape() &&
      given.getNumElements() == type.getNumElements() &&
      given.getElementType() == type.getElementType())
    return mhlo::ReshapeOp::create(b, type, tensor);
  return nullptr;
}

static Refusal emitNamesake(ImplicitLocOpBuilder &b, Operation *op,
                            OperationName name, Memory memory) {
  SmallVector<Value> inputs = getReadBuffers(op);
  SmallVector<Value> outputs = getWrittenBuffers(op);
  OperationState state = getEquivalentState(op, name);
  state.addOperands(llvm::map_to_vector(inputs, memory.read));
  state.addTypes(llvm::map_to_vector(
      outputs, [](Value buffer) -> Type { return getTensorType(buffer); }));
  if (isa<lmhlo::CustomCallOp>(op))
    state.regions.clear();
  // On buffers, the parts of an all_to_all are joined where they were split.
  auto groups = op->getAttrOfType<DenseIntElementsAttr>("replica_groups");
  if (Attribute split = op->getAttr("split_dimension"); split && groups) {
    state.addAttribute("concat_dimension", split);
    state.addAttribute("split_count",
                       b.getI64IntegerAttr(groups.getType().getDimSize(1)));
  }

  // What the regions read from outside is read once, before the op.
  DenseMap<Value, Value> captured;
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (isa<MemRefType>(use->get().getType()) && !captured.contains(use->get()))
      captured[use->get()] = memory.read(use->get());
  });
  unsigned regionOutputs =
      isa<lmhlo::ReduceOp, lmhlo::ReduceWindowOp>(op) ? outputs.size() : 1;
  Operation *equivalent = b.create(state);
  for (auto [from, to] : llvm::zip(op->getRegions(), equivalent->getRegions()))
    if (Refusal refusal = convertRegion(b, from, to, regionOutputs, captured))
      return refusal;

  // lmhlo asks less of an output's shape than mhlo does of a result's.
  if (auto reduce = dyn_cast<mhlo::ReduceOp>(equivalent)) {
    SmallVector<int64_t> reduced = getInts(reduce.getDimensions()), shape;
    for (auto [dim, size] :
         llvm::enumerate(getTensorType(inputs[0]).getShape()))
      if (!llvm::is_contained(reduced, dim))
        shape.push_back(size);
    for (Value result : equivalent->getResults())
      result.setType(cast<ShapedType>(result.getType()).clone(shape));
  }
  if (failed(inferResultTypes(equivalent)))
    return "it breaks a constraint of the mhlo op of that name";
  for (auto [result, buffer] : llvm::zip(equivalent->getResults(), outputs)) {
    Value fitted = fitTo(b, result, buffer);
    if (!fitted)
      return "an output does not have the size of the result";
    memory.write(fitted, buffer);
  }
  return std::nullopt;
}

Refusal hlo::emitTensorEquivalent(ImplicitLocOpBuilder &b, Operation *op,
                                  Memory memory) {
  if (op->getName().stripDialect().ends_with("_done") &&
      isa<lmhlo_gpu::LmhloGpuDialect>(op->getDialect()))
    return std::nullopt;
  using namespace lmhlo;
  if (isa<AsyncDoneOp, AsyncStartOp, CommandBufferOp, InfeedOp, OutfeedOp,
          RecvDoneOp, RecvOp, SendDoneOp, SendOp>(op))
    return "it has a meaning only inside XLA's runtime";
  if (!llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return "it takes something other than ranked buffers";

  if (isa<lmhlo::CopyOp, memref::CopyOp>(op)) {
    Value copy = fitTo(b, memory.read(op->getOperand(0)), op->getOperand(1));
    if (!copy)
      return "its buffers differ in size";
    memory.write(copy, op->getOperand(1));
    return std::nullopt;
  }
  if (auto update = dyn_cast<lmhlo::RngGetAndUpdateStateOp>(op)) {
    Value buffer = op->getOperand(0);
    RankedTensorType type = getTensorType(buffer);
    if (!type.hasStaticShape() || type.getNumElements() != 1)
      return "its state must be one number";
    Value delta = mhlo::ConstantOp::create(
        b, DenseElementsAttr::get(type, APInt(64, update.getDelta())));
    memory.write(mhlo::AddOp::create(b, memory.read(buffer), delta), buffer);
    return std::nullopt;
  }

  if (isa<lmhlo_gpu::LmhloGpuDialect>(op->getDialect()) &&
      !op->getName().stripDialect().ends_with("_start"))
    return emitLibraryEquivalent(b, op, memory);
  std::optional<RegisteredOperationName> name = findTensorEquivalent(op);
  if (!name)
    return "it has no mhlo namesake";
  return emitNamesake(b, op, *name, memory);
}
