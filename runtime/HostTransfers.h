// The callback for a program's infeed, outfeed, and send and recv with the
// host.

#ifndef HLO_RUNTIME_HOSTTRANSFERS_H
#define HLO_RUNTIME_HOSTTRANSFERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One tensor. An op with several makes a transfer for each, in their order.
struct hlo_host_transfer {
  /// If set, the callback must fill `data`. Otherwise it must not write to it.
  int is_from_host;
  /// The handle of a send or recv, or -1 for an infeed or outfeed.
  int64_t channel;
  /// Such as "tensor<2x3xf32>".
  const char *type;
  /// Row-major, and valid until the callback returns.
  void *data;
  size_t bytes;
};

struct hlo_host_callback {
  /// Returns null, or the text of an error that ends the program's call.
  const char *(*function)(void *context,
                          const struct hlo_host_transfer *transfer);
  void *context;
};

/// Sets the callback for the programs that run on this thread. Returns the
/// previous one.
struct hlo_host_callback
hlo_set_host_callback(struct hlo_host_callback callback);

#ifdef __cplusplus
}
#endif

#endif // HLO_RUNTIME_HOSTTRANSFERS_H
