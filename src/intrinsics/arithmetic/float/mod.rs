//! The signatures of the float functions, which apply element by element.
//!
//! Most formulas know only `float` and `double`. A `half` or a `bfloat` is widened for them, and the result is rounded
//! back once.

mod table;

pub use table::find;

use super::signature::Signature;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Op, Scalar, Signedness, Type, Value, Values};
use crate::math::float::classify::{self, Classes};
use crate::math::float::{common, exponent, fma, rounding};
use crate::math::{Number, float_to_integer, round_to, widen};
use crate::{Feature, Target};
use smallvec::SmallVec;

const BOOL: Scalar = Scalar::Int(1);
const INT: Scalar = Scalar::Int(32);

type UnaryFormula = fn(&mut Builder, Value) -> Value;
type TernaryFormula = fn(&mut Builder, Value, Value, Value) -> Value;
type PairFormula = fn(&mut Builder, Value) -> [Value; 2];

/// The kind of signature that a function has, and its formula.
#[derive(Clone, Copy)]
enum Shape {
    Unary(UnaryFormula),
    Binary(fn(&mut Builder, Value, Value) -> Value),
    Ternary(TernaryFormula),
    /// The second operand is an `int`.
    WithInteger(fn(&mut Builder, Value, Value) -> Value),
    /// Gives two floats.
    TwoResults(PairFormula),
    /// Gives a float and an `int`.
    FloatAndInteger(PairFormula),
    /// Gives an `int`.
    ToInteger(UnaryFormula),
    /// Rounds in this way, and then saturates into an integer of any width.
    Saturating(UnaryFormula, Signedness),
    IsIn(Classes),
    /// The classes are a constant second operand.
    IsInGivenClasses,
    SignBit,
    Fract,
    NextAfter,
    Fma,
}

/// How a formula wants its operands.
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

pub fn expand(b: &mut Builder, function: Function, signature: Signature, target: &Target) -> Result<Option<Values>> {
    let scalar = match signature.first_scalar() {
        Some(scalar) if scalar.ty().is_float() => scalar,
        _ => return Ok(None),
    };
    let mut expansion = match function.fast {
        Some(shape) if scalar != Scalar::Double => Expansion { shape, mode: Mode::Widened, scalar, signature },
        _ => Expansion { shape: function.shape, mode: function.mode, scalar, signature },
    };
    if matches!(expansion.shape, Shape::Fma) && !b.fast {
        expansion.shape = Shape::Ternary(precise_fma(b, scalar, target)?);
    }
    Ok(match expansion.mode {
        Mode::Exact => b.exactly(|b| expansion.build(b)),
        Mode::Native | Mode::Widened => expansion.build(b),
    })
}

/// The cheapest formula that rounds once. The device's own does not if it is unfused, or is rounded to `bfloat`.
fn precise_fma(b: &Builder, scalar: Scalar, target: &Target) -> Result<TernaryFormula> {
    let has = |feature| target.features.contains(feature);
    Ok(match scalar {
        Scalar::BFloat => |b, x, y, z| fma::of_bfloats(b, [x, y, z]),
        _ if b.fuses || has(Feature::fma(scalar.bits())) => |b, x, y, z| b.emit(Op::Fma, b.ty(x), &[x, y, z]),
        Scalar::Half => |b, x, y, z| fma::in_wider_type(b, [x, y, z], Type::F32),
        Scalar::Float if has(Feature::Float64) && has(Feature::Int64) => {
            |b, x, y, z| fma::in_wider_type(b, [x, y, z], Type::F64)
        }
        Scalar::Float => |b, x, y, z| fma::of_floats(b, [x, y, z]),
        _ => return Err(Cause::unsupported("an exact `fma` of doubles on a driver that does not fuse it")),
    })
}

/// One call, and the form of its function that suits its type.
#[derive(Clone, Copy)]
struct Expansion<'a> {
    shape: Shape,
    mode: Mode,
    /// The element type of the first operand.
    scalar: Scalar,
    signature: Signature<'a>,
}

