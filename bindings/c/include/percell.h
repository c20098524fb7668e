// percell: runs a JavaScript function over a grid, on vector units, threads or a GPU.
// cbindgen makes this file from bindings/c/src, so don't edit it.
//
// Errors     A call that can fail gives a percell_status, and percell_last_error() says more. A
//            pointer may be null only where that is said, or when its count is 0.
// Ownership  A handle that a call gives is yours until you pass it to its _free, in any order. A
//            call that fails gives null in its place. Your memory is used only during the call.
// Threads    Any threads may use a handle at once, but none may while it is freed. A device that
//            adopted a GL context works only on that context's thread.
// Growth     Zero a struct and set its struct_size, as the functions at the end of this file do.
//            Later versions add fields at the end, and values to each list of constants.
// Text       Strings are UTF-8, and end with a zero.

#ifndef PERCELL_H
#define PERCELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// A flag of percell_settings: `seed` counts.
#define PERCELL_FLAG_SEEDED 1

// A flag: numbers are JavaScript's own doubles. The CPU backends have it, and "auto" goes there.
#define PERCELL_FLAG_DOUBLE 2

// A flag: a run fails at an index out of bounds and the like. Only "cpu" has it, and "auto" goes there.
#define PERCELL_FLAG_CHECKED 4

// A flag: allows fused multiply-add and reordered sums, which can change the last bits.
#define PERCELL_FLAG_FAST_MATH 8

// An option of a scan: each element is left out of its own sum.
#define PERCELL_EXCLUSIVE 1

// An option of a sort: the order is reversed. Equal keys still keep theirs.
#define PERCELL_DESCENDING 2

// An option of a reduction or a scan: the last dimension is components, each with an answer of its own.
#define PERCELL_BY_COMPONENT 4

// A result or an upload, on its device. Its contents never change. A fault on a GPU may surface
// only when it is read or waited for.
typedef struct percell_buffer percell_buffer;

// An open backend. Its kernels, buffers and tasks keep it open.
typedef struct percell_device percell_device;

// A JavaScript function that is ready to run over a grid.
typedef struct percell_kernel percell_kernel;

// A run in progress. A device runs its tasks in order. On an adopted context they advance only while
// its thread calls percell_task_wait, percell_task_progress or percell_task_result.
typedef struct percell_task percell_task;

// PERCELL_OK, or one of the PERCELL_ERROR_ codes.
typedef int32_t percell_status;

// A failure. Its status is stable, and its wording is not.
typedef struct percell_error {
  // The size of this struct in the library's version.
  size_t struct_size;
  // What went wrong.
  percell_status status;
  // The cause, in one line.
  const char *message;
  // The cause, with the marked line of source and a way out where it has them.
  const char *text;
  // The line in the kernel's source, from 1, or else 0.
  size_t line;
  // The column in characters, likewise.
  size_t column;
} percell_error;

// What does a device's work: one of the PERCELL_DEVICE_ kinds.
typedef int32_t percell_device_kind;

// What a device is, and what was decided when it opened.
typedef struct percell_report {
  // The size of this struct in the library's version.
  size_t struct_size;
  // The backend's name, such as "gles3".
  const char *backend;
  // The processor or driver, in its own words.
  const char *device;
  // What does the work.
  percell_device_kind kind;
  // The number of findings and choices, which are for people to read.
  size_t detail_count;
  // The name of each.
  const char *const *detail_names;
  // The value of each.
  const char *const *detail_values;
} percell_report;

// One of the PERCELL_VALUE_ kinds.
typedef int32_t percell_value_kind;

// How an array's elements are stored: PERCELL_FLOAT32, or one of those after it.
typedef int32_t percell_element;

// An argument, a constant or an upload. The functions at the end of this file make each kind.
typedef struct percell_value {
  // `sizeof(percell_value)`
  size_t struct_size;
  // A result or an upload.
  const struct percell_buffer *buffer;
  // Which other fields count.
  percell_value_kind kind;
  // The type of an array's elements.
  percell_element element;
  // A number or a boolean.
  double number;
  // The elements, with the last index varying fastest, aligned for their type.
  const void *data;
  // The size of `data`. It is checked against the shape.
  size_t bytes;
  // 1 to 3, or 4 if the last length is 2 to 4. With 0, one 64-bit integer is passed as a number.
  size_t rank;
  // The lengths, outermost first: with {height, width}, `a[y][x]` is element `y * width + x`.
  size_t shape[4];
  // The bytes from the start of one row of a picture to the start of the next.
  size_t stride;
} percell_value;

