//! Textures and samplers that are chosen while the function runs.

use crate::canvas::{assert_picture, nearest, number, numbered, shade, shape};
use crate::shaders::{finish, fragment, plain_sample, returning_texel};
use airlift::{Library, Options};
use airlift_test_support::vk::{DescriptorType, Filter, ImageViewType, SamplerAddressMode as Address};
use airlift_test_support::{Gpu, Image, ImageShape};
use rspirv::spirv::Op;

const PLAIN: &str = "texture2d<float, sample>";

fn filled(gpu: &Gpu, value: f32) -> Image<'_> {
    let image = gpu.image(shape());
    image.clear([value; 4]);
    image
}

#[test]
fn each_pixel_indexes_an_array_of_textures() {
    let gpu = Gpu::new();
    let (images, sampler) = ([1.0, 2.0, 3.0].map(|value| filled(&gpu, value)), nearest(&gpu));
    let metadata = r#"!"air.texture", !"air.location_index", i32 2, i32 3, !"air.sample""#;
    let air =
        fragment().argument("ptr", &format!("array<{PLAIN}, 3>"), "textures", metadata).sampler(0, "sampler").body(
            "%sum = add i32 %i, %j
         %index = urem i32 %sum, 3
         %at = getelementptr [3 x ptr addrspace(1)], ptr %textures, i32 0, i32 %index
         %texture = load ptr addrspace(1), ptr %at",
        );
    let fragment = finish(air, &plain_sample("%uv")).textures(2, DescriptorType::SAMPLED_IMAGE, &images.each_ref());
    assert_picture(&shade(&gpu, fragment.sampler(0, &sampler)), 0.0, |x, y| [((x + y) % 3 + 1) as f32; 4]);
}

#[test]
fn each_pixel_indexes_an_array_of_samplers() {
    let gpu = Gpu::new();
    let modes = [Address::REPEAT, Address::MIRRORED_REPEAT, Address::CLAMP_TO_EDGE];
    let (texture, samplers) = (numbered(&gpu, shape()), modes.map(|address| gpu.sampler(Filter::NEAREST, address)));
    let metadata = r#"!"air.sampler", !"air.location_index", i32 1, i32 3"#;
    let air = fragment().texture(0, PLAIN, "texture").argument("ptr", "array<sampler, 3>", "samplers", metadata);
    let air = air.body(
        "%sum = add i32 %i, %j
         %index = urem i32 %sum, 3
         %at = getelementptr [3 x ptr addrspace(2)], ptr %samplers, i32 0, i32 %index
         %sampler = load ptr addrspace(2), ptr %at
         %beyond = fadd <2 x float> %uv, <float 1.0, float 0.0>",
    );
    let fragment = finish(air, &plain_sample("%beyond")).texture(0, &texture).samplers(1, &samplers.each_ref());
    assert_picture(&shade(&gpu, fragment), 0.0, |x, y| number([x, 7 - x, 7][(x + y) % 3], y, 0, 0));
}

#[test]
fn a_select_of_textures_and_a_phi_of_samplers() {
    let gpu = Gpu::new();
    let (first, second) = (numbered(&gpu, shape()), filled(&gpu, 9.0));
    let samplers = [Address::REPEAT, Address::CLAMP_TO_EDGE].map(|address| gpu.sampler(Filter::NEAREST, address));
    let air = fragment()
        .texture(0, PLAIN, "first")
        .texture(1, PLAIN, "second")
        .sampler(0, "repeat")
        .sampler(1, "clamp")
        .body(
            "%is_odd = trunc i32 %i to i1
         %texture = select i1 %is_odd, ptr addrspace(1) %second, ptr addrspace(1) %first
         %is_high = icmp ult i32 %j, 3
         br i1 %is_high, label %high, label %join
         high:
         br label %join
         join:
         %sampler = phi ptr addrspace(2) [ %repeat, %high ], [ %clamp, %entry ]
         %beyond = fadd <2 x float> %uv, <float 1.0, float 0.0>",
        );
    let fragment = finish(air, &plain_sample("%beyond")).texture(0, &first).texture(1, &second);
    let picture = shade(&gpu, fragment.sampler(0, &samplers[0]).sampler(1, &samplers[1]));
    assert_picture(
        &picture,
        0.0,
        |x, y| if x % 2 == 1 { [9.0; 4] } else { number(if y < 3 { x } else { 7 }, y, 0, 0) },
    );
}

