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
use smallvec::SmallVec;
use std::sync::Arc;

/// A bound shader, with its record looked up.
struct BoundShader {
    stage: Stages,
    record: Option<Arc<ShaderObject>>,
}

impl BoundShader {
    fn air(&self) -> Option<&AirShader> {
        self.record.as_ref()?.air.as_ref()
    }

    fn is_air(&self) -> bool {
        self.air().is_some()
    }

    fn extended_layout(&self) -> Option<Arc<ExtendedLayout>> {
        self.record.as_ref()?.extended_layout.clone()
    }

    fn samplers(&self) -> Option<&SuppliedSamplers> {
        self.record.as_ref()?.samplers.as_ref()
    }
}

/// The graphics shaders of a command buffer.
#[derive(Default)]
pub struct GraphicsShaders {
    /// What the application has bound.
    asked: BoundShaders,
    /// What the driver has: variants for some, and no fragment shader after a link that failed.
    below: BoundShaders,
    has_met_air: bool,
}

/// What to draw with in place of a combination of the application's.
struct Choice {
    shaders: BoundShaders,
    /// The layout of the sampler set that the shaders need, if they need one.
    extended_layout: Option<Arc<ExtendedLayout>>,
}

impl GraphicsShaders {
    /// Notes a bind that has gone down.
    pub fn set(&mut self, stage: Stages, shader: vk::ShaderEXT) {
        self.asked.set(stage, shader);
        self.below.set(stage, shader);
    }

    /// Notes that a graphics pipeline has replaced every shader.
    #[inline]
    pub fn unbind_all(&mut self) {
        self.asked = BoundShaders::default();
        self.below = BoundShaders::default();
    }

    /// Whether a Metal function has ever been among the shaders.
    pub fn has_met_air(&self) -> bool {
        self.has_met_air
    }

    /// Binds the code that fits the combination, just after the application has bound its `changed` stages.
    /// Returns the layout of the sampler set that the code needs, if it needs one.
    pub fn bind_linked(
        &mut self,
        context: &Context,
        table: &ShaderObjects,
        commands: Valid<vk::CommandBuffer>,
        changed: Stages,
    ) -> Option<Arc<ExtendedLayout>> {
        let bind_shaders = context.device.dispatch.cmd_bind_shaders?;
        let choice = self.choose(context, table, changed);
        for (stage, shader) in choice.shaders.changes_from(&self.below) {
            // SAFETY: the shader is null, the one that the application bound to this stage, or a variant of that.
            unsafe { bind_shaders(*commands, 1, &stage, &shader) };
        }
        self.below = choice.shaders;
        choice.extended_layout
    }

    fn choose(&mut self, context: &Context, table: &ShaderObjects, changed: Stages) -> Choice {
        let mut bound = SmallVec::<[_; 2]>::new();
        let mut stages = Stages::empty();
        for (stage, handle) in self.asked.iter() {
            bound.push(BoundShader { stage, record: table.shaders.get(handle) });
            stages |= stage;
        }
        let has_air = bound.iter().any(BoundShader::is_air);
        self.has_met_air |= has_air;

        let mut shaders = self.asked;
        // The first stage may still be to come, or may have been bound before tracking started.
        if !has_air || !stages.intersects(Stages::VERTEX | Stages::MESH_EXT) {
            return Choice { shaders, extended_layout: bound.iter().find_map(BoundShader::extended_layout) };
        }
        match table.link_slot(self.asked).get_or_try_init(|| link(context, &bound)) {
            Ok(link) => {
                for variant in &link.variants {
                    shaders.set(variant.stage, variant.shader.handle());
                }
                Choice { shaders, extended_layout: link.extended_layout.clone() }
            }
            Err(failure) => {
                // An application that binds stage by stage passes through pairs that it never draws with.
                let level = if changed.contains(stages) { Level::Error } else { Level::Warn };
                report_failure(&context.device, level, failure);
                // A bind has no result code. With no fragment shader, a draw is at least harmless.
                shaders.set(Stages::FRAGMENT, vk::ShaderEXT::null());
                bound.retain(|shader| shader.stage != Stages::FRAGMENT);
                Choice { shaders, extended_layout: bound.iter().find_map(BoundShader::extended_layout) }
            }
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
    let shader = unsafe { Owned::from_raw(&device.dispatch, handles[0]) };
    Ok(Some(Variant { stage, shader }))
}
