//! Replaces Metal's thread built-ins by arithmetic on Vulkan's, and turns off the invocations that are no thread.
//!
//! A prologue works out the grid and the thread's position in the [`Workgroup`] that is chosen. The rest of the code
//! then goes under one branch, which skips the invocations that lie outside an exact grid or only pad the last
//! SIMD-group. What follows [`Op::Reactivate`] stays outside that branch.

use super::analysis::Needs;
use super::workgroup::{Launch, Workgroup};
use crate::contract::THREADGROUP_SIZE;
use crate::error::Result;
use crate::ir::{Body, Builder, Builtin, Code, Memory, ObjectKind, Op, Simd, Stmt, Thread, Type, Value};
use crate::{Stage, Target};

/// A value for each axis.
type Axes = [Value; 3];

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;
const AXES: [usize; 3] = [X, Y, Z];

/// Returns the workgroup that the code now expects.
pub fn run(b: &mut Builder, launch: &Launch, stage: Stage, target: &Target, needs: &Needs) -> Result<Workgroup> {
    let workgroup = Workgroup::choose(launch, stage, target, needs)?;
    let numbering = if needs.lanes { Numbering::ByLane { simd_width: target.simd_width } } else { Numbering::Native };

    let code = b.swap_code(Code::new());
    let grid = Grid::new(b, launch);
    let thread = match workgroup {
        Workgroup::Shaped => ThreadId::in_shaped_workgroup(b, launch, &grid),
        Workgroup::Flat { threads, .. } => ThreadId::in_flat_workgroup(b, launch, &grid, threads, numbering),
        Workgroup::Sliced(slices) => ThreadId::in_flat_workgroup(b, launch, &grid, slices.total_threads(), numbering),
    };
    let prologue = b.swap_code(code);

    b.rewrite(|b, value| {
        Ok(match b[value].op {
            Op::Thread(builtin, axis) => Some(lower_builtin(b, builtin, axis.into(), &grid, &thread)),
            // Where lanes never meet, any numbering will do, and this one needs no subgroups.
            Op::Simd(Simd::Lane) if !needs.lanes => Some(b.urem(thread.index, target.simd_width)),
            Op::Simd(Simd::Group) if !needs.lanes => Some(b.udiv(thread.index, target.simd_width)),
            _ => None,
        })
    })?;

    let mut code = b.swap_code(prologue);
    let epilogue = split_off_epilogue(b, &mut code);
    b.push_if(thread.exists, code, Code::new());
    b.extend(epilogue);
    Ok(workgroup)
}

/// Ends `code` before its [`Op::Reactivate`], and gives what came after that.
fn split_off_epilogue(body: &Body, code: &mut Code) -> Code {
    let is_marker = |stmt: &Stmt| matches!(stmt, &Stmt::Inst(value) if body[value].op == Op::Reactivate);
    let Some(marker) = code.iter().position(is_marker) else { return Code::new() };
    let epilogue = code.split_off(marker + 1);
    code.truncate(marker);
    epilogue
}

fn lower_builtin(b: &mut Builder, builtin: Thread, axis: usize, grid: &Grid, thread: &ThreadId) -> Value {
    match builtin {
        Thread::PositionInGrid => {
            let origin = b.mul(grid.group_position[axis], grid.dispatched_size[axis]);
            b.add(origin, thread.position[axis])
        }
        Thread::PositionInThreadgroup => thread.position[axis],
        Thread::ThreadgroupPosition => grid.group_position[axis],
        Thread::GridOrigin => b.u32(0),
        Thread::ThreadsPerGrid => grid.thread_count[axis],
        Thread::ThreadgroupsPerGrid => grid.group_count[axis],
        Thread::ThreadsPerThreadgroup => grid.actual_size[axis],
        Thread::DispatchedThreadsPerThreadgroup => grid.dispatched_size[axis],
        Thread::IndexInThreadgroup => thread.index,
    }
}

/// The grid, as one threadgroup sees it.
struct Grid {
    group_position: Axes,
    group_count: Axes,
    thread_count: Axes,
    /// The size of a whole threadgroup.
    dispatched_size: Axes,
    /// The size of this one, which is smaller at the edge of an exact grid.
    actual_size: Axes,
}

