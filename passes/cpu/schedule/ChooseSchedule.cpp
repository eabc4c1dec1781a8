// Fills in a schedule key by key. Each is expanded on a copy of the launch at
// once, so that later decisions see the nests that earlier ones make.

#include "passes/cpu/schedule/Choose.h"
#include "passes/support/Remarks.h"
#include "passes/support/Tiles.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hlo::cpu;
using namespace mlir::kernel;

/// Unrolled over a whole register tile, a long epilogue would spill and swell
/// the code, and one that transposes would scatter.
static bool needsOwnEpilogue(ParallelOp nest, const RegisterTile &tile,
                             const Target &target) {
  Dependence dependence(nest);
  double cost = 0;
  for (Operation &op : *nest.getBody()) {
    std::optional<Access> access = Access::of(&op);
    std::optional<int64_t> stride =
        access ? dependence.getStride(getAddress(*access), tile.columns) : 0;
    if (stride != 0 && stride != 1)
      return true;
    if (&op != tile.contraction.reduce)
      cost += estimateWork(&op) + 4 * op.getNumRegions();
  }
  return cost > target.maxInlineEpilogueSize;
}

static bool hasLanes(ParallelOp nest) {
  return nest
      ->walk([](LoopOpInterface op) {
        return WalkResult(failure(llvm::any_of(
            op.getIvs(), [](Value iv) { return getStep(iv).lanes > 1; })));
      })
      .wasInterrupted();
}

/// The first sum of products directly in `nest`, or null.
static ReduceOp findSumOfProducts(ParallelOp nest) {
  for (auto reduce : nest.getOps<ReduceOp>())
    if (reduce.getKind() == vector::CombiningKind::ADD &&
        isa_and_nonnull<arith::MulFOp, arith::MulIOp>(
            reduce.getYielded().getDefiningOp()))
      return reduce;
  return {};
}

namespace {
class KeyChooser {
public:
  KeyChooser(LaunchOp copy, const LaunchLoops &loops, LaunchSchedule &schedule,
             const Target &target, SymbolTable *symbols, bool explains,
             bool isInTile)
      : launch(copy), loops(loops), schedule(schedule), given(schedule),
        target(target), rewriter(copy, loops, schedule, symbols, true),
        explains(explains && hlo::areRemarksEnabled(copy.getContext())),
        isInTile(isInTile) {}

  FailureOr<LaunchCost> choose() {
    // Entries for single loops would change their meaning in a collapsed one.
    schedule.collapses = given.collapses.value_or(
        !given.tile && llvm::none_of(given.nests, [](const NestSchedule &nest) {
          return llvm::any_of(nest.roles, [](const RoleSchedule &role) {
            return role.lanes || role.unroll;
          });
        }));
    schedule.stages = given.stages.value_or(1);
    SmallVector<Member, 2> mains;
    for (unsigned index : llvm::seq(schedule.nests.size())) {
      std::optional<bool> &compares = schedule.nests[index].comparesAsIntegers;
      compares = compares.value_or(true);
      chooseDotProductLength(mains.emplace_back(rewriter.prepareNest(index)));
    }
    if (!given.tile)
      chooseBlocks(mains);
    for (const Member &main : mains)
      if (failed(chooseNest(main)))
        return failure();

    chooseTiles(members, loops, rewriter, target, schedule);
    SmallVector<Member> nests(members.begin(), members.end());
    // The branch for a last block would hide a nest's form from the search.
    auto isFinal = llvm::map_to_vector(members, [&](const auto &member) {
      return member.isRegisterTiled ||
             (member.role == Main && rewriter.blocksReduction(member));
    });
    FailureOr<ParallelOp> tiles = rewriter.createTiles(nests, vectorLoops);
    if (failed(tiles))
      return failure();
    for (auto [member, keepsSteps] : llvm::zip_equal(members, isFinal)) {
      if (*tiles && !keepsSteps)
        chooseStepsInTile(member);
      recordSteps(member);
      if (failed(rewriter.applySteps(member)))
        return failure();
    }

    LaunchCost cost = estimateLaunch(launch, nests, schedule, target);
    if (!schedule.usesThreads)
      schedule.usesThreads =
          *tiles && (cost.instructions >= target.minThreadedInstructions ||
                     ShapedType::isDynamicShape(tiles->getStaticExtents()));
    if (explains)
      explainLaunch(cost, *tiles);
    return cost;
  }

private:
  LoopConstraints getConstraints(const Member &member) const {
    const NestSchedule &nest = given.nests[member.source];
    const RoleSchedule &role = nest.roles[member.role];
    LoopConstraints constraints;
    if (role.lanes)
      constraints.vectorLoop = Value();
    member.nest->walk([&](LoopOpInterface op) {
      for (Value iv : op.getIvs()) {
        int64_t index = LaunchRewriter::getLoopIndex(iv);
        // No key describes the steps of a loop over panels.
        if (role.lanes || index < 0)
          constraints.lanes[iv] = index < 0 ? 1 : (*role.lanes)[index];
        if (role.unroll || index < 0)
          constraints.unroll[iv] = index < 0 ? 1 : (*role.unroll)[index];
        if (op == member.nest && constraints.lanes.lookup(iv) > 1)
          constraints.vectorLoop = iv;
        if (given.tile)
          if (auto size = rewriter.getTileSize(member.source, iv))
            constraints.extents[iv] = *size;
      }
    });
    if (member.role == Main) {
      constraints.packs = {nest.roles[PackLhs].isPresent,
                           nest.roles[PackRhs].isPresent};
      constraints.dotProductLength = nest.dotProductLength.value_or(1);
      constraints.keepsPanels =
          !given.tile || !rewriter.blocksReduction(member);
    }
    return constraints;
  }

