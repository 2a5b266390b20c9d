//! The variables of objects that are memory. Each is an array of the type that it is accessed as: a *view*. A buffer
//! has a view for each such type, all on the same binding.

use super::Emitter;
use super::writer::{Id, MAX_LISTED_OPERANDS, TypeId, Version};
use crate::Feature;
use crate::contract::THREADGROUP_MEMORY_LENGTH;
use crate::error::{Cause, Result};
use crate::intrinsics::Coherence;
use crate::ir::{ObjectId, ObjectKind, Type, read_bytes};
use crate::shader::DescriptorWords;
use rspirv::spirv::{Capability, Decoration, StorageClass};

const GRID_AXES: u32 = 3;

pub fn storage_class(kind: &ObjectKind) -> StorageClass {
    match kind {
        ObjectKind::Private { .. } => StorageClass::Function,
        ObjectKind::Table { .. } => StorageClass::Private,
        ObjectKind::Threadgroup { .. } | ObjectKind::ThreadgroupArgument { .. } => StorageClass::Workgroup,
        ObjectKind::Payload { .. } => StorageClass::TaskPayloadWorkgroupEXT,
        ObjectKind::Buffer { .. } => StorageClass::StorageBuffer,
        ObjectKind::Grid => StorageClass::PushConstant,
        ObjectKind::Texture { .. } | ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => {
            StorageClass::UniformConstant
        }
    }
}

impl Emitter<'_> {
    /// The variable that holds `object` as an array of `element`.
    pub(super) fn view(&mut self, object: ObjectId, element: Type) -> Result<Id> {
        if let Some(&variable) = self.views.get(&(object, element)) {
            return Ok(variable);
        }
        let variable = self.declare_view(object, element)?;
        self.views.insert((object, element), variable);
        Ok(variable)
    }

    /// The payload's variable, if the function has one.
    pub(super) fn payload(&mut self) -> Result<Option<Id>> {
        for (id, object) in self.body.objects() {
            if let ObjectKind::Payload { .. } = object.kind {
                return self.view(id, Type::I32).map(Some);
            }
        }
        Ok(None)
    }

    fn declare_view(&mut self, object: ObjectId, element: Type) -> Result<Id> {
        let kind = &self.body[object].kind;
        let ty = self.w.scalar_type(element);
        let content = match *kind {
            ObjectKind::Buffer { .. } => return self.declare_buffer_view(object, element),
            ObjectKind::Table { ref bytes, .. } => return self.declare_table(bytes, element),
            ObjectKind::Grid => self.w.block_type(ty, GRID_AXES, element.bytes()),
            ObjectKind::ThreadgroupArgument { index, size: None } => self.specialized_array(object, index, element)?,
            ObjectKind::ThreadgroupArgument { size: Some(size), .. }
            | ObjectKind::Private { size }
            | ObjectKind::Threadgroup { size }
            | ObjectKind::Payload { size } => self.w.array_type(ty, size.div_ceil(element.bytes()).max(1)),
            ObjectKind::Texture { .. } | ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => {
                return Err(Cause::Internal("a texture or sampler is accessed as memory".into()));
            }
        };
        Ok(self.w.variable(storage_class(kind), content, None))
    }

    fn declare_buffer_view(&mut self, buffer: ObjectId, element: Type) -> Result<Id> {
        self.require_storage(element);
        let ty = self.w.scalar_type(element);
        let array = self.w.runtime_array_type(ty, element.bytes());
        let block = self.w.block_type(array, 1, 0);
        let variable = self.w.variable(StorageClass::StorageBuffer, block, None);
        self.decorate_place(variable, buffer)?;
        self.decorate_access(variable, buffer);
        Ok(variable)
    }

    fn declare_table(&mut self, bytes: &[u8], element: Type) -> Result<Id> {
        let element_size = element.bytes() as usize;
        let length = bytes.len().div_ceil(element_size).max(1);
        if length > MAX_LISTED_OPERANDS {
            let limit = MAX_LISTED_OPERANDS as u64;
            return Err(Cause::Limit { what: "the number of elements in a constant table", limit });
        }
        let ty = self.w.scalar_type(element);
        let array = self.w.array_type(ty, length as u32);
        let mut elements = Vec::with_capacity(length);
        for chunk in bytes.chunks(element_size) {
            let bits = read_bytes(chunk, 0, chunk.len() as u32).unwrap_or(0);
            elements.push(self.w.constant(element, bits));
        }
        // SPIR-V has no empty arrays.
        if elements.is_empty() {
            elements.push(self.w.constant(element, 0));
        }
        let initializer = self.w.constant_composite(array, &elements);
        Ok(self.w.variable(StorageClass::Private, array, Some(initializer)))
    }

    /// The type of `[[threadgroup(index)]]`, whose length the application gives when it specializes the module.
    fn specialized_array(&mut self, object: ObjectId, index: u32, element: Type) -> Result<TypeId> {
        let id = THREADGROUP_MEMORY_LENGTH + index;
        if !self.program.options.specializable {
            let name = &self.body[object].name;
            let problem = format!("is missing; set it to the length in bytes of {name:?}, [[threadgroup({index})]]");
            return Err(Cause::BadConstant { id, problem });
        }
        let size = self.w.spec_constant(id, self.program.default_threadgroup_length());
        let length = self.w.spec_div_ceil(size, element.bytes());
        let ty = self.w.scalar_type(element);
        Ok(self.w.array_type_of_length(ty, length))
    }

    /// Gives `variable` the set and the binding of `object`.
    pub(super) fn decorate_place(&mut self, variable: Id, object: ObjectId) -> Result<()> {
        let place = self.program.places.of(object)?;
        self.w.decorate_with(variable, Decoration::DescriptorSet, place.set);
        let set = self.w.last_literal_position();
        self.w.decorate_with(variable, Decoration::Binding, place.binding);
        let binding = self.w.last_literal_position();
        self.descriptor_words.push(DescriptorWords { set, binding });
        Ok(())
    }

    /// Says how `variable`, which stands for a buffer or a storage image, is accessed.
    pub(super) fn decorate_access(&mut self, variable: Id, object: ObjectId) {
        // Applications bind one resource at several places, and a buffer has several views.
        self.w.decorate(variable, Decoration::Aliased);
        if !self.program.usages[object].written {
            self.w.decorate(variable, Decoration::NonWritable);
        }
        if self.program.coherence >= Coherence::AtBarriers {
            self.w.decorate(variable, Decoration::Coherent);
        }
        if self.program.coherence == Coherence::Volatile {
            self.w.decorate(variable, Decoration::Volatile);
        }
    }

    /// Requires what it takes to keep an `element` in a buffer.
    pub(super) fn require_storage(&mut self, element: Type) {
        match element.bits() {
            8 => {
                self.w.require(Capability::StorageBuffer8BitAccess, Feature::Storage8);
                self.w.extension_before(Version::V1_5, "SPV_KHR_8bit_storage");
            }
            16 => self.w.require(Capability::StorageBuffer16BitAccess, Feature::Storage16),
            _ => {}
        }
    }
}
