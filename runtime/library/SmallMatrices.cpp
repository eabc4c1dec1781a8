#include "runtime/library/SmallMatrices.h"

#include <algorithm>
#include <cmath>
#include <utility>

using namespace hlo_runtime;

template <typename T>
static T conjugate(T x) {
  if constexpr (kIsComplex<T>)
    return std::conj(x);
  else
    return x;
}

/// Without std::complex's slow care for infinities, as in Fortran.
template <typename T>
static T multiplyElements(T x, T y) {
  if constexpr (kIsComplex<T>)
    return {x.real() * y.real() - x.imag() * y.imag(),
            x.real() * y.imag() + x.imag() * y.real()};
  else
    return x * y;
}

/// y -= x * factor
template <typename T>
static void subtractMultiple(int count, const T *__restrict x, T factor,
                             T *__restrict y) {
  for (int i = 0; i < count; ++i)
    y[i] -= multiplyElements(x[i], factor);
}

template <typename T>
static void divide(int count, T *x, T divisor) {
  // A complex division is a call, but a reciprocal may overflow or underflow.
  if constexpr (kIsComplex<T>) {
    T inverse = Real<T>(1) / divisor;
    if (std::isnormal(std::abs(inverse.real()) + std::abs(inverse.imag()))) {
      for (int i = 0; i < count; ++i)
        x[i] = multiplyElements(x[i], inverse);
      return;
    }
  }
  for (int i = 0; i < count; ++i)
    x[i] /= divisor;
}

template <typename T>
int SmallMatrices<T>::factorLu(int m, int n, T *a, int *pivots) {
  int info = 0;
  for (int j = 0; j < std::min(m, n); ++j) {
    T *column = a + j * m;
    int pivot = j;
    Real<T> largest = 0;
    for (int i = j; i < m; ++i) {
      Real<T> magnitude =
          std::abs(std::real(column[i])) + std::abs(std::imag(column[i]));
      pivot = magnitude > largest ? i : pivot;
      largest = std::max(largest, magnitude);
    }
    pivots[j] = pivot + 1;
    if (column[pivot] == T(0)) {
      info = info ? info : j + 1;
      continue;
    }
    for (int k = 0; k < n; ++k)
      std::swap(a[k * m + j], a[k * m + pivot]);
    divide(m - j - 1, column + j + 1, column[j]);
    for (int k = j + 1; k < n; ++k)
      subtractMultiple(m - j - 1, column + j + 1, a[k * m + j],
                       a + k * m + j + 1);
  }
  return info;
}

template <typename T>
static void transposeInPlace(int n, T *a) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < j; ++i)
      std::swap(a[j * n + i], a[i * n + j]);
}

template <typename T>
int SmallMatrices<T>::factorCholesky(bool isUpper, int n, T *a) {
  // If A = U^H U, then U^T is the lower factor of A^T.
  if (isUpper) {
    transposeInPlace(n, a);
    int info = factorCholesky(/*isUpper=*/false, n, a);
    transposeInPlace(n, a);
    return info;
  }
  for (int j = 0; j < n; ++j) {
    T *diagonal = a + j * n + j;
    for (const T *row = a + j; row != diagonal; row += n)
      subtractMultiple(n - j, row, conjugate(*row), diagonal);
    if (!(std::real(*diagonal) > 0))
      return j + 1;
    Real<T> root = std::sqrt(std::real(*diagonal));
    *diagonal = root;
    for (int i = 1; i < n - j; ++i)
      diagonal[i] /= root;
  }
  return 0;
}

