//! What is known of the resources inside argument buffers.
//!
//! The code loads such a resource as 8 bytes like any others, and they hold an index into a [`ResourceArray`]. The
//! declarations here say which type of texture lies where, for the calls that do not say it themselves.

use super::{Body, Builder, Dimension, HandleSlot, ObjectId, ObjectKind, Op, TextureType, Type, Value};
use crate::Descriptor;
use crate::layout::ResourceArray;
use crate::limits;

#[derive(Clone, Debug, Default)]
pub struct ArgumentBuffers {
    /// Each type that an argument buffer holds or points to.
    pub records: Vec<Record>,
    pub roots: Vec<Root>,
    /// Each type of texture in the records, once.
    pub texture_types: Vec<TextureType>,
    pub has_samplers: bool,
    /// The arrays whose lengths are known.
    pub lengths: Vec<ArrayLength>,
}

/// An index into [`ArgumentBuffers::records`].
#[derive(Clone, Copy, Debug)]
pub struct RecordId(pub usize);

/// `[[buffer(index)]]` holds elements of the type `record`.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub index: u32,
    pub record: RecordId,
}

#[derive(Clone, Copy, Debug)]
pub struct ArrayLength {
    pub array: ResourceArray,
    pub length: u32,
}

/// A type, less the members that lead to no texture. Sizes and offsets are in bytes.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub size: u64,
    /// By rising offset.
    pub fields: Vec<Field>,
}

/// A member, or an array of them.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: u64,
    /// That of the whole array.
    pub size: u64,
    pub content: Content,
}

#[derive(Clone, Copy, Debug)]
pub enum Content {
    Texture(TextureType),
    Struct(RecordId),
    Pointer(RecordId),
}

impl ArgumentBuffers {
    /// The texture or the pointer at `offset` bytes into an array of `record`s.
    pub fn content_at(&self, mut record: RecordId, mut offset: u64) -> Option<Content> {
        // Only damaged metadata nests deeper.
        for _ in 0..limits::TYPE_NESTING.most {
            let Record { size, fields } = &self.records[record.0];
            offset = offset.checked_rem(*size)?;
            let field = fields[..fields.partition_point(|field| field.offset <= offset)].last()?;
            offset -= field.offset;
            match field.content {
                _ if offset >= field.size => return None,
                Content::Struct(inner) => record = inner,
                Content::Texture(_) | Content::Pointer(_) => return Some(field.content),
            }
        }
        None
    }

    /// `None` if nothing has given it.
    pub fn length_of(&self, array: ResourceArray) -> Option<u32> {
        Some(self.lengths.iter().find(|known| known.array == array)?.length)
    }
}

impl TextureType {
    pub fn descriptor(self) -> Descriptor {
        match (self.shape.dimension == Dimension::Buffer, self.storage) {
            (true, false) => Descriptor::UniformTexelBuffer,
            (true, true) => Descriptor::StorageTexelBuffer,
            (false, false) => Descriptor::SampledImage,
            (false, true) => Descriptor::StorageImage,
        }
    }
}

impl ObjectKind {
    /// The array that the object is a view of, if it is one.
    pub fn resource_array(&self) -> Option<ResourceArray> {
        match *self {
            Self::Texture { slot: HandleSlot::Array | HandleSlot::AtomicArray, ty, .. } => {
                Some(ResourceArray::of_textures(ty.descriptor()))
            }
            Self::Sampler { slot: HandleSlot::Array, .. } => Some(ResourceArray::Samplers),
            _ => None,
        }
    }
}

impl Body {
    /// The one object that is `view` of `array`.
    pub fn array_view(&mut self, array: ResourceArray, view: ObjectKind) -> ObjectId {
        // Views are added after all other objects.
        match self.objects.iter().rposition(|object| object.kind == view) {
            Some(position) => ObjectId(position as u32),
            None => self.add_object(array.name(), view),
        }
    }
}

impl Builder {
    /// Whether `id`, the `I64` that stands for a resource in a buffer, is neither nil nor past the end of `array`.
    pub fn is_in_array(&mut self, array: ResourceArray, id: Value) -> Value {
        let length = match self.argument_buffers.length_of(array) {
            Some(length) => self.u32(length),
            None => self.emit(Op::SpecConstant { id: array.length_constant(), default: u32::MAX }, Type::I32, &[]),
        };
        let [low, high] = self.split_halves(id);
        let is_small = self.eq(high, 0);
        let is_resource = self.ne(low, 0);
        let is_below_length = self.ult(low, length);
        let fits = self.and(is_small, is_below_length);
        self.and(is_resource, fits)
    }
}
