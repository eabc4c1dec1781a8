// The routines that hlo-lower-collectives calls. Each takes a table of ranks,
// with a row for each group or pair. What no process sends becomes zeros.

#include "runtime/collectives/Carriers.h"
#include "runtime/collectives/World.h"

#include <algorithm>
#include <cinttypes>
#include <climits>

using namespace hlo_runtime;
using world::Bytes;
using world::Pattern;
using Ranks = std::span<const int64_t>;

static std::span<const int64_t> getIntegers(const Buffer<int64_t> *buffer) {
  return {buffer->data + buffer->offset, size_t(buffer->size)};
}

static void clear(Bytes bytes) { std::fill(bytes.begin(), bytes.end(), 0); }

/// The row that holds this process, or nothing.
static Ranks findGroup(Ranks table, int64_t width) {
  size_t index =
      std::find(table.begin(), table.end(), world::getRank()) - table.begin();
  return index == table.size() ? Ranks()
                               : table.subspan(index / width * width, width);
}

/// Member `i` fills row `i` of `out`. It is sent all of `in`, or row `i`.
static void exchange(Ranks group, Bytes in, Bytes out, bool sendsRows) {
  auto getRow = [&](Bytes stack, size_t row) {
    size_t rowBytes = stack.size() / group.size();
    return stack.subspan(row * rowBytes, rowBytes);
  };
  for (size_t i = 0; i < group.size(); ++i)
    if (group[i] >= 0)
      world::startSend(group[i], sendsRows ? getRow(in, i) : in);
  for (size_t i = 0; i < group.size(); ++i) {
    if (group[i] >= 0)
      world::receive(group[i], getRow(out, i));
    else
      clear(getRow(out, i));
  }
  world::finishSends();
}

static void broadcast(Ranks group, Bytes in, Bytes out) {
  if (group.empty())
    return clear(out);
  if (group[0] == world::getRank())
    for (int64_t member : group)
      world::startSend(member, in);
  world::receive(group[0], out);
  world::finishSends();
}

/// A small collective is complete on return, and needs no communicator.
static void startCollective(Pattern pattern, Ranks table, int64_t width,
                            Bytes in, Bytes out) {
  constexpr size_t kLargeBytes = 64 * 1024;
  Ranks group = findGroup(table, width);
  if (out.size() >= kLargeBytes && in.size() <= INT_MAX && group.size() > 1 &&
      group.back() >= 0)
    world::startCollective(pattern, group, in, out);
  else if (pattern == Pattern::Broadcast)
    broadcast(group, in, out);
  else
    exchange(group, in, out, /*sendsRows=*/pattern == Pattern::AllToAll);
}

namespace {
struct RowArray {
  /// The rows of slice `index`. `name` is for the error.
  Bytes getSlice(const char *name, size_t index, int64_t offset,
                 int64_t size) const {
    if (size < 0 || (size > 0 && (offset < 0 || offset > rowCount - size)))
      hlo_failf("slice %zu of ragged_all_to_all has %" PRId64 " rows from "
                "offset %" PRId64 ", but the %s has %" PRId64 " rows",
                index, size, offset, name, rowCount);
    size_t rowBytes = size ? bytes.size() / rowCount : 0;
    return bytes.subspan(offset * rowBytes, size * rowBytes);
  }

  int64_t rowCount;
  Bytes bytes;
};
} // namespace

/// A group of one needs no MPI.
static void exchangeRagged(Ranks table, int64_t width, RowArray operand,
                           RowArray output, Buffer<int64_t> *inputOffsets,
                           Buffer<int64_t> *sendSizes,
                           Buffer<int64_t> *outputOffsets,
                           Buffer<int64_t> *receiveSizes) {
  Ranks group = width > 1 ? findGroup(table, width) : Ranks();
  size_t count = inputOffsets->size, slicesPerMember = count / width;
  // Each sender says where its slices go, and how many rows they have.
  Scratch<int64_t> offsets(count), sizes(count);
  for (auto [sent, received] : {std::pair(outputOffsets, offsets.data),
                                std::pair(sendSizes, sizes.data)}) {
    Bytes bytes(reinterpret_cast<char *>(received), count * sizeof(int64_t));
    if (group.empty())
      std::ranges::copy(getBytes(sent), bytes.begin());
    else
      exchange(group, getBytes(sent), bytes, /*sendsRows=*/true);
  }
  auto getSent = [&](size_t i) {
    return operand.getSlice("operand", i, getIntegers(inputOffsets)[i],
                            getIntegers(sendSizes)[i]);
  };
  for (size_t i = 0; i < count && !group.empty(); ++i)
    world::startSend(group[i / slicesPerMember], getSent(i));
  for (size_t i = 0; i < count; ++i) {
    if (int64_t expected = getIntegers(receiveSizes)[i];
        expected != sizes.data[i])
      hlo_failf("recv_sizes[%zu] of ragged_all_to_all is %" PRId64
                ", but the sender's send_sizes has %" PRId64,
                i, expected, sizes.data[i]);
    Bytes target = output.getSlice("output", i, offsets.data[i], sizes.data[i]);
    if (group.empty())
      std::ranges::copy(getSent(i), target.begin());
    else
      world::receive(group[i / slicesPerMember], target);
  }
  if (!group.empty())
    world::finishSends();
}

