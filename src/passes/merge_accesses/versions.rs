//! Gives a loop a second version, for when its runs turn out to be aligned.
//!
//! Whether a row starts at a multiple of 16 bytes mostly depends on a stride or an address that only the application
//! knows. A test at each access would keep the driver from overlapping loads. So the alignment that a run wants is
//! traced back to values from ahead of the loop, and those are tested once:
//!
//! ```text
//! do { load a[row + 4 * i], and its 3 neighbours }      if row & 3 == 0 { the loop, with a vector } else { the loop }
//! ```

use super::runs::Run;
use crate::ir::{Binary, Body, Builder, Cast, Code, Op, Stmt, Stmts, Value, Values, Variable, for_each_inst};
use crate::passes::analysis::{Convergence, TrailingZeros};
use rustc_hash::FxHashMap;
use std::slice;

/// The operations in a loop that is worth having twice.
const MAX_LOOP_SIZE: usize = 4096;
/// The operations that the trace of one run may go through.
const MAX_STEPS: usize = 64;

/// Returns the runs of the new loops. Every definition must dominate its uses.
pub fn add(b: &mut Builder, runs: &[Run]) -> Vec<Run> {
    let by_first_member = runs.iter().map(|run| (run.members[0], run)).collect();
    let mut versioner = Versioner { zeros: TrailingZeros::new(b), by_first_member, new_runs: Vec::new() };
    b.rebuild_all(|b, code| versioner.append_code(b, code));
    b.fast = false;
    versioner.new_runs
}

/// What has to hold ahead of a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Value(Value),
    Variable(Variable),
}

/// How many low bits have to be zero, for each subject.
type Conditions = FxHashMap<Subject, u32>;

struct Versioner<'a> {
    zeros: TrailingZeros,
    by_first_member: FxHashMap<Value, &'a Run>,
    new_runs: Vec<Run>,
}

impl Versioner<'_> {
    fn append_code(&mut self, b: &mut Builder, code: Stmts) {
        for mut stmt in code {
            if let Stmt::Loop(_) = stmt
                && let Some((is_aligned, aligned)) = self.build_version(b, slice::from_ref(&stmt))
            {
                b.push_if(is_aligned, aligned, vec![stmt]);
            } else {
                b.rebuild_within(&mut stmt, |b, code| self.append_code(b, code));
                b.code.push(stmt);
            }
        }
    }

    /// Appends the test for the loop that `code` is, and gives it with a copy of the loop, if any run gains by that.
    fn build_version(&mut self, b: &mut Builder, code: &[Stmt]) -> Option<(Value, Code)> {
        let inside = Inside::of(b, code)?;
        let mut conditions = Conditions::default();
        let mut aligned_runs = Vec::new();
        for value in &inside.insts {
            if let Some(&run) = self.by_first_member.get(value)
                && let Some(zeros) = run.missing_alignment()
                && let Some(more) = inside.trace(b, &self.zeros, b[*value].args[0], zeros)
            {
                for (subject, zeros) in more {
                    require(&mut conditions, subject, zeros);
                }
                aligned_runs.push(*value);
            }
        }
        if aligned_runs.is_empty() {
            return None;
        }

        let is_aligned = test(b, conditions);
        let mut copies = FxHashMap::default();
        let version = copy(b, code, &mut copies);
        for value in &inside.insts {
            if let Some(&run) = self.by_first_member.get(value) {
                let mut run = Run { members: run.members.iter().map(|member| copies[member]).collect(), ..*run };
                if aligned_runs.contains(value) {
                    run.assume_aligned();
                }
                self.new_runs.push(run);
            }
        }
        Some((is_aligned, version))
    }
}

/// Returns whether that is news.
fn require(conditions: &mut Conditions, subject: Subject, zeros: u32) -> bool {
    let required = conditions.entry(subject).or_default();
    let is_more = zeros > *required;
    *required = zeros.max(*required);
    is_more
}

/// What a loop holds.
struct Inside {
    /// By rising number.
    insts: Vec<Value>,
    written: FxHashMap<Variable, Values>,
}

