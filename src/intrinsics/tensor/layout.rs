//! How the elements of a cooperative tensor are shared out.
//!
//! The matrix is cut into one *block* for each SIMD-group. A SIMD-group's lanes stand in 4 rows of 8, and that pattern
//! repeats across its block. So a thread holds every fourth row and every eighth column, and one step of a product
//! takes it a load for each of those, not one for each element. The layout does not depend on the type: code copies
//! between tensors of different types by the numbers of their elements.

use crate::error::{Cause, Result};
use crate::ir::{Builder, Op, Simd, Type, Value, Values};
use crate::limits;

/// The lanes in each row of the pattern.
pub const LANE_COLUMNS: u32 = 8;
/// Blocks are multiples of this where they can be, since cooperative matrices are at most so large.
const PREFERRED_MULTIPLE: u32 = 16;
const MAX_THREADS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub rows: u32,
    pub columns: u32,
}

impl Size {
    pub fn area(self) -> u64 {
        u64::from(self.rows) * u64::from(self.columns)
    }

    pub fn is_multiple_of(self, unit: Self) -> bool {
        self.rows.is_multiple_of(unit.rows) && self.columns.is_multiple_of(unit.columns)
    }

    /// How many of `unit` fit along each axis.
    pub fn divided_by(self, unit: Self) -> Self {
        Self { rows: self.rows / unit.rows, columns: self.columns / unit.columns }
    }
}

/// Two `I32`.
#[derive(Clone, Copy)]
pub struct Position {
    pub row: Value,
    pub column: Value,
}

impl Position {
    /// The position of item `index` among rows of `columns` items.
    fn of_index(b: &mut Builder, index: Value, columns: u32) -> Self {
        Self { row: b.udiv(index, columns), column: b.urem(index, columns) }
    }

    fn scaled(self, b: &mut Builder, scale: Size) -> Self {
        Self { row: b.mul(self.row, scale.rows), column: b.mul(self.column, scale.columns) }
    }

    fn plus(self, b: &mut Builder, other: Self) -> Self {
        Self { row: b.add(self.row, other.row), column: b.add(self.column, other.column) }
    }
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: Size,
    /// How the SIMD-groups stand.
    groups: Size,
    /// What one SIMD-group holds. The blocks together may reach past the matrix.
    pub block: Size,
    /// How the lanes stand.
    pub lanes: Size,
}

impl Layout {
    /// For a matrix that `threads` hold, in SIMD-groups of `simd_width`.
    pub fn new(size: Size, threads: u32, simd_width: u32) -> Result<Self> {
        let has_whole_groups = (1..=MAX_THREADS).contains(&threads) && threads.is_multiple_of(simd_width);
        if !has_whole_groups || simd_width < LANE_COLUMNS {
            return Err(Cause::unsupported(format!("a tensor operation on {threads} threads")));
        }
        let lanes = Size { rows: simd_width / LANE_COLUMNS, columns: LANE_COLUMNS };
        let groups = Size { rows: 1, columns: threads / simd_width };
        Self { size, groups, block: size, lanes }.in_multiples_of(lanes)
    }

    /// The same matrix and threads, in blocks that are multiples of `unit`. That is a multiple of the lanes' pattern.
    pub fn in_multiples_of(self, unit: Size) -> Result<Self> {
        let count = self.group_count();
        let candidates = (1..=count).filter(|&rows| count.is_multiple_of(rows)).map(|rows| {
            let groups = Size { rows, columns: count / rows };
            let block = Size {
                rows: self.size.rows.div_ceil(groups.rows).next_multiple_of(unit.rows),
                columns: self.size.columns.div_ceil(groups.columns).next_multiple_of(unit.columns),
            };
            Self { groups, block, ..self }
        });
        let best = candidates.min_by_key(Self::cost).unwrap_or(self);
        limits::TENSOR_ELEMENTS.check(best.block.divided_by(best.lanes).area())?;
        Ok(best)
    }

    /// Waste matters most, then the matrix units, and then the loads in a step.
    fn cost(&self) -> (u64, bool, u32) {
        let preferred = Size { rows: PREFERRED_MULTIPLE, columns: PREFERRED_MULTIPLE };
        let held = self.held();
        (self.block.area(), !self.block.is_multiple_of(preferred), held.rows + held.columns)
    }

    pub fn group_count(&self) -> u32 {
        self.groups.rows * self.groups.columns
    }

    /// The rows and the columns of which a thread holds elements. It numbers those row by row.
    pub fn held(&self) -> Size {
        self.block.divided_by(self.lanes)
    }

    /// The elements that each thread holds.
    pub fn capacity(&self) -> u32 {
        self.held().area() as u32
    }

    /// The number of the thread's SIMD-group among those of the operation.
    pub fn group(&self, b: &mut Builder) -> Value {
        let group = b.append(Op::Simd(Simd::Group), Type::I32, &[]);
        b.urem(group, self.group_count())
    }

    /// Where the block of the thread's SIMD-group starts.
    pub fn block_start(&self, b: &mut Builder) -> Position {
        let group = self.group(b);
        Position::of_index(b, group, self.groups.columns).scaled(b, self.block)
    }

    /// The thread's place in the lanes' pattern.
    pub fn lane(&self, b: &mut Builder) -> Position {
        let lane = b.lane();
        Position::of_index(b, lane, self.lanes.columns)
    }

    /// The position of the thread's element `index`.
    pub fn position(&self, b: &mut Builder, index: Value) -> Position {
        let first = self.first(b);
        Position::of_index(b, index, self.held().columns).scaled(b, self.lanes).plus(b, first)
    }

    fn first(&self, b: &mut Builder) -> Position {
        let lane = self.lane(b);
        self.block_start(b).plus(b, lane)
    }

    /// The rows of which the thread holds elements.
    pub fn rows(&self, b: &mut Builder) -> Values {
        let first = self.first(b).row;
        (0..self.held().rows).map(|step| b.add(first, step * self.lanes.rows)).collect()
    }

    /// The columns of which the thread holds elements.
    pub fn columns(&self, b: &mut Builder) -> Values {
        let first = self.first(b).column;
        (0..self.held().columns).map(|step| b.add(first, step * self.lanes.columns)).collect()
    }

    /// Whether a `position` in some block is in the matrix.
    pub fn contains(&self, b: &mut Builder, position: Position) -> Value {
        if self.block.area() * u64::from(self.group_count()) == self.size.area() {
            return b.bool(true);
        }
        let has_row = b.ult(position.row, self.size.rows);
        let has_column = b.ult(position.column, self.size.columns);
        b.and(has_row, has_column)
    }
}
