//! `matmul2d`: the functions of its cooperative tensors, and its products.

use super::Role;
use super::cooperative::{self, Cooperative, Orientation};
use super::descriptor::{Matmul, constant, element};
use super::element::Element;
use super::inline::View;
use super::layout::{LANE_COLUMNS, Layout, Size};
use super::matrix_units::{Matrix, MatrixUnits};
use super::product::{Factor, Sums, common_depth};
use crate::error::{Cause, Result};
use crate::intrinsics::{Call, Context, refusal};
use crate::ir::{Builder, Op, Simd, Type, Value, Values};
use smallvec::smallvec;

const RANK: u32 = 2;

/// The first operand of a tensor's function that follows its role and its descriptor.
const REST: usize = 8;

/// What the first operands of a tensor's function say.
struct Tensor {
    role: Role,
    size: Size,
    orientation: Orientation,
}

impl Tensor {
    fn new(role: Role, descriptor: Matmul) -> Result<Self> {
        let Size { rows, columns } = descriptor.size;
        let depth = || descriptor.depth.ok_or_else(|| Cause::unsupported("a cooperative input of dynamic extent"));
        let (size, is_transposed) = match role {
            Role::Left => (Size { rows, columns: depth()? }, descriptor.transposes_left),
            Role::Right => (Size { rows: depth()?, columns }, descriptor.transposes_right),
            Role::Destination => (descriptor.size, false),
        };
        let orientation = if is_transposed { Orientation::Transposed } else { Orientation::RowMajor };
        Ok(Self { role, size, orientation })
    }

    fn read(b: &Builder, call: &Call) -> Result<Self> {
        const ROLES: [Role; 3] = [Role::Left, Role::Right, Role::Destination];
        let &role = ROLES.get(constant(b, call, 0)? as usize).ok_or_else(|| call.unknown())?;
        Self::new(role, Matmul::from_operands(b, call, 1)?)
    }

    /// Its type, of the three that start at operand `index`.
    fn element(&self, b: &Builder, call: &Call, index: usize) -> Result<Element> {
        element(b, call, index + self.role as usize)
    }

    /// Its layout over the threads that operand `index` counts.
    fn layout(&self, b: &Builder, call: &Call, index: usize, context: &Context) -> Result<Layout> {
        let layout = Layout::new(self.size, constant(b, call, index)?, context.target.simd_width)?;
        if self.role != Role::Destination && layout.group_count() > 1 {
            return Err(Cause::unsupported("a cooperative input that several SIMD-groups hold"));
        }
        Ok(layout)
    }
}

/// `function` is what follows `cooperative_tensor_` in the name. Each case lists the operands from [`REST`] on.
pub fn expand_tensor_function(b: &mut Builder, call: &Call, function: &str, context: &mut Context) -> Result<Values> {
    let tensor = Tensor::read(b, call)?;
    let kind = (tensor.role, tensor.size);
    let words: Vec<&str> = function.split('_').collect();
    match (&words[..], call.args.len() - REST) {
        // The three types, and the threads.
        (["data", "size"], 4) => {
            let layout = tensor.layout(b, call, REST + 3, context)?;
            let element = tensor.element(b, call, REST)?;
            Ok(smallvec![cooperative::array_size(b, layout, element)])
        }
        // The array, the types and the threads. Its elements start undefined.
        (["init"], 5) => Ok(Values::new()),
        // The array, the types of both inputs, and the threads.
        (["num", "elements"], 4) => {
            let capacity = tensor.layout(b, call, REST + 3, context)?.capacity();
            Ok(smallvec![b.constant(Type::I16, capacity.into())])
        }
        // The array, the element's number and the types.
        (["get", "element", "pointer"], 5) => {
            if cooperative::names_an_element(b, call, REST + 1)? {
                context.tensors.indexed.insert(kind);
            }
            let element = tensor.element(b, call, REST + 2)?;
            Ok(smallvec![cooperative::element_pointer(b, call, REST, element)?])
        }
        // The array, the element's number, the types and the threads.
        (["is", "valid", "element"], 6) => {
            let layout = tensor.layout(b, call, REST + 5, context)?;
            let number = call.word(b, REST + 1)?;
            let position = layout.position(b, number);
            Ok(smallvec![layout.contains(b, position)])
        }
        // The array, the element's number, the list and its type, the threads and the types.
        (["get", "coordinate"], 8) => {
            context.tensors.located.insert(kind);
            let layout = tensor.layout(b, call, REST + 4, context)?;
            let number = call.word(b, REST + 1)?;
            let coordinates = tensor.orientation.coordinates(layout.position(b, number));
            cooperative::store_coordinates(b, call, REST + 2, &coordinates)?;
            Ok(Values::new())
        }
        // The array, a tensor and its kind, for a load its rank, the types and the threads.
        (&[verb @ "load", space, name], 8) | (&[verb @ "store", space, name], 7) => {
            context.tensors.located.insert(kind);
            let threads = call.args.len() - 1;
            let own = Cooperative {
                array: call.typed(REST, Type::Pointer)?,
                element: tensor.element(b, call, threads - 3)?,
                layout: tensor.layout(b, call, threads, context)?,
            };
            let view = View::read(b, call, REST + 1, space, name, RANK)?;
            call.require(view.element == own.element)?;
            if verb == "load" {
                call.require(constant(b, call, REST + 3)? == RANK)?;
                own.load(b, &view, tensor.orientation);
            } else {
                own.store(b, &view, tensor.orientation);
            }
            Ok(Values::new())
        }
        _ => Err(refusal(call)),
    }
}

