// Mistakes that a caller can make. Each must be an error that names its cause.

#include <math.h>

#include "check.h"

static percell_device *device;
static percell_kernel *copy, *invert;
static const float three[3] = {1, 2, 3};

#define NAMED(call, name) REFUSED(call, ARGUMENT, "`" name "` is null")

static void every_null_pointer_is_named(void) {
  const percell_value value = percell_floats(three, 3);
  const size_t one[1] = {1};
  percell_buffer *buffer = run(copy, &value, 1), *new_buffer;
  percell_task *task, *new_task;
  OK(percell_kernel_start(copy, &value, 1, &task));
  percell_device *new_device;
  percell_kernel *kernel;
  const percell_report *report;
  const percell_buffer_info *info;
  const percell_error *error;
  percell_texture texture = {.struct_size = sizeof texture, .format = PERCELL_TEXTURE_RGBA8};
  float floats[3];
  const percell_canvas canvas = percell_canvas_of(floats, 4, 1, 1, 4);
  double number;
  bool truth;

  NAMED(percell_device_open(NULL, &new_device), "backend");
  NAMED(percell_device_open("cpu", NULL), "device");
  NAMED(percell_device_report(NULL, &report), "device");
  NAMED(percell_device_report(device, NULL), "report");
  NAMED(percell_device_add_function(NULL, ""), "device");
  NAMED(percell_device_add_function(device, NULL), "source");
  NAMED(percell_device_add_native(NULL, "f", ""), "device");
  NAMED(percell_device_add_native(device, "f", NULL), "glsl");
  NAMED(percell_device_upload(NULL, &value, &new_buffer), "device");
  NAMED(percell_device_upload(device, NULL, &new_buffer), "value");
  NAMED(percell_device_upload(device, &value, NULL), "buffer");
  NAMED(percell_device_adopt(NULL, NULL, NULL, &new_device), "backend");
  NAMED(percell_device_adopt("gles", NULL, NULL, NULL), "device");
  NAMED(percell_device_import(NULL, &texture, &new_buffer), "device");
  NAMED(percell_device_import(device, NULL, &new_buffer), "texture");
  NAMED(percell_device_import(device, &texture, NULL), "buffer");
  NAMED(percell_device_export(NULL, buffer, &texture), "device");
  NAMED(percell_device_export(device, NULL, &texture), "buffer");
  NAMED(percell_device_export(device, buffer, NULL), "texture");
  NAMED(percell_device_trim(NULL), "device");

  NAMED(percell_kernel_new(NULL, COPY, NULL, &kernel), "device");
  NAMED(percell_kernel_new(device, NULL, NULL, &kernel), "source");
  NAMED(percell_kernel_new(device, COPY, NULL, NULL), "kernel");
  NAMED(percell_kernel_run(NULL, &value, 1, &new_buffer), "kernel");
  NAMED(percell_kernel_run(copy, NULL, 1, &new_buffer), "arguments");
  NAMED(percell_kernel_run(copy, &value, 1, NULL), "result");
  NAMED(percell_kernel_run_into(NULL, &value, 1, floats, 3), "kernel");
  NAMED(percell_kernel_run_into(copy, &value, 1, NULL, 3), "result");
  NAMED(percell_kernel_draw_into(NULL, &value, 1, &canvas), "kernel");
  NAMED(percell_kernel_draw_into(invert, &value, 1, NULL), "canvas");
  NAMED(percell_kernel_check(NULL, &value, 1), "kernel");
  NAMED(percell_kernel_set_constant(NULL, "k", &value), "kernel");
  NAMED(percell_kernel_set_constant(copy, NULL, &value), "name");
  NAMED(percell_kernel_set_constant(copy, "k", NULL), "value");
  NAMED(percell_kernel_set_output(NULL, one, 1), "kernel");
  NAMED(percell_kernel_set_output(copy, NULL, 1), "size");
  NAMED(percell_kernel_set_seed(NULL, 1), "kernel");
  NAMED(percell_kernel_region(NULL, one, one, 1, &kernel), "kernel");
  NAMED(percell_kernel_region(copy, NULL, one, 1, &kernel), "origin");
  NAMED(percell_kernel_region(copy, one, NULL, 1, &kernel), "size");
  NAMED(percell_kernel_region(copy, one, one, 1, NULL), "region");
  NAMED(percell_kernel_fallback_reason(NULL, &error), "kernel");
  NAMED(percell_kernel_fallback_reason(copy, NULL), "reason");
  NAMED(percell_kernel_start(NULL, &value, 1, &new_task), "kernel");
  NAMED(percell_kernel_start(copy, &value, 1, NULL), "task");

  NAMED(percell_buffer_describe(NULL, &info), "buffer");
  NAMED(percell_buffer_describe(buffer, NULL), "info");
  NAMED(percell_buffer_wait(NULL), "buffer");
  NAMED(percell_buffer_read(NULL, floats, 3), "buffer");
  NAMED(percell_buffer_read(buffer, NULL, 3), "values");
  NAMED(percell_buffer_read_doubles(NULL, &number, 1), "buffer");
  NAMED(percell_buffer_read_doubles(buffer, NULL, 3), "values");
  NAMED(percell_buffer_read_picture(NULL, &canvas), "buffer");
  NAMED(percell_buffer_read_picture(buffer, NULL), "canvas");
  NAMED(percell_buffer_mapped(NULL, "f", &new_buffer), "buffer");
  NAMED(percell_buffer_mapped(buffer, NULL, &new_buffer), "function");
  NAMED(percell_buffer_mapped(buffer, "f", NULL), "mapped");
  NAMED(percell_buffer_reduce(NULL, PERCELL_REDUCE_SUM, &number), "buffer");
  NAMED(percell_buffer_reduce(buffer, PERCELL_REDUCE_SUM, NULL), "answer");
  NAMED(percell_buffer_reduce_rows(NULL, PERCELL_REDUCE_SUM, &new_buffer), "buffer");
  NAMED(percell_buffer_reduce_rows(buffer, PERCELL_REDUCE_SUM, NULL), "answers");

  NAMED(percell_task_result(NULL, &new_buffer), "task");
  NAMED(percell_task_result(task, NULL), "result");
  NAMED(percell_task_wait(NULL, 0, &truth), "task");
  NAMED(percell_task_wait(task, 0, NULL), "finished");
  NAMED(percell_task_progress(NULL, &number), "task");
  NAMED(percell_task_progress(task, NULL), "progress");
  NAMED(percell_task_cancel(NULL), "task");
  NAMED(percell_task_on_finish(NULL, free, NULL), "task");
  NAMED(percell_task_on_finish(task, NULL, NULL), "listener");

  REFUSED(percell_task_wait(task, NAN, &truth), ARGUMENT, "NaN");
  REFUSED(percell_task_wait(task, -1, &truth), ARGUMENT, "-1");
  REFUSED(percell_buffer_reduce(buffer, 0, &number), ARGUMENT, "no `reduction` 0");
  REFUSED(percell_buffer_read(buffer, floats, 2), OUTPUT, "length 2");
  REFUSED(percell_buffer_read_doubles(buffer, &number, 1), OUTPUT, "length 1");
  REFUSED(percell_buffer_read_picture(buffer, &canvas), OUTPUT, "not a picture");
  REFUSED(percell_device_export(device, buffer, &texture), UNSUPPORTED, "didn't adopt");

  OK(percell_task_wait(task, INFINITY, &truth));
  percell_task_free(task);
  percell_buffer_free(buffer);
  percell_device_free(NULL);
  percell_kernel_free(NULL);
  percell_buffer_free(NULL);
  percell_task_free(NULL);
}

