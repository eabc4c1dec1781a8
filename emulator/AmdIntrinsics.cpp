// The AMDGPU intrinsics, in host code.

#include "emulator/Translator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

#include <numbers>

using namespace llvm;
using namespace mlir::hlo;
using namespace mlir::hlo::emulator;

static std::optional<Site::Kind> getLaneOpKind(Intrinsic::ID id) {
  static constexpr std::pair<Intrinsic::ID, Site::Kind> kinds[] = {
      {Intrinsic::amdgcn_ballot, Site::Ballot},
      {Intrinsic::amdgcn_ds_bpermute, Site::Bpermute},
      {Intrinsic::amdgcn_ds_swizzle, Site::Swizzle},
      {Intrinsic::amdgcn_permlane16, Site::Permlane16},
      {Intrinsic::amdgcn_permlane16_swap, Site::Permlane16Swap},
      {Intrinsic::amdgcn_permlane32_swap, Site::Permlane32Swap},
      {Intrinsic::amdgcn_permlane64, Site::Permlane64},
      {Intrinsic::amdgcn_permlanex16, Site::PermlaneX16},
      {Intrinsic::amdgcn_readfirstlane, Site::ReadFirstLane},
      {Intrinsic::amdgcn_readlane, Site::ReadLane},
      {Intrinsic::amdgcn_update_dpp, Site::Dpp},
      {Intrinsic::amdgcn_wave_shuffle, Site::Shuffle}};
  for (auto [intrinsic, kind] : kinds)
    if (intrinsic == id)
      return kind;
  return std::nullopt;
}

/// Unpacks a lane's part of A or B to the accumulator's element type.
static Value *widen(IRBuilderBase &b, Value *packed, bool isSigned,
                    const rocdl::MatrixInstruction &instruction,
                    bool flushesSubnormals) {
  unsigned length = packed->getType()->getPrimitiveSizeInBits() /
                    (instruction.input == rocdl::MatrixElement::I8 ? 8 : 16);
  auto vectorOf = [&](Type *element) {
    return FixedVectorType::get(element, length);
  };
  auto as = [&](Type *element) {
    return b.CreateBitCast(packed, vectorOf(element));
  };
  if (flushesSubnormals) {
    bool isHalf = instruction.input == rocdl::MatrixElement::F16;
    Value *bits = as(b.getInt16Ty());
    Value *exponent = b.CreateAnd(bits, isHalf ? 0x7c00 : 0x7f80);
    packed = b.CreateSelect(b.CreateIsNull(exponent), b.CreateAnd(bits, 0x8000),
                            bits);
  }
  switch (instruction.input) {
  case rocdl::MatrixElement::F16:
    return b.CreateFPExt(as(b.getHalfTy()), vectorOf(b.getFloatTy()));
  case rocdl::MatrixElement::BF16:
    return b.CreateShl(
        b.CreateZExt(as(b.getInt16Ty()), vectorOf(b.getInt32Ty())), 16);
  case rocdl::MatrixElement::I8:
    return b.CreateIntCast(as(b.getInt8Ty()), vectorOf(b.getInt32Ty()),
                           isSigned);
  default:
    return packed;
  }
}

Value *Translator::translateMatrix(CallInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  StringRef base = Intrinsic::getBaseName(call.getIntrinsicID());
  auto instructions = kernel.amdChip->matrixInstructions;
  auto instruction = find_if(instructions, [&](const auto &entry) {
    return base.substr(strlen("llvm.amdgcn.")) == StringRef(entry.intrinsic);
  });
  if (instruction == instructions.end())
    refuse(call, name);

  // An integer WMMA has a flag for signedness before A and before B.
  SmallVector<Value *> operands(call.args());
  bool isSigned[2] = {true, true};
  if (operands[0]->getType()->isIntegerTy(1)) {
    for (int i : {0, 1}) {
      isSigned[i] = cast<ConstantInt>(operands[i])->isOne();
      operands.erase(operands.begin() + i);
    }
  }
  for (Value *modifier : drop_begin(operands, 3))
    if (!cast<Constant>(modifier)->isNullValue())
      refuse(call, "the modifiers of " + name);
  bool flushes = kernel.amdChip->flushesSubnormals(*instruction);
  bool isE5M2 = instruction->input == rocdl::MatrixElement::E5M2;
  auto *bytes =
      FixedVectorType::get(b.getInt8Ty(), instruction->inputLayout.elements);
  for (int i : {0, 1})
    operands[i] =
        isE5M2 || instruction->input == rocdl::MatrixElement::E4M3
            ? extendF8(b.CreateBitCast(operands[i], bytes), isE5M2,
                       kernel.amdChip->hasFnuzFloats())
            : widen(b, operands[i], isSigned[i], *instruction, flushes);
  if (flushes)
    operands[2] = flush(operands[2]);
  for (int i : {0, 1, 2})
    b.CreateAlignedStore(operands[i], getField(thread, getOperandOffset(i)),
                         Align(alignof(Thread)));
  Site &site = addSite(Site::Matrix, call);
  site.matrix = &*instruction;
  site.matrixFlops = 2 * instruction->m * instruction->n * instruction->k;
  wait(site);
  Value *result = loadField(call.getType(), thread, getOperandOffset(2));
  return flushes ? flush(result) : result;
}

