#!/usr/bin/env bash
# Installs from a release archive and from a git URL, removes the sources, and runs MLX's kernel with each result.
# C programs use the installed libairlift, under valgrind.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
library=$("$root/scripts/fetch-libraries.py" mlx)
unset VK_ADD_LAYER_PATH VK_LAYER_PATH VK_INSTANCE_LAYERS XDG_DATA_HOME

# With the examples, dependencies have the features that they had under `cargo test --workspace`, and are not built again.
cd "$root"
cargo build --quiet --workspace --locked --lib --bins --examples
REAL_CARGO=$(command -v cargo)
export REAL_CARGO CHECKOUT=$root REAL_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
install -D tests/quick-cargo.sh "$work/quick/cargo"
export PATH=$work/quick:$PATH CARGO_TARGET_DIR=$work/target
cd "$work"

source "$root/tests/expect.sh"
sums="a + b = 1.5 12 23 34 45 56 67 -62"
validation=VK_LAYER_KHRONOS_validation

# Set-up must say so if Rust is still too old at its end, as Debian 12's is without its security updates.
mkdir old
printf '#!/bin/sh\necho rustc 1.85.0\n' | tee old/rustc >old/rustup
chmod +x old/*
expect 1 "Airlift needs Rust" env PATH="$work/old:$PATH" "$root/scripts/setup.sh" --demo

# An archive, into the default prefix of an empty home, where the loader looks by itself. No Rust is in reach.
mkdir unpacked home
tar -xzf "$("$root/scripts/archive.sh" "$work/dist")" -C unpacked --strip-components=1
at_home=(env HOME="$work/home" PATH=/usr/bin:/bin)
"${at_home[@]}" unpacked/scripts/install.sh >/dev/null
rm -r unpacked dist target
cc "$root/examples/mlx_add.c" -Wall -Werror -I home/.local/include -lvulkan -o mlx_add
c++ -fsyntax-only -Wall -Werror -xc++ home/.local/include/airlift.h
expect 0 "$sums" "${at_home[@]}" VK_INSTANCE_LAYERS=VK_LAYER_AIRLIFT_metal_air ./mlx_add "$library"
echo 'void vkSetWorkgroupSizeMVK(long, int, int, int); int main(void) { vkSetWorkgroupSizeMVK(0, 1, 1, 1); }' |
    cc -xc - -L home/.local/lib -lairlift_mvk -o links_moltenvks_command
expect 0 "" env LD_LIBRARY_PATH=home/.local/lib ./links_moltenvks_command
expect 0 "--device-index" bash -c 'source home/.local/share/bash-completion/completions/airlift
    COMP_WORDS=(airlift audit --device-i) COMP_CWORD=2; _airlift airlift --device-i audit; echo "${COMPREPLY[@]}"'
expect 0 "complete -c airlift" cat home/.local/share/fish/vendor_completions.d/airlift.fish
expect 0 "#compdef airlift" cat home/.local/share/zsh/site-functions/_airlift
expect 1 "the layer is off" "${at_home[@]}" ./mlx_add "$library"
expect 0 "will run: half and bfloat" "${at_home[@]}" home/.local/bin/airlift doctor
"${at_home[@]}" home/.local/bin/airlift doctor --json >device.json
expect 0 '"max_threads_per_threadgroup": 1024' \
    home/.local/bin/airlift reflect "$library" --entry vv_Addfloat32 --device device.json
expect 1 "validation layer is above Airlift" "${at_home[@]}" VK_INSTANCE_LAYERS=$validation home/.local/bin/airlift doctor

# libairlift, as pkg-config finds it.
read -ra flags < <(PKG_CONFIG_PATH=home/.local/lib/pkgconfig pkg-config --cflags --libs airlift)
cc "$root/examples/translate.c" -Wall -Werror "${flags[@]}" -o translate
cc "$root/tests/libairlift.c" -Wall -Werror -pthread "${flags[@]}" -o calls
c++ -fsyntax-only -Wall -Werror -xc++ home/.local/include/libairlift.h
rays=$("$root/scripts/fetch-libraries.py" metal-rs | grep raytracing)
expect 0 "binding 1: sum (written)" \
    env LD_LIBRARY_PATH=home/.local/lib ./translate "${rays/raytracing-/compute-}" sum sum.spv
spirv-val --target-env vulkan1.2 sum.spv

home/.local/bin/airlift wrap "$rays" --entry copyFragment --as main --convention sdl -o wrapped.spv
llvm-as-19 "$root/tests/libairlift.ll" -o stages.air
# target_with MEMBERS: the device's target for fragment functions, with those members replaced.
target_with() {
    python3 -c "import json; print(json.dumps(json.load(open('device.json'))['devices'][0]['targets']['fragment'] | $1))"
}
calls=(./calls "$rays" wrapped.spv "$(target_with '{}')" stages.air "$(target_with '{"varying_locations": 2}')")
# Valgrind runs one thread at a time.
expect 0 "" env LD_LIBRARY_PATH=home/.local/lib "${calls[@]}"
expect 0 "" env LD_LIBRARY_PATH=home/.local/lib valgrind --quiet --leak-check=full --error-exitcode=1 "${calls[@]}"
# as_the_command FILE ARGUMENT...
as_the_command() {
    home/.local/bin/airlift translate "${@:2}" -o expected.spv
    cmp "$1" expected.spv
}
as_the_command kernel.spv "$rays" --entry raytracingKernel --constant 0=24 --constant 1=true --link sphereIntersectionFunction
as_the_command vertex.spv "$rays" --entry copyVertex
as_the_command later.spv "$rays" --entry copyVertex
as_the_command unflipped.spv "$rays" --entry copyVertex --no-flip-y
as_the_command old.spv "$rays" --entry copyVertex --vulkan 1.1
as_the_command fragment.spv "$rays" --entry copyFragment --partner "$rays" --partner-entry copyVertex \
    --device device.json --device-index 0
as_the_command counted.spv wrapped.spv --entry main --binding 1.3=sampled_image
as_the_command pushed.spv stages.air --entry spread --convention moltenvk --push-constants 0:16
as_the_command terrain.spv stages.air --entry terrain
for stage in vert tesc; do cmp "terrain.$stage.spv" "expected.$stage.spv"; done
rm -r home

# A clone of the last commit, into a prefix with a space that is then moved.
git clone --quiet "file://$root" clone
CARGO_TARGET_DIR=$work/clone/target clone/scripts/install.sh --prefix "some prefix" >/dev/null
rm -rf clone
mv "some prefix" "moved prefix"
airlift=("${at_home[@]}" "$work/moved prefix/bin/airlift")
expect 0 "$sums" env VK_INSTANCE_LAYERS=$validation "${airlift[@]}" run -- ./mlx_add "$library"
expect 1 "does not find the layer" "${airlift[@]}" doctor
expect 0 "Airlift is above the validation layer" "${airlift[@]}" run -- "${airlift[-1]}" doctor

echo "Installation from an archive and from a git URL: ok"