// How to make a kernel. Zeros are the defaults.
typedef struct percell_settings {
  // `sizeof(percell_settings)`
  size_t struct_size;
  // The file name that errors show, or null.
  const char *name;
  // How many axes the output has, up to 3. With 0, each call takes the axes that the kernel
  // uses from the arrays that it indexes by them.
  size_t output_rank;
  // The output's width, height and depth.
  size_t output[3];
  // The number of constants.
  size_t constant_count;
  // The name of each in `this.constants`.
  const char *const *constant_names;
  // The value of each. A number is compiled in, and an array is uploaded.
  const struct percell_value *constant_values;
  // The number of helpers.
  size_t function_count;
  // The source of each: a named function, or a file of functions and constants.
  const char *const *functions;
  // The number of mapped functions.
  size_t map_count;
  // The name of each. What it returns is a further result, for percell_buffer_mapped.
  const char *const *maps;
  // Makes `Math.random()` repeatable, with the flag PERCELL_FLAG_SEEDED.
  uint64_t seed;
  // How many loop iterations one cell may run; 0 means 2^24.
  uint32_t loop_limit;
  // Any of the PERCELL_FLAG_ constants.
  uint32_t flags;
  // Converts each number that is returned, as storing into a typed array of this element would.
  // With 0, a fraction is a float and an integer is exact.
  percell_element result_type;
  // Must be 0. It stands where padding would, so that a later field can.
  uint32_t reserved;
} percell_settings;

// Your memory, to receive a picture as RGBA bytes, top row first.
typedef struct percell_canvas {
  // `sizeof(percell_canvas)`
  size_t struct_size;
  // The first pixel. The bytes between and after the rows are left alone.
  void *data;
  // The size of `data`, which must reach the last pixel.
  size_t bytes;
  // The width in pixels, which must be the picture's.
  size_t width;
  // The height, likewise.
  size_t height;
  // The bytes from the start of one row to the start of the next.
  size_t stride;
} percell_canvas;

// What a buffer holds.
typedef struct percell_buffer_info {
  // The size of this struct in the library's version.
  size_t struct_size;
  // How many lengths it has.
  size_t rank;
  // Its depth, height, width and components, as far as it has them.
  size_t shape[4];
  // Their product: how many numbers it has, or bytes if it is a picture.
  size_t count;
  // Whether it was drawn with `this.color`, or uploaded as a picture.
  bool is_picture;
} percell_buffer_info;

// A way to make one number of many: one of the PERCELL_REDUCE_ codes.
typedef int32_t percell_reduction;

// What a scatter makes of the values that go to one place: one of the PERCELL_COMBINE_ codes.
typedef int32_t percell_combine;

// Told that a task has ended. It must not throw, or wait for another task of the device.
typedef void (*percell_listener)(void *context);

// Gives the address of a GL function such as "glDrawArrays", or null.
typedef void *(*percell_gl_loader)(const char *name, void *context);

// What a texture's texels hold: one of the PERCELL_TEXTURE_ formats.
typedef int32_t percell_texture_format;

// Level 0 of a GL_TEXTURE_2D. Row 0 is a picture's bottom row.
typedef struct percell_texture {
  // `sizeof(percell_texture)`, which you set for percell_device_export too.
  size_t struct_size;
  // Its name in OpenGL ES.
  uint32_t name;
  // Its width in texels.
  uint32_t width;
  // Its height in texels.
  uint32_t height;
  // What they hold.
  percell_texture_format format;
} percell_texture;

// The call succeeded.
#define PERCELL_OK 0

// The source is not valid JavaScript.
#define PERCELL_ERROR_SYNTAX 1

// The source is JavaScript that a kernel can't contain, or doesn't fit its arguments.
#define PERCELL_ERROR_KERNEL 2

// An argument, of the kernel or of the C function, is missing, extra or malformed.
#define PERCELL_ERROR_ARGUMENT 3

