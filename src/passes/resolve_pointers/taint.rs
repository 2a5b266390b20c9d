//! How a number depends on a made-up address, and what each operation makes of that.
//!
//! Two kinds of number are computed from an address and still do not depend on it. A test of alignment keeps only low
//! bits, so each bit is followed apart. In a difference two addresses cancel, so their signs are followed too.

use crate::ir::{Binary, Body, Cast, Inst, Op, Type};

/// The low bits of a made-up address hold only the offset, and are what alignment is tested by.
const ALIGNMENT_BITS: u32 = 12;

/// How often a number may hold an address: a bit for each count from -2 to 2, and one for any other dependence.
#[derive(Clone, Copy, Default, PartialEq)]
struct Counts(u8);

impl Counts {
    const MAX: i8 = 2;
    const ZERO: Self = Self::only(0);
    const OTHER: Self = Self(1 << (2 * Self::MAX + 1));

    const fn only(count: i8) -> Self {
        if count.abs() > Self::MAX { Self::OTHER } else { Self(1 << (count + Self::MAX)) }
    }

    fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn iter(self) -> impl Iterator<Item = i8> {
        (-Self::MAX..=Self::MAX).filter(move |&count| self.0 & Self::only(count).0 != 0)
    }

    /// The counts of `self + sign * other`.
    fn plus(self, sign: i8, other: Self) -> Self {
        let mut sums = Self(self.union(other).0 & Self::OTHER.0);
        for own in self.iter() {
            for theirs in other.iter() {
                sums = sums.union(Self::only(own + sign * theirs));
            }
        }
        sums
    }
}

/// The default is that of a value which has not been computed yet.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Taint {
    /// The bits that may depend on an address.
    bits: u64,
    counts: Counts,
}

impl Taint {
    pub const CLEAN: Self = Self { bits: 0, counts: Counts::ZERO };
    pub const ADDRESS: Self = Self { bits: u64::MAX << ALIGNMENT_BITS, counts: Counts::only(1) };
    pub const ANY: Self = Self { bits: u64::MAX, counts: Counts::OTHER };

    fn new(bits: u64, counts: Counts) -> Self {
        if bits == 0 || counts == Counts::ZERO { Self::CLEAN } else { Self { bits, counts } }
    }

    /// That of a number whose `bits` are no whole address.
    fn scrambled(bits: u64) -> Self {
        Self::new(bits, Counts::OTHER)
    }

    pub fn is_tainted(self) -> bool {
        self.bits != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits, counts: self.counts.union(other.counts) }
    }

    /// That of a value of type `to` which overlaps in memory a value with this taint.
    pub fn reinterpreted(self, to: Type) -> Self {
        if to.bits() == u64::BITS { self } else { Self::scrambled(to.mask()) }
    }

    /// That of the result of `inst`, whose operands have the taints `args`.
    pub fn of_result(body: &Body, inst: &Inst, args: &[Self]) -> Self {
        if !args.iter().any(|arg| arg.is_tainted()) {
            return Self::CLEAN;
        }
        let mask = inst.ty.mask();
        let result = match (inst.op, args) {
            (Op::Binary(op), &[x, y]) => Self::of_binary(op, x, y, body.as_constant(inst.args[1]), mask),
            (Op::Select, &[_, then, otherwise]) => then.union(otherwise),
            (Op::Cast(op), &[x]) => Self::of_cast(op, x, body[inst.args[0]].ty, inst.ty),
            (Op::Join, &[low, high]) => Self::scrambled(low.bits | high.bits << (inst.ty.bits() / 2)),
            _ => Self::scrambled(mask),
        };
        Self::new(result.bits & mask, result.counts)
    }

    /// `constant` is the second operand, if it is known. `mask` has all bits of the result's type.
    fn of_binary(op: Binary, x: Self, y: Self, constant: Option<u64>, mask: u64) -> Self {
        let either = x.bits | y.bits;
        // A carry reaches every higher bit.
        let carried = u64::MAX << either.trailing_zeros();
        let sign_bit = !(mask >> 1) & mask;
        match (op, constant) {
            (Binary::Add, _) => Self::new(carried, x.counts.plus(1, y.counts)),
            (Binary::Sub, _) => Self::new(carried, x.counts.plus(-1, y.counts)),
            (Binary::Xor | Binary::Mul, Some(minus_one)) if minus_one == mask => {
                Self::new(carried, Counts::ZERO.plus(-1, x.counts))
            }
            // Rounding to an alignment leaves an address.
            (Binary::And, Some(kept)) if kept & sign_bit != 0 => Self::new(x.bits & kept, x.counts),
            (Binary::Or, Some(_)) => x,
            (Binary::And, Some(kept)) => Self::scrambled(x.bits & kept),
            // A remainder is a test of alignment.
            (Binary::URem | Binary::SRem, Some(divisor)) if divisor <= 1 << ALIGNMENT_BITS => Self::CLEAN,
            (Binary::URem | Binary::SRem, None) if !y.is_tainted() => Self::CLEAN,
            (Binary::And | Binary::Or | Binary::Xor, _) => Self::scrambled(either),
            (Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax, _) => x.union(y),
            (Binary::Shl, Some(count)) => Self::scrambled(x.bits.unbounded_shl(count as u32)),
            (Binary::LShr, Some(count)) => Self::scrambled(x.bits.unbounded_shr(count as u32)),
            _ => Self::scrambled(mask),
        }
    }

    fn of_cast(op: Cast, x: Self, from: Type, to: Type) -> Self {
        match op {
            Cast::Bits => x,
            // The low parts of two addresses still cancel.
            Cast::Unsigned if to.bits() < from.bits() => x,
            Cast::Unsigned => Self::scrambled(x.bits),
            Cast::Signed => Self::scrambled(from.signed(x.bits).cast_unsigned()),
            Cast::High => Self::scrambled(x.bits >> to.bits()),
            _ => Self::scrambled(to.mask()),
        }
    }
}
