//! Proves of a kernel that its lanes need not run in lockstep, although they share threadgroup memory.
//!
//! Such a kernel can run with the subgroups that the device likes best, and with no emulation. The proof is that between
//! two threadgroup barriers, no lane writes what another lane of its SIMD-group reads or writes. It rests on the low
//! bits of each index, as a function of the lane: `4 * lane + 1` and `4 * lane + 2` never meet, and `lane + 128 * i`
//! meets itself only within one lane.

use super::Convergence;
use crate::ir::{BarrierScope, Binary, Body, Cast, Inst, ObjectId, Op, Simd, Stmt, Thread, Value, for_each_inst};
use crate::passes::Launch;

/// Variables that have not settled after this many sweeps end the attempt.
const MAX_SWEEPS: usize = 6;
/// So do more kinds of access between two barriers.
const MAX_PENDING: usize = 64;

/// How threads are numbered.
#[derive(Clone, Copy)]
struct Lanes {
    simd_width: u32,
    /// Whether a thread's position along x ends in the number of its lane.
    follow_x: bool,
}

/// Pointers must be resolved, and threads not yet lowered.
pub fn needs_lockstep(body: &Body, launch: &Launch, simd_width: u32) -> bool {
    if body.any_op(&body.code, &|op| Convergence::of(op) == Convergence::SimdGroup) {
        return true;
    }
    let follow_x = match launch.size {
        [_, Some(1), Some(1)] => true,
        // At the edge of an exact grid, rows are shorter.
        [Some(row), ..] => row % simd_width == 0 && !launch.exact_grid,
        _ => false,
    };
    let lanes = Lanes { simd_width, follow_x };
    let Some(residues) = find_residues(body, lanes) else { return true };
    Checker { body, residues, lanes }.check(&body.code, &mut Vec::new()).is_err()
}

/// An integer whose low `bits` are those of `stride * lane + offset`. Neither has other bits.
#[derive(Clone, Copy, Default, PartialEq)]
struct Residue {
    stride: u32,
    offset: u32,
    bits: u32,
}

impl Residue {
    fn new(stride: u32, offset: u32, bits: u32) -> Self {
        let bits = bits.min(u32::BITS);
        let mask = u32::MAX.checked_shr(u32::BITS - bits).unwrap_or(0);
        Self { stride: stride & mask, offset: offset & mask, bits }
    }

    fn limited(self, bits: u32) -> Self {
        Self::new(self.stride, self.offset, self.bits.min(bits))
    }

    /// What holds of both.
    fn join(self, other: Self) -> Self {
        let differences = self.stride ^ other.stride | self.offset ^ other.offset;
        self.limited(other.bits.min(differences.trailing_zeros()))
    }

    fn add(self, other: Self) -> Self {
        let stride = self.stride.wrapping_add(other.stride);
        Self::new(stride, self.offset.wrapping_add(other.offset), self.bits.min(other.bits))
    }

    fn scale(self, factor: u32) -> Self {
        let stride = self.stride.wrapping_mul(factor);
        Self::new(stride, self.offset.wrapping_mul(factor), self.bits + factor.trailing_zeros())
    }

    /// The low bits that are the same in all lanes.
    fn fixed_bits(self) -> u32 {
        self.bits.min(self.stride.trailing_zeros())
    }

    /// Whether two different lanes may compute the same integer, one as `self` and one as `other`.
    fn may_meet(self, other: Self, simd_width: u32) -> bool {
        let fixed_bits = self.fixed_bits().min(other.fixed_bits());
        let agreeing_bits = (self.offset ^ other.offset).trailing_zeros();
        if agreeing_bits < fixed_bits {
            return false;
        }
        let lane_bits = self.stride.trailing_zeros() + simd_width.ilog2();
        self.join(other).bits < lane_bits
    }
}

/// The residue of each value, or `None` if the variables do not settle.
fn find_residues(body: &Body, lanes: Lanes) -> Option<Vec<Residue>> {
    let of_constant = |inst: &Inst| {
        if let Op::Const(bits) = inst.op { Residue::new(0, bits as u32, inst.ty.bits()) } else { Residue::default() }
    };
    let mut values: Vec<Residue> = body.insts.iter().map(of_constant).collect();
    let mut variables: Vec<Option<Residue>> = vec![None; body.variables.len()];
    for _ in 0..MAX_SWEEPS {
        let mut is_settled = true;
        for_each_inst(&body.code, &mut |value| {
            let inst = &body[value];
            if let Op::Get(variable) = inst.op {
                values[value.index()] = variables[variable.index()].unwrap_or_default();
            } else if let Op::Set(variable) = inst.op {
                let written = values[inst.args[0].index()];
                let known = &mut variables[variable.index()];
                let joined = written.join(known.unwrap_or(written));
                is_settled &= known.replace(joined) == Some(joined);
            } else if inst.ty.is_int() {
                values[value.index()] =
                    residue_of(body, inst, &values, lanes).unwrap_or_default().limited(inst.ty.bits());
            }
        });
        if is_settled {
            return Some(values);
        }
    }
    None
}

