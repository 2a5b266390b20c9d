//! Finds the runs of accesses to neighbouring elements that may all be done at once.
//!
//! Any two buffers may be the same memory. So loads go together only where nothing is written between them, and stores
//! only where device memory is not touched in any other way. No access leaves its stretch of straight-line code.

use crate::Features;
use crate::ir::{Body, BufferMemory, BufferSlot, Inst, Memory, ObjectKind, Op, Stmt, Type, Value};
use crate::passes::analysis::{Affine, Affines, Base};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

/// The widest access of any GPU, in bytes.
const MAX_SIZE: u32 = 16;

/// Two or more loads, or two or more stores.
pub struct Run {
    pub memory: Memory,
    pub element: Type,
    /// By rising position, with no gap.
    pub members: Vec<Value>,
    /// Which of them stands first in the code.
    pub earliest: usize,
    /// The position of the first member.
    pub start: Affine,
}

impl Run {
    /// The most elements of which the position of member `index` is known to be a multiple.
    pub fn alignment_at(&self, index: usize) -> u32 {
        let step = step(self.memory, self.element);
        let offset = self.start.offset.wrapping_add(index as i64 * step);
        let zeros = self.start.zeros.min(offset.trailing_zeros());
        1 << zeros.saturating_sub(step.ilog2())
    }

    /// The low bits of its position that have to be zero for its widest vector, unless they are known to be.
    pub fn missing_alignment(&self) -> Option<u32> {
        let count = self.longest_at(0);
        (self.alignment_at(0) < count).then(|| count.ilog2() + step(self.memory, self.element).ilog2())
    }

    /// Takes those bits to be zero.
    pub fn assume_aligned(&mut self) {
        if let Some(zeros) = self.missing_alignment() {
            self.start = Affine { zeros, offset: 0, ..self.start };
        }
    }

    /// The most members from `index` on that one access can hold.
    pub fn longest_at(&self, index: usize) -> u32 {
        let left = (self.members.len() - index).min((MAX_SIZE / self.element.bytes()) as usize);
        1 << left.ilog2()
    }
}

/// How far apart the positions of neighbours are.
fn step(memory: Memory, element: Type) -> i64 {
    if memory.is_by_address() { element.bytes().into() } else { 1 }
}

pub fn find(body: &Body, features: Features) -> Vec<Run> {
    let mut finder = Finder { body, features, affines: None, loads: Vec::new(), stores: Vec::new(), runs: Vec::new() };
    finder.visit(&body.code);
    finder.runs
}

/// What the members of a run have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    memory: Memory,
    element: Type,
    base: Base,
    /// Of an address from a multiple of the element's size.
    skew: i64,
}

struct Member {
    access: Value,
    position: Affine,
    /// How many members of its group stand ahead of it.
    rank: usize,
}

struct Finder<'a> {
    body: &'a Body,
    features: Features,
    /// Made only for code that has accesses to compare.
    affines: Option<Affines<'a>>,
    /// The accesses since the last thing that they cannot move across. One of the two is empty.
    loads: Vec<Value>,
    stores: Vec<Value>,
    runs: Vec<Run>,
}

