// The product of a matrix in compressed sparse row form and a dense one.

#include "runtime/library/Buffer.h"
#include "runtime/library/Support.h"

#include <algorithm>
#include <complex>

using namespace hlo_runtime;

static void checkOffsets(const Buffer<int64_t> &offsets, int64_t rowCount,
                         int64_t valueCount) {
  if (offsets.size != rowCount + 1)
    hlo_failf("a sparse matrix of %ld rows needs %ld offsets, not %ld",
              rowCount, rowCount + 1, offsets.size);
  for (int64_t row = 0; row < rowCount; ++row)
    if (offsets.data[row] < 0 || offsets.data[row] > offsets.data[row + 1] ||
        offsets.data[row + 1] > valueCount)
      hlo_failf("row %ld of a sparse matrix spans [%ld, %ld) of its %ld values",
                row, offsets.data[row], offsets.data[row + 1], valueCount);
}

/// Sums are kept in `Accumulator`, so that a long row stays accurate.
template <typename Accumulator, typename T>
static void multiplyCsr(int64_t rowCount, int64_t depth, int64_t columnCount,
                        const Buffer<T> &values, const Buffer<int64_t> &offsets,
                        const Buffer<int64_t> &columns, const Buffer<T> &rhs,
                        const Buffer<T> &result) {
  checkOffsets(offsets, rowCount, std::min(values.size, columns.size));
  if (result.size != rowCount * columnCount)
    hlo_failf("a %ldx%ld sparse product cannot have %ld results", rowCount,
              columnCount, result.size);
  auto multiplyRows = [&](int64_t begin, int64_t end) {
    Scratch<Accumulator> sums(columnCount);
    for (int64_t row = begin; row < end; ++row) {
      std::fill_n(sums.data, columnCount, Accumulator(0));
      for (int64_t i = offsets.data[row]; i < offsets.data[row + 1]; ++i) {
        // JAX pads a sparse matrix with indices that are out of bounds.
        if (columns.data[i] < 0 || columns.data[i] >= depth)
          continue;
        const T *rhsRow = rhs.data + columns.data[i] * columnCount;
        for (int64_t j = 0; j < columnCount; ++j)
          sums.data[j] += Accumulator(values.data[i]) * Accumulator(rhsRow[j]);
      }
      std::transform(sums.data, sums.data + columnCount,
                     result.data + row * columnCount,
                     [](Accumulator sum) { return T(sum); });
    }
  };
  runRanges(rowCount, values.size * columnCount, multiplyRows);
}

#define DEFINE_CSR_PRODUCT(SUFFIX, TYPE, ACCUMULATOR)                          \
  extern "C" void _mlir_ciface_hlo_csr_product_##SUFFIX(                       \
      int64_t rowCount, int64_t depth, int64_t columnCount,                    \
      Buffer<TYPE> *values, Buffer<int64_t> *offsets,                          \
      Buffer<int64_t> *columns, Buffer<TYPE> *rhs, Buffer<TYPE> *result) {     \
    multiplyCsr<ACCUMULATOR>(rowCount, depth, columnCount, *values, *offsets,  \
                             *columns, *rhs, *result);                         \
  }

DEFINE_CSR_PRODUCT(s, float, double)
DEFINE_CSR_PRODUCT(d, double, double)
DEFINE_CSR_PRODUCT(c, std::complex<float>, std::complex<double>)
DEFINE_CSR_PRODUCT(z, std::complex<double>, std::complex<double>)
DEFINE_CSR_PRODUCT(i32, uint32_t, uint32_t)
DEFINE_CSR_PRODUCT(i64, uint64_t, uint64_t)
