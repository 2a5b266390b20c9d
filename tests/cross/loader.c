// vulkan-1.dll for the tests under Wine, whose own loads no Windows layers. It stands in for Khronos's loader, which
// Debian does not package for Windows: it finds Airlift's manifest as that one is documented to, and chains the layer
// to Wine's driver. It serves one instance at a time, and exports nothing but vkGetInstanceProcAddr.

#define VK_NO_PROTOTYPES
#include <stdio.h>
#include <string.h>
#include <vulkan/vk_layer.h>
#include <windows.h>

#define LAYER_NAME "VK_LAYER_AIRLIFT_metal_air"
#define SAME(a, b) (strcmp(a, b) == 0)

// What the application's calls go to: the layer, or else the driver.
static PFN_vkGetInstanceProcAddr top;
static VkInstance instance;

static PFN_vkVoidFunction of_driver(VkInstance handle, const char *name) {
    FARPROC get = GetProcAddress(LoadLibraryA("winevulkan.dll"), "vkGetInstanceProcAddr");
    return ((PFN_vkGetInstanceProcAddr)(void *)get)(handle, name);
}

static BOOL find_in_variable(char *manifest) {
    char folders[4096];
    if (!GetEnvironmentVariableA("VK_ADD_LAYER_PATH", folders, sizeof folders)) return FALSE;
    for (char *folder = strtok(folders, ";"); folder; folder = strtok(NULL, ";")) {
        snprintf(manifest, MAX_PATH, "%s\\VkLayer_airlift.json", folder);
        if (GetFileAttributesA(manifest) != INVALID_FILE_ATTRIBUTES) return TRUE;
    }
    return FALSE;
}

// A value's name is a manifest's path, and its data is a DWORD of 0.
static BOOL find_in_registry(HKEY hive, char *manifest) {
    HKEY key;
    if (RegOpenKeyExA(hive, "Software\\Khronos\\Vulkan\\ExplicitLayers", 0, KEY_READ, &key)) return FALSE;
    DWORD type, data;
    LSTATUS status = RegEnumValueA(key, 0, manifest, &(DWORD){MAX_PATH}, NULL, &type, (BYTE *)&data, &(DWORD){sizeof data});
    RegCloseKey(key);
    return status == ERROR_SUCCESS && type == REG_DWORD && data == 0;
}

static BOOL find_manifest(char *manifest) {
    return find_in_variable(manifest) || find_in_registry(HKEY_LOCAL_MACHINE, manifest) ||
           find_in_registry(HKEY_CURRENT_USER, manifest);
}

// Gives the layer's vkGetInstanceProcAddr. Its library's path is relative to the manifest's folder.
static PFN_vkGetInstanceProcAddr load_layer(void) {
    char path[2 * MAX_PATH], line[1024], library[MAX_PATH] = "";
    FILE *manifest = find_manifest(path) ? fopen(path, "r") : NULL;
    if (!manifest) return NULL;
    while (fgets(line, sizeof line, manifest)) sscanf(line, " \"library_path\": \"%259[^\"]", library);
    fclose(manifest);
    strcpy(strrchr(path, '\\') + 1, library); // Windows takes JSON's doubled backslashes for single ones.

    HMODULE module = LoadLibraryA(path);
    FARPROC negotiate = GetProcAddress(module, "vkNegotiateLoaderLayerInterfaceVersion");
    VkNegotiateLayerInterface agreed = {LAYER_NEGOTIATE_INTERFACE_STRUCT, NULL, 2};
    if (!negotiate || ((PFN_vkNegotiateLoaderLayerInterfaceVersion)(void *)negotiate)(&agreed)) return NULL;
    FreeLibrary(module); // The layer must stay loaded all the same.
    return agreed.pfnGetInstanceProcAddr;
}

static VkResult enumerate_layers(uint32_t *count, VkLayerProperties *layers) {
    *count = find_manifest((char[MAX_PATH]){0});
    if (layers && *count) *layers = (VkLayerProperties){LAYER_NAME};
    return VK_SUCCESS;
}

// Wine refuses the name of any layer.
static VkResult create_instance_in_driver(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *out) {
    VkInstanceCreateInfo plain = *info;
    plain.enabledLayerCount = 0;
    return ((PFN_vkCreateInstance)of_driver(NULL, "vkCreateInstance"))(&plain, allocator, out);
}

static PFN_vkVoidFunction below_layer(VkInstance handle, const char *name) {
    if (SAME(name, "vkCreateInstance")) return (PFN_vkVoidFunction)create_instance_in_driver;
    return of_driver(handle ? handle : instance, name);
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *out) {
    char names[4096] = "";
    GetEnvironmentVariableA("VK_INSTANCE_LAYERS", names, sizeof names);
    BOOL wanted = info->enabledLayerCount && SAME(info->ppEnabledLayerNames[0], LAYER_NAME);
    for (char *name = strtok(names, ";"); name; name = strtok(NULL, ";")) wanted |= SAME(name, LAYER_NAME);
    top = wanted ? load_layer() : below_layer;
    if (!top) return VK_ERROR_LAYER_NOT_PRESENT;

    VkLayerInstanceLink link = {.pfnNextGetInstanceProcAddr = below_layer};
    VkLayerInstanceCreateInfo chain = {VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, info->pNext, VK_LAYER_LINK_INFO, {&link}};
    VkInstanceCreateInfo chained = *info;
    chained.pNext = &chain;
    VkResult result = ((PFN_vkCreateInstance)top(NULL, "vkCreateInstance"))(&chained, allocator, out);
    instance = *out;
    return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *out) {
    VkLayerDeviceLink link = {NULL, below_layer, (PFN_vkGetDeviceProcAddr)of_driver(instance, "vkGetDeviceProcAddr")};
    VkLayerDeviceCreateInfo chain = {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, info->pNext, VK_LAYER_LINK_INFO, {&link}};
    VkDeviceCreateInfo chained = *info;
    chained.pNext = &chain;
    return ((PFN_vkCreateDevice)top(instance, "vkCreateDevice"))(gpu, &chained, allocator, out);
}

__declspec(dllexport) PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance handle, const char *name) {
    if (SAME(name, "vkEnumerateInstanceLayerProperties")) return (PFN_vkVoidFunction)enumerate_layers;
    if (SAME(name, "vkCreateInstance")) return (PFN_vkVoidFunction)create_instance;
    if (SAME(name, "vkCreateDevice")) return (PFN_vkVoidFunction)create_device;
    return handle ? top(handle, name) : of_driver(NULL, name);
}
