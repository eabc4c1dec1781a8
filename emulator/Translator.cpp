#include "emulator/Translator.h"

#include "runtime/gpu/Backend.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace mlir::hlo::emulator;

static constexpr unsigned kLdsAddressSpace = 3, kFirstBufferAddressSpace = 7;

Translator::Translator(Function &source, Kernel &kernel, bool collectStatistics)
    : source(source), kernel(kernel), collectStatistics(collectStatistics),
      flushesDenormals(
          source.getDenormalMode(APFloat::IEEEsingle()).inputsAreZero()),
      layout(source.getDataLayout()), b(source.getContext()) {}

static std::string toString(const DILocation &sourceLocation) {
  std::string text =
      (sourceLocation.getFilename() + ":" + Twine(sourceLocation.getLine()) +
       ":" + Twine(sourceLocation.getColumn()))
          .str();
  if (const DILocation *caller = sourceLocation.getInlinedAt())
    text += ", called from " + toString(*caller);
  return text;
}

/// Where `at` comes from, or else the nearest instruction before it does.
static std::string getLocation(const Instruction &at) {
  for (const Instruction *i = &at; i; i = i->getPrevNode())
    if (const DILocation *sourceLocation = i->getDebugLoc();
        sourceLocation && sourceLocation->getLine())
      return toString(*sourceLocation);
  return "";
}

void Translator::refuse(const Instruction &at, const Twine &what) {
  std::string location = getLocation(at);
  throw hlo_runtime::DeviceError((location + (location.empty() ? "" : ": ") +
                                  "the emulator lacks " + what +
                                  ", which kernel @" + kernel.name + " uses")
                                     .str());
}

Site &Translator::addSite(Site::Kind kind, const Instruction &at) {
  Site &site = kernel.sites.emplace_back();
  site.kind = kind;
  site.number = kernel.sites.size() - 1;
  site.location = getLocation(at);
  return site;
}

void Translator::wait(Site &site) {
  kernel.needsFibers = true;
  callHook(hooks::wait, {thread, getAddress(&site)});
}

Value *Translator::getAddress(const void *pointer) {
  return b.CreateIntToPtr(b.getInt64(reinterpret_cast<uintptr_t>(pointer)),
                          b.getPtrTy());
}

Value *Translator::extendF8(Value *bytes, bool isE5M2, bool isFnuz) {
  Value *table = getAddress(getF8Table(isE5M2, isFnuz));
  auto *type = cast<FixedVectorType>(bytes->getType());
  Value *floats = PoisonValue::get(type->getWithNewType(b.getFloatTy()));
  for (unsigned i = 0; i < type->getNumElements(); ++i) {
    Value *byte =
        b.CreateZExt(b.CreateExtractElement(bytes, i), b.getInt64Ty());
    floats = b.CreateInsertElement(
        floats,
        b.CreateLoad(b.getFloatTy(), b.CreateGEP(b.getFloatTy(), table, byte)),
        i);
  }
  return floats;
}

Value *Translator::getField(Value *record, size_t offset) {
  return b.CreatePtrAdd(record, b.getInt64(offset));
}

Value *Translator::loadField(Type *type, Value *record, size_t offset) {
  return b.CreateAlignedLoad(type, getField(record, offset), Align(1));
}

/// Leaves the builder at the end of a new entry block, after the arguments.
void Translator::moveBody() {
  function =
      Function::Create(FunctionType::get(b.getVoidTy(), {b.getPtrTy()}, false),
                       GlobalValue::ExternalLinkage,
                       "emulated." + source.getName(), source.getParent());
  function->setDoesNotThrow();
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
  b.SetInsertPoint(b.CreateBr(&source.getEntryBlock()));
  function->splice(function->end(), &source);

  thread = function->getArg(0);
  dispatch = loadField(b.getPtrTy(), thread, offsetof(Thread, dispatch));
  Value *values =
      loadField(b.getPtrTy(), dispatch, offsetof(Dispatch, arguments));
  Value *extents =
      loadField(b.getPtrTy(), dispatch, offsetof(Dispatch, extents));
  for (Argument &argument : source.args()) {
    unsigned i = argument.getArgNo();
    Type *type = argument.getType();
    std::string name = "argument #" + std::to_string(i);
    Value *value = loadField(b.getPtrTy(), values, i * sizeof(void *));
    if (Type *record = argument.getPointeeInMemoryValueType()) {
      objects[value] = {b.CreatePtrToInt(value, b.getInt64Ty()),
                        b.getInt64(layout.getTypeAllocSize(record)), name};
      value = b.CreateAddrSpaceCast(value, type);
      kernel.arguments.push_back({false, 0});
    } else {
      value = loadField(type, value, 0);
      bool isPointer = type->isPointerTy();
      if (isPointer)
        objects[value] = {
            loadField(b.getInt64Ty(), extents, i * sizeof(Extent)),
            loadField(b.getInt64Ty(), extents,
                      i * sizeof(Extent) + offsetof(Extent, size)),
            name};
      kernel.arguments.push_back(
          {isPointer, isPointer ? argument.getDereferenceableBytes() : 0});
    }
    argument.replaceAllUsesWith(value);
  }
}

