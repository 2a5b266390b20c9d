//! Appends the steps of a batch of products through the inner dimension, unrolled or as a loop.

use super::butterfly::Butterfly;
use super::reload::{Reloader, Reloads, Starts};
use super::{Factor, Operands, shuffle};
use crate::Target;
use crate::ir::matrix::{Axis, ELEMENTS_PER_LANE, SIZE};
use crate::ir::{Builder, Op, Stmt, Type, Unrolling, Value, Variable};
use rustc_hash::FxHashMap;

/// The elements of the largest batch that a CPU takes one product at a time. More would take too long to compile.
const MAX_SINGLY: usize = 8;

/// How products are computed in one function.
pub struct Lowering<'a> {
    pub reloads: Reloads,
    pub is_emulated: bool,
    pub target: &'a Target,
}

impl Lowering<'_> {
    /// How many of a batch of `count` elements go through the inner dimension together.
    pub fn elements_at_once(&self, count: usize) -> usize {
        // A CPU has too few registers for a whole tile, and shuffles a factor again sooner than it spills one.
        let goes_singly = self.target.lockstep_subgroups && count <= MAX_SINGLY;
        if goes_singly { ELEMENTS_PER_LANE as usize } else { count }
    }

    /// Defines each of `elements`, which are all `Simd::MatrixElement`.
    pub fn append_products(&self, b: &mut Builder, elements: &[Value]) {
        // Emulated lanes that read from the same lane then have one index, and so one load.
        let starts = if self.is_emulated && !self.target.slow_shuffles { Starts::Shuffled } else { Starts::Computed };
        let mut reloader = Reloader::new(&self.reloads, starts);
        let mut reloads_all = true;
        for &element in elements {
            for factor in Operands::of(b, element).factors() {
                reloads_all &= reloader.prepare(b, factor);
            }
        }
        let mut steps = Steps { elements, reloader, butterfly: self.target.slow_shuffles.then(Butterfly::default) };
        let mut sums: Vec<Value> = elements.iter().map(|&element| Operands::of(b, element).addend).collect();
        // Drivers merge and hoist the loads of unrolled steps, and a device with so few registers has no room for them.
        if reloads_all && self.target.subgroup_register_bytes.is_some() {
            steps.append_loop(b, &mut sums);
        } else {
            for k in 0..SIZE {
                steps.append_step(b, k, &mut sums);
            }
        }
        for (&element, sum) in elements.iter().zip(sums) {
            take_place_of(b, element, sum);
        }
    }
}

/// One batch, with its ways of fetching factors.
struct Steps<'a> {
    elements: &'a [Value],
    reloader: Reloader<'a>,
    /// `None` where the general shuffle will do.
    butterfly: Option<Butterfly>,
}

impl Steps<'_> {
    /// Each round takes a step for each of a lane's elements of the left matrices.
    fn append_loop(&mut self, b: &mut Builder, sums: &mut [Value]) {
        let variables: Vec<Variable> = sums.iter().map(|&sum| b.variable_from(sum)).collect();
        let zero = b.u32(0);
        let counter = b.variable_from(zero);
        let (body, repeat) = b.nested(|b| {
            let round = b.get(counter);
            self.reloader.move_starts(b, round);
            let mut sums: Vec<Value> = variables.iter().map(|&variable| b.get(variable)).collect();
            for k in 0..ELEMENTS_PER_LANE {
                self.append_step(b, k, &mut sums);
            }
            for (&variable, sum) in variables.iter().zip(sums) {
                b.set(variable, sum);
            }
            let next = b.add(round, 1);
            b.set(counter, next);
            b.ult(next, Axis::ColumnPair.length())
        });
        b.push_hinted_loop(body, repeat, Unrolling::Forbidden);
        for (sum, variable) in sums.iter_mut().zip(variables) {
            *sum = b.get(variable);
        }
    }

    /// Adds column `k` of each left matrix, times row `k` of the right one.
    fn append_step(&mut self, b: &mut Builder, k: u32, sums: &mut [Value]) {
        let mut fetched = FxHashMap::default();
        for (&element, sum) in self.elements.iter().zip(sums) {
            let Operands { left, right, .. } = Operands::of(b, element);
            let left = left[(k % ELEMENTS_PER_LANE) as usize];
            let left = *fetched.entry(left).or_insert_with(|| self.fetch(b, left, k / ELEMENTS_PER_LANE));
            let right = *fetched.entry(right).or_insert_with(|| self.fetch(b, right, k));
            b.fast = b[element].fast;
            *sum = b.append(Op::Fma, Type::F32, &[left, right, *sum]);
        }
    }

    /// `factor` as the lane at `coordinate` has it.
    fn fetch(&mut self, b: &mut Builder, factor: Factor, coordinate: u32) -> Value {
        if let Some(reloaded) = self.reloader.reload(b, factor, coordinate) {
            return reloaded;
        }
        match &mut self.butterfly {
            Some(butterfly) => butterfly.fetch(b, factor, coordinate),
            None => shuffle(b, factor, coordinate),
        }
    }
}

/// Appends `element` as a copy of the instruction `sum`, which is then dead. So its users need not change.
fn take_place_of(b: &mut Builder, element: Value, sum: Value) {
    b.insts[element.index()] = b[sum].clone();
    b.code.push(Stmt::Inst(element));
}
