//! Objects: what pointers point into.
//!
//! An object says what it is: for a resource, its class and its index in Metal's argument table. Where it is bound is
//! no concern of the IR.

use super::{Body, TextureType, Value};
use crate::SamplerState;
use crate::layout::ImplicitBuffer;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

/// Metal's address spaces, as LLVM numbers them.
pub mod space {
    pub const THREAD: u32 = 0;
    pub const DEVICE: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const THREADGROUP: u32 = 3;
    pub const RAY_DATA: u32 = 5;
    pub const OBJECT_DATA: u32 = 6;
    pub const INTERSECTION_RESULT: u32 = 9;
}

#[derive(Clone, Debug)]
pub struct Object {
    /// The Metal argument's name, where there is one.
    pub name: String,
    pub kind: ObjectKind,
    /// Its address is among the bytes of a constant table.
    pub in_table: bool,
    /// It is private, and no access to it is left: variables stand for it.
    pub is_promoted: bool,
    /// For textures or samplers that the application binds: what it has said of each element.
    pub stated: Vec<Stated>,
}

impl Object {
    /// Whether it is private, and not promoted to variables.
    pub fn is_private_memory(&self) -> bool {
        matches!(self.kind, ObjectKind::Private { .. }) && !self.is_promoted
    }
}

/// What reserved constants say of one texture or sampler, which code cannot ask Vulkan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stated {
    /// The texture is nil.
    pub is_nil: bool,
    /// The bits in each component of the integer texture's format.
    pub component_bits: Option<[u8; 4]>,
    /// The sampler takes pixel coordinates.
    pub takes_pixels: bool,
}

impl Object {
    /// Whether the same has been said of all elements, so that the same code suits them.
    pub fn has_like_elements(&self) -> bool {
        self.stated.iter().all(|&element| element == self.stated[0])
    }
}

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum ObjectKind {
    /// One thread's own memory.
    Private {
        size: u32,
    },
    /// Constant data. Loads fold once it is `ready`, which is after the initialisers have run.
    Table {
        bytes: Vec<u8>,
        ready: bool,
    },
    /// Threadgroup memory that the function declares.
    Threadgroup {
        size: u32,
    },
    /// `[[threadgroup(index)]]`. With no `size`, its length is a specialization constant.
    ThreadgroupArgument {
        index: u32,
        size: Option<u32>,
    },
    /// What an object function hands to its mesh functions.
    Payload {
        size: u32,
    },
    /// Memory that the application binds.
    Buffer {
        slot: BufferSlot,
        memory: BufferMemory,
    },
    /// The three words that hold the size of the grid of `dispatchThreads`.
    Grid,
    /// `count` textures from `[[texture(n)]]` on, or `[[color(n)]]` if its shape is an attachment's.
    Texture {
        slot: HandleSlot,
        count: u32,
        ty: TextureType,
    },
    /// `count` samplers from `[[sampler(n)]]` on.
    Sampler {
        slot: HandleSlot,
        count: u32,
    },
    ConstexprSampler(SamplerState),
    /// The acceleration structure at `[[buffer(index)]]`.
    AccelerationStructure {
        index: u32,
    },
    /// One thread's search through an acceleration structure. No pointer leads to it.
    RayQuery,
}

/// Which of a stage's textures or samplers an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleSlot {
    /// Those from this index of Metal's argument table on.
    Argument(u32),
    /// An array that argument buffers index, seen as one type. Its count is 0 if its length is not known.
    Array,
    /// The same for atomic operations, which declare a format that the array's other textures need not have.
    AtomicArray,
}

/// Which of a stage's buffers an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferSlot {
    /// `[[buffer(n)]]`
    Argument(u32),
    /// The addresses of the buffers that are passed by address.
    AddressTable,
    Implicit(ImplicitBuffer),
}

/// The class of memory that holds a buffer, which limits how it can be accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferMemory {
    /// It can be read and written, at any width.
    Storage,
    /// It can be read, a word at a time.
    Uniform,
    /// It can be read, a word at a time and at constant indices.
    PushConstants(PushedWords),
}

/// The words that hold a buffer in the push constants, counted from the one in which it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushedWords {
    /// How many bytes of word 0 lie ahead of the buffer.
    pub skew: u32,
    /// The words from `start` up to `end` may be read. There is at least one.
    pub start: u32,
    pub end: u32,
}

impl ObjectKind {
    /// Whether the threads of a threadgroup share it and nothing else does.
    pub fn is_threadgroup(&self) -> bool {
        matches!(self, Self::Threadgroup { .. } | Self::ThreadgroupArgument { .. } | Self::Payload { .. })
    }

    /// Whether it is a private object so large that the code says where its life begins.
    pub fn has_marked_lifetime(&self) -> bool {
        const MIN_SIZE: u32 = 1 << 10;
        matches!(self, Self::Private { size: MIN_SIZE.. })
    }

    /// In bytes, if it is private.
    pub fn private_size(&self) -> Option<u32> {
        match *self {
            Self::Private { size } => Some(size),
            _ => None,
        }
    }

