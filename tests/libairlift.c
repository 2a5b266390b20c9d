// Calls libairlift as its header says, and in the wrong ways that it can see. tests/install.sh runs this under valgrind,
// and compares each file that it writes with what the command makes of the same options.
//
// Its arguments are metal-rs's ray tracing library, the same wrapped, and a target's JSON.

#include <assert.h>
#include <libairlift.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTIONS(...) (&(AirliftOptions){.size = sizeof(AirliftOptions), __VA_ARGS__})
#define SAME(a, b) (strcmp(a, b) == 0)

static char code[1 << 20];
static size_t code_size;
static AirliftLibrary *library;

static void open_library(const char *path) {
    FILE *file = fopen(path, "rb");
    code_size = fread(code, 1, sizeof code, file);
    fclose(file);
    char *message = "";
    assert(airlift_open(code, code_size, &library, &message) == AIRLIFT_OK && !message);
}

// Also writes the SPIR-V to `path`.
static AirliftShader *translate(const char *path, const char *name, const AirliftOptions *options) {
    AirliftShader *shader;
    char *message;
    if (airlift_translate(library, name, options, &shader, &message)) fprintf(stderr, "%s\n", message);
    assert(shader);
    size_t size;
    const uint32_t *spirv = airlift_spirv(shader, &size);
    FILE *file = fopen(path, "wb");
    assert(fwrite(spirv, 1, size, file) == size && !fclose(file));
    return shader;
}

static void refuses(AirliftStatus wanted, const char *words, const char *name, const AirliftOptions *options) {
    AirliftShader *shader = (AirliftShader *)code;
    char *message;
    AirliftStatus status = airlift_translate(library, name, options, &shader, &message);
    if (status != wanted || shader || !strstr(message, words)) {
        fprintf(stderr, "wanted %d and \"%s\", got %d: %s\n", wanted, words, status, message);
        exit(1);
    }
    airlift_free_message(message);
}

static void lists(void) {
    size_t count;
    const AirliftFunction *const *functions = airlift_list(library, &count);
    assert(count == 4 && !functions[4]);
    assert(SAME(functions[0]->name, "raytracingKernel") && functions[0]->stage == VK_SHADER_STAGE_COMPUTE_BIT);
    assert(SAME(functions[3]->name, "sphereIntersectionFunction") && functions[3]->stage == 0);
}

static void links_a_kernel(void) {
    uint32_t values[] = {24, VK_TRUE};
    VkSpecializationMapEntry entries[] = {{1, 4, 4}, {0, 0, 4}};
    VkSpecializationInfo constants = {2, entries, sizeof values, values};
    AirliftLink link = {sizeof link, .name = "sphereIntersectionFunction"};
    AirliftOptions options = {sizeof options, .constants = &constants, .link_count = 1, .links = &link};
    AirliftShader *kernel = translate("kernel.spv", "raytracingKernel", &options);

    const AirliftReflection *it = airlift_reflect(kernel);
    assert(SAME(it->name, "raytracingKernel") && it->max_threads_per_threadgroup == 1024 && !it->warnings[0]);
    assert(it->constant_count == 3 && !it->constants[3] && it->constants[1]->index == 1);
    assert(SAME(it->constants[1]->name, "useIntersectionFunctions") && SAME(it->constants[1]->type, "bool"));
    assert(it->bindings[4]->layout_binding.descriptorType == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR);
    assert(SAME(it->bindings[8]->name, "dstTex") && it->bindings[8]->written && !it->bindings[7]->written);
    assert(it->features[0] && strstr(it->json, it->features[0]) && strstr(it->json, "\"handle\":1"));
    airlift_free_shader(kernel);

    options.missing_features = (const char *[]){"shaderFloat16", "rayQuery", NULL};
    refuses(AIRLIFT_ERROR_MISSING_FEATURE, "rayQuery", "raytracingKernel", &options);
    link.name = "copyVertex";
    refuses(AIRLIFT_ERROR_MISMATCH, "cannot be linked", "raytracingKernel", &options);
    constants.dataSize = 7;
    refuses(AIRLIFT_ERROR_BAD_CONSTANT, "outside the 7 bytes", "raytracingKernel", OPTIONS(.constants = &constants));
}

