// The release's docs/c.md. scripts/test-c builds this with each header, for today's library.

#include "../../../bindings/c/tests/check.h"
#include "../../../bindings/c/tests/context.h"

int passed;

static void a_first_result(void) {
  // As published:
  percell_device *device;
  percell_device_open("auto", &device);

  percell_kernel *kernel;
  percell_kernel_new(device, "function (a, k) { return a[this.thread.x] * k; }", NULL, &kernel);

  const float values[3] = {1, 2, 3};
  const percell_value arguments[2] = {percell_floats(values, 3), percell_number(2)};
  float result[3];
  if (percell_kernel_run_into(kernel, arguments, 2, result, 3) != PERCELL_OK)
    fprintf(stderr, "%s\n", percell_last_error()->text);

  percell_kernel_free(kernel);
  percell_device_free(device);
  // End.

  CHECK(result[0] == 2 && result[1] == 4 && result[2] == 6);
}

static void your_gl_context(void) {
  enum { BYTES = 1280 * 720 * 4 };
  static uint8_t texels[BYTES], inverted[BYTES];
  for (size_t i = 0; i < BYTES; i++) texels[i] = (uint8_t)(i % 251);
  CHECK(make_context());
  const GLuint camera_frame = make_texture(1280, 720, texels);
  percell_kernel *kernel;

// The block uses a kernel of the device that it opens, and leaves later fields of `out` to be zero.
#define kernel (kernel = new_kernel(device, INVERT, 0))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
  // As published:
  percell_device *device;
  percell_device_adopt("gles", NULL, NULL, &device); // With EGL; otherwise pass a loader.

  percell_texture in = {sizeof in, camera_frame, 1280, 720, PERCELL_TEXTURE_RGBA8}, out = {sizeof out};
  percell_buffer *frame, *filtered;
  percell_device_import(device, &in, &frame);
  const percell_value argument = percell_buffer_value(frame);
  percell_kernel_run(kernel, &argument, 1, &filtered); // A kernel of this device.
  percell_device_export(device, filtered, &out);       // Draw with out.name until `filtered` is freed.
  // End.
#pragma GCC diagnostic pop
#undef kernel

  CHECK(out.width == 1280 && out.height == 720 && out.format == PERCELL_TEXTURE_RGBA8);
  read_texture(out.name, 1280, 720, inverted);
  for (size_t i = 0; i < BYTES; i++) CHECK(inverted[i] == 255 - texels[i]);
  percell_buffer_free(filtered);
  percell_buffer_free(frame);
  percell_kernel_free(kernel);
  percell_device_free(device);
  lose_context();
}

// The rest follows the table "The calls", so that each struct crosses with the header's layout.

static void settings_maps_and_tasks(void) {
  percell_device *device = open_device("simd");
  const int16_t rows[2][3] = {{1, 2, 3}, {4, 5, -6}};
  const percell_value constants[] = {percell_array(PERCELL_INT16, rows, sizeof rows, (size_t[]){2, 3}, 2), percell_boolean(true)};
  percell_settings settings = percell_default_settings();
  settings.output_rank = 2;
  settings.output[0] = 3;
  settings.output[1] = 2;
  settings.constant_count = 2;
  settings.constant_names = (const char *[]){"rows", "on"};
  settings.constant_values = constants;
  settings.function_count = 1;
  settings.functions = (const char *[]){"function twice(x) { return x * 2; }"};
  settings.map_count = 1;
  settings.maps = (const char *[]){"twice"};
  const char *source = "k => this.constants.on ? twice(this.constants.rows[this.thread.y][this.thread.x]) + k : 0";
  percell_kernel *kernel;
  OK(percell_kernel_new(device, source, &settings, &kernel));

  const percell_value half = percell_number(0.5);
  percell_task *task;
  percell_buffer *result, *other;
  OK(percell_kernel_start(kernel, &half, 1, &task));
  OK(percell_task_result(task, &result));
  const percell_buffer_info *info;
  OK(percell_buffer_describe(result, &info));
  CHECK(info->rank == 2 && info->shape[0] == 2 && info->shape[1] == 3 && info->count == 6 && !info->is_picture);
  OK(percell_buffer_mapped(result, "twice", &other));
  HOLDS(other, 2, 4, 6, 8, 10, -12);
  OK(percell_buffer_reduce_rows(result, PERCELL_REDUCE_ARG_MAX, &other));
  HOLDS(other, 2, 1);
  HOLDS(result, 2.5, 4.5, 6.5, 8.5, 10.5, -11.5);
  percell_task_free(task);
  percell_kernel_free(kernel);
  percell_device_free(device);
}

static percell_status run_once(const char *source, percell_settings settings, double *answer) {
  percell_device *device = open_device("auto");
  percell_kernel *kernel;
  OK(percell_kernel_new(device, source, &settings, &kernel));
  const percell_value argument = percell_floats((const float[]){100}, 1);
  percell_buffer *result;
  const percell_status status = percell_kernel_run(kernel, &argument, 1, &result);
  if (status == PERCELL_OK) OK(percell_buffer_read_doubles(result, answer, 1));
  percell_buffer_free(result);
  percell_kernel_free(kernel);
  percell_device_free(device);
  return status;
}

static void modes_and_errors(void) {
  double answer, again;
  percell_settings settings = percell_default_settings();
  settings.flags = PERCELL_FLAG_DOUBLE;
  OK(run_once("a => a[0] / 3", settings, &answer));
  CHECK(answer == 100.0 / 3);

  settings.flags = PERCELL_FLAG_SEEDED;
  settings.seed = 7;
  OK(run_once("a => Math.random()", settings, &answer));
  OK(run_once("a => Math.random()", settings, &again));
  CHECK(answer == again);
  settings.seed = 8;
  OK(run_once("a => Math.random()", settings, &again));
  CHECK(answer != again);

  settings.flags = PERCELL_FLAG_CHECKED;
  settings.name = "late.js";
  CHECK(run_once("a =>\n  a[1] + 1", settings, &answer) == PERCELL_ERROR_CHECK);
  const percell_error *error = percell_last_error();
  CHECK(error->status == PERCELL_ERROR_CHECK && error->line == 2 && error->column == 3 && strstr(error->text, "late.js"));

  settings.flags = 0;
  settings.loop_limit = 10;
  const char *loop = "a => { let x = 0; while (x * x < a[0] * a[0]) x++; return x; }";
  CHECK(run_once(loop, settings, &answer) == PERCELL_ERROR_LOOP_LIMIT);
}

int main(void) {
  TEST(a_first_result());
  TEST(your_gl_context());
  TEST(settings_maps_and_tasks());
  TEST(modes_and_errors());
  printf("C, as released: %d passed, 0 failed\n", passed);
  return 0;
}
