// mhlo.fft, reduced to batches of transforms whose lengths have small factors.

#include "runtime/Guard.h"
#include "runtime/cpu/Tables.h"
#include "runtime/library/Buffer.h"
#include "runtime/library/FftLanes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

using namespace hlo_runtime;
using namespace hlo_runtime::fft;

namespace {
template <typename T>
using Complex = std::complex<T>;

/// Without std::complex's slow care for infinities.
template <typename T>
Complex<T> multiply(Complex<T> a, Complex<T> b, bool conjugateB) {
  T im = conjugateB ? -b.imag() : b.imag();
  return {a.real() * b.real() - a.imag() * im,
          a.real() * im + a.imag() * b.real()};
}

bool hasRadices(int64_t n) { return n == 1 || !findRadices(n).empty(); }

/// Whether signals are too few to fill the lanes, or too long for the cache.
template <typename T>
bool shouldSplit(int64_t count, int64_t n) {
  return n > 16384 || (n >= 256 && count < kLanes<T> / 4);
}

/// The middle axis of a row-major array.
struct Axis {
  int64_t outer, n, inner = 1;

  template <typename T>
  Signals<T> in(T *data) const {
    return {data, 2 * inner, 2, inner, 2 * n * inner};
  }
};

template <typename T>
T *getParts(Complex<T> *numbers) {
  return reinterpret_cast<T *>(numbers);
}
template <typename T>
const T *getParts(const Complex<T> *numbers) {
  return reinterpret_cast<const T *>(numbers);
}

template <typename T>
void transform(const Complex<T> *input, Complex<T> *output, Axis axis,
               bool inverse, T scale);

/// Takes each row as a matrix: transforms its columns, turns each element by a
/// root, and transforms its rows into the result's columns.
template <typename T>
void transformAsMatrix(const Complex<T> *input, Complex<T> *output, Axis axis,
                       bool inverse, T scale) {
  int64_t n = axis.n, rows = std::sqrt(n);
  while (n % rows != 0)
    --rows;
  int64_t columns = n / rows;
  const Complex<T> *roots = getRoots<T>(n);
  Scratch<Complex<T>> matrix(n);
  for (int64_t start = 0; start < axis.outer * n; start += n) {
    transform(input + start, matrix.data, {1, rows, columns}, inverse, T(1));
    for (int64_t i = 1; i < rows; ++i)
      for (int64_t j = 1; j < columns; ++j)
        matrix.data[i * columns + j] =
            multiply(matrix.data[i * columns + j], roots[i * j], inverse);
    transformInLanes<T>({Axis{rows, columns}.in<const T>(getParts(matrix.data)),
                         Axis{1, columns, rows}.in(getParts(output + start)),
                         rows, columns, inverse, scale});
  }
}

/// Bluestein's method. With chirp[k] = exp(-i pi k^2 / n), the transform of x
/// is chirp times the convolution of x * chirp with conj(chirp), which can be
/// taken at a convenient length.
template <typename T>
void transformByChirp(const Complex<T> *input, Complex<T> *output, Axis axis,
                      bool inverse, T scale) {
  auto [outer, n, inner] = axis;
  int64_t count = outer * inner, padded = std::bit_ceil(uint64_t(2 * n - 1));
  Scratch<Complex<T>> chirp(n), scratch((count + 1) * padded);
  Complex<T> *signals = scratch.data, *filter = signals + count * padded;
  std::fill_n(signals, (count + 1) * padded, 0);
  const Complex<T> *roots = getRoots<T>(2 * n);
  for (int64_t k = 0, square = 0; k < n; ++k) {
    chirp.data[k] = inverse ? std::conj(roots[square]) : roots[square];
    filter[k] = filter[k ? padded - k : 0] = std::conj(chirp.data[k]);
    square = (square + 2 * k + 1) % (2 * n);
  }
  auto forEachElement = [&](auto visit) {
    for (int64_t s = 0; s < count; ++s)
      for (int64_t k = 0,
                   at = s / axis.inner * axis.n * axis.inner + s % axis.inner;
           k < axis.n; ++k, at += axis.inner)
        visit(at, signals[s * padded + k], chirp.data[k]);
  };

  forEachElement([&](int64_t at, Complex<T> &sample, Complex<T> turn) {
    sample = multiply(input[at], turn, false);
  });
  transform(signals, signals, {count + 1, padded}, /*inverse=*/false, T(1));
  for (Complex<T> *signal = signals; signal != filter; signal += padded)
    for (int64_t k = 0; k < padded; ++k)
      signal[k] = multiply(signal[k], filter[k], false);
  transform(signals, signals, {count, padded}, /*inverse=*/true,
            scale / padded);
  forEachElement([&](int64_t at, Complex<T> sample, Complex<T> turn) {
    output[at] = multiply(sample, turn, false);
  });
}

/// `output` may be `input`.
template <typename T>
void transform(const Complex<T> *input, Complex<T> *output, Axis axis,
               bool inverse, T scale) {
  if (!hasRadices(axis.n))
    transformByChirp(input, output, axis, inverse, scale);
  else if (axis.inner == 1 && shouldSplit<T>(axis.outer, axis.n))
    transformAsMatrix(input, output, axis, inverse, scale);
  else
    transformInLanes<T>({axis.in(getParts(input)), axis.in(getParts(output)),
                         axis.outer * axis.inner, axis.n, inverse, scale});
}

/// Whether real rows can be transformed as half as many complex numbers.
template <typename T>
bool canPair(int64_t rows, int64_t n) {
  return n % 2 == 0 && hasRadices(n / 2) && !shouldSplit<T>(rows, n / 2);
}

/// The lengths of the last three axes; 1 for those that are not transformed.
using Lengths = std::array<int64_t, 3>;

/// Transforms all but the last axis, which has `width` elements. Returns where
/// the result is.
template <typename T>
const Complex<T> *transformLeading(const Complex<T> *input, Complex<T> *output,
                                   int64_t size, Lengths lengths, int64_t width,
                                   bool inverse) {
  for (int64_t n : {lengths[1], lengths[0]}) {
    if (n > 1)
      transform(std::exchange(input, output), output,
                {size / (n * width), n, width}, inverse, T(1));
    width *= n;
  }
  return input;
}

template <typename T>
T getInverseScale(Lengths lengths) {
  return T(1) / (lengths[0] * lengths[1] * lengths[2]);
}

template <typename T>
void transformComplex(const Buffer<Complex<T>> &input,
                      const Buffer<Complex<T>> &output, Lengths lengths,
                      bool inverse) {
  transform(input.data, output.data, {input.size / lengths[2], lengths[2]},
            inverse, inverse ? getInverseScale<T>(lengths) : 1);
  transformLeading(output.data, output.data, output.size, lengths, lengths[2],
                   inverse);
}

template <typename T>
void transformFromReal(const Buffer<T> &input, const Buffer<Complex<T>> &output,
                       Lengths lengths) {
  int64_t n = lengths[2], rows = input.size / n, width = n / 2 + 1;
  if (canPair<T>(rows, n)) {
    transformInLanes<T>({Axis{rows, n / 2}.in<const T>(input.data),
                         Axis{rows, width}.in(getParts(output.data)), rows,
                         n / 2, /*inverse=*/false, /*scale=*/1,
                         Kind::FromReal});
  } else {
    Scratch<Complex<T>> full(input.size);
    std::copy_n(input.data, input.size, full.data);
    transform(full.data, full.data, {rows, n}, /*inverse=*/false, T(1));
    for (int64_t row = 0; row < rows; ++row)
      std::copy_n(full.data + row * n, width, output.data + row * width);
  }
  transformLeading(output.data, output.data, output.size, lengths, width,
                   /*inverse=*/false);
}

template <typename T>
void transformToReal(const Buffer<Complex<T>> &input, const Buffer<T> &output,
                     Lengths lengths) {
  int64_t n = lengths[2], rows = output.size / n, width = n / 2 + 1;
  T scale = getInverseScale<T>(lengths);
  Scratch<Complex<T>> partial(lengths[0] * lengths[1] > 1 ? input.size : 0);
  const Complex<T> *half = transformLeading(
      input.data, partial.data, input.size, lengths, width, /*inverse=*/true);
  if (canPair<T>(rows, n))
    return transformInLanes<T>({Axis{rows, width}.in(getParts(half)),
                                Axis{rows, n / 2}.in(output.data), rows, n / 2,
                                /*inverse=*/true, scale, Kind::ToReal});

  Scratch<Complex<T>> full(output.size);
  for (int64_t row = 0; row < rows; ++row, half += width)
    for (int64_t k = 0; k < n; ++k)
      full.data[row * n + k] = k < width ? half[k] : std::conj(half[n - k]);
  transform(full.data, full.data, {rows, n}, /*inverse=*/true, scale);
  for (int64_t i = 0; i < output.size; ++i)
    output.data[i] = full.data[i].real();
}
} // namespace

#define DEFINE(NAME, FROM, TO, CALL)                                           \
  extern "C" void _mlir_ciface_hlo_##NAME(int64_t n0, int64_t n1, int64_t n2,  \
                                          Buffer<FROM> *in, Buffer<TO> *out) { \
    Lengths lengths = {n0, n1, n2};                                            \
    runInScope<TableLease>([&] { CALL; });                                     \
  }

#define DEFINE_ALL(SUFFIX, T)                                                  \
  DEFINE(fft_##SUFFIX, Complex<T>, Complex<T>,                                 \
         transformComplex(*in, *out, lengths, /*inverse=*/false))              \
  DEFINE(ifft_##SUFFIX, Complex<T>, Complex<T>,                                \
         transformComplex(*in, *out, lengths, /*inverse=*/true))               \
  DEFINE(rfft_##SUFFIX, T, Complex<T>, transformFromReal(*in, *out, lengths))  \
  DEFINE(irfft_##SUFFIX, Complex<T>, T, transformToReal(*in, *out, lengths))

DEFINE_ALL(f32, float)
DEFINE_ALL(f64, double)
