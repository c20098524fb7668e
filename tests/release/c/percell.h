#ifndef PERCELL_H
#define PERCELL_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define PERCELL_FLAG_SEEDED 1
#define PERCELL_FLAG_DOUBLE 2
#define PERCELL_FLAG_CHECKED 4
typedef struct percell_buffer percell_buffer;
typedef struct percell_device percell_device;
typedef struct percell_kernel percell_kernel;
typedef struct percell_task percell_task;
typedef int32_t percell_status;
typedef struct percell_error {
  size_t struct_size;
  percell_status status;
  const char *message;
  const char *text;
  size_t line;
  size_t column;
} percell_error;
typedef int32_t percell_device_kind;
typedef struct percell_report {
  size_t struct_size;
  const char *backend;
  const char *device;
  percell_device_kind kind;
  size_t detail_count;
  const char *const *detail_names;
  const char *const *detail_values;
} percell_report;
typedef int32_t percell_value_kind;
typedef int32_t percell_element;
typedef struct percell_value {
  size_t struct_size;
  const struct percell_buffer *buffer;
  percell_value_kind kind;
  percell_element element;
  double number;
  const void *data;
  size_t bytes;
  size_t rank;
  size_t shape[4];
  size_t stride;
} percell_value;
typedef struct percell_settings {
  size_t struct_size;
  const char *name;
  size_t output_rank;
  size_t output[3];
  size_t constant_count;
  const char *const *constant_names;
  const struct percell_value *constant_values;
  size_t function_count;
  const char *const *functions;
  size_t map_count;
  const char *const *maps;
  uint64_t seed;
  uint32_t loop_limit;
  uint32_t flags;
} percell_settings;
typedef struct percell_canvas {
  size_t struct_size;
  void *data;
  size_t bytes;
  size_t width;
  size_t height;
  size_t stride;
} percell_canvas;
typedef struct percell_buffer_info {
  size_t struct_size;
  size_t rank;
  size_t shape[4];
  size_t count;
  bool is_picture;
} percell_buffer_info;
typedef int32_t percell_reduction;
typedef void (*percell_listener)(void *context);
typedef void *(*percell_gl_loader)(const char *name, void *context);
typedef int32_t percell_texture_format;
typedef struct percell_texture {
  size_t struct_size;
  uint32_t name;
  uint32_t width;
  uint32_t height;
  percell_texture_format format;
} percell_texture;
#define PERCELL_OK 0
#define PERCELL_ERROR_SYNTAX 1
#define PERCELL_ERROR_KERNEL 2
#define PERCELL_ERROR_ARGUMENT 3
#define PERCELL_ERROR_OUTPUT 4
#define PERCELL_ERROR_LOOP_LIMIT 5
#define PERCELL_ERROR_CHECK 6
#define PERCELL_ERROR_LIMIT 7
#define PERCELL_ERROR_UNAVAILABLE 8
#define PERCELL_ERROR_UNSUPPORTED 9
#define PERCELL_ERROR_OUT_OF_MEMORY 10
#define PERCELL_ERROR_DEVICE 11
#define PERCELL_ERROR_DEVICE_LOST 12
#define PERCELL_ERROR_CANCELLED 13
#define PERCELL_ERROR_INTERNAL 14
#define PERCELL_DEVICE_CPU 1
#define PERCELL_DEVICE_GPU 2
#define PERCELL_DEVICE_SOFTWARE_GPU 3
#define PERCELL_VALUE_OMITTED 0
#define PERCELL_VALUE_NUMBER 1
#define PERCELL_VALUE_BOOLEAN 2
#define PERCELL_VALUE_ARRAY 3
#define PERCELL_VALUE_PICTURE 4
#define PERCELL_VALUE_BUFFER 5
#define PERCELL_FLOAT32 1
#define PERCELL_FLOAT64 2
#define PERCELL_INT8 3
#define PERCELL_UINT8 4
#define PERCELL_INT16 5
#define PERCELL_UINT16 6
#define PERCELL_INT32 7
#define PERCELL_UINT32 8
#define PERCELL_REDUCE_SUM 1
#define PERCELL_REDUCE_MIN 2
#define PERCELL_REDUCE_MAX 3
#define PERCELL_REDUCE_ARG_MIN 4
#define PERCELL_REDUCE_ARG_MAX 5
#define PERCELL_TEXTURE_RGBA8 1
#define PERCELL_TEXTURE_R32F 2
#define PERCELL_TEXTURE_RGBA32F 3
#define PERCELL_TEXTURE_R32UI 4
#define PERCELL_TEXTURE_RG32UI 5
#define PERCELL_TEXTURE_RGBA32UI 6
#define PERCELL_TEXTURE_PACKED_RGBA8 7
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
const struct percell_error *percell_last_error(void);
const char *percell_version(void);
const char *percell_backend_name(size_t index);
percell_status percell_device_open(const char *backend, struct percell_device **device);
percell_status percell_device_report(const struct percell_device *device,
                                     const struct percell_report **report);
percell_status percell_device_add_function(const struct percell_device *device, const char *source);
percell_status percell_device_add_native(const struct percell_device *device,
                                         const char *name,
                                         const char *glsl);
void percell_device_free(struct percell_device *device);
percell_status percell_kernel_new(const struct percell_device *device,
                                  const char *source,
                                  const struct percell_settings *settings,
                                  struct percell_kernel **kernel);
percell_status percell_kernel_run(const struct percell_kernel *kernel,
                                  const struct percell_value *arguments,
                                  size_t argument_count,
                                  struct percell_buffer **result);
percell_status percell_kernel_run_into(const struct percell_kernel *kernel,
                                       const struct percell_value *arguments,
                                       size_t argument_count,
                                       float *result,
                                       size_t count);
