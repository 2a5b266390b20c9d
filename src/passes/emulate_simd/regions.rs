//! Finds the stretches of code that are better run in a loop over the slots than copied for each.
//!
//! The lanes must be [independent](Independence) in such a *region*, and it must save more code than it takes to
//! pass its values in and out. Accesses to memory count the most, since a CPU driver makes a branch for each lane of
//! each, and its compile time grows faster than their number.

use crate::Target;
use crate::ir::{Binary, Body, Op, Simd, Stmt, Value, Variable, for_each_inst};
use crate::passes::analysis::{Divergence, Independence, Places};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{mem, slice};

/// What an access to memory costs to compile, where other operations cost 1.
const ACCESS_COST: usize = 32;
/// The same for a loop, and for each value that passes into or out of it in one slot.
const LOOP_COST: usize = 64;
const PASSING_COST: usize = 2;
/// A function that costs less than this, with all its copies, compiles soon enough and is left to run at full speed.
const MIN_FUNCTION_COST: usize = 1 << 15;

/// The instructions that a region computes again, and the longest chain of them.
const MAX_RECOMPUTED: usize = 96;
const MAX_RECOMPUTED_DEPTH: u32 = 16;

/// Consecutive statements, and what connects them to the rest of the code.
#[derive(Default)]
pub struct Region {
    /// The uniform instructions among them, which run once, ahead of the others.
    pub uniform: Vec<Value>,
    pub varying: Vec<Stmt>,
    /// The varying values that it uses and does not define.
    pub inputs: Vec<Value>,
    /// Those that it computes again from the lane's number, each after its operands, so that they need not be kept.
    pub recomputed: Vec<Value>,
    /// The values that it defines, and later code uses.
    pub outputs: Vec<Value>,
    /// The varying variables that it shares with other code.
    pub variables: Vec<Variable>,
}

pub struct RegionFinder {
    slot_count: usize,
    is_short_of_registers: bool,
    /// For each value, how often it is an operand or a condition.
    uses: Vec<u32>,
    /// For each variable, how often it is read or set.
    accesses: Vec<u32>,
}

impl RegionFinder {
    /// `None` if the function needs no regions. Where registers are short, they also keep the driver from
    /// interleaving the slots.
    pub fn new(body: &Body, slot_count: usize, target: &Target) -> Option<Self> {
        let is_short_of_registers = target.min_subgroup_size == Some(target.subgroup_size);
        if !is_short_of_registers && cost(body, &body.code) * slot_count < MIN_FUNCTION_COST {
            return None;
        }
        let mut uses = vec![0; body.insts.len()];
        for_each_use(body, &body.code, &mut |value| uses[value.index()] += 1);
        let mut accesses = vec![0; body.variables.len()];
        for_each_inst(&body.code, &mut |value| {
            if let Op::Get(variable) | Op::Set(variable) = body[value].op {
                accesses[variable.index()] += 1;
            }
        });
        Some(Self { slot_count, is_short_of_registers, uses, accesses })
    }

    /// `code` as a region, if that pays. It must be no longer than [`longest_prefix`] allows.
    pub fn region(&self, body: &Body, divergence: &Divergence, code: &[Stmt]) -> Option<Region> {
        let mut region = Region::default();
        for stmt in code {
            match *stmt {
                Stmt::Inst(value) if is_hoisted(body, divergence, value) => region.uniform.push(value),
                _ => region.varying.push(stmt.clone()),
            }
        }
        let saved = cost(body, &region.varying) * (self.slot_count - 1);
        if saved <= LOOP_COST {
            return None;
        }
        self.find_values(body, divergence, &mut region);
        if self.is_short_of_registers {
            recompute_inputs(body, divergence, &mut region);
        }
        self.find_variables(body, divergence, &mut region);
        let passed = region.inputs.len() + region.outputs.len() + region.variables.len();
        let pays = saved > 2 * (LOOP_COST + passed * PASSING_COST * self.slot_count);
        if pays { Some(region) } else { None }
    }

    fn find_values(&self, body: &Body, divergence: &Divergence, region: &mut Region) {
        let mut uses_within = FxHashMap::default();
        for_each_inst(&region.varying, &mut |value| _ = uses_within.insert(value, 0));
        let mut inputs = FxHashSet::default();
        for_each_use(body, &region.varying, &mut |value| {
            if let Some(count) = uses_within.get_mut(&value) {
                *count += 1;
            } else if divergence.varies_by_lane(value) && inputs.insert(value) {
                region.inputs.push(value);
            }
        });
        for_each_inst(&region.varying, &mut |value| {
            if uses_within[&value] < self.uses[value.index()] {
                region.outputs.push(value);
            }
        });
    }

    fn find_variables(&self, body: &Body, divergence: &Divergence, region: &mut Region) {
        let mut accesses_within = FxHashMap::<Variable, u32>::default();
        for_each_inst(&region.varying, &mut |value| {
            if let Op::Get(variable) | Op::Set(variable) = body[value].op
                && divergence.varies_by_lane(variable)
            {
                *accesses_within.entry(variable).or_default() += 1;
            }
        });
        for (variable, count) in accesses_within {
            // Memory may be read the next time that the region runs.
            if count < self.accesses[variable.index()] || body.variables[variable.index()].is_memory {
                region.variables.push(variable);
            }
        }
        region.variables.sort_unstable_by_key(|variable| variable.index());
    }
}

