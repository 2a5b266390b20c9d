//! Turns private objects into variables, as LLVM's SROA does.
//!
//! An object can be promoted if its address is only ever loaded from and stored to, at constant offsets. It is cut into
//! slices, so that each access covers whole slices, and each slice becomes a variable. An access of another type than
//! its slice casts the bits, and one that covers several slices joins or splits them.
//!
//! Pointers that such an object held can then be followed, which may let the next run promote more.

use crate::error::Result;
use crate::ir::{Body, Builder, Object, ObjectId, Op, Type, Value, Variable, VariableInfo, for_each_inst};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Returns whether any object was promoted.
pub fn run(b: &mut Builder) -> Result<bool> {
    if !b.has_private_memory() {
        return Ok(false);
    }
    let Promotable { is_promotable, accesses } = Promotable::find(b);
    for (object, &is_promotable) in b.objects.iter_mut().zip(&is_promotable) {
        // A later fold may still read the address of such an object out of its table.
        object.is_promoted |= is_promotable && !object.in_table;
    }
    if accesses.is_empty() {
        return Ok(false);
    }

    let slices = Slices::declare(b, accesses);
    b.rewrite(|b, value| {
        let Some(access) = Access::of(b, value) else { return Ok(None) };
        if !is_promotable[access.start.object.index()] {
            return Ok(None);
        }
        if let Op::Store { .. } = b[value].op {
            slices.write(b, access.start, b[value].args[1]);
            // A store has no result to replace, and its own value drops it from the code.
            return Ok(Some(value));
        }
        Ok(Some(slices.read(b, access.start, access.ty)))
    })?;
    Ok(true)
}

/// A byte of an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Location {
    object: ObjectId,
    offset: u64,
}

impl Location {
    /// Where `pointer` points, if that is constant.
    #[inline(always)]
    fn of(body: &Body, pointer: Value) -> Option<Self> {
        let (object, offset) = body.constant_address(pointer)?;
        Some(Self { object, offset })
    }

    /// The location after a `ty` that starts here.
    fn after(self, ty: Type) -> Self {
        Self { offset: self.offset + u64::from(ty.bytes()), ..self }
    }
}

/// A load or a store at a constant location.
#[derive(Clone, Copy, PartialEq)]
struct Access {
    start: Location,
    ty: Type,
}

impl Access {
    fn of(body: &Body, value: Value) -> Option<Self> {
        let inst = &body[value];
        let (Op::Load { .. } | Op::Store { .. }) = inst.op else { return None };
        Some(Self { start: Location::of(body, inst.args[0])?, ty: body.accessed_type(inst) })
    }

    fn end(self) -> Location {
        self.start.after(self.ty)
    }
}

/// The objects that can be promoted.
struct Promotable {
    /// For each object.
    is_promotable: Vec<bool>,
    /// Every access to them.
    accesses: Vec<Access>,
}

impl Promotable {
    fn find(body: &Body) -> Self {
        let mut is_promotable: Vec<bool> = body.objects.iter().map(Object::is_private_memory).collect();
        let mut accesses = Vec::new();
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if !body.takes(inst, Type::Pointer) {
                return;
            }
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some(start) = Location::of(body, arg) else { continue };
                if !is_promotable[start.object.index()] {
                    continue;
                }
                // A negative offset shows as a huge one.
                let is_address_operand = position == 0 && start.offset <= u32::MAX.into();
                match inst.op {
                    Op::Load { .. } | Op::Store { .. } if is_address_operand => {
                        accesses.push(Access { start, ty: body.accessed_type(inst) });
                    }
                    Op::Offset { .. } if is_address_operand && Location::of(body, value).is_some() => {}
                    // With any other use, the address goes where it cannot be followed.
                    _ => is_promotable[start.object.index()] = false,
                }
            }
        });
        accesses.retain(|access| is_promotable[access.start.object.index()]);
        Self { is_promotable, accesses }
    }
}

