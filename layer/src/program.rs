//! The Metal functions that run together, translated and fitted to their layout. Every route comes through here.

use crate::cache::Translation;
use crate::chain::{Editor, UnknownNode};
use crate::device::Device;
use crate::failure::Failure;
use crate::layout::Layout;
use crate::owned::Owned;
use crate::request::Request;
use crate::samplers::{Contents, Placement, Sampler, SamplerSet};
use crate::translator::Translator;
use airlift::{Descriptor, Feature, Producer};
use ash::prelude::VkResult;
use ash::vk::{self, ShaderStageFlags as Stages};
use bumpalo::Bump;
use log::Level;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::Arc;

/// A function and the layout that it was given. With descriptor heaps there is no layout.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub request: &'a Request,
    pub layout: Option<&'a Layout>,
}

pub struct Program<'a> {
    pub stages: SmallVec<[Translated<'a>; 2]>,
    /// The samplers that the layer supplies, if any.
    pub placement: Option<Placement>,
}

pub struct Translated<'a> {
    pub request: &'a Request,
    pub shader: Arc<Translation>,
    /// For each supplied sampler: its binding under the contract, and its set and binding now.
    moves: Vec<(u32, (u32, u32))>,
}

impl<'a> Program<'a> {
    /// `spirv_stages` are the other stages that run with `members`, and `set_count` is that of the whole layout.
    pub fn link(
        translator: &mut Translator,
        members: &mut [Member<'a>],
        spirv_stages: Stages,
        set_count: u32,
    ) -> Result<Self, Failure> {
        let device = translator.device;
        members.sort_by_key(|member| (member.request.stage == Stages::FRAGMENT, member.request.stage));
        let mut program = Self { stages: SmallVec::new(), placement: None };
        let mut supplied = Contents::new();
        for &mut Member { request, layout } in members {
            let producer = program.producer_for(request.stage, spirv_stages);
            let mut shader = translator.translate(request, translator.options(request, producer))?;
            // Only framebuffer fetch depends on the samples, so other functions keep one entry in the cache.
            if translator.multisampled && fetches(&shader) {
                let mut options = translator.options(request, program.producer_for(request.stage, spirv_stages));
                options.multisampled = true;
                shader = translator.translate(request, options)?;
            }
            let mut stage = Translated { request, shader, moves: Vec::new() };
            if let Some(layout) = layout {
                stage.fit(device, layout, set_count, &mut supplied).map_err(|problem| request.mismatch(problem))?;
            }
            program.stages.push(stage);
        }
        if !supplied.is_empty() {
            program.placement = Some(Placement { samplers: SamplerSet::get(device, &supplied)?, index: set_count });
        }
        Ok(program)
    }

    fn producer_for(&self, stage: Stages, spirv_stages: Stages) -> Producer {
        let feeders = Stages::VERTEX | Stages::TESSELLATION_EVALUATION | Stages::GEOMETRY | Stages::MESH_EXT;
        match self.stage(Stages::VERTEX).or(self.stage(Stages::MESH_EXT)) {
            _ if stage != Stages::FRAGMENT => Producer::Unknown,
            _ if spirv_stages.intersects(feeders) => Producer::Spirv,
            Some(feeder) => Producer::Air(feeder.shader.reflection.varyings.clone()),
            None => Producer::Unknown,
        }
    }

    pub fn stage(&self, stage: Stages) -> Option<&Translated<'a>> {
        self.stages.iter().find(|translated| translated.request.stage == stage)
    }

    /// Refuses the program if it needs supplied samplers, which `obstacle` rules out.
    pub fn forbid_supplied_samplers(&self, obstacle: &str) -> Result<(), Failure> {
        let needy = self.stages.iter().find_map(|stage| Some((stage, stage.moves.first()?.0)));
        needy.map_or(Ok(()), |(stage, binding)| {
            Err(stage.request.mismatch(cannot_supply(
                stage.shader.reflection.stage.descriptor_set(),
                binding,
                obstacle,
            )))
        })
    }

