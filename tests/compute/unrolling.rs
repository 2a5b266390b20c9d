//! Which loops are unrolled, and which the driver is asked to unroll.

use crate::kernel::{groups, kernel};
use airlift::{ErrorKind, Library, Options, Pass, Target};
use airlift_test_support::{Function, Gpu, libraries, vk};
use rspirv::dr::Operand::LoopControl;
use rspirv::spirv;

/// Fills an array with squares while the counter is below `end`, and gives the thread the one at its position.
fn squares(array: &str, end: &str, target: Target) -> Vec<u32> {
    let body = format!(
        "%private = alloca [100 x i32]
         %count = load i32, ptr addrspace(1) %mine
         br label %start
         start:
         br label %loop
         loop:
         %i = phi i32 [ 0, %start ], [ %next, %loop ]
         %square = mul i32 %i, %i
         %slot = getelementptr i32, {array}, i32 %i
         store i32 %square, {space} %slot
         %next = add i32 %i, 1
         %done = icmp eq i32 %next, {end}
         br i1 %done, label %end, label %loop
         end:
         %own = getelementptr i32, ptr %private, i32 %id
         %result = load i32, ptr %own
         store i32 %result, ptr addrspace(1) %mine
         ret void",
        space = array.rsplit_once(' ').unwrap().0
    );
    let mut options = Options::default();
    options.target = target;
    let library = Library::open(kernel().body(&body).assemble()).unwrap();
    library.function("main").unwrap().translate(&options).unwrap().spirv
}

fn asks_to_unroll(words: &[u32]) -> bool {
    let module = rspirv::dr::load_words(words).unwrap();
    module.all_inst_iter().any(|inst| inst.operands.contains(&LoopControl(spirv::LoopControl::UNROLL)))
}

#[test]
fn only_short_counted_loops_over_private_arrays_are_unrolled() {
    let asks = |array, end| asks_to_unroll(&squares(array, end, Target::default()));
    assert!(asks("ptr %private", "48") && asks("ptr %private", "64"));
    assert!(!asks("ptr %private", "65"));
    // The translator has unrolled one so small itself.
    assert!(!asks("ptr %private", "8"));
    assert!(!asks("ptr %private", "%count"));
    assert!(!asks("ptr addrspace(1) %data", "48"));
}

#[test]
fn the_hint_changes_no_result_and_a_slow_compiler_gets_none() {
    let gpu = Gpu::new();
    for slow_compiler in [false, true] {
        let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
        target.slow_compiler = slow_compiler;
        let (words, data) = (squares("ptr %private", "48", target), gpu.buffer(&[0u32; 8]));
        assert_eq!(asks_to_unroll(&words), !slow_compiler);
        gpu.dispatch(&Function::new(bytemuck::cast_slice(&words), "main").buffer(0, &data), groups(1, 8));
        assert_eq!(data.read::<u32>(), [0, 1, 4, 9, 16, 25, 36, 49]);
    }
}

#[test]
fn a_target_from_before_the_hint_still_reads() {
    let mut json = serde_json::to_value(Target::default()).unwrap();
    json.as_object_mut().unwrap().remove("slow_compiler").unwrap();
    assert_eq!(serde_json::from_value::<Target>(json).unwrap(), Target::default());
}

/// SwiftShader crashes on this kernel if it is unrolled, and then copied for 8 lanes.
#[test]
fn a_slow_compiler_with_4_lanes_gets_loops_as_they_are() {
    let function = libraries::function("mlx", "steel_gather_mm_rhs_nn_float16_float16_bm16_bn64_bk16_wm1_wn2");
    let unrolled = |subgroup_size| {
        let mut options = Options::default();
        options.target.slow_compiler = true;
        options.target.subgroup_size = subgroup_size;
        function.print_ir(&options, Pass::UnrollLoops)
    };
    assert!(unrolled(32).is_ok());
    assert_eq!(unrolled(4).unwrap_err().kind(), ErrorKind::PassNotRun);
}