static void a_failure_gives_a_null_handle_and_its_place(void) {
  percell_kernel *kernel = copy;
  REFUSED(percell_kernel_new(device, "function (a) {\n  return a[0] * gain;\n}", NULL, &kernel), KERNEL, "`gain`");
  const percell_error *error = percell_last_error();
  CHECK(kernel == NULL && error->line == 2 && error->column == 17 && strstr(error->text, "^^^^"));
  REFUSED(percell_kernel_new(device, "function (", NULL, &kernel), SYNTAX, "");
  REFUSED(percell_kernel_new(device, "() => 1 // \xff", NULL, &kernel), ARGUMENT, "not UTF-8");
  percell_device *none = device;
  REFUSED(percell_device_open("abacus", &none), UNAVAILABLE, "`abacus`");
  CHECK(none == NULL);
}

// Runs `copy` on three floats, after a change to their description.
#define SPOILED(change, words)                                            \
  do {                                                                    \
    percell_value value = percell_floats(three, 3);                       \
    percell_buffer *result;                                               \
    change;                                                               \
    REFUSED(percell_kernel_run(copy, &value, 1, &result), ARGUMENT, words); \
  } while (0)

static void malformed_values_are_refused(void) {
  SPOILED(value.struct_size = 0, "`struct_size` of 0");
  SPOILED(value.struct_size -= 8, "`struct_size`");
  SPOILED(value.struct_size = SIZE_MAX, "`struct_size`");
  SPOILED(value.kind = 99, "in `arguments[0]`, there is no `kind` 99");
  SPOILED(value.element = 0, "no `element` 0");
  SPOILED(value.data = NULL, "`data` is null");
  SPOILED(value.data = (const char *)three + 1, "not aligned to 4");
  SPOILED(value.bytes = 3, "3 bytes");
  SPOILED(value.bytes = 8, "has 2 elements, but its shape [3] needs 3");
  SPOILED(value.bytes = SIZE_MAX - 3, "can't have");
  SPOILED(value.rank = 0, "1 to 4 dimensions");
  SPOILED(value.rank = 5, "`rank` is 5");
  SPOILED(value.shape[0] = SIZE_MAX, "more than");
  SPOILED(value = percell_buffer_value(NULL), "`buffer` is null");
  SPOILED(value = percell_picture(three, 12, 2, 1, 0), "stride of 0");
  SPOILED(value = percell_picture(three, 12, 2, 2, 8), "need 16");
  SPOILED(value = percell_value_of(PERCELL_VALUE_OMITTED), "no argument is given for `a`");
}

