//! One dispatch, described as Metal's compute encoder takes it.

use crate::gpu::Buffer;
use bytemuck::Pod;

#[derive(Default)]
pub struct Launch {
    pub kernel: &'static str,
    pub function_constants: Vec<(u32, bool)>,
    pub arguments: Vec<(u32, Argument)>,
    pub threads_per_group: [u32; 3],
    pub groups: [u32; 3],
    /// The grid in threads, if it may end within a threadgroup.
    pub exact_grid: Option<[u32; 3]>,
}

pub enum Argument {
    Buffer(Buffer),
    Bytes(Vec<u8>),
}

impl Launch {
    /// `newFunctionWithName:`
    pub fn new(kernel: &'static str) -> Self {
        Self { kernel, ..Self::default() }
    }

    /// `setConstantValue:type:atIndex:`
    pub fn constants(mut self, indices: &[u32], value: bool) -> Self {
        self.function_constants.extend(indices.iter().map(|&index| (index, value)));
        self
    }

    /// `setBuffer:offset:atIndex:`
    pub fn buffer(mut self, index: u32, buffer: Buffer) -> Self {
        self.arguments.push((index, Argument::Buffer(buffer)));
        self
    }

    /// `setBuffers:offsets:withRange:`, from index 0.
    pub fn buffers(self, buffers: &[Buffer]) -> Self {
        (0..).zip(buffers).fold(self, |launch, (index, &buffer)| launch.buffer(index, buffer))
    }

    /// `setBytes:length:atIndex:`
    pub fn bytes(mut self, index: u32, value: impl Pod) -> Self {
        self.arguments.push((index, Argument::Bytes(bytemuck::bytes_of(&value).to_vec())));
        self
    }

    /// `dispatchThreadgroups:threadsPerThreadgroup:`
    pub fn threadgroups(self, groups: [u32; 3], threads_per_group: [u32; 3]) -> Self {
        Self { groups, threads_per_group, ..self }
    }

    /// `dispatchThreads:threadsPerThreadgroup:`
    pub fn threads(self, grid: [u32; 3], threads_per_group: [u32; 3]) -> Self {
        let groups = [0, 1, 2].map(|axis| grid[axis].div_ceil(threads_per_group[axis]));
        Self { groups, threads_per_group, exact_grid: Some(grid), ..self }
    }
}