#[test]
fn each_pixel_writes_to_its_own_element_of_an_array() {
    let gpu = Gpu::new();
    let images = [(); 3].map(|()| gpu.image(shape()));
    let metadata = r#"!"air.texture", !"air.location_index", i32 0, i32 3, !"air.write""#;
    let air = fragment().argument("ptr", "array<texture2d<float, write>, 3>", "textures", metadata);
    let body = "%index = urem i32 %i, 3
                %at = getelementptr [3 x ptr addrspace(1)], ptr %textures, i32 0, i32 %index
                %texture = load ptr addrspace(1), ptr %at
                call void @air.write_texture_2d.v4f32(ptr addrspace(1) %texture, <2 x i32> %ij, <4 x float> splat (float 1.0), i32 0, i32 2)
                ret <4 x float> zeroinitializer";
    shade(&gpu, finish(air, body).textures(0, DescriptorType::STORAGE_IMAGE, &images.each_ref()));
    for (index, image) in images.iter().enumerate() {
        assert_picture(image, 0.0, |x, _| [(x % 3 == index).into(); 4]);
    }
}

#[test]
fn a_choice_of_textures_within_a_quad_keeps_its_derivatives() {
    let gpu = Gpu::new();
    let [small, large] =
        [16, 32].map(|size| numbered(&gpu, ImageShape { size: [size, size, 1], levels: 4, ..shape() }));
    let air = fragment().texture(0, PLAIN, "small").texture(1, PLAIN, "large").sampler(0, "sampler").body(
        "%is_odd = trunc i32 %i to i1
         %texture = select i1 %is_odd, ptr addrspace(1) %large, ptr addrspace(1) %small",
    );
    let sampler = nearest(&gpu);
    let fragment = finish(air, &plain_sample("%uv")).texture(0, &small).texture(1, &large).sampler(0, &sampler);

    // Lavapipe forgives sampling within a branch, so the picture alone would not show one.
    let shader = Library::open(fragment.code).unwrap().function("main").unwrap().translate(&Options::default());
    let module = rspirv::dr::load_words(shader.unwrap().spirv).unwrap();
    let samples = module.functions[0]
        .blocks
        .iter()
        .map(|block| block.instructions.iter().filter(|it| it.class.opcode == Op::ImageSampleImplicitLod).count());
    assert_eq!(samples.filter(|&count| count > 0).collect::<Vec<_>>(), [2]);
    assert_picture(&shade(&gpu, fragment), 0.0, |x, y| number(x, y, 0, 1 + x % 2));
}

#[test]
fn a_select_of_cubes_is_read() {
    const CUBE: &str = "texturecube<float, read>";
    let gpu = Gpu::new();
    let cube = ImageShape { kind: ImageViewType::CUBE, layers: 6, ..shape() };
    let first = numbered(&gpu, cube);
    let second = gpu.image(cube);
    let air = fragment().texture(0, CUBE, "first").texture(1, CUBE, "second").body(
        "%is_odd = trunc i32 %i to i1
         %texture = select i1 %is_odd, ptr addrspace(1) %second, ptr addrspace(1) %first",
    );
    let read =
        returning_texel("read_texture_cube.v4f32(ptr addrspace(1) %texture, <2 x i32> %ij, i32 4, i32 0, i32 1)");
    let picture = shade(&gpu, finish(air, &read).texture(0, &first).texture(1, &second));
    assert_picture(&picture, 0.0, |x, y| if x % 2 == 1 { [0.0; 4] } else { number(x, y, 4, 0) });
}
