//! The parts of Metal's graphics that are refused, each by its name.

use crate::canvas::target;
use crate::shaders::{cover, finish, fragment};
use airlift_test_support::{Air, Draw, Function, Gpu, Grid, Refusal, vk};

#[track_caller]
fn assert_names(outcome: Result<(), Refusal>, part: &str) {
    let Refusal { code, message } = outcome.unwrap_err();
    assert_eq!(code, vk::Result::ERROR_INVALID_SHADER_NV);
    assert!(message.contains(part) && message.contains("main"), "{message}");
}

fn try_draw(vertex: Function, fragment: Function) -> Result<(), Refusal> {
    let gpu = Gpu::new();
    gpu.try_draw(&Draw::new(vertex, fragment, &target(&gpu)))
}

#[test]
fn a_tile_function() {
    let air = Air::kernel("main").argument(
        "ptr addrspace(4)",
        "imageblock<Pixel>",
        "block",
        r#"!"air.imageblock", !"explicit""#,
    );
    assert_names(Gpu::new().try_dispatch(&finish(air, "ret void"), Grid::ONE), "tile functions");
}

#[test]
fn an_indirect_command_buffer() {
    let air = fragment().constant_buffer(0, "arguments");
    let body = "%commands = load ptr addrspace(1), ptr addrspace(2) %arguments
                call void @air.reset_render_command(ptr addrspace(1) %commands, i32 %i)
                ret <4 x float> zeroinitializer";
    assert_names(try_draw(cover(), finish(air, body)), "indirect command buffers");
}
