//! Which of the objects that the code uses are arguments, and what each needs of its place.

use crate::contract::CONSTEXPR_SAMPLER_COUNT;
use crate::error::{Cause, Error, ErrorKind};
use crate::ir::{Body, BufferSlot, Dimension, HandleSlot, ObjectId, ObjectKind, Usages};
use crate::layout::{Argument, DescriptorType, ResourceArray};
use std::ops::Range;

/// The application always gives all three axes.
const GRID_WORDS: Range<u32> = 0..3;

/// An object that the application binds.
#[derive(Clone)]
pub struct Resource {
    pub object: ObjectId,
    pub argument: Argument,
    /// Its descriptor type under the contract.
    pub descriptor: DescriptorType,
    /// The elements in an array of textures or samplers, and else 1. It is 0 for an array whose length is not known.
    pub count: u32,
    pub written: bool,
    /// For memory that is read word by word: from the first to the last word that is read at a constant index.
    pub constant_words: Range<u32>,
}

impl Resource {
    pub fn is_memory(&self) -> bool {
        self.descriptor == DescriptorType::StorageBuffer
    }

    /// How messages name it.
    pub fn title(&self, body: &Body) -> String {
        match self.argument {
            Argument::AddressTable => "the address table".into(),
            Argument::Grid => "the grid of dispatchThreads".into(),
            Argument::ConstexprSampler(index) => format!("constexpr sampler {index}"),
            Argument::Array(array) => format!("the array {:?} that argument buffers index", array.name()),
            Argument::Implicit(buffer) => buffer.title().into(),
            argument => format!("the argument {:?} [[{argument}]]", body[self.object].name),
        }
    }
}

/// The resources in use, in the order of their default bindings.
pub fn used_resources(body: &Body, usages: &Usages) -> Result<Vec<Resource>, Error> {
    let mut resources = Vec::new();
    let mut constexpr_samplers = 0;
    for &object in &usages.used {
        let kind = &body[object].kind;
        let (argument, descriptor) = match *kind {
            ObjectKind::Buffer { slot, .. } => (buffer_argument(slot), DescriptorType::StorageBuffer),
            ObjectKind::Grid => (Argument::Grid, DescriptorType::StorageBuffer),
            ObjectKind::Texture { slot: HandleSlot::Argument(index), ty, .. } => match ty.shape.dimension {
                Dimension::Attachment => (Argument::Color(index), DescriptorType::InputAttachment),
                _ => (Argument::Texture(index), ty.descriptor().into()),
            },
            ObjectKind::Texture { ty, .. } => {
                (Argument::Array(ResourceArray::of_textures(ty.descriptor())), ty.descriptor().into())
            }
            ObjectKind::Sampler { slot: HandleSlot::Argument(index), .. } => {
                (Argument::Sampler(index), DescriptorType::Sampler)
            }
            ObjectKind::Sampler { .. } => (Argument::Array(ResourceArray::Samplers), DescriptorType::Sampler),
            ObjectKind::AccelerationStructure { index } => {
                (Argument::Buffer(index), DescriptorType::AccelerationStructure)
            }
            // They have no index, and are numbered in the order of their first use.
            ObjectKind::ConstexprSampler(_) => {
                constexpr_samplers += 1;
                (Argument::ConstexprSampler(constexpr_samplers - 1), DescriptorType::Sampler)
            }
            ObjectKind::Private { .. }
            | ObjectKind::Table { .. }
            | ObjectKind::Threadgroup { .. }
            | ObjectKind::ThreadgroupArgument { .. }
            | ObjectKind::RayQuery
            | ObjectKind::Payload { .. } => continue,
        };
        let usage = &usages[object];
        let constant_words = if argument == Argument::Grid { GRID_WORDS } else { usage.constant_indices.clone() };
        let count = kind.descriptor_count();
        resources.push(Resource { object, argument, descriptor, count, written: usage.written, constant_words });
    }
    if constexpr_samplers > CONSTEXPR_SAMPLER_COUNT {
        let limit = CONSTEXPR_SAMPLER_COUNT.into();
        return Err(Cause::Limit { what: "the number of constexpr samplers", limit }.into());
    }
    resources.sort_by_key(|resource| (resource.argument, resource.object));
    check_indices_are_distinct(body, &resources)?;
    Ok(resources)
}

pub fn buffer_argument(slot: BufferSlot) -> Argument {
    match slot {
        BufferSlot::Argument(index) => Argument::Buffer(index),
        BufferSlot::AddressTable => Argument::AddressTable,
        BufferSlot::Implicit(buffer) => Argument::Implicit(buffer),
    }
}

/// `first` comes ahead of `second`.
fn indices_overlap(first: &Resource, second: &Resource) -> bool {
    let start = first.argument.default_binding();
    let is_view_of_array = matches!(first.argument, Argument::Array(_));
    !is_view_of_array && (start..start + first.count).contains(&second.argument.default_binding())
}

fn check_indices_are_distinct(body: &Body, sorted: &[Resource]) -> Result<(), Error> {
    for (first, second) in sorted.iter().zip(sorted.iter().skip(1)) {
        if indices_overlap(first, second) {
            let first = &body[first.object].name;
            let second = &body[second.object].name;
            let message =
                format!("{first:?} and {second:?} have the same index; turn one off with its function constant");
            return Err(Error::mismatch(ErrorKind::DuplicateIndex, message));
        }
    }
    Ok(())
}
