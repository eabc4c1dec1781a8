#include "runtime/collectives/World.h"

#include "runtime/library/Support.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <list>
#include <map>
#include <optional>
#include <vector>

#define OMPI_SKIP_MPICXX
#include <mpi.h>

using namespace hlo_runtime;
using world::Bytes;

template <typename T>
static T *load(const char *symbol) {
  return loadFunction<T>("libmpi.so.40", "openmpi-bin", symbol);
}

// An error inside MPI ends the job, by its default handler.
#define MPI(name)                                                              \
  [] {                                                                         \
    static decltype(MPI_##name) *function;                                     \
    return function ? function                                                 \
                    : function = load<decltype(MPI_##name)>("MPI_" #name);     \
  }()

namespace {
/// A process sends `Farewell` to all when it ends, so that none waits in vain.
/// It holds the number of MPI's collectives that it has started with each.
enum Tag { Farewell, Collective, NewCommunicator, FirstChannel };

/// MPI counts in `int`, so longer data goes in pieces.
constexpr size_t kPieceBytes = 1 << 30;

struct Parcel {
  std::vector<char> data;
  std::vector<MPI_Request> requests;
};

struct State {
  MPI_Comm peers = nullptr;
  MPI_Datatype byte = nullptr;
  int rank = 0, count = 0, lastTag = 0;
  std::vector<MPI_Request> sends;
  std::list<Parcel> parcels;
  std::map<std::vector<int>, MPI_Comm> communicators;
  /// For each rank, the number of MPI's collectives that were started with it.
  std::vector<int64_t> startCounts;
  /// What each rank that has ended reported as that number.
  std::map<int, int64_t> farewells;
  std::optional<MPI_Request> collective;
} state;
} // namespace

/// Calls `visit` on each piece. The last is short, so that the end is known.
template <typename Visit>
static void forEachPiece(Bytes data, Visit visit) {
  for (size_t start = 0; start <= data.size(); start += kPieceBytes)
    visit(data.data() + start, int(std::min(kPieceBytes, data.size() - start)));
}

static void post(int target, int tag, Bytes data,
                 std::vector<MPI_Request> &requests) {
  forEachPiece(data, [&](char *piece, int size) {
    MPI(Isend)(piece, size, state.byte, target, tag, state.peers,
               &requests.emplace_back());
  });
}

static void wait(std::vector<MPI_Request> &requests) {
  MPI(Waitall)(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  requests.clear();
}

static bool probe(int source, int tag, MPI_Status &status) {
  int found = 0;
  MPI(Iprobe)(source, tag, state.peers, &found, &status);
  return found != 0;
}

static void receiveFarewells() {
  for (MPI_Status status; probe(MPI_ANY_SOURCE, Farewell, status);)
    MPI(Recv)(&state.farewells[status.MPI_SOURCE], sizeof(int64_t), state.byte,
              status.MPI_SOURCE, Farewell, state.peers, MPI_STATUS_IGNORE);
}

[[noreturn]] static void failForEndedRank(int source) {
  hlo_failf("rank %d waits for data from rank %d, which has ended", state.rank,
            source);
}

static void take(int source, int tag, Bytes data) {
  MPI_Status status;
  forEachPiece(data, [&](char *piece, int size) {
    // A sender's messages arrive in order, so none follows its farewell.
    while (!probe(source, tag, status)) {
      if (state.farewells.contains(source))
        failForEndedRank(source);
      receiveFarewells();
    }
    int sent = 0;
    MPI(Get_count)(&status, state.byte, &sent);
    if (sent != size)
      hlo_failf("rank %d expects %d bytes, but rank %d sent %d", state.rank,
                size, source, sent);
    MPI(Recv)(piece, size, state.byte, source, tag, state.peers, &status);
  });
}

/// A process that fails leaves without MPI_Finalize, which would wait for the
/// others. mpirun then ends them.
static void leave(int exitStatus, void *) {
  int isFinalized = 0;
  MPI(Finalized)(&isFinalized);
  if (exitStatus != 0 || isFinalized)
    return;
  for (int peer = 0; peer < state.count; ++peer)
    post(peer, Farewell,
         {reinterpret_cast<char *>(&state.startCounts[peer]), sizeof(int64_t)},
         state.sends);
  for (bool isLast = false; !isLast;) {
    receiveFarewells();
    isLast = std::ssize(state.farewells) == state.count;
    if (MPI_Status status; probe(MPI_ANY_SOURCE, MPI_ANY_TAG, status) &&
                           status.MPI_TAG != Farewell)
      hlo_failf("rank %d has ended without receiving what rank %d sent",
                state.rank, status.MPI_SOURCE);
  }
  wait(state.sends);
  for (Parcel &parcel : state.parcels)
    wait(parcel.requests);
  MPI(Finalize)();
}

static void checkCount(int64_t needed, int actual) {
  if (needed != actual)
    hlo_failf("the program needs %" PRId64 " processes, but has %d; start it "
              "with mpirun -n %" PRId64,
              needed, actual, needed);
}

int world::join(int64_t count) {
  if (!state.peers) {
    // A host that has started MPI also ends it.
    int isStarted = 0;
    MPI(Initialized)(&isStarted);
    if (!isStarted) {
      checkCount(count, getLaunchedCount());
      int provided = 0;
      MPI(Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
      on_exit(leave, nullptr);
    }
    auto *all = load<ompi_communicator_t>("ompi_mpi_comm_world");
    state.byte = load<ompi_datatype_t>("ompi_mpi_byte");
    MPI(Comm_dup)(all, &state.peers);
    MPI(Comm_rank)(all, &state.rank);
    MPI(Comm_size)(all, &state.count);
    int *lastTag = nullptr, found = 0;
    MPI(Comm_get_attr)(all, MPI_TAG_UB, static_cast<void *>(&lastTag), &found);
    state.lastTag = *lastTag;
    state.startCounts.resize(state.count);
  }
  checkCount(count, state.count);
  return state.rank;
}

int world::getRank() { return state.rank; }

void world::startSend(int target, Bytes data) {
  post(target, Collective, data, state.sends);
}

void world::finishSends() { wait(state.sends); }

void world::receive(int source, Bytes data) { take(source, Collective, data); }

static MPI_Comm getCommunicator(std::span<const int64_t> group) {
  auto &[ranks, communicator] =
      *state.communicators.try_emplace({group.begin(), group.end()}).first;
  if (communicator)
    return communicator;
  // MPI would wait forever for a member that has ended.
  for (int member : ranks)
    world::startSend(member, {});
  for (int member : ranks)
    world::receive(member, {});
  world::finishSends();
  MPI_Group all = nullptr, members = nullptr;
  MPI(Comm_group)(state.peers, &all);
  MPI(Group_incl)(all, ranks.size(), ranks.data(), &members);
  MPI(Comm_create_group)(state.peers, members, NewCommunicator, &communicator);
  MPI(Group_free)(&members);
  MPI(Group_free)(&all);
  return communicator;
}

void world::startCollective(Pattern pattern, std::span<const int64_t> group,
                            Bytes in, Bytes out) {
  MPI_Comm communicator = getCommunicator(group);
  for (int64_t member : group)
    ++state.startCounts[member];
  MPI_Request *request = &state.collective.emplace();
  if (pattern == Pattern::Broadcast) {
    if (group.front() == state.rank)
      std::ranges::copy(in, out.begin());
    MPI(Ibcast)(out.data(), out.size(), state.byte, 0, communicator, request);
    return;
  }
  int rowBytes = out.size() / group.size();
  auto *start =
      pattern == Pattern::AllGather ? MPI(Iallgather) : MPI(Ialltoall);
  start(in.data(), rowBytes, state.byte, out.data(), rowBytes, state.byte,
        communicator, request);
}

void world::finishCollective() {
  while (state.collective) {
    receiveFarewells();
    for (auto [rank, startCount] : state.farewells)
      if (startCount < state.startCounts[rank])
        failForEndedRank(rank);
    int isDone = 0;
    MPI(Test)(&*state.collective, &isDone, MPI_STATUS_IGNORE);
    if (isDone)
      state.collective.reset();
  }
}

static int getTag(int64_t channel) {
  if (channel < 0 || channel > state.lastTag - FirstChannel)
    hlo_failf("channel %" PRId64 " is out of MPI's range, 0 to %d", channel,
              state.lastTag - FirstChannel);
  return FirstChannel + int(channel);
}

void world::sendOnChannel(int target, int64_t channel, Bytes data) {
  int tag = getTag(channel);
  state.parcels.remove_if([](Parcel &parcel) {
    int isDone = 0;
    MPI(Testall)(parcel.requests.size(), parcel.requests.data(), &isDone,
                 MPI_STATUSES_IGNORE);
    return isDone;
  });
  Parcel &parcel = state.parcels.emplace_back();
  parcel.data.assign(data.begin(), data.end());
  post(target, tag, parcel.data, parcel.requests);
}

void world::receiveOnChannel(int source, int64_t channel, Bytes data) {
  take(source, getTag(channel), data);
}
