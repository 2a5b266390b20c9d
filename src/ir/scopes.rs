//! Where each instruction stands in the tree of branches and loops.
//!
//! Scopes are numbered in preorder, so those within one scope are a range, and containment takes constant time.

use super::{Body, Stmt, Value};
use std::ops::Index;

/// Scopes are numbered in the order in which they open. A branch has two, even if one is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScopeId(pub u32);

impl ScopeId {
    pub const ROOT: Self = Self(0);
    const NOWHERE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One side of a branch, or the body of a loop.
#[derive(Clone, Copy)]
pub struct ScopeInfo {
    pub parent: ScopeId,
    /// What decides whether it runs, or runs again. The root has none.
    pub condition: Option<Value>,
    pub is_loop: bool,
    /// The first scope that opens after this one has closed.
    end: ScopeId,
}

impl ScopeInfo {
    fn new(parent: ScopeId, condition: Option<Value>) -> Self {
        Self { parent, condition, is_loop: false, end: ScopeId::NOWHERE }
    }
}

pub struct Scopes {
    scopes: Vec<ScopeInfo>,
    of_value: Vec<ScopeId>,
    /// Every instruction in the code, in order.
    pub order: Vec<Value>,
}

impl Index<ScopeId> for Scopes {
    type Output = ScopeInfo;

    fn index(&self, id: ScopeId) -> &ScopeInfo {
        &self.scopes[id.index()]
    }
}

impl Scopes {
    pub fn new(body: &Body) -> Self {
        let of_value = vec![ScopeId::NOWHERE; body.insts.len()];
        let mut scopes = Self { scopes: Vec::new(), of_value, order: Vec::with_capacity(body.insts.len()) };
        scopes.add(&body.code, ScopeInfo::new(ScopeId::ROOT, None));
        scopes
    }

    /// Adds the scope of `code`, and all within it.
    fn add(&mut self, code: &[Stmt], info: ScopeInfo) {
        let id = ScopeId(self.scopes.len() as u32);
        self.scopes.push(info);
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    self.of_value[value.index()] = id;
                    self.order.push(value);
                }
                Stmt::If(branch) => {
                    let side = ScopeInfo::new(id, Some(branch.condition));
                    self.add(&branch.then, side);
                    self.add(&branch.otherwise, side);
                }
                Stmt::Loop(repeated) => {
                    let body = ScopeInfo { is_loop: true, ..ScopeInfo::new(id, Some(repeated.repeat)) };
                    self.add(&repeated.body, body);
                }
            }
        }
        self.scopes[id.index()].end = ScopeId(self.scopes.len() as u32);
    }

    pub fn count(&self) -> usize {
        self.scopes.len()
    }

    /// The scope of an instruction. Constants have none, nor has what was removed from the code.
    pub fn of(&self, value: Value) -> Option<ScopeId> {
        self.of_value.get(value.index()).copied().filter(|&scope| scope != ScopeId::NOWHERE)
    }

    /// Each instruction with its scope, in order.
    pub fn insts(&self) -> impl Iterator<Item = (Value, ScopeId)> {
        self.order.iter().map(|&value| (value, self.of_value[value.index()]))
    }

    /// Whether `inner` is `outer` or lies within it.
    pub fn contains(&self, outer: ScopeId, inner: ScopeId) -> bool {
        (outer..self[outer].end).contains(&inner)
    }

    /// `scope` and those around it, from the inside out.
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| (scope != ScopeId::ROOT).then(|| self[scope].parent))
    }

    /// The innermost scope that contains both.
    pub fn common(&self, a: ScopeId, b: ScopeId) -> ScopeId {
        self.outward(a).find(|&scope| self.contains(scope, b)).unwrap_or(ScopeId::ROOT)
    }
}
