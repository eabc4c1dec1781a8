// JAX's lapack_*_ffi custom calls, on batches of column-major matrices. The
// buffers come in the custom call's order: its operands, then its results.

#include "runtime/Guard.h"
#include "runtime/library/BatchedMatrices.h"
#include "runtime/library/Support.h"

#include <atomic>
#include <cstring>

using namespace hlo_runtime;

namespace {
constexpr const char *kLibrary = "liblapacke.so.3";
/// The `info` of a matrix that is not given to LAPACK.
constexpr int kBadMatrix = -1;

template <typename T>
bool hasNan(const T *elements, int64_t count) {
  int found = 0;
  for (int64_t i = 0; i < count; ++i)
    found |= std::isunordered(std::real(elements[i]), std::imag(elements[i]));
  return found;
}

template <typename T>
bool hasNanInTriangle(char triangle, int64_t n, const T *a) {
  for (int64_t j = 0; j < n; ++j)
    if (triangle == 'U' ? hasNan(a + j * n, j + 1)
                        : hasNan(a + j * n + j, n - j))
      return true;
  return false;
}

/// The eigenvalue and singular value routines end the process when they try to
/// scale an infinite matrix.
template <typename T>
bool isFinite(const T *elements, int64_t count) {
  return std::all_of(elements, elements + count, [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  });
}

/// Bounds how many of `count` reflectors LAPACK applies at once. It computes
/// its workspace as a multiple of that.
double getMaxBlockSize(int count) { return std::clamp(count, 1, 64); }

/// The argument for a real workspace, which only complex routines have.
template <typename T>
struct RealWorkspace : Scratch<Real<T>> {
  explicit RealWorkspace(int64_t size)
      : Scratch<Real<T>>(kIsComplex<T> ? size : 0) {}