// The output size is empty or too large, or a result was read as the wrong thing.
#define PERCELL_ERROR_OUTPUT 4

// A cell ran more loop iterations than the limit, or than the driver allows.
#define PERCELL_ERROR_LOOP_LIMIT 5

// In checked mode, a cell did something for which JavaScript gives another result.
#define PERCELL_ERROR_CHECK 6

// The kernel or its data is larger than percell or the device can handle.
#define PERCELL_ERROR_LIMIT 7

// The backend is unknown, is not in this build, or found no device that works.
#define PERCELL_ERROR_UNAVAILABLE 8

// This backend or this version can't do what was asked, though another may.
#define PERCELL_ERROR_UNSUPPORTED 9

// The host or the device ran out of memory.
#define PERCELL_ERROR_OUT_OF_MEMORY 10

// The driver rejected a program or dropped work.
#define PERCELL_ERROR_DEVICE 11

// The device was lost, along with its buffers. Opening it again may succeed.
#define PERCELL_ERROR_DEVICE_LOST 12

// The run was cancelled.
#define PERCELL_ERROR_CANCELLED 13

// A fault in percell itself.
#define PERCELL_ERROR_INTERNAL 14

// The host's processor.
#define PERCELL_DEVICE_CPU 1

// A real GPU.
#define PERCELL_DEVICE_GPU 2

// A GPU driver that runs on the host's processor.
#define PERCELL_DEVICE_SOFTWARE_GPU 3

// `float`
#define PERCELL_FLOAT32 1

// `double`
#define PERCELL_FLOAT64 2

// `int8_t`
#define PERCELL_INT8 3

// `uint8_t`
#define PERCELL_UINT8 4

// `int16_t`
#define PERCELL_INT16 5

// `uint16_t`
#define PERCELL_UINT16 6

// `int32_t`
#define PERCELL_INT32 7

// `uint32_t`
#define PERCELL_UINT32 8

// `uint8_t`, as in a `Uint8ClampedArray`: a number that is stored becomes the nearest byte.
#define PERCELL_UINT8_CLAMPED 9

// `int64_t`, for a percell_value only. It is copied to a plain array, and refused beyond 2^53.
#define PERCELL_INT64 10

// `uint64_t`, likewise.
#define PERCELL_UINT64 11

// Leaves a parameter to its default, as `undefined` does.
#define PERCELL_VALUE_OMITTED 0

// A `number`.
#define PERCELL_VALUE_NUMBER 1

// True if `number` is not 0.
#define PERCELL_VALUE_BOOLEAN 2

// `data` of some `element` and `shape`. A CPU reads it where it is.
#define PERCELL_VALUE_ARRAY 3

// RGBA `data`, top row first, with a `stride`. Its `shape` starts with the height and the width.
// The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0 at the bottom.
#define PERCELL_VALUE_PICTURE 4

// A `buffer` of any device.
#define PERCELL_VALUE_BUFFER 5

// Their sum, added pairwise in an order that depends only on the shape.
#define PERCELL_REDUCE_SUM 1

// The least; NaN if there is one.
#define PERCELL_REDUCE_MIN 2

// The greatest, likewise.
#define PERCELL_REDUCE_MAX 3

// The index of the first element that is the least, or of the first NaN.
#define PERCELL_REDUCE_ARG_MIN 4

// The index of the first element that is the greatest, or of the first NaN.
#define PERCELL_REDUCE_ARG_MAX 5

// Their sum over their count.
#define PERCELL_REDUCE_MEAN 6

// Their sum.
#define PERCELL_COMBINE_SUM 1

// The least; NaN if there is one.
#define PERCELL_COMBINE_MIN 2

// The greatest, likewise.
#define PERCELL_COMBINE_MAX 3

// The one that comes last.
#define PERCELL_COMBINE_LAST 4

// RGBA8: a pixel. It can be imported, as can the next two.
#define PERCELL_TEXTURE_RGBA8 1

// R32F, or LUMINANCE of type FLOAT: a float.
#define PERCELL_TEXTURE_R32F 2

// RGBA32F: up to four floats.
#define PERCELL_TEXTURE_RGBA32F 3

// R32UI: a float's bits, for uintBitsToFloat.
#define PERCELL_TEXTURE_R32UI 4

// RG32UI: the bits of two.
#define PERCELL_TEXTURE_RG32UI 5

