/* libairlift translates Apple-compiled Metal shaders to SPIR-V, with no layer and no device.
 *
 *     cc app.c $(pkg-config --cflags --libs airlift)
 *
 * It uses Vulkan's types and does not link Vulkan. All functions may be called from any thread, on the same objects at
 * once, but for freeing them. Strings are UTF-8.
 *
 * Structures grow at their end. Those that you fill in start with their `size`, and zero is each member's default.
 * Those that the library gives are reached through pointers, so never make arrays of them. */
#ifndef LIBAIRLIFT_H
#define LIBAIRLIFT_H

#include "airlift.h" /* the bindings and the reserved constants */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add errors. */
typedef enum AirliftStatus {
    AIRLIFT_OK = 0,
    AIRLIFT_ERROR_INVALID_ARGUMENT = 1, /* the call breaks a rule of this header */
    AIRLIFT_ERROR_NOT_AIR = 2,          /* Metal source, or something else that is no compiled library */
    AIRLIFT_ERROR_MALFORMED = 3,        /* cut or corrupt */
    AIRLIFT_ERROR_NO_SUCH_FUNCTION = 4,
    AIRLIFT_ERROR_UNSUPPORTED = 5,     /* a part of Metal that has no right translation */
    AIRLIFT_ERROR_MISSING_FEATURE = 6, /* the device lacks it */
    AIRLIFT_ERROR_LIMIT = 7,
    AIRLIFT_ERROR_BAD_CONSTANT = 8,
    AIRLIFT_ERROR_MISMATCH = 9, /* the function does not fit its stage, partner, layout or linked functions */
    AIRLIFT_ERROR_OUT_OF_MEMORY = 10,
    AIRLIFT_ERROR_INTERNAL = 11, /* a fault of Airlift's. Every object can still be used */
    AIRLIFT_STATUS_MAX_ENUM = 0x7FFFFFFF
} AirliftStatus;

typedef struct AirliftLibrary AirliftLibrary;
typedef struct AirliftShader AirliftShader;

typedef struct AirliftFunction {
    const char *name;
    VkShaderStageFlags stage; /* 0 for a function that cannot be a pipeline stage */
} AirliftFunction;

/* A visible or an intersection function that a stage may call. Its handle is AIRLIFT_FUNCTION_HANDLE(its index). */
typedef struct AirliftLink {
    size_t size;                   /* sizeof(AirliftLink) */
    const AirliftLibrary *library; /* NULL for the stage's own */
    const char *name;
    const char *specialized_name;          /* the name by which code calls it, or NULL for `name` */
    const VkSpecializationInfo *constants; /* NULL for the stage's */
} AirliftLink;

/* With neither of the first two, y is flipped if the convention has it so, which the default one does. */
#define AIRLIFT_OPTION_FLIP_Y 0x1u
#define AIRLIFT_OPTION_NO_FLIP_Y 0x2u
#define AIRLIFT_OPTION_MULTISAMPLED 0x4u   /* the targets that a fragment function reads have several samples */
#define AIRLIFT_OPTION_SPIRV_PRODUCER 0x8u /* the stage that feeds a fragment function is plain SPIR-V */

typedef struct AirliftOptions {
    size_t size;    /* sizeof(AirliftOptions) */
    uint32_t flags; /* AIRLIFT_OPTION_* */

    /* 0 for the function's own. A post-tessellation function also has a VERTEX and a TESSELLATION_CONTROL stage. */
    VkShaderStageFlags stage;

    /* Function constants and AIRLIFT_CONSTANT_*, which win over those of a wrapped file. They are baked in. A
     * threadgroup size or memory length that is left out stays a specialization constant of the SPIR-V. */
    const VkSpecializationInfo *constants;

    /* The device: what vkGetTargetAIRLIFT gives, or one of the "targets" of `airlift doctor --json`. NULL is a Vulkan
     * 1.3 GPU with 32-lane subgroups and the usual features. The next three members adjust it. */
    const char *target_json;
    uint32_t vulkan_version; /* such as VK_API_VERSION_1_1 */
    uint32_t subgroup_size;
    const char *const *missing_features; /* such as "shaderFloat16"; the list ends with NULL */

    /* For a fragment function: the vertex or mesh shader that feeds it. Metal matches varyings by name, so without
     * it they are taken to be in the same order. */
    const AirliftShader *producer;
    /* For a vertex or mesh function with more varyings than locations: its fragment function, translated alone. */
    const AirliftShader *consumer;

    /* The whole pipeline layout, if it is given. A convention counts off it, and it decides each descriptor's type. */
    uint32_t set_count;
    uint32_t push_constant_range_count;
    const VkDescriptorSetLayoutCreateInfo *sets;
    const VkPushConstantRange *push_constant_ranges;

    size_t link_count;
    const AirliftLink *links;
} AirliftOptions;

