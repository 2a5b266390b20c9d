//! `VK_EXT_graphics_pipeline_library`.

use super::{NUMBERED, TINT, shading_functions};
use crate::refusals::assert_refused;
use crate::shaders::{
    GREEN, RED, TINTED, UPPER_HALF_SPIRV, UPPER_PATCH, assert_upper, red_and_green, show, target, upper_half,
};
use airlift::layout::ImplicitBuffer;
use airlift_test_support::{
    Air, Bindings, Config, Draw, Function, Gpu, ImageShape, OwnLayout, Owned, Refusal, Stage, ash, libraries, tools, vk,
};
use vk::{GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};

const INPUT: Parts = Parts::VERTEX_INPUT_INTERFACE;
const VERTEX: Parts = Parts::PRE_RASTERIZATION_SHADERS;
const FRAGMENT: Parts = Parts::FRAGMENT_SHADER;
const OUTPUT: Parts = Parts::FRAGMENT_OUTPUT_INTERFACE;

type Built<'g> = Result<Owned<'g, vk::Pipeline>, Refusal>;

struct Linker<'g> {
    gpu: &'g Gpu,
    draw: Draw<'g>,
    bindings: Bindings<'g>,
    /// Whether code is chained to its stage, in place of a module.
    inline: bool,
}

impl<'g> Linker<'g> {
    /// `None`, with the test reported as skipped, if the driver has no pipeline libraries.
    fn new(gpu: &'g Gpu, draw: Draw<'g>) -> Option<Self> {
        if gpu.skips_without(vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME) {
            return None;
        }
        let bindings = gpu.bindings(&draw.stages());
        Some(Self { gpu, draw, bindings, inline: false })
    }

    /// Builds `parts` and takes in `libraries`. The modules, the render pass and the create-info are gone on return.
    fn build(&self, parts: Parts, libraries: &[&Owned<vk::Pipeline>], flags: vk::PipelineCreateFlags) -> Built<'g> {
        let is_wanted = |stage| parts.contains(if stage == Stages::FRAGMENT { FRAGMENT } else { VERTEX });
        let functions: Vec<_> = self.draw.stages().into_iter().filter(|(stage, _)| is_wanted(*stage)).collect();
        let stages: Vec<_> =
            functions.iter().map(|(stage, function)| self.gpu.stage(*stage, function).unwrap()).collect();
        let copies: Vec<_> = functions.iter().map(|(_, function)| function.code.to_vec()).collect();
        let mut codes: Vec<_> = copies.iter().map(|code| Stage::code_info(code)).collect();
        let infos: Vec<_> = (stages.iter().zip(&mut codes))
            .map(
                |(stage, code)| {
                    if self.inline { stage.info().module(Default::default()).push_next(code) } else { stage.info() }
                },
            )
            .collect();
        let (pass, handles) = (self.gpu.pass(&self.draw), libraries.iter().map(|it| ***it).collect::<Vec<_>>());
        let mut own = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts);
        let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
        self.draw.with_state(self.gpu, |state| {
            let info = match parts.is_empty() {
                true => vk::GraphicsPipelineCreateInfo::default(),
                false => state.stages(&infos).render_pass(*pass.render_pass).push_next(&mut own),
            };
            self.gpu.graphics_pipeline(info.flags(flags).layout(*self.bindings.layout).push_next(&mut linked))
        })
    }

    fn library(&self, parts: Parts) -> Owned<'g, vk::Pipeline> {
        self.build(parts, &[], vk::PipelineCreateFlags::LIBRARY_KHR).unwrap()
    }

    fn link(&self, parts: Parts, libraries: &[&Owned<vk::Pipeline>]) -> Built<'g> {
        self.build(parts, libraries, Default::default())
    }

    /// Builds the four parts apart, and links them.
    fn link_four(&self, then: impl FnOnce(Built)) {
        then(self.link(Parts::empty(), &[INPUT, VERTEX, FRAGMENT, OUTPUT].map(|part| self.library(part)).each_ref()));
    }

    #[track_caller]
    fn assert_draws(&self, pipeline: Built, color: [f32; 4]) {
        self.draw_with(pipeline);
        assert_upper(self.draw.targets[0], color);
    }

    #[track_caller]
    fn draw_with(&self, pipeline: Built) {
        let (gpu, pipeline, pass) = (self.gpu, pipeline.unwrap(), self.gpu.pass(&self.draw));
        self.draw.targets[0].clear([0.0; 4]);
        gpu.submit(|commands| {
            self.bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            unsafe { gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline) };
            pass.record(commands, || self.draw.record(gpu, commands));
        });
    }
}

