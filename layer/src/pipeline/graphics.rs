//! Graphics pipelines, whole or linked from libraries.
//!
//! A library with Metal code is only recorded, behind a placeholder's handle. For a complete pipeline, the functions of
//! its create-info and of those libraries are linked as one program. The libraries are then built from that program,
//! and the create-info goes down with them in the placeholders' stead.

use super::batch::Batch;
use super::create_info::{CreateArguments, create_one, has_binaries, is_library};
use super::description::{DeferredLibrary, Description, Library};
use super::fixed_state;
use super::graphics_info::{GraphicsInfo, SHADER_PARTS};
use super::rewriter::Rewriter;
use super::table::Pipelines;
use super::tessellation;
use crate::context::Context;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::layout::PipelineLayout;
use crate::translation::{AirSource, LinkOptions, Program, Translator, warn_of_unknown_inline_code};
use crate::vulkan::{Owned, Valid};
use ash::prelude::VkResult;
use ash::vk::{
    self, GraphicsPipelineCreateInfo as CreateInfo, GraphicsPipelineLibraryFlagsEXT as Parts,
    ShaderStageFlags as Stages,
};
use bumpalo::Bump;
use std::ffi::c_void;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Does the work of `vkCreateGraphicsPipelines`.
pub fn create(context: &Context, pipelines: &Pipelines, batch: Batch<CreateInfo>) -> VkResult<()> {
    fixed_state::remember_libraries(pipelines, batch, |batch| create_batch(context, pipelines, batch))
}

fn create_batch(context: &Context, pipelines: &Pipelines, batch: Batch<CreateInfo>) -> VkResult<()> {
    let device = &context.device;
    for stage in batch.infos.iter().flat_map(|info| GraphicsInfo::new(info).stages) {
        warn_of_unknown_inline_code(context, stage);
    }
    if !batch.infos.iter().any(|info| involves_air(context, pipelines, info)) {
        return batch.pass_down(device);
    }
    let arguments = batch.arguments;
    batch.create_each(context, |info, translator| {
        if !involves_air(context, pipelines, info) {
            return Ok(create_one(device, arguments, info)?);
        }
        let description = Description::new(context, pipelines, info)?;
        if is_library(info) {
            let library = DeferredLibrary::new(context, &pipelines.render_passes, description)?;
            let placeholder = create_placeholder_library(device, arguments)?;
            pipelines.deferred_libraries.insert(placeholder, library);
            return Ok(placeholder);
        }
        let arena = Bump::new();
        let mut rewriter = Rewriter::new(device, &arena);
        let info = rewrite(&mut rewriter, translator, &description, arguments.cache)?;
        let pipeline = create_one(device, arguments, &info)?;
        pipelines.attach_resources(pipeline, rewriter.resources);
        Ok(pipeline)
    })
}

/// Whether a create-info has Metal code, or links a library that has.
pub(super) fn involves_air(context: &Context, pipelines: &Pipelines, create_info: &Valid<CreateInfo>) -> bool {
    let info = GraphicsInfo::new(create_info);
    let mut stages = info.stages.iter().chain(info.group_stages());
    let has_air = stages.any(|stage| AirSource::of_stage(context, stage).is_some()) && !has_binaries(create_info);
    has_air || info.libraries.iter().any(|&library| pipelines.deferred_libraries.get(library).is_some())
}

/// A library that costs nothing to build, so that a deferred library has a real handle.
/// Its attributes spell a serial number, since a driver may give equal pipelines one handle.
fn create_placeholder_library(device: &Device, arguments: CreateArguments) -> VkResult<vk::Pipeline> {
    static NEXT_SERIAL: AtomicU32 = AtomicU32::new(0);
    let mut attributes = Vec::new();
    for (location, byte) in (0..).zip(NEXT_SERIAL.fetch_add(1, Relaxed).to_le_bytes()) {
        let offset = u32::from(byte) * size_of::<f32>() as u32;
        attributes.push(vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format: vk::Format::R32_SFLOAT,
            offset,
        });
    }
    let bindings = [vk::VertexInputBindingDescription::default()];
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let triangles = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Parts::VERTEX_INPUT_INTERFACE);
    let info = CreateInfo::default()
        .flags(vk::PipelineCreateFlags::LIBRARY_KHR | vk::PipelineCreateFlags::ALLOW_DERIVATIVES)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&triangles)
        .push_next(&mut parts);
    // SAFETY: a vertex input library needs these two states and no more.
    let info = unsafe { Valid::from_ref(&info) };
    create_one(device, arguments, info)
}

/// The create-info of a complete pipeline as the driver is to get it. Its deferred libraries are built with `cache`.
/// The result is valid for as long as `pipeline` and `rewriter` live.
pub(super) fn rewrite<'a>(
    rewriter: &mut Rewriter<'a>,
    translator: &mut Translator,
    pipeline: &Description<'a>,
    cache: Valid<vk::PipelineCache>,
) -> Result<Valid<CreateInfo<'a>>, Failure> {
    let descriptions = pipeline.flatten();
    // A link may leave its layout to its libraries.
    let layout = pipeline.layout.as_deref().or_else(|| longest_layout(&descriptions));
    let program = link(translator, &descriptions, layout)?;
    Assembler { rewriter, program: &program, cache }.assemble(pipeline, layout)
}