/// Halves accesses until any two cover the same bytes or none in common, and sorts them.
///
/// Of those with one start, a pointer comes before a float, and that before an integer.
fn split_overlaps(accesses: &mut Vec<Access>) {
    let sort = |accesses: &mut Vec<Access>| {
        accesses.sort_unstable_by_key(|access| (access.start, Reverse(access.ty)));
        accesses.dedup();
    };
    sort(accesses);
    let mut boundaries: BTreeSet<Location> = accesses.iter().flat_map(|access| [access.start, access.end()]).collect();
    loop {
        let mut upper_halves = Vec::new();
        for access in accesses.iter_mut() {
            // The first boundary in the range is the access's own start.
            let spans_a_boundary = boundaries.range(access.start..access.end()).nth(1).is_some();
            if spans_a_boundary {
                access.ty = half_of(access.ty);
                upper_halves.push(Access { start: access.end(), ty: access.ty });
                boundaries.insert(access.end());
            }
        }
        if upper_halves.is_empty() {
            return;
        }
        accesses.append(&mut upper_halves);
        sort(accesses);
    }
}

fn half_of(ty: Type) -> Type {
    Type::int(ty.bits() / 2)
}

/// A piece of an object that every access covers either wholly or not at all.
#[derive(Clone, Copy)]
struct Slice {
    variable: Variable,
    ty: Type,
}

/// The slices of all promoted objects, by their starts.
struct Slices(FxHashMap<Location, Slice>);

impl Slices {
    fn declare(b: &mut Builder, mut accesses: Vec<Access>) -> Self {
        split_overlaps(&mut accesses);
        // A slice takes the type of its first access, so that a pointer stays one.
        accesses.dedup_by_key(|access| access.start);
        let mut slices = FxHashMap::default();
        for Access { start, ty } in accesses {
            let variable = b.declare(VariableInfo { ty, is_memory: true });
            slices.insert(start, Slice { variable, ty });
        }
        Self(slices)
    }

    fn read(&self, b: &mut Builder, start: Location, ty: Type) -> Value {
        let slice = self.0[&start];
        let bits = if slice.ty.bits() == ty.bits() {
            b.get(slice.variable)
        } else {
            let half = half_of(ty);
            let low = self.read(b, start, half);
            let high = self.read(b, start.after(half), half);
            b.join(low, high)
        };
        b.bitcast(bits, ty)
    }

    fn write(&self, b: &mut Builder, start: Location, value: Value) {
        let slice = self.0[&start];
        let ty = b.ty(value);
        if slice.ty.bits() == ty.bits() {
            let bits = b.bitcast(value, slice.ty);
            b.set(slice.variable, bits);
        } else {
            let bits = b.bitcast(value, ty.as_int());
            let [low, high] = b.split_halves(bits);
            self.write(b, start, low);
            self.write(b, start.after(half_of(ty)), high);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ObjectKind;
    use crate::passes::testing::{assert_ir, divergent, output};

    #[test]
    fn an_object_is_sliced_where_its_accesses_overlap() {
        let mut b = Builder::default();
        let word = b.allocate(ObjectKind::Private { size: 4 });
        let input = divergent(&mut b);
        b.store(word, input);
        let upper_half = b.offset_by(word, 2);
        let loaded = b.load(Type::F16, upper_half);
        output(&mut b, loaded);
        assert_ir(
            &b,
            "
            %1: I32 = Input(PortId(0), 0)
            Store { align: 4 } @0 %1
            %4: Pointer = Offset { stride: 1 } @0 0x2
            %5: F16 = Load { align: 2 } %4
            StoreElement(Object(ObjectId(1))) 0x0 %5
            ",
        );

        assert_eq!(run(&mut b), Ok(true));
        assert_ir(
            &b,
            "
            %1: I32 = Input(PortId(0), 0)
            %8: I16 = Cast(Unsigned) %1
            %9: I16 = Cast(High) %1
            Set(Variable(0)) %8
            %11: F16 = Cast(Bits) %9
            Set(Variable(1)) %11
            %4: Pointer = Offset { stride: 1 } @0 0x2
            %13: F16 = Get(Variable(1))
            StoreElement(Object(ObjectId(1))) 0x0 %13
            ",
        );
    }

    #[test]
    fn an_object_with_a_variable_index_stays_in_memory() {
        let mut b = Builder::default();
        let array = b.allocate(ObjectKind::Private { size: 16 });
        let index = divergent(&mut b);
        b.store(array, index);
        let element = b.offset(array, index, 4);
        b.load(Type::I32, element);
        let before = b.to_string();

        assert_eq!(run(&mut b), Ok(false));
        assert_eq!(b.to_string(), before);
    }
}
