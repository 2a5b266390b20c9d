//! Addresses of bound buffers as numbers: what may be stored, and what may not.

use crate::kernel::{groups, kernel, run};
use airlift::{ErrorKind, Library, Options};
use airlift_test_support::{Air, Gpu};

/// Stores the 64-bit `%result` of `body` in the thread's element of `%data`. `%base` is the address of `%data`,
/// `%address` that of `%mine`, and `%which` is 0 or 1.
fn storing(body: &str) -> Air {
    let start = kernel().body(
        "%base = ptrtoint ptr addrspace(1) %data to i64
         %address = ptrtoint ptr addrspace(1) %mine to i64
         %which = and i32 %id, 1",
    );
    start.body(body).body(
        "%to = getelementptr i64, ptr addrspace(1) %data, i32 %id
         store i64 %result, ptr addrspace(1) %to
         ret void",
    )
}

#[test]
fn an_address_is_not_stored_in_any_disguise() {
    let disguises = [
        "%result = and i64 %address, -16",
        "%result = xor i64 %address, 5",
        "%result = sub i64 %address, 4",
        "%result = lshr i64 %address, 32",
        "%result = mul i64 %address, 3",
        "%rest = urem i64 %address, 48
         %result = sub i64 %address, %rest",
        "%low = and i64 %address, 65535
         %result = sub i64 %address, %low",
        "%distance = sub i64 %address, %base
         %result = sub i64 %address, %distance",
        "%halves = bitcast i64 %address to <2 x i32>
         %swapped = shufflevector <2 x i32> %halves, <2 x i32> undef, <2 x i32> <i32 1, i32 0>
         %result = bitcast <2 x i32> %swapped to i64",
        "br label %loop
         loop:
         %result = phi i64 [ 0, %entry ], [ %address, %loop ]
         %round = phi i32 [ 0, %entry ], [ %next, %loop ]
         %next = add i32 %round, 1
         %again = icmp ult i32 %round, %id
         br i1 %again, label %loop, label %done
         done:",
        "%array = alloca [2 x ptr addrspace(1)]
         %slot = getelementptr [2 x ptr addrspace(1)], ptr %array, i32 0, i32 %which
         store ptr addrspace(1) %mine, ptr %slot
         %high = getelementptr i32, ptr %array, i32 1
         %half = load i32, ptr %high
         %result = zext i32 %half to i64",
        "store i64 %address, ptr addrspace(3) @shared
         %result = load i64, ptr addrspace(3) @shared",
        "%old = call i64 @air.atomic.global.xchg.i64(ptr addrspace(1) %data, i64 %address, i32 0, i32 2, i1 true)
         %result = add i64 0, 0",
    ];
    for body in disguises {
        let air = storing(body).globals(
            "@shared = internal addrspace(3) global i64 undef
             declare i64 @air.atomic.global.xchg.i64(ptr addrspace(1), i64, i32, i32, i1)",
        );
        let library = Library::open(air.assemble()).unwrap();
        let outcome = library.function("main").unwrap().translate(&Options::default());
        assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::AddressEscapes), "{body}");
    }
}

#[test]
fn differences_alignments_and_neighbours_of_addresses_are_stored() {
    type Case = (&'static str, fn(u64) -> u64);
    let cases: [Case; 7] = [
        ("%result = sub i64 %address, %base", |id| 4 * id),
        ("%result = and i64 %address, 15", |id| 4 * id % 16),
        ("%result = urem i64 %address, 8", |id| 4 * id % 8),
        (
            "%raised = add i64 %address, 15
             %aligned = and i64 %raised, -16
             %result = sub i64 %aligned, %address",
            |id| (4 * id).next_multiple_of(16) - 4 * id,
        ),
        (
            "%inverted = xor i64 %base, -1
             %result = add i64 %inverted, %address",
            |id| (4 * id).wrapping_sub(1),
        ),
        (
            "%array = alloca [2 x i64]
             %slot = getelementptr [2 x i64], ptr %array, i32 0, i32 %which
             store i64 %address, ptr %slot
             %kept = load i64, ptr %slot
             %result = sub i64 %kept, %base",
            |id| 4 * id,
        ),
        (
            "%struct = alloca { [2 x i64], [2 x ptr addrspace(1)], i64 }
             %number = getelementptr { [2 x i64], [2 x ptr addrspace(1)], i64 }, ptr %struct, i32 0, i32 0, i32 %which
             %pointer = getelementptr { [2 x i64], [2 x ptr addrspace(1)], i64 }, ptr %struct, i32 0, i32 1, i32 %which
             %last = getelementptr { [2 x i64], [2 x ptr addrspace(1)], i64 }, ptr %struct, i32 0, i32 2
             store i64 3, ptr %number
             store ptr addrspace(1) %mine, ptr %pointer
             store i64 4, ptr %last
             %three = load i64, ptr %number
             %four = load i64, ptr %last
             %result = add i64 %three, %four",
            |_| 7,
        ),
    ];
    let gpu = Gpu::new();
    for (body, expected) in cases {
        let expected: Vec<u64> = (0..8).map(expected).collect();
        assert_eq!(run(&gpu, &storing(body), &[0u64; 8], groups(1, 8)), expected, "{body}");
    }
}
