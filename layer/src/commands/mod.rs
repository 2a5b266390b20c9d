//! The `vkCmd*` hooks. Each calls down first, and does nothing more on a device that has seen no AIR.

mod bind_point;
pub mod push;
pub mod shortcut;

use crate::device::Device;
use crate::driver::Driver;
use crate::ffi;
use crate::records::Records;
use crate::samplers::Supply;
use crate::shader_object::Bound;
use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use bind_point::{Bind, BindPoint, Content, Place};
use parking_lot::Mutex;
use std::sync::Arc;

/// The mutex is never contended: the application may not record one command buffer on two threads.
pub type Recordings = Records<vk::CommandBuffer, Mutex<Recording>>;

#[derive(Default)]
pub struct Recording {
    graphics: BindPoint,
    compute: BindPoint,
    shaders: Bound,
}

/// A command buffer that is being recorded, and what the layer knows about it.
struct Followed<'a> {
    device: &'a Device,
    commands: vk::CommandBuffer,
    recording: &'a mut Recording,
}

/// Defines the hook of the driver's command `$name`. It calls down, and then runs `$body` if the device has seen AIR.
macro_rules! hook {
    ($name:ident($followed:ident $(, $argument:ident: $type:ty)*) $body:block) => {
        pub unsafe extern "system" fn $name(commands: vk::CommandBuffer $(, $argument: $type)*) {
            fn below(driver: &Driver) -> Option<unsafe extern "system" fn(vk::CommandBuffer $(, $type)*)> {
                driver.$name.into()
            }
            /// It has the hook's own signature, so that the shortcut is a jump with nothing saved.
            #[cold]
            #[inline(never)]
            unsafe extern "system" fn follow(commands: vk::CommandBuffer $(, $argument: $type)*) {
                // SAFETY: valid usage.
                unsafe {
                    Device::call_void(commands, |device| {
                        below(&device.driver).inspect(|command| command(commands $(, $argument)*));
                        if device.air().is_some() {
                            Followed::with(device, commands, |$followed| $body);
                        }
                    })
                }
            }
            // SAFETY: valid usage. Nothing here can panic.
            unsafe {
                match shortcut::driver().and_then(below) {
                    Some(command) => command(commands $(, $argument)*),
                    None => follow(commands $(, $argument)*),
                }
            }
        }
    };
}
use hook;

impl Followed<'_> {
    /// # Safety
    /// `commands` is being recorded.
    unsafe fn with(device: &Device, commands: vk::CommandBuffer, body: impl FnOnce(&mut Followed)) {
        let recordings = &device.objects.recordings;
        let recording = recordings.get(commands).unwrap_or_else(|| {
            let recording = Arc::default();
            recordings.insert(commands, Arc::clone(&recording));
            recording
        });
        body(&mut Followed { device, commands, recording: &mut recording.lock() });
    }

    fn at(&mut self, point: Point) -> Option<(&mut BindPoint, Place<'_>)> {
        let state = match point {
            Point::GRAPHICS => &mut self.recording.graphics,
            Point::COMPUTE => &mut self.recording.compute,
            _ => return None,
        };
        Some((state, Place { device: self.device, commands: self.commands, point }))
    }

    fn switch(&mut self, point: Point, supply: Option<Arc<Supply>>) {
        if let Some((state, place)) = self.at(point) {
            // SAFETY: the promise made to `with`.
            unsafe { state.switch(place, supply) };
        }
    }

    fn follow(&mut self, point: Point, layout: vk::PipelineLayout, first: u32, content: Content) {
        if let (Some(layout), Some((state, place))) = (self.device.objects.pipeline_layouts.get(layout), self.at(point))
        {
            // SAFETY: the promise made to `with`.
            unsafe { state.follow(place, Bind { layout, first, content }) };
        }
    }
}

/// The bind points that the `*2` commands mean by a set of stages.
fn points_of(stages: Stages) -> impl Iterator<Item = Point> {
    let graphics = Stages::ALL_GRAPHICS | Stages::MESH_EXT | Stages::TASK_EXT;
    let points = [(graphics, Point::GRAPHICS), (Stages::COMPUTE, Point::COMPUTE)];
    points.into_iter().filter(move |(of_point, _)| stages.intersects(*of_point)).map(|(_, point)| point)
}

fn forget(device: &Device, commands: vk::CommandBuffer) {
    if let Some(objects) = device.air() {
        objects.recordings.remove(commands);
    }
}

pub unsafe extern "system" fn begin(
    commands: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(commands, |device| {
            // The last recording may have been reset before its end.
            forget(device, commands);
            (device.driver.begin_commands)(commands, info).result()
        })
    }
}

pub unsafe extern "system" fn end(commands: vk::CommandBuffer) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(commands, |device| {
            let result = (device.driver.end_commands)(commands).result();
            forget(device, commands);
            result
        })
    }
}

hook!(bind_pipeline(followed, point: Point, pipeline: vk::Pipeline) {
    if point == Point::GRAPHICS {
        followed.recording.shaders = Bound::default();
    }
    let record = followed.device.objects.pipelines.get(pipeline);
    followed.switch(point, record.and_then(|record| record.supply().cloned()));
});

hook!(bind_shaders(followed, count: u32, stages: *const Stages, shaders: *const vk::ShaderEXT) {
    let (device, mut changed) = (followed.device, Stages::empty());
    for (index, &stage) in ffi::array(stages, count).iter().enumerate() {
        let shader = ffi::array(shaders, count).get(index).copied().unwrap_or_default();
        if stage == Stages::COMPUTE {
            let record = device.objects.shaders.get(shader);
            followed.switch(Point::COMPUTE, record.and_then(|record| record.supply.clone()));
        } else {
            followed.recording.shaders.set(stage, shader);
            changed |= stage;
        }
    }
    if !changed.is_empty() {
        let supply = followed.recording.shaders.link_and_bind(device, followed.commands, changed);
        followed.switch(Point::GRAPHICS, supply);
    }
});

unsafe fn sets(sets: *const vk::DescriptorSet, count: u32, offsets: *const u32, offset_count: u32) -> Content {
    // SAFETY: the callers pass the application's arrays.
    unsafe { Content::Sets { sets: ffi::array(sets, count).into(), offsets: ffi::array(offsets, offset_count).into() } }
}

hook!(bind_sets(
    followed, point: Point, layout: vk::PipelineLayout, first: u32,
    count: u32, handles: *const vk::DescriptorSet, offset_count: u32, offsets: *const u32
) {
    followed.follow(point, layout, first, sets(handles, count, offsets, offset_count));
});

hook!(bind_sets2(followed, info: *const vk::BindDescriptorSetsInfoKHR) {
    let it = &*info;
    for point in points_of(it.stage_flags) {
        let content = sets(it.p_descriptor_sets, it.descriptor_set_count, it.p_dynamic_offsets, it.dynamic_offset_count);
        followed.follow(point, it.layout, it.first_set, content);
    }
});
