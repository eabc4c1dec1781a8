// Fourier transforms of any length in O(n log n): Stockham passes where the
// length has small factors, and Bluestein's convolution where it has not.

#include "passes/linalg/Lowerings.h"
#include "passes/linalg/ScalarExpr.h"

#include <numbers>

using namespace mlir;
using namespace mlir::hlo;
using namespace mlir::hlo::lowering;

/// A pass of radix r costs r products an element. Above this, Bluestein's three
/// transforms of twice to four times the length cost less.
constexpr int64_t largestRadix = 127;

/// Factors of `length`, or nothing if one would exceed largestRadix.
static std::optional<SmallVector<int64_t>> getRadices(int64_t length) {
  SmallVector<int64_t> radices;
  for (; length % 4 == 0; length /= 4)
    radices.push_back(4);
  for (int64_t radix = 2; radix <= largestRadix; ++radix)
    for (; length % radix == 0; length /= radix)
      radices.push_back(radix);
  return length == 1 ? std::optional(radices) : std::nullopt;
}

namespace {
/// Unscaled transforms along one axis of a complex tensor.
class Transformer {
public:
  Transformer(LinalgBuilder &b, ComplexType element) : b(b), element(element) {}

  Value transform(Value tensor, int64_t dim, int64_t length, bool inverse) {
    if (std::optional<SmallVector<int64_t>> radices = getRadices(length))
      return runPasses(tensor, dim, length, *radices, inverse);
    return runBluestein(tensor, dim, length, inverse);
  }

  ScalarExpr read(Value tensor, ArrayRef<Index> position) {
    return {b, b.extract(tensor, position)};
  }

  /// A tensor like `like` but for the length of one axis.
  Value generate(Value like, int64_t dim, int64_t length,
                 function_ref<Value(Indices)> body) {
    Indices sizes = b.sizes(like);
    sizes[dim] = length;
    return b.generate(sizes, element, body);
  }

private:
  /// table[k] = exp(+-2 pi i getTurns(k) / period). The angle is exact up to
  /// its last multiplication, and f64 keeps that error out of an f32 table.
  Value makeRoots(int64_t count, int64_t period, bool inverse,
                  function_ref<Expr(Expr)> getTurns) {
    double step = (inverse ? 2 : -2) * std::numbers::pi / period;
    Type part = element.getElementType();
    return b.generate({count}, element, [&](Indices k) {
      Expr turns = getTurns(b.integer(b.getI64Type(), k[0]));
      Expr angle = convert(turns, b.getF64Type()) * step;
      // The roots on the axes are exact, so that integers transform exactly.
      Expr re = select((turns * 4 == period) | (turns * 4 == 3 * period), 0.0,
                       cos(angle));
      Expr im = select(turns * 2 == period, 0.0, sin(angle));
      return ScalarExpr(convert(re, part), convert(im, part)).getValue();
    });
  }

  /// After passes whose radices multiply to `done`, position k * stride + j
  /// holds frequency k of the subsequence j, j + stride, j + 2 stride, ...,
  /// where stride = length / done.
  Value runPasses(Value tensor, int64_t dim, int64_t length,
                  ArrayRef<int64_t> radices, bool inverse) {
    if (radices.empty())
      return tensor;
    Value roots = makeRoots(length, length, inverse, [](Expr k) { return k; });
    int64_t done = 1;
    for (int64_t radix : radices) {
      int64_t stride = length / (done * radix);
      tensor = generate(tensor, dim, length, [&](Indices position) {
        Index k = position[dim] / stride;
        Index first = k % done * (stride * radix) + position[dim] % stride;
        position[dim] = first;
        auto addTerm = [&](Indices step, ValueRange sum) {
          Index term = step[0] + 1;
          position[dim] = first + term * stride;
          ScalarExpr root = read(roots, term * k * stride % length);
          ScalarExpr product = read(tensor, position) * root;
          return Values{(ScalarExpr(b, sum[0]) + product).getValue()};
        };
        return b.loopNest({radix - 1}, b.extract(tensor, position), addTerm,
                          /*unrollUpTo=*/4)[0];
      });
      done *= radix;
    }
    return tensor;
  }