  /// The same, where buffers are laid out for `vectorLoop` unless that is null.
  LoopConstraints getConstraints(const Member &member, Value vectorLoop) const {
    LoopConstraints constraints = getConstraints(member);
    if (vectorLoop)
      constraints.vectorLoop = vectorLoop;
    return constraints;
  }

  void addPlainMember(const Member &member) {
    members.push_back(
        {member, chooseSteps(member.nest, target, getConstraints(member))});
  }

  /// The loops are shorter now, which may call for other steps.
  void chooseStepsInTile(const Member &member) {
    const NestSchedule &nest = schedule.nests[member.source];
    bool hasLayout = member.role == Main &&
                     (*nest.constantPanelWidth ||
                      llvm::count_if(nest.roles, [](const RoleSchedule &role) {
                        return *role.isPresent;
                      }) > 1);
    chooseSteps(member.nest, target,
                getConstraints(member, hasLayout ? vectorLoops[member.source]
                                                 : Value()));
  }

  void recordSteps(const Member &member) {
    Integers lanes(loops.nests[member.source].extents.size(), 1),
        unroll = lanes;
    member.nest->walk([&](LoopOpInterface op) {
      for (Value iv : op.getIvs()) {
        if (int64_t index = LaunchRewriter::getLoopIndex(iv); index >= 0) {
          lanes[index] = getStep(iv).lanes;
          unroll[index] = getStep(iv).unroll;
        }
      }
    });
    RoleSchedule &role = schedule.nests[member.source].roles[member.role];
    if (!role.lanes)
      role.lanes = std::move(lanes);
    if (role.unroll)
      return;
    // Where a nest interleaves pairs, a step of the reduction is one pair.
    int64_t length = *schedule.nests[member.source].dotProductLength;
    if (length > 1 && member.role <= PackRhs) {
      int64_t last = loops.nests[member.source].reductionEnd - 1;
      if (LaunchRewriter::findLoop(member.nest, last) !=
          ParallelOp(member.nest).getBody()->getArguments().back())
        unroll[last] = llvm::divideCeilSigned(unroll[last], length);
    }
    role.unroll = std::move(unroll);
  }

  static Value getColumns(const RegisterTile &tile) {
    return tile.columnStep.lanes > 1 ? tile.columns : Value();
  }

  /// Decides a key before the searches, which then obey it as a user's.
  void fixPacking(unsigned source, Role role, std::optional<bool> isPresent) {
    for (LaunchSchedule *keys : {&given, &schedule})
      if (RoleSchedule &own = keys->nests[source].roles[role]; !own.isPresent)
        own.isPresent = isPresent;
  }

  void fixSteps(unsigned source, const DenseMap<Value, LoopStep> &steps) {
    RoleSchedule &role = given.nests[source].roles[Main];
    role.lanes = role.unroll = Integers(loops.nests[source].extents.size(), 1);
    for (auto [iv, step] : steps) {
      (*role.lanes)[LaunchRewriter::getLoopIndex(iv)] = step.lanes;
      (*role.unroll)[LaunchRewriter::getLoopIndex(iv)] = step.unroll;
    }
  }