typedef struct AirliftBinding {
    const char *name; /* the Metal argument's */
    uint32_t set;
    VkBool32 written;
    /* descriptorCount is 0 for an array that argument buffers index, unless its constant gives a length. */
    VkDescriptorSetLayoutBinding layout_binding;
    /* Not NULL for a constexpr sampler, which you must create and bind. Cut maxAnisotropy to the device's limit. */
    const VkSamplerCreateInfo *constexpr_sampler;
} AirliftBinding;

typedef struct AirliftVariable {
    const char *name;
    const char *type; /* in Metal's words, such as "bool" or "float4" */
    uint32_t index;   /* a function constant's id, or an attribute's location */
} AirliftVariable;

/* Each list ends with NULL, which its count leaves out. */
typedef struct AirliftReflection {
    const char *name; /* of the SPIR-V entry point */
    VkShaderStageFlags stage;
    uint32_t binding_count;
    uint32_t constant_count;
    uint32_t attribute_count;
    const AirliftBinding *const *bindings; /* those that this stage uses under the given constants */
    const AirliftVariable *const *constants;
    const AirliftVariable *const *attributes;
    uint32_t buffers_by_address;          /* bit n: [[buffer(n)]] is read through the address table */
    uint32_t threadgroup_arguments;       /* bit n: [[threadgroup(n)]] is used, and needs a length */
    uint32_t static_threadgroup_memory;   /* in bytes */
    uint32_t max_threads_per_threadgroup; /* 0 for a stage without threadgroups */
    uint32_t push_constant_size;          /* in bytes, from offset 0 */
    uint32_t subgroup_size;               /* that the stage must run with, or 0 for any */
    VkBool32 full_subgroups;              /* whether the stage must require them */
    const char *const *features;          /* that the device must have enabled */
    const char *const *warnings;
    const char *json; /* all that `airlift reflect` prints */
} AirliftReflection;

/* Such as "0.1.0". Output may differ between versions, so this belongs in the key of a cache. */
const char *airlift_version(void);

/* A function that returns a status sets its result, to NULL if it fails. If `message` is not NULL it is set too: to
 * NULL, or to the cause of the failure and what to do about it, which you pass to airlift_free_message. */

/* Copies `code`, which is anything that the layer takes as Metal code, and reads its table of functions. */
AirliftStatus airlift_open(const void *code, size_t size, AirliftLibrary **library, char **message);

/* The functions, in a list that ends with NULL and lives as long as the library. `count` may be NULL. */
const AirliftFunction *const *airlift_list(const AirliftLibrary *library, size_t *count);

/* Translates the function `name`. `options` may be NULL. The shader needs neither them nor the library afterwards. */
AirliftStatus airlift_translate(const AirliftLibrary *library, const char *name, const AirliftOptions *options,
                                AirliftShader **shader, char **message);

/* The pCode and the codeSize, in bytes, of a shader module. The code lives as long as the shader. */
const uint32_t *airlift_spirv(const AirliftShader *shader, size_t *size);

/* What the shader needs. It lives as long as the shader. */
const AirliftReflection *airlift_reflect(const AirliftShader *shader);

/* Each of these takes NULL. */
void airlift_free_library(AirliftLibrary *library);
void airlift_free_shader(AirliftShader *shader);
void airlift_free_message(char *message);

#ifdef __cplusplus
}
#endif

#endif
