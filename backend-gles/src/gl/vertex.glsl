#if __VERSION__ >= 300
#define attribute in
#define varying out
#endif

// The size of the rectangle to draw, and of the viewport.
uniform vec4 extent;
attribute vec2 corner;
// The position in that rectangle. In GLSL ES 1.00 gl_FragCoord is too coarse for it.
varying highp vec2 place;

void main() {
    place = corner * extent.xy;
    gl_Position = vec4(place / extent.zw * 2.0 - 1.0, 0.0, 1.0);
}
