//! Draws a small dashboard to a PNG with the shaders of GPUI, Zed's toolkit, exactly as Apple's compiler left them.
//!
//!     cargo run --example render -- picture.png
//!
//! The test support crate is an ordinary Vulkan application: it passes AIR where SPIR-V would go, with the layer on.

use airlift_test_support::vk::{self, BlendFactor};
use airlift_test_support::{Config, Draw, Function, Gpu, Image, ImageShape};
use std::error::Error;
use std::fs::File;

const WIDTH: u32 = 720;
const HEIGHT: u32 = 360;
/// Left, top, width and height, in pixels.
type Bounds = [f32; 4];
/// Hue, saturation, lightness and alpha.
type Colour = [f32; 4];
const EVERYTHING: Bounds = [0.0, 0.0, WIDTH as f32, HEIGHT as f32];

/// GPUI's `Quad`, word by word. Its integers are held as their bits.
#[derive(Clone, Copy)]
struct Quad([f32; 40]);

impl Quad {
    // The word at which each member starts.
    const BORDER_STYLE: usize = 1;
    const BOUNDS: usize = 2;
    const CONTENT_MASK: usize = 6;
    const BACKGROUND_KIND: usize = 10;
    const SOLID_COLOUR: usize = 12;
    const GRADIENT_ANGLE: usize = 16;
    const FIRST_STOP_COLOUR: usize = 17;
    const SECOND_STOP_COLOUR: usize = 22;
    const SECOND_STOP_POSITION: usize = 26;
    const BORDER_COLOUR: usize = 28;
    const CORNER_RADII: usize = 32;
    const BORDER_WIDTHS: usize = 36;

    const DASHED: f32 = f32::from_bits(1);
    const LINEAR_GRADIENT: f32 = f32::from_bits(1);

    fn new(bounds: Bounds, radius: f32, colour: Colour) -> Self {
        Self([0.0; 40])
            .with(Self::BOUNDS, &bounds)
            .with(Self::CONTENT_MASK, &EVERYTHING)
            .with(Self::SOLID_COLOUR, &colour)
            .with(Self::CORNER_RADII, &[radius; 4])
    }

    fn gradient(bounds: Bounds, radius: f32, degrees: f32, from: Colour, to: Colour) -> Self {
        Self::new(bounds, radius, from)
            .with(Self::BACKGROUND_KIND, &[Self::LINEAR_GRADIENT])
            .with(Self::GRADIENT_ANGLE, &[degrees])
            .with(Self::FIRST_STOP_COLOUR, &from)
            .with(Self::SECOND_STOP_COLOUR, &to)
            .with(Self::SECOND_STOP_POSITION, &[1.0])
    }

    fn border(self, width: f32, colour: Colour) -> Self {
        self.with(Self::BORDER_COLOUR, &colour).with(Self::BORDER_WIDTHS, &[width; 4])
    }

    fn dashed(self) -> Self {
        self.with(Self::BORDER_STYLE, &[Self::DASHED])
    }

    fn with(mut self, word: usize, values: &[f32]) -> Self {
        self.0[word..][..values.len()].copy_from_slice(values);
        self
    }
}

struct Painter<'g> {
    gpu: &'g Gpu,
    target: Image<'g>,
}

