//! Functions of integers, at every width.

use super::lanes::Lanes;
use super::name::Name;
use crate::intrinsics::Scalar;
use crate::ir::{Builder, Type, Value, Values};
use crate::math::integer::{bits, range};

/// A function of `N` integers of one type, and of whether they are signed.
type Of<const N: usize, Result = Value> = fn(&mut Builder, [Value; N], bool) -> Result;

#[derive(Clone, Copy)]
enum Shape {
    One(Of<1>),
    Two(Of<2>),
    Three(Of<3>),
    /// The wrapped result, and whether it overflowed.
    Checked(Of<2, [Value; 2]>),
    /// A function of the integer and its width, which may be any.
    Bits(fn(&mut Builder, Value, u32) -> Value),
    Extract,
    Insert,
    /// -1, 0 or 1, in a type of its own.
    Order,
}

#[derive(Clone, Copy)]
pub struct Function {
    shape: Shape,
    signed: bool,
    /// Doubling the operands doubles the result. An odd width can then work at the top of the type that holds it.
    scales: bool,
}

pub fn find(name: &Name) -> Option<Function> {
    use Shape::{Bits, Checked, Extract, Insert, One, Order, Three, Two};
    let scaling = |shape, signed: Option<bool>| Some(Function { shape, signed: signed?, scales: true });
    let plain = |shape, signed: Option<bool>| Some(Function { shape, signed: signed?, scales: false });
    let signless = |shape| plain(shape, Some(false));
    // Metal puts the sign after the stem, and LLVM at its front.
    let (suffix, prefix) = (name.signed, Some(name.stem.starts_with('s')));
    match name.stem {
        "abs" => scaling(One(range::abs), suffix.or(Some(true))),
        "abs_diff" | "absdiff" => scaling(Two(range::abs_diff), suffix),
        "add_sat" | "addsat" => scaling(Two(range::add_sat), suffix),
        "sub_sat" | "subsat" => scaling(Two(range::sub_sat), suffix),
        "mad_sat" | "madsat" => plain(Three(range::mad_sat), suffix),
        "hadd" => plain(Two(range::hadd), suffix),
        "rhadd" => plain(Two(range::rhadd), suffix),
        "mul_hi" | "mulhi" => plain(Two(range::mul_hi), suffix),
        "mad_hi" | "madhi" => plain(Three(range::mad_hi), suffix),
        // Metal leaves them undefined for operands past 24 bits.
        "mul24" => signless(Two(|b, [x, y], _| b.eval(x * y))),
        "mad24" => signless(Three(|b, [x, y, z], _| b.eval(x * y + z))),
        "min" => scaling(Two(range::min), suffix),
        "max" => scaling(Two(range::max), suffix),
        "min3" => scaling(Three(range::min3), suffix),
        "max3" => scaling(Three(range::max3), suffix),
        "median3" => scaling(Three(range::median3), suffix),
        "clamp" => scaling(Three(range::clamp), suffix),
        "smin" | "umin" => scaling(Two(range::min), prefix),
        "smax" | "umax" => scaling(Two(range::max), prefix),
        "scmp" | "ucmp" => plain(Order, prefix),
        "sadd.sat" | "uadd.sat" => scaling(Two(range::add_sat), prefix),
        "ssub.sat" | "usub.sat" => scaling(Two(range::sub_sat), prefix),
        "sshl.sat" | "ushl.sat" => plain(Two(range::shl_sat), prefix),
        "sadd.with.overflow" | "uadd.with.overflow" => scaling(Checked(range::checked_add), prefix),
        "ssub.with.overflow" | "usub.with.overflow" => scaling(Checked(range::checked_sub), prefix),
        "smul.with.overflow" | "umul.with.overflow" => plain(Checked(range::checked_mul), prefix),
        "clz" | "ctlz" => signless(Bits(bits::leading_zeros)),
        "ctz" | "cttz" => signless(Bits(bits::trailing_zeros)),
        "popcount" | "ctpop" => signless(Bits(bits::count_ones)),
        "reverse_bits" | "bitreverse" => signless(Bits(bits::reverse)),
        "bswap" => signless(One(|b, [x], _| bits::swap_bytes(b, x))),
        "rotate" => signless(Two(|b, [x, count], _| bits::funnel_left(b, x, x, count))),
        "fshl" => signless(Three(|b, [high, low, count], _| bits::funnel_left(b, high, low, count))),
        "fshr" => signless(Three(|b, [high, low, count], _| bits::funnel_right(b, high, low, count))),
        "extract_bits" => plain(Extract, suffix),
        "insert_bits" => signless(Insert),
        "expect" => scaling(Two(|_, [x, _], _| x), Some(false)),
        _ => None,
    }
}

