//! Computes a softmax with a kernel from MLX's unmodified `mlx.metallib`. This is an ordinary wgpu program, which takes
//! the kernel for SPIR-V. `scripts/demo.sh wgpu` does all of this:
//!
//! ```text
//! airlift wrap mlx.metallib --entry block_softmax_float32 --as main --threadgroup 64 -o softmax.spv
//! airlift run -- airlift-wgpu softmax.spv 1 2 3 4
//! ```

use anyhow::{Context, Result, ensure};
use std::{env, fs};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferBindingType, BufferUsages};

/// The size that the kernel was wrapped with. On Vulkan, wgpu does not pass it on.
const THREADGROUP_SIZE: u32 = 64;
/// One threadgroup takes the whole row, and each of its threads four numbers.
const MAX_NUMBERS: usize = 4 * THREADGROUP_SIZE as usize;

/// The kernel's `[[buffer(0)]]` to `[[buffer(2)]]`: the input, the output, and the row's length.
const BUFFERS: [BufferBindingType; 3] = [
    BufferBindingType::Storage { read_only: true },
    BufferBindingType::Storage { read_only: false },
    BufferBindingType::Uniform,
];

fn main() -> Result<()> {
    const USAGE: &str = "usage: airlift-wgpu KERNEL.spv NUMBER...";
    let mut arguments = env::args_os().skip(1);
    let path = arguments.next().context(USAGE)?;
    let numbers: Result<Vec<f32>, _> = arguments.map(|text| text.to_string_lossy().parse()).collect();
    let numbers = numbers.context(USAGE)?;
    ensure!((1..=MAX_NUMBERS).contains(&numbers.len()), "give 1 to {MAX_NUMBERS} numbers");
    let code = fs::read(&path).with_context(|| format!("cannot read {path:?}"))?;

    let (device, queue) = pollster::block_on(open_device())?;
    let pipeline = create_pipeline(&device, &code);
    let softmax = dispatch(&device, &queue, &pipeline, &numbers)?;
    println!("softmax = {}", softmax.iter().map(f32::to_string).collect::<Vec<_>>().join(" "));
    Ok(())
}

async fn open_device() -> Result<(wgpu::Device, wgpu::Queue)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        // A debug build would take the validation layer's messages for a logger, and this program has none.
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = instance.request_adapter(&Default::default()).await?;
    let descriptor =
        wgpu::DeviceDescriptor { required_features: wgpu::Features::PASSTHROUGH_SHADERS, ..Default::default() };
    Ok(adapter.request_device(&descriptor).await?)
}

fn create_pipeline(device: &wgpu::Device, code: &[u8]) -> wgpu::ComputePipeline {
    let entry_points =
        [wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (THREADGROUP_SIZE, 1, 1) }];
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        spirv: Some(wgpu::util::make_spirv_raw(code)),
        entry_points: entry_points.as_slice().into(),
        ..Default::default()
    };
    // SAFETY: the user names a wrapped kernel that has these bindings, and turns the layer on.
    let module = unsafe { device.create_shader_module_passthrough(descriptor) };

    let mut entries = Vec::new();
    for (binding, ty) in (0..).zip(BUFFERS) {
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        entries.push(wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None });
    }
    let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&group)],
        ..Default::default()
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &module,
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    })
}

fn dispatch(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    pipeline: &wgpu::ComputePipeline,
    numbers: &[f32],
) -> Result<Vec<f32>> {
    let buffer =
        |contents: &[u8], usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let zeros = vec![0; size_of_val(numbers)];
    let input = buffer(bytemuck::cast_slice(numbers), BufferUsages::STORAGE);
    let output = buffer(&zeros, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let length = buffer(&(numbers.len() as i32).to_ne_bytes(), BufferUsages::UNIFORM);
    let readback = buffer(&zeros, BufferUsages::MAP_READ | BufferUsages::COPY_DST);

    let mut entries = Vec::new();
    for (binding, buffer) in (0..).zip([&input, &output, &length]) {
        entries.push(wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    }
    let layout = pipeline.get_bind_group_layout(0);
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries });

    let mut commands = device.create_command_encoder(&Default::default());
    let mut pass = commands.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    commands.copy_buffer_to_buffer(&output, 0, &readback, 0, None);
    queue.submit([commands.finish()]);

    // If the mapping fails, so does reading it.
    readback.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::pod_collect_to_vec(&readback.get_mapped_range(..)?))
}
