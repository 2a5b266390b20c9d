//! Neighbouring accesses to buffers, by descriptor and by address.

use super::{count_vectors, module};
use crate::kernel::{groups, kernel, noise, run, seeds};
use airlift::{Feature, Target, contract};
use airlift_test_support::{Air, Function, Gpu, vk};
use fastrand::Rng;
use rspirv::dr::{Module, Operand};
use rspirv::spirv::{Decoration, Op};

const THREADS: usize = 16;
/// The bytes that each thread has to itself. Its indices count from their middle.
const REGION: usize = 8192;

/// How an index is computed from `start + step`.
#[derive(Clone, Copy)]
enum Form {
    Signed,
    Unsigned,
    /// With `or` for the sum, whether the two have bits in common or not.
    Or,
    SignedByte,
    UnsignedByte,
    /// As a number of bytes.
    Bytes,
}

/// One load or store of an integer. Each load goes into a hash, and each store is of that hash.
#[derive(Clone, Copy)]
struct Access {
    is_store: bool,
    /// Through a second argument that is the same memory.
    is_aliased: bool,
    size: usize,
    form: Form,
    /// `start` is the thread's own number times this, modulo 256.
    scale: u32,
    step: u32,
}

impl Access {
    /// Runs of neighbours that often overlap, in an order that is slightly shuffled.
    fn random_program(rng: &mut Rng) -> Vec<Self> {
        use Form::*;
        let size = 1 << rng.u32(..4);
        let scale = [1, 2, 4, 16][rng.usize(..4)];
        let mut program = Vec::new();
        for _ in 0..6 {
            let first = Self {
                is_store: rng.bool(),
                is_aliased: rng.u32(..4) == 0,
                size: if rng.u32(..4) == 0 { 1 << rng.u32(..4) } else { size },
                form: [Signed, Signed, Unsigned, Or, SignedByte, UnsignedByte, Bytes][rng.usize(..7)],
                scale,
                step: rng.u32(..5),
            };
            let mut run: Vec<Self> = (0..rng.u32(2..10)).map(|k| Self { step: first.step + k, ..first }).collect();
            if rng.bool() {
                rng.shuffle(&mut run);
            }
            program.extend(run);
        }
        for _ in 0..3 {
            let moved = program.remove(rng.usize(..program.len()));
            program.insert(rng.usize(..program.len()), moved);
        }
        program
    }

    fn offset(self, own: u32) -> isize {
        let start = own * self.scale % 256;
        let sum = start + self.step;
        let index = match self.form {
            Form::Signed | Form::Unsigned | Form::Bytes => sum as isize,
            Form::Or => (start | self.step) as isize,
            Form::SignedByte => (sum as i8).into(),
            Form::UnsignedByte => (sum as u8).into(),
        };
        index * self.size as isize
    }

    /// Takes the hash `%h{n}` to the next.
    fn text(self, n: usize) -> String {
        let Self { size, step, .. } = self;
        let ty = format!("i{}", size * 8);
        let sum = if let Form::Or = self.form { "or" } else { "add" };
        let (index, stride) = match self.form {
            Form::Signed | Form::Or => (format!("sext i32 %sum{n} to i64"), &*ty),
            Form::Unsigned => (format!("zext i32 %sum{n} to i64"), &*ty),
            Form::SignedByte => (format!("sext i8 %byte{n} to i64"), &*ty),
            Form::UnsignedByte => (format!("zext i8 %byte{n} to i64"), &*ty),
            Form::Bytes => (format!("sext i32 %bytes{n} to i64"), "i8"),
        };
        let base = if self.is_aliased { "%second" } else { "%first" };
        let (narrow, widen) = if size == 8 { ("bitcast", "bitcast") } else { ("trunc", "zext") };
        let access = if self.is_store {
            format!("%v{n} = {narrow} i64 %h{n} to {ty}\nstore {ty} %v{n}, ptr addrspace(1) %at{n}")
        } else {
            format!("%v{n} = load {ty}, ptr addrspace(1) %at{n}")
        };
        format!(
            "%sum{n} = {sum} i32 %start, {step}
             %byte{n} = trunc i32 %sum{n} to i8
             %bytes{n} = mul i32 %sum{n}, {size}
             %index{n} = {index}
             %at{n} = getelementptr {stride}, ptr addrspace(1) {base}, i64 %index{n}
             {access}, align {size}
             %wide{n} = {widen} {ty} %v{n} to i64
             %mixed{n} = mul i64 %h{n}, 31
             %h{} = add i64 %mixed{n}, %wide{n}
             ",
            n + 1
        )
    }
}

