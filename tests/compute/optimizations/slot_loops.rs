//! Emulated lanes that run in a loop over the slots must give what they give in lockstep.

use super::{module, run_for};
use crate::kernel::{groups, kernel_sharing, threads};
use airlift::{Target, contract};
use airlift_test_support::{Air, Gpu, vk};
use rspirv::dr::Operand;
use rspirv::spirv::LoopControl;

const LANES: u32 = 32;
const STORES: u32 = 8;
const ROUNDS: u32 = 2;

/// `target`, such that even a small function gets such loops.
fn short_of_registers(mut target: Target) -> Target {
    target.min_subgroup_size = Some(target.subgroup_size);
    target
}

/// In each round, the lanes with an odd total store it, and the next numbers, from word `stride * lane` on. Then all
/// add words of their neighbours to their totals. With a stride under [`STORES`], lanes overwrite one another.
fn storing_kernel(stride: u32) -> Air {
    let mut clears = String::new();
    let mut stores = String::new();
    let mut loads = String::new();
    for n in 0..STORES {
        let next = n + 1;
        clears += &format!("%cleared{n} = add i32 %local, {}\ncall void @put(i32 %cleared{n}, i32 0)\n", n * LANES);
        stores += &format!(
            "%index{n} = add i32 %first, {n}
             %value{n} = add i32 %total0, {n}
             call void @put(i32 %index{n}, i32 %value{n})\n"
        );
        loads += &format!(
            "%source{n} = add i32 %neighbours, {n}
             %got{n} = call i32 @get(i32 %source{n})
             %scaled{n} = mul i32 %total{n}, 3
             %total{next} = add i32 %scaled{n}, %got{n}\n"
        );
    }
    kernel_sharing(LANES * STORES).body(&format!(
        "{clears}
         %start = load i32, ptr addrspace(1) %mine
         %first = mul i32 %local, {stride}
         %other = xor i32 %local, 9
         %neighbours = mul i32 %other, {stride}
         br label %round
         round:
         %count = phi i32 [ %group, %entry ], [ %next, %read ]
         %total0 = phi i32 [ %start, %entry ], [ %total{STORES}, %read ]
         call void @sync()
         %is_odd = trunc i32 %total0 to i1
         br i1 %is_odd, label %write, label %read
         write:
         {stores}
         br label %read
         read:
         {loads}
         %next = add i32 %count, 1
         %again = icmp ult i32 %next, {ROUNDS}
         br i1 %again, label %round, label %done
         done:
         store i32 %total{STORES}, ptr addrspace(1) %mine
         ret void"
    ))
}

fn store_in_lockstep(totals: &mut [u32], stride: u32) {
    let mut shared = [0; (LANES * STORES) as usize];
    for _ in 0..ROUNDS {
        for n in 0..STORES {
            for (lane, total) in (0..).zip(&*totals).filter(|(_, total)| *total % 2 == 1) {
                shared[(lane * stride + n) as usize] = total.wrapping_add(n);
            }
        }
        for (lane, total) in (0..).zip(&mut *totals) {
            for n in 0..STORES {
                *total = total.wrapping_mul(3).wrapping_add(shared[((lane ^ 9) * stride + n) as usize]);
            }
        }
    }
}

#[test]
fn stores_to_threadgroup_memory_keep_their_order() {
    let gpu = Gpu::new();
    let target = short_of_registers(gpu.target(vk::ShaderStageFlags::COMPUTE));
    let mut rng = fastrand::Rng::with_seed(6);
    let start: Vec<u32> = (0..LANES).map(|_| rng.u32(..)).collect();
    for stride in [STORES, 1, 3] {
        let mut expected = start.clone();
        store_in_lockstep(&mut expected, stride);
        assert_eq!(run_for(&gpu, &target, &storing_kernel(stride), &start, groups(1, LANES)), expected, "{stride}");
    }
}