  /// With chirp[k] = exp(-+i pi k^2 / n), the transform of x is chirp times the
  /// convolution of x * chirp with conj(chirp), taken at a convenient length.
  Value runBluestein(Value tensor, int64_t dim, int64_t length, bool inverse) {
    int64_t padded = llvm::PowerOf2Ceil(2 * length - 1);
    Value chirp = makeRoots(length, 2 * length, inverse, [&](Expr k) {
      return k.emit<arith::RemUIOp>((k * k).getValue(),
                                    k.constant(2 * length).getValue());
    });
    auto zeroFrom = [&](Index k, function_ref<ScalarExpr(Index)> compute) {
      Value value = compute(k.min(length - 1)).getValue();
      return b.select(b.less(k, length), value, b.zero(element));
    };

    Value signal = generate(tensor, dim, padded, [&](Indices position) {
      return zeroFrom(position[dim], [&](Index k) {
        position[dim] = k;
        ScalarExpr sample = read(tensor, position);
        return sample * read(chirp, k);
      });
    });
    Value filter = generate(chirp, 0, padded, [&](Indices k) {
      return zeroFrom(k[0].min(Index(padded) - k[0]),
                      [&](Index lag) { return read(chirp, lag).conj(); });
    });
    signal = transform(signal, dim, padded, /*inverse=*/false);
    filter = transform(filter, 0, padded, /*inverse=*/false);
    Value product = generate(signal, dim, padded, [&](Indices position) {
      ScalarExpr sample = read(signal, position);
      return (sample * read(filter, position[dim])).getValue();
    });
    product = transform(product, dim, padded, /*inverse=*/true);
    return generate(product, dim, length, [&](Indices position) {
      ScalarExpr sum = read(product, position);
      sum = sum / sum.re.constant(padded);
      return (sum * read(chirp, position[dim])).getValue();
    });
  }

  LinalgBuilder &b;
  ComplexType element;
};
} // namespace

/// The whole spectrum of a real signal, along the last axis, from its first
/// half.
static Value mirrorSpectrum(LinalgBuilder &b, Transformer &transformer,
                            Value half, int64_t length) {
  return transformer.generate(
      half, getRank(half) - 1, length, [&](Indices position) {
        Index k = position.back(), mirrored = Index(length) - k;
        position.back() = k.min(mirrored);
        ScalarExpr value = transformer.read(half, position);
        Expr im = select(b.less(mirrored, k), -*value.im, *value.im);
        return ScalarExpr(value.re, im).getValue();
      });
}

static Lowered lowerFft(LinalgBuilder &b, mhlo::FftOp op,
                        mhlo::FftOpAdaptor in) {
  Value tensor = in.getOperand();
  Type from = getElementTypeOrSelf(tensor), to = getElementTypeOrSelf(op);
  auto element = cast<ComplexType>(isa<ComplexType>(from) ? from : to);
  bool fromReal = from != element, toReal = to != element;
  bool inverse = toReal || op.getFftType() == mhlo::FftType::IFFT;
  SmallVector<int64_t> lengths = getInts(op.getFftLength());
  int64_t last = getRank(tensor) - 1, first = last + 1 - lengths.size();

  // A complex transform takes its lengths from its operand.
  Indices sizes = b.sizes(tensor);
  if (!fromReal && !toReal)
    for (auto [length, size] : llvm::zip(lengths, ArrayRef(sizes).slice(first)))
      length = size.getConstant().value_or(length);
  int64_t count = llvm::product_of(lengths);
  int64_t halfLength = lengths.back() == 0 ? 0 : lengths.back() / 2 + 1;
  for (auto [dim, length] : llvm::zip(llvm::seq(first, last + 1), lengths)) {
    b.requireEqual(sizes[dim], toReal && dim == last ? halfLength : length);
    sizes[dim] = fromReal && dim == last ? halfLength : length;
  }
  if (count == 0)
    return b.empty(sizes, to);

  Transformer transformer(b, element);
  if (fromReal) {
    tensor = transformer.transform(b.convert(tensor, from, element), last,
                                   lengths.back(), inverse);
    tensor = b.slice(tensor, Indices(sizes.size()), sizes);
  }
  for (int64_t dim : llvm::seq(first, last))
    tensor = transformer.transform(tensor, dim, lengths[dim - first], inverse);
  if (toReal)
    tensor = mirrorSpectrum(b, transformer, tensor, lengths.back());
  if (!fromReal)
    tensor = transformer.transform(tensor, last, lengths.back(), inverse);
  if (!inverse)
    return tensor;
  return b.map(tensor, to, [&](ValueRange x) {
    ScalarExpr value(b, x[0]);
    if (toReal)
      value.im.reset();
    return (value / value.re.constant(count)).getValue();
  });
}

void lowering::addFftLowerings(Lowerings &lowerings) {
  lowerings.add(lowerFft);
}
