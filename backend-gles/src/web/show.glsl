// Whether to multiply the colour by alpha, and whether to replace alpha by 1.
uniform vec2 setting;

void main() {
    vec4 color = texture2D(source, (floor(place) + 0.5) / size);
    gl_FragColor = vec4(color.rgb * max(color.a, 1.0 - setting.x), max(color.a, setting.y));
}
