// The intrinsics and the inline PTX of mbarriers, TMA and `wgmma`, in host
// code.

#include "emulator/Translator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace mlir::hlo::emulator;

Value *Translator::addMbarrierSite(CallInst &call, Site::Kind kind) {
  kernel.hasClocks = true;
  Site &site = addAccess(call, std::nullopt, kind, 8, 8);
  site.object = "an mbarrier";
  return getAddress(&site);
}

void Translator::translateTensorCopy(CallInst &call, uint32_t rank) {
  // (target, barrier, map, coordinates..., mask, hint, has mask, ...)
  bool isClusterForm =
      call.getArgOperand(0)->getType()->getPointerAddressSpace() != 3;
  if (isClusterForm &&
      !cast<Constant>(call.getArgOperand(rank + 5))->isNullValue())
    refuse(call, "multicast copies");
  for (uint32_t i = 0; i < rank; ++i)
    b.CreateStore(b.CreateSExt(call.getArgOperand(3 + i), b.getInt64Ty()),
                  getField(thread, getOperandOffset(0, i)));
  Site &site = addAccess(call, std::nullopt, Site::Store, 16, 16);
  site.object = "the destination of a tensor copy";
  callHook(hooks::startTensorCopy,
           {thread, getAddress(&site), addMbarrierSite(call, Site::Load),
            b.CreatePtrToInt(call.getArgOperand(0), b.getInt64Ty()),
            b.CreatePtrToInt(call.getArgOperand(1), b.getInt64Ty()),
            call.getArgOperand(2), b.getInt32(rank)});
}

void Translator::translateProductOrdering(CallInst &call, StringRef name,
                                          Value *pendingGroupCount) {
  kernel.hasClocks = true;
  wait(addSite(Site::WholeWarp, call));
  if (name.starts_with("wgmma.fence"))
    callHook(hooks::fenceProducts, {thread});
  else if (name.starts_with("wgmma.commit"))
    callHook(hooks::commitProducts, {thread});
  else
    callHook(hooks::waitForProducts,
             {thread, b.CreateTrunc(pendingGroupCount, b.getInt32Ty())});
}

