//! Runs a threadgroup that is larger than the device's workgroups, by giving each invocation several threads.
//!
//! The threadgroup is cut into *slices* of whole SIMD-groups, and the workgroup runs one slice after another. Threads
//! of different SIMD-groups meet only at threadgroup barriers, so only there does the order matter:
//!
//! - Code with no such barrier goes in a loop over the slices.
//! - Other code is copied for each slice, with its variables and private memory. The barriers, and the branches and
//!   loops around them, stay single.
//!
//! ```text
//! A                    A for slice 0;  A for slice 1
//! Barrier       =>     Barrier
//! B                    B for slice 0;  B for slice 1
//! ```
//!
//! All threads must reach every barrier beforehand, and every definition must dominate its uses. SIMD operations are
//! still Metal's afterwards, so lanes may then be native or emulated.

use super::analysis::has_threadgroup_barrier;
use super::slots::Copies;
use super::workgroup::Slices;
use crate::error::Result;
use crate::ir::{Builder, Builtin, Code, IoBinding, Op, Simd, Stmt, Type, Variable};
use crate::{Target, limits};

pub fn run(b: &mut Builder, slices: Slices, target: &Target) -> Result<()> {
    let first_thread = b.variable(Type::I32);
    number_threads_from(b, first_thread, target.simd_width)?;

    let code = b.swap_code(Code::new());
    if !code.iter().any(|stmt| has_threadgroup_barrier(b, stmt)) {
        loop_over_slices(b, code, slices, first_thread);
        return Ok(());
    }

    // The tables of copies are as large as the result.
    limits::INSTRUCTIONS.check(b.insts.len().saturating_mul(slices.count as usize))?;
    let mut copies = Copies::new(b, slices.count as usize, |_| true);
    for slice in 0..slices.count {
        let variable = copies.variable(b, first_thread, slice as usize);
        let first = b.u32(slice * slices.threads);
        b.set(variable, first);
    }
    append_interleaved(b, &mut copies, &code);
    Ok(())
}

/// Offsets the two numbers that `lower_threads` computes a thread's position from.
fn number_threads_from(b: &mut Builder, first_thread: Variable, simd_width: u32) -> Result<()> {
    b.rewrite(|b, value| {
        let op = b[value].op;
        let threads_per_number = match op {
            Op::Simd(Simd::Group) => simd_width,
            Op::Input(port, _) if b[port].binding == IoBinding::Builtin(Builtin::LocalIndex) => 1,
            _ => return Ok(None),
        };
        let within_slice = b.append(op, Type::I32, &[]);
        let first = b.get(first_thread);
        let offset = b.udiv(first, threads_per_number);
        Ok(Some(b.add(within_slice, offset)))
    })
}

fn loop_over_slices(b: &mut Builder, code: Code, slices: Slices, first_thread: Variable) {
    let zero = b.u32(0);
    b.set(first_thread, zero);
    b.repeat(|b| {
        b.extend(code);
        let first = b.get(first_thread);
        let next = b.add(first, slices.threads);
        b.set(first_thread, next);
        b.ult(next, slices.total_threads())
    });
}

/// Appends `code`, which all threads reach, such that every slice arrives at a barrier before any goes on.
fn append_interleaved(b: &mut Builder, copies: &mut Copies, mut code: &[Stmt]) {
    loop {
        let end = code.iter().position(|stmt| has_threadgroup_barrier(b, stmt)).unwrap_or(code.len());
        for slice in 0..copies.slot_count() {
            copies.append_code(b, &code[..end], slice);
        }
        let Some(stmt) = code.get(end) else { return };
        append_shared(b, copies, stmt);
        code = &code[end + 1..];
    }
}

/// `stmt` is a barrier, or holds one. All threads agree on its condition, so the first slice's will do.
fn append_shared(b: &mut Builder, copies: &mut Copies, stmt: &Stmt) {
    match stmt {
        &Stmt::Inst(barrier) => b.code.push(Stmt::Inst(barrier)),
        Stmt::If(branch) => {
            let (then, ()) = b.nested(|b| append_interleaved(b, copies, &branch.then));
            let (otherwise, ()) = b.nested(|b| append_interleaved(b, copies, &branch.otherwise));
            b.push_if(copies.value(branch.condition, 0), then, otherwise);
        }
        Stmt::Loop(repeated) => b.repeat(|b| {
            append_interleaved(b, copies, &repeated.body);
            copies.value(repeated.repeat, 0)
        }),
    }
}
