// The counter-based generators of Salmon et al., "Parallel random numbers: as
// easy as 1, 2, 3". The layout of state, counters and output words is XLA's, so
// the bits are the same.

#include "passes/linalg/Random.h"

#include "passes/linalg/RandomState.h"
#include "passes/linalg/SignlessTypes.h"
#include "passes/linalg/scalar/ScalarOps.h"

#include <numbers>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// i32 or i64 values, the lowest first.
using Words = SmallVector<Expr, 4>;

static Words split(ArrayRef<Expr> wide) {
  Words halves;
  for (Expr word : wide) {
    Type half = word.getBuilder().getI32Type();
    halves.append({convert(word, half), convert(lshr(word, 32), half)});
  }
  return halves;
}

static Words join(ArrayRef<Expr> halves) {
  auto widen = [](Expr half) {
    return half.emit<arith::ExtUIOp>(half.getBuilder().getI64Type(),
                                     half.getValue());
  };
  Words wide;
  for (size_t i = 0; i < halves.size(); i += 2) {
    Expr low = widen(halves[i]);
    wide.push_back(low | (widen(halves[i + 1]) << 32));
  }
  return wide;
}

/// Threefry-2x32 with 20 rounds.
static Words threefry(Words x, Words key) {
  constexpr int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  key.push_back(key[0] ^ key[1] ^ 0x1BD11BDA);
  for (int group = 0;; ++group) {
    x[0] = x[0] + key[group % 3];
    x[1] = x[1] + key[(group + 1) % 3] + group;
    if (group == 5)
      return x;
    for (int rotation : rotations[group % 2]) {
      x[0] = x[0] + x[1];
      Expr shifted = x[1] << rotation;
      x[1] = x[0] ^ (shifted | lshr(x[1], 32 - rotation));
    }
  }
}

/// Philox-4x32 with 10 rounds.
static Words philox(Words x, Words key) {
  auto multiply = [](Expr word, uint32_t factor) {
    auto product = arith::MulUIExtendedOp::create(
        word.getBuilder(), word.getLoc(), word, word.constant(factor));
    return std::pair(word.with(product.getHigh()), word.with(product.getLow()));
  };
  for (int round = 0; round < 10; ++round) {
    auto [high0, low0] = multiply(x[0], 0xD2511F53);
    auto [high2, low2] = multiply(x[2], 0xCD9E8D57);
    x = {high2 ^ x[1] ^ key[0], low2, high0 ^ x[3] ^ key[1], low0};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return x;
}

/// Adds to a counter of one or two i64 words.
static Words advance(LinalgBuilder &b, Words counter, const Index &steps) {
  Expr low = counter[0] + b.integer(b.getI64Type(), steps);
  if (counter.size() == 2)
    counter[1] = select(ult(low, counter[0]), counter[1] + 1, counter[1]);
  counter[0] = low;
  return counter;
}

/// The 32-bit words for one value of a counter.
static Words generateBlock(Expr key, const Words &counter) {
  Words halves = split(counter);
  return counter.size() == 1 ? threefry(halves, split(key))
                             : philox(halves, split(key));
}

/// Views `sizes` as [outer, n, inner] round the axis that Threefry pairs its
/// words along: the first that is even, or else the longest.
static Indices findPairedAxis(LinalgBuilder &b, ArrayRef<Index> sizes) {
  Indices best{1, 1, 1};
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    Indices view{getProduct(sizes.take_front(dim)), size,
                 getProduct(sizes.drop_front(dim + 1))};
    Value isEven = b.equal(size % 2, 0);
    Value isBetter = b.select(isEven, isEven, b.less(best[1], size));
    Value keeps = b.equal(best[1] % 2, 0);
    for (auto [kept, other] : llvm::zip_equal(best, view))
      kept = dim == 0 ? other
                      : b.choose(keeps, kept, b.choose(isBetter, other, kept));
  }
  return best;
}

