//! Types. Each is declared once, when it is first asked for.

use super::{Id, Interned, TypeId, Writer};
use crate::Feature;
use crate::ir::{NumericType, Type};
use rspirv::spirv::{
    Capability, CooperativeMatrixUse, Decoration, Dim, FPEncoding, ImageFormat, Op, Scope, StorageClass, Word,
};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

const UNSIGNED: Word = 0;
const SIGNED: Word = 1;

/// The operands of `OpTypeImage`.
pub struct ImageType {
    pub texel: TypeId,
    pub dimension: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// It is read through a sampler or by fetches, and is no storage image or attachment.
    pub sampled: bool,
    pub format: ImageFormat,
}

/// The operands of `OpTypeCooperativeMatrixKHR`.
pub struct MatrixType {
    pub component: TypeId,
    pub rows: u8,
    pub columns: u8,
    pub usage: CooperativeMatrixUse,
}

impl Writer {
    fn intern_type(&mut self, op: Op, operands: &[Word]) -> Interned {
        let interned = self.intern(op, SmallVec::from_slice(operands));
        if interned.is_new {
            self.globals.push_list(op, &[interned.id.word()], operands.iter().copied());
        }
        interned
    }

    fn declare_type(&mut self, op: Op, operands: &[Word]) -> TypeId {
        TypeId(self.intern_type(op, operands).id)
    }

    /// Integers are unsigned: it is operations that have a sign.
    #[inline]
    pub fn scalar_type(&mut self, ty: Type) -> TypeId {
        if let Some(id) = self.scalar_types[ty as usize] {
            return id;
        }
        let id = self.declare_scalar_type(ty);
        self.scalar_types[ty as usize] = Some(id);
        id
    }

