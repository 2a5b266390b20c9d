//! The hooks of command buffers.
//!
//! Binds are the hottest commands that the layer sees. Each goes down first and unchanged, and is tracked only once
//! the device has a function that needs it.

use super::state::{DeviceState, with_device, with_device_void};
use crate::commands::Recorder;
use crate::device::fast_path;
use crate::vulkan::dispatch::DeviceDispatch;
use crate::vulkan::{Valid, ffi};
use ash::vk::{self, PipelineBindPoint as Point};
use std::ffi::c_void;

pub unsafe extern "system" fn begin_command_buffer(
    commands: Valid<vk::CommandBuffer>,
    info: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    with_device(commands, |state| {
        state.recordings.begin(state.device(), *commands);
        // SAFETY: the application's call goes down unchanged.
        unsafe { (state.device().dispatch.begin_command_buffer)(*commands, info) }.result()
    })
}

pub unsafe extern "system" fn end_command_buffer(commands: Valid<vk::CommandBuffer>) -> vk::Result {
    with_device(commands, |state| {
        // SAFETY: the application's call goes down unchanged.
        let result = unsafe { (state.device().dispatch.end_command_buffer)(*commands) };
        let tracked = state.recordings.end(state.device(), *commands);
        result.result().and(tracked)
    })
}

/// Defines the hook of the dispatch table's command `$name`, whose arguments after the command buffer are given.
/// It calls down, and then runs `$track` if the device tracks binds.
macro_rules! bind_hook {
    (fn $name:ident($($argument:ident: $type:ty),* $(,)?) => $track:expr) => {
        pub unsafe extern "system" fn $name(commands: Valid<vk::CommandBuffer>, $($argument: $type),*) {
            fn below(dispatch: &DeviceDispatch) -> Option<unsafe extern "system" fn(vk::CommandBuffer, $($type),*)> {
                dispatch.$name.into()
            }

            /// It has the hook's own signature, so that the hook is a jump either way, with no registers to save.
            #[inline(never)]
            unsafe extern "system" fn slow_path(commands: Valid<vk::CommandBuffer>, $($argument: $type),*) {
                with_device_void(commands, |state| {
                    if let Some(command) = below(&state.device().dispatch) {
                        // SAFETY: the application's call goes down unchanged.
                        unsafe { command(*commands, $($argument),*) };
                    }
                    track_if_needed(state, commands, $track);
                });
            }

            // Nothing from here on can panic, so there is no guard.
            // SAFETY: the command buffer's device outlives this call.
            let dispatch = unsafe { fast_path::dispatch() };
            match dispatch.and_then(below) {
                // SAFETY: the application's call goes down unchanged.
                Some(command) => unsafe { command(*commands, $($argument),*) },
                // SAFETY: it has this hook's arguments and contract.
                None => unsafe { slow_path(commands, $($argument),*) },
            }
        }
    };
}

#[inline]
fn track_if_needed(
    state: &DeviceState,
    commands: Valid<vk::CommandBuffer>,
    track: impl FnOnce(&DeviceState, &mut Recorder),
) {
    if state.device().tracking.is_on() {
        state.recordings.with_recorder(&state.context, commands, |recorder| track(state, recorder));
    }
}

bind_hook! {
    fn cmd_bind_pipeline(point: Point, pipeline: vk::Pipeline) => |state, recorder| {
        recorder.bind_pipeline(&state.pipelines, point, pipeline);
    }
}

bind_hook! {
    fn cmd_bind_shaders(
        count: u32,
        stages: *const vk::ShaderStageFlags,
        shaders: *const vk::ShaderEXT,
    ) => |state, recorder| {
        // SAFETY: the application passes `count` stages.
        let stages = unsafe { ffi::array(stages, count) };
        // SAFETY: it passes as many shaders, or null.
        let shaders = unsafe { ffi::array(shaders, count) };
        recorder.bind_shaders(&state.shader_objects, stages, shaders);
    }
}

bind_hook! {
    fn cmd_bind_descriptor_sets(
        point: Point,
        layout: vk::PipelineLayout,
        first_set: u32,
        set_count: u32,
        sets: *const vk::DescriptorSet,
        offset_count: u32,
        offsets: *const u32,
    ) => |_, recorder| {
        // SAFETY: the application passes `set_count` sets.
        let sets = unsafe { ffi::array(sets, set_count) };
        // SAFETY: the application passes `offset_count` offsets.
        let offsets = unsafe { ffi::array(offsets, offset_count) };
        recorder.bind_descriptor_sets(point, layout, first_set, sets, offsets);
    }
}

