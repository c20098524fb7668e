// The main workloads as straightforward ISPC. Each function computes the rows from `first` up to
// `last`, or the cells if its output has one axis. A number among the arguments is an array of one.

#define WORKLOAD(name) \
    export void name(uniform const float *uniform arguments[], uniform float out[], uniform int first, uniform int last)
#define ARRAY(name, position) uniform const float *uniform name = arguments[position]
#define NUMBER(name, position) uniform const float name = arguments[position][0]
#define EACH_CELL(width) for (uniform int y = first; y < last; y++) foreach (x = 0 ... width)

WORKLOAD(saxpy) {
    NUMBER(k, 0); ARRAY(a, 1); ARRAY(b, 2);
    foreach (x = first ... last) out[x] = k * a[x] + b[x];
}

WORKLOAD(matmul) {
    ARRAY(a, 0); ARRAY(b, 1);
    uniform const int n = 512;
    EACH_CELL(n) {
        float sum = 0;
        for (uniform int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
        out[y * n + x] = sum;
    }
}

WORKLOAD(mandelbrot) {
    NUMBER(left, 0); NUMBER(bottom, 1); NUMBER(step, 2);
    EACH_CELL(1024) {
        float cr = left + step * x, ci = bottom + step * y, zr = 0, zi = 0;
        int n = 0;
        while (n < 256 && zr * zr + zi * zi <= 4) {
            float next = zr * zr - zi * zi + cr;
            zi = 2 * zr * zi + ci;
            zr = next;
            n++;
        }
        out[y * 1024 + x] = n;
    }
}

WORKLOAD(jacobi) {
    ARRAY(u, 0);
    uniform const int n = 2048;
    EACH_CELL(n) {
        int at = y * n + x;
        if (x == 0 || y == 0 || x == n - 1 || y == n - 1) out[at] = u[at];
        else out[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]);
    }
}

WORKLOAD(convolve) {
    ARRAY(image, 0); ARRAY(weights, 1);
    uniform const int n = 1024;
    EACH_CELL(n) {
        float sum = 0;
        for (uniform int dy = -3; dy <= 3; dy++) {
            for (uniform int dx = -3; dx <= 3; dx++) {
                sum += image[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)] * weights[(dy + 3) * 7 + dx + 3];
            }
        }
        out[y * n + x] = sum;
    }
}

WORKLOAD(nbody) {
    ARRAY(px, 0); ARRAY(py, 1); ARRAY(pz, 2); ARRAY(mass, 3);
    foreach (me = first ... last) {
        float ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < 4096; j++) {
            float dx = px[j] - px[me], dy = py[j] - py[me], dz = pz[j] - pz[me];
            float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
            float pull = mass[j] / (r2 * sqrt(r2));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        out[3 * me] = ax;
        out[3 * me + 1] = ay;
        out[3 * me + 2] = az;
    }
}

static inline float normal(float d) {
    float k = 1 / (1 + 0.2316419f * abs(d));
    float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * poly;
    return d > 0 ? 1 - tail : tail;
}

WORKLOAD(blackScholes) {
    ARRAY(spot, 0); ARRAY(strike, 1); ARRAY(years, 2); NUMBER(rate, 3); NUMBER(vol, 4);
    foreach (x = first ... last) {
        float s = spot[x], k = strike[x], t = years[x];
        float spread = vol * sqrt(t);
        float d1 = (log(s / k) + (rate + 0.5f * vol * vol) * t) / spread;
        out[x] = s * normal(d1) - k * exp(-rate * t) * normal(d1 - spread);
    }
}

WORKLOAD(life) {
    ARRAY(cells, 0);
    uniform const int n = 1024;
    EACH_CELL(n) {
        float around = 0;
        for (uniform int dy = -1; dy <= 1; dy++) {
            for (uniform int dx = -1; dx <= 1; dx++) {
                if (dx != 0 || dy != 0) around += cells[(y + dy + n) % n * n + (x + dx + n) % n];
            }
        }
        out[y * n + x] = around == 3 || (around == 2 && cells[y * n + x] == 1) ? 1 : 0;
    }
}

WORKLOAD(swirl) {
    ARRAY(image, 0); NUMBER(twist, 1);
    uniform const int n = 1024;
    EACH_CELL(n) {
        float dx = 0.7f * (x - 512), dy = 0.7f * (y - 512);
        float angle = twist * sqrt(dx * dx + dy * dy);
        float u = 512 + dx * cos(angle) - dy * sin(angle);
        float v = 512 + dx * sin(angle) + dy * cos(angle);
        float fx = u - floor(u), fy = v - floor(v);
        int at = (int)floor(v) * n + (int)floor(u);
        float low = image[at] * (1 - fx) + image[at + 1] * fx;
        float high = image[at + n] * (1 - fx) + image[at + n + 1] * fx;
        out[y * n + x] = low * (1 - fy) + high * fy;
    }
}

WORKLOAD(denseLayer) {
    ARRAY(weights, 0); ARRAY(inputs, 1); ARRAY(biases, 2);
    uniform const int n = 2048;
    foreach (x = first ... last) {
        float sum = biases[x];
        for (uniform int i = 0; i < n; i++) sum += weights[x * n + i] * inputs[i];
        out[x] = 1 / (1 + exp(-sum));
    }
}
