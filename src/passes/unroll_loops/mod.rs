//! Unrolls the short loops whose counters index memory, so that private arrays can become variables.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles of matrices arrive as arrays in loops. Only
//! once they are values can [`lower_matrices`](super::lower_matrices) see where the operands of a product come from. In
//! any other function, four neighbouring loads arrive as a loop too, and cannot be [merged](super::merge_accesses) so.
//!
//! One walk in program order tracks the variables that hold constants. At a loop that is among the
//! [`candidates`], a [`trial`] runs the counters ahead to find how often the body repeats. The walk then appends that
//! many copies, in which the counters fold.

mod candidates;
mod trial;

pub use candidates::has_small_loop;

use crate::Target;
use crate::error::Result;
use crate::ir::{Body, Builder, Code, If, Inst, Loop, ObjectKind, Op, Stmt, Type, Value, Variable, for_each_inst};
use crate::limits;
use candidates::{find_indexing_variables, is_small, steps_a_product};
use rustc_hash::FxHashMap;
use std::mem;
use trial::{Outcome, Trial};

/// A loop over 64 elements that tests at its top goes round once more.
const MAX_TRIP_COUNT: usize = 65;
/// The operations that unrolling may go through in one function. Later loops stay as they are.
const MAX_WORK: usize = 1 << 16;

/// The operations that a loop may become for [`Purpose::Accesses`].
const MAX_SMALL_SIZE: usize = 320;
/// The small matrices along the inner dimension that a loop may cover for [`Purpose::Products`]. All are live at once.
const MAX_PRODUCT_STEPS: usize = 4;

/// What decides which loops are unrolled.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Those for [`Self::Accesses`], and all that index private arrays or vectors. It suits cooperative tensors too,
    /// and kernels that may be [split](super::split_simd).
    Arrays,
    /// Only small ones of straight-line code, whatever memory they index. Others are left to the driver.
    Accesses,
    /// Only those that step through the inner dimension of a product of halves, so that the steps can be
    /// [merged](super::merge_matrices).
    Products,
}

/// Emulation may copy the code for each lane that an invocation carries. With more copies than this, SwiftShader takes
/// minutes over unrolled code, or crashes.
const MAX_COPIES: u32 = 4;

/// Whether the driver can take unrolled code.
pub fn suits(target: &Target) -> bool {
    !target.slow_compiler || target.simd_width / target.subgroup_size <= MAX_COPIES
}

/// Returns whether any loop was unrolled.
pub fn run(b: &mut Builder, purpose: Purpose) -> Result<bool> {
    let mut unroller = Unroller {
        purpose,
        is_index: find_indexing_variables(b, Purpose::Accesses),
        is_private_index: if purpose == Purpose::Arrays { find_indexing_variables(b, purpose) } else { Vec::new() },
        constants: vec![None; b.variables.len()],
        copies: (0..b.insts.len() as u32).map(Value).collect(),
        array_sizes: b.array_sizes.iter().copied().collect(),
        work_left: MAX_WORK,
        known_log: Vec::new(),
        is_copying: false,
        has_unrolled: false,
        trial_values: Vec::new(),
    };
    let code = b.swap_code(Code::new());
    unroller.append_code(b, &code)?;
    b.fast = false;
    Ok(unroller.has_unrolled)
}

fn instruction_count(code: &[Stmt]) -> usize {
    let mut count = 0;
    for_each_inst(code, &mut |_| count += 1);
    count
}

/// The bits of a constant number, or the made-up address of a constant place in a private object.
fn known_bits(body: &Body, value: Value) -> Option<u64> {
    if body[value].ty != Type::Pointer {
        return body.as_constant(value);
    }
    let (object, offset) = body.constant_address(value)?;
    let ObjectKind::Private { size } = body[object].kind else { return None };
    if offset <= size.into() { Some(object.address() + offset) } else { None }
}

/// Undoes [`known_bits`].
fn build_known(b: &mut Builder, ty: Type, bits: u64) -> Value {
    match b.locate(bits) {
        Some((object, offset)) if ty == Type::Pointer => {
            let start = b.address(object);
            b.offset_by(start, offset)
        }
        _ => b.constant(ty, bits),
    }
}

