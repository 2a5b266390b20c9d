//! Splits integers into an unknown base and a constant offset, so that positions in memory can be compared.
//!
//! `(x + 1) * 4` and `x * 4 + 8` get the same base, although the code computes them apart: a base is the number of an
//! expression with its constant terms taken out, and equal expressions have one number.

use super::trailing_zeros::{MAX_ZEROS, TrailingZeros};
use crate::ir::{Binary, Body, Cast, Op, Type, Value, Variable, for_each_inst};
use rustc_hash::FxHashMap;

/// An integer that lies deeper in a position is a base of its own.
const MAX_DEPTH: u32 = 12;
/// Larger offsets stay inside a sign extension.
const MAX_EXTENDED_OFFSET: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Base(u32);

impl Base {
    const ZERO: Self = Self(0);
}

/// `base + offset`, wrapping around as the integer's type does.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    pub base: Base,
    /// How many low bits of the base are zero.
    pub zeros: u32,
    pub offset: i64,
}

impl Affine {
    fn constant(offset: i64) -> Self {
        Self { base: Base::ZERO, zeros: MAX_ZEROS, offset }
    }

    /// The bits of the offset that lie among the base's zeros. They are the low bits of the whole.
    pub fn residue(self) -> i64 {
        self.offset & ((1 << self.zeros) - 1)
    }
}

/// What a base stands for.
#[derive(PartialEq, Eq, Hash)]
enum Term {
    Value(Value),
    Sum(Base, Base),
    Product(Base, i64),
    /// Of a base and the offset that has to stay with it.
    Cast(Cast, Type, Base, i64),
    /// The same, shifted right.
    Shifted(u32, Base, i64),
}

/// Splits values as they are asked for.
pub struct Affines<'a> {
    body: &'a Body,
    zeros: TrailingZeros,
    bases: FxHashMap<Term, Base>,
    known: FxHashMap<Value, Affine>,
    /// The variables that are looked through, each with the value that it stands for.
    carried: FxHashMap<Variable, Value>,
}

impl<'a> Affines<'a> {
    pub fn new(body: &'a Body) -> Self {
        let zeros = TrailingZeros::new(body);
        Self { body, zeros, bases: FxHashMap::default(), known: FxHashMap::default(), carried: FxHashMap::default() }
    }

