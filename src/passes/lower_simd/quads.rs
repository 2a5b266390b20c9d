//! Lowers a fragment function's exchanges within a quad to the device's quad swaps, in which helpers take part.
//!
//! An inactive lane has to read as zero, and a swap with one is undefined. A ballot cannot tell which those are, since
//! Vulkan may leave helpers out of it. So each lane follows its three neighbours itself: all start active, and one
//! stays so in a branch or a loop if it has the same condition. Where no swap asks, that is dead code.

use crate::error::Result;
use crate::ir::{Builder, If, Loop, Op, QUAD, Rewriter, Simd, Subgroup, Type, Value, Visitor};
use crate::passes::subgroup::subgroup;
use std::{array, mem};

const NEIGHBOURS: usize = QUAD as usize - 1;

/// A `Bool` for each other lane of the quad. Element n is for the lane whose number differs in the bits of n + 1.
type PerNeighbour = [Value; NEIGHBOURS];

pub fn lower_swaps(b: &mut Builder, simd_width: u32) -> Result<()> {
    let is_active = [b.bool(true); NEIGHBOURS];
    b.visit(&mut Quad { simd_width, is_active })
}

struct Quad {
    simd_width: u32,
    /// At the point that the walk has reached.
    is_active: PerNeighbour,
}

impl Quad {
    /// The active neighbours in which `condition` holds.
    fn active_where(&self, b: &mut Builder, condition: Value) -> PerNeighbour {
        let word = b.resize_unsigned(condition, Type::I32);
        array::from_fn(|neighbour| {
            let theirs = swap(b, word, neighbour);
            let holds = b.ne(theirs, 0);
            b.and(self.is_active[neighbour], holds)
        })
    }
}

impl Visitor for Quad {
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        let Op::Simd(Simd::Permute { keep, flip, .. }) = b[value].op else { return Ok(None) };
        if u32::from(keep) != self.simd_width - 1 || !(1..QUAD).contains(&flip.into()) {
            return Ok(None);
        }
        let neighbour = usize::from(flip) - 1;
        let theirs = swap(b, b[value].args[0], neighbour);
        Ok(Some(b.select(self.is_active[neighbour], theirs, 0)))
    }

    fn visit_if(&mut self, walk: &mut Rewriter, b: &mut Builder, branch: &mut If) -> Result<()> {
        let before = self.is_active;
        let in_then = self.active_where(b, branch.condition);
        let in_otherwise = array::from_fn(|neighbour| b.xor(before[neighbour], in_then[neighbour]));

        self.is_active = in_then;
        walk.rewrite(self, b, &mut branch.then)?;
        self.is_active = in_otherwise;
        walk.rewrite(self, b, &mut branch.otherwise)?;
        self.is_active = before;
        Ok(())
    }

    fn visit_loop(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: &mut Loop) -> Result<()> {
        let is_looping = self.is_active.map(|is_active| b.variable_from(is_active));
        let (mut body, in_round) = b.nested(|b| is_looping.map(|variable| b.get(variable)));
        let before = mem::replace(&mut self.is_active, in_round);
        walk.rewrite_loop(self, b, repeated)?;
        body.append(&mut repeated.body);

        let (end_of_round, ()) = b.nested(|b| {
            for (variable, repeats) in is_looping.into_iter().zip(self.active_where(b, repeated.repeat)) {
                b.set(variable, repeats);
            }
        });
        body.extend(end_of_round);
        self.is_active = before;
        repeated.body = body;
        Ok(())
    }
}

/// `x` as `neighbour` has it, which must be active.
fn swap(b: &mut Builder, x: Value, neighbour: usize) -> Value {
    if b[x].op.is_constant() {
        return x;
    }
    subgroup(b, Subgroup::QuadSwap(neighbour as u8 + 1), &[x])
}
