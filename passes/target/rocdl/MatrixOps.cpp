// The gpu.subgroup_mma ops, on MFMA and WMMA where the chip has the types.
//
// A matrix is cut into 16 x 16 tiles, padded at its edges. Each lane holds its
// share of every tile in one vector, tile after tile.

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/target/rocdl/Patterns.h"

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::rocdl;

static constexpr int kTile = 16;

/// The chip's instruction on `input`, if it has one at this wave size.
static const MatrixInstruction *findInstruction(const Target &target,
                                                MatrixElement input) {
  if (target.waveSize != target.chip->waveSize)
    return nullptr;
  for (const MatrixInstruction &instruction : target.chip->matrixInstructions)
    if (instruction.input == input && instruction.m == kTile &&
        instruction.k <= kTile)
      return &instruction;
  return nullptr;
}

namespace {
/// Where the elements of a matrix type lie. See LaneLayout for the terms.
struct Fragment {
  Fragment(Type matrix, const Target &target) {
    auto type = cast<gpu::MMAMatrixType>(matrix);
    isA = type.getOperand() == "AOp";
    outerSize = type.getShape()[isA ? 0 : 1];
    innerSize = type.getShape()[isA ? 1 : 0];
    outerTiles = llvm::divideCeil(outerSize, kTile);
    innerTiles = llvm::divideCeil(innerSize, kTile);
    element = type.getElementType();
    isUnsigned = element.isUnsignedInteger();
    if (element.isInteger())
      element =
          IntegerType::get(type.getContext(), element.getIntOrFloatBitWidth());

    int groups = target.waveSize / kTile;
    layout = {kTile, groups, kTile / groups, kTile / groups};
    if (const auto *half = findInstruction(target, MatrixElement::F16))
      layout = type.getOperand() == "COp" ? half->accumulatorLayout
                                          : half->inputLayout;
  }

  int64_t size() const { return outerTiles * innerTiles * layout.elements; }
  VectorType getType() const { return VectorType::get(size(), element); }
  int64_t getTileStart(int64_t outer, int64_t inner) const {
    return (outer * innerTiles + inner) * layout.elements;
  }

  bool isA, isUnsigned;
  int64_t outerSize, innerSize, outerTiles, innerTiles;
  Type element;
  LaneLayout layout;
};

/// Builds the i32 arithmetic on a lane's number.
struct LaneBuilder : ImplicitLocOpBuilder {
  LaneBuilder(Location loc, OpBuilder &builder)
      : ImplicitLocOpBuilder(loc, builder), lane(buildLaneId(*this)) {}

  Value constant(int64_t x) {
    return arith::ConstantIntOp::create(*this, x, 32);
  }
  template <typename Op>
  Value apply(Value x, int64_t y) {
    return Op::create(*this, x, constant(y));
  }
  Value below(Value x, int64_t bound) {
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, x,
                                 constant(bound));
  }

  /// LaneLayout::outer and LaneLayout::inner of this lane, in the given tile.
  Value outer(int64_t tile) {
    return apply<arith::AddIOp>(apply<arith::RemUIOp>(lane, kTile),
                                tile * kTile);
  }
  Value inner(const LaneLayout &layout, int64_t tile, int element) {
    Value group = apply<arith::RemUIOp>(apply<arith::DivUIOp>(lane, kTile),
                                        layout.groups);
    return apply<arith::AddIOp>(apply<arith::MulIOp>(group, layout.run),
                                tile * kTile + layout.innerOffset(element));
  }

  Value extract(Value vector, int64_t position) {
    return vector::ExtractOp::create(*this, vector, position);
  }
  Value pack(ArrayRef<Value> elements) {
    return vector::FromElementsOp::create(
        *this, VectorType::get(elements.size(), elements[0].getType()),
        elements);
  }

