// Chooses the register tile of a dot or convolution, from a model of a core
// that starts two multiply-adds and two loads a cycle.

#include "passes/cpu/schedule/Choose.h"

#include <cmath>

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

namespace {
class RegisterTileChooser {
public:
  RegisterTileChooser(ParallelOp nest, Contraction contraction,
                      const Target &target, const LoopConstraints &constraints)
      : nest(nest), contraction(contraction), target(target),
        constraints(constraints), dependence(nest) {
    for (Value iv : contraction.reduce.getBody()->getArguments())
      depth *= estimateExtent(iv);
    depth /= constraints.dotProductLength;
  }

  std::optional<RegisterTile> choose() {
    for (unsigned factor : {1, 0}) {
      for (Value columns : getOwnLoops(factor)) {
        if (constraints.vectorLoop.value_or(columns) != columns)
          continue;
        SmallVector<Value> rowLoops = getOwnLoops(1 - factor);
        auto *unrolled = llvm::find_if(rowLoops, [&](Value iv) {
          return constraints.unroll.lookup(iv) > 1;
        });
        if (unrolled != rowLoops.end()) {
          consider(factor, *unrolled, columns);
          continue;
        }
        consider(factor, {}, columns);
        for (Value rows : rowLoops)
          consider(factor, rows, columns);
      }
    }
    return best;
  }

private:
  double estimateExtent(Value iv) const {
    return constraints.estimateExtent(iv);
  }

  /// The unroll factors to try for `iv`: the given one, or those to `limit`.
  llvm::iota_range<int64_t> getUnrollFactors(Value iv, double limit) const {
    int64_t given = constraints.unroll.lookup(iv);
    return given ? llvm::seq<int64_t>(given, given + 1)
                 : llvm::seq<int64_t>(1, static_cast<int64_t>(limit) + 1);
  }

  bool varies(unsigned factor, Value iv) const {
    return dependence.of(contraction.factors[factor]) & dependence.of(iv);
  }

  /// The parallel loops along which only `factor` changes, innermost first.
  SmallVector<Value> getOwnLoops(unsigned factor) {
    SmallVector<Value> ivs;
    for (Value iv : llvm::reverse(nest.getBody()->getArguments()))
      if (varies(factor, iv) && !varies(1 - factor, iv) &&
          dependence.canJam(iv))
        ivs.push_back(iv);
    return ivs;
  }

  /// The instructions for one vector of a copy that may transpose as it goes.
  double estimateCopy(Access access, Value columns, int64_t lanes) {
    constexpr double kTransposingCopy = 8;
    Address address = getAddress(access);
    double cost =
        estimateAccess(dependence.getStride(address, columns), lanes, false);
    bool canTranspose =
        llvm::any_of(address.offset.getTerms(), [&](auto &term) {
          return term.coefficient == 1 && term.atom.value &&
                 getLoopExtent(term.atom.value) >= lanes;
        });
    return 1 + (canTranspose ? std::min(cost, kTransposingCopy) : cost);
  }

  /// Only a tile that spans the stored dimension can be transposed on its way.
  double estimateStore(Access store, Value rows, Value columns, int64_t lanes) {
    constexpr double kTransposingStore = 12;
    Address address = getAddress(store);
    double cost = estimateAccess(dependence.getStride(address, columns), lanes,
                                 /*isStore=*/false);
    return rows && dependence.getStride(address, rows) == 1
               ? std::min(cost, kTransposingStore)
               : cost;
  }

  /// Integers have no multiply-add, so their products need a register too.
  int64_t countRegisters(int64_t rows, int64_t vectors) const {
    return rows * vectors + (rows > 1) * vectors + 1 +
           isa<IntegerType>(contraction.factors[0].getType());
  }

  /// The cycles for one step of the reduction.
  double estimateStep(int64_t rows, int64_t vectors, int64_t rowBytes,
                      int64_t stepBytes) const {
    double panelBytes = depth * vectors * target.vectorBytes;
    double bytesPerCycle =
        2 * panelBytes <= target.l1Bytes   ? target.l1BytesPerCycle
        : 2 * panelBytes <= target.l2Bytes ? target.l2BytesPerCycle
                                           : target.memoryBytesPerCycle;
    // A spilled accumulator is loaded and stored at each step.
    double spills = std::max<int64_t>(
        countRegisters(rows, vectors) - target.registerCount, 0);
    // Rows a multiple of a page apart compete for one set of the cache.
    bool rowsCollide = rows > 8 && rowBytes % 2048 == 0;
    // Scalars that are not read along memory cost a cache miss for each line.
    double lines = std::min<double>(rows, 1 + rows * std::abs(rowBytes) / 64.0);
    double misses = stepBytes < 64 || depth * stepBytes <= target.l1Bytes
                        ? 0
                        : lines * (stepBytes % 1024 ? 4 : 10);
    return std::max({misses, rows * vectors / 2.0, (rows + vectors) / 2.0,
                     static_cast<double>(target.fmaLatency),
                     vectors * target.vectorBytes / bytesPerCycle}) *
               (rowsCollide ? 1.5 : 1) +
           0.06 * (rows + vectors) + 0.25 + spills;
  }