// RGBA32UI: the bits of three or four.
#define PERCELL_TEXTURE_RGBA32UI 6

// RGBA8: a float's four bytes, with the least significant in red.
#define PERCELL_TEXTURE_PACKED_RGBA8 7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The last failure on this thread, or null. It stays valid until the next one.
const struct percell_error *percell_last_error(void);

// The library's version, such as "0.1.0".
const char *percell_version(void);

// The name of each backend in this build, and null after the last. One may still fail to open.
const char *percell_backend_name(size_t index);

// Opens a backend by name, which then runs each kernel or fails. "auto" is a real GPU that passes
// its self-test, or else the fastest CPU backend, and moves to that when its GPU refuses a call.
percell_status percell_device_open(const char *backend, struct percell_device **device);

// Gives the device's report, which lasts as long as the handle.
percell_status percell_device_report(const struct percell_device *device,
                                     const struct percell_report **report);

// Shares a named function, or a file of functions and constants, with the kernels that are made
// from now on.
percell_status percell_device_add_function(const struct percell_device *device, const char *source);

// Lets those kernels call `name`, a function that `glsl` defines, on the OpenGL ES backends. With
// a null name, `glsl` is for such functions to share.
percell_status percell_device_add_native(const struct percell_device *device,
                                         const char *name,
                                         const char *glsl);

// Frees the handle, which may be null.
void percell_device_free(struct percell_device *device);

// Parses a function, or a file that holds one. `settings` may be null. The first call of each kind
// compiles it.
percell_status percell_kernel_new(const struct percell_device *device,
                                  const char *source,
                                  const struct percell_settings *settings,
                                  struct percell_kernel **kernel);

// Computes every cell, and leaves the result on the device.
percell_status percell_kernel_run(const struct percell_kernel *kernel,
                                  const struct percell_value *arguments,
                                  size_t argument_count,
                                  struct percell_buffer **result);

// Computes every cell straight into exactly `count` floats, which no argument may overlap. After
// an error they are unspecified. Floats round integers past 2^24, which percell_kernel_run keeps.
percell_status percell_kernel_run_into(const struct percell_kernel *kernel,
                                       const struct percell_value *arguments,
                                       size_t argument_count,
                                       float *result,
                                       size_t count);

// Likewise for a kernel that draws with `this.color`. Rows with gaps between them cost one copy.
percell_status percell_kernel_draw_into(const struct percell_kernel *kernel,
                                        const struct percell_value *arguments,
                                        size_t argument_count,
                                        const struct percell_canvas *canvas);

// Compiles the kernel for such arguments, and reports what a call would be refused for.
percell_status percell_kernel_check(const struct percell_kernel *kernel,
                                    const struct percell_value *arguments,
                                    size_t argument_count);

// Changes a constant that the kernel was made with, for the calls that start from now on.
percell_status percell_kernel_set_constant(const struct percell_kernel *kernel,
                                           const char *name,
                                           const struct percell_value *value);

// Changes the output's size, likewise. It has `rank` lengths, and starts with the width.
percell_status percell_kernel_set_output(const struct percell_kernel *kernel,
                                         const size_t *size,
                                         size_t rank);

// Sets the seed, and starts `Math.random()` from its beginning.
percell_status percell_kernel_set_seed(const struct percell_kernel *kernel, uint64_t seed);

// Makes a kernel that computes only a box of the output, from its first cell and its size, both
// width first. It shares the compiled programs. A call checks the box.
percell_status percell_kernel_region(const struct percell_kernel *kernel,
                                     const size_t *origin,
                                     const size_t *size,
                                     size_t rank,
                                     struct percell_kernel **region);

// Gives why "auto" last moved a call of this kernel from its GPU to the CPU, or null if it never
// did. A reason becomes this thread's percell_last_error, and lasts as long.
percell_status percell_kernel_fallback_reason(const struct percell_kernel *kernel,
                                              const struct percell_error **reason);

// Frees the handle, which may be null.
void percell_kernel_free(struct percell_kernel *kernel);

// Copies an array, a picture or another device's buffer to the device, so that calls needn't.
percell_status percell_device_upload(const struct percell_device *device,
                                     const struct percell_value *value,
                                     struct percell_buffer **buffer);

