// A tile of 32 by 32 for each workgroup, staged in shared memory 16 steps at a time. Each of four subgroups multiplies
// 8x8 matrices that are spread over its lanes: a lane holds `ROWS` rows of one column. Whole tiles only.
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 3) writeonly buffer C { float c[]; };
layout(binding = 4) readonly buffer Shape { int m, n, k; } shape;

const uint ROWS = 64 / LANES, SHARE = 512 / gl_WorkGroupSize.x;
shared float left_tile[32][20], right_tile[16][36];

void main() {
    uint n = shape.n, k = shape.k, top = 32 * gl_WorkGroupID.y, side = 32 * gl_WorkGroupID.x;
    uint lane = gl_SubgroupInvocationID, column = lane % 8, row = lane / 8 * ROWS;
    uint down = 16 * (gl_SubgroupID / 2) + row, across = 16 * (gl_SubgroupID % 2) + column;
    float sums[2][2][ROWS];
    [[unroll]] for (uint i = 0; i < 4 * ROWS; i++) sums[i / ROWS / 2][i / ROWS % 2][i % ROWS] = 0;

    for (uint start = 0; start < k; start += 16) {
        barrier();
        [[unroll]] for (uint i = 0; i < SHARE; i++) {
            uint at = SHARE * gl_LocalInvocationID.x + i;
            left_tile[at / 16][at % 16] = a[(top + at / 16) * k + start + at % 16];
            right_tile[at / 32][at % 32] = b[(start + at / 32) * n + side + at % 32];
        }
        barrier();
        for (uint depth = 0; depth < 16; depth += 8) {
            float left[2][ROWS], right[2][ROWS];
            [[unroll]] for (uint i = 0; i < 2; i++) [[unroll]] for (uint r = 0; r < ROWS; r++) {
                left[i][r] = left_tile[down + 8 * i + r][depth + column];
                right[i][r] = right_tile[depth + row + r][across + 8 * i];
            }
            [[unroll]] for (uint step = 0; step < 8; step++) {
                vec2 other = vec2(right[0][step % ROWS], right[1][step % ROWS]);
                if (LANES > 8) other = subgroupShuffle(other, step / ROWS * 8 + column);
                [[unroll]] for (uint i = 0; i < 2; i++) [[unroll]] for (uint r = 0; r < ROWS; r++) {
                    float factor = subgroupShuffle(left[i][r], lane - column + step);
                    sums[i][0][r] += factor * other.x;
                    sums[i][1][r] += factor * other.y;
                }
            }
        }
    }
    [[unroll]] for (uint i = 0; i < 4; i++) [[unroll]] for (uint r = 0; r < ROWS; r++) {
        c[(top + down + i / 2 * 8 + r) * n + side + across + i % 2 * 8] = sums[i / 2][i % 2][r];
    }
}
