//! Runs Apple-compiled kernels and a draw through an installed layer, and compares each result with one computed here.
//!
//!     airlift-cross-test by-name|by-environment MVK_LIBRARY METALLIB...
//!
//! The first argument says who turns the layer on. This starts no tool, so it runs on any platform.

use airlift::Library;
use airlift_test_support::{Config, Draw, Function, Gpu, Grid, ImageShape, vk};
use std::{env, fs, slice};

const COLUMNS: usize = 300;

struct Libraries(Vec<Library<Vec<u8>>>);

impl Libraries {
    /// The function, with the whole of its library.
    fn function(&self, name: &str) -> Function<'_> {
        let library = self.0.iter().find(|library| library.function(name).is_ok());
        Function::new(library.unwrap_or_else(|| panic!("no library has {name}")).bytes(), name)
    }
}

fn main() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [mode, mvk_library, paths @ ..] = &arguments[..] else { panic!("too few arguments") };
    let libraries = Libraries(paths.iter().map(|path| Library::open(fs::read(path).unwrap()).unwrap()).collect());
    keep_the_search_path();
    // The script turns validation on, since under Wine it is on the other side of the driver.
    let config = Config { layer: mode == "by-name", validation: false, ..Config::default() };
    let gpu = Gpu::with(&config);

    add(&gpu, &libraries);
    sort(&gpu, &libraries);
    soft_max(&gpu, &libraries);
    draw(&gpu, &libraries);
    refuse(&gpu, &libraries);
    // SAFETY: the library is Airlift's own, and runs no code as it loads.
    set_size_as_moltenvk(&gpu, &libraries, &unsafe { libloading::Library::new(mvk_library) }.unwrap());
    println!("all results are right");
}

/// The harness puts the layer that cargo has built first, once. Here the loader is to find the installed one.
fn keep_the_search_path() {
    const VARIABLE: &str = "VK_ADD_LAYER_PATH";
    let given = env::var_os(VARIABLE).unwrap_or_default();
    airlift_test_support::layer_folder();
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var(VARIABLE, given) };
}

/// Multiples of 1/32 in no order, whose sums are exact.
fn values(count: usize) -> Vec<f32> {
    (0..count).map(|n| (n * n * 37 % 251) as f32 / 32.0 - 4.0).collect()
}

/// MLX's, on a grid that ends within a threadgroup.
fn add(gpu: &Gpu, libraries: &Libraries) {
    let both = values(2 * COLUMNS);
    let (a, b) = both.split_at(COLUMNS);
    let buffers = [a, b, &[0.0; COLUMNS]].map(|data| gpu.buffer(data));
    let kernel = libraries.function("vv_Addfloat32");
    let kernel = kernel.buffer(0, &buffers[0]).buffer(1, &buffers[1]).buffer(2, &buffers[2]);
    gpu.dispatch(&kernel, Grid::threads([COLUMNS as u32, 1, 1], [64, 1, 1]));
    assert_eq!(buffers[2].read::<f32>(), a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<_>>());
}

/// MLX's, with threadgroup memory and barriers.
fn sort(gpu: &Gpu, libraries: &Libraries) {
    let mut row = values(COLUMNS);
    let [input, output] = [(); 2].map(|()| gpu.buffer(&row));
    let [length, stride] = [COLUMNS as u32, 1].map(|value| gpu.buffer(&[value]));
    let mut kernel = libraries.function("c_block_sort_float32_float32_bn128_tn4");
    for (index, buffer) in (0..).zip([&input, &output, &length, &stride, &stride, &length, &length]) {
        kernel = kernel.buffer(index, buffer);
    }
    gpu.dispatch(&kernel, Grid::groups([1; 3], [128, 1, 1]));
    row.sort_by(f32::total_cmp);
    assert_eq!(output.read::<f32>(), row);
}