/// Turns `x` into the reflector that zeroes all but its first element, in
/// LAPACK's form, and returns its `tau`.
template <typename T>
static T createReflector(int count, T *x) {
  // No square of an element overflows or underflows in this type.
  using DoubleWidth =
      std::conditional_t<sizeof(Real<T>) == 4, double, long double>;
  auto square = [](DoubleWidth part) { return part * part; };
  DoubleWidth real = std::real(x[0]), imaginary = std::imag(x[0]);
  DoubleWidth rest = square(imaginary);
  for (int i = 1; i < count; ++i)
    rest += square(std::real(x[i])) + square(std::imag(x[i]));
  if (rest == 0)
    return 0;

  DoubleWidth norm = std::sqrt(square(real) + rest);
  DoubleWidth beta = std::signbit(real) ? norm : -norm;
  x[0] = Real<T>(beta);
  real -= beta;
  // Divides the others by the first element less `beta`.
  DoubleWidth scale = 1 / (square(real) + square(imaginary));
  if constexpr (kIsComplex<T>) {
    std::complex<DoubleWidth> inverse(real * scale, -imaginary * scale);
    for (int i = 1; i < count; ++i)
      x[i] = T(multiplyElements(std::complex<DoubleWidth>(x[i]), inverse));
    return T(-real / beta, -imaginary / beta);
  } else {
    for (int i = 1; i < count; ++i)
      x[i] *= real * scale;
    return -real / beta;
  }
}

/// Multiplies `columnCount` columns by I - tau v v^H, where v[0] counts as 1.
template <typename T>
static void applyReflector(int count, const T *v, T tau, T *columns,
                           int columnCount, int stride) {
  for (int j = 0; j < columnCount && tau != T(0); ++j) {
    T *column = columns + j * stride;
    T dot = column[0];
    for (int i = 1; i < count; ++i)
      dot += multiplyElements(conjugate(v[i]), column[i]);
    T factor = multiplyElements(tau, dot);
    column[0] -= factor;
    subtractMultiple(count - 1, v + 1, factor, column + 1);
  }
}

template <typename T>
void SmallMatrices<T>::factorQr(int m, int n, T *a, T *tau) {
  for (int j = 0; j < std::min(m, n); ++j) {
    T *diagonal = a + j * m + j;
    tau[j] = createReflector(m - j, diagonal);
    applyReflector(m - j, diagonal, conjugate(tau[j]), diagonal + m, n - j - 1,
                   m);
  }
}

template <typename T>
void SmallMatrices<T>::generateQ(int m, int n, int k, T *a, const T *tau) {
  for (int j = n - 1; j >= 0; --j) {
    T *diagonal = a + j * m + j;
    T factor = j < k ? tau[j] : T(0);
    applyReflector(m - j, diagonal, factor, diagonal + m, n - j - 1, m);
    std::fill(diagonal - j, diagonal, T(0));
    diagonal[0] = T(1) - factor;
    for (int i = 1; i < m - j; ++i)
      diagonal[i] = j < k ? multiplyElements(diagonal[i], -factor) : T(0);
  }
}

template <typename T>
void SmallMatrices<T>::solveTriangular(char side, char triangle, char transpose,
                                       char diagonal, int m, int n, const T *a,
                                       T *b) {
  // X op(A) = B is solved a column at a time. op(A) X = B is its transpose.
  bool isLeft = side == 'L', isTransposed = isLeft == (transpose == 'N');
  int order = isLeft ? m : n, length = isLeft ? n : m;
  T transposed[kMaxSize * kMaxSize];
  auto copyTransposed = [](int rows, int columns, const T *from, T *to) {
    for (int j = 0; j < columns; ++j)
      for (int i = 0; i < rows; ++i)
        to[i * columns + j] = from[j * rows + i];
  };
  if (isLeft)
    copyTransposed(m, n, b, transposed);
  T *x = isLeft ? transposed : b;
  auto getCoefficient = [&](int i, int j) {
    T element = isTransposed ? a[i * order + j] : a[j * order + i];
    return transpose == 'C' ? conjugate(element) : element;
  };

  bool isForward = (triangle == 'U') != isTransposed;
  for (int step = 0; step < order; ++step) {
    int j = isForward ? step : order - 1 - step;
    if (diagonal == 'N')
      divide(length, x + j * length, getCoefficient(j, j));
    int begin = isForward ? j + 1 : 0, end = isForward ? order : j;
    // With one right-hand side, the vectors run along a column of A instead.
    if (length == 1 && isTransposed && transpose != 'C')
      subtractMultiple(end - begin, a + j * order + begin, x[j], x + begin);
    else
      for (int k = begin; k < end; ++k)
        subtractMultiple(length, x + j * length, getCoefficient(j, k),
                         x + k * length);
  }
  if (isLeft)
    copyTransposed(n, m, transposed, b);
}

