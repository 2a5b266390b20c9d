//! The signatures of the integer functions, which apply element by element.
//!
//! The formulas know integers of 8, 16, 32 and 64 bits. LLVM makes other widths too, and those work at the top of the
//! next larger type, where they order and overflow as that type does.

mod table;

pub use table::find;

use super::signature::Signature;
use crate::ir::{Builder, Scalar, Signedness, Type, Value, Values};
use crate::math::integer::overflow::Checked;
use crate::math::integer::{bits, three_way_compare};

const BOOL: Scalar = Scalar::Int(1);
/// The type of a bit field's offset and size.
const POSITION: Scalar = Scalar::Int(32);

/// The kind of signature that a function has, and its formula.
#[derive(Clone, Copy)]
enum Shape {
    Unary(fn(&mut Builder, Value, Signedness) -> Value),
    Binary(fn(&mut Builder, Value, Value, Signedness) -> Value),
    Ternary(fn(&mut Builder, Value, Value, Value, Signedness) -> Value),
    /// Gives the wrapped result, and whether it overflowed.
    Checked(fn(&mut Builder, Value, Value, Signedness) -> Checked),
    /// Takes the integer extended to 32 bits at least, and its own width.
    Counting(fn(&mut Builder, Value, u32) -> Value),
    Extract,
    Insert,
    /// Gives -1, 0 or 1, in a type of its own.
    ThreeWayCompare,
}

/// The widths that a formula is right for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Widths {
    /// 8, 16, 32 and 64 bits.
    Usual,
    /// It is told the width, or doubling its operands doubles its result.
    Any,
}

#[derive(Clone, Copy)]
pub struct Function {
    shape: Shape,
    signedness: Signedness,
    widths: Widths,
}

pub fn expand(b: &mut Builder, function: Function, signature: Signature) -> Option<Values> {
    let Function { shape, signedness, widths } = function;
    let scalar @ Scalar::Int(_) = signature.first_scalar()? else { return None };
    let holder = Holder { scalar, ty: Type::int(scalar.bits()) };
    if widths == Widths::Usual && holder.spare_bits() != 0 {
        return None;
    }
    match shape {
        Shape::Unary(formula) => holder.map(b, without_poison_flag(signature), |b, [x]| formula(b, x, signedness)),
        Shape::Binary(formula) => holder.map(b, signature, |b, [x, y]| formula(b, x, y, signedness)),
        Shape::Ternary(formula) => holder.map(b, signature, |b, [x, y, z]| formula(b, x, y, z, signedness)),
        Shape::Checked(formula) => signature.map_to_struct([scalar; 2], [scalar, BOOL], |[x, y]| {
            let x = holder.move_to_top(b, x);
            let y = holder.move_to_top(b, y);
            let result = formula(b, x, y, signedness);
            [holder.move_back(b, result.wrapped), result.overflowed]
        }),
        Shape::Counting(formula) => without_poison_flag(signature).map([scalar], scalar, |[x]| {
            let extended = b.resize_unsigned(x, holder.ty.max(Type::I32));
            let result = formula(b, extended, scalar.bits());
            b.resize_unsigned(result, scalar.ty())
        }),
        Shape::Extract => signature.map([scalar, POSITION, POSITION], scalar, |[x, offset, count]| {
            bits::extract(b, x, offset, count, signedness)
        }),
        Shape::Insert => signature.map([scalar, scalar, POSITION, POSITION], scalar, |[base, x, offset, count]| {
            bits::insert(b, base, x, offset, count)
        }),
        Shape::ThreeWayCompare => {
            let result @ Scalar::Int(8 | 16 | 32 | 64) = signature.first_result()? else { return None };
            signature.map([scalar; 2], result, |[x, y]| three_way_compare(b, x, y, signedness, result.ty()))
        }
    }
}

/// `abs`, `clz` and `ctz` may have a flag after their operand, which only permits poison for some values of it.
fn without_poison_flag(signature: Signature) -> Signature {
    match signature.split_last() {
        Some((rest, flag)) if rest.args.len() == 1 && flag.scalar == BOOL => rest,
        _ => signature,
    }
}

/// An integer type of any width, and the usual type that it works in. For the usual widths, the moves fold away.
#[derive(Clone, Copy)]
struct Holder {
    scalar: Scalar,
    ty: Type,
}

impl Holder {
    fn spare_bits(self) -> u32 {
        self.ty.bits() - self.scalar.bits()
    }

    fn move_to_top(self, b: &mut Builder, x: Value) -> Value {
        let held = b.resize_unsigned(x, self.ty);
        b.shl(held, self.spare_bits())
    }

    fn move_back(self, b: &mut Builder, x: Value) -> Value {
        let held = b.lshr(x, self.spare_bits());
        b.resize_unsigned(held, self.scalar.ty())
    }

    /// `formula` on each element, for operands and a result that all have this type.
    fn map<const N: usize>(
        self,
        b: &mut Builder,
        signature: Signature,
        formula: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Option<Values> {
        signature.map([self.scalar; N], self.scalar, |operands| {
            let operands = operands.map(|x| self.move_to_top(b, x));
            let result = formula(b, operands);
            self.move_back(b, result)
        })
    }
}
