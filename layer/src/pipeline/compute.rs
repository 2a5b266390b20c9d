//! Compute pipelines.

use super::{Rewrite, batch};
use crate::device::Device;
use crate::driver::Allocator;
use crate::failure::Failure;
use crate::ffi;
use crate::program::{Member, Program};
use crate::request::{Carrier, Request};
use crate::translator::Translator;
use ash::vk;
use bumpalo::Bump;

pub unsafe extern "system" fn create_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let create = state.driver.create_compute_pipelines;
            let batch = ffi::array(infos, count);
            if batch.iter().all(|info| Carrier::of(state, &info.stage).is_none()) {
                return create(device, cache, count, infos, allocator, pipelines).result();
            }
            batch::one_by_one(state, batch, pipelines, |info, translator| {
                let arena = Bump::new();
                let mut rewrite = Rewrite::new(state, &arena);
                let info = rewrite.compute(info, translator)?;
                Ok(rewrite.finish(batch::created(|out| create(device, cache, 1, &info, allocator, out))?))
            })
        })
    }
}

impl<'a> Rewrite<'a> {
    /// # Safety
    /// `info` is valid.
    pub(super) unsafe fn compute(
        &mut self,
        info: &vk::ComputePipelineCreateInfo<'a>,
        translator: &mut Translator,
    ) -> Result<vk::ComputePipelineCreateInfo<'a>, Failure> {
        // SAFETY: the caller's promise.
        let Some(request) = (unsafe { Request::of(self.device, &info.stage)? }) else { return Ok(*info) };
        let record = self.device.objects.pipeline_layouts.get(info.layout);
        let layout = record.as_ref().map(|record| &*record.layout);
        let set_count = layout.map_or(0, |layout| layout.sets.len() as u32);
        let members = &mut [Member { request: &request, layout }];
        let program = Program::link(translator, members, vk::ShaderStageFlags::empty(), set_count)?;
        program.warn(self.device, || true);
        // SAFETY: the caller's promise.
        let stage = unsafe { self.stage(&info.stage, &program.stages[0])? };
        Ok(info.stage(stage).layout(self.layout(record.as_deref(), &program)?))
    }
}
