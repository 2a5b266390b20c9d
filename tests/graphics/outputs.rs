//! What a fragment function writes: colours, depth, stencil and memory.

use crate::canvas::{N, assert_picture, number, numbered, shade, shape, target, with_and_without_demote};
use crate::shaders::{colour, cover, finish, fragment, returning, returning_colour};
use airlift::Feature;
use airlift::contract::COLOR_COMPONENT_BITS;
use airlift_test_support::vk::{self, Format};
use airlift_test_support::{Draw, Gpu, ImageShape};

const ONES: &str = "<4 x float> splat (float 1.0)";

#[test]
fn several_targets_of_different_types_in_any_order() {
    let gpu = Gpu::new();
    let outputs = fragment().color_out(3, "half2").color_out(1, "short").color_out(2, "ushort");
    let values = returning(&[ONES, "<2 x half> %narrow", "i16 -2", "i16 -2"]);
    let fragment = finish(outputs, &format!("%narrow = fptrunc <2 x float> %xy to <2 x half>\n{values}"));
    let formats = [shape().format, Format::R32_SINT, Format::R32_UINT, Format::R32G32_SFLOAT];
    let targets = formats.map(|format| gpu.image(ImageShape { format, ..shape() }));
    gpu.draw(&Draw { targets: targets.iter().collect(), ..Draw::new(cover(), fragment, &targets[0]) });
    assert_picture(&targets[0], 0.0, |_, _| [1.0; 4]);
    assert_eq!(targets[1].read::<i32>(), [-2; N * N]);
    assert_eq!(targets[2].read::<u32>(), [65534; N * N]);
    let centres: Vec<_> = (0..N * N).map(|at| [at % N, at / N].map(|it| it as f32 + 0.5)).collect();
    assert_eq!(targets[3].read::<[f32; 2]>(), centres);
}

#[test]
fn integers_saturate_to_the_format_of_their_target() {
    let gpu = Gpu::new();
    let outputs = fragment().color_out(1, "int").color_out(2, "uint").color_out(3, "uint");
    let shader = finish(outputs, &returning(&[ONES, "i32 -300", "i32 70000", "i32 70000"]));
    // The last target is wide enough, so only the constant can narrow what it gets.
    let shader = shader.constant(COLOR_COMPONENT_BITS + 3, 8u32);
    let formats = [shape().format, Format::R8_SINT, Format::R16_UINT, Format::R32_UINT];
    let targets = formats.map(|format| gpu.image(ImageShape { format, ..shape() }));
    gpu.draw(&Draw { targets: targets.iter().collect(), ..Draw::new(cover(), shader, &targets[0]) });
    assert_eq!(targets[1].read::<i8>(), [i8::MIN; N * N]);
    assert_eq!(targets[2].read::<u16>(), [u16::MAX; N * N]);
    assert_eq!(targets[3].read::<u32>(), [255; N * N]);
}

#[test]
fn the_second_source_is_a_blend_factor() {
    let gpu = Gpu::new();
    if gpu.skips_without_feature(Feature::DualSourceBlend) {
        return;
    }
    let outputs = fragment().output("float4", "factor", r#"!"air.render_target", i32 0, i32 1"#);
    let outputs = outputs.body(&colour(["0.25", "0.5", "0.75", "0.0"]));
    let target = target(&gpu);
    target.clear([0.5; 4]);
    let mut draw = Draw::new(cover(), finish(outputs, &returning(&[ONES, "<4 x float> %colour"])), &target);
    draw.blend = (draw.blend.blend_enable(true))
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::SRC1_COLOR)
        .src_alpha_blend_factor(vk::BlendFactor::ONE);
    gpu.draw(&draw);
    assert_picture(&target, 0.0, |_, _| [1.125, 1.25, 1.375, 1.0]);
}

