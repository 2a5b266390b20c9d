//! Replaces pointers by integers, and accesses through them by accesses to arrays.
//!
//! A pointer that can only point into one object becomes an `I32` offset. Any other becomes an `I64`: a real device
//! address, zero, or a made-up address whose high bits name the object. An access through it branches on those bits.

mod access;
mod handles;
mod layout;
mod targets;

use crate::error::{Cause, Error, ErrorKind, Result};
use crate::ir::{
    Binary, Body, Builder, Cast, Compare, Inst, Memory, ObjectId, ObjectKind, Op, Type, Value, Values, Variable,
    for_each_inst,
};
use crate::{Feature, Features};
use access::Access;
use layout::Layout;
use targets::{Target, TargetSet, Targets};

/// Returns the bound buffers in each comparison with nil or with another buffer.
pub fn run(b: &mut Builder, features: Features) -> Result<Vec<Vec<ObjectId>>, Error> {
    let mut order = Vec::with_capacity(b.insts.len());
    for_each_inst(&b.code, &mut |value| order.push(value));
    let targets = Targets::new(b, &order)?;
    refuse_leaks(b, &order, &targets)?;
    let layouts = layout::choose(b, &order, &targets, features);
    for (index, variable) in b.variables.iter_mut().enumerate().filter(|(_, variable)| variable.ty == Type::Pointer) {
        variable.ty = if sole(targets.of_variable(Variable(index as u32))).is_some() { Type::I32 } else { Type::I64 };
    }
    // Pointers keep their own values, so that their targets can still be looked up.
    let mut lowering =
        Lowering { targets, layouts, features, numbers: vec![None; b.insts.len()], compared: Vec::new() };
    b.rewrite(|b, value| {
        let inst = &b[value];
        if inst.ty != Type::Pointer && !inst.args.iter().any(|&arg| b.ty(arg) == Type::Pointer) {
            return Ok(None);
        }
        let inst = inst.clone();
        let result = lowering.lower(b, value, &inst)?;
        if inst.ty != Type::Pointer {
            return Ok(Some(result));
        }
        lowering.numbers[value.index()] = Some(result);
        Ok(Some(value))
    })?;
    Ok(lowering.compared)
}

fn sole(targets: &[Target]) -> Option<ObjectId> {
    match targets {
        &[Target::Object(object)] => Some(object),
        _ => None,
    }
}

/// A made-up address means nothing outside this shader.
fn refuse_leaks(body: &Body, order: &[Value], targets: &Targets) -> Result<(), Error> {
    let mut made_up = vec![false; body.insts.len()];
    for &value in order {
        let inst = &body[value];
        let is_made_up = |arg: Value| made_up[arg.index()] || matches!(targets.of(arg), [Target::Object(_), ..]);
        match inst.op {
            Op::Cast(Cast::Bits) | Op::Select | Op::Binary(Binary::Add | Binary::Or) if inst.ty == Type::I64 => {
                made_up[value.index()] = inst.args.iter().any(|&arg| is_made_up(arg));
            }
            Op::Store { .. }
                if is_made_up(inst.args[1])
                    && targets.of(inst.args[0]).iter().any(|&t| targets::is_external(body, t)) =>
            {
                let advice = "it stores the address of a buffer or variable that has none; pass that buffer by address";
                return Err(Error::mismatch(ErrorKind::AddressEscapes, advice));
            }
            _ => {}
        }
    }
    Ok(())
}

struct Lowering {
    targets: Targets,
    layouts: Vec<Layout>,
    features: Features,
    /// The integer that stands for each pointer.
    numbers: Vec<Option<Value>>,
    compared: Vec<Vec<ObjectId>>,
}

