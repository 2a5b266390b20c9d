//! Finds what each pointer may point into.

use crate::error::Result;
use crate::ir::{Body, Cast, ObjectId, ObjectKind, Op, Type, Value, Variable, space};
use crate::limits;
use crate::passes::graph::Edges;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Object(ObjectId),
    /// Memory at a real device address.
    Device,
    /// The same, only because nothing rules it out for a pointer that was kept in a variable.
    PerhapsDevice,
    Null,
}

/// Sorted.
pub type TargetSet = SmallVec<[Target; 2]>;

pub struct Targets {
    /// For each value, each variable, and last for all the pointers that were stored or turned into numbers.
    sets: Vec<TargetSet>,
    first_variable: usize,
}

impl Targets {
    pub fn new(body: &Body, order: &[Value]) -> Result<Self> {
        let first_variable = body.insts.len();
        let exposed = first_variable + body.variables.len();
        let mut sets = Vec::from_iter(std::iter::repeat_with(TargetSet::new).take(exposed + 1));
        let mut edges = Edges::new(sets.len());
        let in_tables = (0..body.objects.len() as u32).map(ObjectId).filter(|&id| body[id].in_table);
        sets[exposed] = in_tables.map(Target::Object).collect();
        let mut sources = vec![exposed];

        for &value in order {
            let inst = &body[value];
            let into = match inst.op {
                Op::Set(variable) => Some(first_variable + variable.index()),
                Op::Store { .. } | Op::Cast(Cast::Bits) => Some(exposed),
                _ => (inst.ty == Type::Pointer).then_some(value.index()),
            };
            for (position, &arg) in inst.args.iter().enumerate().filter(|(_, arg)| body[**arg].ty == Type::Pointer) {
                let own = match body[arg].op {
                    Op::Address(object) => Some(Target::Object(object)),
                    Op::Const(_) => Some(Target::Null),
                    _ => None,
                };
                if let Some(own) = own.filter(|_| sets[arg.index()].is_empty()) {
                    sets[arg.index()].push(own);
                    sources.push(arg.index());
                }
                let is_destination = position == 0 && matches!(inst.op, Op::Store { .. });
                into.filter(|_| !is_destination).into_iter().for_each(|into| edges.add(arg.index(), into));
            }
            match inst.op {
                _ if inst.ty != Type::Pointer => {}
                Op::Get(variable) => edges.add(first_variable + variable.index(), value.index()),
                Op::Load { .. } => edges.add(exposed, value.index()),
                Op::Cast(Cast::Bits) => {
                    edges.add(exposed, value.index());
                    sets[value.index()] = smallvec![Target::Device, Target::Null];
                    sources.push(value.index());
                }
                _ => {}
            }
        }

        let mut largest = 0;
        edges.spread(sources, |from, to| {
            let incoming = match body.insts.get(to).map(|inst| (inst.op, &inst.args)) {
                Some((Op::InSpace(number), _)) => {
                    sets[from].iter().copied().filter(|&t| is_in(body, t, number)).collect()
                }
                Some((Op::Load { .. }, args)) => loaded(body, &sets[args[0].index()], &sets[exposed]),
                _ => TargetSet::from_slice(&sets[from]),
            };
            let set = &mut sets[to];
            let known = set.len();
            if (largest as u64) <= limits::POINTER_TARGETS.most {
                set.extend(incoming);
                set.sort_unstable();
                set.dedup();
            }
            largest = largest.max(set.len());
            set.len() > known
        });
        limits::POINTER_TARGETS.check(largest)?;
        Ok(Self { sets, first_variable })
    }

    pub fn of(&self, pointer: Value) -> &[Target] {
        self.sets[..self.first_variable].get(pointer.index()).map_or(&[], |set| set)
    }

    pub fn of_variable(&self, variable: Variable) -> &[Target] {
        &self.sets[self.first_variable + variable.index()]
    }
}

fn is_in(body: &Body, target: Target, number: u32) -> bool {
    match target {
        Target::Object(object) => body[object].kind.is_in_space(number),
        Target::Device | Target::PerhapsDevice => number == space::DEVICE || number == space::CONSTANT,
        Target::Null => true,
    }
}

/// Whether the application can see what is stored in `target`.
pub fn is_external(body: &Body, target: Target) -> bool {
    match target {
        Target::Object(object) => matches!(body[object].kind, ObjectKind::Buffer { .. } | ObjectKind::Payload { .. }),
        Target::Device | Target::PerhapsDevice => true,
        Target::Null => false,
    }
}

/// The targets of a pointer that is loaded from any of `sources`.
fn loaded(body: &Body, sources: &[Target], exposed: &[Target]) -> TargetSet {
    let mut set: TargetSet = smallvec![Target::Null];
    if sources.iter().any(|&source| is_external(body, source)) {
        set.push(Target::Device);
    }
    if sources.iter().any(|&source| source != Target::Null && !is_external(body, source)) {
        set.extend(exposed.iter().copied().chain([Target::PerhapsDevice]));
    }
    set
}
