#!/usr/bin/env bash
# Installs what is missing, on Debian 12 or later, as root or through sudo.
# With --demo, only what the demos need, and any packages named after it; --sdl-demo adds what builds SDL.
# With neither, the test tools too.
set -euo pipefail

packages=(build-essential ca-certificates git python3 python3-pip libvulkan1 libvulkan-dev mesa-vulkan-drivers)
case ${1:-} in
--demo) packages+=("${@:2}") ;;
--sdl-demo) packages+=(cmake) ;;
"") packages+=(cmake vulkan-validationlayers vulkan-tools spirv-tools glslang-tools llvm-14 llvm-19 xvfb xauth pkgconf valgrind) ;;
*) echo "usage: $0 [--demo [PACKAGE]... | --sdl-demo]" >&2; exit 2 ;;
esac

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

missing=()
for package in "${packages[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null || missing+=("$package")
done

PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
has_rust() {
    local found
    found=$(rustc --version 2>/dev/null | cut -d' ' -f2) || true
    printf '%s\n' "$least" "${found:-0}" | sort -VC
}
if ! has_rust && ! command -v rustup >/dev/null; then
    # Debian 12's own rustc is too old and it has no rustup, but it keeps a recent Rust for building browsers.
    if grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then missing+=(rustc-web cargo-web); else missing+=(rustup); fi
fi

if ((${#missing[@]})); then
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so install your system's equivalents of: ${missing[*]}" >&2
        exit 0
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi
if ! has_rust && command -v rustup >/dev/null; then
    rustup toolchain install stable --profile minimal
fi
if ! has_rust; then
    echo "Airlift needs Rust $least, and \`rustc\` is older or missing. With rustup, run \`rustup default stable\`." >&2
    echo "On Debian 12 without it, add bookworm-security to apt's sources and run this again." >&2
    exit 1
fi