std::optional<Value *> Translator::translateHopperIntrinsic(CallInst &call,
                                                            StringRef name) {
  auto getBarrier = [&] {
    return b.CreatePtrToInt(call.getArgOperand(0), b.getInt64Ty());
  };
  uint32_t rank = 0;
  if (StringRef rest = name;
      (rest.consume_front("cp.async.bulk.tensor.g2s.tile.") ||
       rest.consume_front("cp.async.bulk.tensor.g2s.cta.tile.")) &&
      !rest.consumeInteger(10, rank)) {
    translateTensorCopy(call, rank);
  } else if (name.starts_with("wgmma.")) {
    translateProductOrdering(
        call, name, call.arg_empty() ? nullptr : call.getArgOperand(0));
  } else if (name == "mbarrier.init" || name == "mbarrier.init.shared") {
    callHook(hooks::initializeMbarrier,
             {thread, addMbarrierSite(call, Site::Store), getBarrier(),
              call.getArgOperand(1)});
  } else if (is_contained({"mbarrier.arrive.shared",
                           "mbarrier.arrive.scope.cta.space.cta",
                           "mbarrier.arrive.expect.tx.scope.cta.space.cta"},
                          name)) {
    if (!call.use_empty())
      refuse(call, "the states that mbarriers return; use their parity");
    wait(addSite(Site::WaveBarrier, call));
    bool expectsBytes = name.contains("expect");
    callHook(hooks::arrive,
             {thread, addMbarrierSite(call, Site::Load), getBarrier(),
              call.arg_size() == 1 || expectsBytes ? b.getInt32(1)
                                                   : call.getArgOperand(1),
              expectsBytes ? call.getArgOperand(1) : b.getInt32(0)});
  } else if (name == "mbarrier.try.wait.parity.scope.cta.space.cta") {
    b.CreateStore(getBarrier(), getField(thread, getOperandOffset(0)));
    b.CreateStore(b.CreateZExt(call.getArgOperand(1), b.getInt64Ty()),
                  getField(thread, getOperandOffset(0, 1)));
    wait(addSite(Site::MbarrierWait, call));
    callHook(hooks::acquire, {thread, addMbarrierSite(call, Site::Load)});
    return b.getTrue();
  } else if (name.starts_with("fence.proxy.async") &&
             !name.contains("global") && !name.contains("generic")) {
    kernel.hasClocks = true;
    wait(addSite(Site::WaveBarrier, call));
    callHook(hooks::fenceAsyncProxy, {thread});
  } else if (!name.starts_with("fence.mbarrier") &&
             name != "prefetch.tensormap") {
    return std::nullopt;
  }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Inline PTX
//===----------------------------------------------------------------------===//

static StringRef getAsmText(const CallInst &call) {
  return cast<InlineAsm>(call.getCalledOperand())->getAsmString();
}

static bool isWarpgroupAsm(const Value *value, StringRef prefix = "wgmma.") {
  const auto *call = dyn_cast<CallInst>(value);
  return call && call->isInlineAsm() && getAsmText(*call).starts_with(prefix);
}

static unsigned countResults(const CallInst &call) {
  auto *type = dyn_cast<StructType>(call.getType());
  return type ? type->getNumElements() : !call.getType()->isVoidTy();
}

/// Follows the first accumulator of each product through the values that only
/// pass it on. Each gets a ticket, the count of groups that must have finished
/// before any other use. A product's own is a placeholder for now.
void Translator::checkAccumulatorUses() {
  DenseMap<Value *, Value *> tickets;
  SmallVector<Value *> pending;
  SmallVector<PHINode *> phis;
  SmallVector<std::pair<Instruction *, Value *>> accumulatorUses;
  auto addResult = [&](CallInst &call, unsigned index, Value *ticket) {
    for (User *user : call.users())
      if (auto *extract = dyn_cast<ExtractValueInst>(user);
          extract && extract->getIndices()[0] == index &&
          tickets.try_emplace(extract, ticket).second)
        pending.push_back(extract);
  };
  for (BasicBlock &block : *function) {
    for (Instruction &instruction : block) {
      if (!isWarpgroupAsm(&instruction, "wgmma.mma_async"))
        continue;
      b.SetInsertPoint(&instruction);
      auto *ticket = b.Insert(new FreezeInst(b.getInt32(0)));
      productTickets[&instruction] = ticket;
      addResult(cast<CallInst>(instruction), 0, ticket);
    }
  }
  while (!pending.empty()) {
    Value *value = pending.pop_back_val(), *ticket = tickets[value];
    for (Use &use : value->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      b.SetInsertPoint(user);
      if (auto *phi = dyn_cast<PHINode>(user)) {
        if (tickets.contains(phi))
          continue;
        tickets[phi] = b.CreatePHI(b.getInt32Ty(), 2);
        phis.push_back(phi);
        pending.push_back(phi);
      } else if (!isWarpgroupAsm(user)) {
        accumulatorUses.emplace_back(user, ticket);
      } else if (!isWarpgroupAsm(user, "wgmma.mma_async")) {
        addResult(*cast<CallInst>(user), use.getOperandNo(), ticket);
      }
    }
  }
  for (PHINode *phi : phis)
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
      cast<PHINode>(tickets[phi])
          ->addIncoming(tickets.lookup_or(value.get(), b.getInt32(0)), block);
  for (auto [user, ticket] : accumulatorUses) {
    b.SetInsertPoint(user);
    ownCalls.insert(
        callHook(hooks::checkProductIsDone,
                 {thread, getAddress(&addSite(Site::Trap, *user)), ticket}));
  }
}

/// Reads the text that WarpgroupMma writes, in which operands are in order and
/// the scales are literals.
static std::optional<WarpgroupProduct> parseProduct(StringRef text) {
  static const Regex pattern(
      R"(^wgmma\.mma_async\.sync\.aligned\.m64n([0-9]+)k([0-9]+)\.[fs]32\.)"
      R"(([a-z0-9]+)\.([a-z0-9]+) \{[^}]*\}, (\{[^}]*\}|\$[0-9]+), \$[0-9]+, )"
      R"(([01])(, 1, 1)?((, [01])*);$)");
  SmallVector<StringRef> groups;
  WarpgroupProduct product;
  if (!pattern.match(text, &groups) || groups[3] != groups[4] ||
      !to_integer(groups[1], product.n) || !to_integer(groups[2], product.k))
    return std::nullopt;
  auto element =
      StringSwitch<std::optional<WarpgroupProduct::Element>>(groups[3])
          .Case("tf32", WarpgroupProduct::Tf32)
          .Case("f16", WarpgroupProduct::F16)
          .Case("bf16", WarpgroupProduct::BF16)
          .Case("e4m3", WarpgroupProduct::E4M3)
          .Case("e5m2", WarpgroupProduct::E5M2)
          .Case("s8", WarpgroupProduct::S8)
          .Default(std::nullopt);
  if (!element || product.n % 8 != 0 || product.n > 256 ||
      product.k * WarpgroupProduct::getBytes(*element) != 32)
    return std::nullopt;
  product.element = *element;
  product.hasLhsRegisters = groups[5].starts_with("{");
  product.addsToAccumulators = groups[6] == "1";
  product.isTransposed = {!product.hasLhsRegisters &&
                              groups[8].starts_with(", 1"),
                          groups[8].ends_with(", 1")};
  return product;
}

Value *Translator::translateWarpgroupProduct(CallInst &call) {
  std::optional<WarpgroupProduct> product = parseProduct(getAsmText(call));
  unsigned count = countResults(call);
  if (!product || int(count) != product->n / 2 ||
      call.arg_size() != count + (product->hasLhsRegisters ? 5 : 2))
    refuse(call, "this form of wgmma: " + getAsmText(call));
  kernel.hasClocks = true;
  constexpr unsigned kMaxAccumulators = 128;
  if (!accumulators) {
    IRBuilder<> entry(&function->getEntryBlock().front());
    accumulators =
        entry.CreateAlloca(ArrayType::get(b.getInt32Ty(), kMaxAccumulators));
    kernel.stackBytes += 4 * kMaxAccumulators;
  }
  for (unsigned i = 0; i < count; ++i)
    b.CreateStore(call.getArgOperand(i), getField(accumulators, 4 * i));
  for (unsigned i = 0; i < 4 && product->hasLhsRegisters; ++i)
    b.CreateStore(call.getArgOperand(count + i),
                  getField(thread, getOperandOffset(0, i)));
  b.CreateStore(product->hasLhsRegisters ? b.getInt64(0)
                                         : call.getArgOperand(count),
                getField(thread, getOperandOffset(1, 0)));
  b.CreateStore(call.getArgOperand(call.arg_size() - 1),
                getField(thread, getOperandOffset(1, 1)));
  wait(addSite(Site::WholeWarp, call));
  Site &site = addAccess(call, std::nullopt, Site::Load, 16, 16);
  site.object = "an operand of a wgmma";
  site.warpgroupProduct = *product;
  Value *ticket =
      callHook(hooks::multiplyInWarpgroup,
               {thread, getAddress(&site), accumulators}, b.getInt32Ty());
  productTickets.at(&call)->replaceAllUsesWith(ticket);
  Value *results = PoisonValue::get(call.getType());
  for (unsigned i = 0; i < count; ++i)
    results = b.CreateInsertValue(
        results,
        loadField(call.getArgOperand(i)->getType(), accumulators, 4 * i), i);
  return results;
}

Value *Translator::translateInlineAsm(CallInst &call) {
  if (kernel.amdChip || !isWarpgroupAsm(&call))
    refuse(call, "inline assembly");
  if (isWarpgroupAsm(&call, "wgmma.mma_async"))
    return translateWarpgroupProduct(call);
  // A fence or a wait, whose results are its operands.
  StringRef text = getAsmText(call).rtrim(';');
  uint32_t pendingGroupCount = 0;
  if (call.arg_size() != countResults(call) ||
      (text.starts_with("wgmma.wait") &&
       !to_integer(text.rsplit(' ').second, pendingGroupCount)))
    refuse(call, "this form of wgmma: " + text);
  translateProductOrdering(call, text, b.getInt32(pendingGroupCount));
  if (call.arg_size() < 2)
    return call.arg_empty() ? nullptr : call.getArgOperand(0);
  Value *results = PoisonValue::get(call.getType());
  for (auto [i, operand] : enumerate(call.args()))
    results = b.CreateInsertValue(results, operand, i);
  return results;
}
