//! Atomic operations on single texels. Of each vector, only the first component counts.
//!
//! The operands are the position and then the values. Apple's compiler puts an offset between them on 2D and 3D
//! textures, and the value of a store first. Other producers do neither, and the lengths of the vectors tell which it
//! is.

use super::access::Position;
use super::{COMPONENTS, TextureCall};
use crate::error::Result;
use crate::intrinsics::combination::Update;
use crate::ir::{Atomic, Builder, Dimension, ImageAction, Type, Value, Values};
use smallvec::smallvec;

impl TextureCall<'_> {
    /// `operation` is what stands between `atomic_` and `_explicit`.
    pub(super) fn atomic(&mut self, b: &mut Builder, operation: &str) -> Result<Values> {
        if operation == "store" && self.operands.has_next_of_length(COMPONENTS) {
            let new = self.read_atomic_operand()?;
            let position = self.read_atomic_position(b)?;
            self.update(b, &position, Atomic::Exchange, &[new]);
            return Ok(Values::new());
        }
        let position = self.read_atomic_position(b)?;
        let old = match operation {
            "compare_exchange_weak" => return self.compare_exchange(b, &position),
            "load" => self.update(b, &position, Atomic::Load, &[]),
            "store" | "exchange" => {
                let new = self.read_atomic_operand()?;
                self.update(b, &position, Atomic::Exchange, &[new])
            }
            _ => {
                let word = operation.trim_start_matches("fetch_");
                let operand = self.read_atomic_operand()?;
                let update =
                    Update::find(b, word, operand, self.call.signedness()).ok_or_else(|| self.call.unknown())?;
                self.update(b, &position, Atomic::Combine(update.op), &[update.operand])
            }
        };
        // The components that a format lacks read as zero, and alpha as one.
        let zero = b.u32(0);
        let one = b.u32(1);
        let mut texel: Values = smallvec![old, zero, zero, one];
        texel.truncate(self.call.results.len());
        Ok(texel)
    }

    /// Gives whether it succeeded, and stores the old value where the expected one was.
    fn compare_exchange(&mut self, b: &mut Builder, position: &Position) -> Result<Values> {
        let expected_pointer = self.operands.scalar(Type::Pointer)?;
        let desired = self.read_atomic_operand()?;
        let expected = b.load(Type::I32, expected_pointer);
        let old = self.update(b, position, Atomic::CompareExchange, &[desired, expected]);
        b.store(expected_pointer, old);
        Ok(smallvec![b.eq(old, expected)])
    }

    /// Applies `op` to a texel of the first level, and gives its old value.
    fn update(&self, b: &mut Builder, position: &Position, op: Atomic, values: &[Value]) -> Value {
        let zero = b.u32(0);
        let is_in_range = self.is_in_range(b, position, zero);
        let mut operands = position.flattened(b);
        operands.extend_from_slice(values);
        let update = |b: &mut Builder| self.emit(b, ImageAction::Update(op), Some(Type::I32), Type::I32, &operands);
        b.if_else(is_in_range, update, &[zero])[0]
    }

    fn read_atomic_position(&mut self, b: &mut Builder) -> Result<Position> {
        let shape = self.name.shape;
        let mut position = self.read_position(b)?;
        let may_have_offset = matches!(shape.dimension, Dimension::Two | Dimension::Three);
        if may_have_offset && self.operands.has_next_of_length(shape.axes()) {
            self.read_texel_offset(b, &mut position)?;
        }
        Ok(position)
    }

    fn read_atomic_operand(&mut self) -> Result<Value> {
        Ok(self.operands.vector(COMPONENTS, |ty| ty == Type::I32)?.values[0])
    }
}
