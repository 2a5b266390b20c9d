//! Computes another lane's element of a matrix from threadgroup memory, as that lane did, in place of a shuffle.
//!
//! That works if the element is a few operations on loads, whose indices rise evenly from lane to lane along the axis,
//! and whose memory cannot have changed by the time of the product. It makes no difference whether `simdgroup_load`
//! read the element or, as in MLX, each lane read its own two.

use super::{Factor, Operands, shuffle};
use crate::ir::matrix::{Axis, LANES};
use crate::ir::{BarrierScope, Binary, Body, Builder, Op, Simd, Stmt, Type, Value, Values};
use crate::passes::analysis::{Divergence, LaneOffsets, PerLane};
use rustc_hash::FxHashMap;

/// The operations between a load and an element, which are done again for each lane that it is read for. Two halves
/// that are joined, cast and widened need the most.
const MAX_DEPTH: u32 = 4;

/// How a value is had for the other lanes along an axis.
#[derive(Clone, Copy)]
enum Recipe {
    /// They all have the same.
    Keep,
    /// By the same load, `stride` elements on for each step along the axis.
    Load { stride: u32 },
    /// By the same operation on their operands.
    Recompute,
}

/// A recipe for each factor that can be reloaded at all of its products, and for what it is computed from.
#[derive(Default)]
pub struct Reloads(FxHashMap<Factor, Recipe>);

impl Reloads {
    pub fn find(body: &Body, max_groups: u32) -> Self {
        let divergence = Divergence::new(body);
        let mut finder = Finder {
            body,
            divergence: &divergence,
            offsets: LaneOffsets::new(body, &divergence, max_groups),
            fresh_loads: FxHashMap::default(),
            epoch: 0,
            recipes: FxHashMap::default(),
            failed: Vec::new(),
        };
        finder.visit(&body.code);
        for factor in &finder.failed {
            finder.recipes.remove(factor);
        }
        Self(finder.recipes)
    }
}

/// Walks the code in order, to know which loads would still give the same.
struct Finder<'a> {
    body: &'a Body,
    divergence: &'a Divergence,
    offsets: LaneOffsets<'a>,
    /// For each load from threadgroup memory, the `epoch` at which it ran.
    fresh_loads: FxHashMap<Value, u32>,
    /// How often threadgroup memory may have changed so far.
    epoch: u32,
    recipes: FxHashMap<Factor, Recipe>,
    /// The factors that one of their products cannot reload.
    failed: Vec<Factor>,
}

impl Finder<'_> {
    fn visit(&mut self, code: &[Stmt]) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.visit_inst(value),
                Stmt::If(branch) => {
                    self.visit(&branch.then);
                    self.visit(&branch.otherwise);
                }
                Stmt::Loop(repeated) => {
                    // The end of the body comes before its start, too.
                    if self.body.any_op(&repeated.body, &|op| may_change_memory(self.body, op)) {
                        self.epoch += 1;
                    }
                    self.visit(&repeated.body);
                }
            }
        }
    }

    fn visit_inst(&mut self, value: Value) {
        let op = self.body[value].op;
        if may_change_memory(self.body, op) {
            self.epoch += 1;
        } else if self.body.accesses_threadgroup(op) {
            self.fresh_loads.insert(value, self.epoch);
        } else if op == Op::Simd(Simd::MatrixElement) {
            for factor in Operands::of(self.body, value).factors() {
                if self.plan(factor, MAX_DEPTH).is_none() {
                    self.failed.push(factor);
                }
            }
        }
    }

    /// Records the recipes for `factor` at this point, if there are any.
    fn plan(&mut self, factor: Factor, depth: u32) -> Option<()> {
        let inst = &self.body[factor.value];
        let recipe = if !self.divergence.varies_by_lane(factor.value) {
            Recipe::Keep
        } else if self.fresh_loads.get(&factor.value) == Some(&self.epoch) {
            Recipe::Load { stride: stride_along(factor.axis, &self.offsets.of(inst.args[0])?)? }
        } else if inst.op.is_arithmetic() {
            for &value in &inst.args {
                self.plan(Factor { value, ..factor }, depth.checked_sub(1)?)?;
            }
            Recipe::Recompute
        } else {
            return None;
        };
        self.recipes.insert(factor, recipe);
        Some(())
    }
}

