#!/usr/bin/env bash
# Installs what builds and runs Airlift for `windows` or `aarch64`, on Debian 12 for x86-64. It needs micromamba.
# What is not a package of the system goes into target/cross.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/target/cross

packages=(pkgconf spirv-tools)
case ${1:-} in
windows) packages+=(gcc-mingw-w64-x86-64-win32 wine wine64 xvfb xauth vulkan-validationlayers) ;;
aarch64) packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user) ;;
*) echo "usage: $0 windows|aarch64" >&2; exit 2 ;;
esac
scripts/setup.sh --demo "${packages[@]}"
mkdir -p "$tools"

# Debian's Wine 8 needs Rust's target for Windows 7, whose standard library has to be built from its source.
if [[ ! -e $tools/rust/ready ]]; then
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches a Rust for other platforms." >&2; exit 1; }
    micromamba create --yes --quiet --no-deps --prefix "$tools/rust" --channel conda-forge \
        {rust,rust-src,rust-std-{x86_64,aarch64}-unknown-linux-gnu}=1.93.1
    touch "$tools/rust/ready"
fi

# Vulkan's headers alone, without the system's C library beside them.
mkdir -p "$tools/include"
ln -sfn /usr/include/{vulkan,vk_video} "$tools/include"

# Debian's own loader, lavapipe and validation layer for arm64, unpacked where the system's apt does not see them.
if [[ $1 == aarch64 && ! -e $tools/arm64/ready ]]; then
    state=$(mktemp -d)
    trap 'rm -rf "$state"' EXIT
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state")
    # Sources other than Debian's may lack this architecture, or be out of reach.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --download-only --no-install-recommends libvulkan1 mesa-vulkan-drivers vulkan-validationlayers
    for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$tools/arm64"; done
    touch "$tools/arm64/ready"
fi
