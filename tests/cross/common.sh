# Sourced by each platform's test, which takes its release archive and the folder with airlift-cross-test.
# The test then runs in a folder of its own, which has the pinned libraries that it needs.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tests/expect.sh"
archive=$1
built=$2
tools=$root/target/cross
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset "${!VK_@}" "${!AIRLIFT_@}" XDG_DATA_HOME

samples=$("$root/scripts/fetch-libraries.py" metal-rs)
ln -s "$(grep /compute- <<<"$samples")" sum.metallib
ln -s "$(grep /circle- <<<"$samples")" circle.metallib
ln -s "$("$root/scripts/fetch-libraries.py" mlx)" mlx.metallib
ln -s "$("$root/scripts/fetch-libraries.py" ggml)" ggml.metallib
libraries=(./*.metallib)
right="all results are right"

# check_translators COMPILER PREFIX: the installed command and libairlift make the same valid SPIR-V. The platform's
# test defines `run`, which starts a program, and `airlift`.
check_translators() {
    local flags
    # Without -r, `read` takes pkg-config's backslashes as the shell would.
    read -a flags < <(PKG_CONFIG_PATH=$2/lib/pkgconfig pkg-config --cflags --libs airlift)
    "$1" "$root/examples/translate.c" -Wall -Werror -I "$tools/include" "${flags[@]}" -o translate.exe
    expect 0 "set 0, binding 1: dst (written)" run ./translate.exe ggml.metallib kernel_sum_rows library.spv
    expect 1 "no function of this name" run ./translate.exe ggml.metallib absent library.spv
    expect 0 "" airlift translate ggml.metallib --entry kernel_sum_rows --vulkan 1.2 -o command.spv
    cmp library.spv command.spv
    spirv-val --target-env vulkan1.2 command.spv

    expect 0 "" airlift translate circle.metallib --all -o all
    for name in vs ps; do spirv-val --target-env vulkan1.3 "all/$name.spv"; done
    python3 -m zipfile --create app.zip sum.metallib
    expect 0 "app.zip" airlift audit app.zip
    expect 0 "" airlift extract app.zip -o extracted
    cmp extracted/* sum.metallib
    airlift translate ggml.metallib --entry kernel_sum_rows --vulkan 1.2 -o - | cmp - command.spv
    head -c 1000 sum.metallib >cut
    expect 1 "cut or corrupt" airlift list cut
}
