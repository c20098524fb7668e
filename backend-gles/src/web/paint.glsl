// Reads a texture of RGBA bytes, texel for texel. Even a GPU that fails the self-test can show a picture.
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
#else
precision mediump float;
#endif

uniform sampler2D source;
uniform vec2 size;
varying vec2 place;
