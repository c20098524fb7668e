// An index past 2^24 is a column and a row. `wrap` is the width, and its exact reciprocal.
vec2 digits(vec2 index, vec2 wrap) {
    float rows = floor(index.y * wrap.y);
    return vec2(index.y - rows * wrap.x, index.x * (65536.0 * wrap.y) + rows);
}

bool within(vec2 index, vec2 size) {
    return index.y >= 0.0 && (index.y < size.y || (index.y == size.y && index.x < size.x));
}

// outer * size + index
vec2 nest(vec2 outer, vec2 size, vec2 index, vec2 wrap) {
    float column = outer.x * size.x + index.x;
    float carry = floor(column * wrap.y);
    float rows = outer.y * size.y * wrap.x + outer.y * size.x + outer.x * size.y + index.y;
    return vec2(column - carry * wrap.x, rows + carry);
}
