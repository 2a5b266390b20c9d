//! The intermediate representation: typed, scalar, structured SSA.
//!
//! - **Scalar.** Vectors and structs are split as they are read, since every driver splits them anyway.
//! - **Structured.** Code is a tree of [`Stmt`]s: branches and tail-controlled loops, with no jumps.
//! - **SSA.** Each [`Value`] has one definition. Where paths join, values pass through [`Variable`]s, which stand
//!   for LLVM's phis. A value may be used after the branch or loop that defines it: it is then what the thread last
//!   computed for it.
//!
//! A [`Body`] holds instructions, variables, objects and ports in arenas, behind typed handles. [`Op`] defines the
//! operations, a [`Builder`] appends them and folds as it goes, a [`Visitor`] rewrites them, and [`Body::verify`]
//! checks the invariants.

mod argument_buffers;
mod builder;
mod cases;
mod image;
mod inst;
pub mod matrix;
mod object;
mod op;
pub mod op_groups;
mod pointer;
mod port;
mod print;
mod ray_query;
mod rewrite;
mod scopes;
mod shorthand;
mod tile;
mod types;
mod usage;
mod vector;
mod verify;

pub use argument_buffers::*;
pub use builder::Builder;
pub use cases::Cases;
pub use image::*;
pub use inst::{Inst, Values, copy_values};
pub use object::*;
pub use op::*;
pub use port::*;
pub use ray_query::{Hit, HitProperty, RayAction, ray_flags};
pub use rewrite::{Rewriter, Visitor};
pub use scopes::{ScopeId, Scopes};
pub use shorthand::Operand;
pub use tile::{Accumulator, Tile, TileInput};
pub use types::{Scalar, Signedness, Type};
pub use usage::Usages;
pub use vector::{Vector, VectorType};
pub use verify::Phase;

use std::ops::Index;

/// The result of an [`Inst`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A scalar that can be set more than once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable is zero until it is first set.
#[derive(Clone, Copy, Debug)]
pub struct VariableInfo {
    pub ty: Type,
    /// Like memory, it may be read long after it was set, or before. Any other variable is set on each way to the join
    /// or the loop that it carries a value across.
    pub is_memory: bool,
}

/// Statements that run in order.
pub type Code = Vec<Stmt>;

/// The statements of a list that is being [rebuilt](Builder::rebuild).
pub type Stmts<'a> = std::vec::Drain<'a, Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Inst(Value),
    If(Box<If>),
    Loop(Box<Loop>),
}

/// Runs `then` where `condition` is true, and `otherwise` elsewhere.
#[derive(Clone, Debug)]
pub struct If {
    pub condition: Value,
    pub then: Code,
    pub otherwise: Code,
}

/// Runs `body`, and again as long as `repeat` is true at its end.
#[derive(Clone, Debug)]
pub struct Loop {
    pub body: Code,
    pub repeat: Value,
    pub unrolling: Unrolling,
}

/// What the driver is asked to do with a loop. It is a hint, which passes ahead of the lowering of SIMD-groups may
/// drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Free,
    Requested,
    Forbidden,
}

/// A whole shader. Operations for which [`Op::is_constant`] holds have no place in `code`.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Every instruction that was ever made. Only those that `code` names are run.
    pub insts: Vec<Inst>,
    pub variables: Vec<VariableInfo>,
    pub objects: Vec<Object>,
    pub ports: Vec<Port>,
    pub code: Code,
    /// Some of the [`Op::Offset`]s whose index stays within an array, each with that array's size in bytes.
    pub array_sizes: Vec<(Value, u64)>,
    /// Some private arrays are a thread's share of a tensor, and belong in registers.
    pub has_cooperative_tensors: bool,
    pub argument_buffers: ArgumentBuffers,
}

impl Index<Value> for Body {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Body {
    /// The bits of `value`, if it is a known constant.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether any instruction in `code` has an operation that passes `test`.
    pub fn any_op(&self, code: &[Stmt], test: &impl Fn(Op) -> bool) -> bool {
        code.iter().any(|stmt| match stmt {
            Stmt::Inst(value) => test(self[*value].op),
            Stmt::If(branch) => self.any_op(&branch.then, test) || self.any_op(&branch.otherwise, test),
            Stmt::Loop(repeated) => self.any_op(&repeated.body, test),
        })
    }

    /// Whether any operand of `inst` has the type `ty`.
    #[inline(always)]
    pub fn takes(&self, inst: &Inst, ty: Type) -> bool {
        inst.any_arg(|arg| self[arg].ty == ty)
    }

    /// The object that `op` reads or writes, once pointers are resolved.
    pub fn accessed(&self, op: Op) -> Option<&ObjectKind> {
        op.object().map(|object| &self[object].kind)
    }

    /// The type in memory that a load, a store or an atomic operation touches.
    pub fn accessed_type(&self, inst: &Inst) -> Type {
        if let Op::Tile(op) = inst.op {
            return op.element().unwrap_or(Type::Void);
        }
        match inst.args.get(1) {
            Some(&stored) => self[stored].ty,
            None => inst.ty,
        }
    }

    /// Whether `op` reads or writes a private array, once pointers are resolved.
    pub fn accesses_private(&self, op: Op) -> bool {
        matches!(self.accessed(op), Some(ObjectKind::Private { .. }))
    }

    /// Whether `op` reads or writes threadgroup memory, once pointers are resolved.
    pub fn accesses_threadgroup(&self, op: Op) -> bool {
        self.accessed(op).is_some_and(ObjectKind::is_threadgroup)
    }

    /// Whether `op` may change threadgroup memory.
    pub fn writes_threadgroup(&self, op: Op) -> bool {
        op.has_effect() && self.accesses_threadgroup(op)
    }
}

/// Calls `visit` with each instruction of `code`, in order.
pub fn for_each_inst(code: &[Stmt], visit: &mut impl FnMut(Value)) {
    for stmt in code {
        match stmt {
            Stmt::Inst(value) => visit(*value),
            Stmt::If(branch) => {
                for_each_inst(&branch.then, visit);
                for_each_inst(&branch.otherwise, visit);
            }
            Stmt::Loop(repeated) => for_each_inst(&repeated.body, visit),
        }
    }
}

/// How deeply branches and loops nest in `code`.
pub fn nesting(code: &[Stmt]) -> usize {
    let depth = |stmt: &Stmt| match stmt {
        Stmt::Inst(_) => 0,
        Stmt::If(branch) => 1 + nesting(&branch.then).max(nesting(&branch.otherwise)),
        Stmt::Loop(repeated) => 1 + nesting(&repeated.body),
    };
    code.iter().map(depth).max().unwrap_or(0)
}
