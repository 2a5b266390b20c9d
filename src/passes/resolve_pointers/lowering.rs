//! Rewrites each instruction that takes or gives a pointer into instructions on the integers that stand for pointers.

use super::constant_space::ConstantPointers;
use super::layout::Layout;
use super::points_to::{Pointee, PointsTo, sole_object};
use crate::Features;
use crate::error::{Cause, Result};
use crate::ir::op_groups::pipeline_op;
use crate::ir::{Body, Builder, Compare, Inst, ObjectId, ObjectKind, Op, Type, Value, Variable};

/// Which integer stands for a pointer.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// An `I32` that counts from the start of this object, in the units of its layout.
    Offset(ObjectId),
    /// An `I64` in bytes: a real device address, zero, or a made-up address.
    Address,
}

impl Form {
    fn for_set(points_to: &[Pointee]) -> Self {
        match sole_object(points_to) {
            Some(object) => Self::Offset(object),
            None => Self::Address,
        }
    }

    fn ty(self) -> Type {
        match self {
            Self::Offset(_) => Type::I32,
            Self::Address => Type::I64,
        }
    }
}

/// The state of the rewrite. [`dispatch`](super::dispatch) and [`handles`](super::handles) add the methods for
/// accesses.
pub struct Lowering {
    pub points_to: PointsTo,
    pub constant_pointers: ConstantPointers,
    /// For each object.
    pub layouts: Vec<Layout>,
    pub features: Features,
    /// For each pointer that has been lowered, its integer in its own form.
    integers: Vec<Option<Value>>,
    compared_buffers: Vec<Vec<ObjectId>>,
}

impl Lowering {
    pub fn new(
        body: &Body,
        points_to: PointsTo,
        constant_pointers: ConstantPointers,
        layouts: Vec<Layout>,
        features: Features,
    ) -> Self {
        Self {
            points_to,
            constant_pointers,
            layouts,
            features,
            integers: vec![None; body.insts.len()],
            compared_buffers: Vec::new(),
        }
    }

    /// Rewrites all the code. Returns the bound buffers in each comparison with nil or with another buffer.
    pub fn rewrite(mut self, b: &mut Builder) -> Result<Vec<Vec<ObjectId>>> {
        for (variable, id) in b.variables.iter_mut().zip(0..) {
            if variable.ty == Type::Pointer {
                variable.ty = self.form_of_variable(Variable(id)).ty();
            }
        }
        b.rewrite(|b, value| {
            let inst = &b[value];
            let gives_pointer = inst.ty == Type::Pointer;
            if !gives_pointer && !b.takes(inst, Type::Pointer) {
                return Ok(None);
            }
            let inst = inst.clone();
            let result = self.lower(b, value, &inst)?;
            if gives_pointer {
                // Its users go on naming the pointer, so that they can look up its points-to set.
                self.integers[value.index()] = result;
                return Ok(Some(value));
            }
            Ok(Some(result.unwrap_or(value)))
        })?;
        Ok(self.compared_buffers)
    }

    /// Appends the new form of `inst`, which defines `value`, and gives its result if it has one.
    fn lower(&mut self, b: &mut Builder, value: Value, inst: &Inst) -> Result<Option<Value>> {
        let args = &inst.args;
        let form = self.form_of(value);
        let result = match inst.op {
            Op::Offset { stride } => {
                let base = self.integer(b, args[0], form);
                let distance = self.distance(b, form, args[1], stride);
                b.add(base, distance)
            }
            // The only unary operation on a pointer is `Opaque`.
            Op::InSpace(_) | Op::Unary(_) => self.integer(b, args[0], form),
            Op::Cast(_) if inst.ty == Type::Pointer => b.bitcast(args[0], Type::I64),
            Op::Cast(_) => {
                let address = self.integer(b, args[0], Form::Address);
                b.bitcast(address, inst.ty)
            }
            Op::Select => {
                let then = self.integer(b, args[1], form);
                let otherwise = self.integer(b, args[2], form);
                b.select(args[0], then, otherwise)
            }
            Op::Compare(op) => self.compare(b, op, args[0], args[1]),
            Op::Get(variable) => b.get(variable),
            Op::Set(variable) => {
                let integer = self.integer(b, args[0], self.form_of_variable(variable));
                b.set(variable, integer);
                return Ok(None);
            }
            Op::Load { align } => return self.load(b, args[0], inst.ty, align).map(Some),
            Op::Store { align } => return self.store(b, args[0], args[1], align).map(|()| None),
            Op::Atomic(op) => return self.atomic(b, op, inst),
            Op::Image(op) => return self.image(b, op, inst),
            Op::Tile(op) => self.tile(b, op, inst)?,

            // Constants have no place in the code, and the rest work on numbers.
            Op::Const(_) | Op::Poison | Op::Address(_) | Op::SpecConstant { .. } => return Err(misused_pointer()),
            Op::Binary(_) | Op::Fma | Op::Join | Op::MakeTuple | Op::Extract(_) => return Err(misused_pointer()),
            Op::LoadElement(_) | Op::StoreElement(_) | Op::AtomicElement(..) => return Err(misused_pointer()),
            Op::Handle(_) | Op::Residency | Op::Derivative(_) | Op::Input(..) | Op::Interpolate(..) => {
                return Err(misused_pointer());
            }
            Op::Thread(..) | Op::Barrier(..) | Op::Simd(_) | Op::Subgroup(_) => return Err(misused_pointer()),
            Op::BeginLifetime(_) | Op::Vector(_) | Op::RayQuery(..) | pipeline_op!() => return Err(misused_pointer()),
        };
        Ok(Some(result))
    }

