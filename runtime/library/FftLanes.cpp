// Mixed-radix decimation in time, in place. The digit reversal is done while
// loading, and an inverse transform is a forward one between conjugations.

#include "runtime/library/FftLanes.h"

#include "runtime/cpu/Tables.h"
#include "runtime/library/Buffer.h"
#include "runtime/library/Support.h"

#include <algorithm>
#include <cstring>
#include <numbers>

namespace hlo_runtime::fft {

std::vector<int> findRadices(int64_t n) {
  std::vector<int> radices;
  for (; n % 4 == 0; n /= 4)
    radices.push_back(4);
  for (int radix = 2; radix <= kLargestRadix; ++radix)
    for (; n % radix == 0; n /= radix)
      radices.push_back(radix);
  // The first stage has no twiddles, which saves most for a large radix.
  std::sort(radices.begin(), radices.end(), std::greater<>());
  return n == 1 ? radices : std::vector<int>();
}

template <typename T>
static std::vector<std::complex<T>> computeRoots(int64_t n) {
  std::vector<std::complex<T>> roots(n);
  for (int64_t k = 0; k < n; ++k) {
    // Within an eighth of a turn of an axis, so that the axes come out exact.
    int64_t quarters = (8 * k + n) / (2 * n);
    double angle = std::numbers::pi / 2 * double(quarters * n - 4 * k) / n;
    roots[k] = std::polar(1.0, angle);
    for (; quarters > 0; --quarters)
      roots[k] = {roots[k].imag(), -roots[k].real()};
  }
  return roots;
}

template <typename T>
const std::complex<T> *getRoots(int64_t n) {
  return getTable<computeRoots<T>>(n).data();
}

namespace {
struct Plan {
  std::vector<int> radices;
  /// Where each element must be for the first stage; one more maps n to n.
  std::vector<int64_t> permutation;
};

Plan makePlan(int64_t n) {
  Plan plan = {findRadices(n), {0}};
  for (int radix : plan.radices) {
    std::vector<int64_t> permutation;
    for (int64_t sourceIndex : plan.permutation)
      for (int digit = 0; digit < radix; ++digit)
        permutation.push_back(digit * plan.permutation.size() + sourceIndex);
    plan.permutation = std::move(permutation);
  }
  plan.permutation.push_back(n);
  return plan;
}

/// A complex number in each lane.
template <typename T, int Bytes>
struct alignas(Bytes) ComplexLanes {
  using Lanes [[gnu::vector_size(Bytes)]] = T;
  Lanes re, im;

