#include "passes/target/math/Avx512.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::hlo::avx512 {
namespace {
struct Instruction {
  StringRef name;
  std::optional<int> immediate;
  /// Whether the 512-bit intrinsic ends in a rounding-mode operand.
  bool takesRounding = true;
};
} // namespace

static int64_t countLanes(Expr x) {
  return cast<VectorType>(x.getType()).getNumElements();
}

bool supports(Expr x, MathTarget target) {
  auto type = dyn_cast<VectorType>(x.getType());
  return target.avx512 && type && !type.isScalable() &&
         llvm::isPowerOf2_64(countLanes(x)) &&
         countLanes(x) * x.getWidth() >= 128;
}

/// Lanes [begin, end) of `a` followed by `b`.
static Expr takeLanes(Expr a, Expr b, int64_t begin, int64_t end) {
  return a.emit<vector::ShuffleOp>(a, b,
                                   llvm::to_vector(llvm::seq(begin, end)));
}

static Expr call(const Instruction &instruction, ArrayRef<Expr> operands) {
  Expr x = operands.front();
  int64_t lanes = countLanes(x), bits = lanes * x.getWidth();
  if (bits > 512) {
    auto callOnHalf = [&](int64_t begin) {
      return call(instruction, llvm::map_to_vector(operands, [&](Expr operand) {
                    return takeLanes(operand, operand, begin,
                                     begin + lanes / 2);
                  }));
    };
    Expr low = callOnHalf(0);
    return takeLanes(low, callOnHalf(lanes / 2), 0, lanes);
  }

  SmallVector<Value> arguments(operands.begin(), operands.end());
  auto addInteger = [&](int64_t value, int64_t width) {
    arguments.push_back(x.emit<arith::ConstantIntOp>(value, width));
  };
  if (instruction.immediate)
    addInteger(*instruction.immediate, 32);
  // The value of masked-off lanes, and a mask that leaves none.
  arguments.push_back(x);
  addInteger(-1, std::max<int64_t>(lanes, 8));
  constexpr int kCurrentRounding = 4;
  if (instruction.takesRounding && bits == 512)
    addInteger(kCurrentRounding, 32);

  StringAttr name = x.getBuilder().getStringAttr(
      llvm::formatv("llvm.x86.avx512.{0}.{1}.{2}", instruction.name,
                    x.getWidth() == 32 ? "ps" : "pd", bits));
  return x.with(LLVM::CallIntrinsicOp::create(x.getBuilder(), x.getLoc(),
                                              x.getType(), name, arguments)
                    .getResult(0));
}

Expr scale(Expr x, Expr n) {
  return call({"mask.scalef", std::nullopt}, {x, n});
}

Expr getExponent(Expr x) { return call({"mask.getexp", std::nullopt}, x); }

Expr getMantissa(Expr x) {
  // The low two bits choose the interval, the high two the treatment of signs.
  return call({"mask.getmant", 0b1111}, x);
}

Expr estimateRsqrt(Expr x) {
  return call({"rsqrt14", std::nullopt, /*takesRounding=*/false}, x);
}

} // namespace mlir::hlo::avx512
