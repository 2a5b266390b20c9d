//! The type table, with Metal's data layout.
//!
//! The block of types goes in, and [`Types`] comes out. It answers two questions about a type: where its parts lie in
//! memory, and which scalars a thread holds for a value of it, since the IR has no vectors or structs. Both are worked
//! out once, as a type is read. Sizes saturate, so that a huge type is refused only where it is used.

use super::TypeId;
use super::bitstream::{Block, Stream};
use super::codes::TypeCode;
use super::pointees::{TypeParts, expect_pointee};
use crate::error::{Cause, Result};
use crate::ir::{Scalar, space};
use crate::limits;

const MAX_INTEGER_WIDTH: u64 = 64;
/// How many types a usual module has.
const USUAL_TYPES: usize = 64;
const MAX_VECTOR_LENGTH: u64 = u16::MAX as u64;
const POINTER_SIZE: u64 = 8;
/// The elements of a vector that holds an 8x8 SIMD-group matrix.
const MATRIX_ELEMENTS: u32 = 64;
/// How many of them one lane uses.
const MATRIX_ELEMENTS_PER_LANE: u32 = 2;

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Number(Scalar),
    /// With its address space.
    Pointer(u32),
    /// With its element and its length.
    Vector(Scalar, u32),
    /// A struct or an array, by its index in [`Types`].
    Aggregate(u32),
    /// By the index of its signature in [`Types`].
    Function(u32),
    Metadata,
    /// Labels, tokens and opaque structs, which are never computed with.
    Opaque,
    /// A type that no GPU has, such as `i128`.
    Exotic,
}

impl Type {
    /// LLVM's `i1`.
    pub const BOOL: Self = Self::Number(Scalar::Int(1));

    /// The type itself, or the element of a vector.
    pub fn scalar(self) -> Result<Scalar> {
        match self {
            Type::Number(scalar) | Type::Vector(scalar, _) => Ok(scalar),
            Type::Pointer(_) => Ok(Scalar::Pointer),
            Type::Exotic => Err(exotic_type()),
            _ => Err(Cause::malformed("an operand is neither a scalar nor a vector")),
        }
    }
}

fn exotic_type() -> Cause {
    Cause::unsupported("a type wider than 64 bits or a vector of pointers")
}

/// A member of a struct, or an element of an array or a vector.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Type,
    /// In bytes from the start of the whole.
    pub offset: u64,
    /// How many scalars of the whole come before it.
    pub first_scalar: u64,
}

enum Members {
    Array { element: Type, length: u64 },
    Struct(Vec<Member>),
}

/// A struct or an array, with its layout.
struct Aggregate {
    members: Members,
    size: u64,
    align: u64,
    scalar_count: u64,
    /// How deeply aggregates nest in it, itself included.
    depth: u32,
}

pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
}

#[derive(Default)]
pub struct Types {
    /// By [`TypeId`].
    table: Vec<Type>,
    pub(super) parts: TypeParts,
    aggregates: Vec<Aggregate>,
    signatures: Vec<Signature>,
    /// The module calls the matrix intrinsics, so its vectors of [`MATRIX_ELEMENTS`] are matrices.
    pub(super) has_matrices: bool,
}

/// Queries.
impl Types {
    pub(super) fn get(&self, id: u64) -> Result<Type> {
        self.table.get(id as usize).copied().ok_or_else(|| Cause::malformed("a type is not defined"))
    }

    /// What the typed pointer `id` points to. Old records leave that implied.
    pub(super) fn pointee(&self, id: u64) -> Result<Type> {
        let pointee = expect_pointee(self.parts.pointee(id as TypeId))?;
        self.get(pointee.into())
    }

    pub fn signature(&self, ty: Type) -> Result<&Signature> {
        match ty {
            Type::Function(index) => Ok(&self.signatures[index as usize]),
            _ => Err(Cause::malformed("a function has no function type")),
        }
    }

    fn aggregate(&self, index: u32) -> &Aggregate {
        &self.aggregates[index as usize]
    }