  HLO_INLINE ComplexLanes operator+(ComplexLanes b) const {
    return {re + b.re, im + b.im};
  }
  HLO_INLINE ComplexLanes operator-(ComplexLanes b) const {
    return {re - b.re, im - b.im};
  }
  HLO_INLINE ComplexLanes operator*(std::complex<T> w) const {
    return {re * w.real() - im * w.imag(), re * w.imag() + im * w.real()};
  }
  HLO_INLINE ComplexLanes plusScaled(ComplexLanes b, T factor) const {
    return {re + b.re * factor, im + b.im * factor};
  }
  HLO_INLINE ComplexLanes conjugate() const { return {re, -im}; }
  HLO_INLINE ComplexLanes timesMinusI() const { return {im, -re}; }
};

/// The transform of `radix` numbers, written `stride` apart. `roots` are the
/// radix's own, `rootStride` apart.
template <int Radix, typename T, int Bytes>
HLO_INLINE void butterfly(ComplexLanes<T, Bytes> *x, int radix,
                          ComplexLanes<T, Bytes> *out, int64_t stride,
                          const std::complex<T> *roots, int64_t rootStride) {
  if constexpr (Radix == 2) {
    out[0] = x[0] + x[1];
    out[stride] = x[0] - x[1];
  } else if constexpr (Radix == 4) {
    ComplexLanes<T, Bytes> a = x[0] + x[2], b = x[0] - x[2], c = x[1] + x[3];
    ComplexLanes<T, Bytes> d = (x[1] - x[3]).timesMinusI();
    out[0] = a + c;
    out[stride] = b + d;
    out[2 * stride] = a - c;
    out[3 * stride] = b - d;
  } else {
    // Outputs k and radix - k share their sums, as do the inputs.
    ComplexLanes<T, Bytes> total = x[0];
    for (int j = 1; 2 * j < radix; ++j) {
      ComplexLanes<T, Bytes> sum = x[j] + x[radix - j];
      x[radix - j] = (x[radix - j] - x[j]).timesMinusI();
      x[j] = sum;
      total = total + sum;
    }
    out[0] = total;
    for (int k = 1; 2 * k < radix; ++k) {
      ComplexLanes<T, Bytes> even = x[0], odd = {};
      for (int j = 1, turn = 0; 2 * j < radix; ++j) {
        turn += turn + k < radix ? k : k - radix;
        even = even.plusScaled(x[j], roots[turn * rootStride].real());
        odd = odd.plusScaled(x[radix - j], roots[turn * rootStride].imag());
      }
      out[k * stride] = even + odd;
      out[(radix - k) * stride] = even - odd;
    }
  }
}

template <typename T>
struct Job {
  const Batch<T> &batch;
  const Plan &plan;
  const std::complex<T> *roots, *realRoots;
};

/// Joins transforms of length `part` into ones `radix` times as long. A Radix
/// of 0 stands for any odd one.
template <int Radix, typename T, int Bytes>
HLO_INLINE void runStage(const Job<T> &job, ComplexLanes<T, Bytes> *work,
                         int64_t size, int64_t part, int radix = Radix) {
  int64_t step = job.batch.n / (part * radix);
  const std::complex<T> *roots = job.roots;
  for (ComplexLanes<T, Bytes> *span = work; span != work + size;
       span += part * radix) {
    for (int64_t k = 0; k < part; ++k) {
      ComplexLanes<T, Bytes> x[Radix ? Radix : kLargestRadix];
      x[0] = span[k];
      for (int j = 1; j < radix; ++j)
        x[j] = k ? span[k + j * part] * roots[j * k * step] : span[j * part];
      butterfly<Radix>(x, radix, span + k, part, roots, part * step);
    }
  }
}

/// Runs each stage as soon as its inputs are done and still in the cache.
template <typename T, int Bytes>
HLO_INLINE void runStages(const Job<T> &job, ComplexLanes<T, Bytes> *work) {
  constexpr int64_t kCachedNumbers = 256;
  int64_t chunk = 1;
  for (int radix : job.plan.radices) {
    if (chunk > 1 && chunk * radix > kCachedNumbers)
      break;
    chunk *= radix;
  }
  for (int64_t end = chunk; end <= job.batch.n; end += chunk) {
    int64_t part = 1;
    for (int radix : job.plan.radices) {
      int64_t size = std::max(chunk, part * radix);
      if (end % size != 0)
        break;
      ComplexLanes<T, Bytes> *start = work + end - size;
      if (radix == 4)
        runStage<4>(job, start, size, part);
      else if (radix == 2)
        runStage<2>(job, start, size, part);
      else if (radix == 3)
        runStage<3>(job, start, size, part);
      else if (radix == 5)
        runStage<5>(job, start, size, part);
      else
        runStage<0>(job, start, size, part, radix);
      part *= radix;
    }
  }
}

/// Between the transform of a real signal's pairs, taken as complex numbers,
/// and twice its own spectrum. One formula serves both ways.
template <typename T, int Bytes>
HLO_INLINE void untangle(const Job<T> &job, ComplexLanes<T, Bytes> *work,
                         const int64_t *permutation) {
  for (int64_t n = job.batch.n, k = 0; 2 * k <= n; ++k) {
    ComplexLanes<T, Bytes> &a = work[permutation ? permutation[k] : k];
    ComplexLanes<T, Bytes> &b = work[permutation ? permutation[n - k] : n - k];
    ComplexLanes<T, Bytes> even = a + b.conjugate();
    ComplexLanes<T, Bytes> odd =
        (a - b.conjugate()).timesMinusI() * job.realRoots[k];
    a = even + odd;
    b = (even - odd).conjugate();
  }
}

/// A square of numbers. Each round interleaves its upper and lower half.
template <typename T, int Bytes>
struct Tile {
  static constexpr int kSize = kLanes<T, Bytes>;
  typename ComplexLanes<T, Bytes>::Lanes rows[kSize];

  template <int... Lane>
  HLO_INLINE void interleave(std::integer_sequence<int, Lane...>) {
    Tile old = *this;
#pragma GCC unroll 8
    for (int i = 0; i < kSize / 2; ++i) {
      const auto &a = old.rows[i], &b = old.rows[i + kSize / 2];
      rows[2 * i] =
          __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * kSize)...);
      rows[2 * i + 1] = __builtin_shufflevector(
          a, b, (kSize / 2 + Lane / 2 + Lane % 2 * kSize)...);
    }
  }

  HLO_INLINE void transpose() {
#pragma GCC unroll 4
    for (int round = 1; round < kSize; round *= 2)
      interleave(std::make_integer_sequence<int, kSize>());
  }
};

/// The signals of one block. Spare lanes repeat the last, so nothing is masked.
template <typename T, int Bytes>
struct Block {
  HLO_INLINE Block(const Signals<T> &signals, int64_t first, int64_t count)
      : stride(signals.stride) {
    for (int lane = 0; lane < kLanes<T, Bytes>; ++lane) {
      int64_t s = std::min(first + lane, count - 1);
      starts[lane] = signals.data + s / signals.group * signals.groupStride +
                     s % signals.group * signals.signalStride;
    }
  }
  T *starts[kLanes<T, Bytes>];
  int64_t stride;
};

