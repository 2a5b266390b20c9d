//! Fetches factors from other lanes by exchanges between pairs of lanes, for devices whose general shuffle is a loop.
//!
//! Each exchange settles one bit of the source's coordinate, from the highest down. Neighbouring steps share all but
//! the last, so a whole row or column takes one exchange less than it has lanes.

use super::Factor;
use crate::ir::matrix::LANES;
use crate::ir::{Builder, Op, Simd, Type, Value};
use rustc_hash::FxHashMap;

/// The exchanges of one batch.
#[derive(Default)]
pub struct Butterfly {
    /// For a value and a bit of the lane's number: that value in the lane of the pair without the bit, and with it.
    pairs: FxHashMap<(Value, u32), [Value; 2]>,
}

impl Butterfly {
    /// `factor` as the lane at `coordinate` has it.
    pub fn fetch(&mut self, b: &mut Builder, factor: Factor, coordinate: u32) -> Value {
        let mut value = factor.value;
        for position in (0..factor.axis.length().ilog2()).rev() {
            let lane_bit = factor.axis.lane_bits(1 << position);
            let pair = self.pairs.entry((value, lane_bit)).or_insert_with(|| exchange(b, value, lane_bit));
            value = pair[(coordinate >> position & 1) as usize];
        }
        value
    }
}

fn exchange(b: &mut Builder, own: Value, lane_bit: u32) -> [Value; 2] {
    let swap = Simd::Permute { keep: (LANES - 1) as u8, flip: lane_bit as u8, all_active: true };
    let other = b.append(Op::Simd(swap), Type::F32, &[own]);
    let lane = b.lane();
    let own_bit = b.and(lane, lane_bit);
    let is_lower = b.eq(own_bit, 0);
    [b.select(is_lower, own, other), b.select(is_lower, other, own)]
}