impl Expansion<'_> {
    fn build(self, b: &mut Builder) -> Option<Values> {
        let Self { scalar, signature, .. } = self;
        match self.shape {
            Shape::Unary(formula) => self.map(b, |b, [x]| formula(b, x)),
            Shape::Binary(formula) => self.map(b, |b, [x, y]| formula(b, x, y)),
            Shape::Ternary(formula) => self.map(b, |b, [x, y, z]| formula(b, x, y, z)),
            Shape::WithInteger(formula) => signature.map([scalar, INT], scalar, |[x, integer]| {
                let x = self.prepare(b, x);
                let result = formula(b, x, integer);
                round_to(b, result, scalar)
            }),
            Shape::TwoResults(formula) => self.pair(b, formula, scalar),
            Shape::FloatAndInteger(formula) => self.pair(b, formula, INT),
            Shape::ToInteger(formula) => signature.map([scalar], INT, |[x]| {
                let x = self.prepare(b, x);
                formula(b, x)
            }),
            Shape::Saturating(round, signedness) => {
                let result @ Scalar::Int(_) = signature.first_result()? else { return None };
                signature.map([scalar], result, |[x]| {
                    let x = self.prepare(b, x);
                    let rounded = round(b, x);
                    float_to_integer(b, rounded, Number::new(result, signedness))
                })
            }
            Shape::IsIn(classes) => signature.map([scalar], BOOL, |[x]| classify::is_in_class(b, x, classes)),
            Shape::IsInGivenClasses => {
                let (signature, mask) = signature.split_last()?;
                let classes = Classes(b.as_constant(*mask.values.first()?)? as u32);
                signature.map([scalar], BOOL, |[x]| classify::is_in_class(b, x, classes))
            }
            Shape::SignBit => signature.map([scalar], BOOL, |[x]| classify::has_sign_bit(b, x)),
            Shape::Fract => self.map(b, |b, [x]| rounding::fract(b, x, scalar)),
            Shape::NextAfter => signature.map([scalar; 2], scalar, |[x, y]| exponent::next_after(b, x, y, scalar)),
            Shape::Fma => self.map(b, |b, [x, y, z]| common::mul_add(b, x, y, z)),
        }
    }

    /// An operand as the formula wants it.
    fn prepare(self, b: &mut Builder, x: Value) -> Value {
        match self.mode {
            Mode::Native => x,
            Mode::Widened | Mode::Exact => widen(b, x),
        }
    }

    /// `formula` on each element, for operands and a result that all have one type.
    fn map<const N: usize>(
        self,
        b: &mut Builder,
        formula: impl Fn(&mut Builder, [Value; N]) -> Value,
    ) -> Option<Values> {
        self.signature.map([self.scalar; N], self.scalar, |operands| {
            let operands = operands.map(|x| self.prepare(b, x));
            let result = formula(b, operands);
            round_to(b, result, self.scalar)
        })
    }

    /// A function with a second result of the type `second`. LLVM returns both, and Metal stores the second through
    /// a pointer.
    fn pair(self, b: &mut Builder, formula: PairFormula, second: Scalar) -> Option<Values> {
        let [_, destination] = self.signature.args else { return self.returned_pair(b, formula, second) };
        let (Scalar::Pointer, &[pointer]) = (destination.scalar, &destination.values[..]) else { return None };

        let length = self.signature.results.len();
        let mut results: SmallVec<[Scalar; 8]> = SmallVec::from_slice(self.signature.results);
        results.resize(2 * length, second);
        let signature = Signature { args: &self.signature.args[..1], results: &results };
        let mut values = Expansion { signature, ..self }.returned_pair(b, formula, second)?;
        for (value, index) in values.drain(length..).zip(0..) {
            store_element(b, pointer, index, value, second);
        }
        Some(values)
    }

    fn returned_pair(self, b: &mut Builder, formula: PairFormula, second_scalar: Scalar) -> Option<Values> {
        self.signature.map_to_struct([self.scalar], [self.scalar, second_scalar], |[x]| {
            let x = self.prepare(b, x);
            let [first, second] = formula(b, x);
            let first = round_to(b, first, self.scalar);
            let second = if second_scalar == INT { second } else { round_to(b, second, second_scalar) };
            [first, second]
        })
    }
}

fn store_element(b: &mut Builder, vector: Value, index: u32, value: Value, scalar: Scalar) {
    let stored = if scalar == Scalar::BFloat { b.bits_of(value, scalar) } else { value };
    let pointer = b.offset_by(vector, u64::from(index * scalar.bits() / u8::BITS));
    b.store(pointer, stored);
}
