// A merge sort of one row for each workgroup: 128 invocations sort four values each, then merge runs. NaN comes last.
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(binding = 2) readonly buffer Length { int count; };
layout(binding = 3) readonly buffer StepIn { int step_in; };
layout(binding = 4) readonly buffer StepOut { int step_out; };
layout(binding = 5) readonly buffer RowIn { int row_in; };
layout(binding = 6) readonly buffer RowOut { int row_out; };

shared float row[512];
#define LAST uintBitsToFloat(0x7FC00000)

bool before(float a, float b) { return isnan(a) || isnan(b) ? !isnan(a) : a < b; }

void main() {
    int own = int(gl_LocalInvocationID.x), n = count, step = step_in, start = int(gl_WorkGroupID.y) * row_in;
    for (int i = own; i < 512; i += 128) row[i] = i < n ? x[start + i * step] : LAST;
    barrier();

    float held[4];
    for (int i = 0; i < 4; i++) held[i] = row[4 * own + i];
    [[unroll]] for (int pass = 0; pass < 4; pass++) {
        [[unroll]] for (int i = pass & 1; i < 3; i += 2) {
            float low = held[i], high = held[i + 1];
            bool swaps = before(high, low);
            held[i] = swaps ? high : low;
            held[i + 1] = swaps ? low : high;
        }
    }

    for (int team = 2; team <= 128; team *= 2) {
        barrier();
        for (int i = 0; i < 4; i++) row[4 * own + i] = held[i];
        barrier();
        int run = 2 * team, first = own / team * 4 * team, second = first + run, skipped = own % team * 4;
        int low = max(0, skipped - run), high = min(skipped, run);
        while (low < high) {
            int middle = (low + high) / 2;
            if (before(row[second + skipped - 1 - middle], row[first + middle])) high = middle; else low = middle + 1;
        }
        int left = high, right = skipped - high;
        for (int i = 0; i < 4; i++) {
            float a = left < run ? row[first + left] : LAST, b = right < run ? row[second + right] : LAST;
            bool takes_right = right < run && (left >= run || before(b, a));
            held[i] = takes_right ? b : a;
            right += int(takes_right);
            left += int(!takes_right);
        }
    }
    barrier();
    for (int i = 0; i < 4; i++) row[4 * own + i] = held[i];
    barrier();
    step = step_out;
    start = int(gl_WorkGroupID.y) * row_out;
    for (int i = own; i < n; i += 128) y[start + i * step] = row[i];
}
