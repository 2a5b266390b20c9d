//! Graphics pipelines, whole or linked from libraries.

use super::batch::{self, Info};
use super::recipe::{self, Recipe};
use super::view::{SHADER_PARTS, View, without_ignored};
use super::{Rewrite, refused};
use crate::chain::Editor;
use crate::device::Device;
use crate::driver::Allocator;
use crate::failure::Failure;
use crate::ffi;
use crate::layout::PipelineLayout;
use crate::owned::Owned;
use crate::program::{Member, Program};
use crate::request::Request;
use crate::translator::Translator;
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};
use bumpalo::Bump;
use std::ptr::null;
use std::sync::Arc;

pub unsafe extern "system" fn create_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: Allocator,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let create = state.driver.create_graphics_pipelines;
            let batch = ffi::array(infos, count);
            if !batch.iter().any(|info| View::of(info).involves_air(state)) {
                return create(device, cache, count, infos, allocator, pipelines).result();
            }
            let create = |info: &vk::GraphicsPipelineCreateInfo| {
                batch::created(|out| create(device, cache, 1, info, allocator, out))
            };
            batch::one_by_one(state, batch, pipelines, |info, translator| {
                if !View::of(info).involves_air(state) {
                    return create(info);
                }
                let plan = Plan::new(state, info)?;
                if info.create_flags().contains(vk::PipelineCreateFlags::LIBRARY_KHR) {
                    let recipe = Recipe::new(state, plan)?;
                    let pipeline = recipe::with_placeholder(create)?;
                    state.objects.libraries.insert(pipeline, recipe);
                    return Ok(pipeline);
                }
                let arena = Bump::new();
                let mut rewrite = Rewrite::new(state, &arena);
                let info = rewrite.graphics(&plan, cache, translator)?;
                Ok(rewrite.finish(create(&info)?))
            })
        })
    }
}

/// A create-info, with the records of all that it refers to.
pub(super) struct Plan<'a> {
    pub info: vk::GraphicsPipelineCreateInfo<'a>,
    pub requests: Vec<Request>,
    layout: Option<Arc<PipelineLayout>>,
    /// Those with a recipe have not been built yet.
    libraries: Vec<(vk::Pipeline, Option<Arc<Recipe>>)>,
}

impl<'a> Plan<'a> {
    /// # Safety
    /// `info` is valid for as long as the plan holds it.
    pub unsafe fn new(device: &Device, info: &vk::GraphicsPipelineCreateInfo<'a>) -> Result<Self, Failure> {
        // SAFETY: the caller's promise.
        unsafe {
            let view = View::of(info);
            refused::refuse_air(device, view.group_stages(), "a shader group")?;
            let requests = view.stages.iter().filter_map(|stage| Request::of(device, stage).transpose());
            Ok(Self {
                info: *info,
                requests: requests.collect::<Result<_, _>>()?,
                layout: device.objects.pipeline_layouts.get(info.layout),
                libraries: view
                    .libraries
                    .iter()
                    .map(|&handle| (handle, device.objects.libraries.get(handle)))
                    .collect(),
            })
        }
    }

    /// The same plan over a lasting copy of its create-info.
    pub fn with_info(self, info: vk::GraphicsPipelineCreateInfo<'static>) -> Plan<'static> {
        Plan { info, requests: self.requests, layout: self.layout, libraries: self.libraries }
    }

    fn view(&self) -> View<'_> {
        // SAFETY: the promise made to `new`.
        unsafe { View::of(&self.info) }
    }

    /// This plan, and those of the libraries within it that have not been built.
    fn family(&self) -> Vec<&Plan<'a>> {
        let recipes = self.libraries.iter().filter_map(|(_, recipe)| recipe.as_ref());
        [self].into_iter().chain(recipes.flat_map(|recipe| recipe.plan.family())).collect()
    }

    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let layout = self.layout.as_ref().map(|record| &*record.layout);
        self.requests.iter().map(move |request| Member { request, layout })
    }

    fn is_multisampled(&self) -> bool {
        // SAFETY: the promise made to `new`; pointers that Vulkan ignores are null in the copy.
        let state = unsafe { without_ignored(&self.info).p_multisample_state.as_ref() };
        state.is_some_and(|state| state.rasterization_samples.as_raw() > 1)
    }

    /// Whether this plan has the colour blend state, and that does not ask for rasterization order.
    fn is_unordered(&self) -> bool {
        let ordered = vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT;
        // SAFETY: the promise made to `new`; pointers that Vulkan ignores are null in the copy.
        let blend = unsafe { without_ignored(&self.info).p_color_blend_state.as_ref() };
        blend.is_some_and(|blend| !blend.flags.contains(ordered))
    }
}

