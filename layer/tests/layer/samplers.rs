//! The layer supplies `constexpr` samplers, and the application never sees it do so.

use crate::refusals::assert_refused;
use crate::shaders::{BLEND, COMPUTE, GREEN, SAMPLE, red_and_green};
use airlift::contract::EXACT_GRID;
use airlift_test_support::{Function, Gpu, Grid, Owned, ash, skip, tools, vk};
use std::sync::LazyLock;

const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// Uses set 1, which is where the layer puts the sampler of [`SAMPLE`].
pub static NEIGHBOUR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    tools::glsl(
        "comp",
        "#version 450
         layout(push_constant) uniform Grid { uvec3 grid; };
         layout(set = 1, binding = 0) buffer From { uint from; };
         layout(set = 1, binding = 1) buffer To { uint to; };
         void main() { to = from + grid.x; }",
    )
});

pub fn layout<'g>(
    gpu: &'g Gpu,
    sets: &[vk::DescriptorSetLayout],
    push: &[vk::PushConstantRange],
) -> Owned<'g, vk::PipelineLayout> {
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(push);
    gpu.own(unsafe { gpu.create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout)
}

#[test]
fn the_layer_supplies_the_sampler_unless_the_layout_has_it() {
    let gpu = Gpu::new();
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    gpu.dispatch(&kernel, Grid::ONE);
    assert_eq!(result.read::<[f32; 4]>(), [BLEND]);
    let nearest = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    gpu.dispatch(&kernel.sampler(16, &nearest), Grid::ONE);
    assert_eq!(result.read::<[f32; 4]>(), [GREEN]);
}

#[test]
fn a_layout_with_no_set_to_spare_is_told_what_to_bind() {
    let gpu = Gpu::new();
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    let bindings = gpu.bindings(&[(COMPUTE, &kernel)]);
    let most = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits.max_bound_descriptor_sets;
    let full = layout(&gpu, &vec![*bindings.set_layouts[0]; most as usize], &[]);
    assert_refused(
        gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *full),
        &["constexpr", "binding 176"],
    );
}

