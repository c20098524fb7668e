// Moves along an axis from the draw's first cell. Gives the coordinate's high and low parts, and
// how often it wrapped.
vec3 advance(vec4 count, float steps) {
    vec3 moved = vec3(count.x, count.y + steps, 0.0);
    if (steps >= count.z) moved = vec3(0.0, divide(steps - count.z, count.w) + vec2(0.0, 1.0));
    float carry = floor(moved.y * 1.52587890625e-5);
    return moved + vec3(carry, -65536.0 * carry, 0.0);
}