impl<'a> Rewrite<'a> {
    /// Translates all the stages of a complete pipeline together, and builds the libraries that waited for that.
    pub(super) fn graphics(
        &mut self,
        plan: &Plan<'a>,
        cache: vk::PipelineCache,
        translator: &mut Translator,
    ) -> Result<vk::GraphicsPipelineCreateInfo<'a>, Failure> {
        let family = plan.family();
        let mut members: Vec<_> = family.iter().flat_map(|plan| plan.members()).collect();
        let known_parts = family.iter().fold(Parts::empty(), |parts, plan| parts | plan.view().parts);
        let mut spirv_stages = (family.iter().flat_map(|plan| plan.view().stages))
            .filter(|stage| members.iter().all(|member| member.request.stage != stage.stage))
            .fold(Stages::empty(), |stages, stage| stages | stage.stage);
        if !known_parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
            spirv_stages |= Stages::VERTEX;
        }
        // A link may leave its layout to its libraries.
        let longest = || family.iter().filter_map(|plan| plan.layout.as_deref()).max_by_key(|it| it.layout.sets.len());
        let layout = plan.layout.as_deref().or_else(longest);
        let set_count = layout.map_or(0, |record| record.layout.sets.len() as u32);

        translator.multisampled = family.iter().any(|plan| plan.is_multisampled());
        let program = Program::link(translator, &mut members, spirv_stages, set_count)?;
        let independent = vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT;
        let has_built_libraries = family.iter().flat_map(|plan| &plan.libraries).any(|(_, recipe)| recipe.is_none());
        let has_built_shaders = has_built_libraries && !known_parts.contains(SHADER_PARTS);
        if has_built_shaders && layout.is_some_and(|record| !record.layout.flags.contains(independent)) {
            program.forbid_supplied_samplers(
                "beside a SPIR-V pipeline library unless the layouts have independent sets",
            )?;
        }
        let can_order = self.device.abilities.enabled.rasterization_order;
        program.warn(self.device, || can_order && !family.iter().any(|plan| plan.is_unordered()));
        self.plan(plan, layout, &program, cache)
    }

    fn plan(
        &mut self,
        plan: &Plan<'a>,
        layout: Option<&PipelineLayout>,
        program: &Program,
        cache: vk::PipelineCache,
    ) -> Result<vk::GraphicsPipelineCreateInfo<'a>, Failure> {
        let mut info = plan.info;
        if plan.libraries.iter().any(|(_, recipe)| recipe.is_some()) {
            let mut libraries = Vec::new();
            for (handle, recipe) in &plan.libraries {
                libraries.push(recipe.as_ref().map_or(Ok(*handle), |recipe| self.library(recipe, program, cache))?);
            }
            // SAFETY: the promise made to `Plan::new`.
            let mut chain = unsafe { Editor::new(self.arena, info.p_next) };
            if let Some(linked) = chain.edit_as::<vk::PipelineLibraryCreateInfoKHR>()? {
                linked.p_libraries = self.arena.alloc_slice_copy(&libraries).as_ptr();
            }
            info.p_next = chain.finish();
        }
        // SAFETY: the promise made to `Plan::new`.
        let stages = unsafe { ffi::array(info.p_stages, plan.view().stages.len()) };
        let stages = self.arena.alloc_slice_copy(stages);
        for stage in &mut *stages {
            if let Some(translated) = program.stage(stage.stage) {
                // SAFETY: as above.
                *stage = unsafe { self.stage(stage, translated)? };
            }
        }
        Ok(info.stages(stages).layout(self.layout(layout, program)?))
    }

    fn library(
        &mut self,
        recipe: &Recipe,
        program: &Program,
        cache: vk::PipelineCache,
    ) -> Result<vk::Pipeline, Failure> {
        let info = self.plan(&recipe.plan, recipe.plan.layout.as_deref(), program, cache)?;
        let driver = &self.device.driver;
        // SAFETY: a recipe is a valid create-info that keeps alive what it names; the new library is ours.
        unsafe {
            let library =
                batch::created(|out| (driver.create_graphics_pipelines)(driver.handle, cache, 1, &info, null(), out))?;
            self.kept.libraries.push(Owned::adopt(driver, library, null()));
            Ok(library)
        }
    }
}