  bool gainsFromDotProducts(const Member &main) {
    if (target.dotProductLength == 1)
      return false;
    if (StringRef conflict = rewriter.findDotProductConflict(main);
        !conflict.empty()) {
      explain(findContraction(main.nest)->reduce, "DotProduct",
              "this product does not use dot-product instructions: " +
                  conflict);
      return false;
    }
    LoopConstraints constraints = getConstraints(main);
    std::optional<RegisterTile> plain =
        chooseRegisterTile(main.nest, target, constraints);
    constraints.dotProductLength = kDotProductLength;
    constraints.packs = {true, true};
    std::optional<RegisterTile> paired =
        chooseRegisterTile(main.nest, target, constraints);
    return plain && paired && paired->rows &&
           paired->instructions < plain->instructions;
  }

  void chooseDotProductLength(const Member &main) {
    std::optional<int64_t> &length = given.nests[main.source].dotProductLength;
    if (!length)
      length = gainsFromDotProducts(main) ? kDotProductLength : 1;
    schedule.nests[main.source].dotProductLength = length;
    if (*length > 1)
      for (Role role : {PackLhs, PackRhs})
        fixPacking(main.source, role, true);
  }

  std::optional<CacheBlocks> chooseOwnBlocks(const Member &main) {
    const auto &roles = given.nests[main.source].roles;
    // With other nests, a tile's results would no longer stay in cache.
    if (loops.nests.size() == 1 && !roles[Main].lanes && !roles[Main].unroll &&
        roles[PackLhs].isPresent != true && roles[PackRhs].isPresent != true &&
        roles[Epilogue].isPresent != true)
      if (auto blocks = chooseStreamBlocks(main.nest, target))
        return blocks;
    std::optional<Contraction> contraction = findContraction(main.nest);
    if (!contraction || !mayNeedCacheBlocks(*contraction, target) ||
        !LaunchRewriter::findHoistingConflict(contraction->reduce).empty())
      return std::nullopt;
    LoopConstraints constraints = getConstraints(main);
    std::optional<RegisterTile> tile =
        chooseRegisterTile(main.nest, target, constraints);
    if (!tile)
      return std::nullopt;
    return chooseCacheBlocks(
        main, *tile, constraints.dotProductLength,
        tile->packsVectors && !constraints.packs[tile->vectorFactor] &&
            rewriter.hasConstantOperand(main, tile->columns),
        target);
  }

  /// Fixes `tile`, if a contraction needs blocks for the caches. The last such
  /// contraction decides the parallel entries.
  void chooseBlocks(ArrayRef<Member> mains) {
    // A loop that is not shared stays whole, however large the tile gets.
    if (llvm::any_of(loops.nests, [&](const NestLoops &nest) {
          return nest.parallelCount != loops.sharedCount;
        }))
      return;
    Integers order;
    for (const Member &main : mains) {
      std::optional<CacheBlocks> blocks = chooseOwnBlocks(main);
      if (!blocks)
        continue;
      if (!schedule.tile)
        schedule.tile = loops.getWholeTile();
      for (auto [iv, size] : blocks->sizes) {
        int64_t extent = *getLoopExtent(iv);
        setTileSize(schedule, loops, rewriter, main.source, iv,
                    extent > 0 ? std::min(size, extent) : size);
      }
      for (Role role : {PackLhs, PackRhs})
        fixPacking(main.source, role, blocks->packs[role]);
      if (!blocks->steps.empty())
        fixSteps(main.source, blocks->steps);
      order.clear();
      for (Value iv : blocks->order)
        for (int64_t loop : rewriter.getCollapsedLoops(
                 main.source, LaunchRewriter::getLoopIndex(iv)))
          order.push_back(loops.nests[main.source].tileEntries[loop]);
    }
    given.tile = schedule.tile;
    if (schedule.tile && !schedule.tileOrder)
      schedule.tileOrder = order;
  }

  /// Gives the loop over the columns of a panel, or null if there are no
  /// panels.
  FailureOr<Value> chooseConstantPanel(Member &main) {
    std::optional<int64_t> &width =
        schedule.nests[main.source].constantPanelWidth;
    if (width == 0)
      return Value();
    LoopConstraints constraints = getConstraints(main);
    std::optional<RegisterTile> tile =
        chooseRegisterTile(main.nest, target, constraints);
    Value columns =
        tile ? getColumns(*tile) : constraints.vectorLoop.value_or(Value());
    if (!width) {
      width = 0;
      if (!tile || !tile->packsVectors ||
          constraints.packs[tile->vectorFactor] ||
          !rewriter.hasConstantOperand(main, columns))
        return Value();
      int64_t expected = tile->columnStep.getElements();
      if (*getLoopExtent(columns) > 0)
        expected = std::min(expected, *getLoopExtent(columns));
      // Packing at compile time is worth a register tile of another shape.
      int64_t pair = 2 * tile->columnStep.lanes;
      if (*getLoopExtent(columns) % expected && pair < expected &&
          !constraints.unroll.contains(columns) &&
          *getLoopExtent(columns) % pair == 0)
        expected = pair;
      std::string conflict =
          rewriter.findPanelConflict(main, columns, expected);
      if (!conflict.empty()) {
        explain(tile->contraction.reduce, "Packing",
                "a constant operand is packed at each run, and not at compile "
                "time: " +
                    conflict);
        return Value();
      }
      width = expected;
    }
    return rewriter.packConstant(main, columns);
  }