    /// In bytes, if it is known.
    pub fn size(&self) -> Option<u32> {
        match *self {
            Self::Private { size } | Self::Threadgroup { size } | Self::Payload { size } => Some(size),
            Self::Table { ref bytes, .. } => Some(bytes.len() as u32),
            Self::ThreadgroupArgument { size, .. } => size,
            _ => None,
        }
    }

    pub fn buffer_slot(&self) -> Option<BufferSlot> {
        match *self {
            Self::Buffer { slot, .. } => Some(slot),
            _ => None,
        }
    }

    /// The elements in an array of textures or samplers, and else 1.
    pub fn descriptor_count(&self) -> u32 {
        match *self {
            Self::Texture { count, .. } | Self::Sampler { count, .. } => count,
            _ => 1,
        }
    }

    pub fn is_storage_texture(&self) -> bool {
        matches!(self, Self::Texture { ty, .. } if ty.storage)
    }

    /// Whether it is a texture, a sampler or an acceleration structure, and not memory.
    pub fn is_handle(&self) -> bool {
        matches!(
            self,
            Self::Texture { .. }
                | Self::Sampler { .. }
                | Self::ConstexprSampler(_)
                | Self::AccelerationStructure { .. }
        )
    }

    /// Whether a pointer of address space `number` may point into it.
    pub fn is_in_space(&self, number: u32) -> bool {
        match self {
            Self::Private { .. } => matches!(number, space::THREAD | space::RAY_DATA | space::INTERSECTION_RESULT),
            Self::AccelerationStructure { .. } => number == space::DEVICE,
            Self::RayQuery => false,
            Self::Table { .. } => number == space::CONSTANT || number == space::THREAD,
            Self::Threadgroup { .. } | Self::ThreadgroupArgument { .. } => number == space::THREADGROUP,
            Self::Payload { .. } => number == space::OBJECT_DATA,
            Self::Buffer { .. } | Self::Grid => number == space::DEVICE || number == space::CONSTANT,
            Self::Texture { .. } => number == space::DEVICE,
            Self::Sampler { .. } | Self::ConstexprSampler(_) => number == space::CONSTANT,
        }
    }
}

/// Where made-up addresses start: no device hands out addresses with this bit alone set among the top two.
const FIRST_ADDRESS: u64 = 1 << 62;

impl ObjectId {
    /// The low bits of a made-up address, which hold the offset. The rest tell the objects apart.
    pub const OFFSET_BITS: u32 = 40;

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The made-up address of the object's start, for pointers that have to be numbers. It lies in the middle of its
    /// range, so that a pointer may stray to either side.
    pub fn address(self) -> u64 {
        let range_start = FIRST_ADDRESS + (u64::from(self.0) << Self::OFFSET_BITS);
        let half_range = 1 << (Self::OFFSET_BITS - 1);
        range_start + half_range
    }
}

impl Index<ObjectId> for Body {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.index()]
    }
}

impl Body {
    /// Each object with its id.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..).map(ObjectId).zip(&self.objects)
    }

    pub fn add_object(&mut self, name: &str, kind: ObjectKind) -> ObjectId {
        let id = ObjectId(self.objects.len() as u32);
        self.objects.push(Object {
            name: name.to_owned(),
            kind,
            in_table: false,
            is_promoted: false,
            stated: Vec::new(),
        });
        id
    }

    /// Whether the code may access private memory. It takes no walk through the code.
    pub fn has_private_memory(&self) -> bool {
        self.objects.iter().any(Object::is_private_memory)
    }

    /// The bytes of all private objects, used or not.
    pub fn declared_private_memory(&self) -> u64 {
        self.objects.iter().filter_map(|object| object.kind.private_size()).map(u64::from).sum()
    }

    /// What has been said of the element `index` of `object`. Only an object with like elements has a variable index.
    pub fn stated(&self, object: ObjectId, index: Value) -> Stated {
        let element = self.as_constant(index).unwrap_or(0);
        self[object].stated.get(element as usize).copied().unwrap_or_default()
    }

    /// The object and the offset that a made-up address stands for.
    pub fn locate(&self, address: u64) -> Option<(ObjectId, u64)> {
        let number = address.checked_sub(FIRST_ADDRESS)? >> ObjectId::OFFSET_BITS;
        if number >= self.objects.len() as u64 {
            return None;
        }
        let id = ObjectId(number as u32);
        Some((id, address.wrapping_sub(id.address())))
    }
}

/// The little-endian integer of `size` bytes at `offset`, if it lies within `bytes`.
pub fn read_bytes(bytes: &[u8], offset: u64, size: u32) -> Option<u64> {
    let source = bytes.get(offset as usize..)?.get(..size as usize)?;
    let mut padded = [0; size_of::<u64>()];
    padded.get_mut(..source.len())?.copy_from_slice(source);
    Some(u64::from_le_bytes(padded))
}

/// Writes the low `size` bytes of `bits` at `offset`, if that lies within `bytes`.
pub fn write_bytes(bytes: &mut [u8], offset: u64, size: u32, bits: u64) -> Option<()> {
    let place = bytes.get_mut(offset as usize..)?.get_mut(..size as usize)?;
    place.copy_from_slice(&bits.to_le_bytes()[..size as usize]);
    Some(())
}