#[test]
fn a_library_keeps_its_linked_functions() {
    let gpu = Gpu::new();
    let target = target(&gpu);
    let vertex = upper_half(["user(a)", "user(b)"]);
    let [show, shade] = shading_functions();
    let fragment = Function::new(&show, "show").link(Function::new(&shade, "shade"));
    let Some(linker) = Linker::new(&gpu, Draw::new(Function::new(&vertex, "upper"), fragment, &target)) else { return };
    linker.link_four(|pipeline| linker.assert_draws(pipeline, GREEN));
}

#[test]
fn one_fragment_library_fits_each_vertex_library() {
    let gpu = Gpu::new();
    let (target, code) = (target(&gpu), show("user(b)"));
    let vertices = [["user(a)", "user(b)"], ["user(b)", "user(a)"], ["user(a)", "user(c)"]].map(upper_half);
    let draw = Draw::new(Function::new(&[], ""), Function::new(&code, "show"), &target);
    let Some(mut linker) = Linker::new(&gpu, draw) else { return };
    let [input, fragment, output] = [INPUT, FRAGMENT, OUTPUT].map(|part| linker.library(part));
    assert_eq!(gpu.cache_statistics().misses, 0);
    for (code, color) in vertices.iter().zip([Some(GREEN), Some(RED), None]) {
        linker.draw.functions[0].1 = Function::new(code, "upper");
        let vertex = linker.library(VERTEX);
        let linked = linker.link(Parts::empty(), &[&input, &vertex, &fragment, &output]);
        match color {
            Some(color) => linker.assert_draws(linked, color),
            None => assert_refused(linked, &["\"show\"", "user(b)"]),
        }
    }
}

#[test]
fn a_supplied_sampler_in_every_arrangement_of_libraries() {
    let gpu = Gpu::new();
    let (target, image, vertex) = (target(&gpu), red_and_green(&gpu), upper_half(NUMBERED));
    let draw = Draw::new(Function::new(&vertex, "upper"), Function::new(&TINTED, "tinted").texture(0, &image), &target);
    let Some(mut linker) = Linker::new(&gpu, draw) else { return };
    for inline in [false, true] {
        linker.inline = inline;
        linker.link_four(|linked| linker.assert_draws(linked, TINT));
        let [front, back] = [INPUT | VERTEX, FRAGMENT | OUTPUT].map(|parts| linker.library(parts));
        linker.assert_draws(linker.link(INPUT | VERTEX, &[&back]), TINT);
        linker.assert_draws(linker.link(FRAGMENT | OUTPUT, &[&front]), TINT);
        let both = linker.build(FRAGMENT, &[&front], vk::PipelineCreateFlags::LIBRARY_KHR).unwrap();
        linker.assert_draws(linker.link(Parts::empty(), &[&both, &linker.library(OUTPUT)]), TINT);
    }
}

#[test]
fn supplied_stages_join_a_library_and_keep_within_its_feedback() {
    const HALF_TWO: u16 = 0x4000;
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let target = target(&gpu);
    let image = red_and_green(&gpu);
    let factors = gpu.buffer(&[HALF_TWO; 6]);
    let code = show(NUMBERED[0]);
    let patch =
        Function::new(&UPPER_PATCH, "patch").texture(0, &image).implicit(ImplicitBuffer::TessellationFactors, &factors);
    let Some(linker) = Linker::new(&gpu, Draw::patches(patch, Function::new(&code, "show"), &target)) else { return };
    linker.link_four(|linked| linker.assert_draws(linked, [0.5, 0.5, 0.0, 1.0]));

    let mut whole = vk::PipelineCreationFeedback::default();
    let mut each = [vk::PipelineCreationFeedback::default().duration(7); 4];
    let feedback = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut whole);
    let mut feedback = feedback.pipeline_stage_creation_feedbacks(&mut each[..2]);
    let stages: Vec<_> = linker.draw.stages().into_iter().map(|(stage, it)| gpu.stage(stage, it).unwrap()).collect();
    let stages: Vec<_> = stages.iter().map(Stage::info).collect();
    let pass = gpu.pass(&linker.draw);
    let pipeline = linker.draw.with_state(&gpu, |info| {
        let info = info.stages(&stages).layout(*linker.bindings.layout).render_pass(*pass.render_pass);
        gpu.graphics_pipeline(info.push_next(&mut feedback))
    });
    linker.assert_draws(pipeline, [0.5, 0.5, 0.0, 1.0]);
    assert!(whole.flags.contains(vk::PipelineCreationFeedbackFlags::VALID));
    assert_eq!(each.map(|stage| stage.duration), [0, 0, 7, 7]);
}