/// Reads through the resource's pointer, but gives zeros for the words that lie
/// beyond its size.
Value *Translator::translateBufferLoad(CallInst &call) {
  // (resource, offset, unchecked offset, cache policy)
  auto *resource = dyn_cast<IntrinsicInst>(call.getArgOperand(0));
  if (!resource ||
      resource->getIntrinsicID() != Intrinsic::amdgcn_make_buffer_rsrc)
    refuse(call, "buffer resources that are computed");
  uint64_t bytes = layout.getTypeStoreSize(call.getType());
  if (bytes > sizeof(Thread::Operand))
    refuse(call, "buffer loads of " + Twine(bytes) + " bytes");
  auto extend = [&](Value *x) { return b.CreateZExt(x, b.getInt64Ty()); };
  Value *offset = extend(call.getArgOperand(1));
  Value *count = b.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, extend(resource->getArgOperand(2)), offset);
  count = b.CreateBinaryIntrinsic(Intrinsic::umin, count, b.getInt64(bytes));
  count = b.CreateAnd(count, -MinAlign(bytes, 4));
  Value *address =
      b.CreatePtrAdd(resource->getArgOperand(0),
                     b.CreateAdd(offset, extend(call.getArgOperand(2))));
  SmallVector<Value *> arguments =
      describeAccess(call, address, Site::Load, bytes);
  kernel.sites.back().alignment = 1;
  arguments.push_back(b.CreateTrunc(count, b.getInt32Ty()));
  callHook(hooks::readCopySource, arguments);
  return loadField(call.getType(), thread, getOperandOffset(0));
}

/// The chip's approximations are within an ULP; these round correctly. Like
/// them, they take f32 denormals for zero.
Value *Translator::translateAmdMath(CallInst &call) {
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isFPOrFPVectorTy())
    refuse(call, call.getCalledFunction()->getName());
  Value *x = call.getArgOperand(0);
  Type *type = x->getType();
  auto constant = [&](double value) { return ConstantFP::get(type, value); };
  auto apply = [&](Intrinsic::ID id, Value *operand) {
    return b.CreateUnaryIntrinsic(id, operand);
  };
  auto frexp = [&](unsigned part, Type *exponent) {
    return b.CreateExtractValue(
        b.CreateIntrinsic(Intrinsic::frexp, {type, exponent}, {x}), part);
  };

  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_rcp:
    return flush(b.CreateFDiv(constant(1), flush(x)));
  case Intrinsic::amdgcn_rsq:
    return b.CreateFDiv(constant(1), apply(Intrinsic::sqrt, flush(x)));
  case Intrinsic::amdgcn_sqrt:
    return apply(Intrinsic::sqrt, flush(x));
  case Intrinsic::amdgcn_exp2:
    return flush(apply(Intrinsic::exp2, x));
  case Intrinsic::amdgcn_log:
    return apply(Intrinsic::log2, flush(x));
  case Intrinsic::amdgcn_sin:
    return apply(Intrinsic::sin,
                 b.CreateFMul(x, constant(2 * std::numbers::pi)));
  case Intrinsic::amdgcn_cos:
    return apply(Intrinsic::cos,
                 b.CreateFMul(x, constant(2 * std::numbers::pi)));
  case Intrinsic::amdgcn_frexp_mant:
    return frexp(0, b.getInt32Ty());
  case Intrinsic::amdgcn_frexp_exp:
    return b.CreateSelect(
        b.createIsFPClass(x, fcFinite),
        b.CreateTrunc(frexp(1, b.getInt32Ty()), call.getType()),
        Constant::getNullValue(call.getType()));
  case Intrinsic::amdgcn_fract: {
    APFloat belowOne = APFloat::getOne(type->getFltSemantics());
    belowOne.next(/*nextDown=*/true);
    return b.CreateMinimum(b.CreateFSub(x, apply(Intrinsic::floor, x)),
                           ConstantFP::get(type, belowOne));
  }
  case Intrinsic::amdgcn_fmed3: {
    Value *y = call.getArgOperand(1), *z = call.getArgOperand(2);
    Value *low = b.CreateMinNum(x, y), *high = b.CreateMaxNum(x, y);
    Value *hasNaN = b.CreateOr(b.CreateFCmpUNO(x, y), b.CreateFCmpUNO(z, z));
    return b.CreateSelect(hasNaN, b.CreateMinNum(low, z),
                          b.CreateMaxNum(low, b.CreateMinNum(high, z)));
  }
  case Intrinsic::amdgcn_class: {
    // The mask has the bits of LLVM's FPClassTest.
    Value *bits = b.getInt32(0);
    for (unsigned bit = 1; bit < fcAllFlags; bit *= 2)
      bits = b.CreateSelect(b.createIsFPClass(x, bit), b.getInt32(bit), bits);
    return b.CreateIsNotNull(b.CreateAnd(bits, call.getArgOperand(1)));
  }
  case Intrinsic::amdgcn_trig_preop:
    return callHook(hooks::getTwoOverPiPiece, {x, call.getArgOperand(1)}, type);
  default:
    refuse(call, call.getCalledFunction()->getName());
  }
}

