//! Textures without samplers: reading, writing, atomics and sizes.

use crate::canvas::{N, RGBA, Texel, assert_picture, number, numbered, shade, shape};
use crate::shaders::{TEXTURE, finish, fragment, returning_colour, returning_texel};
use airlift_test_support::vk::{DescriptorType, Format, ImageViewType as Kind};
use airlift_test_support::{Air, Gpu, Grid, ImageShape, skip};

/// Reads a numbered texture, which `expected` leaves where it says `None`.
#[track_caller]
fn assert_read(
    shape: ImageShape,
    [kind, access, setup, operands]: [&str; 4],
    expected: impl Fn(usize, usize) -> Option<Texel>,
) {
    let gpu = Gpu::new();
    if access == "read_write" && !gpu.reads_as_storage(RGBA) {
        return skip("read_write textures: the driver reads no storage image without a format");
    }
    let texture = numbered(&gpu, shape);
    let air = fragment().texture(0, &format!("texture{kind}<float, {access}>"), "texture").body(setup);
    let reader = finish(air, &returning_texel(&format!("read_texture_{kind}.v4f32({TEXTURE}, {operands}, i32 1)")));
    let reader = if access == "read" { reader.texture(0, &texture) } else { reader.storage_texture(0, &texture) };
    assert_picture(&shade(&gpu, reader), 0.0, |x, y| expected(x, y).unwrap_or_default());
}

#[test]
fn reads_outside_the_texture_give_zero() {
    let setup = "%at = sub <2 x i32> %ij, <i32 1, i32 2>";
    for access in ["read", "read_write"] {
        assert_read(
            ImageShape { size: [5, 3, 1], ..shape() },
            ["2d", access, setup, "<2 x i32> %at, i32 0"],
            |x, y| ((1..6).contains(&x) && (2..5).contains(&y)).then(|| number(x - 1, y - 2, 0, 0)),
        );
    }
}

#[test]
fn each_level_has_its_own_bounds() {
    let setup = "%at = insertelement <2 x i32> %ij, i32 1, i32 1";
    assert_read(ImageShape { levels: 3, ..shape() }, ["2d", "read", setup, "<2 x i32> %at, i32 %j"], |x, level| {
        (level < 3 && x < N >> level).then(|| number(x, 1, 0, level))
    });
}

#[test]
fn lines_layers_and_volumes_are_read_within_their_bounds() {
    let lines = ImageShape { kind: Kind::TYPE_1D_ARRAY, size: [5, 1, 1], layers: 3, ..shape() };
    assert_read(lines, ["1d_array", "read", "", "i32 %i, i32 %j, i32 0"], |x, y| {
        (x < 5 && y < 3).then(|| number(x, 0, y, 0))
    });
    let expected = |x, y| (y < 6 && x < 3).then(|| number(x, y, x, 0));
    let layers = ImageShape { kind: Kind::TYPE_2D_ARRAY, size: [8, 6, 1], layers: 3, ..shape() };
    assert_read(layers, ["2d_array", "read", "", "<2 x i32> %ij, i32 %i, i32 0"], expected);
    let setup = "%at = shufflevector <2 x i32> %ij, <2 x i32> undef, <3 x i32> <i32 0, i32 1, i32 0>";
    let volume = ImageShape { kind: Kind::TYPE_3D, size: [8, 6, 3], ..shape() };
    assert_read(volume, ["3d", "read", setup, "<3 x i32> %at, i32 0"], expected);
}

#[test]
fn a_cube_is_read_by_face() {
    let setup = "%across = urem i32 %i, 3
                 %down = udiv i32 %i, 3
                 %half = insertelement <2 x i32> undef, i32 %across, i32 0
                 %at = insertelement <2 x i32> %half, i32 %down, i32 1";
    let cube = ImageShape { kind: Kind::CUBE, size: [3, 3, 1], layers: 6, ..shape() };
    for access in ["read", "read_write"] {
        assert_read(cube, ["cube", access, setup, "<2 x i32> %at, i32 %j, i32 0"], |x, face| {
            (face < 6).then(|| number(x % 3, x / 3, face, 0))
        });
        let cubes = ImageShape { kind: Kind::CUBE_ARRAY, layers: 12, ..cube };
        assert_read(cubes, ["cube_array", access, setup, "<2 x i32> %at, i32 %j, i32 1, i32 0"], |x, face| {
            (face < 6).then(|| number(x % 3, x / 3, 6 + face, 0))
        });
    }
}

fn kernel() -> Air {
    Air::kernel("main").builtin("thread_position_in_grid", "uint2", "ij").body(
        "%i = extractelement <2 x i32> %ij, i32 0
         %j = extractelement <2 x i32> %ij, i32 1",
    )
}

