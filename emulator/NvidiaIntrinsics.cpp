// The NVVM intrinsics and the CUDA driver's device functions, in host code.

#include "emulator/Translator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace mlir::hlo::emulator;

static constexpr StringLiteral kNvvmPrefix = "llvm.nvvm.";

static std::optional<Site::Kind> getWarpOpKind(StringRef name) {
  return StringSwitch<std::optional<Site::Kind>>(name)
      .Case("activemask", Site::ActiveMask)
      .StartsWith("shfl.sync.bfly.", Site::ShuffleButterfly)
      .StartsWith("shfl.sync.down.", Site::ShuffleDown)
      .StartsWith("shfl.sync.idx.", Site::ShuffleIndex)
      .StartsWith("shfl.sync.up.", Site::ShuffleUp)
      .Case("vote.all.sync", Site::VoteAll)
      .Case("vote.any.sync", Site::VoteAny)
      .Case("vote.ballot.sync", Site::Ballot)
      .Default(std::nullopt);
}

Value *Translator::readSpecialRegister(CallInst &call, StringRef name) {
  Type *i32 = b.getInt32Ty();
  auto [base, suffix] = name.split('.');
  size_t axis = StringRef("xyz").find(suffix);
  if (!suffix.empty() && axis != StringRef::npos) {
    size_t hidden = offsetof(Dispatch, hidden);
    if (base == "tid")
      return loadField(i32, thread, offsetof(Thread, id) + 4 * axis);
    if (base == "ctaid")
      return loadField(i32, dispatch, offsetof(Dispatch, blockId) + 4 * axis);
    if (base == "nctaid")
      return loadField(i32, dispatch,
                       hidden + 4 * axis +
                           offsetof(Dispatch::HiddenArguments, blockCount));
    if (base == "ntid")
      return b.CreateZExt(
          loadField(b.getInt16Ty(), dispatch,
                    hidden + 2 * axis +
                        offsetof(Dispatch::HiddenArguments, blockSize)),
          i32);
  }
  if (name == "laneid")
    return loadField(i32, thread, offsetof(Thread, lane));
  // Fewer than the chip's largest product has, as on an H100 PCIe.
  if (name == "nsmid")
    return b.getInt32(114);
  if (name == "warpsize")
    return b.getInt32(kernel.waveSize);
  refuse(call, call.getCalledFunction()->getName());
}

/// Unpacks `registers` to a vector of `accumulator`. `name` is PTX's for the
/// type of their elements.
static Value *unpackFragment(IRBuilderBase &b, ArrayRef<Value *> registers,
                             StringRef name, Type *accumulator) {
  Value *packed = PoisonValue::get(FixedVectorType::get(
      name == "f64" ? b.getInt64Ty() : b.getInt32Ty(), registers.size()));
  for (auto [i, value] : enumerate(registers))
    packed = b.CreateInsertElement(
        packed, b.CreateBitCast(value, packed->getType()->getScalarType()), i);
  auto viewAs = [&](Type *element) {
    return b.CreateBitCast(
        packed, FixedVectorType::get(
                    element, packed->getType()->getPrimitiveSizeInBits() /
                                 element->getPrimitiveSizeInBits()));
  };
  auto withElement = [](Value *vector, Type *element) {
    return vector->getType()->getWithNewType(element);
  };
  if (name == "f16") {
    Value *halves = viewAs(b.getHalfTy());
    return b.CreateFPExt(halves, withElement(halves, accumulator));
  }
  if (name == "bf16") {
    Value *halves = viewAs(b.getInt16Ty());
    return b.CreateShl(
        b.CreateZExt(halves, withElement(halves, b.getInt32Ty())), 16);
  }
  if (name == "s8" || name == "u8") {
    Value *bytes = viewAs(b.getInt8Ty());
    return b.CreateIntCast(bytes, withElement(bytes, accumulator),
                           name == "s8");
  }
  // The instruction reads only the upper 19 bits of a tf32.
  return name == "tf32" ? b.CreateAnd(packed, 0xffffe000) : packed;
}