bind_hook! {
    fn cmd_bind_descriptor_sets2(info: *const vk::BindDescriptorSetsInfoKHR) => |_, recorder| {
        // SAFETY: the application passes a valid structure.
        let Some(info) = (unsafe { Valid::from_ptr(info) }) else { return };
        recorder.bind_descriptor_sets2(info);
    }
}

bind_hook! {
    fn cmd_push_descriptor_set(
        point: Point,
        layout: vk::PipelineLayout,
        set: u32,
        write_count: u32,
        writes: *const vk::WriteDescriptorSet,
    ) => |_, recorder| {
        // SAFETY: the application passes `write_count` valid writes.
        let writes = unsafe { Valid::array(writes, write_count) };
        recorder.push_descriptor_set(point, layout, set, writes);
    }
}

bind_hook! {
    fn cmd_push_descriptor_set2(info: *const vk::PushDescriptorSetInfoKHR) => |_, recorder| {
        // SAFETY: the application passes a valid structure.
        let Some(info) = (unsafe { Valid::from_ptr(info) }) else { return };
        recorder.push_descriptor_set2(info);
    }
}

bind_hook! {
    fn cmd_push_descriptor_set_with_template(
        template: vk::DescriptorUpdateTemplate,
        layout: vk::PipelineLayout,
        set: u32,
        data: *const c_void,
    ) => |state, recorder| {
        let info = vk::PushDescriptorSetWithTemplateInfoKHR {
            descriptor_update_template: template,
            layout,
            set,
            p_data: data,
            ..Default::default()
        };
        // SAFETY: the structure has the same valid usage as these arguments.
        let info = unsafe { Valid::from_ref(&info) };
        recorder.push_with_template(&state.templates, info);
    }
}

bind_hook! {
    fn cmd_push_descriptor_set_with_template2(
        info: *const vk::PushDescriptorSetWithTemplateInfoKHR,
    ) => |state, recorder| {
        // SAFETY: the application passes a valid structure.
        let Some(info) = (unsafe { Valid::from_ptr(info) }) else { return };
        recorder.push_with_template(&state.templates, info);
    }
}

bind_hook! {
    fn cmd_bind_descriptor_buffers(count: u32, infos: *const vk::DescriptorBufferBindingInfoEXT) => |_, recorder| {
        // SAFETY: the application passes `count` valid structures.
        recorder.bind_descriptor_buffers(unsafe { Valid::array(infos, count) });
    }
}

bind_hook! {
    fn cmd_execute_commands(count: u32, buffers: *const vk::CommandBuffer) => |_, recorder| recorder.execute_commands()
}

bind_hook! {
    fn cmd_set_descriptor_buffer_offsets(
        point: Point,
        layout: vk::PipelineLayout,
        first_set: u32,
        set_count: u32,
        buffer_indices: *const u32,
        offsets: *const vk::DeviceSize,
    ) => |_, recorder| recorder.use_descriptor_buffers(point)
}

bind_hook! {
    fn cmd_set_descriptor_buffer_offsets2(info: *const vk::SetDescriptorBufferOffsetsInfoEXT) => |_, recorder| {
        // SAFETY: the application passes a valid structure.
        let Some(info) = (unsafe { info.as_ref() }) else { return };
        recorder.use_descriptor_buffers2(info.stage_flags);
    }
}

bind_hook! {
    fn cmd_bind_embedded_samplers(point: Point, layout: vk::PipelineLayout, set: u32) => |_, recorder| {
        recorder.use_descriptor_buffers(point);
    }
}

bind_hook! {
    fn cmd_bind_embedded_samplers2(info: *const vk::BindDescriptorBufferEmbeddedSamplersInfoEXT) => |_, recorder| {
        // SAFETY: the application passes a valid structure.
        let Some(info) = (unsafe { info.as_ref() }) else { return };
        recorder.use_descriptor_buffers2(info.stage_flags);
    }
}

bind_hook! {
    fn cmd_bind_sampler_heap(info: *const c_void) => |_, recorder| recorder.use_heaps()
}

bind_hook! {
    fn cmd_bind_resource_heap(info: *const c_void) => |_, recorder| recorder.use_heaps()
}

bind_hook! {
    fn cmd_push_data(info: *const c_void) => |_, recorder| recorder.use_heaps()
}