/// Copies a texel as `metal_type` between two textures of `format`.
#[track_caller]
fn assert_copied(format: Format, [metal_type, vector, suffix]: [&str; 3], texel: [u32; 4]) {
    let gpu = Gpu::new();
    let source = gpu.image_with(ImageShape::new(format, 1, 1), &[texel]);
    let copy = gpu.image(ImageShape::new(format, 2, 1));
    let air = kernel().texture(0, &format!("texture2d<{metal_type}, read>"), "texture");
    let body = format!(
        "%result = call {{ {vector}, i8 }} @air.read_texture_2d.{suffix}({TEXTURE}, <2 x i16> zeroinitializer, i16 0, i32 1)
         %texel = extractvalue {{ {vector}, i8 }} %result, 0
         call void @air.write_texture_2d.{suffix}(ptr addrspace(1) %copy, <2 x i16> <i16 1, i16 0>, {vector} %texel, i16 0, i32 2)
         ret void"
    );
    let copier = finish(air.texture(1, &format!("texture2d<{metal_type}, write>"), "copy"), &body);
    gpu.dispatch(&copier.texture(0, &source).storage_texture(1, &copy), Grid::ONE);
    assert_eq!(copy.read::<[u32; 4]>(), [[0; 4], texel]);
}

#[test]
fn texels_of_every_type_are_read_and_written() {
    let (signed, unsigned) = (Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT);
    assert_copied(RGBA, ["half", "<4 x half>", "v4f16"], [0.5, -3.0, 65504.0, 1.0].map(f32::to_bits));
    assert_copied(signed, ["int", "<4 x i32>", "s.v4i32"], [-1, i32::MIN, 7, i32::MAX].map(i32::cast_unsigned));
    assert_copied(signed, ["short", "<4 x i16>", "s.v4i16"], [-1, -32768, 7, 32767].map(i32::cast_unsigned));
    assert_copied(unsigned, ["uint", "<4 x i32>", "u.v4i32"], [u32::MAX, 1 << 31, 7, 0]);
    assert_copied(unsigned, ["ushort", "<4 x i16>", "u.v4i16"], [65535, 32768, 7, 0]);
}

#[test]
fn writes_outside_the_texture_are_dropped() {
    let gpu = Gpu::new();
    let layers = gpu.image(ImageShape { kind: Kind::TYPE_2D_ARRAY, size: [5, 3, 1], layers: 2, ..shape() });
    let body = format!(
        "%layer = urem i32 %i, 3
         call void @air.write_texture_2d_array.v4f32({TEXTURE}, <2 x i32> %ij, i32 %layer, <4 x float> %position, i32 0, i32 2)
         ret <4 x float> %position"
    );
    let writer = finish(fragment().texture(0, "texture2d_array<float, write>", "texture"), &body);
    shade(&gpu, writer.storage_texture(0, &layers));
    assert_picture(&layers, 0.0, |x, y| {
        if x % 3 == y / 3 { [x as f32 + 0.5, (y % 3) as f32 + 0.5, 0.5, 1.0] } else { [0.0; 4] }
    });
}