impl Inside {
    /// `None` if the loop is too large, or if threads that take different versions would miss each other.
    fn of(body: &Body, code: &[Stmt]) -> Option<Self> {
        let mut inside = Self { insts: Vec::new(), written: FxHashMap::default() };
        let mut involves_others = false;
        for_each_inst(code, &mut |value| {
            let inst = &body[value];
            inside.insts.push(value);
            involves_others |= Convergence::of(inst.op) != Convergence::None;
            involves_others |= matches!(inst.op, Op::Image(_) | Op::Derivative(_));
            involves_others |= inst.op.has_effect() && !matches!(inst.op, Op::StoreElement(_));
            if let Op::Set(variable) = inst.op {
                inside.written.entry(variable).or_default().push(inst.args[0]);
            }
        });
        inside.insts.sort_unstable_by_key(|value| value.index());
        (!involves_others && inside.insts.len() <= MAX_LOOP_SIZE).then_some(inside)
    }

    fn contains(&self, value: Value) -> bool {
        self.insts.binary_search_by_key(&value.index(), |value| value.index()).is_ok()
    }

    /// What is enough for `position` to end in `zeros` zeros in every round.
    fn trace(&self, body: &Body, known: &TrailingZeros, position: Value, zeros: u32) -> Option<Conditions> {
        use Binary::{Add, LShr, Mul, Or, Shl, Sub};
        let mut conditions = Conditions::default();
        let mut wanted = vec![(position, zeros)];
        for _ in 0..MAX_STEPS {
            let Some((value, zeros)) = wanted.pop() else { return Some(conditions) };
            let inst = &body[value];
            if known.of(body, value) >= zeros {
                continue;
            }
            if inst.op.is_constant() || zeros >= inst.ty.bits() {
                return None;
            }
            if !self.contains(value) {
                require(&mut conditions, Subject::Value(value), zeros);
                continue;
            }
            let shift = || body.as_constant(inst.args[1]).filter(|&count| count < inst.ty.bits().into());
            match inst.op {
                Op::Get(variable) => {
                    if require(&mut conditions, Subject::Variable(variable), zeros) {
                        wanted.extend(self.written.get(&variable).into_iter().flatten().map(|&next| (next, zeros)));
                    }
                }
                Op::Binary(Add | Sub | Or) | Op::Cast(Cast::Unsigned | Cast::Signed) => {
                    wanted.extend(inst.args.iter().map(|&arg| (arg, zeros)));
                }
                Op::Binary(Mul) => {
                    let [x, y] = [inst.args[0], inst.args[1]];
                    let is_stride = !body[y].op.is_constant() && !self.contains(y);
                    let (traced, other) = if is_stride { (y, x) } else { (x, y) };
                    wanted.push((traced, zeros.saturating_sub(known.of(body, other))));
                }
                Op::Binary(Shl) => wanted.push((inst.args[0], zeros.saturating_sub(shift()? as u32))),
                Op::Binary(LShr) => wanted.push((inst.args[0], zeros + shift()? as u32)),
                _ => return None,
            }
        }
        None
    }
}

fn test(b: &mut Builder, conditions: Conditions) -> Value {
    let mut all_hold = b.bool(true);
    for (subject, zeros) in conditions {
        let value = match subject {
            Subject::Value(value) => value,
            Subject::Variable(variable) => b.get(variable),
        };
        let low_bits = b.and(value, (1u64 << zeros) - 1);
        let holds = b.eq(low_bits, 0);
        all_hold = b.and(all_hold, holds);
    }
    all_hold
}

/// `code` again, with nothing folded. `copies` gets the copy of each of its values.
fn copy(b: &mut Builder, code: &[Stmt], copies: &mut FxHashMap<Value, Value>) -> Code {
    let copy_of = |copies: &FxHashMap<Value, Value>, value| copies.get(&value).copied().unwrap_or(value);
    let outer = b.swap_code(Code::new());
    for stmt in code {
        match stmt {
            &Stmt::Inst(value) => {
                let inst = b[value].clone();
                let args: Values = inst.args.iter().map(|&arg| copy_of(copies, arg)).collect();
                b.fast = inst.fast;
                copies.insert(value, b.append(inst.op, inst.ty, &args));
            }
            Stmt::If(branch) => {
                let then = copy(b, &branch.then, copies);
                let otherwise = copy(b, &branch.otherwise, copies);
                b.push_if(copy_of(copies, branch.condition), then, otherwise);
            }
            Stmt::Loop(repeated) => {
                let body = copy(b, &repeated.body, copies);
                b.push_hinted_loop(body, copy_of(copies, repeated.repeat), repeated.unrolling);
            }
        }
    }
    b.swap_code(outer)
}
