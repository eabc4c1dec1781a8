#include "plugins/pjrt/Interface.h"

#include "dialects/stablehlo/StablehloOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "plugins/pjrt/ShardingPropagation.h"
#include "plugins/pjrt/Shards.h"

namespace mlir::hlo::pjrt {
/// `mode` is "default", "auto", or a layout such as "{0,1}".
static Status applyLayoutMode(ArrayType &type, StringRef mode) {
  if (mode == "default" || mode == "auto")
    return {};
  // What follows a colon is the tiles and the bit width of packed elements.
  auto [order, details] = mode.trim("{}").split(':');
  if (details.contains("T("))
    return createArgumentError("the layout ", mode,
                               " has tiles, which are not supported");
  Dimensions minorToMajor;
  for (StringRef dim : llvm::split(order, ','))
    if (!order.empty() &&
        dim.trim().getAsInteger(10, minorToMajor.emplace_back()))
      return createArgumentError("cannot parse the layout '", mode, "'");
  return type.setLayout(minorToMajor);
}

static Status appendValue(ValueList &values, const CompiledProgram &program,
                          ShardGrid grid, DictionaryAttr attributes) {
  Type type = grid.shardType;
  auto getString = [&](StringRef name, StringRef defaultValue) {
    auto value = attributes ? attributes.getAs<StringAttr>(name) : nullptr;
    return value ? value.getValue() : defaultValue;
  };
  std::optional<ArrayType> arrayType = ArrayType::create(type);
  if (!arrayType)
    return createArgumentError(
        type, " is neither a token nor a tensor of a static shape");
  StringRef kind = getString("mhlo.memory_kind", kMemoryKinds[0]);
  Memory *memory = program.getDevice().findMemory(kind);
  if (!memory)
    return createArgumentError("there is no memory of kind '", kind, "'");
  Status status =
      applyLayoutMode(*arrayType, getString("mhlo.layout_mode", "default"));
  if (status)
    values.append(std::move(*arrayType), *memory, std::move(grid),
                  program.devices.size());
  return status;
}

LogicalResult readInterface(func::FuncOp main, CompiledProgram &program) {
  auto read = [&](ValueList &values, StringRef noun, Type type,
                  sdy::TensorShardingAttr sharding,
                  DictionaryAttr attributes) -> LogicalResult {
    FailureOr<ShardGrid> grid =
        computeShardGrid(main, sharding, type, program.devices.size());
    if (failed(grid))
      return failure();
    if (Status status = appendValue(values, program, *grid, attributes);
        !status)
      return main.emitError()
             << noun << " " << values.size() << ": " << status.error().message;
    return success();
  };
  for (auto [index, type] : llvm::enumerate(main.getArgumentTypes()))
    if (failed(read(program.parameters, "parameter", type,
                    main.getArgAttrOfType<sdy::TensorShardingAttr>(
                        index, "sdy.sharding"),
                    main.getArgAttrDict(index))))
      return failure();
  SmallVector<sdy::TensorShardingAttr> shardings(main.getNumResults());
  if (program.devices.size() > 1)
    shardings = propagateShardings(main);
  for (auto [index, type] : llvm::enumerate(main.getResultTypes()))
    if (failed(read(program.results, "result", type, shardings[index],
                    main.getResultAttrDict(index))))
      return failure();
  return success();
}

static Dimensions getMajorToMinor(const ArrayType &type) {
  return Dimensions(llvm::reverse(type.minorToMajor));
}

static Type getStorageType(Type logicalType, const ArrayType &type) {
  return type.isRowMajor()
             ? logicalType
             : cast<ShapedType>(logicalType).clone(type.getStorageShape());
}

static void adaptArguments(func::FuncOp main, const ValueList &parameters) {
  Block &body = main.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(main.getLoc(), &body);
  SmallVector<DictionaryAttr> attributes;
  for (const auto &[index, type, grid] :
       llvm::enumerate(parameters.types, parameters.grids)) {
    // The index of a result changes, so only the donation is kept.
    NamedAttrList donation;
    if (main.getArgAttr(index, "tf.aliasing_output") ||
        main.getArgAttr(index, "jax.buffer_donor"))
      donation.set("jax.buffer_donor", b.getBoolAttr(true));
    SmallVector<Value> shards(llvm::product_of(grid.shardCounts));
    for (Value &shard : shards) {
      shard = body.addArgument(getStorageType(grid.shardType, type),
                               body.getArgument(index).getLoc());
      attributes.push_back(donation.getDictionary(b.getContext()));
      if (!type.isRowMajor())
        shard = stablehlo::TransposeOp::create(
            b, grid.shardType, shard,
            invertPermutationVector(getMajorToMinor(type)));
    }
    body.getArgument(index).replaceAllUsesWith(joinShards(b, shards, grid));
  }
  body.eraseArguments(0, parameters.size());
  main.setFunctionType(
      b.getFunctionType(body.getArgumentTypes(), main.getResultTypes()));
  main.setAllArgAttrs(attributes);
}

static void adaptResults(func::FuncOp main, const ValueList &results) {
  Operation *terminator = main.front().getTerminator();
  ImplicitLocOpBuilder b(terminator->getLoc(), terminator);
  SmallVector<Value> shards;
  for (auto [index, partition] : results.shards) {
    const ShardGrid &grid = results.grids[index];
    const ArrayType &type = results.types[index];
    Value shard = createBlockSlice(b, terminator->getOperand(index),
                                   grid.shardType, grid.getPosition(partition));
    if (!type.isRowMajor())
      shard = stablehlo::TransposeOp::create(
          b, getStorageType(grid.shardType, type), shard,
          getMajorToMinor(type));
    shards.push_back(shard);
  }
  terminator->setOperands(shards);
  main.removeResAttrsAttr();
  main.setFunctionType(b.getFunctionType(main.getArgumentTypes(),
                                         terminator->getOperandTypes()));
}

void adaptSignature(func::FuncOp main, const CompiledProgram &program) {
  auto isPlain = [](const ValueList &values) {
    return values.shards.size() == values.size() &&
           llvm::all_of(values.types, std::mem_fn(&ArrayType::isRowMajor));
  };
  if (isPlain(program.parameters) && isPlain(program.results))
    return;
  adaptArguments(main, program.parameters);
  adaptResults(main, program.results);
}
} // namespace mlir::hlo::pjrt
