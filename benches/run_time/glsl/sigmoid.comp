layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

// The kernel asks for Metal's precise `exp`, within 4 ulp. GLSL's own may be off by 3 + 2|x|.
float precise_exp(float x) {
    precise float limited = clamp(x, -110, 110), octaves = roundEven(limited * 1.442695);
    precise float rest = limited - octaves * 0.69314575 - octaves * 1.4286068e-6;
    precise float tail = (((0.00139269181 * rest + 0.008363767) * rest + 0.04166655) * rest + 0.16666573) * rest + 0.5;
    int first = int(octaves) >> 1, second = int(octaves) - first;
    precise float near_one = rest * rest * tail + rest + 1;
    precise float result = near_one * intBitsToFloat(first + 127 << 23) * intBitsToFloat(second + 127 << 23);
    return isnan(x) ? x : result;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    float value = x[i], low = 1 / (1 + precise_exp(abs(value)));
    y[i] = value < 0 ? low : 1 - low;
}
