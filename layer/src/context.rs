//! A device together with its [`objects`](crate::objects): all that it takes to turn a Metal function into SPIR-V.
//!
//! Pipelines, shader objects and command buffers build on this and are no part of it, which keeps imports one-way.

use crate::device::Device;
use crate::objects::cache::Cache;
use crate::objects::float_attributes::FloatAttributes;
use crate::objects::layout::Layouts;
use crate::objects::module::Modules;
use crate::objects::sampler_set::SamplerSets;

pub struct Context {
    pub device: Device,
    pub modules: Modules,
    pub layouts: Layouts,
    pub sampler_sets: SamplerSets,
    pub float_attributes: FloatAttributes,
    pub cache: Cache,
}

impl Context {
    pub fn new(device: Device) -> Self {
        Self {
            modules: Modules::default(),
            layouts: Layouts::default(),
            sampler_sets: SamplerSets::default(),
            float_attributes: FloatAttributes::default(),
            cache: Cache::new(device.settings.cache_budget),
            device,
        }
    }
}