  template <typename... Extra>
  auto getArguments(Extra... extra) const {
    if constexpr (kIsComplex<T>)
      return std::tuple(this->data, extra...);
    else
      return std::tuple();
  }
};

template <typename T>
void getrf(const LapackCall<T> &p) {
  int *pivots = p.template get<int>(2, p.k);
  std::fill_n(pivots, p.k, 1);
  T *a = p.copy(0, 1, p.getArea());
  p.getInfo() = hasNan(a, p.getArea()) ? kBadMatrix
                : p.routine ? p.call(p.m, p.n, a, p.ldm, pivots)
                            : SmallMatrices<T>::factorLu(p.m, p.n, a, pivots);
}

template <typename T>
void potrf(const LapackCall<T> &p) {
  int n = p.getOrder();
  char triangle = p.getLetter(0);
  T *a = p.copy(0, 1, p.getArea());
  p.getInfo() = hasNanInTriangle(triangle, n, a) ? kBadMatrix
                : p.routine
                    ? p.call(triangle, n, a, p.ldm)
                    : SmallMatrices<T>::factorCholesky(triangle == 'U', n, a);
}

template <typename T>
void geqrf(const LapackCall<T> &p) {
  int minimum = p.checkWorkspace(p.n * getMaxBlockSize(p.k));
  T *a = p.copy(0, 1, p.getArea()), *tau = p.get(2, p.k);
  bool hasFailed = hasNan(a, p.getArea());
  if (!hasFailed && p.routine)
    hasFailed =
        p.callWithWorkspace(minimum, std::tuple(p.m, p.n, a, p.ldm, tau));
  else if (!hasFailed)
    SmallMatrices<T>::factorQr(p.m, p.n, a, tau);
  p.poisonIf(hasFailed, 1);
  p.poisonIf(hasFailed, 2);
}

template <typename T>
void geqp3(const LapackCall<T> &p) {
  int minimum = p.checkWorkspace((p.n + 1.0) * (2 + getMaxBlockSize(p.k)));
  T *a = p.copy(0, 2, p.getArea());
  int *pivots = p.template copy<int>(1, 3, p.n);
  RealWorkspace<T> reals(2 * int64_t(p.n));
  bool hasFailed =
      hasNan(a, p.getArea()) ||
      p.callWithWorkspace(minimum,
                          std::tuple(p.m, p.n, a, p.ldm, pivots, p.get(4, p.k)),
                          reals.getArguments());
  p.poisonIf(hasFailed, 2);
  p.poisonIf(hasFailed, 4);
}

/// The number of Householder reflectors in buffer 1.
template <typename T>
int countReflectors(const LapackCall<T> &p, int most) {
  if (p.getSize(1) > most)
    hlo_failf("%s takes at most %d reflectors here, not %ld", p.name, most,
              p.getSize(1));
  return p.getSize(1);
}

template <typename T>
void orgqr(const LapackCall<T> &p) {
  if (p.n > p.m)
    hlo_failf("%s cannot make a %dx%d matrix, which is wide", p.name, p.m, p.n);
  int k = countReflectors(p, p.n);
  int minimum = p.checkWorkspace(p.n * getMaxBlockSize(k));
  T *a = p.copy(0, 2, p.getArea()), *tau = p.get(1, k);
  bool hasFailed = hasNan(a, p.getArea()) || hasNan(tau, k);
  if (!hasFailed && p.routine)
    hasFailed =
        p.callWithWorkspace(minimum, std::tuple(p.m, p.n, k, a, p.ldm, tau));
  else if (!hasFailed)
    SmallMatrices<T>::generateQ(p.m, p.n, k, a, tau);
  p.poisonIf(hasFailed, 2);
}

template <typename T>
void ormqr(const LapackCall<T> &p) {
  bool isLeft = p.options[0];
  char transpose = !p.options[1] ? 'N' : kIsComplex<T> ? 'C' : 'T';
  int order = isLeft ? p.m : p.n, k = countReflectors(p, order);
  int minimum = p.checkWorkspace((isLeft ? p.n : p.m) * getMaxBlockSize(k));
  // LAPACK writes to the reflectors for a moment, and an operand is read-only.
  int64_t size = int64_t(order) * k;
  Scratch<T> reflectors(size);
  std::copy_n(p.get(0, size), size, reflectors.data);
  T *tau = p.get(1, k), *c = p.copy(2, 3, p.getArea());
  std::tuple arguments(isLeft ? 'L' : 'R', transpose, p.m, p.n, k,
                       reflectors.data, std::max(order, 1), tau, c, p.ldm);
  p.poisonIf(hasNan(reflectors.data, size) || hasNan(tau, k) ||
                 hasNan(c, p.getArea()) ||
                 p.callWithWorkspace(minimum, arguments),
             3);
}

template <typename T>
void trsm(const LapackCall<T> &p) {
  int order = p.getLetter(0) == 'L' ? p.m : p.n;
  T *a = p.get(0, int64_t(order) * order), *b = p.copy(1, 2, p.getArea());
  if (!p.routine)
    return SmallMatrices<T>::solveTriangular(p.getLetter(0), p.getLetter(1),
                                             p.getLetter(2), p.getLetter(3),
                                             p.m, p.n, a, b);
  // The enumerations of CBLAS.
  int side = p.getLetter(0) == 'L' ? 141 : 142;
  int triangle = p.getLetter(1) == 'U' ? 121 : 122;
  int transpose = p.getLetter(2) == 'N'   ? 111
                  : p.getLetter(2) == 'T' ? 112
                                          : 113;
  int diagonal = p.getLetter(3) == 'N' ? 131 : 132;
  auto solve = [&](auto... args) {
    reinterpret_cast<void (*)(decltype(args)...)>(p.routine)(args...);
  };
  T one = 1;
  auto alpha = [&] {
    if constexpr (kIsComplex<T>)
      return &one;
    else
      return one;
  }();
  solve(kColumnMajor, side, triangle, transpose, diagonal, p.m, p.n, alpha, a,
        std::max(order, 1), b, p.ldm);
}

template <typename T>
void gtsv(const LapackCall<T> &p) {
  // JAX pads the lower diagonal at its start.
  p.getInfo() = p.call(p.m, p.n, p.copy(0, 4, p.m) + 1, p.copy(1, 5, p.m),
                       p.copy(2, 6, p.m), p.copy(3, 7, p.getArea()), p.ldm);
}

template <typename T>
void svd(const LapackCall<T> &p, int minimum, auto modes, auto workspaces) {
  char mode = p.getLetter(0);
  int64_t columns = mode == 'A' ? p.m : mode == 'S' ? p.k : 0;
  int rows = mode == 'A' ? p.n : mode == 'S' ? p.k : 0;
  T *a = p.copy(0, 1, p.getArea());
  std::tuple arguments(p.m, p.n, a, p.ldm, p.template get<Real<T>>(2, p.k),
                       p.get(3, columns * p.m), p.ldm,
                       p.get(4, int64_t(rows) * p.n), std::max(rows, 1));
  p.getInfo() = isFinite(a, p.getArea())
                    ? p.callWithWorkspace(
                          minimum, std::tuple_cat(modes, arguments), workspaces)
                    : kBadMatrix;
}

template <typename T>
void gesdd(const LapackCall<T> &p) {
  double k = p.k, longer = std::max(p.m, p.n);
  double square = p.getLetter(0) == 'N' ? 0 : k * k;
  int minimum = p.checkWorkspace((kIsComplex<T> ? 1 : 4) * square + 10 * k +
                                 (p.getLetter(0) == 'A' ? longer : 0));
  // A matrix that is twice as long as wide is first reduced to a square one.
  RealWorkspace<T> reals(kIsComplex<T> ? p.checkWorkspace(6 * square + 7 * k)
                                       : 0);
  Scratch<int> integers(8 * int64_t(p.k));
  svd(p, minimum, std::tuple(p.getLetter(0)),
      std::tuple_cat(reals.getArguments(), std::tuple(integers.data)));
}

template <typename T>
void gesvd(const LapackCall<T> &p) {
  double k = p.k, longer = std::max(p.m, p.n);
  // It compares the workspace with this size, even if it can do with less.
  if (p.getLetter(0) != 'N')
    p.checkWorkspace((k + longer) * (k + 3 + getMaxBlockSize(p.k)));
  int minimum = p.checkWorkspace(5 * k + longer);
  RealWorkspace<T> reals(5 * int64_t(p.k));
  svd(p, minimum, std::tuple(p.getLetter(0), p.getLetter(0)),
      reals.getArguments());
}

template <typename T>
auto *loadSteqr() {
  using Steqr = typename SmallMatrices<T>::Steqr;
  static std::atomic<Steqr *> steqr;
  if (!steqr) {
    char symbol[] = "LAPACKE_?steqr_work";
    *std::strchr(symbol, '?') =
        (kIsComplex<T> ? "cz" : "sd")[sizeof(Real<T>) == 8];
    steqr = loadFunction<Steqr>(kLibrary, "liblapacke", symbol);
  }
  return steqr.load();
}

template <typename T>
void syevd(const LapackCall<T> &p) {
  int64_t n = p.getOrder();
  bool hasVectors = p.getLetter(0) == 'V';
  double square = hasVectors ? double(n) * n : 0;
  int realCount = p.checkWorkspace(1 + 6 * n + 2 * square);
  int minimum = kIsComplex<T> ? p.checkWorkspace(2 * n + square) : realCount;
  int integerCount = 3 + 5 * n;
  T *a = p.copy(0, 1, p.getArea());
  // The other triangle may hold anything.
  for (int64_t j = 0; j < n; ++j)
    for (int64_t i = 0; i < j; ++i)
      a[p.getLetter(1) == 'L' ? j * n + i : i * n + j] = 0;
  auto *values = p.template get<Real<T>>(2, n);
  if (!isFinite(a, p.getArea())) {
    p.getInfo() = kBadMatrix;
  } else if (!p.routine) {
    p.getInfo() = SmallMatrices<T>::computeEigenpairs(
        hasVectors, p.getLetter(1) == 'U', n, a, values, loadSteqr<T>());
  } else {
    RealWorkspace<T> reals(realCount);
    Scratch<int> integers(integerCount);
    p.getInfo() = p.callWithWorkspace(
        minimum,
        std::tuple(p.getLetter(0), p.getLetter(1), p.n, a, p.ldm, values),
        std::tuple_cat(reals.getArguments(realCount),
                       std::tuple(integers.data, integerCount)));
  }
}

/// A real routine stores a conjugate pair of eigenvectors as two columns: their
/// real part and the imaginary part of the first.
template <typename T>
void unpackEigenvectors(int64_t n, const T *imaginaryValues, const T *packed,
                        std::complex<T> *vectors) {
  for (int64_t j = 0; j < n; ++j) {
    bool isPair = imaginaryValues[j] != 0 && j + 1 < n;
    for (int64_t i = j * n; i < (j + 1) * n; ++i) {
      vectors[i] = {packed[i], isPair ? packed[i + n] : 0};
      if (isPair)
        vectors[i + n] = std::conj(vectors[i]);
    }
    j += isPair;
  }
}

template <typename T>
void geev(const LapackCall<T> &p) {
  int n = p.getOrder();
  int64_t area = p.getArea();
  Scratch<T> scratch((kIsComplex<T> ? 1 : 3) * area);
  T *a = scratch.data;
  std::copy_n(p.get(0, area), area, a);
  RealWorkspace<T> reals(2 * int64_t(n));
  auto solve = [&](auto... results) {
    std::tuple arguments(p.getLetter(0), p.getLetter(1), n, a, p.ldn,
                         results...);
    return isFinite(a, area)
               ? p.callWithWorkspace(p.checkWorkspace(4.0 * n), arguments,
                                     reals.getArguments())
               : kBadMatrix;
  };
  if constexpr (kIsComplex<T>) {
    p.getInfo() =
        solve(p.get(1, n), p.get(2, area), p.ldn, p.get(3, area), p.ldn);
  } else {
    p.getInfo() =
        solve(p.get(1, n), p.get(2, n), a + area, p.ldn, a + 2 * area, p.ldn);
    for (int side : {0, 1})
      if (p.getInfo() == 0 && p.getLetter(side) == 'V')
        unpackEigenvectors(n, p.get(2, n), a + (1 + side) * area,
                           p.template get<std::complex<T>>(3 + side, area));
  }
}

template <typename T>
void gees(const LapackCall<T> &p) {
  int n = p.getOrder();
  T *a = p.copy(0, 1, p.getArea());
  int *selected = p.template get<int>(p.buffers.size() - 2, 1);
  *selected = 0;
  RealWorkspace<T> reals(n);
  // For the two arguments that only sorting uses.
  void *unused = nullptr;
  auto factor = [&](auto... values) {
    std::tuple arguments(p.getLetter(0), p.getLetter(1), unused, n, a, p.ldn,
                         selected, values..., p.get(2, p.getArea()), p.ldn);
    auto workspaces = std::tuple_cat(reals.getArguments(), std::tuple(unused));
    return isFinite(a, p.getArea())
               ? p.callWithWorkspace(p.checkWorkspace(3.0 * n), arguments,
                                     workspaces)
               : kBadMatrix;
  };
  if constexpr (kIsComplex<T>)
    p.getInfo() = factor(p.get(3, n));
  else
    p.getInfo() = factor(p.get(3, n), p.get(4, n));
}

template <typename T>
void gehrd(const LapackCall<T> &p) {
  int n = p.getOrder();
  int64_t low = p.options[0], high = p.options[1];
  if (low < 1 || low > p.ldn || high < std::min<int64_t>(low, n) || high > n)
    hlo_failf("%s needs 1 <= low <= high <= %d, not %ld and %ld", p.name, n,
              low, high);
  T *a = p.copy(0, 1, p.getArea());
  std::tuple arguments(n, int(low), int(high), a, p.ldn, p.get(2, n - 1));
  p.getInfo() = hasNan(a, p.getArea()) ? kBadMatrix
                                       : p.callWithWorkspace(p.ldn, arguments);
}

template <typename T>
void sytrd(const LapackCall<T> &p) {
  int n = p.getOrder();
  T *a = p.copy(0, 1, p.getArea());
  std::tuple arguments(p.getLetter(0), n, a, p.ldn,
                       p.template get<Real<T>>(2, n),
                       p.template get<Real<T>>(3, n - 1), p.get(4, n - 1));
  p.getInfo() = hasNanInTriangle(p.getLetter(0), n, a)
                    ? kBadMatrix
                    : p.callWithWorkspace(1, arguments);
}

/// Prepares the loaded library on first use. Returns whether it reports being
/// thread-safe, as only a threaded build of OpenBLAS does. The serial one hands
/// the same buffer to two threads.
bool initializeLibrary() {
  constexpr int kUnknown = -1;
  static std::atomic<int> threadingModel = kUnknown;
  if (threadingModel == kUnknown) {
    void *query = findSymbol(kLibrary, "openblas_get_parallel");
    lockLapackEarlyInFork();
    threadingModel = query ? reinterpret_cast<int (*)()>(query)() : 0;
  }
  return threadingModel != 0;
}

/// One batch at a time uses the library, and none during `fork`. A waiter holds
/// the queue's mutex, so that a thread that calls in a loop cannot starve it.
class LibraryLock {
public:
  LibraryLock() {
    std::lock_guard queue(getMutex(LockId::LapackQueue));
    lock = std::unique_lock(getMutex(LockId::Lapack));
  }

private:
  std::unique_lock<std::mutex> lock;
};

enum class RoutineKind {
  /// Always calls the library, which may have state.
  General,
  /// Uses `SmallMatrices` where they fit.
  HasSmallForm,
  /// The library's routine calls no BLAS, and so has no state.
  Stateless
};

struct Routine {
  const char *name, *symbol;
  RoutineKind kind;
  std::atomic<void *> address = nullptr;
};

/// Solves the small problems from that of `call` up to `end` a vector at a
/// time, if `solve` has such a form. It stops before the last few.
template <typename T>
void solveInLanes(void (*solve)(const LapackCall<T> &), LapackCall<T> &call,
                  int64_t end) {
  using Batched = BatchedMatrices<T>;
  auto *solveLanes = solve == getrf<T>   ? Batched::getrf
                     : solve == potrf<T> ? Batched::potrf
                     : solve == trsm<T>  ? Batched::trsm
                                         : nullptr;
  while (solveLanes && end - call.position >= Batched::kLaneCount) {
    unsigned skippedLanes = solveLanes(call);
    for (int lane = 0; lane < Batched::kLaneCount; ++lane, ++call.position)
      if (skippedLanes >> lane & 1)
        solve(call);
  }
}

template <typename T, size_t BufferCount>
void solveBatch(void (*solve)(const LapackCall<T> &), Routine &routine,
                int64_t batch, int64_t m, int64_t n,
                std::array<int64_t, 4> options,
                std::array<Buffer<void> *, BufferCount> buffers) {
  if (std::max(m, n) > INT32_MAX)
    hlo_failf("a %ldx%ld matrix is too large for %s", m, n, routine.name);
  if (batch == 0)
    return;
  bool isSmall = routine.kind == RoutineKind::HasSmallForm &&
                 std::max(m, n) <= SmallMatrices<T>::kMaxSize;
  if (!isSmall && !routine.address)
    routine.address = loadFunction(kLibrary, "liblapacke", routine.symbol);
  std::array<int64_t, BufferCount> sizes;
  std::ranges::transform(buffers, sizes.begin(),
                         [&](auto *buffer) { return buffer->size / batch; });

  // Threads take whole groups, so no problem's bits depend on their number.
  int64_t groupSize =
      isSmall && batch > 2 * BatchedMatrices<Real<T>>::kLaneCount
          ? BatchedMatrices<Real<T>>::kLaneCount
          : 1;
  int64_t groupCount = (batch + groupSize - 1) / groupSize;
  auto solveRange = [&](int64_t firstGroup, int64_t endGroup) {
    int64_t begin = firstGroup * groupSize;
    int64_t end = std::min(endGroup * groupSize, batch);
    LapackCall<T> lapackCall = {
        routine.name, isSmall ? nullptr : routine.address.load(),
        buffers,      sizes,
        options,      begin,
        int(m),       int(n)};
    if constexpr (!kIsComplex<T>)
      if (groupSize > 1)
        solveInLanes(solve, lapackCall, end);
    for (; lapackCall.position < end; ++lapackCall.position)
      solve(lapackCall);
  };
  auto task = [](void *range, int64_t begin, int64_t end) {
    (*static_cast<decltype(solveRange) *>(range))(begin, end);
  };
  int64_t cost = batch * m * n * std::min(m, n);
  if (isSmall || routine.kind == RoutineKind::Stateless)
    return runTasks(task, &solveRange, groupCount, cost);
  bool isThreadSafe = initializeLibrary();
  runInScope<LibraryLock>([&] {
    if (isThreadSafe)
      runTasks(task, &solveRange, batch, cost);
    else
      solveRange(0, batch);
  });
}
} // namespace

