//! Unrolls the short loops whose counters index memory, so that private arrays can become variables.
//!
//! Apple's compiler leaves `#pragma unroll` to Apple's driver, so tiles of matrices arrive as arrays in loops. Only once
//! they are values can [`lower_matrices`](super::lower_matrices) see where the operands of a product come from. In any
//! other function, four neighbouring loads arrive as a loop too, and cannot be [merged](super::merge_accesses) so.
//!
//! One walk in program order tracks the variables that hold constants. At a loop it runs the counters ahead, to find
//! how often the body repeats, and then appends that many copies, in which the counters fold.

use crate::error::Result;
use crate::fold::integer;
use crate::ir::matrix::HalfTerm;
use crate::ir::{
    Binary, Body, Builder, Cast, Code, Compare, If, Inst, Loop, ObjectKind, Op, Stmt, Type, Value, Variable,
    for_each_inst,
};
use crate::limits;
use rustc_hash::FxHashMap;

/// A loop over 64 elements that tests at its top goes round once more.
const MAX_TRIP_COUNT: usize = 65;
/// The operations that unrolling may go through in one function. Later loops stay as they are.
const MAX_WORK: usize = 1 << 16;

/// The operations that a loop may become for [`Purpose::Accesses`].
const MAX_SMALL_SIZE: usize = 320;
/// The inner dimension that a loop may cover for [`Purpose::Products`] is 8 times this. All its factors are live at once.
const MAX_PRODUCT_STEPS: usize = 4;
/// The elements that a lane has of the smallest result that can be merged.
const MERGED_ELEMENTS: usize = 8;

/// What decides which loops are unrolled.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Those for [`Self::Accesses`], and all that index private arrays or vectors. It suits cooperative tensors too.
    Matrices,
    /// Only small ones of straight-line code, whatever memory they index. Others are left to the driver.
    Accesses,
    /// Only those that step through the inner dimension of a product of halves, so that the steps can be
    /// [merged](super::merge_matrices).
    Products,
}

/// Whether any loop may be one for [`Purpose::Accesses`].
pub fn has_small_loop(body: &Body) -> bool {
    fn search(body: &Body, code: &[Stmt]) -> bool {
        code.iter().any(|stmt| match stmt {
            Stmt::Inst(_) => false,
            Stmt::If(branch) => search(body, &branch.then) || search(body, &branch.otherwise),
            Stmt::Loop(repeated) => is_small(body, repeated) || search(body, &repeated.body),
        })
    }
    search(body, &body.code)
}

/// Whether the loop only computes, loads and stores, and ends by comparing with a constant.
fn is_small(body: &Body, repeated: &Loop) -> bool {
    let is_plain = |stmt: &Stmt| {
        let &Stmt::Inst(value) = stmt else { return false };
        let op = body[value].op;
        let moves_data = matches!(op, Op::Get(_) | Op::Set(_) | Op::Load { .. } | Op::Store { .. });
        op.is_arithmetic() || moves_data || matches!(op, Op::Offset { .. } | Op::InSpace(_))
    };
    let mut test = &body[repeated.repeat];
    if test.op == Op::Binary(Binary::Xor) {
        test = &body[test.args[0]];
    }
    test.args.iter().any(|&arg| body.as_constant(arg).is_some()) && repeated.body.iter().all(is_plain)
}

/// Whether each round is straight-line code that adds to a large enough product of halves.
fn steps_a_product(body: &Body, repeated: &Loop) -> bool {
    let mut elements = 0usize;
    for stmt in &repeated.body {
        let &Stmt::Inst(value) = stmt else { return false };
        elements += usize::from(HalfTerm::of(body, value).is_some());
    }
    elements > 0 && elements.is_multiple_of(MERGED_ELEMENTS)
}

pub fn run(b: &mut Builder, purpose: Purpose) -> Result<()> {
    let mut unroller = Unroller {
        purpose,
        is_index: find_indexing_variables(b, Purpose::Accesses),
        is_private_index: if purpose == Purpose::Matrices { find_indexing_variables(b, purpose) } else { Vec::new() },
        constants: vec![None; b.variables.len()],
        copies: (0..b.insts.len() as u32).map(Value).collect(),
        array_sizes: b.array_sizes.iter().copied().collect(),
        work_left: MAX_WORK,
    };
    let code = b.swap_code(Code::new());
    unroller.append_code(b, &code)?;
    b.fast = false;
    Ok(())
}