impl Finder<'_> {
    fn visit(&mut self, code: &[Stmt]) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.visit_inst(value),
                Stmt::If(branch) => {
                    self.close_all();
                    self.visit(&branch.then);
                    self.visit(&branch.otherwise);
                }
                Stmt::Loop(repeated) => {
                    self.close_all();
                    self.visit(&repeated.body);
                }
            }
        }
        self.close_all();
    }

    fn visit_inst(&mut self, value: Value) {
        let inst = &self.body[value];
        if inst.op.is_arithmetic() {
            return;
        }
        let is_own_memory =
            self.body.accessed(inst.op).is_some_and(|kind| kind.size().is_some() || kind.is_threadgroup());
        match inst.op {
            Op::LoadElement(_) | Op::StoreElement(_) if is_own_memory => {}
            Op::LoadElement(memory) => {
                self.close_stores();
                if self.can_merge(memory, inst) {
                    self.loads.push(value);
                }
            }
            Op::StoreElement(memory) if self.can_merge(memory, inst) => {
                self.close_loads();
                self.stores.push(value);
            }
            op if op.has_effect() => self.close_all(),
            // A texture may be made of a buffer.
            Op::Image(_) => self.close_stores(),
            op if op.memory().is_some() && !is_own_memory => self.close_stores(),
            _ => {}
        }
    }

    fn can_merge(&self, memory: Memory, access: &Inst) -> bool {
        let Memory::Object(object) = memory else { return !self.features.lacks_integer(Type::I64) };
        let is_storage = matches!(
            self.body[object].kind,
            ObjectKind::Buffer { slot: BufferSlot::Argument(_), memory: BufferMemory::Storage }
        );
        // Drivers do well with constant indices.
        is_storage && !self.body[access.args[0]].op.is_constant()
    }

    fn close_all(&mut self) {
        self.close_loads();
        self.close_stores();
    }

    fn close_loads(&mut self) {
        if self.loads.len() < 2 {
            return self.loads.clear();
        }
        let mut groups: FxHashMap<Key, Vec<Member>> = FxHashMap::default();
        for access in mem::take(&mut self.loads) {
            let (key, position) = self.locate(access);
            let group = groups.entry(key).or_default();
            group.push(Member { access, position, rank: group.len() });
        }
        for (key, group) in groups {
            self.add_runs(key, group);
        }
    }

    /// A store may pass another only if the two are known to be apart.
    fn close_stores(&mut self) {
        if self.stores.len() < 2 {
            return self.stores.clear();
        }
        let mut group = Vec::new();
        let mut group_key = self.locate(self.stores[0]).0;
        let mut offsets = FxHashSet::default();
        for access in mem::take(&mut self.stores) {
            let (key, position) = self.locate(access);
            if key != group_key || offsets.contains(&position.offset) {
                self.add_runs(group_key, mem::take(&mut group));
                group_key = key;
                offsets = FxHashSet::default();
            }
            offsets.insert(position.offset);
            group.push(Member { access, position, rank: group.len() });
        }
        self.add_runs(group_key, group);
    }

    fn locate(&mut self, access: Value) -> (Key, Affine) {
        let body = self.body;
        let inst = &body[access];
        let memory = inst.op.memory().unwrap_or(Memory::DeviceAddress);
        let element = body.accessed_type(inst);
        let position = self.affines.get_or_insert_with(|| Affines::new(body)).of_position(inst.args[0], element);
        let skew = position.offset.rem_euclid(step(memory, element));
        (Key { memory, element, base: position.base, skew }, position)
    }

    fn add_runs(&mut self, Key { memory, element, .. }: Key, mut group: Vec<Member>) {
        group.sort_by_key(|member| member.position.offset);
        group.dedup_by_key(|member| member.position.offset);
        let step = step(memory, element);
        for run in group.chunk_by(|low, high| high.position.offset.wrapping_sub(low.position.offset) == step) {
            if run.len() < 2 {
                continue;
            }
            let earliest = (0..run.len()).min_by_key(|&index| run[index].rank).unwrap_or(0);
            let members = run.iter().map(|member| member.access).collect();
            self.runs.push(Run { memory, element, members, earliest, start: run[0].position });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Tile, TileInput};
    use crate::passes::testing::{buffer, divergent, store_element};
    use crate::{MatrixInput, MatrixShape, Target};

    /// The runs among two neighbouring stores, with what `between` appends between them.
    fn count_runs(between: impl FnOnce(&mut Builder, Memory)) -> usize {
        let mut b = Builder::default();
        let data = buffer(&mut b, 0);
        let first = divergent(&mut b);
        let second = b.add(first, 1);
        store_element(&mut b, data, first, first);
        between(&mut b, Memory::Object(data));
        store_element(&mut b, data, second, first);
        find(&b, Target::default().features).len()
    }

    #[test]
    fn no_store_passes_the_load_of_a_tile() {
        let load_tile = |b: &mut Builder, memory| {
            let shape = MatrixShape { input: MatrixInput::Half, rows: 16, columns: 16, depth: 16 };
            let input = TileInput { is_right: false, is_column_major: false };
            let start = b.u32(0);
            let stride = b.u32(16);
            b.append(Op::Tile(Tile::Load { shape, input, memory: Some(memory) }), Type::Tuple, &[start, stride]);
        };
        assert_eq!(count_runs(|_, _| {}), 1);
        assert_eq!(count_runs(load_tile), 0);
    }
}
