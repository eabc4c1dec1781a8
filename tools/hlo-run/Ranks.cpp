#include "tools/hlo-run/Ranks.h"

#include "compiler/Values.h"
#include "dialects/hlo/Base.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/frontend/collectives/Grid.h"
#include "passes/frontend/partition/Passes.h"
#include "runtime/Runtime.h"
#include "runtime/collectives/World.h"
#include "tools/hlo-run/Inputs.h"
#include "tools/hlo-run/Outputs.h"

using namespace mlir;
using namespace mlir::hlo;
using llvm::Error;
using llvm::Expected;
namespace world = hlo_runtime::world;

static constexpr StringLiteral kRank = "{rank}";

bool hlo::hasSeveralRanks() { return world::getLaunchedCount() > 1; }

std::string hlo::expandRank(StringRef path) {
  SmallVector<StringRef> parts;
  path.split(parts, kRank);
  return llvm::join(parts, std::to_string(world::getLaunchedRank()));
}

Error hlo::fitToRanks(Compiler &compiler, ModuleOp module,
                      ArrayRef<std::string> entries) {
  bool needsPartitioning = false, hasCollective = false;
  module.walk([&](Operation *op) {
    needsPartitioning = needsPartitioning || isShardMap(op) ||
                        (hasSeveralRanks() && hasSplitSharding(op));
    hasCollective |= isCollective(op);
  });
  if (!needsPartitioning && !hasCollective && !hasSeveralRanks())
    return Error::success();

  FailureOr<Grid> grid;
  if (Error error = compiler.diagnose([&]() -> LogicalResult {
        if (needsPartitioning) {
          for (const std::string &entry : entries)
            if (auto function = module.lookupSymbol<func::FuncOp>(entry))
              function.setPublic();
          PassManager passes(module->getName());
          buildPartitionPipeline(passes);
          if (failed(passes.run(module)))
            return failure();
        }
        return grid = Grid::of(module);
      }))
    return error;

  // A program that states no counts has a replica on each rank.
  int ranks = world::getLaunchedCount();
  if (!module->hasAttr(kNumReplicas) && !module->hasAttr(kNumPartitions) &&
      grid->partitions == 1 && grid->replicas < ranks) {
    grid->replicas = ranks;
    module->setAttr(kNumReplicas, Builder(module).getI32IntegerAttr(ranks));
  }
  if (grid->size() != ranks)
    return makeError("the program needs ", grid->size(), " processes (",
                     grid->replicas, " replicas times ", grid->partitions,
                     " partitions), but has ", ranks,
                     "; start it with mpirun -n ", grid->size());
  return Error::success();
}

Shards::Shards(Operation *function, StringRef name) {
  auto entries = function ? function->getAttrOfType<ArrayAttr>(name) : nullptr;
  for (Attribute entry : entries ? entries.getValue() : ArrayRef<Attribute>()) {
    auto padded = dyn_cast<DictionaryAttr>(entry);
    auto table = dyn_cast_if_present<DenseIntElementsAttr>(
        padded ? padded.get("positions") : entry);
    layouts.push_back(
        {getInts(table), getInts(padded ? padded.get("shape") : nullptr)});
    if (table && !table.empty() && table.getType().getRank() == 2)
      partitions = table.getType().getDimSize(0);
  }
}

bool Shards::isSplit(size_t index, size_t dimensions) const {
  return index < layouts.size() && dimensions &&
         layouts[index].positions.size() == partitions * dimensions &&
         llvm::all_of(
             layouts[index].positions,
             [&](int64_t position) {
               return position >= 0 && position < partitions;
             });
}

ArrayRef<int64_t> Shards::getPosition(size_t index, size_t dimensions,
                                      int rank) const {
  return ArrayRef(layouts[index].positions)
      .slice(rank % partitions * dimensions, dimensions);
}

SmallVector<int64_t> Shards::getWholeShape(size_t index,
                                           ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> whole(shape);
  if (!isSplit(index, shape.size()))
    return whole;
  for (auto [entry, position] : llvm::enumerate(layouts[index].positions))
    if (size_t dim = entry % shape.size(); shape[dim] > 0)
      whole[dim] = std::max(whole[dim], (position + 1) * shape[dim]);
  for (auto [size, limit] : llvm::zip(whole, layouts[index].wholeShape))
    size = std::min(size, std::max<int64_t>(limit, 0));
  return whole;
}

/// Calls `visit` with each row of `shard` less its padding, and the same row of
/// `whole`.
static void forEachRow(const Array &shard, const Array &whole,
                       ArrayRef<int64_t> position,
                       function_ref<void(char *, char *, size_t)> visit) {
  if (!shard.getNumElements())
    return;
  size_t bytes = getElementBytes(shard.elementType);
  SmallVector<int64_t> strides = getRowMajorStrides(shard.shape);
  SmallVector<int64_t> wholeStrides = getRowMajorStrides(whole.shape);
  SmallVector<int64_t> corner = computeElementwiseMul(position, shard.shape);
  int64_t length = shard.shape.back();
  for (int64_t first = 0; first < shard.getNumElements(); first += length) {
    SmallVector<int64_t> index = delinearize(first, strides);
    for (auto [coordinate, start] : llvm::zip_equal(index, corner))
      coordinate += start;
    if (llvm::equal(index, whole.shape, std::less<>()))
      visit(shard.data.get() + first * bytes,
            whole.data.get() + linearize(index, wholeStrides) * bytes,
            std::min(length, whole.shape.back() - index.back()) * bytes);
  }
}

