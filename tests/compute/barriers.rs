//! Barriers that not every thread of the threadgroup reaches.

use crate::kernel::{UNTOUCHED, groups, kernel_sharing, run, threads};
use airlift_test_support::{Air, Gpu, Grid};

/// The first `%live` threads pass values round a ring, `%rounds` times. `start` defines both, and ends its block.
/// The SIMD-group barrier makes the kernel one that needs lanes.
pub fn ring(words: u32, start: &str) -> Air {
    let air = kernel_sharing(words).globals("declare void @air.simdgroup.barrier(i32, i32)");
    air.builtin("threads_per_threadgroup", "uint", "size").body(start).body(&format!(
        "begin:
         call void @air.simdgroup.barrier(i32 2, i32 4)
         %after = add i32 %local, 33
         %other = urem i32 %after, %live
         %own_word = sub i32 {last}, %local
         %other_word = sub i32 {last}, %other
         br label %loop
         loop:
         %round = phi i32 [ 0, %begin ], [ %next, %loop ]
         %value = phi i32 [ %id, %begin ], [ %new, %loop ]
         call void @put(i32 %own_word, i32 %value)
         call void @sync()
         %got = call i32 @get(i32 %other_word)
         call void @sync()
         %tripled = mul i32 %value, 3
         %new = add i32 %tripled, %got
         %next = add i32 %round, 1
         %again = icmp ult i32 %next, %rounds
         br i1 %again, label %loop, label %done
         done:
         store i32 %new, ptr addrspace(1) %mine
         ret void
         leave:
         ret void",
        last = words - 1
    ))
}

/// What [`ring`] leaves in one threadgroup's part of the buffer.
pub fn ring_result(group: u32, size: u32, live: u32, rounds: u32) -> Vec<u32> {
    let mut values: Vec<_> = (group * size..).take(live as usize).collect();
    for _ in 0..rounds {
        values = (0..values.len()).map(|n| 3 * values[n] + values[(n + 33) % values.len()]).collect();
    }
    values.resize(size as usize, UNTOUCHED);
    values
}

/// The rounds differ between threadgroups, so that the loop stays one.
pub fn returning_from(live: u32) -> String {
    format!(
        "%live = add i32 {live}, 0
         %rounds = add i32 %group, 3
         %stays = icmp ult i32 %local, %live
         br i1 %stays, label %begin, label %leave"
    )
}

#[test]
fn threads_that_returned_do_not_hold_up_a_barrier() {
    let gpu = Gpu::new();
    for live in [1, 5, 32, 45, 96] {
        let found = run(&gpu, &ring(128, &returning_from(live)), &[UNTOUCHED; 256], groups(2, 128));
        assert_eq!(found, [0, 1].map(|group| ring_result(group, 128, live, group + 3)).concat(), "{live} stay");
    }
}

#[test]
fn threads_outside_the_grid_do_not_hold_up_a_barrier() {
    let (gpu, air) = (Gpu::new(), ring(100, "%live = add i32 %size, 0\n%rounds = add i32 %group, 3\nbr label %begin"));
    for edge in [1, 37, 64, 100] {
        let found = run(&gpu, &air, &[UNTOUCHED; 200], threads(100 + edge, 100));
        assert_eq!(found, [ring_result(0, 100, 100, 3), ring_result(1, 100, edge, 4)].concat(), "{edge} at the edge");
    }
}

#[test]
fn a_kernel_may_use_all_the_memory_and_all_the_threads() {
    let found = run(&Gpu::new(), &ring(8192, &returning_from(901)), &[UNTOUCHED; 2048], groups(2, 1024));
    assert_eq!(found, [0, 1].map(|group| ring_result(group, 1024, 901, group + 3)).concat());
}

/// A tree reduction whose upper half returns in each round, which leaves whole SIMD-groups behind.
fn shrinking_sum(words: u32, size: u32) {
    let air = kernel_sharing(words).body(&format!(
        "%first = load i32, ptr addrspace(1) %mine
         br label %loop
         loop:
         %half = phi i32 [ {}, %entry ], [ %quarter, %add ]
         %sum = phi i32 [ %first, %entry ], [ %new, %add ]
         call void @put(i32 %local, i32 %sum)
         call void @sync()
         %stays = icmp ult i32 %local, %half
         br i1 %stays, label %add, label %leave
         add:
         %other = add i32 %local, %half
         %got = call i32 @get(i32 %other)
         %new = add i32 %sum, %got
         %quarter = lshr i32 %half, 1
         br label %loop
         leave:
         store i32 %sum, ptr addrspace(1) %mine
         ret void",
        size / 2
    ));
    let start: Vec<_> = (0..2 * size).map(|n| n * n).collect();
    let mut expected = start.clone();
    for sums in expected.chunks_mut(size as usize) {
        for half in (0..size.ilog2()).rev().map(|power| 1 << power) {
            (0..half).for_each(|n| sums[n] += sums[n + half]);
        }
    }
    assert_eq!(run(&Gpu::new(), &air, &start, groups(2, size)), expected);
}

#[test]
fn threads_may_return_in_the_middle_of_a_barrier_loop() {
    shrinking_sum(256, 256);
}

#[test]
fn threads_may_return_in_a_barrier_loop_with_no_memory_to_spare() {
    shrinking_sum(8192, 1024);
}

#[test]
fn an_edge_threadgroup_numbers_its_threads_by_its_own_size() {
    let air = kernel_sharing(64).globals("declare i32 @air.simd_sum.u.i32(i32)");
    let air = air.builtin("thread_position_in_grid", "uint2", "at").builtin("threads_per_threadgroup", "uint2", "size");
    let air = air.body(
        "%x = extractelement <2 x i32> %at, i32 0
         %y = extractelement <2 x i32> %at, i32 1
         %width = extractelement <2 x i32> %size, i32 0
         %height = extractelement <2 x i32> %size, i32 1
         %row = mul i32 %y, 13
         %cell = add i32 %row, %x
         call void @put(i32 %local, i32 %cell)
         call void @sync()
         %count = mul i32 %width, %height
         %behind = xor i32 %local, -1
         %opposite = add i32 %count, %behind
         %got = call i32 @get(i32 %opposite)
         %sum = call i32 @air.simd_sum.u.i32(i32 %cell)
         %high = shl i32 %sum, 8
         %both = or i32 %high, %got
         %to = getelementptr i32, ptr addrspace(1) %data, i32 %cell
         store i32 %both, ptr addrspace(1) %to
         ret void",
    );
    let mut expected = [UNTOUCHED; 13 * 16];
    for (columns, rows) in [(0..8, 0..8), (8..13, 0..8), (0..8, 8..15), (8..13, 8..15)] {
        let cells: Vec<u32> = rows.flat_map(|y| columns.clone().map(move |x| y * 13 + x)).collect();
        for (local, &cell) in cells.iter().enumerate() {
            let sum: u32 = cells.chunks(32).nth(local / 32).unwrap().iter().sum();
            expected[cell as usize] = sum << 8 | cells[cells.len() - 1 - local];
        }
    }
    assert_eq!(run(&Gpu::new(), &air, &[UNTOUCHED; 13 * 16], Grid::threads([13, 15, 1], [8, 8, 1])), expected);
}
