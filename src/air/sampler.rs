//! Decodes a `constexpr sampler`.
//!
//! AIR packs such a sampler into one 64-bit word. The word goes in, and the [`SamplerState`] that the layer or the
//! application must create comes out. A setting that Vulkan cannot match is refused.
//!
//! The word is the content of a global, or in code for iOS 10 and macOS 10.12 the sampler's pointer itself.

use crate::error::{Cause, Result};
use crate::ir::{Builder, ObjectKind, Value};
use crate::{AddressMode, BorderColor, CompareFunction, Filter, SamplerState};
use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use rustc_hash::FxHashMap;

/// A run of bits in the word.
#[derive(Clone, Copy)]
struct Field {
    shift: u32,
    width: u32,
}

const ADDRESS_S: Field = Field { shift: 0, width: 3 };
const ADDRESS_T: Field = Field { shift: 3, width: 3 };
const ADDRESS_R: Field = Field { shift: 6, width: 3 };
const MAG_FILTER: Field = Field { shift: 9, width: 2 };
const MIN_FILTER: Field = Field { shift: 11, width: 2 };
const MIP_FILTER: Field = Field { shift: 13, width: 2 };
const PIXEL_COORDINATES: Field = Field { shift: 15, width: 1 };
const COMPARE_FUNCTION: Field = Field { shift: 16, width: 4 };
const MAX_ANISOTROPY_MINUS_ONE: Field = Field { shift: 20, width: 4 };
const MIN_LOD: Field = Field { shift: 24, width: 16 };
const MAX_LOD: Field = Field { shift: 40, width: 16 };
const BORDER_COLOR: Field = Field { shift: 56, width: 2 };
const REDUCTION: Field = Field { shift: 58, width: 2 };
/// No word has these set, while an address in the upper half of the address space has them all.
const UNUSED: Field = Field { shift: 60, width: 3 };
/// An address in the lower half has none of these set, while a word has its top bit or a greatest level there.
const ABOVE_ADDRESSES: Field = Field { shift: 48, width: 16 };

// What each code of a field means, from 0 up.
const ADDRESS_MODES: &[AddressMode] =
    &[AddressMode::ClampToBorder, AddressMode::ClampToEdge, AddressMode::Repeat, AddressMode::MirroredRepeat];
const FILTERS: &[Filter] = &[Filter::Nearest, Filter::Linear];
const MIP_FILTERS: &[Option<Filter>] = &[None, Some(Filter::Nearest), Some(Filter::Linear)];
const COMPARE_FUNCTIONS: &[CompareFunction] = &[
    CompareFunction::Never,
    CompareFunction::Less,
    CompareFunction::LessOrEqual,
    CompareFunction::Greater,
    CompareFunction::GreaterOrEqual,
    CompareFunction::Equal,
    CompareFunction::NotEqual,
    CompareFunction::Always,
    CompareFunction::Never,
];
const BORDER_COLORS: &[BorderColor] =
    &[BorderColor::TransparentBlack, BorderColor::OpaqueBlack, BorderColor::OpaqueWhite];

/// The reduction of an ordinary sampler.
const WEIGHTED_AVERAGE: u64 = 0;

/// The state of a sampler from the bytes of its global. Newer compilers add a second word, whose meaning is not known.
pub fn sampler_of_global(bytes: &[u8]) -> Result<SamplerState> {
    let Some((word, rest)) = bytes.split_first_chunk() else {
        return Err(Cause::malformed("a constexpr sampler is smaller than its word"));
    };
    if rest.iter().any(|&byte| byte != 0) {
        return Err(Cause::unsupported("a constexpr sampler whose second word is not zero, as with a level bias"));
    }
    sampler_state(u64::from_le_bytes(*word))
}

/// Whether a pointer with these `bits` is a sampler, and not an address.
pub fn is_sampler_word(bits: u64) -> bool {
    let word = SamplerWord(bits);
    word.bits(UNUSED) == 0 && word.bits(ABOVE_ADDRESSES) != 0
}

/// The samplers that are written as integers. Each word has one object, however often it is cast.
#[derive(Default)]
pub struct IntegerSamplers(FxHashMap<u64, Value>);

impl IntegerSamplers {
    /// A pointer to the sampler that `word` describes.
    pub fn pointer(&mut self, b: &mut Builder, word: u64) -> Result<Value> {
        if let Some(&pointer) = self.0.get(&word) {
            return Ok(pointer);
        }
        let pointer = b.allocate(ObjectKind::ConstexprSampler(sampler_state(word)?));
        self.0.insert(word, pointer);
        Ok(pointer)
    }
}

fn sampler_state(word: u64) -> Result<SamplerState> {
    let word = SamplerWord(word);
    let reduction = word.bits(REDUCTION);
    if reduction != WEIGHTED_AVERAGE {
        return Err(unsupported_setting("reduction", reduction));
    }
    let address_mode = |field| word.choice(field, ADDRESS_MODES, "address mode");
    let min_lod = word.half(MIN_LOD).max(0.0);
    Ok(SamplerState {
        address: [address_mode(ADDRESS_S)?, address_mode(ADDRESS_T)?, address_mode(ADDRESS_R)?],
        mag_filter: word.choice(MAG_FILTER, FILTERS, "filter")?,
        min_filter: word.choice(MIN_FILTER, FILTERS, "filter")?,
        mip_filter: word.choice(MIP_FILTER, MIP_FILTERS, "mip filter")?,
        pixel_coordinates: word.bits(PIXEL_COORDINATES) != 0,
        compare: Some(word.choice(COMPARE_FUNCTION, COMPARE_FUNCTIONS, "comparison")?),
        max_anisotropy: word.bits(MAX_ANISOTROPY_MINUS_ONE) as u32 + 1,
        min_lod,
        max_lod: word.half(MAX_LOD).max(min_lod),
        border: word.choice(BORDER_COLOR, BORDER_COLORS, "border colour")?,
        integer_border: false,
    })
}

#[derive(Clone, Copy)]
struct SamplerWord(u64);

impl SamplerWord {
    fn bits(self, field: Field) -> u64 {
        (self.0 >> field.shift) & ((1 << field.width) - 1)
    }

    /// The one of `meanings` that `field` names. A refusal calls the field `setting`.
    fn choice<T: Copy>(self, field: Field, meanings: &[T], setting: &str) -> Result<T> {
        let code = self.bits(field);
        meanings.get(code as usize).copied().ok_or_else(|| unsupported_setting(setting, code))
    }

    /// `field` as a half-precision float.
    fn half(self, field: Field) -> f32 {
        let half = Half::from_bits(self.bits(field).into());
        let mut loses_precision = false;
        let single: Single = half.convert(&mut loses_precision).value;
        f32::from_bits(single.to_bits() as u32)
    }
}

fn unsupported_setting(setting: &str, code: u64) -> Cause {
    Cause::unsupported(format!("a constexpr sampler with {setting} {code}"))
}
