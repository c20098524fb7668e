// Keeps only the texels of a summary that have a code, or lack the serial number.
uniform vec2 setting;

void main() {
    vec4 bytes = floor(texture2D(source, (floor(place) + 0.5) / size) * 255.0 + 0.5);
    if (bytes.r + bytes.g == 0.0 && bytes.a == setting.x) discard;
    gl_FragColor = vec4(1.0);
}
