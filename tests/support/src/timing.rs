//! Side-by-side timing, for benchmarks.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// The benchmark's argument, which picks measures by name. Cargo adds flags of its own.
pub fn wanted() -> Option<String> {
    std::env::args().skip(1).find(|argument| !argument.starts_with('-'))
}

/// Times `work` and not the dropping of its result.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed()
}

/// Prints the median of the ratios within pairs, which a busy machine disturbs least.
pub fn compare(what: &str, rounds: usize, ours: impl Fn() -> Duration, baseline: impl Fn() -> Duration) {
    let pair = |round| {
        let early = (round % 2 == 0).then(&baseline);
        (ours(), early.unwrap_or_else(&baseline))
    };
    let mut pairs: Vec<_> = (0..rounds).map(pair).collect();
    let ratio = |pair: &(Duration, Duration)| pair.0.div_duration_f64(pair.1);
    pairs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let median = &pairs[rounds / 2];
    println!("{:.3}  {what} ({:.1?} against {:.1?})", ratio(median), median.0, median.1);
}
