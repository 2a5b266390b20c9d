layout(binding = 0) readonly buffer A { uint16_t a[]; };
layout(binding = 1) readonly buffer B { uint16_t b[]; };
layout(binding = 2) writeonly buffer C { uint16_t c[]; };

float widen(uint16_t x) { return uintBitsToFloat(uint(x) << 16); }

void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum = widen(a[i]) + widen(b[i]);
    uint bits = floatBitsToUint(sum);
    c[i] = uint16_t(isnan(sum) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}