/// For each variable, whether an index into the memory that matters for `purpose` is computed from it.
fn find_indexing_variables(body: &Body, purpose: Purpose) -> Vec<bool> {
    let is_private_object =
        |value: Value| matches!(body[value].op, Op::Address(id) if matches!(body[id].kind, ObjectKind::Private { .. }));
    let mut is_private_pointer = vec![false; body.insts.len()];
    let mut indices = Vec::new();
    let mut is_indexing = vec![false; body.variables.len()];
    for_each_inst(&body.code, &mut |value| {
        if let (Op::Offset { .. }, &[base, index]) = (body[value].op, &body[value].args[..])
            && (purpose == Purpose::Accesses || is_private_pointer[base.index()] || is_private_object(base))
        {
            is_private_pointer[value.index()] = true;
            indices.push(index);
        }
        // A pointer may be the counter itself.
        if let (Op::Set(variable), &[pointer]) = (body[value].op, &body[value].args[..]) {
            is_indexing[variable.index()] |= is_private_pointer[pointer.index()] || is_private_object(pointer);
        }
        // An element of a vector is chosen by comparing its index with each position.
        if purpose == Purpose::Matrices && body[value].op == Op::Select {
            let condition = &body[body[value].args[0]];
            if condition.op == Op::Compare(Compare::Eq) {
                indices.push(condition.args[0]);
            }
        }
    });

    let mut is_visited = vec![false; body.insts.len()];
    while let Some(value) = indices.pop() {
        if is_visited[value.index()] {
            continue;
        }
        is_visited[value.index()] = true;
        let inst = &body[value];
        if let Op::Get(variable) = inst.op {
            is_indexing[variable.index()] = true;
        } else if inst.op.is_arithmetic() {
            indices.extend(&inst.args);
        }
    }
    is_indexing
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
    /// The same for private arrays and vectors. It is empty unless the purpose is [`Purpose::Matrices`].
    is_private_index: Vec<bool>,
    /// For each variable, the bits that it is known to hold at the point that the walk has reached.
    constants: Vec<Option<u64>>,
    /// For each original value, its latest copy.
    copies: Vec<Value>,
    array_sizes: FxHashMap<Value, u64>,
    work_left: usize,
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
        let (copy, outcome) = b.nested(|b| self.append_code(b, code));
        outcome?;
        Ok(copy)
    }

    fn append_inst(&mut self, b: &mut Builder, value: Value) -> Value {
        let Inst { op, ty, fast, mut args } = b[value].clone();
        for arg in &mut args {
            *arg = self.copies[arg.index()];
        }
        if let Op::Get(variable) = op
            && let Some(bits) = self.constants[variable.index()]
        {
            return build_known(b, ty, bits);
        }
        if let Op::Set(variable) = op {
            self.constants[variable.index()] = known_bits(b, args[0]);
        }
        b.fast = fast;
        let copy = b.emit(op, ty, &args);
        if let Some(&size) = self.array_sizes.get(&value)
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
        let then = self.nested(b, &branch.then)?;
        self.forget_variables_set_in(b, &branch.then);
        let otherwise = self.nested(b, &branch.otherwise)?;
        self.forget_variables_set_in(b, &branch.otherwise);
        b.push_if(condition, then, otherwise);
        Ok(())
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
            for _ in 0..trips {
                self.append_code(b, &repeated.body)?;
            }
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
        let mut size = 0;
        for_each_inst(&repeated.body, &mut |_| size += 1);
        let max_size = self.max_size(body, repeated, size)?.min(self.work_left);
        let mut trial = Trial { body, unroller: self, values: FxHashMap::default(), variables: FxHashMap::default() };
        let max_trips = MAX_TRIP_COUNT.min(max_size / size);
        let mut trips = 0;
        let mut repeats = Some(true);
        while repeats == Some(true) && trips < max_trips {
            repeats = trial.run_round(repeated);
            trips += 1;
        }
        self.work_left -= trips * size;
        if repeats == Some(false) { Some(trips) } else { None }
    }

    /// The operations that a loop of `size` may become, if it serves the purpose.
    fn max_size(&self, body: &Body, repeated: &Loop, size: usize) -> Option<usize> {
        if self.purpose == Purpose::Products {
            return steps_a_product(body, repeated).then_some(size * MAX_PRODUCT_STEPS);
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

/// Runs what is constant in a loop's body, and builds nothing. `None` stands for bits that are not known.
struct Trial<'a> {
    body: &'a Body,
    /// It knows what held ahead of the loop.
    unroller: &'a Unroller,
    values: FxHashMap<Value, Option<u64>>,
    variables: FxHashMap<Variable, Option<u64>>,
}

impl Trial<'_> {
    /// Whether the loop repeats after one more round, if that is known.
    fn run_round(&mut self, repeated: &Loop) -> Option<bool> {
        self.run_code(&repeated.body);
        Some(self.bits(repeated.repeat)? != 0)
    }

    fn run_code(&mut self, code: &[Stmt]) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let bits = self.execute(&self.body[value]);
                    self.values.insert(value, bits);
                }
                Stmt::If(branch) => match self.bits(branch.condition) {
                    Some(0) => self.run_side(&branch.otherwise, &branch.then),
                    Some(_) => self.run_side(&branch.then, &branch.otherwise),
                    None => self.forget(stmt),
                },
                Stmt::Loop(_) => self.forget(stmt),
            }
        }
    }

    fn run_side(&mut self, taken: &[Stmt], skipped: &[Stmt]) {
        for_each_inst(skipped, &mut |value| _ = self.values.insert(value, None));
        self.run_code(taken);
    }

    /// Nothing is known of what `stmt` computes or sets.
    fn forget(&mut self, stmt: &Stmt) {
        for_each_inst(std::slice::from_ref(stmt), &mut |value| {
            self.values.insert(value, None);
            if let Op::Set(variable) = self.body[value].op {
                self.variables.insert(variable, None);
            }
        });
    }

    fn bits(&self, value: Value) -> Option<u64> {
        match self.values.get(&value) {
            Some(&bits) => bits,
            None => known_bits(self.body, self.unroller.copies[value.index()]),
        }
    }

    fn execute(&mut self, inst: &Inst) -> Option<u64> {
        let operand = |position: usize| self.bits(inst.args[position]);
        let operand_type = || self.body[inst.args[0]].ty;
        let bits = match inst.op {
            Op::Get(variable) => {
                (*self.variables.get(&variable).unwrap_or(&self.unroller.constants[variable.index()]))?
            }
            Op::Set(variable) => {
                self.variables.insert(variable, operand(0));
                return None;
            }
            Op::Binary(op) => integer::binary(op, inst.ty, operand(0)?, operand(1)?)?,
            Op::Compare(op) => integer::compare(op, operand_type(), operand(0)?, operand(1)?)?.into(),
            Op::Cast(Cast::Unsigned) => operand(0)?,
            Op::Cast(Cast::Signed) => operand_type().signed(operand(0)?).cast_unsigned(),
            Op::Offset { stride } => {
                let steps = self.body[inst.args[1]].ty.signed(operand(1)?).cast_unsigned();
                operand(0)?.wrapping_add(steps.wrapping_mul(stride))
            }
            Op::InSpace(_) => operand(0)?,
            Op::Select if operand(0)? != 0 => operand(1)?,
            Op::Select => operand(2)?,
            // Not knowing is always right.
            _ => return None,
        };
        Some(bits & inst.ty.mask())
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
        run(&mut b, Purpose::Matrices).unwrap();
        let mut offsets = Vec::new();
        for_each_inst(&b.code, &mut |value| {
            if let Op::Store { .. } = b[value].op {
                offsets.push(b.constant_address(b[value].args[0]).unwrap().1);
            }
        });
        offsets
    }
}
