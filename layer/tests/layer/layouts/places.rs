//! Place constants, and the types of descriptor that a layout may give an argument.

use super::{DIGITS, STORAGE, Type, UNIFORM, dispatch, placed};
use crate::refusals::assert_refused;
use crate::shaders::{BLEND, COMPUTE, SAMPLE, STORE, red_and_green};
use airlift::contract::{BY_ADDRESS, EXACT_GRID};
use airlift::layout::{Argument, Place};
use airlift_test_support::{Air, Function, Gpu, OwnLayout, vk};
use std::fmt::Write;

const THREADS: usize = 8;
/// The bits in each type that [`reader`] loads.
const WIDTHS: [usize; 4] = [8, 16, 32, 64];
/// The element of each type that it loads at a constant index.
const CONSTANT_INDEX: usize = 5;

/// Each thread writes, for each width, the element of buffer 0 that has its own index and the one at
/// [`CONSTANT_INDEX`].
fn reader() -> Vec<u8> {
    let mut body = format!("%row = getelementptr [{} x i64], ptr addrspace(1) %result, i32 %id\n", 2 * WIDTHS.len());
    let indices = ["%id".to_owned(), CONSTANT_INDEX.to_string()];
    let loads = WIDTHS.iter().flat_map(|bits| indices.iter().map(move |index| (bits, index)));
    for (n, (bits, index)) in loads.enumerate() {
        let widen = if *bits == 64 { "bitcast" } else { "zext" };
        let lines = format!(
            "%from{n} = getelementptr i{bits}, ptr addrspace(2) %data, i32 {index}
             %value{n} = load i{bits}, ptr addrspace(2) %from{n}, align {}
             %wide{n} = {widen} i{bits} %value{n} to i64
             %to{n} = getelementptr i64, ptr addrspace(1) %row, i32 {n}
             store i64 %wide{n}, ptr addrspace(1) %to{n}",
            bits / 8
        );
        writeln!(body, "{lines}").unwrap();
    }
    let kernel = Air::kernel("read").constant_buffer(0, "data").buffer(1, "result");
    kernel.builtin("thread_position_in_grid", "uint", "id").body(&body).body("ret void").assemble()
}

fn expected_reads(data: &[u8]) -> Vec<u64> {
    let element = |bytes: usize, index: usize| {
        let mut padded = [0; 8];
        padded[..bytes].copy_from_slice(&data[index * bytes..][..bytes]);
        u64::from_le_bytes(padded)
    };
    let row = |thread| WIDTHS.map(|bits| [element(bits / 8, thread), element(bits / 8, CONSTANT_INDEX)]);
    (0..THREADS).flat_map(row).flatten().collect()
}

#[test]
fn metals_byte_layout_holds_in_every_kind_of_place() {
    let gpu = Gpu::new();
    let code = reader();
    let data: Vec<u8> = (0..8 * THREADS).map(|at| (at * 37 + 11) as u8).collect();
    let buffer = gpu.buffer(&data);
    let decoy = gpu.buffer(&[0xEEu8; 64]);
    let result = gpu.buffer(&[0u64; 2 * WIDTHS.len() * THREADS]);
    let base = OwnLayout::default().buffers((0, 1), STORAGE, &[&result]);

    let mut cases = Vec::new();
    for kind in [STORAGE, Type::STORAGE_BUFFER_DYNAMIC, UNIFORM, Type::UNIFORM_BUFFER_DYNAMIC] {
        cases.push((Place::descriptor(2, 40), base.clone().buffers((2, 40), kind, &[&buffer])));
        let third = Place::Descriptor { set: 1, binding: 3, element: 2 };
        cases.push((third, base.clone().buffers((1, 3), kind, &[&decoy, &decoy, &buffer, &decoy])));
    }
    // In a set of its own, because Mesa 26's lavapipe writes the block over a descriptor that comes before it.
    cases.push((Place::descriptor(1, 5), base.clone().inline_block((1, 5), &data)));
    for offset in [0, 16, 17, 22] {
        let range_start = offset / 4 * 4;
        let mut pushed = [&vec![0xEE; offset % 4], &data[..]].concat();
        pushed.resize(pushed.len().next_multiple_of(4), 0xEE);
        let layout = base.clone().push_constants(COMPUTE, range_start as u32, &pushed);
        cases.push((Place::PushConstants { offset: offset as u32 }, layout));
    }

    for (case, (place, layout)) in cases.iter().enumerate() {
        result.write(&[0u64; 2 * WIDTHS.len() * THREADS]);
        let kernel = Function::new(&code, "read").threadgroup_size([THREADS as u32, 1, 1]);
        dispatch(&gpu, &placed(kernel, Argument::Buffer(0), *place), layout).unwrap();
        assert_eq!(result.read::<u64>(), expected_reads(&data), "case {case}, at {place}");
    }
}

