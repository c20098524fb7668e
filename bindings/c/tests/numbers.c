// Whole numbers stay exact on their way in and out. Expected values are plain JavaScript's.

#include "check.h"

#define ROW(element, data) percell_array(element, data, sizeof data, (size_t[]){COUNT(data)}, 1)
#define READS(buffer, element, type, ...)                                  \
  do {                                                                     \
    const type expected[] = {__VA_ARGS__};                                 \
    type found[COUNT(expected)];                                           \
    OK(percell_buffer_read_as(buffer, element, found, sizeof found));      \
    CHECK(memcmp(found, expected, sizeof found) == 0);                     \
  } while (0)

static percell_element exact_type(const percell_buffer *buffer) {
  percell_element type;
  OK(percell_buffer_exact_type(buffer, &type));
  return type;
}

static percell_buffer *run_once(const percell_device *device, const char *source, percell_element type, percell_value argument) {
  percell_settings settings = percell_default_settings();
  settings.result_type = type;
  percell_kernel *kernel;
  OK(percell_kernel_new(device, source, &settings, &kernel));
  percell_buffer *result = run(kernel, &argument, 1);
  percell_kernel_free(kernel);
  return result;
}

static void arguments_keep_every_digit(const percell_device *device) {
  const double doubles[] = {20240101, 1700000000123, 9007199254740992};
  const int64_t negatives[] = {-20240101, 1700000000123, -9007199254740992};
  const uint64_t positives[] = {20240101, 1700000000123, 9007199254740992};
  const char *rest = "a => a[this.thread.x] % 1000";
  HOLDS(run_once(device, rest, 0, ROW(PERCELL_FLOAT64, doubles)), 101, 123, 992);
  HOLDS(run_once(device, rest, 0, ROW(PERCELL_INT64, negatives)), -101, 123, -992);
  HOLDS(run_once(device, rest, 0, ROW(PERCELL_UINT64, positives)), 101, 123, 992);
  HOLDS(run_once(device, "t => t % 1000", 0, percell_number(1700000000123)), 123);
  const uint8_t bytes[] = {200, 3};
  HOLDS(run_once(device, COPY, 0, ROW(PERCELL_UINT8_CLAMPED, bytes)), 200, 3);

  const int64_t beyond[] = {0, -9007199254740993};
  const percell_value value = ROW(PERCELL_INT64, beyond);
  percell_buffer *upload;
  REFUSED(percell_device_upload(device, &value, &upload), ARGUMENT, "element [1], -9007199254740993, is beyond 2^53");

  const percell_value lone = percell_array(PERCELL_INT64, &negatives[1], sizeof(int64_t), NULL, 0);
  HOLDS(run_once(device, "t => t % 1000", 0, lone), 123);
  const percell_value too_large = percell_array(PERCELL_INT64, &beyond[1], sizeof(int64_t), NULL, 0);
  REFUSED(percell_device_upload(device, &too_large, &upload), ARGUMENT, "-9007199254740993 is beyond 2^53");
}

static void results_are_read_and_reduced_exactly(const percell_device *device) {
  const uint32_t fitting[] = {255, 4278190080u}, wide[] = {255, 4278190081u};
  percell_buffer *result = run_once(device, COPY, 0, ROW(PERCELL_UINT32, fitting));
  CHECK(exact_type(result) == PERCELL_FLOAT32);
  percell_buffer_free(result);

  result = run_once(device, COPY, 0, ROW(PERCELL_UINT32, wide));
  CHECK(exact_type(result) == PERCELL_FLOAT64);
  READS(result, PERCELL_FLOAT64, double, 255, 4278190081);
  READS(result, PERCELL_UINT32, uint32_t, 255, 4278190081u);
  READS(result, PERCELL_INT32, int32_t, 255, -16777215);
  READS(result, PERCELL_UINT8, uint8_t, 255, 1);
  double sum, doubles[2];
  OK(percell_buffer_read_doubles(result, doubles, 2));
  OK(percell_buffer_reduce(result, PERCELL_REDUCE_SUM, &sum));
  CHECK(doubles[1] == 4278190081 && sum == 4278190336);

  REFUSED(percell_buffer_read_as(result, PERCELL_INT32, doubles, 12), OUTPUT, "length 3");
  REFUSED(percell_buffer_read_as(result, PERCELL_INT32, doubles, 7), ARGUMENT, "no whole number");
  REFUSED(percell_buffer_read_as(result, PERCELL_INT32, NULL, 8), ARGUMENT, "`values` is null");
  REFUSED(percell_buffer_read_as(result, PERCELL_INT64, doubles, 16), ARGUMENT, "64-bit");
  REFUSED(percell_buffer_read_as(result, PERCELL_UINT8_CLAMPED, doubles, 2), ARGUMENT, "clamp");
  REFUSED(percell_buffer_read_as(result, 99, doubles, 16), ARGUMENT, "`element` 99");
  percell_buffer_free(result);
}

static void a_result_type_converts_as_its_typed_array_does(const percell_device *device) {
  const double numbers[] = {-1.5, 200.75, 4278190081};
#define CONVERTS(element, type, ...)                                                         \
  do {                                                                                       \
    percell_buffer *result = run_once(device, COPY, element, ROW(PERCELL_FLOAT64, numbers)); \
    percell_element own;                                                                     \
    OK(percell_buffer_result_type(result, &own));                                            \
    CHECK(own == element && exact_type(result) == element);                                  \
    READS(result, element, type, __VA_ARGS__);                                               \
    READS(result, PERCELL_FLOAT64, double, __VA_ARGS__);                                     \
    percell_buffer_free(result);                                                             \
  } while (0)
  CONVERTS(PERCELL_INT8, int8_t, -1, -56, 1);
  CONVERTS(PERCELL_UINT8, uint8_t, 255, 200, 1);
  CONVERTS(PERCELL_UINT8_CLAMPED, uint8_t, 0, 201, 255);
  CONVERTS(PERCELL_INT16, int16_t, -1, 200, 1);
  CONVERTS(PERCELL_UINT16, uint16_t, 65535, 200, 1);
  CONVERTS(PERCELL_INT32, int32_t, -1, 200, -16777215);
  CONVERTS(PERCELL_UINT32, uint32_t, 4294967295u, 200, 4278190081u);
  CONVERTS(PERCELL_FLOAT32, float, -1.5, 200.75, 4278190080);
  CONVERTS(PERCELL_FLOAT64, double, -1.5, 200.75, 4278190081);
}

static void settings_of_the_first_version_have_no_result_type(const percell_device *device) {
  percell_settings settings = percell_default_settings();
  settings.struct_size = offsetof(percell_settings, result_type);
  settings.result_type = PERCELL_UINT8;
  percell_kernel *kernel;
  OK(percell_kernel_new(device, "() => 300.5", &settings, &kernel));
  HOLDS(run(kernel, NULL, 0), 300.5);
  percell_kernel_free(kernel);
}

void number_tests(const char *backend) {
  percell_device *device = open_device(backend);
  TEST(arguments_keep_every_digit(device));
  TEST(results_are_read_and_reduced_exactly(device));
  TEST(a_result_type_converts_as_its_typed_array_does(device));
  TEST(settings_of_the_first_version_have_no_result_type(device));
  percell_device_free(device);
}