    pub fn form_of(&self, pointer: Value) -> Form {
        Form::for_set(self.points_to.of(pointer))
    }

    fn form_of_variable(&self, variable: Variable) -> Form {
        Form::for_set(self.points_to.of_variable(variable))
    }

    fn unit_log2(&self, form: Form) -> u32 {
        match form {
            Form::Offset(object) => self.layouts[object.index()].unit_log2,
            Form::Address => 0,
        }
    }

    /// The integer that stands for `pointer`, in the form that is `wanted`.
    pub fn integer(&self, b: &mut Builder, pointer: Value, wanted: Form) -> Value {
        let own = match b[pointer].op {
            Op::Address(object) => Form::Offset(object),
            _ => self.form_of(pointer),
        };
        let integer = match self.integers.get(pointer.index()) {
            Some(&Some(integer)) => integer,
            // A constant: an object's start, null or poison.
            _ => b.constant(own.ty(), 0),
        };
        match (own, wanted) {
            (Form::Offset(object), Form::Address) => {
                let units = b.resize_signed(integer, Type::I64);
                let bytes = b.shl(units, self.unit_log2(own));
                b.add(bytes, object.address())
            }
            (Form::Address, Form::Offset(_)) => {
                let bytes = b.resize_unsigned(integer, Type::I32);
                b.lshr(bytes, self.unit_log2(wanted))
            }
            (Form::Offset(_), Form::Offset(_)) | (Form::Address, Form::Address) => integer,
        }
    }

    /// `index * stride` bytes, as an integer to add to a pointer of this `form`.
    fn distance(&self, b: &mut Builder, form: Form, index: Value, stride: u64) -> Value {
        let unit_log2 = self.unit_log2(form);
        // With a constant index, the unit is only known to divide the product.
        if let Some(bits) = b.as_constant(index) {
            let bytes = b.ty(index).signed(bits).wrapping_mul(stride as i64);
            return b.constant(form.ty(), (bytes >> unit_log2) as u64);
        }
        let index = b.resize_signed(index, form.ty());
        b.mul(index, stride >> unit_log2)
    }

    fn compare(&mut self, b: &mut Builder, op: Compare, x: Value, y: Value) -> Value {
        let is_same_object = self.form_of(x) != Form::Address && self.form_of(x) == self.form_of(y);
        if !is_same_object && matches!(op, Compare::Eq | Compare::Ne) {
            self.record_compared_buffers(b, x, y);
            if self.is_in_other_object(x, y) || self.is_in_other_object(y, x) {
                return b.bool(op == Compare::Ne);
            }
        }

        let form = if is_same_object { self.form_of(x) } else { Form::Address };
        let x = self.integer(b, x, form);
        let y = self.integer(b, y, form);
        // An offset may stray below its object's start, so offsets compare with their signs.
        let op = match op {
            Compare::ULt if is_same_object => Compare::SLt,
            Compare::ULe if is_same_object => Compare::SLe,
            op => op,
        };
        b.compare(op, x, y)
    }

    /// Whether `pointer` has one object, and `other` never points into it.
    fn is_in_other_object(&self, pointer: Value, other: Value) -> bool {
        let Form::Offset(object) = self.form_of(pointer) else { return false };
        !self.points_to.of(other).contains(&Pointee::Object(object))
    }

    fn record_compared_buffers(&mut self, body: &Body, x: Value, y: Value) {
        let sets = [self.points_to.of(x), self.points_to.of(y)];
        // No constant can say how a bound buffer relates to an address, so there is nothing to advise.
        if sets.iter().any(|set| set.contains(&Pointee::Device)) {
            return;
        }
        let objects = sets.into_iter().filter_map(sole_object);
        let buffers = objects.filter(|&object| matches!(body[object].kind, ObjectKind::Buffer { .. }));
        self.compared_buffers.push(buffers.collect());
    }
}

fn misused_pointer() -> Cause {
    Cause::malformed("an operation takes a pointer where it needs a number")
}
