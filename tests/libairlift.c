// Calls libairlift as its header says, and in the wrong ways that it can see. tests/install.sh runs this under valgrind,
// and compares each file that it writes with what the command makes of the same options.
//
// Its arguments are metal-rs's ray tracing library, the same wrapped, a target's JSON, tests/libairlift.ll assembled,
// and the JSON of a target with two locations for varyings.

#include <assert.h>
#include <libairlift.h>
#include <pthread.h>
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

static void packs_varyings_for_their_consumer(const char *target) {
    AirliftShader *alone = translate("alone.spv", "gather", OPTIONS(.target_json = target));
    AirliftShader *unaware = translate("unaware.spv", "spread", OPTIONS(.target_json = target));
    refuses(AIRLIFT_ERROR_MISMATCH, "interpolations", "gather", OPTIONS(.target_json = target, .producer = unaware));

    AirliftShader *vertex = translate("packed.spv", "spread", OPTIONS(.target_json = target, .consumer = alone));
    AirliftShader *fragment = translate("unpacked.spv", "gather", OPTIONS(.target_json = target, .producer = vertex));
    // The flat varying has a location to itself, in both stages.
    const char *flat = "\"key\":\"user(b)\",\"location\":1";
    assert(!strstr(airlift_reflect(unaware)->json, flat));
    assert(strstr(airlift_reflect(vertex)->json, flat) && strstr(airlift_reflect(fragment)->json, flat));
    airlift_free_shader(alone);
    airlift_free_shader(unaware);
    airlift_free_shader(vertex);
    airlift_free_shader(fragment);
}

static void gives_each_stage_of_tessellation(void) {
    const AirliftFunction *const *function = airlift_list(library, NULL);
    while (!SAME((*function)->name, "terrain")) function++;
    assert((*function)->stage == VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT);

    const char *paths[] = {"terrain.vert.spv", "terrain.tesc.spv", "terrain.spv"};
    VkShaderStageFlags stages[] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                   VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT};
    for (int i = 0; i < 3; i++) {
        AirliftShader *shader = translate(paths[i], "terrain", OPTIONS(.stage = stages[i]));
        assert(airlift_reflect(shader)->stage == stages[i]);
        airlift_free_shader(shader);
    }
    refuses(AIRLIFT_ERROR_MISMATCH, "spread", "spread", OPTIONS(.stage = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT));
}

// Under MoltenVK's convention [[buffer(0)]] is the push constants, if a range has the stage.
static void takes_the_push_constants_of_its_stage(void) {
    uint32_t convention = AIRLIFT_CONVENTION_MOLTENVK;
    VkSpecializationMapEntry entry = {AIRLIFT_CONSTANT_CONVENTION, 0, sizeof convention};
    VkSpecializationInfo constants = {1, &entry, sizeof convention, &convention};
    VkPushConstantRange ranges[] = {{VK_SHADER_STAGE_FRAGMENT_BIT, 16, 16}, {VK_SHADER_STAGE_VERTEX_BIT, 0, 16}};
    AirliftOptions *options = OPTIONS(.constants = &constants, .push_constant_range_count = 2, .push_constant_ranges = ranges);
    AirliftShader *shader = translate("pushed.spv", "spread", options);
    assert(airlift_reflect(shader)->binding_count == 0 && airlift_reflect(shader)->push_constant_size == sizeof(float));
    airlift_free_shader(shader);

    options->push_constant_range_count = 1;
    refuses(AIRLIFT_ERROR_MISMATCH, "value", "spread", options);
    options->push_constant_ranges = NULL;
    refuses(AIRLIFT_ERROR_INVALID_ARGUMENT, "push_constant_ranges is NULL", "spread", options);
}

enum { THREADS = 4, ROUNDS = 8 };
static pthread_barrier_t start;

// `shared` is what the main thread has made of "spread". Returns the list of functions.
static void *list_and_translate(void *shared) {
    pthread_barrier_wait(&start);
    const AirliftFunction *const *functions = airlift_list(library, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        AirliftShader *vertex, *fragment;
        assert(airlift_translate(library, "spread", NULL, &vertex, NULL) == AIRLIFT_OK);
        assert(airlift_translate(library, "gather", OPTIONS(.producer = shared), &fragment, NULL) == AIRLIFT_OK);
        size_t size, expected_size;
        const uint32_t *spirv = airlift_spirv(vertex, &size);
        const uint32_t *expected = airlift_spirv(shared, &expected_size);
        assert(size == expected_size && memcmp(spirv, expected, size) == 0);
        airlift_free_shader(vertex);
        airlift_free_shader(fragment);
    }
    return (void *)functions;
}

// Nothing has listed the library yet, so the threads also race to make its one list.
static void serves_threads_at_once(void) {
    AirliftShader *shared = translate("spread.spv", "spread", NULL);
    pthread_t threads[THREADS];
    void *lists[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) assert(!pthread_create(&threads[i], NULL, list_and_translate, shared));
    for (int i = 0; i < THREADS; i++) assert(!pthread_join(threads[i], &lists[i]));
    for (int i = 0; i < THREADS; i++) assert(lists[i] == airlift_list(library, NULL));
    pthread_barrier_destroy(&start);
    airlift_free_shader(shared);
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
    assert(argc == 6);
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

    open_library(argv[4]);
    serves_threads_at_once();
    packs_varyings_for_their_consumer(argv[5]);
    gives_each_stage_of_tessellation();
    takes_the_push_constants_of_its_stage();
    airlift_free_library(library);
}
