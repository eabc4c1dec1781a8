#include "runtime/library/BatchedMatrices.h"

#include "runtime/library/Support.h"

using namespace hlo_runtime;

namespace {
template <typename T>
struct LaneGroup {
  static constexpr int kLaneCount = BatchedMatrices<T>::kLaneCount;
  static constexpr int kMaxSize = SmallMatrices<T>::kMaxSize;
  // GCC drops the attribute from an alias declaration of a dependent type.
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Vector __attribute__((vector_size(kLaneCount * sizeof(T))));
  using Mask = decltype(Vector() < Vector());

  /// The matrices of one buffer, from the group's first problem on.
  struct Matrices {
    HLO_INLINE void load(int row, int column, Vector &vector) const {
      const T *element = data + row * rowStride + column * columnStride;
      [&]<int... Lanes> [[gnu::always_inline]] (
          std::integer_sequence<int, Lanes...>) {
        vector = Vector{element[Lanes * problemStride]...};
      }(std::make_integer_sequence<int, kLaneCount>());
    }
    HLO_INLINE void loadAll(int m, int n, Vector *vectors) const {
      for (int column = 0; column < n; ++column)
        for (int row = 0; row < m; ++row)
          load(row, column, vectors[column * m + row]);
    }
    HLO_INLINE void storeLane(int lane, int m, int n,
                              const Vector *vectors) const {
      T *matrix = data + lane * problemStride;
      for (int column = 0; column < n; ++column)
        for (int row = 0; row < m; ++row)
          matrix[row * rowStride + column * columnStride] =
              vectors[column * m + row][lane];
    }

    T *data;
    int64_t problemStride, rowStride, columnStride;
  };

  /// Buffer `index`, of m by n matrices, or their transposes.
  Matrices view(int index, int m, int n, bool isTransposed = false) const {
    return {first.get(index, m * n), first.getSize(index), isTransposed ? m : 1,
            isTransposed ? 1 : m};
  }

  /// Calls `store` with each problem that has not failed, and its lane.
  HLO_INLINE void finish(const Mask &hasFailed, auto store) {
    LapackCall<T> problem = first;
    for (int lane = 0; lane < kLaneCount; ++lane, ++problem.position) {
      if (hasFailed[lane]) {
        skippedLanes |= 1U << lane;
      } else {
        problem.getInfo() = 0;
        store(problem, lane);
      }
    }
  }

  HLO_INLINE void factorLu() {
    int m = first.m, n = first.n;
    Vector a[kMaxSize * kMaxSize];
    view(0, m, n).loadAll(m, n, a);
    Mask hasFailed = {}, pivots[kMaxSize];
    for (int i = 0; i < m * n; ++i)
      hasFailed |= a[i] != a[i]; // NOLINT(misc-redundant-expression)
    for (int j = 0; j < first.k; ++j) {
      Vector *column = a + j * m, largest = {};
      Mask pivot = Mask() + j;
      for (int i = j; i < m; ++i) {
        Vector magnitude = column[i] < 0 ? -column[i] : column[i];
        pivot = magnitude > largest ? Mask() + i : pivot;
        largest = magnitude > largest ? magnitude : largest;
      }
      pivots[j] = pivot + 1;
      hasFailed |= largest == 0;
      for (int i = j + 1; i < m; ++i) {
        Mask swaps = pivot == i;
        for (Vector *each = a; each != a + m * n; each += m) {
          // Selects would become masked stores, which are slow on AMD's cores.
          Mask difference = (Mask(each[j]) ^ Mask(each[i])) & swaps;
          each[j] = Vector(Mask(each[j]) ^ difference);
          each[i] = Vector(Mask(each[i]) ^ difference);
        }
      }
      for (int i = j + 1; i < m; ++i) {
        Vector factor = column[i] /= column[j];
        for (Vector *each = column + m; each < a + m * n; each += m)
          each[i] -= factor * each[j];
      }
    }
    Matrices result = view(1, m, n);
    finish(hasFailed, [&](const LapackCall<T> &problem, int lane) {
      result.storeLane(lane, m, n, a);
      int *rows = problem.template get<int>(2, first.k);
      for (int j = 0; j < first.k; ++j)
        rows[j] = pivots[j][lane];
    });
  }

