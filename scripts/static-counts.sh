#!/usr/bin/env bash
# Compares translated kernels with GLSL by the counts of real GPU compilers, with no GPU: Mesa's drivers pose as a chip
# through drm-shim. The first run unpacks Debian's newest Mesa into target/, and installs nothing.
# It needs Debian on x86-64, and micromamba.
#   scripts/static-counts.sh [DRIVER:CHIP]...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

chips=("$@")
((${#chips[@]})) || chips=(radeon:navi31 nouveau:172 intel:tgl freedreno:750)
suite=trixie
mesa=$PWD/target/posing-mesa
libraries=usr/lib/x86_64-linux-gnu

# apt, on Debian's stable release and its backports, as if nothing were installed. It keeps all in this folder.
own_apt() {
    apt-get -qq -o "Dir::State=$PWD" -o "Dir::State::Status=$PWD/status" -o "Dir::Cache=$PWD" \
        -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true "$@"
}

unpack_drivers() {
    local archive key=/usr/share/keyrings/debian-archive-keyring.gpg
    archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p lists/partial archives/partial
    touch status
    cat >sources.list <<END
deb [signed-by=$key] $archive $suite main
deb [signed-by=$key] $archive $suite-backports main
deb-src [signed-by=$key] $archive $suite-backports main
END
    own_apt update
    own_apt install --download-only --no-install-recommends --target-release $suite-backports \
        mesa-vulkan-drivers mesa-drm-shim
    for package in archives/*.deb; do
        dpkg-deb --extract "$package" root
    done
}

# Debian's package lacks this one.
build_intel_shim() {
    local shim=src/intel/tools/libintel_noop_drm_shim.so
    own_apt source --download-only mesa
    mkdir source
    tar -x -C source --strip-components=1 -f mesa_*.orig.tar.xz
    micromamba create --yes --quiet --prefix "$PWD/tools" --channel conda-forge \
        meson ninja mako pyyaml packaging bison flex pkg-config libdrm expat zlib
    local -x PATH=$PWD/tools/bin:$PATH
    meson setup build source --buildtype plain --auto-features disabled --wrap-mode nodownload \
        -D expat=enabled -D zlib=enabled \
        -D tools=drm-shim,intel -D vulkan-drivers= -D gallium-drivers= -D platforms= -D opengl=false -D glx=disabled
    ninja --quiet -C build $shim
    cp build/$shim root/$libraries
}

scripts/setup.sh
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
if [[ ! -d $mesa ]]; then
    mkdir -p target
    work=$(mktemp -d "$mesa.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    (cd "$work"; unpack_drivers; build_intel_shim) >&2
    mv "$work/root" "$mesa"
fi

for name in "${chips[@]}"; do
    driver=${name%%:*} chip=${name#*:} shim=${name%%:*}
    case $driver in
    radeon) variable=AMDGPU_GPU_ID shim=amdgpu ;;
    nouveau) variable=NOUVEAU_CHIPSET ;;
    intel) variable=INTEL_STUB_GPU_PLATFORM ;;
    freedreno) variable=FD_GPU_ID ;;
    *) echo "$name: the driver must be radeon, nouveau, intel or freedreno" >&2; exit 2 ;;
    esac
    # These drivers need their own C library, so its loader starts the benchmark.
    runner=(
        env "$variable=$chip" "VK_DRIVER_FILES=$mesa/usr/share/vulkan/icd.d/${driver}_icd.json"
        MESA_SHADER_CACHE_DISABLE=true NODEVICE_SELECT=1
        "$mesa/$libraries/ld-linux-x86-64.so.2" --library-path "$mesa/$libraries"
        --preload "$mesa/$libraries/lib${shim}_noop_drm_shim.so"
    )
    as_toml=$(python3 -c 'import json, sys; print(json.dumps(sys.argv[1:], ensure_ascii=False))' "${runner[@]}")
    cargo bench --quiet --locked --profile dev --config "target.'cfg(unix)'.runner = $as_toml" \
        --package airlift --package airlift-layer --bench run_time -- --counts
done
