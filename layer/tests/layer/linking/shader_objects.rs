//! `VK_EXT_shader_object`.

use super::{NUMBERED, TINT, shading_functions};
use crate::binds::begin_recording;
use crate::shaders::{
    GREEN, RED, TINTED, UPPER_HALF_SPIRV, UPPER_PATCH, assert_upper, red_and_green, sampling, show, target, upper_half,
};
use airlift_test_support::{Air, Bindings, Config, Function, Gpu, Image, OwnLayout, ash, tools, vk};
use std::ffi::CStr;
use vk::ShaderStageFlags as Stages;

const BOTH: [Stages; 2] = [Stages::VERTEX, Stages::FRAGMENT];

struct Scene<'g> {
    gpu: &'g Gpu,
    objects: ash::ext::shader_object::Device,
    bindings: Bindings<'g>,
    target: Image<'g>,
    shaders: Vec<vk::ShaderEXT>,
    _image: Image<'g>,
}

fn with_scene(test: impl FnOnce(&mut Scene)) {
    let gpu = &Gpu::with(&Config { shader_objects: true, ..Config::default() });
    if gpu.skips_without(vk::EXT_SHADER_OBJECT_NAME) {
        return;
    }
    let bindings = |image: &Image| {
        let textured = Function::new(&[], "").texture(0, image);
        gpu.bindings(&BOTH.map(|stage| (stage, &textured)))
    };
    test(&mut Scene::new(gpu, bindings));
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        for &shader in &self.shaders {
            unsafe { self.objects.destroy_shader(shader, None) };
        }
    }
}

impl<'g> Scene<'g> {
    /// `bind` is given the texture.
    fn new(gpu: &'g Gpu, bind: impl FnOnce(&Image) -> Bindings<'g>) -> Self {
        let image = red_and_green(gpu);
        let objects = ash::ext::shader_object::Device::new(&gpu.instance, gpu);
        Self { gpu, objects, bindings: bind(&image), target: target(gpu), shaders: Vec::new(), _image: image }
    }

    /// Several are linked.
    fn create(&mut self, codes: &[(Stages, &[u8], &CStr)]) -> Vec<vk::ShaderEXT> {
        let sets: Vec<_> = self.bindings.set_layouts.iter().map(|set| **set).collect();
        let flags = if codes.len() > 1 { vk::ShaderCreateFlagsEXT::LINK_STAGE } else { Default::default() };
        let info =
            vk::ShaderCreateInfoEXT::default().flags(flags).code_type(vk::ShaderCodeTypeEXT::SPIRV).set_layouts(&sets);
        let next = |stage| if stage == Stages::VERTEX { Stages::FRAGMENT } else { Stages::empty() };
        let infos: Vec<_> = codes
            .iter()
            .map(|&(stage, code, name)| info.stage(stage).next_stage(next(stage)).code(code).name(name))
            .collect();
        let shaders = unsafe { self.objects.create_shaders(&infos, None) }.unwrap_or_else(|(shaders, _)| shaders);
        self.shaders.extend(&shaders);
        shaders
    }

    fn one(&mut self, stage: Stages, code: &[u8], name: &CStr) -> vk::ShaderEXT {
        self.create(&[(stage, code, name)])[0]
    }

