//! Everything besides the function itself that decides a translation.

mod linked;

pub use linked::LinkedFunction;

use crate::contract::{CONVENTION, PLACE};
use crate::error::{Cause, Error, Result};
use crate::layout::{Argument, Convention, Layout, Place};
use crate::{Interpolation, Stage, Target, Varying};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The inputs of [`Function::translate`](crate::Function::translate). With the function's content hash they make a
/// complete cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The device.
    pub target: Target,
    /// Function constants and the reserved constants of [`crate::contract`].
    pub constants: Constants,
    /// For a fragment function: what feeds its varyings.
    pub producer: Producer,
    /// For a vertex or mesh function whose varyings share locations: its fragment function's
    /// [`Reflection::interpolations`](crate::Reflection::interpolations). Only like varyings may share one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub interpolations: BTreeMap<String, Interpolation>,
    /// Whether to negate the y of output positions, so that an ordinary viewport gives Metal's picture.
    pub flip_y: bool,
    /// For a fragment function: whether its targets have several samples. One that reads them then runs for each.
    #[serde(default)]
    pub multisampled: bool,
    /// Whether a threadgroup size or threadgroup memory length that `constants` lacks stays a SPIR-V specialization
    /// constant. If not, a missing size is 1 and a missing length is refused.
    pub specializable: bool,
    /// The pipeline layout, which conventions count off and which gives each argument its type of descriptor.
    #[serde(default, skip_serializing_if = "Layout::is_unknown")]
    pub layout: Layout,
    /// All the visible and intersection functions that the function may call. A function table names each by its
    /// position here, from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub linked_functions: Vec<LinkedFunction>,
    /// For a post-tessellation function: one of its [supplied stages](Self::SUPPLIED_STAGES), to translate in place of
    /// the function itself. Any other stage is refused, unless the function runs as that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
}

impl Options {
    /// The stages that a pipeline needs ahead of a post-tessellation function.
    pub const SUPPLIED_STAGES: [Stage; 2] = [Stage::Vertex, Stage::TessellationControl];

    /// Sets the constant that chooses `convention`, and [`Self::flip_y`] as that convention has it.
    pub fn set_convention(&mut self, convention: Convention) {
        self.constants.set_u32(CONVENTION, convention.number());
        self.flip_y = convention.flips_y();
    }

    /// Sets the constant that puts `argument` at `place`. It fails if a constant cannot hold the place.
    pub fn set_place(&mut self, argument: Argument, place: Place) -> Result<(), Error> {
        let id = argument.place_constant();
        let Some(value) = place.to_constant() else {
            let problem = format!("cannot hold {place}; sets end at 254, elements at 255 and bindings at 65535");
            return Err(Cause::BadConstant { id, problem }.into());
        };
        self.constants.set_u32(id, value);
        Ok(())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            constants: Constants::default(),
            producer: Producer::Unknown,
            interpolations: BTreeMap::new(),
            flip_y: true,
            multisampled: false,
            specializable: true,
            layout: Layout::default(),
            linked_functions: Vec::new(),
            stage: None,
        }
    }
}

/// The stage ahead of a fragment function. A vertex or mesh function numbers its outputs without regard to its
/// partner, so only the fragment function needs to be told.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Producer {
    /// Assume a function whose outputs are the fragment function's inputs, in the same order.
    Unknown,
    /// Plain SPIR-V: every input must be `user(locnN)`.
    Spirv,
    /// A Metal function with these [`Reflection::varyings`](crate::Reflection::varyings).
    Air(Vec<Varying>),
}

/// Specialization constants: little-endian bytes by id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constants {
    /// Sorted by id, and inline because the layer builds and copies them even for a cache hit.
    sorted: SmallVec<[Constant; 6]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Constant {
    id: u32,
    bytes: SmallVec<[u8; 16]>,
}

impl Serialize for Constants {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Constants {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let by_id = BTreeMap::<u32, Vec<u8>>::deserialize(deserializer)?;
        let sorted = by_id.into_iter().map(|(id, bytes)| Constant { id, bytes: bytes.into() }).collect();
        Ok(Self { sorted })
    }
}

impl Constants {
    /// Defines constant `id`.
    pub fn set(&mut self, id: u32, bytes: &[u8]) {
        let constant = Constant { id, bytes: SmallVec::from_slice(bytes) };
        match self.position(id) {
            Ok(at) => self.sorted[at] = constant,
            Err(at) => self.sorted.insert(at, constant),
        }
    }

    /// Defines constant `id` as a `u32`.
    pub fn set_u32(&mut self, id: u32, value: u32) {
        self.set(id, &value.to_le_bytes());
    }

    /// The bytes of constant `id`, if it is defined.
    pub fn get(&self, id: u32) -> Option<&[u8]> {
        let at = self.position(id).ok()?;
        Some(&self.sorted[at].bytes)
    }

    /// Every defined constant, by rising id.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.sorted.iter().map(|constant| (constant.id, constant.bytes.as_slice()))
    }

    /// The convention that the constant [`CONVENTION`] chooses, or else the default one.
    pub fn convention(&self) -> Result<Convention> {
        let number = self.reserved(CONVENTION)?.unwrap_or_default();
        Convention::from_number(number).ok_or_else(|| {
            let problem = format!("is {number}; make it 0 for airlift, 1 for moltenvk, 2 for sdl or 3 for wgpu");
            Cause::BadConstant { id: CONVENTION, problem }
        })
    }

    /// Whether any constant gives an argument a place.
    pub fn has_places(&self) -> bool {
        self.sorted.last().is_some_and(|last| last.id >= PLACE)
    }

    fn position(&self, id: u32) -> Result<usize, usize> {
        self.sorted.binary_search_by_key(&id, |constant| constant.id)
    }

    /// A reserved constant, all of which are `u32`.
    pub(crate) fn reserved(&self, id: u32) -> Result<Option<u32>> {
        let Some(bytes) = self.get(id) else { return Ok(None) };
        let Ok(word) = bytes.try_into() else {
            let problem = format!("has {} bytes; pass it as a 4-byte integer", bytes.len());
            return Err(Cause::BadConstant { id, problem });
        };
        Ok(Some(u32::from_le_bytes(word)))
    }
}
