// What the tests of WebGL and of pictures share. A script tag gives it as globals.
/* global newCanvas */
'use strict';

/** The error that `work` ends with, as plain data. */
globalThis.failure = async (work) => {
  try {
    await work();
  } catch ({ kind, message, line }) {
    return { kind, message, line };
  }
  return null;
};

globalThis.newCanvas = (width = 2, height = 2) => Object.assign(document.createElement('canvas'), { width, height });

/** What a canvas shows, as RGBA bytes from the top left. */
globalThis.shown = (canvas) => {
  const painter = newCanvas(canvas.width, canvas.height).getContext('2d');
  painter.drawImage(canvas, 0, 0);
  return [...painter.getImageData(0, 0, canvas.width, canvas.height).data];
};

/** A kernel that draws 3 x 2 pixels: red grows to the right, green upwards, and blue and alpha are its arguments. */
globalThis.ramp = (gpu, settings) =>
  gpu.createKernel('function (blue, alpha) { this.color(this.thread.x / 5, this.thread.y / 5, blue / 255, alpha); }', { output: [3, 2], graphical: true, ...settings });

/** Counts calls of these methods, on every WebGL context. */
globalThis.spy = (...names) => {
  const counts = Object.fromEntries(names.map((name) => [name, 0]));
  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext, CanvasRenderingContext2D]) {
    for (const name of names.filter((it) => prototype[it])) {
      const original = prototype[name];
      prototype[name] = function (...values) {
        counts[name]++;
        return original.apply(this, values);
      };
    }
  }
  return counts;
};

/** Lists every WebGL context that is made from now on. */
globalThis.trackContexts = () => {
  const [contexts, original] = [new Set(), HTMLCanvasElement.prototype.getContext];
  HTMLCanvasElement.prototype.getContext = function (kind, attributes) {
    const context = original.call(this, kind, attributes);
    if (context && kind.startsWith('webgl')) contexts.add(context);
    return context;
  };
  return () => [...contexts].filter((it) => !it.isContextLost()).length;
};

/** Has the browser call its renderer a real GPU's. */
globalThis.playRealGpu = () => {
  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
    const original = prototype.getParameter;
    prototype.getParameter = function (name) {
      return name === 0x9246 ? 'A real GPU' : original.call(this, name);
    };
  }
};

/** Loses a context, and gives a function that restores it. */
globalThis.lose = async (gl) => {
  const extension = gl.getExtension('WEBGL_lose_context');
  const after = (name, cause) => new Promise((resolve) => [gl.canvas.addEventListener(name, () => setTimeout(resolve), { once: true }), cause()]);
  await after('webglcontextlost', () => extension.loseContext());
  return () => after('webglcontextrestored', () => extension.restoreContext());
};
