#!/usr/bin/env bash
# Unpacks SwiftShader from Debian's Chromium into target/, once, and prints the path of its manifest. Needs no root.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$root/target/swiftshader

if [[ ! -d $folder ]]; then
    mkdir -p "$root/target"
    work=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    mkdir -p lists/partial driver
    # Debian replaces this package often, so the system's lists may name one that is gone.
    apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2
    "${apt[@]}" download chromium-common >&2
    dpkg-deb --fsys-tarfile chromium-common_*.deb |
        tar -x -C driver --strip-components=4 --wildcards './usr/lib/chromium/*vk_swiftshader*'
    mv driver "$folder"
fi
echo "$folder/vk_swiftshader_icd.json"
