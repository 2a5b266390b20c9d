//! Every fragment function of the pinned libraries, in a real pipeline with a vertex function that feeds it.

use crate::canvas::nearest;
use airlift::{Descriptor, Feature, Options, Reflection, Shader, Stage, contract};
use airlift_test_support::vk::Format;
use airlift_test_support::{Draw, Function, Gpu, ImageShape, libraries};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::HashSet;

struct Translated {
    library: usize,
    function: airlift::Function<'static>,
    shader: Shader,
}

fn translate_all(package: &str, stage: Stage) -> Vec<Translated> {
    let mut seen = HashSet::new();
    let paths = libraries::paths(package);
    let all = paths.iter().enumerate().flat_map(|(at, path)| libraries::open(path).functions().map(move |it| (at, it)));
    all.filter(|(_, function)| function.stage() == stage && seen.insert(function.content_hash()))
        .map(|(library, function)| Translated {
            library,
            function,
            shader: function.translate(&Options::default()).unwrap(),
        })
        .collect()
}

fn feeds(vertex: &Reflection, fragment: &Reflection) -> bool {
    let is_written = |input: &airlift::Varying| {
        vertex.varyings.iter().any(|output| output.key == input.key && output.type_name == input.type_name)
    };
    fragment.varyings.iter().all(is_written)
}

/// Of the vertex functions that fit, one from the same library and with the most similar name.
fn partner<'a>(fragment: &Translated, vertices: &'a [Translated]) -> Option<&'a Translated> {
    let fitting = vertices.iter().filter(|vertex| feeds(&vertex.shader.reflection, &fragment.shader.reflection));
    fitting.max_by_key(|vertex| {
        let letters = vertex.function.name().bytes().zip(fragment.function.name().bytes());
        (vertex.library == fragment.library, letters.take_while(|(a, b)| a == b).count())
    })
}

const FORMATS: [Format; 3] = [Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_UINT, Format::R32G32B32A32_SINT];

/// A format for each colour target, of the kind of number that the module writes to it.
fn target_formats(spirv: &[u32]) -> [Format; 4] {
    let module = rspirv::dr::load_words(spirv).unwrap();
    let find = |id| module.types_global_values.iter().find(|it| it.result_id == Some(id)).unwrap();
    let mut formats = [FORMATS[0]; 4];
    for decoration in module.annotations.iter().filter(|it| it.operands[1] == Decoration::Location.into()) {
        let variable = find(decoration.operands[0].unwrap_id_ref());
        if variable.operands[0] != StorageClass::Output.into() {
            continue;
        }
        let mut ty = find(variable.result_type.unwrap());
        while let Some(inner) = ty.operands.iter().find_map(|operand| operand.id_ref_any()) {
            ty = find(inner);
        }
        if ty.class.opcode == Op::TypeInt {
            let is_signed = ty.operands[1].unwrap_literal_bit32() as usize;
            formats[decoration.operands[2].unwrap_literal_bit32() as usize] = FORMATS[1 + is_signed];
        }
    }
    formats
}

fn attribute_format(type_name: &str) -> Format {
    let starts = |names: &[&str]| names.iter().any(|name| type_name.starts_with(name));
    FORMATS[if starts(&["float", "half"]) { 0 } else { 1 + usize::from(!starts(&["u"])) }]
}

fn build(gpu: &Gpu, vertex: &Translated, fragment: &Translated) {
    let targets = target_formats(&fragment.shader.spirv).map(|format| gpu.image(ImageShape::new(format, 1, 1)));
    let buffer = gpu.buffer(&[0u32; 4]);
    let sampler = nearest(gpu);
    // Nothing is drawn, so only the kinds of the descriptors matter.
    let [vertex_function, fragment_function] = [vertex, fragment].map(|it| {
        let bindings = it.shader.reflection.bindings.iter().filter(|binding| binding.sampler.is_none());
        bindings.fold(Function::new(it.function.bitcode(), it.function.name()), |function, binding| {
            let at = binding.binding;
            match binding.descriptor {
                Descriptor::StorageBuffer => function.buffer(at, &buffer),
                Descriptor::SampledImage => function.texture(at - contract::FIRST_TEXTURE_BINDING, &targets[0]),
                Descriptor::Sampler => function.sampler(at - contract::FIRST_SAMPLER_BINDING, &sampler),
                Descriptor::InputAttachment => {
                    let index = at - contract::FIRST_INPUT_ATTACHMENT_BINDING;
                    function.color_input(index, &targets[index as usize])
                }
                other => panic!("{} has a {other:?}", it.function.name()),
            }
        })
    });
    let attributes = vertex.shader.reflection.attributes.iter();
    let attributes: Vec<_> = attributes.map(|it| (it.location, attribute_format(&it.type_name), 0)).collect();
    let draw = Draw { targets: targets.iter().collect(), ..Draw::new(vertex_function, fragment_function, &targets[0]) }
        .vertex_buffer(&buffer, 16, &attributes);
    let (bindings, pass) = (gpu.bindings(&draw.stages()), gpu.pass(&draw));
    gpu.pipeline_for(&draw, *bindings.layout, *pass.render_pass).unwrap();
    gpu.instance.assert_valid();
}

/// The number of pipelines, and the fragment functions that no vertex function of the package feeds.
fn build_all(package: &str) -> (usize, Vec<&'static str>) {
    let (gpu, vertices) = (Gpu::new(), translate_all(package, Stage::Vertex));
    let (mut built, mut alone) = (0, Vec::new());
    for fragment in translate_all(package, Stage::Fragment) {
        let Some(vertex) = partner(&fragment, &vertices) else {
            alone.push(fragment.function.name());
            continue;
        };
        println!("{} with {}", fragment.function.name(), vertex.function.name());
        build(&gpu, vertex, &fragment);
        built += 1;
    }
    (built, alone)
}

#[test]
fn flutter_and_rive() {
    assert_eq!(build_all("flutter"), (56, vec![]));
}

#[test]
fn gpui() {
    assert_eq!(build_all("gpui"), (8, vec![]));
}

#[test]
fn sdl() {
    assert_eq!(["sdl2", "sdl3"].map(build_all), [(25, vec![]), (45, vec![])]);
}

#[test]
fn gfx_and_metal_rs() {
    if Gpu::new().skips_without_feature(Feature::OutputLayer) {
        return;
    }
    assert_eq!(["gfx", "metal-rs", "metal-rs-old"].map(build_all), [(48, vec![]), (5, vec![]), (1, vec![])]);
}
