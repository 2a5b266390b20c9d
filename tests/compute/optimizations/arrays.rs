//! Small private arrays that are indexed at run time.

use super::module;
use crate::kernel::{groups, kernel, noise, run, seeds};
use airlift::Target;
use airlift_test_support::{Air, Gpu};
use fastrand::Rng;
use rspirv::spirv::Op;

/// Adds the hash to element `(hash % count) * stride + first` of an array, or that element to the hash.
struct Step {
    is_store: bool,
    count: u32,
    stride: u32,
    first: u32,
}

fn random_steps(rng: &mut Rng, length: u32) -> Vec<Step> {
    let random_step = |_| {
        let stride = [1, 1, 2, 3, 4][rng.usize(..5)];
        let first = rng.u32(..length);
        Step { is_store: rng.bool(), count: rng.u32(1..=(length - first).div_ceil(stride)), stride, first }
    };
    (0..12).map(random_step).collect()
}

/// Runs `steps` twice on an array of `length` integers of `bits` bits, which starts as zeros.
fn kernel_of(steps: &[Step], length: u32, bits: u32) -> Air {
    let mut air = kernel().globals("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)").body(&format!(
        "%array = alloca [{length} x i{bits}], align 8
         call void @llvm.memset.p0.i64(ptr align 8 %array, i8 0, i64 {}, i1 false)
         %seed = load i32, ptr addrspace(1) %mine
         br label %loop
         loop:
         %h0 = phi i32 [ %seed, %entry ], [ %h{}, %loop ]
         %is_first = phi i1 [ true, %entry ], [ false, %loop ]",
        length * bits / 8,
        steps.len()
    ));
    let (narrow, widen) = match bits {
        32 => ("bitcast", "bitcast"),
        64 => ("zext", "trunc"),
        _ => ("trunc", "zext"),
    };
    for (n, Step { is_store, count, stride, first }) in steps.iter().enumerate() {
        let store = if *is_store { format!("store i{bits} %sum{n}, ptr %at{n}") } else { String::new() };
        air = air.body(&format!(
            "%choice{n} = urem i32 %h{n}, {count}
             %scaled{n} = mul i32 %choice{n}, {stride}
             %index{n} = add i32 %scaled{n}, {first}
             %at{n} = getelementptr i{bits}, ptr %array, i32 %index{n}
             %old{n} = load i{bits}, ptr %at{n}
             %part{n} = {narrow} i32 %h{n} to i{bits}
             %sum{n} = add i{bits} %old{n}, %part{n}
             {store}
             %word{n} = {widen} i{bits} %old{n} to i32
             %mixed{n} = mul i32 %h{n}, 31
             %h{} = add i32 %mixed{n}, %word{n}",
            n + 1
        ));
    }
    air.body(&format!(
        "br i1 %is_first, label %loop, label %done
         done:
         store i32 %h{}, ptr addrspace(1) %mine
         ret void",
        steps.len()
    ))
}

fn interpret(steps: &[Step], length: u32, bits: u32, mut hash: u32) -> u32 {
    let mask = u32::MAX >> 32u32.saturating_sub(bits);
    let mut array = vec![0u32; length as usize];
    for step in steps.iter().chain(steps) {
        let element = &mut array[(hash % step.count * step.stride + step.first) as usize];
        let old = *element;
        if step.is_store {
            *element = old.wrapping_add(hash) & mask;
        }
        hash = hash.wrapping_mul(31).wrapping_add(old);
    }
    hash
}

#[test]
fn random_accesses_find_what_was_stored() {
    let gpu = Gpu::new();
    let start: Vec<u32> = bytemuck::pod_collect_to_vec(&noise(256));
    for seed in seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let length = rng.u32(2..=18);
        let bits = 8 << (seed % 4);
        let steps = random_steps(&mut rng, length);
        let expected: Vec<u32> = start.iter().map(|&hash| interpret(&steps, length, bits, hash)).collect();
        assert_eq!(run(&gpu, &kernel_of(&steps, length, bits), &start, groups(1, 64)), expected, "seed {seed}");
    }
}

#[test]
fn only_a_large_array_stays_in_memory() {
    let has_array = |length| {
        let steps = [Step { is_store: true, count: length, stride: 1, first: 0 }];
        let module = module(&kernel_of(&steps, length, 32), &Target::default(), &[]);
        module.types_global_values.iter().any(|inst| inst.class.opcode == Op::TypeArray)
    };
    assert!(!has_array(16));
    assert!(has_array(17));
}