    fn depth(&self, ty: Type) -> u32 {
        match ty {
            Type::Aggregate(index) => self.aggregate(index).depth,
            _ => 0,
        }
    }

    /// The distance in bytes between neighbours in an array. A 3-vector takes the room of 4.
    pub fn size(&self, ty: Type) -> u64 {
        let padded_bytes = |bits: u32| u64::from(bits.div_ceil(8).next_power_of_two());
        match ty {
            Type::Number(scalar) => padded_bytes(scalar.bits()),
            Type::Pointer(_) => POINTER_SIZE,
            Type::Vector(scalar, length) => padded_bytes(scalar.bits() * length),
            Type::Aggregate(index) => self.aggregate(index).size,
            Type::Void | Type::Function(_) | Type::Metadata | Type::Opaque | Type::Exotic => 0,
        }
    }

    pub fn align(&self, ty: Type) -> u64 {
        match ty {
            Type::Aggregate(index) => self.aggregate(index).align,
            _ => self.size(ty).max(1),
        }
    }

    /// How many scalars a thread holds for a value of this type.
    pub fn scalar_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Number(_) | Type::Pointer(_) | Type::Exotic => 1,
            Type::Vector(_, MATRIX_ELEMENTS) if self.has_matrices => MATRIX_ELEMENTS_PER_LANE.into(),
            Type::Vector(_, length) => length.into(),
            Type::Aggregate(index) => self.aggregate(index).scalar_count,
            Type::Void | Type::Function(_) | Type::Metadata | Type::Opaque => 0,
        }
    }

    /// The type of the elements of an array or a vector.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match ty {
            Type::Vector(scalar, _) => Some(Type::Number(scalar)),
            Type::Aggregate(index) => match self.aggregate(index).members {
                Members::Array { element, .. } => Some(element),
                Members::Struct(_) => None,
            },
            _ => None,
        }
    }

    /// Member `index` of a struct, an array or a vector, if it has that many.
    pub fn member(&self, ty: Type, index: u64) -> Option<Member> {
        let (element, length) = match ty {
            Type::Vector(scalar, _) => (Type::Number(scalar), self.scalar_count(ty)),
            Type::Aggregate(aggregate) => match &self.aggregate(aggregate).members {
                &Members::Array { element, length } => (element, length),
                Members::Struct(members) => return members.get(index as usize).copied(),
            },
            _ => return None,
        };
        if index >= length {
            return None;
        }
        Some(Member {
            ty: element,
            offset: self.size(element).saturating_mul(index),
            first_scalar: self.scalar_count(element).saturating_mul(index),
        })
    }

    /// All members of a struct, an array or a vector.
    pub fn members(&self, ty: Type) -> impl Iterator<Item = Member> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// Calls `visit` with the type and the offset of each scalar that [`Self::scalar_count`] counts, for a value of
    /// type `ty` that lies at offset `base`.
    pub fn for_each_scalar(&self, ty: Type, base: u64, visit: &mut impl FnMut(Type, u64) -> Result<()>) -> Result<()> {
        let count = self.scalar_count(ty);
        limits::VALUE_SCALARS.check(count)?;
        match ty {
            Type::Number(_) | Type::Pointer(_) => visit(ty, base),
            Type::Exotic => Err(exotic_type()),
            _ if count == 0 => Ok(()),
            _ => {
                for (index, member) in self.members(ty).enumerate() {
                    // Empty members have no scalars, and still take time.
                    limits::VALUE_SCALARS.check(index)?;
                    self.for_each_scalar(member.ty, base.wrapping_add(member.offset), visit)?;
                }
                Ok(())
            }
        }
    }
}

