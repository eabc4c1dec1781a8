// Unblocked forms of the LAPACK routines behind JAX's solve, inv, det,
// cholesky, qr and eigh. They keep no state, so a batch can be shared among
// threads whichever LAPACK is installed. Matrices are dense and column-major.

#ifndef HLO_RUNTIME_LIBRARY_SMALLMATRICES_H
#define HLO_RUNTIME_LIBRARY_SMALLMATRICES_H

#include <complex>

namespace hlo_runtime {
/// LAPACKE's and CBLAS's code for the layout.
inline constexpr int kColumnMajor = 102;

template <typename T>
using Real = decltype(std::abs(T()));
template <typename T>
constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;

template <typename T>
struct SmallMatrices {
  /// The most rows and columns. Beyond them, LAPACK's blocked code is faster.
  static constexpr int kMaxSize = kIsComplex<T> ? 8 : 16;

  /// getrf. Returns its `info`.
  static int factorLu(int m, int n, T *a, int *pivots);

  /// potrf. Returns its `info`.
  static int factorCholesky(bool isUpper, int n, T *a);

  /// geqrf.
  static void factorQr(int m, int n, T *a, T *tau);

  /// orgqr, from `k` reflectors.
  static void generateQ(int m, int n, int k, T *a, const T *tau);

  /// trsm, with its letters and a factor of 1. `b` is m by n.
  static void solveTriangular(char side, char triangle, char transpose,
                              char diagonal, int m, int n, const T *a, T *b);

  /// LAPACKE's steqr_work, which only rotates and swaps, and so has no state.
  using Steqr = int(int layout, char mode, int n, Real<T> *diagonal,
                    Real<T> *offDiagonal, T *vectors, int stride,
                    Real<T> *workspace);

  /// syevd, of a finite matrix. Returns its `info`.
  static int computeEigenpairs(bool hasVectors, bool isUpper, int n, T *a,
                               Real<T> *values, Steqr *steqr);
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_LIBRARY_SMALLMATRICES_H