struct Unroller {
    purpose: Purpose,
    /// For each variable, whether it indexes any memory.
    is_index: Vec<bool>,
    /// The same for private arrays and vectors. It is empty unless the purpose is [`Purpose::Arrays`].
    is_private_index: Vec<bool>,
    /// For each variable, the bits that it is known to hold at the point that the walk has reached.
    constants: Vec<Option<u64>>,
    /// The variables that have come to hold known bits, in that order.
    known_log: Vec<Variable>,
    /// Whether the walk is in a loop that is being unrolled. Elsewhere an instruction runs once, and needs no copy.
    is_copying: bool,
    has_unrolled: bool,
    /// For each original value, its latest copy.
    copies: Vec<Value>,
    array_sizes: FxHashMap<Value, u64>,
    work_left: usize,
    /// Kept from one trial to the next, so that each costs only as much as its loop is large.
    trial_values: Vec<Outcome>,
}

impl Unroller {
    fn append_code(&mut self, b: &mut Builder, code: &[Stmt]) -> Result<()> {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.copies[value.index()] = self.append_inst(b, value),
                Stmt::If(branch) => self.append_branch(b, branch)?,
                Stmt::Loop(repeated) => self.append_loop(b, repeated)?,
            }
        }
        limits::INSTRUCTIONS.check(b.insts.len())
    }

    fn nested(&mut self, b: &mut Builder, code: &[Stmt]) -> Result<Code> {
        if code.is_empty() {
            return Ok(Code::new());
        }
        let (copy, outcome) = b.nested(|b| self.append_code(b, code));
        outcome?;
        Ok(copy)
    }

    #[inline(always)]
    fn append_inst(&mut self, b: &mut Builder, value: Value) -> Value {
        let inst = &b[value];
        if let Op::Get(variable) = inst.op
            && let Some(bits) = self.constants[variable.index()]
        {
            let ty = inst.ty;
            return build_known(b, ty, bits);
        }
        if let Op::Set(variable) = inst.op {
            let bits = known_bits(b, self.copies[inst.args[0].index()]);
            self.constants[variable.index()] = bits;
            if bits.is_some() {
                self.known_log.push(variable);
            }
        }
        b.fast = inst.fast;
        if self.is_copying {
            return self.append_copy(b, value);
        }
        b.insts[value.index()].replace_args(|arg| self.copies[arg.index()]);
        b.emit_again(value)
    }

    fn append_copy(&self, b: &mut Builder, value: Value) -> Value {
        let mut inst = b[value].clone();
        inst.replace_args(|arg| self.copies[arg.index()]);
        let Inst { op, ty, args, .. } = inst;
        let copy = b.emit(op, ty, &args);
        if let Op::Offset { .. } = op
            && let Some(&size) = self.array_sizes.get(&value)
            && b[copy].op == op
            && b[copy].args == args
        {
            b.array_sizes.push((copy, size));
        }
        copy
    }

    fn append_branch(&mut self, b: &mut Builder, branch: &If) -> Result<()> {
        let condition = self.copies[branch.condition.index()];
        if let Some(truth) = b.as_constant(condition) {
            let (taken, skipped) =
                if truth == 0 { (&branch.otherwise, &branch.then) } else { (&branch.then, &branch.otherwise) };
            self.discard(b, skipped);
            return self.append_code(b, taken);
        }
        let then = self.side(b, &branch.then)?;
        let otherwise = self.side(b, &branch.otherwise)?;
        b.push_if(condition, then, otherwise);
        Ok(())
    }

    /// The new form of one side of a branch. What it sets is not known after it.
    fn side(&mut self, b: &mut Builder, code: &[Stmt]) -> Result<Code> {
        let start = self.known_log.len();
        let side = self.nested(b, code)?;
        for variable in self.known_log.drain(start..) {
            self.constants[variable.index()] = None;
        }
        Ok(side)
    }

    /// Makes poison of the values of `code`, which does not run. Code that is just as dead may still name them.
    fn discard(&mut self, b: &mut Builder, code: &[Stmt]) {
        for_each_inst(code, &mut |value| {
            let ty = b.ty(value);
            if ty.is_scalar() {
                self.copies[value.index()] = b.poison(ty);
            }
        });
    }

    fn append_loop(&mut self, b: &mut Builder, repeated: &Loop) -> Result<()> {
        if let Some(trips) = self.trip_count(b, repeated) {
            let was_copying = mem::replace(&mut self.is_copying, true);
            for _ in 0..trips {
                self.append_code(b, &repeated.body)?;
            }
            self.is_copying = was_copying;
            self.has_unrolled = true;
            return Ok(());
        }
        self.forget_variables_set_in(b, &repeated.body);
        let body = self.nested(b, &repeated.body)?;
        b.push_loop(body, self.copies[repeated.repeat.index()]);
        Ok(())
    }

    fn forget_variables_set_in(&mut self, body: &Body, code: &[Stmt]) {
        for_each_inst(code, &mut |value| {
            if let Op::Set(variable) = body[value].op {
                self.constants[variable.index()] = None;
            }
        });
    }

    /// How often the loop runs from here, if it is to be unrolled.
    fn trip_count(&mut self, body: &Body, repeated: &Loop) -> Option<usize> {
        let max_size = self.max_size(body, repeated)?.min(self.work_left);
        let size = instruction_count(&repeated.body);
        let mut values = mem::take(&mut self.trial_values);
        values.resize(self.copies.len(), Outcome::Outside);
        let mut trial = Trial::new(body, self, &mut values);
        let max_trips = MAX_TRIP_COUNT.min(max_size / size);
        let mut trips = 0;
        let mut repeats = Some(true);
        while repeats == Some(true) && trips < max_trips {
            repeats = trial.run_round(repeated);
            trips += 1;
        }
        trial.finish(repeated);
        self.trial_values = values;
        self.work_left -= trips * size;
        if repeats == Some(false) { Some(trips) } else { None }
    }

    /// The operations that the loop may become, if it serves the purpose.
    fn max_size(&self, body: &Body, repeated: &Loop) -> Option<usize> {
        if self.purpose == Purpose::Products {
            return steps_a_product(body, repeated).then(|| instruction_count(&repeated.body) * MAX_PRODUCT_STEPS);
        }
        if self.steps_an_index(body, repeated, &self.is_private_index) {
            return Some(MAX_WORK);
        }
        (self.steps_an_index(body, repeated, &self.is_index) && is_small(body, repeated)).then_some(MAX_SMALL_SIZE)
    }

    /// Whether the loop sets a variable that starts as a constant, and is among those that `is_index` marks.
    fn steps_an_index(&self, body: &Body, repeated: &Loop, is_index: &[bool]) -> bool {
        // A loop that tests at its top has its work, and its step, in a branch.
        let work = match &repeated.body[..] {
            [.., Stmt::If(branch), Stmt::Inst(flag)] if *flag == repeated.repeat => &branch.then[..],
            _ => &[],
        };
        repeated.body.iter().chain(work).any(|stmt| {
            let &Stmt::Inst(value) = stmt else { return false };
            let Op::Set(variable) = body[value].op else { return false };
            is_index.get(variable.index()) == Some(&true) && self.constants[variable.index()].is_some()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::divergent;

    #[test]
    fn a_pointer_can_be_the_counter() {
        let mut b = Builder::default();
        let array = b.allocate(ObjectKind::Private { size: 12 });
        let input = divergent(&mut b);
        let end = b.offset_by(array, 12);
        let cursor = b.variable_from(array);
        b.repeat(|b| {
            let element = b.get(cursor);
            b.store(element, input);
            let next = b.offset_by(element, 4);
            b.set(cursor, next);
            b.ne(next, end)
        });

        assert_eq!(stored_offsets(b), [0, 4, 8]);
    }

    #[test]
    fn a_loop_can_test_at_its_top() {
        let mut b = Builder::default();
        let array = b.allocate(ObjectKind::Private { size: 12 });
        let input = divergent(&mut b);
        let start = b.u32(0);
        let counter = b.variable_from(start);
        b.repeat(|b| {
            let index = b.get(counter);
            let goes_on = b.ult(index, 3);
            let stop = b.bool(false);
            let work = |b: &mut Builder| {
                let element = b.offset(array, index, 4);
                b.store(element, input);
                let next = b.add(index, 1);
                b.set(counter, next);
                smallvec::smallvec![b.bool(true)]
            };
            b.if_else(goes_on, work, &[stop])[0]
        });

        assert_eq!(stored_offsets(b), [0, 4, 8]);
    }

    /// Where the code stores, once it is unrolled.
    fn stored_offsets(mut b: Builder) -> Vec<u64> {
        run(&mut b, Purpose::Arrays).unwrap();
        let mut offsets = Vec::new();
        for_each_inst(&b.code, &mut |value| {
            if let Op::Store { .. } = b[value].op {
                offsets.push(b.constant_address(b[value].args[0]).unwrap().1);
            }
        });
        offsets
    }
}