  /// Leaves plain steps on the nest, and gives a register tile if it is better.
  std::optional<RegisterTile> chooseMainSteps(EstimatedMember &main,
                                              Value vectorLoop) {
    LoopConstraints constraints = getConstraints(main, vectorLoop);
    main.instructions = chooseSteps(main.nest, target, constraints);
    std::optional<RegisterTile> tile;
    if (loops.nests[main.source].hasContraction)
      tile = chooseRegisterTile(main.nest, target, constraints);
    if (tile && (tile->instructions <= main.instructions ||
                 llvm::is_contained(constraints.packs, true)))
      return tile;
    if (ReduceOp sum = explains ? findSumOfProducts(main.nest) : ReduceOp())
      explain(sum, "RegisterTile",
              "this sum of products gets no register tile: " +
                  getRegisterTileReason(main, tile));
    return std::nullopt;
  }

  LogicalResult chooseNest(const Member &prepared) {
    NestSchedule &nest = schedule.nests[prepared.source];
    EstimatedMember main{prepared};
    FailureOr<Value> panelColumns = chooseConstantPanel(main);
    if (failed(panelColumns))
      return failure();
    std::optional<RegisterTile> tile = chooseMainSteps(main, *panelColumns);
    Value vectorLoop = tile ? getColumns(*tile) : getVectorLoop(main.nest);
    StringRef conflict =
        tile ? LaunchRewriter::findHoistingConflict(tile->contraction.reduce)
             : "";
    auto setDefault = [&](Role role, bool isPresent) {
      if (!nest.roles[role].isPresent)
        nest.roles[role].isPresent = isPresent && conflict.empty();
    };

    setDefault(Epilogue, tile && needsOwnEpilogue(main.nest, *tile, target));
    FailureOr<Member> epilogue = Member();
    if (*nest.roles[Epilogue].isPresent) {
      epilogue = rewriter.separateEpilogue(main, vectorLoop);
      if (failed(epilogue))
        return failure();
      LoopConstraints constraints = getConstraints(main, vectorLoop);
      tile = chooseRegisterTile(main.nest, target, constraints);
      if (!tile)
        main.instructions = chooseSteps(main.nest, target, constraints);
    }

    if (tile) {
      const Contraction &contraction = tile->contraction;
      unsigned scalarFactor = 1 - tile->vectorFactor;
      // Converting a row once, in vectors, beats converting at each broadcast.
      setDefault(
          Role(scalarFactor),
          tile->rows &&
              !contraction.factors[scalarFactor].getDefiningOp<LoadOp>());
      setDefault(Role(tile->vectorFactor), tile->packsVectors);
      if (tile->packsVectors && !conflict.empty())
        explain(contraction.reduce, "Packing",
                "an operand is not packed: " + conflict);
      setRegisterTile(main, *tile);
    }
    setDefault(PackLhs, false);
    setDefault(PackRhs, false);
    SmallVector<Member, 2> packs;
    if (failed(rewriter.prepareDotProducts(main)) ||
        failed(rewriter.packOperands(main, vectorLoop, packs)))
      return failure();
    for (const Member &pack : packs)
      addPlainMember(pack);
    members.push_back(main);
    if (epilogue->nest)
      addPlainMember(*epilogue);
    vectorLoops.push_back(vectorLoop);
    return success();
  }