fn longest_layout<'a>(descriptions: &[&'a Description]) -> Option<&'a PipelineLayout> {
    let layouts = descriptions.iter().filter_map(|description| description.layout.as_deref());
    layouts.max_by_key(|pipeline_layout| pipeline_layout.layout.set_count())
}

/// Links the Metal functions of a pipeline's `descriptions`, which share `layout`.
fn link<'a>(
    translator: &mut Translator,
    descriptions: &[&'a Description],
    layout: Option<&PipelineLayout>,
) -> Result<Program<'a>, Failure> {
    let mut inputs = Vec::new();
    let mut options = LinkOptions::default();
    let mut described_parts = Parts::empty();
    for description in descriptions {
        let info = description.info();
        inputs.extend(description.link_inputs());
        described_parts |= info.parts;
        options.fixed_state = options.fixed_state.merge(description.fixed_state);
        for stage in info.stages {
            options.spirv_stages |= stage.stage;
        }
    }
    for input in &inputs {
        options.spirv_stages &= !input.air.stage;
    }
    // A part that no description has comes from a built library, and so is SPIR-V.
    if !described_parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
        options.spirv_stages |= Stages::VERTEX;
    }
    if let Some(pipeline_layout) = layout {
        options.set_count = pipeline_layout.layout.set_count();
    }
    let program = Program::link(translator, &mut inputs, options)?;

    // A built library cannot be given the extended layout, which only independent sets excuse.
    let has_built_library = descriptions.iter().any(|description| description.has_built_library());
    let has_built_shaders = has_built_library && !described_parts.contains(SHADER_PARTS);
    if has_built_shaders && layout.is_some_and(|pipeline_layout| !pipeline_layout.layout.has_independent_sets()) {
        program
            .forbid_supplied_samplers("beside a SPIR-V pipeline library unless the layouts have independent sets")?;
    }

    let device = &translator.context.device;
    program.send_warnings(device, || {
        device.capabilities.enabled.rasterization_order
            && !descriptions.iter().any(|description| description.info().lacks_rasterization_order())
    });
    Ok(program)
}

/// Puts a linked program into the create-infos of a pipeline and of its deferred libraries.
struct Assembler<'r, 'a, 'p> {
    rewriter: &'r mut Rewriter<'a>,
    program: &'r Program<'p>,
    cache: Valid<vk::PipelineCache>,
}

impl<'a> Assembler<'_, 'a, '_> {
    fn assemble(
        &mut self,
        description: &Description<'a>,
        layout: Option<&PipelineLayout>,
    ) -> Result<Valid<CreateInfo<'a>>, Failure> {
        let mut info = *description.create_info;
        if description.has_deferred_library() {
            info.p_next = self.build_libraries(description)?;
        }
        info = info.stages(self.rewrite_stages(description)?);
        info.layout = self.rewriter.rewrite_layout(layout, self.program)?;
        // SAFETY: the new stages have been checked against the new layout, and the rewriter keeps both alive.
        let info = unsafe { Valid::new(info) };
        if !description.air_stages.iter().any(|air| air.is_supplied) {
            return Ok(info);
        }
        let info = tessellation::add_supplied_stages(self.rewriter, info, self.program)?;
        // SAFETY: the same holds for the supplied stages.
        Ok(unsafe { Valid::new(info) })
    }

    fn rewrite_stages(
        &mut self,
        description: &Description<'a>,
    ) -> Result<&'a [vk::PipelineShaderStageCreateInfo<'a>], Failure> {
        let count = description.info().stages.len() as u32;
        // SAFETY: `count` is zero if Vulkan ignores the stages. They live as long as the create-info's other pointers.
        let originals = unsafe { Valid::array(description.create_info.p_stages, count) };
        let stages = self.rewriter.arena.alloc_slice_fill_iter(originals.iter().map(|original| **original));
        for (stage, original) in stages.iter_mut().zip(originals) {
            if let Some(linked) = self.program.stage(original.stage) {
                *stage = self.rewriter.rewrite_stage(original, linked)?;
            }
        }
        Ok(stages)
    }

    /// Builds the deferred libraries of `description`, and gives a copy of its chain that names them.
    fn build_libraries(&mut self, description: &Description<'a>) -> Result<*const c_void, Failure> {
        let mut handles = Vec::new();
        for library in &description.libraries {
            handles.push(match library {
                Library::Built(handle) => *handle,
                Library::Deferred(library) => self.build_library(&library.description)?,
            });
        }
        let arena = self.rewriter.arena;
        let mut chain = description.create_info.edit_chain(arena);
        if let Some(link) = chain.edit::<vk::PipelineLibraryCreateInfoKHR>()? {
            link.p_libraries = arena.alloc_slice_copy(&handles).as_ptr();
        }
        Ok(chain.finish())
    }

    fn build_library(&mut self, description: &Description<'a>) -> Result<vk::Pipeline, Failure> {
        let device = self.rewriter.device;
        let info = self.assemble(description, description.layout.as_deref())?;
        let handle = create_one(device, CreateArguments::new(self.cache, None), &info)?;
        // SAFETY: the library has just been created with no allocator, and the application never sees it.
        let library = unsafe { Owned::from_raw(&device.dispatch, handle) };
        self.rewriter.resources.libraries.push(library);
        Ok(handle)
    }
}
