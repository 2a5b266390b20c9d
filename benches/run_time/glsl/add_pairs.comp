layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(binding = 3) readonly buffer Count { uint count; };

void main() {
    uint i = 2 * gl_GlobalInvocationID.x;
    if (i + 2 <= count) {
        c[i] = a[i] + b[i];
        c[i + 1] = a[i + 1] + b[i + 1];
    } else if (i < count) {
        c[i] = a[i] + b[i];
    }
}
