//! Halves that are computed in pairs, and 64-bit quotients that are computed in words.

use super::{count_vectors, module};
use crate::kernel::{groups, kernel, run};
use airlift::{Feature, Target};
use airlift_test_support::{Air, Function, Gpu, skip, vk};
use fastrand::Rng;
use half::f16;
use rspirv::spirv::Op;

/// `x * x - x` for each of four halves, and then the cube of the first, in steps that depend on each other.
fn on_halves() -> Air {
    kernel().body(
        "%at = getelementptr <4 x half>, ptr addrspace(1) %data, i32 %id
         %x = load <4 x half>, ptr addrspace(1) %at
         %squares = fmul <4 x half> %x, %x
         %y = fsub <4 x half> %squares, %x
         %first = extractelement <4 x half> %y, i32 0
         %square = fmul half %first, %first
         %cube = fmul half %square, %first
         %result = insertelement <4 x half> %y, half %cube, i32 0
         store <4 x half> %result, ptr addrspace(1) %at
         ret void",
    )
}

#[test]
fn vectors_of_halves_are_computed_in_pairs() {
    let module = module(&on_halves(), &Target::default(), &[]);
    assert_eq!(count_vectors(&module, Op::FMul, 2), 2);
    assert_eq!(count_vectors(&module, Op::FSub, 2), 2);
}

#[test]
fn pairs_of_halves_give_what_each_would() {
    let gpu = Gpu::new();
    let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    if !target.features.contains(Feature::Float16) {
        return skip("the device has no halves");
    }
    target.slow_compiler = false;
    let mut rng = Rng::with_seed(0);
    let start: Vec<f16> = (0..256).map(|_| f16::from_f32(2.0 + 3.0 * rng.f32())).collect();
    let mut expected: Vec<f16> = start.iter().map(|&x| x * x - x).collect();
    for first in expected.iter_mut().step_by(4) {
        *first = *first * *first * *first;
    }
    let bits = |halves: &[f16]| halves.iter().map(|half| half.to_bits()).collect::<Vec<_>>();
    let code = on_halves().assemble();
    let data = gpu.buffer(&bits(&start));
    let function = Function::new(&code, "main").threadgroup_size([64, 1, 1]).translated_for(&target);
    gpu.dispatch(&function.buffer(0, &data), groups(1, 64));
    assert_eq!(data.read::<u16>(), bits(&expected));
}

/// Replaces two operands and two more words by both quotients and both remainders.
fn dividing() -> Air {
    let mut air = kernel().body(
        "%at = getelementptr [4 x i64], ptr addrspace(1) %data, i32 %id
         %x = load i64, ptr addrspace(1) %at
         %second = getelementptr i64, ptr addrspace(1) %at, i32 1
         %y = load i64, ptr addrspace(1) %second",
    );
    for (position, op) in ["udiv", "urem", "sdiv", "srem"].into_iter().enumerate() {
        air = air.body(&format!(
            "%{op} = {op} i64 %x, %y
             %to.{op} = getelementptr i64, ptr addrspace(1) %at, i32 {position}
             store i64 %{op}, ptr addrspace(1) %to.{op}"
        ));
    }
    air.body("ret void")
}

#[test]
fn quotients_of_every_length_and_sign_are_exact() {
    let mut rng = Rng::with_seed(0);
    let mut operand = || {
        let magnitude = (rng.u64(..) >> rng.u32(1..64)).max(1);
        if rng.u32(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
    };
    let start: Vec<[u64; 4]> = (0..4096).map(|_| [operand(), operand(), 0, 0]).collect();
    let divide = |&[x, y, ..]: &[u64; 4]| [x / y, x % y, (x as i64 / y as i64) as u64, (x as i64 % y as i64) as u64];
    let expected: Vec<[u64; 4]> = start.iter().map(divide).collect();
    assert!(run(&Gpu::new(), &dividing(), &start, groups(64, 64)) == expected);
}

#[test]
fn no_driver_is_left_to_divide_64_bits() {
    let module = module(&dividing(), &Target::default(), &[]);
    let is_word = |ty: &&rspirv::dr::Instruction| {
        ty.class.opcode == Op::TypeInt && ty.operands[0].unwrap_literal_bit32() == u32::BITS
    };
    let word = module.types_global_values.iter().find(is_word).unwrap().result_id;
    let divisions = module.all_inst_iter().filter(|inst| matches!(inst.class.opcode, Op::UDiv | Op::UMod | Op::SDiv));
    assert_eq!(divisions.map(|inst| inst.result_type).collect::<Vec<_>>(), [word; 4]);
}