#[test]
fn texture_buffers_are_read_and_written() {
    let gpu = Gpu::new();
    if gpu.is_swiftshader() {
        return skip("SwiftShader writes no texel buffer without a format");
    }
    let source = gpu.texel_buffer(Format::R8G8B8A8_UNORM, &[[255u8, 0, 0, 255], [0, 255, 0, 0]]);
    let copy = gpu.texel_buffer(RGBA, &[[9f32; 4]; 4]);
    let air = kernel().texture(0, "texture_buffer<float, read>", "texture").texture(
        1,
        "texture_buffer<float, write>",
        "copy",
    );
    let body = format!(
        "%result = call {{ <4 x float>, i8 }} @air.read_texture_buffer_1d.v4f32({TEXTURE}, i32 %i, i32 1)
         %texel = extractvalue {{ <4 x float>, i8 }} %result, 0
         %width = call i32 @air.get_width_texture_buffer_1d(ptr addrspace(1) %copy)
         %beyond = sub i32 %width, %i
         %mirrored = sub i32 %beyond, 1
         call void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1) %copy, i32 %mirrored, <4 x float> %texel, i32 2)
         ret void"
    );
    let copier = finish(air, &body).texture_buffer(0, DescriptorType::UNIFORM_TEXEL_BUFFER, &source);
    gpu.dispatch(
        &copier.texture_buffer(1, DescriptorType::STORAGE_TEXEL_BUFFER, &copy),
        Grid::groups([1; 3], [3, 1, 1]),
    );
    assert_eq!(copy.read::<Texel>(), [[9.0; 4], [0.0; 4], [0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn atomics_combine_every_thread_with_the_sign_of_the_texture() {
    let gpu = Gpu::new();
    // The rows offer -3 to 4 to a texel that holds 1.
    let cases =
        [("add", "s", 5), ("sub", "u", -3), ("min", "s", -3), ("min", "u", 0), ("max", "s", 4), ("max", "u", -1)];
    for (verb, sign, expected) in cases {
        let (metal_type, format) = if sign == "s" { ("int", Format::R32_SINT) } else { ("uint", Format::R32_UINT) };
        let texture = gpu.image_with(ImageShape::new(format, 3, 1), &[1i32; 3]);
        let body = format!(
            "%at = insertelement <2 x i32> %ij, i32 0, i32 1
             %offer = sub i32 %j, 3
             %value = insertelement <4 x i32> zeroinitializer, i32 %offer, i32 0
             %old = call <4 x i32> @air.atomic_fetch_{verb}_explicit_texture_2d.{sign}.v4i32({TEXTURE}, <2 x i32> %at, <4 x i32> %value, i32 0, i32 3)
             ret void"
        );
        let updater = finish(kernel().texture(0, &format!("texture2d<{metal_type}, read_write>"), "texture"), &body);
        gpu.dispatch(&updater.storage_texture(0, &texture), Grid::groups([1, 2, 1], [4, 4, 1]));
        assert_eq!(texture.read::<i32>(), [expected; 3], "{verb} {metal_type}");
    }
}

#[test]
fn sizes_and_counts() {
    let gpu = Gpu::new();
    let sized = |kind, size, layers, levels| ImageShape { kind, size, layers, levels, ..shape() };
    let (layers, cubes) = (sized(Kind::TYPE_2D_ARRAY, [20, 12, 1], 5, 3), sized(Kind::CUBE_ARRAY, [4, 4, 1], 18, 1));
    let samples = ImageShape { samples: 4, size: [6, 7, 1], ..shape() };
    let cases = [
        (
            "2d_array",
            layers,
            [("width", Some(1), 10), ("height", Some(2), 3), ("array_size", None, 5), ("num_mip_levels", None, 3)],
        ),
        (
            "3d",
            sized(Kind::TYPE_3D, [4, 6, 10], 1, 2),
            [("width", Some(0), 4), ("height", Some(0), 6), ("depth", Some(0), 10), ("depth", Some(1), 5)],
        ),
        (
            "cube_array",
            cubes,
            [("width", Some(0), 4), ("height", Some(0), 4), ("array_size", None, 3), ("num_mip_levels", None, 1)],
        ),
        (
            "2d_ms",
            samples,
            [("width", None, 6), ("height", None, 7), ("num_samples", None, 4), ("num_samples", None, 4)],
        ),
    ];
    for (kind, shape, queries) in cases {
        let ask = |(at, (what, level, _)): (usize, &(&str, Option<u32>, u8))| {
            let level = level.map(|level| format!(", i32 {level}")).unwrap_or_default();
            format!(
                "%n{at} = call i32 @air.get_{what}_texture_{kind}({TEXTURE}{level})\n%f{at} = uitofp i32 %n{at} to float\n"
            )
        };
        let body =
            queries.iter().enumerate().map(ask).collect::<String>() + &returning_colour(["%f0", "%f1", "%f2", "%f3"]);
        let (air, texture) =
            (fragment().texture(0, &format!("texture{kind}<float, read>"), "texture"), gpu.image(shape));
        assert_picture(&shade(&gpu, finish(air, &body).texture(0, &texture)), 0.0, |_, _| {
            queries.map(|query| query.2.into())
        });
    }
}

#[test]
fn compare_exchange_replaces_only_what_was_expected() {
    let gpu = Gpu::new();
    let texture = gpu.image_with(ImageShape::new(Format::R32_UINT, 2, 1), &[5u32, 6]);
    let body = format!(
        "%expected = alloca <4 x i32>
         store <4 x i32> splat (i32 5), ptr %expected
         %done = call i1 @air.atomic_compare_exchange_weak_explicit_texture_2d.u.v4i32({TEXTURE}, <2 x i32> %ij, ptr %expected, <4 x i32> <i32 9, i32 0, i32 0, i32 0>, i32 0, i32 0, i32 3)
         %found = load i32, ptr %expected
         %report = select i1 %done, i32 100, i32 %found
         %at = getelementptr i32, ptr addrspace(1) %reports, i32 %i
         store i32 %report, ptr addrspace(1) %at
         ret void"
    );
    let (air, reports) =
        (kernel().texture(0, "texture2d<uint, read_write>", "texture").buffer(0, "reports"), gpu.buffer(&[0u32; 2]));
    gpu.dispatch(&finish(air, &body).storage_texture(0, &texture).buffer(0, &reports), Grid::groups([1; 3], [2, 1, 1]));
    assert_eq!([texture.read::<u32>(), reports.read()], [[9, 6], [100, 6]]);
}
