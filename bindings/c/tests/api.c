// What an app does, on any backend.

#include <math.h>
#include <pthread.h>
#include <semaphore.h>

#include "check.h"

static void the_report_names_the_backend(const percell_device *device, const char *backend) {
  const percell_report *report;
  OK(percell_device_report(device, &report));
  CHECK(report->struct_size == sizeof *report && strlen(report->device) > 0);
  CHECK(strncmp(report->backend, backend, strlen(backend)) == 0);
  const bool is_gles = backend[0] == 'g';
  CHECK((report->kind == PERCELL_DEVICE_CPU) == (backend[0] == 'c' || backend[0] == 's'));
  bool has_context = false, listed = false;
  for (size_t i = 0; i < report->detail_count; i++) {
    has_context |= !strcmp(report->detail_names[i], "context") && !strcmp(report->detail_values[i], "own");
  }
  for (size_t i = 0; percell_backend_name(i); i++) listed |= !strcmp(percell_backend_name(i), backend);
  CHECK(has_context == is_gles && listed);
}

static void each_element_type_keeps_its_values(const percell_device *device) {
  percell_kernel *copy = new_kernel(device, COPY, 0);
#define TRY(element, type, a, b)                                                         \
  do {                                                                                   \
    const type data[2] = {a, b};                                                         \
    const percell_value value = percell_array(element, data, sizeof data, (size_t[]){2}, 1); \
    HOLDS(run(copy, &value, 1), a, b);                                                   \
  } while (0)
  TRY(PERCELL_FLOAT32, float, -1.5f, 3e30f);
  TRY(PERCELL_FLOAT64, double, -0.25, 4096.5);
  TRY(PERCELL_INT8, int8_t, -128, 127);
  TRY(PERCELL_UINT8, uint8_t, 255, 1);
  TRY(PERCELL_INT16, int16_t, -32768, 300);
  TRY(PERCELL_UINT16, uint16_t, 65535, 2);
  TRY(PERCELL_INT32, int32_t, -70000, 5);
  TRY(PERCELL_UINT32, uint32_t, 0x80000000u, 6);
  percell_kernel_free(copy);
}

static void scalars_defaults_and_rows(const percell_device *device) {
  percell_kernel *kernel = new_kernel(
      device, "function (a, flip, gain = 10, bias) { return a[this.thread.y][flip ? 2 - this.thread.x : this.thread.x] * gain + bias; }", 0);
  const float rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const percell_value arguments[] = {
      percell_array(PERCELL_FLOAT32, rows, sizeof rows, (size_t[]){2, 3}, 2), percell_boolean(true),
      percell_value_of(PERCELL_VALUE_OMITTED), percell_number(0.5)};
  OK(percell_kernel_check(kernel, arguments, 4));
  percell_buffer *result = run(kernel, arguments, 4);
  const percell_buffer_info *info;
  OK(percell_buffer_describe(result, &info));
  CHECK(info->rank == 2 && info->shape[0] == 2 && info->shape[1] == 3 && info->count == 6 && !info->is_picture);
  OK(percell_buffer_wait(result));
  HOLDS(result, 30.5, 20.5, 10.5, 60.5, 50.5, 40.5);

  float into[7] = {[6] = -1};
  OK(percell_kernel_run_into(kernel, arguments, 4, into, 6));
  CHECK(into[0] == 30.5 && into[5] == 40.5 && into[6] == -1);
  const percell_error *reason;
  OK(percell_kernel_fallback_reason(kernel, &reason));
  CHECK(reason == NULL);
  percell_kernel_free(kernel);
}

