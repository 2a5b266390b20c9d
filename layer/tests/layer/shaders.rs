//! Small functions that several modules use.

use airlift_test_support::{Air, Bindings, Buffer, Function, Gpu, Grid, Image, ImageShape, Stage, tools, vk};
use std::sync::LazyLock;

pub const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
/// What a linear sampler finds in the middle of [`red_and_green`].
pub const BLEND: [f32; 4] = [0.5, 0.5, 0.0, 1.0];

/// `store`: writes function constant 0 to buffer 0.
pub static STORE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let kernel = Air::kernel("store").buffer(0, "result").function_constant(0, "uint", "value");
    kernel.body("store i32 %value, ptr addrspace(1) %result\n ret void").assemble()
});

/// The same in SPIR-V, as `main`.
pub static STORE_SPIRV: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let declarations = "layout(constant_id = 0) const uint value = 0; layout(binding = 0) buffer B { uint result; };";
    tools::glsl("comp", &format!("#version 450\n{declarations} void main() {{ result = value; }}"))
});

/// `unknown`: calls what nothing defines.
pub static UNKNOWN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let kernel = Air::kernel("unknown").buffer(0, "result").globals("declare i32 @air.no_such_thing.i32()");
    kernel
        .body("%it = call i32 @air.no_such_thing.i32()\n store i32 %it, ptr addrspace(1) %result\n ret void")
        .assemble()
});

/// A buffer and a layout for [`STORE`].
pub struct Store<'g> {
    gpu: &'g Gpu,
    pub bindings: Bindings<'g>,
    result: Buffer<'g>,
}

impl<'g> Store<'g> {
    pub fn new(gpu: &'g Gpu) -> Self {
        let result = gpu.buffer_for(&[0u32], vk::BufferUsageFlags::STORAGE_BUFFER);
        Self { gpu, bindings: gpu.bindings(&[(COMPUTE, &Function::new(&[], "").buffer(0, &result))]), result }
    }

    pub fn stage(&self, code: &[u8], name: &str, value: u32) -> Stage<'g> {
        self.gpu.stage(COMPUTE, &Function::new(code, name).constant(0, value).threadgroup_size([1; 3])).unwrap()
    }

    pub fn info<'a>(&self, stage: &'a Stage) -> vk::ComputePipelineCreateInfo<'a> {
        vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(*self.bindings.layout)
    }

    /// What the kernel that `bind` binds stores.
    pub fn run_with(&self, bind: impl FnOnce(vk::CommandBuffer)) -> u32 {
        self.gpu.submit(|commands| {
            bind(commands);
            self.bindings.bind(commands, vk::PipelineBindPoint::COMPUTE);
            unsafe { self.gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        self.result.read()[0]
    }

    pub fn run(&self, pipeline: vk::Pipeline) -> u32 {
        self.run_with(|commands| unsafe {
            self.gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline)
        })
    }
}

/// Runs [`STORE`], and checks its result.
#[track_caller]
pub fn assert_works(gpu: &Gpu, value: u32) {
    let result = gpu.buffer_for(&[0u32], vk::BufferUsageFlags::STORAGE_BUFFER);
    gpu.dispatch(&Function::new(&STORE, "store").constant(0, value).buffer(0, &result), Grid::ONE);
    assert_eq!(result.read::<u32>(), [value]);
}

/// Sets `%sample` to the middle of texture 0, through a linear `constexpr sampler`.
pub fn sampling(function: Air) -> Air {
    let parameters = "ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32";
    function
        .texture(0, "texture2d<float, sample>", "image")
        .globals(&format!(
            "@__air_sampler_state = internal addrspace(2) constant i64 -9188470239253755319
             declare {{ <4 x float>, i8 }} @air.sample_texture_2d.v4f32({parameters})
             !air.sampler_states = !{{!1000}}
             !1000 = !{{!\"air.sampler_state\", ptr addrspace(2) @__air_sampler_state}}"
        ))
        .body(
            "%both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(
                 ptr addrspace(1) %image, ptr addrspace(2) @__air_sampler_state, <2 x float> <float 0.5, float 0.5>,
                 i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
             %sample = extractvalue { <4 x float>, i8 } %both, 0",
        )
}

/// `sample`: writes that to buffer 0.
pub static SAMPLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let kernel = sampling(Air::kernel("sample").buffer(0, "result"));
    kernel.body("store <4 x float> %sample, ptr addrspace(1) %result\n ret void").assemble()
});

pub fn red_and_green(gpu: &Gpu) -> Image<'_> {
    gpu.image_with(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, 2, 1), &[RED, GREEN])
}

