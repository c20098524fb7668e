// What the C tests share. The first failure ends the program, and names its line.

#include <stdio.h>
#include <stdlib.h>

#include "percell.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(truth) check(truth, #truth, __FILE__, __LINE__)
#define OK(call) check((call) == PERCELL_OK, #call, __FILE__, __LINE__)
#define REFUSED(call, status, words) check(refused(call, PERCELL_ERROR_##status, words), #call, __FILE__, __LINE__)
#define HOLDS(buffer, ...) \
  CHECK(holds(buffer, (const float[]){__VA_ARGS__}, COUNT(((const float[]){__VA_ARGS__}))))
#define TEST(call) (call, passed++)

extern int passed;

void api_tests(const char *backend);
void number_tests(const char *backend);
void mode_tests(void);
void misuse_tests(void);
void adoption_tests(const char *backend);

static inline void check(bool truth, const char *what, const char *file, int line) {
  if (truth) return;
  const percell_error *last = percell_last_error();
  fprintf(stderr, "%s:%d: failed: %s\nthe last error: %s\n", file, line, what, last ? last->text : "none");
  _Exit(1);
}

static inline bool refused(percell_status got, percell_status status, const char *words) {
  const percell_error *error = percell_last_error();
  return got == status && error->status == status && strstr(error->message, words);
}

// Compares a buffer with some floats, and frees it.
static inline bool holds(percell_buffer *buffer, const float *expected, size_t count) {
  float values[16];
  OK(percell_buffer_read(buffer, values, count));
  percell_buffer_free(buffer);
  return memcmp(values, expected, count * sizeof(float)) == 0;
}

static inline percell_device *open_device(const char *backend) {
  percell_device *device;
  OK(percell_device_open(backend, &device));
  return device;
}

// A kernel with an output of one axis, or of none if the width is 0.
static inline percell_kernel *new_kernel(const percell_device *device, const char *source, size_t width) {
  percell_settings settings = percell_default_settings();
  settings.output_rank = width > 0;
  settings.output[0] = width;
  percell_kernel *kernel;
  OK(percell_kernel_new(device, source, &settings, &kernel));
  return kernel;
}

static inline percell_buffer *run(const percell_kernel *kernel, const percell_value *arguments, size_t count) {
  percell_buffer *result;
  OK(percell_kernel_run(kernel, arguments, count, &result));
  return result;
}

#define COPY "function (a) { return a[this.thread.x]; }"
#define INVERT "function (p) { const [r, g, b, a] = p[this.thread.y][this.thread.x]; this.color(1 - r, 1 - g, 1 - b, 1 - a); }"
