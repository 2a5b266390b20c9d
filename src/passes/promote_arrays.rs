//! Turns small private arrays that are indexed at run time into variables, and each such access into a choice among them.
//!
//! One variable index keeps a whole array in memory on NVIDIA's compiler and on lavapipe, in the hot loop too, though it
//! may only serve the edge of the grid. An array whose indices will all be constants, once the driver has unrolled the
//! loops that it is asked to, is left to the driver.
//!
//! ```text
//! %5 = LoadElement(array) %4      %6 = Get(v0)
//!                                 %7 = Get(v1)
//!                                 %8 = Binary(And) %4 0x1
//!                                 %9 = Compare(Ne) %8 0x0
//!                                 %5 = Select %9 %7 %6
//! ```

use super::analysis::Affines;
use crate::error::Result;
use crate::ir::{
    Body, Builder, Loop, ObjectId, ObjectKind, Op, Rewriter, Stmt, Type, Unrolling, Value, Variable, VariableInfo,
    Visitor,
};
use rustc_hash::FxHashMap;

/// An element takes a register.
const MAX_ELEMENTS: u32 = 32;
/// The elements that one access may have to choose among.
const MAX_CHOICES: u32 = 16;
/// The same for all accesses to an array together.
const MAX_TOTAL_CHOICES: u32 = 1024;

pub fn run(b: &mut Builder) -> Result<()> {
    let mut finder = Finder { body: b, is_variable: vec![false; b.insts.len()], arrays: Vec::new() };
    finder.arrays.resize_with(b.objects.len(), Array::default);
    finder.visit(&b.code, false);
    let arrays = finder.arrays;
    if !arrays.iter().any(|array| array.has_variable_index) {
        return Ok(());
    }

    let mut promoter = Promoter { choices: FxHashMap::default(), elements: FxHashMap::default() };
    let mut affines = Affines::new(b);
    let mut promoted = Vec::new();
    for (array, object) in arrays.iter().zip((0..).map(ObjectId)) {
        if array.has_variable_index
            && let Some(choices) = plan(b, &mut affines, &array.accesses)
        {
            promoter.choices.extend(array.accesses.iter().copied().zip(choices));
            promoted.push((object, array.accesses[0]));
        }
    }
    for (object, access) in promoted {
        let info = VariableInfo { ty: b.accessed_type(&b[access]), is_memory: true };
        let length = small_length(b, access).unwrap_or(0);
        promoter.elements.insert(object, (0..length).map(|_| b.declare(info)).collect());
    }
    b.visit(&mut promoter)
}

/// The number of elements in the array that `access` touches, if that is private and small.
fn small_length(body: &Body, access: Value) -> Option<u32> {
    let inst = &body[access];
    let &ObjectKind::Private { size } = body.accessed(inst.op)? else { return None };
    let length = size.div_ceil(body.accessed_type(inst).bytes());
    (length <= MAX_ELEMENTS).then_some(length)
}

#[derive(Default)]
struct Array {
    accesses: Vec<Value>,
    /// Even after the driver has unrolled.
    has_variable_index: bool,
}

/// Finds the accesses to each small private array.
struct Finder<'a> {
    body: &'a Body,
    /// For each value, whether it is still not constant after unrolling. This is a guess, and changes no result.
    is_variable: Vec<bool>,
    arrays: Vec<Array>,
}

impl Finder<'_> {
    fn visit(&mut self, code: &[Stmt], is_unrolled: bool) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.visit_inst(value, is_unrolled),
                Stmt::If(branch) => {
                    self.visit(&branch.then, false);
                    self.visit(&branch.otherwise, false);
                }
                Stmt::Loop(repeated) => self.visit(&repeated.body, repeated.unrolling == Unrolling::Requested),
            }
        }
    }

    fn visit_inst(&mut self, value: Value, is_unrolled: bool) {
        let inst = &self.body[value];
        self.is_variable[value.index()] = match inst.op {
            Op::Get(_) => !is_unrolled,
            op => !op.is_arithmetic() || inst.args.iter().any(|arg| self.is_variable[arg.index()]),
        };
        if let Some(object) = inst.op.object()
            && small_length(self.body, value).is_some()
        {
            let array = &mut self.arrays[object.index()];
            array.accesses.push(value);
            array.has_variable_index |= self.is_variable[inst.args[0].index()];
        }
    }
}