/// Replaces the inputs that follow from the lane's number and uniform values by the code that computes them.
fn recompute_inputs(body: &Body, divergence: &Divergence, region: &mut Region) {
    let mut needed = Vec::new();
    for input in mem::take(&mut region.inputs) {
        let start = needed.len();
        if !add_definitions(body, divergence, input, MAX_RECOMPUTED_DEPTH, &mut needed) {
            needed.truncate(start);
            region.inputs.push(input);
        }
    }
    for value in needed {
        if body[value].op == Op::Simd(Simd::Lane) {
            region.inputs.push(value);
        } else {
            region.recomputed.push(value);
        }
    }
    let mut seen = FxHashSet::default();
    region.inputs.retain(|&input| seen.insert(input));
}

/// Adds to `needed` the varying instructions that `value` takes, and gives whether they are few and all arithmetic.
fn add_definitions(body: &Body, divergence: &Divergence, value: Value, depth: u32, needed: &mut Vec<Value>) -> bool {
    if !divergence.varies_by_lane(value) || needed.contains(&value) {
        return true;
    }
    let inst = &body[value];
    let is_cheap = match inst.op {
        Op::Binary(Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem) => body[inst.args[1]].op.is_constant(),
        op => op.is_arithmetic() && !inst.ty.is_float() || op == Op::Simd(Simd::Lane),
    };
    let can_recompute = is_cheap
        && depth > 0
        && needed.len() < MAX_RECOMPUTED
        && inst.args.iter().all(|&arg| add_definitions(body, divergence, arg, depth - 1, needed));
    needed.push(value);
    can_recompute
}

/// How many statements at the start of `code` can be one region.
pub fn longest_prefix(body: &Body, divergence: &Divergence, places: &Places, code: &[Stmt]) -> usize {
    let mut independence = Independence::new(body, places);
    let mut effects = Effects::default();
    let mut can_join = |stmt: &Stmt| {
        let varies = match stmt {
            Stmt::Inst(value) => divergence.is_varying_inst(body, *value),
            Stmt::If(branch) => divergence.varies_by_lane(branch.condition),
            Stmt::Loop(repeated) => divergence.varies_by_lane(repeated.repeat),
        };
        match *stmt {
            Stmt::Inst(value) if is_hoisted(body, divergence, value) => effects.add(body, body[value].op),
            _ => varies && independence.add(stmt) && effects.add_all(body, stmt),
        }
    };
    code.iter().take_while(|stmt| can_join(stmt)).count()
}

/// Whether the instruction is computed ahead of a region that it stands in.
fn is_hoisted(body: &Body, divergence: &Divergence, value: Value) -> bool {
    match body[value].op {
        Op::Simd(Simd::Lane) => true,
        Op::Get(_) | Op::LoadElement(_) => !divergence.varies_by_lane(value),
        op => op.is_arithmetic() && !divergence.varies_by_lane(value),
    }
}

/// What a region does to memory that other lanes can reach, beyond threadgroup memory.
#[derive(Default)]
struct Effects {
    reads: bool,
    writes: bool,
}

impl Effects {
    fn add_all(&mut self, body: &Body, stmt: &Stmt) -> bool {
        let mut is_allowed = true;
        for_each_inst(slice::from_ref(stmt), &mut |value| is_allowed &= self.add(body, body[value].op));
        is_allowed
    }

    /// Adds `op`, and gives whether a region may have it.
    fn add(&mut self, body: &Body, op: Op) -> bool {
        match op {
            // Each slot has arrays of its own, which one copy of the code cannot name.
            _ if body.accesses_private(op) => return false,
            Op::LoadElement(_) | Op::StoreElement(_) if body.accesses_threadgroup(op) => {}
            Op::LoadElement(_) => self.reads = true,
            Op::StoreElement(_) => self.writes = true,
            Op::Get(_) | Op::Set(_) | Op::Simd(Simd::Lane) => {}
            _ => return op.is_arithmetic(),
        }
        // No lane may read what another has written a moment too early.
        !(self.reads && self.writes)
    }
}

/// What one copy of `code` costs to compile.
fn cost(body: &Body, code: &[Stmt]) -> usize {
    let mut total = 0;
    for_each_inst(code, &mut |value| {
        total += match body[value].op {
            Op::LoadElement(_) | Op::StoreElement(_) => ACCESS_COST,
            op => usize::from(op.is_arithmetic()),
        };
    });
    total
}

/// Calls `visit` with each operand and each condition in `code`.
fn for_each_use(body: &Body, code: &[Stmt], visit: &mut impl FnMut(Value)) {
    for stmt in code {
        match stmt {
            &Stmt::Inst(value) => {
                for &arg in &body[value].args {
                    visit(arg);
                }
            }
            Stmt::If(branch) => {
                visit(branch.condition);
                for_each_use(body, &branch.then, visit);
                for_each_use(body, &branch.otherwise, visit);
            }
            Stmt::Loop(repeated) => {
                for_each_use(body, &repeated.body, visit);
                visit(repeated.repeat);
            }
        }
    }
}
