//! A graphics create-info with its handles resolved, and pipeline libraries that wait in that form.
//!
//! Varyings and samplers are settled only when all stages are known. So a library with Metal code is not built when
//! the application creates it: it is kept as a [`DeferredLibrary`], and built for each pipeline that links it.

use super::fixed_state;
use super::graphics_copy;
use super::graphics_info::GraphicsInfo;
use super::render_pass::RenderPasses;
use super::table::Pipelines;
use super::tessellation;
use super::unsupported;
use crate::context::Context;
use crate::failure::Failure;
use crate::objects::layout::PipelineLayout;
use crate::translation::{AirStage, FixedState, LinkInput};
use crate::vulkan::deep_copy::FrozenArena;
use crate::vulkan::{Retention, Valid};
use ash::vk::{self, GraphicsPipelineCreateInfo as CreateInfo};
use bumpalo::Bump;
use std::mem;
use std::sync::Arc;

/// A pipeline or a library that has Metal code, in its own stages or in those of its libraries.
pub struct Description<'a> {
    pub create_info: Valid<CreateInfo<'a>>,
    pub air_stages: Vec<AirStage>,
    pub layout: Option<Arc<PipelineLayout>>,
    pub libraries: Vec<Library>,
    pub fixed_state: FixedState,
}

/// A library that a create-info links.
pub enum Library {
    /// One of SPIR-V alone, which the driver has.
    Built(vk::Pipeline),
    Deferred(Arc<DeferredLibrary>),
}

impl<'a> Description<'a> {
    /// Checks each function's name and stage, and translates nothing.
    pub fn new(context: &Context, pipelines: &Pipelines, create_info: &Valid<CreateInfo<'a>>) -> Result<Self, Failure> {
        let info = GraphicsInfo::new(create_info);
        unsupported::check_stages(context, info.group_stages(), "a shader group")?;

        let mut air_stages = Vec::new();
        for stage in info.stages {
            air_stages.extend(AirStage::of_pipeline_stage(context, stage)?);
        }
        air_stages.extend(tessellation::supplied_stages(info, &air_stages)?);
        let resolve = |&handle| match pipelines.deferred_libraries.get(handle) {
            Some(library) => Library::Deferred(library),
            None => Library::Built(handle),
        };
        Ok(Self {
            create_info: *create_info,
            air_stages,
            layout: context.layouts.pipeline_layout(create_info.layout),
            libraries: info.libraries.iter().map(resolve).collect(),
            fixed_state: fixed_state::read(pipelines, info),
        })
    }

    pub fn info(&self) -> GraphicsInfo<'_> {
        GraphicsInfo::new(&self.create_info)
    }

    /// This description, and then those of the deferred libraries within it, at any depth.
    pub fn flatten(&self) -> Vec<&Description<'a>> {
        let mut descriptions = vec![self];
        for library in &self.libraries {
            if let Library::Deferred(library) = library {
                descriptions.extend(library.description.flatten());
            }
        }
        descriptions
    }

    /// The Metal functions of this create-info itself, each with its layout.
    pub fn link_inputs(&self) -> impl Iterator<Item = LinkInput<'_>> {
        let layout = self.layout.as_ref().map(|pipeline_layout| &*pipeline_layout.layout);
        self.air_stages.iter().map(move |air| LinkInput { air, layout })
    }

    pub fn has_built_library(&self) -> bool {
        self.libraries.iter().any(|library| matches!(library, Library::Built(_)))
    }

    pub fn has_deferred_library(&self) -> bool {
        self.libraries.iter().any(|library| matches!(library, Library::Deferred(_)))
    }
}

/// A description that owns all that its create-info points to, and keeps alive the objects that it names.
pub struct DeferredLibrary {
    pub description: Description<'static>,
    _arena: FrozenArena,
    _spirv_modules: Vec<Retention<vk::ShaderModule>>,
    _render_pass: Option<Retention<vk::RenderPass>>,
}

impl DeferredLibrary {
    pub fn new(context: &Context, render_passes: &RenderPasses, original: Description) -> Result<Self, Failure> {
        let Description { create_info, mut air_stages, layout, libraries, fixed_state } = original;
        let arena = Bump::new();
        let info = GraphicsInfo::new(&create_info).with_subpass(render_passes);
        let copy = graphics_copy::deep_copy(&context.device, info, &air_stages, &arena);
        let copy = copy.map_err(|structure| match air_stages.first() {
            Some(air) => air.refuse(structure),
            None => structure.into(),
        })?;
        // SAFETY: the copy points only into the arena, which is stored beside it and dropped after it.
        let create_info = unsafe { mem::transmute::<CreateInfo<'_>, Valid<CreateInfo<'static>>>(copy) };

        for air in &mut air_stages {
            air.module_handle = vk::ShaderModule::null();
        }
        let stages = GraphicsInfo::new(&create_info).stages;
        Ok(Self {
            _spirv_modules: stages.iter().filter_map(|stage| context.modules.retain(stage.module)).collect(),
            _render_pass: render_passes.retain(create_info.render_pass),
            description: Description { create_info, air_stages, layout, libraries, fixed_state },
            _arena: arena.into(),
        })
    }
}
