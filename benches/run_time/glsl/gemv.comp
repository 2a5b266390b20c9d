// Four rows for each subgroup, four neighbouring columns at a time for each lane. Whole tiles only.
layout(binding = 0) readonly buffer Matrix { float matrix[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(binding = 4) readonly buffer Columns { int columns; };

void main() {
    uint n = columns, row = 16 * gl_WorkGroupID.x + 4 * gl_SubgroupID;
    vec4 sums = vec4(0);
    for (uint start = 0; start < n; start += 4 * LANES) {
        uint column = start + 4 * gl_SubgroupInvocationID;
        vec4 factors = vec4(x[column], x[column + 1], x[column + 2], x[column + 3]);
        [[unroll]] for (uint r = 0; r < 4; r++) {
            uint at = (row + r) * n + column;
            sums[r] += dot(factors, vec4(matrix[at], matrix[at + 1], matrix[at + 2], matrix[at + 3]));
        }
    }
    sums = subgroupAdd(sums);
    if (gl_SubgroupInvocationID == 0) {
        [[unroll]] for (uint r = 0; r < 4; r++) y[row + r] = sums[r];
    }
}