#[test]
fn the_written_depth_is_clamped() {
    let gpu = Gpu::new();
    let outputs = fragment().output("float", "depth", r#"!"air.depth", !"air.depth_qualifier", !"air.any""#);
    let outputs = outputs.body("%slope = fmul float %x, 0.5\n%depth = fsub float %slope, 1.5");
    let target = target(&gpu);
    let depths = gpu.image(ImageShape { format: Format::D32_SFLOAT, ..shape() });
    let shader = finish(outputs, &returning(&[ONES, "float %depth"]));
    gpu.draw(&Draw { depth_target: Some(&depths), ..Draw::new(cover(), shader, &target) });
    assert_eq!(depths.read::<f32>(), [0.0, 0.0, 0.0, 0.25, 0.75, 1.0, 1.0, 1.0].repeat(N));
}

#[test]
fn the_written_depth_is_tested_and_stored() {
    let gpu = Gpu::new();
    // The triangle itself is at 0.5.
    for (qualifier, nearest) in [("any", 0.25f32), ("greater", 0.5), ("less", 0.0)] {
        let metadata = format!(r#"!"air.depth", !"air.depth_qualifier", !"air.{qualifier}""#);
        let outputs = fragment().output("float", "depth", &metadata);
        let outputs = outputs.body(&format!("%slope = fmul float %x, 0.0625\n%depth = fadd float %slope, {nearest:?}"));
        let (target, depths) = (target(&gpu), gpu.image(ImageShape { format: Format::D32_SFLOAT, ..shape() }));
        let (written, held) = (|x| nearest + (x as f32 + 0.5) / 16.0, nearest + 0.25);
        depths.clear([held, 0.0, 0.0, 0.0]);
        let mut draw = Draw::new(cover(), finish(outputs, &returning(&[ONES, "float %depth"])), &target);
        (draw.depth_target, draw.depth_stencil.depth_compare_op) = (Some(&depths), vk::CompareOp::LESS);
        gpu.draw(&draw);
        assert_picture(&target, 0.0, |x, _| [(written(x) < held).into(); 4]);
        assert_eq!(depths.read::<f32>(), (0..N * N).map(|at| written(at % N).min(held)).collect::<Vec<_>>());
    }
}

#[test]
fn the_written_stencil_replaces_the_reference() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_SHADER_STENCIL_EXPORT_NAME) {
        return;
    }
    let outputs = fragment().output("uint", "stencil", r#"!"air.stencil""#).body("%stencil = mul i32 %i, %j");
    let (target, stencils) = (target(&gpu), gpu.image(ImageShape { format: Format::S8_UINT, ..shape() }));
    let replace = vk::StencilOpState::default().pass_op(vk::StencilOp::REPLACE).compare_op(vk::CompareOp::ALWAYS);
    let state = vk::PipelineDepthStencilStateCreateInfo::default().stencil_test_enable(true);
    gpu.draw(&Draw {
        depth_target: Some(&stencils),
        depth_stencil: state.front(replace.write_mask(255).reference(99)),
        ..Draw::new(cover(), finish(outputs, &returning(&[ONES, "i32 %stencil"])), &target)
    });
    assert_eq!(stencils.read::<u8>(), (0..N * N).map(|at| (at % N * (at / N)) as u8).collect::<Vec<_>>());
}

const OWN_WORD: &str = "%row = mul i32 %j, 8
                        %index = add i32 %row, %i
                        %word = getelementptr i32, ptr addrspace(1) %words, i32 %index";

#[test]
fn only_early_tests_keep_hidden_fragments_from_storing() {
    let gpu = Gpu::new();
    let storing = fragment().buffer(0, "words").body(OWN_WORD).body("store i32 1, ptr addrspace(1) %word");
    for (air, is_early) in [(storing.clone(), false), (storing.function_metadata(r#"!"early_fragment_tests""#), true)] {
        let held: Vec<_> = (0..N * N).map(|at| (at % 2) as f32).collect();
        let depths = gpu.image_with(ImageShape { format: Format::D32_SFLOAT, ..shape() }, &held);
        let (words, target) = (gpu.buffer(&[0u32; N * N]), target(&gpu));
        let mut draw = Draw::new(cover(), finish(air, &format!("ret {ONES}")).buffer(0, &words), &target);
        (draw.depth_target, draw.depth_stencil.depth_compare_op) = (Some(&depths), vk::CompareOp::LESS);
        gpu.draw(&draw);
        assert_picture(&target, 0.0, |x, _| [(x % 2) as f32; 4]);
        assert_eq!(words.read::<u32>(), (0..N * N).map(|at| u32::from(at % 2 == 1 || !is_early)).collect::<Vec<_>>());
    }
}

#[test]
fn a_raster_order_group_updates_in_the_order_of_primitives() {
    let gpu = Gpu::new();
    if gpu.skips_without_feature(Feature::Geometry) {
        return;
    }
    let metadata =
        r#"!"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.raster_order_group", i32 0"#;
    let inputs = fragment().argument("ptr addrspace(1)", "uint", "words", metadata);
    let inputs = inputs.builtin("primitive_id", "uint", "digit").body(OWN_WORD).body(
        "%old = load i32, ptr addrspace(1) %word
         %shifted = mul i32 %old, 10
         %new = add i32 %shifted, %digit
         store i32 %new, ptr addrspace(1) %word",
    );
    let (words, target) = (gpu.buffer(&[0u32; N * N]), target(&gpu));
    let fragment = finish(inputs, &format!("ret {ONES}")).buffer(0, &words);
    let drawn = gpu.try_draw(&Draw { vertices: 0..18, ..Draw::new(cover(), fragment, &target) });
    if gpu.skips_without(vk::EXT_FRAGMENT_SHADER_INTERLOCK_NAME) {
        let message = drawn.unwrap_err().message;
        assert!(message.contains("fragmentShaderPixelInterlock"), "{message}");
        return;
    }
    drawn.unwrap();
    assert_eq!(words.read::<u32>(), [12345; N * N]);
}

#[test]
fn framebuffer_fetch_reads_each_target_in_its_own_type() {
    let gpu = Gpu::new();
    let inputs = fragment().color_out(1, "uint").input("half4", "below", r#"!"air.render_target", i32 0"#);
    let inputs = inputs.input("uint", "count", r#"!"air.render_target", i32 1"#).body(
        "%wide = fpext <4 x half> %below to <4 x float>
         %doubled = fadd <4 x float> %wide, %wide
         %next = add i32 %count, %i",
    );
    let counts = gpu.image_with(ImageShape { format: Format::R32_UINT, ..shape() }, &[1u32 << 31; N * N]);
    let colours = numbered(&gpu, shape());
    let fragment = finish(inputs, &returning(&["<4 x float> %doubled", "i32 %next"]));
    let fragment = fragment.color_input(0, &colours).color_input(1, &counts);
    gpu.draw(&Draw { targets: vec![&colours, &counts], ..Draw::new(cover(), fragment, &colours) });
    assert_picture(&colours, 0.0, |x, y| number(x, y, 0, 0).map(|it| 2.0 * it));
    assert_eq!(counts.read::<u32>(), (0..N * N).map(|at| (1 << 31) + (at % N) as u32).collect::<Vec<_>>());
}

#[test]
fn a_discarded_fragment_writes_neither_colour_nor_memory() {
    let gpu = Gpu::new();
    let body = format!(
        "%is_cut = icmp eq i32 %i, %j
         br i1 %is_cut, label %cut, label %rest
         cut:
         call void @air.discard_fragment()
         br label %rest
         rest:
         store i32 1, ptr addrspace(1) %word
         {}",
        returning_colour(["1.0"; 4])
    );
    let words = gpu.buffer(&[0u32; N * N]);
    let fragment = finish(fragment().buffer(0, "words").body(OWN_WORD), &body).buffer(0, &words);
    for fragment in with_and_without_demote(&gpu, fragment) {
        words.write(&[0u32; N * N]);
        assert_picture(&shade(&gpu, fragment), 0.0, |x, y| [(x != y).into(); 4]);
        assert_eq!(words.read::<u32>(), (0..N * N).map(|at| u32::from(at % N != at / N)).collect::<Vec<_>>());
    }
}

#[test]
fn an_atomic_operation_counts_before_a_discard_and_not_after() {
    let gpu = Gpu::new();
    let body = format!(
        "%first = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %word, i32 1, i32 0, i32 2, i1 true)
         %is_cut = icmp eq i32 %i, %j
         br i1 %is_cut, label %cut, label %rest
         cut:
         call void @air.discard_fragment()
         br label %rest
         rest:
         %second = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %word, i32 10, i32 0, i32 2, i1 true)
         %red = uitofp i32 %second to float
         {}",
        returning_colour(["%red"; 4])
    );
    let words = gpu.buffer(&[0u32; N * N]);
    let fragment = finish(fragment().buffer(0, "words").body(OWN_WORD), &body).buffer(0, &words);
    for fragment in with_and_without_demote(&gpu, fragment) {
        words.write(&[0u32; N * N]);
        assert_picture(&shade(&gpu, fragment), 0.0, |x, y| [(x != y).into(); 4]);
        assert_eq!(words.read::<u32>(), (0..N * N).map(|at| if at % N == at / N { 1 } else { 11 }).collect::<Vec<_>>());
    }
}