impl Lowering {
    fn lower(&mut self, b: &mut Builder, value: Value, inst: &Inst) -> Result<Value> {
        let args = &inst.args;
        let own = sole(self.targets.of(value));
        Ok(match inst.op {
            Op::Offset { stride } => {
                let base = self.number(b, args[0], own);
                self.offset(b, base, own, args[1], stride)
            }
            Op::InSpace(_) | Op::Unary(_) => self.number(b, args[0], own),
            Op::Cast(_) if inst.ty == Type::Pointer => b.bitcast(args[0], Type::I64),
            Op::Cast(_) => {
                let address = self.number(b, args[0], None);
                b.bitcast(address, inst.ty)
            }
            Op::Select => {
                let [then, otherwise] = [args[1], args[2]].map(|side| self.number(b, side, own));
                b.select(args[0], then, otherwise)
            }
            Op::Get(variable) => b.get(variable),
            Op::Set(variable) => {
                let number = self.number(b, args[0], sole(self.targets.of_variable(variable)));
                b.effect(inst.op, &[number])
            }
            Op::Compare(op) => self.compare(b, op, args[0], args[1]),
            Op::Load { align } => {
                let ty = inst.ty.as_int();
                let bits = self.access(b, args[0], ty, |b, access| Ok(access.load(b, ty, align)))?;
                if inst.ty == Type::Pointer { bits } else { b.bitcast(bits, inst.ty) }
            }
            Op::Store { align } => {
                let bits = match b.ty(args[1]) {
                    Type::Pointer => self.number(b, args[1], None),
                    ty => b.bitcast(args[1], ty.as_int()),
                };
                self.access(b, args[0], Type::Void, |b, access| {
                    access.store(b, bits, align);
                    Ok(value)
                })?
            }
            Op::Atomic(op) => {
                let ty = b.accessed_type(inst);
                let float_add = self.features.contains(Feature::BufferFloatAtomicAdd);
                self.access(b, args[0], inst.ty, |b, access| access.update(b, op, ty, &args[1..], float_add))?
            }
            Op::Image(op) => self.image(b, op, inst)?,
            _ => return Err(Cause::malformed("an operation takes a pointer where it needs a number")),
        })
    }

    /// `pointer` as an offset into `object`, or as an address.
    fn number(&self, b: &mut Builder, pointer: Value, object: Option<ObjectId>) -> Value {
        let own = match b[pointer].op {
            Op::Address(own) => Some(own),
            _ => sole(self.targets.of(pointer)),
        };
        let known = self.numbers.get(pointer.index()).copied().flatten();
        let number = known.unwrap_or_else(|| b.constant(if own.is_some() { Type::I32 } else { Type::I64 }, 0));
        match (own, object) {
            (Some(own), None) => {
                let units = b.resize_signed(number, Type::I64);
                let bytes = b.shl(units, self.layouts[own.index()].unit);
                b.add(bytes, own.address())
            }
            (None, Some(object)) => {
                let bytes = b.resize_unsigned(number, Type::I32);
                b.lshr(bytes, self.layouts[object.index()].unit)
            }
            _ => number,
        }
    }

    fn offset(&self, b: &mut Builder, base: Value, object: Option<ObjectId>, index: Value, stride: u64) -> Value {
        let (ty, unit) = (b.ty(base), object.map_or(0, |object| self.layouts[object.index()].unit));
        let distance = match b.as_constant(index) {
            Some(bits) => b.constant(ty, (b.ty(index).signed(bits).wrapping_mul(stride as i64) >> unit) as u64),
            None => {
                let index = b.resize_signed(index, ty);
                b.mul(index, stride >> unit)
            }
        };
        b.add(base, distance)
    }