static void helpers_constants_maps_and_regions(const percell_device *device) {
  OK(percell_device_add_function(device, "function square(x) { return x * x; }"));
  float table[2] = {100, 200};
  percell_settings settings = percell_default_settings();
  settings.output_rank = 1;
  settings.output[0] = 3;
  settings.constant_count = 2;
  settings.constant_names = (const char *[]){"gain", "table"};
  settings.constant_values = (percell_value[]){percell_number(2), percell_floats(table, 2)};
  settings.function_count = settings.map_count = 1;
  settings.functions = (const char *[]){"function scaled(x) { return x * this.constants.gain; }"};
  settings.maps = (const char *[]){"square"};
  percell_kernel *kernel, *region;
  OK(percell_kernel_new(device, "function () { return scaled(square(this.thread.x)) + this.constants.table[1]; }", &settings, &kernel));
  table[1] = 0;

  percell_buffer *result = run(kernel, NULL, 0), *squares;
  REFUSED(percell_buffer_mapped(result, "scaled", &squares), OUTPUT, "`scaled`");
  OK(percell_buffer_mapped(result, "square", &squares));
  HOLDS(result, 200, 202, 208);
  HOLDS(squares, 0, 1, 4);

  const percell_value half = percell_number(0.5);
  OK(percell_kernel_set_constant(kernel, "gain", &half));
  OK(percell_kernel_set_output(kernel, (size_t[]){1000}, 1));
  OK(percell_kernel_region(kernel, (size_t[]){10}, (size_t[]){2}, 1, &region));
  percell_kernel_free(kernel);
  HOLDS(run(region, NULL, 0), 250, 260.5);
  percell_kernel_free(region);
}

static void a_seed_repeats_and_a_loop_limit_stops(const percell_device *device) {
  percell_settings settings = percell_default_settings();
  settings.flags = PERCELL_FLAG_SEEDED;
  settings.seed = 7;
  settings.loop_limit = 50;
  settings.name = "noise.js";
  percell_kernel *kernel;
  OK(percell_kernel_new(device, "function (n) {\n let x = Math.random();\n for (let i = 0; i < n; i++) x *= 0.99;\n return x; }", &settings, &kernel));
  const percell_value few = percell_number(40), many = percell_number(60);
  float first, second, again;
  OK(percell_kernel_run_into(kernel, &few, 1, &first, 1));
  OK(percell_kernel_run_into(kernel, &few, 1, &second, 1));
  OK(percell_kernel_set_seed(kernel, 7));
  OK(percell_kernel_run_into(kernel, &few, 1, &again, 1));
  CHECK(first != second && first == again);
  REFUSED(percell_kernel_run_into(kernel, &many, 1, &again, 1), LOOP_LIMIT, "");
  CHECK(percell_last_error()->line == 3 && strstr(percell_last_error()->text, "noise.js:3"));
  percell_kernel_free(kernel);
}

static void operations_take_arrays_and_buffers(percell_device *device) {
  const int32_t indices[] = {2, 0, 2, 7}, pairs[4][2] = {{1, 10}, {2, 20}, {4, 40}, {9, 90}};
  const percell_value keys = percell_array(PERCELL_INT32, indices, sizeof indices, (size_t[]){4}, 1);
  const percell_value values = percell_array(PERCELL_INT32, pairs, sizeof pairs, (size_t[]){4, 2}, 2);
  percell_buffer *counts, *result;
  OK(percell_device_histogram(device, &keys, 3, &counts));
  const percell_value counted = percell_buffer_value(counts);
  OK(percell_device_scan(device, &counted, PERCELL_EXCLUSIVE, &result));
  HOLDS(result, 0, 1, 1);
  HOLDS(counts, 1, 0, 2);
  OK(percell_device_sort(device, &keys, PERCELL_DESCENDING, &result));
  HOLDS(result, 7, 2, 2, 0);
  OK(percell_device_argsort(device, &keys, 0, &result));
  HOLDS(result, 1, 0, 2, 3);
  OK(percell_device_filter(device, &values, &keys, &result));
  HOLDS(result, 1, 10, 4, 40, 9, 90);
  OK(percell_device_scatter(device, &keys, &values, 3, PERCELL_COMBINE_SUM, &result));
  HOLDS(result, 2, 20, 0, 0, 5, 50);
  OK(percell_device_reduce(device, &values, PERCELL_REDUCE_MEAN, PERCELL_BY_COMPONENT, &result));
  HOLDS(result, 4, 40);
  OK(percell_device_reduce_rows(device, &values, PERCELL_REDUCE_MAX, 0, &result));
  HOLDS(result, 10, 20, 40, 90);
  REFUSED(percell_device_scan(device, &keys, PERCELL_DESCENDING, &result), ARGUMENT, "can't be descending");
  REFUSED(percell_device_scan(device, &keys, 64, &result), ARGUMENT, "0x40");
  REFUSED(percell_device_scatter(device, &keys, &values, 3, 0, &result), ARGUMENT, "no `combine` 0");
  REFUSED(percell_device_filter(device, &values, NULL, &result), ARGUMENT, "null");
}