Value *Translator::translateWarpProduct(CallInst &call, StringRef name) {
  // LLVM names an f16 instruction by the types of D and C alone.
  static const Regex pattern(R"(^mma\.m(8|16)n8k([0-9]+)\.row\.col\.)"
                             R"((f32\.f32|bf16|tf32|f64|s8|u8|f32\.e.m.))"
                             R"((\.(s8|u8|e.m.)(\.f32)?)?$)");
  SmallVector<StringRef> groups;
  WarpProduct product;
  if (!pattern.match(name, &groups) || !to_integer(groups[1], product.m) ||
      !to_integer(groups[2], product.k) ||
      (product.m == 8 && groups[3] == "f32.f32"))
    refuse(call, kNvvmPrefix + name);
  StringRef typeA = groups[3] == "f32.f32" ? "f16" : groups[3];
  typeA.consume_front("f32.");
  StringRef typeB = groups[5].empty() ? typeA : groups[5];
  auto *results = cast<StructType>(call.getType());
  Type *accumulator = results->getElementType(0);
  product.accumulator = accumulator->isDoubleTy()  ? WarpProduct::F64
                        : accumulator->isFloatTy() ? WarpProduct::F32
                                                   : WarpProduct::I32;
  product.run = typeA.ends_with("16")                            ? 2
                : typeA.ends_with("8") || typeA.starts_with("e") ? 4
                                                                 : 1;

  SmallVector<Value *> operands(call.args());
  size_t countB = product.k / (4 * product.run);
  size_t countA = countB * product.m / 8;
  ArrayRef<Value *> registers = operands;
  auto unpack = [&](ArrayRef<Value *> own, StringRef type) {
    if (!type.starts_with("e"))
      return unpackFragment(b, own, type, accumulator);
    return extendF8(unpackFragment(b, own, "u8", b.getInt8Ty()), type == "e5m2",
                    /*isFnuz=*/false);
  };
  Value *fragments[] = {
      unpack(registers.take_front(countA), typeA),
      unpack(registers.slice(countA, countB), typeB),
      unpackFragment(b, registers.drop_front(countA + countB),
                     accumulator->isDoubleTy() ? "f64" : "b32", accumulator)};
  for (auto [i, fragment] : enumerate(fragments))
    b.CreateAlignedStore(fragment, getField(thread, getOperandOffset(i)),
                         Align(alignof(Thread)));
  Site &site = addSite(Site::Matrix, call);
  site.product = product;
  site.matrixFlops = 2 * product.m * 8 * product.k;
  wait(site);
  return loadField(results, thread, getOperandOffset(2));
}

Value *Translator::translateMatrixLoad(CallInst &call, StringRef name) {
  auto *results = dyn_cast<StructType>(call.getType());
  unsigned rowCount = 8 * (results ? results->getNumElements() : 1);
  SmallVector<Value *> arguments =
      describeAccess(call, call.getArgOperand(0), Site::Load, 16);
  arguments.push_back(b.getInt32(rowCount));
  callHook(hooks::loadMatrixRow, arguments);
  wait(addSite(name.contains(".trans.") ? Site::LoadTransposedMatrices
                                        : Site::LoadMatrices,
               call));
  return loadField(call.getType(), thread, getOperandOffset(2));
}

/// `name` is "cp.async.CACHE.shared.global.SIZE", and ends in ".s" if a third
/// operand gives the number of bytes to read.
void Translator::translateAsyncCopy(CallInst &call, StringRef name) {
  uint32_t bytes = 0;
  name.consume_back(".s");
  to_integer(name.rsplit('.').second, bytes);
  SmallVector<Value *> read =
      describeAccess(call, call.getArgOperand(1), Site::Load, bytes);
  read.push_back(call.arg_size() > 2 ? call.getArgOperand(2)
                                     : b.getInt32(bytes));
  callHook(hooks::readCopySource, read);
  callHook(hooks::startCopy,
           describeAccess(call, call.getArgOperand(0), Site::Store, bytes));
}

