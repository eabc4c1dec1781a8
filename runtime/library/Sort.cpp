// Stable argsort and top-k of rows, by key. Each key is packed with its
// position into one integer, which makes all items distinct.

#include "runtime/library/Buffer.h"
#include "runtime/library/Support.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <hwy/contrib/sort/vqsort.h>

using namespace hlo_runtime;

namespace {
/// Up to here, comparing all pairs beats the start-up of vqsort.
constexpr int64_t kShortRow = 48;
/// The shortest block whose minimum is worth finding.
constexpr int64_t kShortestBlock = 16;

// The key by which an element sorts: integers ascend, and floats descend in
// their total order.
int32_t getKey(int32_t element) { return element; }
int64_t getKey(int64_t element) { return element; }
int32_t getKey(float element) {
  auto bits = std::bit_cast<int32_t>(element);
  return ~(bits ^ (bits >> 31 & INT32_MAX));
}

int64_t pack(int32_t key, int64_t position) {
  return int64_t(key) << 32 | position;
}
hwy::uint128_t pack(int64_t key, int64_t position) {
  return {uint64_t(position), uint64_t(key ^ INT64_MIN)};
}
int32_t getPosition(int64_t item) { return int32_t(item); }
int32_t getPosition(hwy::uint128_t item) { return int32_t(item.lo); }

template <typename T>
using ItemOf = decltype(pack(getKey(T()), 0));

/// hwy::Sorter, through its symbols. Loading Highway takes milliseconds.
class Sorter {
public:
  Sorter() { load<void(Sorter *)>("_ZN3hwy6SorterC1Ev")(this); }
  Sorter(const Sorter &) = delete;
  Sorter &operator=(const Sorter &) = delete;
  ~Sorter() { release(this); }

  void sort(int64_t *items, size_t count) { sortI64(this, items, count, {}); }
  void sort(hwy::uint128_t *items, size_t count) {
    sortU128(this, items, count, {});
  }

private:
  template <typename Function>
  static Function *load(const char *symbol) {
    return loadFunction<Function>("libhwy_contrib.so.1", "libhwy1", symbol);
  }
  template <typename Item>
  using Sort = void(Sorter *, Item *, size_t, hwy::SortAscending);

  [[maybe_unused]] alignas(hwy::Sorter) char state[sizeof(hwy::Sorter)] = {};
  void (*release)(Sorter *) = load<void(Sorter *)>("_ZN3hwy6Sorter6DeleteEv");
  Sort<int64_t> *sortI64 =
      load<Sort<int64_t>>("_ZNK3hwy6SorterclEPlmNS_13SortAscendingE");
  Sort<hwy::uint128_t> *sortU128 = load<Sort<hwy::uint128_t>>(
      "_ZNK3hwy6SorterclEPNS_9uint128_tEmNS_13SortAscendingE");
};

Sorter &getSorter() {
  static thread_local Sorter sorter;
  return sorter;
}

template <typename Item>
HLO_INLINE void sortItems(Item *items, int64_t count) {
  if (count > kShortRow)
    return getSorter().sort(items, count);
  Item sorted[kShortRow];
  for (int64_t i = 0; i < count; ++i) {
    int64_t rank = 0;
    for (int64_t j = 0; j < count; ++j)
      rank += items[j] < items[i];
    sorted[rank] = items[i];
  }
  std::copy_n(sorted, count, items);
}

/// Packs a superset of the row's first `expected` elements, and returns how
/// many. They all lie in the `expected` blocks with the lowest minima, and none
/// is above the last of those minima.
template <typename T>
HLO_INLINE int64_t packCandidates(const T *row, int64_t length,
                                  int64_t expected, int64_t blockSize,
                                  ItemOf<T> *blocks, ItemOf<T> *items) {
  auto getEnd = [=](int64_t begin) {
    return std::min(begin + blockSize, length);
  };
  auto findMinimum = [=](int64_t begin) __attribute__((always_inline)) {
    auto minimum = getKey(row[begin]);
    for (int64_t i = begin, end = getEnd(begin); i < end; ++i)
      minimum = std::min(minimum, getKey(row[i]));
    return minimum;
  };
  int64_t blockCount = 0;
  for (int64_t begin = 0; begin < length; begin += blockSize)
    blocks[blockCount++] = pack(findMinimum(begin), begin);
  sortItems(blocks, blockCount);

  auto threshold = findMinimum(getPosition(blocks[expected - 1]));
  int64_t count = 0;
  for (int64_t block = 0; block < expected; ++block) {
    int64_t begin = getPosition(blocks[block]);
    for (int64_t i = begin, end = getEnd(begin); i < end; ++i)
      if (getKey(row[i]) <= threshold) [[unlikely]]
        items[count++] = pack(getKey(row[i]), i);
  }
  return count;
}

template <typename T>
struct Job {
  const T *elements;
  int32_t *positions;
  int64_t length, expected;
};

template <typename T>
HLO_INLINE void sortRows(void *context, int64_t begin, int64_t end) {
  auto [elements, positions, length, expected] =
      *static_cast<Job<T> *>(context);
  // Balances sorting the blocks' minima against searching the chosen blocks.
  int64_t blockSize = std::bit_floor(
      uint64_t(4 * std::sqrt(double(length) / double(expected))));
  bool filters = blockSize >= kShortestBlock;
  int64_t candidates = filters ? expected * blockSize : length;
  Scratch<ItemOf<T>> scratch(candidates +
                             (filters ? length / blockSize + 1 : 0));
  ItemOf<T> *items = scratch.data;

  for (int64_t r = begin; r < end; ++r) {
    const T *row = elements + r * length;
    int64_t count = length;
    if (filters)
      count = packCandidates(row, length, expected, blockSize,
                             items + candidates, items);
    else
      for (int64_t i = 0; i < length; ++i)
        items[i] = pack(getKey(row[i]), i);
    sortItems(items, count);
    for (int64_t i = 0; i < expected; ++i)
      positions[r * expected + i] = getPosition(items[i]);
  }
}

template <typename T>
void run(int64_t length, int64_t expected, const Buffer<T> &elements,
         const Buffer<int32_t> &positions) {
  if (positions.size == 0)
    return;
  if (expected > length || length > INT32_MAX)
    hlo_failf("cannot take the first %ld of rows of %ld elements", expected,
              length);
  Job<T> job = {elements.data, positions.data, length, expected};
  runTasks(withBestVectors<sortRows<T>>, &job, positions.size / expected,
           elements.size);
}
} // namespace

// Each gives, for every row of `length` elements, the positions of the first
// `expected` in sorted order.
extern "C" {
void _mlir_ciface_hlo_argsort_i32(int64_t length, int64_t expected,
                                  Buffer<int32_t> *keys,
                                  Buffer<int32_t> *positions) {
  run(length, expected, *keys, *positions);
}

void _mlir_ciface_hlo_argsort_i64(int64_t length, int64_t expected,
                                  Buffer<int64_t> *keys,
                                  Buffer<int32_t> *positions) {
  run(length, expected, *keys, *positions);
}

void _mlir_ciface_hlo_argsort_descending_f32(int64_t length, int64_t expected,
                                             Buffer<float> *values,
                                             Buffer<int32_t> *positions) {
  run(length, expected, *values, *positions);
}
}
