//! The options that an input chooses for its translation.

use crate::choices::Choices;
use crate::{records, target};
use airlift::contract::*;
use airlift::layout::{Argument, DescriptorType, Layout, LayoutBinding, Place, ResourceArray};
use airlift::{Constants, Function, Library, LinkedFunction, Options, Stage};

/// How many arguments or attributes of one kind get a constant.
const DESCRIBED: usize = 4;

pub fn options(input: &[u8], function: &Function) -> Options {
    let choices = &mut Choices::new(records::choices(input));
    let mut options = Options::default();
    options.target = target::target(choices);
    options.multisampled = choices.flag();
    options.linked_functions = records::modules(input).skip(1).filter_map(linked_function).collect();
    choose_launch(&mut options.constants, choices);
    choose_resources(&mut options.constants, choices);
    choose_graphics_state(&mut options.constants, choices);
    choose_tessellation_state(&mut options.constants, choices);
    choose_attributes(&mut options.constants, choices);
    choose_function_constants(&mut options.constants, choices, function);
    choose_layout(&mut options, choices, function.stage());

    let supplied = choices.one_of([None, Some(Stage::Vertex), Some(Stage::TessellationControl)]);
    if supplied.is_some() && function.pipeline_stage() == Ok(Stage::TessellationEvaluation) {
        options.stage = supplied;
    }
    options
}

fn linked_function(module: &[u8]) -> Option<LinkedFunction> {
    Library::open(module).ok()?.functions().next()?.to_linked().ok()
}

/// Gives the first few constants from `first_id` on the `value`, if there is one.
fn set_each(constants: &mut Constants, first_id: u32, value: Option<u32>) {
    if let Some(value) = value {
        for id in (first_id..).take(DESCRIBED) {
            constants.set_u32(id, value);
        }
    }
}

fn set(constants: &mut Constants, id: u32, value: Option<u32>) {
    if let Some(value) = value {
        constants.set_u32(id, value);
    }
}

fn choose_launch(constants: &mut Constants, choices: &mut Choices) {
    constants.set_u32(EXACT_GRID, choices.number(1));
    let sizes = [[32, 1, 1], [5, 3, 2], [128, 1, 1], [16, 16, 1], [64, 1, 1], [1024, 1, 1], [1, 1, 1]];
    let size = choices.one_of(sizes);
    if choices.flag() {
        for (id, threads) in (THREADGROUP_SIZE..).zip(size) {
            constants.set_u32(id, threads);
        }
        set_each(constants, THREADGROUP_MEMORY_LENGTH, Some(256));
    }
    set(constants, PAYLOAD_LENGTH, choices.one_of([None, Some(256)]));
    set(constants, MAX_CALL_STACK_DEPTH, choices.one_of([None, Some(2)]));
}

fn choose_resources(constants: &mut Constants, choices: &mut Choices) {
    constants.set_u32(BY_ADDRESS, choices.one_of([0, 1, 0x2AAA_AAAA, 0x7FFF_FFFF]));
    set(constants, SAME_AS + 1, choices.one_of([None, None, Some(0), Some(NIL)]));
    set(constants, NIL_TEXTURE, choices.one_of([None, None, None, Some(NIL)]));
    set(constants, PIXEL_SAMPLERS, choices.one_of([None, Some(1)]));
    set_each(constants, COMPONENT_BITS, choices.one_of([None, Some(8), Some(10), Some(32)]));
    let length = choices.one_of([None, Some(1), Some(4), Some(1 << 20)]);
    for array in ResourceArray::ALL {
        set(constants, array.length_constant(), length);
    }
}

fn choose_graphics_state(constants: &mut Constants, choices: &mut Choices) {
    set(constants, SAMPLE_COUNT, choices.one_of([None, Some(4)]));
    set(constants, VIEW_MASK, choices.one_of([None, Some(0b1), Some(0b11), Some(0b10100)]));
    set(constants, SIGNED_ATTRIBUTES, choices.one_of([None, Some(0b0101)]));
    set(constants, UNSIGNED_ATTRIBUTES, choices.one_of([None, Some(0b1010)]));
    set_each(constants, COLOR_COMPONENT_BITS, choices.one_of([None, Some(8), Some(10), Some(16)]));
}

fn choose_tessellation_state(constants: &mut Constants, choices: &mut Choices) {
    constants.set_u32(PARTITION_MODE, choices.number(2));
    constants.set_u32(TESSELLATION_WINDING, choices.number(1));
    constants.set_u32(MAX_TESSELLATION_FACTOR, choices.one_of([16, 64]));
    constants.set_u32(FACTOR_STEP_FUNCTION, choices.number(2));
    constants.set_u32(FACTOR_SCALE_ENABLED, choices.number(1));
    constants.set_u32(CONTROL_POINT_INDEX_TYPE, choices.one_of([0, 1, 2]));
    constants.set_u32(PATCH_INDICES, choices.number(1));
    set(constants, CONTROL_POINT_COUNT, choices.one_of([None, Some(3), Some(4), Some(32)]));
}

/// Describes attributes of neighbouring formats, which all lie in one buffer.
fn choose_attributes(constants: &mut Constants, choices: &mut Choices) {
    const BUFFER: u32 = 7;
    constants.set_u32(STAGE_IN_INDEX_TYPE, choices.number(1));
    constants.set_u32(STAGE_IN_REGION, choices.number(1));
    let first_format = choices.number(6);
    let spacing = choices.one_of([16, 1, 2, 4]);
    let step = choices.one_of([None, Some(0), Some(2), Some(3), Some(4), Some(6), Some(7), Some(8)]);
    if !choices.flag() {
        return;
    }
    for attribute in 0..DESCRIBED as u32 {
        constants.set_u32(ATTRIBUTE_FORMAT + attribute, first_format + attribute);
        constants.set_u32(ATTRIBUTE_OFFSET + attribute, spacing * attribute);
        constants.set_u32(ATTRIBUTE_BUFFER + attribute, BUFFER);
    }
    constants.set_u32(LAYOUT_STRIDE + BUFFER, 64);
    constants.set_u32(LAYOUT_STEP_RATE + BUFFER, 3);
    set(constants, LAYOUT_STEP_FUNCTION + BUFFER, step);
}

fn choose_function_constants(constants: &mut Constants, choices: &mut Choices, function: &Function) {
    let values = choices.number(u16::BITS) as u16;
    if !choices.flag() {
        return;
    }
    for (position, constant) in function.constants().unwrap_or_default().iter().enumerate() {
        let value = u32::from(values.rotate_right(position as u32 * 2) & 3);
        let size = if constant.type_name.contains("short") { 2 } else { 4 };
        constants.set(constant.id, &value.to_le_bytes()[..size]);
    }
}

/// May make one buffer a uniform buffer, and move another to the push constants.
fn choose_layout(options: &mut Options, choices: &mut Choices, stage: Stage) {
    let buffer = choices.number(2);
    let set = stage.descriptor_set();
    let uniform = choices.flag().then(|| LayoutBinding::new(set, buffer, DescriptorType::UniformBuffer, 1));
    let push_constants = choices.flag().then_some(0..128);
    if push_constants.is_some() {
        options.set_place(Argument::Buffer(buffer ^ 1), Place::PushConstants { offset: 16 }).unwrap();
    }
    if uniform.is_some() || push_constants.is_some() {
        options.layout = Layout::partial(uniform, push_constants);
    }
}
