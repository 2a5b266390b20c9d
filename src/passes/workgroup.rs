//! Chooses the Vulkan workgroup that a Metal threadgroup runs as, from how the function is launched and what it needs.
//!
//! Metal forms SIMD-groups from consecutive threads, while Vulkan says nothing of which invocations share a subgroup.
//! So code that needs lanes runs as one row of whole subgroups, and takes its positions from its subgroup and lane.
//! A kernel's threadgroup that is too large for the device is cut into slices, which one workgroup takes turns at.

use super::analysis::Needs;
use crate::error::{Cause, Result};
use crate::{Stage, Target};

/// How the application launches a function.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Threads per threadgroup along each axis. One that is not known stays a specialization constant.
    pub size: [Option<u32>; 3],
    /// `dispatchThreads`: the grid is counted in threads, so the threadgroups at its far edges may be smaller.
    pub exact_grid: bool,
}

impl Launch {
    /// The threads in a threadgroup, if all three sizes are known.
    pub fn thread_count(&self) -> Option<u32> {
        let [x, y, z] = self.size;
        Some(x?.saturating_mul(y?).saturating_mul(z?))
    }

    /// Whether the device sets no limit on the threadgroup. The number of slices decides the form of the code, so it
    /// cannot wait for specialization; and mesh and object functions end with steps that an invocation takes once.
    pub(super) fn can_be_sliced(&self, stage: Stage) -> bool {
        stage == Stage::Kernel && self.thread_count().is_some()
    }

    fn fits_each_axis(&self, target: &Target) -> bool {
        self.size.iter().zip(target.max_workgroup_size).all(|(size, limit)| size.unwrap_or(1) <= limit)
    }
}

/// The shape of the workgroup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workgroup {
    /// The threadgroup's own three sizes.
    Shaped,
    /// One row, with `invocations` for every `threads` threads or part of that.
    Flat { threads: u32, invocations: u32 },
    /// One row that runs each slice of the threadgroup in turn.
    Sliced(Slices),
}

/// Equal runs of consecutive threads, which together cover a threadgroup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slices {
    pub count: u32,
    /// The threads in each.
    pub threads: u32,
    /// The length of the workgroup.
    pub invocations: u32,
    is_padded: bool,
}

impl Slices {
    /// The threads in all of them, of which the last may be padding.
    pub fn total_threads(self) -> u32 {
        self.count * self.threads
    }
}

impl Workgroup {
    /// One row with an invocation for each thread, and no padding.
    pub(super) const ROW: Self = Self::Flat { threads: 1, invocations: 1 };

    /// Refuses a threadgroup that is too large for the device.
    pub(super) fn choose(launch: &Launch, stage: Stage, target: &Target, needs: &Needs) -> Result<Self> {
        let thread_count = launch.thread_count();
        let whole = if !needs.lanes {
            if launch.fits_each_axis(target) { Self::Shaped } else { Self::ROW }
        } else if thread_count.is_some() || target.subgroup_size < target.simd_width {
            Self::Flat { threads: target.subgroup_size.max(target.simd_width), invocations: target.subgroup_size }
        } else {
            Self::ROW
        };

        let limit = whole.max_threads(target, needs);
        let Some(count) = thread_count.filter(|&count| count > limit) else { return Ok(whole) };
        if launch.can_be_sliced(stage)
            && let Some(slices) = whole.slice(count, target, needs)
        {
            return Ok(Self::Sliced(slices));
        }
        let what = "the number of threads in a threadgroup on this device";
        Err(Cause::Limit { what, limit: limit.into() })
    }

    /// The fewest slices of this shape that hold `count` threads, each as small as it then can be.
    fn slice(self, count: u32, target: &Target, needs: &Needs) -> Option<Slices> {
        let (threads, invocations) = match self {
            Self::Flat { threads, invocations } => (threads, invocations),
            Self::Shaped | Self::Sliced(_) => (1, 1),
        };
        let max_units = max_row_length(target, needs) / invocations;
        if max_units == 0 {
            return None;
        }
        let units = count.div_ceil(threads);
        let slice_count = units.div_ceil(max_units);
        let units_per_slice = units.div_ceil(slice_count);
        Some(Slices {
            count: slice_count,
            threads: units_per_slice * threads,
            invocations: units_per_slice * invocations,
            is_padded: self.is_padded(),
        })
    }

    /// The largest threadgroup that the device can run in this shape.
    pub(super) fn max_threads(self, target: &Target, needs: &Needs) -> u32 {
        match self {
            Self::Shaped => target.max_workgroup_invocations,
            Self::Flat { threads, invocations } => {
                (max_row_length(target, needs) / invocations).saturating_mul(threads)
            }
            Self::Sliced(slices) => slices.total_threads(),
        }
    }

    /// Whether it is padded to a whole number of subgroups.
    pub fn is_padded(self) -> bool {
        match self {
            Self::Shaped => false,
            Self::Flat { invocations, .. } => invocations > 1,
            Self::Sliced(slices) => slices.is_padded,
        }
    }
}

/// The most invocations in a workgroup of one row.
fn max_row_length(target: &Target, needs: &Needs) -> u32 {
    let length = target.max_workgroup_invocations.min(target.max_workgroup_size[0]);
    match target.max_workgroup_subgroups {
        // Only code that needs lanes requires a subgroup size.
        Some(subgroups) if needs.lanes => length.min(subgroups.saturating_mul(target.subgroup_size)),
        _ => length,
    }
}
