//! Divergence analysis: finds which values and variables may differ between the active threads of a threadgroup, or
//! between the active lanes of a SIMD-group.
//!
//! Divergence starts at operations such as reading a thread's position, and reaches whatever is computed from them. A
//! variable also diverges if it is set under a divergent condition, and read where the threads have joined again.

use super::{FlowGraph, Node, NodeMap};
use crate::ir::op_groups::{pipeline_op, pointer_op, pure_op};
use crate::ir::{Body, Builtin, Inst, IoBinding, Op, Port, ScopeId, Scopes, Simd, Value};

/// Between which threads something may differ, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Variation {
    /// It is the same in the whole threadgroup.
    #[default]
    None,
    BySimdGroup,
    ByLane,
}

/// The result of the analysis, for the values and variables that the body had then.
pub struct Divergence {
    variations: NodeMap<Variation>,
    scopes: Scopes,
    /// For each variable, the innermost scope outside which it is dead.
    live_scopes: Vec<ScopeId>,
}

impl Divergence {
    /// Pointers must be resolved, threads lowered, and every definition must dominate its uses.
    pub fn new(body: &Body) -> Self {
        let scopes = Scopes::new(body);
        let live_scopes = live_scopes(body, &scopes);
        let mut solver = Solver { variations: NodeMap::new(body), graph: FlowGraph::new(body), grown: Vec::new() };
        for (value, scope) in scopes.insts() {
            let inst = &body[value];
            let rule = Rule::of(body, inst);
            solver.raise(value.into(), rule.at_least);
            if let Op::Get(variable) = inst.op {
                solver.link(variable.into(), value.into());
            } else if let Op::Set(variable) = inst.op {
                solver.link(inst.args[0].into(), variable.into());
                for condition in conditions_between(&scopes, scope, live_scopes[variable.index()]) {
                    solver.link(condition.into(), variable.into());
                }
            }
            for &operand in rule.follows {
                solver.link(operand.into(), value.into());
            }
        }
        Self { variations: solver.solve(), scopes, live_scopes }
    }

    /// Whether all active threads of a threadgroup agree on `value`.
    pub fn is_threadgroup_uniform(&self, value: Value) -> bool {
        self.variations[value] == Variation::None
    }

    /// Whether the active lanes of one SIMD-group may disagree on a value or a variable.
    pub fn varies_by_lane(&self, node: impl Into<Node>) -> bool {
        self.variations[node] == Variation::ByLane
    }

    /// Whether the lanes may disagree on what the instruction `value` gives, or on the variable that it sets.
    pub fn is_varying_inst(&self, body: &Body, value: Value) -> bool {
        match body[value].op {
            Op::Set(variable) => self.varies_by_lane(variable),
            _ => self.varies_by_lane(value),
        }
    }

    /// Whether some lanes of a SIMD-group may run the instruction `value` while others do not.
    pub fn is_in_divergent_code(&self, value: Value) -> bool {
        let scope = self.scopes.of(value).unwrap_or(ScopeId::ROOT);
        conditions_between(&self.scopes, scope, ScopeId::ROOT).any(|condition| self.varies_by_lane(condition))
    }

    /// Whether the instruction `value` sets a variable whose old content the lanes that skip it may still read.
    pub fn is_partial_write(&self, body: &Body, value: Value) -> bool {
        let Op::Set(variable) = body[value].op else { return false };
        let Some(scope) = self.scopes.of(value) else { return false };
        let mut conditions = conditions_between(&self.scopes, scope, self.live_scopes[variable.index()]);
        conditions.any(|condition| self.varies_by_lane(condition))
    }
}

/// Passes variation on as the code is walked. Most values vary by lane at once, and then need no edge.
struct Solver {
    variations: NodeMap<Variation>,
    graph: FlowGraph,
    /// The nodes whose variation has grown since they got an edge.
    grown: Vec<Node>,
}

impl Solver {
    #[inline(always)]
    fn raise(&mut self, node: Node, variation: Variation) {
        if variation > self.variations[node] {
            self.variations[node] = variation;
            if self.graph.successors(node).next().is_some() {
                self.grown.push(node);
            }
        }
    }

    /// Says that `to` varies at least as `from` does.
    #[inline(always)]
    fn link(&mut self, from: Node, to: Node) {
        self.raise(to, self.variations[from]);
        if self.variations[to] < Variation::ByLane {
            self.graph.add_edge(from, to);
        }
    }

    fn solve(self) -> NodeMap<Variation> {
        let Self { mut variations, graph, grown } = self;
        graph.propagate(grown, |from, to| {
            let grows = variations[from] > variations[to];
            if grows {
                variations[to] = variations[from];
            }
            grows
        });
        variations
    }
}

/// How the result of one instruction varies.
struct Rule<'a> {
    /// However uniform the operands are.
    at_least: Variation,
    /// The operands that the result varies with.
    follows: &'a [Value],
}

