// A training step has thousands of words of arguments and results. LLVM takes
// quadratic time to pass them, or to keep them all alive, so the callee is
// inlined, and each word is read where it is used and written where it is made.

#include "compiler/Caller.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

static unsigned getNumMembers(Type *type) {
  return type->isStructTy() ? type->getStructNumElements()
                            : type->getArrayNumElements();
}

namespace {
/// Moves the scalars of LLVM values to or from consecutive words.
struct WordCursor {
  Value *next() { return b.CreateConstGEP1_64(b.getInt64Ty(), base, at++); }

  Value *load(Type *type) {
    if (!type->isAggregateType())
      return loads.emplace_back(b.CreateLoad(type, next()));
    Value *value = PoisonValue::get(type);
    for (unsigned i = 0; i < getNumMembers(type); ++i)
      value = b.CreateInsertValue(
          value, load(ExtractValueInst::getIndexedType(type, i)), i);
    return value;
  }

  /// Stores the part of `whole` that `path` leads to.
  void store(Value *whole, const SmallVector<unsigned> &path = {}) {
    Type *type = ExtractValueInst::getIndexedType(whole->getType(), path);
    if (!type->isAggregateType()) {
      Value *scalar = path.empty() ? whole : b.CreateExtractValue(whole, path);
      stores.emplace_back(b.CreateStore(scalar, next()));
      return;
    }
    // One walk finds all the members that were inserted whole.
    SmallVector<Value *> members(getNumMembers(type));
    for (auto *insert = dyn_cast<InsertValueInst>(whole);
         insert && path.empty() && insert->getNumIndices() == 1;
         insert = dyn_cast<InsertValueInst>(insert->getAggregateOperand()))
      if (Value *&member = members[insert->getIndices().front()]; !member)
        member = insert->getInsertedValueOperand();
    for (auto [i, member] : enumerate(members)) {
      SmallVector<unsigned> longer = path;
      longer.push_back(i);
      member ? store(member) : store(whole, longer);
    }
  }

  IRBuilder<> &b;
  Value *base;
  uint64_t at = 0;
  SmallVector<WeakVH> loads = {}, stores = {};
};
} // namespace

/// Copies a load, with its address, to `position`.
static Instruction *copyLoad(LoadInst *load, BasicBlock::iterator position) {
  Instruction *copy = load->clone();
  copy->insertBefore(position);
  // The first word needs no offset.
  if (auto *address = dyn_cast<Instruction>(load->getPointerOperand())) {
    Instruction *near = address->clone();
    near->insertBefore(copy->getIterator());
    copy->replaceUsesOfWith(address, near);
  }
  return copy;
}

static void loadAtEachUse(LoadInst *load) {
  load->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(load->getContext(), {}));
  for (Use &use : make_early_inc_range(load->uses()))
    if (auto *user = cast<Instruction>(use.getUser()); !isa<PHINode>(user))
      use.set(copyLoad(load, user->getIterator()));
  RecursivelyDeleteTriviallyDeadInstructions(load);
}

static void storeAtDefinition(StoreInst *store) {
  auto *value = dyn_cast<Instruction>(store->getValueOperand());
  if (!value || value->isTerminator())
    return;
  store->moveBefore(*value->getInsertionPointAfterDef());
  if (auto *address = dyn_cast<Instruction>(store->getPointerOperand()))
    address->moveBefore(store->getIterator());
}

/// Each kernel launch saves the stack, puts its arguments there and restores
/// it. Inlined, all those would last for the whole call, so they share memory.
static void shareLaunchMemory(Function &function) {
  using namespace PatternMatch;
  constexpr Align kAlignment = Align::Constant<64>();
  IRBuilder<> b(&function.front().front());
  AllocaInst *shared = b.CreateAlloca(b.getInt8Ty());
  shared->setAlignment(kAlignment);
  auto getBytes = [&](AllocaInst *part) {
    return part->getAllocationSize(function.getDataLayout());
  };
  uint64_t mostBytes = 0;
  for (BasicBlock &block : function) {
    Instruction *save = nullptr;
    SmallVector<AllocaInst *> parts;
    for (Instruction &instruction : make_early_inc_range(block)) {
      if (auto *part = dyn_cast<AllocaInst>(&instruction)) {
        parts.push_back(part);
        if (!getBytes(part) || part->getAlign() > kAlignment)
          save = nullptr;
      } else if (match(&instruction, m_Intrinsic<Intrinsic::stacksave>())) {
        save = &instruction;
        parts.clear();
      } else if (save &&
                 match(&instruction, m_Intrinsic<Intrinsic::stackrestore>(
                                         m_OneUse(m_Specific(save))))) {
        uint64_t bytes = 0;
        for (AllocaInst *part : parts) {
          b.SetInsertPoint(part);
          part->replaceAllUsesWith(b.CreatePtrAdd(shared, b.getInt64(bytes)));
          bytes += alignTo(*getBytes(part), kAlignment);
          part->eraseFromParent();
        }
        mostBytes = std::max(mostBytes, bytes);
        instruction.eraseFromParent();
        std::exchange(save, nullptr)->eraseFromParent();
      }
    }
  }
  shared->setOperand(0, b.getInt64(mostBytes));
}

BasicBlock *mlir::hlo::startFunction(Module &module, const Twine &name,
                                     unsigned pointers) {
  LLVMContext &context = module.getContext();
  auto *type = llvm::FunctionType::get(
      llvm::Type::getVoidTy(context),
      SmallVector<llvm::Type *>(pointers, PointerType::get(context, 0)),
      /*isVarArg=*/false);
  return BasicBlock::Create(
      context, "",
      Function::Create(type, Function::ExternalLinkage, name, module));
}

void mlir::hlo::addCaller(Function &callee, const Twine &name) {
  IRBuilder<> b(startFunction(*callee.getParent(), name, 2));
  Function *caller = b.GetInsertBlock()->getParent();
  caller->addFnAttrs(
      AttrBuilder(b.getContext(), callee.getAttributes().getFnAttrs()));
  WordCursor arguments{b, caller->getArg(0)}, results{b, caller->getArg(1)};
  CallInst *call = b.CreateCall(
      &callee,
      map_to_vector(callee.getFunctionType()->params(),
                    [&](llvm::Type *type) { return arguments.load(type); }));
  // Inlining replaces the operand of this stand-in by the returned value.
  Instruction *result =
      call->getType()->isVoidTy() ? nullptr : b.Insert(new FreezeInst(call));
  b.CreateRetVoid();
  shareLaunchMemory(callee);
  InlineFunctionInfo info;
  InlineFunction(*call, info);
  if (result) {
    b.SetInsertPoint(result);
    results.store(result->getOperand(0));
    result->eraseFromParent();
  }

  // What remains of the descriptors is their few scalars that are used.
  for (BasicBlock &block : *caller)
    SimplifyInstructionsInBlock(&block);
  for (llvm::Value *store : results.stores)
    storeAtDefinition(cast<StoreInst>(store));
  for (llvm::Value *load : arguments.loads)
    if (load)
      loadAtEachUse(cast<LoadInst>(load));
}
