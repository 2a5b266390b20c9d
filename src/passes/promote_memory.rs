//! Splits private objects that are only reached at constant offsets into variables.

use crate::error::Result;
use crate::ir::{Builder, ObjectId, ObjectKind, Op, Type, Value, Variable, VariableInfo, for_each_inst};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

type Position = (ObjectId, u64);

/// Returns whether any object was promoted. That may free others, whose addresses it held.
pub fn run(b: &mut Builder) -> Result<bool> {
    let mut stays: Vec<bool> =
        b.objects.iter().map(|object| !matches!(object.kind, ObjectKind::Private { .. })).collect();
    if !stays.contains(&false) {
        return Ok(false);
    }
    let mut accesses = Vec::new();
    for_each_inst(&b.code, &mut |value| {
        let inst = &b[value];
        for (position, &arg) in inst.args.iter().enumerate() {
            let Some((object, offset)) = b.constant_address(arg) else { continue };
            match (inst.op, position) {
                _ if offset > u32::MAX.into() => stays[object.index()] = true,
                (Op::Load { .. }, 0) => accesses.push(((object, offset), inst.ty)),
                (Op::Store { .. }, 0) => accesses.push(((object, offset), b.ty(inst.args[1]))),
                (Op::Offset { .. }, 0) if b.constant_address(value).is_some() => {}
                _ => stays[object.index()] = true,
            }
        }
    });
    accesses.retain(|access| !stays[access.0.0.index()]);
    if accesses.is_empty() {
        return Ok(false);
    }

    let slices = Slices::new(b, accesses);
    b.rewrite(|b, value| {
        let (op, ty) = (b[value].op, b[value].ty);
        if !matches!(op, Op::Load { .. } | Op::Store { .. }) {
            return Ok(None);
        }
        let place = b.constant_address(b[value].args[0]).filter(|place| !stays[place.0.index()]);
        Ok(place.map(|place| match b[value].args.get(1) {
            Some(&stored) => {
                slices.write(b, place, stored);
                value
            }
            None => slices.read(b, place, ty),
        }))
    })?;
    Ok(true)
}

/// The pieces of objects that every access covers either wholly or not at all.
struct Slices(FxHashMap<Position, Variable>);

impl Slices {
    fn new(b: &mut Builder, mut accesses: Vec<(Position, Type)>) -> Self {
        let end = |(object, offset): Position, ty: Type| (object, offset + u64::from(ty.bytes()));
        // A slice takes the type of its first access: a pointer rather than a float, and that rather than an integer.
        let in_order = |accesses: &mut Vec<(Position, Type)>| {
            accesses.sort_unstable_by_key(|&(start, ty)| (start, std::cmp::Reverse(ty)));
            accesses.dedup();
        };
        in_order(&mut accesses);
        let mut cuts: BTreeSet<Position> = accesses.iter().flat_map(|&(start, ty)| [start, end(start, ty)]).collect();
        loop {
            let count = accesses.len();
            for index in 0..count {
                let (start, ty) = accesses[index];
                if cuts.range(start..end(start, ty)).nth(1).is_some() {
                    let half = Type::int(ty.bits() / 2);
                    accesses[index].1 = half;
                    accesses.push((end(start, half), half));
                    cuts.insert(end(start, half));
                }
            }
            if accesses.len() == count {
                break;
            }
            in_order(&mut accesses);
        }
        let mut slices = FxHashMap::default();
        for (start, ty) in accesses {
            slices.entry(start).or_insert_with(|| b.declare(VariableInfo { ty, is_memory: true }));
        }
        Self(slices)
    }

    fn at(&self, b: &Builder, start: Position) -> (Variable, Type) {
        let variable = self.0[&start];
        (variable, b.variables[variable.index()].ty)
    }

    fn read(&self, b: &mut Builder, start: Position, ty: Type) -> Value {
        let (variable, held) = self.at(b, start);
        let bits = if held.bits() == ty.bits() {
            b.get(variable)
        } else {
            let half = Type::int(ty.bits() / 2);
            let [low, high] = [0, half.bytes()].map(|skip| self.read(b, (start.0, start.1 + u64::from(skip)), half));
            b.join(low, high)
        };
        b.bitcast(bits, ty)
    }

    fn write(&self, b: &mut Builder, start: Position, value: Value) {
        let ((variable, held), ty) = (self.at(b, start), b.ty(value));
        if held.bits() == ty.bits() {
            let value = b.bitcast(value, held);
            return b.set(variable, value);
        }
        let bits = b.bitcast(value, ty.as_int());
        let [low, high] = b.split_halves(bits);
        self.write(b, start, low);
        self.write(b, (start.0, start.1 + u64::from(ty.bytes() / 2)), high);
    }
}
