//! What lies beyond a texture's bounds, and beyond the range of its format.

use crate::canvas::{assert_picture, shade};
use crate::shaders::{TEXTURE, finish, fragment, returning_texel};
use airlift::Feature;
use airlift::contract::COMPONENT_BITS;
use airlift_test_support::vk::{self, DescriptorType, Format, ImageViewType as Kind};
use airlift_test_support::{Air, Config, Function, Gpu, Grid, ImageShape, skip};

/// A texture's only texels have 5 in red.
fn red_or_nothing(is_in_range: bool) -> [f32; 4] {
    [if is_in_range { 5.0 } else { 0.0 }, 0.0, 0.0, 1.0]
}

fn reader(kind: &str, access: &str, operands: &str) -> Function<'static> {
    let metal_kind = kind.replace("buffer_1d", "_buffer");
    let air = fragment().texture(0, &format!("texture{metal_kind}<float, {access}>"), "texture");
    let air =
        air.body("%ijk = shufflevector <2 x i32> %ij, <2 x i32> zeroinitializer, <3 x i32> <i32 0, i32 2, i32 1>");
    finish(air, &returning_texel(&format!("read_texture_{kind}.v4f32({TEXTURE}, {operands}, i32 1)")))
}

#[test]
fn a_read_out_of_range_has_alpha_one_if_the_format_has_none() {
    let gpu = Gpu::new();
    if gpu.skips_without_feature(Feature::RobustImages) {
        return;
    }
    let red = ImageShape::new(Format::R32_SFLOAT, 4, 4);
    let row = "<2 x i32> <i32 0, i32 0>";
    // The columns and the rows that are in range.
    for (kind, shape, operands, [columns, rows]) in [
        ("1d", ImageShape { kind: Kind::TYPE_1D, size: [4, 1, 1], ..red }, "i32 %i, i32 0".to_owned(), [4, 8]),
        ("2d", red, "<2 x i32> %ij, i32 0".to_owned(), [4, 4]),
        ("2d", ImageShape { levels: 2, ..red }, format!("{row}, i32 %i"), [2, 8]),
        (
            "2d_array",
            ImageShape { kind: Kind::TYPE_2D_ARRAY, layers: 3, ..red },
            format!("{row}, i32 %j, i32 0"),
            [8, 3],
        ),
        ("2d_ms", ImageShape { samples: 4, ..red }, format!("{row}, i32 %j"), [8, 4]),
        ("3d", ImageShape { kind: Kind::TYPE_3D, size: [4, 4, 2], ..red }, "<3 x i32> %ijk, i32 0".to_owned(), [4, 2]),
    ] {
        let texture = gpu.image(shape);
        texture.clear([5.0; 4]);
        let picture = shade(&gpu, reader(kind, "read", &operands).texture(0, &texture));
        assert_picture(&picture, 0.0, |x, y| red_or_nothing(x < columns && y < rows));
    }
}

#[test]
fn so_has_that_of_a_writable_cube() {
    let gpu = Gpu::new();
    if !gpu.reads_as_storage(Format::R32_SFLOAT) {
        return skip("read_write textures: the driver reads no storage image without a format");
    }
    let cubes =
        gpu.image(ImageShape { kind: Kind::CUBE_ARRAY, layers: 12, ..ImageShape::new(Format::R32_SFLOAT, 1, 1) });
    cubes.clear([5.0; 4]);
    let reader = reader("cube_array", "read_write", "<2 x i32> zeroinitializer, i32 %i, i32 %j, i32 0");
    let picture = shade(&gpu, reader.storage_texture(0, &cubes));
    assert_picture(&picture, 0.0, |face, layer| red_or_nothing(face < 6 && layer < 2));
}

#[test]
fn so_has_that_of_a_texture_buffer_with_robust_buffers() {
    let gpu = Gpu::with(&Config { robustness: true, ..Config::default() });
    if gpu.skips_without(vk::EXT_ROBUSTNESS2_NAME) {
        return;
    }
    let texels = gpu.texel_buffer(Format::R32_SFLOAT, &[5f32; 4]);
    let reader = reader("buffer_1d", "read", "i32 %i");
    let picture = shade(&gpu, reader.texture_buffer(0, DescriptorType::UNIFORM_TEXEL_BUFFER, &texels));
    assert_picture(&picture, 0.0, |x, _| red_or_nothing(x < 4));
}

/// Writes `%texel`, which `setup` makes from `%given`, the content of buffer 0.
fn writer(metal_type: &str, setup: &str) -> Function<'static> {
    let sign = if metal_type == "int" { "s" } else { "u" };
    let air = Air::kernel("main").texture(4, &format!("texture2d<{metal_type}, write>"), "texture").buffer(0, "input");
    let body = format!(
        "%given = load <4 x i32>, ptr addrspace(1) %input
         {setup}
         call void @air.write_texture_2d.{sign}.v4i32({TEXTURE}, <2 x i32> zeroinitializer, <4 x i32> %texel, i32 0, i32 2)
         ret void"
    );
    finish(air, &body)
}

const UNCHANGED: &str = "%texel = bitcast <4 x i32> %given to <4 x i32>";

#[test]
fn integers_saturate_to_the_stated_width() {
    let gpu = Gpu::new();
    let input = gpu.buffer(&[70_000i32, -70_000, 100, 300]);
    // The format is wider than the constant says, so that nothing but the shader can have saturated.
    for (metal_type, bits, expected) in [
        ("int", 8, [127, -128, 100, 127]),
        ("int", 16, [32_767, -32_768, 100, 300]),
        ("int", 32, [70_000, -70_000, 100, 300]),
        ("uint", 8, [255, 255, 100, 255]),
        ("uint", 10, [1023, 1023, 100, 3]),
        ("uint", 16, [65_535, 65_535, 100, 300]),
    ] {
        let format = if metal_type == "int" { Format::R32G32B32A32_SINT } else { Format::R32G32B32A32_UINT };
        let texture = gpu.image(ImageShape::new(format, 1, 1));
        let writer = writer(metal_type, UNCHANGED).constant::<u32>(COMPONENT_BITS + 4, bits);
        gpu.dispatch(&writer.buffer(0, &input).storage_texture(4, &texture), Grid::ONE);
        assert_eq!(texture.read::<[i32; 4]>(), [expected], "{metal_type} of {bits} bits");
    }
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
}

#[test]
fn without_a_width_only_integers_that_may_not_fit_get_a_warning() {
    let gpu = Gpu::new();
    let input = gpu.buffer(&[1u32; 4]);
    let texture = gpu.image(ImageShape::new(Format::R8G8B8A8_UINT, 1, 1));
    let write = |setup| gpu.dispatch(&writer("uint", setup).buffer(0, &input).storage_texture(4, &texture), Grid::ONE);
    write("%texel = and <4 x i32> %given, splat (i32 255)");
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
    write(UNCHANGED);
    let warnings = gpu.instance.take_warnings();
    assert!(matches!(&warnings[..], [warning] if warning.contains("constant 0x10404")), "{warnings:?}");
}