  void setRegisterTile(EstimatedMember &main, const RegisterTile &tile) {
    clearSteps(main.nest);
    setStep(tile.columns, tile.columnStep);
    if (tile.rows)
      setStep(tile.rows, tile.rowStep);
    LoopConstraints constraints = getConstraints(main);
    // Such a tile has no slack for the loop's own instructions.
    constexpr int64_t kTightTileSize = 8, kUnroll = 4;
    ValueRange steps =
        ReduceOp(tile.contraction.reduce).getBody()->getArguments();
    if (tile.rowStep.unroll * tile.columnStep.unroll == kTightTileSize &&
        constraints.dotProductLength == 1 && !steps.empty() &&
        llvm::all_of(
            tile.contraction.factors,
            [](Value factor) { return factor.getDefiningOp<LoadOp>(); }) &&
        (isInTile ||
         tile.instructions >= 10 * target.minUnrolledInstructions) &&
        *getLoopExtent(steps.back()) > 0 &&
        std::fmod(constraints.estimateExtent(steps.back()), kUnroll) == 0 &&
        Dependence(main.nest).canJam(steps.back()))
      setStep(steps.back(), {1, kUnroll});
    constraints.apply();
    LoadOp vectors = tile.contraction.loads[tile.vectorFactor];
    for (Value iv : main.axes)
      main.panelAxes.push_back(llvm::is_contained(vectors.getIndices(), iv));
    main.instructions = tile.instructions;
    main.isRegisterTiled = true;
  }

  //===--------------------------------------------------------------------===//
  // Remarks
  //===--------------------------------------------------------------------===//

  void explain(Operation *op, StringRef name, const Twine &reason) const {
    if (explains)
      hlo::remarkSlowPath(op->getLoc(), name) << reason.str();
  }

  std::string getRegisterTileReason(const EstimatedMember &main,
                                    const std::optional<RegisterTile> &tile) {
    if (tile)
      return llvm::formatv("one would take {0:f0} instructions, and plain "
                           "loops take {1:f0}",
                           tile->instructions, main.instructions);
    if (!loops.nests[main.source].hasContraction)
      return "its operands must be loads, perhaps converted, one of which a "
             "parallel loop reuses";
    return given.nests[main.source].roles[Main].lanes
               ? "lanes must be on a parallel loop that only one operand "
                 "varies with"
               : "no loop that only one operand varies with can be vectorized";
  }

  StringRef getScalarReason(const Member &member) const {
    if (given.nests[member.source].roles[member.role].lanes)
      return "the schedule's lanes are all 1";
    Dependence dependence(member.nest);
    bool hasCandidate = false, isInOrder = false;
    member.nest->walk([&](LoopOpInterface op) {
      auto sequence = dyn_cast<SequenceOp>(*op);
      bool isScatterLoop = sequence && isScatter(sequence);
      isInOrder |= isScatterLoop;
      for (Value iv : op.getIvs())
        hasCandidate |= !isScatterLoop && dependence.canJam(iv);
    });
    if (hasCandidate)
      return "by the cost model, vector code would take more instructions";
    return isInOrder ? "its iterations depend on one another through memory"
                     : "a loop bound or an op without a vector form depends on "
                       "each of its loops";
  }

  void explainLaunch(const LaunchCost &cost, ParallelOp tiles) const {
    for (const Member &member : members)
      if (countSteps(member.nest) > 1 && !hasLanes(member.nest))
        explain(member.nest, "Vectorization",
                "this nest is not vectorized: " + getScalarReason(member));
    if ((tiles && *schedule.usesThreads) || given.usesThreads == false)
      return;
    std::string reason = "its tile spans all parallel loops";
    if (loops.sharedCount == 0)
      reason = loops.nests.size() > 1 ? "its nests share no parallel loop"
                                      : "it has no parallel loop";
    else if (cost.instructions < target.minThreadedInstructions)
      reason = llvm::formatv("it takes about {0:f0} instructions, and "
                             "min_threaded_instructions is {1}",
                             cost.instructions, target.minThreadedInstructions);
    explain(launch, "Threads", "this kernel runs on one thread: " + reason);
  }

  LaunchOp launch;
  const LaunchLoops &loops;
  LaunchSchedule &schedule;
  /// The keys that the searches must obey.
  LaunchSchedule given;
  const Target &target;
  LaunchRewriter rewriter;
  bool explains;
  /// Whether a script's loop runs the launch many times.
  bool isInTile;
  SmallVector<EstimatedMember, 4> members;
  /// For each nest of the schedule.
  SmallVector<Value> vectorLoops;
};
} // namespace

FailureOr<LaunchCost>
hlo::cpu::chooseSchedule(LaunchOp launch, const LaunchLoops &loops,
                         LaunchSchedule &schedule, const Target &target,
                         SymbolTable *symbols, bool explains) {
  // The threads share the tiles of the script's loop around it already.
  if (!schedule.usesThreads && isInTile(launch))
    schedule.usesThreads = false;
  OwningOpRef<ModuleOp> holder = ModuleOp::create(launch.getLoc());
  LaunchOp copy = launch.clone();
  holder->push_back(copy);
  return KeyChooser(copy, loops, schedule, target, symbols, explains,
                    isInTile(launch))
      .choose();
}