void Translator::placeLds() {
  auto isOurs = [&](Use &use) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    return user && user->getFunction() == function;
  };
  Value *lds = loadField(b.getPtrTy(), dispatch, offsetof(Dispatch, lds));
  auto sourceLocation = [&](GlobalVariable &variable, Value *size) {
    // Accesses may rely on any alignment that the optimizer saw.
    kernel.ldsAlignment = std::max(
        kernel.ldsAlignment, variable.getPointerAlignment(layout).value());
    kernel.staticLdsBytes =
        alignTo(kernel.staticLdsBytes, variable.getPointerAlignment(layout));
    Value *base = b.CreateAdd(b.CreatePtrToInt(lds, b.getInt64Ty()),
                              b.getInt64(kernel.staticLdsBytes));
    Value *pointer = b.CreateIntToPtr(base, variable.getType());
    objects[pointer] = {base, size, "@" + variable.getName().str(), true};
    variable.replaceUsesWithIf(pointer, isOurs);
  };

  SmallVector<GlobalVariable *> dynamic;
  for (GlobalVariable &variable : source.getParent()->globals()) {
    if (variable.getAddressSpace() != kLdsAddressSpace ||
        none_of(variable.uses(), isOurs))
      continue;
    uint64_t size = layout.getTypeAllocSize(variable.getValueType());
    if (size == 0) {
      dynamic.push_back(&variable);
      continue;
    }
    sourceLocation(variable, b.getInt64(size));
    kernel.staticLdsBytes += size;
  }
  kernel.staticLdsBytes = alignTo(kernel.staticLdsBytes, 256);
  for (GlobalVariable *variable : dynamic)
    sourceLocation(*variable, loadField(b.getInt64Ty(), dispatch,
                                        offsetof(Dispatch, dynamicLdsBytes)));
}

void Translator::placeAllocas() {
  for (Instruction &instruction : instructions(function)) {
    auto *alloca = dyn_cast<AllocaInst>(&instruction);
    if (!alloca || alloca->getParent()->isEntryBlock())
      continue;
    std::optional<TypeSize> size = alloca->getAllocationSize(layout);
    if (!size)
      refuse(*alloca, "private buffers of dynamic size");
    AllocaInst *slot = b.CreateAlloca(ArrayType::get(b.getInt8Ty(), *size));
    slot->setAlignment(alloca->getAlign());
    objects[slot] = {b.CreatePtrToInt(slot, b.getInt64Ty()), b.getInt64(*size),
                     "a private buffer"};
    kernel.stackBytes += *size + alloca->getAlign().value();
    for (User *user : make_early_inc_range(alloca->users()))
      if (auto *marker = dyn_cast<LifetimeIntrinsic>(user))
        marker->eraseFromParent();
    alloca->replaceAllUsesWith(b.CreateAddrSpaceCast(slot, alloca->getType()));
    dead.push_back(alloca);
  }
}

/// Whether lanes of a wave, but not whole waves, wait in `block`.
static bool waitsForLanes(const BasicBlock *block) {
  return any_of(*block, [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (!isa<IntrinsicInst>(instruction))
      return call && call->isInlineAsm();
    StringRef name = call->getCalledFunction()->getName();
    if (!call->isConvergent())
      return name.starts_with("llvm.nvvm.fence.proxy.async");
    return !name.starts_with("llvm.amdgcn.s.barrier") &&
           !name.starts_with("llvm.nvvm.barrier.cta");
  });
}

static bool isMatrixInstruction(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call && call->isInlineAsm())
    return cast<InlineAsm>(call->getCalledOperand())
        ->getAsmString()
        .contains("mma_async");
  StringRef name = isa<IntrinsicInst>(instruction)
                       ? call->getCalledFunction()->getName()
                       : "";
  return name.contains(".mfma.") || name.contains(".wmma.") ||
         name.contains(".mma.");
}

