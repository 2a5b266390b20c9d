//! The passes that only make code faster: they change no result, and they do what they are for.

mod accesses;
mod arithmetic;
mod arrays;
mod lockstep;
mod long_loops;
mod merged_products;
mod products;
mod slot_loops;
mod splitting;

use airlift::{Constants, Library, Options, Shader, Target};
use airlift_test_support::{Air, Function, Gpu, Grid, tools};
use rspirv::dr::Module;
use rspirv::spirv::Op;

#[track_caller]
fn translate(kernel: &Air, target: &Target, constants: &[(u32, u32)]) -> Shader {
    let mut options = Options::default();
    options.target = target.clone();
    options.constants = Constants::default();
    for &(id, value) in constants {
        options.constants.set_u32(id, value);
    }
    let library = Library::open(kernel.assemble()).unwrap();
    library.function("main").unwrap().translate(&options).unwrap()
}

/// The valid SPIR-V of `kernel`.
#[track_caller]
fn module(kernel: &Air, target: &Target, constants: &[(u32, u32)]) -> Module {
    let words = translate(kernel, target, constants).spirv;
    tools::spirv_val(&words).unwrap();
    rspirv::dr::load_words(words).unwrap()
}

/// What the buffer holds after one dispatch of `kernel`, translated for `target`.
#[track_caller]
fn run_for<T: bytemuck::Pod>(gpu: &Gpu, target: &Target, kernel: &Air, data: &[T], grid: Grid) -> Vec<T> {
    let code = kernel.assemble();
    let data = gpu.buffer(data);
    gpu.dispatch(&grid.specialize(Function::new(&code, "main").buffer(0, &data)).translated_for(target), grid);
    data.read()
}

/// How many instructions `opcode` give a vector of `length` components.
fn count_vectors(module: &Module, opcode: Op, length: u32) -> usize {
    let types = module.types_global_values.iter().filter(|ty| ty.class.opcode == Op::TypeVector);
    let ids: Vec<_> =
        types.filter(|ty| ty.operands[1].unwrap_literal_bit32() == length).map(|ty| ty.result_id).collect();
    module.all_inst_iter().filter(|inst| inst.class.opcode == opcode && ids.contains(&inst.result_type)).count()
}
