//! Finds which values are the same in all the active threads of a threadgroup, or of a SIMD-group.

use super::graph::Edges;
use crate::ir::{Body, Builtin, IoBinding, Memory, ObjectKind, Op, ScopeId, Scopes, Simd, Value, Variable};

/// How widely a value is shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Threadgroup,
    SimdGroup,
    Lane,
}

pub struct Uniformity {
    /// For each value, and then for each variable.
    spreads: Vec<Spread>,
    first_variable: usize,
    /// For each variable, the innermost scope that it stays within. Threads outside it do not care what it holds.
    homes: Vec<ScopeId>,
}

impl Uniformity {
    /// Every definition in `body` must dominate its uses.
    pub fn new(body: &Body, scopes: &Scopes) -> Self {
        let first_variable = body.insts.len();
        let homes = homes(body, scopes);
        let mut spreads = vec![Spread::Threadgroup; first_variable + body.variables.len()];
        let mut edges = Edges::new(spreads.len());
        let mut sources = Vec::new();
        for (value, scope) in scopes.insts() {
            let inst = &body[value];
            let (least, inherited) = own_spread(body, inst.op, &inst.args);
            if least > Spread::Threadgroup {
                spreads[value.index()] = least;
                sources.push(value.index());
            }
            match inst.op {
                Op::Get(variable) => edges.add(first_variable + variable.index(), value.index()),
                Op::Set(variable) => {
                    let node = first_variable + variable.index();
                    edges.add(inst.args[0].index(), node);
                    partings(scopes, scope, homes[variable.index()])
                        .for_each(|condition| edges.add(condition.index(), node));
                }
                _ => inherited.iter().for_each(|arg| edges.add(arg.index(), value.index())),
            }
        }
        edges.spread(sources, |from, to| {
            let grows = spreads[from] > spreads[to];
            spreads[to] = spreads[to].max(spreads[from]);
            grows
        });
        Self { spreads, first_variable, homes }
    }

    pub fn of(&self, value: Value) -> Spread {
        self.spreads[value.index()]
    }

    pub fn of_variable(&self, variable: Variable) -> Spread {
        self.spreads[self.first_variable + variable.index()]
    }

    /// Whether a write to `variable` in `scope` has to leave alone the lanes that are not there.
    pub fn is_partial_write(&self, scopes: &Scopes, variable: Variable, scope: ScopeId) -> bool {
        partings(scopes, scope, self.homes[variable.index()]).any(|condition| self.of(condition) == Spread::Lane)
    }
}

/// The conditions on which threads that reach `home` may pass `scope` by.
fn partings(scopes: &Scopes, scope: ScopeId, home: ScopeId) -> impl Iterator<Item = Value> {
    scopes
        .outward(scope)
        .take_while(move |&outer| !scopes.contains(outer, home))
        .filter_map(|outer| scopes[outer].condition)
}

/// The spread that `op` has by itself, and the operands whose spread it takes on.
fn own_spread<'a>(body: &Body, op: Op, args: &'a [Value]) -> (Spread, &'a [Value]) {
    match op {
        Op::Input(port, _) => match body[port].link {
            IoBinding::Builtin(Builtin::WorkgroupId | Builtin::WorkgroupCount) => (Spread::Threadgroup, args),
            _ => (Spread::Lane, args),
        },
        Op::Simd(Simd::Group | Simd::Reduce(_) | Simd::Ballot | Simd::Permute { keep: 0, .. }) => {
            (Spread::SimdGroup, &[])
        }
        Op::Simd(Simd::Shuffle) => (Spread::SimdGroup, &args[1..]),
        Op::Simd(_) | Op::AtomicElement(..) => (Spread::Lane, args),
        Op::Image(image) if image.action.writes() => (Spread::Lane, args),
        Op::LoadElement(Memory::Object(object)) | Op::StoreElement(Memory::Object(object))
            if matches!(body[object].kind, ObjectKind::Private { .. }) =>
        {
            (Spread::Lane, args)
        }
        _ => (Spread::Threadgroup, args),
    }
}

fn homes(body: &Body, scopes: &Scopes) -> Vec<ScopeId> {
    let mut readers: Vec<Option<ScopeId>> = vec![None; body.variables.len()];
    let mut is_carried = vec![false; body.variables.len()];
    for (value, scope) in scopes.insts() {
        match body[value].op {
            Op::Get(variable) => {
                let home = &mut readers[variable.index()];
                *home = Some(home.map_or(scope, |home| scopes.common(home, scope)));
            }
            Op::Set(variable) => is_carried[variable.index()] |= readers[variable.index()].is_some(),
            _ => {}
        }
    }
    let home = |index: usize| match readers[index] {
        Some(_) if body.variables[index].is_memory => None,
        // What is set after it is read has to survive until the loop comes round.
        Some(scope) if is_carried[index] => scopes.outward(scope).find(|&outer| scopes[outer].is_loop),
        scope => scope,
    };
    (0..readers.len()).map(|index| home(index).unwrap_or(ScopeId::ROOT)).collect()
}
