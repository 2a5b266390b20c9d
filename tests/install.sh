#!/usr/bin/env bash
# Installs from a release archive and from a git URL, removes the sources, and runs MLX's kernel with each result.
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

# expect STATUS TEXT COMMAND...
expect() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    output=$("$@" 2>&1) || status=$?
    if ((status != wanted)) || [[ $output != *"$text"* || $output == *VUID* ]]; then
        printf 'FAILED: %s\ngave status %s, and should give %s and "%s":\n%s\n' "$*" "$status" "$wanted" "$text" "$output" >&2
        exit 1
    fi
}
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
expect 1 "the layer is off" "${at_home[@]}" ./mlx_add "$library"
expect 0 "will run: half and bfloat" "${at_home[@]}" home/.local/bin/airlift doctor
"${at_home[@]}" home/.local/bin/airlift doctor --json >device.json
expect 0 '"max_threads_per_threadgroup": 1024' \
    home/.local/bin/airlift reflect "$library" --entry vv_Addfloat32 --device device.json
expect 1 "validation layer is above Airlift" "${at_home[@]}" VK_INSTANCE_LAYERS=$validation home/.local/bin/airlift doctor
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
