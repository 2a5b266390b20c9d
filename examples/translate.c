// Translates one function of a Metal library with libairlift, and prints what it needs. No device is involved.
//
//     cc examples/translate.c $(pkg-config --cflags --libs airlift) -o translate
//     ./translate shaders.metallib NAME out.spv

#include <libairlift.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "translate: %s\n", otherwise);
        exit(1);
    }
}

static AirliftLibrary *open_library(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, 0, SEEK_END), "cannot open the library");
    size_t size = ftell(file);
    rewind(file);
    void *code = malloc(size);
    require(code && fread(code, 1, size, file) == size, "cannot read the library");
    fclose(file);

    AirliftLibrary *library;
    char *message;
    AirliftStatus status = airlift_open(code, size, &library, &message);
    free(code);
    require(status == AIRLIFT_OK, message);
    return library;
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: translate LIBRARY FUNCTION OUTPUT");
    AirliftLibrary *library = open_library(argv[1]);
    size_t count;
    airlift_list(library, &count);
    printf("libairlift %s; functions in the library: %zu\n", airlift_version(), count);

    AirliftOptions options = {.size = sizeof options, .vulkan_version = VK_API_VERSION_1_2};
    AirliftShader *shader;
    char *message;
    AirliftStatus status = airlift_translate(library, argv[2], &options, &shader, &message);
    airlift_free_library(library);
    require(status == AIRLIFT_OK, message);

    const AirliftReflection *reflection = airlift_reflect(shader);
    for (uint32_t i = 0; i < reflection->binding_count; i++) {
        const AirliftBinding *used = reflection->bindings[i];
        printf("set %u, binding %u: %s%s\n", used->set, used->layout_binding.binding, used->name, used->written ? " (written)" : "");
    }
    for (const char *const *feature = reflection->features; *feature; feature++) printf("needs %s\n", *feature);

    size_t size;
    const uint32_t *spirv = airlift_spirv(shader, &size);
    FILE *output = fopen(argv[3], "wb");
    require(output && fwrite(spirv, 1, size, output) == size && !fclose(output), "cannot write the output");
    airlift_free_shader(shader);
}