/// The vertex function takes its position from attribute 0. The fragment function's red is the number of samples.
pub fn showing_fixed_state() -> [Vec<u8>; 2] {
    let vertex = Air::vertex("main").attribute(0, "float4", "corner").position_out();
    let vertex = vertex.body("ret <4 x float> %corner");
    let fragment = Air::fragment("main").color_out(0, "float4").globals("declare i32 @air.get_num_samples.i32(i32)");
    let fragment = fragment.body(
        "%count = call i32 @air.get_num_samples.i32(i32 0)
         %red = uitofp i32 %count to float
         %colour = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %red, i32 0
         ret <4 x float> %colour",
    );
    [vertex.assemble(), fragment.assemble()]
}

#[test]
fn vertex_formats_and_the_sample_count_come_from_libraries_with_no_metal_code() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, 2, 2));
    let corners = gpu.buffer(&[[-1i16, 1], [3, 1], [-1, -3]]);
    let [vertex, fragment] = showing_fixed_state();
    let draw = Draw::new(Function::new(&vertex, "main"), Function::new(&fragment, "main"), &target);
    let draw = draw.vertex_buffer(&corners, 4, &[(0, vk::Format::R16G16_SINT, 0)]);
    let Some(linker) = Linker::new(&gpu, draw) else { return };
    linker.link_four(|linked| linker.draw_with(linked));
    assert_eq!(target.read::<[f32; 4]>(), [[1.0, 0.0, 0.0, 1.0]; 4]);
}

#[test]
fn a_spirv_stage_beside_air() {
    let gpu = Gpu::new();
    let (target, image) = (target(&gpu), red_and_green(&gpu));
    let draw = Draw::new(
        Function::new(&UPPER_HALF_SPIRV, "main"),
        Function::new(&TINTED, "tinted").texture(0, &image),
        &target,
    );
    let Some(mut linker) = Linker::new(&gpu, draw) else { return };
    for inline in [true, false] {
        linker.inline = inline;
        let shaders = linker.library(VERTEX | FRAGMENT);
        linker.assert_draws(linker.link(INPUT | OUTPUT, &[&shaders]), TINT);
    }
    // The SPIR-V library is built already, so its layout cannot gain a set unless sets are independent.
    linker.link_four(|linked| assert_refused(linked, &["\"tinted\"", "independent sets", "set 1, binding 176"]));
    let sets: Vec<_> = linker.bindings.set_layouts.iter().map(|set| **set).collect();
    let info = vk::PipelineLayoutCreateInfo::default().flags(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
    let layout = unsafe { gpu.create_pipeline_layout(&info.set_layouts(&sets), None) };
    linker.bindings.layout = gpu.own(layout, ash::Device::destroy_pipeline_layout);
    linker.link_four(|linked| linker.assert_draws(linked, TINT));
}

#[test]
fn a_missing_function_is_refused_when_its_library_is_created() {
    let gpu = Gpu::new();
    let target = target(&gpu);
    let draw = Draw::new(Function::new(&[], ""), Function::new(&TINTED, "absent"), &target);
    let Some(linker) = Linker::new(&gpu, draw) else { return };
    assert_refused(linker.build(FRAGMENT, &[], vk::PipelineCreateFlags::LIBRARY_KHR), &["\"absent\""]);
}

#[test]
fn a_mesh_function_draws_the_same_from_a_library() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let target = gpu.image(ImageShape::new(vk::Format::R8G8B8A8_UNORM, 8, 8));
    let code = libraries::library_with("metal-rs", "mesh_function");
    let draw =
        Draw::mesh(None, Function::new(code, "mesh_function"), Function::new(code, "fragment_function"), &target);
    let Some(linker) = Linker::new(&gpu, draw) else { return };
    gpu.draw(&linker.draw);
    let whole = target.read::<u32>();
    assert!(whole.contains(&0) && whole.iter().any(|&pixel| pixel != 0), "{whole:x?}");
    let parts = [VERTEX, FRAGMENT, OUTPUT].map(|part| linker.library(part));
    linker.draw_with(linker.link(Parts::empty(), &parts.each_ref()));
    assert_eq!(target.read::<u32>(), whole);
}

#[test]
fn a_convention_holds_across_libraries() {
    let gpu = Gpu::with(&Config::default().setting("convention", "moltenvk"));
    let target = target(&gpu);
    let image = red_and_green(&gpu);
    let unused = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let vertex = tools::wrap(&upper_half(NUMBERED), "upper", &Default::default());
    let draw = Draw::new(Function::new(&vertex, "main"), Function::new(&TINTED, "tinted"), &target);
    let Some(mut linker) = Linker::new(&gpu, draw) else { return };
    linker.bindings = gpu.own_bindings(&OwnLayout::default().combined((2, 9), &[&image], &unused));
    for inline in [false, true] {
        linker.inline = inline;
        linker.link_four(|linked| linker.assert_draws(linked, TINT));
    }
}
