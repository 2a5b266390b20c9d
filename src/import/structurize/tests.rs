//! Small graphs, and the trees that they become.

use super::{Block, Exit, structurize};
use crate::error::{Cause, Result};
use crate::ir::{Builder, ObjectKind, Type};
use crate::limits;

/// Structurizes the graph in which block `n` has the edges `successors[n]`, and prints the result. Block `n` stores
/// `0xb0 + n`, and if it has two edges it then loads its condition.
fn structurized<Edges: AsRef<[usize]>>(successors: &[Edges]) -> Result<String> {
    let mut b = Builder::default();
    let memory = b.allocate(ObjectKind::Private { size: 4 });
    let mut blocks = Vec::new();
    for (label, targets) in (0xB0..).zip(successors) {
        let (code, exit) = b.nested(|b| {
            let label = b.u32(label);
            b.store(memory, label);
            match *targets.as_ref() {
                [] => Exit::Return,
                [target] => Exit::Jump(target),
                [if_true, if_false] => {
                    Exit::Branch { condition: b.load(Type::Bool, memory), targets: [if_true, if_false] }
                }
                _ => panic!("a block has at most two edges"),
            }
        });
        blocks.push(Block { code, exit });
    }
    structurize(&mut b, blocks)?;
    Ok(b.to_string())
}

#[track_caller]
fn check(successors: &[&[usize]], expected: &str) {
    let printed = structurized(successors).unwrap();
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
    assert_eq!(lines(&printed), lines(expected), "the tree is\n{printed}");
}

#[test]
fn a_diamond_needs_no_flag() {
    check(
        &[&[1, 2], &[3], &[3], &[]],
        "
        Store { align: 4 } @0 0xb0
        %3: Bool = Load { align: 1 } @0
        if %3 {
          Store { align: 4 } @0 0xb1
        } else {
          Store { align: 4 } @0 0xb2
        }
        Store { align: 4 } @0 0xb3
        ",
    );
}

#[test]
fn a_block_that_nothing_reaches_is_dropped() {
    check(
        &[&[2], &[2], &[]],
        "
        Store { align: 4 } @0 0xb0
        Store { align: 4 } @0 0xb2
        ",
    );
}

/// The example in the module's header.
#[test]
fn a_join_that_some_lanes_pass_by_gets_a_guard() {
    check(
        &[&[1, 2], &[2, 3], &[3], &[3, 4], &[]],
        "
        Set(Variable(0)) 0x0
        Store { align: 4 } @0 0xb0
        %3: Bool = Load { align: 1 } @0
        %17: Bool = Binary(Xor) %3 0x1
        Set(Variable(0)) %17
        if %3 {
          Store { align: 4 } @0 0xb1
          %6: Bool = Load { align: 1 } @0
          Set(Variable(0)) %6
        }
        %20: Bool = Get(Variable(0))
        if %20 {
          Store { align: 4 } @0 0xb2
        }
        do {
          Set(Variable(1)) 0x0
          Store { align: 4 } @0 0xb3
          %11: Bool = Load { align: 1 } @0
          Set(Variable(1)) %11
          %23: Bool = Get(Variable(1))
        } while %23
        Store { align: 4 } @0 0xb4
        ",
    );
}

#[test]
fn an_early_return_guards_what_follows() {
    check(
        &[&[1, 3], &[2, 3], &[], &[]],
        "
        Set(Variable(0)) 0x0
        Store { align: 4 } @0 0xb0
        %3: Bool = Load { align: 1 } @0
        %14: Bool = Binary(Xor) %3 0x1
        Set(Variable(0)) %14
        if %3 {
          Store { align: 4 } @0 0xb1
          %6: Bool = Load { align: 1 } @0
          %16: Bool = Binary(Xor) %6 0x1
          Set(Variable(0)) %16
          if %6 {
            Store { align: 4 } @0 0xb2
          }
        }
        %18: Bool = Get(Variable(0))
        if %18 {
          Store { align: 4 } @0 0xb3
        }
        ",
    );
}

#[test]
fn both_exits_of_a_loop_leave_at_its_end() {
    check(
        &[&[1], &[2, 3], &[1, 4], &[], &[]],
        "
        Store { align: 4 } @0 0xb0
        Set(Variable(0)) 0x0
        Set(Variable(1)) 0x0
        do {
          Set(Variable(2)) 0x0
          Store { align: 4 } @0 0xb1
          %5: Bool = Load { align: 1 } @0
          %18: Bool = Binary(Xor) %5 0x1
          Set(Variable(1)) %18
          if %5 {
            Store { align: 4 } @0 0xb2
            %8: Bool = Load { align: 1 } @0
            Set(Variable(2)) %8
            %21: Bool = Binary(Xor) %8 0x1
            Set(Variable(0)) %21
          }
          %23: Bool = Get(Variable(2))
        } while %23
        %24: Bool = Get(Variable(0))
        if %24 {
          Store { align: 4 } @0 0xb4
        }
        %25: Bool = Get(Variable(1))
        if %25 {
          Store { align: 4 } @0 0xb3
        }
        ",
    );
}

#[test]
fn an_irreducible_loop_selects_its_header() {
    check(
        &[&[1, 2], &[2], &[1, 3], &[]],
        "
        Store { align: 4 } @0 0xb0
        %3: Bool = Load { align: 1 } @0
        %14: I32 = Select %3 0x1 0x2
        Set(Variable(0)) %14
        do {
          Set(Variable(1)) 0x0
          %17: I32 = Get(Variable(0))
          %18: Bool = Compare(Eq) %17 0x2
          if %18 {
            Store { align: 4 } @0 0xb2
            %8: Bool = Load { align: 1 } @0
            Set(Variable(1)) %8
            Set(Variable(0)) 0x1
          }
          %21: Bool = Compare(Eq) %17 0x1
          if %21 {
            Store { align: 4 } @0 0xb1
            Set(Variable(1)) 0x1
            Set(Variable(0)) 0x2
          }
          %25: Bool = Get(Variable(1))
        } while %25
        Store { align: 4 } @0 0xb3
        ",
    );
}

/// `depth` loops within one another: first their headers, then their latches, innermost first, then the return.
fn nested_loops(depth: usize) -> Vec<Vec<usize>> {
    let headers = (0..depth).map(|header| vec![header + 1]);
    let latches = (0..depth).map(|latch| vec![depth - 1 - latch, depth + latch + 1]);
    headers.chain(latches).chain([vec![]]).collect()
}

#[test]
fn loops_nest_up_to_the_limit() {
    let limit = limits::LOOP_NESTING;
    let depth = limit.most as usize;
    assert_eq!(structurized(&nested_loops(depth)).unwrap().matches("do {").count(), depth);
    assert_eq!(structurized(&nested_loops(depth + 1)), Err(Cause::Limit { what: limit.what, limit: limit.most }));
}
