//! Which words of an object an access may touch. That tells a struct's pointers from the numbers beside them.

use crate::ir::{Body, Op, Value};
use rustc_hash::FxHashMap;

const WORD_BYTES: u64 = 4;
/// Words are counted modulo this, so a larger object's words share bits.
const WORDS: u64 = u128::BITS as u64;
/// A pointer that is more steps from its object is taken to point anywhere in it.
const MAX_STEPS: usize = 16;

/// A set of an object's words.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Footprint(u128);

impl Footprint {
    pub const WHOLE: Self = Self(u128::MAX);

    /// The words under `size` bytes from `offset` on.
    pub fn of_bytes(offset: u64, size: u64) -> Self {
        let words = size.saturating_add(offset % WORD_BYTES).div_ceil(WORD_BYTES);
        Self(1).repeated(WORD_BYTES, words).moved(offset)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn moved(self, bytes: u64) -> Self {
        Self(self.0.rotate_left((bytes / WORD_BYTES % WORDS) as u32))
    }

    /// `count` copies that lie `stride` bytes apart, which is a whole number of words.
    fn repeated(self, stride: u64, count: u64) -> Self {
        let mut all = Self::default();
        for copy in 0..count.min(WORDS) {
            all = all.union(self.moved(stride.wrapping_mul(copy)));
        }
        all
    }
}

/// Finds the footprints of one body's accesses.
pub struct Footprints<'a> {
    body: &'a Body,
    array_sizes: FxHashMap<Value, u64>,
}

impl<'a> Footprints<'a> {
    pub fn new(body: &'a Body) -> Self {
        Self { body, array_sizes: body.array_sizes.iter().copied().collect() }
    }

    /// The words that the load, store or atomic operation `access` may touch.
    pub fn of(&self, access: Value) -> Footprint {
        let body = self.body;
        let mut pointer = body[access].args[0];
        let mut size = u64::from(body.accessed_type(&body[access]).bytes());
        let mut offset = 0u64;
        // Where the variable indices may move the access to.
        let mut starts = Footprint(1);
        for _ in 0..MAX_STEPS {
            let (base, bytes) = body.split_pointer(pointer);
            offset = offset.wrapping_add(bytes);
            let array_size = self.array_sizes.get(&base).copied().unwrap_or(u64::MAX);
            match body[base].op {
                Op::Address(_) => {
                    let words = size.saturating_add(offset % WORD_BYTES).div_ceil(WORD_BYTES);
                    return starts.repeated(WORD_BYTES, words).moved(offset);
                }
                Op::Offset { stride } if stride % WORD_BYTES == 0 => {
                    starts = starts.repeated(stride, (array_size / stride.max(1)).max(1));
                }
                Op::Offset { stride } => size = size.saturating_add(array_size.saturating_sub(stride)),
                _ => break,
            }
            pointer = body[base].args[0];
        }
        Footprint::WHOLE
    }
}
