//! Sets that were bound before the device had any function with supplied samplers, which the layer has not seen.

use super::{POINT, begin_recording};
use crate::samplers::{NEIGHBOUR, layout};
use crate::shaders::{BLEND, COMPUTE, SAMPLE, assert_works, red_and_green};
use airlift_test_support::{Config, Function, Gpu, vk};

/// Runs `then` with a way to record this: bind two sets, create and run a kernel with a supplied sampler, and run one
/// that reads set 1. The second kernel's layout has `set_count` sets. `then` also gets a check of the results.
fn with_late_creation(gpu: &Gpu, set_count: usize, then: impl FnOnce(&mut dyn FnMut(vk::CommandBuffer), &dyn Fn())) {
    let image = red_and_green(gpu);
    let result = gpu.buffer(&[[0f32; 4]]);
    let from = gpu.buffer(&[40u32]);
    let to = gpu.buffer(&[0u32]);
    let kernel = Function::new(&SAMPLE, "sample").buffer(0, &result).texture(0, &image);
    let neighbour = Function::new(&NEIGHBOUR, "main").buffer(0, &from).buffer(1, &to);
    let own = gpu.bindings(&[(COMPUTE, &kernel)]);
    let other = gpu.bindings(&[(COMPUTE, &neighbour)]);

    let push_constants = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: 12 }];
    let mut sets = vec![*own.set_layouts[0]];
    let narrow = layout(gpu, &sets, &push_constants);
    sets.resize(set_count, *other.set_layouts[0]);
    let wide = layout(gpu, &sets, &push_constants);
    let add = gpu.compute_pipeline(gpu.stage(COMPUTE, &neighbour).unwrap().info(), *wide).unwrap();

    let mut sample = None;
    let mut record = |commands| unsafe {
        gpu.cmd_bind_descriptor_sets(commands, POINT, *wide, 0, &[own.sets[0], other.sets[0]], &[]);
        gpu.cmd_push_constants(commands, *wide, COMPUTE, 0, bytemuck::bytes_of(&[2u32, 1, 1]));
        let create = || gpu.compute_pipeline(gpu.stage(COMPUTE, &kernel).unwrap().info(), *narrow).unwrap();
        for pipeline in [**sample.get_or_insert_with(create), *add] {
            gpu.cmd_bind_pipeline(commands, POINT, pipeline);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        }
    };
    then(&mut record, &|| {
        assert_eq!(result.read::<[f32; 4]>(), [BLEND]);
        assert_eq!(to.read::<u32>(), [42]);
        to.write(&[0u32]);
    });
}

/// Validation would rightly say that the unseen set is disturbed.
fn open_gpu() -> Gpu {
    Gpu::with(&Config { validation: false, ..Config::default() })
}

#[test]
fn they_are_not_overwritten_and_the_application_is_warned() {
    let gpu = open_gpu();
    // Metal code with no supplied sampler starts no tracking.
    assert_works(&gpu, 1);
    with_late_creation(&gpu, 2, |record, check_results| {
        for is_late in [true, false] {
            gpu.submit(&mut *record);
            check_results();
            assert_eq!(gpu.instance.take_warnings().concat().contains("may have been disturbed"), is_late);
        }
    });
}

#[test]
fn with_no_index_to_spare_that_one_recording_fails() {
    let gpu = open_gpu();
    let limits = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits;
    with_late_creation(&gpu, limits.max_bound_descriptor_sets as usize, |record, check_results| {
        let (_pool, commands) = begin_recording(&gpu);
        record(commands);
        assert_eq!(unsafe { gpu.end_command_buffer(commands) }, Err(vk::Result::ERROR_UNKNOWN));
        assert!(gpu.instance.take_refusals().concat().contains("may have been overwritten"));

        gpu.submit(record);
        check_results();
    });
}
