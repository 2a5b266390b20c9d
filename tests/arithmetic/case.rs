//! Runs one operation on many operands, both read from a buffer and written into the shader as constants.

use crate::formats::Format;
use airlift::{Library, Options, Target};
use airlift_test_support::{Air, Function, Gpu, Grid, skip};
use std::collections::BTreeSet;
use std::fmt::Write;

/// How many tuples of a case are also folded.
const FOLDED: usize = 40;

/// A scalar type of LLVM.
#[derive(Clone, Copy, Debug)]
pub enum Type {
    Float(Format),
    Int(u32),
}

impl Type {
    pub fn width(self) -> u32 {
        match self {
            Self::Float(format) => format.width(),
            Self::Int(width) => width,
        }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Float(format) => f.write_str(["half", "bfloat", "float", "double"][format as usize]),
            Self::Int(width) => write!(f, "i{width}"),
        }
    }
}

pub struct Case {
    /// An instruction, with `$0`, `$1` and `$2` for the operands.
    pub instruction: String,
    declaration: String,
    operand: Type,
    result: Type,
    pub tuples: Vec<Vec<u64>>,
}

pub struct Outcome {
    /// For each tuple.
    pub executed: Vec<u64>,
    /// For some tuples, by their index.
    pub folded: Vec<(usize, u64)>,
}

impl Case {
    pub fn instruction(instruction: String, operand: Type, result: Type, tuples: Vec<Vec<u64>>) -> Self {
        Self { instruction, declaration: String::new(), operand, result, tuples }
    }

    pub fn call(name: &str, operand: Type, result: Type, tuples: Vec<Vec<u64>>) -> Self {
        let arguments: Vec<String> = (0..tuples[0].len()).map(|index| format!("{operand} ${index}")).collect();
        let declaration =
            format!("declare {result} @{name}({})", vec![operand.to_string(); arguments.len()].join(", "));
        Self {
            instruction: format!("call {result} @{name}({})", arguments.join(", ")),
            declaration,
            operand,
            result,
            tuples,
        }
    }

    fn has_doubles(&self) -> bool {
        [self.operand, self.result].iter().any(|ty| matches!(ty, Type::Float(Format::Double)))
    }

    fn folded_indices(&self) -> impl Iterator<Item = usize> {
        (0..self.tuples.len()).step_by(self.tuples.len().div_ceil(FOLDED))
    }

    /// Computes the `i64` named `%{name}` from the operands `%{name}.0` and so on.
    fn write_operation(&self, text: &mut String, name: &str) {
        let (instruction, result) = (self.instruction.replace('$', &format!("%{name}.")), self.result);
        let (width, extend) = (result.width(), if result.width() == 64 { "bitcast" } else { "zext" });
        writeln!(text, "%{name}.result = {instruction}").unwrap();
        writeln!(text, "%{name}.bits = bitcast {result} %{name}.result to i{width}").unwrap();
        writeln!(text, "%{name} = {extend} i{width} %{name}.bits to i64").unwrap();
    }

    /// Each thread has a row of five words for each case: three operands, the result, and one folded result.
    fn write_body(&self, text: &mut String, case: usize) {
        let (operand, word) = (self.operand, |index: usize| format!("ptr addrspace(1) %c{case}.word{index}"));
        for index in 0..5 {
            let offset = case * 5 + index;
            writeln!(text, "%c{case}.word{index} = getelementptr i64, ptr addrspace(1) %rows, i32 {offset}").unwrap();
        }
        for index in 0..self.tuples[0].len() {
            writeln!(text, "%c{case}.{index} = load {operand}, {}", word(index)).unwrap();
        }
        self.write_operation(text, &format!("c{case}"));
        let mut chosen = String::from("0");
        for tuple in self.folded_indices() {
            let name = format!("c{case}.t{tuple}");
            for (index, bits) in self.tuples[tuple].iter().enumerate() {
                writeln!(text, "%{name}.{index} = bitcast i{} {bits} to {operand}", operand.width()).unwrap();
            }
            self.write_operation(text, &name);
            writeln!(text, "%{name}.mine = icmp eq i32 %id, {tuple}").unwrap();
            writeln!(text, "%{name}.chosen = select i1 %{name}.mine, i64 %{name}, i64 {chosen}").unwrap();
            chosen = format!("%{name}.chosen");
        }
        writeln!(text, "store i64 %c{case}, {}\nstore i64 {chosen}, {}", word(3), word(4)).unwrap();
    }
}

