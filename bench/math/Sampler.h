#ifndef HLO_BENCH_MATH_SAMPLER_H
#define HLO_BENCH_MATH_SAMPLER_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace mlir::hlo {
/// Draws inputs where errors are likely to be.
template <typename T>
class Sampler {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

public:
  T draw() {
    T sign = next() & 1 ? 1 : -1;
    switch (next() % 8) {
    case 0: // Any bits; a signalling NaN is made quiet.
      return std::bit_cast<T>(Bits(next())) * volatileOne;
    case 1:
      return sign * kEdges[next() % (sizeof kEdges / sizeof(T))];
    case 2:
      return sign * (1 + ldexp(uniform() - 0.5, -int(next() % Limits::digits)));
    case 3:
      return sign * (next() >> (next() % 24 + 40)) * M_PI_2;
    case 4:
      return sign * uniform() * Limits::max_exponent * 1.25;
    case 5:
      return sign * uniform() * 1.25;
    default:
      return sign * exp2(uniform() * 12 - 6);
    }
  }

  /// An exponent that takes `base` anywhere in the type's range.
  T drawExponent(T base) {
    return (uniform() * 2 - 1) * Limits::max_exponent / log2(fabs(base));
  }

private:
  uint64_t next() {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 32;
  }
  double uniform() { return ldexp(next() >> 11, -53); }

  // The last two come closest to a multiple of pi / 2, in f32 and in f64.
  static constexpr T kEdges[] = {0,
                                 Limits::denorm_min(),
                                 Limits::min() / 3,
                                 Limits::min(),
                                 0.5 - Limits::epsilon() / 4,
                                 0.5,
                                 1,
                                 2,
                                 2.5,
                                 3,
                                 1 / Limits::epsilon() + 1,
                                 Limits::max(),
                                 Limits::infinity(),
                                 Limits::quiet_NaN(),
                                 16367173 * 0x1p72,
                                 sizeof(T) == 8 ? 6381956970095103 * 0x1p797
                                                : 0};
  volatile T volatileOne = 1;
  uint64_t state = 1;
};
} // namespace mlir::hlo

#endif // HLO_BENCH_MATH_SAMPLER_H