/// Leaves out what only names registers, or becomes part of an address.
static bool takesIssueSlot(const Instruction &instruction) {
  if (const auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return !address->hasAllConstantIndices();
  return !isa<PHINode, BitCastInst, AddrSpaceCastInst, IntToPtrInst,
              PtrToIntInst, FreezeInst, ExtractValueInst, InsertValueInst,
              ExtractElementInst, InsertElementInst, ShuffleVectorInst>(
      instruction);
}

static void measureMainLoop(const LoopInfo &loops, Kernel &kernel) {
  for (Loop *loop : loops.getLoopsInPreorder()) {
    uint32_t count = 0, matrixCount = 0;
    for (BasicBlock *block : loop->blocks()) {
      count += count_if(*block, takesIssueSlot);
      matrixCount += count_if(*block, isMatrixInstruction);
    }
    if (matrixCount != 0 &&
        (kernel.loopMatrixCount == 0 || count < kernel.loopInstructionCount)) {
      kernel.loopInstructionCount = count;
      kernel.loopMatrixCount = matrixCount;
    }
  }
}

/// Sorts the blocks so that each loop is contiguous and other edges go forward.
/// Then the lanes at the earliest site are the ones that others wait for, given
/// that no lane can lap another: finds the loops that need to prevent that.
std::vector<BasicBlock *> Translator::orderBlocks() {
  DominatorTree dominators(*function);
  LoopInfo loops(dominators);
  if (collectStatistics)
    measureMainLoop(loops, kernel);
  for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
    if (any_of(loop->blocks(), waitsForLanes))
      simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    BasicBlock *latch = loop->getLoopLatch();
    if (latch && any_of(loop->blocks(), [&](BasicBlock *block) {
          return waitsForLanes(block) && (loops.getLoopFor(block) != loop ||
                                          !dominators.dominates(block, latch));
        }))
      meetingLatches.insert(latch);
  }

  DenseMap<BasicBlock *, SmallVector<unsigned, 4>> keys;
  std::vector<BasicBlock *> blocks;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(function)) {
    // A block sorts under the header of its loop.
    Loop *loop = loops.getLoopFor(block);
    if (loop && loop->getHeader() == block)
      loop = loop->getParentLoop();
    SmallVector<unsigned, 4> key;
    if (loop)
      key = keys[loop->getHeader()];
    key.push_back(blocks.size());
    keys[block] = key;
    blocks.push_back(block);
  }
  sort(blocks, [&](BasicBlock *x, BasicBlock *y) { return keys[x] < keys[y]; });
  return blocks;
}

/// The only value that `pointer` can be derived from, or null.
static const Value *findOrigin(const Value *pointer) {
  SmallVector<const Value *> origins;
  getUnderlyingObjects(pointer, origins, nullptr, /*MaxLookup=*/0);
  erase_if(origins, IsaPred<UndefValue>);
  return origins.size() == 1 ? origins[0] : nullptr;
}

std::optional<Translator::Object>
Translator::findObject(Instruction &at, Value *pointer, Site::Kind kind) {
  const Value *origin = findOrigin(pointer);
  if (auto it = objects.find(origin); origin && it != objects.end())
    return it->second;
  const auto *global = dyn_cast_or_null<GlobalVariable>(origin);
  if (!global)
    return std::nullopt;
  if (global->isConstant() && kind != Site::Load)
    refuse(at, "writes to constants");
  return Object{
      b.CreatePtrToInt(const_cast<GlobalVariable *>(global), b.getInt64Ty()),
      b.getInt64(layout.getTypeAllocSize(global->getValueType())),
      "@" + global->getName().str()};
}

Site &Translator::addAccess(Instruction &at,
                            const std::optional<Object> &object,
                            Site::Kind kind, uint32_t bytes,
                            uint32_t alignment) {
  Site &site = addSite(kind, at);
  site.bytes = bytes;
  site.alignment = alignment;
  site.object = object ? object->name : "a computed address";
  if (!object || object->isLds)
    kernel.ldsGranuleLog2 = std::min<unsigned>(kernel.ldsGranuleLog2,
                                               countr_zero(bytes | alignment));
  return site;
}

