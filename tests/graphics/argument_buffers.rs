//! Textures and samplers inside argument buffers, as indices into the application's arrays.

use crate::canvas::{RGBA, assert_picture, nearest, number, numbered, refusal, shade, shape};
use crate::shaders::{finish, fragment, placing, plain_sample, returning, returning_colour};
use airlift::layout::{Argument, Place, ResourceArray};
use airlift::{Cause, Feature, Library, Options};
use airlift_test_support::vk::{self, DescriptorType, Filter, SamplerAddressMode as Address};
use airlift_test_support::{Air, Draw, Function, Gpu, Grid, Image, ImageShape, skip, tools};

const PLAIN: &str = "texture2d<float, sample>";
const INDEXING: &std::ffi::CStr = vk::EXT_DESCRIPTOR_INDEXING_NAME;
/// `%texture` and `%sampler` are the first two members of `%arguments`.
const LOAD_PAIR: &str = "%texture = load ptr addrspace(1), ptr addrspace(2) %arguments
                         %second = getelementptr i64, ptr addrspace(2) %arguments, i32 1
                         %sampler = load ptr addrspace(2), ptr addrspace(2) %second";

/// A member that is one texture or sampler, or an array of `length`.
fn member(offset: u32, length: u32, metal_type: &str) -> String {
    let kind = if metal_type == "sampler" { "sampler" } else { "texture" };
    let slot = format!(r#"!{{i32 0, !"air.{kind}", !"air.arg_type_name", !"{metal_type}"}}"#);
    format!(r#"i32 {offset}, i32 8, i32 {length}, !"{metal_type}", !"member", !"air.indirect_argument", {slot}"#)
}

/// What describes a buffer of structs of `size` bytes.
fn buffer_of(size: u32, members: &[String]) -> String {
    let layout = format!(r#"!"air.struct_type_info", !{{{}}}, !"air.arg_type_size", i32 {size}"#, members.join(", "));
    format!(r#"!"air.indirect_buffer", !"air.location_index", i32 0, i32 1, !"air.read", {layout}"#)
}

/// `constant Arguments& arguments [[buffer(0)]]`
fn with_arguments(air: Air, size: u32, members: &[String]) -> Air {
    air.argument("ptr addrspace(2)", "Arguments", "arguments", &buffer_of(size, members))
}

fn sampling_a_pair() -> Function<'static> {
    let air = with_arguments(fragment(), 16, &[member(0, 0, PLAIN), member(8, 0, "sampler")]);
    finish(air.body(LOAD_PAIR), &plain_sample("%uv"))
}

fn filled(gpu: &Gpu, value: f32) -> Image<'_> {
    let image = gpu.image(shape());
    image.clear([value; 4]);
    image
}

#[test]
fn a_varying_chooses_among_a_thousand_textures() {
    const WIDTH: usize = 40;
    const HEIGHT: usize = 25;
    const COUNT: usize = WIDTH * HEIGHT;
    let gpu = Gpu::new();
    if gpu.skips_without(INDEXING) {
        return;
    }
    if gpu.limits().max_per_stage_descriptor_sampled_images as usize <= COUNT {
        return skip("the driver binds too few textures");
    }
    // Element 0 stands for nil, and no pixel may show it.
    let layers = numbered(
        &gpu,
        ImageShape { layers: COUNT as u32 + 1, kind: vk::ImageViewType::TYPE_2D_ARRAY, ..ImageShape::new(RGBA, 1, 1) },
    );
    let views: Vec<_> = (0..=COUNT as u32).map(|layer| layers.view_of_layer(layer)).collect();
    let id_of = |point: usize| point * 7 % COUNT + 1;
    let mut ids: Vec<u64> = (0..COUNT).map(|point| id_of(point) as u64).collect();
    ids.push(1);
    let arguments = gpu.buffer(&ids);
    let centre = |pixel: usize, extent: usize| (2 * pixel + 1) as f32 / extent as f32 - 1.0;
    let points: Vec<_> =
        (0..COUNT).map(|at| [centre(at % WIDTH, WIDTH), -centre(at / WIDTH, HEIGHT), 0.5, 1.0]).collect();
    let points = gpu.buffer(&points);

    let vertex = placing().varying_out("user(material)", "uint", "material");
    let vertex = finish(vertex, &returning(&["<4 x float> %p", "i32 %id"])).buffer(0, &points);
    let members = [member(0, COUNT as u32, PLAIN), member(8 * COUNT as u32, 0, "sampler")];
    let air = with_arguments(fragment(), 8 * ids.len() as u32, &members).varying_in("user(material)", "uint", "index");
    let air = air.body(&format!(
        "%at = getelementptr ptr addrspace(1), ptr addrspace(2) %arguments, i32 %index
         %texture = load ptr addrspace(1), ptr addrspace(2) %at
         %last = getelementptr i64, ptr addrspace(2) %arguments, i32 {COUNT}
         %sampler = load ptr addrspace(2), ptr addrspace(2) %last"
    ));
    let sampler = nearest(&gpu);
    let fragment = finish(air, &plain_sample("%uv"))
        .buffer(0, &arguments)
        .texture_array(ResourceArray::Textures, DescriptorType::SAMPLED_IMAGE, &views.iter().collect::<Vec<_>>())
        .sampler_array(&[&sampler, &sampler]);

    let target = gpu.image(ImageShape::new(RGBA, WIDTH as u32, HEIGHT as u32));
    let draw = Draw::new(vertex, fragment, &target);
    gpu.draw(&Draw { topology: vk::PrimitiveTopology::POINT_LIST, vertices: 0..COUNT as u32, ..draw });
    assert_picture(&target, 0.0, |x, y| number(0, 0, id_of(y * WIDTH + x), 0));
}

#[test]
fn nil_and_indices_past_an_array_read_as_zero() {
    let gpu = Gpu::new();
    if gpu.skips_without(INDEXING) {
        return;
    }
    let images = [5.0, 6.0, 7.0].map(|value| filled(&gpu, value));
    let sampler = nearest(&gpu);
    // Each column has a pair of a texture and a sampler.
    let pairs: [[u64; 2]; 8] = [[1, 1], [2, 1], [0, 1], [3, 1], [1 << 32 | 1, 1], [u64::MAX, 1], [1, 0], [1, 2]];
    let arguments = gpu.buffer(&pairs);
    let air = with_arguments(fragment(), 16, &[member(0, 0, PLAIN), member(8, 0, "sampler")])
        .body("%pair = getelementptr [2 x i64], ptr addrspace(2) %arguments, i32 %i")
        .body(&LOAD_PAIR.replace("%arguments", "%pair"));
    let function = finish(air, &plain_sample("%uv"))
        .buffer(0, &arguments)
        .texture_array(ResourceArray::Textures, DescriptorType::SAMPLED_IMAGE, &images.each_ref().map(|it| &it.view))
        .sampler_array(&[&sampler, &sampler]);
    assert_picture(&shade(&gpu, function.clone()), 0.0, |x, _| [*[6.0, 7.0].get(x).unwrap_or(&0.0); 4]);

    let shortened = function.clone().constant(ResourceArray::Textures.length_constant(), 2u32);
    assert_picture(&shade(&gpu, shortened), 0.0, |x, _| [if x == 0 { 6.0 } else { 0.0 }; 4]);
    let message = refusal(&gpu, function.constant(ResourceArray::Textures.length_constant(), 4u32));
    assert!(message.contains("the layout has 3 descriptors there; make it 4"), "{message}");
}

#[test]
fn a_pixel_chooses_between_bound_resources_and_those_of_a_buffer() {
    let gpu = Gpu::new();
    if gpu.skips_without(INDEXING) {
        return;
    }
    let bound = filled(&gpu, 9.0);
    let indexed = numbered(&gpu, shape());
    let repeat = gpu.sampler(Filter::NEAREST, Address::REPEAT);
    let clamp = gpu.sampler(Filter::NEAREST, Address::CLAMP_TO_EDGE);
    let arguments = gpu.buffer(&[1u64, 1]);
    let air = with_arguments(fragment(), 16, &[member(0, 0, PLAIN), member(8, 0, "sampler")]);
    // The buffer's pair is copied as numbers, beside the bound pair, to an array that stays in memory.
    let air = air.texture(0, PLAIN, "bound").sampler(0, "clamp").body(
        "%copy = alloca [4 x i64]
         %both = load <2 x i64>, ptr addrspace(2) %arguments, align 8
         store <2 x i64> %both, ptr %copy, align 8
         %third = getelementptr i64, ptr %copy, i32 2
         store ptr addrspace(1) %bound, ptr %third
         %fourth = getelementptr i64, ptr %copy, i32 3
         store ptr addrspace(2) %clamp, ptr %fourth
         %column = and i32 %i, 1
         %row = and i32 %j, 1
         %texture_at = getelementptr [2 x i64], ptr %copy, i32 %column, i32 0
         %sampler_at = getelementptr [2 x i64], ptr %copy, i32 %row, i32 1
         %texture = load ptr addrspace(1), ptr %texture_at
         %sampler = load ptr addrspace(2), ptr %sampler_at
         %beyond = fadd <2 x float> %uv, <float 1.0, float 0.0>",
    );
    let function = finish(air, &plain_sample("%beyond"))
        .buffer(0, &arguments)
        .texture(0, &bound)
        .sampler(0, &clamp)
        .texture_array(ResourceArray::Textures, DescriptorType::SAMPLED_IMAGE, &[&bound.view, &indexed.view])
        .sampler_array(&[&clamp, &repeat]);
    let expected = |x, y| if x % 2 == 1 { [9.0; 4] } else { number(if y % 2 == 1 { 7 } else { x }, y, 0, 0) };
    assert_picture(&shade(&gpu, function), 0.0, expected);
}

/// The members are in a nested struct behind a pointer, and only their declarations tell which array each is in.
#[test]
fn a_size_comes_from_the_array_of_the_declared_type() {
    let gpu = Gpu::new();
    if gpu.skips_without(INDEXING) {
        return;
    }
    let sampled = gpu.image(ImageShape::new(RGBA, 3, 1));
    let writable = gpu.image(ImageShape::new(RGBA, 5, 1));
    let pair = [member(0, 0, PLAIN), member(8, 0, "texture2d<float, write>")].join(", ");
    let nested = format!(r#"!"air.struct_type_info", !{{{pair}}}, i32 8, i32 16, i32 2, !"Pair", !"pairs""#);
    let pointee = buffer_of(40, &[nested]);
    let pointer =
        format!(r#"i32 0, i32 8, i32 0, !"Inner", !"inner", !"air.indirect_argument", !{{i32 0, {pointee}}}"#);
    let body = "%inner = load ptr addrspace(1), ptr addrspace(2) %arguments
                %column = and i32 %i, 1
                %at = getelementptr {i64, [2 x [2 x i64]]}, ptr addrspace(1) %inner, i32 0, i32 1, i32 %column, i32 0
                %next = getelementptr i64, ptr addrspace(1) %at, i32 1
                %sampled = load ptr addrspace(1), ptr addrspace(1) %at
                %writable = load ptr addrspace(1), ptr addrspace(1) %next
                %first = call i32 @air.get_width_texture_2d(ptr addrspace(1) %sampled, i32 0)
                %second = call i32 @air.get_width_texture_2d(ptr addrspace(1) %writable, i32 0)
                %is_nil = call i1 @air.is_null_texture_2d(ptr addrspace(1) %sampled)
                %r = uitofp i32 %first to float
                %g = uitofp i32 %second to float
                %b = uitofp i1 %is_nil to float\n";
    let inner = gpu.buffer(&[99u64, 1, 1, 0, 1]);
    let arguments = gpu.buffer(&[inner.address()]);
    let air = with_arguments(fragment(), 8, &[pointer]);
    let function = finish(air, &(body.to_owned() + &returning_colour(["%r", "%g", "%b", "0.0"])))
        .texture_array(ResourceArray::Textures, DescriptorType::SAMPLED_IMAGE, &[&sampled.view; 2])
        .texture_array(ResourceArray::WritableTextures, DescriptorType::STORAGE_IMAGE, &[&writable.view; 2]);
    for function in [function.clone().buffer(0, &arguments), function.by_address(0, arguments.address())] {
        assert_picture(&shade(&gpu, function), 0.0, |x, _| [[3.0, 5.0, 0.0, 0.0], [0.0, 5.0, 1.0, 0.0]][x % 2]);
    }
}

#[test]
fn one_array_holds_textures_of_several_types_to_read_write_and_update() {
    let gpu = Gpu::new();
    if gpu.skips_without(INDEXING) {
        return;
    }
    let source = gpu.image_with(ImageShape::new(vk::Format::R32_SINT, 1, 1), &[-4i32]);
    let copy = gpu.image(shape());
    let counter = gpu.image(ImageShape::new(vk::Format::R32_UINT, 1, 1));
    let arguments = gpu.buffer(&[[1u64, 1, 2]]);
    // The buffer declares nothing, as when a handle is cast from an integer.
    let body = "%ids = load <3 x i64>, ptr addrspace(2) %arguments, align 8
                %id0 = extractelement <3 x i64> %ids, i32 0
                %id1 = extractelement <3 x i64> %ids, i32 1
                %id2 = extractelement <3 x i64> %ids, i32 2
                %source = inttoptr i64 %id0 to ptr addrspace(1)
                %copy = inttoptr i64 %id1 to ptr addrspace(1)
                %counter = inttoptr i64 %id2 to ptr addrspace(1)
                %read = call { <4 x i32>, i8 } @air.read_texture_2d.s.v4i32(ptr addrspace(1) %source, <2 x i32> zeroinitializer, i32 0, i32 1)
                %integers = extractvalue { <4 x i32>, i8 } %read, 0
                %floats = sitofp <4 x i32> %integers to <4 x float>
                call void @air.write_texture_2d.v4f32(ptr addrspace(1) %copy, <2 x i32> %ij, <4 x float> %floats, i32 0, i32 2)
                %old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1) %counter, <2 x i32> zeroinitializer, <2 x i32> zeroinitializer, <4 x i32> splat (i32 1), i32 0, i32 3)
                ret <4 x float> zeroinitializer";
    let writable = [&copy.view, &copy.view, &counter.view];
    let function = finish(fragment().constant_buffer(0, "arguments"), body)
        .buffer(0, &arguments)
        .texture_array(ResourceArray::Textures, DescriptorType::SAMPLED_IMAGE, &[&source.view; 2])
        .texture_array(ResourceArray::WritableTextures, DescriptorType::STORAGE_IMAGE, &writable);
    shade(&gpu, function);
    assert_picture(&copy, 0.0, |_, _| [-4.0, 0.0, 0.0, 1.0]);
    assert_eq!(counter.read::<u32>(), [64]);
}

#[test]
fn reflection_has_each_array_at_its_place() {
    let library = Library::open(sampling_a_pair().code).unwrap();
    let mut options = Options::default();
    options.set_place(Argument::Array(ResourceArray::Samplers), Place::descriptor(3, 1)).unwrap();
    options.constants.set_u32(ResourceArray::Samplers.length_constant(), 12);
    let bindings = library.function("main").unwrap().translate(&options).unwrap().reflection.bindings;
    let found: Vec<_> = bindings.iter().map(|it| (it.argument.to_string(), it.set, it.binding, it.count)).collect();
    assert_eq!(found, [("buffer(0)".into(), 1, 0, 1), ("textures".into(), 1, 200, 0), ("samplers".into(), 3, 1, 12)]);
}

#[test]
fn a_device_without_descriptor_indexing_is_named() {
    let library = Library::open(sampling_a_pair().code).unwrap();
    for feature in [Feature::SampledImageIndexing, Feature::RuntimeArrays] {
        let mut options = Options::default();
        options.target.features.remove(feature);
        let error = library.function("main").unwrap().translate(&options).unwrap_err();
        assert_eq!(error.cause, Cause::MissingFeature(feature));
    }
}

#[test]
fn the_layer_names_the_array_or_the_feature_that_is_missing() {
    let gpu = Gpu::new();
    let arguments = gpu.buffer(&[1u64, 1]);
    let message = refusal(&gpu, sampling_a_pair().buffer(0, &arguments));
    let missing = if gpu.instance.offers(INDEXING) { r#"the array "textures""# } else { "NonUniformIndexing" };
    assert!(message.contains(missing), "{message}");
}

#[test]
fn every_array_and_shape_gives_valid_code_for_any_device() {
    let types = [
        "depth2d<float, sample>",
        "texturecube<half, read>",
        "texture2d_ms<uint, read>",
        "texture_buffer<int, read>",
        "texture_buffer<float, read_write>",
        "sampler",
    ];
    let members: Vec<_> = (0..).zip(types).map(|(index, name)| member(8 * index, 0, name)).collect();
    let mut air = with_arguments(fragment(), 48, &members);
    for (index, name) in ["depths", "cube", "samples", "texels", "writable", "sampler"].iter().enumerate() {
        let space = if *name == "sampler" { 2 } else { 1 };
        air = air.body(&format!(
            "%at{index} = getelementptr [6 x i64], ptr addrspace(2) %arguments, i32 %i, i32 {index}
             %{name} = load ptr addrspace({space}), ptr addrspace(2) %at{index}"
        ));
    }
    let body = "%compared = call { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1) %depths, ptr addrspace(2) %sampler, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
                %level = call float @air.calculate_clamped_lod_depth_2d(ptr addrspace(1) %depths, ptr addrspace(2) %sampler, <2 x float> %uv, i32 0)
                %count = call i32 @air.get_num_samples_texture_2d_ms(ptr addrspace(1) %samples)
                %face = call { <4 x half>, i8 } @air.read_texture_cube.v4f16(ptr addrspace(1) %cube, <2 x i32> %ij, i32 %count, i32 0, i32 1)
                %read = call { <4 x i32>, i8 } @air.read_texture_buffer_1d.s.v4i32(ptr addrspace(1) %texels, i32 %j, i32 1)
                %integers = extractvalue { <4 x i32>, i8 } %read, 0
                %first = extractelement <4 x i32> %integers, i32 0
                %old = call { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1) %writable, i32 %first, i32 3)
                %kept = extractvalue { <4 x float>, i8 } %old, 0
                %halves = extractvalue { <4 x half>, i8 } %face, 0
                %floats = fpext <4 x half> %halves to <4 x float>
                call void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1) %writable, i32 %j, <4 x float> %floats, i32 3)
                %passed = extractvalue { float, i8 } %compared, 0
                %sum = fadd float %passed, %level
                %colour = insertelement <4 x float> %kept, float %sum, i32 0
                ret <4 x float> %colour";
    let library = Library::open(finish(air, body).code).unwrap();
    let mut small = Options::default();
    small.target.vulkan_minor = 1;
    small.target.features.remove(Feature::Int64);
    for options in [Options::default(), small] {
        let shader = library.function("main").unwrap().translate(&options).unwrap();
        tools::spirv_val(&shader.spirv).unwrap();
        let bindings: Vec<_> = shader.reflection.bindings.iter().map(|it| (it.binding, it.written)).collect();
        assert_eq!(bindings, [(0, false), (176, false), (200, false), (202, false), (203, true), (204, false)]);
    }
}

#[test]
fn a_texture_is_copied_between_buffers_unless_it_is_bound() {
    let gpu = Gpu::new();
    let arguments = gpu.buffer(&[17u64]);
    let copy = gpu.buffer(&[0u64]);
    let storing = |name: &str| {
        let air =
            with_arguments(Air::kernel("main"), 8, &[member(0, 0, PLAIN)]).buffer(1, "copy").texture(0, PLAIN, "bound");
        let air = air.body("%member = load ptr addrspace(1), ptr addrspace(2) %arguments");
        let body = format!("store ptr addrspace(1) %{name}, ptr addrspace(1) %copy\nret void");
        finish(air, &body).buffer(0, &arguments).buffer(1, &copy)
    };
    gpu.dispatch(&storing("member"), Grid::ONE);
    assert_eq!(copy.read::<u64>(), [17]);
    let message = gpu.try_dispatch(&storing("bound"), Grid::ONE).unwrap_err().message;
    assert!(message.contains("it stores a bound texture or sampler"), "{message}");
}
