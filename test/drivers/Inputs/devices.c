// Calls a library on the second GPU, while the first is this thread's own.

#include "m.h"

#include <assert.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuCtxGetCurrent(void **context);
int hipGetDevice(int *index);

int main(void) {
  void *own_context, *context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&own_context, 0);
  cuCtxPushCurrent_v2(own_context);

  float input[4] = {0}, *result;
  int64_t shape[] = {4};
  struct hlo_buffer *inputs[1], *results[1];
  m_set_device(1);
  assert(!m_main(input, &result));
  m_free(result);
  assert(!m_buffer_create(input, sizeof(float), 1, shape, inputs));

  int hip_device;
  assert(!cuCtxGetCurrent(&context) && context == own_context);
  assert(!hipGetDevice(&hip_device) && hip_device == 0);

  m_set_device(0);
  puts(m_main_on_device(inputs, results));
  m_set_device(2);
  puts(m_main(input, &result));
  m_buffer_free(inputs[0]);
  cuCtxPopCurrent_v2(&context);
}
