// What mpirun tells a process through its environment.

#include "runtime/collectives/World.h"

#include <algorithm>
#include <cstdlib>

using namespace hlo_runtime;

static int readVariable(const char *name, int fallback) {
  const char *text = std::getenv(name);
  return std::max(text ? std::atoi(text) : 0, fallback);
}

int world::getLaunchedRank() { return readVariable("OMPI_COMM_WORLD_RANK", 0); }
int world::getLaunchedCount() {
  return readVariable("OMPI_COMM_WORLD_SIZE", 1);
}
int world::getLaunchedCountOnThisMachine() {
  return readVariable("OMPI_COMM_WORLD_LOCAL_SIZE", 1);
}
