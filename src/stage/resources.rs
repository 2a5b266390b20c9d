//! Buffers, threadgroup memory, textures and samplers. Each becomes an object that knows its index in Metal's argument
//! table, and the argument is a pointer to that object.

use super::interface::BoundBuffer;
use super::{Wrapper, buffer_types, mistyped, stated};
use crate::Stage;
use crate::air::{self, Slot};
use crate::bitcode::Type as LlvmType;
use crate::contract::{
    BUFFER_COUNT, BY_ADDRESS, NIL, SAME_AS, SAMPLER_COUNT, TEXTURE_COUNT, THREADGROUP_MEMORY_LENGTH,
};
use crate::error::{Cause, Result};
use crate::ir::{BufferSlot, HandleSlot, ObjectKind, Op, Type, Value, Values, space};
use crate::layout::{Argument, ImplicitBuffer};
use crate::places;
use smallvec::smallvec;
use std::ops::Range;

const POINTER_SIZE: u64 = 8;

/// What an argument is. Textures and samplers have an argument table each, and the rest share the buffers'.
#[derive(Clone, Copy, PartialEq)]
pub enum ResourceClass {
    Buffer,
    Texture,
    Sampler,
    AccelerationStructure,
    FunctionTable,
}

impl ResourceClass {
    /// Refuses `count` entries from `first` on, unless the table has them.
    fn check_range(self, first: u32, count: u32) -> Result<()> {
        let (table_size, what) = match self {
            Self::Buffer | Self::AccelerationStructure | Self::FunctionTable => (BUFFER_COUNT, "a buffer index"),
            Self::Texture => (TEXTURE_COUNT, "a texture index"),
            Self::Sampler => (SAMPLER_COUNT, "a sampler index"),
        };
        if count == 0 || first.saturating_add(count) > table_size {
            return Err(Cause::Limit { what, limit: (table_size - 1).into() });
        }
        Ok(())
    }

    /// The address space of a pointer that is one resource. A pointer of any other leads to an array of them.
    fn address_space(self) -> u32 {
        match self {
            Self::Buffer | Self::Texture | Self::AccelerationStructure | Self::FunctionTable => space::DEVICE,
            Self::Sampler => space::CONSTANT,
        }
    }
}

/// The buffer that an argument stands for, once the constants that alias buffers have been followed.
struct Aliased {
    index: u32,
    /// Whether any constant spoke of it.
    is_stated: bool,
}

impl Wrapper<'_, '_> {
    pub(super) fn resource(&mut self, slot: &Slot, class: ResourceClass, ty: LlvmType) -> Result<Values> {
        let index = self.number(slot, "air.location_index", 0)?;
        let count = self.number(slot, "air.location_index", 1).unwrap_or(1);
        class.check_range(index, count)?;
        if self.stage == Stage::Fragment && slot.has("air.raster_order_group") {
            self.interface.interlocked = true;
        }

        let indices = index..index + count;
        let pointers = match class {
            ResourceClass::Texture => {
                let is_writable = slot.has("air.write") || slot.has("air.read_write");
                let ty = air::texture_type(slot.type_name(), is_writable)?;
                let texture = |index, count| ObjectKind::Texture { slot: HandleSlot::Argument(index), count, ty };
                self.handles(slot, indices, Argument::Texture, texture)?
            }
            ResourceClass::Sampler => {
                let sampler = |index, count| ObjectKind::Sampler { slot: HandleSlot::Argument(index), count };
                self.handles(slot, indices, Argument::Sampler, sampler)?
            }
            ResourceClass::Buffer if ty == LlvmType::Pointer(space::THREADGROUP) => {
                return Ok(smallvec![self.threadgroup_argument(slot, index)?]);
            }
            ResourceClass::Buffer if count == 1 && ty != LlvmType::Pointer(space::THREAD) => {
                let space = if ty == LlvmType::Pointer(space::CONSTANT) { space::CONSTANT } else { space::DEVICE };
                return Ok(smallvec![self.buffer(slot, class, index, space)?]);
            }
            ResourceClass::Buffer | ResourceClass::AccelerationStructure | ResourceClass::FunctionTable => {
                indices.map(|index| self.buffer(slot, class, index, space::DEVICE)).collect::<Result<_>>()?
            }
        };
        match ty {
            LlvmType::Pointer(space) if space != class.address_space() || count > 1 => {
                Ok(smallvec![self.array_of(&pointers)?])
            }
            LlvmType::Pointer(_) | LlvmType::Aggregate(_) => Ok(pointers),
            _ => Err(mistyped(slot)),
        }
    }

    /// A pointer to each of the textures or samplers that have `indices`.
    ///
    /// Those that are one array of descriptors become one object, in which they lie a byte apart. `kind` makes it from
    /// its first index and its count.
    fn handles(
        &mut self,
        slot: &Slot,
        mut indices: Range<u32>,
        argument: fn(u32) -> Argument,
        kind: impl Fn(u32, u32) -> ObjectKind,
    ) -> Result<Values> {
        let constants = &self.importer.options.constants;
        let b = &mut self.importer.b;
        let mut pointers = Values::new();
        while !indices.is_empty() {
            let count = self.locator.run_length(argument(indices.start), indices.end - indices.start);
            let object = b.add_object(slot.name(), kind(indices.start, count));
            let first = b.address(object);
            for element in 0..count {
                b.objects[object.index()].stated.push(stated::read(constants, argument(indices.start + element))?);
                pointers.push(b.offset_by(first, element.into()));
            }
            indices.start += count;
        }
        Ok(pointers)
    }

