//! What passes from the vertex function to the fragment function.

use crate::canvas::{N, assert_picture, target};
use crate::shaders::{colour, covering, finish, fragment, placing, returning, returning_colour};
use airlift::Feature;
use airlift_test_support::{Air, Draw, Gpu, vk};

#[test]
fn interpolation_is_perspective_linear_or_from_the_first_vertex() {
    let gpu = Gpu::new();
    let positions = gpu.buffer(&[[-1f32, 1.0, 0.0, 1.0], [12.0, 4.0, 2.0, 4.0], [-1.0, -3.0, 0.0, 1.0]]);
    let names = ["perspective", "linear", "flat"];
    let vertex = names.iter().fold(placing(), |air, name| air.varying_out(&format!("user({name})"), "float", name));
    let outputs = returning(&["<4 x float> %p", "float %w", "float %w", "float %w"]);
    let vertex = finish(vertex, &format!("%w = extractelement <4 x float> %p, i32 3\n{outputs}"));
    let inputs = fragment()
        .input("float", "flat", r#"!"air.fragment_input", !"user(flat)", !"air.flat""#)
        .input("float", "linear", r#"!"air.fragment_input", !"user(linear)", !"air.center", !"air.no_perspective""#)
        .varying_in("user(perspective)", "float", "perspective")
        .body("%inverse_w = extractelement <4 x float> %position, i32 3");
    let fragment = finish(inputs, &returning_colour(["%perspective", "%linear", "%flat", "%inverse_w"]));
    let target = target(&gpu);
    gpu.draw(&Draw::new(vertex.buffer(0, &positions), fragment, &target));
    assert_picture(&target, 1e-4, |x, _| {
        let along = (x as f32 + 0.5) / (2 * N) as f32;
        let inverse_w = 1.0 - along + along / 4.0;
        [1.0 / inverse_w, 1.0 + 3.0 * along, 1.0, inverse_w]
    });
}

#[test]
fn narrow_varyings_keep_their_values_and_signs() {
    let gpu = Gpu::new();
    let types = [("half", "h"), ("short", "s"), ("ushort", "u"), ("bool", "b"), ("int2", "pair")];
    let vertex = types.iter().fold(covering(), |air, (ty, name)| air.varying_out(&format!("user({name})"), ty, name));
    let outputs = ["<4 x float> %p", "half %h", "i16 -300", "i16 65000", "i1 true", "<2 x i32> <i32 1, i32 -70000>"];
    let vertex = finish(vertex, &format!("%h = fptrunc float %px to half\n{}", returning(&outputs)));
    let inputs = types.iter().fold(fragment(), |air, (ty, name)| air.varying_in(&format!("user({name})"), ty, name));
    let inputs = inputs.body(
        "%red = fpext half %h to float
         %green = sitofp i16 %s to float
         %blue = uitofp i16 %u to float
         %which = zext i1 %b to i32
         %chosen = extractelement <2 x i32> %pair, i32 %which
         %alpha = sitofp i32 %chosen to float",
    );
    let target = target(&gpu);
    gpu.draw(&Draw::new(vertex, finish(inputs, &returning_colour(["%red", "%green", "%blue", "%alpha"])), &target));
    assert_picture(&target, 1e-3, |x, _| [(x as f32 + 0.5) / 4.0 - 1.0, -300.0, 65000.0, -70000.0]);
}

#[test]
fn attributes_are_converted_from_their_formats() {
    let gpu = Gpu::new();
    let vertex = covering().attribute(5, "half", "h").attribute(2, "short", "s").attribute(0, "uchar", "u");
    let vertex = vertex.varying_out("user(all)", "float4", "all").body(
        "%red = fpext half %h to float
         %green = sitofp i16 %s to float
         %blue = uitofp i8 %u to float",
    );
    let vertex = vertex.body(&colour(["%red", "%green", "%blue", "1.0"]));
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "<4 x float> %colour"]));
    let fragment = finish(fragment().varying_in("user(all)", "float4", "all"), "ret <4 x float> %all");
    let (data, target) = (gpu.buffer(&[[51u8, -5i8 as u8, 200, 0]; 3]), target(&gpu));
    let attributes = [(5, vk::Format::R8_UNORM, 0), (2, vk::Format::R8_SINT, 1), (0, vk::Format::R8_UINT, 2)];
    gpu.draw(&Draw::new(vertex, fragment, &target).vertex_buffer(&data, 4, &attributes));
    assert_picture(&target, 1e-3, |_, _| [0.2, -5.0, 200.0, 1.0]);
}