SmallVector<Value *> Translator::describeAccess(Instruction &at, Value *pointer,
                                                Site::Kind kind,
                                                uint32_t bytes) {
  std::optional<Object> object = findObject(at, pointer, kind);
  return {thread, getAddress(&addAccess(at, object, kind, bytes, bytes)),
          b.CreatePtrToInt(pointer, b.getInt64Ty()),
          object ? object->base : b.getInt64(0),
          object ? object->size : b.getInt64(kUnknownExtent)};
}

void Translator::checkAccess(Instruction &access) {
  Value *pointer;
  Type *type;
  Align alignment;
  auto describe = [&](auto *op, Type *accessed) {
    pointer = op->getPointerOperand();
    type = accessed;
    alignment = op->getAlign();
    op->setSyncScopeID(SyncScope::System);
  };
  if (auto *load = dyn_cast<LoadInst>(&access))
    describe(load, load->getType());
  else if (auto *store = dyn_cast<StoreInst>(&access))
    describe(store, store->getValueOperand()->getType());
  else if (auto *update = dyn_cast<AtomicRMWInst>(&access))
    describe(update, update->getType());
  else
    describe(cast<AtomicCmpXchgInst>(&access), access.getOperand(1)->getType());
  if (pointer->getType()->getPointerAddressSpace() >= kFirstBufferAddressSpace)
    refuse(access, "buffer resources");

  if (findOrigin(pointer) == dispatch)
    return;

  Site::Kind kind = access.isAtomic()        ? Site::Atomic
                    : isa<StoreInst>(access) ? Site::Store
                                             : Site::Load;
  std::optional<Object> object = findObject(access, pointer, kind);
  Site &site = addAccess(access, object, kind, layout.getTypeStoreSize(type),
                         alignment.value());
  SmallVector<Value *> arguments{thread, getAddress(&site),
                                 b.CreatePtrToInt(pointer, b.getInt64Ty())};
  if (object) {
    callHook(
        object->isLds ? hooks::accessLds : hooks::access,
        {arguments[0], arguments[1], arguments[2], object->base, object->size});
  } else {
    callHook(hooks::accessAnywhere, arguments);
  }
  if (collectStatistics)
    callHook(hooks::countAccess, arguments);
}

