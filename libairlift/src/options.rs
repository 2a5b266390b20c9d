//! `AirliftOptions` go in, and the translator's [`Options`] for one function come out.

use crate::failure::Failure;
use crate::input;
use crate::library::Library;
use crate::shader::Shader;
use airlift::contract::CONVENTION;
use airlift::layout::{Convention, Layout, LayoutBinding};
use airlift::{Constants, Feature, Function, LinkedFunction, Options, Origin, Producer, Stage, Target, limits};
use airlift_vulkan::{descriptor_types, specialization, stages};
use ash::vk;
use std::ffi::c_char;
use std::mem;

const FLIP_Y: u32 = 1 << 0;
const NO_FLIP_Y: u32 = 1 << 1;
const MULTISAMPLED: u32 = 1 << 2;
const SPIRV_PRODUCER: u32 = 1 << 3;
const KNOWN_FLAGS: u32 = FLIP_Y | NO_FLIP_Y | MULTISAMPLED | SPIRV_PRODUCER;

/// `AirliftOptions`. Only C makes one, so its pointers are as the header requires.
#[repr(C)]
pub struct Given<'a> {
    size: usize,
    flags: u32,
    stage: vk::ShaderStageFlags,
    constants: Option<&'a Specialization<'a>>,
    target_json: *const c_char,
    vulkan_version: u32,
    subgroup_size: u32,
    missing_features: *const *const c_char,
    producer: Option<&'a Shader>,
    consumer: Option<&'a Shader>,
    set_count: u32,
    push_constant_range_count: u32,
    sets: *const vk::DescriptorSetLayoutCreateInfo<'a>,
    push_constant_ranges: *const vk::PushConstantRange,
    link_count: usize,
    links: *const Link<'a>,
}

/// `AirliftLink`, of which the same holds.
#[repr(C)]
struct Link<'a> {
    size: usize,
    library: Option<&'a Library>,
    name: *const c_char,
    specialized_name: *const c_char,
    constants: Option<&'a Specialization<'a>>,
}

/// A valid `VkSpecializationInfo`.
#[repr(transparent)]
struct Specialization<'a>(vk::SpecializationInfo<'a>);

/// # Safety
/// `given` is null, or as the header requires.
pub unsafe fn read(given: *const Given, library: &Library, function: Function) -> Result<Options, Failure> {
    // SAFETY: zero is a value of each member, and its default.
    let defaults: Given = unsafe { mem::zeroed() };
    // SAFETY: the caller's promise.
    let given = if given.is_null() { &defaults } else { unsafe { input::sized(given, "AirliftOptions") }? };
    given.check_flags()?;

    let mut options = Options::default();
    options.target = given.target()?;
    options.stage = given.stage()?;
    options.layout = given.layout(function)?;
    options.linked_functions = given.links(library)?;
    options.producer = given.producer()?;
    options.multisampled = given.has(MULTISAMPLED);
    if let Some(consumer) = given.consumer {
        options.interpolations = partner(consumer, "consumer", &[Stage::Fragment])?.interpolations.clone();
    }

    let envelope = library.source.envelope();
    options.constants = envelope.constants.clone();
    // Without a layout there is nothing to count off, and the default bindings are of more use than a refusal.
    if envelope.origin == Origin::MoltenVk && options.layout.is_complete() {
        options.constants.set_u32(CONVENTION, Convention::MoltenVk.number());
    }
    if let Some(constants) = given.constants {
        constants.add_to(&mut options.constants)?;
    }
    let flips_by_default = options.constants.convention()?.flips_y();
    options.flip_y = given.has(FLIP_Y) || flips_by_default && !given.has(NO_FLIP_Y);
    Ok(options)
}