/// Runs `program` twice, the second time `advance` bytes further on. That the loop ends is known only at run time.
fn kernel_of(program: &[Access], advance: usize) -> Air {
    let start = format!(
        "%region = mul i32 %id, {REGION}
         %middle = add i32 %region, {}
         %own = mul i32 %id, 17
         %scaled = mul i32 %own, {}
         %start = and i32 %scaled, 255
         br label %loop
         loop:
         %h0 = phi i64 [ 1, %entry ], [ %h{}, %loop ]
         %origin = phi i32 [ %middle, %entry ], [ %advanced, %loop ]
         %round = phi i32 [ %group, %entry ], [ 1, %loop ]
         %first = getelementptr i8, ptr addrspace(1) %data, i32 %origin
         %second = getelementptr i8, ptr addrspace(1) %same, i32 %origin",
        REGION / 2,
        program[0].scale,
        program.len()
    );
    let accesses: String = program.iter().enumerate().map(|(n, access)| access.text(n)).collect();
    let end = format!(
        "store i64 %h{0}, ptr addrspace(1) %first
         store i64 %h{0}, ptr addrspace(1) %second
         %advanced = add i32 %origin, {advance}
         %again = icmp eq i32 %round, 0
         br i1 %again, label %loop, label %done
         done:
         ret void",
        program.len()
    );
    kernel().buffer(1, "same").body(&start).body(&accesses).body(&end)
}

fn interpret(program: &[Access], advance: usize, memory: &mut [u8]) {
    for (region, id) in memory.chunks_mut(REGION).zip(0..) {
        let mut hash = 1u64;
        for origin in [REGION / 2, REGION / 2 + advance] {
            for access in program {
                let place = &mut region[origin.wrapping_add_signed(access.offset(17 * id))..][..access.size];
                if access.is_store {
                    place.copy_from_slice(&hash.to_le_bytes()[..access.size]);
                }
                let value = place.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
                hash = hash.wrapping_mul(31).wrapping_add(value);
            }
            region[origin..][..8].copy_from_slice(&hash.to_le_bytes());
        }
    }
}

#[test]
fn random_neighbours_are_accessed_as_if_one_by_one() {
    let gpu = Gpu::new();
    let mut target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    let start = noise(THREADS * REGION + 8);
    for seed in seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let program = Access::random_program(&mut rng);
        let advance = [8, 16, 32][rng.usize(..3)];
        let code = kernel_of(&program, advance).assemble();
        let data = gpu.buffer(&start);
        let function = Function::new(&code, "main");
        let (function, skew) = if seed % 2 == 0 {
            (function.buffer(0, &data).buffer(1, &data), 0)
        } else {
            (function.by_address(0, data.address() + 8).by_address(1, data.address() + 8), 8)
        };
        target.aligned_vectors = seed % 3 != 0;
        let grid = groups(1, THREADS as u32);
        gpu.dispatch(&grid.specialize(function).translated_for(&target), grid);
        let mut expected = start.clone();
        interpret(&program, advance, &mut expected[skew..][..THREADS * REGION]);
        assert!(data.read::<u8>() == expected, "seed {seed}");
    }
}

/// Reverses the vector of four `element`s that lies `skew` elements past the thread's own, and is declared aligned.
fn reversing(element: &str, skew: &str) -> Air {
    kernel().body(&format!(
        "%own = getelementptr <4 x {element}>, ptr addrspace(1) %data, i32 %id
         %at = getelementptr {element}, ptr addrspace(1) %own, i32 {skew}
         %old = load <4 x {element}>, ptr addrspace(1) %at, align 16
         %new = shufflevector <4 x {element}> %old, <4 x {element}> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
         store <4 x {element}> %new, ptr addrspace(1) %at, align 16
         ret void"
    ))
}

