void raise(inout float value, inout float exponent, float bits, float power) {
    if (exponent >= bits) {
        exponent -= bits;
        value *= power;
    }
}

// A float from its four bytes. It scales by exact powers of two, which exp2 doesn't give.
float unpack(vec4 bytes) {
    float negative = step(128.0, bytes.a);
    float odd = step(128.0, bytes.b);
    float biased = (bytes.a - 128.0 * negative) * 2.0 + odd;
    float fraction = bytes.r + bytes.g * 256.0 + (bytes.b - 128.0 * odd) * 65536.0;
    float value = fraction * 1.1920928955078125e-7 + min(biased, 1.0);
    float exponent = biased < 127.0 ? max(biased - 1.0, 0.0) : biased - 127.0;
    raise(value, exponent, 64.0, 1.8446744073709552e19);
    raise(value, exponent, 32.0, 4294967296.0);
    raise(value, exponent, 16.0, 65536.0);
    raise(value, exponent, 8.0, 256.0);
    raise(value, exponent, 4.0, 16.0);
    raise(value, exponent, 2.0, 4.0);
    raise(value, exponent, 1.0, 2.0);
    if (biased < 127.0) value *= 1.0842021724855044e-19 * 1.0842021724855044e-19; // 2^-126
    if (biased > 254.0) value = fraction > 0.0 ? notANumber : infinity;
    return value * (1.0 - 2.0 * negative);
}
