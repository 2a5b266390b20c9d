//! What the kernels of these tests have in common.

use airlift::Target;
use airlift_test_support::{Air, Config, Function, Gpu, Grid};
use rspirv::dr::Operand;
use rspirv::spirv::Capability;
use std::ops::Range;

/// What `%data` holds where nothing was written.
pub const UNTOUCHED: u32 = 0xdead_beef;

/// A kernel `main` with the buffer `%data`. `%id` is the thread's position in the grid, `%local` its index in the
/// threadgroup, and `%mine` points to word `%id` of `%data`.
pub fn kernel() -> Air {
    Air::kernel("main")
        .buffer(0, "data")
        .builtin("thread_position_in_grid", "uint", "id")
        .builtin("thread_index_in_threadgroup", "uint", "local")
        .builtin("threadgroup_position_in_grid", "uint", "group")
        .body("%mine = getelementptr i32, ptr addrspace(1) %data, i32 %id")
}

/// `dispatchThreads` along x.
pub fn threads(count: u32, threadgroup: u32) -> Grid {
    Grid::threads([count, 1, 1], [threadgroup, 1, 1])
}

/// `dispatchThreadgroups` along x.
pub fn groups(count: u32, threadgroup: u32) -> Grid {
    Grid::groups([count, 1, 1], [threadgroup, 1, 1])
}

/// What `%data` holds after one dispatch.
#[track_caller]
pub fn run<T: bytemuck::Pod>(gpu: &Gpu, kernel: &Air, data: &[T], grid: Grid) -> Vec<T> {
    let (code, data) = (kernel.assemble(), gpu.buffer(data));
    gpu.dispatch(&Function::new(&code, "main").buffer(0, &data), grid);
    data.read()
}

/// lavapipe's subgroups have 8 lanes, so a width of 32 is emulated, 8 is native and 4 is cut into clusters.
pub fn gpu_with_simd_width(width: u32) -> Gpu {
    Gpu::with(&Config::default().setting("simd_width", width))
}

/// `target`, with so few registers that every kernel has its SIMD-groups split if they can be.
pub fn wanting_a_split(mut target: Target) -> Target {
    target.min_subgroup_size = Some(target.subgroup_size);
    target.subgroup_register_bytes = Some(target.simd_width);
    target
}

/// Whether a translated kernel does without subgroups.
pub fn is_split(kernel: &Function) -> bool {
    let module = rspirv::dr::load_bytes(kernel.code).unwrap();
    module.capabilities.iter().all(|inst| inst.operands[0] != Operand::Capability(Capability::GroupNonUniform))
}

/// The seeds of a property test. `AIRLIFT_TEST_SEEDS=100..5000` searches further.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("AIRLIFT_TEST_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("AIRLIFT_TEST_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// [`kernel`] with `words` of threadgroup memory, `@shared`, that `@get` and `@put` reach. `@sync` is a barrier.
pub fn kernel_sharing(words: u32) -> Air {
    kernel().globals(&format!(
        "@shared = internal addrspace(3) global [{words} x i32] undef, align 16
         declare void @air.wg.barrier(i32, i32)
         define internal void @sync() {{
           call void @air.wg.barrier(i32 3, i32 1)
           ret void
         }}
         define internal i32 @get(i32 %index) {{
           %at = getelementptr i32, ptr addrspace(3) @shared, i32 %index
           %value = load i32, ptr addrspace(3) %at
           ret i32 %value
         }}
         define internal void @put(i32 %index, i32 %value) {{
           %at = getelementptr i32, ptr addrspace(3) @shared, i32 %index
           store i32 %value, ptr addrspace(3) %at
           ret void
         }}"
    ))
}

/// Bytes with no pattern that could hide a wrong offset.
pub fn noise(count: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| rng.u8(..)).collect()
}