static void buffers_outlive_their_device_and_are_reduced(const char *backend) {
  percell_device *device = open_device(backend);
  const int32_t scores[2][3] = {{1, 7, 2}, {9, -3, 9}};
  const percell_value value = percell_array(PERCELL_INT32, scores, sizeof scores, (size_t[]){2, 3}, 2);
  percell_buffer *uploaded, *rows;
  OK(percell_device_upload(device, &value, &uploaded));
  percell_kernel *copy = new_kernel(device, COPY, 0);
  percell_device_free(device);

  const percell_reduction ways[] = {PERCELL_REDUCE_SUM, PERCELL_REDUCE_MIN, PERCELL_REDUCE_MAX, PERCELL_REDUCE_ARG_MIN, PERCELL_REDUCE_ARG_MAX};
  const double expected[] = {25, -3, 9, 4, 3};
  for (size_t i = 0; i < COUNT(ways); i++) {
    double answer;
    OK(percell_buffer_reduce(uploaded, ways[i], &answer));
    CHECK(answer == expected[i]);
  }
  OK(percell_buffer_reduce_rows(uploaded, PERCELL_REDUCE_SUM, &rows));
  const percell_value sums = percell_buffer_value(rows);
  HOLDS(run(copy, &sums, 1), 10, 15);
  percell_buffer_free(rows);
  percell_buffer_free(uploaded);
  percell_kernel_free(copy);
}

static void pictures_have_strides(const percell_device *device) {
  enum { WIDTH = 3, HEIGHT = 4, FROM = 17, GAP = 0xEE };
  uint8_t photo[HEIGHT * FROM];
  for (size_t i = 0; i < sizeof photo; i++) photo[i] = (uint8_t)(i * 3);
  const percell_value picture = percell_picture(photo, sizeof photo, WIDTH, HEIGHT, FROM);
  percell_kernel *invert = new_kernel(device, INVERT, 0);
  percell_buffer *inverted = run(invert, &picture, 1);
  for (size_t stride = WIDTH * 4; stride <= 20; stride += 8) {
    // Exactly as large as needed, so that the sanitiser sees a write past the last pixel.
    const size_t bytes = (HEIGHT - 1) * stride + WIDTH * 4;
    for (int direct = 0; direct < 2; direct++) {
      uint8_t *out = memset(malloc(bytes), GAP, bytes);
      const percell_canvas canvas = percell_canvas_of(out, bytes, WIDTH, HEIGHT, stride);
      OK(direct ? percell_kernel_draw_into(invert, &picture, 1, &canvas) : percell_buffer_read_picture(inverted, &canvas));
      for (size_t i = 0; i < bytes; i++) {
        CHECK(out[i] == (i % stride < WIDTH * 4 ? 255 - photo[i / stride * FROM + i % stride] : GAP));
      }
      free(out);
    }
  }
  percell_buffer_free(inverted);
  percell_kernel_free(invert);
}

static void post(void *semaphore) { sem_post(semaphore); }

static void a_task_copies_its_arguments_and_tells_of_its_end(const percell_device *device) {
  percell_kernel *copy = new_kernel(device, COPY, 0);
  float values[2] = {1, 2};
  const percell_value value = percell_floats(values, 2);
  percell_task *task;
  OK(percell_kernel_start(copy, &value, 1, &task));
  values[0] = 9;
  percell_kernel_free(copy);

  static sem_t ended;
  sem_init(&ended, 0, 0);
  OK(percell_task_on_finish(task, post, &ended));
  sem_wait(&ended);
  bool finished;
  double progress;
  OK(percell_task_wait(task, INFINITY, &finished));
  OK(percell_task_progress(task, &progress));
  CHECK(finished && progress == 1);
  percell_buffer *result;
  OK(percell_task_result(task, &result));
  percell_task_free(task);
  HOLDS(result, 1, 2);
}