template <typename T, int Bytes>
HLO_INLINE void load(const Block<const T, Bytes> &from, int64_t size, T sign,
                     ComplexLanes<T, Bytes> *work, const int64_t *permutation) {
  constexpr int kPerTile = kLanes<T, Bytes> / 2;
  int64_t j = 0;
  for (; from.stride == 2 && j + kPerTile <= size; j += kPerTile) {
    Tile<T, Bytes> tile;
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes<T, Bytes>; ++lane)
      std::memcpy(&tile.rows[lane], from.starts[lane] + 2 * j, Bytes);
    tile.transpose();
#pragma GCC unroll 8
    for (int i = 0; i < kPerTile; ++i)
      work[permutation[j + i]] = {tile.rows[2 * i],
                                  tile.rows[2 * i + 1] * sign};
  }
  for (; j < size; ++j) {
    auto *parts = reinterpret_cast<T *>(work + permutation[j]);
    for (int lane = 0; lane < kLanes<T, Bytes>; ++lane) {
      parts[lane] = from.starts[lane][j * from.stride];
      parts[kLanes<T, Bytes> + lane] =
          from.starts[lane][j * from.stride + 1] * sign;
    }
  }
}

template <typename T, int Bytes>
HLO_INLINE void store(const Block<T, Bytes> &to, int64_t size, T scale, T sign,
                      const ComplexLanes<T, Bytes> *work) {
  constexpr int kPerTile = kLanes<T, Bytes> / 2;
  int64_t j = 0;
  for (; to.stride == 2 && j + kPerTile <= size; j += kPerTile) {
    Tile<T, Bytes> tile;
#pragma GCC unroll 8
    for (int i = 0; i < kPerTile; ++i) {
      tile.rows[2 * i] = work[j + i].re * scale;
      tile.rows[2 * i + 1] = work[j + i].im * (scale * sign);
    }
    tile.transpose();
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes<T, Bytes>; ++lane)
      std::memcpy(to.starts[lane] + 2 * j, &tile.rows[lane], Bytes);
  }
  for (; j < size; ++j) {
    const auto *parts = reinterpret_cast<const T *>(work + j);
    for (int lane = 0; lane < kLanes<T, Bytes>; ++lane) {
      to.starts[lane][j * to.stride] = parts[lane] * scale;
      to.starts[lane][j * to.stride + 1] =
          parts[kLanes<T, Bytes> + lane] * scale * sign;
    }
  }
}

template <typename T, int Bytes>
HLO_INLINE void runBlocks(void *context, int64_t begin, int64_t end) {
  const Job<T> &job = *static_cast<Job<T> *>(context);
  const Batch<T> &batch = job.batch;
  const int64_t *permutation = job.plan.permutation.data();
  int64_t n = batch.n;
  bool fromReal = batch.kind == Kind::FromReal;
  bool toReal = batch.kind == Kind::ToReal;
  T sign = batch.inverse ? -1 : 1;
  Scratch<ComplexLanes<T, Bytes>> scratch(n + 1);
  ComplexLanes<T, Bytes> *work = scratch.data;

  for (int64_t first = begin * kLanes<T, Bytes>; first < end * kLanes<T, Bytes>;
       first += kLanes<T, Bytes>) {
    load<T, Bytes>({batch.input, first, batch.count}, n + toReal, sign, work,
                   permutation);
    if (toReal) {
      work[0].im = work[n].im = typename ComplexLanes<T, Bytes>::Lanes{};
      untangle(job, work, permutation);
    }
    runStages(job, work);
    if (fromReal) {
      work[n] = work[0];
      untangle(job, work, nullptr);
    }
    store<T, Bytes>({batch.output, first, batch.count}, n + fromReal,
                    fromReal ? batch.scale / 2 : batch.scale, sign, work);
  }
}
} // namespace

template <typename T>
void transformInLanes(const Batch<T> &batch) {
  int64_t n = batch.n;
  Job<T> job = {batch, getTable<makePlan>(n), getRoots<T>(n),
                batch.kind == Kind::Complex ? nullptr : getRoots<T>(2 * n)};
  // GCC keeps a vector that is wider than a register in memory.
  int laneCount = hasAvx512() ? kLanes<T, 64> : kLanes<T, 32>;
  runTasks(withBestVectors<runBlocks<T, 32>, runBlocks<T, 64>>, &job,
           (batch.count + laneCount - 1) / laneCount, batch.count * n);
}

template const std::complex<float> *getRoots(int64_t);
template const std::complex<double> *getRoots(int64_t);
template void transformInLanes(const Batch<float> &);
template void transformInLanes(const Batch<double> &);

} // namespace hlo_runtime::fft
