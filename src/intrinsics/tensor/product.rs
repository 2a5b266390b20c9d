//! Sums of products of rows and columns, in plain arithmetic that any device has.
//!
//! Each thread computes the elements that it holds. At each step along the sums it takes one element of each of its
//! rows and columns, and adds all their products to its variables. No thread waits for another.

use super::element::Element;
use super::inline::{Axis, Place, View};
use crate::ir::{Builder, Op, Type, Value, Values, Variable};

/// A thread's rows of the left matrix, or its columns of the right one.
pub struct Factor {
    pub element: Element,
    /// Where each starts. One that lies outside its tensor can be read all the same, and counts as zeros.
    pub lines: Vec<Place>,
    /// The axis along which the sums run.
    pub depth: Axis,
}

impl Factor {
    /// The lines of `view` that run along `axis`. `start` gives the coordinates at which each of `lines` starts.
    pub fn new<const RANK: usize>(
        b: &mut Builder,
        view: &View,
        axis: usize,
        lines: &[Value],
        start: impl Fn(&mut Builder, Value) -> [Value; RANK],
    ) -> Self {
        let mut places = Vec::with_capacity(lines.len());
        for &line in lines {
            let coordinates = start(b, line);
            places.push(view.locate(b, &coordinates));
        }
        Self { element: view.element, lines: places, depth: view.axes[axis] }
    }

    /// The bits of element `step` of `line`. That step must be inside the tensor.
    pub fn bits(&self, b: &mut Builder, line: Place, step: Value) -> Value {
        let distance = self.depth.distance(b, step);
        let pointer = self.element.pointer(b, line.pointer, distance);
        let bits = b.load(self.element.bits_type(), pointer);
        b.select(line.is_inside, bits, 0)
    }

    /// Element `step` of each line, as a `sum`.
    fn values(&self, b: &mut Builder, step: Value, sum: Element) -> Values {
        let mut values = Values::new();
        for &line in &self.lines {
            let bits = self.bits(b, line, step);
            values.push(self.element.decode(b, bits, sum));
        }
        values
    }
}

/// A thread's elements of the result, row by row.
pub struct Sums {
    pub element: Element,
    variables: Vec<Variable>,
}

impl Sums {
    pub fn new(b: &mut Builder, element: Element, initial: &[Value]) -> Self {
        Self { element, variables: initial.iter().map(|&value| b.variable_from(value)).collect() }
    }

    /// Adds the products of the first `depth` elements of each row of `left` and each column of `right`.
    pub fn add_product(&self, b: &mut Builder, left: &Factor, right: &Factor, depth: Value) {
        let start = b.u32(0);
        let one = b.u32(1);
        b.for_range(start, depth, one, |b, step| {
            let rows = left.values(b, step, self.element);
            let columns = right.values(b, step, self.element);
            self.add_step(b, &rows, &columns);
        });
    }

    /// Adds the product of each of `rows` with each of `columns`.
    pub fn add_step(&self, b: &mut Builder, rows: &[Value], columns: &[Value]) {
        for (&left, variables) in rows.iter().zip(self.variables.chunks(columns.len())) {
            for (&right, &variable) in columns.iter().zip(variables) {
                let sum = b.get(variable);
                let sum = if self.element == Element::Float {
                    b.emit(Op::Fma, Type::F32, &[left, right, sum])
                } else {
                    let product = b.mul(left, right);
                    b.add(product, sum)
                };
                b.set(variable, sum);
            }
        }
    }

    /// Adds `value` to the element `number`.
    pub fn add(&self, b: &mut Builder, number: u32, value: Value) {
        let variable = self.variables[number as usize];
        let sum = b.get(variable);
        let sum = if self.element == Element::Float { b.fadd(sum, value) } else { b.add(sum, value) };
        b.set(variable, sum);
    }

    pub fn values(&self, b: &mut Builder) -> Values {
        self.variables.iter().map(|&variable| b.get(variable)).collect()
    }
}

/// The length of sums whose factors have these `lengths`, and which a descriptor may `limit`.
pub fn common_depth(b: &mut Builder, lengths: [Value; 2], limit: Option<u32>) -> Value {
    let [left, right] = lengths;
    let depth = b.umin(left, right);
    match limit {
        Some(limit) => b.umin(depth, limit),
        None => depth,
    }
}