#[test]
fn integer_formats_feed_float_attributes() {
    let gpu = Gpu::new();
    let vertex = covering().attribute(5, "half", "h").attribute(2, "float4", "f");
    let vertex = vertex.varying_out("user(all)", "float4", "all").body(
        "%wide = fpext half %h to float
         %all = insertelement <4 x float> %f, float %wide, i32 2",
    );
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "<4 x float> %all"]));
    let fragment = finish(fragment().varying_in("user(all)", "float4", "all"), "ret <4 x float> %all");
    let data = gpu.buffer(&[[-300i16, 7, 200, 0]; 3]);
    let target = target(&gpu);
    let attributes = [(2, vk::Format::R16G16_SINT, 0), (5, vk::Format::R8_UINT, 4)];
    gpu.draw(&Draw::new(vertex, fragment, &target).vertex_buffer(&data, 8, &attributes));
    assert_picture(&target, 1e-3, |_, _| [-300.0, 7.0, 200.0, 1.0]);
}

#[test]
fn vertex_and_instance_ids_include_their_bases() {
    let gpu = Gpu::new();
    if gpu.skips_without_feature(Feature::DrawParameters) {
        return;
    }
    let vertex = ["instance_id", "base_vertex", "base_instance"].iter();
    let vertex = vertex.fold(covering(), |air, name| air.builtin(name, "uint", name));
    let vertex = vertex.varying_out("user(ids)", "uint4", "ids").body(
        "%ids1 = insertelement <4 x i32> undef, i32 %id, i32 0
         %ids2 = insertelement <4 x i32> %ids1, i32 %instance_id, i32 1
         %ids3 = insertelement <4 x i32> %ids2, i32 %base_vertex, i32 2
         %ids = insertelement <4 x i32> %ids3, i32 %base_instance, i32 3",
    );
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "<4 x i32> %ids"]));
    let show = "%shown = uitofp <4 x i32> %ids to <4 x float>\nret <4 x float> %shown";
    let (fragment, target) = (finish(fragment().varying_in("user(ids)", "uint4", "ids"), show), target(&gpu));
    gpu.draw(&Draw { vertices: 6..9, instances: 3..5, ..Draw::new(vertex, fragment, &target) });
    assert_picture(&target, 0.0, |_, _| [6.0, 4.0, 6.0, 3.0]);
}

/// Constant 0, copied by an initializer to the predicate `!1000` as Apple's compiler does.
fn with_predicate(air: Air) -> Air {
    air.function_constant(0, "bool", "on").globals(
        r#"@predicate = internal addrspace(2) global i8 0
           @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
           define internal void @init() section "air.static_init" {
             %on = load i8, ptr addrspace(2) @on.MTL_FC_INIT_0_x
             store i8 %on, ptr addrspace(2) @predicate
             ret void
           }
           !1000 = !{ptr addrspace(2) @predicate, !"bool", !"on"}"#,
    )
}

#[test]
fn a_constant_turns_off_an_attribute_and_a_varying() {
    let gpu = Gpu::new();
    let optional = |rest| format!(r#"!"air.function_constant", !1000, {rest}"#);
    let vertex = with_predicate(covering())
        .input("float", "given", &optional(r#"!"air.vertex_input", !"air.location_index", i32 0, i32 1"#))
        .output("float", "extra", &optional(r#"!"air.vertex_output", !"user(extra)""#))
        .varying_out("user(always)", "float", "always");
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "float %given", "float 7.0"]));
    let inputs = with_predicate(fragment())
        .input("float", "extra", &optional(r#"!"air.fragment_input", !"user(extra)", !"air.flat""#))
        .varying_in("user(always)", "float", "always");
    let fragment = finish(inputs, &returning_colour(["%extra", "%always", "0.0", "1.0"]));
    let (data, target) = (gpu.buffer(&[3f32; 3]), target(&gpu));
    for on in [1u8, 0] {
        let draw = Draw::new(vertex.clone().constant(0, on), fragment.clone().constant(0, on), &target);
        gpu.draw(&if on == 1 { draw.vertex_buffer(&data, 4, &[(0, vk::Format::R32_SFLOAT, 0)]) } else { draw });
        assert_picture(&target, 1e-5, |_, _| [3.0 * f32::from(on), 7.0, 0.0, 1.0]);
    }
}
