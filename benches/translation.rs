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
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const PEER_SAMPLE_SIZE: usize = 100;
const DRIVER_SAMPLE_SIZE: usize = 300;
/// The peer takes minutes over a few kernels. Those count as failures, which is in its favour.
const PEER_TIMEOUT: &str = "3s";

fn sample(count: usize) -> Vec<airlift::Function<'static>> {
    fastrand::Rng::with_seed(0).choose_multiple(libraries::open(&libraries::paths("mlx")[0]).functions(), count)
}

/// The CPU seconds of all the commands that have ended, and of those that they started.
fn seconds_in_commands() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// The CPU seconds that the peer takes over `function`, unless it fails.
fn time_the_peer(function: &airlift::Function, folder: &Path) -> Option<f64> {
    let input = folder.join("kernel.air");
    let output = folder.join("kernel.spv");
    std::fs::write(&input, function.bitcode()).unwrap();
    let before = seconds_in_commands();
    let mut peer = Command::new("timeout");
    peer.args([PEER_TIMEOUT, "metal2vulkan"]).args([&input, &output]).stdout(Stdio::null()).stderr(Stdio::null());
    peer.status().unwrap().success().then(|| seconds_in_commands() - before)
}

/// The CPU seconds that Airlift takes over each of `functions`, in one pass.
fn time_a_pass(functions: &[airlift::Function]) -> Vec<f64> {
    let time = |function: &airlift::Function| cpu_time(|| drop(function.translate(&Options::default()).unwrap()));
    functions.iter().map(|function| time(function).as_secs_f64()).collect()
}

fn beside_the_peer() {
    let folder = tempfile::tempdir().unwrap();
    let functions = sample(PEER_SAMPLE_SIZE);
    let mut theirs = 0.0;
    let mut compared = Vec::new();
    let mut passes = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        if let Some(seconds) = time_the_peer(function, folder.path()) {
            theirs += seconds;
            compared.push(index);
        }
        // A shared machine changes speed within a run, so the two take turns.
        passes.push(time_a_pass(&functions));
    }
    if compared.is_empty() {
        return println!("metal2vulkan translated nothing; docs/performance.md says how to set it up");
    }
    let totals: Vec<f64> = passes.iter().map(|pass| compared.iter().map(|&index| pass[index]).sum()).collect();
    let ours = totals.iter().sum::<f64>() / totals.len() as f64;
    let count = compared.len();
    let [mean, first, peer_mean] = [ours, totals[0], theirs].map(|seconds| 1e3 * seconds / count as f64);
    println!(
        "{count} of {PEER_SAMPLE_SIZE} MLX kernels: {mean:.2} ms each, metal2vulkan {peer_mean:.0} ms: {:.0} times as fast",
        theirs / ours
    );
    println!("the first of {} passes took {first:.2} ms each", passes.len());
}

/// The times of one kernel.
struct Timing {
    name: &'static str,
    ours: Duration,
    driver: Duration,
}

impl Timing {
    fn percentage(&self) -> f64 {
        100.0 * self.ours.div_duration_f64(self.driver)
    }
}

fn beside_the_driver() {
    let mut timings = time_with_the_driver();
    timings.sort_by(|a, b| a.percentage().total_cmp(&b.percentage()));
    let count = timings.len();
    let median = &timings[count / 2];
    let worst = &timings[count - 1];
    let longest = timings.iter().max_by_key(|timing| timing.driver).unwrap();
    for (what, timing) in [("median", median), ("worst", worst), ("longest compile", longest)] {
        let Timing { name, ours, driver } = timing;
        let percentage = timing.percentage();
        println!(
            "{what} of {count}: {percentage:.2}% of the driver's compile ({ours:.1?} against {driver:.1?}, {name})"
        );
    }
    let total: Duration = timings.iter().map(|timing| timing.driver).sum();
    println!("the driver's compiles took {total:.1?} in all");
}

fn time_with_the_driver() -> Vec<Timing> {
    const THREADS: u32 = 128;
    const THREADGROUP_BYTES: u32 = 1024;
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let buffer = gpu.buffer(&[0u32]);
    let mut options = Options::default();
    options.target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    options.specializable = false;
    for index in 0..BUFFER_COUNT {
        options.constants.set_u32(THREADGROUP_MEMORY_LENGTH + index, THREADGROUP_BYTES);
    }

    let mut timings = Vec::new();
    for function in sample(DRIVER_SAMPLE_SIZE) {
        let name = function.name();
        let reflection = function.translate(&Options::default()).unwrap().reflection;
        options.constants.set_u32(THREADGROUP_SIZE, THREADS.min(reflection.max_threads_per_threadgroup.unwrap()));
        let mut translated = None;
        let ours = cpu_time(|| translated = function.translate(&options).inspect_err(|error| println!("{error}")).ok());
        let Some(shader) = translated else { continue };
        let mut kernel = Function::new(bytemuck::cast_slice(&shader.spirv), name);
        for used in &shader.reflection.bindings {
            kernel = kernel.buffer(used.binding, &buffer);
        }
        // lavapipe compiles at the first dispatch, even one of no threadgroups.
        let driver = time_on(&gpu, || gpu.dispatch(&kernel, Grid::groups([0; 3], [THREADS, 1, 1])));
        timings.push(Timing { name, ours, driver });
    }
    timings
}

fn main() {
    let wanted = wanted().unwrap_or_default();
    for (name, measure) in [("peer", beside_the_peer as fn()), ("driver", beside_the_driver)] {
        if name.contains(&wanted) {
            measure();
        }
    }
}