impl Given<'_> {
    fn has(&self, flags: u32) -> bool {
        self.flags & flags == flags
    }

    fn check_flags(&self) -> Result<(), Failure> {
        let unknown = self.flags & !KNOWN_FLAGS;
        if unknown != 0 {
            return Err(Failure::invalid(format!("libairlift {} has no flags {unknown:#x}", airlift::VERSION)));
        }
        if self.has(FLIP_Y | NO_FLIP_Y) {
            return Err(Failure::invalid("flags has both AIRLIFT_OPTION_FLIP_Y and AIRLIFT_OPTION_NO_FLIP_Y"));
        }
        Ok(())
    }

    fn stage(&self) -> Result<Option<Stage>, Failure> {
        match stages::from_vulkan(self.stage) {
            None if !self.stage.is_empty() => {
                Err(Failure::invalid(format!("stage is {:?}; give one that Metal has, or 0", self.stage)))
            }
            stage => Ok(stage),
        }
    }

    fn target(&self) -> Result<Target, Failure> {
        let mut target = Target::default();
        if !self.target_json.is_null() {
            // SAFETY: the header requires a string.
            let json = unsafe { input::string(self.target_json, "target_json") }?;
            target = serde_json::from_str(json).map_err(|error| {
                Failure::invalid(format!("target_json is not one of the targets of `airlift doctor --json`: {error}"))
            })?;
        }
        if self.vulkan_version != 0 {
            target.vulkan_minor = vk::api_version_minor(self.vulkan_version);
            if vk::api_version_major(self.vulkan_version) != 1 || target.vulkan_minor == 0 {
                return Err(Failure::invalid("vulkan_version must be VK_API_VERSION_1_1 or later"));
            }
        }
        if self.subgroup_size != 0 {
            target.subgroup_size = self.subgroup_size;
        }
        for name in self.missing_features()? {
            let Some(&feature) = Feature::ALL.iter().find(|feature| feature.name() == name) else {
                return Err(Failure::invalid(format!("missing_features has {name:?}, which Airlift never uses")));
            };
            target.features.remove(feature);
        }
        Ok(target)
    }

    fn missing_features(&self) -> Result<Vec<&str>, Failure> {
        let mut names = Vec::new();
        // SAFETY: the header requires null, or a list of strings that ends with null.
        unsafe {
            let mut next = self.missing_features;
            while !next.is_null() && !next.read().is_null() {
                names.push(input::string(next.read(), "a name in missing_features")?);
                next = next.add(1);
            }
        }
        Ok(names)
    }

    fn producer(&self) -> Result<Producer, Failure> {
        match (self.producer, self.has(SPIRV_PRODUCER)) {
            (None, false) => Ok(Producer::Unknown),
            (None, true) => Ok(Producer::Spirv),
            (Some(shader), false) => {
                let stages = [Stage::Vertex, Stage::TessellationEvaluation, Stage::Mesh];
                Ok(Producer::Air(partner(shader, "producer", &stages)?.varyings.clone()))
            }
            (Some(_), true) => Err(Failure::invalid("there is both a producer and AIRLIFT_OPTION_SPIRV_PRODUCER")),
        }
    }

    /// The pipeline layout as the stage sees it.
    fn layout(&self, function: Function) -> Result<Layout, Failure> {
        if self.set_count == 0 && self.push_constant_range_count == 0 {
            return Ok(Layout::default());
        }
        let stage = if self.stage.is_empty() { stages::of(function) } else { self.stage };
        // SAFETY: the header requires this many.
        let sets = unsafe { input::array(self.sets, self.set_count as usize, "sets") }?;
        let mut bindings = Vec::new();
        for (set, index) in sets.iter().zip(0..) {
            // SAFETY: Vulkan requires this many.
            for given in unsafe { input::array(set.p_bindings, set.binding_count as usize, "pBindings") }? {
                let descriptor = descriptor_types::from_vulkan(given.descriptor_type);
                let mut binding = LayoutBinding::new(index, given.binding, descriptor, given.descriptor_count);
                binding.visible = given.stage_flags.contains(stage);
                bindings.push(binding);
            }
        }
        let range_count = self.push_constant_range_count as usize;
        // SAFETY: the header requires this many.
        let ranges = unsafe { input::array(self.push_constant_ranges, range_count, "push_constant_ranges") }?;
        // Vulkan gives a stage at most one range.
        let range = ranges.iter().find(|range| range.stage_flags.contains(stage));
        Ok(Layout::new(bindings, range.map(|range| range.offset..range.offset.saturating_add(range.size))))
    }

    fn links(&self, own: &Library) -> Result<Vec<LinkedFunction>, Failure> {
        limits::LINKED_FUNCTIONS.check(self.link_count)?;
        if self.link_count > 0 && self.links.is_null() {
            return Err(Failure::null("links"));
        }
        let mut next = self.links;
        LinkedFunction::collect((0..self.link_count).map(|_| {
            // SAFETY: the header requires this many, and each ends where its size says.
            let link = unsafe { input::sized(next, "AirliftLink") }?;
            next = next.wrapping_byte_add(link.size);
            link.read(own)
        }))
    }
}

impl Link<'_> {
    fn read(&self, own: &Library) -> Result<LinkedFunction, Failure> {
        // SAFETY: the header requires a string.
        let name = unsafe { input::string(self.name, "the name of a link") }?;
        let mut function = self.library.unwrap_or(own).source.function(name)?.to_linked()?;
        if !self.specialized_name.is_null() {
            // SAFETY: the header requires a string.
            function.name = unsafe { input::string(self.specialized_name, "specialized_name") }?.into();
        }
        if let Some(constants) = self.constants {
            constants.add_to(function.constants.insert(Constants::default()))?;
        }
        Ok(function)
    }
}

impl Specialization<'_> {
    fn add_to(&self, constants: &mut Constants) -> Result<(), Failure> {
        let Self(info) = self;
        // SAFETY: Vulkan requires this many.
        let entries = unsafe { input::array(info.p_map_entries, info.map_entry_count as usize, "pMapEntries") }?;
        // SAFETY: Vulkan requires this many.
        let data = unsafe { input::array(info.p_data.cast::<u8>(), info.data_size, "pData") }?;
        Ok(specialization::add_constants(constants, entries, data)?)
    }
}

/// The reflection of a shader that plays `role`, which takes one of `stages`.
fn partner<'a>(shader: &'a Shader, role: &str, stages: &[Stage]) -> Result<&'a airlift::Reflection, Failure> {
    let reflection = &shader.source.reflection;
    if !stages.contains(&reflection.stage) {
        return Err(Failure::invalid(format!("the {role} {:?} is a {} function", reflection.name, reflection.stage)));
    }
    Ok(reflection)
}
