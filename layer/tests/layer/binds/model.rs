//! What is bound, by Vulkan's rules for the compatibility of layouts. It knows nothing of the layer.
//!
//! Every set points at one region of a buffer, and every kernel appends its own mark to the region of one set.

use std::ops::Range;

pub const REGION_COUNT: usize = 5;
pub const MAX_SETS: usize = 3;

/// A set layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetKind {
    Plain,
    /// Like `Plain`, with one more binding that makes it incompatible.
    Wide,
    Dynamic,
    Pushed,
    /// For descriptor buffers.
    Buffered,
}

pub type Layout = &'static [SetKind];

pub const LAYOUTS: [Layout; 10] = {
    use SetKind::*;
    [
        &[Plain],
        &[Plain, Plain],
        &[Plain, Dynamic, Plain],
        &[Plain, Pushed],
        &[Wide],
        &[Wide, Pushed, Dynamic],
        &[Dynamic, Plain],
        &[Pushed, Wide],
        &[Buffered],
        &[Buffered, Buffered],
    ]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Spirv {
        set: usize,
    },
    Metal,
    /// Metal with a sampler that the layer supplies.
    Sampling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub code: Code,
    pub layout: Layout,
    pub is_shader_object: bool,
}

impl Program {
    /// The set that it writes through.
    pub fn set(self) -> usize {
        match self.code {
            Code::Spirv { set } => set,
            Code::Metal | Code::Sampling => 0,
        }
    }

    pub fn mark(self) -> u32 {
        match self.code {
            Code::Spirv { set } => set as u32 + 1,
            Code::Metal => 10,
            // The percentage of red that a linear sampler finds.
            Code::Sampling => 50,
        }
    }
}

#[derive(Clone, Copy)]
struct BoundSet {
    layout: Layout,
    region: usize,
}

#[derive(Default)]
pub struct Model {
    sets: [Option<BoundSet>; MAX_SETS],
    /// The marks that each region should hold.
    pub marks: [Vec<u32>; REGION_COUNT],
}

fn are_compatible(one: Layout, other: Layout, set: usize) -> bool {
    one.get(..=set).is_some() && one.get(..=set) == other.get(..=set)
}

impl Model {
    /// Points each of `sets` at its region.
    pub fn bind(&mut self, layout: Layout, sets: Range<usize>, regions: &[usize]) {
        for (index, set) in self.sets.iter_mut().enumerate() {
            set.take_if(|set| !are_compatible(set.layout, layout, index.min(sets.end - 1)));
        }
        for (index, &region) in sets.zip(regions) {
            self.sets[index] = Some(BoundSet { layout, region });
        }
    }

    pub fn unbind_all(&mut self) {
        self.sets = Default::default();
    }

    /// The region that `set` gives to a program with `layout`, if that may use the set.
    pub fn region(&self, layout: Layout, set: usize) -> Option<usize> {
        let bound = self.sets[set].filter(|bound| are_compatible(bound.layout, layout, set))?;
        Some(bound.region)
    }

    pub fn dispatch(&mut self, program: Program) {
        let region = self.region(program.layout, program.set()).unwrap();
        self.marks[region].push(program.mark());
    }
}