#[test]
fn a_default_binding_may_be_a_uniform_buffer_and_the_cache_tells_them_apart() {
    let gpu = Gpu::new();
    let high = gpu.buffer(&[3u32]);
    let low = gpu.buffer(&[4u32]);
    let result = gpu.buffer(&[0u32]);
    for kind in [STORAGE, UNIFORM, STORAGE, UNIFORM] {
        result.write(&[0u32]);
        let layout = OwnLayout::default().buffers((0, 0), kind, &[&high]).buffers((0, 1), STORAGE, &[&low]);
        dispatch(&gpu, &Function::new(&DIGITS, "digits"), &layout.buffers((0, 2), STORAGE, &[&result])).unwrap();
        assert_eq!(result.read::<u32>(), [304], "{kind:?}");
    }
    assert_eq!(gpu.cache_statistics().misses, 2);
}

#[test]
fn writing_to_a_read_only_place_is_refused_by_name() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[0u32]);
    let store = Function::new(&STORE, "store");
    let uniform = OwnLayout::default().buffers((0, 0), UNIFORM, &[&buffer]);
    assert_refused(dispatch(&gpu, &store, &uniform), &["\"result\"", "writes", "UNIFORM_BUFFER"]);
    let inline = OwnLayout::default().inline_block((0, 0), &[0; 4]);
    assert_refused(dispatch(&gpu, &store, &inline), &["\"result\"", "writes", "INLINE_UNIFORM_BLOCK"]);
    let pushed = placed(store, Argument::Buffer(0), Place::PushConstants { offset: 0 });
    let layout = OwnLayout::default().push_constants(COMPUTE, 0, &[0; 4]);
    assert_refused(dispatch(&gpu, &pushed, &layout), &["\"result\"", "writes", "push constants"]);
}

#[test]
fn one_message_lists_every_misfit() {
    let gpu = Gpu::new();
    let image = red_and_green(&gpu);
    let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let layout = OwnLayout::default().combined((0, 0), &[&image], &sampler).push_constants(COMPUTE, 0, &[0; 8]);
    let kernel = placed(Function::new(&DIGITS, "digits"), Argument::Buffer(1), Place::PushConstants { offset: 8 });
    let words = [
        "convention airlift",
        "\"high\" [[buffer(0)]] at set 0, binding 0: the layout has a COMBINED_IMAGE_SAMPLER there",
        "\"low\" [[buffer(1)]] at offset 8 of the push constants",
        "has 8 bytes from offset 0",
        "\"result\" [[buffer(2)]] at set 0, binding 2: the layout lacks it",
    ];
    assert_refused(dispatch(&gpu, &kernel, &layout), &words);
}

#[test]
fn a_supplied_sampler_leaves_alone_an_argument_at_its_default_binding() {
    let gpu = Gpu::new();
    let image = red_and_green(&gpu);
    let nearest = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let result = gpu.buffer(&[[0f32; 4]]);
    let taken = Argument::ConstexprSampler(0).default_binding();
    let layout = OwnLayout::default().buffers((0, 0), STORAGE, &[&result]).combined((0, taken), &[&image], &nearest);
    let kernel = placed(Function::new(&SAMPLE, "sample"), Argument::Texture(0), Place::descriptor(0, taken));
    dispatch(&gpu, &kernel, &layout).unwrap();
    assert_eq!(result.read::<[f32; 4]>(), [BLEND]);
}

#[test]
fn the_address_table_and_the_grid_move_too() {
    let gpu = Gpu::new();
    let kernel = Air::kernel("mark").buffer(1, "marks").builtin("thread_position_in_grid", "uint", "id");
    let body = "%at = getelementptr i32, ptr addrspace(1) %marks, i32 %id\nstore i32 1, ptr addrspace(1) %at\nret void";
    let code = kernel.body(body).assemble();
    let marks = gpu.buffer(&[0u32; 4]);
    let table = [0, marks.address()];
    let grid = [3u32, 1, 1];
    let kernel = Function::new(&code, "mark").threadgroup_size([4, 1, 1]);
    let kernel = kernel.constant(EXACT_GRID, 1u32).constant(BY_ADDRESS, 0b10u32);
    let pushed = Place::PushConstants { offset: 0 };

    let grid_buffer = gpu.buffer(&grid);
    let layout = OwnLayout::default().buffers((0, 9), UNIFORM, &[&grid_buffer]);
    let layout = layout.push_constants(COMPUTE, 0, bytemuck::bytes_of(&table));
    let moved = placed(kernel.clone(), Argument::AddressTable, pushed);
    dispatch(&gpu, &placed(moved.clone(), Argument::Grid, Place::descriptor(0, 9)), &layout).unwrap();
    assert_eq!(marks.read::<u32>(), [1, 1, 1, 0]);

    assert_refused(dispatch(&gpu, &moved, &layout), &["the address table", "bytes 0 to 15"]);
}
