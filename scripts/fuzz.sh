#!/usr/bin/env bash
# Sets up, and runs each fuzz target for SECONDS.
# An input may take 2 GiB and 10 seconds. Inputs that fail are left in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || { echo "usage: $0 SECONDS [container|bitcode|translate]..." >&2; exit 2; }
seconds=$1
shift
(($#)) || set -- container bitcode translate

scripts/setup.sh
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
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
    cargo fuzz run --sanitizer none --debug-assertions "$target" -- \
        -max_total_time="$seconds" -rss_limit_mb=2048 -timeout=10 -max_len=32768 -print_final_stats=1
done
