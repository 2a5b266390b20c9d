//! One shader object: what the layer remembers of it, and the create-info that the driver gets for it.
//!
//! Both the first creation and the variants of a later link come through [`rewrite`] and [`create_below`].

use crate::device::Device;
use crate::failure::Failure;
use crate::objects::cache::Translation;
use crate::objects::layout::Layout;
use crate::objects::sampler_set::{ExtendedLayout, SuppliedSamplers};
use crate::translation::{AirStage, LinkInput, LinkedStage, Program, SubgroupRequirement};
use crate::vulkan::declarations::SHADER_CREATE_DESCRIPTOR_HEAP;
use crate::vulkan::deep_copy::{Copier, FrozenArena};
use crate::vulkan::dispatch::require;
use crate::vulkan::linking::LinkedFunctionsCreateInfo;
use crate::vulkan::{Allocator, Valid};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk::{self, ShaderCreateFlagsEXT as Flags, ShaderCreateInfoEXT as CreateInfo};
use bumpalo::Bump;
use std::ptr;
use std::sync::Arc;

/// A shader that is AIR, or that was created linked with one.
pub struct ShaderObject {
    /// What the application declared.
    pub layout: Arc<Layout>,
    /// The sampler set that was added to that, if any, and the pipeline layout with which to bind it.
    pub samplers: Option<SuppliedSamplers>,
    pub extended_layout: Option<Arc<ExtendedLayout>>,
    /// `None` for SPIR-V.
    pub air: Option<AirShader>,
}

impl ShaderObject {
    /// The record of the shader that `info` makes as a stage of `program`.
    pub fn new(
        device: &Device,
        info: &Valid<CreateInfo>,
        layout: &Arc<Layout>,
        program: &Program,
    ) -> Result<Self, Failure> {
        let extended_layout = program.extend_layout(device, layout)?;
        let air = match program.stage(info.stage) {
            Some(linked) => Some(AirShader::new(info, linked)?),
            None => None,
        };
        Ok(Self { layout: layout.clone(), samplers: program.samplers.clone(), extended_layout, air })
    }
}

/// All that it takes to create a shader from AIR again.
pub struct AirShader {
    pub stage: AirStage,
    /// The code that the application's handle holds.
    pub translation: Arc<Translation>,
    /// It has only flags, stages and a chain. [`rewrite`] fills in the rest.
    pub create_info: Valid<CreateInfo<'static>>,
    _arena: FrozenArena,
}

impl AirShader {
    fn new(original: &Valid<CreateInfo>, linked: &LinkedStage) -> Result<Self, Failure> {
        let arena = Bump::new();
        let mut chain = original.edit_chain(&arena);
        chain.remove::<LinkedFunctionsCreateInfo>().map_err(|structure| linked.air.refuse(structure))?;
        let chain = Copier { arena: &arena, dynamic_states: &[] }.chain(chain);
        let copy = CreateInfo {
            p_next: chain.map_err(|structure| linked.air.refuse(structure))?,
            flags: original.flags & !Flags::LINK_STAGE,
            stage: original.stage,
            next_stage: original.next_stage,
            code_type: original.code_type,
            ..Default::default()
        };
        // SAFETY: the chain is in the arena, which is stored beside it, and the other pointers are null.
        let create_info = unsafe { Valid::new(copy) };
        Ok(Self {
            stage: linked.air.clone(),
            translation: linked.translation.clone(),
            create_info,
            _arena: arena.into(),
        })
    }
}

/// A shader's function with the layout that counts for it. With descriptor heaps, none does.
pub fn link_input<'a>(air: &'a AirStage, flags: Flags, layout: &'a Layout) -> LinkInput<'a> {
    let uses_heaps = flags.contains(SHADER_CREATE_DESCRIPTOR_HEAP);
    LinkInput { air, layout: if uses_heaps { None } else { Some(layout) } }
}

/// `original` with SPIR-V in place of AIR, and with the program's sampler set after the sets of `layout`.
pub fn rewrite<'a>(
    device: &Device,
    original: &Valid<CreateInfo<'a>>,
    layout: &'a Layout,
    program: &Program,
    arena: &'a Bump,
) -> Result<Valid<CreateInfo<'a>>, Failure> {
    let set_layouts = match &program.samplers {
        Some(samplers) => samplers.set_layouts_after(layout),
        None => layout.set_handles(),
    };
    let mut info = **original;
    info = info.set_layouts(arena.alloc_slice_copy(&set_layouts)).push_constant_ranges(&layout.push_constants);

    if let Some(linked) = program.stage(info.stage) {
        let mut chain = original.edit_chain(arena);
        chain.remove::<LinkedFunctionsCreateInfo>().map_err(|structure| linked.air.refuse(structure))?;
        let subgroups = linked.require_subgroup_size(device, &mut chain)?;
        let code = arena.alloc_slice_copy(&linked.spirv());
        info.p_next = chain.finish();
        info.flags = with_subgroup_flags(info.flags, subgroups);
        info.p_code = code.as_ptr().cast();
        info.code_size = size_of_val(code);
        info.p_name = linked.entry_point(arena);
        // Translation has applied the constants.
        info.p_specialization_info = ptr::null();
    }
    // SAFETY: each new pointer leads into `layout` or `arena`, and the new code has been checked against the layout.
    Ok(unsafe { Valid::new(info) })
}

fn with_subgroup_flags(flags: Flags, requirement: SubgroupRequirement) -> Flags {
    let others = flags & !(Flags::ALLOW_VARYING_SUBGROUP_SIZE | Flags::REQUIRE_FULL_SUBGROUPS);
    match requirement {
        SubgroupRequirement::None => flags,
        SubgroupRequirement::FixedSize => others,
        SubgroupRequirement::FullSubgroups => others | Flags::REQUIRE_FULL_SUBGROUPS,
    }
}

/// Calls down, and gives a handle for each create-info.
pub fn create_below(
    device: &Device,
    infos: &[Valid<CreateInfo>],
    allocator: Allocator,
) -> VkResult<Vec<vk::ShaderEXT>> {
    let create = require(device.dispatch.create_shaders)?;
    let mut handles = vec![vk::ShaderEXT::null(); infos.len()];
    let count = infos.len() as u32;
    // SAFETY: the create-infos are valid, and there is room for as many handles.
    unsafe { create(device.handle(), count, infos.as_ptr().cast(), allocator.as_raw_ptr(), handles.as_mut_ptr()) }
        .result()?;
    Ok(handles)
}
