// A large program's host function is thousands of calls and loops in a row.
// LLVM takes time quadratic in a function's loops, and in a block's calls,
// stores and scalar arithmetic.

#include "passes/target/llvm/CodeGen.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace llvm::PatternMatch;

static constexpr size_t kMostLoopsInRow = 128;
static constexpr int64_t kMostWeightOfBlock = 2048, kWeightOfPiece = 256;
/// Outlining a piece visits the whole function, so large pieces are cut again.
static constexpr int64_t kMostPieces = 16;

using Pieces = SmallVector<SmallVector<BasicBlock *, 1>>;

/// Gives the new functions.
static SmallVector<Function *> outline(Function &function,
                                       const Pieces &pieces) {
  SmallVector<Function *> parts;
  if (pieces.empty())
    return parts;
  CodeExtractorAnalysisCache cache(function);
  for (ArrayRef<BasicBlock *> piece : pieces)
    if (Function *part = CodeExtractor(piece).extractCodeRegion(cache))
      parts.push_back(part);
  return parts;
}

static void collectLoops(ArrayRef<Loop *> row, Pieces &pieces) {
  for (Loop *loop : row) {
    if (row.size() > kMostLoopsInRow)
      pieces.emplace_back(loop->getBlocks());
    else
      collectLoops(loop->getSubLoops(), pieces);
  }
}

static void outlineLoops(Function &function) {
  if (function.size() <= kMostLoopsInRow)
    return;
  Pieces pieces;
  collectLoops(LoopInfo(DominatorTree(function)).getTopLevelLoops(), pieces);
  outline(function, pieces);
  for (BasicBlock &block : function)
    while (block.getSingleSuccessor() &&
           MergeBlockIntoPredecessor(block.getSingleSuccessor())) {
    }
}

static int64_t getWeight(const Instruction &instruction) {
  constexpr int64_t kCall = 8;
  auto *call = dyn_cast<CallInst>(&instruction);
  bool staysACall = call && !isa<IntrinsicInst>(call) &&
                    !call->hasFnAttr(Attribute::AlwaysInline);
  bool setsFlags =
      instruction.isBinaryOp() && instruction.getType()->isIntegerTy();
  return staysACall ? kCall : setsFlags || isa<StoreInst>(instruction);
}

/// Has what one of `pieces` computes reach the others through memory. As
/// results and arguments, thousands of values could be live in the caller at
/// once.
static void passThroughMemory(ArrayRef<BasicBlock *> pieces) {
  SmallPtrSet<BasicBlock *, 16> isPiece(from_range, pieces);
  Function *function = pieces.front()->getParent();
  const DataLayout &layout = function->getDataLayout();
  IRBuilder<> b(&function->front().front());
  AllocaInst *frame = b.CreateAlloca(b.getInt8Ty());
  uint64_t bytes = 0;
  for (BasicBlock *piece : pieces) {
    for (Instruction &value : *piece) {
      auto uses =
          filter_to_vector(make_pointer_range(value.uses()), [&](Use *use) {
            BasicBlock *home = cast<Instruction>(use->getUser())->getParent();
            return home != piece && isPiece.contains(home);
          });
      if (uses.empty())
        continue;
      auto getSlot = [&](Instruction *position) {
        b.SetInsertPoint(position);
        return b.CreatePtrAdd(frame, b.getInt64(bytes));
      };
      for (Use *use : uses)
        use->set(b.CreateAlignedLoad(value.getType(),
                                     getSlot(cast<Instruction>(use->getUser())),
                                     Align(1)));
      b.CreateAlignedStore(&value, getSlot(value.getNextNode()), Align(1));
      bytes += layout.getTypeAllocSize(value.getType());
    }
  }
  frame->setOperand(0, b.getInt64(bytes));
}

/// Where `block` can be cut, each time that `step` of weight has passed. The
/// last is before anything that moves the stack pointer.
static SmallVector<Instruction *> findStarts(BasicBlock &block, int64_t step) {
  SmallVector<Instruction *> starts;
  int64_t weight = step;
  for (Instruction &instruction : make_early_inc_range(
           make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))) {
    auto *alloca = dyn_cast<AllocaInst>(&instruction);
    if (alloca && alloca->isStaticAlloca()) {
      // Only at the start of a function is an alloca free.
      alloca->moveBefore(block.begin());
      continue;
    }
    if (alloca || match(&instruction, m_Intrinsic<Intrinsic::stacksave>()))
      break;
    if (weight >= step) {
      starts.push_back(&instruction);
      weight = 0;
    }
    weight += getWeight(instruction);
  }
  return starts;
}

/// Cuts a block that weighs more than `heaviest`, and adds all but the last
/// part to `pieces`.
static void cut(BasicBlock &block, Pieces &pieces, int64_t heaviest) {
  int64_t weight = sum_of(map_range(block, getWeight), int64_t(0));
  if (weight <= heaviest)
    return;
  SmallVector<Instruction *> starts =
      findStarts(block, std::max(kWeightOfPiece, weight / kMostPieces));
  // A single piece would be no lighter.
  if (starts.size() < 3)
    return;
  // From the end, so that each instruction moves once.
  block.splitBasicBlock(starts.pop_back_val());
  SmallVector<BasicBlock *> middle;
  for (Instruction *start : reverse(starts))
    middle.push_back(block.splitBasicBlock(start));
  passThroughMemory(middle);
  for (BasicBlock *piece : middle)
    pieces.push_back({piece});
}

static void outlineBlocks(Function &function, int64_t heaviest) {
  Pieces pieces;
  for (BasicBlock *block : to_vector(make_pointer_range(function)))
    cut(*block, pieces, heaviest);
  if (pieces.empty())
    return;
  for (Function *part : outline(function, pieces))
    outlineBlocks(*part, 4 * kWeightOfPiece);
  outlineBlocks(function, heaviest);
}

void mlir::hlo::splitLongFunctions(Module &module) {
  for (llvm::Function *function : to_vector(make_pointer_range(module))) {
    outlineLoops(*function);
    outlineBlocks(*function, kMostWeightOfBlock);
  }
}
