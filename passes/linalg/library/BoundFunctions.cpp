// Custom calls that are bound to a function of an MLIR file.

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Parser/Parser.h"
#include "passes/linalg/library/CustomCalls.h"
#include "passes/linalg/library/Passes.h"
#include "passes/support/Limits.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::hlo {
#define GEN_PASS_DEF_BINDFUNCTIONSPASS
#include "passes/linalg/library/Passes.h.inc"
} // namespace mlir::hlo

using namespace mlir;
using namespace mlir::hlo;

//===----------------------------------------------------------------------===//
// Linking
//===----------------------------------------------------------------------===//

static OwningOpRef<ModuleOp> parseFunctionFile(StringRef path, Location loc) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(loc) << "custom-calls names the file '" << path
                   << "', which cannot be read: " << file.getError().message();
    return nullptr;
  }
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(text, ParserConfig(loc.getContext()), path);
  if (!module || failed(checkLimits(*module)))
    return nullptr;
  return module;
}

/// `roots`, and the symbols of `file` that they refer to.
static SetVector<Operation *> findReachable(SymbolTable &file,
                                            ArrayRef<Operation *> roots) {
  SetVector<Operation *> reachable(llvm::from_range, roots);
  for (size_t next = 0; next < reachable.size(); ++next) {
    Operation *symbol = reachable[next];
    if (symbol->hasTrait<mlir::OpTrait::SymbolTable>())
      continue;
    symbol->walk([&](Operation *op) {
      op->getAttrDictionary().walk<WalkOrder::PreOrder>(
          [&](SymbolRefAttr name) {
            if (Operation *used = file.lookup(name.getRootReference()))
              reachable.insert(used);
            return WalkResult::skip();
          });
    });
  }
  return reachable;
}

/// Moves `roots` and what they use from `source` to `program`, as private
/// symbols. A definition is renamed if its name is taken. A declaration names a
/// C function, so it must agree with the program's.
static LogicalResult linkSymbols(ModuleOp source, ArrayRef<Operation *> roots,
                                 SymbolTable &program) {
  SymbolTable file(source);
  SetVector<Operation *> symbols = findReachable(file, roots);
  SmallVector<Operation *> moved;
  for (Operation *symbol : symbols) {
    Operation *existing = program.lookup(SymbolTable::getSymbolName(symbol));
    auto declaration = dyn_cast<SymbolOpInterface>(symbol);
    if (existing && declaration && declaration.isDeclaration()) {
      if (OperationEquivalence::isEquivalentTo(
              existing, symbol, OperationEquivalence::IgnoreLocations))
        continue;
      InFlightDiagnostic error =
          emitError(symbol->getLoc())
          << "@" << declaration.getName() << " is declared here, but the "
          << "program has another symbol of that name; rename one of them";
      error.attachNote(existing->getLoc()) << "the program's symbol";
      return failure();
    }
    if (existing && failed(file.renameToUnique(symbol, {&program})))
      return emitError(symbol->getLoc())
             << "the program also has a symbol "
             << SymbolTable::getSymbolName(symbol) << "; rename one of them";
    moved.push_back(symbol);
  }
  for (Operation *symbol : moved) {
    if (isa<gpu::GPUModuleOp, gpu::BinaryOp>(symbol))
      program.getOp()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                               UnitAttr::get(source.getContext()));
    else
      SymbolTable::setSymbolVisibility(symbol,
                                       SymbolTable::Visibility::Private);
    symbol->remove();
    program.insert(symbol);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

/// `value`, a tensor or a memref, as one of `type`. Null if their shapes, or
/// their elements other than in signedness, conflict.
static Value castShaped(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<MemRefType>(value.getType()))
    return memref::CastOp::areCastCompatible(value.getType(), type)
               ? memref::CastOp::create(b, type, value)
               : Value();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !isa<RankedTensorType>(value.getType()))
    return nullptr;
  Type signless = tensor.getElementType();
  if (signless.isInteger())
    signless = b.getIntegerType(signless.getIntOrFloatBitWidth());
  value = makeSignless(b, value);
  if (!tensor::CastOp::areCastCompatible(value.getType(),
                                         tensor.clone(signless)))
    return nullptr;
  value = b.createOrFold<tensor::CastOp>(tensor.clone(signless), value);
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

