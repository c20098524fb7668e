/* An EGL that lists extensions and has none of their functions, as ANGLE lacks eglQueryDevicesEXT. */
const char *eglQueryString(void) { return "EGL_EXT_platform_device EGL_MESA_platform_surfaceless"; }
int eglGetError(void) { return 0x3001; /* EGL_NOT_INITIALIZED */ }

#define FAILS(name) void *egl##name(void) { return 0; }
FAILS(BindAPI) FAILS(BindTexImage) FAILS(ChooseConfig) FAILS(CopyBuffers) FAILS(CreateContext)
FAILS(CreatePbufferFromClientBuffer) FAILS(CreatePbufferSurface) FAILS(CreatePixmapSurface)
FAILS(CreateWindowSurface) FAILS(DestroyContext) FAILS(DestroySurface) FAILS(GetConfigAttrib) FAILS(GetConfigs)
FAILS(GetCurrentContext) FAILS(GetCurrentDisplay) FAILS(GetCurrentSurface) FAILS(GetDisplay) FAILS(GetProcAddress)
FAILS(Initialize) FAILS(MakeCurrent) FAILS(QueryAPI) FAILS(QueryContext) FAILS(QuerySurface) FAILS(ReleaseTexImage)
FAILS(ReleaseThread) FAILS(SurfaceAttrib) FAILS(SwapBuffers) FAILS(SwapInterval) FAILS(Terminate) FAILS(WaitClient)
FAILS(WaitGL) FAILS(WaitNative)
