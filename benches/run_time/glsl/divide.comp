// Divides a tensor by another, which is repeated to its size. A workgroup takes a row, and all indices have 32 bits.
#define SIZE(n, name) layout(binding = n) readonly buffer Size##n { uint name; };
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Y { float y[]; };
layout(binding = 2) writeonly buffer Z { float z[]; };
SIZE(7, x_step0) SIZE(8, x_step1) SIZE(9, x_step2) SIZE(10, x_step3)
SIZE(11, y_size0) SIZE(12, y_size1) SIZE(13, y_size2) SIZE(14, y_size3)
SIZE(15, y_step0) SIZE(16, y_step1) SIZE(17, y_step2) SIZE(18, y_step3)
SIZE(19, z_size0)
SIZE(23, z_step0) SIZE(24, z_step1) SIZE(25, z_step2) SIZE(26, z_step3)

void main() {
    uvec3 row = gl_WorkGroupID, repeated = row % uvec3(y_size1, y_size2, y_size3);
    uint x_start = row.x * x_step1 + row.y * x_step2 + row.z * x_step3;
    uint y_start = repeated.x * y_step1 + repeated.y * y_step2 + repeated.z * y_step3;
    uint z_start = row.x * z_step1 + row.y * z_step2 + row.z * z_step3;
    uint n = z_size0, period = y_size0, dx = x_step0, dy = y_step0, dz = z_step0;
    for (uint i = gl_LocalInvocationID.x; i < n; i += gl_WorkGroupSize.x) {
        z[(z_start + i * dz) / 4] = x[(x_start + i * dx) / 4] / y[(y_start + i % period * dy) / 4];
    }
}
