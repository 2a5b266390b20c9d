//! The formats of attributes. A format's number and a pointer go in, and the components that lie there come out.

use crate::ir::{Builder, Op, Scalar, Signedness, Type, Value, Values};
use crate::math::packed_floats::{unpack_rg11b10f, unpack_rgb9e5};
use crate::math::packing::{Encoding, Layout, unpack};
use crate::math::{Number, convert};

#[derive(Clone, Copy)]
pub enum Format {
    /// So many components, each a number of this type.
    Plain(Number, u32),
    /// So many components of so many bits, each a normalized integer.
    Normalized(Layout, u32),
    /// Four normalized bytes, with blue first.
    Bgra,
    /// Normalized fields of one word.
    Packed(Layout),
    Rg11b10Float,
    Rgb9e5Float,
}

const UCHAR: Number = Number { scalar: Scalar::Int(8), signedness: Signedness::Unsigned };
const CHAR: Number = Number { scalar: Scalar::Int(8), signedness: Signedness::Signed };
const USHORT: Number = Number { scalar: Scalar::Int(16), signedness: Signedness::Unsigned };
const SHORT: Number = Number { scalar: Scalar::Int(16), signedness: Signedness::Signed };
const UINT: Number = Number { scalar: Scalar::Int(32), signedness: Signedness::Unsigned };
const INT: Number = Number { scalar: Scalar::Int(32), signedness: Signedness::Signed };
const HALF: Number = Number { scalar: Scalar::Half, signedness: Signedness::Signed };
const FLOAT: Number = Number { scalar: Scalar::Float, signedness: Signedness::Signed };
const UNORM8: Layout = Layout { encoding: Encoding::Unorm, widths: &[8] };
const SNORM8: Layout = Layout { encoding: Encoding::Snorm, widths: &[8] };
const UNORM16: Layout = Layout { encoding: Encoding::Unorm, widths: &[16] };
const SNORM16: Layout = Layout { encoding: Encoding::Snorm, widths: &[16] };
const RGB10A2: &[u32] = &[10, 10, 10, 2];

impl Format {
    /// `number` is an `MTLVertexFormat` or an `MTLAttributeFormat`, which agree.
    pub fn from_number(number: u32) -> Option<Self> {
        // The formats of 2, 3 and 4 components follow one another, from the `first` on.
        let from_two = |first: u32| number - first + 2;
        let from_one = |first: u32| number - first + 1;
        Some(match number {
            1..=3 => Self::Plain(UCHAR, from_two(1)),
            4..=6 => Self::Plain(CHAR, from_two(4)),
            7..=9 => Self::Normalized(UNORM8, from_two(7)),
            10..=12 => Self::Normalized(SNORM8, from_two(10)),
            13..=15 => Self::Plain(USHORT, from_two(13)),
            16..=18 => Self::Plain(SHORT, from_two(16)),
            19..=21 => Self::Normalized(UNORM16, from_two(19)),
            22..=24 => Self::Normalized(SNORM16, from_two(22)),
            25..=27 => Self::Plain(HALF, from_two(25)),
            28..=31 => Self::Plain(FLOAT, from_one(28)),
            32..=35 => Self::Plain(INT, from_one(32)),
            36..=39 => Self::Plain(UINT, from_one(36)),
            40 => Self::Packed(Layout { encoding: Encoding::Snorm, widths: RGB10A2 }),
            41 => Self::Packed(Layout { encoding: Encoding::Unorm, widths: RGB10A2 }),
            42 => Self::Bgra,
            45 => Self::Plain(UCHAR, 1),
            46 => Self::Plain(CHAR, 1),
            47 => Self::Normalized(UNORM8, 1),
            48 => Self::Normalized(SNORM8, 1),
            49 => Self::Plain(USHORT, 1),
            50 => Self::Plain(SHORT, 1),
            51 => Self::Normalized(UNORM16, 1),
            52 => Self::Normalized(SNORM16, 1),
            53 => Self::Plain(HALF, 1),
            54 => Self::Rg11b10Float,
            55 => Self::Rgb9e5Float,
            _ => return None,
        })
    }

    pub fn holds_integers(self) -> bool {
        matches!(self, Self::Plain(number, _) if !number.scalar.ty().is_float())
    }

    /// Each component at `pointer`, which is a multiple of `align`, converted to `to`.
    pub fn load(self, b: &mut Builder, pointer: Value, align: u32, to: Number) -> Values {
        let source = Source { pointer, align };
        let mut components = Values::new();
        match self {
            Self::Plain(number, count) => {
                for index in 0..count {
                    let bits = source.load(b, number.scalar.bits(), index);
                    let component = b.reinterpret(bits, number.scalar);
                    components.push(convert(b, component, number, to));
                }
            }
            Self::Normalized(layout, count) => {
                for index in 0..count {
                    let bits = source.load(b, layout.word().bits(), index);
                    components.extend(unpack(b, layout, bits, to.scalar));
                }
            }
            Self::Bgra => {
                components = Self::Normalized(UNORM8, 4).load(b, pointer, align, to);
                components.swap(0, 2);
            }
            Self::Packed(layout) => {
                let word = source.load(b, u32::BITS, 0);
                components = unpack(b, layout, word, to.scalar);
            }
            Self::Rg11b10Float => {
                let word = source.load(b, u32::BITS, 0);
                components = unpack_rg11b10f(b, word, to.scalar);
            }
            Self::Rgb9e5Float => {
                let word = source.load(b, u32::BITS, 0);
                components = unpack_rgb9e5(b, word, to.scalar);
            }
        }
        components
    }
}

#[derive(Clone, Copy)]
struct Source {
    pointer: Value,
    align: u32,
}

impl Source {
    /// Element `index` of an array of integers that have so many `bits`.
    fn load(self, b: &mut Builder, bits: u32, index: u32) -> Value {
        let ty: Type = Scalar::Int(bits as u8).ty();
        let element = b.offset_by(self.pointer, (index * ty.bytes()).into());
        b.emit(Op::Load { align: self.align.min(ty.bytes()) }, ty, &[element])
    }
}
