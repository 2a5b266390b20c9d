//! Translation of MLX's kernels, beside metal2vulkan if that is on the path, and beside the driver's own compile.
//! The argument `peer` or `driver` keeps one of the two.

#[path = "run_time/clock.rs"]
mod clock;

use airlift::Options;
use airlift::contract::{BUFFER_COUNT, THREADGROUP_MEMORY_LENGTH, THREADGROUP_SIZE};
use airlift_test_support::timing::wanted;
use airlift_test_support::{Config, Function, Gpu, Grid, libraries, vk};
use clock::{cpu_time, time_on};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::process::{Command, Stdio};

fn sample(count: usize) -> Vec<airlift::Function<'static>> {
    fastrand::Rng::with_seed(0).choose_multiple(libraries::open(&libraries::paths("mlx")[0]).functions(), count)
}

/// The CPU seconds of all the commands that have ended, and of those that they started.
fn seconds_in_commands() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

fn beside_the_peer() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("kernel.air"), folder.path().join("kernel.spv"));
    let (mut theirs, mut compared) = (0.0, Vec::new());
    for function in sample(100) {
        std::fs::write(&input, function.bitcode()).unwrap();
        let before = seconds_in_commands();
        // It takes minutes over a few kernels. Those count as failures, which is in its favour.
        let mut peer = Command::new("timeout");
        peer.args(["3", "metal2vulkan"]).args([&input, &output]).stdout(Stdio::null()).stderr(Stdio::null());
        if peer.status().unwrap().success() {
            theirs += seconds_in_commands() - before;
            compared.push(function);
        }
    }
    if compared.is_empty() {
        return println!("metal2vulkan translated nothing; docs/performance.md says how to set it up");
    }
    let translate_all = || compared.iter().for_each(|function| drop(function.translate(&Options::default()).unwrap()));
    let (ours, count) = (cpu_time(translate_all).as_secs_f64(), compared.len());
    let [mean, peer_mean] = [ours, theirs].map(|seconds| 1e3 * seconds / count as f64);
    println!(
        "{count} of 100 MLX kernels: {mean:.2} ms each, metal2vulkan {peer_mean:.0} ms: {:.0} times as fast",
        theirs / ours
    );
}

fn beside_the_driver() {
    const THREADGROUP: [u32; 3] = [128, 1, 1];
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let buffer = gpu.buffer(&[0u32]);
    let mut options = Options::default();
    (options.target, options.specializable) = (gpu.target(vk::ShaderStageFlags::COMPUTE), false);
    (0..BUFFER_COUNT).for_each(|index| options.constants.set_u32(THREADGROUP_MEMORY_LENGTH + index, 1024));
    let mut rows = Vec::new();
    for function in sample(300) {
        let most = function.translate(&Options::default()).unwrap().reflection.max_threads_per_threadgroup.unwrap();
        options.constants.set_u32(THREADGROUP_SIZE, THREADGROUP[0].min(most));
        let mut translated = None;
        let ours = cpu_time(|| translated = function.translate(&options).inspect_err(|error| println!("{error}")).ok());
        let Some(shader) = translated else { continue };
        let kernel = Function::new(bytemuck::cast_slice(&shader.spirv), function.name());
        let kernel = shader.reflection.bindings.iter().fold(kernel, |kernel, it| kernel.buffer(it.binding, &buffer));
        // lavapipe compiles at the first dispatch, even one of no threadgroups.
        let driver = time_on(&gpu, || gpu.dispatch(&kernel, Grid::groups([0; 3], THREADGROUP)));
        rows.push((ours.div_duration_f64(driver), ours, driver, function));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let slowest = rows.iter().max_by_key(|row| row.2).unwrap();
    for (what, (share, ours, driver, function)) in
        [("median", &rows[rows.len() / 2]), ("worst", &rows[rows.len() - 1]), ("longest compile", slowest)]
    {
        let (count, name) = (rows.len(), function.name());
        println!(
            "{what} of {count}: {:.2}% of the driver's compile ({ours:.1?} against {driver:.1?}, {name})",
            100.0 * share
        );
    }
    println!("the driver's compiles took {:.1?} in all", rows.iter().map(|row| row.2).sum::<std::time::Duration>());
}

fn main() {
    let wanted = wanted().unwrap_or_default();
    for (name, measure) in [("peer", beside_the_peer as fn()), ("driver", beside_the_driver)] {
        if name.contains(&wanted) {
            measure();
        }
    }
}
