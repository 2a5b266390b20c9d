#!/usr/bin/env bash
# Builds a release of all that is installed, and prints its folder. Arguments go to `cargo build`.
# CARGO_BUILD_TARGET names another platform.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cargo build --release --locked -p airlift -p airlift-layer -p airlift-doctor -p airlift-mvk -p libairlift "$@"
target=$(cargo metadata --format-version 1 --no-deps | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
built=$target${CARGO_BUILD_TARGET:+/$CARGO_BUILD_TARGET}/release
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
sed "s/@VERSION@/$version/" libairlift/airlift.pc.in >"$built/airlift.pc"
echo "$built"
