//! The attention of `mtlattn`, whose products go to and come from threadgroup memory.

use super::Element::{self, BFloat, Half};
use super::{Launch, eighths, parameters};
use airlift_test_support::{Function, Gpu};

const HEADS: usize = 2;
const SCALE: f32 = 0.25;
/// Where each sequence starts, and where the last ends.
const QUERY_STARTS: [usize; 3] = [0, 21, 26];
const KEY_STARTS: [usize; 3] = [0, 60, 69];
const TILE_ROWS: usize = 16;

/// Each of `data` is by token and head. A causal query sees no key that lies further from the sequence's end.
fn attend([queries, keys, values]: &[Vec<f64>; 3], width: usize, is_causal: bool) -> Vec<f64> {
    let row = |data: &[f64], token: usize, head: usize| data[(token * HEADS + head) * width..][..width].to_vec();
    let mut result = Vec::new();
    for (own, seen) in QUERY_STARTS.windows(2).zip(KEY_STARTS.windows(2)) {
        for (token, head) in (own[0] * HEADS..own[1] * HEADS).map(|number| (number / HEADS, number % HEADS)) {
            let query = row(queries, token, head);
            let end = if is_causal { seen[1] - (own[1] - 1 - token) } else { seen[1] };
            let mut sums = vec![0.0; width];
            let mut total = 0.0;
            for key in seen[0]..end {
                let score: f64 = query.iter().zip(row(keys, key, head)).map(|(query, key)| query * key).sum();
                let weight = (score * f64::from(SCALE)).exp();
                total += weight;
                for (sum, value) in sums.iter_mut().zip(row(values, key, head)) {
                    *sum += weight * value;
                }
            }
            result.extend(sums.into_iter().map(|sum| sum / total));
        }
    }
    result
}

fn check(name: &str, element: Element, width: usize, is_causal: bool) {
    let gpu = Gpu::new();
    let stride = HEADS * width;
    let data =
        [(1, QUERY_STARTS), (2, KEY_STARTS), (3, KEY_STARTS)].map(|(seed, starts)| eighths(seed, starts[2] * stride));
    let inputs = data.each_ref().map(|values| element.buffer(&gpu, values));
    let starts = [QUERY_STARTS, KEY_STARTS].map(|starts| parameters(&gpu, &starts, &[]));
    let queries_for_each_key = 1;
    let words = [HEADS, SCALE.to_bits() as usize, stride, stride, stride, is_causal.into(), queries_for_each_key];
    let words = words.map(|word| gpu.buffer(&[word as u32]));
    // No window, logarithms, bias or swizzle.
    let zero = gpu.buffer(&[0u32]);

    let mut kernel = Function::from_package("mtlattn", name);
    let bound = (0..).zip(&inputs).chain((4..).zip(starts.iter().chain(&words))).chain((13..20).zip([&zero; 7]));
    for (index, buffer) in bound {
        kernel = kernel.buffer(index, buffer);
    }
    let launch = Launch {
        package: "mtlattn",
        kernel,
        groups: [QUERY_STARTS[1].div_ceil(TILE_ROWS), QUERY_STARTS.len() - 1, HEADS],
        simd_groups: 4,
        input: Some(element),
        output_index: 3,
        output: element,
        expected: attend(&data, width, is_causal),
        // The weights are rounded to the inputs' type.
        tolerance: if element == Half { 1e-3 } else { 8e-3 },
    };
    launch.check(&gpu);
}

#[test]
fn sequences_of_several_lengths() {
    check("attn_mpp_varlen_half_d64", Half, 64, false);
}

#[test]
#[ignore = "slow"]
fn causal_and_with_other_widths() {
    check("attn_mpp_varlen_half", Half, 128, true);
    check("attn_mpp_varlen_bfloat_d160", BFloat, 160, true);
}
