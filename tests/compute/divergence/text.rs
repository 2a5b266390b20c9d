//! A program as LLVM text. Each thread's variables start as its four words of `%start`, and end in those of `%data`.

use super::interpreter::STIR;
use super::operations::{Kind, Operation};
use super::program::{Condition, Exit, Number, Place, SHARED_WORDS, Statement, VARIABLES};
use crate::kernel::kernel_sharing;
use airlift_test_support::Air;
use std::collections::BTreeSet;

/// The most SIMD-groups in a threadgroup.
pub const MAX_GROUPS: u32 = 3;

pub fn kernel_of(program: &[Statement], width: u32) -> Air {
    let mut writer = Writer { width, ..Writer::default() };
    for variable in 0..VARIABLES {
        writer.line(format!(
            "%variable{variable} = alloca i32
             %home{variable} = getelementptr [{VARIABLES} x i32], ptr addrspace(1) %data, i32 %id, i32 {variable}
             %origin{variable} = getelementptr [{VARIABLES} x i32], ptr addrspace(1) %start, i32 %id, i32 {variable}
             %first{variable} = load i32, ptr addrspace(1) %origin{variable}
             store i32 %first{variable}, ptr %variable{variable}"
        ));
    }
    // Only a program that shares memory ends by reading it.
    if matches!(program.last(), Some(Statement::Get(..))) {
        for offset in 0..SHARED_WORDS {
            let index = writer.index(Place { stride: SHARED_WORDS, offset: Number::Constant(offset) }, None);
            writer.line(format!("call void @put(i32 {index}, i32 0)"));
        }
    }
    writer.block(program, None);
    writer.line("br label %end\nend:".into());
    for variable in 0..VARIABLES {
        let last = writer.load(variable);
        writer.line(format!("store i32 {last}, ptr addrspace(1) %home{variable}"));
    }
    let air = kernel_sharing(MAX_GROUPS * width * SHARED_WORDS).buffer(1, "start");
    let air = air.builtin("simdgroup_index_in_threadgroup", "uint", "simdgroup");
    let air = air.builtin("thread_index_in_simdgroup", "uint", "lane").body(&writer.lines.join("\n"));
    writer.declarations.iter().fold(air.body("ret void"), |air, declaration| air.globals(declaration))
}

#[derive(Default)]
struct Writer {
    width: u32,
    lines: Vec<String>,
    declarations: BTreeSet<String>,
}

impl Writer {
    fn line(&mut self, line: String) {
        self.lines.push(line);
    }