  HLO_INLINE void factorCholesky() {
    int n = first.getOrder();
    bool isUpper = first.getLetter(0) == 'U';
    Vector a[kMaxSize * kMaxSize];
    view(0, n, n, isUpper).loadAll(n, n, a);
    Mask hasFailed = {};
    for (int j = 0; j < n; ++j) {
      Vector *column = a + j * n;
      for (const Vector *earlier = a; earlier != column; earlier += n)
        for (int i = j; i < n; ++i)
          column[i] -= earlier[i] * earlier[j];
      hasFailed |= ~(column[j] > 0);
      for (int lane = 0; lane < kLaneCount; ++lane)
        column[j][lane] = std::sqrt(std::abs(column[j][lane]));
      for (int i = j + 1; i < n; ++i)
        column[i] /= column[j];
    }
    Matrices result = view(1, n, n, isUpper);
    finish(hasFailed, [&](const LapackCall<T> &, int lane) {
      result.storeLane(lane, n, n, a);
    });
  }

  HLO_INLINE void solveTriangular() {
    // X op(A) = B is solved a column at a time. op(A) X = B is its transpose.
    bool isLeft = first.getLetter(0) == 'L';
    bool isTransposed = isLeft == (first.getLetter(2) == 'N');
    bool isForward = (first.getLetter(1) == 'U') != isTransposed;
    int order = isLeft ? first.m : first.n, length = isLeft ? first.n : first.m;
    Matrices a = view(0, order, order, isTransposed);
    Vector x[kMaxSize * kMaxSize], coefficient;
    view(1, first.m, first.n, isLeft).loadAll(length, order, x);
    for (int step = 0; step < order; ++step) {
      int j = isForward ? step : order - 1 - step;
      Vector *solved = x + j * length;
      if (first.getLetter(3) == 'N') {
        a.load(j, j, coefficient);
        for (int i = 0; i < length; ++i)
          solved[i] /= coefficient;
      }
      for (int k = isForward ? j + 1 : 0; k < (isForward ? order : j); ++k) {
        a.load(j, k, coefficient);
        for (int i = 0; i < length; ++i)
          x[k * length + i] -= solved[i] * coefficient;
      }
    }
    Matrices result = view(2, first.m, first.n, isLeft);
    for (int lane = 0; lane < kLaneCount; ++lane)
      result.storeLane(lane, length, order, x);
  }

  enum class Kind : uint8_t { Lu, Cholesky, Triangular };

  template <Kind RoutineKind>
  HLO_INLINE static void runTask(void *context, int64_t, int64_t) {
    auto &group = *static_cast<LaneGroup *>(context);
    if constexpr (RoutineKind == Kind::Lu)
      group.factorLu();
    else if constexpr (RoutineKind == Kind::Cholesky)
      group.factorCholesky();
    else
      group.solveTriangular();
  }

  template <Kind RoutineKind>
  static unsigned run(const LapackCall<T> &first) {
    LaneGroup group{first};
    withBestVectors<runTask<RoutineKind>>(&group, 0, 1);
    return group.skippedLanes;
  }

  const LapackCall<T> &first;
  unsigned skippedLanes = 0;
};
} // namespace

template <typename T>
unsigned BatchedMatrices<T>::getrf(const LapackCall<T> &first) {
  return LaneGroup<T>::template run<LaneGroup<T>::Kind::Lu>(first);
}

template <typename T>
unsigned BatchedMatrices<T>::potrf(const LapackCall<T> &first) {
  return LaneGroup<T>::template run<LaneGroup<T>::Kind::Cholesky>(first);
}

template <typename T>
unsigned BatchedMatrices<T>::trsm(const LapackCall<T> &first) {
  return LaneGroup<T>::template run<LaneGroup<T>::Kind::Triangular>(first);
}

template struct hlo_runtime::BatchedMatrices<float>;
template struct hlo_runtime::BatchedMatrices<double>;
