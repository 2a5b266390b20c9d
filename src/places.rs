//! Gives each resource that the code uses its place in the pipeline layout.
//!
//! The IR says only what a resource is: its class and its index in Metal's argument table. This is the one step that
//! knows sets and bindings. The emitter and reflection both follow its result, so they cannot disagree.

use crate::Stage;
use crate::contract::{
    ADDRESS_TABLE_BINDING, FIRST_CONSTEXPR_SAMPLER_BINDING, FIRST_INPUT_ATTACHMENT_BINDING, FIRST_SAMPLER_BINDING,
    FIRST_TEXTURE_BINDING,
};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::ir::{Body, BufferSlot, Dimension, ObjectId, ObjectKind, Usages};

const MAX_CONSTEXPR_SAMPLERS: u32 = FIRST_INPUT_ATTACHMENT_BINDING - FIRST_CONSTEXPR_SAMPLER_BINDING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub set: u32,
    pub binding: u32,
}

pub struct Places {
    /// By rising binding.
    placed: Vec<(ObjectId, Place)>,
}

impl Places {
    pub fn assign(body: &Body, usages: &Usages, stage: Stage) -> Result<Self, Error> {
        let mut placed = Vec::new();
        let mut constexpr_samplers = 0;
        for &object in &usages.used {
            let binding = match body[object].kind {
                ObjectKind::Buffer { slot: BufferSlot::Argument(index) } => index,
                ObjectKind::Buffer { slot: BufferSlot::AddressTable } => ADDRESS_TABLE_BINDING,
                ObjectKind::Texture { index, ty, .. } if ty.shape.dimension == Dimension::Attachment => {
                    FIRST_INPUT_ATTACHMENT_BINDING + index
                }
                ObjectKind::Texture { index, .. } => FIRST_TEXTURE_BINDING + index,
                ObjectKind::Sampler { index, .. } => FIRST_SAMPLER_BINDING + index,
                // They have no index, and are numbered in the order of their first use.
                ObjectKind::ConstexprSampler(_) => {
                    constexpr_samplers += 1;
                    FIRST_CONSTEXPR_SAMPLER_BINDING + constexpr_samplers - 1
                }
                ObjectKind::Private { .. }
                | ObjectKind::Table { .. }
                | ObjectKind::Threadgroup { .. }
                | ObjectKind::ThreadgroupArgument { .. }
                | ObjectKind::Payload { .. }
                | ObjectKind::Grid => continue,
            };
            placed.push((object, Place { set: stage.descriptor_set(), binding }));
        }
        if constexpr_samplers > MAX_CONSTEXPR_SAMPLERS {
            let limit = MAX_CONSTEXPR_SAMPLERS.into();
            return Err(Cause::Limit { what: "the number of constexpr samplers", limit }.into());
        }
        placed.sort_by_key(|&(object, place)| (place.binding, object));
        let places = Self { placed };
        places.check_overlaps(body)?;
        Ok(places)
    }

    fn check_overlaps(&self, body: &Body) -> Result<(), Error> {
        for (&(first, place), &(second, next_place)) in self.placed.iter().zip(self.placed.iter().skip(1)) {
            if place.binding + body[first].kind.descriptor_count() > next_place.binding {
                let first = &body[first].name;
                let second = &body[second].name;
                let message =
                    format!("{first:?} and {second:?} have the same index; turn one off with its function constant");
                return Err(Error::mismatch(ErrorKind::DuplicateIndex, message));
            }
        }
        Ok(())
    }

    pub fn of(&self, object: ObjectId) -> Result<Place> {
        match self.iter().find(|&(placed, _)| placed == object) {
            Some((_, place)) => Ok(place),
            None => Err(Cause::Internal(format!("the object @{} has no place", object.0))),
        }
    }

    /// Each resource with its place, by rising binding.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, Place)> {
        self.placed.iter().copied()
    }
}
