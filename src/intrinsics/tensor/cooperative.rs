//! Cooperative tensors. Each thread has its own elements in a private array, and a [`Layout`] says which they are.

use super::descriptor::constant;
use super::element::Element;
use super::inline::{Place, View, unsupported_indices};
use super::layout::{Layout, Position};
use crate::error::Result;
use crate::intrinsics::Call;
use crate::ir::{Builder, ObjectKind, Type, Value, Values};

/// As the number of an element, it asks for the array itself.
const WHOLE_ARRAY: u64 = u16::MAX as u64;

#[derive(Clone, Copy)]
pub struct Cooperative {
    /// Points to the thread's elements.
    pub array: Value,
    pub element: Element,
    pub layout: Layout,
}

/// The size in bytes of a thread's array, as an `I64`.
pub fn array_size(b: &mut Builder, layout: Layout, element: Element) -> Value {
    b.constant(Type::I64, (layout.capacity() * element.bytes()).into())
}

/// Whether the number at operand `index` is that of an element.
pub fn names_an_element(b: &Builder, call: &Call, index: usize) -> Result<bool> {
    Ok(b.as_constant(call.typed(index, Type::I16)?) != Some(WHOLE_ARRAY))
}

/// For the operands `(array, number)` at `index`, the pointer to that element.
pub fn element_pointer(b: &mut Builder, call: &Call, index: usize, element: Element) -> Result<Value> {
    let array = call.typed(index, Type::Pointer)?;
    if !names_an_element(b, call, index + 1)? {
        return Ok(array);
    }
    let number = call.word(b, index + 1)?;
    Ok(element.pointer(b, array, number))
}

/// For the operands `(list, type of its integers)` at `index`, fills the list.
pub fn store_coordinates(b: &mut Builder, call: &Call, index: usize, coordinates: &[Value]) -> Result<()> {
    let list = call.typed(index, Type::Pointer)?;
    if Element::from_code(constant(b, call, index + 1)?) != Some(Element::Int) {
        return Err(unsupported_indices());
    }
    for (&coordinate, axis) in coordinates.iter().zip(0..) {
        let axis = b.u32(axis);
        let pointer = Element::Int.pointer(b, list, axis);
        b.store(pointer, coordinate);
    }
    Ok(())
}

/// How a matrix lies along the two axes of a tensor.
#[derive(Clone, Copy)]
pub enum Orientation {
    /// The innermost axis runs along a row.
    RowMajor,
    Transposed,
}

impl Orientation {
    /// The coordinates of `position`, innermost first.
    pub fn coordinates(self, position: Position) -> [Value; 2] {
        match self {
            Self::RowMajor => [position.column, position.row],
            Self::Transposed => [position.row, position.column],
        }
    }
}

impl Cooperative {
    /// One in a new variable.
    pub fn allocate(b: &mut Builder, element: Element, layout: Layout) -> Self {
        let array = b.allocate(ObjectKind::Private { size: layout.capacity() * element.bytes() });
        Self { array, element, layout }
    }

    /// The thread's elements, each as a `sum`.
    pub fn read(&self, b: &mut Builder, sum: Element) -> Values {
        let mut values = Values::new();
        for number in 0..self.layout.capacity() {
            let number = b.u32(number);
            let pointer = self.element.pointer(b, self.array, number);
            values.push(self.element.load(b, pointer, sum));
        }
        values
    }

    /// What a product starts from: the thread's elements if it `accumulates`, and else zeros.
    pub fn initial_sums(&self, b: &mut Builder, accumulates: bool) -> Values {
        let sum = self.element.sum();
        if accumulates {
            return self.read(b, sum);
        }
        let zero = b.constant(sum.ty(), 0);
        Values::from_elem(zero, self.layout.capacity() as usize)
    }

    /// Rounds `sums` into the thread's elements.
    pub fn write(&self, b: &mut Builder, sums: &[Value]) {
        for (&sum, number) in sums.iter().zip(0..) {
            let number = b.u32(number);
            let pointer = self.element.pointer(b, self.array, number);
            self.element.store(b, pointer, sum);
        }
    }

    /// Copies from `view`, which has the same type. What lies outside it is zero.
    pub fn load(&self, b: &mut Builder, view: &View, orientation: Orientation) {
        let ty = self.element.bits_type();
        self.for_each_element(b, view, orientation, |b, own, place| {
            let zero = b.constant(ty, 0);
            let bits = b.if_else(place.is_inside, |b| Values::from_elem(b.load(ty, place.pointer), 1), &[zero]);
            b.store(own, bits[0]);
        });
    }

    /// Copies to `view`, which has the same type. What lies outside it is dropped.
    pub fn store(&self, b: &mut Builder, view: &View, orientation: Orientation) {
        self.for_each_element(b, view, orientation, |b, own, place| {
            let bits = b.load(self.element.bits_type(), own);
            b.if_then(place.is_inside, |b| b.store(place.pointer, bits));
        });
    }

    /// Runs `visit` with the pointer to each of the thread's elements, and with that element's place in `view`.
    fn for_each_element(
        &self,
        b: &mut Builder,
        view: &View,
        orientation: Orientation,
        visit: impl FnOnce(&mut Builder, Value, Place),
    ) {
        let start = b.u32(0);
        let end = b.u32(self.layout.capacity());
        let step = b.u32(1);
        b.for_range(start, end, step, |b, number| {
            let position = self.layout.position(b, number);
            let mut place = view.locate(b, &orientation.coordinates(position));
            let is_valid = self.layout.contains(b, position);
            place.is_inside = b.and(place.is_inside, is_valid);
            let own = self.element.pointer(b, self.array, number);
            visit(b, own, place);
        });
    }
}
