//! Turns small private arrays that are indexed at run time into variables, and each such access into a choice among
//! them.
//!
//! One variable index keeps a whole array in memory on NVIDIA's compiler and on lavapipe, in the hot loop too, though
//! it may only serve the edge of the grid. An array whose indices will all be constants, once the driver has unrolled
//! the loops that it is asked to, is left to the driver.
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
    Body, Builder, Loop, ObjectId, ObjectKind, Op, Stmt, Type, Unrolling, Value, Variable, VariableInfo, Visitor,
};
use rustc_hash::FxHashMap;

/// An element takes a register.
const MAX_ELEMENTS: u32 = 32;
/// The elements that one access may have to choose among.
const MAX_CHOICES: u32 = 16;
/// The same for all accesses to an array together.
const MAX_TOTAL_CHOICES: u32 = 1024;

pub fn run(b: &mut Builder) -> Result<()> {
    if !b.has_private_memory() {
        return Ok(());
    }
    let mut finder = Finder {
        body: b,
        is_variable: vec![false; b.insts.len()],
        is_set_at_run_time: vec![false; b.variables.len()],
        arrays: Vec::new(),
    };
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
    /// For each variable, whether it has been set to such a value so far.
    is_set_at_run_time: Vec<bool>,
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
                Stmt::Loop(repeated) => self.visit(&repeated.body, will_be_unrolled(repeated)),
            }
        }
    }

    fn visit_inst(&mut self, value: Value, is_unrolled: bool) {
        let inst = &self.body[value];
        self.is_variable[value.index()] = match inst.op {
            Op::Get(variable) => !is_unrolled || self.is_set_at_run_time[variable.index()],
            op => !op.is_arithmetic() || inst.args.iter().any(|arg| self.is_variable[arg.index()]),
        };
        if let Op::Set(variable) = inst.op {
            self.is_set_at_run_time[variable.index()] |= self.is_variable[inst.args[0].index()];
        }
        if let Some(object) = inst.op.object()
            && small_length(self.body, value).is_some()
        {
            let array = &mut self.arrays[object.index()];
            array.accesses.push(value);
            array.has_variable_index |= self.is_variable[inst.args[0].index()];
        }
    }
}

/// Mesa unrolls a loop, even on request, only once no other is left inside it.
fn will_be_unrolled(repeated: &Loop) -> bool {
    fn keeps_no_loop(code: &[Stmt]) -> bool {
        code.iter().all(|stmt| match stmt {
            Stmt::Inst(_) => true,
            Stmt::If(branch) => keeps_no_loop(&branch.then) && keeps_no_loop(&branch.otherwise),
            Stmt::Loop(inner) => will_be_unrolled(inner),
        })
    }
    repeated.unrolling == Unrolling::Requested && keeps_no_loop(&repeated.body)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{divergent, store_element};

    /// Whether an array stays one, if a loop that is to be unrolled fills it. `work` is the rest of that loop.
    fn stays_an_array(start: fn(&mut Builder) -> Value, work: fn(&mut Builder)) -> bool {
        let mut b = Builder::default();
        let array = b.add_object("", ObjectKind::Private { size: 16 });
        let start = start(&mut b);
        let counter = b.variable_from(start);
        let (body, repeat) = b.nested(|b| {
            let index = b.get(counter);
            work(b);
            store_element(b, array, index, index);
            let next = b.add(index, 1);
            b.set(counter, next);
            b.ult(next, 4)
        });
        b.push_hinted_loop(body, repeat, Unrolling::Requested);

        run(&mut b).unwrap();
        b.any_op(&b.code, &|op| op.object() == Some(array))
    }

    fn loop_of_unknown_length(b: &mut Builder) {
        b.repeat(|b| {
            let input = divergent(b);
            b.ne(input, 0)
        });
    }

    #[test]
    fn an_array_is_left_to_the_driver_only_if_unrolling_makes_its_indices_constant() {
        assert!(stays_an_array(|b| b.u32(0), |_| {}));
        assert!(!stays_an_array(divergent, |_| {}));
        assert!(!stays_an_array(|b| b.u32(0), loop_of_unknown_length));
    }
}
