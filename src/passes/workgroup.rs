//! Chooses the Vulkan workgroup that a Metal threadgroup runs as, from how the function is launched and what it needs.
//!
//! Metal forms SIMD-groups from consecutive threads, while Vulkan says nothing of which invocations share a subgroup.
//! So code that needs lanes runs as one row of whole subgroups, and takes its positions from its subgroup and lane.

use super::analysis::Needs;
use crate::Target;
use crate::error::{Cause, Result};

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
}

impl Workgroup {
    /// One row with an invocation for each thread, and no padding.
    const ROW: Self = Self::Flat { threads: 1, invocations: 1 };

    /// Refuses a threadgroup that is too large for the device.
    pub(super) fn choose(launch: &Launch, target: &Target, needs: &Needs) -> Result<Self> {
        let thread_count = launch.thread_count();
        let workgroup = if !needs.lanes {
            if launch.fits_each_axis(target) { Self::Shaped } else { Self::ROW }
        } else if thread_count.is_some() || target.subgroup_size < target.simd_width {
            Self::Flat { threads: target.subgroup_size.max(target.simd_width), invocations: target.subgroup_size }
        } else {
            Self::ROW
        };

        let limit = workgroup.max_threads(target);
        if thread_count.is_some_and(|count| count > limit) {
            let what = "the number of threads in a threadgroup on this device";
            return Err(Cause::Limit { what, limit: limit.into() });
        }
        Ok(workgroup)
    }

    /// The largest threadgroup that the device can run in this shape.
    pub fn max_threads(self, target: &Target) -> u32 {
        match self {
            Self::Shaped => target.max_workgroup_invocations,
            Self::Flat { threads, invocations } => {
                let max_invocations = target.max_workgroup_invocations.min(target.max_workgroup_size[0]);
                (max_invocations / invocations).saturating_mul(threads)
            }
        }
    }

    /// Whether it is padded to a whole number of subgroups.
    pub fn is_padded(self) -> bool {
        matches!(self, Self::Flat { invocations, .. } if invocations > 1)
    }
}
