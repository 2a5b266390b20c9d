#!/usr/bin/env bash
# Checks that the working tree translates every pinned function as REVISION does, with the IR verifier on.
# Further arguments go to examples/corpus_digest.rs, such as `--step 10` for a sample.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
revision=${1:?usage: $0 REVISION [--step N]}
shift

listing=$(scripts/fetch-libraries.py)
mapfile -t libraries <<<"$listing"
work=$PWD/target/same-output
rm -rf "$work/old"
mkdir -p "$work/old"
git archive "$revision" | tar -xm -C "$work/old"
cp examples/corpus_digest.rs "$work/old/examples"

# digest FOLDER NAME ARGUMENT...
digest() {
    cargo run --quiet --release --locked --manifest-path "$1/Cargo.toml" --target-dir "$work/$2-target" \
        --config profile.release.debug-assertions=true --example corpus_digest -- "${@:3}" >"$work/$2.txt"
}
digest "$work/old" old "$@" "${libraries[@]}"
digest . new "$@" "${libraries[@]}"
diff "$work/old.txt" "$work/new.txt"
echo "The same for $(wc -l <"$work/new.txt") functions."
