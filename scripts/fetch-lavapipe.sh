#!/usr/bin/env bash
# Installs conda-forge's lavapipe, loader and validation layer into target/, once, and prints their prefix.
set -euo pipefail
prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/target/recent-vulkan

if [[ ! -d $prefix ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
        mesa-lavapipe libvulkan-loader vulkan-validation-layers >&2
fi
echo "$prefix"