static float decodeF8(uint32_t bits, APFloat::Semantics format) {
  return APFloat(APFloat::EnumToSemantics(format), APInt(8, bits & 0xff))
      .convertToFloat();
}

static uint32_t encodeF8(float value, APFloat::Semantics format) {
  APFloat narrow(value);
  bool isInexact;
  narrow.convert(APFloat::EnumToSemantics(format), APFloat::rmNearestTiesToEven,
                 &isInexact);
  return narrow.bitcastToAPInt().getZExtValue();
}

/// The last operand picks a byte of the word, or for a pair a half.
Value *Translator::translateF8(CallInst &call) {
  bool isE5M2 = call.getCalledFunction()->getName().contains(".bf8");
  Value *format = b.getInt32(
      kernel.amdChip->hasFnuzFloats()
          ? (isE5M2 ? APFloat::S_Float8E5M2FNUZ : APFloat::S_Float8E4M3FNUZ)
          : (isE5M2 ? APFloat::S_Float8E5M2 : APFloat::S_Float8E4M3FN));
  uint64_t place = cast<ConstantInt>(call.getArgOperand(call.arg_size() - 1))
                       ->getZExtValue();
  auto decode = [&](uint64_t byte) {
    return callHook(decodeF8,
                    {b.CreateLShr(call.getArgOperand(0), 8 * byte), format},
                    b.getFloatTy());
  };
  if (call.getType()->isFloatTy())
    return decode(place);
  if (call.getType()->isVectorTy()) {
    Value *pair = PoisonValue::get(call.getType());
    for (uint64_t i : {0, 1})
      pair = b.CreateInsertElement(pair, decode(2 * place + i), i);
    return pair;
  }
  Value *word = b.CreateAnd(call.getArgOperand(2), ~(0xffffu << 16 * place));
  for (uint64_t i : {0, 1}) {
    Value *byte =
        callHook(encodeF8, {call.getArgOperand(i), format}, b.getInt32Ty());
    word = b.CreateOr(word, b.CreateShl(byte, 8 * (2 * place + i)));
  }
  return word;
}

