#!/usr/bin/env bash
# Installs the archive for Windows and runs it under Wine, whose driver leads to this system's validation layer and
# lavapipe. loader.c stands in for the Vulkan loader.
[[ ${AIRLIFT_TEST_HAS_DISPLAY:-} ]] || AIRLIFT_TEST_HAS_DISPLAY=1 exec xvfb-run --auto-servernum "$0" "$@"
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='vulkan-1=n;mscoree,mshtml,winemenubuilder.exe='
export LC_ALL=C.UTF-8
trap 'wineserver --kill --wait; rm -rf "$work"' EXIT
wine wineboot --init >/dev/null 2>&1
x86_64-w64-mingw32-gcc -shared -Wall -Werror -I "$tools/include" "$root/tests/cross/loader.c" -o loader.dll
mv loader.dll wine/drive_c/windows/system32/vulkan-1.dll
# Wine keeps these variables from its programs, so they are for this system's loader alone.
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json

python3 -m zipfile --extract "$archive" .
mv airlift-*-windows "un packed"
python3 -m json.tool "un packed/share/vulkan/explicit_layer.d/VkLayer_airlift.json" >/dev/null
install=(env --chdir 'un packed' wine cmd /c 'scripts\install.cmd')
prefix='wine/drive_c/Air lift'
run() { WINEPATH='C:\Air lift\bin' wine "$@"; }
airlift() { wine "$prefix/bin/airlift.exe" "$@"; }
application=("$built/airlift-cross-test.exe" by-name 'C:\Air lift\bin\airlift_mvk.dll' "${libraries[@]}")

validated='Inserted device layer "VK_LAYER_KHRONOS_validation"'

# The default prefixes.
expect 2 "usage" "${install[@]}" --prefix
expect 0 'AppData\Local\Airlift' "${install[@]}"
expect 0 "the loader finds" wine wine/drive_c/users/*/AppData/Local/Airlift/bin/airlift.exe doctor
expect 0 "no longer registered" "${install[@]}" --unregister
expect 0 'Program Files\Airlift' "${install[@]}" --all-users
expect 0 'Program Files\Airlift' wine reg query 'HKLM\Software\Khronos\Vulkan\ExplicitLayers'
expect 0 "no longer registered" "${install[@]}" --all-users --unregister

# Unregistered, only `airlift run` finds the layer.
expect 0 "Installed" "${install[@]}" --prefix 'C:\Air lift'
expect 0 "no longer registered" "${install[@]}" --prefix 'C:\Air lift' --unregister
expect 1 "does not find the layer" airlift doctor
expect 0 "$right" airlift run -- "${application[@]/by-name/by-environment}"
VK_LOADER_DEBUG=layer expect 0 "$validated" airlift run -- "$prefix/bin/airlift.exe" doctor
expect 7 "" airlift run -- cmd /c exit 7
expect 1 "cannot start" airlift run -- absent.exe

# Registered, over the files that are there.
expect 0 "Installed" "${install[@]}" --prefix 'C:\Air lift\'
rm -r "un packed"
expect 0 "will run: half and bfloat" airlift doctor
airlift doctor --json >device.json
expect 0 '"max_threads_per_threadgroup": 1024' airlift reflect sum.metallib --entry sum --device device.json
check_translators x86_64-w64-mingw32-gcc "$prefix"

# Names that mean something to Windows. A new name of the same length leaves a library whole.
for name in con a:b; do
    LC_ALL=C sed "s/sum/$name/g" sum.metallib >renamed
    expect 0 "" airlift translate renamed --all -o names
done
for file in %63on a%3Ab; do spirv-val "names/$file.spv"; done
LC_ALL=C sed s/clear_rect_vertex/TRIANGLE_FRAGMENT/g "$(grep /window- <<<"$samples")" >renamed
expect 1 "differs only in case" airlift translate renamed --all -o names

# Settings from the environment, and from the file that vkconfig names in the registry.
printf 'airlift_metal_air.%s\r\n' 'log_level = info' 'log_file = C:\журнал.txt' >wine/drive_c/settings.txt
wine reg add 'HKCU\Software\Khronos\Vulkan\Settings' /v 'C:\settings.txt' /t REG_DWORD /d 0 >/dev/null
AIRLIFT_DUMP_FOLDER='C:\dumps' expect 0 "$right" wine "${application[@]}"
expect 0 "kernel_soft_max_f32" cat wine/drive_c/журнал.txt
dumps=(wine/drive_c/dumps/*)
expect 1 "limit of 1024" airlift translate "${dumps[0]}/function.air" --entry sum --options "${dumps[0]}/options.json" -o failed.spv