    /// An array of resources that is passed by reference.
    fn array_of(&mut self, pointers: &[Value]) -> Result<Value> {
        let array = self.importer.allocate(POINTER_SIZE * pointers.len() as u64)?;
        for (&pointer, index) in pointers.iter().zip(0..) {
            let element = self.importer.b.offset_by(array, POINTER_SIZE * index);
            self.importer.b.store(element, pointer);
        }
        Ok(array)
    }

    fn threadgroup_argument(&mut self, slot: &Slot, index: u32) -> Result<Value> {
        let size = self.reserved(THREADGROUP_MEMORY_LENGTH + index)?;
        let object = self.importer.b.add_object(slot.name(), ObjectKind::ThreadgroupArgument { index, size });
        Ok(self.importer.b.address(object))
    }

    /// The pointer that `[[buffer(declared)]]` holds, which is of the address space `space`.
    fn buffer(&mut self, slot: &Slot, class: ResourceClass, declared: u32, space: u32) -> Result<Value> {
        let module = self.importer.module;
        let arguments = &mut self.interface.buffer_arguments;
        arguments.entry(declared).or_insert_with(|| buffer_types::describe(module, slot, declared));

        if let Some(aliased) = self.follow_aliases(declared)? {
            self.declare_argument_buffer(slot, aliased.index);
        }
        self.buffer_pointer(slot.name(), class, declared, space)
    }

    /// The start of `[[buffer(declared)]]`, which is called `name`.
    pub(super) fn buffer_pointer(
        &mut self,
        name: &str,
        class: ResourceClass,
        declared: u32,
        space: u32,
    ) -> Result<Value> {
        let Some(Aliased { index, is_stated }) = self.follow_aliases(declared)? else {
            return Ok(self.importer.b.constant(Type::Pointer, 0));
        };
        let by_address = self.reserved(BY_ADDRESS)?.unwrap_or(0);
        if by_address & 1 << index != 0 {
            return Ok(self.load_address(index, space));
        }
        if class == ResourceClass::AccelerationStructure {
            return Ok(self.bound_structure(name, index));
        }
        let buffer = self.bound_buffer(BufferSlot::Argument(index), name);
        // Airlift itself asks whether a table is nil, which is nothing to warn of.
        buffer.identity_is_stated |= is_stated || class == ResourceClass::FunctionTable;
        let object = buffer.object;
        if index == declared {
            // Until now it may have had the name of an argument that aliases it.
            self.importer.b.objects[object.index()].name = name.to_owned();
        }
        Ok(self.importer.b.address(object))
    }

    pub(super) fn implicit_buffer(&mut self, buffer: ImplicitBuffer) -> Value {
        self.own_buffer(BufferSlot::Implicit(buffer), buffer.name())
    }

    /// The start of a buffer that is no argument, and so is neither nil nor the same as another.
    fn own_buffer(&mut self, slot: BufferSlot, name: &str) -> Value {
        let buffer = self.bound_buffer(slot, name);
        buffer.identity_is_stated = true;
        let object = buffer.object;
        self.importer.b.address(object)
    }

    /// Entry `index` of the address table.
    fn load_address(&mut self, index: u32, space: u32) -> Value {
        let table = self.own_buffer(BufferSlot::AddressTable, "the address table");
        let b = &mut self.importer.b;
        let entry = b.offset_by(table, POINTER_SIZE * u64::from(index));
        let address = b.load(Type::Pointer, entry);
        b.emit(Op::InSpace(space), Type::Pointer, &[address])
    }

    /// The buffer that `index` is the same as, or `None` if it is nil.
    fn follow_aliases(&self, mut index: u32) -> Result<Option<Aliased>> {
        // More steps than there are buffers would go round in a circle.
        for steps in 0..BUFFER_COUNT {
            match self.reserved(SAME_AS + index)? {
                None => return Ok(Some(Aliased { index, is_stated: steps > 0 })),
                Some(NIL) => return Ok(None),
                Some(other) if other == index => return Ok(Some(Aliased { index, is_stated: true })),
                Some(other) if other < BUFFER_COUNT => index = other,
                Some(_) => break,
            }
        }
        let problem = "must be 0xFFFFFFFF for nil, or lead to a buffer from 0 to 30 that is bound".into();
        Err(Cause::BadConstant { id: SAME_AS + index, problem })
    }

    /// The one buffer of `slot`. If there is none yet, it is made and called `name`.
    fn bound_buffer(&mut self, slot: BufferSlot, name: &str) -> &mut BoundBuffer {
        let b = &mut self.importer.b;
        let buffers = &mut self.interface.bound_buffers;
        let position = buffers.iter().position(|known| b[known.object].kind.buffer_slot() == Some(slot));
        let position = position.unwrap_or(buffers.len());
        if position == buffers.len() {
            let memory = places::buffer_memory(places::buffer_argument(slot), self.locator);
            let object = b.add_object(name, ObjectKind::Buffer { slot, memory });
            buffers.push(BoundBuffer { object, identity_is_stated: false });
        }
        &mut buffers[position]
    }
}
