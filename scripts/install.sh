#!/usr/bin/env bash
# Installs Airlift. In a checkout it builds a release first; in a release archive it copies what is there.
set -euo pipefail

usage="usage: $0 [--prefix DIR]   (default: ~/.local)"
prefix=${HOME:-}/.local
while (($#)); do
    case $1 in
    --prefix=?*) prefix=${1#*=} ;;
    --prefix) prefix=${2:-} && [[ $prefix ]] && shift || { echo "$usage" >&2; exit 2; } ;;
    -h | --help) echo "$usage"; exit ;;
    *) echo "$usage" >&2; exit 2 ;;
    esac
    shift
done
[[ $prefix == /* ]] || prefix=$PWD/$prefix
cd "$(dirname "${BASH_SOURCE[0]}")/.."

built=built
if [[ -f Cargo.toml ]]; then
    built=$(scripts/build.sh)
fi

# `install` replaces a file and does not write into it, so running applications keep their copy.
install -Dm755 "$built/airlift" -t "$prefix/bin"
install -Dm755 "$built/airlift-doctor" -t "$prefix/libexec/airlift"
install -Dm644 "$built"/lib{VkLayer_airlift,airlift_mvk}.so -t "$prefix/lib"
install -Dm644 "$built/liblibairlift.so" "$prefix/lib/libairlift.so.0"
ln -sf libairlift.so.0 "$prefix/lib/libairlift.so"
install -Dm644 "$built/airlift.pc" -t "$prefix/lib/pkgconfig"
install -Dm644 {layer,libairlift}/include/*.h -t "$prefix/include"
install -Dm644 LICENSE-* -t "$prefix/share/doc/airlift"
install -Dm644 manifest/VkLayer_airlift.json -t "$prefix/share/vulkan/explicit_layer.d"

# install_completions SHELL FILE
install_completions() {
    "$prefix/bin/airlift" completions "$1" | install -Dm644 /dev/stdin "$prefix/share/$2"
}
# The command writes them, which one that was built for another processor cannot.
if "$prefix/bin/airlift" --version &>/dev/null; then
    install_completions bash bash-completion/completions/airlift
    install_completions fish fish/vendor_completions.d/airlift.fish
    install_completions zsh zsh/site-functions/_airlift
else
    echo "$prefix/bin/airlift does not start on this machine, so shell completions are left out." >&2
fi

echo "Installed in $prefix. Start an application with:"
printf '    %q run -- ./app\n' "$prefix/bin/airlift"