impl Grid {
    fn new(b: &mut Builder, launch: &Launch) -> Self {
        let dispatched_size = AXES.map(|axis| match launch.size[axis] {
            Some(size) => b.u32(size),
            None => b.emit(Op::SpecConstant { id: THREADGROUP_SIZE + axis as u32, default: 1 }, Type::I32, &[]),
        });
        let group_position = AXES.map(|axis| b.builtin(Builtin::WorkgroupId, axis as u8));
        if launch.exact_grid {
            return Self::exact(b, group_position, dispatched_size);
        }
        let group_count = AXES.map(|axis| b.builtin(Builtin::WorkgroupCount, axis as u8));
        let thread_count = AXES.map(|axis| b.mul(group_count[axis], dispatched_size[axis]));
        Self { group_position, group_count, thread_count, dispatched_size, actual_size: dispatched_size }
    }

    /// A grid whose size in threads is in the push constants.
    fn exact(b: &mut Builder, group_position: Axes, dispatched_size: Axes) -> Self {
        let push_constants = Memory::Object(b.add_object("", ObjectKind::Grid));
        let thread_count = AXES.map(|axis| {
            let index = b.u32(axis as u32);
            b.append(Op::LoadElement(push_constants), Type::I32, &[index])
        });
        let group_count = AXES.map(|axis| {
            let last_thread = b.sub(thread_count[axis], 1);
            let last_group = b.udiv(last_thread, dispatched_size[axis]);
            b.add(last_group, 1)
        });
        let actual_size = AXES.map(|axis| {
            let origin = b.mul(group_position[axis], dispatched_size[axis]);
            let end = b.umax(thread_count[axis], origin);
            let remaining = b.sub(end, origin);
            b.umin(remaining, dispatched_size[axis])
        });
        Self { group_position, group_count, thread_count, dispatched_size, actual_size }
    }
}

/// Where a thread of a flat workgroup gets its index from.
#[derive(Clone, Copy)]
enum Numbering {
    /// The invocation's own index.
    Native,
    /// Its SIMD-group and its lane, so that consecutive threads share a SIMD-group.
    ByLane { simd_width: u32 },
}

/// The SIMD-group that a thread is in.
#[derive(Clone, Copy)]
struct SimdGroup {
    index: Value,
    width: u32,
}

/// Which thread of its threadgroup an invocation is.
struct ThreadId {
    position: Axes,
    index: Value,
    /// False if it lies outside the grid, or is padding.
    exists: Value,
}

impl ThreadId {
    fn in_shaped_workgroup(b: &mut Builder, launch: &Launch, grid: &Grid) -> Self {
        let position = AXES.map(|axis| match launch.size[axis] {
            Some(1) => b.u32(0),
            _ => b.builtin(Builtin::LocalId, axis as u8),
        });
        let mut index = b.u32(0);
        let mut exists = b.bool(true);
        for axis in [Z, Y, X] {
            let scaled = b.mul(index, grid.actual_size[axis]);
            index = b.add(scaled, position[axis]);
            if launch.exact_grid {
                let fits = b.ult(position[axis], grid.actual_size[axis]);
                exists = b.and(exists, fits);
            }
        }
        Self { position, index, exists }
    }

    /// The workgroup is padded to a multiple of `granule` threads.
    fn in_flat_workgroup(b: &mut Builder, launch: &Launch, grid: &Grid, granule: u32, numbering: Numbering) -> Self {
        let mut simd_group = None;
        let index = match numbering {
            Numbering::Native => b.builtin(Builtin::LocalIndex, 0),
            Numbering::ByLane { simd_width } => {
                let group = b.append(Op::Simd(Simd::Group), Type::I32, &[]);
                simd_group = Some(SimdGroup { index: group, width: simd_width });
                let first_thread = b.mul(group, simd_width);
                let lane = b.lane();
                b.add(first_thread, lane)
            }
        };

        let is_full = !launch.exact_grid && launch.thread_count().unwrap_or(1).is_multiple_of(granule);
        let exists = if is_full {
            b.bool(true)
        } else if let Some(group) = simd_group
            && let Some(count) = launch.thread_count()
            && !launch.exact_grid
            && count.is_multiple_of(group.width)
        {
            // This shows the divergence analysis that whole SIMD-groups are padding.
            b.ult(group.index, count / group.width)
        } else {
            let plane = b.mul(grid.actual_size[X], grid.actual_size[Y]);
            let count = b.mul(plane, grid.actual_size[Z]);
            b.ult(index, count)
        };
        Self { position: position_of_index(b, launch, grid, index, simd_group), index, exists }
    }
}

