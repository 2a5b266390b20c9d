//! The variables of memory that the application provides, in each form that a layout can give it.
//!
//! | The layout has | It is declared as | Element `i` is |
//! |---|---|---|
//! | a storage buffer | an array for each scalar or vector type that it is accessed as, all on one binding | `data[i]` |
//! | a uniform buffer or block | an array of four-word vectors, which has the same layout by every rule | `data[i / 4][i % 4]` |
//! | push constants | one block for all arguments, with a member for each word | a member |

use super::Emitter;
use super::writer::{Id, Ids, TypeId, Version};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Type, Value, VectorType};
use crate::layout::{DescriptorType, Place};
use crate::places::Placement;
use rspirv::spirv::{Capability, Op as Opcode, StorageClass};

const WORD_SIZE: u32 = 4;
pub const VECTOR_WORDS: u32 = 4;
const VECTOR_SIZE: u32 = VECTOR_WORDS * WORD_SIZE;
/// Drivers compute with a declared size in 32 bits, so it stays well below the 4 GiB that some allow.
const MAX_UNIFORM_SIZE: u32 = 128 << 20;

impl Emitter<'_> {
    /// A pointer to the `element` at `index` of a buffer, or of the grid.
    pub(super) fn pointer_into_buffer(&mut self, buffer: &Placement, element: VectorType, index: Value) -> Result<Id> {
        match buffer.place {
            Place::PushConstants { offset } => self.pointer_into_push_constants(offset, index),
            _ if buffer.descriptor.is_uniform_block() => self.pointer_into_uniform_block(buffer, index),
            _ => self.pointer_into_storage_buffer(buffer, element, index),
        }
    }

    fn pointer_into_storage_buffer(&mut self, buffer: &Placement, element: VectorType, index: Value) -> Result<Id> {
        let object = buffer.resource.object;
        let ty = self.vector_type(element);
        let variable = match self.views.get(&(object, element)) {
            Some(&variable) => variable,
            None => {
                self.require_storage(element.component);
                let array = self.w.runtime_array_type(ty, element.bytes());
                let variable = self.declare_block(buffer, StorageClass::StorageBuffer, array, element);
                self.decorate_access(variable, object);
                variable
            }
        };
        let index = self.value(index)?;
        let mut path = self.path_to_array(buffer);
        path.push(index);
        Ok(self.w.access_chain(StorageClass::StorageBuffer, ty, variable, &path))
    }

    fn pointer_into_uniform_block(&mut self, buffer: &Placement, index: Value) -> Result<Id> {
        let word = self.w.scalar_type(Type::I32);
        let length = self.uniform_block_size(buffer).div_ceil(VECTOR_SIZE).max(1);
        let variable = match self.views.get(&(buffer.resource.object, Type::I32.into())) {
            Some(&variable) => variable,
            None => {
                let vector = self.w.vector_type(word, VECTOR_WORDS as usize);
                let array = self.w.strided_array_type(vector, length, VECTOR_SIZE);
                self.declare_block(buffer, StorageClass::Uniform, array, Type::I32.into())
            }
        };
        let mut path = self.path_to_array(buffer);
        if let Some(known) = self.body.as_constant(index) {
            // One past the end is never run, but drivers and validators may reject it on sight.
            path.push(self.w.u32((known as u32 / VECTOR_WORDS).min(length - 1)));
            path.push(self.w.u32(known as u32 % VECTOR_WORDS));
        } else {
            let index = self.value(index)?;
            path.extend(self.path_into_vectors(index));
        }
        Ok(self.w.access_chain(StorageClass::Uniform, word, variable, &path))
    }

    /// The indices that lead to word `index` of an array of four-word vectors.
    pub(super) fn path_into_vectors(&mut self, index: Id) -> [Id; 2] {
        let word = self.w.scalar_type(Type::I32);
        let shift = self.w.u32(VECTOR_WORDS.ilog2());
        let mask = self.w.u32(VECTOR_WORDS - 1);
        let vector = self.w.compute(Opcode::ShiftRightLogical, word, &[index, shift]);
        [vector, self.w.compute(Opcode::BitwiseAnd, word, &[index, mask])]
    }

    /// The bytes to declare: no more than the code can read, so that the driver may keep a small block in registers.
    fn uniform_block_size(&self, buffer: &Placement) -> u32 {
        let available = match self.program.options.layout.at(buffer.place) {
            Some(found) if found.descriptor == DescriptorType::InlineUniformBlock => found.count,
            _ => self.target.max_uniform_buffer_range.min(MAX_UNIFORM_SIZE),
        };
        if self.program.usages[buffer.resource.object].has_variable_index {
            return available;
        }
        available.min(buffer.resource.constant_words.end.saturating_mul(WORD_SIZE))
    }

    fn pointer_into_push_constants(&mut self, offset: u32, index: Value) -> Result<Id> {
        let Some(index) = self.body.as_constant(index) else {
            return Err(Cause::Internal("push constants are read at an index that is not constant".into()));
        };
        let word = self.w.scalar_type(Type::I32);
        let bytes = self.program.places.pushed_bytes();
        let variable = *self.push_constants.get_or_insert_with(|| {
            let block = self.w.word_block_type(bytes.clone());
            self.w.variable(StorageClass::PushConstant, block, None)
        });
        let member = self.w.u32(offset / WORD_SIZE + index as u32 - bytes.start / WORD_SIZE);
        Ok(self.w.access_chain(StorageClass::PushConstant, word, variable, &[member]))
    }

    /// Declares the view of `buffer` as `element`s: a block whose one member is `array`.
    fn declare_block(&mut self, buffer: &Placement, class: StorageClass, array: TypeId, element: VectorType) -> Id {
        let block = self.w.block_type(array);
        let content = self.descriptor_array_type(block, buffer);
        let variable = self.w.variable(class, content, None);
        self.decorate_place(variable, buffer);
        self.views.insert((buffer.resource.object, element), variable);
        variable
    }

    /// The indices that lead from the variable of `buffer` to the array in its block.
    fn path_to_array(&mut self, buffer: &Placement) -> Ids {
        let mut path = Ids::new();
        if buffer.first_element() > 0 {
            path.push(self.w.u32(buffer.first_element()));
        }
        path.push(self.w.u32(0));
        path
    }

    /// Requires what it takes to keep an `element` in a storage buffer.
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