/// `operands` is what follows `run_` in the name: the address space and the type of each.
///
/// The call's operands are the descriptor, both inputs, the destination and the threads. A tensor in memory is followed
/// by its kind, and in the second version by five numbers about its block scales.
pub fn run(b: &mut Builder, call: &Call, operands: &str, context: &mut Context) -> Result<()> {
    const LEFT: usize = 1;
    const RIGHT: usize = 3;
    const RIGHT_AFTER_SCALES: usize = 8;
    const DESTINATION: usize = 5;

    let descriptor = Matmul::from_memory(b, call.typed(0, Type::Pointer)?)?;
    let last = call.args.len() - 1;
    let layout = Layout::new(descriptor.size, constant(b, call, last)?, context.target.simd_width)?;
    let words: Vec<&str> = operands.split('_').collect();
    match (&words[..], call.args.len()) {
        (&["cooperative", left, right, result], 5) => {
            multiply_cooperative(b, call, descriptor, [left, right, result], context)
        }
        (&["cooperative", left_space, left, right_space, right, result], 7)
        | (&["cooperative", left_space, left, right_space, right, result, "v2"], 17) => {
            let right_index = if words.ends_with(&["v2"]) { RIGHT_AFTER_SCALES } else { RIGHT };
            let left = View::read(b, call, LEFT, left_space, left, RANK)?;
            let right = View::read(b, call, right_index, right_space, right, RANK)?;
            let element = result_type(call, result, left.element, right.element)?;
            let destination = Cooperative { array: call.typed(last - 1, Type::Pointer)?, element, layout };
            let units = MatrixUnits::choose(b, context, [left.element, right.element], layout);
            multiply(b, descriptor, [&left, &right], destination, units);
            Ok(())
        }
        (&[left_space, left, right_space, right, result_space, result], 8) => {
            let left = View::read(b, call, LEFT, left_space, left, RANK)?;
            let right = View::read(b, call, RIGHT, right_space, right, RANK)?;
            result_type(call, result, left.element, right.element)?;
            let destination = View::read(b, call, DESTINATION, result_space, result, RANK)?;

            // No code sees this layout, so it may be whichever suits the matrix units.
            let inputs = [left.element, right.element];
            let layout = MatrixUnits::best_layout(context.target, inputs, layout);
            let units = MatrixUnits::choose(b, context, inputs, layout);
            let held = Cooperative::allocate(b, destination.element, layout);
            if descriptor.accumulates {
                held.load(b, &destination, Orientation::RowMajor);
            }
            multiply(b, descriptor, [&left, &right], held, units);
            held.store(b, &destination, Orientation::RowMajor);
            Ok(())
        }
        _ => Err(refusal(call)),
    }
}

