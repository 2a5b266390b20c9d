//! Links the graphics shader objects that are bound together.
//!
//! A shader that was created alone was translated with no knowledge of its neighbours. When a combination is first
//! bound, its functions are linked as a pipeline's would be. Where that gives other code or another sampler set, a
//! variant is created, and is bound over the application's shader from then on.

use super::bound::BoundShaders;
use super::shader::{self, AirShader, ShaderObject};
use super::table::{Link, ShaderObjects, Variant};
use crate::context::Context;
use crate::device::Device;
use crate::failure::Failure;
use crate::objects::sampler_set::{ExtendedLayout, SuppliedSamplers};
use crate::translation::{LinkOptions, OnMiss, Program, Translator};
use crate::vulkan::{Owned, Valid};
use ash::vk::{self, ShaderStageFlags as Stages};
use bumpalo::Bump;
use log::Level;
use std::sync::Arc;

/// A bound shader, with its record looked up.
struct BoundShader {
    stage: Stages,
    handle: vk::ShaderEXT,
    record: Option<Arc<ShaderObject>>,
}

impl BoundShader {
    fn air(&self) -> Option<&AirShader> {
        self.record.as_ref()?.air.as_ref()
    }

    fn is_air(&self) -> bool {
        self.air().is_some()
    }

    fn samplers(&self) -> Option<&SuppliedSamplers> {
        self.record.as_ref()?.samplers.as_ref()
    }

    /// The shader to draw with under `link`.
    fn handle_in(&self, link: &Link) -> vk::ShaderEXT {
        match link.variants.iter().find(|variant| variant.stage == self.stage) {
            Some(variant) => variant.shader.handle(),
            None => self.handle,
        }
    }
}

/// Binds the code that fits the combination `bound`, just after the application has bound its `changed` stages.
/// Returns the layout of the sampler set that the code needs, if it needs one.
pub fn bind_linked(
    context: &Context,
    table: &ShaderObjects,
    commands: Valid<vk::CommandBuffer>,
    bound: BoundShaders,
    changed: Stages,
) -> Option<Arc<ExtendedLayout>> {
    let mut shaders = Vec::new();
    let mut stages = Stages::empty();
    for (stage, handle) in bound.iter() {
        shaders.push(BoundShader { stage, handle, record: table.shaders.get(handle) });
        stages |= stage;
    }
    let can_draw = stages.intersects(Stages::VERTEX | Stages::MESH_EXT);
    if !can_draw || !shaders.iter().any(BoundShader::is_air) {
        return None;
    }

    let device = &context.device;
    let bind_shaders = device.dispatch.cmd_bind_shaders?;
    // SAFETY: each shader below is null, the one that the application bound to this stage, or a variant of that.
    let bind = |stage, shader| unsafe { bind_shaders(*commands, 1, &stage, &shader) };
    let air_shaders = shaders.iter().filter(|shader| shader.is_air());

    let slot = table.link_slot(bound);
    match slot.get_or_try_init(|| link(context, &shaders)) {
        Ok(link) => {
            for shader in air_shaders {
                bind(shader.stage, shader.handle_in(link));
            }
            link.extended_layout.clone()
        }
        Err(failure) => {
            // The variants of an earlier combination may still be bound.
            for shader in air_shaders {
                bind(shader.stage, shader.handle);
            }
            // A bind has no result code. With no fragment shader, a draw is at least harmless.
            bind(Stages::FRAGMENT, vk::ShaderEXT::null());
            // An application that binds stage by stage passes through pairs that it never draws with.
            let level = if changed.contains(stages) { Level::Error } else { Level::Warn };
            report_failure(device, level, failure);

            let mut still_bound = shaders.iter().filter(|shader| shader.stage != Stages::FRAGMENT);
            still_bound.find_map(|shader| shader.record.as_ref()?.extended_layout.clone())
        }
    }
}

fn report_failure(device: &Device, level: Level, failure: Failure) {
    let cause = match failure {
        Failure::Refused { error, .. } => error.to_string(),
        Failure::Code(code) => code.to_string(),
    };
    let message = format!("the shader objects now bound do not link, so draws have no fragment shader: {cause}");
    device.reporter.send(level, vk::ShaderModule::null(), message);
}

fn link(context: &Context, shaders: &[BoundShader]) -> Result<Link, Failure> {
    let device = &context.device;
    // Shaders that are bound together have the same set layouts, so any record's will do.
    let Some(first) = shaders.iter().find_map(|shader| shader.record.as_ref()) else { return Ok(Link::default()) };

    let mut options = LinkOptions { set_count: first.layout.set_count(), ..Default::default() };
    let mut inputs = Vec::new();
    for shader in shaders {
        match shader.record.as_deref() {
            Some(ShaderObject { air: Some(air), layout, .. }) => {
                inputs.push(shader::link_input(&air.stage, air.create_info.flags, layout));
            }
            _ => options.spirv_stages |= shader.stage,
        }
    }
    let program = Program::link(&mut Translator::new(context, OnMiss::Translate), &mut inputs, options)?;

    // The sampler set has to be among every shader's set layouts, and only AIR can be created again.
    let mut spirv_shaders = shaders.iter().filter(|shader| !shader.is_air());
    if spirv_shaders.any(|shader| shader.samplers() != program.samplers.as_ref()) {
        program.forbid_supplied_samplers("beside a SPIR-V shader object that it was not linked with")?;
    }

    let mut variants = Vec::new();
    for record in shaders.iter().filter_map(|shader| shader.record.as_deref()) {
        variants.extend(create_variant(device, record, &program)?);
    }
    Ok(Link { variants, extended_layout: program.extend_layout(device, &first.layout)? })
}

/// `None` if the shader is SPIR-V, or is already what `program` needs.
fn create_variant(device: &Device, record: &ShaderObject, program: &Program) -> Result<Option<Variant>, Failure> {
    let Some(air) = &record.air else { return Ok(None) };
    let stage = air.create_info.stage;
    let own_code = &air.translation.shader.spirv;
    let has_same_code = program.stage(stage).is_some_and(|linked| linked.translation.shader.spirv == *own_code);
    if has_same_code && record.samplers == program.samplers {
        return Ok(None);
    }

    let arena = Bump::new();
    let info = shader::rewrite(device, &air.create_info, &record.layout, program, &arena)?;
    let handles = shader::create_below(device, &[info], None)?;
    // SAFETY: the shader has just been created with no allocator, and the application never sees it.
    let shader = unsafe { Owned::from_raw(&device.dispatch, handles[0], None) };
    Ok(Some(Variant { stage, shader }))
}
