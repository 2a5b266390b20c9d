//! One Apple-compiled kernel against its counterpart in GLSL.

use crate::clock::time_on;
use airlift_test_support::timing::compare;
use airlift_test_support::{Buffer, Function, Gpu, Grid, Launch, tools};
use half::{bf16, f16};
use std::time::Duration;

const ROUNDS: usize = 31;
/// A GPU runs these kernels in less time than a submission takes.
const MIN_BATCH_TIME: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub enum Element {
    Float,
    Half,
    BFloat,
}

impl Element {
    /// Seeded numbers between -1 and 1.
    pub fn noise(self, count: u32) -> Vec<u8> {
        let numbers = (0..count).map(|_| 2.0 * fastrand::f32() - 1.0);
        match self {
            Self::Float => numbers.flat_map(f32::to_le_bytes).collect(),
            Self::Half => numbers.flat_map(|x| f16::from_f32(x).to_le_bytes()).collect(),
            Self::BFloat => numbers.flat_map(|x| bf16::from_f32(x).to_le_bytes()).collect(),
        }
    }

    fn numbers(self, bytes: &[u8]) -> Vec<f32> {
        match self {
            Self::Float => bytemuck::pod_collect_to_vec(bytes),
            Self::Half => bytes.as_chunks().0.iter().map(|&x| f16::from_le_bytes(x).into()).collect(),
            Self::BFloat => bytes.as_chunks().0.iter().map(|&x| bf16::from_le_bytes(x).into()).collect(),
        }
    }
}

pub struct Race {
    pub kernel: Function<'static>,
    /// The shader, without its version, extensions and workgroup size.
    pub glsl: &'static str,
    pub buffers: Vec<Vec<u8>>,
    pub output: usize,
    pub element: Element,
    pub groups: [u32; 3],
    pub threadgroup: [u32; 3],
    pub workgroup: [u32; 2],
}

impl Race {
    fn spirv(&self, lanes: u32) -> Vec<u8> {
        let [x, y] = self.workgroup;
        let element = if let Element::Half = self.element { "float16_t" } else { "float" };
        let extensions = [
            "EXT_control_flow_attributes",
            "EXT_shader_explicit_arithmetic_types",
            "KHR_shader_subgroup_arithmetic",
            "KHR_shader_subgroup_shuffle",
        ];
        let extensions = extensions.map(|name| format!("#extension GL_{name} : require\n")).concat();
        let head = format!(
            "#define LANES {lanes}\n#define ELEMENT {element}\nlayout(local_size_x = {x}, local_size_y = {y}) in;"
        );
        tools::glsl("comp", &format!("#version 450\n{extensions}{head}\n{}", self.glsl))
    }

    /// The Metal kernel and the GLSL, both bound to `buffers`.
    pub fn prepare<'g>(&self, gpu: &'g Gpu, buffers: &[Buffer]) -> [Launch<'g>; 2] {
        let lanes = gpu.subgroup_size();
        let spirv = self.spirv(lanes);
        let assumed_lanes = self.glsl.contains("subgroup").then_some(lanes);
        let grid = Grid::groups(self.groups, self.threadgroup);
        [(self.kernel.clone(), None), (Function::new(&spirv, "main"), assumed_lanes)].map(|(kernel, lanes)| {
            let kernel = buffers.iter().zip(0..).fold(kernel, |kernel, (buffer, index)| kernel.buffer(index, buffer));
            gpu.prepare_to_measure(&kernel, grid, lanes)
        })
    }

    pub fn run(&self, gpu: &Gpu, name: &str) {
        let buffers: Vec<_> = self.buffers.iter().map(|bytes| gpu.device_buffer(bytes)).collect();
        let [(ours, result, first), (theirs, expected, their_first)] = self.prepare(gpu, &buffers).map(|launch| {
            buffers[self.output].write(&self.buffers[self.output]);
            let first = time_on(gpu, || launch.run());
            (launch, self.element.numbers(&buffers[self.output].read()), first)
        });
        assert_close(name, &result, &expected);
        let what = format!("{name}, first run in {first:.1?} and {their_first:.1?}");
        compare_batches(gpu, &what, |count| ours.run_times(count), |count| theirs.run_times(count));
    }
}

/// Each side does its work as often as it is told, in one submission. The times are those of one piece of work.
pub fn compare_batches(gpu: &Gpu, what: &str, ours: impl Fn(u32), theirs: impl Fn(u32)) {
    let mut count = 1;
    while time_on(gpu, || theirs(count)) < MIN_BATCH_TIME {
        count *= 2;
    }
    compare(what, ROUNDS, || time_on(gpu, || ours(count)) / count, || time_on(gpu, || theirs(count)) / count);
}

pub fn assert_close(name: &str, result: &[f32], expected: &[f32]) {
    let largest = expected.iter().fold(0f32, |largest, x| largest.max(x.abs()));
    let agree = result.iter().zip(expected).all(|(x, y)| (x - y).abs() <= 1e-4 * largest);
    assert!(agree && largest > 0.0, "{name}: the two sides compute different things");
}
