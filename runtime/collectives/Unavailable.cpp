// Takes the place of World.cpp in a build without MPI.

#include "runtime/Runtime.h"
#include "runtime/collectives/World.h"

using namespace hlo_runtime;

[[noreturn]] static void failWithoutMpi() {
  hlo_fail("this build has no MPI; configure with -DHLO_MPI=ON");
}

int world::join(int64_t) { failWithoutMpi(); }
int world::getRank() { failWithoutMpi(); }
void world::startSend(int, Bytes) { failWithoutMpi(); }
void world::finishSends() { failWithoutMpi(); }
void world::receive(int, Bytes) { failWithoutMpi(); }
void world::startCollective(Pattern, std::span<const int64_t>, Bytes, Bytes) {
  failWithoutMpi();
}
void world::finishCollective() { failWithoutMpi(); }
void world::sendOnChannel(int, int64_t, Bytes) { failWithoutMpi(); }
void world::receiveOnChannel(int, int64_t, Bytes) { failWithoutMpi(); }
