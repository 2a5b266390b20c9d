//! Random divergent programs with SIMD operations or threadgroup memory, against an interpreter that runs the lanes in
//! lockstep.

mod interpreter;
mod operations;
mod program;
mod text;

use crate::kernel::{gpu_with_simd_width, groups, is_split, seeds, threads, wanting_a_split};
use airlift_test_support::{Function, Gpu, Grid, vk};
use fastrand::Rng;
use program::{Generator, Statement, VARIABLES};
use text::MAX_GROUPS;

/// How the device's subgroups make up a SIMD-group.
#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    Emulated,
    Native,
    Clusters,
    Split,
}

impl Lanes {
    /// The SIMD width that gives this on subgroups of 8.
    fn width(self) -> u32 {
        match self {
            Self::Emulated | Self::Split => 32,
            Self::Native => 8,
            Self::Clusters => 4,
        }
    }
}

/// A program, and two threadgroups of `threadgroup` threads, of which `count` exist.
struct Case {
    program: Vec<Statement>,
    threadgroup: u32,
    count: u32,
    rng: Rng,
}

impl Case {
    fn whole(program: Vec<Statement>, width: u32, mut rng: Rng) -> Self {
        let threadgroup = width * rng.u32(1..=MAX_GROUPS);
        Self { program, threadgroup, count: 2 * threadgroup, rng }
    }

    /// Its last SIMD-groups may be short.
    fn ragged(program: Vec<Statement>, width: u32, mut rng: Rng) -> Self {
        let threadgroup = if rng.bool() { width * rng.u32(1..=MAX_GROUPS) } else { rng.u32(1..MAX_GROUPS * width) };
        let count = if rng.bool() { 2 * threadgroup } else { threadgroup + rng.u32(1..=threadgroup) };
        Self { program, threadgroup, count, rng }
    }

    fn grid(&self) -> Grid {
        if self.count == 2 * self.threadgroup {
            groups(2, self.threadgroup)
        } else {
            threads(self.count, self.threadgroup)
        }
    }

    /// Gives `false`, and checks nothing, if the lanes are to be split and cannot be.
    fn check(mut self, gpu: &Gpu, lanes: Lanes) -> bool {
        let width = lanes.width();
        let grid = self.grid();
        let code = text::kernel_of(&self.program, width).assemble();
        let mut kernel = grid.specialize(Function::new(&code, "main"));
        if lanes == Lanes::Split {
            kernel = kernel.translated_for(&wanting_a_split(gpu.target(vk::ShaderStageFlags::COMPUTE)));
            if !is_split(&kernel) {
                return false;
            }
        }

        let start: Vec<[u32; VARIABLES]> =
            (0..2 * self.threadgroup).map(|_| [(); VARIABLES].map(|()| self.rng.u32(..))).collect();
        let mut expected = start.clone();
        for (group, threads) in (0..).zip(expected[..self.count as usize].chunks_mut(self.threadgroup as usize)) {
            threads.chunks_mut(width as usize).for_each(|lanes| interpreter::run(&self.program, lanes, width, group));
        }

        let [data, start] = [(); 2].map(|()| gpu.buffer(&start));
        gpu.dispatch(&kernel.buffer(0, &data).buffer(1, &start), grid);
        let found: Vec<[u32; VARIABLES]> = data.read();
        let wrong: Vec<_> = (0..found.len()).filter(|&thread| found[thread] != expected[thread]).collect();
        assert!(wrong.is_empty(), "{grid:?}: threads {wrong:?} are wrong\n{:#?}", self.program);
        true
    }
}

/// Gives how many of the cases were checked.
fn check(lanes: Lanes, cases: impl Iterator<Item = Case>) -> u64 {
    let gpu = gpu_with_simd_width(lanes.width());
    cases.map(|case| u64::from(case.check(&gpu, lanes))).sum()
}

fn generator(seed: u64, width: u32) -> Generator {
    Generator { rng: Rng::with_seed(seed << 8 | u64::from(width)), width }
}

fn check_random(lanes: Lanes, count: u64) -> u64 {
    let case = |seed| {
        let mut generator = generator(seed, lanes.width());
        Case::ragged(generator.program(), lanes.width(), generator.rng)
    };
    check(lanes, seeds(count).map(case))
}

fn check_sharing(lanes: Lanes, count: u64) -> u64 {
    let case = |seed| {
        let mut generator = generator(seed, lanes.width());
        Case::whole(generator.program_sharing(), lanes.width(), generator.rng)
    };
    check(lanes, seeds(count).map(case))
}

/// Chance alone could leave an operation out.
fn check_every_operation(lanes: Lanes) {
    let width = lanes.width();
    let mut generator = generator(0, width);
    let case = if lanes == Lanes::Split { Case::whole } else { Case::ragged };
    let all = operations::all();
    let chunks = all.chunks(8);
    let count = chunks.len() as u64;
    assert_eq!(check(lanes, chunks.map(|some| case(generator.program_with(some), width, generator.rng.fork()))), count);
}

#[test]
fn random_programs_in_emulated_lanes() {
    check_random(Lanes::Emulated, 30);
}

#[test]
fn random_programs_in_native_lanes() {
    check_random(Lanes::Native, 40);
}

#[test]
fn random_programs_in_clusters() {
    check_random(Lanes::Clusters, 40);
}

#[test]
fn random_programs_in_split_lanes() {
    assert!(check_random(Lanes::Split, 60) >= 10);
}

#[test]
fn threadgroup_memory_in_emulated_lanes() {
    check_sharing(Lanes::Emulated, 20);
}

#[test]
fn threadgroup_memory_in_native_lanes() {
    check_sharing(Lanes::Native, 10);
}

#[test]
fn threadgroup_memory_in_split_lanes() {
    assert!(check_sharing(Lanes::Split, 40) >= 20);
}

#[test]
fn every_operation_in_emulated_lanes() {
    check_every_operation(Lanes::Emulated);
}

#[test]
fn every_operation_in_native_lanes() {
    check_every_operation(Lanes::Native);
}

#[test]
fn every_operation_in_clusters() {
    check_every_operation(Lanes::Clusters);
}

#[test]
fn every_operation_in_split_lanes() {
    check_every_operation(Lanes::Split);
}
