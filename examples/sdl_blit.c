// Draws with the blit shaders that SDL ships for Metal, as Apple compiled them, and writes a PNG. This is an ordinary
// program for SDL's GPU API, which takes the shaders for SPIR-V. `scripts/demo.sh sdl` does all of this:
//
//     cc examples/sdl_blit.c -lSDL3 -o sdl_blit
//     airlift wrap FullscreenVert.metallib --entry FullscreenVert --as main -o vertex.spv
//     airlift wrap BlitFrom2D.metallib --entry BlitFrom2D --as main -o fragment.spv
//     airlift run -- ./sdl_blit vertex.spv fragment.spv blit.png
//
// The texture has 16 x 16 texels, redder to the right and greener downward, with a checkerboard in blue. The picture
// shows 8 x 8 of them, from column 4 and row 2.

#include <SDL3/SDL.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXTURE_SIDE = 16, PICTURE_SIDE = 256 };
static const SDL_GPUTextureFormat FORMAT = SDL_GPU_TEXTUREFORMAT_R8G8B8A8_UNORM;

// The fragment function's [[buffer(0)]].
typedef struct {
    float left, top, width, height;
    Uint32 level;
    float layer;
} SourceRegion;

static SDL_GPUDevice *device;

static void require(bool succeeded, const char *what) {
    if (!succeeded) {
        fprintf(stderr, "cannot %s: %s\n", what, SDL_GetError());
        exit(1);
    }
}

// `info` lacks only the code.
static SDL_GPUShader *load_shader(const char *path, SDL_GPUShaderCreateInfo info) {
    void *code = SDL_LoadFile(path, &info.code_size);
    require(code, "read a shader");
    info.code = code;
    info.entrypoint = "main";
    info.format = SDL_GPU_SHADERFORMAT_SPIRV;
    SDL_GPUShader *shader = SDL_CreateGPUShader(device, &info);
    require(shader, "create a shader");
    SDL_free(code);
    return shader;
}

static SDL_GPUGraphicsPipeline *create_pipeline(const char *vertex_path, const char *fragment_path) {
    SDL_GPUShaderCreateInfo vertex = {.stage = SDL_GPU_SHADERSTAGE_VERTEX};
    SDL_GPUShaderCreateInfo fragment = {.stage = SDL_GPU_SHADERSTAGE_FRAGMENT, .num_samplers = 1, .num_uniform_buffers = 1};
    SDL_GPUColorTargetDescription target = {.format = FORMAT};
    SDL_GPUGraphicsPipelineCreateInfo info = {
        .vertex_shader = load_shader(vertex_path, vertex),
        .fragment_shader = load_shader(fragment_path, fragment),
        .rasterizer_state = {.enable_depth_clip = true},
        .target_info = {.color_target_descriptions = &target, .num_color_targets = 1},
    };
    SDL_GPUGraphicsPipeline *pipeline = SDL_CreateGPUGraphicsPipeline(device, &info);
    require(pipeline, "create the pipeline");
    SDL_ReleaseGPUShader(device, info.vertex_shader);
    SDL_ReleaseGPUShader(device, info.fragment_shader);
    return pipeline;
}

static SDL_GPUTexture *create_texture(SDL_GPUTextureUsageFlags usage, Uint32 side) {
    SDL_GPUTextureCreateInfo info = {
        .format = FORMAT, .usage = usage, .width = side, .height = side, .layer_count_or_depth = 1, .num_levels = 1,
    };
    SDL_GPUTexture *texture = SDL_CreateGPUTexture(device, &info);
    require(texture, "create a texture");
    return texture;
}

static SDL_GPUTransferBuffer *create_transfer_buffer(SDL_GPUTransferBufferUsage usage, Uint32 side) {
    SDL_GPUTransferBufferCreateInfo info = {.usage = usage, .size = side * side * sizeof(SDL_Color)};
    SDL_GPUTransferBuffer *buffer = SDL_CreateGPUTransferBuffer(device, &info);
    require(buffer, "create a transfer buffer");
    return buffer;
}

static void upload_pattern(SDL_GPUCommandBuffer *commands, SDL_GPUTexture *texture) {
    SDL_GPUTransferBuffer *buffer = create_transfer_buffer(SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD, TEXTURE_SIDE);
    SDL_Color *texels = SDL_MapGPUTransferBuffer(device, buffer, false);
    require(texels, "map the texels");
    for (int y = 0; y < TEXTURE_SIDE; y++) {
        for (int x = 0; x < TEXTURE_SIDE; x++) {
            texels[y * TEXTURE_SIDE + x] = (SDL_Color){.r = x * 17, .g = y * 17, .b = (x + y) % 2 * 255, .a = 255};
        }
    }
    SDL_UnmapGPUTransferBuffer(device, buffer);

    SDL_GPUTextureRegion region = {.texture = texture, .w = TEXTURE_SIDE, .h = TEXTURE_SIDE, .d = 1};
    SDL_GPUCopyPass *pass = SDL_BeginGPUCopyPass(commands);
    SDL_UploadToGPUTexture(pass, &(SDL_GPUTextureTransferInfo){.transfer_buffer = buffer}, &region, false);
    SDL_EndGPUCopyPass(pass);
    SDL_ReleaseGPUTransferBuffer(device, buffer);
}