  /// Changes the element type of a scalar or vector, keeping its value.
  Value convert(Value x, Type element, bool isUnsigned = false) {
    Type from = getElementTypeOrSelf(x), to = element;
    if (auto vectorType = dyn_cast<VectorType>(x.getType()))
      to = vectorType.clone(element);
    if (from == element)
      return x;
    if (from.isInteger() && isUnsigned)
      return arith::UIToFPOp::create(*this, to, x);
    if (from.isInteger())
      return arith::SIToFPOp::create(*this, to, x);
    if (element.isInteger())
      return arith::FPToSIOp::create(*this, to, x);
    if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
      return arith::ExtFOp::create(*this, to, x);
    return arith::TruncFOp::create(*this, to, x);
  }

  Value lane;
};

template <typename Op>
struct MatrixPattern : ConvertOpToLLVMPattern<Op> {
  MatrixPattern(const LLVMTypeConverter &converter, const Target &target)
      : ConvertOpToLLVMPattern<Op>(converter), target(target) {}

  /// Calls `visit` with the address of each element of this lane, in order,
  /// and with whether it is inside the matrix (null if that is certain).
  void forEachAddress(Op op, LaneBuilder &b, const Fragment &fragment,
                      Value base,
                      function_ref<void(Value, Value)> visit) const {
    int64_t stride = op.getLeadDimension().getSExtValue();
    bool outerIsMajor = fragment.isA != bool(op.getTransposeAttr());
    bool isPadded = fragment.outerSize % kTile || fragment.innerSize % kTile;
    for (int64_t i = 0; i < fragment.size(); ++i) {
      int64_t tile = i / fragment.layout.elements;
      Value outer = b.outer(tile / fragment.innerTiles);
      Value inner = b.inner(fragment.layout, tile % fragment.innerTiles,
                            i % fragment.layout.elements);
      Value offset = arith::AddIOp::create(
          b, b.apply<arith::MulIOp>(outerIsMajor ? outer : inner, stride),
          outerIsMajor ? inner : outer);
      Value inside;
      if (isPadded) {
        inside = arith::AndIOp::create(b, b.below(outer, fragment.outerSize),
                                       b.below(inner, fragment.innerSize));
        offset = arith::SelectOp::create(b, inside, offset, b.constant(0));
      }
      visit(LLVM::GEPOp::create(b, base.getType(), fragment.element, base,
                                offset),
            inside);
    }
  }

  const Target &target;
};

struct LowerLoad final : MatrixPattern<gpu::SubgroupMmaLoadMatrixOp> {
  using MatrixPattern::MatrixPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaLoadMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Fragment fragment(op.getType(), target);
    Value base =
        getStridedElementPtr(rewriter, op.getLoc(), op.getSrcMemref().getType(),
                             adaptor.getSrcMemref(), adaptor.getIndices());
    LaneBuilder b(op.getLoc(), rewriter);
    SmallVector<Value> elements;
    forEachAddress(op, b, fragment, base, [&](Value address, Value) {
      elements.push_back(LLVM::LoadOp::create(b, fragment.element, address));
    });
    rewriter.replaceOp(op, b.pack(elements));
    return success();
  }
};

struct LowerStore final : MatrixPattern<gpu::SubgroupMmaStoreMatrixOp> {
  using MatrixPattern::MatrixPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaStoreMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Fragment fragment(op.getSrc().getType(), target);
    Value base =
        getStridedElementPtr(rewriter, op.getLoc(), op.getDstMemref().getType(),
                             adaptor.getDstMemref(), adaptor.getIndices());
    LaneBuilder b(op.getLoc(), rewriter);
    int64_t position = 0;
    forEachAddress(op, b, fragment, base, [&](Value address, Value inside) {
      Value element = b.extract(adaptor.getSrc(), position++);
      if (inside)
        LLVM::MaskedStoreOp::create(b, b.pack(element), address, b.pack(inside),
                                    fragment.element.getIntOrFloatBitWidth() /
                                        8);
      else
        LLVM::StoreOp::create(b, element, address);
    });
    rewriter.eraseOp(op);
    return success();
  }
};

struct LowerCompute final : MatrixPattern<gpu::SubgroupMmaComputeOp> {
  using MatrixPattern::MatrixPattern;

