//! The types of values.

use crate::{Feature, Features};

/// Integers have no sign; operations do. A `bfloat` is an `F32` whose low half is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// A place in memory, a texture or a sampler.
    Pointer,
    /// Several results of one operation, read by the `Extract`s that follow it.
    Tuple,
}

impl Type {
    /// How many types there are.
    pub const COUNT: usize = Type::Tuple as usize + 1;

    /// The narrowest integer of at least `bits` bits, from 8 to 64.
    pub fn int(bits: u32) -> Type {
        match bits {
            ..=8 => Type::I8,
            9..=16 => Type::I16,
            17..=32 => Type::I32,
            _ => Type::I64,
        }
    }

    pub const fn bits(self) -> u32 {
        // A `match` would become a jump, which the processor often mispredicts.
        const BITS: [u8; Type::COUNT] = {
            let mut bits = [0; Type::COUNT];
            bits[Type::Bool as usize] = 1;
            bits[Type::I8 as usize] = 8;
            bits[Type::I16 as usize] = 16;
            bits[Type::I32 as usize] = 32;
            bits[Type::I64 as usize] = 64;
            bits[Type::F16 as usize] = 16;
            bits[Type::F32 as usize] = 32;
            bits[Type::F64 as usize] = 64;
            bits[Type::Pointer as usize] = 64;
            bits
        };
        BITS[self as usize] as u32
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether a variable can hold it.
    pub fn is_scalar(self) -> bool {
        !matches!(self, Type::Void | Type::Tuple)
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The integer of the same size.
    pub fn as_int(self) -> Type {
        Type::int(self.bits())
    }

    /// All of this type's bits set.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(u64::BITS - self.bits()).unwrap_or(0)
    }

    /// `bits` of this type, read as a signed integer.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = u64::BITS - self.bits().max(1);
        (bits << spare).cast_signed() >> spare
    }
}

impl Features {
    /// Whether `ty` is an integer that a device with these features cannot compute with.
    pub(crate) fn lacks_integer(self, ty: Type) -> bool {
        match ty {
            Type::I8 => !self.contains(Feature::Int8),
            Type::I16 => !self.contains(Feature::Int16),
            Type::I64 => !self.contains(Feature::Int64),
            _ => false,
        }
    }
}

/// How an operation reads the bits of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
}

impl Signedness {
    pub fn is_signed(self) -> bool {
        self == Self::Signed
    }
}

/// A scalar type as LLVM has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// 1 to 64 bits, held zero-extended in the next larger integer; one bit is a `Bool`.
    Int(u8),
    Half,
    /// Held in an `F32`.
    BFloat,
    Float,
    Double,
    Pointer,
}

impl Scalar {
    /// The type that holds it.
    pub fn ty(self) -> Type {
        match self {
            Scalar::Int(1) => Type::Bool,
            Scalar::Int(bits) => Type::int(bits.into()),
            Scalar::Half => Type::F16,
            Scalar::BFloat | Scalar::Float => Type::F32,
            Scalar::Double => Type::F64,
            Scalar::Pointer => Type::Pointer,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) => bits.into(),
            Scalar::BFloat => 16,
            other => other.ty().bits(),
        }
    }
}
