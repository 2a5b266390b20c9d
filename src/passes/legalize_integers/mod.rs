//! Computes in 32-bit words the integers whose types the device lacks.
//!
//! An integer of 8 or 16 bits is held zero-extended in one word ([`narrow`]), and one of 64 bits in a [`Pair`]. Types
//! that the device has are left alone. `resolve_pointers` has already made memory of a missing narrow type hold words.
//!
//! ```text
//! %2: I64 = Binary(Add) %0 %1      %5: I32 = Binary(Add) %0.low %1.low
//!                                  %6: Bool = Compare(ULt) %5 %0.low
//!                                  %7: I32 = Select %6 0x1 0x0
//!                                  %8: I32 = Binary(Add) %0.high %1.high
//!                                  %9: I32 = Binary(Add) %8 %7
//! ```
//!
//! No GPU divides 64-bit integers, and a driver takes some 500 instructions for it even where both fit in a word. So
//! [`division`] serves devices that have the type as well.
//!
//! A missing type remains only on the way between words and what words cannot stand for: a device address, or the bits
//! of a half or a double. There it is made by one instruction and read by the next, which the emitter writes without
//! it.

mod casts;
mod division;
mod floats;
mod memory;
mod narrow;
mod pair;
mod shared_divisions;
mod subgroups;
#[cfg(test)]
mod tests;

use crate::error::{Cause, Result};
use crate::ir::op_groups::{pipeline_op, pointer_op};
use crate::ir::{Binary, Body, Builder, Inst, Op, Signedness, Type, Value, Variable, VariableInfo};
use crate::{Feature, Features, Target};
use pair::Pair;
use shared_divisions::{Operands, SharedDivisions};

pub fn is_needed(body: &Body, target: &Target) -> bool {
    let features = [Feature::Int8, Feature::Int16, Feature::Int64, Feature::SubgroupExtendedTypes];
    !features.into_iter().all(|feature| target.features.contains(feature))
        || (splits_divisions(target) && body.insts.iter().any(|inst| is_long_division(body, inst)))
}

/// Old lavapipe ends all loops of a shader after 65,535 rounds in all, so it keeps its own division.
fn splits_divisions(target: &Target) -> bool {
    !target.leaky_loops
}

/// Drivers multiply to divide by a constant.
fn is_long_division(body: &Body, inst: &Inst) -> bool {
    let divides = matches!(inst.op, Op::Binary(Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem));
    divides && inst.ty == Type::I64 && body.as_constant(inst.args[1]).is_none()
}

/// SIMD-groups must be lowered, and dead code removed.
pub fn run(b: &mut Builder, target: &Target) -> Result<()> {
    let mut legalizer = Legalizer {
        features: target.features,
        subgroup_size: target.subgroup_size,
        splits_divisions: splits_divisions(target),
        divisions: SharedDivisions::new(b),
        words: vec![None; b.insts.len()],
        high_variables: split_variables(b, target.features),
    };
    b.rewrite(|b, value| {
        if !legalizer.is_illegal(b, &b[value]) {
            return Ok(None);
        }
        let inst = b[value].clone();
        Ok(Some(match legalizer.lower(b, value, &inst)? {
            Lowered::Integer(words) => legalizer.define(b, value, words),
            Lowered::Other(result) => result,
            // Its own value drops it from the code.
            Lowered::Nothing => value,
        }))
    })
}

/// Makes a word of each variable of a missing type. Returns the new variable for the upper half of each 64-bit one.
fn split_variables(b: &mut Builder, features: Features) -> Vec<Option<Variable>> {
    let mut high_variables = vec![None; b.variables.len()];
    for (index, high) in high_variables.iter_mut().enumerate() {
        let info = b.variables[index];
        if !features.lacks_integer(info.ty) {
            continue;
        }
        let word = VariableInfo { ty: Type::I32, ..info };
        b.variables[index] = word;
        if info.ty == Type::I64 {
            *high = Some(b.declare(word));
        }
    }
    high_variables
}

/// The result of an instruction's new form.
enum Lowered {
    /// An integer of any type, zero-extended.
    Integer(Pair),
    Other(Value),
    Nothing,
}

/// The state of the rewrite. [`casts`] and [`memory`] add methods.
struct Legalizer {
    features: Features,
    subgroup_size: u32,
    splits_divisions: bool,
    divisions: SharedDivisions,
    /// For each value of a missing type that has been lowered, what holds it.
    words: Vec<Option<Pair>>,
    high_variables: Vec<Option<Variable>>,
}

impl Legalizer {
    fn is_illegal(&self, body: &Body, inst: &Inst) -> bool {
        if matches!(inst.op, Op::Subgroup(_)) && inst.ty == Type::I64 {
            return self.lacks(Type::I64) || !self.features.contains(Feature::SubgroupExtendedTypes);
        }
        if self.splits_divisions && is_long_division(body, inst) {
            return true;
        }
        self.lacks(inst.ty) || inst.args.iter().any(|&arg| self.lacks(body[arg].ty))
    }

    fn lacks(&self, ty: Type) -> bool {
        self.features.lacks_integer(ty)
    }