  void consider(unsigned factor, Value rows, Value columns) {
    int64_t lanes = chooseLanes(nest, columns, target, constraints);
    double others = 1, reuse = 1, tilesPerPanel = 1;
    for (Value iv : nest.getBody()->getArguments()) {
      if (constraints.keepsPanels && !varies(factor, iv) &&
          constraints.extents.contains(iv))
        tilesPerPanel *=
            std::max(kernel::estimateExtent(iv) / estimateExtent(iv), 1.0);
      if (iv == rows || iv == columns)
        continue;
      others *= estimateExtent(iv);
      reuse *= varies(factor, iv) ? 1 : estimateExtent(iv);
    }
    double vectorCount = std::ceil(estimateExtent(columns) / lanes);

    LoadOp load = contraction.loads[factor];
    Address address = getAddress(load);
    bool mustPack = dependence.getStride(address, columns) != 1;
    double packing = others / reuse * vectorCount * depth *
                     constraints.dotProductLength *
                     estimateCopy(load, columns, lanes) / tilesPerPanel;
    double storing = 0;
    for (Access store : getAccesses(nest))
      if (store.isStore())
        storing += others * estimateExtent(rows) * vectorCount *
                   estimateStore(store, rows, columns, lanes);
    LoadOp scalar = contraction.loads[1 - factor];
    int64_t stepBytes = getStepBytes(scalar);
    int64_t rowBytes =
        rows ? dependence.getStride(getAddress(scalar), rows).value_or(1) *
                   getElementBytes(scalar.getType())
             : 1;

    constexpr int64_t kMaxVectors = 8, kMaxRows = 14;
    double fitting =
        std::max(target.maxPanelBytes / (depth * target.vectorBytes), 1.0);
    for (int64_t n : getUnrollFactors(
             columns, std::min<double>({kMaxVectors, vectorCount, fitting}))) {
      for (int64_t m : getUnrollFactors(
               rows, std::min<double>(kMaxRows, estimateExtent(rows)))) {
        if (countRegisters(m, n) > target.registerCount &&
            !constraints.unroll.contains(columns))
          break;
        double rowTiles = std::ceil(estimateExtent(rows) / m);
        double cycles =
            others * rowTiles * std::ceil(vectorCount / n) *
            (depth * estimateStep(m, n, rowBytes, stepBytes) + m * n + 10);
        // A dynamic extent may well be too short to fill the tile.
        for (Value iv : {rows, columns})
          if (iv && getLoopExtent(iv) == ShapedType::kDynamic)
            cycles *= 1.3;
        // A panel that is read often is worth making dense.
        bool isSparse = n < vectorCount || depth * n * target.vectorBytes * 2 <
                                               getSpanBytes(address, load);
        bool packs = constraints.packs[factor].value_or(
            mustPack ||
            (rowTiles * reuse * tilesPerPanel >= 3 &&
             (contraction.factors[factor] != load ||
              (isSparse && 2 * getSpanBytes(address, load) > target.l1Bytes))));
        double instructions = kInstructionsPerCycle * cycles + storing;
        if (packs)
          instructions += packing;
        else if (mustPack) // Each use gathers the panel again.
          instructions += rowTiles * reuse * tilesPerPanel * packing;
        if (!best || instructions < best->instructions)
          best = {contraction, rows,   columns, {1, m},
                  {lanes, n},  factor, packs,   instructions};
      }
    }
  }

  /// How far the innermost step of the reduction moves `load`.
  int64_t getStepBytes(LoadOp load) {
    ValueRange ivs = contraction.reduce.getBody()->getArguments();
    std::optional<int64_t> stride =
        ivs.empty() ? 0 : dependence.getStride(getAddress(load), ivs.back());
    return std::abs(stride.value_or(1)) * getElementBytes(load.getType());
  }

  /// How far apart the first and last step of the reduction read.
  double getSpanBytes(const Address &address, LoadOp load) {
    double span = 0;
    for (Value iv : contraction.reduce.getBody()->getArguments())
      span = std::max(
          span, estimateExtent(iv) *
                    std::abs(dependence.getStride(address, iv).value_or(1024)));
    return span * getElementBytes(load.getType());
  }

  ParallelOp nest;
  Contraction contraction;
  const Target &target;
  const LoopConstraints &constraints;
  Dependence dependence;
  double depth = 1;
  std::optional<RegisterTile> best;
};
} // namespace

std::optional<RegisterTile>
hlo::cpu::chooseRegisterTile(ParallelOp nest, const Target &target,
                             const LoopConstraints &constraints) {
  std::optional<Contraction> contraction = findContraction(nest);
  if (!contraction)
    return std::nullopt;
  return RegisterTileChooser(nest, *contraction, target, constraints).choose();
}
