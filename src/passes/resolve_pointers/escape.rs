//! Refuses code that stores a made-up address where the application, or another stage, can read it.
//!
//! A buffer that is bound by descriptor has no address, nor has a variable. The one that this pass makes up for it
//! means nothing outside the shader, so a later shader that followed it would read the wrong memory.
//!
//! The points-to sets show which stored numbers may have been made from such an address. Only if there are any are the
//! numbers followed closely, by their [`Taint`] through operations and by their [`Footprint`] through memory.

use super::footprint::{Footprint, Footprints};
use super::points_to::{Pointee, PointsTo, stored_addresses};
use super::taint::Taint;
use crate::error::{Error, ErrorKind};
use crate::ir::{Body, Inst, Op, Type, Value};
use crate::passes::analysis::{Node, NodeMap};
use smallvec::SmallVec;

const REFUSAL: &str = "it stores the address of a buffer or variable that has none; pass that buffer by address";
const HANDLE_REFUSAL: &str = "it stores a bound texture or sampler, which has no index for an argument buffer; \
    pass it in an argument buffer, and copy it from there";
/// A round takes taints once around each loop. Code that needs more counts as storing an address.
const MAX_ROUNDS: usize = 128;

/// `insts` is every instruction of the code, in order.
pub fn check(body: &Body, insts: &[Value], points_to: &PointsTo) -> Result<(), Error> {
    if !points_to.has_exposed_pointers {
        return Ok(());
    }
    let published = insts.iter().flat_map(|&value| published_operands(body, &body[value], points_to));
    let suspects: Vec<Value> = published.copied().filter(|&value| may_be_made_up(points_to.of(value))).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let mut tracker = Tracker::new(body, points_to);
    let has_settled = (0..MAX_ROUNDS).any(|_| !tracker.run_round(insts));
    if !has_settled || suspects.iter().any(|&value| tracker.taint_of(value).is_tainted()) {
        let mut objects = suspects.iter().flat_map(|&value| points_to.of(value)).filter_map(|it| it.object());
        let message = if objects.all(|object| body[object].kind.is_handle()) { HANDLE_REFUSAL } else { REFUSAL };
        return Err(Error::mismatch(ErrorKind::AddressEscapes, message));
    }
    Ok(())
}

fn may_be_made_up(set: &[Pointee]) -> bool {
    matches!(set, [Pointee::Object(_), ..])
}

/// The operands that `inst` may write where something outside the shader can read them.
fn published_operands<'a>(body: &Body, inst: &'a Inst, points_to: &PointsTo) -> &'a [Value] {
    let is_external = |pointer| points_to.of(pointer).iter().any(|pointee| pointee.is_external(body));
    match inst.op {
        Op::Store { .. } | Op::Atomic(_) if is_external(inst.args[0]) => &inst.args[1..],
        Op::Image(image) if image.action.writes() => &inst.args[1..],
        Op::Output(_) => &inst.args,
        _ => &[],
    }
}

struct Tracker<'a> {
    body: &'a Body,
    points_to: &'a PointsTo,
    footprints: Footprints<'a>,
    /// That of an object is for its `tainted_words`.
    taints: NodeMap<Taint>,
    /// For each object.
    tainted_words: Vec<Footprint>,
    has_changed: bool,
}

impl<'a> Tracker<'a> {
    fn new(body: &'a Body, points_to: &'a PointsTo) -> Self {
        let mut taints = NodeMap::new(body);
        let mut tainted_words = vec![Footprint::default(); body.objects.len()];
        for (table, _) in body.objects() {
            for address in stored_addresses(body, table) {
                let words = &mut tainted_words[table.index()];
                *words = words.union(Footprint::of_bytes(address.offset, Type::Pointer.bytes().into()));
                taints[table] = Taint::ADDRESS;
            }
        }
        Self { body, points_to, footprints: Footprints::new(body), taints, tainted_words, has_changed: false }
    }

    fn taint_of(&self, value: Value) -> Taint {
        if !may_be_made_up(self.points_to.of(value)) {
            Taint::CLEAN
        } else if self.body[value].ty == Type::Pointer {
            Taint::ADDRESS
        } else {
            self.taints[value]
        }
    }

    fn add(&mut self, node: impl Into<Node>, taint: Taint) {
        let known = &mut self.taints[node];
        self.has_changed |= known.union(taint) != *known;
        *known = known.union(taint);
    }

    /// Goes through the code once. Returns whether any taint has grown.
    fn run_round(&mut self, insts: &[Value]) -> bool {
        self.has_changed = false;
        for &value in insts {
            let inst = &self.body[value];
            if inst.ty != Type::Pointer && may_be_made_up(self.points_to.of(value)) {
                self.add(value, self.compute(value));
            }
            match (inst.op, &inst.args[..]) {
                (Op::Set(variable), &[new]) => self.add(variable, self.taint_of(new)),
                (Op::Store { .. } | Op::Atomic(_), &[_, new, ..]) => self.store(value, new),
                _ => {}
            }
        }
        self.has_changed
    }

    fn compute(&self, value: Value) -> Taint {
        let inst = &self.body[value];
        match inst.op {
            Op::Get(variable) => self.taints[variable],
            Op::Load { .. } | Op::Atomic(_) => self.load(value),
            _ => {
                let args: SmallVec<[Taint; 3]> = inst.args.iter().map(|&arg| self.taint_of(arg)).collect();
                Taint::of_result(self.body, inst, &args)
            }
        }
    }

    fn load(&self, access: Value) -> Taint {
        let inst = &self.body[access];
        let footprint = self.footprints.of(access);
        // A float whose place is not known is taken to be one of the object's floats.
        if inst.ty.is_float() && footprint == Footprint::WHOLE {
            return Taint::CLEAN;
        }
        let mut taint = Taint::default();
        for object in self.points_to.of(inst.args[0]).iter().filter_map(|pointee| pointee.object()) {
            if self.tainted_words[object.index()].overlaps(footprint) {
                taint = taint.union(self.taints[object].reinterpreted(inst.ty));
            }
        }
        if taint.is_tainted() { taint } else { Taint::CLEAN }
    }

    fn store(&mut self, access: Value, new: Value) {
        let body = self.body;
        let taint = self.taint_of(new);
        if !taint.is_tainted() {
            return;
        }
        // A piece of an address may lie at any bit of what is loaded later.
        let held = if body[new].ty.bits() == u64::BITS { taint } else { Taint::ANY };
        let footprint = self.footprints.of(access);
        for object in self.points_to.of(body[access].args[0]).iter().filter_map(|pointee| pointee.object()) {
            self.add(object, held);
            let words = &mut self.tainted_words[object.index()];
            self.has_changed |= words.union(footprint) != *words;
            *words = words.union(footprint);
        }
    }
}