pub fn expand(b: &mut Builder, function: Function, lanes: Lanes) -> Option<Values> {
    let Function { shape, signed, scales } = function;
    let scalar @ Scalar::Int(width) = lanes.scalar(0)? else { return None };
    let holder = Holder { scalar, ty: Type::int(width.into()) };
    if holder.spare() != 0 && !scales && !matches!(shape, Shape::Bits(_)) {
        return None;
    }
    // A trailing flag only permits poison for some operands.
    let unflagged = match lanes.split_last() {
        Some((rest, flag)) if rest.args.len() == 1 && flag.scalar == Scalar::Int(1) => rest,
        _ => lanes,
    };
    let (position, flag) = (Scalar::Int(32), Scalar::Int(1));
    match shape {
        Shape::One(function) => holder.map(b, unflagged, function, signed),
        Shape::Two(function) => holder.map(b, lanes, function, signed),
        Shape::Three(function) => holder.map(b, lanes, function, signed),
        Shape::Checked(function) => lanes.map_to_struct([scalar; 2], [scalar, flag], |operands| {
            let operands = operands.map(|x| holder.raise(b, x));
            let [wrapped, overflowed] = function(b, operands, signed);
            [holder.lower(b, wrapped), overflowed]
        }),
        Shape::Bits(function) => unflagged.map([scalar], scalar, |[x]| {
            let wide = b.resize_unsigned(x, holder.ty.max(Type::I32));
            let result = function(b, wide, width.into());
            b.resize_unsigned(result, scalar.ty())
        }),
        Shape::Extract => {
            lanes.map([scalar, position, position], scalar, |operands| bits::extract(b, operands, signed))
        }
        Shape::Insert => lanes.map([scalar, scalar, position, position], scalar, |operands| bits::insert(b, operands)),
        Shape::Order => {
            let &result @ Scalar::Int(8 | 16 | 32 | 64) = lanes.results.first()? else { return None };
            lanes.map([scalar; 2], result, |operands| range::order(b, operands, signed, result.ty()))
        }
    }
}

/// Moves an integer of any width to the top of the type `ty`, and back. For the usual widths, that folds away.
#[derive(Clone, Copy)]
struct Holder {
    scalar: Scalar,
    ty: Type,
}

impl Holder {
    fn spare(self) -> u32 {
        self.ty.bits() - self.scalar.bits()
    }

    fn raise(self, b: &mut Builder, x: Value) -> Value {
        let held = b.resize_unsigned(x, self.ty);
        b.shl(held, self.spare())
    }

    fn lower(self, b: &mut Builder, x: Value) -> Value {
        let held = b.lshr(x, self.spare());
        b.resize_unsigned(held, self.scalar.ty())
    }

    fn map<const N: usize>(self, b: &mut Builder, lanes: Lanes, function: Of<N>, signed: bool) -> Option<Values> {
        lanes.map([self.scalar; N], self.scalar, |operands| {
            let operands = operands.map(|x| self.raise(b, x));
            let result = function(b, operands, signed);
            self.lower(b, result)
        })
    }
}
