#include "model.h"

#include <stdio.h>

int main(void) {
  float input[64] = {0}, *result;
  const char *error = model_main(input, &result);
  puts(error ? error : "no error");
}