  /// This lane's share of a tile of A or B, zero beyond the end of k.
  static SmallVector<Value> getInputTile(LaneBuilder &b, Value vector,
                                         const Fragment &fragment,
                                         int64_t outer, int64_t k, Type type) {
    SmallVector<Value> elements;
    for (int i = 0; i < fragment.layout.elements; ++i) {
      Value x =
          b.convert(b.extract(vector, fragment.getTileStart(outer, k) + i),
                    type, fragment.isUnsigned);
      if (fragment.innerSize % kTile)
        x = arith::SelectOp::create(
            b, b.below(b.inner(fragment.layout, k, i), fragment.innerSize), x,
            arith::ConstantOp::create(b, b.getZeroAttr(type)));
      elements.push_back(x);
    }
    return elements;
  }

  /// A and B order k alike, so an instruction with a short k can take their
  /// elements one at a time.
  Value multiplyOnCores(LaneBuilder &b, const MatrixInstruction &instruction,
                        ArrayRef<Value> lhs, ArrayRef<Value> rhs,
                        Value sum) const {
    if (target.chip->isRDNA())
      return amdgpu::WMMAOp::create(b, sum.getType(), kTile, kTile, kTile,
                                    b.pack(lhs), b.pack(rhs), sum);
    auto mfma = [&](Value x, Value y) {
      sum = amdgpu::MFMAOp::create(b, sum.getType(), kTile, kTile,
                                   instruction.k, /*blocks=*/1, x, y, sum);
    };
    if (instruction.k == kTile)
      mfma(b.pack(lhs), b.pack(rhs));
    else
      for (auto [x, y] : llvm::zip(lhs, rhs))
        mfma(x, y);
    return sum;
  }

  Value multiplyByShuffles(LaneBuilder &b, const LaneLayout &inputs,
                           const LaneLayout &results, ArrayRef<Value> lhs,
                           ArrayRef<Value> rhs, Value sum) const {
    for (int group = 0; group < inputs.groups; ++group) {
      auto fetch = [&](ArrayRef<Value> elements, Value outer) {
        return buildShuffle(b, AmdSubgroup(target.waveSize), b.pack(elements),
                            b.apply<arith::AddIOp>(outer, group * kTile));
      };
      Value column = fetch(rhs, b.outer(0));
      for (int i = 0; i < results.elements; ++i) {
        Value row = fetch(lhs, b.inner(results, 0, i));
        Value total = vector::ReductionOp::create(
            b, vector::CombiningKind::ADD,
            arith::MulFOp::create(b, row, column), b.extract(sum, i));
        sum = vector::InsertOp::create(b, total, sum, i);
      }
    }
    return sum;
  }

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaComputeOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Fragment lhs(op.getOpA().getType(), target);
    Fragment rhs(op.getOpB().getType(), target);
    Fragment out(op.getOpC().getType(), target);
    bool isInteger = out.element.isInteger();
    // Bytes are exact in f16, and 16 of their products add up exactly in f32.
    auto fitsHalf = [](Type type) { return type.isF16() || type.isInteger(8); };
    bool isHalf = fitsHalf(lhs.element) && fitsHalf(rhs.element);
    if (isInteger != lhs.element.isInteger() || (isInteger && !isHalf))
      return rewriter.notifyMatchFailure(op, "unsupported element types");

    LaneBuilder b(op.getLoc(), rewriter);
    Type sumType = out.element.isF64() ? b.getF64Type() : b.getF32Type();
    const MatrixInstruction *instruction =
        sumType.isF64() ? nullptr
                        : findInstruction(target, isHalf ? MatrixElement::F16
                                                         : MatrixElement::F32);
    Type inputType = instruction && isHalf ? b.getF16Type() : sumType;
    Value zero = arith::ConstantOp::create(
        b, b.getZeroAttr(VectorType::get(out.layout.elements, sumType)));

