// The ways in which a page is tested: a mode, and what is done to the browser first.
'use strict';

/** Makes WebGL 1 that of a phone with no extensions. */
function hideExtensions() {
  WebGLRenderingContext.prototype.getExtension = () => null;
  WebGLRenderingContext.prototype.getSupportedExtensions = () => [];
}

const ALL = [
  { name: 'cpu', mode: 'cpu' },
  { name: 'webgl', mode: 'webgl' },
  { name: 'bare-webgl', mode: 'webgl', before: hideExtensions },
  { name: 'webgl2', mode: 'webgl2' },
  { name: 'webgpu', mode: 'webgpu' },
];

/** The variable `PERCELL_SETUPS` can name some, with commas between. */
const SETUPS = ALL.filter((it) => process.env.PERCELL_SETUPS?.split(',').includes(it.name) ?? true);

module.exports = { SETUPS };
