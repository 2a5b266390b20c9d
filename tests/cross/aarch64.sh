#!/usr/bin/env bash
# Installs the archive for aarch64 and runs it under qemu, with Debian's loader, validation layer and lavapipe for arm64.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export HOME=$work/home
prefix=$HOME/.local
mkdir unpacked
tar -xzf "$archive" -C unpacked --strip-components=1
unpacked/scripts/install.sh >/dev/null
rm -r unpacked

export VK_DRIVER_FILES=$tools/arm64/usr/share/vulkan/icd.d/lvp_icd.aarch64.json
export XDG_DATA_DIRS=$tools/arm64/usr/share
qemu=(qemu-aarch64 -cpu cortex-a72 -L "$tools/arm64" -E "LD_LIBRARY_PATH=$prefix/lib")
run() { "${qemu[@]}" "$@"; }
airlift() { run "$prefix/bin/airlift" "$@"; }
check_translators aarch64-linux-gnu-gcc "$prefix"

application=("$built/airlift-cross-test" by-name "$prefix/lib/libairlift_mvk.so" "${libraries[@]}")
expect 0 "$right" run "${application[@]}"

# Without binfmt_misc a program under qemu cannot start another for aarch64, so each goes through qemu again.
application[1]=by-environment
VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation expect 0 "$right" airlift run -- "${qemu[@]}" "${application[@]}"
expect 0 "Airlift is above the validation layer" airlift run -- "${qemu[@]}" "$prefix/libexec/airlift/airlift-doctor"
