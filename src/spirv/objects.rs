//! Objects as variables. A buffer has one for each type that it is accessed as, all on the same binding.

use super::writer::{Id, V1_5};
use super::{Emitter, Usage};
use crate::Feature;
use crate::contract::THREADGROUP_MEMORY_LENGTH;
use crate::error::{Cause, Result};
use crate::intrinsics::Coherence;
use crate::ir::{ObjectId, ObjectKind, Type, read_bytes};
use rspirv::spirv::{Capability, Decoration, Op as Code, StorageClass};

/// An instruction has at most 65,535 words.
const MOST_TABLE_ELEMENTS: usize = 65_532;

impl Emitter<'_> {
    /// Gives `variable` its place in the stage's descriptor set.
    pub(super) fn bind(&mut self, variable: Id, binding: u32) {
        let places = [(Decoration::DescriptorSet, self.program.stage.descriptor_set()), (Decoration::Binding, binding)];
        let words = places.map(|(decoration, number)| {
            self.w.decorate(variable, decoration, &[number]);
            self.w.decorations.0.len() - 1
        });
        self.descriptor_words.push(words);
    }

    /// Says how `variable`, a buffer or a storage image, is accessed.
    pub(super) fn decorate_access(&mut self, variable: Id, usage: Usage) {
        // Applications bind one resource at several places, and a buffer has several views.
        self.w.decorate(variable, Decoration::Aliased, &[]);
        if !usage.written {
            self.w.decorate(variable, Decoration::NonWritable, &[]);
        }
        if self.program.coherence >= Coherence::AtBarriers {
            self.w.decorate(variable, Decoration::Coherent, &[]);
        }
        if self.program.coherence == Coherence::Volatile {
            self.w.decorate(variable, Decoration::Volatile, &[]);
        }
    }

    pub(super) fn require_storage(&mut self, element: Type) {
        match element.bits() {
            8 => {
                self.w.require(Capability::StorageBuffer8BitAccess, Feature::Storage8);
                self.w.extension_before(V1_5, "SPV_KHR_8bit_storage");
            }
            16 => self.w.require(Capability::StorageBuffer16BitAccess, Feature::Storage16),
            _ => {}
        }
    }

    /// A block of `members` that lie `stride` bytes apart.
    fn block_type(&mut self, members: &[Id], stride: u32) -> Id {
        let (block, is_new) = self.w.declare(Code::TypeStruct, members);
        if is_new {
            self.w.decorate(block, Decoration::Block, &[]);
            for member in 0..members.len() as u32 {
                self.w
                    .decorations
                    .put(Code::MemberDecorate, &[block, member, Decoration::Offset as u32, member * stride]);
            }
        }
        block
    }

    fn declare_array(&mut self, object: ObjectId, element: Type) -> Result<Id> {
        let (kind, ty, bytes) = (&self.body[object].kind, self.w.ty(element), element.bytes());
        let (content, initializer) = match *kind {
            ObjectKind::Buffer { .. } => {
                self.require_storage(element);
                let (array, is_new) = self.w.declare(Code::TypeRuntimeArray, &[ty]);
                if is_new {
                    self.w.decorate(array, Decoration::ArrayStride, &[bytes]);
                }
                (self.block_type(&[array], 0), None)
            }
            ObjectKind::PushConstants => (self.block_type(&[ty; 3], bytes), None),
            ObjectKind::Table { bytes: ref table, .. } => {
                let length = table.len().div_ceil(bytes as usize).max(1);
                if length > MOST_TABLE_ELEMENTS {
                    return Err(Cause::Limit {
                        what: "the number of elements in a constant table",
                        limit: MOST_TABLE_ELEMENTS as u64,
                    });
                }
                let mut operands = vec![self.w.array_type(ty, length as u32)];
                let chunks = table.chunks(bytes as usize).chain([&[][..]]).take(length);
                operands.extend(
                    chunks.map(|chunk| self.w.constant(element, read_bytes(chunk, 0, chunk.len() as u32).unwrap_or(0))),
                );
                (operands[0], Some(self.w.constant_of(Code::ConstantComposite, &operands)))
            }
            ObjectKind::ThreadgroupArgument { index, size: None } => {
                let id = THREADGROUP_MEMORY_LENGTH + index;
                if !self.program.options.specializable {
                    let problem = format!(
                        "is missing; set it to the length in bytes of {:?}, [[threadgroup({index})]]",
                        self.body[object].name
                    );
                    return Err(Cause::BadConstant { id, problem });
                }
                let size = self.w.specialized(id, self.program.default_threadgroup_length);
                let length = self.w.specialized_quotient(size, bytes);
                (self.w.declared(Code::TypeArray, &[ty, length]), None)
            }
            _ => (self.w.array_type(ty, kind.size().unwrap_or(0).div_ceil(bytes).max(1)), None),
        };
        let variable = self.w.variable(storage_class(kind), content, initializer);
        if let &ObjectKind::Buffer { binding } = kind {
            self.bind(variable, binding);
            self.decorate_access(variable, self.usages[object.index()]);
        }
        Ok(variable)
    }

    pub(super) fn array(&mut self, object: ObjectId, element: Type) -> Result<Id> {
        if let Some(&variable) = self.arrays.get(&(object, element)) {
            return Ok(variable);
        }
        let variable = self.declare_array(object, element)?;
        self.arrays.insert((object, element), variable);
        Ok(variable)
    }

    /// The payload's variable, if the function has one.
    pub(super) fn payload(&mut self) -> Result<Option<Id>> {
        let position = self.body.objects.iter().position(|object| matches!(object.kind, ObjectKind::Payload { .. }));
        position.map(|position| self.array(ObjectId(position as u32), Type::I32)).transpose()
    }
}

pub fn storage_class(kind: &ObjectKind) -> StorageClass {
    match kind {
        ObjectKind::Private { .. } => StorageClass::Function,
        ObjectKind::Table { .. } => StorageClass::Private,
        ObjectKind::Threadgroup { .. } | ObjectKind::ThreadgroupArgument { .. } => StorageClass::Workgroup,
        ObjectKind::Payload { .. } => StorageClass::TaskPayloadWorkgroupEXT,
        ObjectKind::Buffer { .. } => StorageClass::StorageBuffer,
        ObjectKind::PushConstants => StorageClass::PushConstant,
        ObjectKind::Texture { .. } | ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => {
            StorageClass::UniformConstant
        }
    }
}