/// Whether threadgroup memory may differ after `op`, by its own doing or because it waits for other threads.
fn may_change_memory(body: &Body, op: Op) -> bool {
    match op {
        // The lanes that it waits for run the same code.
        Op::Barrier(BarrierScope::Simd, _) => false,
        Op::Barrier(..) => true,
        _ => body.writes_threadgroup(op),
    }
}

/// By how much an index with these `offsets` rises with each step along `axis`, if that is the same everywhere.
fn stride_along(axis: Axis, offsets: &PerLane) -> Option<u32> {
    let offset = |lane: u32| offsets[lane as usize] as u32;
    let stride = offset(axis.lane_bits(1)).wrapping_sub(offset(0));
    for first in (0..LANES).filter(|lane| lane & !axis.other_bits() == 0) {
        for step in 0..axis.length() {
            if offset(first | axis.lane_bits(step)) != offset(first).wrapping_add(stride.wrapping_mul(step)) {
                return None;
            }
        }
    }
    Some(stride)
}

/// The loads whose indices differ by constants, and go back to the same index at the start of an axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line {
    base: Value,
    axis: Axis,
    stride: u32,
}

/// How a lane gets the index at which a line starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Starts {
    /// From the lane that has it.
    Shuffled,
    /// From its own.
    Computed,
}

impl Line {
    /// `base` as the first lane along the axis has it.
    fn start(self, b: &mut Builder, way: Starts) -> Value {
        if way == Starts::Shuffled {
            return shuffle(b, Factor { value: self.base, axis: self.axis }, 0);
        }
        let own = self.axis.own_coordinate(b);
        let distance = b.mul(own, self.stride);
        b.sub(self.base, distance)
    }
}

/// Appends the reloads of one batch.
pub struct Reloader<'a> {
    recipes: &'a FxHashMap<Factor, Recipe>,
    way: Starts,
    /// The index at which each line starts.
    starts: FxHashMap<Line, Value>,
}

impl<'a> Reloader<'a> {
    pub fn new(reloads: &'a Reloads, way: Starts) -> Self {
        Self { recipes: &reloads.0, way, starts: FxHashMap::default() }
    }

    /// Computes the starts of the lines that `factor` is loaded from, and gives whether it can be reloaded.
    pub fn prepare(&mut self, b: &mut Builder, factor: Factor) -> bool {
        let args = b[factor.value].args.clone();
        match self.recipes.get(&factor) {
            None => false,
            Some(Recipe::Keep) => true,
            Some(&Recipe::Load { stride }) => {
                let (base, _) = split_constant(b, args[0]);
                let line = Line { base, axis: factor.axis, stride };
                self.starts.entry(line).or_insert_with(|| line.start(b, self.way));
                true
            }
            Some(Recipe::Recompute) => args.iter().all(|&value| self.prepare(b, Factor { value, ..factor })),
        }
    }

    /// Moves each line on by `pairs` of columns or of rows.
    pub fn move_starts(&mut self, b: &mut Builder, pairs: Value) {
        for (line, start) in &mut self.starts {
            let steps_in_pair = line.axis.length() / Axis::ColumnPair.length();
            let distance = b.mul(pairs, line.stride.wrapping_mul(steps_in_pair));
            *start = b.add(*start, distance);
        }
    }

    /// `factor` as the lane at `coordinate` has it, if it is prepared and can be had from memory.
    pub fn reload(&self, b: &mut Builder, factor: Factor, coordinate: u32) -> Option<Value> {
        let inst = b[factor.value].clone();
        let mut args = Values::new();
        match *self.recipes.get(&factor)? {
            Recipe::Keep => return Some(factor.value),
            Recipe::Load { stride } => {
                let (base, constant) = split_constant(b, inst.args[0]);
                let start = *self.starts.get(&Line { base, axis: factor.axis, stride })?;
                args.push(b.add(start, constant.wrapping_add(stride.wrapping_mul(coordinate))));
            }
            Recipe::Recompute => {
                for &value in &inst.args {
                    args.push(self.reload(b, Factor { value, ..factor }, coordinate)?);
                }
            }
        }
        b.fast = inst.fast;
        Some(b.emit(inst.op, inst.ty, &args))
    }
}

/// `index` as another value and a constant that is added to it.
fn split_constant(body: &Body, index: Value) -> (Value, u32) {
    let inst = &body[index];
    if inst.op == Op::Binary(Binary::Add)
        && inst.ty == Type::I32
        && let Some(constant) = body.as_constant(inst.args[1])
    {
        return (inst.args[0], constant as u32);
    }
    (index, 0)
}
