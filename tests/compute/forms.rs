//! Less usual ways in which compilers write ordinary code.

use crate::kernel::{groups, kernel, run, threads};
use airlift::{Library, Options};
use airlift_test_support::{Air, Function, Gpu};

/// Replaces each word of `%data`, which is `%word`, by the `%result` of `body`.
fn mapping(body: &str) -> Air {
    kernel()
        .body("%word = load i32, ptr addrspace(1) %mine")
        .body(body)
        .body("store i32 %result, ptr addrspace(1) %mine\nret void")
}

fn map<T: bytemuck::Pod>(gpu: &Gpu, air: &Air, words: &[T]) -> Vec<T> {
    run(gpu, air, words, groups(1, words.len() as u32))
}

#[test]
fn the_index_of_a_vector_is_unsigned() {
    let gpu = Gpu::new();
    for bits in [1, 2, 3] {
        let air = mapping(&format!(
            "%index = trunc i32 %word to i{bits}
             %found = extractelement <8 x i32> <i32 0, i32 10, i32 20, i32 30, i32 40, i32 50, i32 60, i32 70>, i{bits} %index
             %marked = insertelement <8 x i32> zeroinitializer, i32 1, i{bits} %index
             %mark = extractelement <8 x i32> %marked, i32 %word
             %result = add i32 %found, %mark"
        ));
        let indices: Vec<u32> = (0..1 << bits).collect();
        let expected: Vec<u32> = indices.iter().map(|index| 10 * index + 1).collect();
        assert_eq!(map(&gpu, &air, &indices), expected, "i{bits}");
    }
}

