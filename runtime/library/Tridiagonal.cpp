// Solves tridiagonal systems that may be singular, as inverse iteration needs,
// by the method that LAPACK documents for xLAGTF and xLAGTS.

#include "runtime/library/Buffer.h"
#include "runtime/library/Support.h"

#include <algorithm>
#include <array>
#include <complex>
#include <limits>

using namespace hlo_runtime;

namespace {
template <typename T>
class TridiagonalSolver {
  using Real = decltype(std::abs(T()));
  /// A row's elements, from the column that is being eliminated onwards.
  using Row = std::array<T, 3>;

public:
  TridiagonalSolver(int64_t rowCount, int64_t columnCount)
      : rowCount(rowCount), columnCount(columnCount), upperFactor(rowCount) {}

  /// `x` holds the right-hand sides, in row-major order, and gets the solution.
  void solve(const T *lower, const T *diagonal, const T *upper, T *x) {
    eliminate(lower, diagonal, upper, x);
    Real largest = 0;
    for (int64_t i = 0; i < rowCount; ++i)
      for (T element : upperFactor.data[i])
        largest = std::max(largest, std::abs(element));
    substitute(largest * std::numeric_limits<Real>::epsilon(), x);
  }

private:
  static Real getNorm(const Row &row) {
    return std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2]);
  }

  static Real getPivotWeight(T pivot, Real scale) {
    return pivot == T(0) ? 0 : std::abs(pivot) / scale;
  }

  /// Gaussian elimination with scaled partial pivoting.
  void eliminate(const T *lower, const T *diagonal, const T *upper, T *x) {
    auto getUpper = [&](int64_t i) { return i + 1 < rowCount ? upper[i] : 0; };
    Row pivotRow = {diagonal[0], getUpper(0), 0};
    Real pivotScale = getNorm(pivotRow);
    for (int64_t i = 1; i < rowCount; ++i, x += columnCount) {
      Row row = {lower[i], diagonal[i], getUpper(i)};
      Real scale = getNorm(row);
      bool exchanges = getPivotWeight(row[0], scale) >
                       getPivotWeight(pivotRow[0], pivotScale);
      if (exchanges) {
        std::swap(row, pivotRow);
        std::swap_ranges(x, x + columnCount, x + columnCount);
      }
      T factor = row[0] == T(0) ? 0 : row[0] / pivotRow[0];
      for (int64_t j = 0; j < columnCount; ++j)
        x[columnCount + j] -= factor * x[j];
      upperFactor.data[i - 1] = pivotRow;
      pivotRow = {row[1] - factor * pivotRow[1], row[2] - factor * pivotRow[2],
                  0};
      pivotScale = exchanges ? getNorm(pivotRow) : scale;
    }
    upperFactor.data[rowCount - 1] = pivotRow;
  }

  /// Moves `pivot` away from zero, in doubling steps, until dividing
  /// `numerator` by it does not overflow.
  static T perturbPivot(T pivot, Real numerator, Real step) {
    constexpr Real kSmallest = std::numeric_limits<Real>::min();
    step = std::copysign(std::max(step, kSmallest), std::real(pivot));
    while (std::abs(pivot) < 1 &&
           (pivot == T(0) || numerator * kSmallest > std::abs(pivot))) {
      pivot += step;
      step *= 2;
    }
    return pivot;
  }

  void substitute(Real perturbation, T *x) {
    for (int64_t i = rowCount - 1; i >= 0; --i) {
      const Row &factors = upperFactor.data[i];
      T *row = x + i * columnCount;
      Real largest = 0;
      for (int64_t j = 0; j < columnCount; ++j) {
        for (int64_t k = 1; k < std::min<int64_t>(3, rowCount - i); ++k)
          row[j] -= factors[k] * row[k * columnCount + j];
        largest = std::max(largest, std::abs(row[j]));
      }
      T pivot = perturbPivot(factors[0], largest, perturbation);
      for (int64_t j = 0; j < columnCount; ++j)
        row[j] /= pivot;
    }
  }

  int64_t rowCount, columnCount;
  Scratch<Row> upperFactor;
};

template <typename T>
void solveTridiagonalBatch(int64_t batch, int64_t rowCount, int64_t columnCount,
                           const Buffer<T> &lower, const Buffer<T> &diagonal,
                           const Buffer<T> &upper, const Buffer<T> &rhs,
                           const Buffer<T> &result) {
  for (int64_t size : {lower.size, diagonal.size, upper.size})
    if (size != batch * rowCount)
      hlo_failf("a diagonal has %ld elements, but %ld tridiagonal systems of "
                "%ld rows need %ld",
                size, batch, rowCount, batch * rowCount);
  if (result.size != rhs.size)
    hlo_failf("a tridiagonal solve has %ld results for %ld right-hand values",
              result.size, rhs.size);
  if (rhs.size == 0)
    return;
  std::copy_n(rhs.data, rhs.size, result.data);
  runRanges(batch, rhs.size, [&](int64_t begin, int64_t end) {
    TridiagonalSolver<T> solver(rowCount, columnCount);
    for (int64_t row = begin * rowCount; row < end * rowCount; row += rowCount)
      solver.solve(lower.data + row, diagonal.data + row, upper.data + row,
                   result.data + row * columnCount);
  });
}
} // namespace

#define DEFINE_TRIDIAGONAL_SOLVE(PRECISION, TYPE)                              \
  extern "C" void _mlir_ciface_hlo_tridiagonal_solve_perturbed_##PRECISION(    \
      int64_t batch, int64_t rowCount, int64_t columnCount,                    \
      Buffer<TYPE> *lower, Buffer<TYPE> *diagonal, Buffer<TYPE> *upper,        \
      Buffer<TYPE> *rhs, Buffer<TYPE> *result) {                               \
    solveTridiagonalBatch(batch, rowCount, columnCount, *lower, *diagonal,     \
                          *upper, *rhs, *result);                              \
  }

DEFINE_TRIDIAGONAL_SOLVE(s, float)
DEFINE_TRIDIAGONAL_SOLVE(d, double)
DEFINE_TRIDIAGONAL_SOLVE(c, std::complex<float>)
DEFINE_TRIDIAGONAL_SOLVE(z, std::complex<double>)
