//! Estimates register pressure: the most words that a thread has live at one point of the code.
//!
//! One walk goes backward with the set of live values, variables and private arrays. It is a guess at what the driver
//! will need, and changes no result.

use super::{Convergence, Node};
use crate::ir::{Body, ObjectId, ObjectKind, Op, Stmt, Type, Value, for_each_inst};
use rustc_hash::{FxHashMap, FxHashSet};

/// Counts of 32-bit words.
#[derive(Clone, Copy, Default)]
pub struct Pressure {
    pub peak: u32,
    /// The most floats that are live where lanes meet, private arrays included. Unlike indices, they nearly all
    /// differ between the lanes.
    pub floats_at_meetings: u32,
}

impl Pressure {
    /// The walk ends at this peak, which keeps the sets, and so the time, small.
    const MAX_PEAK: u32 = 256;

    pub fn estimate(body: &Body) -> Self {
        let mut first_accesses = FxHashMap::default();
        for_each_inst(&body.code, &mut |value| {
            if let Some(array) = private_array(body, body[value].op) {
                first_accesses.entry(array).or_insert(value);
            }
        });
        let mut walk = Walk { body, first_accesses, live: Live::default(), pressure: Self::default() };
        walk.visit(&body.code);
        walk.pressure
    }
}

#[derive(Clone, Default)]
struct Live {
    nodes: FxHashSet<Node>,
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    words: u32,
    /// Those of them that hold floats or arrays.
    floats: u32,
}

struct Walk<'a> {
    body: &'a Body,
    /// Where the life of each private array is taken to begin.
    first_accesses: FxHashMap<ObjectId, Value>,
    /// After the point that the walk has reached.
    live: Live,
    pressure: Pressure,
}

impl Walk<'_> {
    fn visit(&mut self, code: &[Stmt]) {
        for stmt in code.iter().rev() {
            if self.pressure.peak >= Pressure::MAX_PEAK {
                return;
            }
            match stmt {
                &Stmt::Inst(value) => self.visit_inst(value),
                Stmt::If(branch) => {
                    let after = self.live.clone();
                    self.visit(&branch.then);
                    let before_then = std::mem::replace(&mut self.live, after);
                    self.visit(&branch.otherwise);
                    for node in before_then.nodes {
                        self.insert(node);
                    }
                }
                Stmt::Loop(repeated) => {
                    self.insert_loop_inputs(&repeated.body);
                    self.visit(&repeated.body);
                }
            }
        }
    }

    fn visit_inst(&mut self, value: Value) {
        let inst = &self.body[value];
        self.remove(value.into());
        if matches!(Convergence::of(inst.op), Convergence::SimdGroup | Convergence::Threadgroup) {
            self.pressure.floats_at_meetings = self.pressure.floats_at_meetings.max(self.live.size.floats);
        }
        if let Some(array) = private_array(self.body, inst.op) {
            self.insert(array.into());
            if self.first_accesses[&array] == value {
                self.remove(array.into());
            }
        } else if let Op::Get(variable) = inst.op {
            self.insert(variable.into());
        } else if let Op::Set(variable) = inst.op
            && !self.remove(variable.into())
        {
            return;
        }
        for &arg in &inst.args {
            self.insert(arg.into());
        }
    }

    /// What a loop reads before it defines it is live at the end of each round.
    fn insert_loop_inputs(&mut self, code: &[Stmt]) {
        let mut defined = FxHashSet::<Node>::default();
        for_each_inst(code, &mut |value| {
            let inst = &self.body[value];
            for &arg in &inst.args {
                if !defined.contains(&arg.into()) {
                    self.insert(arg.into());
                }
            }
            defined.insert(value.into());
            if let Op::Set(variable) = inst.op {
                defined.insert(variable.into());
            } else if let Op::Get(variable) = inst.op
                && !defined.contains(&variable.into())
            {
                self.insert(variable.into());
            }
        });
    }

    fn insert(&mut self, node: Node) {
        let size = self.size_of(node);
        if size.words > 0 && self.live.nodes.insert(node) {
            self.live.size.words += size.words;
            self.live.size.floats += size.floats;
            self.pressure.peak = self.pressure.peak.max(self.live.size.words);
        }
    }

    /// Gives whether `node` was live.
    fn remove(&mut self, node: Node) -> bool {
        let was_live = self.live.nodes.remove(&node);
        if was_live {
            let size = self.size_of(node);
            self.live.size.words -= size.words;
            self.live.size.floats -= size.floats;
        }
        was_live
    }

    fn size_of(&self, node: Node) -> Size {
        let ty = match node {
            Node::Value(value) if self.body[value].op.is_constant() => return Size::default(),
            Node::Value(value) => self.body[value].ty,
            Node::Variable(variable) => self.body.variables[variable.index()].ty,
            Node::Object(array) => {
                let bytes = self.body[array].kind.size().unwrap_or(0);
                let words = bytes.div_ceil(Type::I32.bytes()).min(Pressure::MAX_PEAK);
                return Size { words, floats: words };
            }
        };
        let words = if ty.is_scalar() { ty.bits().div_ceil(u32::BITS) } else { 0 };
        Size { words, floats: if ty.is_float() { words } else { 0 } }
    }
}

/// The private array that `op` reads or writes.
fn private_array(body: &Body, op: Op) -> Option<ObjectId> {
    op.object().filter(|&object| matches!(body[object].kind, ObjectKind::Private { .. }))
}