/// ggml's, with SIMD-groups, which lavapipe has to emulate.
fn soft_max(gpu: &Gpu, libraries: &Libraries) {
    let row = values(COLUMNS);
    let [input, output] = [(); 2].map(|()| gpu.buffer(&row));
    let sizes = [COLUMNS as u64, 1, 1].map(|size| gpu.buffer(&[size]));
    let scale_and_biases = [1f32, 0.0, 0.0, 0.0, 0.0].map(|factor| gpu.buffer(&[factor]));
    let mut kernel = libraries.function("kernel_soft_max_f32").buffer(0, &input).same_as(1, 0).buffer(2, &output);
    for (index, buffer) in (3..).zip(sizes.iter().chain(&scale_and_biases)) {
        kernel = kernel.buffer(index, buffer);
    }
    gpu.dispatch(&kernel.threadgroup_memory(0, 128), Grid::groups([1; 3], [64, 1, 1]));
    let total: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
    for (found, x) in output.read::<f32>().into_iter().zip(row) {
        let expected = f64::from(x).exp() / total;
        assert!((f64::from(found) / expected - 1.0).abs() < 1e-5, "{found}, not {expected}");
    }
}

/// A triangle of metal-rs's that covers the target. Red rises to the right, and green upward, as Metal's y does.
fn draw(gpu: &Gpu, libraries: &Libraries) {
    const SIZE: u32 = 16;
    let corner = |x: f32, y: f32| [x, y, (x + 1.0) / 2.0, (y + 1.0) / 2.0, 0.25];
    let corners = gpu.buffer(&[corner(-1.0, -1.0), corner(3.0, -1.0), corner(-1.0, 3.0)]);
    let target = gpu.image(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, SIZE, SIZE));
    gpu.draw(&Draw::new(libraries.function("vs").buffer(0, &corners), libraries.function("ps"), &target));

    let pixels = target.read::<[f32; 4]>();
    let centre = |n: u32| (n as f32 + 0.5) / SIZE as f32;
    for n in 0..SIZE * SIZE {
        let found = pixels[n as usize];
        let expected = [centre(n % SIZE), 1.0 - centre(n / SIZE), 0.25, 1.0];
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
            "pixel {n}: {found:?}, not {expected:?}"
        );
    }
}

/// The size is refused during translation, so the failure also reaches the dump folder.
fn refuse(gpu: &Gpu, libraries: &Libraries) {
    let buffer = gpu.buffer(&[0u32]);
    let kernel = libraries.function("sum").buffer(0, &buffer).buffer(1, &buffer);
    let refusal = gpu.try_dispatch(&kernel, Grid::groups([1; 3], [2048, 1, 1])).unwrap_err();
    assert_eq!(refusal.code, vk::Result::ERROR_INVALID_SHADER_NV);
    assert!(refusal.message.contains("limit of 1024"), "{}", refusal.message);
}

/// The library that exports MoltenVK's command has to find the layer. Only then is this size refused.
fn set_size_as_moltenvk(gpu: &Gpu, libraries: &Libraries, mvk_library: &libloading::Library) {
    type SetWorkgroupSize = extern "system" fn(vk::ShaderModule, u32, u32, u32);
    let stage = gpu.stage(vk::ShaderStageFlags::COMPUTE, &libraries.function("sum")).unwrap();
    // SAFETY: this is the signature of that name.
    let set_size = unsafe { mvk_library.get::<SetWorkgroupSize>(b"vkSetWorkgroupSizeMVK") }.unwrap();
    set_size(stage.info().module, 2048, 1, 1);

    // SAFETY: each create-info borrows all that it points to, and the layout is destroyed once.
    let created = unsafe {
        let layout = gpu.create_pipeline_layout(&Default::default(), None).unwrap();
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(layout);
        let created = gpu.create_compute_pipelines(vk::PipelineCache::null(), slice::from_ref(&info), None);
        gpu.destroy_pipeline_layout(layout, None);
        created
    };
    let message = gpu.refusal(created.unwrap_err().1).message;
    assert!(message.contains("limit of 1024"), "{message}");
}
