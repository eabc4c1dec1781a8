#include "passes/gpu/codegen/SliceRing.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/gpu/codegen/WarpgroupMma.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::simt;

SliceRing::SliceRing(KernelBuilder &k, int64_t stages, int64_t fullCount,
                     int64_t emptyCount)
    : k(k), stages(stages),
      barriers(k.allocateSharedMemory(k.b.getI64Type(), 2 * stages)) {
  k.createIf(k.isLess(k.getThread(), 1), [&] {
    for (int64_t slot = 0; slot < stages; ++slot) {
      for (Barrier barrier : {Full, Empty}) {
        Value count = k.materialize(barrier == Full ? fullCount : emptyCount,
                                    k.b.getI32Type());
        NVVM::MBarrierInitOp::create(k.b, getPointer(barrier, slot), count,
                                     /*predicate=*/nullptr);
      }
    }
    // TMA updates the barriers through the asynchronous proxy.
    NVVM::FenceMbarrierInitOp::create(k.b);
    fenceAsyncProxy(k);
  });
  k.barrier();
}

Value SliceRing::getNextPosition(const IndexExpr &position) const {
  Type i32 = k.b.getI32Type();
  Value continues = k.isLess(position, 2 * stages - 1);
  Value next = k.materialize(position + 1, i32);
  return arith::SelectOp::create(k.b, continues, next, k.materialize(0, i32));
}

Value SliceRing::getPointer(Barrier barrier, const IndexExpr &position) const {
  Value address =
      getSharedAddress(k, barriers, position.mod(stages) + barrier * stages);
  return LLVM::IntToPtrOp::create(
      k.b,
      k.b.getType<LLVM::LLVMPointerType>(
          llvm::to_underlying(NVVM::NVVMMemorySpace::Shared)),
      address);
}

void SliceRing::arrive(Barrier barrier, const IndexExpr &position) const {
  NVVM::MBarrierArriveOp::create(k.b, k.b.getI64Type(),
                                 getPointer(barrier, position),
                                 /*count=*/nullptr);
}

void SliceRing::arriveAndExpect(const IndexExpr &position,
                                int64_t bytes) const {
  Value pointer = getPointer(Full, position);
  NVVM::MBarrierArriveExpectTxOp::create(
      k.b, k.b.getI64Type(), pointer, k.materialize(bytes, k.b.getI32Type()),
      NVVM::MemScopeKind::CTA, /*relaxed=*/false, /*predicate=*/nullptr);
}

void SliceRing::wait(Barrier barrier, const IndexExpr &position) const {
  Value pointer = getPointer(barrier, position);
  // A new barrier counts the phase of parity 1 as complete.
  IndexExpr round = position.floorDiv(stages);
  Value parity = k.materialize(barrier == Full ? round : IndexExpr(1) - round,
                               k.b.getI32Type());
  scf::WhileOp::create(
      k.b, TypeRange(), ValueRange(),
      [&](OpBuilder &b, Location loc, ValueRange) {
        Value isDone = NVVM::MBarrierTryWaitOp::create(
            b, loc, b.getI1Type(), pointer, parity, /*ticks=*/nullptr);
        Value isPending = arith::XOrIOp::create(
            b, loc, isDone, arith::ConstantIntOp::create(b, loc, 1, 1));
        scf::ConditionOp::create(b, loc, isPending, ValueRange());
      },
      [](OpBuilder &b, Location loc, ValueRange) {
        scf::YieldOp::create(b, loc);
      });
}
