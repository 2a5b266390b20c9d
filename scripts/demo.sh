#!/usr/bin/env bash
# Sets up, builds, and runs Apple-compiled shaders through the layer. It installs Airlift into target/demo only.
#   vulkan (default)   a plain Vulkan program adds two arrays with one of MLX's kernels
#   sdl                a program for SDL's GPU API draws target/demo/blit.png with SDL's own Metal shaders
#   wgpu               a wgpu program computes a softmax with one of MLX's kernels
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

demo=target/demo
airlift=$demo/bin/airlift

demo_vulkan() {
    local library
    library=$(scripts/fetch-libraries.py mlx)
    cc examples/mlx_add.c -I $demo/include -lvulkan -o $demo/mlx_add
    $airlift run -- $demo/mlx_add "$library"
}

demo_sdl() {
    local sdl vertex fragment
    sdl=$(scripts/build-sdl.sh)
    vertex=$(scripts/fetch-libraries.py sdl3 --with FullscreenVert)
    fragment=$(scripts/fetch-libraries.py sdl3 --with BlitFrom2D)
    cc examples/sdl_blit.c -I "$sdl/include" -L "$sdl/lib" -Wl,-rpath,"$sdl/lib" -lSDL3 -o $demo/sdl_blit
    $airlift wrap "$vertex" --entry FullscreenVert --as main -o $demo/vertex.spv
    $airlift wrap "$fragment" --entry BlitFrom2D --as main -o $demo/fragment.spv
    $airlift run -- $demo/sdl_blit $demo/vertex.spv $demo/fragment.spv $demo/blit.png
}

demo_wgpu() {
    local library
    library=$(scripts/fetch-libraries.py mlx)
    $airlift wrap "$library" --entry block_softmax_float32 --as main --threadgroup 64 -o $demo/softmax.spv
    $airlift run -- cargo run --locked -p airlift-wgpu -- $demo/softmax.spv 1 2 3 4
}

name=${1:-vulkan}
if (($# > 1)) || ! declare -F "demo_$name" >/dev/null; then
    echo "usage: $0 [vulkan|sdl|wgpu]" >&2
    exit 2
fi
if [[ $name == sdl ]]; then scripts/setup.sh --sdl-demo; else scripts/setup.sh --demo; fi
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
scripts/install.sh --prefix $demo >/dev/null
"demo_$name"