static void draw(SDL_GPUCommandBuffer *commands, SDL_GPUGraphicsPipeline *pipeline,
                 SDL_GPUTextureSamplerBinding source, SDL_GPUTexture *picture) {
    SourceRegion region = {.left = 0.25f, .top = 0.125f, .width = 0.5f, .height = 0.5f};
    SDL_GPUColorTargetInfo target = {.texture = picture, .load_op = SDL_GPU_LOADOP_CLEAR};
    SDL_GPURenderPass *pass = SDL_BeginGPURenderPass(commands, &target, 1, NULL);
    SDL_BindGPUGraphicsPipeline(pass, pipeline);
    SDL_BindGPUFragmentSamplers(pass, 0, &source, 1);
    SDL_PushGPUFragmentUniformData(commands, 0, &region, sizeof region);
    SDL_DrawGPUPrimitives(pass, 3, 1, 0, 0);
    SDL_EndGPURenderPass(pass);
}

static void submit_and_save(SDL_GPUCommandBuffer *commands, SDL_GPUTexture *picture, const char *path) {
    SDL_GPUTransferBuffer *buffer = create_transfer_buffer(SDL_GPU_TRANSFERBUFFERUSAGE_DOWNLOAD, PICTURE_SIDE);
    SDL_GPUTextureRegion region = {.texture = picture, .w = PICTURE_SIDE, .h = PICTURE_SIDE, .d = 1};
    SDL_GPUCopyPass *pass = SDL_BeginGPUCopyPass(commands);
    SDL_DownloadFromGPUTexture(pass, &region, &(SDL_GPUTextureTransferInfo){.transfer_buffer = buffer});
    SDL_EndGPUCopyPass(pass);
    require(SDL_SubmitGPUCommandBuffer(commands) && SDL_WaitForGPUIdle(device), "draw");

    void *pixels = SDL_MapGPUTransferBuffer(device, buffer, false);
    require(pixels, "map the picture");
    int pitch = PICTURE_SIDE * sizeof(SDL_Color);
    SDL_Surface *surface = SDL_CreateSurfaceFrom(PICTURE_SIDE, PICTURE_SIDE, SDL_PIXELFORMAT_RGBA32, pixels, pitch);
    require(surface && SDL_SavePNG(surface, path), "save the picture");
    SDL_DestroySurface(surface);
    SDL_UnmapGPUTransferBuffer(device, buffer);
    SDL_ReleaseGPUTransferBuffer(device, buffer);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: sdl_blit VERTEX.spv FRAGMENT.spv PICTURE.png\n");
        return 2;
    }
    SDL_SetHint(SDL_HINT_VIDEO_DRIVER, "offscreen");
    require(SDL_Init(SDL_INIT_VIDEO), "start SDL");
    device = SDL_CreateGPUDevice(SDL_GPU_SHADERFORMAT_SPIRV, false, "vulkan");
    require(device, "open a Vulkan device");

    SDL_GPUGraphicsPipeline *pipeline = create_pipeline(argv[1], argv[2]);
    SDL_GPUTexture *picture = create_texture(SDL_GPU_TEXTUREUSAGE_COLOR_TARGET, PICTURE_SIDE);
    SDL_GPUTextureSamplerBinding source = {
        .texture = create_texture(SDL_GPU_TEXTUREUSAGE_SAMPLER, TEXTURE_SIDE),
        .sampler = SDL_CreateGPUSampler(device, &(SDL_GPUSamplerCreateInfo){.mag_filter = SDL_GPU_FILTER_NEAREST}),
    };
    require(source.sampler, "create the sampler");
    SDL_GPUCommandBuffer *commands = SDL_AcquireGPUCommandBuffer(device);
    require(commands, "get a command buffer");

    upload_pattern(commands, source.texture);
    draw(commands, pipeline, source, picture);
    submit_and_save(commands, picture, argv[3]);
    printf("wrote %s\n", argv[3]);

    SDL_ReleaseGPUSampler(device, source.sampler);
    SDL_ReleaseGPUTexture(device, source.texture);
    SDL_ReleaseGPUTexture(device, picture);
    SDL_ReleaseGPUGraphicsPipeline(device, pipeline);
    SDL_DestroyGPUDevice(device);
    SDL_Quit();
    return 0;
}
