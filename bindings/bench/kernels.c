// Times a few kernels on `simd-portable`, to compare builds of the library.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "percell.h"

enum { SIDE = 512, CALLS = 30 };

static const char *const KERNELS[][2] = {
    {"product", "for (let i = 0; i < 64; i++) s += a[y][i] * a[i][x];"},
    {"blur", "for (let j = -3; j <= 3; j++) for (let i = -3; i <= 3; i++) s += a[y + j][x + i];"},
    {"fractal", "let u = 0, v = 0; while (s < 100 && u * u + v * v < 4) { [u, v] = [u * u - v * v + x / 200 - 2, 2 * u * v + y / 256 - 1]; s++; }"},
    {"math", "s = Math.sin(a[y][x]) * Math.exp(-x / 99) + Math.atan2(y, x) + Math.pow(a[y][x], 0.3);"},
    {"gather", "for (let i = 1; i < 9; i++) s += a[(x * i) % 509][Math.imul(y, 31 * i) & 511];"},
};

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void require(percell_status status) {
  if (status == PERCELL_OK) return;
  fprintf(stderr, "%s\n", percell_last_error()->text);
  exit(1);
}

int main(void) {
  static float values[SIDE * SIDE], result[SIDE * SIDE];
  for (int i = 0; i < SIDE * SIDE; i++) values[i] = i % 97 / 9.0f;
  const percell_value rows = percell_array(PERCELL_FLOAT32, values, sizeof values, (size_t[]){SIDE, SIDE}, 2);
  percell_device *device;
  require(percell_device_open("simd-portable", &device));
  for (size_t k = 0; k < sizeof KERNELS / sizeof *KERNELS; k++) {
    char source[400];
    snprintf(source, sizeof source, "function (a) { const { x, y } = this.thread; let s = 0; %s return s; }", KERNELS[k][1]);
    const double start = milliseconds();
    percell_kernel *kernel;
    require(percell_kernel_new(device, source, NULL, &kernel));
    require(percell_kernel_check(kernel, &rows, 1));
    const double compiling = milliseconds() - start;
    double best = 1e9, sum = 0;
    for (int call = 0; call < CALLS; call++) {
      const double before = milliseconds();
      require(percell_kernel_run_into(kernel, &rows, 1, result, SIDE * SIDE));
      const double taken = milliseconds() - before;
      if (taken < best) best = taken;
    }
    for (int i = 0; i < SIDE * SIDE; i++) sum += result[i];
    printf("%-8s compiles in %.2f ms, runs in %.3f ms, sums to %.17g\n", KERNELS[k][0], compiling, best, sum);
    percell_kernel_free(kernel);
  }
  percell_device_free(device);
  return 0;
}
