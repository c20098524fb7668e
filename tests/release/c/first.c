// Scales an array, and then inverts a picture whose rows are padded, as a bitmap's often are.
//
//   first [BACKEND]

#include <stdio.h>
#include <stdlib.h>

#include "percell.h"

static void require(percell_status status) {
  if (status == PERCELL_OK) return;
  fprintf(stderr, "%s\n", percell_last_error()->text);
  exit(1);
}

static void scale(const percell_device *device) {
  percell_kernel *kernel;
  require(percell_kernel_new(device, "function (a, k) { return a[this.thread.x] * k; }", NULL, &kernel));

  const float values[3] = {1, 2, 3};
  const percell_value arguments[2] = {percell_floats(values, 3), percell_number(2)};
  float result[3];
  require(percell_kernel_run_into(kernel, arguments, 2, result, 3));
  printf("scaled: %g %g %g\n", result[0], result[1], result[2]);

  percell_kernel_free(kernel);
}

static void invert(const percell_device *device) {
  const char *source =
      "function (image) {\n"
      "  const [r, g, b, a] = image[this.thread.y][this.thread.x];\n"
      "  this.color(1 - r, 1 - g, 1 - b, a);\n"
      "}";
  percell_kernel *kernel;
  require(percell_kernel_new(device, source, NULL, &kernel));

  enum { WIDTH = 3, HEIGHT = 2, STRIDE = 16 };
  const uint8_t photo[HEIGHT][STRIDE] = {{255, 55, 0, 255}};
  uint8_t inverted[HEIGHT][STRIDE];
  const percell_value picture = percell_picture(photo, sizeof photo, WIDTH, HEIGHT, STRIDE);
  const percell_canvas canvas = percell_canvas_of(inverted, sizeof inverted, WIDTH, HEIGHT, STRIDE);
  require(percell_kernel_draw_into(kernel, &picture, 1, &canvas));
  printf("top left: %d %d %d %d\n", inverted[0][0], inverted[0][1], inverted[0][2], inverted[0][3]);

  percell_kernel_free(kernel);
}

int main(int count, char **words) {
  percell_device *device;
  require(percell_device_open(count > 1 ? words[1] : "auto", &device));
  const percell_report *report;
  require(percell_device_report(device, &report));
  fprintf(stderr, "running on %s: %s\n", report->backend, report->device);

  scale(device);
  invert(device);
  percell_device_free(device);
  return 0;
}
