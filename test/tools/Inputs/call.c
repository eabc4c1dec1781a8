// Calls the functions of ../compile.mlir.

#include "my model.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void *squareRows(void *argument) {
  int64_t rows = (int64_t)argument, shape[2] = {rows, 64}, resultShape[2];
  // One past an allocation's start, so aligned only as a float.
  float *memory = malloc((rows * 64 + 1) * sizeof(float)), *x = memory + 1, *y;
  for (int i = 0; i < rows * 64; ++i)
    x[i] = i % 100;
  for (int call = 0; call < 20; ++call) {
    assert(!my_model_scale(x, shape, &y, resultShape));
    assert(resultShape[0] == rows && resultShape[1] == 64);
    for (int i = 0; i < rows * 64; ++i)
      assert(y[i] == x[i] * x[i]);
    my_model_free(y);
  }
  shape[1] = 63;
  assert(strstr(my_model_scale(x, shape, &y, resultShape),
                "argument 0 of @scale must be ?x64xf32, but its shape is "));
  free(memory);
  return NULL;
}

static void callAliases(void) {
  int16_t x[2] = {1, 2}, *results[4];
  assert(!my_model_aliases(x, results, results + 1, results + 2, results + 3));
  assert(results[0] != x && results[2] != results[3]);
  assert(results[0][1] == 2 && results[1][599] == 7 && results[3][1] == 2);
  for (int i = 0; i < 4; ++i)
    my_model_free(results[i]);
}

static long getPeakKilobytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(void) {
  uint8_t no = 0, *inverted;
  assert(!my_model_odd____name(&no, &inverted) && *inverted == 255);
  my_model_free(inverted);

  // Neither a call nor a failed call leaks.
  long before = getPeakKilobytes();
  for (int call = 0; call < 1000000; ++call) {
    float *unset = NULL;
    callAliases();
    assert(!strcmp(my_model_checked(&no, &unset), "not ok") && !unset);
  }
  assert(getenv("ASAN_OPTIONS") || getPeakKilobytes() - before < 4096);

  pthread_t threads[3];
  for (int64_t i = 0; i < 3; ++i)
    pthread_create(&threads[i], NULL, squareRows, (void *)(2001 * i));
  for (int i = 0; i < 3; ++i)
    pthread_join(threads[i], NULL);
  return 0;
}
