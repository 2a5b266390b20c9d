//! Functions with many private arrays.

use crate::kernel::{groups, kernel, run};
use airlift::{Library, Options};
use airlift_test_support::{Air, Gpu};

fn translate(air: &Air) -> airlift::Shader {
    Library::open(air.assemble()).unwrap().function("main").unwrap().translate(&Options::default()).unwrap()
}

/// Each of three rounds calls `calls` times a function that adds 1 by way of an array of 4 KiB. An array of the
/// kernel's own carries a count from each round to the next.
fn calling(calls: usize) -> Air {
    let helper = "declare i32 @air.simd_max.u.i32(i32)
                  define internal i32 @step(i32 %x, i32 %index) {
                    %array = alloca [1024 x i32]
                    %at = getelementptr i32, ptr %array, i32 %index
                    store i32 %x, ptr %at
                    %kept = load i32, ptr %at
                    %next = add i32 %kept, 1
                    ret i32 %next
                  }";
    let call = |at: usize| format!("%x{} = call i32 @step(i32 %x{at}, i32 %id)\n", at + 1);
    let chain: String = (0..calls).map(call).collect();
    kernel().globals(helper).body(&format!(
        "%own = alloca [1024 x i32]
         %count = getelementptr i32, ptr %own, i32 %id
         store i32 0, ptr %count
         br label %loop
         loop:
         %round = phi i32 [ 0, %entry ], [ %next, %loop ]
         %x0 = phi i32 [ %id, %entry ], [ %x{calls}, %loop ]
         %before = load i32, ptr %count
         %after = add i32 %before, 1000
         store i32 %after, ptr %count
         {chain}
         %next = add i32 %round, 1
         %again = icmp ult i32 %next, 3
         br i1 %again, label %loop, label %done
         done:
         %most = call i32 @air.simd_max.u.i32(i32 %x{calls})
         %sum = add i32 %most, %after
         store i32 %sum, ptr addrspace(1) %mine
         ret void"
    ))
}

#[test]
fn calls_share_their_arrays_but_not_one_that_outlives_them() {
    let text = translate(&calling(100)).disassemble().unwrap();
    let array_type = text.lines().find(|line| line.contains("OpTypeArray")).unwrap().split_whitespace().next().unwrap();
    let is_pointer = |line: &&str| line.contains("OpTypePointer") && line.split_whitespace().last() == Some(array_type);
    let pointer_type = text.lines().find(is_pointer).unwrap().split_whitespace().next().unwrap();
    let is_array =
        |line: &&str| line.contains("OpVariable") && line.split_whitespace().any(|word| word == pointer_type);
    assert_eq!(text.lines().filter(is_array).count(), 2);

    assert_eq!(run(&Gpu::new(), &calling(17), &[0u32; 32], groups(1, 32)), [3000 + 31 + 3 * 17; 32]);
}

/// Adds up one of the two variables that each of `count` tables points to. Every other table is a copy, made as
/// numbers.
fn tables_of_pointers(count: usize) -> Air {
    let table = |at: usize| {
        let read = if at.is_multiple_of(2) { "table" } else { "copy" };
        format!(
            "%even{at} = alloca i32
             %odd{at} = alloca i32
             %table{at} = alloca [2 x ptr]
             %copy{at} = alloca [2 x ptr]
             store i32 {at}, ptr %even{at}
             store i32 1, ptr %odd{at}
             %second{at} = getelementptr ptr, ptr %table{at}, i32 1
             store ptr %even{at}, ptr %table{at}
             store ptr %odd{at}, ptr %second{at}
             %bits{at} = load <2 x i64>, ptr %table{at}
             store <2 x i64> %bits{at}, ptr %copy{at}
             %slot{at} = getelementptr ptr, ptr %{read}{at}, i32 %id
             %pointer{at} = load ptr, ptr %slot{at}
             %value{at} = load i32, ptr %pointer{at}
             %sum{} = add i32 %sum{at}, %value{at}\n",
            at + 1
        )
    };
    let tables: String = (0..count).map(table).collect();
    kernel().body(&format!("%sum0 = add i32 0, 0\n{tables}store i32 %sum{count}, ptr addrspace(1) %mine\nret void"))
}

#[test]
fn unrelated_tables_of_pointers_stay_apart() {
    assert_eq!(run(&Gpu::new(), &tables_of_pointers(65), &[0u32; 2], groups(1, 2)), [(0..65).sum(), 65]);

    let [few, many] = [20, 200].map(|count| translate(&tables_of_pointers(count)).spirv.len());
    assert!(many <= 10 * few, "{few} words became {many}");
}
