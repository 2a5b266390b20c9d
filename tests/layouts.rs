//! Conventions against a model: in random layouts, each argument is where counting one descriptor at a time puts it.

use airlift::layout::{Argument, Convention, DescriptorType, Layout, LayoutBinding, Place};
use airlift::{ErrorKind, Library, Options, Reflection};
use airlift_test_support::{Air, tools};
use fastrand::Rng;
use serde_json::json;

const ARGUMENTS_OF_EACH_CLASS: u32 = 3;
const TYPES: [DescriptorType; 6] = [
    DescriptorType::StorageBuffer,
    DescriptorType::UniformBuffer,
    DescriptorType::InlineUniformBlock,
    DescriptorType::SampledImage,
    DescriptorType::Sampler,
    DescriptorType::CombinedImageSampler,
];

/// A fragment function that reads three buffers, and samples three textures with three samplers.
fn function() -> Vec<u8> {
    const SAMPLE: &str = "{ <4 x float>, i8 } @air.sample_texture_2d.v4f32";
    let mut air = Air::fragment("main").color_out(0, "float4").globals(&format!(
        "declare {SAMPLE}(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)"
    ));
    air = air.body("%sum0 = fadd <4 x float> zeroinitializer, zeroinitializer");
    for n in 0..ARGUMENTS_OF_EACH_CLASS {
        air = air.constant_buffer(n, &format!("buffer{n}")).sampler(n, &format!("sampler{n}"));
        air = air.texture(n, "texture2d<float, sample>", &format!("texture{n}")).body(&format!(
            "%at{n} = load <2 x float>, ptr addrspace(2) %buffer{n}
             %both{n} = call {SAMPLE}(ptr addrspace(1) %texture{n}, ptr addrspace(2) %sampler{n}, <2 x float> %at{n},
                 i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
             %texel{n} = extractvalue {{ <4 x float>, i8 }} %both{n}, 0
             %sum{} = fadd <4 x float> %sum{n}, %texel{n}",
            n + 1
        ));
    }
    air.body(&format!("ret <4 x float> %sum{ARGUMENTS_OF_EACH_CLASS}")).assemble()
}

/// By rising set and binding.
fn random_bindings(rng: &mut Rng) -> Vec<LayoutBinding> {
    let mut bindings = Vec::new();
    for set in 0..3 {
        for number in 0..6 {
            let descriptor = rng.choice(TYPES).unwrap();
            let count = if descriptor == DescriptorType::InlineUniformBlock { 16 } else { rng.u32(0..3) };
            let mut binding = LayoutBinding::new(set, 3 * number + rng.u32(0..3), descriptor, count);
            binding.visible = rng.u8(0..4) > 0;
            bindings.push(binding);
        }
    }
    bindings
}

/// Every descriptor of the given `types` that the stage sees.
fn descriptors(bindings: &[LayoutBinding], types: &[DescriptorType]) -> Vec<Place> {
    let mut places = Vec::new();
    for it in bindings.iter().filter(|it| it.visible && types.contains(&it.descriptor)) {
        let count = if it.descriptor == DescriptorType::InlineUniformBlock { 1 } else { it.count };
        places.extend((0..count).map(|element| Place::Descriptor { set: it.set, binding: it.binding, element }));
    }
    places
}

/// The place of each argument that has one.
fn model(bindings: &[LayoutBinding], has_push_constants: bool, convention: Convention) -> Vec<(Argument, Place)> {
    use DescriptorType::*;
    let mut buffers = Vec::new();
    if convention == Convention::Sdl {
        buffers.extend(descriptors(bindings, &[UniformBuffer, InlineUniformBlock]));
        buffers.extend(descriptors(bindings, &[StorageBuffer]));
    } else {
        buffers.extend(has_push_constants.then_some(Place::PushConstants { offset: 0 }));
        buffers.extend(descriptors(bindings, &[UniformBuffer, InlineUniformBlock, StorageBuffer]));
    }
    let textures = descriptors(bindings, &[SampledImage, CombinedImageSampler]);
    let samplers = descriptors(bindings, &[Sampler, CombinedImageSampler]);
    let indices = || 0..ARGUMENTS_OF_EACH_CLASS;
    let mut places: Vec<_> = indices().map(Argument::Buffer).zip(buffers).collect();
    places.extend(indices().map(Argument::Texture).zip(textures));
    places.extend(indices().map(Argument::Sampler).zip(samplers));
    places
}

fn reflected_places(reflection: &Reflection) -> Vec<(Argument, Place)> {
    let mut places = Vec::new();
    for it in &reflection.bindings {
        places.push((it.argument, Place::Descriptor { set: it.set, binding: it.binding, element: it.element }));
    }
    for it in &reflection.push_constants {
        places.push((it.argument, Place::PushConstants { offset: it.offset }));
    }
    places.sort();
    places
}

#[test]
fn counting_agrees_with_the_model() {
    let library = Library::open(function()).unwrap();
    let mut rng = Rng::with_seed(13);
    let mut fitting = 0;
    for trial in 0..60 {
        let convention = rng.choice([Convention::MoltenVk, Convention::Sdl, Convention::Wgpu]).unwrap();
        let mut bindings = random_bindings(&mut rng);
        let has_push_constants = rng.bool();
        let expected = model(&bindings, has_push_constants, convention);

        rng.shuffle(&mut bindings);
        let mut options = Options::default();
        options.set_convention(convention);
        options.layout = Layout::new(bindings, has_push_constants.then_some(0..16));
        let missing = 3 * ARGUMENTS_OF_EACH_CLASS as usize - expected.len();
        match library.function("main").unwrap().translate(&options) {
            Ok(shader) => {
                assert_eq!(reflected_places(&shader.reflection), expected, "trial {trial}");
                tools::spirv_val(&shader.spirv).unwrap();
                fitting += 1;
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::LayoutMismatch, "trial {trial}: {error}");
                assert_eq!(error.to_string().matches("the layout lacks it").count(), missing, "trial {trial}: {error}");
            }
        }
    }
    assert!((10..50).contains(&fitting), "{fitting} layouts fit, so one side is hardly tried");
}

