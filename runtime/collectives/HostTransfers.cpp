#include "runtime/HostTransfers.h"

#include "runtime/collectives/Carriers.h"

#include <utility>

using namespace hlo_runtime;

static thread_local hlo_host_callback hostCallback;

hlo_host_callback hlo_set_host_callback(hlo_host_callback callback) {
  return std::exchange(hostCallback, callback);
}

static void callHost(bool isFromHost, int64_t channel, Buffer<char> *type,
                     std::span<char> data) {
  hlo_host_transfer transfer = {isFromHost, channel, getBytes(type).data(),
                                data.data(), data.size()};
  if (!hostCallback.function)
    hlo_failf("the program transfers a %s %s the host, but there is no "
              "callback; use hlo_set_host_callback in C, or "
              "call_with_callbacks in Python",
              transfer.type, isFromHost ? "from" : "to");
  if (const char *error =
          hostCallback.function(hostCallback.context, &transfer))
    hlo_fail(error);
}

#define HOST_ROUTINES(name, T)                                                 \
  void _mlir_ciface_hlo_from_host_##name(int64_t channel, Buffer<char> *type,  \
                                         Buffer<T> *data) {                    \
    callHost(/*isFromHost=*/true, channel, type, getBytes(data));              \
  }                                                                            \
  void _mlir_ciface_hlo_to_host_##name(int64_t channel, Buffer<char> *type,    \
                                       Buffer<T> *data) {                      \
    callHost(/*isFromHost=*/false, channel, type, getBytes(data));             \
  }

extern "C" {
HLO_FOR_EACH_CARRIER(HOST_ROUTINES)
}
