#include "passes/frontend/partition/Plans.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::partition;

/// A multiply-add, and a byte of a result, as costs in bytes received.
static constexpr double kWorkCost = 1.0 / 32, kMemoryCost = 1.0 / 16;
/// Bounds the search for an op with many operands.
static constexpr size_t kMaxProposals = 4;

static double getShardBytes(RankedTensorType type, const Sharding &sharding) {
  Type element = type.getElementType();
  auto complex = dyn_cast<ComplexType>(element);
  double bytes = llvm::divideCeil((complex ? complex.getElementType() : element)
                                      .getIntOrFloatBitWidth(),
                                  8) *
                 (complex ? 2 : 1);
  for (int64_t size : sharding.getShardShape(type.getShape()))
    bytes *= size;
  return bytes;
}

namespace {
/// Takes the cheapest kind of move that makes progress, until none is needed.
class ReshardPlanner {
public:
  ReshardPlanner(RankedTensorType type, const Sharding &from,
                 const Sharding &to, Axes partialAxes)
      : type(type), current(from), to(to), partialAxes(std::move(partialAxes)) {
  }

  ReshardPlan run() {
    while (!partialAxes.empty() || current != to)
      if (!trySplit(Move::Slice) && !trySplit(Move::ReduceScatter) &&
          !tryAllReduce() && !tryPermute() && !tryAllToAll())
        gather();
    return std::move(plan);
  }

private:
  bool isEven(int64_t dim, const Sharding &sharding) const {
    return type.getDimSize(dim) %
               sharding.mesh->countShards(sharding.dims[dim]) ==
           0;
  }
  /// The leading axes of `dim` that can stay. Padded shards do not nest.
  size_t countKept(int64_t dim) const {
    const Axes &axes = current.dims[dim], &expected = to.dims[dim];
    if (current.mesh != to.mesh ||
        (axes != expected && !(isEven(dim, current) && isEven(dim, to))))
      return 0;
    return llvm::mismatch(axes, expected).first - axes.begin();
  }
  /// The axes that `dim` still needs, if it has none that must go.
  ArrayRef<unsigned> getMissing(int64_t dim) const {
    size_t kept = countKept(dim);
    if (current.mesh != to.mesh || kept < current.dims[dim].size())
      return {};
    return ArrayRef(to.dims[dim]).drop_front(kept);
  }

  void add(Move::Kind kind, Axes axes, int64_t splitDim, int64_t joinedDim) {
    double count = current.mesh->countShards(axes);
    double share = kind == Move::Slice       ? 0
                   : kind == Move::AllGather ? count - 1
                   : kind == Move::AllReduce ? 2 * (count - 1) / count
                   : kind == Move::Permute   ? 1
                                             : (count - 1) / count;
    plan.cost += share * getShardBytes(type, current);
    if (joinedDim >= 0)
      current.dims[joinedDim].pop_back_n(axes.size());
    if (splitDim >= 0)
      llvm::append_range(current.dims[splitDim], axes);
    if (kind == Move::Permute)
      current = to;
    plan.moves.push_back({kind, std::move(axes), splitDim, joinedDim, current});
  }

  bool trySplit(Move::Kind kind) {
    if (current.getUsedAxes() == 0 && partialAxes.empty())
      current.mesh = to.mesh;
    AxisSet partial = toSet(partialAxes);
    AxisSet usable =
        kind == Move::Slice ? ~(current.getUsedAxes() | partial) : partial;
    for (int64_t dim : llvm::seq(type.getRank())) {
      ArrayRef<unsigned> missing = getMissing(dim);
      ArrayRef<unsigned> axes =
          missing.take_while([&](unsigned axis) { return usable >> axis & 1; });
      if (axes.empty() || (!isEven(dim, to) && axes != missing))
        continue;
      llvm::erase_if(partialAxes, [&](unsigned axis) {
        return llvm::is_contained(axes, axis);
      });
      add(kind, Axes(axes), dim, -1);
      return true;
    }
    return current == to && partialAxes.empty();
  }

  bool tryAllReduce() {
    if (partialAxes.empty())
      return false;
    add(Move::AllReduce, std::exchange(partialAxes, {}), -1, -1);
    return true;
  }

  bool tryPermute() {
    if (current.getShardCounts() != to.getShardCounts())
      return false;
    if (current.mesh != to.mesh && current.getPositions() == to.getPositions())
      current = to;
    else
      add(Move::Permute, {}, -1, -1);
    return true;
  }

  bool tryAllToAll() {
    for (int64_t joined : llvm::seq(type.getRank())) {
      ArrayRef<unsigned> excess =
          ArrayRef(current.dims[joined]).drop_front(countKept(joined));
      for (; !excess.empty(); excess = excess.drop_front()) {
        for (int64_t split : llvm::seq(type.getRank())) {
          if (isPrefix(excess, getMissing(split)) && isEven(split, to) &&
              isEven(joined, current)) {
            add(Move::AllToAll, Axes(excess), split, joined);
            return true;
          }
        }
      }
    }
    return false;
  }

  /// Prefers axes that no other dimension needs, and so could move instead.
  void gather() {
    AxisSet needed = current.mesh == to.mesh ? to.getUsedAxes() : 0;
    for (bool takesAll : {false, true}) {
      for (int64_t dim : llvm::seq(type.getRank())) {
        ArrayRef<unsigned> excess =
            ArrayRef(current.dims[dim]).drop_front(countKept(dim));
        size_t count = 0;
        while (count < excess.size() &&
               (takesAll || !(needed >> excess.end()[-1 - int(count)] & 1)))
          ++count;
        if (count > 0 && (count == excess.size() || isEven(dim, current)))
          return add(Move::AllGather, Axes(excess.take_back(count)), -1, dim);
      }
    }
  }

