//! Which kernels with threadgroup memory are let off the lockstep of their lanes.

use super::translate;
use crate::kernel::{kernel_sharing, seeds};
use airlift::{Target, contract};
use fastrand::Rng;
use std::collections::HashSet;

const THREADS: u32 = 64;
const LANES: u32 = 32;

/// Whether a kernel with this `body` asks for a subgroup size.
fn needs_lanes(body: &str, size: [u32; 2]) -> bool {
    let air = kernel_sharing(4096).builtin("thread_position_in_threadgroup", "uint", "x").body(body).body("ret void");
    let constants: Vec<_> = (contract::THREADGROUP_SIZE..).zip([size[0], size[1], 1]).collect();
    translate(&air, &Target::default(), &constants).reflection.subgroup_size.is_some()
}

/// Reads or writes word `(local * stride + first + round * step) >> shift` in each of three rounds.
struct Access {
    writes: bool,
    stride: u32,
    first: u32,
    step: u32,
    shift: u32,
}

impl Access {
    fn text(&self, n: usize) -> String {
        let Self { stride, first, step, shift, .. } = self;
        let access = if self.writes {
            format!("call void @put(i32 %index{n}, i32 %id)")
        } else {
            format!("%got{n} = call i32 @get(i32 %index{n})\nstore i32 %got{n}, ptr addrspace(1) %mine")
        };
        format!(
            "%own{n} = mul i32 %local, {stride}
             %start{n} = add i32 %own{n}, {first}
             %moved{n} = mul i32 %round, {step}
             %sum{n} = add i32 %start{n}, %moved{n}
             %index{n} = lshr i32 %sum{n}, {shift}
             {access}
             "
        )
    }

    fn words(&self, local: u32) -> HashSet<u32> {
        (0..3).map(|round| (local * self.stride + self.first + round * self.step) >> self.shift).collect()
    }

    fn meets(&self, other: &Self) -> bool {
        let lanes_meet =
            |x: u32, y: u32| x != y && x / LANES == y / LANES && !self.words(x).is_disjoint(&other.words(y));
        (self.writes || other.writes) && (0..THREADS).any(|x| (0..THREADS).any(|y| lanes_meet(x, y)))
    }
}

#[test]
fn no_kernel_whose_lanes_meet_is_let_off() {
    let mut let_off = 0;
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let mut pick = |choices: &[u32]| choices[rng.usize(..choices.len())];
        let stride = pick(&[1, 2, 3, 4, 4, 8]);
        let accesses = [true, seed % 2 == 0].map(|writes| Access {
            writes,
            stride: pick(&[stride, stride, stride, 2]),
            first: pick(&[0, 0, 1, 2, 4, 256]),
            step: pick(&[0, 1, 32, 256, 256, 512]),
            shift: pick(&[0, 0, 0, 1]),
        });
        let body = format!(
            "br label %loop
             loop:
             %round = phi i32 [ 0, %entry ], [ %next, %loop ]
             {}{}
             %next = add i32 %round, 1
             %again = icmp ult i32 %next, %group
             br i1 %again, label %loop, label %done
             done:",
            accesses[0].text(0),
            accesses[1].text(1),
        );
        if !needs_lanes(&body, [THREADS, 1]) {
            let_off += 1;
            assert!(!accesses.iter().any(|x| accesses.iter().any(|y| x.meets(y))), "seed {seed}:\n{body}");
        }
    }
    assert!(let_off > 0);
}

#[test]
fn only_a_barrier_that_all_reach_orders_lanes() {
    let exchange = |between: &str| {
        format!(
            "call void @put(i32 %local, i32 %id)
             {between}
             %other = xor i32 %local, 1
             %got = call i32 @get(i32 %other)
             store i32 %got, ptr addrspace(1) %mine"
        )
    };
    let sometimes = "%waits = icmp eq i32 %group, 0
         br i1 %waits, label %wait, label %read
         wait:
         call void @sync()
         br label %read
         read:";
    assert!(!needs_lanes(&exchange("call void @sync()"), [THREADS, 1]));
    assert!(needs_lanes(&exchange(""), [THREADS, 1]));
    assert!(needs_lanes(&exchange(sometimes), [THREADS, 1]));
}

#[test]
fn a_position_tells_lanes_apart_only_in_whole_rows() {
    let twice = "call void @put(i32 %x, i32 %id)\ncall void @put(i32 %x, i32 %group)";
    assert!(!needs_lanes(twice, [20, 1]) && !needs_lanes(twice, [32, 2]));
    assert!(needs_lanes(twice, [16, 2]));
}
