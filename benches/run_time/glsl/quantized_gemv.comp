// Weights of 4 bits, with a scale and a bias for each 64. Four rows for each subgroup, 16 columns at a time for each
// lane. Whole tiles only.
layout(binding = 0) readonly buffer Weights { uint16_t weights[]; };
layout(binding = 1) readonly buffer Scales { float scales[]; };
layout(binding = 2) readonly buffer Biases { float biases[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer Y { float y[]; };
layout(binding = 5) readonly buffer Columns { int columns; };

const ivec4 NIBBLES = ivec4(0xF, 0xF0, 0xF00, 0xF000);

void main() {
    uint n = columns, row = 8 * gl_WorkGroupID.y + 4 * gl_SubgroupID;
    vec4 sums = vec4(0);
    for (uint start = 0; start < n; start += 16 * LANES) {
        uint column = start + 16 * gl_SubgroupInvocationID;
        vec4 factors[4];
        float total = 0;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            uint at = column + 4 * i;
            vec4 four = vec4(x[at], x[at + 1], x[at + 2], x[at + 3]);
            total += four.x + four.y + four.z + four.w;
            factors[i] = four * (15.0 / vec4(NIBBLES));
        }
        [[unroll]] for (uint r = 0; r < 4; r++) {
            uint at = (row + r) * n + column;
            float sum = 0;
            [[unroll]] for (uint i = 0; i < 4; i++) sum += dot(factors[i], vec4(int(weights[at / 4 + i]) & NIBBLES));
            sums[r] += scales[at / 64] * sum + biases[at / 64] * total;
        }
    }
    sums = subgroupAdd(sums);
    if (gl_SubgroupInvocationID == 0) {
        [[unroll]] for (uint r = 0; r < 4; r++) y[row + r] = sums[r];
    }
}