/// Runs `cases`, several to a kernel, and hands each to `check` with its outcome.
pub fn run<T>(gpu: &Gpu, cases: impl IntoIterator<Item = (T, Case)>, check: impl FnMut(&T, &Case, Outcome)) {
    run_as(gpu, None, cases, check);
}

fn translate(air: &[u8], target: &Target) -> Vec<u8> {
    let mut options = Options::default();
    options.target = target.clone();
    let shader = Library::open(air).unwrap().function("cases").unwrap().translate(&options).unwrap();
    bytemuck::cast_slice(&shader.spirv).to_vec()
}

/// As [`run`], but translated for `target`, if there is one, and not for the device.
pub fn run_as<T>(
    gpu: &Gpu,
    target: Option<&Target>,
    cases: impl IntoIterator<Item = (T, Case)>,
    mut check: impl FnMut(&T, &Case, Outcome),
) {
    let mut cases: Vec<(T, Case)> = cases.into_iter().collect();
    if !gpu.has_doubles() && cases.iter().any(|(_, case)| case.has_doubles()) {
        skip("the device has no doubles");
        cases.retain(|(_, case)| !case.has_doubles());
    }
    for batch in cases.chunks(8) {
        let threads = batch.iter().map(|(_, case)| case.tuples.len()).max().unwrap().next_multiple_of(64);
        let at = |thread: usize, case: usize| (thread * batch.len() + case) * 5;
        let mut body = format!("%rows = getelementptr [{} x i64], ptr addrspace(1) %data, i32 %id\n", at(1, 0));
        let mut words = vec![0; at(threads, 0)];
        for (index, (_, case)) in batch.iter().enumerate() {
            case.write_body(&mut body, index);
            for (thread, tuple) in case.tuples.iter().cycle().take(threads).enumerate() {
                words[at(thread, index)..][..tuple.len()].copy_from_slice(tuple);
            }
        }
        let declarations: BTreeSet<&str> = batch.iter().map(|(_, case)| &case.declaration[..]).collect();
        let kernel = Air::kernel("cases").buffer(0, "data").builtin("thread_position_in_grid", "uint", "id");
        let code = declarations.into_iter().fold(kernel, Air::globals).body(&body).body("ret void").assemble();
        let code = match target {
            Some(target) => translate(&code, target),
            None => code.to_vec(),
        };
        let (data, grid) = (gpu.buffer::<u64>(&words), Grid::groups([threads as u32 / 64, 1, 1], [64, 1, 1]));
        gpu.dispatch(&Function::new(&code, "cases").buffer(0, &data), grid);
        let words = data.read::<u64>();
        for (index, (key, case)) in batch.iter().enumerate() {
            let executed = (0..case.tuples.len()).map(|thread| words[at(thread, index) + 3]).collect();
            let folded = case.folded_indices().map(|thread| (thread, words[at(thread, index) + 4])).collect();
            check(key, case, Outcome { executed, folded });
        }
    }
}

impl Outcome {
    /// Floats may lie `tolerance` units apart, and any NaN matches any other.
    pub fn assert_folded_agrees(&self, case: &Case, tolerance: f64) {
        for &(index, folded) in &self.folded {
            let executed = self.executed[index];
            let agrees = match case.result {
                // Either side may have flushed a denormal.
                Type::Float(format) => [(folded, executed), (executed, folded)]
                    .into_iter()
                    .any(|(one, other)| format.error(one, format.decode(other)) <= tolerance),
                Type::Int(_) => folded == executed,
            };
            let (instruction, operands) = (&case.instruction, &case.tuples[index]);
            assert!(agrees, "{instruction} of {operands:x?}: folded {folded:#x}, executed {executed:#x}");
        }
    }
}
