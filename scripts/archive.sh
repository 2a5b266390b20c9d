#!/usr/bin/env bash
# Builds DIR/airlift-VERSION-ARCH-linux.tar.gz (default DIR: dist) and prints its path. CARGO_BUILD_TARGET names another
# platform; for Windows the archive is a .zip. The install script in it needs no Rust toolchain.
set -euo pipefail

out=$(realpath -m -- "${1:-$(dirname "${BASH_SOURCE[0]}")/../dist}")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

built=$(scripts/build.sh)
platform=${CARGO_BUILD_TARGET:-$(uname -m)}
name=airlift-$(sed -n 's/^Version: //p' "$built/airlift.pc")-${platform%%-*}

pack_for_linux() {
    install -D "$built"/{airlift,airlift-doctor,airlift.pc,lib{VkLayer_airlift,airlift_mvk,libairlift}.so} \
        -t "$work/$name/built"
    cp -r --parents scripts/install.sh {layer,libairlift}/include manifest docs LICENSE-* ./*.md "$work/$name"
    tar -C "$work" --owner=0 --group=0 -czf "$work/$archive" "$name"
}

# The archive is laid out as an installation, so it also works where it is unpacked.
pack_for_windows() {
    local top=$work/$name
    install -D "$built"/{airlift.exe,{VkLayer_airlift,airlift_mvk,libairlift}.dll} -t "$top/bin"
    install -D "$built/airlift-doctor.exe" -t "$top/libexec/airlift"
    install -D "$built/libairlift_mvk.dll.a" -t "$top/lib"
    install -D "$built/liblibairlift.dll.a" "$top/lib/libairlift.dll.a"
    install -D "$built/airlift.pc" -t "$top/lib/pkgconfig"
    install -D {layer,libairlift}/include/*.h -t "$top/include"
    install -D LICENSE-* -t "$top/share/doc/airlift"
    mkdir -p "$top/scripts" "$top/share/vulkan/explicit_layer.d"
    sed 's/$/\r/' scripts/install.cmd >"$top/scripts/install.cmd"
    sed -e 's|../../../lib/libVkLayer_airlift.so|..\\\\..\\\\..\\\\bin\\\\VkLayer_airlift.dll|' -e 's/"LINUX"/"WINDOWS"/' \
        manifest/VkLayer_airlift.json >"$top/share/vulkan/explicit_layer.d/VkLayer_airlift.json"
    cp -r docs ./*.md "$top"
    (cd "$work" && python3 -m zipfile --create "$archive" "$name")
}

if [[ $platform == *-windows-* ]]; then
    name+=-windows
    archive=$name.zip
    pack_for_windows
else
    name+=-linux
    archive=$name.tar.gz
    pack_for_linux
fi
install -Dm644 "$work/$archive" -t "$out"
echo "$out/$archive"