/// The type that `name` stands for, if these inputs can give it.
pub fn result_type(call: &Call, name: &str, left: Element, right: Element) -> Result<Element> {
    Element::from_name(name).filter(|result| result.is_result_of(left, right)).ok_or_else(|| refusal(call))
}

/// Multiplies two matrices in memory.
fn multiply(b: &mut Builder, descriptor: Matmul, inputs: [&View; 2], result: Cooperative, units: Option<MatrixUnits>) {
    let [left, right] = inputs;
    let left = Matrix { view: left, depth_axis: usize::from(descriptor.transposes_left) };
    let right = Matrix { view: right, depth_axis: usize::from(!descriptor.transposes_right) };
    let lengths = [left, right].map(|matrix| matrix.view.length(b, matrix.depth_axis));
    let depth = common_depth(b, lengths, descriptor.depth);

    let initial = result.initial_sums(b, descriptor.accumulates);
    let sums = Sums::new(b, result.element.sum(), &initial);
    let factors = |b: &mut Builder| {
        let rows = result.layout.rows(b);
        let columns = result.layout.columns(b);
        (factor(b, left, &rows), factor(b, right, &columns))
    };
    if let Some(units) = units {
        units.clear(b);
        let done = units.add_product_in_place(b, left, right, depth);
        let (rows, columns) = factors(b);
        units.add_product_through_scratch(b, &rows, &columns, done, depth);
        units.add_to(b, &sums);
    } else {
        let (rows, columns) = factors(b);
        sums.add_product(b, &rows, &columns, depth);
    }
    let values = sums.values(b);
    result.write(b, &values);
}

fn factor(b: &mut Builder, matrix: Matrix, lines: &[Value]) -> Factor {
    Factor::new(b, matrix.view, matrix.depth_axis, lines, |b, line| {
        let mut start = [line; RANK as usize];
        start[matrix.depth_axis] = b.u32(0);
        start
    })
}

/// Multiplies two cooperative tensors. A lane finds its rows in the lanes beside it, and its columns in those above and
/// below it.
fn multiply_cooperative(
    b: &mut Builder,
    call: &Call,
    descriptor: Matmul,
    names: [&str; 3],
    context: &Context,
) -> Result<()> {
    const THREADS: usize = 4;
    let read = |role: Role| -> Result<Cooperative> {
        Ok(Cooperative {
            array: call.typed(1 + role as usize, Type::Pointer)?,
            element: Element::from_name(names[role as usize]).ok_or_else(|| refusal(call))?,
            layout: Tensor::new(role, descriptor)?.layout(b, call, THREADS, context)?,
        })
    };
    let left = read(Role::Left)?;
    let right = read(Role::Right)?;
    let result = read(Role::Destination)?;
    call.require(result.element.is_result_of(left.element, right.element))?;

    let initial = result.initial_sums(b, descriptor.accumulates);
    let sums = Sums::new(b, result.element.sum(), &initial);
    let left_values = left.read(b, sums.element);
    let right_values = right.read(b, sums.element);
    let left_rows = left_values.chunks(left.layout.held().columns as usize);
    let right_rows: Vec<&[Value]> = right_values.chunks(right.layout.held().columns as usize).collect();

    let lane_rows = result.layout.lanes.rows;
    let lane = result.layout.lane(b);
    let first_in_row = b.mul(lane.row, LANE_COLUMNS);
    for step in 0..left.layout.size.columns {
        let beside = b.add(first_in_row, step % LANE_COLUMNS);
        let above = b.add(lane.column, step % lane_rows * LANE_COLUMNS);
        let in_rows = left_rows.clone().map(|row| row[(step / LANE_COLUMNS) as usize]);
        let rows: Values = in_rows.map(|value| shuffle(b, value, beside)).collect();
        let in_columns = right_rows[(step / lane_rows) as usize].iter();
        let columns: Values = in_columns.map(|&value| shuffle(b, value, above)).collect();
        sums.add_step(b, &rows, &columns);
    }
    let values = sums.values(b);
    result.write(b, &values);
    Ok(())
}

fn shuffle(b: &mut Builder, value: Value, lane: Value) -> Value {
    b.append(Op::Simd(Simd::Shuffle), b.ty(value), &[value, lane])
}
