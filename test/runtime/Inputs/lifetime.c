// Uses the library of lifetime.mlir from several threads, across fork and
// across dlclose.

#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kSize = 256 * 256, kDrawCount = 100000, kChildCount = 40 };

static const char *path;
static void *library;
static const char *(*compute)(const float *, float **);
static const char *(*factor)(const float *, float **);
static const char *(*draw)(uint64_t **);
static void (*freeResult)(void *);
static float ones[kSize];

static void loadLibrary(void) {
  library = dlopen(path, RTLD_NOW);
  assert(library);
  compute = dlsym(library, "model_compute");
  factor = dlsym(library, "model_factor");
  draw = dlsym(library, "model_draw");
  freeResult = dlsym(library, "model_free");
}

static void checkCompute(void) {
  float *result;
  assert(!compute(ones, &result));
  assert(result[0] == kSize && result[kSize - 256] == kSize);
  freeResult(result);
}

static void checkFactor(void) {
  float *result;
  assert(!factor(ones, &result) && result[0] == 1);
  freeResult(result);
}

static uint64_t drawNumber(void) {
  uint64_t *result;
  assert(!draw(&result));
  uint64_t number = *result;
  freeResult(result);
  return number;
}

static int compareNumbers(const void *a, const void *b) {
  return memcmp(a, b, sizeof(uint64_t));
}

static void assertDistinct(uint64_t *numbers, size_t count) {
  qsort(numbers, count, sizeof *numbers, compareNumbers);
  for (size_t i = 1; i < count; ++i)
    assert(numbers[i - 1] != numbers[i]);
}

static void *drawMany(void *numbers) {
  for (int i = 0; i < kDrawCount; ++i)
    ((uint64_t *)numbers)[i] = drawNumber();
  return NULL;
}

static void testThreadsDrawDistinctNumbers(void) {
  static uint64_t numbers[2 * kDrawCount];
  pthread_t thread;
  pthread_create(&thread, NULL, drawMany, numbers);
  drawMany(numbers + kDrawCount);
  pthread_join(thread, NULL);
  assertDistinct(numbers, 2 * kDrawCount);
}

static atomic_int shouldStop;

static void *computeUntilStopped(void *unused) {
  while (!shouldStop)
    checkCompute();
  return NULL;
}

static void *factorUntilStopped(void *unused) {
  while (!shouldStop)
    checkFactor();
  return NULL;
}

static void testForkDuringCalls(void) {
  pthread_t computing, factoring;
  pthread_create(&computing, NULL, computeUntilStopped, NULL);
  pthread_create(&factoring, NULL, factorUntilStopped, NULL);
  uint64_t numbers[kChildCount + 1];
  int ends[2];
  assert(!pipe(ends));
  for (int i = 0; i < kChildCount; ++i) {
    if (fork() == 0) {
      alarm(60);
      checkCompute();
      checkFactor();
      uint64_t number = drawNumber();
      // Not _exit, so that the library is unloaded too.
      exit(write(ends[1], &number, sizeof number) != sizeof number);
    }
    int status;
    wait(&status);
    assert(status == 0);
    assert(read(ends[0], &numbers[i], sizeof *numbers) == sizeof *numbers);
  }
  numbers[kChildCount] = drawNumber();
  assertDistinct(numbers, kChildCount + 1);
  shouldStop = 1;
  pthread_join(computing, NULL);
  pthread_join(factoring, NULL);
}

static int countThreads(void) {
  DIR *directory = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(directory));)
    count += entry->d_name[0] != '.';
  closedir(directory);
  return count;
}

static size_t getHeapBytes(void) {
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

static void testUnloadReleasesMemoryAndThreads(void) {
  size_t unloadedBytes = 0;
  for (int i = 0; i < 20; ++i) {
    loadLibrary();
    checkCompute();
    assert(countThreads() == 3);
    size_t loadedBytes = getHeapBytes();
    dlclose(library);
    assert(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    // The kernel lists a thread for a moment after it has been joined.
    while (countThreads() > 1)
      usleep(100);
    assert(getHeapBytes() + sizeof ones <= loadedBytes);
    if (i == 0)
      unloadedBytes = getHeapBytes();
  }
  assert(getHeapBytes() < unloadedBytes + (16 << 10));
}

int main(int argc, char **argv) {
  alarm(300);
  path = argv[1];
  for (int i = 0; i < kSize; ++i)
    ones[i] = 1;
  testUnloadReleasesMemoryAndThreads();
  loadLibrary();
  testThreadsDrawDistinctNumbers();
  testForkDuringCalls();

  // The process ends while another thread is in a call.
  shouldStop = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, computeUntilStopped, NULL);
  checkCompute();
}