static void a_result_must_fit_and_lie_apart(void) {
  float memory[6] = {1, 2, 3};
  const percell_value value = percell_floats(memory, 3);
  REFUSED(percell_kernel_run_into(copy, &value, 1, memory + 3, 2), OUTPUT, "length 2");
  REFUSED(percell_kernel_run_into(copy, &value, 1, memory + 2, 3), ARGUMENT, "shares memory");
  OK(percell_kernel_run_into(copy, &value, 1, memory + 3, 3));
  CHECK(memory[5] == 3);

  const percell_value picture = percell_picture(memory, 8, 2, 1, 8);
  percell_canvas canvas = percell_canvas_of(memory, 8, 2, 1, 8);
  REFUSED(percell_kernel_draw_into(invert, &picture, 1, &canvas), ARGUMENT, "shares memory");
  canvas = percell_canvas_of(memory + 2, 7, 2, 1, 8);
  REFUSED(percell_kernel_draw_into(invert, &picture, 1, &canvas), OUTPUT, "has 7 bytes");
  canvas = percell_canvas_of(memory + 2, 8, 1, 2, 4);
  REFUSED(percell_kernel_draw_into(invert, &picture, 1, &canvas), OUTPUT, "is 1 x 2");
  canvas = percell_canvas_of(NULL, 8, 2, 1, 8);
  NAMED(percell_kernel_draw_into(invert, &picture, 1, &canvas), "canvas->data");
}

#define UNSETTLED(change, status, words)                                        \
  do {                                                                          \
    percell_settings settings = percell_default_settings();                     \
    percell_kernel *kernel;                                                     \
    change;                                                                     \
    REFUSED(percell_kernel_new(device, COPY, &settings, &kernel), status, words); \
  } while (0)

static void malformed_settings_are_refused(void) {
  const char *nothing[1] = {NULL};
  UNSETTLED(settings.struct_size = 0, ARGUMENT, "`struct_size`");
  UNSETTLED(settings.output_rank = 4, ARGUMENT, "`output_rank` is 4");
  UNSETTLED(settings.output_rank = 1, OUTPUT, "is empty");
  UNSETTLED(settings.flags = 1 << 20, UNSUPPORTED, "`flags`");
  UNSETTLED(settings.result_type = 99, ARGUMENT, "`result_type` 99");
  UNSETTLED(settings.result_type = PERCELL_INT64, ARGUMENT, "64-bit");
  UNSETTLED(settings.reserved = 1, UNSUPPORTED, "doesn't have");
  UNSETTLED(settings.constant_count = 1, ARGUMENT, "`constant_names` is null");
  UNSETTLED(settings.function_count = 1, ARGUMENT, "`functions` is null");
  UNSETTLED((settings.map_count = 1, settings.maps = nothing), ARGUMENT, "`maps[0]` is null");
}

static void a_later_header_works_until_it_uses_what_is_new(void) {
  struct { percell_value known; uint64_t later; } grown[2] = {{percell_number(3), 0}, {percell_number(4), 0}};
  grown[0].known.struct_size = grown[1].known.struct_size = sizeof *grown;
  percell_kernel *product = new_kernel(device, "(a, b) => a * b", 0);
  HOLDS(run(product, &grown->known, 2), 12);

  percell_buffer *result;
  grown[1].later = 1;
  REFUSED(percell_kernel_run(product, &grown->known, 2, &result), UNSUPPORTED, "doesn't have");
  grown[1].known.struct_size = sizeof(percell_value);
  REFUSED(percell_kernel_run(product, &grown->known, 2, &result), ARGUMENT, "another `struct_size`");
  percell_kernel_free(product);
}

void misuse_tests(void) {
  device = open_device("simd");
  copy = new_kernel(device, COPY, 0);
  invert = new_kernel(device, INVERT, 0);
  TEST(every_null_pointer_is_named());
  TEST(a_failure_gives_a_null_handle_and_its_place());
  TEST(malformed_values_are_refused());
  TEST(a_result_must_fit_and_lie_apart());
  TEST(malformed_settings_are_refused());
  TEST(a_later_header_works_until_it_uses_what_is_new());
  percell_kernel_free(invert);
  percell_kernel_free(copy);
  percell_device_free(device);
}
