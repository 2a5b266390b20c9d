//! Lowers the operations on cooperative matrices that take a pointer.
//!
//! Such an operation names one memory, and takes its elements whole. The code asks first whether that is possible, and
//! has another way if not.

use super::lowering::Lowering;
use crate::error::{Cause, Result};
use crate::ir::{Body, BufferMemory, Builder, Inst, Memory, ObjectKind, Op, Tile, Type, Value};

impl Lowering {
    pub(super) fn tile(&self, b: &mut Builder, op: Tile, inst: &Inst) -> Result<Value> {
        let pointer = inst.args[0];
        let element = op.element().ok_or_else(cannot_lower)?;
        let memory = self.memory_of_tiles(b, pointer, element);
        let lowered = match (op, memory) {
            (Tile::CanLoad(_), None) => return Ok(b.bool(false)),
            (Tile::CanLoad(_), Some(memory)) => {
                let bytes = self.locate(b, pointer, memory).byte_offset(b);
                let misfit = b.and(bytes, Tile::ALIGNMENT - 1);
                return Ok(b.eq(misfit, 0));
            }
            (Tile::Load { shape, input, .. }, Some(_)) => Tile::Load { shape, input, memory },
            (Tile::Store { accumulator, .. }, Some(_)) => Tile::Store { accumulator, memory },
            _ => return Err(cannot_lower()),
        };
        let position = self.locate(b, pointer, memory.ok_or_else(cannot_lower)?).index(b, element);
        Ok(b.append(Op::Tile(lowered), inst.ty, &[position, inst.args[1]]))
    }

    /// The one memory that `pointer` points into, if it can hold tiles of `element`s.
    fn memory_of_tiles(&self, body: &Body, pointer: Value, element: Type) -> Option<Memory> {
        let &[memory] = &self.memories(body, pointer)[..] else { return None };
        let Memory::Object(object) = memory else { return Some(memory) };
        let kind = &body[object].kind;
        let is_allowed = matches!(
            kind,
            ObjectKind::Buffer { memory: BufferMemory::Storage, .. }
                | ObjectKind::Threadgroup { .. }
                | ObjectKind::ThreadgroupArgument { .. }
        );
        let layout = self.layouts[object.index()];
        let has_elements = (layout.min_element..=layout.max_element).contains(&element.bytes());
        if is_allowed && has_elements { Some(memory) } else { None }
    }
}

fn cannot_lower() -> Cause {
    Cause::Internal("a cooperative matrix lies in memory that cannot hold one".into())
}