    /// The integer `x`, of any type, zero-extended to two words.
    fn words(&self, b: &mut Builder, x: Value) -> Pair {
        if let Some(&Some(words)) = self.words.get(x.index()) {
            return words;
        }
        if self.lacks(b.ty(x)) {
            // It was not lowered, so it is a constant or poison.
            let bits = b.as_constant(x).unwrap_or(0);
            return Pair::constant(b, bits);
        }
        if b.ty(x) == Type::I64 {
            let [low, high] = b.split_halves(x);
            return Pair { low, high };
        }
        let word = b.resize_unsigned(x, Type::I32);
        Pair::zero_extended(b, word)
    }

    /// Makes `words` the result of `value`, and gives what its users are to name.
    fn define(&mut self, b: &mut Builder, value: Value, words: Pair) -> Value {
        let ty = b.ty(value);
        if self.lacks(ty) {
            self.words[value.index()] = Some(words);
            value
        } else if ty == Type::I64 {
            b.join(words.low, words.high)
        } else {
            b.resize_unsigned(words.low, ty)
        }
    }

    /// Appends the new form of `inst`, which defines `value`.
    fn lower(&mut self, b: &mut Builder, value: Value, inst: &Inst) -> Result<Lowered> {
        let args = &inst.args;
        let words = match inst.op {
            // The only unary operation on these types is `Opaque`.
            Op::Unary(op) => self.words(b, args[0]).map(|word| b.unary(op, word)),
            Op::Binary(op @ (Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem)) if inst.ty == Type::I64 => {
                self.divide(b, value, op, args[0], args[1])
            }
            Op::Binary(op) => {
                let x = self.words(b, args[0]);
                let y = self.words(b, args[1]);
                if inst.ty == Type::I64 {
                    x.binary(b, op, y)?
                } else {
                    let word = narrow::binary(b, op, inst.ty, x.low, y.low);
                    Pair::zero_extended(b, word)
                }
            }
            Op::Compare(op) => {
                let x = self.words(b, args[0]);
                let y = self.words(b, args[1]);
                return Ok(Lowered::Other(match b.ty(args[0]) {
                    Type::I64 => x.compare(b, op, y),
                    ty => narrow::compare(b, op, ty, x.low, y.low),
                }));
            }
            Op::Select => {
                let then = self.words(b, args[1]);
                let otherwise = self.words(b, args[2]);
                Pair::select(b, args[0], then, otherwise)
            }
            Op::Cast(op) => return Ok(self.cast(b, op, args[0], inst.ty)),
            Op::Join => self.join(b, args[0], args[1]),
            Op::Get(variable) => self.get(b, variable),
            Op::Set(variable) => {
                self.set(b, variable, args[0]);
                return Ok(Lowered::Nothing);
            }
            Op::LoadElement(memory) | Op::StoreElement(memory) | Op::AtomicElement(memory, _) => {
                return self.access(b, memory, inst);
            }
            Op::Subgroup(op) if inst.ty == Type::I64 => {
                let x = self.words(b, args[0]);
                subgroups::lower(b, op, x, &args[1..], self.subgroup_size)?
            }
            Op::Residency => {
                let word = b.append(Op::Residency, Type::I32, &[]);
                Pair::zero_extended(b, word)
            }

            // These are gone by now, or never have such a type.
            Op::Const(_) | Op::Poison | Op::SpecConstant { .. } | pointer_op!() => return Err(no_form(inst.op)),
            Op::MakeTuple | Op::Extract(_) | Op::Fma | Op::Handle(_) | Op::Image(_) => return Err(no_form(inst.op)),
            Op::Input(..) | Op::Interpolate(..) | Op::Thread(..) | Op::Simd(_) | Op::Subgroup(_) | Op::Tile(_) => {
                return Err(no_form(inst.op));
            }
            Op::Barrier(..) | Op::Derivative(_) | Op::Vector(_) | Op::RayQuery(..) | pipeline_op!() => {
                return Err(no_form(inst.op));
            }
        };
        Ok(Lowered::Integer(words))
    }

    /// The quotient or the remainder of two `I64`, in place of the instruction `value`.
    fn divide(&mut self, b: &mut Builder, value: Value, op: Binary, dividend: Value, divisor: Value) -> Pair {
        let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
        let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
        let operands = Operands { dividend, divisor, signedness };
        let division = self.divisions.find(operands, value).unwrap_or_else(|| {
            let x = self.words(b, dividend);
            let y = self.words(b, divisor);
            let division = if is_signed { division::signed(b, x, y) } else { division::unsigned(b, x, y) };
            self.divisions.add(operands, value, division);
            division
        });
        if matches!(op, Binary::UDiv | Binary::SDiv) { division.quotient } else { division.remainder }
    }

    fn get(&self, b: &mut Builder, variable: Variable) -> Pair {
        let low = b.get(variable);
        match self.high_variables[variable.index()] {
            Some(high) => Pair { low, high: b.get(high) },
            None => Pair::zero_extended(b, low),
        }
    }

    fn set(&self, b: &mut Builder, variable: Variable, value: Value) {
        let words = self.words(b, value);
        b.set(variable, words.low);
        if let Some(high) = self.high_variables[variable.index()] {
            b.set(high, words.high);
        }
    }
}

fn no_form(op: Op) -> Cause {
    Cause::Internal(format!("{op:?} has no form in 32-bit words"))
}
