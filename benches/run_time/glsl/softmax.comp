// One row for each workgroup, four values for each invocation.
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(binding = 2) readonly buffer Length { int count; };

const uint SUBGROUPS = gl_WorkGroupSize.x / LANES;
const float LOWEST = -3.4e38;
shared float peaks[SUBGROUPS], sums[SUBGROUPS];

void main() {
    uint n = count, first = 4 * gl_LocalInvocationID.x, at = gl_WorkGroupID.x * n + first, lane = gl_SubgroupInvocationID;
    float held[4];
    if (first + 4 <= n) {
        for (uint i = 0; i < 4; i++) held[i] = x[at + i];
    } else {
        for (uint i = 0; i < 4; i++) held[i] = first + i < n ? x[at + i] : LOWEST;
    }

    float peak = subgroupMax(max(max(held[0], held[1]), max(held[2], held[3])));
    if (lane == 0) peaks[gl_SubgroupID] = peak;
    barrier();
    if (gl_SubgroupID == 0) {
        for (uint i = lane; i < SUBGROUPS; i += LANES) peak = max(peak, peaks[i]);
        peak = subgroupMax(peak);
        if (lane == 0) peaks[0] = peak;
    }
    barrier();
    peak = peaks[0];

    float sum = 0;
    for (uint i = 0; i < 4; i++) sum += held[i] = exp(held[i] - peak);
    sum = subgroupAdd(sum);
    if (lane == 0) sums[gl_SubgroupID] = sum;
    barrier();
    if (gl_SubgroupID == 0) {
        sum = 0;
        for (uint i = lane; i < SUBGROUPS; i += LANES) sum += sums[i];
        sum = subgroupAdd(sum);
        if (lane == 0) sums[0] = sum;
    }
    barrier();

    float scale = 1 / sums[0];
    if (first + 4 <= n) {
        for (uint i = 0; i < 4; i++) y[at + i] = held[i] * scale;
    } else {
        for (uint i = 0; i < 4; i++) if (first + i < n) y[at + i] = held[i] * scale;
    }
}
