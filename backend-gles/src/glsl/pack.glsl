void lower(inout float value, inout float exponent, float bits, float power, float reciprocal) {
    if (value >= power) {
        exponent += bits;
        value *= reciprocal;
    }
}

// A float's four bytes. It finds the exponent by exact powers of two, which log2 doesn't give.
vec4 pack(float number) {
    float top = number < 0.0 || 1.0 / number < 0.0 ? 128.0 : 0.0; // The quotient finds -0.
    float value = abs(number);
    float biased = 127.0;
    if (value < 1.0) {
        value *= 1.70141183460469232e38; // 2^127
        biased = 0.0;
    }
    lower(value, biased, 64.0, 1.8446744073709552e19, 5.42101086242752217e-20);
    lower(value, biased, 32.0, 4294967296.0, 2.3283064365386963e-10);
    lower(value, biased, 16.0, 65536.0, 1.52587890625e-5);
    lower(value, biased, 8.0, 256.0, 0.00390625);
    lower(value, biased, 4.0, 16.0, 0.0625);
    lower(value, biased, 2.0, 4.0, 0.25);
    lower(value, biased, 1.0, 2.0, 0.5);
    float fraction = biased > 0.0 ? (value - 1.0) * 8388608.0 : value * 4194304.0;
    float high = floor(fraction * 1.52587890625e-5);
    fraction -= high * 65536.0;
    float middle = floor(fraction * 0.00390625);
    fraction -= middle * 256.0;
    float upper = floor(biased * 0.5);
    vec4 bytes = vec4(0.0, 0.0, 192.0, 127.0); // NaN, which fails both tests.
    if (value < 2.0) bytes = vec4(fraction, middle, high + (biased - 2.0 * upper) * 128.0, upper + top);
    if (value > 3.0) bytes = vec4(0.0, 0.0, 128.0, 127.0 + top);
    return bytes;
}
