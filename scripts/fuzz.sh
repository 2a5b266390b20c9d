#!/usr/bin/env bash
# Sets up, and runs each fuzz target for SECONDS.
# An input may take 2 GiB and 10 seconds. Inputs that fail are left in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || { echo "usage: $0 SECONDS [search|container|bitcode|translate]..." >&2; exit 2; }
seconds=$1
shift
(($#)) || set -- search container bitcode translate

scripts/setup.sh
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
# Debian 12's spirv-val is older than cooperative matrices, and would reject sound output.
if command -v micromamba >/dev/null; then
    tools=$PWD/target/spirv-tools
    [[ -d $tools ]] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge spirv-tools
    PATH=$tools/bin:$PATH
fi
if [[ " $* " == *" translate "* && ! $(spirv-val --version) =~ 20(2[6-9]|[3-9][0-9])\. ]]; then
    echo "The target translate needs spirv-val 2026 or later on the path, or micromamba to get it." >&2
    exit 1
fi
# The versions that the product is built with.
cp Cargo.lock fuzz/

if [[ ! -d fuzz/corpus ]]; then
    fixtures=$(mktemp -d)
    trap 'rm -rf "$fixtures"' EXIT
    AIRLIFT_TEST_KEEP_BITCODE=$fixtures cargo test --locked --test compute --test graphics
    cargo run --manifest-path fuzz/Cargo.toml --no-default-features --example seed -- fuzz/corpus "$fixtures"/*
fi

for target; do
    # The translator has no unsafe code for a sanitizer to watch, and without one stable Rust is enough.
    CARGO_INCREMENTAL=1 cargo fuzz run --sanitizer none --debug-assertions --codegen-units 64 "$target" -- \
        -max_total_time="$seconds" -rss_limit_mb=2048 -timeout=10 -max_len=32768 -print_final_stats=1
done
