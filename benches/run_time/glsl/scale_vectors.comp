layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) writeonly buffer Y { vec4 y[]; };
layout(binding = 2) readonly buffer Scale { float scale; };

void main() {
    y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] * scale;
}
