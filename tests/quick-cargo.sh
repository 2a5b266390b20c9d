#!/usr/bin/env bash
# The `cargo` that tests/install.sh gives to the scripts. A release build would take minutes, so this type-checks what is
# asked for, with those packages' own features, and takes each product from the build that the tests have just made.
set -euo pipefail
[[ $1 == build && $2 == --release ]] || exec "$REAL_CARGO" "$@"
release=$CARGO_TARGET_DIR/release
mkdir -p "$release"

cd "$CHECKOUT"
CARGO_TARGET_DIR=$REAL_TARGET_DIR "$REAL_CARGO" check --quiet --message-format json-render-diagnostics "${@:3}" |
    sed -n -e 's/.*"kind":\["bin"\],[^}]*"name":"\([^"]*\)".*/\1/p' \
        -e 's/.*"kind":\["cdylib"\],[^}]*"name":"\([^"]*\)".*/lib\1.so/p' |
    xargs -I{} cp "$REAL_TARGET_DIR/debug/{}" "$release"