    fn compare(&mut self, b: &mut Builder, op: Compare, x: Value, y: Value) -> Value {
        let (first, second) = (self.targets.of(x), self.targets.of(y));
        let shared = sole(first).filter(|_| first == second);
        if shared.is_none() && matches!(op, Compare::Eq | Compare::Ne) {
            let buffers = [first, second].into_iter().filter_map(sole);
            // No constant can say how a bound buffer relates to an address.
            if !first.contains(&Target::Device) && !second.contains(&Target::Device) {
                self.compared.push(buffers.filter(|&id| matches!(b[id].kind, ObjectKind::Buffer { .. })).collect());
            }
            let never_meets = |one: &[Target], other: &[Target]| sole(one).is_some() && !other.contains(&one[0]);
            if never_meets(first, second) || never_meets(second, first) {
                return b.bool(op == Compare::Ne);
            }
        }
        let [x, y] = [x, y].map(|pointer| self.number(b, pointer, shared));
        // An offset may stray below its object's start.
        match op {
            Compare::ULt if shared.is_some() => b.compare(Compare::SLt, x, y),
            Compare::ULe if shared.is_some() => b.compare(Compare::SLe, x, y),
            _ => b.compare(op, x, y),
        }
    }

    /// Runs `operate` on whichever memory `pointer` points into. Through nil, loads give zero and stores do nothing.
    fn access(
        &self,
        b: &mut Builder,
        pointer: Value,
        ty: Type,
        operate: impl Fn(&mut Builder, Access) -> Result<Value>,
    ) -> Result<Value> {
        let is_memory = |target: &Target| match *target {
            Target::Object(id) => {
                !(b[id].kind.is_handle() || ty == Type::Void && matches!(b[id].kind, ObjectKind::Table { .. }))
            }
            other => other != Target::Null,
        };
        let mut choices = TargetSet::from_slice(self.targets.of(pointer));
        choices.retain(|target| is_memory(target));
        choices.dedup_by_key(|target| sole(&[*target]));
        let results = self.dispatch(b, pointer, &choices, &[ty], &|b, object| {
            let (place, layout) = match object {
                Some(object) => (Memory::Object(object), self.layouts[object.index()]),
                None => (Memory::DeviceAddress, layout::device_memory(self.features)),
            };
            // An address need not be a whole number of units: only the offsets of plain pointers were examined.
            let (offset, layout) = match object {
                Some(_) if sole(self.targets.of(pointer)).is_none() => {
                    let address = self.number(b, pointer, None);
                    (b.resize_unsigned(address, Type::I32), Layout { unit: 0, ..layout })
                }
                _ => (self.number(b, pointer, object), layout),
            };
            operate(b, Access { place, layout, offset, extra: 0 }).map(|result| Values::from_slice(&[result]))
        })?;
        Ok(results[0])
    }

    /// The results of `operate` on the one of `choices` that `pointer` points into. `None` is device memory.
    fn dispatch(
        &self,
        b: &mut Builder,
        pointer: Value,
        choices: &[Target],
        types: &[Type],
        operate: &dyn Fn(&mut Builder, Option<ObjectId>) -> Result<Values>,
    ) -> Result<Values> {
        let (object, rest) = match choices {
            [] => return Ok(types.iter().map(|&ty| b.constant(ty, 0)).collect()),
            [Target::Object(object), rest @ ..] if !rest.is_empty() => (*object, rest),
            _ => return operate(b, sole(&choices[..1])),
        };
        let address = self.number(b, pointer, None);
        let tag = b.lshr(address, ObjectId::OFFSET_BITS);
        let is_here = b.eq(tag, object.address() >> ObjectId::OFFSET_BITS);
        let results: Vec<_> = types.iter().map(|&ty| (ty != Type::Void).then(|| b.variable(ty))).collect();
        let mut side = |choices: &[Target]| {
            let (code, done) = b.nested(|b| {
                let values = self.dispatch(b, pointer, choices, types, operate)?;
                results
                    .iter()
                    .zip(values)
                    .filter_map(|(result, value)| Some(((*result)?, value)))
                    .for_each(|(to, value)| b.set(to, value));
                Ok(())
            });
            done.map(|()| code)
        };
        let (then, otherwise) = (side(&choices[..1])?, side(rest)?);
        b.push_if(is_here, then, otherwise);
        Ok(results.iter().map(|result| result.map_or(pointer, |variable| b.get(variable))).collect())
    }
}
