// Loads, calls and unloads GPU libraries, and counts the stand-in's buffers.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *call_main(void *library) {
  const char *(*function)(float *, float **) = dlsym(library, "m_main");
  void (*free_result)(void *) = dlsym(library, "m_free");
  float input[4] = {0}, *result;
  const char *error = function(input, &result);
  if (!error)
    free_result(result);
  return error;
}

int main(void) {
  size_t (*count_buffers)(void) =
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "countLiveBuffers");
  void *resident = dlopen("./resident.so", RTLD_NOW);
  if (call_main(resident))
    return 1;
  size_t initial_count = count_buffers();

  setenv("FAIL", "cuLaunchKernel", 1);
  for (int i = 0; i < 20; ++i)
    if (!call_main(resident))
      return 1;
  unsetenv("FAIL");
  printf("failed calls leaked %zu\n", count_buffers() - initial_count);

  for (int i = 0; i < 20; ++i) {
    void *library = dlopen("./reloaded.so", RTLD_NOW);
    if (call_main(library) || dlclose(library) || call_main(resident))
      return 1;
  }
  printf("reloads leaked %zu\n", count_buffers() - initial_count);

  fflush(stdout);
  if (fork() == 0)
    return printf("child: %s\n", call_main(resident)) < 0;
  wait(NULL);

  dlclose(resident);
  printf("%zu remain\n", count_buffers());
}
