//! `vkCreateShadersEXT`, for a call that has Metal code.
//!
//! The call is split into groups: each unlinked shader alone, and then the linked ones together. A group is translated
//! as one program and succeeds or fails as one, so a refusal leaves the other groups alone.

use super::shader::{self, ShaderObject};
use super::table::ShaderObjects;
use crate::context::Context;
use crate::failure::{self, Failure};
use crate::objects::layout::Layout;
use crate::translation::{AirSource, AirStage, LinkOptions, OnMiss, Program, StageInfo, Translator};
use crate::vulkan::{Allocator, Valid};
use ash::prelude::VkResult;
use ash::vk::{self, ShaderCreateInfoEXT as CreateInfo};
use bumpalo::Bump;
use std::sync::Arc;

pub fn has_air(infos: &[Valid<CreateInfo>]) -> bool {
    infos.iter().any(|info| air_source(info).is_some())
}

/// Puts in `handles`, which start as null, the shader of each create-info that succeeds.
pub fn create(
    context: &Context,
    table: &ShaderObjects,
    infos: &[Valid<CreateInfo>],
    allocator: Allocator,
    handles: &mut [vk::ShaderEXT],
) -> VkResult<()> {
    let mut outcome = Ok(());
    for group in split_into_groups(infos) {
        let group_infos: Vec<_> = group.iter().map(|&index| infos[index]).collect();
        match create_group(context, table, &group_infos, allocator) {
            Ok(created) => {
                for (index, handle) in group.into_iter().zip(created) {
                    handles[index] = handle;
                }
            }
            Err(failure) => match failure.report(&context.device.reporter) {
                // This command has another code for a refusal, and that outranks the driver's.
                vk::Result::ERROR_INVALID_SHADER_NV => outcome = Err(vk::Result::ERROR_INITIALIZATION_FAILED),
                code => outcome = outcome.and(Err(code)),
            },
        }
    }
    outcome
}

/// The indices of each group's create-infos.
fn split_into_groups(infos: &[Valid<CreateInfo>]) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    let mut linked = Vec::new();
    for (index, info) in infos.iter().enumerate() {
        if info.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE) {
            linked.push(index);
        } else {
            groups.push(vec![index]);
        }
    }
    if !linked.is_empty() {
        groups.push(linked);
    }
    groups
}

/// A create-info, with its code and its set layouts looked up.
struct Input<'a> {
    info: &'a Valid<CreateInfo<'a>>,
    /// `None` for SPIR-V.
    air: Option<AirStage>,
    layout: Arc<Layout>,
}

impl<'a> Input<'a> {
    fn new(context: &Context, info: &'a Valid<CreateInfo<'a>>) -> Result<Self, Failure> {
        let mut air = None;
        if let Some(source) = air_source(info) {
            let stage = StageInfo {
                stage: info.stage,
                module: vk::ShaderModule::null(),
                name: info.name(),
                specialization: info.specialization_info(),
                linked_functions: info.find(),
            };
            let stage = AirStage::new(context, source, stage)?;
            // The application would have to bind the stages that the layer supplies.
            if info.stage == vk::ShaderStageFlags::TESSELLATION_EVALUATION {
                return Err(stage.refuse(failure::unsupported_route("a shader object for tessellation")));
            }
            air = Some(stage);
        }
        let no_flags = vk::PipelineLayoutCreateFlags::empty();
        let layout = context.layouts.describe(no_flags, info.set_layouts(), info.push_constant_ranges());
        Ok(Self { info, air, layout })
    }
}

/// Metal code comes where SPIR-V would. Code of another type is a driver's binary.
fn air_source<'a>(info: &'a Valid<CreateInfo>) -> Option<AirSource<'a>> {
    if info.code_type == vk::ShaderCodeTypeEXT::SPIRV { AirSource::inline(info.code()) } else { None }
}

fn create_group(
    context: &Context,
    table: &ShaderObjects,
    infos: &[Valid<CreateInfo>],
    allocator: Allocator,
) -> Result<Vec<vk::ShaderEXT>, Failure> {
    let device = &context.device;
    if !has_air(infos) {
        return Ok(shader::create_below(device, infos, allocator)?);
    }
    let inputs = infos.iter().map(|info| Input::new(context, info)).collect::<Result<Vec<_>, _>>()?;
    let program = link(context, &inputs)?;
    // Shader objects have no rasterization-order flags.
    program.send_warnings(device, || false);

    // Graphics shaders are linked when they are bound.
    if infos.iter().any(|info| info.stage != vk::ShaderStageFlags::COMPUTE) {
        device.tracking.start();
    }

    let arena = Bump::new();
    let mut rewritten = Vec::new();
    let mut records = Vec::new();
    for Input { info, layout, .. } in &inputs {
        rewritten.push(shader::rewrite(device, info, layout, &program, &arena)?);
        records.push(ShaderObject::new(device, info, layout, &program)?);
    }
    let handles = shader::create_below(device, &rewritten, allocator)?;
    for (&handle, record) in handles.iter().zip(records) {
        table.shaders.insert(handle, record);
    }
    Ok(handles)
}

/// Links the Metal functions of a group, which is never empty.
fn link<'a>(context: &Context, group: &'a [Input]) -> Result<Program<'a>, Failure> {
    // Linked shaders all have the same set layouts.
    let mut options = LinkOptions { set_count: group[0].layout.set_count(), ..Default::default() };
    let mut link_inputs = Vec::new();
    for Input { info, air, layout } in group {
        match air {
            Some(air) => link_inputs.push(shader::link_input(air, info.flags, layout)),
            None => options.spirv_stages |= info.stage,
        }
    }
    Program::link(&mut Translator::new(context, OnMiss::Translate), &mut link_inputs, options)
}
