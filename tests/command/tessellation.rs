//! The three files of a post-tessellation function.

use crate::Sandbox;
use airlift_test_support::{Air, Draw, Function, Gpu, ImageShape, tools, vk};
use vk::ShaderStageFlags as Stages;

/// Covers the target with a quad.
fn patch() -> Vec<u8> {
    Air::vertex("terrain")
        .function_metadata(r#"!{!"air.patch", !"quad", !"air.patch_control_point", i32 4}"#)
        .builtin("position_in_patch", "float2", "uv")
        .position_out()
        .body(
            "%unit = shufflevector <2 x float> %uv, <2 x float> <float 0.75, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
             %twice = fadd <4 x float> %unit, %unit
             %p = fsub <4 x float> %twice, splat (float 1.0)
             ret <4 x float> %p",
        )
        .assemble()
}

#[test]
fn the_supplied_stages_lie_beside_the_function_and_draw_with_it() {
    let sandbox = Sandbox::with(&[("terrain.air", &patch())]);
    sandbox.succeed("translate terrain.air --all -o all");
    sandbox.succeed("translate terrain.air --entry terrain -o one.spv");
    sandbox.succeed("translate terrain.air --entry terrain --stage control -o control.spv");
    let read = |name: &str| std::fs::read(sandbox.path().join(name)).unwrap();
    let modules = [".spv", ".vert.spv", ".tesc.spv"].map(|ending| read(&format!("all/terrain{ending}")));
    assert_eq!(modules, ["one.spv", "one.vert.spv", "one.tesc.spv"].map(read));
    assert_eq!(modules[2], read("control.spv"));

    let json: serde_json::Value =
        serde_json::from_str(&sandbox.succeed("reflect terrain.air --entry terrain")).unwrap();
    assert_eq!(json["stage"], "tessellation_evaluation");
    assert_eq!(json["tessellation"]["patch_type"], "quad");
    assert_eq!(json["tessellation"]["control_bindings"][0]["binding"], 206);

    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let factors = gpu.buffer(&[half::f16::ONE.to_bits(); 6]);
    let [evaluation, vertex, control] = modules.each_ref().map(|code| Function::new(code, "terrain"));
    let evaluation = evaluation.implicit(airlift::layout::ImplicitBuffer::TessellationFactors, &factors);
    let fragment = tools::glsl("frag", "#version 450\nlayout(location = 0) out vec4 c; void main() { c = vec4(1); }");
    let target = gpu.image(ImageShape::new(vk::Format::R8G8B8A8_UNORM, 2, 2));
    let mut draw =
        Draw { patch_vertices: Some(1), ..Draw::patches(evaluation, Function::new(&fragment, "main"), &target) };
    // The last function of a set is the one whose arguments are bound.
    draw.functions.splice(..0, [(Stages::VERTEX, vertex), (Stages::TESSELLATION_CONTROL, control)]);
    gpu.draw(&draw);
    assert_eq!(target.read::<u32>(), [u32::MAX; 4]);
}
