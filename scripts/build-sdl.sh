#!/usr/bin/env bash
# Builds the SDL 3 that tests/libraries.toml pins, and prints the folder with its include/ and lib/.
# Debian 12 has no SDL 3. This one has only the GPU API on Vulkan, with no window, and is kept beside the libraries.
set -euo pipefail
fetch=$(dirname "${BASH_SOURCE[0]}")/fetch-libraries.py

library=$("$fetch" sdl3 --with FullscreenVert)
prefix=$(dirname "$library")-built
# Tests ask from several processes at once.
exec 9>"$prefix.lock"
flock 9

if [[ ! -d $prefix ]]; then
    echo "Building SDL, once." >&2
    work=$(mktemp -d "$prefix.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    "$fetch" sdl3 --archive | tar -xz -C "$work" --strip-components=1

    options=(-DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_LIBDIR=lib -DSDL_UNIX_CONSOLE_BUILD=ON)
    for part in AUDIO RENDER CAMERA JOYSTICK HAPTIC HIDAPI POWER SENSOR DIALOG TRAY TEST_LIBRARY ASSEMBLY \
        X11 WAYLAND KMSDRM OPENGL OPENGLES DBUS IBUS LIBUDEV LIBURING; do
        options+=("-DSDL_$part=OFF")
    done
    {
        cmake -S "$work/SDL" -B "$work/build" "${options[@]}" &&
            cmake --build "$work/build" --parallel "$(nproc)" &&
            cmake --install "$work/build" --prefix "$work/installed"
    } >"$work/log" 2>&1 || { tail -n 40 "$work/log" >&2; exit 1; }
    mv "$work/installed" "$prefix"
fi
echo "$prefix"