Error Shards::read(StringRef role, ArrayRef<std::string> sources,
                   ArrayRef<Type> types, bool areLiterals,
                   SmallVectorImpl<Array> &arrays) const {
  SmallVector<Type> expected(types);
  for (auto [index, source] : llvm::enumerate(sources))
    if (auto type = dyn_cast<RankedTensorType>(types[index]);
        type && !StringRef(source).contains(kRank))
      expected[index] = type.clone(getWholeShape(index, type.getShape()));
  if (Error error = readArrays(role, sources, expected, areLiterals, arrays))
    return error;

  for (auto [index, array] :
       llvm::enumerate(MutableArrayRef(arrays).take_back(sources.size()))) {
    if (StringRef(sources[index]).contains(kRank) ||
        !isSplit(index, array.shape.size()))
      continue;
    if (!array.fits(expected[index]))
      return makeError(role, " ", index, " is ", array.describe(),
                       ", but the whole array is ",
                       describeType(expected[index]),
                       "; for a file of each shard, put {rank} in its name");
    Array whole = array;
    ArrayRef<int64_t> shape = cast<ShapedType>(types[index]).getShape();
    if (Error error = Array::allocate(whole.elementType, shape).moveInto(array))
      return error;
    memset(array.data.get(), 0, array.getNumBytes());
    forEachRow(
        array, whole,
        getPosition(index, shape.size(), world::getLaunchedRank()),
        [](char *own, char *all, size_t size) { memcpy(own, all, size); });
  }
  return Error::success();
}

/// Passes an array between `peer` and this rank, and catches a failure.
static Error transfer(void (*move)(int, world::Bytes), int peer,
                      const Array &array) {
  auto body = [&] {
    world::join(world::getLaunchedCount());
    move(peer, {array.data.get(), array.getNumBytes()});
    world::finishSends();
  };
  const char *failure = hlo_guard(
      [](void *call) { (*static_cast<decltype(body) *>(call))(); }, &body);
  return failure ? makeError(failure) : Error::success();
}

/// Gives rank 0 the whole array. Ranks that hold the same part must agree.
Expected<Array> Shards::collect(size_t index, const Array &shard) const {
  if (!hasSeveralRanks())
    return shard;
  if (world::getLaunchedRank() != 0) {
    if (Error error = transfer(world::startSend, 0, shard))
      return error;
    return shard;
  }

  size_t dimensions = shard.shape.size();
  bool split = isSplit(index, dimensions);
  Array whole = shard, other;
  if (split)
    if (Error error = Array::allocate(shard.elementType,
                                      getWholeShape(index, shard.shape))
                          .moveInto(whole))
      return error;
  if (Error error =
          Array::allocate(shard.elementType, shard.shape).moveInto(other))
    return error;
  DenseSet<ArrayRef<int64_t>> filled;
  for (int rank : llvm::seq(world::getLaunchedCount())) {
    if (rank != 0)
      if (Error error = transfer(world::receive, rank, other))
        return error;
    const Array &part = rank == 0 ? shard : other;
    bool differs = false;
    if (split) {
      ArrayRef<int64_t> position = getPosition(index, dimensions, rank);
      bool isNew = filled.insert(position).second;
      forEachRow(part, whole, position, [&](char *own, char *all, size_t size) {
        if (isNew)
          memcpy(all, own, size);
        differs |= memcmp(all, own, size) != 0;
      });
    } else {
      differs = memcmp(whole.data.get(), part.data.get(), part.getNumBytes());
    }
    if (differs)
      return makeError("result ", index, " of rank ", rank,
                       " differs from that of a lower rank, so one array "
                       "cannot hold both; use an --output with {rank} in it");
  }
  return whole;
}

Error Shards::print(ArrayRef<Array> results, unsigned limit) const {
  // Written at once, so that the lines of two ranks do not mix.
  std::string text;
  llvm::raw_string_ostream os(text);
  bool printsWhole = !layouts.empty();
  for (auto [index, result] : llvm::enumerate(results)) {
    Expected<Array> array = printsWhole ? collect(index, result) : result;
    if (!array)
      return array.takeError();
    if (!printsWhole && hasSeveralRanks())
      os << "rank " << world::getLaunchedRank() << ": ";
    printArray(os, *array, limit);
    os << "\n";
  }
  if (!printsWhole || world::getLaunchedRank() == 0)
    (llvm::outs() << text).flush();
  return Error::success();
}

Error Shards::write(ArrayRef<std::string> paths,
                    ArrayRef<Array> results) const {
  SmallVector<std::pair<std::string, Array>> outputs;
  bool takesAll = isSingleArchive(paths);
  for (size_t index : llvm::seq(takesAll ? results.size() : paths.size())) {
    const std::string &path = paths[takesAll ? 0 : index];
    bool isOwn = StringRef(path).contains(kRank);
    Expected<Array> array =
        isOwn ? results[index] : collect(index, results[index]);
    if (!array)
      return array.takeError();
    if (isOwn || world::getLaunchedRank() == 0)
      outputs.emplace_back(expandRank(path), std::move(*array));
  }
  return writeArrays(outputs);
}
