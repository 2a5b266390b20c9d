//! Path-traces nine Cornell boxes to a PNG, with the unmodified `shaders.metallib` of the crate `metal`'s ray tracer.
//!
//!     cargo run --example ray_tracer -- picture.png [FRAMES]
//!
//! It needs a device with `VK_KHR_ray_query`, such as Mesa 26's lavapipe.

mod renderer;
mod scene;

use airlift_test_support::{Config, Gpu, vk};
use renderer::Settings;
use scene::Scene;
use std::error::Error;
use std::fs::File;

const WIDTH: u32 = 480;
const HEIGHT: u32 = 360;
const DEFAULT_FRAMES: u32 = 64;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().unwrap_or("rays.png".into());
    let frames = match arguments.next() {
        Some(text) => text.parse()?,
        None => DEFAULT_FRAMES,
    };
    let gpu = Gpu::with(&Config { validation: false, acceleration_structures: true, ..Config::default() });
    if !gpu.instance.offers(vk::KHR_RAY_QUERY_NAME) {
        return Err("the device lacks VK_KHR_ray_query; name another driver in VK_DRIVER_FILES".into());
    }

    let scene = Scene::cornell_boxes(WIDTH as f32 / HEIGHT as f32);
    let settings =
        Settings { width: WIDTH, height: HEIGHT, uses_intersection_functions: true, uses_primitive_data: true };
    let mut random = fastrand::Rng::with_seed(0);
    let seeds: Vec<u32> = (0..WIDTH * HEIGHT).map(|_| random.u32(..1 << 20)).collect();
    let traced = renderer::trace(&gpu, &scene, settings, &seeds, frames);

    let pixels: Vec<u8> = renderer::present(&gpu, &traced).into_iter().flat_map(|[r, g, b, _]| [r, g, b]).collect();
    let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("wrote {path}");
    Ok(())
}
