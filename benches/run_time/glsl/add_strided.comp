layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(binding = 3) readonly buffer StridesOfA { int64_t a_strides[2]; };
layout(binding = 4) readonly buffer StridesOfB { int64_t b_strides[2]; };

void main() {
    uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
    float left = a[y * uint(a_strides[0]) + x * uint(a_strides[1])];
    float right = b[y * uint(b_strides[0]) + x * uint(b_strides[1])];
    c[y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + x] = left + right;
}
