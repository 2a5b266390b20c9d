//! Metal functions in layouts that were not made for Airlift.

mod conventions;
mod moltenvk;
mod places;

use crate::shaders::COMPUTE;
use airlift::layout::{Argument, Place};
use airlift_test_support::{Air, Function, Gpu, OwnLayout, Refusal, vk};
use std::sync::LazyLock;
use vk::DescriptorType as Type;

const STORAGE: Type = Type::STORAGE_BUFFER;
const UNIFORM: Type = Type::UNIFORM_BUFFER;

/// `digits`: writes to buffer 2 a hundred times the first word of buffer 0, plus that of buffer 1.
static DIGITS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let kernel = Air::kernel("digits").constant_buffer(0, "high").constant_buffer(1, "low").buffer(2, "result");
    let body = "%a = load i32, ptr addrspace(2) %high
                %b = load i32, ptr addrspace(2) %low
                %hundreds = mul i32 %a, 100
                %sum = add i32 %hundreds, %b
                store i32 %sum, ptr addrspace(1) %result
                ret void";
    kernel.body(body).assemble()
});

fn placed<'a>(function: Function<'a>, argument: Argument, place: Place) -> Function<'a> {
    function.constant(argument.place_constant(), place.to_constant().unwrap())
}

/// Runs one threadgroup of `kernel`.
#[track_caller]
fn dispatch(gpu: &Gpu, kernel: &Function, layout: &OwnLayout) -> Result<(), Refusal> {
    dispatch_stage(gpu, gpu.stage(COMPUTE, kernel)?.info(), layout)
}

#[track_caller]
fn dispatch_stage(gpu: &Gpu, stage: vk::PipelineShaderStageCreateInfo, layout: &OwnLayout) -> Result<(), Refusal> {
    let bindings = gpu.own_bindings(layout);
    let pipeline = gpu.compute_pipeline(stage, *bindings.layout)?;
    gpu.submit(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *pipeline);
        bindings.bind(commands, vk::PipelineBindPoint::COMPUTE);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    Ok(())
}
