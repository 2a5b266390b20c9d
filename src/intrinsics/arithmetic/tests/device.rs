//! Runs an expansion on the worst device that Vulkan allows.

use crate::fold::tests::evaluate;
use crate::ir::{Binary, Body, Code, Op, Stmt, Type, Unary, Value};
use fastrand::Rng;
use smallvec::SmallVec;

/// Its divisions and roots are off by as much as they may be, and what is undefined gives random bits.
pub struct SloppyDevice<'a> {
    body: &'a Body,
    values: Vec<u64>,
    variables: Vec<u64>,
    rng: Rng,
}

impl<'a> SloppyDevice<'a> {
    pub fn new(body: &'a Body) -> Self {
        let values = (0..body.insts.len()).map(|i| body.as_constant(Value(i as u32)).unwrap_or(0)).collect();
        Self { body, values, variables: vec![0; body.variables.len()], rng: Rng::with_seed(0) }
    }

    /// The bits of `result`, with `inputs` in the first variables.
    pub fn compute(&mut self, inputs: &[u64], result: Value) -> u64 {
        self.variables[..inputs.len()].copy_from_slice(inputs);
        self.run(&self.body.code);
        self.values[result.index()]
    }

    fn run(&mut self, code: &Code) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.values[value.index()] = self.execute(value),
                Stmt::If(branch) if self.values[branch.condition.index()] != 0 => self.run(&branch.then),
                Stmt::If(branch) => self.run(&branch.otherwise),
                Stmt::Loop(repeated) => loop {
                    self.run(&repeated.body);
                    if self.values[repeated.repeat.index()] == 0 {
                        break;
                    }
                },
            }
        }
    }

    fn execute(&mut self, value: Value) -> u64 {
        let inst = &self.body[value];
        let operands: SmallVec<[u64; 4]> = inst.args.iter().map(|arg| self.values[arg.index()]).collect();
        match inst.op {
            Op::Get(variable) => return self.variables[variable.index()],
            Op::Set(variable) => return std::mem::replace(&mut self.variables[variable.index()], operands[0]),
            _ => {}
        }
        let from = inst.args.first().map_or(inst.ty, |&arg| self.body[arg].ty);
        let exact = evaluate(inst.op, from, inst.ty, &operands);
        let (Some(bits), Some(error)) = (exact, allowed_error(inst.op, from, &operands)) else {
            return self.rng.u64(..) & inst.ty.mask();
        };
        if error == 0 || !is_well_inside_normal_range(bits) {
            return bits;
        }
        if self.rng.bool() { bits + error } else { bits - error }
    }
}

/// Whole units of error, beyond the half unit of rounding. `None` outside the operation's domain.
fn allowed_error(op: Op, from: Type, operands: &[u64]) -> Option<u64> {
    let float = |index: usize| f32::from_bits(operands[index] as u32);
    match op {
        Op::Binary(Binary::FDiv) if from == Type::F32 => {
            let divisor = float(1).abs();
            let is_in_range = (f32::MIN_POSITIVE..=1.0 / f32::MIN_POSITIVE).contains(&divisor);
            (is_in_range || divisor.is_nan()).then_some(2)
        }
        Op::Unary(Unary::Sqrt) => float(0).is_normal().then_some(4),
        Op::Unary(Unary::InverseSqrt) => float(0).is_normal().then_some(1),
        _ => Some(0),
    }
}

/// Whether a `float` stays normal with a few units added or taken.
fn is_well_inside_normal_range(bits: u64) -> bool {
    const MARGIN: u32 = 16;
    let magnitude = f32::from_bits(bits as u32).abs().to_bits();
    (f32::MIN_POSITIVE.to_bits() + MARGIN..=f32::MAX.to_bits() - MARGIN).contains(&magnitude)
}
