// Runs the C tests. The arguments are the backends to run them on.

#include "check.h"

int passed;

int main(int count, char **backends) {
  CHECK(percell_last_error() == NULL);
  misuse_tests();
  mode_tests();
  for (int i = 1; i < count; i++) {
    fprintf(stderr, "on %s\n", backends[i]);
    api_tests(backends[i]);
    number_tests(backends[i]);
    if (strncmp(backends[i], "gles", 4) == 0) adoption_tests(backends[i]);
  }
  printf("C: %d passed, 0 failed\n", passed);
  return 0;
}
