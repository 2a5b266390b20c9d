/* Commands that the layer VK_LAYER_AIRLIFT_metal_air adds to a device.
 *
 * Get each with vkGetDeviceProcAddr, by its name without "PFN_". It is NULL if the layer is off. There is nothing to
 * link, and no extension to enable. All may be called from any thread. */
#ifndef AIRLIFT_H
#define AIRLIFT_H

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AIRLIFT_LAYER_NAME "VK_LAYER_AIRLIFT_metal_air"

/* Bindings. [[buffer(n)]] is binding n. */
#define AIRLIFT_BINDING_ADDRESS_TABLE 31u
#define AIRLIFT_BINDING_TEXTURE(n) (32u + (n))
#define AIRLIFT_BINDING_SAMPLER(n) (160u + (n))
#define AIRLIFT_BINDING_COLOR_INPUT(n) (192u + (n))
/* The arrays that argument buffers index. A texture or sampler in a buffer is a uint64_t index, and 0 is nil. */
#define AIRLIFT_BINDING_TEXTURES 200u
#define AIRLIFT_BINDING_WRITABLE_TEXTURES 201u
#define AIRLIFT_BINDING_TEXTURE_BUFFERS 202u
#define AIRLIFT_BINDING_WRITABLE_TEXTURE_BUFFERS 203u
#define AIRLIFT_BINDING_SAMPLERS 204u
/* The buffers that Metal binds outside the argument table. The first two are for the TESSELLATION_CONTROL stage. */
#define AIRLIFT_BINDING_TESSELLATION_FACTORS 206u
#define AIRLIFT_BINDING_FACTOR_STATE 207u
#define AIRLIFT_BINDING_PATCH_INDICES 208u
#define AIRLIFT_BINDING_CONTROL_POINT_INDICES 209u
#define AIRLIFT_BINDING_STAGE_IN 210u
#define AIRLIFT_BINDING_PATCH_DATA 211u
#define AIRLIFT_BINDING_STAGE_IN_REGION 212u
#define AIRLIFT_BINDING_GEOMETRY_TABLE 216u

/* Reserved specialization constants, each a uint32_t. [[function_constant(n)]] is constant n. */
#define AIRLIFT_CONSTANT_THREADGROUP_SIZE(axis) (0x10000u + (axis))
#define AIRLIFT_CONSTANT_EXACT_GRID 0x10003u
#define AIRLIFT_CONSTANT_BY_ADDRESS 0x10004u
#define AIRLIFT_CONSTANT_CONVENTION 0x10005u
#define AIRLIFT_CONSTANT_PIXEL_SAMPLERS 0x10006u
#define AIRLIFT_CONSTANT_PAYLOAD_LENGTH 0x10007u
#define AIRLIFT_CONSTANT_SAMPLE_COUNT 0x10008u
#define AIRLIFT_CONSTANT_SIGNED_ATTRIBUTES 0x10009u
#define AIRLIFT_CONSTANT_UNSIGNED_ATTRIBUTES 0x1000Au
#define AIRLIFT_CONSTANT_STAGE_IN_INDEX_TYPE 0x1000Bu
#define AIRLIFT_CONSTANT_STAGE_IN_INDEX_BUFFER 0x1000Cu
#define AIRLIFT_CONSTANT_STAGE_IN_REGION 0x1000Du
#define AIRLIFT_CONSTANT_VIEW_MASK 0x1000Eu
#define AIRLIFT_CONSTANT_ARRAY_LENGTH(binding) (0x10020u + (binding) - AIRLIFT_BINDING_TEXTURES)
#define AIRLIFT_CONSTANT_MAX_CALL_STACK_DEPTH 0x10010u
#define AIRLIFT_CONSTANT_THREADGROUP_MEMORY_LENGTH(n) (0x10100u + (n))
#define AIRLIFT_CONSTANT_SAME_AS(n) (0x10200u + (n))
#define AIRLIFT_CONSTANT_NIL_TEXTURE(n) (0x10300u + (n))
#define AIRLIFT_CONSTANT_COMPONENT_BITS(n) (0x10400u + (n))
#define AIRLIFT_CONSTANT_COLOR_COMPONENT_BITS(n) (0x10480u + (n))
#define AIRLIFT_NIL 0xFFFFFFFFu

