//! Functions of floats, element by element.
//!
//! The precise functions use only what Vulkan rounds correctly, and polish whatever comes from a division or a root,
//! so they meet Metal's bounds on any device. One expansion serves `float` and `double`; narrower types go through
//! `float`.

mod table;

pub use table::find;

use super::lanes::Lanes;
use crate::error::{Cause, Result};
use crate::intrinsics::Scalar;
use crate::ir::{Builder, Cast, Type, Value, Values};
use crate::math::conversion::{float_to_integer, narrow};
use crate::math::float::{encoding, rounding};
use crate::{Feature, Target};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
enum Shape {
    One(fn(&mut Builder, Value) -> Value),
    Two(fn(&mut Builder, Value, Value) -> Value),
    Three(fn(&mut Builder, Value, Value, Value) -> Value),
    /// The second operand is a 32-bit integer.
    WithInteger(fn(&mut Builder, Value, Value) -> Value),
    /// Two results, the second of the given type or else the operand's. Metal stores it, and LLVM returns both.
    Pair(fn(&mut Builder, Value) -> [Value; 2], Option<Scalar>),
    /// The result is a 32-bit integer.
    ToInteger(fn(&mut Builder, Value) -> Value),
    /// Rounds in this way, then saturates into an integer that is signed or not.
    Converting(fn(&mut Builder, Value) -> Value, bool),
    /// Whether the operand is in these classes, or those of a second operand.
    Class(Option<u32>),
    SignBit,
    Fract,
    NextAfter,
    Fma,
}

/// How an expansion wants its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// As they are, under the call's fast-math flags.
    Native,
    /// As `float` at least, under the call's fast-math flags.
    Widened,
    /// As `float` at least, with every operation kept as it is.
    Exact,
}

#[derive(Clone, Copy)]
pub struct Function {
    shape: Shape,
    mode: Mode,
    /// A cheaper form for all but `double`, for which devices have no approximations.
    fast: Option<Shape>,
}

pub fn expand(b: &mut Builder, function: Function, lanes: Lanes, target: &Target) -> Result<Option<Values>> {
    let Some(scalar) = lanes.scalar(0).filter(|scalar| scalar.ty().is_float()) else { return Ok(None) };
    let (shape, mode) = match function.fast {
        Some(shape) if scalar != Scalar::Double => (shape, Mode::Widened),
        _ => (function.shape, function.mode),
    };
    if matches!(shape, Shape::Fma) {
        return fma(b, scalar, lanes, target);
    }
    let elements = Elements { scalar, mode, lanes };
    Ok(if mode == Mode::Exact { b.exactly(|b| elements.expand(b, shape)) } else { elements.expand(b, shape) })
}

#[derive(Clone, Copy)]
struct Elements<'a> {
    scalar: Scalar,
    mode: Mode,
    lanes: Lanes<'a>,
}

impl Elements<'_> {
    fn expand(self, b: &mut Builder, shape: Shape) -> Option<Values> {
        let Self { scalar, lanes, .. } = self;
        let (int, bool) = (Scalar::Int(32), Scalar::Int(1));
        match shape {
            Shape::One(function) => self.map(b, |b, [x]| function(b, x)),
            Shape::Two(function) => self.map(b, |b, [x, y]| function(b, x, y)),
            Shape::Three(function) => self.map(b, |b, [x, y, z]| function(b, x, y, z)),
            Shape::Fract => self.map(b, |b, [x]| rounding::fract(b, x, scalar)),
            Shape::NextAfter => lanes.map([scalar; 2], scalar, |[x, y]| encoding::next_after(b, x, y, scalar)),
            Shape::WithInteger(function) => lanes.map([scalar, int], scalar, |[x, n]| {
                let x = self.enter(b, x);
                let result = function(b, x, n);
                narrow(b, result, scalar)
            }),
            Shape::Pair(function, second) => self.pair(b, function, second.unwrap_or(scalar)),
            Shape::ToInteger(function) => lanes.map([scalar], int, |[x]| {
                let x = self.enter(b, x);
                function(b, x)
            }),
            Shape::Converting(round, signed) => {
                let &result @ Scalar::Int(bits) = lanes.results.first()? else { return None };
                lanes.map([scalar], result, |[x]| {
                    let x = self.enter(b, x);
                    let rounded = round(b, x);
                    float_to_integer(b, rounded, bits.into(), signed)
                })
            }
            Shape::Class(Some(classes)) => lanes.map([scalar], bool, |[x]| encoding::is_in_class(b, x, classes)),
            Shape::Class(None) => {
                let (lanes, classes) = lanes.split_last()?;
                let classes = b.as_constant(*classes.values.first()?)? as u32;
                Self { lanes, ..self }.expand(b, Shape::Class(Some(classes)))
            }
            Shape::SignBit => lanes.map([scalar], bool, |[x]| b.has_sign(x)),
            Shape::Fma => None,
        }
    }

    fn enter(self, b: &mut Builder, x: Value) -> Value {
        if self.mode == Mode::Native { x } else { b.widen(x) }
    }

    fn map<const N: usize>(
        self,
        b: &mut Builder,
        function: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Option<Values> {
        self.lanes.map([self.scalar; N], self.scalar, |operands| {
            let operands = operands.map(|x| self.enter(b, x));
            let result = function(b, operands);
            narrow(b, result, self.scalar)
        })
    }

    fn pair(self, b: &mut Builder, function: fn(&mut Builder, Value) -> [Value; 2], second: Scalar) -> Option<Values> {
        let (operand, pointer) = self.lanes.split_last()?;
        let (Scalar::Pointer, &[pointer], [_]) = (pointer.scalar, &pointer.values[..], operand.args) else {
            return self.lanes.map_to_struct([self.scalar], [self.scalar, second], |[x]| {
                let x = self.enter(b, x);
                let [first, other] = function(b, x);
                [narrow(b, first, self.scalar), if second == self.scalar { narrow(b, other, second) } else { other }]
            });
        };
        let length = operand.results.len();
        let results: SmallVec<[Scalar; 8]> = operand.results.iter().copied().chain([second].repeat(length)).collect();
        let mut values =
            Elements { lanes: Lanes { results: &results, ..operand }, ..self }.pair(b, function, second)?;
        for (index, value) in values.drain(length..).enumerate() {
            store_element(b, pointer, index as u32, value, second);
        }
        Some(values)
    }
}

fn store_element(b: &mut Builder, vector: Value, index: u32, mut value: Value, scalar: Scalar) {
    if scalar == Scalar::BFloat {
        let bits = b.encoding(value);
        value = b.cast(Cast::High, bits, Type::I16);
    }
    let pointer = b.offset_by(vector, u64::from(index * scalar.bits() / 8));
    b.store(pointer, value);
}

/// `x * y + z`, rounded once unless the call has fast-math flags.
fn fma(b: &mut Builder, scalar: Scalar, lanes: Lanes, target: &Target) -> Result<Option<Values>> {
    // A product of two floats is exact in a double.
    let through_double = !b.fast && (!b.fuses || scalar == Scalar::BFloat);
    if through_double && scalar == Scalar::Double {
        return Err(Cause::unsupported("an exact `fma` of doubles on a driver that does not fuse it"));
    }
    if through_double && !target.features.contains(Feature::Float64) {
        return Err(Cause::MissingFeature(Feature::Float64));
    }
    Ok(lanes.map([scalar; 3], scalar, |operands| {
        let [x, y, z] = if through_double { operands.map(|x| b.cast(Cast::Float, x, Type::F64)) } else { operands };
        let result = b.mul_add(x, y, z);
        narrow(b, result, scalar)
    }))
}
