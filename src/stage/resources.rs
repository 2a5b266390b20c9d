//! Buffers, threadgroup memory, textures and samplers, bound as the contract says.

use super::buffer_types::describe;
use super::{Wrapper, mistyped};
use crate::Stage;
use crate::air::{self, Slot};
use crate::bitcode::Type as Source;
use crate::contract::*;
use crate::error::{Cause, Result};
use crate::ir::{ObjectId, ObjectKind, Op, Type, Value, Values, space};
use smallvec::smallvec;

impl Wrapper<'_, '_> {
    pub(super) fn resource(&mut self, slot: &Slot, kind: &str, ty: Source) -> Result<Values> {
        let first = self.number(slot, "air.location_index", 0)?;
        let count = self.number(slot, "air.location_index", 1).unwrap_or(1);
        let (own_space, room, what) = match kind {
            "texture" => (space::DEVICE, FIRST_SAMPLER_BINDING - FIRST_TEXTURE_BINDING, "a texture index"),
            "sampler" => (space::CONSTANT, FIRST_CONSTEXPR_SAMPLER_BINDING - FIRST_SAMPLER_BINDING, "a sampler index"),
            _ => (space::DEVICE, BUFFER_COUNT, "a buffer index"),
        };
        if count == 0 || first.saturating_add(count) > room {
            return Err(Cause::Limit { what, limit: (room - 1).into() });
        }
        self.interface.interlocked |= self.stage == Stage::Fragment && slot.has("air.raster_order_group");

        let handles = match kind {
            "texture" => {
                let ty = air::texture_type(slot.type_name(), slot.has("air.write") || slot.has("air.read_write"))?;
                self.handles(slot, ObjectKind::Texture { binding: FIRST_TEXTURE_BINDING + first, count, ty }, count)
            }
            "sampler" => {
                self.handles(slot, ObjectKind::Sampler { binding: FIRST_SAMPLER_BINDING + first, count }, count)
            }
            _ if ty == Source::Pointer(space::THREADGROUP) => {
                return Ok(smallvec![self.threadgroup_argument(slot, first)?]);
            }
            _ if count == 1 && ty != Source::Pointer(space::THREAD) => {
                return Ok(smallvec![self.buffer(slot, first)?]);
            }
            _ => (first..first + count).map(|index| self.buffer(slot, index)).collect::<Result<_>>()?,
        };
        match ty {
            Source::Pointer(space) if space != own_space || count > 1 => Ok(smallvec![self.array_of(&handles)?]),
            Source::Pointer(_) | Source::Aggregate(_) => Ok(handles),
            _ => Err(mistyped(slot)),
        }
    }

    fn handles(&mut self, slot: &Slot, kind: ObjectKind, count: u32) -> Values {
        let b = &mut self.importer.b;
        let object = b.add_object(slot.name(), kind);
        let first = b.address(object);
        (0..count).map(|index| b.offset_by(first, index.into())).collect()
    }

    /// An array of resources that is passed by reference.
    fn array_of(&mut self, pointers: &[Value]) -> Result<Value> {
        let array = self.importer.allocate(8 * pointers.len() as u64)?;
        for (&pointer, index) in pointers.iter().zip(0..) {
            let element = self.importer.b.offset_by(array, 8 * index);
            self.importer.b.store(element, pointer);
        }
        Ok(array)
    }

    fn threadgroup_argument(&mut self, slot: &Slot, index: u32) -> Result<Value> {
        let size = self.importer.options.constants.reserved(THREADGROUP_MEMORY_LENGTH + index)?;
        let object = self.importer.b.add_object(slot.name(), ObjectKind::ThreadgroupArgument { index, size });
        Ok(self.importer.b.address(object))
    }

    fn buffer(&mut self, slot: &Slot, declared: u32) -> Result<Value> {
        let module = self.importer.module;
        self.interface.buffer_arguments.entry(declared).or_insert_with(|| describe(module, slot, declared));
        let constants = &self.importer.options.constants;
        let Some((index, is_stated)) = self.follow_aliases(declared)? else {
            return Ok(self.importer.b.constant(Type::Pointer, 0));
        };
        if constants.reserved(BY_ADDRESS)?.unwrap_or(0) >> index & 1 == 0 {
            let object = self.bound_buffer(index, slot.name(), index == declared, is_stated);
            return Ok(self.importer.b.address(object));
        }
        let table = self.bound_buffer(ADDRESS_TABLE_BINDING, "the address table", true, true);
        let b = &mut self.importer.b;
        let table = b.address(table);
        let entry = b.offset_by(table, 8 * u64::from(index));
        let address = b.load(Type::Pointer, entry);
        Ok(b.emit(Op::InSpace(space::DEVICE), Type::Pointer, &[address]))
    }

    /// The buffer that `index` is the same as, unless it is nil; and whether any constant spoke of it.
    fn follow_aliases(&self, mut index: u32) -> Result<Option<(u32, bool)>> {
        for steps in 0..BUFFER_COUNT {
            match self.importer.options.constants.reserved(SAME_AS + index)? {
                None => return Ok(Some((index, steps > 0))),
                Some(NIL) => return Ok(None),
                Some(other) if other == index => return Ok(Some((index, true))),
                Some(other) if other < BUFFER_COUNT => index = other,
                Some(_) => break,
            }
        }
        let problem = "must be 0xFFFFFFFF for nil, or lead to a buffer from 0 to 30 that is bound".into();
        Err(Cause::BadConstant { id: SAME_AS + index, problem })
    }

    /// The one object of `binding`, which takes its name from its own argument if there is one.
    fn bound_buffer(&mut self, binding: u32, name: &str, is_own: bool, is_stated: bool) -> ObjectId {
        let b = &mut self.importer.b;
        let is_it = |known: ObjectId| matches!(b[known].kind, ObjectKind::Buffer { binding: at } if at == binding);
        let Some((object, was_stated)) = self.interface.buffers.iter_mut().find(|known| is_it(known.0)) else {
            let object = b.add_object(name, ObjectKind::Buffer { binding });
            self.interface.buffers.push((object, is_stated));
            return object;
        };
        *was_stated |= is_stated;
        if is_own {
            b.objects[object.index()].name = name.to_owned();
        }
        *object
    }
}
