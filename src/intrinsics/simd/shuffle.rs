//! Shuffles and broadcasts: each lane gets the operand of another.
//!
//! The operands are the data and an amount, which is a lane, a mask or a distance. The forms that fill have the
//! filling between those two, and may end with the length of the runs of lanes that they work in.

use super::group::{Group, move_as_words};
use crate::error::Result;
use crate::intrinsics::Call;
use crate::ir::{Builder, Relation, Scalar, Value, Values};
use std::iter::zip;

// The positions of the operands.
const DATA: usize = 0;
const AMOUNT: usize = 1;
const FILLING: usize = 1;
const AMOUNT_AFTER_FILLING: usize = 2;
const MODULO: usize = 3;

/// The way that data moves, toward lower or higher lanes.
#[derive(Clone, Copy)]
pub enum Direction {
    Down,
    Up,
}

#[derive(Clone, Copy)]
pub enum Kind {
    FromLane,
    FromFirstActive,
    Xor,
    /// What leaves at one end comes in at the other.
    Rotate(Direction),
    /// A lane that has no source keeps its own data.
    Shift(Direction),
    /// A lane that has no source gets the filling of the lane that it would wrap around to.
    ShiftAndFill(Direction),
}

pub fn find(function: &str) -> Option<Kind> {
    Some(match function {
        "shuffle" | "broadcast" => Kind::FromLane,
        "broadcast_first" => Kind::FromFirstActive,
        "shuffle_xor" => Kind::Xor,
        "shuffle_rotate_down" => Kind::Rotate(Direction::Down),
        "shuffle_rotate_up" => Kind::Rotate(Direction::Up),
        "shuffle_down" => Kind::Shift(Direction::Down),
        "shuffle_up" => Kind::Shift(Direction::Up),
        "shuffle_and_fill_down" => Kind::ShiftAndFill(Direction::Down),
        "shuffle_and_fill_up" => Kind::ShiftAndFill(Direction::Up),
        _ => return None,
    })
}

pub fn expand(b: &mut Builder, call: &Call, group: Group, kind: Kind) -> Result<Values> {
    let fills = matches!(kind, Kind::ShiftAndFill(_));
    let data = call.argument(DATA)?;
    let filling = if fills { call.argument(FILLING)? } else { data };
    call.require(data.scalar != Scalar::Pointer)?;
    call.require(filling.scalar == data.scalar && filling.values.len() == data.values.len())?;
    let amount = match kind {
        Kind::FromFirstActive => group.first_active_lane(b),
        Kind::ShiftAndFill(_) => call.word(b, AMOUNT_AFTER_FILLING)?,
        Kind::FromLane | Kind::Xor | Kind::Rotate(_) | Kind::Shift(_) => call.word(b, AMOUNT)?,
    };
    let modulo = if fills && call.args.len() > MODULO { call.word(b, MODULO)? } else { b.u32(group.size) };

    let shuffle = Shuffle::new(b, group, data.scalar, amount, modulo);
    Ok(zip(&data.values, &filling.values).map(|(&x, &fill)| shuffle.apply(b, kind, x, fill)).collect())
}

/// What all elements of one call share.
struct Shuffle {
    group: Group,
    scalar: Scalar,
    amount: Value,
    modulo: Value,
    /// Reading this far above, wrapped around, is reading `amount` below.
    complement: Value,
    /// Whether the run has a lane `amount` above this one.
    has_lane_above: Value,
    has_lane_below: Value,
}

impl Shuffle {
    fn new(b: &mut Builder, group: Group, scalar: Scalar, amount: Value, modulo: Value) -> Self {
        let lane_in_group = group.lane(b);
        let within_run = b.sub(modulo, 1);
        let lane = b.and(lane_in_group, within_run);
        let above = b.add(lane, amount);
        let complement = b.sub(modulo, amount);
        let has_lane_above = b.ult(above, modulo);
        let has_lane_below = b.ule(amount, lane);
        Self { group, scalar, amount, modulo, complement, has_lane_above, has_lane_below }
    }

    fn apply(&self, b: &mut Builder, kind: Kind, x: Value, fill: Value) -> Value {
        match kind {
            Kind::FromLane | Kind::FromFirstActive => self.read_lane(b, x, self.amount),
            Kind::Xor => self.read_relative(b, x, Relation::Xor),
            Kind::Rotate(direction) => self.rotate(b, x, direction),
            Kind::Shift(Direction::Down) => {
                let moved = self.read_relative(b, x, Relation::Down);
                b.select(self.has_lane_above, moved, x)
            }
            Kind::Shift(Direction::Up) => {
                let moved = self.read_relative(b, x, Relation::Up);
                b.select(self.has_lane_below, moved, x)
            }
            Kind::ShiftAndFill(direction) => {
                // The distance is the same in all lanes, so each knows whether its reader wants data or filling.
                let reader_wants_data = match direction {
                    Direction::Down => self.has_lane_below,
                    Direction::Up => self.has_lane_above,
                };
                let offered = b.select(reader_wants_data, x, fill);
                self.rotate(b, offered, direction)
            }
        }
    }

    fn read_lane(&self, b: &mut Builder, x: Value, source: Value) -> Value {
        move_as_words(b, x, self.scalar, |b, word| self.group.read_lane(b, word, source))
    }

    fn read_relative(&self, b: &mut Builder, x: Value, relation: Relation) -> Value {
        move_as_words(b, x, self.scalar, |b, word| self.group.read_relative(b, word, relation, self.amount))
    }

    fn rotate(&self, b: &mut Builder, x: Value, direction: Direction) -> Value {
        let distance = match direction {
            Direction::Down => self.amount,
            Direction::Up => self.complement,
        };
        move_as_words(b, x, self.scalar, |b, word| self.group.read_rotated(b, word, distance, self.modulo))
    }
}