    /// Passes the translator's warnings on. `ordered` is false if colour attachments are known not to be read in
    /// rasterization order.
    pub fn warn(&self, device: &Device, ordered: impl Fn() -> bool) {
        for Translated { request, shader, .. } in &self.stages {
            let warn = |what: &str| {
                device.reporter.send(Level::Warn, request.handle, format_args!("function {:?}: {what}", request.name));
            };
            shader.reflection.warnings.iter().for_each(|warning| warn(warning));
            let unreadable = &device.abilities.unreadable_formats;
            if shader.reflection.features.contains(Feature::ReadWithoutFormat) && !unreadable.is_empty() {
                warn(&format!(
                    "it reads a read_write texture, and the device lacks {} for {unreadable:?}; \
                     bind a texture of another format, or use a device that has the feature",
                    Feature::ReadWithoutFormat
                ));
            }
            if fetches(shader) && !ordered() {
                warn(
                    "it reads the framebuffer without the rasterization-order flags of \
                     VK_EXT_rasterization_order_attachment_access; set them, or place a barrier between overlapping draws",
                );
            }
        }
    }
}

fn fetches(shader: &Translation) -> bool {
    shader.reflection.bindings.iter().any(|used| used.descriptor == Descriptor::InputAttachment)
}

fn cannot_supply(set: u32, binding: u32, obstacle: &str) -> String {
    format!(
        "it has a constexpr sampler, which Airlift cannot supply {obstacle}; \
         bind the sampler that reflection describes at set {set}, binding {binding}"
    )
}

impl Translated<'_> {
    /// Checks `layout`, and moves the `constexpr` samplers that it lacks to the end of `supplied`, in set `index`.
    fn fit(&mut self, device: &Device, layout: &Layout, index: u32, supplied: &mut Contents) -> Result<(), String> {
        let stage = self.request.stage;
        for used in &self.shader.reflection.bindings {
            let Some(state) = used.sampler.as_ref().filter(|_| layout.slot(used).is_none()) else {
                layout.check_binding(used, stage)?;
                continue;
            };
            let in_buffers = vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT;
            if layout.sets.iter().flatten().any(|set| set.flags.contains(in_buffers)) {
                return Err(cannot_supply(used.set, used.binding, "beside descriptor buffers"));
            }
            if index >= device.abilities.limits.max_bound_descriptor_sets {
                return Err(cannot_supply(
                    used.set,
                    used.binding,
                    "when the layout has all the sets that the device allows",
                ));
            }
            self.moves.push((used.binding, (index, supplied.len() as u32)));
            supplied.push((stage, Sampler::new(device, state)));
        }
        layout.check_push_constants(self.shader.reflection.push_constant_size, stage)
    }

    pub fn entry_point(&self, arena: &Bump) -> *const c_char {
        // It came from a C string, so it has no NUL of its own.
        let name = self.request.name.as_bytes();
        arena.alloc_slice_fill_with(name.len() + 1, |at| name.get(at).copied().unwrap_or(0)).as_ptr().cast()
    }

    pub fn module(&self, device: &Device) -> VkResult<Arc<Owned<vk::ShaderModule>>> {
        let create = || {
            // SAFETY: the translator's output is valid SPIR-V.
            unsafe { Owned::create(&device.driver, &vk::ShaderModuleCreateInfo::default().code(&self.spirv())) }
                .map(Arc::new)
        };
        if self.moves.is_empty() { self.shader.module.get_or_try_init(create).cloned() } else { create() }
    }

    pub fn spirv(&self) -> Cow<'_, [u32]> {
        if self.moves.is_empty() {
            return Cow::Borrowed(&self.shader.spirv);
        }
        let moved = |binding| self.moves.iter().find(|(from, _)| *from == binding).map(|(_, to)| *to);
        Cow::Owned(self.shader.with_bindings(|set, binding| moved(binding).unwrap_or((set, binding))))
    }

    /// If the code depends on the subgroup size: overrides the application's wishes for it in `chain`, and says
    /// whether to require full subgroups.
    pub fn pin_subgroups(&self, device: &Device, chain: &mut Editor) -> Result<Option<bool>, UnknownNode> {
        if self.shader.reflection.subgroup_size.is_none() {
            return Ok(None);
        }
        chain.remove::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>()?;
        if let Some(size) = device.abilities.required_subgroup_size(self.request.stage) {
            chain.prepend_as(
                vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size),
            );
        }
        Ok(Some(self.shader.reflection.full_subgroups && device.abilities.enabled.full_subgroups))
    }
}