/// A setting of the backend configuration as a scalar of `type`, or null.
static Value buildSetting(ImplicitLocOpBuilder &b, Attribute setting,
                          Type type) {
  if (auto number = dyn_cast<FloatAttr>(setting);
      number && isa<FloatType>(type))
    return arith::ConstantOp::create(
        b, b.getFloatAttr(type, number.getValueAsDouble()));
  auto integer = dyn_cast<IntegerAttr>(setting);
  if (!integer || !type.isSignlessIntOrIndex())
    return nullptr;
  int64_t value = getInteger(integer);
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (!llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
    return nullptr;
  return arith::ConstantOp::create(
      b, b.getIntegerAttr(type, APInt(64, value).sextOrTrunc(width)));
}

static Value getInputBuffer(ImplicitLocOpBuilder &b, mhlo::CustomCallOp call,
                            OpOperand &input) {
  Value tensor =
      makeSignless(b, transpose(b, input.get(),
                                getMemoryOrder(call.getOperandLayoutsAttr(),
                                               input.getOperandNumber(),
                                               input.get().getType())));
  auto type = cast<ShapedType>(tensor.getType());
  return bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor,
      /*read_only=*/true);
}

static LogicalResult callFunction(mhlo::CustomCallOp call, func::FuncOp callee,
                                  StringRef name) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  FailureOr<CallShapes> shapes = getCallShapes(b, call);
  if (failed(shapes))
    return failure();
  auto emitMismatch = [&] {
    InFlightDiagnostic error = emitTargetError(call);
    error.attachNote(callee.getLoc())
        << "its type is " << callee.getFunctionType();
    return std::move(error << "is bound to @" << name << ", which ");
  };
  auto text = dyn_cast_if_present<StringAttr>(call.getBackendConfigAttr());
  if (text && !text.empty())
    return emitMismatch() << "cannot take a backend_config that is a string; "
                             "use a dictionary of numbers";

  bool takesBuffers =
      llvm::any_of(callee.getArgumentTypes(), llvm::IsaPred<BaseMemRefType>);
  SmallVector<Value> arguments;
  SmallVector<std::string> roles;
  for (OpOperand *input : shapes->inputs) {
    arguments.push_back(takesBuffers ? getInputBuffer(b, call, *input)
                                     : input->get());
    roles.push_back(llvm::formatv("operand {0}", input->getOperandNumber()));
  }
  SmallVector<OpResult> results;
  SmallVector<Value> resultBuffers;
  for (OpResult result : call->getResults()) {
    unsigned index = result.getResultNumber();
    if (!isa<TensorType>(result.getType())) {
      result.replaceAllUsesWith(
          mhlo::CreateTokenOp::create(b, result.getType()));
      continue;
    }
    results.push_back(result);
    if (!takesBuffers)
      continue;
    Type element = getElementTypeOrSelf(result);
    resultBuffers.push_back(memref::AllocOp::create(
        b,
        applyPermutation(shapes->resultSizes[index],
                         getMemoryOrder(call.getResultLayoutsAttr(), index,
                                        result.getType())),
        element.isInteger() ? b.getIntegerType(element.getIntOrFloatBitWidth())
                            : element));
    arguments.push_back(resultBuffers.back());
    roles.push_back(llvm::formatv("result {0}", index));
  }

  ArrayRef<NamedAttribute> settings = getConfig(call).getValue();
  ArrayRef<Type> parameters = callee.getArgumentTypes();
  size_t expectedResults = takesBuffers ? 0 : results.size();
  if (parameters.size() != arguments.size() + settings.size())
    return emitMismatch() << "has " << parameters.size()
                          << " parameters, but needs "
                          << arguments.size() + settings.size() << ": "
                          << shapes->inputs.size() << " for operands, "
                          << resultBuffers.size() << " for results and "
                          << settings.size() << " for the backend_config";
  if (callee.getNumResults() != expectedResults)
    return emitMismatch() << "returns " << callee.getNumResults()
                          << " values, but a function on "
                          << (takesBuffers ? "memrefs" : "tensors")
                          << " must return " << expectedResults;
  for (auto [argument, type, role] : llvm::zip(arguments, parameters, roles)) {
    Type given = argument.getType();
    argument = castShaped(b, argument, type);
    if (!argument)
      return emitMismatch()
             << "takes " << type << " for " << role << ", not " << given;
  }
  for (NamedAttribute setting : settings) {
    Type type = parameters[arguments.size()];
    arguments.push_back(buildSetting(b, setting.getValue(), type));
    if (!arguments.back())
      return emitMismatch()
             << "takes " << type << " for the setting " << setting.getName()
             << ", not " << setting.getValue();
  }

  SmallVector<Value> values(
      func::CallOp::create(b, callee, arguments).getResults());
  for (auto [buffer, result] : llvm::zip(resultBuffers, results)) {
    Value tensor = bufferization::ToTensorOp::create(
        b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true, /*writable=*/true);
    values.push_back(transpose(
        b, tensor,
        invertPermutationVector(getMemoryOrder(call.getResultLayoutsAttr(),
                                               result.getResultNumber(),
                                               result.getType()))));
  }
  for (auto [value, result] : llvm::zip(values, results)) {
    Value replacement = castShaped(b, value, result.getType());
    if (!replacement)
      return emitMismatch()
             << "returns " << value.getType() << " for result "
             << result.getResultNumber() << ", not " << result.getType();
    result.replaceAllUsesWith(replacement);
  }
  call.erase();
  return success();
}

