//! An instruction, and quick ways through its operands.

use super::{Op, Type, Value};
use smallvec::SmallVec;

pub type Values = SmallVec<[Value; 4]>;

/// One operation on its operands.
#[derive(Debug)]
pub struct Inst {
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    /// The driver may reorder and fuse this float operation.
    pub fast: bool,
    pub args: Values,
}

impl Inst {
    /// Calls `visit` with each operand, in order, and perhaps more than once. That is quicker than a loop.
    #[inline(always)]
    pub fn for_each_arg(&self, mut visit: impl FnMut(Value)) {
        match cover(&self.args) {
            Some([first, middle, last]) => {
                visit(first);
                visit(middle);
                visit(last);
            }
            None => self.args.iter().copied().for_each(visit),
        }
    }

    /// Replaces each operand by what `replace` gives for it, which may be asked more than once.
    #[inline(always)]
    pub fn replace_args(&mut self, replace: impl Fn(Value) -> Value) {
        let args = &mut self.args[..];
        match cover(args) {
            Some([first, middle, last]) => {
                let count = args.len();
                args[0] = replace(first);
                args[count / 2] = replace(middle);
                args[count - 1] = replace(last);
            }
            None => args.iter_mut().for_each(|arg| *arg = replace(*arg)),
        }
    }

    /// Whether any operand passes `test`.
    #[inline(always)]
    pub fn any_arg(&self, test: impl Fn(Value) -> bool) -> bool {
        let mut any = false;
        self.for_each_arg(|arg| any |= test(arg));
        any
    }
}

impl Clone for Inst {
    #[inline]
    fn clone(&self) -> Self {
        Self { args: copy_values(&self.args), ..*self }
    }
}

/// The first, the middle and the last of one to three `values`, which leaves none out.
///
/// Nearly every instruction has so few operands, but how many cannot be foreseen. A loop over them ends in a
/// mispredicted branch, which costs more than to do the work thrice.
#[inline(always)]
fn cover(values: &[Value]) -> Option<[Value; 3]> {
    let count = values.len();
    (1..=3).contains(&count).then(|| [values[0], values[count / 2], values[count - 1]])
}

/// A copy of `values`. `SmallVec`'s own ways call `memcpy` or go element by element, which is slow for so few.
#[inline(always)]
pub fn copy_values(values: &[Value]) -> Values {
    match cover(values) {
        Some([first, middle, last]) => Values::from_buf_and_len([first, middle, last, last], values.len()),
        None if values.is_empty() => Values::new(),
        None => Values::from_slice(values),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_through_the_operands_agrees_with_a_loop() {
        for count in 0..8 {
            let args: Vec<Value> = (0..count).map(Value).collect();
            let mut inst = Inst { op: Op::MakeTuple, ty: Type::Tuple, fast: false, args: copy_values(&args) };
            assert_eq!(inst.args[..], args);

            let mut visited = Vec::new();
            inst.for_each_arg(|arg| visited.push(arg));
            visited.dedup();
            assert_eq!(visited, args);
            for number in 0..=count {
                assert_eq!(inst.any_arg(|arg| arg == Value(number)), number < count);
            }

            inst.replace_args(|arg| Value(arg.0 + 1));
            assert_eq!(inst.args[..], (1..=count).map(Value).collect::<Vec<_>>());
        }
    }
}