#define BUFFERS_3(TYPE) TYPE b0, TYPE b1, TYPE b2
#define BUFFERS_4(TYPE) BUFFERS_3(TYPE), TYPE b3
#define BUFFERS_5(TYPE) BUFFERS_4(TYPE), TYPE b4
#define BUFFERS_6(TYPE) BUFFERS_5(TYPE), TYPE b5
#define BUFFERS_7(TYPE) BUFFERS_6(TYPE), TYPE b6
#define BUFFERS_9(TYPE) BUFFERS_7(TYPE), TYPE b7, TYPE b8

#define DEFINE(SYMBOL, KIND, NAME, SOLVE, COUNT)                               \
  extern "C" void _mlir_ciface_hlo_lapack_##NAME##_ffi(                        \
      int64_t batch, int64_t m, int64_t n, int64_t o0, int64_t o1, int64_t o2, \
      int64_t o3, BUFFERS_##COUNT(Buffer<void> *)) {                           \
    static constinit Routine routine = {#NAME, SYMBOL(NAME),                   \
                                        RoutineKind::KIND};                    \
    solveBatch(SOLVE, routine, batch, m, n, {o0, o1, o2, o3},                  \
               std::array{BUFFERS_##COUNT()});                                 \
  }

#define DEFINE_ALL(SYMBOL, KIND, REAL, REAL_COUNT, COMPLEX, COMPLEX_COUNT)     \
  DEFINE(SYMBOL, KIND, s##REAL, REAL<float>, REAL_COUNT)                       \
  DEFINE(SYMBOL, KIND, d##REAL, REAL<double>, REAL_COUNT)                      \
  DEFINE(SYMBOL, KIND, c##COMPLEX, REAL<std::complex<float>>, COMPLEX_COUNT)   \
  DEFINE(SYMBOL, KIND, z##COMPLEX, REAL<std::complex<double>>, COMPLEX_COUNT)

#define CBLAS(NAME) "cblas_" #NAME
#define LAPACKE(NAME) "LAPACKE_" #NAME
// These neither allocate a workspace nor look for NaN.
#define LAPACKE_WORK(NAME) "LAPACKE_" #NAME "_work"

DEFINE_ALL(LAPACKE_WORK, General, gees, 7, gees, 6)
DEFINE_ALL(LAPACKE_WORK, General, geev, 6, geev, 5)
DEFINE_ALL(LAPACKE_WORK, General, gehrd, 4, gehrd, 4)
DEFINE_ALL(LAPACKE_WORK, General, geqp3, 5, geqp3, 5)
DEFINE_ALL(LAPACKE_WORK, HasSmallForm, geqrf, 3, geqrf, 3)
DEFINE_ALL(LAPACKE_WORK, General, gesdd, 6, gesdd, 6)
DEFINE_ALL(LAPACKE_WORK, General, gesvd, 6, gesvd, 6)
DEFINE_ALL(LAPACKE_WORK, HasSmallForm, getrf, 4, getrf, 4)
DEFINE_ALL(LAPACKE, Stateless, gtsv, 9, gtsv, 9)
DEFINE_ALL(LAPACKE_WORK, HasSmallForm, orgqr, 3, ungqr, 3)
DEFINE_ALL(LAPACKE_WORK, General, ormqr, 4, unmqr, 4)
DEFINE_ALL(LAPACKE_WORK, HasSmallForm, potrf, 3, potrf, 3)
DEFINE_ALL(LAPACKE_WORK, HasSmallForm, syevd, 4, heevd, 4)
DEFINE_ALL(LAPACKE_WORK, General, sytrd, 6, hetrd, 6)
DEFINE_ALL(CBLAS, HasSmallForm, trsm, 3, trsm, 3)
