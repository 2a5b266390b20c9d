//! A small target, textures whose texels tell where they are, and a check of every pixel.

use crate::shaders::cover;
use airlift::Feature;
use airlift_test_support::{Draw, Function, Gpu, Image, ImageShape, Owned, vk};

/// The target's width and height.
pub const N: usize = 8;
pub const RGBA: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
pub type Texel = [f32; 4];

/// The texels that a gather takes: from the bottom left, against the clock.
pub const GATHERED: [[usize; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

pub fn shape() -> ImageShape {
    ImageShape::new(RGBA, N as u32, N as u32)
}

pub fn target(gpu: &Gpu) -> Image<'_> {
    gpu.image(shape())
}

/// A new target, with `fragment` run on each of its pixels.
#[track_caller]
pub fn shade<'g>(gpu: &'g Gpu, fragment: Function) -> Image<'g> {
    let target = target(gpu);
    gpu.draw(&Draw::new(cover(), fragment, &target));
    target
}

/// `fragment` as it is, and as a device that cannot demote to a helper would get it.
pub fn with_and_without_demote<'f>(gpu: &Gpu, fragment: Function<'f>) -> [Function<'f>; 2] {
    let mut target = gpu.target(vk::ShaderStageFlags::FRAGMENT);
    target.features.remove(Feature::Demote);
    [fragment.clone(), fragment.translated_for(&target)]
}

/// What [`numbered`] holds. `slice` is a layer, a face or a depth. No texel is zero.
pub fn number(x: usize, y: usize, slice: usize, level: usize) -> Texel {
    [x, y, slice, level + 1].map(|it| it as f32)
}

pub fn numbered(gpu: &Gpu, shape: ImageShape) -> Image<'_> {
    let image = gpu.image(shape);
    for level in 0..shape.levels {
        let [width, height, depth] = shape.size.map(|size| (size as usize >> level).max(1));
        let texel = |at| number(at % width, at / width % height, at / width / height, level as usize);
        image.write_level(level, &(0..width * height * depth * shape.layers as usize).map(texel).collect::<Vec<_>>());
    }
    image
}

/// The message with which `fragment` is refused.
#[track_caller]
pub fn refusal(gpu: &Gpu, fragment: Function) -> String {
    gpu.try_draw(&Draw::new(cover(), fragment, &target(gpu))).unwrap_err().message
}

pub fn nearest(gpu: &Gpu) -> Owned<'_, vk::Sampler> {
    gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT)
}

/// `expected` takes a column and a row. Further layers continue the rows.
#[track_caller]
pub fn assert_picture(image: &Image, tolerance: f32, expected: impl Fn(usize, usize) -> Texel) {
    let width = image.shape.size[0] as usize;
    for (at, got) in image.read::<Texel>().into_iter().enumerate() {
        let (x, y) = (at % width, at / width);
        let want = expected(x, y);
        let is_near = got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance);
        assert!(is_near, "pixel ({x}, {y}) is {got:?}, not {want:?}");
    }
}
