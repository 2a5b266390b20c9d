//! Kernels translated as if the device lacked integer types, in every combination, and run as SPIR-V.

mod arithmetic;
mod memory;
mod subgroups;

use crate::kernel::groups;
use airlift::{Feature, Features, Library, Options, contract};
use airlift_test_support::ash::vk;
use airlift_test_support::{Air, Function, Gpu};
use fastrand::Rng;

const INTEGERS: [Feature; 3] = [Feature::Int8, Feature::Int16, Feature::Int64];
const STORAGE: [Feature; 2] = [Feature::Storage8, Feature::Storage16];
const THREADGROUP: u32 = 64;

/// The test's device, with some of its features left unused.
struct Poorer<'a> {
    gpu: &'a Gpu,
    features: Features,
}

impl<'a> Poorer<'a> {
    fn new(gpu: &'a Gpu, missing: &[Feature]) -> Self {
        let offered = gpu.target(vk::ShaderStageFlags::COMPUTE).features;
        Self { gpu, features: offered.iter().filter(|feature| !missing.contains(feature)).collect() }
    }

    /// One for each different way to leave out some of `optional`.
    fn all(gpu: &'a Gpu, optional: &[Feature]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for subset in 1..1 << optional.len() {
            let chosen = (0..optional.len()).filter(|position| subset >> position & 1 != 0);
            let device = Self::new(gpu, &chosen.map(|position| optional[position]).collect::<Vec<_>>());
            if all.iter().all(|known| known.features != device.features) {
                all.push(device);
            }
        }
        all
    }

    fn options(&self, kernel: &Function) -> Options {
        let mut options = Options::default();
        options.constants = kernel.constants.clone();
        options.constants.set_u32(contract::THREADGROUP_SIZE, THREADGROUP);
        options.specializable = false;
        options.target = self.gpu.target(vk::ShaderStageFlags::COMPUTE);
        options.target.features = self.features;
        options
    }

    #[track_caller]
    fn dispatch(&self, kernel: &Function, threadgroups: usize) {
        let library = Library::open(kernel.code).unwrap();
        let shader = library.function(&kernel.name).unwrap().translate(&self.options(kernel)).unwrap();
        let mut translated: Function = kernel.clone();
        translated.code = bytemuck::cast_slice(&shader.spirv);
        self.gpu.dispatch(&translated, groups(threadgroups as u32, THREADGROUP));
    }

    /// What `%data` holds after `threads` have run.
    #[track_caller]
    fn run<T: bytemuck::Pod>(&self, kernel: &Air, data: &[T], threads: usize) -> Vec<T> {
        let code = kernel.assemble();
        let data = self.gpu.buffer(data);
        self.dispatch(&Function::new(&code, "main").buffer(0, &data), threads / THREADGROUP as usize);
        data.read()
    }
}

/// An integer of any length, often a power of two, a tie between two floats, or next to either.
fn edgy_integer(rng: &mut Rng) -> u64 {
    let power = 1u64 << rng.u32(..64);
    let base = match rng.u32(..5) {
        0 => power,
        1 => [0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63][rng.usize(..6)],
        2 => power | power >> [8, 11, 24, 53][rng.usize(..4)],
        _ => rng.u64(..) >> rng.u32(..64),
    };
    let near = base.wrapping_add_signed(rng.i64(-1..=1));
    if rng.bool() { near } else { near.wrapping_neg() }
}