/* The tessellation state of a render pipeline descriptor. The values and their defaults are Metal's. */
#define AIRLIFT_CONSTANT_PARTITION_MODE 0x10028u
#define AIRLIFT_CONSTANT_TESSELLATION_WINDING 0x10029u
#define AIRLIFT_CONSTANT_MAX_TESSELLATION_FACTOR 0x1002Au
#define AIRLIFT_CONSTANT_FACTOR_STEP_FUNCTION 0x1002Bu
#define AIRLIFT_CONSTANT_FACTOR_SCALE_ENABLED 0x1002Cu
#define AIRLIFT_CONSTANT_CONTROL_POINT_INDEX_TYPE 0x1002Du
#define AIRLIFT_CONSTANT_PATCH_INDICES 0x1002Eu
#define AIRLIFT_CONSTANT_CONTROL_POINT_COUNT 0x1002Fu

/* The vertex descriptor of a post-tessellation function, or the stage input descriptor of a kernel. */
#define AIRLIFT_CONSTANT_ATTRIBUTE_FORMAT(n) (0x10800u + (n))
#define AIRLIFT_CONSTANT_ATTRIBUTE_OFFSET(n) (0x10820u + (n))
#define AIRLIFT_CONSTANT_ATTRIBUTE_BUFFER(n) (0x10840u + (n))
#define AIRLIFT_CONSTANT_LAYOUT_STRIDE(n) (0x10860u + (n))
#define AIRLIFT_CONSTANT_LAYOUT_STEP_FUNCTION(n) (0x10880u + (n))
#define AIRLIFT_CONSTANT_LAYOUT_STEP_RATE(n) (0x108A0u + (n))

/* The values of AIRLIFT_CONSTANT_CONVENTION. */
#define AIRLIFT_CONVENTION_AIRLIFT 0u
#define AIRLIFT_CONVENTION_MOLTENVK 1u
#define AIRLIFT_CONVENTION_SDL 2u
#define AIRLIFT_CONVENTION_WGPU 3u

/* The constant that moves the argument whose default binding is b, and its values. */
#define AIRLIFT_CONSTANT_PLACE(b) (0x11000u + (b))
#define AIRLIFT_CONSTANT_PLACE_OF_GRID AIRLIFT_CONSTANT_PLACE(255u)
#define AIRLIFT_PLACE(set, binding, element) ((uint32_t)(set) << 24 | (uint32_t)(element) << 16 | (uint32_t)(binding))
#define AIRLIFT_PLACE_IN_PUSH_CONSTANTS(offset) AIRLIFT_PLACE(255u, offset, 0u)

/* What AIRLIFT_BINDING_FACTOR_STATE holds. */
typedef struct VkFactorStateAIRLIFT {
    float scale;             /* of setTessellationFactorScale: */
    uint32_t instanceStride; /* of setTessellationFactorBuffer:, in bytes */
} VkFactorStateAIRLIFT;

/* A visible or an intersection function that a stage may call. */
typedef struct VkLinkedFunctionAIRLIFT {
    VkShaderModule module; /* VK_NULL_HANDLE for the stage's own library */
    const char *pName;
    const char *pSpecializedName;                    /* the name by which code calls it, or NULL for pName */
    const VkSpecializationInfo *pSpecializationInfo; /* its function constants, or NULL for the stage's */
} VkLinkedFunctionAIRLIFT;

#define VK_STRUCTURE_TYPE_LINKED_FUNCTIONS_CREATE_INFO_AIRLIFT ((VkStructureType)0x41495201)

/* Metal's MTLLinkedFunctions. Chain it to the VkPipelineShaderStageCreateInfo or the VkShaderCreateInfoEXT of a Metal
 * function. The layer copies the functions, and takes the structure out of the chain. */
typedef struct VkLinkedFunctionsCreateInfoAIRLIFT {
    VkStructureType sType;
    const void *pNext;
    uint32_t functionCount;
    const VkLinkedFunctionAIRLIFT *pFunctions;
} VkLinkedFunctionsCreateInfoAIRLIFT;

/* What a function table holds for pFunctions[i], and for no function. */
#define AIRLIFT_FUNCTION_HANDLE(i) ((uint32_t)(i) + 1u)
#define AIRLIFT_NO_FUNCTION 0u

/* The start of the buffer that is a visible or an intersection function table. A uint32_t handle for each entry
 * follows it. */
typedef struct VkFunctionTableAIRLIFT {
    uint32_t functionCount;
    uint32_t reserved;
    VkDeviceAddress buffers[31]; /* [[buffer(n)]] of the table's intersection functions */
} VkFunctionTableAIRLIFT;

/* The start of the buffer at AIRLIFT_BINDING_GEOMETRY_TABLE. Its records follow it. */
typedef struct VkGeometryTableAIRLIFT {
    uint32_t recordCount;
    uint32_t reserved;
} VkGeometryTableAIRLIFT;

