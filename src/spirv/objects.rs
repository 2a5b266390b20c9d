//! The variables of the memory that a shader has of its own: private and threadgroup memory, constant tables and the
//! payload. Each is an array of the one type that it is accessed as.

use super::Emitter;
use super::buffers::VECTOR_WORDS;
use super::writer::{Id, MAX_LISTED_OPERANDS, TypeId};
use crate::contract::THREADGROUP_MEMORY_LENGTH;
use crate::error::{Cause, Result};
use crate::ir::{Inst, ObjectId, ObjectKind, Type, Value, read_bytes};
use crate::stage::payload_too_short;
use rspirv::spirv::StorageClass;

fn storage_class(kind: &ObjectKind) -> Result<StorageClass> {
    match kind {
        ObjectKind::Private { .. } => Ok(StorageClass::Function),
        ObjectKind::Table { .. } => Ok(StorageClass::Private),
        ObjectKind::Threadgroup { .. } | ObjectKind::ThreadgroupArgument { .. } => Ok(StorageClass::Workgroup),
        ObjectKind::Payload { .. } => Ok(StorageClass::TaskPayloadWorkgroupEXT),
        ObjectKind::Buffer { .. }
        | ObjectKind::Grid
        | ObjectKind::AccelerationStructure { .. }
        | ObjectKind::RayQuery
        | ObjectKind::Texture { .. }
        | ObjectKind::Sampler { .. }
        | ObjectKind::ConstexprSampler(_) => Err(Cause::Internal(format!("{kind:?} is not the shader's own memory"))),
    }
}

/// Mesa's time grows with the square of a table's elements, so a large one holds its words in vectors.
fn is_large_table(kind: &ObjectKind) -> bool {
    const MIN_SIZE: usize = 2 << 10;
    matches!(kind, ObjectKind::Table { bytes, .. } if bytes.len() >= MIN_SIZE)
}

impl Emitter<'_> {
    /// A pointer to the `element` at `index` of `object`.
    pub(super) fn pointer_into_object(&mut self, object: ObjectId, element: Type, index: Value) -> Result<Id> {
        let kind = &self.body[object].kind;
        let ty = self.w.scalar_type(element);
        let variable = self.view(object, element)?;
        let index = self.value(index)?;
        if is_large_table(kind) {
            let path = self.path_into_vectors(index);
            return Ok(self.w.access_chain(StorageClass::Private, ty, variable, &path));
        }
        Ok(self.w.access_chain(storage_class(kind)?, ty, variable, &[index]))
    }

    /// Whether `access` has a constant index past its object's end, which drivers and validators may reject on sight.
    pub(super) fn is_out_of_bounds(&self, access: &Inst) -> bool {
        let Some(size) = self.body.accessed(access.op).and_then(ObjectKind::size) else { return false };
        let Some(index) = self.body.as_constant(access.args[0]) else { return false };
        index >= u64::from(size.div_ceil(self.body.accessed_type(access).bytes()))
    }

    /// Such an access changes nothing, and reads zero. A right function never runs one, unless it is the length that
    /// is wrong.
    pub(super) fn emit_out_of_bounds(&mut self, access: &Inst) -> Result<Option<Id>> {
        if let Some(&ObjectKind::Payload { size }) = self.body.accessed(access.op) {
            return Err(payload_too_short(size));
        }
        Ok(if access.ty == Type::Void { None } else { Some(self.w.constant(access.ty, 0)) })
    }

    /// The variable that holds `object` as an array of `element`.
    fn view(&mut self, object: ObjectId, element: Type) -> Result<Id> {
        if let Some(&variable) = self.views.get(&(object, element.into())) {
            return Ok(variable);
        }
        let variable = self.declare_view(object, element)?;
        self.views.insert((object, element.into()), variable);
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
        let class = storage_class(kind)?;
        let ty = self.w.scalar_type(element);
        let content = match *kind {
            ObjectKind::Table { ref bytes, .. } => {
                let width = if is_large_table(kind) { VECTOR_WORDS } else { 1 };
                return self.declare_table(bytes, element, width as usize);
            }
            ObjectKind::ThreadgroupArgument { index, size: None } => self.specialized_array(object, index, element)?,
            _ => self.w.array_type(ty, kind.size().unwrap_or(0).div_ceil(element.bytes()).max(1)),
        };
        Ok(self.w.variable(class, content, None))
    }

    /// An array of vectors that have `width` elements each.
    fn declare_table(&mut self, bytes: &[u8], element: Type, width: usize) -> Result<Id> {
        let element_size = element.bytes() as usize;
        let length = bytes.len().div_ceil(element_size).max(1);
        if length > MAX_LISTED_OPERANDS {
            let limit = MAX_LISTED_OPERANDS as u64;
            return Err(Cause::Limit { what: "the number of elements in a constant table", limit });
        }
        let ty = self.w.scalar_type(element);
        let vector = self.w.vector_type(ty, width);
        let array = self.w.array_type(vector, length.div_ceil(width) as u32);
        let mut elements = Vec::with_capacity(length);
        for chunk in bytes.chunks(element_size) {
            let bits = read_bytes(chunk, 0, chunk.len() as u32).unwrap_or(0);
            elements.push(self.w.constant(element, bits));
        }
        // SPIR-V has no empty arrays, and the last vector has to be whole.
        elements.resize_with(length.next_multiple_of(width), || self.w.constant(element, 0));
        if width > 1 {
            elements = elements.chunks(width).map(|parts| self.w.constant_composite(vector, parts)).collect();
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
}
