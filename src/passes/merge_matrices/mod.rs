//! Merges neighbouring products of 8x8 matrices of halves into one, for the device's matrix units.
//!
//! Kernels multiply a large tile as a grid of small products, which each add to the one before. Those are held back
//! until something needs a result. If they then make up a whole [`Product`], [`panels`] computes that. Any others are
//! left to [`lower_matrices`](super::lower_matrices), and so is any partial sum that the code still needs.

mod panels;
mod product;

use super::Launch;
use crate::ir::matrix::{HalfTerm, LANES};
use crate::ir::{Body, Builder, Op, Stmt, Stmts, Value, Variable, for_each_inst};
use crate::{Stage, Target};
use panels::Panels;
use product::Product;
use rustc_hash::FxHashMap;
use std::mem;

/// Whether there are such products, and the device and the launch let them be merged.
pub fn is_needed(body: &Body, stage: Stage, launch: &Launch, target: &Target) -> bool {
    if stage != Stage::Kernel || choose_panels(body, launch, target).is_none() {
        return false;
    }
    let mut has_halves = false;
    for_each_inst(&body.code, &mut |value| has_halves |= HalfTerm::of(body, value).is_some());
    has_halves
}

pub fn run(b: &mut Builder, launch: &Launch, target: &Target) {
    if let Some(mut panels) = choose_panels(b, launch, target) {
        b.rebuild_all(|b, code| append_code(b, code, &mut panels));
    }
}

fn choose_panels(body: &Body, launch: &Launch, target: &Target) -> Option<Panels> {
    let threads = launch.thread_count()?;
    // The units need every lane, so no SIMD-group may be cut short.
    let has_whole_groups = threads.is_multiple_of(LANES) && !launch.exact_grid;
    // On a CPU a shuffle is one instruction, and the way through memory is the longer one.
    let is_gpu = !target.lockstep_subgroups;
    if !has_whole_groups || !is_gpu {
        return None;
    }
    Panels::new(threads / LANES, spare_threadgroup_memory(body, target), target)
}

/// What the function leaves of the device's threadgroup memory. An argument of unknown length may take it all.
fn spare_threadgroup_memory(body: &Body, target: &Target) -> u32 {
    let kinds = body.objects.iter().map(|object| &object.kind).filter(|kind| kind.is_threadgroup());
    kinds.fold(target.max_workgroup_memory, |spare, kind| spare.saturating_sub(kind.size().unwrap_or(spare)))
}

fn append_code(b: &mut Builder, code: Stmts, panels: &mut Panels) {
    let mut held = Held::default();
    for mut stmt in code {
        if let Stmt::Inst(value) = stmt {
            held.add(b, value, panels);
            continue;
        }
        held.flush(b, panels);
        b.rebuild_within(&mut stmt, |b, code| append_code(b, code, panels));
        b.code.push(stmt);
    }
    held.flush(b, panels);
}

/// The instructions that are held back, so that more products can join them.
#[derive(Default)]
struct Held {
    /// The elements of products, and the `Set`s of those, in order.
    order: Vec<Value>,
    terms: FxHashMap<Value, HalfTerm>,
    /// For each variable, the last of its `Set`s. Nothing can have read the earlier ones.
    last_sets: FxHashMap<Variable, Value>,
}

impl Held {
    /// Appends the instruction `value`, or holds it back.
    fn add(&mut self, b: &mut Builder, value: Value, panels: &mut Panels) {
        if let Some(term) = HalfTerm::of(b, value) {
            self.terms.insert(value, term);
            self.order.push(value);
            return;
        }
        let uses_held = b[value].args.iter().any(|arg| self.terms.contains_key(arg));
        match b[value].op {
            Op::Set(variable) if uses_held => {
                self.last_sets.insert(variable, value);
                self.order.push(value);
                return;
            }
            Op::Get(variable) | Op::Set(variable) if self.last_sets.contains_key(&variable) => self.flush(b, panels),
            // A tensor operation is about to take the accumulators.
            Op::Tile(_) => self.flush(b, panels),
            _ if uses_held => self.flush(b, panels),
            _ => {}
        }
        b.code.push(Stmt::Inst(value));
    }

    /// Appends all that is held back.
    fn flush(&mut self, b: &mut Builder, panels: &mut Panels) {
        if self.order.is_empty() {
            return;
        }
        let Self { order, terms, last_sets } = mem::take(self);
        if let Some(product) = Product::find(&order, &terms) {
            panels.multiply(b, &product);
        }
        for value in order {
            let is_overwritten = matches!(b[value].op, Op::Set(variable) if last_sets[&variable] != value);
            if !is_overwritten {
                b.code.push(Stmt::Inst(value));
            }
        }
    }
}
