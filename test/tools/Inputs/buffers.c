// Keeps a cache on the device while calls update it.

#include "cache.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

int main(void) {
  float values[4] = {0}, value = 0;
  int64_t shape[] = {4};
  struct hlo_buffer *inputs[2], *results[1];
  assert(!cache_buffer_create(values, sizeof(float), 1, shape, &inputs[0]));
  assert(!cache_buffer_create(&value, sizeof(float), 0, NULL, &inputs[1]));
  assert(strstr(cache_main_on_device(inputs, results), "must be 1xf32"));
  assert(inputs[0]);
  cache_buffer_free(inputs[1]);
  value = 2.5;
  shape[0] = 1;
  assert(!cache_buffer_create(&value, sizeof(float), 1, shape, &inputs[1]));

  struct hlo_transfer_counts before, after;
  assert(!cache_get_transfer_counts(&before));
  for (int step = 0; step < 4; ++step) {
    assert(!cache_main_on_device(inputs, results));
    assert(!inputs[0] && inputs[1]);
    inputs[0] = results[0];
  }
  assert(!cache_get_transfer_counts(&after));
  assert(!memcmp(&before, &after, sizeof(before)));

  assert(cache_buffer_get_shape(inputs[0])[0] == 4);
  assert(!cache_buffer_read(inputs[0], values));
  assert(values[0] == 0 && values[2] == 10);
  cache_buffer_free(inputs[0]);
  cache_buffer_free(inputs[1]);

  // A host array is never written.
  float *result;
  assert(!cache_main(values, &value, &result));
  assert(values[2] == 10 && result[2] == 12.5);
  cache_free(result);
}