#[test]
fn a_layout_with_no_sampler_to_spare_is_told_the_limit() {
    use vk::DescriptorSetLayoutCreateFlags as Flags;
    let gpu = Gpu::new();
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    let bindings = gpu.bindings(&[(COMPUTE, &kernel)]);
    let create = |flags, stage, count| {
        let slot = vk::DescriptorSetLayoutBinding::default().descriptor_type(vk::DescriptorType::SAMPLER);
        let slots = [slot.descriptor_count(count).stage_flags(stage)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&slots);
        let set = unsafe { gpu.create_descriptor_set_layout(&info, None) };
        let set = gpu.own(set, ash::Device::destroy_descriptor_set_layout);
        let crowded = layout(&gpu, &[*bindings.set_layouts[0], *set], &[]);
        gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *crowded)
    };

    let mut updated = vk::PhysicalDeviceDescriptorIndexingProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut updated);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    let plain = properties.properties.limits;
    create(Flags::empty(), COMPUTE, plain.max_per_stage_descriptor_samplers - 1).unwrap();
    for (flags, name, per_stage, in_all) in [
        (Flags::empty(), "Samplers", plain.max_per_stage_descriptor_samplers, plain.max_descriptor_set_samplers),
        (
            Flags::UPDATE_AFTER_BIND_POOL,
            "UpdateAfterBindSamplers",
            updated.max_per_stage_descriptor_update_after_bind_samplers,
            updated.max_descriptor_set_update_after_bind_samplers,
        ),
    ] {
        assert_refused(create(flags, COMPUTE, per_stage), &[&format!("maxPerStageDescriptor{name}"), "binding 176"]);
        if in_all > per_stage {
            skip(&format!("one stage cannot reach maxDescriptorSet{name}"));
            continue;
        }
        assert_refused(create(flags, vk::ShaderStageFlags::VERTEX, in_all), &[&format!("maxDescriptorSet{name}")]);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Binding {
    Sets,
    Sets2,
    Pushes,
    Template,
}

#[test]
fn the_applications_sets_and_push_constants_survive_any_order_of_binds() {
    let gpu = Gpu::new();
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    let (from, to) = (gpu.buffer(&[40u32]), gpu.buffer(&[0u32]));
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image).constant(EXACT_GRID, 1u32);
    let neighbour = Function::new(&NEIGHBOUR, "main").buffer(0, &from).buffer(1, &to);
    let (own, other) = (gpu.bindings(&[(COMPUTE, &kernel)]), gpu.bindings(&[(COMPUTE, &neighbour)]));
    let sample = gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *own.layout).unwrap();

    const BUFFER: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
    let slots = [0, 1].map(|at| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(at)
            .descriptor_type(BUFFER)
            .descriptor_count(1)
            .stage_flags(COMPUTE)
    });
    let pushed =
        vk::DescriptorSetLayoutCreateInfo::default().flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let pushed = gpu.own(
        unsafe { gpu.create_descriptor_set_layout(&pushed.bindings(&slots), None) },
        ash::Device::destroy_descriptor_set_layout,
    );
    let buffers =
        [&from, &to].map(|buffer| vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(vk::WHOLE_SIZE));
    let push = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);

    for how in [Binding::Sets, Binding::Sets2, Binding::Pushes, Binding::Template] {
        if how == Binding::Sets2 && !gpu.instance.offers(vk::KHR_MAINTENANCE6_NAME) {
            skip("vkCmdBindDescriptorSets2: the driver lacks VK_KHR_maintenance6");
            continue;
        }
        let second = if matches!(how, Binding::Sets | Binding::Sets2) { *other.set_layouts[0] } else { *pushed };
        let wide = layout(&gpu, &[*own.set_layouts[0], second], &own.push_constants);
        let add = gpu.compute_pipeline(gpu.stage(COMPUTE, &neighbour).unwrap().info(), *wide).unwrap();
        let template = (how == Binding::Template).then(|| {
            let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(BUFFER).descriptor_count(1);
            let entries = [entry, entry.dst_binding(1).offset(size_of_val(&buffers[0]))];
            let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
            let info =
                info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR).pipeline_bind_point(POINT);
            let created = unsafe { gpu.create_descriptor_update_template(&info.pipeline_layout(*wide).set(1), None) };
            gpu.own(created, ash::Device::destroy_descriptor_update_template)
        });
        let bind_second = |commands| unsafe {
            match how {
                Binding::Sets => gpu.cmd_bind_descriptor_sets(commands, POINT, *wide, 1, &other.sets, &[]),
                Binding::Sets2 => {
                    let info = vk::BindDescriptorSetsInfoKHR::default().stage_flags(COMPUTE).layout(*wide).first_set(1);
                    let bind = gpu.command::<vk::PFN_vkCmdBindDescriptorSets2KHR>(c"vkCmdBindDescriptorSets2KHR");
                    bind.unwrap()(commands, &info.descriptor_sets(&other.sets));
                }
                Binding::Pushes => (0..).zip(buffers).for_each(|(at, buffer)| {
                    let write = vk::WriteDescriptorSet::default().dst_binding(at).descriptor_type(BUFFER);
                    push.cmd_push_descriptor_set(commands, POINT, *wide, 1, &[write.buffer_info(&[buffer])]);
                }),
                Binding::Template => push.cmd_push_descriptor_set_with_template(
                    commands,
                    **template.as_ref().unwrap(),
                    *wide,
                    1,
                    buffers.as_ptr().cast(),
                ),
            }
        };
        for order in ["pabc", "apbc", "abpc", "abcp", "cpab", "cabp", "acpb"] {
            result.write(&[[0f32; 4]]);
            to.write(&[0u32]);
            gpu.submit(|commands| unsafe {
                for step in order.chars() {
                    match step {
                        'p' => gpu.cmd_bind_pipeline(commands, POINT, *sample),
                        'a' => gpu.cmd_bind_descriptor_sets(commands, POINT, *wide, 0, &own.sets, &[]),
                        'b' => bind_second(commands),
                        _ => gpu.cmd_push_constants(commands, *wide, COMPUTE, 0, bytemuck::bytes_of(&[2u32, 1, 1])),
                    }
                }
                for pipeline in [*sample, *add, *sample] {
                    if order.starts_with('c') || pipeline == *add {
                        gpu.cmd_bind_pipeline(commands, POINT, pipeline);
                    }
                    gpu.cmd_dispatch(commands, 1, 1, 1);
                    gpu.barrier(commands);
                }
            });
            assert_eq!(
                (result.read::<[f32; 4]>()[0], to.read::<u32>()[0]),
                (BLEND, 42),
                "{how:?} in the order {order}"
            );
        }
    }
}

#[test]
fn set_layouts_may_be_destroyed_before_the_pipeline_is_created() {
    let gpu = Gpu::new();
    let (image, result) = (red_and_green(&gpu), gpu.buffer(&[[0f32; 4]]));
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    let (mut early, late) = (gpu.bindings(&[(COMPUTE, &kernel)]), gpu.bindings(&[(COMPUTE, &kernel)]));
    early.set_layouts.clear();
    let pipeline = gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *early.layout).unwrap();
    drop(early);
    gpu.submit(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands, POINT, *pipeline);
        late.bind(commands, POINT);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(result.read::<[f32; 4]>(), [BLEND]);
}