/// Fills a tensor from successive blocks, and says how many it took.
static std::pair<Value, Index> generateBits(LinalgBuilder &b, Expr key,
                                            const Words &counter,
                                            ArrayRef<Index> sizes,
                                            Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  int64_t perBlock = counter.size() * (width == 64 ? 1 : 2);
  // The elements of a block are neighbors along the middle axis.
  Indices view = counter.size() == 1 && perBlock == 2
                     ? findPairedAxis(b, sizes)
                     : Indices{1, getProduct(sizes), 1};
  Indices blockSizes{view[0], view[1].ceilDiv(perBlock), view[2]};

  Values blocks = b.generate(
      blockSizes, SmallVector<Type>(perBlock, element), [&](Indices position) {
        Words words = generateBlock(
            key, advance(b, counter, linearize(position, blockSizes)));
        Values elements;
        for (Expr word : width == 64 ? join(words) : words)
          elements.push_back(
              bitcast(convert(word, b.getIntegerType(width)), element));
        return elements;
      });
  Value bits = b.generate(view, element, [&](Indices position) {
    Index which = position[1] % perBlock;
    position[1] = position[1] / perBlock;
    Values candidates = b.extractAll(blocks, position);
    Value chosen = candidates.front();
    for (int64_t i : llvm::seq<int64_t>(1, perBlock))
      chosen = b.select(b.equal(which, i), candidates[i], chosen);
    return chosen;
  });
  return {b.reshape(bits, sizes), getProduct(blockSizes)};
}

Lowered lowering::emitRandomBits(LinalgBuilder &b, mhlo::RngAlgorithm algorithm,
                                 Value state, Type element,
                                 function_ref<Indices()> getSizes) {
  auto stateType = cast<RankedTensorType>(state.getType());
  bool isNarrow = stateType.getElementType().isInteger(32);
  if (stateType.getRank() != 1 || !stateType.hasStaticShape() ||
      !(isNarrow || stateType.getElementType().isInteger(64)))
    return Lowered::refuse(
        "has a state that is no vector of 32- or 64-bit words");
  int64_t stateBits =
      stateType.getNumElements() * stateType.getElementTypeBitWidth();
  if (stateBits != 128 && stateBits != 192)
    return Lowered::refuse("has a state of neither 128 nor 192 bits");

  Words words;
  for (int64_t i : llvm::seq(stateType.getNumElements()))
    words.push_back(b.expr(b.extract(state, {i})));
  if (isNarrow)
    words = join(words);
  // The key comes first. In a short state it is also the top of Philox's
  // counter.
  Words counter{words[1]};
  if (algorithm != mhlo::RngAlgorithm::THREE_FRY)
    counter.push_back(words[words.size() == 3 ? 2 : 0]);

  auto [bits, blocks] = generateBits(b, words[0], counter, getSizes(), element);
  for (auto [word, next] :
       llvm::zip(llvm::drop_begin(words), advance(b, counter, blocks)))
    word = next;
  return Values{tensor::FromElementsOp::create(
                    b, stateType,
                    llvm::to_vector_of<Value>(isNarrow ? split(words) : words)),
                bits};
}

static Lowered lowerRngBitGenerator(LinalgBuilder &b,
                                    mhlo::RngBitGeneratorOp op,
                                    mhlo::RngBitGeneratorOpAdaptor in) {
  auto type = cast<ShapedType>(getSignlessType(op.getOutput().getType()));
  if (!type.hasStaticShape())
    return Lowered::refuse("has a dynamic shape and no operand to give it");
  return emitRandomBits(b, op.getRngAlgorithm(), in.getInitialState(),
                        type.getElementType(),
                        [&] { return Indices(type.getShape()); });
}

//===----------------------------------------------------------------------===//
// The ops with a hidden state
//===----------------------------------------------------------------------===//

constexpr StringLiteral noStateReason =
    "keeps its state in a global; run the pass on the module";

void lowering::declareRandomState(ModuleOp module) {
  if (module.lookupSymbol(kRandomStateName))
    return;
  auto b = OpBuilder::atBlockBegin(module.getBody());
  memref::GlobalOp::create(b, module.getLoc(), kRandomStateName,
                           b.getStringAttr("private"),
                           MemRefType::get({2}, b.getI64Type()),
                           b.getI64TensorAttr({0, 0}), /*constant=*/false,
                           /*alignment=*/nullptr);
}

