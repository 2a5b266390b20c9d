//! Apple-compiled kernels, in every form of code that the contract allows.

use crate::shaders::STORE;
use airlift_test_support::{Air, Function, Gpu, Grid, libraries};

const ADD: &str = "vv_Addfloat32";

fn assert_adds(gpu: &Gpu, code: &[u8]) {
    let (a, b): (Vec<f32>, Vec<f32>) = (0..100u8).map(|at| (f32::from(at), f32::from(at) / 4.0)).unzip();
    let buffers = [gpu.buffer(&a), gpu.buffer(&b), gpu.buffer(&[0f32; 100]), gpu.buffer(&[100u32])];
    let add = (0..).zip(&buffers).fold(Function::new(code, ADD), |add, (index, buffer)| add.buffer(index, buffer));
    gpu.dispatch(&add, Grid::threads([100, 1, 1], [64, 1, 1]));
    assert_eq!(buffers[2].read::<f32>(), a.iter().map(|a| a * 1.25).collect::<Vec<_>>());
}

#[test]
fn a_kernel_from_the_whole_mlx_library() {
    assert_adds(&Gpu::new(), libraries::library_with("mlx", ADD));
}

#[test]
fn one_module_with_any_padding_and_alignment() {
    let gpu = Gpu::new();
    for (offset, padding) in [(0, 0), (0, 61), (1, 0), (3, 4096)] {
        let bytes = [&vec![0xFF; offset], libraries::function("mlx", ADD).bitcode(), &vec![0; padding]].concat();
        assert_adds(&gpu, &bytes[offset..]);
    }
}

#[test]
fn a_buffer_by_address_at_an_offset() {
    let gpu = Gpu::new();
    let words = gpu.buffer(&[0u32; 3]);
    gpu.dispatch(&Function::new(&STORE, "store").constant(0, 9u32).by_address(0, words.address() + 4), Grid::ONE);
    assert_eq!(words.read::<u32>(), [0, 9, 0]);
}

#[test]
fn comparing_buffers_warns_unless_the_application_says_how_they_relate() {
    let code = Air::kernel("compare")
        .buffer(0, "result")
        .buffer(1, "mask")
        .body(
            "%same = icmp eq ptr addrspace(1) %result, %mask
             %word = zext i1 %same to i32
             store i32 %word, ptr addrspace(1) %result
             ret void",
        )
        .assemble();
    let gpu = Gpu::new();
    let (result, mask) = (gpu.buffer(&[7u32]), gpu.buffer(&[0u32]));
    let compare = Function::new(&code, "compare").buffer(0, &result);
    let cases = [
        (compare.clone().buffer(1, &mask), 0, 1),
        (compare.clone().same_as(1, 0), 1, 0),
        (compare.clone().same_as(1, airlift::contract::NIL), 0, 0),
        (compare.by_address(1, mask.address()), 0, 0),
    ];
    for (function, same, warnings) in cases {
        gpu.dispatch(&function, Grid::ONE);
        assert_eq!((result.read::<u32>()[0], gpu.instance.take_warnings().len()), (same, warnings));
    }
}
