//! Gives each resource that the code uses its place in the pipeline layout, or says what does not fit.
//!
//! The IR says only what a resource is: its class and its index in Metal's argument table. This is the one step that
//! knows sets and bindings. The emitter and reflection both follow its result, so they cannot disagree.

mod arguments;
mod conflicts;
pub mod locator;
pub mod moltenvk;

use crate::error::{Cause, Error, ErrorKind, Result};
use crate::ir::{Body, BufferMemory, ObjectId, PushedWords, Usages};
use crate::layout::fit::Need;
use crate::layout::{Argument, DescriptorType, Place};
use arguments::Resource;
pub use arguments::buffer_argument;
use locator::Locator;
use std::ops::Range;

const WORD_SIZE: u32 = 4;

/// One resource in its place.
#[derive(Clone)]
pub struct Placement {
    pub resource: Resource,
    pub place: Place,
    /// What the layout has at the place, or else what the resource needs there.
    pub descriptor: DescriptorType,
    /// It is a `constexpr` sampler that has no place in the layout, so that `place` only stands in for one.
    pub supplied: bool,
}

impl Placement {
    /// Where in its binding's array the resource starts.
    pub fn first_element(&self) -> u32 {
        match self.place {
            Place::Descriptor { element, .. } => element,
            Place::PushConstants { .. } => 0,
        }
    }

    /// The bytes of push constants that the code reads of it. They are whole words.
    pub fn pushed_bytes(&self) -> Option<Range<u32>> {
        let Place::PushConstants { offset } = self.place else {
            return None;
        };
        let first_word = offset / WORD_SIZE;
        let byte_of = |word: u32| first_word.saturating_add(word).saturating_mul(WORD_SIZE);
        let words = &self.resource.constant_words;
        Some(byte_of(words.start)..byte_of(words.end))
    }
}

pub struct Places {
    /// By rising set and binding, and then the push constants.
    placements: Vec<Placement>,
}

impl Places {
    pub fn assign(body: &Body, usages: &Usages, locator: Locator) -> Result<Self, Error> {
        let mut placements = Vec::new();
        let mut misfits = Vec::new();
        // Samplers come last, since one is supplied if another argument has taken its place.
        let mut resources = arguments::used_resources(body, usages)?;
        resources.sort_by_key(|resource| matches!(resource.argument, Argument::ConstexprSampler(_)));
        for resource in resources {
            let Some(placement) = locate(&resource, locator, &placements)? else {
                misfits.push(format!("{}: {}", resource.title(body), locator.explain_absence(resource.argument)));
                continue;
            };
            if let Some(problem) = misfit(&placement, locator) {
                misfits.push(format!("{} at {}: {problem}", resource.title(body), placement.place));
            }
            placements.push(placement);
        }
        placements.sort_by_key(|placement| (placement.place, placement.resource.argument));
        misfits.extend(conflicts::find(body, &placements, locator));

        // The views of one array have the same faults.
        misfits.dedup();
        if !misfits.is_empty() {
            let convention = locator.convention;
            let list = misfits.join("\n- ");
            let message = format!("it does not fit the pipeline layout under the convention {convention}:\n- {list}");
            return Err(Error::mismatch(ErrorKind::LayoutMismatch, message));
        }
        Ok(Self { placements })
    }

    /// `None` for an object that is no resource.
    pub fn find(&self, object: ObjectId) -> Option<&Placement> {
        self.iter().find(|placement| placement.resource.object == object)
    }

    pub fn of(&self, object: ObjectId) -> Result<&Placement> {
        self.find(object).ok_or_else(|| Cause::Internal(format!("the object @{} has no place", object.0)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.placements.iter()
    }

    /// From the first to the last byte of push constants that the code reads.
    pub fn pushed_bytes(&self) -> Range<u32> {
        let ranges = self.iter().filter_map(Placement::pushed_bytes);
        ranges.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end)).unwrap_or_default()
    }
}

/// The class of memory that will hold the buffer `argument`. A fault in its place counts only if the code uses it, so
/// that is left to [`Places::assign`].
pub fn buffer_memory(argument: Argument, locator: Locator) -> BufferMemory {
    let layout = locator.layout();
    match locator.place(argument) {
        Ok(Some(Place::PushConstants { offset })) => {
            let reachable = layout.reachable_push_constants();
            let first_word = offset / WORD_SIZE;
            let start = (reachable.start / WORD_SIZE).saturating_sub(first_word);
            let end = (reachable.end / WORD_SIZE).saturating_sub(first_word).max(start + 1);
            BufferMemory::PushConstants(PushedWords { skew: offset % WORD_SIZE, start, end })
        }
        Ok(Some(place)) if layout.at(place).is_some_and(|found| found.descriptor.is_uniform_block()) => {
            BufferMemory::Uniform
        }
        Ok(_) | Err(_) => BufferMemory::Storage,
    }
}

/// `None` if the convention has no place for `resource`.
fn locate(resource: &Resource, locator: Locator, placed: &[Placement]) -> Result<Option<Placement>> {
    let argument = resource.argument;
    let needed = resource.descriptor;
    if is_supplied(argument, locator, placed)? {
        let place = argument.default_place(locator.stage);
        return Ok(Some(Placement { resource: resource.clone(), place, descriptor: needed, supplied: true }));
    }
    let Some(place) = locator.place(argument)? else {
        return Ok(None);
    };
    let descriptor = match locator.layout().at(place) {
        Some(found) if found.descriptor != DescriptorType::Mutable => found.descriptor,
        _ => needed,
    };
    Ok(Some(Placement { resource: resource.clone(), place, descriptor, supplied: false }))
}

/// Whether `argument` is a `constexpr` sampler that the layout makes no room for.
fn is_supplied(argument: Argument, locator: Locator, placed: &[Placement]) -> Result<bool> {
    if !matches!(argument, Argument::ConstexprSampler(_)) || locator.stated_place(argument)?.is_some() {
        return Ok(false);
    }
    let place = argument.default_place(locator.stage);
    let is_taken = placed.iter().any(|other| other.place == place);
    Ok(locator.convention.is_counting() || is_taken || locator.layout().lacks(place))
}

/// What is wrong with the layout at one resource's place.
fn misfit(placement: &Placement, locator: Locator) -> Option<String> {
    let resource = &placement.resource;
    let layout = locator.layout();
    match placement.place {
        _ if placement.supplied => None,
        Place::Descriptor { element, .. } => {
            let need = Need {
                descriptor: resource.descriptor,
                elements: element..element.saturating_add(resource.count),
                written: resource.written,
                size: resource.constant_words.end.saturating_mul(WORD_SIZE),
            };
            layout.descriptor_misfit(layout.at(placement.place), &need, locator.stage)
        }
        Place::PushConstants { .. } if !resource.is_memory() => {
            Some(format!("push constants hold only buffers; move it to a {}", placement.descriptor))
        }
        Place::PushConstants { .. } if resource.written => {
            Some("the function writes to it, and push constants are read-only; move it to a STORAGE_BUFFER".into())
        }
        Place::PushConstants { offset } if resource.argument == Argument::Grid && offset % WORD_SIZE != 0 => {
            Some("the grid is three words; move it to a multiple of 4".into())
        }
        Place::PushConstants { .. } => layout.push_constant_misfit(&placement.pushed_bytes()?, locator.stage),
    }
}
