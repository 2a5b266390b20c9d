//! Appends the steps of a batch of products through the inner dimension, unrolled or as a loop.

use super::reload::{Reloader, Reloads};
use super::{Factor, Operands};
use crate::ir::matrix::{Axis, ELEMENTS_PER_LANE, SIZE};
use crate::ir::{Builder, Op, Simd, Stmt, Type, Unrolling, Value, Variable};
use rustc_hash::FxHashMap;

/// How products are computed on one device.
pub struct Lowering {
    pub reloads: Reloads,
    pub is_emulated: bool,
    /// Drivers merge and hoist the loads of unrolled steps, and such a device has no room for them.
    pub is_short_of_registers: bool,
}

impl Lowering {
    /// Defines each of `elements`, which are all [`Simd::MatrixElement`].
    pub fn append_products(&self, b: &mut Builder, elements: &[Value]) {
        let mut reloader = Reloader::new(&self.reloads);
        let mut reloads_all = true;
        for &element in elements {
            for factor in Operands::of(b, element).factors() {
                reloads_all &= reloader.prepare(b, factor, self.is_emulated);
            }
        }
        let mut sums: Vec<Value> = elements.iter().map(|&element| Operands::of(b, element).addend).collect();
        if reloads_all && self.is_short_of_registers {
            append_loop(b, &mut reloader, elements, &mut sums);
        } else {
            for k in 0..SIZE {
                append_step(b, &reloader, elements, k, &mut sums);
            }
        }
        for (&element, sum) in elements.iter().zip(sums) {
            take_place_of(b, element, sum);
        }
    }
}

/// Each round takes a step for each of a lane's elements of the left matrices.
fn append_loop(b: &mut Builder, reloader: &mut Reloader, elements: &[Value], sums: &mut [Value]) {
    let variables: Vec<Variable> = sums.iter().map(|&sum| b.variable_from(sum)).collect();
    let zero = b.u32(0);
    let counter = b.variable_from(zero);
    let (body, repeat) = b.nested(|b| {
        let round = b.get(counter);
        reloader.move_starts(b, round);
        let mut sums: Vec<Value> = variables.iter().map(|&variable| b.get(variable)).collect();
        for k in 0..ELEMENTS_PER_LANE {
            append_step(b, reloader, elements, k, &mut sums);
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
fn append_step(b: &mut Builder, reloader: &Reloader, elements: &[Value], k: u32, sums: &mut [Value]) {
    let mut fetched = FxHashMap::default();
    let mut fetch = |b: &mut Builder, factor: Factor, coordinate: u32| {
        let first_time = || reloader.reload(b, factor, coordinate).unwrap_or_else(|| shuffle(b, factor, coordinate));
        *fetched.entry(factor).or_insert_with(first_time)
    };
    for (&element, sum) in elements.iter().zip(sums) {
        let operands = Operands::of(b, element);
        let left = fetch(b, operands.left[(k % ELEMENTS_PER_LANE) as usize], k / ELEMENTS_PER_LANE);
        let right = fetch(b, operands.right, k);
        b.fast = b[element].fast;
        *sum = b.append(Op::Fma, Type::F32, &[left, right, *sum]);
    }
}

/// `factor` as the lane at `coordinate` has it.
pub fn shuffle(b: &mut Builder, factor: Factor, coordinate: u32) -> Value {
    let keep = factor.axis.other_bits() as u8;
    let flip = factor.axis.lane_bits(coordinate) as u8;
    b.append(Op::Simd(Simd::Permute { keep, flip, all_active: true }), b.ty(factor.value), &[factor.value])
}

/// Appends `element` as a copy of the instruction `sum`, which is then dead. So its users need not change.
fn take_place_of(b: &mut Builder, element: Value, sum: Value) {
    b.insts[element.index()] = b[sum].clone();
    b.code.push(Stmt::Inst(element));
}