    /// Also looks through the variables that only carry one value out of its scope, as those of `repair_ssa` do.
    pub fn with_carried_values(body: &'a Body) -> Self {
        let mut affines = Self::new(body);
        let mut is_seen = vec![false; body.variables.len()];
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if let Op::Set(variable) = inst.op {
                if is_seen[variable.index()] || body.variables[variable.index()].is_memory {
                    affines.carried.remove(&variable);
                } else {
                    affines.carried.insert(variable, inst.args[0]);
                }
            }
            if let Op::Get(variable) | Op::Set(variable) = inst.op {
                is_seen[variable.index()] = true;
            }
        });
        affines
    }

    /// Splits a device address, or the index of an element of type `element`.
    ///
    /// Two positions that are both accessed are taken to lie in one buffer, less than 4 GiB apart. So neither a byte
    /// offset nor a signed 32-bit index wraps around between them.
    pub fn of_position(&mut self, position: Value, element: Type) -> Affine {
        let (shifted, added) = self.with_constant(position, Binary::Add).unwrap_or((position, 0));
        let is_index = self.body[position].ty == Type::I32;
        match self.with_constant(shifted, Binary::LShr) {
            Some((bytes, count)) if is_index && (0..=element.bytes().ilog2().into()).contains(&count) => {
                let count = count as u32;
                let bytes = self.split(bytes, MAX_DEPTH);
                let base = self.base(Term::Shifted(count, bytes.base, bytes.offset & ((1 << count) - 1)));
                Affine { base, zeros: bytes.zeros.saturating_sub(count), offset: (bytes.offset >> count) + added }
            }
            _ => self.split(position, MAX_DEPTH),
        }
    }

    /// The operands of `value`, if it is `op` with a constant on the right.
    fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, i64)> {
        let inst = &self.body[value];
        if inst.op != Op::Binary(op) {
            return None;
        }
        Some((inst.args[0], inst.ty.signed(self.body.as_constant(inst.args[1])?)))
    }

    fn base(&mut self, term: Term) -> Base {
        let next = Base(self.bases.len() as u32 + 1);
        *self.bases.entry(term).or_insert(next)
    }

    fn split(&mut self, value: Value, depth: u32) -> Affine {
        let ty = self.body[value].ty;
        if let Some(bits) = self.body.as_constant(value) {
            return Affine::constant(ty.signed(bits));
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let affine = match self.split_operation(value, depth) {
            Some(affine) => Affine { offset: ty.signed(affine.offset.cast_unsigned()), ..affine },
            None => Affine { base: self.base(Term::Value(value)), zeros: self.zeros.of(self.body, value), offset: 0 },
        };
        self.known.insert(value, affine);
        affine
    }

    fn split_operation(&mut self, value: Value, depth: u32) -> Option<Affine> {
        use Binary::{Add, Mul, Or, Shl, Sub};
        let depth = depth.checked_sub(1)?;
        let inst = &self.body[value];
        match inst.op {
            Op::Get(variable) => Some(self.split(*self.carried.get(&variable)?, depth)),
            Op::Binary(op @ (Add | Sub)) => {
                let x = self.split(inst.args[0], depth);
                let y = self.split(inst.args[1], depth);
                let y = self.scale(y, if op == Sub { -1 } else { 1 });
                Some(self.add(x, y))
            }
            Op::Binary(op @ (Mul | Shl | Or)) => {
                let (x, constant) = self.with_constant(value, op)?;
                let x = self.split(x, depth);
                match op {
                    Mul => Some(self.scale(x, constant)),
                    Shl if (0..inst.ty.bits().into()).contains(&constant) => Some(self.scale(x, 1 << constant)),
                    Or if constant >> x.zeros == 0 => Some(Affine { offset: x.offset | constant, ..x }),
                    _ => None,
                }
            }
            Op::Cast(op @ (Cast::Unsigned | Cast::Signed)) => {
                let x = self.split(inst.args[0], depth);
                Some(self.cast(op, x, self.body[inst.args[0]].ty, inst.ty))
            }
            _ => None,
        }
    }

    fn add(&mut self, x: Affine, y: Affine) -> Affine {
        let base = match (x.base.min(y.base), x.base.max(y.base)) {
            (Base::ZERO, only) => only,
            (first, second) => self.base(Term::Sum(first, second)),
        };
        Affine { base, zeros: x.zeros.min(y.zeros), offset: x.offset.wrapping_add(y.offset) }
    }

    fn scale(&mut self, x: Affine, factor: i64) -> Affine {
        let base = if factor == 1 || x.base == Base::ZERO { x.base } else { self.base(Term::Product(x.base, factor)) };
        let zeros = (x.zeros + factor.trailing_zeros()).min(MAX_ZEROS);
        Affine { base, zeros, offset: x.offset.wrapping_mul(factor) }
    }

    fn cast(&mut self, op: Cast, mut x: Affine, from: Type, to: Type) -> Affine {
        let is_signed_index = op == Cast::Signed && from == Type::I32 && x.offset.unsigned_abs() < MAX_EXTENDED_OFFSET;
        // Elsewhere only bits that cannot carry, and are not the sign, may leave an extension.
        x.zeros = x.zeros.min(from.bits() - 1);
        let offset = if to.bits() < from.bits() || is_signed_index { x.offset } else { x.residue() };
        Affine { base: self.base(Term::Cast(op, to, x.base, x.offset - offset)), zeros: x.zeros, offset }
    }
}