percell_status percell_kernel_draw_into(const struct percell_kernel *kernel,
                                        const struct percell_value *arguments,
                                        size_t argument_count,
                                        const struct percell_canvas *canvas);
percell_status percell_kernel_check(const struct percell_kernel *kernel,
                                    const struct percell_value *arguments,
                                    size_t argument_count);
percell_status percell_kernel_set_constant(const struct percell_kernel *kernel,
                                           const char *name,
                                           const struct percell_value *value);
percell_status percell_kernel_set_output(const struct percell_kernel *kernel,
                                         const size_t *size,
                                         size_t rank);
percell_status percell_kernel_set_seed(const struct percell_kernel *kernel, uint64_t seed);
percell_status percell_kernel_region(const struct percell_kernel *kernel,
                                     const size_t *origin,
                                     const size_t *size,
                                     size_t rank,
                                     struct percell_kernel **region);
percell_status percell_kernel_fallback_reason(const struct percell_kernel *kernel,
                                              const struct percell_error **reason);
void percell_kernel_free(struct percell_kernel *kernel);
percell_status percell_device_upload(const struct percell_device *device,
                                     const struct percell_value *value,
                                     struct percell_buffer **buffer);
percell_status percell_buffer_describe(const struct percell_buffer *buffer,
                                       const struct percell_buffer_info **info);
percell_status percell_buffer_wait(const struct percell_buffer *buffer);
percell_status percell_buffer_read(const struct percell_buffer *buffer,
                                   float *values,
                                   size_t count);
percell_status percell_buffer_read_doubles(const struct percell_buffer *buffer,
                                           double *values,
                                           size_t count);
percell_status percell_buffer_read_picture(const struct percell_buffer *buffer,
                                           const struct percell_canvas *canvas);
percell_status percell_buffer_mapped(const struct percell_buffer *buffer,
                                     const char *function,
                                     struct percell_buffer **mapped);
percell_status percell_buffer_reduce(const struct percell_buffer *buffer,
                                     percell_reduction reduction,
                                     double *answer);
percell_status percell_buffer_reduce_rows(const struct percell_buffer *buffer,
                                          percell_reduction reduction,
                                          struct percell_buffer **answers);
void percell_buffer_free(struct percell_buffer *buffer);
percell_status percell_kernel_start(const struct percell_kernel *kernel,
                                    const struct percell_value *arguments,
                                    size_t argument_count,
                                    struct percell_task **task);
percell_status percell_task_result(const struct percell_task *task, struct percell_buffer **result);
percell_status percell_task_wait(const struct percell_task *task, double seconds, bool *finished);
percell_status percell_task_progress(const struct percell_task *task, double *progress);
percell_status percell_task_cancel(const struct percell_task *task);
percell_status percell_task_on_finish(const struct percell_task *task,
                                      percell_listener listener,
                                      void *context);
void percell_task_free(struct percell_task *task);
percell_status percell_device_adopt(const char *backend,
                                    percell_gl_loader loader,
                                    void *context,
                                    struct percell_device **device);
percell_status percell_device_import(const struct percell_device *device,
                                     const struct percell_texture *texture,
                                     struct percell_buffer **buffer);
percell_status percell_device_export(const struct percell_device *device,
                                     const struct percell_buffer *buffer,
                                     struct percell_texture *texture);
percell_status percell_device_trim(const struct percell_device *device);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
static inline percell_value percell_value_of(percell_value_kind kind) {
  percell_value value;
  memset(&value, 0, sizeof value);
  value.struct_size = sizeof value;
  value.kind = kind;
  return value;
}
static inline percell_value percell_number(double number) {
  percell_value value = percell_value_of(PERCELL_VALUE_NUMBER);
  value.number = number;
  return value;
}
static inline percell_value percell_boolean(bool truth) {
  percell_value value = percell_value_of(PERCELL_VALUE_BOOLEAN);
  value.number = truth;
  return value;
}
static inline percell_value percell_array(percell_element element, const void *data, size_t bytes,
                                          const size_t *shape, size_t rank) {
  percell_value value = percell_value_of(PERCELL_VALUE_ARRAY);
  value.element = element;
  value.data = data;
  value.bytes = bytes;
  value.rank = shape ? rank : 0;
  for (size_t i = 0; i < value.rank && i < 4; i++) value.shape[i] = shape[i];
  return value;
}
static inline percell_value percell_floats(const float *data, size_t count) {
  return percell_array(PERCELL_FLOAT32, data, count * sizeof(float), &count, 1);
}
static inline percell_value percell_picture(const void *rgba, size_t bytes, size_t width,
                                            size_t height, size_t stride) {
  percell_value value = percell_value_of(PERCELL_VALUE_PICTURE);
  value.data = rgba;
  value.bytes = bytes;
  value.shape[0] = height;
  value.shape[1] = width;
  value.stride = stride;
  return value;
}
static inline percell_value percell_buffer_value(const percell_buffer *buffer) {
  percell_value value = percell_value_of(PERCELL_VALUE_BUFFER);
  value.buffer = buffer;
  return value;
}
static inline percell_canvas percell_canvas_of(void *rgba, size_t bytes, size_t width,
                                               size_t height, size_t stride) {
  percell_canvas canvas;
  memset(&canvas, 0, sizeof canvas);
  canvas.struct_size = sizeof canvas;
  canvas.data = rgba;
  canvas.bytes = bytes;
  canvas.width = width;
  canvas.height = height;
  canvas.stride = stride;
  return canvas;
}
static inline percell_settings percell_default_settings(void) {
  percell_settings settings;
  memset(&settings, 0, sizeof settings);
  settings.struct_size = sizeof settings;
  return settings;
}
#endif
