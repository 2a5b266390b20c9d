//! A uniform loop that is copied for each slot must give what it gives in lockstep.

use super::{module, run_for};
use crate::kernel::{groups, kernel, threads};
use airlift::{Target, contract};
use airlift_test_support::{Air, Gpu, Grid, vk};
use rspirv::spirv::Op;

const LANES: u32 = 32;
const ROUNDS: u32 = 3;
/// The loads in a round that make a loop long.
const MANY_LOADS: u32 = 24;
/// `%data` has a word for each lane, then a tally, then the inputs.
const TALLY: u32 = LANES;
const INPUTS: u32 = TALLY + 1;

/// `target` as a recent CPU driver.
fn on_a_cpu(mut target: Target) -> Target {
    target.lockstep_subgroups = true;
    target.leaky_loops = false;
    target
}

/// Each lane folds `loads` inputs a round into its total, and then adds the sum of all lanes' counts of rounds.
/// With `keeps_tally`, all lanes also add one to the same word in each round.
fn folding_kernel(loads: u32, keeps_tally: bool) -> Air {
    let mut round = String::new();
    for n in 0..loads {
        let next = n + 1;
        round += &format!(
            "%place{n} = getelementptr i32, ptr addrspace(1) %first, i32 {}
             %input{n} = load i32, ptr addrspace(1) %place{n}
             %scaled{n} = mul i32 %total{n}, 3
             %total{next} = add i32 %scaled{n}, %input{n}\n",
            INPUTS + 2 * n
        );
    }
    if keeps_tally {
        round += &format!(
            "%tally = getelementptr i32, ptr addrspace(1) %data, i32 {TALLY}
             %before = load i32, ptr addrspace(1) %tally
             %after = add i32 %before, 1
             store i32 %after, ptr addrspace(1) %tally"
        );
    }
    kernel().globals("declare i32 @air.simd_sum.u.i32(i32)").body(&format!(
        "br label %round
         round:
         %count = phi i32 [ %group, %entry ], [ %next, %round ]
         %total0 = phi i32 [ %id, %entry ], [ %total{loads}, %round ]
         %first = getelementptr i32, ptr addrspace(1) %mine, i32 %count
         {round}
         %next = add i32 %count, 1
         %again = icmp ult i32 %next, {ROUNDS}
         br i1 %again, label %round, label %done
         done:
         %counts = call i32 @air.simd_sum.u.i32(i32 %next)
         %result = add i32 %total{loads}, %counts
         store i32 %result, ptr addrspace(1) %mine
         ret void"
    ))
}

fn fold_in_lockstep(data: &mut [u32], lanes: u32, keeps_tally: bool) {
    for lane in 0..lanes {
        let mut total = lane;
        for round in 0..ROUNDS {
            for n in 0..MANY_LOADS {
                total = total.wrapping_mul(3).wrapping_add(data[(INPUTS + lane + round + 2 * n) as usize]);
            }
        }
        data[lane as usize] = total.wrapping_add(lanes * ROUNDS);
    }
    if keeps_tally {
        data[TALLY as usize] += ROUNDS;
    }
}

#[test]
fn a_long_loop_keeps_its_results_with_missing_lanes_and_with_a_uniform_update() {
    let gpu = Gpu::new();
    let target = on_a_cpu(gpu.target(vk::ShaderStageFlags::COMPUTE));
    let mut rng = fastrand::Rng::with_seed(16);
    let start: Vec<u32> = (0..INPUTS + LANES + ROUNDS + 2 * MANY_LOADS).map(|_| rng.u32(..1 << 20)).collect();
    let check = |grid: Grid, lanes: u32, keeps_tally: bool| {
        let mut expected = start.clone();
        fold_in_lockstep(&mut expected, lanes, keeps_tally);
        assert_eq!(run_for(&gpu, &target, &folding_kernel(MANY_LOADS, keeps_tally), &start, grid), expected);
    };
    check(groups(1, LANES), LANES, false);
    check(groups(1, LANES), LANES, true);
    check(threads(5, LANES), 5, false);
}

#[test]
fn only_a_long_loop_on_a_cpu_is_copied() {
    let count_loops = |loads: u32, target: &Target| {
        let size: Vec<_> = (contract::THREADGROUP_SIZE..).zip([LANES, 1, 1]).collect();
        let module = module(&folding_kernel(loads, false), target, &size);
        module.all_inst_iter().filter(|inst| inst.class.opcode == Op::LoopMerge).count()
    };
    let mut gpu = Target::default();
    gpu.subgroup_size = LANES / 2;
    let cpu = on_a_cpu(gpu.clone());
    assert_eq!(count_loops(MANY_LOADS, &cpu), 2);
    assert_eq!(count_loops(1, &cpu), 1);
    assert_eq!(count_loops(MANY_LOADS, &gpu), 1);
}
