// A caching allocator: a repeated call gets the blocks of the call before.

#include "runtime/cpu/Allocator.h"

#include "runtime/Locks.h"
#include "runtime/Runtime.h"
#include "runtime/cpu/Caches.h"
#include "runtime/cpu/ResourceLimits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <sys/mman.h>
#include <utility>

using namespace hlo_runtime;

namespace {
constexpr size_t kAlignment = 64;
constexpr size_t kPage = 4096;
constexpr size_t kHugePage = size_t(2) << 20;
/// Freed blocks are kept up to this, or to the peak in use if that is more.
constexpr size_t kLeastCacheLimit = size_t(256) << 20;
constexpr unsigned kBucketBits = 10;

/// Lies just before the memory that it describes.
struct alignas(kAlignment) Block {
  Block *next;
  Block *previous;
  void *mapping;
  size_t mappingBytes; // 0 if `mapping` is from aligned_alloc.
  size_t bytes;        // As asked for.
  void *data;
  CallId owner;

  static Block *of(void *data) {
    return reinterpret_cast<Block *>(reinterpret_cast<uintptr_t>(data) &
                                     -kAlignment) -
           1;
  }
  static Block *place(void *data, void *mapping, size_t mappingBytes) {
    return new (of(data)) Block{{}, {}, mapping, mappingBytes, 0, data, 0};
  }
};

char *mapPages(size_t bytes) {
  void *mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapping == MAP_FAILED ? nullptr : static_cast<char *>(mapping);
}

/// HLO_GUARD_PAGES=1 is for tests: a block ends where an unreadable page
/// starts, at the cost of its alignment, and is unmapped when it is freed.
bool usesGuardPages() {
  static const bool expected = std::getenv("HLO_GUARD_PAGES");
  return expected;
}

Block *createGuarded(size_t bytes) {
  size_t usable = (bytes + 2 * sizeof(Block) + kPage) / kPage * kPage;
  char *mapping = mapPages(usable + 2 * kPage);
  if (!mapping)
    return nullptr;
  char *end = mapping + kPage + usable;
  mprotect(mapping, kPage, PROT_NONE);
  mprotect(end, kPage, PROT_NONE);
  return Block::place(end - bytes, mapping, usable + 2 * kPage);
}

size_t getMemoryLimit() {
  static const size_t bytes = readMemoryLimit();
  return bytes;
}

/// Sizes are rounded up to one of eight steps per power of two.
size_t roundToClass(size_t bytes) {
  size_t step = std::max(kAlignment, std::bit_floor(bytes) / 8);
  return std::max(kAlignment, (bytes + step - 1) / step * step);
}

unsigned getClass(size_t bytes) {
  size_t rounded = roundToClass(bytes);
  unsigned exponent = std::bit_width(rounded) - 1;
  return exponent * 8 + (rounded >> (exponent - 3) & 7);
}

class Allocator {
public:
  void *allocate(size_t bytes, CallId owner) {
    std::lock_guard lock(getMutex(LockId::Allocator));
    size_t room = getMemoryLimit() - liveBytes;
    if (bytes > room)
      return nullptr;
    Block *block = reuse(bytes);
    if (!block && cachedBytes > std::min(std::max(kLeastCacheLimit, peakBytes),
                                         room - bytes))
      dropCache();
    if (!block && !(block = create(bytes))) {
      dropCache();
      if (!(block = create(bytes)))
        return nullptr;
    }
    block->bytes = bytes;
    block->owner = owner;
    block->previous = nullptr;
    block->next = std::exchange(getBucket(block->data), block);
    if (block->next)
      block->next->previous = block;
    peakBytes = std::max(peakBytes, liveBytes += bytes);
    return block->data;
  }

  void free(void *data) {
    std::lock_guard lock(getMutex(LockId::Allocator));
    retire(Block::of(data));
  }

  void freeBlocksOf(CallId call) {
    std::lock_guard lock(getMutex(LockId::Allocator));
    for (Block *next : live) {
      while (Block *block = next) {
        next = block->next;
        if (block->owner == call)
          retire(block);
      }
    }
  }

  bool owns(const void *data) {
    std::lock_guard lock(getMutex(LockId::Allocator));
    return find(data);
  }