impl<'a> Rule<'a> {
    fn of(body: &Body, inst: &'a Inst) -> Self {
        let by_lane = Self { at_least: Variation::ByLane, follows: &[] };
        let by_simd_group = Self { at_least: Variation::BySimdGroup, follows: &[] };
        let with_operands = Self { at_least: Variation::None, follows: &inst.args };
        match inst.op {
            // The variable carries the fact.
            Op::Get(_) | Op::Set(_) => Self { at_least: Variation::None, follows: &[] },

            Op::Input(port, _) if is_threadgroup_wide(&body[port]) => with_operands,
            Op::Input(..) | Op::Interpolate(..) | Op::Thread(..) => by_lane,

            // Each thread has its own private memory and ray queries, and sees its own result of an atomic operation.
            Op::LoadElement(_) | Op::StoreElement(_) if body.accesses_private(inst.op) => by_lane,
            Op::AtomicElement(..) | Op::RayQuery(..) | pointer_op!() => by_lane,
            Op::Image(image) if image.action.writes() => by_lane,
            Op::LoadElement(_) | Op::StoreElement(_) | Op::Handle(_) | Op::Image(_) | Op::Residency => with_operands,

            Op::Simd(Simd::Group | Simd::Reduce(_) | Simd::Ballot) => by_simd_group,
            // The SIMD-group runs it once, and Metal demands that all its lanes take part.
            Op::Tile(_) => by_simd_group,
            // All lanes read from the same one: always, or if they name the same one.
            Op::Simd(Simd::Permute { keep: 0, .. }) => by_simd_group,
            Op::Simd(Simd::Shuffle) => Self { follows: &inst.args[1..], ..by_simd_group },
            Op::Simd(Simd::Lane | Simd::Rotate | Simd::Permute { .. } | Simd::ExclusiveScan(_)) => by_lane,
            Op::Simd(Simd::ShuffleRelative(_) | Simd::MatrixElement) | Op::Subgroup(_) => by_lane,

            pure_op!() | pipeline_op!() | Op::Barrier(..) | Op::Derivative(_) | Op::Vector(_) => with_operands,
        }
    }
}

fn is_threadgroup_wide(input: &Port) -> bool {
    matches!(input.binding, IoBinding::Builtin(Builtin::WorkgroupId | Builtin::WorkgroupCount))
}

/// The conditions that decide whether a thread that has reached `outer` also runs `inner`.
fn conditions_between(scopes: &Scopes, inner: ScopeId, outer: ScopeId) -> impl Iterator<Item = Value> {
    let between = scopes.outward(inner).take_while(move |&scope| !scopes.contains(scope, outer));
    between.filter_map(|scope| scopes[scope].condition)
}

/// How the code uses one variable.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// The innermost scope around all its reads.
    read_in: Option<ScopeId>,
    is_set_after_a_read: bool,
}

/// For each variable, the innermost scope outside which it is dead.
fn live_scopes(body: &Body, scopes: &Scopes) -> Vec<ScopeId> {
    let mut uses = vec![Uses::default(); body.variables.len()];
    for (value, scope) in scopes.insts() {
        if let Op::Get(variable) = body[value].op {
            let uses = &mut uses[variable.index()];
            uses.read_in = Some(scopes.common(uses.read_in.unwrap_or(scope), scope));
        } else if let Op::Set(variable) = body[value].op {
            let uses = &mut uses[variable.index()];
            uses.is_set_after_a_read |= uses.read_in.is_some();
        }
    }

    let mut live_scopes = Vec::with_capacity(uses.len());
    for (variable, uses) in body.variables.iter().zip(uses) {
        let live_in = match uses.read_in {
            // Memory may be read long after it was set.
            Some(_) if variable.is_memory => None,
            // What is set after it is read has to survive until the loop comes round.
            Some(scope) if uses.is_set_after_a_read => scopes.outward(scope).find(|&outer| scopes[outer].is_loop),
            read_in => read_in,
        };
        live_scopes.push(live_in.unwrap_or(ScopeId::ROOT));
    }
    live_scopes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Binary, Builder, Type};
    use crate::passes::testing::{divergent, uniform};

    #[test]
    fn a_reduction_is_uniform_only_within_its_simd_group() {
        let mut b = Builder::default();
        let own = divergent(&mut b);
        let shared = uniform(&mut b);
        let mixed = b.add(own, shared);
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[mixed]);

        let divergence = Divergence::new(&b);
        assert!(divergence.is_threadgroup_uniform(shared));
        assert!(divergence.varies_by_lane(mixed));
        assert!(!divergence.varies_by_lane(sum) && !divergence.is_threadgroup_uniform(sum));
    }

    #[test]
    fn a_variable_set_under_a_divergent_branch_diverges_only_if_it_is_read_after_it() {
        let mut b = Builder::default();
        let own = divergent(&mut b);
        let shared = uniform(&mut b);
        let read_inside = b.variable(Type::I32);
        let read_after = b.variable(Type::I32);
        let is_first = b.eq(own, 0);
        b.if_then(is_first, |b| {
            b.set(read_inside, shared);
            b.set(read_after, shared);
            b.get(read_inside);
        });
        b.get(read_after);

        let divergence = Divergence::new(&b);
        assert!(!divergence.varies_by_lane(read_inside));
        assert!(divergence.varies_by_lane(read_after));
    }
}