impl Painter<'_> {
    /// One instance of the functions `KIND_vertex` and `KIND_fragment`.
    fn paint(&self, kind: &str, instance: &[f32]) {
        let corners = self.gpu.buffer(&[[0f32, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
        let instance = self.gpu.buffer(instance);
        let size = self.gpu.buffer(&[WIDTH, HEIGHT]);
        let function = |stage| Function::from_package("gpui", &format!("{kind}_{stage}")).buffer(1, &instance);
        let vertex = function("vertex").buffer(0, &corners).buffer(2, &size);
        let mut draw = Draw::new(vertex, function("fragment"), &self.target).quad();
        draw.blend = (draw.blend.blend_enable(true))
            .src_color_blend_factor(BlendFactor::SRC_ALPHA)
            .dst_color_blend_factor(BlendFactor::ONE_MINUS_SRC_ALPHA)
            .src_alpha_blend_factor(BlendFactor::ONE)
            .dst_alpha_blend_factor(BlendFactor::ONE);
        self.gpu.draw(&draw);
    }

    fn quad(&self, quad: Quad) {
        self.paint("quad", &quad.0);
    }

    fn shadow(&self, bounds: Bounds, radius: f32, blur: f32, colour: Colour) {
        let [left, top, width, height] = bounds;
        let lowered = [left, top + blur * 0.7, width, height];
        let radii = [radius; 4];
        let words = [lowered, radii, EVERYTHING, colour, bounds, radii];
        self.paint("shadow", &[&[0.0, blur], words.as_flattened(), &[0.0; 2]].concat());
    }
}

fn dashboard(painter: &Painter) {
    let white = |alpha| [0.0, 0.0, 1.0, alpha];
    let slate = |lightness| [0.64, 0.28, lightness, 1.0];
    let vivid = |hue: f32| [hue.fract(), 0.88, 0.62, 1.0];
    painter.quad(Quad::gradient(EVERYTHING, 0.0, 120.0, [0.68, 0.75, 0.56, 1.0], [0.97, 0.9, 0.7, 1.0]));

    let window = [48.0, 28.0, 624.0, 296.0];
    painter.shadow(window, 16.0, 14.0, [0.7, 0.6, 0.08, 0.6]);
    painter.quad(Quad::new(window, 16.0, slate(0.11)).border(1.0, white(0.2)));
    for (x, hue) in [(66.0, 0.01), (86.0, 0.11), (106.0, 0.36)] {
        painter.quad(Quad::new([x, 44.0, 12.0, 12.0], 6.0, vivid(hue)));
    }
    painter.quad(Quad::new([66.0, 76.0, 124.0, 28.0], 8.0, slate(0.22)));
    for (row, length) in [70.0, 54.0, 78.0, 46.0, 62.0].into_iter().enumerate() {
        let y = 83.0 + 32.0 * row as f32;
        painter.quad(Quad::new([76.0, y, 14.0, 14.0], 4.0, vivid(0.52 + 0.11 * row as f32)));
        painter.quad(Quad::new([100.0, y + 4.0, length, 6.0], 3.0, white(if row == 0 { 0.9 } else { 0.35 })));
    }
    painter.quad(Quad::new([66.0, 254.0, 124.0, 52.0], 10.0, white(0.03)).border(2.0, white(0.35)).dashed());

    for (x, hue) in [(210.0, 0.5), (362.0, 0.72), (514.0, 0.95)] {
        let card = [x, 52.0, 140.0, 76.0];
        painter.shadow(card, 12.0, 8.0, [hue, 0.9, 0.55, 0.35]);
        painter.quad(Quad::gradient(card, 12.0, 135.0, vivid(hue), vivid(hue + 0.13)));
        painter.quad(Quad::new([x + 14.0, 66.0, 26.0, 26.0], 13.0, white(0.15)).border(3.0, white(0.9)));
        painter.quad(Quad::new([x + 14.0, 106.0, 84.0, 7.0], 3.5, white(0.8)));
    }
    painter.quad(Quad::new([210.0, 148.0, 444.0, 158.0], 12.0, slate(0.15)).border(1.0, white(0.08)));
    for bar in (0..19).map(|bar| bar as f32) {
        let height = 52.0 + 3.0 * bar + 28.0 * (bar * 0.7).sin();
        let hue = 0.5 + bar / 36.0;
        let bounds = [227.0 + 22.0 * bar, 292.0 - height, 14.0, height];
        painter.quad(Quad::gradient(bounds, 7.0, 180.0, vivid(hue), [hue.fract(), 0.7, 0.35, 1.0]));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or("render.png".into());
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
    let painter = Painter { gpu: &gpu, target: gpu.image(ImageShape::new(vk::Format::R8G8B8A8_UNORM, WIDTH, HEIGHT)) };
    dashboard(&painter);

    let pixels: Vec<u8> = painter.target.read::<[u8; 4]>().into_iter().flat_map(|[r, g, b, _]| [r, g, b]).collect();
    let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("wrote {path}");
    Ok(())
}
