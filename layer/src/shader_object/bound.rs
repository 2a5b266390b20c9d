//! Links the graphics shader objects that are bound together, and binds other code in their place where needed.

use super::{ShaderObject, create, member, rewrite};
use crate::device::Device;
use crate::failure::Failure;
use crate::owned::Owned;
use crate::program::Program;
use crate::samplers::Supply;
use crate::translator::Translator;
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use bumpalo::Bump;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use std::ptr::null;
use std::sync::Arc;

const STAGES: [Stages; 7] = [
    Stages::VERTEX,
    Stages::TESSELLATION_CONTROL,
    Stages::TESSELLATION_EVALUATION,
    Stages::GEOMETRY,
    Stages::TASK_EXT,
    Stages::MESH_EXT,
    Stages::FRAGMENT,
];

/// The application's handle for each of [`STAGES`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Bound([vk::ShaderEXT; STAGES.len()]);

struct Link {
    /// For the stages whose own code does not fit.
    variants: Vec<(Stages, Owned<vk::ShaderEXT>)>,
    supply: Option<Arc<Supply>>,
}

/// Each combination is linked once, and lasts until one of its shaders is destroyed.
#[derive(Default)]
pub struct Links(DashMap<Bound, Arc<OnceCell<Link>>>);

impl Links {
    /// The links are returned, so that their shaders are destroyed with no lock held.
    pub(super) fn remove_all_with(&self, shader: vk::ShaderEXT) -> impl Sized + use<> {
        let mut removed = Vec::new();
        self.0.retain(|bound, link| {
            let goes = !shader.is_null() && bound.0.contains(&shader);
            removed.extend(goes.then(|| link.clone()));
            !goes
        });
        removed
    }
}

struct Present {
    stage: Stages,
    handle: vk::ShaderEXT,
    record: Option<Arc<ShaderObject>>,
}

impl Present {
    fn is_air(&self) -> bool {
        self.record.as_ref().is_some_and(|record| record.air.is_some())
    }
}

impl Bound {
    pub fn set(&mut self, stage: Stages, shader: vk::ShaderEXT) {
        if let Some(at) = STAGES.iter().position(|&known| known == stage) {
            self.0[at] = shader;
        }
    }

    /// To be called after the application has bound the `changed` stages. Returns what the shaders need.
    ///
    /// # Safety
    /// `commands` is being recorded, and the shaders are bound in it.
    pub unsafe fn link_and_bind(
        &self,
        device: &Device,
        commands: vk::CommandBuffer,
        changed: Stages,
    ) -> Option<Arc<Supply>> {
        let present: Vec<_> = (STAGES.into_iter().zip(self.0))
            .filter(|(_, handle)| !handle.is_null())
            .map(|(stage, handle)| Present { stage, handle, record: device.objects.shaders.get(handle) })
            .collect();
        let stages = present.iter().fold(Stages::empty(), |stages, shader| stages | shader.stage);
        if !stages.intersects(Stages::VERTEX | Stages::MESH_EXT) || !present.iter().any(Present::is_air) {
            return None;
        }
        let bind_shaders = device.driver.bind_shaders?;
        // SAFETY: the caller's promise, and the shader is of this stage.
        let bind = |stage, shader| unsafe { bind_shaders(commands, 1, &stage, &shader) };
        let cell = device.objects.links.0.entry(*self).or_default().clone();
        let link = cell.get_or_try_init(|| link(device, &present));
        for shader in present.iter().filter(|shader| shader.is_air()) {
            let variant = link.iter().flat_map(|link| &link.variants).find(|(stage, _)| *stage == shader.stage);
            bind(shader.stage, variant.map_or(shader.handle, |(_, variant)| variant.handle()));
        }
        let failure = match link {
            Ok(link) => return link.supply.clone(),
            Err(failure) => failure,
        };
        // A bind has no result code. With no fragment shader, a draw is at least harmless.
        bind(Stages::FRAGMENT, vk::ShaderEXT::null());
        // An application that binds stage by stage passes through pairs that it never draws with.
        let level = if changed.contains(stages) { log::Level::Error } else { log::Level::Warn };
        let why = match failure {
            Failure::Refused(error, _) => error.to_string(),
            Failure::Code(code) => code.to_string(),
        };
        let message = format!("the shader objects now bound do not link, so draws have no fragment shader: {why}");
        device.reporter.send(level, vk::ShaderModule::null(), message);
        present
            .iter()
            .filter(|shader| shader.stage != Stages::FRAGMENT)
            .find_map(|it| it.record.as_ref()?.supply.clone())
    }
}

fn link(device: &Device, present: &[Present]) -> Result<Link, Failure> {
    let records = || present.iter().filter_map(|shader| shader.record.as_deref());
    let airs = || records().filter_map(|record| Some((record, record.air.as_ref()?)));
    let Some(base) = records().next().map(|record| &record.layout) else {
        return Ok(Link { variants: Vec::new(), supply: None });
    };
    let mut members: Vec<_> = airs().map(|(record, air)| member(&air.request, &air.info, &record.layout)).collect();
    let spirv = || present.iter().filter(|shader| !shader.is_air());
    let spirv_stages = spirv().fold(Stages::empty(), |stages, shader| stages | shader.stage);
    let program = Program::link(&mut Translator::new(device), &mut members, spirv_stages, base.sets.len() as u32)?;
    // All bound shaders must have the same set layouts, and only AIR can be created again.
    if spirv().any(|shader| shader.record.as_ref().and_then(|it| it.placement.as_ref()) != program.placement.as_ref()) {
        program.forbid_supplied_samplers("beside a SPIR-V shader object that it was not linked with")?;
    }

    let (arena, mut variants) = (Bump::new(), Vec::new());
    for (record, air) in airs() {
        let has_same_code = program.stage(air.info.stage).is_some_and(|stage| stage.shader.spirv == air.shader.spirv);
        if !has_same_code || record.placement != program.placement {
            // SAFETY: the record keeps alive all that its create-info names; the new shader is ours.
            let variant = unsafe {
                let info = rewrite(device, air.info, &record.layout, &program, &arena)?;
                Owned::adopt(&device.driver, create(device, &[info], null())?[0], null())
            };
            variants.push((air.info.stage, variant));
        }
    }
    let supply = program.placement.as_ref().map(|placement| Supply::new(device, base, placement)).transpose()?;
    Ok(Link { variants, supply })
}