    fn declare_scalar_type(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::I8 => self.require(Capability::Int8, Feature::Int8),
            Type::I16 => self.require(Capability::Int16, Feature::Int16),
            Type::I64 | Type::Pointer => self.require(Capability::Int64, Feature::Int64),
            Type::F16 => self.require(Capability::Float16, Feature::Float16),
            Type::F64 => self.require(Capability::Float64, Feature::Float64),
            Type::Void | Type::Tuple | Type::Bool | Type::I32 | Type::F32 => {}
        }
        match ty {
            Type::Void | Type::Tuple => self.declare_type(Op::TypeVoid, &[]),
            Type::Bool => self.declare_type(Op::TypeBool, &[]),
            Type::F16 | Type::F32 | Type::F64 => self.declare_type(Op::TypeFloat, &[ty.bits()]),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::Pointer => {
                self.declare_type(Op::TypeInt, &[ty.bits(), UNSIGNED])
            }
        }
    }

    pub fn has_declared(&self, ty: Type) -> bool {
        self.scalar_types[ty as usize].is_some()
    }

    /// Only texels, ports and cooperative matrices are ever signed.
    pub fn signed_type(&mut self, integer: Type) -> TypeId {
        if integer == Type::I8 {
            self.require(Capability::Int8, Feature::Int8);
        }
        self.declare_type(Op::TypeInt, &[integer.bits(), SIGNED])
    }

    /// `bfloat`, which only cooperative matrices hold as such.
    pub fn matrix_bfloat_type(&mut self) -> TypeId {
        self.require(Capability::BFloat16TypeKHR, Feature::BFloat16);
        self.require(Capability::BFloat16CooperativeMatrixKHR, Feature::BFloat16Matrix);
        self.extension("SPV_KHR_bfloat16");
        self.declare_type(Op::TypeFloat, &[Type::F16.bits(), FPEncoding::BFloat16KHR as Word])
    }

    pub fn cooperative_matrix_type(&mut self, matrix: MatrixType) -> TypeId {
        let scope = self.scope(Scope::Subgroup);
        let rows = self.u32(matrix.rows.into());
        let columns = self.u32(matrix.columns.into());
        let usage = self.u32(matrix.usage as Word);
        let operands = [matrix.component.word(), scope.word(), rows.word(), columns.word(), usage.word()];
        self.declare_type(Op::TypeCooperativeMatrixKHR, &operands)
    }

    /// The type of a texel or a port.
    pub fn numeric_type(&mut self, numeric: NumericType) -> TypeId {
        match numeric {
            NumericType::Signed => self.signed_type(Type::I32),
            NumericType::Unsigned | NumericType::Float | NumericType::Bool => self.scalar_type(numeric.ty()),
        }
    }

    /// A vector, or for a `length` of 1 the element itself.
    pub fn vector_type(&mut self, element: TypeId, length: usize) -> TypeId {
        if length == 1 {
            return element;
        }
        self.declare_type(Op::TypeVector, &[element.word(), length as Word])
    }

    pub fn array_type(&mut self, element: TypeId, length: u32) -> TypeId {
        let length = self.u32(length);
        self.array_type_of_length(element, length)
    }

    /// `length` is a constant or a specialization constant.
    pub fn array_type_of_length(&mut self, element: TypeId, length: Id) -> TypeId {
        self.declare_type(Op::TypeArray, &[element.word(), length.word()])
    }

    /// An array for a block. It is another type than the same array without a stride, which no block may have.
    pub fn strided_array_type(&mut self, element: TypeId, length: u32, stride: u32) -> TypeId {
        let length = self.u32(length);
        let array = self.intern(Op::TypeArray, smallvec![element.word(), length.word(), stride]);
        if array.is_new {
            self.globals.push(Op::TypeArray, &[array.id.word(), element.word(), length.word()]);
            self.decorate_with(array.id, Decoration::ArrayStride, stride);
        }
        TypeId(array.id)
    }

    pub fn runtime_array_type(&mut self, element: TypeId, stride: u32) -> TypeId {
        let array = self.intern_type(Op::TypeRuntimeArray, &[element.word()]);
        if array.is_new {
            self.decorate_with(array.id, Decoration::ArrayStride, stride);
        }
        TypeId(array.id)
    }

    pub fn runtime_descriptor_array_type(&mut self, element: TypeId) -> TypeId {
        self.declare_type(Op::TypeRuntimeArray, &[element.word()])
    }

    /// The struct that an instruction with two results gives.
    pub fn pair_type(&mut self, member: TypeId) -> TypeId {
        self.declare_type(Op::TypeStruct, &[member.word(), member.word()])
    }

    /// A block whose one member is `array`.
    pub fn block_type(&mut self, array: TypeId) -> TypeId {
        let interned = self.intern_type(Op::TypeStruct, &[array.word()]);
        let block = TypeId(interned.id);
        if interned.is_new {
            self.decorate(interned.id, Decoration::Block);
            self.member_offset(block, 0, 0);
        }
        block
    }

    /// A block whose one member is `content`, with a `decoration` that says how it is accessed.
    pub fn decorated_block_type(&mut self, content: TypeId, decoration: Decoration) -> TypeId {
        // The keys of other structs are shorter.
        let interned = self.intern(Op::TypeStruct, smallvec![content.word(), decoration as Word, 0]);
        let block = TypeId(interned.id);
        if interned.is_new {
            self.globals.push(Op::TypeStruct, &[block.word(), content.word()]);
            self.decorate(interned.id, Decoration::Block);
            self.member_offset(block, 0, 0);
            self.decorate_member(block, 0, decoration);
        }
        block
    }

    /// A new block that has a member for each word of `bytes`.
    pub fn word_block_type(&mut self, bytes: Range<u32>) -> TypeId {
        let word = self.scalar_type(Type::I32);
        let offsets = bytes.step_by(size_of::<Word>());
        let id = self.new_id();
        self.globals.push_list(Op::TypeStruct, &[id.word()], offsets.clone().map(|_| word.word()));
        self.decorate(id, Decoration::Block);
        for (offset, member) in offsets.zip(0..) {
            self.member_offset(TypeId(id), member, offset);
        }
        TypeId(id)
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: TypeId) -> TypeId {
        if let Some(&pointer) = self.pointer_types.get(&(class, pointee)) {
            return pointer;
        }
        let pointer = TypeId(self.new_id());
        self.globals.push(Op::TypePointer, &[pointer.word(), class as Word, pointee.word()]);
        self.pointer_types.insert((class, pointee), pointer);
        pointer
    }

    pub fn image_type(&mut self, image: ImageType) -> TypeId {
        // Vulkan ignores whether a type is said to hold depths.
        const NOT_DEPTH: Word = 0;
        const SAMPLED: Word = 1;
        const STORAGE: Word = 2;
        let operands = [
            image.texel.word(),
            image.dimension as Word,
            NOT_DEPTH,
            image.arrayed.into(),
            image.multisampled.into(),
            if image.sampled { SAMPLED } else { STORAGE },
            image.format as Word,
        ];
        self.declare_type(Op::TypeImage, &operands)
    }

    pub fn sampler_type(&mut self) -> TypeId {
        self.declare_type(Op::TypeSampler, &[])
    }

    pub fn sampled_image_type(&mut self, image: TypeId) -> TypeId {
        self.declare_type(Op::TypeSampledImage, &[image.word()])
    }

    pub fn matrix_type(&mut self, column: TypeId, columns: u32) -> TypeId {
        self.declare_type(Op::TypeMatrix, &[column.word(), columns])
    }

    pub fn acceleration_structure_type(&mut self) -> TypeId {
        self.declare_type(Op::TypeAccelerationStructureKHR, &[])
    }

    pub fn ray_query_type(&mut self) -> TypeId {
        self.declare_type(Op::TypeRayQueryKHR, &[])
    }

    /// A function with no parameters.
    pub(super) fn function_type(&mut self, result: TypeId) -> TypeId {
        self.declare_type(Op::TypeFunction, &[result.word()])
    }
}
