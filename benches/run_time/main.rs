//! The run time of translated functions, beside the same algorithm in GLSL for the device's own subgroup size.
//!
//! Both sides get the same buffers and must give the same result. An argument keeps the cases whose names contain it.

mod fragment;
mod kernels;
mod race;

use airlift_test_support::{Config, Gpu, timing};

fn main() {
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let wanted = timing::wanted().unwrap_or_default();
    for (name, race) in kernels::races(gpu.subgroup_size()) {
        if name.contains(&wanted) {
            race.run(&gpu, name);
        }
    }
    if fragment::NAME.contains(&wanted) {
        fragment::run(&gpu);
    }
}