  RankedTensorType type;
  Sharding current;
  const Sharding &to;
  Axes partialAxes;
  ReshardPlan plan;
};
} // namespace

ReshardPlan partition::planReshard(RankedTensorType type, const Sharding &from,
                                   const Sharding &to, Axes partialAxes) {
  return ReshardPlanner(type, from, to, std::move(partialAxes)).run();
}

FactorAxes partition::projectSharding(const Rule &rule, size_t index,
                                      const Sharding &sharding) {
  FactorAxes factors(rule.factors.size());
  for (auto [dimension, all] :
       llvm::zip_equal(rule.tensors[index], sharding.dims)) {
    if (dimension.size() == 1) {
      factors[dimension[0]] = all;
      continue;
    }
    ArrayRef<unsigned> axes = all;
    for (unsigned factor : dimension) {
      int64_t rest = rule.factors[factor].size;
      while (!axes.empty() && rest % sharding.mesh->countShards(axes[0]) == 0) {
        rest /= sharding.mesh->countShards(axes[0]);
        factors[factor].push_back(axes.consume_front());
      }
      if (rest > 1)
        break;
    }
  }
  return factors;
}

Axes partition::joinFactors(const Rule &rule, const Rule::Dimension &dimension,
                            const FactorAxes &factors, const Mesh &mesh) {
  Axes axes;
  for (unsigned factor : dimension) {
    llvm::append_range(axes, factors[factor]);
    if (mesh.countShards(factors[factor]) != rule.factors[factor].size)
      break;
  }
  return axes;
}

/// Extends `factors` by what of `proposal` agrees with them.
static void mergeProposal(const Rule &rule, FactorAxes &factors,
                          const FactorAxes &proposal, bool splitsReductions,
                          const Mesh &mesh) {
  AxisSet used = 0;
  for (const Axes &axes : factors)
    used |= toSet(axes);
  for (auto [factor, axes, proposed] :
       llvm::zip_equal(rule.factors, factors, proposal)) {
    if (factor.kind == Factor::Whole || !isPrefix(axes, proposed) ||
        (factor.kind == Factor::Reduction && !splitsReductions))
      continue;
    for (unsigned axis : ArrayRef(proposed).drop_front(axes.size())) {
      int64_t count = mesh.countShards(axes) * mesh.countShards(axis);
      if (used >> axis & 1 || (factor.size % count && !factor.allowsPadding))
        break;
      axes.push_back(axis);
      used |= toSet(axis);
    }
  }
}

/// A factor can be split only if those before it in a dimension are used up.
static void dropUntiledFactors(const Rule &rule, FactorAxes &factors,
                               const Mesh &mesh) {
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const Rule::Tensor &tensor : rule.tensors) {
      for (const Rule::Dimension &dimension : tensor) {
        bool isTiled = true;
        for (unsigned factor : dimension) {
          if (!isTiled && !factors[factor].empty()) {
            factors[factor].clear();
            hasChanged = true;
          }
          isTiled &=
              mesh.countShards(factors[factor]) == rule.factors[factor].size;
        }
      }
    }
  }
}

static OpPlan evaluatePlan(const Link &link, FactorAxes factors,
                           const Mesh &mesh) {
  const Rule &rule = link.rule;
  dropUntiledFactors(rule, factors, mesh);
  OpPlan plan;
  double work = kWorkCost;
  for (auto [factor, axes] : llvm::zip_equal(rule.factors, factors)) {
    work *= llvm::divideCeil(factor.size, mesh.countShards(axes));
    if (factor.kind == Factor::Reduction)
      llvm::append_range(plan.partialAxes, axes);
  }
  plan.cost = work;
  for (auto [index, node] : llvm::enumerate(link.nodes)) {
    Sharding &own = plan.shardings.emplace_back(Sharding{&mesh, {}});
    for (const Rule::Dimension &dimension : rule.tensors[index])
      own.dims.push_back(joinFactors(rule, dimension, factors, mesh));
    if (index < link.op->getNumOperands())
      plan.cost += planReshard(node->type, node->sharding, own).cost;
    else
      plan.cost +=
          planReshard(node->type, own, node->sharding, plan.partialAxes).cost +
          kMemoryCost * getShardBytes(node->type, own);
  }
  plan.factors = std::move(factors);
  return plan;
}

OpPlan partition::planOp(const Link &link, const Mesh &mesh) {
  const Rule &rule = link.rule;
  FactorAxes unsplit(rule.factors.size());
  SmallVector<FactorAxes, kMaxProposals> proposals;
  for (size_t index : llvm::reverse(llvm::seq(link.nodes.size()))) {
    const Sharding &sharding = link.nodes[index]->sharding;
    if (sharding.mesh != &mesh || proposals.size() == kMaxProposals)
      continue;
    FactorAxes proposal = projectSharding(rule, index, sharding);
    if (proposal != unsplit && !llvm::is_contained(proposals, proposal))
      proposals.push_back(std::move(proposal));
  }

  // Each tensor in turn has the first say, and the others add what fits.
  OpPlan best = evaluatePlan(link, unsplit, mesh);
  SmallVector<FactorAxes> tried = {unsplit};
  for (bool splitsReductions : {false, true}) {
    for (size_t first : llvm::seq(proposals.size())) {
      FactorAxes factors = unsplit;
      for (size_t step : llvm::seq(proposals.size())) {
        mergeProposal(rule, factors,
                      proposals[(first + step) % proposals.size()],
                      splitsReductions, mesh);
        if (llvm::is_contained(tried, factors))
          continue;
        OpPlan plan = evaluatePlan(link, tried.emplace_back(factors), mesh);
        if (plan.cost < best.cost)
          best = std::move(plan);
      }
    }
  }
  return best;
}
