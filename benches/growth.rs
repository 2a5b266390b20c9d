//! How the time and the memory of translation grow with a function's size.

use airlift::{Library, Options};
use airlift_test_support::Air;
use nix::time::ClockId;
use peak_alloc::PeakAlloc;
use std::fmt::Write;
use std::time::Duration;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn cpu_time<T>(work: impl FnOnce() -> T) -> Duration {
    let now = || Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap());
    let start = now();
    std::hint::black_box(work());
    now() - start
}

/// The CPU seconds, as the least of a few runs, and the most bytes on the heap.
fn cost(bitcode: &[u8], subgroup_size: u32) -> [f64; 2] {
    let mut options = Options::default();
    options.target.subgroup_size = subgroup_size;
    let translate = || Library::open(bitcode).unwrap().functions().next().unwrap().translate(&options).unwrap();
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let least = (0..15).map(|_| cpu_time(translate)).min().unwrap();
    [least.as_secs_f64(), (HEAP.peak_usage() - before) as f64]
}

type Step = fn(usize, usize) -> String;

/// A kernel that takes each thread's word through `count` steps, each of which computes `%v{n + 1}` from `%v{n}`.
fn chain(count: usize, step: Step) -> Vec<u8> {
    let mut body =
        "%at = getelementptr i32, ptr addrspace(1) %data, i32 %id\n%v0 = load i32, ptr addrspace(1) %at\n".to_owned();
    (0..count).for_each(|n| body += &step(n, n + 1));
    write!(body, "store i32 %v{count}, ptr addrspace(1) %at\nret void").unwrap();
    let kernel = Air::kernel("chain").buffer(0, "data").builtin("thread_position_in_grid", "uint", "id");
    kernel.globals("declare i32 @air.simd_sum.u.i32(i32)").body(&body).assemble()
}

fn arithmetic(n: usize, next: usize) -> String {
    format!("%m{n} = mul i32 %v{n}, %v{n}\n%v{next} = xor i32 %m{n}, {next}\n")
}

fn diamond(n: usize, next: usize) -> String {
    format!(
        "%c{n} = icmp ult i32 %v{n}, {next}\nbr i1 %c{n}, label %a{n}, label %b{n}
         a{n}:\n%x{n} = mul i32 %v{n}, %v{n}\nbr label %j{n}
         b{n}:\n%y{n} = xor i32 %v{n}, {next}\nbr label %j{n}
         j{n}:\n%v{next} = phi i32 [ %x{n}, %a{n} ], [ %y{n}, %b{n} ]\n"
    )
}

fn divergent_sum(n: usize, next: usize) -> String {
    diamond(n, next).replace(&format!("mul i32 %v{n}, %v{n}"), &format!("call i32 @air.simd_sum.u.i32(i32 %v{n})"))
}

fn main() {
    let shapes: [(&str, Step, u32); 3] =
        [("instructions", arithmetic, 32), ("blocks", diamond, 32), ("blocks, with lanes emulated", divergent_sum, 8)];
    for (what, step, subgroup_size) in shapes {
        let [small, large] = [1000, 10_000].map(|count| cost(&chain(count, step), subgroup_size));
        let [time, memory] = [0, 1].map(|measure| large[measure] / small[measure]);
        println!("10 times the {what}: {time:.1} times the time, {memory:.1} times the memory");
    }
}