    fn value(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn load(&mut self, variable: usize) -> String {
        self.value(format!("load i32, ptr %variable{variable}"))
    }

    /// The number's bits that are in `mask`. `around` names the innermost loop.
    fn number(&mut self, number: Number, mask: u32, around: Option<usize>) -> String {
        let whole = match number {
            Number::Constant(value) => value.to_string(),
            Number::Group(more) => self.value(format!("add i32 %group, {more}")),
            Number::Round => around.map_or("0".into(), |name| format!("%round{name}")),
            Number::Lane => "%lane".into(),
            Number::Variable(variable) => {
                let value = self.load(variable);
                self.value(format!("lshr i32 {value}, 27"))
            }
        };
        self.value(format!("and i32 {whole}, {mask}"))
    }

    fn condition(&mut self, Condition(number, bits): Condition, around: Option<usize>) -> String {
        let bits = self.number(number, bits, around);
        self.value(format!("icmp eq i32 {bits}, 0"))
    }

    fn index(&mut self, place: Place, around: Option<usize>) -> String {
        let area = self.value(format!("mul i32 %simdgroup, {}", self.width * SHARED_WORDS));
        let scaled = self.value(format!("mul i32 %lane, {}", place.stride));
        let own = self.value(format!("add i32 {area}, {scaled}"));
        let offset = self.number(place.offset, SHARED_WORDS - 1, around);
        self.value(format!("add i32 {own}, {offset}"))
    }

    fn stir(&mut self, variable: usize, value: &str) {
        let old = self.load(variable);
        let high = self.value(format!("lshr i32 {old}, 15"));
        let folded = self.value(format!("xor i32 {old}, {high}"));
        let sum = self.value(format!("add i32 {folded}, {value}"));
        let new = self.value(format!("mul i32 {sum}, {STIR}"));
        self.line(format!("store i32 {new}, ptr %variable{variable}"));
    }

    fn call(&mut self, result: &str, name: &str, arguments: &[(&str, &str)]) -> String {
        let types: Vec<_> = arguments.iter().map(|(ty, _)| *ty).collect();
        self.declarations.insert(format!("declare {result} @air.{name}({})", types.join(", ")));
        let arguments: Vec<_> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        let value = self.value(format!("call {result} @air.{name}({})", arguments.join(", ")));
        match result {
            "i32" => value,
            "i64" => self.value(format!("trunc i64 {value} to i32")),
            _ => self.value(format!("zext {result} {value} to i32")),
        }
    }

    fn simd(&mut self, Operation { kind, is_quad }: Operation, operands: [usize; 2], amount: &str) -> String {
        let (family, mask) = if is_quad { ("quad", "i16") } else { ("simd", "i64") };
        let [x, filling] = operands.map(|variable| self.load(variable));
        let (bit, amount) =
            (self.value(format!("trunc i32 {x} to i1")), self.value(format!("trunc i32 {amount} to i16")));
        let (x, filling, bit, amount) = (("i32", &*x), ("i32", &*filling), ("i1", &*bit), ("i16", &*amount));
        let (result, name, arguments) = match kind {
            Kind::Reduce(name) => ("i32", format!("{name}.i32"), vec![x]),
            Kind::Inclusive(name) => ("i32", format!("prefix_inclusive_{name}.i32"), vec![x]),
            Kind::Exclusive(name) => ("i32", format!("prefix_exclusive_{name}.i32"), vec![x]),
            Kind::Shuffle(name) => ("i32", format!("{name}.u.i32"), vec![x, amount]),
            Kind::Fill(way) => ("i32", format!("shuffle_and_fill_{way}.u.i32"), vec![x, filling, amount]),
            Kind::BroadcastFirst => ("i32", "broadcast_first.u.i32".into(), vec![x]),
            Kind::Vote(name) => ("i1", name.into(), vec![bit]),
            Kind::Ballot => (mask, format!("ballot.{mask}"), vec![bit]),
            Kind::ActiveMask => (mask, format!("active_threads_mask.{mask}"), vec![]),
            Kind::IsFirst => ("i1", "is_first".into(), vec![]),
        };
        self.call(result, &format!("{family}_{name}"), &arguments)
    }

    fn block(&mut self, block: &[Statement], around: Option<usize>) {
        block.iter().for_each(|statement| self.statement(statement, around));
    }

    fn statement(&mut self, statement: &Statement, around: Option<usize>) {
        let n = self.lines.len();
        match *statement {
            Statement::Mix(to, number) => {
                let number = self.number(number, !0, around);
                self.stir(to, &number);
            }
            Statement::Simd { operation, to, replaces, operands, amount } => {
                let amount = self.number(amount, if operation.is_quad { 3 } else { self.width - 1 }, around);
                let result = self.simd(operation, operands, &amount);
                if replaces {
                    self.line(format!("store i32 {result}, ptr %variable{to}"));
                } else {
                    self.stir(to, &result);
                }
            }
            Statement::Put(from, place) => {
                let index = self.index(place, around);
                let value = self.load(from);
                self.line(format!("call void @put(i32 {index}, i32 {value})"));
            }
            Statement::Get(to, place) => {
                let index = self.index(place, around);
                let word = self.value(format!("call i32 @get(i32 {index})"));
                self.stir(to, &word);
            }
            Statement::If(condition, ref then, ref otherwise) => {
                let condition = self.condition(condition, around);
                self.line(format!("br i1 {condition}, label %then{n}, label %else{n}\nthen{n}:"));
                self.block(then, around);
                self.line(format!("br label %join{n}\nelse{n}:"));
                self.block(otherwise, around);
                self.line(format!("br label %join{n}\njoin{n}:"));
            }
            Statement::Loop(number, ref body) => {
                let last = self.number(number, 3, around);
                self.line(format!(
                    "br label %before{n}
                     before{n}:
                     br label %loop{n}
                     loop{n}:
                     %round{n} = phi i32 [ 0, %before{n} ], [ %next{n}, %latch{n} ]"
                ));
                self.block(body, Some(n));
                self.line(format!(
                    "br label %latch{n}
                     latch{n}:
                     %next{n} = add i32 %round{n}, 1
                     %again{n} = icmp ult i32 %round{n}, {last}
                     br i1 %again{n}, label %loop{n}, label %after{n}
                     after{n}:"
                ));
            }
            Statement::Leave(condition, exit) => {
                let target = match exit {
                    Exit::Return => "end".into(),
                    Exit::Break => format!("after{}", around.unwrap()),
                    Exit::Continue => format!("latch{}", around.unwrap()),
                };
                let condition = self.condition(condition, around);
                self.line(format!("br i1 {condition}, label %{target}, label %stay{n}\nstay{n}:"));
            }
        }
    }
}