/// The elements that an index may name: `first`, and those that follow it `1 << step_log2` apart.
#[derive(Clone, Copy)]
struct Choices {
    first: u32,
    step_log2: u32,
}

/// The choices of each of the `accesses` to one array, unless they are too many.
fn plan(body: &Body, affines: &mut Affines, accesses: &[Value]) -> Option<Vec<Choices>> {
    let length = small_length(body, accesses[0])?;
    let mut total = 0;
    let mut all = Vec::with_capacity(accesses.len());
    for &access in accesses {
        let inst = &body[access];
        let choices = if let Op::Const(_) | Op::Poison = body[inst.args[0]].op {
            Choices { first: body.as_constant(inst.args[0]).unwrap_or(0) as u32, step_log2: MAX_ELEMENTS.ilog2() }
        } else {
            let index = affines.of_position(inst.args[0], body.accessed_type(inst));
            Choices { first: index.residue() as u32, step_log2: index.zeros }
        };
        let count = length.saturating_sub(choices.first).div_ceil(1 << choices.step_log2);
        total += count.saturating_sub(1);
        if count > MAX_CHOICES || total > MAX_TOTAL_CHOICES {
            return None;
        }
        all.push(choices);
    }
    Some(all)
}

struct Promoter {
    choices: FxHashMap<Value, Choices>,
    elements: FxHashMap<ObjectId, Vec<Variable>>,
}

impl Visitor for Promoter {
    fn visit_inst(&mut self, b: &mut Builder, value: Value) -> Result<Option<Value>> {
        let Some(object) = b[value].op.object() else { return Ok(None) };
        let Some(&choices) = self.choices.get(&value) else { return Ok(None) };
        let elements = self.elements[&object].iter().copied().zip(0..);
        let elements = elements.skip(choices.first as usize).step_by(1 << choices.step_log2);
        let inst = b[value].clone();
        if let &[index, stored] = &inst.args[..] {
            store(b, elements, index, stored);
            // Its own value drops it from the code.
            return Ok(Some(value));
        }
        let contents = elements.map(|(variable, _)| b.get(variable)).collect();
        Ok(Some(choose(b, contents, inst.args[0], choices.step_log2, inst.ty)))
    }

    fn visit_loop(&mut self, walk: &mut Rewriter, b: &mut Builder, repeated: Loop) -> Result<()> {
        let body = walk.nested(self, b, repeated.body)?;
        let repeat = walk.replacement(repeated.repeat);
        b.code.push(Stmt::Loop(Box::new(Loop { body, repeat, unrolling: repeated.unrolling })));
        Ok(())
    }
}

/// Sets the one of the `elements` whose number is `index`.
fn store(b: &mut Builder, elements: impl Iterator<Item = (Variable, u32)>, index: Value, stored: Value) {
    for (variable, number) in elements {
        let mut content = stored;
        if !matches!(b[index].op, Op::Const(_) | Op::Poison) {
            let is_named = b.eq(index, number);
            let old = b.get(variable);
            content = b.select(is_named, stored, old);
        }
        b.set(variable, content);
    }
}

/// The one of the `contents` that the bits of `index` from `bit` up name. Each bit halves their number.
fn choose(b: &mut Builder, mut contents: Vec<Value>, index: Value, mut bit: u32, ty: Type) -> Value {
    while contents.len() > 1 {
        let masked = b.and(index, 1u32 << bit);
        let is_odd = b.ne(masked, 0);
        contents = contents.chunks(2).map(|pair| b.select(is_odd, pair[pair.len() - 1], pair[0])).collect();
        bit += 1;
    }
    contents.pop().unwrap_or_else(|| b.constant(ty, 0))
}
