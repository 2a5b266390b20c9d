//! Makes vectors of the loads and the stores of neighbouring elements in device memory.
//!
//! NVIDIA's compiler merges no scalar accesses, and AMD's none by address. [`runs`] finds the accesses that lie side by
//! side and may move together. Each run is cut into chunks, and a chunk is loaded where its first element was, or
//! stored where its last one was. Narrow elements travel in words.
//!
//! ```text
//! %2: I32 = Binary(Shl) %1 0x1          %2: I32 = Binary(Shl) %1 0x1
//! %3: I32 = LoadElement(buffer) %2      %6: I32 = Binary(LShr) %2 0x1
//! %4: I32 = Binary(Or) %2 0x1           %7: Tuple = Vector(Load(buffer, 2 x I32)) %6
//! %5: I32 = LoadElement(buffer) %4      %8: I32 = Extract(0) %7
//!                                       %9: I32 = Extract(1) %7
//! ```
//!
//! The alignment that the code declares is not trusted: Apple's GPUs read a `float4` at any multiple of 4 bytes, and
//! real kernels count on that. So a bound buffer gets a vector only where the index is proved to be a multiple of its
//! length, and a vector by address states only the alignment that is proved. The elements that stay apart are still
//! given positions a constant apart, which is what drivers need to merge them. Where a driver needs the
//! alignment too, loops get [`versions`].

mod runs;
mod versions;

use crate::error::Result;
use crate::ir::{Body, Builder, Memory, Op, Type, Value, Values, Vector, VectorType};
use crate::{Feature, Features, Target};
use runs::Run;
use rustc_hash::FxHashMap;

const MAX_LENGTH: u32 = 4;

/// Types must be legal. For [`Target::aligned_vectors`], every definition must dominate its uses.
pub fn run(b: &mut Builder, target: &Target) -> Result<()> {
    let mut runs = runs::find(b, target.features);
    if target.aligned_vectors && runs.iter().any(|run| run.missing_alignment().is_some()) {
        runs.extend(versions::add(b, &runs));
    }
    let mut chunks = Vec::new();
    for run in &runs {
        cut(run, target.features, &mut chunks);
    }
    if chunks.is_empty() {
        return Ok(());
    }
    let mut chunk_of = FxHashMap::default();
    for (index, chunk) in chunks.iter().enumerate() {
        chunk_of.extend(chunk.members.iter().map(|&member| (member, index)));
    }
    b.rewrite(|b, value| {
        if b[value].op.memory().is_none() {
            return Ok(None);
        }
        Ok(chunk_of.get(&value).map(|&index| chunks[index].replace(b, value)))
    })
}

/// Accesses that become one.
struct Chunk {
    memory: Memory,
    /// By rising position.
    members: Values,
    ty: VectorType,
    /// An access that stands ahead of all members or is the first of them, and so lends its position.
    anchor: Value,
    /// From that position to the chunk's, in elements.
    distance: i64,
    /// How many members the rewrite has come to.
    visited: usize,
    /// What each member loads, once the first has been visited.
    loaded: Values,
}

fn cut(run: &Run, features: Features, chunks: &mut Vec<Chunk>) {
    // Where each element is checked against its buffer's end, a vector may be checked as a whole.
    let is_checked = features.contains(Feature::RobustBuffers) && !run.memory.is_by_address();
    let mut start = 0;
    while start < run.members.len() {
        let longest = if is_checked { 1 } else { run.longest_at(start) };
        let aligned = longest.min(run.alignment_at(start));
        let (count, ty) = if aligned < longest && run.memory.is_by_address() {
            let count = longest.min(MAX_LENGTH);
            (count, VectorType { component: run.element, length: count as u8, is_aligned: false })
        } else {
            (aligned, aligned_type(run.element, aligned))
        };
        let end = start + count as usize;
        chunks.push(Chunk {
            memory: run.memory,
            members: Values::from_slice(&run.members[start..end]),
            ty,
            anchor: run.members[run.earliest],
            distance: start as i64 - run.earliest as i64,
            visited: 0,
            loaded: Values::new(),
        });
        start = end;
    }
}

/// What holds `count` elements that lie at a multiple of their joint size.
fn aligned_type(element: Type, count: u32) -> VectorType {
    let bits = element.bits() * count;
    let component = Type::int(bits.min(u32::BITS).max(element.bits()));
    VectorType { component, length: (bits / component.bits()) as u8, is_aligned: true }
}

impl Chunk {
    /// What stands for `member`, which the rewrite has come to.
    fn replace(&mut self, b: &mut Builder, member: Value) -> Value {
        self.visited += 1;
        if let Op::StoreElement(_) = b[member].op {
            if self.visited == self.members.len() {
                self.store(b);
            }
            // Its own value drops it from the code.
            return member;
        }
        if self.visited == 1 {
            self.load(b);
        }
        let position = self.members.iter().position(|&other| other == member);
        self.loaded[position.unwrap_or(0)]
    }

    fn element(&self, body: &Body) -> Type {
        body.accessed_type(&body[self.anchor])
    }

    fn position(&self, b: &mut Builder) -> Value {
        let anchor = b[self.anchor].args[0];
        if self.memory.is_by_address() {
            let bytes = self.distance * i64::from(self.element(b).bytes());
            return b.add(anchor, bytes);
        }
        let index = b.add(anchor, self.distance);
        b.lshr(index, self.members.len().ilog2())
    }

    fn load(&mut self, b: &mut Builder) {
        let position = self.position(b);
        let VectorType { component, length, .. } = self.ty;
        self.loaded = if length == 1 {
            Values::from_elem(b.append(Op::LoadElement(self.memory), component, &[position]), 1)
        } else {
            let vector = b.append(Op::Vector(Vector::Load(self.memory, self.ty)), Type::Tuple, &[position]);
            (0..length).map(|index| b.append(Op::Extract(index), component, &[vector])).collect()
        };
        while self.loaded.len() < self.members.len() {
            self.loaded = self.loaded.iter().flat_map(|&whole| b.split_halves(whole)).collect();
        }
    }

    fn store(&self, b: &mut Builder) {
        let mut args: Values = self.members.iter().map(|&member| b[member].args[1]).collect();
        while args.len() > self.ty.length.into() {
            args = args.chunks(2).map(|halves| b.join(halves[0], halves[1])).collect();
        }
        args.insert(0, self.position(b));
        let vector = Op::Vector(Vector::Store(self.memory, self.ty));
        b.effect(if self.ty.length == 1 { Op::StoreElement(self.memory) } else { vector }, &args);
    }
}
