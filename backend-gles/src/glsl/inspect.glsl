// Summarises a block of a target as four bytes: the two of the first code in it, that texel's
// position, and the serial number. The code is 0 if all is well, and 65535 for a blank.
precision highp float;

#if __VERSION__ >= 300
precision highp int;
in vec2 place;
out vec4 summary;
#define fetch(at) texelFetch(target, ivec2(at), 0)
#else
varying vec2 place;
#define summary gl_FragColor
#define fetch(at) texture2D(target, (at + 0.5) / size)
#endif

#ifdef WORDS
uniform highp usampler2D target;
#else
uniform highp sampler2D target;
#endif
uniform vec2 size;
uniform float serial;
uniform vec4 blank;

float codeAt(vec2 at) {
#if defined(WORDS)
    uint word = fetch(at).r;
    return word >= 0xffc00000u ? float(word & 0xffffu) : 0.0;
#elif defined(PACKED)
    vec4 bytes = floor(fetch(at) * 255.0 + 0.5);
    return bytes.a == 255.0 && bytes.b >= 192.0 ? bytes.r + 256.0 * bytes.g : 0.0;
#elif defined(FLOATS)
    float alpha = fetch(at).a;
    return alpha >= 1.0 ? alpha - 1.0 : 65535.0;
#else
    return all(lessThan(abs(fetch(at) - blank), vec4(0.5 / 255.0))) ? 65535.0 : 0.0;
#endif
}

void main() {
    vec2 first = floor(place) * BLOCK;
    vec2 last = size - 1.0;
    float code = 0.0;
    float position = 0.0;
    bool anyGood = false;
    for (float y = 0.0; y < BLOCK; y += STRIDE) {
        for (float x = 0.0; x < BLOCK; x += STRIDE) {
            vec2 at = min(first + vec2(x, y), last);
            float found = codeAt(at);
            position = code == 0.0 ? y * BLOCK + x : position;
            code = code == 0.0 ? found : code;
            anyGood = anyGood || found == 0.0;
        }
    }
#ifdef PIXELS
    // Any one pixel may have the blank's colour by right.
    if (anyGood) code = 0.0;
#endif
    float high = floor(code * 0.00390625);
    summary = (vec4(code - 256.0 * high, high, position, serial) + 0.25) / 255.0;
}
