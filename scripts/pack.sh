#!/usr/bin/env bash
# Builds DIR/airlift-pack.tar.gz (default DIR: dist) and prints its path: a release build, the run-time benchmark, the
# tests that drive a device, and what they read. Its run.sh needs a Vulkan driver, and no network or toolchain.
# The tests run once here, on the driver in VK_DRIVER_FILES or else a recent lavapipe. It must be able to run them all.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=$(realpath -m -- "${1:-$root/dist}")
max_mib=64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pack=$work/airlift-pack

cd "$root"
scripts/setup.sh >&2
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
scripts/install.sh --prefix "$pack" >/dev/null
install -m755 scripts/run-pack.sh "$pack/run.sh"
install -m755 "$(command -v glslangValidator)" "$(command -v spirv-val)" "$pack/bin"
install -m644 "$(cc -print-file-name=libvulkan.so.1)" "$pack/lib"

# These spend their time in the driver and in the release's layer, so they need no optimising of their own.
cargo test --locked --package airlift --package airlift-layer --no-run --message-format json-render-diagnostics \
    --bench run_time --test arithmetic --test compute --test graphics --test layer |
    sed -n 's|.*"executable":"\([^"]*/deps/[^"]*\)".*|\1|p' |
    while read -r program; do
        name=${program##*/}
        install -D --strip "$program" "$pack/programs/${name%-*}"
    done

driver=()
if [[ ! ${VK_DRIVER_FILES:-} ]]; then
    recent=$(scripts/fetch-lavapipe.sh)
    drivers=("$recent"/share/vulkan/icd.d/lvp_icd*.json)
    driver=(LD_LIBRARY_PATH="$recent/lib" VK_DRIVER_FILES="${drivers[0]}")
    driver+=(VK_ADD_LAYER_PATH="$recent/share/vulkan/explicit_layer.d")
fi
env "${driver[@]}" AIRLIFT_TEST_FILL_PACK=1 AIRLIFT_TEST_NO_SKIPS=1 "$pack/run.sh" --seconds 7200 "$work/results" >&2

tar -C "$work" --owner=0 --group=0 -czf "$pack.tar.gz" airlift-pack
mib=$(du --apparent-size --block-size=1M "$pack.tar.gz" | cut -f1)
if ((mib >= max_mib)); then
    echo "The pack takes $mib MiB, and must stay under $max_mib." >&2
    exit 1
fi
install -Dm644 "$pack.tar.gz" -t "$out"
echo "$out/airlift-pack.tar.gz"