// Gives the buffer's description, which lasts as long as the handle.
percell_status percell_buffer_describe(const struct percell_buffer *buffer,
                                       const struct percell_buffer_info **info);

// Gives a type that holds each of its numbers, without looking at them: the settings'
// `result_type`, or else what it was computed or uploaded as.
percell_status percell_buffer_result_type(const struct percell_buffer *buffer,
                                          percell_element *element);

// Gives the type in which to hand a result on: the settings' `result_type`, PERCELL_FLOAT64 with
// PERCELL_FLAG_DOUBLE, and otherwise PERCELL_FLOAT32 unless that would round one of its numbers.
// It may have to read them.
percell_status percell_buffer_exact_type(const struct percell_buffer *buffer,
                                         percell_element *element);

// Waits until it is computed, and reports any fault, without reading it back.
percell_status percell_buffer_wait(const struct percell_buffer *buffer);

// Copies its numbers to exactly `count` floats, with the last length varying fastest. That
// rounds doubles, and integers past 2^24.
percell_status percell_buffer_read(const struct percell_buffer *buffer,
                                   float *values,
                                   size_t count);

// Likewise, with nothing rounded.
percell_status percell_buffer_read_doubles(const struct percell_buffer *buffer,
                                           double *values,
                                           size_t count);

// Likewise, to exactly `bytes` of any element but the 64-bit integers, converted as storing into a
// typed array converts. Only a buffer of PERCELL_UINT8_CLAMPED can be read as that.
percell_status percell_buffer_read_as(const struct percell_buffer *buffer,
                                      percell_element element,
                                      void *values,
                                      size_t bytes);

// Copies its picture to a canvas of the same size.
percell_status percell_buffer_read_picture(const struct percell_buffer *buffer,
                                           const struct percell_canvas *canvas);

// Gives what a mapped function returned, in the call whose result is `buffer`.
percell_status percell_buffer_mapped(const struct percell_buffer *buffer,
                                     const char *function,
                                     struct percell_buffer **mapped);

// Reduces all its elements on its device, and reads back only the answer.
percell_status percell_buffer_reduce(const struct percell_buffer *buffer,
                                     percell_reduction reduction,
                                     double *answer);

// Reduces each row, which is its last dimension, and leaves the answers on its device.
percell_status percell_buffer_reduce_rows(const struct percell_buffer *buffer,
                                          percell_reduction reduction,
                                          struct percell_buffer **answers);

// Frees the handle, which may be null.
void percell_buffer_free(struct percell_buffer *buffer);

// Reduces all of an array to one number, or to one for each component.
percell_status percell_device_reduce(const struct percell_device *device,
                                     const struct percell_value *values,
                                     percell_reduction reduction,
                                     uint32_t options,
                                     struct percell_buffer **result);

// Reduces each row, likewise.
percell_status percell_device_reduce_rows(const struct percell_device *device,
                                          const struct percell_value *values,
                                          percell_reduction reduction,
                                          uint32_t options,
                                          struct percell_buffer **result);

// Gives the running sums along each row.
percell_status percell_device_scan(const struct percell_device *device,
                                   const struct percell_value *values,
                                   uint32_t options,
                                   struct percell_buffer **result);

// Sorts each row: ascending, with -0 before 0 and NaN last.
percell_status percell_device_sort(const struct percell_device *device,
                                   const struct percell_value *keys,
                                   uint32_t options,
                                   struct percell_buffer **result);

// Gives the indices that would sort each row. Equal keys keep their order.
percell_status percell_device_argsort(const struct percell_device *device,
                                      const struct percell_value *keys,
                                      uint32_t options,
                                      struct percell_buffer **result);

// Gives the values whose mask is neither 0 nor NaN, in order. There may be none.
percell_status percell_device_filter(const struct percell_device *device,
                                     const struct percell_value *values,
                                     const struct percell_value *mask,
                                     struct percell_buffer **result);

// Counts how often each index below `bins` occurs. Any other is dropped.
percell_status percell_device_histogram(const struct percell_device *device,
                                        const struct percell_value *indices,
                                        size_t bins,
                                        struct percell_buffer **result);

