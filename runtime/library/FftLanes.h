// Fourier transforms of many signals at once, one in each vector lane. Every
// length then vectorizes alike, and only loading and storing need shuffles.

#ifndef HLO_RUNTIME_LIBRARY_FFTLANES_H
#define HLO_RUNTIME_LIBRARY_FFTLANES_H

#include <complex>
#include <cstdint>
#include <vector>

namespace hlo_runtime::fft {

template <typename T, int Bytes = 64>
inline constexpr int kLanes = Bytes / sizeof(T);

/// A length with a larger prime factor needs Bluestein's method.
inline constexpr int kLargestRadix = 61;

/// The factors of `n` in the order of use, or none if one is too large.
std::vector<int> findRadices(int64_t n);

/// exp(-2 pi i k / n) for k in [0, n). The caller must have a `TableLease`.
template <typename T>
const std::complex<T> *getRoots(int64_t n);

/// Where a batch of signals lies, in units of T. Element j of signal s starts
/// at `s / group * groupStride + s % group * signalStride + j * stride`.
template <typename T>
struct Signals {
  T *data;
  int64_t stride, signalStride, group, groupStride = 0;
};

enum class Kind {
  Complex,
  /// From 2n real numbers to n + 1 complex ones, and the inverse.
  FromReal,
  ToReal
};

template <typename T>
struct Batch {
  Signals<const T> input;
  Signals<T> output;
  int64_t count;
  /// The complex length, for which there must be radices.
  int64_t n;
  bool inverse;
  /// What the results are multiplied by.
  T scale = 1;
  Kind kind = Kind::Complex;
};

/// The input and the output may be the same signals.
template <typename T>
void transformInLanes(const Batch<T> &batch);

} // namespace hlo_runtime::fft

#endif // HLO_RUNTIME_LIBRARY_FFTLANES_H
