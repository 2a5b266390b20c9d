//! How the time and the memory of translation grow with a function's size.

use airlift::{Library, Options};
use airlift_test_support::{Air, tools};
use nix::time::ClockId;
use peak_alloc::PeakAlloc;
use std::fmt::Write;
use std::hint::black_box;
use std::io::Read;
use std::process::Command;
use std::time::Duration;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const MEASURE: &str = "--measure";
const RUNS: usize = 9;

struct Cost {
    cpu_seconds: f64,
    peak_heap_bytes: f64,
}

/// Translates the standard input once, and prints the members of its [`Cost`].
fn measure(subgroup_size: u32) {
    let mut bitcode = Vec::new();
    std::io::stdin().read_to_end(&mut bitcode).unwrap();
    let mut options = Options::default();
    options.target.subgroup_size = subgroup_size;

    let now = || Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap());
    HEAP.reset_peak_usage();
    let bytes_before = HEAP.current_usage();
    let start = now();
    black_box(Library::open(&bitcode).unwrap().functions().next().unwrap().translate(&options).unwrap());
    let cpu_seconds = (now() - start).as_secs_f64();
    let peak_heap_bytes = HEAP.peak_usage() - bytes_before;
    print!("[{cpu_seconds}, {peak_heap_bytes}]");
}

/// The quickest of a few runs. Each has a process of its own, since on a second run the allocator still holds the pages
/// of a small function and not those of a large one.
fn cost(bitcode: &[u8], subgroup_size: u32) -> Cost {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([MEASURE, &subgroup_size.to_string()]);
    let run = |_| {
        let printed = tools::pipe(&mut command, bitcode).unwrap();
        let [cpu_seconds, peak_heap_bytes] = serde_json::from_slice(&printed).unwrap();
        Cost { cpu_seconds, peak_heap_bytes }
    };
    (0..RUNS).map(run).min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)).unwrap()
}

type Step = fn(usize, usize) -> String;

/// A kernel that takes each thread's word through `count` steps, each of which computes `%v{n + 1}` from `%v{n}`.
fn chain(count: usize, step: Step) -> Vec<u8> {
    let mut body =
        "%at = getelementptr i32, ptr addrspace(1) %data, i32 %id\n%v0 = load i32, ptr addrspace(1) %at\n".to_owned();
    for n in 0..count {
        body += &step(n, n + 1);
    }
    write!(body, "store i32 %v{count}, ptr addrspace(1) %at\nret void").unwrap();
    let kernel = Air::kernel("chain").buffer(0, "data").builtin("thread_position_in_grid", "uint", "id");
    kernel
        .globals("declare i32 @air.simd_sum.u.i32(i32)\ndeclare void @air.wg.barrier(i32, i32)")
        .body(&body)
        .assemble()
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

fn short_loop(n: usize, next: usize) -> String {
    format!(
        "br label %before{n}\nbefore{n}:\nbr label %loop{n}
         loop{n}:\n%x{n} = phi i32 [ %v{n}, %before{n} ], [ %v{next}, %loop{n} ]
         %v{next} = mul i32 %x{n}, 3\n%c{n} = icmp ult i32 %v{next}, {next}
         br i1 %c{n}, label %loop{n}, label %after{n}\nafter{n}:\n"
    )
}

fn early_return(n: usize, next: usize) -> String {
    format!(
        "%c{n} = icmp eq i32 %v{n}, {next}\nbr i1 %c{n}, label %leave{n}, label %stay{n}
         leave{n}:\nret void\nstay{n}:\n%v{next} = mul i32 %v{n}, %v{n}\n"
    )
}

fn barrier_in_branch(n: usize, next: usize) -> String {
    diamond(n, next).replace(&format!("%x{n} = "), &format!("call void @air.wg.barrier(i32 2, i32 1)\n%x{n} = "))
}

fn own_variable(n: usize, next: usize) -> String {
    format!(
        "%p{n} = alloca i32\nstore i32 {n}, ptr %p{n}\n%c{n} = icmp ult i32 %v{n}, {next}
         br i1 %c{n}, label %set{n}, label %get{n}
         set{n}:\nstore i32 %v{n}, ptr %p{n}\nbr label %get{n}\nget{n}:\n%v{next} = load i32, ptr %p{n}\n"
    )
}

fn main() {
    if let Some(subgroup_size) = std::env::args().skip_while(|argument| argument != MEASURE).nth(1) {
        return measure(subgroup_size.parse().unwrap());
    }
    let shapes: [(&str, Step, u32); 7] = [
        ("instructions", arithmetic, 32),
        ("branches", diamond, 32),
        ("loops", short_loop, 32),
        ("early returns", early_return, 32),
        ("variables", own_variable, 32),
        ("barriers in branches", barrier_in_branch, 32),
        ("SIMD operations in branches, emulated", divergent_sum, 8),
    ];
    for (what, step, subgroup_size) in shapes {
        let [small, large] = [1000, 10_000].map(|count| cost(&chain(count, step), subgroup_size));
        let time = large.cpu_seconds / small.cpu_seconds;
        let memory = large.peak_heap_bytes / small.peak_heap_bytes;
        let milliseconds = 1e3 * large.cpu_seconds;
        println!("10 times the {what}: {time:.1} times the time, {memory:.1} times the memory ({milliseconds:.1} ms)");
    }
}
