// Messages between the processes of a job, over Open MPI.

#ifndef HLO_RUNTIME_COLLECTIVES_WORLD_H
#define HLO_RUNTIME_COLLECTIVES_WORLD_H

#include <cstdint>
#include <span>

/// One thread at a time may call these. They report errors by `hlo_fail`.
namespace hlo_runtime::world {
using Bytes = std::span<char>;

/// What mpirun told this process. These need no MPI.
int getLaunchedRank();
int getLaunchedCount();
int getLaunchedCountOnThisMachine();

/// Connects to the others, if that is not done yet, and returns the rank. Fails
/// unless there are `count` processes. The functions below need this first.
int join(int64_t count);
int getRank();

/// Starts a message of a collective. `data` must last until `finishSends`.
void startSend(int target, Bytes data);
void finishSends();
/// Waits for a message of `startSend`, which must fill `data` exactly.
void receive(int source, Bytes data);

enum class Pattern { AllGather, AllToAll, Broadcast };
/// Starts one of MPI's own collectives among `group`. What a member sends to
/// each must be under 2 GiB. `in` and `out` must last until `finishCollective`,
/// which must come before the next start.
void startCollective(Pattern pattern, std::span<const int64_t> group, Bytes in,
                     Bytes out);
/// Waits for that collective, if there is one.
void finishCollective();

/// Sends a copy of `data`, and does not wait for the receiver.
void sendOnChannel(int target, int64_t channel, Bytes data);
void receiveOnChannel(int source, int64_t channel, Bytes data);
} // namespace hlo_runtime::world

#endif // HLO_RUNTIME_COLLECTIVES_WORLD_H