// Combines the values of each index below `size`. A place that gets none holds 0.
percell_status percell_device_scatter(const struct percell_device *device,
                                      const struct percell_value *indices,
                                      const struct percell_value *values,
                                      size_t size,
                                      percell_combine combine,
                                      struct percell_buffer **result);

// Starts percell_kernel_run and returns at once. Arrays and pictures are copied first, so they
// needn't outlive this call.
percell_status percell_kernel_start(const struct percell_kernel *kernel,
                                    const struct percell_value *arguments,
                                    size_t argument_count,
                                    struct percell_task **task);

// Blocks until the run ends, and gives its result or its error. Each call gives a new handle.
percell_status percell_task_result(const struct percell_task *task, struct percell_buffer **result);

// Blocks for at most so many seconds, which may be 0, and says whether the run has ended.
percell_status percell_task_wait(const struct percell_task *task, double seconds, bool *finished);

// Gives how much of the run is done, from 0 to 1. It never falls, and is 1 after a success.
percell_status percell_task_progress(const struct percell_task *task, double *progress);

// Asks the run to stop soon, with PERCELL_ERROR_CANCELLED. One that is nearly done may still give
// its whole result.
percell_status percell_task_cancel(const struct percell_task *task);

// Calls `listener(context)` exactly once when the run has ended in any way, even if the task was
// freed: on the thread that ends it, or at once if it already has. `context` may be null.
percell_status percell_task_on_finish(const struct percell_task *task,
                                      percell_listener listener,
                                      void *context);

// Frees the handle, which may be null, and cancels the run without waiting for it.
void percell_task_free(struct percell_task *task);

// Opens a device on the GL context that is current on this thread. `backend` is "gles", or a tier
// such as "gles3". A null `loader` means that the context is the system EGL's; otherwise it is
// called with `context` during this call, and its functions must outlive all the device's handles.
//
// Every call puts the context's state back. While the context is not current, or once it is lost,
// calls fail with PERCELL_ERROR_DEVICE_LOST. Its tasks advance only when its thread asks about them.
percell_status percell_device_adopt(const char *backend,
                                    percell_gl_loader loader,
                                    void *context,
                                    struct percell_device **device);

// Makes a buffer of your texture on an adopted device, without a copy. The texture stays yours,
// and must outlive the buffer. Each run reads what it holds then.
percell_status percell_device_import(const struct percell_device *device,
                                     const struct percell_texture *texture,
                                     struct percell_buffer **buffer);

// Describes the texture that holds a result, once that is known to be whole. You may sample it
// until the buffer is freed, and must not change or delete it.
percell_status percell_device_export(const struct percell_device *device,
                                     const struct percell_buffer *buffer,
                                     struct percell_texture *texture);

// Waits for an adopted device's runs, and frees the GL memory that it keeps for further ones.
percell_status percell_device_trim(const struct percell_device *device);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

// A value of some kind, with every other field zero.
static inline percell_value percell_value_of(percell_value_kind kind) {
  percell_value value;
  memset(&value, 0, sizeof value);
  value.struct_size = sizeof value;
  value.kind = kind;
  return value;
}

// A number.
static inline percell_value percell_number(double number) {
  percell_value value = percell_value_of(PERCELL_VALUE_NUMBER);
  value.number = number;
  return value;
}

// `true` or `false`.
static inline percell_value percell_boolean(bool truth) {
  percell_value value = percell_value_of(PERCELL_VALUE_BOOLEAN);
  value.number = truth;
  return value;
}

// `bytes` of elements, with `rank` lengths that start with the outermost.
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

// One row of floats.
static inline percell_value percell_floats(const float *data, size_t count) {
  return percell_array(PERCELL_FLOAT32, data, count * sizeof(float), &count, 1);
}

// RGBA bytes, top row first, in rows that start `stride` bytes apart.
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

// A result or an upload.
static inline percell_value percell_buffer_value(const percell_buffer *buffer) {
  percell_value value = percell_value_of(PERCELL_VALUE_BUFFER);
  value.buffer = buffer;
  return value;
}

// Your memory, to receive a picture whose rows start `stride` bytes apart.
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

// The defaults, for you to change.
static inline percell_settings percell_default_settings(void) {
  percell_settings settings;
  memset(&settings, 0, sizeof settings);
  settings.struct_size = sizeof settings;
  return settings;
}

#endif
