//! Finds how many low bits of each integer are always zero, which is what proves a position to be aligned.

use crate::ir::{Binary, Body, Cast, Inst, Op, Value, for_each_inst};

/// More are never needed, and are counted as this many.
pub const MAX_ZEROS: u32 = 8;
/// A loop takes two sweeps. Variables that have not settled after this many are taken to hold anything.
const MAX_SWEEPS: usize = 4;

pub struct TrailingZeros {
    values: Vec<u8>,
    /// The least of all that each variable is set to.
    variables: Vec<u8>,
}

impl TrailingZeros {
    pub fn new(body: &Body) -> Self {
        let values = vec![0; body.insts.len()];
        let mut zeros = Self { values, variables: vec![MAX_ZEROS as u8; body.variables.len()] };
        let mut open = Vec::with_capacity(body.insts.len());
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if inst.ty.is_int() || matches!(inst.op, Op::Get(_) | Op::Set(_)) {
                open.push(value);
            }
        });
        for _ in 0..MAX_SWEEPS {
            if zeros.sweep(body, &mut open) {
                return zeros;
            }
        }
        zeros.variables.fill(0);
        zeros.sweep(body, &mut open);
        zeros
    }

    pub fn of(&self, body: &Body, value: Value) -> u32 {
        match body.as_constant(value) {
            Some(bits) => bits.trailing_zeros().min(MAX_ZEROS),
            None => self.values[value.index()].into(),
        }
    }

    /// Goes through the `open` instructions once. Counts only fall, so it drops those that have come to zero. Returns
    /// whether what it read of each variable still holds at the end.
    fn sweep(&mut self, body: &Body, open: &mut Vec<Value>) -> bool {
        let mut is_read = vec![false; self.variables.len()];
        let mut is_settled = true;
        open.retain(|&value| {
            let inst = &body[value];
            let zeros = match inst.op {
                Op::Get(variable) => {
                    is_read[variable.index()] = true;
                    self.variables[variable.index()]
                }
                Op::Set(variable) => {
                    let zeros = self.of(body, inst.args[0]) as u8;
                    if zeros < self.variables[variable.index()] {
                        self.variables[variable.index()] = zeros;
                        is_settled &= !is_read[variable.index()];
                    }
                    self.variables[variable.index()]
                }
                _ => self.of_result(body, inst).min(MAX_ZEROS) as u8,
            };
            self.values[value.index()] = zeros;
            zeros > 0
        });
        is_settled
    }

    fn of_result(&self, body: &Body, inst: &Inst) -> u32 {
        use Binary::{AShr, Add, And, LShr, Mul, Or, SMax, SMin, Shl, Sub, UMax, UMin, Xor};
        let operand = |position: usize| self.of(body, inst.args[position]);
        let shift = || body.as_constant(inst.args[1]).filter(|&count| count < inst.ty.bits().into());
        match inst.op {
            Op::Binary(Add | Sub | Or | Xor | UMin | UMax | SMin | SMax) => operand(0).min(operand(1)),
            Op::Binary(And) => operand(0).max(operand(1)),
            Op::Binary(Mul) => operand(0) + operand(1),
            Op::Binary(Shl) => operand(0) + shift().unwrap_or(0) as u32,
            Op::Binary(LShr | AShr) => shift().map_or(0, |count| operand(0).saturating_sub(count as u32)),
            Op::Cast(Cast::Unsigned | Cast::Signed) => operand(0),
            Op::Select => operand(1).min(operand(2)),
            _ => 0,
        }
    }
}
