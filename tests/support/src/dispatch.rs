//! Running a kernel.

use crate::{Bindings, Function, Gpu, Owned, Refusal};
use airlift::contract;
use ash::vk;

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    groups: [u32; 3],
    threadgroup: [u32; 3],
    threads: Option<[u32; 3]>,
}

impl Grid {
    /// One thread.
    pub const ONE: Self = Self::groups([1; 3], [1; 3]);

    /// `dispatchThreadgroups`
    pub const fn groups(groups: [u32; 3], threadgroup: [u32; 3]) -> Self {
        Self { groups, threadgroup, threads: None }
    }

    /// `dispatchThreads`
    pub fn threads(threads: [u32; 3], threadgroup: [u32; 3]) -> Self {
        let groups = std::array::from_fn(|axis| threads[axis].div_ceil(threadgroup[axis]));
        Self { groups, threadgroup, threads: Some(threads) }
    }

    /// `kernel` with the constants that say how it is launched.
    pub fn specialize(self, kernel: Function) -> Function {
        let kernel = kernel.threadgroup_size(self.threadgroup);
        if self.threads.is_some() { kernel.constant(contract::EXACT_GRID, 1u32) } else { kernel }
    }
}

/// A kernel that is ready to run, any number of times.
pub struct Launch<'g> {
    pub(crate) pipeline: Owned<'g, vk::Pipeline>,
    pub(crate) bindings: Bindings<'g>,
    pub(crate) grid: Grid,
}

impl Launch<'_> {
    /// Runs the kernel once, and waits.
    #[track_caller]
    pub fn run(&self) {
        self.run_times(1);
    }

    /// Runs the kernel `count` times, one after another, in one submission.
    #[track_caller]
    pub fn run_times(&self, count: u32) {
        let (gpu, Grid { groups: [x, y, z], threads, .. }) = (self.pipeline.gpu, self.grid);
        // SAFETY: the pipeline was made for these bindings.
        gpu.submit(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *self.pipeline);
            self.bindings.bind(commands, vk::PipelineBindPoint::COMPUTE);
            if let Some(threads) = threads {
                gpu.cmd_push_constants(commands, *self.bindings.layout, STAGE, 0, bytemuck::bytes_of(&threads));
            }
            gpu.cmd_dispatch(commands, x, y, z);
            for _ in 1..count {
                gpu.barrier(commands);
                gpu.cmd_dispatch(commands, x, y, z);
            }
        });
    }
}

impl Gpu {
    /// Runs the kernel once, and waits.
    #[track_caller]
    pub fn dispatch(&self, kernel: &Function, grid: Grid) {
        self.try_dispatch(kernel, grid).unwrap();
    }

    #[track_caller]
    pub fn try_dispatch(&self, kernel: &Function, grid: Grid) -> Result<(), Refusal> {
        self.prepare(kernel, grid).map(|launch| launch.run())
    }

    #[track_caller]
    pub fn prepare(&self, kernel: &Function, grid: Grid) -> Result<Launch<'_>, Refusal> {
        let kernel = grid.specialize(kernel.clone());
        let bindings = self.bindings(&[(STAGE, &kernel)]);
        let pipeline = self.compute_pipeline(self.stage(STAGE, &kernel)?.info(), *bindings.layout)?;
        Ok(Launch { pipeline, bindings, grid })
    }

    #[track_caller]
    pub fn compute_pipeline(
        &self,
        stage: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
    ) -> Result<Owned<'_, vk::Pipeline>, Refusal> {
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        // SAFETY: the create-info borrows all that it points to.
        self.one_pipeline(unsafe { self.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) })
    }

    #[track_caller]
    pub(crate) fn one_pipeline(
        &self,
        created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Owned<'_, vk::Pipeline>, Refusal> {
        match created {
            Ok(pipelines) => Ok(self.own(Ok(pipelines[0]), ash::Device::destroy_pipeline)),
            Err((pipelines, code)) => {
                assert_eq!(pipelines, [vk::Pipeline::null()]);
                Err(self.refusal(code))
            }
        }
    }
}
