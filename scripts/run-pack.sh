#!/usr/bin/env bash
# The run.sh of the pack that scripts/pack.sh makes. It runs the benchmarks and then the tests, on a GPU if there is one,
# and keeps the output of each step in a folder. VK_DRIVER_FILES chooses the driver.
set -uo pipefail

usage="usage: $0 [--seconds N] [FOLDER]   (default: 580 seconds, ./results)"
seconds=580
if [[ ${1:-} == --seconds && ${2:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$2
    shift 2
fi
if (($# > 1)) || [[ ${1:-} == -* ]]; then
    echo "$usage" >&2
    exit 2
fi
results=${1:-results}
mkdir -p "$results" || exit

pack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export AIRLIFT_TEST_PACK=$pack PATH=$pack/bin:$PATH LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$pack/lib
status=0

# step NAME COMMAND...: it may take half of the time that is left, so one that hangs does not starve the rest.
step() {
    local start=$SECONDS limit=$(((seconds - SECONDS) / 2)) log=$results/$1.txt outcome
    timeout --kill-after=5 $((limit > 0 ? limit : 1)) "${@:2}" >"$log" 2>&1
    case $? in
    0) outcome=passed ;;
    124 | 137) outcome="RAN OUT OF TIME" status=1 ;;
    *) outcome=FAILED status=1 ;;
    esac
    echo "== $1: $outcome, $((SECONDS - start)) s"
}

# tests PROGRAM ARGUMENT...
tests() {
    step "$1" "$pack/programs/$1" "${@:2}"
    grep -E 'SKIPPED|FAILED|^test result' "$results/$1.txt"
}

step doctor airlift run -- airlift doctor
# A compile that comes from a cache would time nothing.
step run_time env MESA_SHADER_CACHE_DISABLE=true __GL_SHADER_DISK_CACHE=0 "$pack/programs/run_time"
cat "$results/run_time.txt"
step counts "$pack/programs/run_time" --counts
cat "$results/counts.txt"

# Left out: tests that need the checkout, the network or a C compiler, and the layer's tests of itself alone.
tests compute --skip the_picture_looks_like_the_crates_screenshot
tests graphics
tests arithmetic
tests layer batches:: binds:: kernels:: layouts:: linking:: routes:: samplers::
exit $status
