// Stands in for Android on a desktop JVM: libjnigraphics.so over Bitmap.kt, and a renderer's context.

#include <jni.h>
#include <stdint.h>

#include "../../../c/tests/context.h"

typedef struct {
  uint32_t width, height, stride;
  int32_t format;
  uint32_t flags;
} AndroidBitmapInfo;

static jfieldID field(JNIEnv *env, jobject bitmap, const char *name, const char *type) {
  const jclass class = (*env)->GetObjectClass(env, bitmap);
  const jfieldID found = (*env)->GetFieldID(env, class, name, type);
  (*env)->DeleteLocalRef(env, class);
  return found;
}

static int number(JNIEnv *env, jobject bitmap, const char *name) {
  return (*env)->GetIntField(env, bitmap, field(env, bitmap, name, "I"));
}

static int count_lock(JNIEnv *env, jobject bitmap, int change) {
  (*env)->SetIntField(env, bitmap, field(env, bitmap, "locks", "I"), number(env, bitmap, "locks") + change);
  return 0;
}

int AndroidBitmap_getInfo(JNIEnv *env, jobject bitmap, AndroidBitmapInfo *info) {
  *info = (AndroidBitmapInfo){number(env, bitmap, "width"), number(env, bitmap, "height"),
                              number(env, bitmap, "rowBytes"), number(env, bitmap, "format"), 0};
  return 0;
}

int AndroidBitmap_lockPixels(JNIEnv *env, jobject bitmap, void **address) {
  const jobject pixels = (*env)->GetObjectField(env, bitmap, field(env, bitmap, "pixels", "Ljava/nio/ByteBuffer;"));
  if (!pixels) return -2;
  *address = (*env)->GetDirectBufferAddress(env, pixels);
  return count_lock(env, bitmap, 1);
}

int AndroidBitmap_unlockPixels(JNIEnv *env, jobject bitmap) { return count_lock(env, bitmap, -1); }

jboolean Java_percell_Renderer_makeContext(JNIEnv *env, jobject self) { return make_context(); }

void Java_percell_Renderer_loseContext(JNIEnv *env, jobject self) { lose_context(); }

jint Java_percell_Renderer_makeTexture(JNIEnv *env, jobject self, jint width, jint height, jobject rgba) {
  return make_texture(width, height, (*env)->GetDirectBufferAddress(env, rgba));
}

void Java_percell_Renderer_readTexture(JNIEnv *env, jobject self, jint name, jint width, jint height, jobject rgba) {
  read_texture(name, width, height, (*env)->GetDirectBufferAddress(env, rgba));
}