static memref::GlobalOp findRandomState(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  return module ? module.lookupSymbol<memref::GlobalOp>(kRandomStateName)
                : nullptr;
}

/// Reads the 128-bit counter, and leaves it `steps` further. Concurrent calls
/// get disjoint ranges.
static Words takeCounter(LinalgBuilder &b, memref::GlobalOp global,
                         const Index &steps) {
  Value state =
      memref::GetGlobalOp::create(b, global.getType(), kRandomStateName);
  auto fetchAndAdd = [&](int64_t index, Value addend) {
    return b.expr(memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::addi,
                                              addend, state,
                                              Index(index).getValue(b)));
  };
  Expr low = fetchAndAdd(0, b.integer(b.getI64Type(), steps));
  Expr carry = advance(b, {low, low.constant(0)}, steps)[1];
  return {low, fetchAndAdd(1, carry)};
}

static Lowered lowerGetAndUpdateState(LinalgBuilder &b,
                                      mhlo::XlaRngGetAndUpdateStateOp op,
                                      mhlo::XlaRngGetAndUpdateStateOpAdaptor) {
  memref::GlobalOp global = findRandomState(op);
  if (!global)
    return Lowered::refuse(noStateReason);
  Words counter = takeCounter(b, global, op.getDelta());
  return tensor::FromElementsOp::create(b, llvm::to_vector_of<Value>(counter))
      .getResult();
}

/// A float in [0, 1), from the top bits of an i64.
static Expr toUnitInterval(Expr bits, FloatType type) {
  int precision = type.getFPMantissaWidth();
  return convert(lshr(bits, 64 - precision), type) * std::ldexp(1, -precision);
}

/// A value of the HLO type `element`, from two random i64.
static Value sample(LinalgBuilder &b, mhlo::RngDistribution distribution,
                    const Words &bits, Value first, Value second,
                    Type element) {
  bool isNormal = distribution == mhlo::RngDistribution::NORMAL;
  Type wide = isa<FloatType>(element) ? getAccumulatorType(element)
              : isNormal              ? Type(b.getF64Type())
                                      : Type(b.getI64Type());
  auto widen = [&](Value value) {
    return b.expr(buildConvert(b, b.getLoc(), value, element, wide));
  };
  auto narrow = [&](Value value) {
    return buildConvert(b, b.getLoc(), value, wide, element);
  };
  Expr x = widen(first), y = widen(second);
  auto real = dyn_cast<FloatType>(wide);
  if (!real) {
    Value range = select(x == y, 1, y - x);
    return narrow(x + x.emit<arith::RemUIOp>(bits[0].getValue(), range));
  }
  Expr unit = toUnitInterval(bits[0], real);
  if (isNormal) {
    // The Box-Muller transform.
    Expr angle = toUnitInterval(bits[1], real) * (2 * std::numbers::pi);
    Expr radius = sqrt(log(1 - unit) * -2);
    return narrow(x + y * (radius * cos(angle)));
  }
  // Rounding may reach the upper bound, which is excluded.
  Value value = narrow(x + (y - x) * unit);
  return b.select(widen(value) < y, value, first);
}

static Lowered lowerRng(LinalgBuilder &b, mhlo::RngOp op,
                        mhlo::RngOpAdaptor in) {
  memref::GlobalOp global = findRandomState(op);
  if (!global)
    return Lowered::refuse(noStateReason);
  Indices sizes = b.readShape(in.getShape(), op.getShape(), op.getType());
  Words counter = takeCounter(b, global, getProduct(sizes));
  Value first = b.extract(in.getA()), second = b.extract(in.getB());
  return b.generate(sizes, first.getType(), [&](Indices position) {
    Words at = advance(b, counter, linearize(position, sizes));
    Words bits = join(generateBlock(at[0].constant(0), at));
    return sample(b, op.getRngDistribution(), bits, first, second,
                  getElementTypeOrSelf(op));
  });
}

void lowering::addRandomLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGetAndUpdateState);
  lowerings.add(lowerRng);
  lowerings.add(lowerRngBitGenerator);
}
