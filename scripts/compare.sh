#!/usr/bin/env bash
# Sets up, and runs the benchmarks of docs/performance.md. It takes about 20 minutes on two cores.
# VK_DRIVER_FILES chooses the driver.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh
peer=$PWD/target/peer
PATH=$peer/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
scripts/fetch-libraries.py >/dev/null
command -v metal2vulkan >/dev/null || cargo install --quiet --root "$peer" metal2vulkan --version 0.1.0

export METAL2VULKAN_LLVM_DIS=${METAL2VULKAN_LLVM_DIS:-$(command -v llvm-dis-19)}
export METAL2VULKAN_SPIRV_VAL=${METAL2VULKAN_SPIRV_VAL:-$(command -v spirv-val)}
# A compile that comes from Mesa's cache would time nothing.
export MESA_SHADER_CACHE_DISABLE=true
cargo bench --locked --package airlift --package airlift-layer --bench '*'