namespace {
struct FunctionBinding {
  StringRef target, function;
};

struct BindFunctions final : hlo::impl::BindFunctionsPassBase<BindFunctions> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<StringRef, SmallVector<FunctionBinding>> files;
    DenseSet<StringRef> targets;
    for (StringRef binding : bindings) {
      auto [names, path] = binding.split('@');
      auto [target, function] = names.rsplit(':');
      if (!targets.insert(target).second) {
        emitError(UnknownLoc::get(&getContext()))
            << "custom-calls binds the target '" << target << "' twice";
        return signalPassFailure();
      }
      if (isBoundToFile(binding))
        files[path].push_back({target, function.empty() ? target : function});
    }
    DenseMap<StringRef, SmallVector<mhlo::CustomCallOp>> calls;
    getOperation().walk([&](mhlo::CustomCallOp call) {
      calls[call.getCallTargetName()].push_back(call);
    });
    SymbolTable program(getOperation());
    for (const auto &[path, bound] : files)
      if (failed(bindFile(path, bound, calls, program)))
        return signalPassFailure();
  }

  LogicalResult
  bindFile(StringRef path, ArrayRef<FunctionBinding> bound,
           const DenseMap<StringRef, SmallVector<mhlo::CustomCallOp>> &calls,
           SymbolTable &program) {
    Location loc = UnknownLoc::get(&getContext());
    OwningOpRef<ModuleOp> file = parseFunctionFile(path, loc);
    if (!file)
      return failure();
    SmallVector<func::FuncOp> callees;
    SmallVector<Operation *> roots;
    for (const FunctionBinding &binding : bound) {
      auto callee = file->lookupSymbol<func::FuncOp>(binding.function);
      if (!callee || callee.isExternal()) {
        SmallVector<StringRef> names;
        for (auto function : file->getOps<func::FuncOp>())
          if (!function.isExternal())
            names.push_back(function.getName());
        return emitError(loc)
               << "custom-calls binds '" << binding.target << "' to @"
               << binding.function << ", but '" << path
               << "' defines no such func.func; it defines "
               << (names.empty() ? "none" : "@" + llvm::join(names, ", @"));
      }
      callees.push_back(callee);
      if (calls.contains(binding.target))
        roots.push_back(callee);
    }
    if (failed(linkSymbols(*file, roots, program)))
      return failure();
    for (auto [binding, callee] : llvm::zip(bound, callees))
      for (mhlo::CustomCallOp call : calls.lookup(binding.target))
        if (failed(callFunction(call, callee, binding.function)))
          return failure();
    return success();
  }
};
} // namespace
