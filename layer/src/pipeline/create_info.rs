//! What the create-infos of all kinds of pipeline share: flags, a base, and a command that takes an array of them.
//!
//! With [`PipelineInfo`], the code for batches is written once for all kinds.

use crate::device::Device;
use crate::vulkan::chain::UnknownStructure;
use crate::vulkan::declarations::PipelineBinaryInfo;
use crate::vulkan::dispatch::require;
use crate::vulkan::{Allocator, Valid};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreateFlags2CreateInfoKHR as WideFlags, TaggedStructure};
use bumpalo::Bump;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::slice;

/// The `basePipelineIndex` of a pipeline whose base is not in its batch.
pub const NO_BASE_INDEX: i32 = -1;

/// The arguments of a `vkCreate*Pipelines` command that hold for all its pipelines.
#[derive(Clone, Copy)]
pub struct CreateArguments<'a> {
    /// Null for the commands that take none.
    pub deferred: Valid<vk::DeferredOperationKHR>,
    pub cache: Valid<vk::PipelineCache>,
    pub allocator: Allocator<'a>,
}

impl<'a> CreateArguments<'a> {
    /// The arguments of a call that is not deferred.
    pub fn new(cache: Valid<vk::PipelineCache>, allocator: Allocator<'a>) -> Self {
        Self { deferred: Valid::null(), cache, allocator }
    }
}

/// The members that every pipeline's create-info has.
pub struct CommonMembers<'a> {
    pub p_next: &'a mut *const c_void,
    pub flags: &'a mut Flags,
    pub base_handle: &'a mut vk::Pipeline,
    pub base_index: &'a mut i32,
}

pub trait PipelineInfo: TaggedStructure + Copy {
    fn common(&mut self) -> CommonMembers<'_>;

    /// Calls down. `pipelines` is as long as `infos`.
    fn create_all(
        device: &Device,
        arguments: CreateArguments,
        infos: &[Valid<Self>],
        pipelines: &mut [MaybeUninit<vk::Pipeline>],
    ) -> VkResult<()>;
}

/// Each row has a create-info, its command with the handles that this takes after the device, and its signature.
macro_rules! pipeline_infos {
    ($($info:ident: $command:ident($($handle:ident),+) as $signature:ident;)*) => {$(
        impl PipelineInfo for vk::$info<'_> {
            fn common(&mut self) -> CommonMembers<'_> {
                CommonMembers {
                    p_next: &mut self.p_next,
                    flags: &mut self.flags,
                    base_handle: &mut self.base_pipeline_handle,
                    base_index: &mut self.base_pipeline_index,
                }
            }

            fn create_all(
                device: &Device,
                arguments: CreateArguments,
                infos: &[Valid<Self>],
                pipelines: &mut [MaybeUninit<vk::Pipeline>],
            ) -> VkResult<()> {
                let create: vk::$signature = require(device.dispatch.$command.into())?;
                let count = infos.len().min(pipelines.len()) as u32;
                let infos = infos.as_ptr().cast();
                let pipelines = pipelines.as_mut_ptr().cast();
                let allocator = arguments.allocator.as_raw_ptr();
                // SAFETY: the create-infos and handles are valid, and both arrays have `count` elements.
                unsafe { create(device.handle(), $(*arguments.$handle,)+ count, infos, allocator, pipelines) }.result()
            }
        }
    )*};
}

pipeline_infos! {
    ComputePipelineCreateInfo: create_compute_pipelines(cache) as PFN_vkCreateComputePipelines;
    GraphicsPipelineCreateInfo: create_graphics_pipelines(cache) as PFN_vkCreateGraphicsPipelines;
    RayTracingPipelineCreateInfoKHR:
        create_ray_tracing_pipelines(deferred, cache) as PFN_vkCreateRayTracingPipelinesKHR;
    RayTracingPipelineCreateInfoNV: create_ray_tracing_pipelines_nv(cache) as PFN_vkCreateRayTracingPipelinesNV;
    ExecutionGraphPipelineCreateInfoAMDX:
        create_execution_graph_pipelines(cache) as PFN_vkCreateExecutionGraphPipelinesAMDX;
}

/// Calls down for one pipeline. The call is never deferred, since the create-info may be the layer's short-lived copy.
pub fn create_one<I: PipelineInfo>(
    device: &Device,
    arguments: CreateArguments,
    info: &Valid<I>,
) -> VkResult<vk::Pipeline> {
    let arguments = CreateArguments::new(arguments.cache, arguments.allocator);
    let mut pipeline = MaybeUninit::new(vk::Pipeline::null());
    I::create_all(device, arguments, slice::from_ref(info), slice::from_mut(&mut pipeline))?;
    // SAFETY: it was initialised above.
    Ok(unsafe { pipeline.assume_init() })
}

/// The flags that count: those of a chained `VkPipelineCreateFlags2CreateInfo` replace the create-info's own.
pub fn create_flags<I: PipelineInfo>(info: &Valid<I>) -> Flags {
    if let Some(wide) = info.find::<WideFlags>() {
        // The low 32 bits mean the same in both.
        return Flags::from_raw(wide.flags.as_raw() as u32);
    }
    let mut copy = **info;
    *copy.common().flags
}

pub fn is_library<I: PipelineInfo>(info: &Valid<I>) -> bool {
    create_flags(info).contains(Flags::LIBRARY_KHR)
}

/// Whether the pipeline is made from binaries. Vulkan then ignores the modules and identifiers of its stages.
pub fn has_binaries<I: PipelineInfo>(info: &Valid<I>) -> bool {
    info.find::<PipelineBinaryInfo>().is_some_and(|binaries| binaries.binary_count > 0)
}

/// A copy of `info` without the `unwanted` flags, in either place that has flags. Its chain may point into `arena`.
pub fn without_flags<I: PipelineInfo>(info: &Valid<I>, unwanted: Flags, arena: &Bump) -> Result<I, UnknownStructure> {
    let mut chain = info.edit_chain(arena);
    if let Some(wide) = chain.edit::<WideFlags>()? {
        wide.flags &= !vk::PipelineCreateFlags2KHR::from_raw(unwanted.as_raw().into());
    }
    let mut copy = **info;
    let members = copy.common();
    *members.flags &= !unwanted;
    *members.p_next = chain.finish();
    Ok(copy)
}