/// A GPU gives some value where the host's division would end the process.
void Translator::guardDivision(Instruction &division) {
  Value *divisor = division.getOperand(1);
  Type *type = division.getType();
  if (isa<ConstantInt>(divisor) && !cast<ConstantInt>(divisor)->isZero() &&
      !cast<ConstantInt>(divisor)->isMinusOne())
    return;
  divisor = b.CreateFreeze(divisor);
  Value *traps = b.CreateIsNull(divisor);
  if (is_contained({Instruction::SDiv, Instruction::SRem},
                   division.getOpcode())) {
    Value *lowest = ConstantInt::get(
        type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    traps = b.CreateOr(
        traps,
        b.CreateAnd(b.CreateICmpEQ(division.getOperand(0), lowest),
                    b.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  division.setOperand(
      1, b.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

/// Floating-point operations in one execution of `instruction`, per element.
static int getFlops(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return call->getIntrinsicID() == Intrinsic::fma ||
                   call->getIntrinsicID() == Intrinsic::fmuladd
               ? 2
               : 0;
  return isa<BinaryOperator>(instruction) &&
         instruction.getType()->isFPOrFPVectorTy();
}

/// Replaces an f32 denormal by a zero of its sign. Leaves other types alone.
Value *Translator::flush(Value *value) {
  if (!value->getType()->getScalarType()->isFloatTy())
    return value;
  return b.CreateSelect(
      b.createIsFPClass(value, fcSubnormal),
      b.CreateCopySign(ConstantFP::getZero(value->getType()), value), value);
}

void Translator::flushDenormals(Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!getFlops(instruction) &&
      !isa<FCmpInst, FPExtInst, FPTruncInst>(instruction) &&
      !(call &&
        is_contained({Intrinsic::sqrt, Intrinsic::exp, Intrinsic::exp2,
                      Intrinsic::log, Intrinsic::log2, Intrinsic::ldexp},
                     call->getIntrinsicID())))
    return;
  for (Use &operand : instruction.operands())
    operand.set(flush(operand));
  SmallVector<Use *> uses(make_pointer_range(instruction.uses()));
  b.SetInsertPoint(instruction.getNextNode());
  Value *flushed = flush(&instruction);
  for (Use *use : uses)
    use->set(flushed);
}

void Translator::countFlops(BasicBlock &block) {
  uint64_t flops = 0;
  for (const Instruction &instruction : block) {
    auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
    flops += getFlops(instruction) * (vector ? vector->getNumElements() : 1);
  }
  if (flops == 0)
    return;
  b.SetInsertPoint(block.getTerminator());
  Value *counter = getField(thread, offsetof(Thread, flops));
  b.CreateStore(
      b.CreateAdd(b.CreateLoad(b.getInt64Ty(), counter), b.getInt64(flops)),
      counter);
}

Value *Translator::translateAcrossLanes(CallInst &call, Site::Kind kind) {
  for (auto [i, argument] : enumerate(call.args())) {
    uint64_t bits = layout.getTypeSizeInBits(argument->getType());
    if (bits > 64)
      refuse(call, "moves of more than 64 bits between lanes");
    Value *word = b.CreateBitOrPointerCast(argument, b.getIntNTy(bits));
    b.CreateStore(b.CreateZExt(word, b.getInt64Ty()),
                  getField(thread, getOperandOffset(0, i)));
  }
  wait(addSite(kind, call));
  auto *pair = dyn_cast<StructType>(call.getType());
  if (!pair)
    return loadField(call.getType(), thread, getOperandOffset(2));
  Value *result = PoisonValue::get(pair);
  for (auto [i, type] : enumerate(pair->elements()))
    result = b.CreateInsertValue(
        result, loadField(type, thread, getOperandOffset(2, i)), i);
  return result;
}

void Translator::translateCall(CallInst &call) {
  Value *result = nullptr;
  if (call.isInlineAsm())
    result = translateInlineAsm(call);
  else if (call.getIntrinsicID() == Intrinsic::trap)
    callHook(hooks::stop, {thread, getAddress(&addSite(Site::Trap, call))});
  else if (call.getIntrinsicID() == Intrinsic::canonicalize)
    result =
        flushesDenormals ? flush(call.getArgOperand(0)) : call.getArgOperand(0);
  else if (isa<IntrinsicInst>(call))
    result = kernel.amdChip ? translateAmdIntrinsic(call)
                            : translateNvidiaIntrinsic(call);
  else
    result = kernel.amdChip ? translatePrint(call) : translateDriverCall(call);
  if (result)
    call.replaceAllUsesWith(result);
  dead.push_back(&call);
}

void Translator::translate(Instruction &instruction) {
  b.SetInsertPoint(&instruction);
  if (auto *call = dyn_cast<CallInst>(&instruction)) {
    Function *callee = call->getCalledFunction();
    if (ownCalls.contains(call))
      return;
    if (!callee && !call->isInlineAsm())
      refuse(*call, "indirect calls");
    if (!callee || !callee->isIntrinsic() || callee->isTargetIntrinsic() ||
        is_contained({Intrinsic::trap, Intrinsic::canonicalize},
                     callee->getIntrinsicID()))
      return translateCall(*call);
  }
  if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    checkAccess(instruction);
  else if (instruction.isIntDivRem())
    guardDivision(instruction);
  else if (isa<UnreachableInst>(instruction))
    callHook(hooks::stop,
             {thread, getAddress(&addSite(Site::Unreachable, instruction))});
  else if (auto *fence = dyn_cast<FenceInst>(&instruction))
    // The threads of a workgroup all run on one host thread.
    fence->setSyncScopeID(
        is_contained({"workgroup", "wavefront", "block"},
                     *b.getContext().getSyncScopeName(fence->getSyncScopeID()))
            ? SyncScope::SingleThread
            : SyncScope::System);
  else if (flushesDenormals)
    flushDenormals(instruction);
}

Function *Translator::run() {
  moveBody();
  placeLds();
  placeAllocas();
  std::vector<BasicBlock *> blocks = orderBlocks();
  checkAccumulatorUses();
  for (BasicBlock *block : drop_begin(blocks)) {
    SmallVector<Instruction *> original(make_pointer_range(*block));
    if (collectStatistics)
      countFlops(*block);
    for (Instruction *instruction : original)
      translate(*instruction);
    if (meetingLatches.contains(block)) {
      b.SetInsertPoint(block->getTerminator());
      wait(addSite(Site::Reconverge, block->back()));
    }
  }
  for (Instruction *instruction : reverse(dead))
    instruction->eraseFromParent();
  // At worst, every value is spilled. Those in an aggregate count by
  // themselves.
  for (const Instruction &instruction : instructions(function))
    if (instruction.getType()->isSized() && !isa<InsertValueInst>(instruction))
      kernel.stackBytes += layout.getTypeAllocSize(instruction.getType());
  return function;
}