Value *Translator::translateAmdIntrinsic(CallInst &call) {
  Intrinsic::ID id = call.getIntrinsicID();
  if (std::optional<Site::Kind> kind = getLaneOpKind(id))
    return translateAcrossLanes(call, *kind);
  StringRef name = call.getCalledFunction()->getName();
  if (name.contains(".mfma.") || name.contains(".wmma."))
    return translateMatrix(call);

  Type *i32 = b.getInt32Ty();
  switch (id) {
  case Intrinsic::amdgcn_workitem_id_x:
  case Intrinsic::amdgcn_workitem_id_y:
  case Intrinsic::amdgcn_workitem_id_z:
    return loadField(i32, thread,
                     offsetof(Thread, id) + 4 * (name.back() - 'x'));
  case Intrinsic::amdgcn_workgroup_id_x:
  case Intrinsic::amdgcn_workgroup_id_y:
  case Intrinsic::amdgcn_workgroup_id_z:
    return loadField(i32, dispatch,
                     offsetof(Dispatch, blockId) + 4 * (name.back() - 'x'));
  case Intrinsic::amdgcn_implicitarg_ptr:
    return b.CreateAddrSpaceCast(getField(dispatch, offsetof(Dispatch, hidden)),
                                 call.getType());
  case Intrinsic::amdgcn_dispatch_ptr:
    return b.CreateAddrSpaceCast(getField(dispatch, offsetof(Dispatch, packet)),
                                 call.getType());
  case Intrinsic::amdgcn_raw_ptr_buffer_load:
    return translateBufferLoad(call);
  case Intrinsic::amdgcn_make_buffer_rsrc:
    if (!all_of(call.users(), [](User *user) {
          auto *load = dyn_cast<IntrinsicInst>(user);
          return load && load->getIntrinsicID() ==
                             Intrinsic::amdgcn_raw_ptr_buffer_load;
        }))
      refuse(call, "buffer resources, other than in raw loads and stores");
    return nullptr;
  case Intrinsic::amdgcn_wavefrontsize:
    return b.getInt32(kernel.waveSize);
  case Intrinsic::amdgcn_mbcnt_lo:
  case Intrinsic::amdgcn_mbcnt_hi: {
    // Adds the number of the mask's bits that belong to lanes below this one.
    Value *lane = b.CreateZExt(loadField(i32, thread, offsetof(Thread, lane)),
                               b.getInt64Ty());
    Value *below = b.CreateNot(b.CreateShl(b.getInt64(-1), lane));
    below = b.CreateLShr(below, id == Intrinsic::amdgcn_mbcnt_hi ? 32 : 0);
    below = b.CreateAnd(b.CreateTrunc(below, i32), call.getArgOperand(0));
    return b.CreateAdd(b.CreateUnaryIntrinsic(Intrinsic::ctpop, below),
                       call.getArgOperand(1));
  }
  case Intrinsic::amdgcn_cvt_f32_bf8:
  case Intrinsic::amdgcn_cvt_f32_fp8:
  case Intrinsic::amdgcn_cvt_pk_bf8_f32:
  case Intrinsic::amdgcn_cvt_pk_f32_bf8:
  case Intrinsic::amdgcn_cvt_pk_f32_fp8:
  case Intrinsic::amdgcn_cvt_pk_fp8_f32:
    return translateF8(call);
  case Intrinsic::amdgcn_s_barrier:
  case Intrinsic::amdgcn_s_barrier_wait:
    wait(addSite(Site::Barrier, call));
    return nullptr;
  case Intrinsic::amdgcn_wave_barrier:
    wait(addSite(Site::WaveBarrier, call));
    return nullptr;
  case Intrinsic::amdgcn_endpgm:
    callHook(hooks::stop, {thread, getAddress(&addSite(Site::Trap, call))});
    return nullptr;
  // These only affect timing.
  case Intrinsic::amdgcn_iglp_opt:
  case Intrinsic::amdgcn_s_barrier_signal:
  case Intrinsic::amdgcn_s_nop:
  case Intrinsic::amdgcn_s_setprio:
  case Intrinsic::amdgcn_s_sleep:
  case Intrinsic::amdgcn_s_wait_dscnt:
  case Intrinsic::amdgcn_s_wait_expcnt:
  case Intrinsic::amdgcn_s_wait_loadcnt:
  case Intrinsic::amdgcn_s_wait_storecnt:
  case Intrinsic::amdgcn_s_waitcnt:
  case Intrinsic::amdgcn_sched_barrier:
  case Intrinsic::amdgcn_sched_group_barrier:
    return nullptr;
  default:
    return translateAmdMath(call);
  }
}

/// The device library's printf talks to the HIP runtime; this takes its place.
Value *Translator::translatePrint(CallInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  if (name == "__ockl_printf_begin")
    return b.getInt64(0);
  if (name == "__ockl_printf_append_string_n") {
    callHook(hooks::printFormat,
             {thread, call.getArgOperand(1), call.getArgOperand(2)});
  } else if (name == "__ockl_printf_append_args") {
    for (int i = 0; i < 8; ++i)
      b.CreateStore(b.CreateZExt(call.getArgOperand(i + 1), b.getInt64Ty()),
                    getField(thread, getOperandOffset(0, i)));
    callHook(hooks::printValues, {thread});
  } else {
    refuse(call, "calls to " + name);
  }
  auto *isLast = dyn_cast<ConstantInt>(call.getArgOperand(call.arg_size() - 1));
  if (!isLast)
    refuse(call, "prints of varying length");
  if (!isLast->isZero())
    callHook(hooks::printEnd, {thread});
  return b.getInt64(0);
}