/// The position of the thread with this `index` in its threadgroup.
fn position_of_index(b: &mut Builder, launch: &Launch, grid: &Grid, index: Value, group: Option<SimdGroup>) -> Axes {
    // A threadgroup that lies wholly outside an exact grid has a size of zero.
    let width = b.umax(grid.actual_size[X], 1);
    let height = b.umax(grid.actual_size[Y], 1);

    let row = if launch.size[Y] == Some(1) && launch.size[Z] == Some(1) {
        b.u32(0)
    } else if let Some(group) = group
        && let Some(width) = b.as_constant(width)
        && width.is_multiple_of(group.width.into())
    {
        // Dividing the SIMD-group's index shows the divergence analysis that all its lanes are in one row.
        b.udiv(group.index, width / u64::from(group.width))
    } else {
        b.udiv(index, width)
    };
    let z = if launch.size[Z] == Some(1) { b.u32(0) } else { b.udiv(row, height) };

    let row_start = b.mul(row, width);
    let x = b.sub(index, row_start);
    let plane_start = b.mul(z, height);
    let y = b.sub(row, plane_start);
    [x, y, z]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Binary;
    use crate::passes::remove_dead_code;
    use crate::passes::testing::{assert_ir, output};

    /// Runs the pass for a row of `threads`, and drops what the code does not use of the prologue.
    fn lower(b: &mut Builder, threads: u32) -> Workgroup {
        let launch = Launch { size: [Some(threads), Some(1), Some(1)], exact_grid: false };
        let needs = Needs::of(b, Stage::Kernel);
        let workgroup = run(b, &launch, Stage::Kernel, &Target::default(), &needs).unwrap();
        remove_dead_code::run(b);
        workgroup
    }

    #[test]
    fn a_position_in_the_grid_follows_from_the_workgroup_and_the_invocation() {
        let mut b = Builder::default();
        let position = b.append(Op::Thread(Thread::PositionInGrid, 0), Type::I32, &[]);
        output(&mut b, position);
        assert_ir(
            &b,
            "
            %0: I32 = Thread(PositionInGrid, 0)
            StoreElement(Object(ObjectId(0))) 0x0 %0
            ",
        );

        assert_eq!(lower(&mut b, 48), Workgroup::Shaped);
        assert_ir(
            &b,
            "
            %5: I32 = Input(PortId(0), 0)
            %12: I32 = Input(PortId(2), 0)
            %14: I32 = Binary(Mul) %5 0x30
            %15: I32 = Binary(Add) %14 %12
            StoreElement(Object(ObjectId(0))) 0x0 %15
            ",
        );
    }

    #[test]
    fn the_lanes_that_pad_the_last_simd_group_are_turned_off() {
        let mut b = Builder::default();
        let index = b.append(Op::Thread(Thread::IndexInThreadgroup, 0), Type::I32, &[]);
        let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[index]);
        output(&mut b, sum);
        assert_ir(
            &b,
            "
            %0: I32 = Thread(IndexInThreadgroup, 0)
            %1: I32 = Simd(Reduce(Add)) %0
            StoreElement(Object(ObjectId(0))) 0x0 %1
            ",
        );

        assert_eq!(lower(&mut b, 48), Workgroup::Flat { threads: 32, invocations: 32 });
        assert_ir(
            &b,
            "
            %13: I32 = Simd(Group)
            %15: I32 = Binary(Mul) %13 0x20
            %16: I32 = Simd(Lane)
            %17: I32 = Binary(Add) %15 %16
            %18: Bool = Compare(ULt) %17 0x30
            if %18 {
              %1: I32 = Simd(Reduce(Add)) %17
              StoreElement(Object(ObjectId(0))) 0x0 %1
            }
            ",
        );
    }
}