#[test]
fn a_sign_extended_value_compares_with_any_long_constant() {
    type Test = (&'static str, fn(i64, i64) -> bool);
    let tests: [Test; 8] = [
        ("eq", |x, y| x == y),
        ("ne", |x, y| x != y),
        ("slt", |x, y| x < y),
        ("sle", |x, y| x <= y),
        ("sgt", |x, y| x > y),
        ("sge", |x, y| x >= y),
        ("ult", |x, y| x.cast_unsigned() < y.cast_unsigned()),
        ("ugt", |x, y| x.cast_unsigned() > y.cast_unsigned()),
    ];
    let gpu = Gpu::new();
    let words = [-7, -1, 0, 7, 200, i32::MIN, i32::MAX, -32768];
    for bits in [8, 16, 32] {
        for constants in [[0, -1, 7, -7], [1 << 31, -(1 << 31), i64::MIN, 0xFFFF_FFFF]] {
            let cases: Vec<_> = tests.iter().flat_map(|&test| constants.map(|constant| (test, constant))).collect();
            let narrowing = if bits == 32 { "bitcast" } else { "trunc" };
            let mut body = format!(
                "%narrow = {narrowing} i32 %word to i{bits}
                 %wide = sext i{bits} %narrow to i64
                 %mask0 = add i32 0, 0\n"
            );
            for (at, ((predicate, _), constant)) in cases.iter().enumerate() {
                body += &format!(
                    "%holds{at} = icmp {predicate} i64 %wide, {constant}
                     %bit{at} = select i1 %holds{at}, i32 {}, i32 0
                     %mask{} = or i32 %mask{at}, %bit{at}\n",
                    1i32 << at,
                    at + 1
                );
            }
            let expected = words.map(|word| {
                let wide = i64::from(word << (32 - bits) >> (32 - bits));
                cases.iter().rfold(0, |mask, &((_, holds), constant)| mask << 1 | i32::from(holds(wide, constant)))
            });
            let air = mapping(&(body + "%result = add i32 %mask32, 0"));
            assert_eq!(map(&gpu, &air, &words), expected, "i{bits} with {constants:?}");
        }
    }
}

#[test]
fn constant_expressions_of_llvm_19() {
    let gpu = Gpu::new();
    let address = "ptrtoint (ptr addrspace(2) @table to i64)";
    let pointers = [
        "getelementptr (i32, ptr addrspace(2) @table, i64 2)".to_owned(),
        "getelementptr inbounds nuw ([3 x i32], ptr addrspace(2) @table, i64 0, i64 2)".to_owned(),
        "getelementptr inbounds inrange(-8, 4) (i8, ptr addrspace(2) @table, i64 8)".to_owned(),
        format!("inttoptr (i64 add nuw (i64 {address}, i64 8) to ptr addrspace(2))"),
    ];
    for pointer in pointers {
        let air = mapping(&format!("%result = load i32, ptr addrspace(2) {pointer}"));
        let air = air.globals("@table = internal addrspace(2) constant [3 x i32] [i32 5, i32 6, i32 7]");
        assert_eq!(map(&gpu, &air, &[0u32]), [7], "{pointer}");
    }
}

#[test]
fn the_runtime_library_need_not_be_linked() {
    let gpu = Gpu::new();
    let air = kernel()
        .globals(
            "declare <2 x float> @___metal_fract_v2float(<2 x float>, i32)
             declare half @___metal_fract_half(half, i32)
             declare float @___metal_frexp_float_pthreadint32(float, ptr)
             declare i32 @___metal_ilogb_float(float, i32)
             declare float @___metal_ldexp_float_int32(float, i32, i32)
             declare i32 @___metal_extract_bits_int32(i32, i32, i32)
             declare i32 @___metal_extract_bits_uint32(i32, i32, i32)
             declare i32 @___metal_insert_bits_uint32_uint32(i32, i32, i32, i32)",
        )
        .body(
            "%exponent = alloca i32
             %pair = load <2 x float>, ptr addrspace(1) %data
             %x = extractelement <2 x float> %pair, i32 0
             %bits = bitcast float %x to i32
             %fractions = call <2 x float> @___metal_fract_v2float(<2 x float> %pair, i32 3)
             %r0 = extractelement <2 x float> %fractions, i32 0
             %r1 = extractelement <2 x float> %fractions, i32 1
             %narrow = fptrunc float %x to half
             %narrow_fraction = call half @___metal_fract_half(half %narrow, i32 0)
             %r2 = fpext half %narrow_fraction to float
             %r3 = call float @___metal_frexp_float_pthreadint32(float %x, ptr %exponent)
             %r4 = call float @___metal_ldexp_float_int32(float %x, i32 2, i32 3)
             %r5 = load i32, ptr %exponent
             %r6 = call i32 @___metal_ilogb_float(float %x, i32 3)
             %r7 = call i32 @___metal_extract_bits_int32(i32 %bits, i32 28, i32 4)
             %r8 = call i32 @___metal_extract_bits_uint32(i32 %bits, i32 28, i32 4)
             %r9 = call i32 @___metal_insert_bits_uint32_uint32(i32 %bits, i32 5, i32 4, i32 4)",
        );
    let store = |at| {
        let ty = if at < 5 { "float" } else { "i32" };
        format!(
            "%to{at} = getelementptr i32, ptr addrspace(1) %data, i32 {at}\nstore {ty} %r{at}, ptr addrspace(1) %to{at}\n"
        )
    };
    let air = air.body(&(0..10).map(store).collect::<String>()).body("ret void");
    let x = (-5.25f32).to_bits();
    let mut data = [0; 10];
    data[..2].copy_from_slice(&[x, f32::INFINITY.to_bits()]);
    let results = run(&gpu, &air, &data, groups(1, 1));
    assert_eq!(results[..5], [0.75, 0.0, 0.75, -5.25 / 8.0, -21.0].map(f32::to_bits));
    assert_eq!(results[5..], [3, 2, (-4i32).cast_unsigned(), 12, x | 0x50]);
}

#[test]
fn coherent_memory_is_loaded_and_stored() {
    let gpu = Gpu::new();
    for (scope, decoration) in [("device_coherent", "Coherent"), ("system_coherent.volatile", "Volatile")] {
        let air = kernel().globals(&format!(
            "declare <3 x i16> @air.load.{scope}.v3i16.p1v3i16(ptr addrspace(1))
             declare void @air.store.{scope}.v3i16.p1v3i16(<3 x i16>, ptr addrspace(1))"
        ));
        let air = air.body(&format!(
            "%packed = getelementptr [3 x i16], ptr addrspace(1) %data, i32 %id
             %old = call <3 x i16> @air.load.{scope}.v3i16.p1v3i16(ptr addrspace(1) %packed)
             %new = add <3 x i16> %old, <i16 10, i16 20, i16 30>
             call void @air.store.{scope}.v3i16.p1v3i16(<3 x i16> %new, ptr addrspace(1) %packed)
             ret void"
        ));
        assert_eq!(map(&gpu, &air, &[[1u16, 2, 3], [4, 5, 6]]), [[11, 22, 33], [14, 25, 36]]);

        let library = Library::open(air.assemble()).unwrap();
        let shader = library.function("main").unwrap().translate(&Options::default()).unwrap();
        assert!(shader.disassemble().unwrap().contains(decoration));
    }
}

#[test]
fn a_constant_index_past_the_end_does_not_become_another() {
    let gpu = Gpu::new();
    let air = mapping(
        "%past = getelementptr i32, ptr addrspace(3) %shared, i32 5
         store i32 %word, ptr addrspace(3) %shared
         store i32 99, ptr addrspace(3) %past
         %result = load i32, ptr addrspace(3) %shared",
    );
    let code = air.threadgroup(0, "shared").assemble();
    let data = gpu.buffer(&[7u32]);
    gpu.dispatch(&Function::new(&code, "main").buffer(0, &data).threadgroup_memory(0, 16), groups(1, 1));
    assert_eq!(data.read::<u32>(), [7]);
}

/// Rewrites the one `byval` of a first parameter as LLVM 8 has it, without a type.
fn drop_type_of_byval(code: &mut [u8]) {
    const OPERAND_BITS: usize = 6;
    /// The parameter, the form of an attribute that has a type, and `byval`.
    const OPERANDS: [u8; 3] = [1, 6, 3];
    /// They differ between that form and the one without a type.
    const FORM_BITS: [usize; 2] = [OPERAND_BITS, OPERAND_BITS + 1];

    let bits: Vec<u8> = code.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1)).collect();
    let wanted: Vec<u8> = OPERANDS.iter().flat_map(|it| (0..OPERAND_BITS).map(move |bit| it >> bit & 1)).collect();
    let start = bits.windows(wanted.len()).position(|window| window == wanted).unwrap();
    for bit in FORM_BITS.map(|bit| start + bit) {
        code[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn a_parameter_is_copied_when_only_its_pointer_has_a_type() {
    let callee = "define internal i32 @swap([2 x i32]* byval([2 x i32]) %pair) {
                    %second = getelementptr [2 x i32], [2 x i32]* %pair, i32 0, i32 1
                    %old = load i32, i32* %second
                    store i32 100, i32* %second
                    ret i32 %old
                  }";
    let body = "%pair = alloca [2 x i32]
                store [2 x i32] [i32 1, i32 20], [2 x i32]* %pair
                %first = call i32 @swap([2 x i32]* byval([2 x i32]) %pair)
                %again = call i32 @swap([2 x i32]* byval([2 x i32]) %pair)
                %sum = add i32 %first, %again
                store i32 %sum, i32 addrspace(1)* %data
                ret void";
    let air = Air::kernel("main").buffer_as(0, "data", "i32 addrspace(1)*").globals(callee).body(body);
    let mut code = air.assemble_typed();
    drop_type_of_byval(&mut code);

    let gpu = Gpu::new();
    let data = gpu.buffer(&[0u32]);
    gpu.dispatch(&Function::new(&code, "main").buffer(0, &data), threads(1, 1));
    assert_eq!(data.read::<u32>(), [40]);
}
