//! Lays Metal's threadgroup out on Vulkan's workgroup, computes the thread built-ins, and turns off the threads that
//! lie outside the grid or only pad the last SIMD-group.

use crate::Target;
use crate::contract::THREADGROUP_SIZE;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Builtin, Code, Memory, ObjectKind, Op, Simd, Stmt, Thread, Type, Value};

/// How the application launches a function.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Threads per threadgroup, where they are known.
    pub size: [Option<u32>; 3],
    /// `dispatchThreads`
    pub exact_grid: bool,
}

impl Launch {
    pub fn thread_count(&self) -> Option<u32> {
        self.size.iter().try_fold(1u32, |count, &size| Some(count.saturating_mul(size?)))
    }

    /// The threadgroup's size along `axis`.
    pub fn extent(&self, b: &mut Builder, axis: usize) -> Value {
        match self.size[axis] {
            Some(size) => b.u32(size),
            None => b.emit(Op::SpecConstant { id: THREADGROUP_SIZE + axis as u32, default: 1 }, Type::I32, &[]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workgroup {
    /// The threadgroup's own three sizes.
    Shaped,
    /// One row, with `invocations` for every `threads` threads or part of that.
    Flat { threads: u32, invocations: u32 },
}

impl Workgroup {
    /// `needs_lanes`: the code depends on which threads share a SIMD-group.
    pub fn choose(launch: &Launch, target: &Target, needs_lanes: bool) -> Result<Self> {
        let fits = launch.size.iter().zip(target.max_workgroup_size).all(|(size, most)| size.unwrap_or(1) <= most);
        let (subgroup, simd) = (target.subgroup_size, target.simd_width);
        let workgroup = match launch.thread_count() {
            _ if !needs_lanes && fits => Self::Shaped,
            Some(_) if needs_lanes => Self::Flat { threads: subgroup.max(simd), invocations: subgroup },
            None if needs_lanes && subgroup < simd => Self::Flat { threads: simd, invocations: subgroup },
            _ => Self::Flat { threads: 1, invocations: 1 },
        };
        let most = workgroup.max_threads(target);
        if launch.thread_count().is_some_and(|count| count > most) {
            return Err(Cause::Limit {
                what: "the number of threads in a threadgroup on this device",
                limit: most.into(),
            });
        }
        Ok(workgroup)
    }

    pub fn max_threads(self, target: &Target) -> u32 {
        match self {
            Self::Shaped => target.max_workgroup_invocations,
            Self::Flat { threads, invocations } => (target.max_workgroup_invocations.min(target.max_workgroup_size[0])
                / invocations)
                .saturating_mul(threads),
        }
    }

    /// Whether it is a whole number of subgroups.
    pub fn is_padded(self) -> bool {
        matches!(self, Self::Flat { invocations: 2.., .. })
    }
}

type Axes = [Value; 3];

/// What is the same for the whole threadgroup.
struct Grid {
    group: Axes,
    groups: Axes,
    threads: Axes,
    size: Axes,
    /// The size of this threadgroup, which is smaller at the edge of an exact grid.
    own_size: Axes,
}

impl Grid {
    fn new(b: &mut Builder, launch: &Launch) -> Self {
        let size = [0, 1, 2].map(|axis| launch.extent(b, axis));
        let group = [0, 1, 2].map(|axis| b.builtin(Builtin::WorkgroupId, axis));
        if !launch.exact_grid {
            let groups = [0, 1, 2].map(|axis| b.builtin(Builtin::WorkgroupCount, axis));
            let threads = [0, 1, 2].map(|axis| b.mul(groups[axis], size[axis]));
            return Self { group, groups, threads, size, own_size: size };
        }
        let constants = Memory::Object(b.add_object("", ObjectKind::Grid));
        let threads = [0, 1, 2].map(|axis| {
            let index = b.u32(axis);
            b.append(Op::LoadElement(constants), Type::I32, &[index])
        });
        let groups = [0, 1, 2].map(|axis| {
            let last = b.sub(threads[axis], 1);
            let last_group = b.udiv(last, size[axis]);
            b.add(last_group, 1)
        });
        let own_size = [0, 1, 2].map(|axis| {
            let before = b.mul(group[axis], size[axis]);
            let end = b.umax(threads[axis], before);
            let left = b.sub(end, before);
            b.umin(left, size[axis])
        });
        Self { group, groups, threads, size, own_size }
    }
}

/// Where one thread is in its threadgroup.
struct Seat {
    position: Axes,
    index: Value,
    is_inside: Value,
}

impl Seat {
    fn shaped(b: &mut Builder, launch: &Launch, grid: &Grid) -> Self {
        let position = [0, 1, 2].map(|axis| match launch.size[usize::from(axis)] {
            Some(1) => b.u32(0),
            _ => b.builtin(Builtin::LocalId, axis),
        });
        let (mut index, mut is_inside) = (b.u32(0), b.bool(true));
        for axis in [2, 1, 0] {
            let scaled = b.mul(index, grid.own_size[axis]);
            index = b.add(scaled, position[axis]);
            if launch.exact_grid {
                let fits = b.ult(position[axis], grid.own_size[axis]);
                is_inside = b.and(is_inside, fits);
            }
        }
        Self { position, index, is_inside }
    }

    /// `lanes`: the SIMD width, if threads are to be numbered by SIMD-group and lane.
    fn flat(b: &mut Builder, launch: &Launch, grid: &Grid, step: u32, lanes: Option<u32>) -> Self {
        let group = lanes.map(|width| (b.append(Op::Simd(Simd::Group), Type::I32, &[]), width));
        let index = match group {
            Some((group, width)) => {
                let (first, lane) = (b.mul(group, width), b.lane());
                b.add(first, lane)
            }
            None => b.builtin(Builtin::LocalIndex, 0),
        };
        let is_whole = !launch.exact_grid && launch.thread_count().unwrap_or(1).is_multiple_of(step);
        let is_inside = if is_whole {
            b.bool(true)
        } else {
            let plane = b.mul(grid.own_size[0], grid.own_size[1]);
            let count = b.mul(plane, grid.own_size[2]);
            b.ult(index, count)
        };

        let [width, height] = [0, 1].map(|axis| b.umax(grid.own_size[axis], 1));
        let row = match (launch.size, group, b.as_constant(width)) {
            ([_, Some(1), Some(1)], ..) => b.u32(0),
            // Dividing the SIMD-group's number shows that all its lanes are in one row.
            (_, Some((group, lanes)), Some(width)) if width % u64::from(lanes) == 0 => {
                b.udiv(group, width / u64::from(lanes))
            }
            _ => b.udiv(index, width),
        };
        let z = if launch.size[2] == Some(1) { b.u32(0) } else { b.udiv(row, height) };
        let [x, y] = [(index, row, width), (row, z, height)].map(|(whole, quotient, divisor)| {
            let before = b.mul(quotient, divisor);
            b.sub(whole, before)
        });
        Self { position: [x, y, z], index, is_inside }
    }
}

pub fn run(b: &mut Builder, launch: &Launch, workgroup: Workgroup, simd_width: u32, needs_lanes: bool) -> Result<()> {
    let (prologue, (grid, seat)) = b.nested(|b| {
        let grid = Grid::new(b, launch);
        let seat = match workgroup {
            Workgroup::Shaped => Seat::shaped(b, launch, &grid),
            Workgroup::Flat { threads, .. } => Seat::flat(b, launch, &grid, threads, needs_lanes.then_some(simd_width)),
        };
        (grid, seat)
    });
    b.rewrite(|b, value| {
        Ok(match b[value].op {
            Op::Thread(which, axis) => Some(builtin(b, which, axis.into(), &grid, &seat)),
            Op::Simd(Simd::Lane) if !needs_lanes => Some(b.urem(seat.index, simd_width)),
            Op::Simd(Simd::Group) if !needs_lanes => Some(b.udiv(seat.index, simd_width)),
            _ => None,
        })
    })?;

    let mut code = b.swap_code(prologue);
    let rejoin = code.iter().position(|stmt| matches!(stmt, &Stmt::Inst(value) if b[value].op == Op::Reactivate));
    let epilogue = rejoin.map_or_else(Code::new, |at| code.drain(at..).skip(1).collect());
    b.push_if(seat.is_inside, code, Code::new());
    b.extend(epilogue);
    Ok(())
}

fn builtin(b: &mut Builder, which: Thread, axis: usize, grid: &Grid, seat: &Seat) -> Value {
    match which {
        Thread::PositionInGrid => {
            let before = b.mul(grid.group[axis], grid.size[axis]);
            b.add(before, seat.position[axis])
        }
        Thread::PositionInThreadgroup => seat.position[axis],
        Thread::ThreadgroupPosition => grid.group[axis],
        Thread::GridOrigin => b.u32(0),
        Thread::ThreadsPerGrid => grid.threads[axis],
        Thread::ThreadgroupsPerGrid => grid.groups[axis],
        Thread::ThreadsPerThreadgroup => grid.own_size[axis],
        Thread::DispatchedThreadsPerThreadgroup => grid.size[axis],
        Thread::IndexInThreadgroup => seat.index,
    }
}