/// sytd2 of a full Hermitian matrix, which keeps the reflectors below the
/// diagonal.
template <typename T>
static void tridiagonalize(int n, T *a, T *tau) {
  for (int j = 0; j + 1 < n; ++j) {
    int count = n - j - 1;
    T *v = a + j * n + j + 1, *rest = v + n;
    tau[j] = createReflector(count, v);
    T beta = std::exchange(v[0], T(1));
    // H^H A H = A - v w^H - w v^H, for w = x - tau (x^H v) v / 2, x = tau A v.
    T w[SmallMatrices<T>::kMaxSize] = {}, dot = 0;
    for (int k = 0; k < count; ++k)
      subtractMultiple(count, rest + k * n, -multiplyElements(tau[j], v[k]), w);
    for (int k = 0; k < count; ++k)
      dot += multiplyElements(conjugate(w[k]), v[k]);
    subtractMultiple(count, v, multiplyElements(tau[j], dot) / Real<T>(2), w);
    for (int k = 0; k < count; ++k) {
      subtractMultiple(count, v, conjugate(w[k]), rest + k * n);
      subtractMultiple(count, w, conjugate(v[k]), rest + k * n);
    }
    v[0] = beta;
  }
}

/// Makes `a` Hermitian from its lower triangle. Returns the factor by which it
/// has been scaled away from overflow and underflow.
template <typename T>
static Real<T> completeAndScale(int n, T *a) {
  Real<T> largest = 0;
  for (int j = 0; j < n; ++j) {
    a[j * n + j] = std::real(a[j * n + j]);
    for (int i = j; i < n; ++i) {
      T element = a[j * n + i];
      a[i * n + j] = conjugate(element);
      largest = std::max({largest, std::abs(std::real(element)),
                          std::abs(std::imag(element))});
    }
  }
  constexpr Real<T> kLimit = 0x1p64;
  Real<T> scale = largest > kLimit       ? 1 / kLimit
                  : largest < 1 / kLimit ? kLimit
                                         : 1;
  for (int i = 0; i < n * n; ++i)
    a[i] *= scale;
  return scale;
}

template <typename T>
int SmallMatrices<T>::computeEigenpairs(bool hasVectors, bool isUpper, int n,
                                        T *a, Real<T> *values, Steqr *steqr) {
  if (n == 0)
    return 0;
  // LAPACK reduces an upper triangle from its end. Doing the same gives the
  // vectors the same signs.
  auto mirror = [&](auto *elements, int count) {
    if (isUpper)
      std::reverse(elements, elements + count);
  };
  mirror(a, n * n);
  Real<T> scale = completeAndScale(n, a);
  T tau[kMaxSize], vectors[kMaxSize * kMaxSize];
  tridiagonalize(n, a, tau);

  Real<T> offDiagonal[kMaxSize], workspace[2 * kMaxSize];
  for (int j = 0; j < n; ++j) {
    values[j] = std::real(a[j * n + j]);
    offDiagonal[j] = j + 1 < n ? std::real(a[j * n + j + 1]) : 0;
  }
  mirror(values, n);
  mirror(offDiagonal, n - 1);
  int info = steqr(kColumnMajor, hasVectors ? 'I' : 'N', n, values, offDiagonal,
                   vectors, n, workspace);
  for (int j = 0; j < n; ++j)
    values[j] /= scale;
  if (!hasVectors)
    return info;

  mirror(vectors, n * n);
  for (int j = n - 2; j >= 0; --j)
    applyReflector(n - j - 1, a + j * n + j + 1, tau[j], vectors + j + 1, n, n);
  mirror(vectors, n * n);
  std::copy_n(vectors, n * n, a);
  return info;
}

template struct hlo_runtime::SmallMatrices<float>;
template struct hlo_runtime::SmallMatrices<double>;
template struct hlo_runtime::SmallMatrices<std::complex<float>>;
template struct hlo_runtime::SmallMatrices<std::complex<double>>;