/// Reading.
impl Types {
    pub(super) fn read(&mut self, mut block: Block, stream: &Stream) -> Result<()> {
        self.table.reserve(USUAL_TYPES);
        self.parts.reserve(USUAL_TYPES);
        while let Some(code) = block.next_record(stream)? {
            let code = TypeCode::from_code(code);
            let ty = match code {
                Some(TypeCode::EntryCount | TypeCode::StructName) => continue,
                Some(TypeCode::Void) => Type::Void,
                Some(TypeCode::Half) => Type::Number(Scalar::Half),
                Some(TypeCode::BFloat) => Type::Number(Scalar::BFloat),
                Some(TypeCode::Float) => Type::Number(Scalar::Float),
                Some(TypeCode::Double) => Type::Number(Scalar::Double),
                Some(TypeCode::Integer) => match block.fields()? {
                    [width @ 1..=MAX_INTEGER_WIDTH] => Type::Number(Scalar::Int(width as u8)),
                    _ => Type::Exotic,
                },
                Some(TypeCode::TypedPointer) => match block.operands[..] {
                    [_pointee, space, ..] => Type::Pointer(space as u32),
                    _ => Type::Pointer(space::THREAD),
                },
                Some(TypeCode::OpaquePointer) => {
                    let [space] = block.fields()?;
                    Type::Pointer(space as u32)
                }
                Some(TypeCode::Vector) => self.read_vector(&block)?,
                Some(TypeCode::Array) => self.read_array(&block)?,
                Some(TypeCode::Struct) => self.read_struct(&block)?,
                Some(TypeCode::Function) => self.read_signature(&block)?,
                Some(TypeCode::Metadata) => Type::Metadata,
                Some(TypeCode::Label | TypeCode::OpaqueStruct | TypeCode::Token) => Type::Opaque,
                None => Type::Exotic,
            };
            self.table.push(ty);
            self.parts.add(code, &block.operands);
        }
        Ok(())
    }

    fn read_vector(&self, record: &Block) -> Result<Type> {
        let [length, element] = record.fields()?;
        Ok(match (self.get(element)?, length) {
            (Type::Number(scalar), 1..=MAX_VECTOR_LENGTH) => Type::Vector(scalar, length as u32),
            _ => Type::Exotic,
        })
    }

    fn read_array(&mut self, record: &Block) -> Result<Type> {
        let [length, element] = record.fields()?;
        let element = self.get(element)?;
        self.add_aggregate(Aggregate {
            members: Members::Array { element, length },
            size: self.size(element).saturating_mul(length),
            align: self.align(element),
            scalar_count: self.scalar_count(element).saturating_mul(length),
            depth: self.depth(element) + 1,
        })
    }

    fn read_struct(&mut self, record: &Block) -> Result<Type> {
        let ([is_packed], member_ids) = record.fields_and_rest()?;
        let mut members = Vec::new();
        let mut size = 0;
        let mut align = 1;
        let mut scalar_count = 0u64;
        let mut member_depth = 0;
        for &id in member_ids {
            let ty = self.get(id)?;
            let member_align = if is_packed != 0 { 1 } else { self.align(ty) };
            let offset = round_up(size, member_align);
            members.push(Member { ty, offset, first_scalar: scalar_count });
            size = offset.saturating_add(self.size(ty));
            align = align.max(member_align);
            scalar_count = scalar_count.saturating_add(self.scalar_count(ty));
            member_depth = member_depth.max(self.depth(ty));
        }
        self.add_aggregate(Aggregate {
            members: Members::Struct(members),
            size: round_up(size, align),
            align,
            scalar_count,
            depth: member_depth + 1,
        })
    }

    fn add_aggregate(&mut self, aggregate: Aggregate) -> Result<Type> {
        limits::TYPE_NESTING.check(aggregate.depth)?;
        let index = self.aggregates.len() as u32;
        self.aggregates.push(aggregate);
        Ok(Type::Aggregate(index))
    }

    fn read_signature(&mut self, record: &Block) -> Result<Type> {
        let ([_is_variadic, result], parameters) = record.fields_and_rest()?;
        let result = self.get(result)?;
        let parameters = parameters.iter().map(|&id| self.get(id)).collect::<Result<_>>()?;
        let index = self.signatures.len() as u32;
        self.signatures.push(Signature { result, parameters });
        Ok(Type::Function(index))
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