#[test]
fn stores_share_a_loop_only_if_no_lane_overwrites_another() {
    let mut target = Target::default();
    target.subgroup_size = 8;
    let target = short_of_registers(target);
    let constants: Vec<_> = (contract::THREADGROUP_SIZE..).zip([LANES, 1, 1]).collect();
    let count_loops = |stride: u32| {
        let module = module(&storing_kernel(stride), &target, &constants);
        let operands = module.all_inst_iter().flat_map(|inst| &inst.operands);
        operands.filter(|&operand| *operand == Operand::LoopControl(LoopControl::DONT_UNROLL)).count()
    };
    // The clearing, the stores and the loads.
    assert_eq!(count_loops(STORES), 3);
    assert_eq!(count_loops(1), 2);
}

/// All lanes read the buffer before any writes it, and those past the edge of the grid do neither.
#[test]
fn no_lane_reads_what_another_stores_later() {
    const THREADS: u32 = 27;
    let gpu = Gpu::new();
    let target = short_of_registers(gpu.target(vk::ShaderStageFlags::COMPUTE));
    let mut body = "%lanes = call i32 @air.simd_sum.u.i32(i32 1)\n%total0 = add i32 %lanes, 0\n".to_string();
    for n in 0..STORES {
        let next = n + 1;
        body += &format!(
            "%index{n} = xor i32 %id, {}
             %at{n} = getelementptr i32, ptr addrspace(1) %data, i32 %index{n}
             %got{n} = load i32, ptr addrspace(1) %at{n}
             %total{next} = add i32 %total{n}, %got{n}\n",
            3 * next
        );
    }
    body += &format!("store i32 %total{STORES}, ptr addrspace(1) %mine\nret void");
    let air = kernel_sharing(1).globals("declare i32 @air.simd_sum.u.i32(i32)").body(&body);

    let start: Vec<u32> = (0..LANES).map(|n| n * n).collect();
    let mut expected = start.clone();
    for id in 0..THREADS {
        expected[id as usize] = THREADS + (1..=STORES).map(|n| start[(id ^ (3 * n)) as usize]).sum::<u32>();
    }
    assert_eq!(run_for(&gpu, &target, &air, &start, threads(THREADS, LANES)), expected);
}

/// Nothing sets such a value ahead of its loop, and yet each lane has to keep its own from round to round.
#[test]
fn a_value_that_enters_a_loop_as_poison_stays_with_its_lane() {
    let gpu = Gpu::new();
    let target = short_of_registers(gpu.target(vk::ShaderStageFlags::COMPUTE));
    let mut loads = String::new();
    for n in 0..STORES {
        let next = n + 1;
        loads += &format!(
            "%at{n} = getelementptr i32, ptr addrspace(1) %mine, i32 {}
             %got{n} = load i32, ptr addrspace(1) %at{n}
             %total{next} = add i32 %total{n}, %got{n}\n",
            LANES * next
        );
    }
    let air = kernel_sharing(1).globals("declare i32 @air.simd_sum.u.i32(i32)").body(&format!(
        "%lanes = call i32 @air.simd_sum.u.i32(i32 1)
         br label %round
         round:
         %previous = phi i32 [ poison, %entry ], [ %total{STORES}, %round ]
         %count = phi i32 [ %group, %entry ], [ %next, %round ]
         %is_first = icmp eq i32 %count, 0
         %total0 = select i1 %is_first, i32 %lanes, i32 %previous
         {loads}
         %next = add i32 %count, 1
         %again = icmp ult i32 %next, {ROUNDS}
         br i1 %again, label %round, label %done
         done:
         store i32 %total{STORES}, ptr addrspace(1) %mine
         ret void"
    ));

    let start: Vec<u32> = (0..LANES * (STORES + 1)).map(|n| n * n).collect();
    let mut expected = start.clone();
    for id in 0..LANES {
        let sum: u32 = (1..=STORES).map(|row| start[(id + LANES * row) as usize]).sum();
        expected[id as usize] = LANES + ROUNDS * sum;
    }
    assert_eq!(run_for(&gpu, &target, &air, &start, groups(1, LANES)), expected);
}
