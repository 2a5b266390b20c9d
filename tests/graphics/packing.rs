//! The packed pixel types. Unpacking must agree with the driver's own formats, and packing with a search for the
//! nearest.

use crate::shaders::{TEXTURE, finish};
use airlift_test_support::vk::Format;
use airlift_test_support::{Air, Gpu, Grid, ImageShape};
use fastrand::Rng;

const COUNT: usize = 4096;
const GRID: Grid = Grid::groups([COUNT as u32 / 64, 1, 1], [64, 1, 1]);

/// `%word` and `%vector` point to the thread's elements of buffers 0 and 1.
fn kernel(word: &str) -> Air {
    let air = Air::kernel("main").builtin("thread_position_in_grid", "uint", "id");
    air.buffer(0, "words").buffer(1, "vectors").body(&format!(
        "%word = getelementptr {word}, ptr addrspace(1) %words, i32 %id
         %vector = getelementptr <4 x float>, ptr addrspace(1) %vectors, i32 %id"
    ))
}

/// The first [`COUNT`] of `words`, which are of the LLVM type `word`, through `air.unpack` and through a texture.
#[track_caller]
fn assert_unpacked(name: &str, word: &str, format: Format, words: &[u32]) {
    let gpu = Gpu::new();
    let texture = gpu.image_with(ImageShape::new(format, COUNT as u32, 1), words);
    let words = gpu.buffer(words);
    let run = |body: String| {
        let vectors = gpu.buffer(&[0f32; 4 * COUNT]);
        let air = kernel(word).texture(0, "texture2d<float, read>", "texture");
        let kernel = finish(air, &format!("{body}\nret void")).texture(0, &texture);
        gpu.dispatch(&kernel.buffer(0, &words).buffer(1, &vectors), GRID);
        vectors.read::<[f32; 4]>()
    };
    let expected = run(format!(
        "%at = insertelement <2 x i32> zeroinitializer, i32 %id, i32 0
         %texel = call <4 x float> @air.read_texture_2d.v4f32({TEXTURE}, <2 x i32> %at, i32 0, i32 1)
         store <4 x float> %texel, ptr addrspace(1) %vector"
    ));
    let unpacked = run(format!(
        "%bits = load {word}, ptr addrspace(1) %word
         %unpacked = call <3 x float> @air.unpack.unorm.{name}.v3f32({word} %bits)
         store <3 x float> %unpacked, ptr addrspace(1) %vector"
    ));
    for (got, want) in unpacked.iter().zip(&expected) {
        let agrees = |(got, want): (&f32, &f32)| {
            got == want || got.is_nan() && want.is_nan() || want.is_finite() && (got - want).abs() <= want * 1e-6
        };
        assert!(got[..3].iter().zip(want).all(agrees), "{name}: {got:?}, not {want:?}");
    }
}

#[test]
fn unpacking_agrees_with_the_formats() {
    let mut rng = Rng::with_seed(1);
    let words: Vec<u32> = (0..COUNT).map(|_| rng.u32(..)).collect();
    assert_unpacked("rgb565", "i16", Format::B5G6R5_UNORM_PACK16, &words);
    assert_unpacked("rg11b10f", "i32", Format::B10G11R11_UFLOAT_PACK32, &words);
    assert_unpacked("rgb9e5", "i32", Format::E5B9G9R9_UFLOAT_PACK32, &words);
}

/// Special values, and numbers of every size with few enough digits to make ties.
fn inputs() -> Vec<[f32; 4]> {
    let mut rng = Rng::with_seed(2);
    let special = [0.0, -0.0, -1.0, 1.0, 65_408.0, 1e9, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 511.75];
    let mut number = || match rng.u8(..8) {
        0 => special[rng.usize(..special.len())],
        _ => f32::from(rng.u16(..2048)) * 2f32.powi(rng.i32(-32..8)),
    };
    (0..COUNT).map(|_| [number(), number(), number(), 0.0]).collect()
}

#[track_caller]
fn assert_packed(name: &str, word: &str, expected: impl Fn([f64; 3]) -> u32) {
    let gpu = Gpu::new();
    let inputs = inputs();
    let words = gpu.buffer(&[0u32; COUNT]);
    let vectors = gpu.buffer(&inputs);
    let body = format!(
        "%given = load <3 x float>, ptr addrspace(1) %vector
         %packed = call {word} @air.pack.unorm.{name}.v3f32(<3 x float> %given)
         store {word} %packed, ptr addrspace(1) %word
         ret void"
    );
    gpu.dispatch(&finish(kernel("i32"), &body).buffer(0, &words).buffer(1, &vectors), GRID);
    for (got, [r, g, b, _]) in words.read::<u32>().into_iter().zip(inputs) {
        assert_eq!(got, expected([r, g, b].map(f64::from)), "{name} of {r}, {g}, {b}");
    }
}

/// NaN gives zero.
fn limited(x: f64, max: f64) -> f64 {
    if x.is_nan() { 0.0 } else { x.clamp(0.0, max) }
}

/// The code of the finite float with `fraction_bits` that is nearest to `x`, or the even one of two.
fn nearest_small_float(x: f64, fraction_bits: u32) -> u32 {
    let one = 1u32 << fraction_bits;
    if x.is_nan() {
        return 32 * one - 1;
    }
    if x == f64::INFINITY {
        return 31 * one;
    }
    let value = |code: u32| {
        let significand = if code < one { code } else { one + code % one };
        f64::from(significand) / f64::from(one) * 2f64.powi((code / one).max(1) as i32 - 15)
    };
    let distance = |code| (value(code) - limited(x, 1e6)).abs();
    (0..31 * one).min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then((a % 2).cmp(&(b % 2)))).unwrap()
}

#[test]
fn packing_finds_the_nearest() {
    assert_packed("rgb565", "i16", |[r, g, b]| {
        let field = |x, scale: f64| (limited(x, 1.0) * scale).round_ties_even() as u32;
        field(r, 31.0) | field(g, 63.0) << 5 | field(b, 31.0) << 11
    });
    assert_packed("rg11b10f", "i32", |[r, g, b]| {
        nearest_small_float(r, 6) | nearest_small_float(g, 6) << 11 | nearest_small_float(b, 5) << 22
    });
    assert_packed("rgb9e5", "i32", |colour| {
        let mantissas =
            |exponent: i32| colour.map(|x| (limited(x, 65_408.0) * 2f64.powi(24 - exponent)).round() as u64);
        let exponent = (0..32).find(|&exponent| mantissas(exponent).iter().all(|&it| it < 512)).unwrap();
        let [r, g, b] = mantissas(exponent);
        (r | g << 9 | b << 18) as u32 | (exponent as u32) << 27
    });
}
