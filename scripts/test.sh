#!/usr/bin/env bash
# Sets up, and runs every test: on a GPU if there is one, else on lavapipe.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
scripts/fetch-libraries.py >/dev/null
scripts/build-sdl.sh >/dev/null
cargo test --workspace --locked --no-fail-fast
tests/install.sh
