// The buffers of one matrix of a batch, and the call of LAPACKE on them.

#ifndef HLO_RUNTIME_LIBRARY_LAPACKCALL_H
#define HLO_RUNTIME_LIBRARY_LAPACKCALL_H

#include "runtime/library/Buffer.h"
#include "runtime/library/SmallMatrices.h"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

namespace hlo_runtime {
/// One problem of a batch.
template <typename T>
struct LapackCall {
  /// How many elements of buffer `index` belong to each problem.
  int64_t getSize(int index) const { return sizes[index]; }

  /// This problem's part of a buffer, which must hold `size` elements.
  template <typename Element = T>
  Element *get(int index, int64_t size) const {
    if (getSize(index) < size)
      hlo_failf("buffer %d of %s has %ld elements per problem, but a %dx%d "
                "matrix needs %ld",
                index, name, getSize(index), m, n, size);
    return static_cast<Element *>(buffers[index]->data) +
           position * getSize(index);
  }

  /// A result that starts as a copy of an operand.
  template <typename Element = T>
  Element *copy(int from, int to, int64_t size) const {
    Element *result = get<Element>(to, size);
    std::copy_n(get<Element>(from, size), size, result);
    return result;
  }

  int &getInfo() const { return *get<int>(buffers.size() - 1, 1); }
  int64_t getArea() const { return int64_t(m) * n; }
  char getLetter(int index) const { return static_cast<char>(options[index]); }

  /// The order of a matrix that has to be square.
  int getOrder() const {
    if (m != n)
      hlo_failf("%s needs a square matrix, not %dx%d", name, m, n);
    return n;
  }

  /// Calls the LAPACKE function of this routine, and returns its `info`.
  template <typename... Args>
  int call(Args... args) const {
    return reinterpret_cast<int (*)(int, Args...)>(routine)(kColumnMajor,
                                                            args...);
  }

  /// Returns the element count of a workspace, if LAPACK can index it. It is a
  /// double so that no formula overflows.
  int checkWorkspace(double size) const {
    if (size > INT32_MAX)
      hlo_failf("a %dx%d matrix is too large for %s: it needs a workspace of "
                "%.0f elements, and LAPACK's 32-bit integers allow %d",
                m, n, name, size, INT32_MAX);
    return std::max(size, 1.0);
  }

  /// Calls with `before`, a workspace of the size that the routine asks for,
  /// that size, and `after`. LAPACKE's own wrappers trust the size, but it may
  /// have been rounded down to a float, or have overflowed. `minimum` must
  /// suffice.
  template <typename... Before, typename... After>
  int callWithWorkspace(int minimum, std::tuple<Before...> before,
                        std::tuple<After...> after = {}) const {
    auto callWith = [&](T *workspace, int size) {
      return std::apply(
          [&](auto... args) { return call(args...); },
          std::tuple_cat(before, std::tuple(workspace, size), after));
    };
    T optimal = 0;
    if (int info = callWith(&optimal, -1))
      return info;
    int size = std::clamp<double>(std::real(optimal) * (1 + 0x1p-22), minimum,
                                  INT32_MAX);
    return callWith(Scratch<T>(size).data, size);
  }

  /// For the targets with no `info` result.
  void poisonIf(bool hasFailed, int index) const {
    if (hasFailed)
      std::fill_n(get(index, 0), getSize(index), T(NAN));
  }

  const char *name;
  /// Null if the matrices are for `SmallMatrices`.
  void *routine;
  std::span<Buffer<void> *const> buffers;
  std::span<const int64_t> sizes;
  std::array<int64_t, 4> options;
  int64_t position;
  /// The rows and columns of the main matrix, and the same but at least 1.
  int m, n, ldm = std::max(m, 1), ldn = std::max(n, 1);
  int k = std::min(m, n);
};
} // namespace hlo_runtime

#endif // HLO_RUNTIME_LIBRARY_LAPACKCALL_H