#[test]
fn a_float4_that_is_aligned_only_as_a_float_reads_right() {
    let gpu = Gpu::new();
    let start: Vec<u32> = (0..36).collect();
    let mut expected = start.clone();
    for vector in expected[1..33].chunks_mut(4) {
        vector.reverse();
    }
    assert_eq!(run(&gpu, &reversing("float", "1"), &start, groups(1, 8)), expected);

    let code = reversing("float", "0").assemble();
    let data = gpu.buffer(&start);
    gpu.dispatch(&Function::new(&code, "main").by_address(0, data.address() + 4), groups(1, 8));
    assert_eq!(data.read::<u32>(), expected);
}

#[test]
fn vectors_are_loaded_whole_where_that_is_known_to_be_right() {
    let usual = Target::default();
    let loads = |element, skew, target: &Target, by_address, length| {
        let module = module(&reversing(element, skew), target, &[(contract::BY_ADDRESS, by_address)]);
        count_vectors(&module, Op::Load, length)
    };
    assert_eq!(loads("float", "0", &usual, 0, 4), 1);
    assert_eq!(loads("half", "0", &usual, 0, 2), 1);
    assert_eq!(loads("float", "%group", &usual, 0, 4), 0);
    assert_eq!(loads("float", "%group", &usual, 1, 4), 1);

    let mut checked = usual.clone();
    checked.features.insert(Feature::RobustBuffers);
    assert_eq!(loads("float", "0", &checked, 0, 4), 0);
}

#[test]
fn a_loop_over_a_row_gets_vectors_where_the_row_is_aligned() {
    let doubling = |step: &str| {
        kernel().globals("declare i32 @air.simd_sum.u.i32(i32)").body(&format!(
            "br label %loop
             loop:
             %i = phi i32 [ 0, %entry ], [ %next, %loop ]
             %at = getelementptr <4 x i32>, ptr addrspace(1) %mine, i32 %i
             %four = load <4 x i32>, ptr addrspace(1) %at
             %doubled = add <4 x i32> %four, %four
             store <4 x i32> %doubled, ptr addrspace(1) %at
             %next = {step}
             %again = icmp ult i32 %next, %group
             br i1 %again, label %loop, label %done
             done:
             ret void"
        ))
    };
    let mut target = Target::default();
    let vectors = |step, target: &Target| count_vectors(&module(&doubling(step), target, &[]), Op::Load, 4);
    assert_eq!(vectors("add i32 %i, 1", &target), 0);
    target.aligned_vectors = true;
    assert_eq!(vectors("add i32 %i, 1", &target), 1);
    // Lanes that took different versions would miss each other.
    assert_eq!(vectors("call i32 @air.simd_sum.u.i32(i32 %i)", &target), 0);
}

#[test]
fn only_a_constant_buffer_that_nothing_writes_is_read_only_by_address() {
    let is_read_only = |module: Module| {
        let mut members = module.annotations.iter().filter(|inst| inst.class.opcode == Op::MemberDecorate);
        members.any(|inst| inst.operands.contains(&Operand::Decoration(Decoration::NonWritable)))
    };
    let copying = |space: u32, more: &str| {
        let air = kernel().buffer_as(1, "from", &format!("ptr addrspace({space})")).body(more).body(&format!(
            "%value = load i32, ptr addrspace({space}) %from
             store i32 %value, ptr addrspace(1) %mine
             ret void"
        ));
        is_read_only(module(&air, &Target::default(), &[(contract::BY_ADDRESS, 0b10)]))
    };
    assert!(copying(2, ""));
    assert!(!copying(1, ""));
    let through_a_number = "%number = ptrtoint ptr addrspace(2) %from to i64
         %moved = add i64 %number, 4
         %writable = inttoptr i64 %moved to ptr addrspace(1)
         store i32 1, ptr addrspace(1) %writable";
    assert!(!copying(2, through_a_number));
}