    SmallVector<Value> elements;
    for (int64_t n = 0; n < out.outerTiles; ++n) {
      for (int64_t m = 0; m < out.innerTiles; ++m) {
        SmallVector<Value> tile;
        for (int i = 0; i < out.layout.elements; ++i)
          tile.push_back(
              b.extract(adaptor.getOpC(), out.getTileStart(n, m) + i));
        Value sum = b.pack(tile);
        for (int64_t k = 0; k < lhs.innerTiles; ++k) {
          auto x = getInputTile(b, adaptor.getOpA(), lhs, m, k, inputType);
          auto y = getInputTile(b, adaptor.getOpB(), rhs, n, k, inputType);
          Value next = isInteger ? zero : b.convert(sum, sumType);
          next = instruction ? multiplyOnCores(b, *instruction, x, y, next)
                             : multiplyByShuffles(b, lhs.layout, out.layout, x,
                                                  y, next);
          sum = isInteger ? arith::AddIOp::create(b, sum,
                                                  b.convert(next, out.element))
                          : next;
        }
        sum = b.convert(sum, out.element);
        for (int i = 0; i < out.layout.elements; ++i)
          elements.push_back(b.extract(sum, i));
      }
    }
    rewriter.replaceOp(op, b.pack(elements));
    return success();
  }
};

struct LowerConstant final : MatrixPattern<gpu::SubgroupMmaConstantMatrixOp> {
  using MatrixPattern::MatrixPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaConstantMatrixOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<vector::BroadcastOp>(
        op, Fragment(op.getType(), target).getType(), adaptor.getValue());
    return success();
  }
};

struct LowerElementwise final : MatrixPattern<gpu::SubgroupMmaElementwiseOp> {
  using MatrixPattern::MatrixPattern;

  static StringRef getArithName(gpu::MMAElementwiseOp kind) {
    using enum gpu::MMAElementwiseOp;
    switch (kind) {
    case MAXF:
      return "maximumf";
    case MINF:
      return "minimumf";
    case DIVS:
      return "divsi";
    case DIVU:
      return "divui";
    case NEGATEF:
      return "negf";
    case NEGATES:
      return "subi";
    default:
      return gpu::stringifyMMAElementwiseOp(kind);
    }
  }

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaElementwiseOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    using enum gpu::MMAElementwiseOp;
    gpu::MMAElementwiseOp kind = op.getOpType();
    bool isUnary = kind == NEGATEF || kind == NEGATES || kind == EXTF;
    if (op.getArgs().size() != (isUnary ? 1 : 2))
      return rewriter.notifyMatchFailure(op, "wrong number of operands");
    Location loc = op.getLoc();
    VectorType type = Fragment(op.getType(), target).getType();
    SmallVector<Value> operands = adaptor.getArgs();
    if (kind == NEGATES)
      operands.insert(
          operands.begin(),
          arith::ConstantOp::create(rewriter, loc, rewriter.getZeroAttr(type)));
    StringAttr name = rewriter.getStringAttr("arith." + getArithName(kind));
    rewriter.replaceOp(op, rewriter.create(loc, name, operands, type));
    return success();
  }
};

struct LowerExtract final
    : MatrixPattern<gpu::SubgroupMmaExtractThreadLocalOp> {
  using MatrixPattern::MatrixPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaExtractThreadLocalOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getIndices().size() != 1)
      return rewriter.notifyMatchFailure(op, "needs one index");
    rewriter.replaceOpWithNewOp<LLVM::ExtractElementOp>(
        op, adaptor.getMatrix(), adaptor.getIndices()[0]);
    return success();
  }
};

struct LowerInsert final : MatrixPattern<gpu::SubgroupMmaInsertThreadLocalOp> {
  using MatrixPattern::MatrixPattern;

  LogicalResult
  matchAndRewrite(gpu::SubgroupMmaInsertThreadLocalOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op.getIndices().size() != 1)
      return rewriter.notifyMatchFailure(op, "needs one index");
    rewriter.replaceOpWithNewOp<LLVM::InsertElementOp>(
        op, adaptor.getMatrix(), adaptor.getValue(), adaptor.getIndices()[0]);
    return success();
  }
};
} // namespace

void rocdl::addMatrixTypeConversion(LLVMTypeConverter &converter,
                                    const Target &target) {
  converter.addConversion([&target](gpu::MMAMatrixType type) -> Type {
    return Fragment(type, target).getType();
  });
}

void rocdl::populateMatrixConversions(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Target &target) {
  patterns.add<LowerCompute, LowerConstant, LowerElementwise, LowerExtract,
               LowerInsert, LowerLoad, LowerStore>(converter, target);
}