fn residue_of(body: &Body, inst: &Inst, values: &[Residue], lanes: Lanes) -> Option<Residue> {
    let operand = |position: usize| values[inst.args[position].index()];
    let constant = || body.as_constant(inst.args[1]);
    let shift = || constant().filter(|&count| count < inst.ty.bits().min(u32::BITS).into()).map(|count| count as u32);
    let lane = Residue::new(1, 0, lanes.simd_width.ilog2());
    Some(match inst.op {
        Op::Simd(Simd::Lane) | Op::Thread(Thread::IndexInThreadgroup, _) => lane,
        Op::Thread(Thread::PositionInThreadgroup, 0) if lanes.follow_x => lane,
        Op::Binary(Binary::Add) => operand(0).add(operand(1)),
        Op::Binary(Binary::Mul) => operand(0).scale(constant()? as u32),
        Op::Binary(Binary::Shl) => operand(0).scale(1 << shift()?),
        Op::Binary(Binary::Or) => {
            let x = operand(0);
            let added = u32::try_from(constant()?).ok()?;
            let is_sum = u32::BITS - added.leading_zeros() <= x.fixed_bits();
            is_sum.then_some(Residue { offset: x.offset | added, ..x })?
        }
        Op::Binary(Binary::LShr | Binary::AShr) => {
            let x = operand(0);
            let count = shift().filter(|&count| count <= x.fixed_bits())?;
            Residue::new(x.stride >> count, x.offset >> count, x.bits - count)
        }
        Op::Cast(Cast::Unsigned | Cast::Signed) => operand(0),
        Op::Select => operand(1).join(operand(2)),
        // Not knowing is always right.
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq)]
struct Access {
    object: ObjectId,
    index: Residue,
    writes: bool,
}

/// Two lanes may meet, or the attempt was given up.
struct Unproved;

struct Checker<'a> {
    body: &'a Body,
    residues: Vec<Residue>,
    lanes: Lanes,
}

impl Checker<'_> {
    /// `pending` holds the accesses since the last barrier.
    fn check(&self, code: &[Stmt], pending: &mut Vec<Access>) -> Result<(), Unproved> {
        for stmt in code {
            match stmt {
                _ if self.is_barrier(stmt) => pending.clear(),
                &Stmt::Inst(value) => {
                    let Some(access) = self.access(value) else { continue };
                    if pending.iter().any(|&earlier| self.conflict(earlier, access)) {
                        return Err(Unproved);
                    }
                    remember(pending, [access])?;
                }
                // Lanes may run one side after the other, or skip a barrier in either.
                Stmt::If(branch) => {
                    for side in [&branch.then, &branch.otherwise] {
                        let mut inner = pending.clone();
                        self.check(side, &mut inner)?;
                        remember(pending, inner)?;
                    }
                }
                Stmt::Loop(repeated) => {
                    let last_barrier = repeated.body.iter().rposition(|stmt| self.is_barrier(stmt));
                    let mut carried = Vec::new();
                    for_each_inst(&repeated.body[last_barrier.unwrap_or(0)..], &mut |value| {
                        carried.extend(self.access(value));
                    });
                    remember(pending, carried)?;
                    self.check(&repeated.body, pending)?;
                }
            }
        }
        Ok(())
    }

    fn is_barrier(&self, stmt: &Stmt) -> bool {
        matches!(stmt, &Stmt::Inst(value) if matches!(self.body[value].op, Op::Barrier(BarrierScope::Threadgroup, _)))
    }

    fn access(&self, value: Value) -> Option<Access> {
        let inst = &self.body[value];
        let object = inst.op.object().filter(|&object| self.body[object].kind.is_threadgroup())?;
        Some(Access { object, index: self.residues[inst.args[0].index()], writes: inst.op.has_effect() })
    }

    fn conflict(&self, x: Access, y: Access) -> bool {
        x.object == y.object && (x.writes || y.writes) && x.index.may_meet(y.index, self.lanes.simd_width)
    }
}

fn remember(pending: &mut Vec<Access>, accesses: impl IntoIterator<Item = Access>) -> Result<(), Unproved> {
    for access in accesses {
        if !pending.contains(&access) {
            pending.push(access);
        }
        if pending.len() > MAX_PENDING {
            return Err(Unproved);
        }
    }
    Ok(())
}