/// Approximate instructions round correctly here.
Value *Translator::translateNvidiaMath(CallInst &call, StringRef name) {
  auto [operation, modifiers] = name.split('.');
  bool isDirected = modifiers.starts_with("rz") ||
                    modifiers.starts_with("rm") || modifiers.starts_with("rp");
  Type *type = call.getType();
  if (isDirected || !(type->isFloatTy() || type->isDoubleTy()) ||
      call.arg_empty() || call.getArgOperand(0)->getType() != type)
    refuse(call, kNvvmPrefix + name);
  bool flushes = modifiers.contains("ftz");
  SmallVector<Value *> x;
  for (Value *operand : call.args())
    x.push_back(flushes ? flush(operand) : operand);
  Value *one = ConstantFP::get(type, 1), *result = nullptr;
  if (Intrinsic::ID id = StringSwitch<Intrinsic::ID>(operation)
                             .Case("cos", Intrinsic::cos)
                             .Case("ex2", Intrinsic::exp2)
                             .Case("fabs", Intrinsic::fabs)
                             .Case("fma", Intrinsic::fma)
                             .Case("lg2", Intrinsic::log2)
                             .Case("sin", Intrinsic::sin)
                             .Case("sqrt", Intrinsic::sqrt)
                             .Default(Intrinsic::not_intrinsic))
    result = b.CreateIntrinsic(id, type, x);
  else if (operation == "add")
    result = b.CreateFAdd(x[0], x[1]);
  else if (operation == "mul")
    result = b.CreateFMul(x[0], x[1]);
  else if (operation == "div")
    result = b.CreateFDiv(x[0], x[1]);
  else if (operation == "rcp")
    result = b.CreateFDiv(one, x[0]);
  else if (operation == "rsqrt")
    result = b.CreateFDiv(one, b.CreateUnaryIntrinsic(Intrinsic::sqrt, x[0]));
  if (!result || modifiers.contains("sat") || modifiers.contains("relu"))
    refuse(call, kNvvmPrefix + name);
  return flushes ? flush(result) : result;
}

Value *Translator::translateNvidiaIntrinsic(CallInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  name.consume_front(kNvvmPrefix);
  if (name.consume_front("read.ptx.sreg."))
    return readSpecialRegister(call, name);
  if (std::optional<Site::Kind> kind = getWarpOpKind(name))
    return translateAcrossLanes(call, *kind);
  if (std::optional<Value *> result = translateHopperIntrinsic(call, name))
    return *result;
  if (name.starts_with("mma."))
    return translateWarpProduct(call, name);
  if (name.starts_with("ldmatrix.sync.aligned.m8n8."))
    return translateMatrixLoad(call, name);
  if (name.starts_with("cp.async.ca.") || name.starts_with("cp.async.cg.")) {
    translateAsyncCopy(call, name);
    return nullptr;
  }

  switch (call.getIntrinsicID()) {
  case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
  case Intrinsic::nvvm_barrier_cta_sync_all:
    wait(addSite(Site::Barrier, call));
    return nullptr;
  case Intrinsic::nvvm_bar_warp_sync:
    wait(addSite(Site::WaveBarrier, call));
    return nullptr;
  case Intrinsic::nvvm_cp_async_commit_group:
    callHook(hooks::commitCopies, {thread});
    return nullptr;
  case Intrinsic::nvvm_cp_async_wait_all:
    callHook(hooks::commitCopies, {thread});
    callHook(hooks::waitForCopies, {thread, b.getInt32(0)});
    return nullptr;
  case Intrinsic::nvvm_cp_async_wait_group:
    callHook(hooks::waitForCopies, {thread, call.getArgOperand(0)});
    return nullptr;
  case Intrinsic::nvvm_membar_cta:
  case Intrinsic::nvvm_membar_gl:
  case Intrinsic::nvvm_membar_sys:
    b.CreateFence(AtomicOrdering::SequentiallyConsistent);
    return nullptr;
  case Intrinsic::nvvm_f2tf32_rna: {
    Value *x = call.getArgOperand(0);
    Value *bits = b.CreateBitCast(x, b.getInt32Ty());
    return b.CreateSelect(
        b.CreateFCmpUNO(x, x), b.getInt32(0x7fffe000),
        b.CreateAnd(b.CreateAdd(bits, b.getInt32(0x1000)), 0xffffe000));
  }
  default:
    return translateNvidiaMath(call, name);
  }
}

Value *Translator::translateDriverCall(CallInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  auto getPointer = [&](unsigned i) {
    return b.CreateAddrSpaceCast(call.getArgOperand(i), b.getPtrTy());
  };
  if (name == "vprintf") {
    callHook(hooks::printPacked, {thread, getPointer(0), getPointer(1)});
    return b.getInt32(0);
  }
  if (name != "__assertfail")
    refuse(call, "calls to " + name);
  callHook(hooks::failAssertion,
           {thread, getAddress(&addSite(Site::Trap, call)), getPointer(0)});
  return nullptr;
}
