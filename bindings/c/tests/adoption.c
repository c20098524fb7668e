// A device on the app's own context.

#include "check.h"
#include "context.h"

static void *find(const char *name, void *calls) {
  ++*(int *)calls;
  const __eglMustCastToProperFunctionPointerType function = eglGetProcAddress(name);
  void *address;
  memcpy(&address, &function, sizeof address);
  return address;
}

static void *find_nothing(const char *name, void *context) {
  (void)name, (void)context;
  return NULL;
}

static void textures_go_in_and_out_until_the_context_is_lost(const char *backend, bool with_loader) {
  percell_device *device;
  REFUSED(percell_device_adopt(backend, NULL, NULL, &device), UNAVAILABLE, "no EGL context is current");
  CHECK(make_context());
  REFUSED(percell_device_adopt("simd", NULL, NULL, &device), UNAVAILABLE, "`simd`");
  CHECK(percell_device_adopt(backend, find_nothing, NULL, &device) == PERCELL_ERROR_UNAVAILABLE);
  int calls = 0;
  OK(percell_device_adopt(backend, with_loader ? find : NULL, &calls, &device));
  CHECK((calls > 0) == with_loader);

  uint8_t texels[3 * 2 * 4], inverted[sizeof texels];
  for (size_t i = 0; i < sizeof texels; i++) texels[i] = (uint8_t)(i * 10);
  percell_texture in = {sizeof in, make_texture(3, 2, texels), 3, 2, 99}, out = {.struct_size = sizeof out};
  percell_buffer *frame;
  REFUSED(percell_device_import(device, &in, &frame), ARGUMENT, "`format` 99");
  in.format = PERCELL_TEXTURE_RGBA8;
  OK(percell_device_import(device, &in, &frame));
  percell_kernel *invert = new_kernel(device, INVERT, 0);
  const percell_value argument = percell_buffer_value(frame);
  percell_buffer *result = run(invert, &argument, 1), *late;
  OK(percell_device_export(device, result, &out));
  CHECK(out.struct_size == sizeof out && out.width == 3 && out.height == 2 && out.format == PERCELL_TEXTURE_RGBA8);
  GLint bound;
  glGetIntegerv(GL_TEXTURE_BINDING_2D, &bound);
  CHECK((GLuint)bound == in.name);
  read_texture(out.name, 3, 2, inverted);
  for (size_t i = 0; i < sizeof texels; i++) CHECK(inverted[i] == 255 - texels[i]);
  OK(percell_device_trim(device));

  lose_context();
  REFUSED(percell_kernel_run(invert, &argument, 1, &late), DEVICE_LOST, "not current");
  percell_buffer_free(result);
  percell_buffer_free(frame);
  percell_kernel_free(invert);
  percell_device_free(device);
}

static void a_kernel_calls_native_glsl(const char *backend) {
  percell_device *device = open_device(backend);
  OK(percell_device_add_native(device, NULL, "const float GAIN = 3.0;"));
  OK(percell_device_add_native(device, "scaled", "float scaled(float x) { return x * GAIN; }"));
  percell_kernel *kernel = new_kernel(device, "function () { return scaled(this.thread.x); }", 3);
  HOLDS(run(kernel, NULL, 0), 0, 3, 6);
  percell_kernel_free(kernel);
  percell_device_free(device);
}

void adoption_tests(const char *backend) {
  TEST(textures_go_in_and_out_until_the_context_is_lost(backend, true));
  TEST(textures_go_in_and_out_until_the_context_is_lost(backend, false));
  TEST(a_kernel_calls_native_glsl(backend));
}