#[test]
fn reflection_and_options_carry_places_through_json() {
    let library = Library::open(function()).unwrap();
    let mut options = Options::default();
    options.set_place(Argument::Buffer(0), Place::Descriptor { set: 0, binding: 4, element: 1 }).unwrap();
    options.set_place(Argument::Buffer(1), Place::PushConstants { offset: 32 }).unwrap();
    options.layout = Layout::partial([LayoutBinding::new(0, 4, DescriptorType::UniformBuffer, 2)], None);
    assert_eq!(serde_json::from_value::<Options>(json!(options)).unwrap(), options);

    let reflection = json!(library.function("main").unwrap().translate(&options).unwrap().reflection);
    let moved = json!({"name": "buffer0", "argument": "buffer(0)", "set": 0, "binding": 4, "element": 1,
                       "descriptor": "uniform_buffer", "count": 1, "written": false});
    let unmoved = json!({"name": "buffer2", "set": 1, "binding": 2,
                         "descriptor": "storage_buffer", "count": 1, "written": false});
    assert_eq!(reflection["bindings"][0], moved);
    assert_eq!(reflection["bindings"][1], unmoved);
    let pushed = json!([{"name": "buffer1", "argument": "buffer(1)", "offset": 32, "size": 8}]);
    assert_eq!(reflection["push_constants"], pushed);
    assert_eq!(reflection["push_constant_size"], 40);
}

#[test]
fn two_types_cannot_share_a_binding() {
    let library = Library::open(function()).unwrap();
    let mut options = Options::default();
    options.set_place(Argument::Texture(0), Place::descriptor(1, 2)).unwrap();
    let error = library.function("main").unwrap().translate(&options).unwrap_err().to_string();
    assert!(error.contains("\"texture0\"") && error.contains("\"buffer2\" [[buffer(2)]] is there too"), "{error}");
    assert!(options.set_place(Argument::Texture(0), Place::descriptor(255, 0)).is_err());
}
