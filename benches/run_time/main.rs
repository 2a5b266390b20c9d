//! The run time of translated functions, beside the same algorithm in GLSL for the device's own subgroup size.
//!
//! Both sides get the same buffers and must give the same result. An argument keeps the cases whose names contain it.
//! With `--counts` nothing runs, and the driver's counts of instructions and spills are compared.

mod clock;
mod counts;
mod fragment;
mod kernels;
mod race;

use airlift_test_support::{Gpu, timing};

fn main() {
    let gpu = Gpu::for_benchmarks();
    println!("{}", gpu.describe());
    let only_counts = std::env::args().any(|argument| argument == "--counts");
    if only_counts && !gpu.keeps_statistics() {
        return println!("This driver keeps no counts.");
    }
    let wanted = timing::wanted().unwrap_or_default();
    for (name, race) in kernels::races(gpu.subgroup_size()) {
        if !name.contains(&wanted) {
            continue;
        }
        if only_counts {
            counts::print(&gpu, name, &race);
        } else {
            race.run(&gpu, name);
        }
    }
    if !only_counts && fragment::NAME.contains(&wanted) {
        fragment::run(&gpu);
    }
}
