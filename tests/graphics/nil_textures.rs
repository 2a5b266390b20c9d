//! Textures that are nil: by a constant, or as null descriptors.

use crate::canvas::{assert_picture, nearest, number, numbered, refusal, shade, shape};
use crate::shaders::{NO_OFFSET, OWN_LEVEL, SAMPLER, TEXTURE, finish, fragment, returning_colour};
use airlift::contract::{NIL, NIL_TEXTURE};
use airlift_test_support::vk::{self, DescriptorType, ImageViewType as Kind};
use airlift_test_support::{Air, Config, Function, Gpu, ImageShape};

/// Returns 1 in each component if `%texture`, whose intrinsics end in `suffix`, is nil.
fn asking(air: Air, suffix: &str) -> Function<'static> {
    let body = format!(
        "%is_nil = call i1 @air.is_null_{suffix}({TEXTURE})\n%answer = uitofp i1 %is_nil to float\n{}",
        returning_colour(["%answer"; 4])
    );
    finish(air, &body)
}

#[test]
fn every_shape_can_be_asked() {
    let gpu = Gpu::with(&Config { robustness: true, ..Config::default() });
    if gpu.skips_without(vk::EXT_ROBUSTNESS2_NAME) {
        return;
    }
    let sampled = DescriptorType::SAMPLED_IMAGE;
    for (metal_type, suffix, descriptor, shape) in [
        (
            "texture1d<float, read>",
            "texture_1d",
            sampled,
            ImageShape { kind: Kind::TYPE_1D, size: [8, 1, 1], ..shape() },
        ),
        ("texture2d<float, write>", "texture_2d", DescriptorType::STORAGE_IMAGE, shape()),
        ("depth2d<float, sample>", "depth_2d", sampled, shape()),
        ("texture2d_ms<float, read>", "texture_2d_ms", sampled, ImageShape { samples: 4, ..shape() }),
        ("texture3d<float, sample>", "texture_3d", sampled, ImageShape { kind: Kind::TYPE_3D, ..shape() }),
        ("texturecube<float, sample>", "texture_cube", sampled, ImageShape { kind: Kind::CUBE, layers: 6, ..shape() }),
    ] {
        let texture = gpu.image(shape);
        let asker = asking(fragment().texture(5, metal_type, "texture"), suffix);
        assert_picture(&shade(&gpu, asker.clone().textures(5, descriptor, &[&texture])), 0.0, |_, _| [0.0; 4]);
        assert_picture(&shade(&gpu, asker.clone().null_texture(5, descriptor)), 0.0, |_, _| [1.0; 4]);
        assert_picture(&shade(&gpu, asker.constant(NIL_TEXTURE + 5, NIL)), 0.0, |_, _| [1.0; 4]);
    }
}

#[test]
fn without_null_descriptors_asking_needs_no_binding() {
    let gpu = Gpu::new();
    let asker = asking(fragment().texture(0, "texture2d<float, read>", "texture"), "texture_2d");
    assert_picture(&shade(&gpu, asker.clone()), 0.0, |_, _| [0.0; 4]);
    let message = refusal(&gpu, asker.constant(NIL_TEXTURE, 1u32));
    assert!(message.contains("0xFFFFFFFF for a nil texture"), "{message}");
}

#[test]
fn a_nil_texture_gives_zeros_and_needs_neither_a_binding_nor_its_sampler() {
    let body = format!(
        "call void @air.write_texture_2d.v4f32(ptr addrspace(1) %written, <2 x i32> %ij, <4 x float> %position, i32 0, i32 2)
         %read = call <4 x float> @air.read_texture_2d.v4f32({TEXTURE}, <2 x i32> %ij, i32 0, i32 1)
         %sampled = call <4 x float> @air.sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %uv, {NO_OFFSET}, {OWN_LEVEL})
         %both = fadd <4 x float> %read, %sampled
         %sum = fadd <4 x float> %both, splat (float 3.0)
         ret <4 x float> %sum"
    );
    let air = fragment().texture(0, "texture2d<float, sample>", "texture").sampler(0, "sampler");
    let user = finish(air.texture(1, "texture2d<float, write>", "written"), &body);
    let gpu = Gpu::new();
    assert_picture(&shade(&gpu, user.constant(NIL_TEXTURE, NIL).constant(NIL_TEXTURE + 1, NIL)), 0.0, |_, _| [3.0; 4]);
}

#[test]
fn some_or_all_elements_of_an_array_may_be_nil() {
    let gpu = Gpu::new();
    let texture = numbered(&gpu, shape());
    let sampler = nearest(&gpu);
    let metadata = r#"!"air.texture", !"air.location_index", i32 2, i32 3, !"air.sample""#;
    let air = fragment().argument("ptr", "array<texture2d<float, sample>, 3>", "textures", metadata);
    let body = format!(
        "%index = urem i32 %i, 3
         %at = getelementptr ptr addrspace(1), ptr %textures, i32 %index
         %texture = load ptr addrspace(1), ptr %at
         %is_nil = call i1 @air.is_null_texture_2d({TEXTURE})
         %sampled = call <4 x float> @air.sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> %uv, {NO_OFFSET}, {OWN_LEVEL})
         %mark = select i1 %is_nil, <4 x float> splat (float 100.0), <4 x float> zeroinitializer
         %sum = fadd <4 x float> %sampled, %mark
         ret <4 x float> %sum"
    );
    let second_nil = finish(air.sampler(0, "sampler"), &body).constant(NIL_TEXTURE + 3, NIL);
    let bound = second_nil.clone().textures(2, DescriptorType::SAMPLED_IMAGE, &[&texture; 3]).sampler(0, &sampler);
    assert_picture(&shade(&gpu, bound), 0.0, |x, y| if x % 3 == 1 { [100.0; 4] } else { number(x, y, 0, 0) });
    let all_nil = second_nil.constant(NIL_TEXTURE + 2, NIL).constant(NIL_TEXTURE + 4, NIL);
    assert_picture(&shade(&gpu, all_nil), 0.0, |_, _| [100.0; 4]);
}
