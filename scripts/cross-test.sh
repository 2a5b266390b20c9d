#!/usr/bin/env bash
# Builds the archives for Windows and for Linux on aarch64, and tests what each installs, under Wine and under qemu.
# Name `windows` or `aarch64` for one of them. With --release they are optimised, and are left in dist/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ ${1:-} == --release ]]; then
    shift
    out=dist
else
    out=target/cross/unoptimised
    export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
fi
(($#)) || set -- windows aarch64

for platform in "$@"; do scripts/cross-setup.sh "$platform"; done
export PATH=$PWD/target/cross/rust/bin:$PATH CARGO_TARGET_DIR=$PWD/target/cross/build

for platform in "$@"; do (
    if [[ $platform == windows ]]; then
        export CARGO_BUILD_TARGET=x86_64-win7-windows-gnu RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
        export TARGET_CC=x86_64-w64-mingw32-gcc TARGET_AR=x86_64-w64-mingw32-ar
        # .ci/run never sees the code under cfg(windows). On this target one lint overlooks a thread-local's `const`.
        cargo clippy --release --locked -p airlift -p airlift-layer -p airlift-mvk -- \
            -D warnings -A clippy::missing_const_for_thread_local
    else
        export CARGO_BUILD_TARGET=aarch64-unknown-linux-gnu
        export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    fi
    built=$(scripts/build.sh -p airlift-cross-test)
    archive=$(scripts/archive.sh $out)
    "tests/cross/$platform.sh" "$archive" "$built"
    echo "$archive: ok"
) done