static void pairs_two_stages(const char *target) {
    AirliftShader *vertex = translate("vertex.spv", "copyVertex", NULL);
    airlift_free_shader(translate("unflipped.spv", "copyVertex", OPTIONS(.flags = AIRLIFT_OPTION_NO_FLIP_Y)));
    airlift_free_shader(translate("old.spv", "copyVertex", OPTIONS(.vulkan_version = VK_API_VERSION_1_1)));
    AirliftShader *fragment = translate("fragment.spv", "copyFragment", OPTIONS(.producer = vertex, .target_json = target));
    const AirliftBinding *sampler = airlift_reflect(fragment)->bindings[1];
    assert(sampler->set == 1 && sampler->layout_binding.stageFlags == VK_SHADER_STAGE_FRAGMENT_BIT);
    assert(sampler->constexpr_sampler->addressModeU == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE);

    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "is a fragment function", "copyFragment", OPTIONS(.producer = fragment));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "is a vertex function", "copyVertex", OPTIONS(.consumer = vertex));
    refuses(AIRLIFT_ERROR_MISMATCH, "copyFragment", "copyFragment", OPTIONS(.flags = AIRLIFT_OPTION_SPIRV_PRODUCER));
    refuses(AIRLIFT_ERROR_MISMATCH, "vertex", "copyVertex", OPTIONS(.stage = VK_SHADER_STAGE_FRAGMENT_BIT));
    airlift_free_shader(vertex);
    airlift_free_shader(fragment);
}

// The wrapped file names copyFragment "main", and has SDL's convention.
static void counts_off_a_layout(void) {
    VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_SHADER_STAGE_VERTEX_BIT},
                                               {3, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_SHADER_STAGE_ALL}};
    VkDescriptorSetLayoutCreateInfo sets[] = {{.bindingCount = 0}, {.bindingCount = 2, .pBindings = bindings}};
    AirliftShader *shader = translate("counted.spv", "main", OPTIONS(.set_count = 2, .sets = sets));
    const AirliftBinding *texture = airlift_reflect(shader)->bindings[0];
    assert(texture->set == 1 && texture->layout_binding.binding == 3);
    airlift_free_shader(shader);
}

static void takes_later_structures_that_ask_for_nothing_new(void) {
    struct {
        AirliftOptions known;
        uint64_t later;
    } options = {{.size = sizeof options}};
    airlift_free_shader(translate("later.spv", "copyVertex", &options.known));
    options.later = 1;
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "use a newer one", "copyVertex", &options.known);
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "sizeof(AirliftOptions)", "copyVertex", &(AirliftOptions){0});
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "no flags 0x80", "copyVertex", OPTIONS(.flags = 0x80));
}

static void refuses_mistakes(void) {
    refuses(AIRLIFT_ERROR_NO_SUCH_FUNCTION, "copyVertex", "copyvertex", NULL);
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "name is NULL", NULL, NULL);
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "UTF-8", "\xff", NULL);
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "target_json", "copyVertex", OPTIONS(.target_json = "{}"));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "VK_API_VERSION", "copyVertex", OPTIONS(.vulkan_version = 3));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "subgroup size of 5", "copyVertex", OPTIONS(.subgroup_size = 5));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "sets is NULL", "copyVertex", OPTIONS(.set_count = 1));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "links is NULL", "copyVertex", OPTIONS(.link_count = 1));
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "\"f16\"", "copyVertex", OPTIONS(.missing_features = (const char *[]){"f16", NULL}));

    AirliftLibrary *other = library;
    assert(airlift_open(code, code_size / 2, &other, NULL) == AIRLIFT_ERROR_MALFORMED && !other);
    assert(airlift_open("kernel void k() {}", 18, &other, NULL) == AIRLIFT_ERROR_NOT_AIR);
    assert(airlift_open(code, (size_t)-1, &other, NULL) == AIRLIFT_ERROR_LIMIT);
    assert(airlift_open(NULL, 1, &other, NULL) == AIRLIFT_ERROR_INVALID_ARGUMENT);
    assert(airlift_open(code, code_size, NULL, NULL) == AIRLIFT_ERROR_INVALID_ARGUMENT);
    assert(!airlift_list(NULL, NULL) && !airlift_spirv(NULL, NULL) && !airlift_reflect(NULL));
    airlift_free_library(NULL);
    airlift_free_shader(NULL);
    airlift_free_message(NULL);
}

int main(int argc, char **argv) {
    assert(argc == 4);
    open_library(argv[1]);
    lists();
    links_a_kernel();
    pairs_two_stages(argv[3]);
    takes_later_structures_that_ask_for_nothing_new();
    refuses_mistakes();
    airlift_free_library(library);

    open_library(argv[2]);
    counts_off_a_layout();
    airlift_free_library(library);
}