/// Calls `visit` on the other end of each pair whose end `own` is this process.
template <typename Visit>
static void forEachPartner(Ranks pairs, int own, Visit visit) {
  for (size_t i = 0; i < pairs.size(); i += 2)
    if (pairs[i + own] == world::getRank())
      visit(pairs[i + 1 - own]);
}

static void permute(Ranks pairs, Bytes in, Bytes out) {
  clear(out);
  forEachPartner(pairs, 0, [&](int target) { world::startSend(target, in); });
  forEachPartner(pairs, 1, [&](int source) { world::receive(source, out); });
  world::finishSends();
}

static void sendTo(Ranks pairs, int64_t channel, Bytes in) {
  forEachPartner(
      pairs, 0, [&](int target) { world::sendOnChannel(target, channel, in); });
}

static void receiveFrom(Ranks pairs, int64_t channel, Bytes out) {
  clear(out);
  forEachPartner(pairs, 1, [&](int source) {
    world::receiveOnChannel(source, channel, out);
  });
}

// hlo-order-kernels replaces a call by its `_start` and its `_finish`.
#define COLLECTIVE(name, pattern, T)                                           \
  void _mlir_ciface_hlo_##name##_start(Buffer<int64_t> *table, int64_t width,  \
                                       Buffer<T> *in, Buffer<T> *out) {        \
    startCollective(Pattern::pattern, getIntegers(table), width, getBytes(in), \
                    getBytes(out));                                            \
  }                                                                            \
  void _mlir_ciface_hlo_##name##_finish(Buffer<int64_t> *, int64_t,            \
                                        Buffer<T> *, Buffer<T> *) {            \
    world::finishCollective();                                                 \
  }                                                                            \
  void _mlir_ciface_hlo_##name(Buffer<int64_t> *table, int64_t width,          \
                               Buffer<T> *in, Buffer<T> *out) {                \
    _mlir_ciface_hlo_##name##_start(table, width, in, out);                    \
    world::finishCollective();                                                 \
  }
#define TRANSFER(name, function, T)                                            \
  void _mlir_ciface_hlo_##name(Buffer<int64_t> *pairs, int64_t channel,        \
                               Buffer<T> *data) {                              \
    function(getIntegers(pairs), channel, getBytes(data));                     \
  }
#define ROUTINES(type, T)                                                      \
  COLLECTIVE(all_gather_##type, AllGather, T)                                  \
  COLLECTIVE(all_to_all_##type, AllToAll, T)                                   \
  COLLECTIVE(broadcast_##type, Broadcast, T)                                   \
  TRANSFER(send_##type, sendTo, T)                                             \
  TRANSFER(recv_##type, receiveFrom, T)                                        \
  void _mlir_ciface_hlo_permute_##type(Buffer<int64_t> *pairs, int64_t,        \
                                       Buffer<T> *in, Buffer<T> *out) {        \
    permute(getIntegers(pairs), getBytes(in), getBytes(out));                  \
  }                                                                            \
  void _mlir_ciface_hlo_ragged_all_to_all_##type(                              \
      Buffer<int64_t> *table, int64_t width, int64_t operandRows,              \
      Buffer<T> *operand, int64_t outputRows, Buffer<T> *output,               \
      Buffer<int64_t> *inputOffsets, Buffer<int64_t> *sendSizes,               \
      Buffer<int64_t> *outputOffsets, Buffer<int64_t> *receiveSizes,           \
      Buffer<T> *result) {                                                     \
    std::ranges::copy(getBytes(output), getBytes(result).begin());             \
    exchangeRagged(getIntegers(table), width,                                  \
                   {operandRows, getBytes(operand)},                           \
                   {outputRows, getBytes(result)}, inputOffsets, sendSizes,    \
                   outputOffsets, receiveSizes);                               \
  }

extern "C" {
int32_t _mlir_ciface_hlo_join(int64_t count) { return world::join(count); }

HLO_FOR_EACH_CARRIER(ROUTINES)
}
