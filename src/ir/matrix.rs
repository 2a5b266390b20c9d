//! Apple's layout of an 8x8 matrix over a SIMD-group: each lane holds two neighbouring elements of one row. Bits 4, 2
//! and 1 of the lane's number give the row, and bits 3 and 0 the pair of columns.

use super::{Body, Builder, Cast, Op, Simd, Type, Value};

/// The rows and the columns of a matrix.
pub const SIZE: u32 = 8;
/// The lanes that hold a matrix between them.
pub const LANES: u32 = 32;
pub const ELEMENTS_PER_LANE: u32 = 2;

/// The operands of a [`Simd::MatrixElement`] whose factors were halves, with those as halves.
#[derive(Clone, Copy)]
pub struct HalfTerm {
    pub left: [Value; ELEMENTS_PER_LANE as usize],
    pub right: Value,
    pub addend: Value,
}

impl HalfTerm {
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        let as_half = |float: Value| match (body[float].op, &body[float].args[..]) {
            (Op::Cast(Cast::Float), &[half]) if body[half].ty == Type::F16 => Some(half),
            _ => None,
        };
        let (Op::Simd(Simd::MatrixElement), &[even, odd, right, addend]) = (body[value].op, &body[value].args[..])
        else {
            return None;
        };
        Some(Self { left: [as_half(even)?, as_half(odd)?], right: as_half(right)?, addend })
    }
}

/// One of the two coordinates that a lane has in a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    Row,
    ColumnPair,
}

impl Axis {
    /// How many values the coordinate takes.
    pub fn length(self) -> u32 {
        match self {
            Self::Row => SIZE,
            Self::ColumnPair => SIZE / ELEMENTS_PER_LANE,
        }
    }

    /// The bits that the numbers of all lanes at `coordinate` have in common.
    pub fn lane_bits(self, coordinate: u32) -> u32 {
        match self {
            Self::Row => (coordinate & 0b100) << 2 | (coordinate & 0b011) << 1,
            Self::ColumnPair => (coordinate & 0b10) << 2 | coordinate & 0b01,
        }
    }

    /// The bits of a lane's number that give its other coordinate.
    pub fn other_bits(self) -> u32 {
        (LANES - 1) ^ self.lane_bits(self.length() - 1)
    }

    /// This thread's coordinate.
    pub fn own_coordinate(self, b: &mut Builder) -> Value {
        let lane = b.lane();
        let down_two = b.lshr(lane, 2);
        let (high, low) = match self {
            Self::Row => {
                let down_one = b.lshr(lane, 1);
                (b.and(down_two, 0b100), b.and(down_one, 0b011))
            }
            Self::ColumnPair => (b.and(down_two, 0b10), b.and(lane, 0b01)),
        };
        b.or(high, low)
    }
}