/* A hit uses the record at its instance's instanceShaderBindingTableRecordOffset plus its geometry's index. */
typedef struct VkGeometryRecordAIRLIFT {
    VkDeviceAddress primitiveData;
    uint32_t primitiveDataStride;
    uint32_t geometryFunctionTableOffset; /* Metal's intersectionFunctionTableOffset of the geometry */
    uint32_t instanceFunctionTableOffset; /* and that of the instance */
    uint32_t reserved;
} VkGeometryRecordAIRLIFT;

typedef struct VkFunctionAIRLIFT {
    const char *pName;        /* valid until the module is destroyed */
    VkShaderStageFlags stage; /* 0 for a function that cannot be a pipeline stage */
} VkFunctionAIRLIFT;

typedef struct VkBindingAIRLIFT {
    const char *pName; /* the Metal argument's */
    uint32_t set;
    /* descriptorCount is 0 for an array that argument buffers index, unless its constant gives a length. */
    VkDescriptorSetLayoutBinding layoutBinding;
    VkBool32 written;
    /* Not NULL for a constexpr sampler. Leave such a binding out of the layout, and the layer supplies it. */
    const VkSamplerCreateInfo *pConstexprSampler;
} VkBindingAIRLIFT;

typedef struct VkVariableAIRLIFT {
    const char *pName;
    const char *pType; /* in Metal's words, such as "bool" or "float4" */
    uint32_t index;    /* a function constant's id, or an attribute's location */
} VkVariableAIRLIFT;

typedef struct VkReflectionAIRLIFT {
    uint32_t bindingCount;
    const VkBindingAIRLIFT *pBindings; /* those that the function uses under the given constants */
    uint32_t constantCount;
    const VkVariableAIRLIFT *pConstants;
    uint32_t attributeCount;
    const VkVariableAIRLIFT *pAttributes;
    uint32_t buffersByAddress;          /* bit n: [[buffer(n)]] is read through the address table */
    uint32_t threadgroupArguments;      /* bit n: [[threadgroup(n)]] is used, and needs a length */
    uint32_t staticThreadgroupMemory;   /* in bytes */
    uint32_t maxThreadsPerThreadgroup;  /* 0 for a stage without threadgroups */
    uint32_t pushConstantSize;          /* in bytes, from offset 0 */
    const char *pJson;                  /* all that `airlift reflect` prints */
} VkReflectionAIRLIFT;

typedef struct VkCacheStatisticsAIRLIFT {
    uint64_t hits;
    uint64_t misses; /* each was one translation */
    uint64_t evictions;
    uint64_t entries;
    uint64_t bytes;
} VkCacheStatisticsAIRLIFT;

/* Lists the functions of a module that was created from a Metal library, by Vulkan's two-call convention. */
typedef VkResult (VKAPI_PTR *PFN_vkEnumerateFunctionsAIRLIFT)(
    VkDevice device, VkShaderModule module, uint32_t *pCount, VkFunctionAIRLIFT *pFunctions);

/* Says what a stage needs. pStage is as for a pipeline; the threadgroup size and memory lengths may be left out
 * together. There is no layout to count off, so each argument is at its default place or at that of its constant.
 * A refusal gives VK_ERROR_INVALID_SHADER_NV, a NULL result and a message, as a pipeline's would. */
typedef VkResult (VKAPI_PTR *PFN_vkReflectFunctionAIRLIFT)(
    VkDevice device, const VkPipelineShaderStageCreateInfo *pStage, VkReflectionAIRLIFT **ppReflection);

/* Frees a reflection and all that it points to. It may be NULL. */
typedef void (VKAPI_PTR *PFN_vkFreeReflectionAIRLIFT)(VkDevice device, VkReflectionAIRLIFT *pReflection);

typedef void (VKAPI_PTR *PFN_vkGetCacheStatisticsAIRLIFT)(VkDevice device, VkCacheStatisticsAIRLIFT *pStatistics);

/* Describes the device as a stage's translation sees it: JSON, by the two-call convention. *pSize counts the NUL. */
typedef VkResult (VKAPI_PTR *PFN_vkGetTargetAIRLIFT)(
    VkDevice device, VkShaderStageFlagBits stage, uint32_t *pSize, char *pJson);

/* MoltenVK's command, which sets the threadgroup size of a module's kernels unless their constants give one.
 * libairlift_mvk.so exports it as well. */
typedef void (VKAPI_PTR *PFN_vkSetWorkgroupSizeMVK)(VkShaderModule module, uint32_t x, uint32_t y, uint32_t z);

#ifdef __cplusplus
}
#endif

#endif