static void *cancel_once_begun(void *task) {
  bool finished = false;
  double progress = 0;
  while (progress == 0 && !finished) {
    OK(percell_task_wait(task, 0.001, &finished));
    OK(percell_task_progress(task, &progress));
  }
  CHECK(!finished && progress < 1);
  OK(percell_task_cancel(task));
  return NULL;
}

static void another_thread_cancels_a_task(const percell_device *device) {
  percell_kernel *slow = new_kernel(
      device, "function (n) { let x = this.thread.x; for (let i = 0; i < n; i++) x = Math.sin(x) + 1; return x; }", 1 << 22);
  const percell_value steps = percell_number(2000);
  percell_task *task;
  OK(percell_kernel_start(slow, &steps, 1, &task));
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, cancel_once_begun, task) == 0);
  percell_buffer *result;
  REFUSED(percell_task_result(task, &result), CANCELLED, "cancelled");
  pthread_join(thread, NULL);
  percell_task_free(task);
  percell_kernel_free(slow);
}

static void *call_and_change(void *kernel) {
  CHECK(percell_last_error() == NULL);
  for (int i = 0; i < 20; i++) {
    const percell_value gain = percell_number(i % 2 + 1), x = percell_number(i);
    OK(percell_kernel_set_constant(kernel, "gain", &gain));
    float result;
    OK(percell_kernel_run_into(kernel, &x, 1, &result, 1));
    CHECK(result == i || result == 2 * i);
  }
  return NULL;
}

static void threads_share_a_kernel_but_not_an_error(const percell_device *device) {
  const percell_value one = percell_number(1);
  percell_settings settings = percell_default_settings();
  settings.constant_count = 1;
  settings.constant_names = (const char *[]){"gain"};
  settings.constant_values = &one;
  percell_kernel *kernel;
  OK(percell_kernel_new(device, "function (x) { return x * this.constants.gain; }", &settings, &kernel));
  REFUSED(percell_kernel_set_constant(kernel, "loss", &one), ARGUMENT, "`loss`");
  pthread_t threads[3];
  for (size_t i = 0; i < COUNT(threads); i++) CHECK(pthread_create(&threads[i], NULL, call_and_change, kernel) == 0);
  for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);
  percell_kernel_free(kernel);
}

void api_tests(const char *backend) {
  percell_device *device = open_device(backend);
  TEST(the_report_names_the_backend(device, backend));
  TEST(each_element_type_keeps_its_values(device));
  TEST(scalars_defaults_and_rows(device));
  TEST(helpers_constants_maps_and_regions(device));
  TEST(a_seed_repeats_and_a_loop_limit_stops(device));
  TEST(operations_take_arrays_and_buffers(device));
  TEST(buffers_outlive_their_device_and_are_reduced(backend));
  TEST(pictures_have_strides(device));
  TEST(a_task_copies_its_arguments_and_tells_of_its_end(device));
  TEST(another_thread_cancels_a_task(device));
  TEST(threads_share_a_kernel_but_not_an_error(device));
  percell_device_free(device);
}

static void flags_choose_doubles_and_checks(void) {
  percell_device *device = open_device("cpu");
  percell_settings settings = percell_default_settings();
  settings.flags = PERCELL_FLAG_DOUBLE | PERCELL_FLAG_CHECKED;
  percell_kernel *kernel;
  OK(percell_kernel_new(device, "function (a, i) { return a[i] + 0.2; }", &settings, &kernel));
  const double tenth = 0.1;
  percell_value arguments[] = {percell_array(PERCELL_FLOAT64, &tenth, sizeof tenth, (size_t[]){1}, 1), percell_number(0)};
  percell_buffer *result = run(kernel, arguments, 2);
  double sum;
  OK(percell_buffer_read_doubles(result, &sum, 1));
  CHECK(sum == 0.1 + 0.2);
  percell_buffer_free(result);
  arguments[1].number = 1;
  REFUSED(percell_kernel_run(kernel, arguments, 2, &result), CHECK, "");
  percell_kernel_free(kernel);
  percell_device_free(device);
}

void mode_tests(void) { TEST(flags_choose_doubles_and_checks()); }
