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

/// One time through the code.
struct Sweep {
    /// For each variable, whether it has been read so far.
    is_read: Vec<bool>,
    /// Whether what was read of each variable still holds.
    is_settled: bool,
}

impl Sweep {
    fn new(body: &Body) -> Self {
        Self { is_read: vec![false; body.variables.len()], is_settled: true }
    }
}

impl TrailingZeros {
    pub fn new(body: &Body) -> Self {
        let values = vec![0; body.insts.len()];
        let mut zeros = Self { values, variables: vec![MAX_ZEROS as u8; body.variables.len()] };
        // Counts only fall, so later sweeps can leave out the instructions that have come to zero.
        let mut open = Vec::with_capacity(body.insts.len());
        let mut sweep = Sweep::new(body);
        for_each_inst(&body.code, &mut |value| {
            if zeros.update(body, value, &mut sweep) > 0 {
                open.push(value);
            }
        });
        for sweeps_done in 1..=MAX_SWEEPS {
            if sweep.is_settled {
                break;
            }
            if sweeps_done == MAX_SWEEPS {
                zeros.variables.fill(0);
            }
            sweep = Sweep::new(body);
            open.retain(|&value| zeros.update(body, value, &mut sweep) > 0);
        }
        zeros
    }

    pub fn of(&self, body: &Body, value: Value) -> u32 {
        match body.as_constant(value) {
            Some(bits) => bits.trailing_zeros().min(MAX_ZEROS),
            None => self.values[value.index()].into(),
        }
    }

    /// Finds the count of the instruction `value` anew, or of the variable that it sets, and gives it.
    #[inline(always)]
    fn update(&mut self, body: &Body, value: Value, sweep: &mut Sweep) -> u8 {
        let inst = &body[value];
        if let Op::Get(variable) = inst.op {
            sweep.is_read[variable.index()] = true;
            self.values[value.index()] = self.variables[variable.index()];
        } else if let Op::Set(variable) = inst.op {
            let zeros = self.of(body, inst.args[0]) as u8;
            if zeros < self.variables[variable.index()] {
                self.variables[variable.index()] = zeros;
                sweep.is_settled &= !sweep.is_read[variable.index()];
            }
            return self.variables[variable.index()];
        } else if inst.ty.is_int() {
            self.values[value.index()] = self.of_result(body, inst).min(MAX_ZEROS) as u8;
        }
        self.values[value.index()]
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
