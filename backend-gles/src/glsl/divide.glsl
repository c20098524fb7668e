// The remainder and quotient of whole numbers. A GPU's division may be a little off.
vec2 divide(float dividend, float divisor) {
    float quotient = floor(dividend / divisor);
    vec2 result = vec2(dividend - quotient * divisor, quotient);
    if (result.x < 0.0) result += vec2(divisor, -1.0);
    if (result.x >= divisor) result -= vec2(divisor, -1.0);
    return result;
}
