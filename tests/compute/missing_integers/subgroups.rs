//! SIMD operations on 64-bit integers, with some lanes inactive.

use super::{Poorer, THREADGROUP, edgy_integer};
use crate::kernel::{kernel, seeds};
use airlift::Feature;
use airlift_test_support::Gpu;
use fastrand::Rng;

const THREADS: usize = THREADGROUP as usize;
const LANES: usize = 32;

/// A function, with its operation and its identity.
type Combination = (&'static str, fn(u64, u64) -> u64, u64);

const COMBINATIONS: [Combination; 9] = [
    ("sum.u", u64::wrapping_add, 0),
    ("product.u", u64::wrapping_mul, 1),
    ("xor.u", |x, y| x ^ y, 0),
    ("min.u", u64::min, u64::MAX),
    ("max.u", u64::max, 0),
    ("min.s", |x, y| (x as i64).min(y as i64) as u64, i64::MAX as u64),
    ("max.s", |x, y| (x as i64).max(y as i64) as u64, i64::MIN as u64),
    ("prefix_exclusive_sum.u", u64::wrapping_add, 0),
    ("prefix_exclusive_product.u", u64::wrapping_mul, 1),
];

/// Only lanes with an odd value take part, which also keeps products from running out to zero.
#[test]
fn reductions_and_scans_agree_with_rust() {
    let mut air = kernel().body(
        "%from = getelementptr i64, ptr addrspace(1) %data, i32 %id
         %x = load i64, ptr addrspace(1) %from
         %is_odd = trunc i64 %x to i1
         br i1 %is_odd, label %combine, label %done
         combine:",
    );
    for (row, (name, ..)) in COMBINATIONS.iter().enumerate() {
        air = air.globals(&format!("declare i64 @air.simd_{name}.i64(i64)")).body(&format!(
            "%result{row} = call i64 @air.simd_{name}.i64(i64 %x)
             %to{row} = getelementptr [{THREADS} x i64], ptr addrspace(1) %data, i32 {row}, i32 %id
             store i64 %result{row}, ptr addrspace(1) %to{row}"
        ));
    }
    let air = air.body("br label %done\n done:\n ret void");

    let gpu = Gpu::new();
    for seed in seeds(1) {
        let mut rng = Rng::with_seed(seed);
        let values: Vec<u64> = (0..THREADS).map(|_| edgy_integer(&mut rng)).collect();
        let start = values.repeat(COMBINATIONS.len());
        let mut expected = start.clone();
        for ((name, combine, identity), row) in COMBINATIONS.into_iter().zip(expected.chunks_mut(THREADS)) {
            for id in (0..THREADS).filter(|&id| values[id] % 2 == 1) {
                let first = id - id % LANES;
                let end = if name.starts_with("prefix") { id } else { first + LANES };
                row[id] = values[first..end].iter().copied().filter(|value| value % 2 == 1).fold(identity, combine);
            }
        }
        for missing in [Feature::Int64, Feature::SubgroupExtendedTypes] {
            assert_eq!(Poorer::new(&gpu, &[missing]).run(&air, &start, THREADS), expected, "without {missing}");
        }
    }
}
