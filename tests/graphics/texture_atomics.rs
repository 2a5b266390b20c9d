//! Atomic operations on textures, in the signatures of Apple's compiler.

use crate::shaders::{TEXTURE, finish};
use airlift_test_support::vk::{Format, ImageViewType as Kind};
use airlift_test_support::{Air, Gpu, Grid, ImageShape};

#[test]
fn every_operation_finds_its_texel_in_every_shape() {
    let gpu = Gpu::new();
    let line = ImageShape::new(Format::R32_UINT, 4, 1);
    let plane = ImageShape::new(Format::R32_UINT, 4, 4);
    let at = "<2 x i32> <i32 3, i32 1>";
    let offset = "<2 x i32> <i32 -1, i32 2>";
    let in_volume = "<3 x i16> <i16 3, i16 1, i16 0>, <3 x i16> <i16 -1, i16 2, i16 1>";
    for (name, shape, place, index) in [
        ("1d", ImageShape { kind: Kind::TYPE_1D, ..line }, "i32 2".to_owned(), 2),
        ("1d_array", ImageShape { kind: Kind::TYPE_1D_ARRAY, layers: 2, ..line }, "i32 2, i32 1".to_owned(), 6),
        ("2d", plane, format!("{at}, {offset}"), 14),
        (
            "2d_array",
            ImageShape { kind: Kind::TYPE_2D_ARRAY, layers: 2, ..plane },
            format!("{at}, i32 1, {offset}"),
            30,
        ),
        ("3d", ImageShape { kind: Kind::TYPE_3D, size: [4, 4, 2], ..plane }, in_volume.to_owned(), 30),
        ("cube", ImageShape { kind: Kind::CUBE, layers: 6, ..plane }, format!("{at}, i32 2"), 39),
        ("cube_array", ImageShape { kind: Kind::CUBE_ARRAY, layers: 12, ..plane }, format!("{at}, i32 2, i32 1"), 135),
    ] {
        let suffix = format!("explicit_texture_{name}.u.v4i32");
        let body = format!(
            "%expected = alloca <4 x i32>
             call void @air.atomic_store_{suffix}({TEXTURE}, <4 x i32> splat (i32 5), {place}, i32 0, i32 3)
             %five = call <4 x i32> @air.atomic_fetch_add_{suffix}({TEXTURE}, {place}, <4 x i32> splat (i32 2), i32 0, i32 3)
             %seven = call <4 x i32> @air.atomic_exchange_{suffix}({TEXTURE}, {place}, <4 x i32> splat (i32 30), i32 0, i32 3)
             %thirty = call <4 x i32> @air.atomic_load_{suffix}({TEXTURE}, {place}, i32 0, i32 3)
             store <4 x i32> %thirty, ptr %expected
             %twelve = add <4 x i32> %five, %seven
             %sum = add <4 x i32> %twelve, %thirty
             %done = call i1 @air.atomic_compare_exchange_weak_{suffix}({TEXTURE}, {place}, ptr %expected, <4 x i32> %sum, i32 0, i32 0, i32 3)
             ret void"
        );
        let texture = gpu.image(shape);
        let air = Air::kernel("main").texture(0, &format!("texture{name}<uint, read_write>"), "texture");
        gpu.dispatch(&finish(air, &body).storage_texture(0, &texture), Grid::ONE);
        let changed: Vec<_> = texture.read::<u32>().into_iter().enumerate().filter(|&(_, texel)| texel != 0).collect();
        assert_eq!(changed, [(index, 42)], "{name}");
    }
}