/// One pixel wide and two high.
pub fn target(gpu: &Gpu) -> Image<'_> {
    gpu.image(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, 1, 2))
}

/// `upper`: a triangle over the upper half of Metal's picture, with a red and a green varying under `keys`.
pub fn upper_half(keys: [&str; 2]) -> Vec<u8> {
    Air::vertex("upper")
        .builtin("vertex_id", "uint", "id")
        .position_out()
        .varying_out(keys[0], "float4", "red")
        .varying_out(keys[1], "float4", "green")
        .body(
            "%x = extractelement <3 x float> <float -1.0, float 3.0, float -1.0>, i32 %id
             %y = extractelement <3 x float> <float 0.0, float 0.0, float 4.0>, i32 %id
             %half = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %x, i32 0
             %position = insertelement <4 x float> %half, float %y, i32 1
             %one = insertvalue %out undef, <4 x float> %position, 0
             %two = insertvalue %out %one, <4 x float> <float 1.0, float 0.0, float 0.0, float 1.0>, 1
             %all = insertvalue %out %two, <4 x float> <float 0.0, float 1.0, float 0.0, float 1.0>, 2
             ret %out %all",
        )
        .assemble()
}

/// The same in SPIR-V, with red at location 0 and green at 1.
pub static UPPER_HALF_SPIRV: LazyLock<Vec<u8>> = LazyLock::new(|| {
    tools::glsl(
        "vert",
        "#version 450
         layout(location = 0) out vec4 red;
         layout(location = 1) out vec4 green;
         void main() {
             gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? -4 : 0, 0, 1);
             red = vec4(1, 0, 0, 1);
             green = vec4(0, 1, 0, 1);
         }",
    )
});

/// `patch`: a quad over the upper half, whose varying `user(locn0)` is the middle of texture 0.
pub static UPPER_PATCH: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let function = Air::vertex("patch")
        .function_metadata(r#"!{!"air.patch", !"quad", !"air.patch_control_point", i32 4}"#)
        .builtin("position_in_patch", "float2", "uv")
        .position_out()
        .varying_out("user(locn0)", "float4", "middle");
    let body = "%wide = fmul <2 x float> %uv, <float 2.0, float 1.0>
                %xy = fsub <2 x float> %wide, <float 1.0, float 0.0>
                %position = shufflevector <2 x float> %xy, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
                %one = insertvalue %out undef, <4 x float> %position, 0
                %all = insertvalue %out %one, <4 x float> %sample, 1
                ret %out %all";
    sampling(function).body(body).assemble()
});

/// `show`: returns the varying `key`.
pub fn show(key: &str) -> Vec<u8> {
    Air::fragment("show")
        .varying_in(key, "float4", "color")
        .color_out(0, "float4")
        .body("ret <4 x float> %color")
        .assemble()
}

/// `tinted`: returns the varying `user(locn1)` times the middle of texture 0.
pub static TINTED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let function = Air::fragment("tinted").varying_in("user(locn1)", "float4", "color").color_out(0, "float4");
    sampling(function).body("%product = fmul <4 x float> %color, %sample\n ret <4 x float> %product").assemble()
});

/// Checks that the upper pixel of a [`target`] was drawn, and the lower one was not.
#[track_caller]
pub fn assert_upper(target: &Image, color: [f32; 4]) {
    let pixels = target.read::<[f32; 4]>();
    let is_near = pixels[0].iter().zip(color).all(|(got, want)| (got - want).abs() < 0.01);
    assert!(is_near && pixels[1] == [0.0; 4], "{pixels:?} should start with {color:?}");
}
