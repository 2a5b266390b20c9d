//! Real SDL 3 draws with what `wrap` makes of its own Metal shaders, in `examples/sdl_blit.c`.

use crate::Sandbox;
use airlift_test_support::{application, libraries, tools};
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

const PICTURE_SIDE: usize = 256;
/// The picture shows 8 texels along each side.
const PIXELS_PER_TEXEL: usize = PICTURE_SIDE / 8;

fn build_example(program: &Path) {
    let sdl = tools::run(&mut Command::new(tools::root().join("scripts/build-sdl.sh")));
    let sdl = sdl.trim_end();
    let mut compiler = Command::new("cc");
    compiler.arg(tools::root().join("examples/sdl_blit.c")).args(["-Wall", "-Werror", "-o"]).arg(program);
    compiler.args([format!("-I{sdl}/include"), format!("-L{sdl}/lib"), format!("-Wl,-rpath,{sdl}/lib")]);
    tools::run(compiler.arg("-lSDL3"));
}

/// What the example's header says of the picture.
fn expected_pixel(x: usize, y: usize) -> [u8; 4] {
    let column = (4 + x / PIXELS_PER_TEXEL) as u8;
    let row = (2 + y / PIXELS_PER_TEXEL) as u8;
    [column * 17, row * 17, (column + row) % 2 * 255, 255]
}

#[test]
fn sdl_draws_the_right_picture_with_wrapped_shaders() {
    let sandbox = Sandbox::with(&[
        ("vertex", libraries::library_with("sdl3", "FullscreenVert")),
        ("fragment", libraries::library_with("sdl3", "BlitFrom2D")),
    ]);
    sandbox.succeed("wrap vertex --entry FullscreenVert --as main -o vertex.spv");
    sandbox.succeed("wrap fragment --entry BlitFrom2D --as main -o fragment.spv");
    let program = sandbox.path().join("sdl_blit");
    build_example(&program);
    let arguments = ["vertex.spv", "fragment.spv", "blit.png"];
    application::run_with_layer(Command::new(program).args(arguments).current_dir(sandbox.path()));

    let mut reader = png::Decoder::new(Cursor::new(sandbox.read("blit.png"))).read_info().unwrap();
    let mut pixels = vec![[0; 4]; PICTURE_SIDE * PICTURE_SIDE];
    let frame = reader.next_frame(pixels.as_flattened_mut()).unwrap();
    assert_eq!(frame.buffer_size(), pixels.as_flattened().len());
    for (y, row) in pixels.chunks(PICTURE_SIDE).enumerate() {
        for (x, &pixel) in row.iter().enumerate() {
            assert_eq!(pixel, expected_pixel(x, y), "at {x}, {y}");
        }
    }
}
