//! The fixed-function state that Metal compiles into a function, and Vulkan does not.
//!
//! Few functions depend on it. So each is first translated without it, and keeps one entry in the cache for all
//! pipelines, unless its reflection shows that it needs some of the state as reserved constants.

use airlift::contract::{
    COLOR_COMPONENT_BITS, COLOR_COUNT, SAMPLE_COUNT, SIGNED_ATTRIBUTES, UNSIGNED_ATTRIBUTES, VIEW_MASK,
};
use airlift::{Cause, Constants, Descriptor, Reflection};
use smallvec::SmallVec;
use std::array;

/// The samples in a pixel. Of what two parts of a pipeline say, the greater holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleCount {
    /// There is no such state, as with shader objects.
    #[default]
    Unstated,
    Fixed(u32),
    Dynamic,
}

/// For each colour attachment, the bits to which integers saturate. They are 0 if there is no need.
pub type ColorBits = [u8; COLOR_COUNT as usize];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct FixedState {
    pub samples: SampleCount,
    /// False if the vertex input is dynamic state.
    pub has_vertex_input: bool,
    /// A bit for each location whose format is `SINT`.
    pub signed_attributes: u32,
    /// The same for `UINT`.
    pub unsigned_attributes: u32,
    pub color_bits: ColorBits,
    /// `None` if there is no such state, as with shader objects.
    pub view_mask: Option<u32>,
}

/// Reserved constants, each as its id and its value.
pub type NeededConstants = SmallVec<[(u32, u32); 2]>;

impl FixedState {
    /// The state of two parts of a pipeline together.
    pub fn merge(self, other: Self) -> Self {
        Self {
            samples: self.samples.max(other.samples),
            has_vertex_input: self.has_vertex_input || other.has_vertex_input,
            signed_attributes: self.signed_attributes | other.signed_attributes,
            unsigned_attributes: self.unsigned_attributes | other.unsigned_attributes,
            color_bits: array::from_fn(|index| self.color_bits[index].max(other.color_bits[index])),
            view_mask: self.view_mask.max(other.view_mask),
        }
    }

    /// Adds the views of the pass, if it has any. They cannot wait for reflection: without them, a function that has a
    /// layer index needs features that the device may lack.
    pub fn add_views(self, constants: &mut Constants) {
        if let Some(mask @ 1..) = self.view_mask
            && constants.get(VIEW_MASK).is_none()
        {
            constants.set_u32(VIEW_MASK, mask);
        }
    }

    /// The constants that a function with this `reflection` needs, beyond those that the application has `given`.
    pub fn needed_constants(self, reflection: &Reflection, given: &Constants) -> Result<NeededConstants, Cause> {
        let mut needed = NeededConstants::new();
        if given.get(SAMPLE_COUNT).is_none()
            && let Some(count) = self.needed_sample_count(reflection)?
        {
            needed.push((SAMPLE_COUNT, count));
        }

        if self.view_mask == Some(0) && reflection.uses_amplification && given.get(VIEW_MASK).is_none() {
            needed.push((VIEW_MASK, 0));
        }

        let floats = float_attributes(reflection);
        for (id, locations) in
            [(SIGNED_ATTRIBUTES, self.signed_attributes), (UNSIGNED_ATTRIBUTES, self.unsigned_attributes)]
        {
            if locations & floats != 0 {
                needed.push((id, locations & floats));
            }
        }

        for &index in &reflection.integer_colors {
            let id = COLOR_COMPONENT_BITS + index;
            let bits = self.color_bits[index as usize];
            if bits != 0 && given.get(id).is_none() {
                needed.push((id, bits.into()));
            }
        }
        Ok(needed)
    }

    /// A bit for each float attribute whose format is dynamic state, and is not `given` to be one of integers.
    pub fn unknown_float_attributes(self, reflection: &Reflection, given: &Constants) -> u32 {
        if self.has_vertex_input {
            return 0;
        }
        let mut locations = float_attributes(reflection);
        for bytes in [SIGNED_ATTRIBUTES, UNSIGNED_ATTRIBUTES].into_iter().filter_map(|id| given.get(id)) {
            locations &= !u32::from_le_bytes(bytes.try_into().unwrap_or_default());
        }
        locations
    }

    fn needed_sample_count(self, reflection: &Reflection) -> Result<Option<u32>, Cause> {
        let fetches = reflection.bindings.iter().any(|used| used.descriptor == Descriptor::InputAttachment);
        match self.samples {
            _ if !fetches && !reflection.uses_sample_count => Ok(None),
            // Framebuffer fetch is from single samples unless more are stated.
            SampleCount::Unstated | SampleCount::Dynamic | SampleCount::Fixed(1) if !reflection.uses_sample_count => {
                Ok(None)
            }
            SampleCount::Fixed(count) => Ok(Some(count)),
            SampleCount::Unstated | SampleCount::Dynamic => {
                let problem = "is missing, and the function depends on the number of samples, which is dynamic state; \
                               set it to the rasterizationSamples of the draws";
                Err(Cause::BadConstant { id: SAMPLE_COUNT, problem: problem.into() })
            }
        }
    }
}

/// A bit for the location of each.
fn float_attributes(reflection: &Reflection) -> u32 {
    let mut locations = 0;
    for attribute in reflection.attributes.iter().filter(|attribute| attribute.source.is_none()) {
        if attribute.type_name.contains("float") || attribute.type_name.contains("half") {
            locations |= 1 << attribute.location;
        }
    }
    locations
}