    /// Makes one call for each of `binds`, and draws.
    fn draw(&self, binds: &[(&[Stages], &[vk::ShaderEXT])]) -> &Image<'_> {
        let (gpu, objects, area) = (self.gpu, &self.objects, vk::Rect2D::from(vk::Extent2D { width: 1, height: 2 }));
        let color = [vk::RenderingAttachmentInfo::default()
            .image_view(*self.target.view)
            .image_layout(vk::ImageLayout::GENERAL)];
        self.target.clear([0.0; 4]);
        gpu.submit(|commands| unsafe {
            binds.iter().for_each(|(stages, shaders)| objects.cmd_bind_shaders(commands, stages, shaders));
            self.bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            gpu.cmd_set_viewport_with_count(commands, &[vk::Viewport::default().width(1.0).height(2.0).max_depth(1.0)]);
            gpu.cmd_set_scissor_with_count(commands, &[area]);
            gpu.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::TRIANGLE_LIST);
            gpu.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE);
            gpu.cmd_set_front_face(commands, vk::FrontFace::CLOCKWISE);
            for turn_off in [
                ash::Device::cmd_set_rasterizer_discard_enable,
                ash::Device::cmd_set_primitive_restart_enable,
                ash::Device::cmd_set_depth_test_enable,
                ash::Device::cmd_set_depth_write_enable,
                ash::Device::cmd_set_depth_bias_enable,
                ash::Device::cmd_set_stencil_test_enable,
            ] {
                turn_off(gpu, commands, false);
            }
            objects.cmd_set_vertex_input(commands, &[], &[]);
            objects.cmd_set_polygon_mode(commands, vk::PolygonMode::FILL);
            objects.cmd_set_rasterization_samples(commands, vk::SampleCountFlags::TYPE_1);
            objects.cmd_set_sample_mask(commands, vk::SampleCountFlags::TYPE_1, &[1]);
            objects.cmd_set_alpha_to_coverage_enable(commands, false);
            objects.cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
            objects.cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::RGBA]);
            gpu.cmd_begin_rendering(
                commands,
                &vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&color),
            );
            gpu.cmd_draw(commands, 3, 1, 0, 0);
            gpu.cmd_end_rendering(commands);
        });
        &self.target
    }
}

#[test]
fn a_shader_keeps_its_linked_functions() {
    with_scene(|scene| {
        let [show, shade] = shading_functions();
        let linked =
            scene.gpu.linked_functions(&Function::new(&show, "show").link(Function::new(&shade, "shade"))).unwrap();
        let sets: Vec<_> = scene.bindings.set_layouts.iter().map(|set| **set).collect();
        let info = vk::ShaderCreateInfoEXT { p_next: linked.as_ptr(), ..Default::default() };
        let info = info.stage(Stages::FRAGMENT).code_type(vk::ShaderCodeTypeEXT::SPIRV).set_layouts(&sets);
        let fragment = unsafe { scene.objects.create_shaders(&[info.code(&show).name(c"show")], None) }.unwrap()[0];
        scene.shaders.push(fragment);
        drop(linked);
        let vertex = scene.one(Stages::VERTEX, &upper_half(["user(a)", "user(b)"]), c"upper");
        assert_upper(scene.draw(&[(&BOTH, &[vertex, fragment])]), GREEN);
    });
}

#[test]
fn unlinked_shaders_meet_when_they_are_bound() {
    with_scene(|scene| {
        let fragment = scene.one(Stages::FRAGMENT, &show("user(b)"), c"show");
        let keys = [["user(a)", "user(b)"], ["user(b)", "user(a)"], ["user(a)", "user(c)"]];
        let [green, red, unfit] = keys.map(|keys| scene.one(Stages::VERTEX, &upper_half(keys), c"upper"));
        assert_upper(scene.draw(&[(&BOTH, &[green, fragment])]), GREEN);
        assert_upper(scene.draw(&[(&BOTH, &[green, fragment]), (&BOTH[..1], &[red])]), RED);

        // A pair that is only passed through is no error, and leaves no trace.
        assert_upper(scene.draw(&[(&BOTH[1..], &[fragment]), (&BOTH[..1], &[unfit]), (&BOTH[..1], &[green])]), GREEN);
        assert_eq!((scene.gpu.instance.take_refusals().len(), scene.gpu.instance.take_warnings().len()), (0, 1));
        scene.draw(&[(&BOTH, &[unfit, fragment])]);
        assert!(scene.gpu.instance.take_refusals().concat().contains("user(b)"));
    });
}

#[test]
fn a_supplied_sampler_linked_or_not() {
    with_scene(|scene| {
        let vertex = upper_half(NUMBERED);
        for (code, name) in [(&vertex, c"upper"), (&UPPER_HALF_SPIRV, c"main")] {
            let linked = scene.create(&[(Stages::VERTEX, code, name), (Stages::FRAGMENT, &TINTED, c"tinted")]);
            assert_upper(scene.draw(&[(&BOTH, &linked)]), TINT);
        }
        let apart = [scene.one(Stages::VERTEX, &vertex, c"upper"), scene.one(Stages::FRAGMENT, &TINTED, c"tinted")];
        assert_upper(scene.draw(&[(&BOTH, &apart)]), TINT);
        let plain = scene.one(Stages::FRAGMENT, &show(NUMBERED[0]), c"show");
        assert_upper(scene.draw(&[(&BOTH, &apart), (&BOTH[1..], &[plain])]), RED);
    });
}

