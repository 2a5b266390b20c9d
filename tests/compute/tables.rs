//! Constant tables that are indexed at run time.

use crate::kernel::{groups, kernel, noise, run};
use airlift::{Library, Options};
use airlift_test_support::{Air, Gpu};
use rspirv::spirv::Op;

/// Replaces each word of `%data` by the integer of `bits` bits that it indexes in `table`.
fn lookup(table: &[u8], bits: usize) -> Air {
    let content: String = table.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let global = format!("@table = internal addrspace(2) constant [{} x i8] c\"{content}\", align 8", table.len());
    kernel().globals(&global).body(&format!(
        "%index = load i32, ptr addrspace(1) %mine
         %at = getelementptr i{bits}, ptr addrspace(2) @table, i32 %index
         %found = load i{bits}, ptr addrspace(2) %at
         %wide = zext i{bits} %found to i64
         %word = trunc i64 %wide to i32
         store i32 %word, ptr addrspace(1) %mine
         ret void"
    ))
}

#[test]
fn small_and_large_tables_are_read_at_any_width() {
    let gpu = Gpu::new();
    // Held as they are read, as words and as vectors; each with a last element that is not full.
    for (length, size) in [(77, 1), (77, 2), (199, 1), (199, 2), (199, 4), (2051, 1), (2054, 2), (2060, 4)] {
        let (table, mut random) = (noise(length), fastrand::Rng::with_seed(0));
        let count = (length / size) as u32;
        let indices: Vec<u32> = (0..62).map(|_| random.u32(..count)).chain([0, count - 1]).collect();
        let entry = |&index: &u32| {
            table[index as usize * size..][..size].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))
        };
        let expected: Vec<u32> = indices.iter().map(entry).collect();
        assert_eq!(run(&gpu, &lookup(&table, 8 * size), &indices, groups(1, 64)), expected, "{length} bytes by {size}");
    }
}

/// Mesa takes time that grows with the square of their number.
#[test]
fn a_large_table_of_bytes_has_one_element_for_four_words() {
    let library = Library::open(lookup(&noise(8192), 8).assemble()).unwrap();
    let words = library.function("main").unwrap().translate(&Options::default()).unwrap().spirv;
    let globals = rspirv::dr::load_words(words).unwrap().types_global_values;
    let composites = globals.iter().filter(|inst| inst.class.opcode == Op::ConstantComposite);
    assert_eq!(composites.map(|inst| inst.operands.len()).max(), Some(512));
}