  bool claim(const void *data, CallId call) {
    std::lock_guard lock(getMutex(LockId::Allocator));
    Block *block = find(data);
    if (!block || block->owner != call)
      return false;
    block->owner = 0;
    return true;
  }

  void trim() {
    std::lock_guard lock(getMutex(LockId::Allocator));
    dropCache();
  }

  MemoryStatistics getStatistics() {
    std::lock_guard lock(getMutex(LockId::Allocator));
    return {liveBytes, peakBytes};
  }

  size_t takePeakBytes() {
    std::lock_guard lock(getMutex(LockId::Allocator));
    return std::exchange(peakBytes, liveBytes);
  }

private:
  Block *&getBucket(const void *data) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return live[reinterpret_cast<uintptr_t>(data) * kGoldenRatio >>
                (64 - kBucketBits)];
  }

  Block *find(const void *data) {
    Block *block = getBucket(data);
    while (block && block->data != data)
      block = block->next;
    return block;
  }

  Block *reuse(size_t bytes) {
    Block *&first = cache[getClass(bytes)];
    if (!first)
      return nullptr;
    cachedBytes -= first->bytes;
    return std::exchange(first, first->next);
  }

  void retire(Block *block) {
    (block->previous ? block->previous->next : getBucket(block->data)) =
        block->next;
    if (block->next)
      block->next->previous = block->previous;
    block->next = std::exchange(cache[getClass(block->bytes)], block);
    liveBytes -= block->bytes;
    cachedBytes += block->bytes;
    if (usesGuardPages())
      dropCache();
  }

  Block *create(size_t bytes) {
    if (usesGuardPages())
      return createGuarded(bytes);
    size_t capacity = roundToClass(bytes);
    if (capacity < kHugePage / 2) {
      auto *memory = static_cast<Block *>(
          std::aligned_alloc(kAlignment, sizeof(Block) + capacity));
      return memory ? Block::place(memory + 1, memory, 0) : nullptr;
    }
    // From half a huge page up, a block's tail gets a whole one.
    size_t hugeBytes = (bytes + kHugePage / 2) / kHugePage * kHugePage;
    size_t mappingBytes = std::max(hugeBytes, capacity + 2 * kPage) + kHugePage;
    char *mapping = mapPages(mappingBytes);
    if (!mapping)
      return nullptr;
    char *start = mapping + -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
    madvise(start, hugeBytes, MADV_HUGEPAGE);
    // Blocks start at different places in a page, or a loop over several of
    // them would keep hitting one cache set.
    size_t offset = sizeof(Block) + largeBlocks++ * 9 * kAlignment % kPage;
    return Block::place(start + offset, mapping, mappingBytes);
  }

  void dropCache() {
    for (Block *&first : cache) {
      while (Block *block = first) {
        first = block->next;
        if (block->mappingBytes)
          munmap(block->mapping, block->mappingBytes);
        else
          std::free(block->mapping);
      }
    }
    cachedBytes = 0;
  }

  /// A hash table of the blocks in use.
  std::array<Block *, 1 << kBucketBits> live = {};
  std::array<Block *, 64 * 8> cache = {};
  size_t liveBytes = 0, cachedBytes = 0, peakBytes = 0, largeBlocks = 0;
};
} // namespace

static constinit Allocator allocator;

void *hlo_runtime::allocateHostBlock(size_t bytes, CallId owner) {
  return allocator.allocate(bytes, owner);
}

void hlo_runtime::freeHostBlocks(CallId call) { allocator.freeBlocksOf(call); }

MemoryStatistics hlo_runtime::getHostMemoryStatistics() {
  return allocator.getStatistics();
}

void hlo_runtime::freeCachedBlocks() { allocator.trim(); }

bool hlo_runtime::claimHostBlock(const void *block, CallId call) {
  return allocator.claim(block, call);
}

void *hlo_try_alloc(size_t bytes) {
  return allocator.allocate(bytes, getCurrentCall());
}

void *hlo_alloc(size_t bytes) {
  void *block = hlo_try_alloc(bytes);
  if (!block)
    hlo_failf("out of memory: cannot allocate %zu bytes", bytes);
  return block;
}

void hlo_free(void *block) {
  if (block)
    allocator.free(block);
}

int hlo_owns(const void *pointer) { return allocator.owns(pointer); }

size_t hlo_take_peak_bytes() { return allocator.takePeakBytes(); }