#[test]
fn linked_shaders_fail_together() {
    with_scene(|scene| {
        let shaders =
            scene.create(&[(Stages::VERTEX, &upper_half(NUMBERED), c"upper"), (Stages::FRAGMENT, &TINTED, c"absent")]);
        assert_eq!((shaders, scene.gpu.instance.take_refusals().len()), (vec![vk::ShaderEXT::null(); 2], 1));
    });
}

#[test]
fn a_convention_holds_linked_or_not() {
    let gpu = &Gpu::with(&Config { shader_objects: true, ..Config::default() }.setting("convention", "moltenvk"));
    if gpu.skips_without(vk::EXT_SHADER_OBJECT_NAME) {
        return;
    }
    let unused = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let bindings = |image: &Image| gpu.own_bindings(&OwnLayout::default().combined((2, 9), &[image], &unused));
    let scene = &mut Scene::new(gpu, bindings);
    let vertex = tools::wrap(&upper_half(NUMBERED), "upper", &Default::default());
    let linked = scene.create(&[(Stages::VERTEX, &vertex, c"main"), (Stages::FRAGMENT, &TINTED, c"tinted")]);
    assert_upper(scene.draw(&[(&BOTH, &linked)]), TINT);
    let apart = [scene.one(Stages::VERTEX, &vertex, c"main"), scene.one(Stages::FRAGMENT, &TINTED, c"tinted")];
    assert_upper(scene.draw(&[(&BOTH, &apart)]), TINT);
}

#[test]
fn a_spirv_fragment_shader_returns_after_a_link_that_failed() {
    with_scene(|scene| {
        let code = "#version 450\nlayout(location = 0) out vec4 color; void main() { color = vec4(0, 1, 0, 1); }";
        let fragment = scene.one(Stages::FRAGMENT, &tools::glsl("frag", code), c"main");
        // It needs a supplied sampler, which the fragment shader's layout lacks.
        let unfit = sampling(Air::vertex("unfit").position_out()).body("ret <4 x float> %sample").assemble();
        let unfit = scene.one(Stages::VERTEX, &unfit, c"unfit");
        for (code, name) in [(&upper_half(NUMBERED), c"upper"), (&*UPPER_HALF_SPIRV, c"main")] {
            let vertex = scene.one(Stages::VERTEX, code, name);
            assert_upper(scene.draw(&[(&BOTH, &[unfit, fragment]), (&BOTH[..1], &[vertex])]), GREEN);
            assert!(scene.gpu.instance.take_refusals().concat().contains("do not link"));
        }
    });
}

#[test]
fn a_recording_that_is_older_than_the_first_metal_shader_gets_a_warning() {
    with_scene(|scene| {
        let gpu = scene.gpu;
        for is_older in [true, false] {
            let (_pool, commands) = begin_recording(gpu);
            let fragment = scene.one(Stages::FRAGMENT, &show(NUMBERED[0]), c"show");
            unsafe { scene.objects.cmd_bind_shaders(commands, &[Stages::FRAGMENT], &[fragment]) };
            unsafe { gpu.end_command_buffer(commands) }.unwrap();
            assert_eq!(gpu.instance.take_warnings().concat().contains("were not linked with it"), is_older);
        }
    });
}

#[test]
fn a_post_tessellation_function_is_refused() {
    with_scene(|scene| {
        assert_eq!(scene.one(Stages::TESSELLATION_EVALUATION, &UPPER_PATCH, c"patch"), vk::ShaderEXT::null());
        let refusals = scene.gpu.instance.take_refusals();
        assert!(matches!(&refusals[..], [only] if only.contains("a shader object for tessellation")), "{refusals:?}");
    });
}
