//! The objects and the commands that stand for the model's sets and programs on a real device.

use super::model::{Code, LAYOUTS, Layout, MAX_SETS, Program, REGION_COUNT, SetKind};
use super::{POINT, set_layout};
use crate::samplers::layout;
use crate::shaders::{COMPUTE, red_and_green, sampling};
use airlift::contract::FIRST_TEXTURE_BINDING;
use airlift_test_support::{Air, Buffer, Config, Function, Gpu, Image, Instance, Owned, ash, tools, vk};
use std::collections::HashMap;
use std::sync::LazyLock;
use vk::{DescriptorSetLayoutCreateFlags as SetFlags, DescriptorType as Type};

/// A region has a count of marks, and then the marks.
const REGION_WORDS: usize = 256;
const REGION_SIZE: u64 = (REGION_WORDS * size_of::<u32>()) as u64;
/// What a set takes in the descriptor buffer: more than any driver's size and alignment.
const BUFFERED_SET_SIZE: u64 = 1024;

const APPEND_MARK: &str = "%count = load i32, ptr addrspace(1) %region
    %next = add i32 %count, 1
    %at = getelementptr i32, ptr addrspace(1) %region, i32 %next
    store i32 %mark, ptr addrspace(1) %at
    store i32 %next, ptr addrspace(1) %region
    ret void";

static CODES: LazyLock<HashMap<Code, Vec<u8>>> = LazyLock::new(|| {
    let kernel = || Air::kernel("main").buffer(0, "region");
    let percent = "%red = extractelement <4 x float> %sample, i32 0
        %percent = fmul float %red, 100.0
        %mark = fptoui float %percent to i32";
    let mut codes = HashMap::from([
        (Code::Metal, kernel().body("%mark = add i32 0, 10").body(APPEND_MARK).assemble()),
        (Code::Sampling, sampling(kernel()).body(percent).body(APPEND_MARK).assemble()),
    ]);
    for set in 0..MAX_SETS {
        let source = format!(
            "#version 450
             layout(set = {set}, binding = 0) buffer Region {{ uint count; uint marks[]; }};
             void main() {{ marks[count++] = {set} + 1; }}"
        );
        codes.insert(Code::Spirv { set }, tools::glsl("comp", &source));
    }
    codes
});

/// A device with each way to bind that the driver has.
pub fn open_gpu() -> Gpu {
    let instance = Instance::new(&Config::default());
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut buffers = vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default().descriptor_buffer(true);
    let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default().shader_object(true);
    let mut second_forms = vk::PhysicalDeviceMaintenance6FeaturesKHR::default().maintenance6(true);
    let optional: [(_, &mut dyn vk::ExtendsDeviceCreateInfo); 3] = [
        (vk::EXT_DESCRIPTOR_BUFFER_NAME, &mut buffers),
        (vk::EXT_SHADER_OBJECT_NAME, &mut objects),
        (vk::KHR_MAINTENANCE6_NAME, &mut second_forms),
    ];
    let mut info = vk::DeviceCreateInfo::default().push_next(&mut addresses);
    let mut names = vec![vk::KHR_PUSH_DESCRIPTOR_NAME.as_ptr()];
    for (name, features) in optional {
        if !instance.skips_without(name) {
            names.push(name.as_ptr());
            info = info.push_next(features);
        }
    }
    unsafe { Gpu::from_info(instance, info.enabled_extension_names(&names)) }
}

/// Which of a set's two descriptors a push has.
#[derive(Clone, Copy, Debug)]
pub enum Push {
    Both,
    BufferOnly,
    ImageOnly,
}

/// The original commands, or those of `VK_KHR_maintenance6`.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    First,
    Second,
}

pub struct Rig<'g> {
    pub gpu: &'g Gpu,
    pipelines: HashMap<Program, Owned<'g, vk::Pipeline>>,
    shaders: HashMap<Program, vk::ShaderEXT>,
    pub layouts: HashMap<Layout, Owned<'g, vk::PipelineLayout>>,
    set_layouts: HashMap<SetKind, Owned<'g, vk::DescriptorSetLayout>>,
    /// By kind and region.
    sets: HashMap<(SetKind, usize), vk::DescriptorSet>,
    pool: Owned<'g, vk::DescriptorPool>,
    /// It has a set for each region.
    descriptor_buffer: Option<Buffer<'g>>,
    regions: Buffer<'g>,
    image: Image<'g>,
    push: ash::khr::push_descriptor::Device,
    objects: ash::ext::shader_object::Device,
    buffered: ash::ext::descriptor_buffer::Device,
    second_forms: ash::khr::maintenance6::Device,
}

fn create_set_layouts(gpu: &Gpu) -> HashMap<SetKind, Owned<'_, vk::DescriptorSetLayout>> {
    let buffer = (0, Type::STORAGE_BUFFER);
    let image = (FIRST_TEXTURE_BINDING, Type::SAMPLED_IMAGE);
    let mut layouts = HashMap::from([
        (SetKind::Plain, set_layout(gpu, SetFlags::empty(), &[buffer, image])),
        (SetKind::Wide, set_layout(gpu, SetFlags::empty(), &[buffer, (1, Type::STORAGE_BUFFER), image])),
        (SetKind::Dynamic, set_layout(gpu, SetFlags::empty(), &[(0, Type::STORAGE_BUFFER_DYNAMIC), image])),
        (SetKind::Pushed, set_layout(gpu, SetFlags::PUSH_DESCRIPTOR_KHR, &[buffer, image])),
    ]);
    if gpu.instance.offers(vk::EXT_DESCRIPTOR_BUFFER_NAME) {
        layouts.insert(SetKind::Buffered, set_layout(gpu, SetFlags::DESCRIPTOR_BUFFER_EXT, &[buffer]));
    }
    layouts
}

impl<'g> Rig<'g> {
    pub fn new(gpu: &'g Gpu) -> Self {
        let set_layouts = create_set_layouts(gpu);
        let mut layouts = HashMap::new();
        for kinds in LAYOUTS.into_iter().filter(|kinds| set_layouts.contains_key(&kinds[0])) {
            let sets: Vec<_> = kinds.iter().map(|kind| *set_layouts[kind]).collect();
            layouts.insert(kinds, layout(gpu, &sets, &[]));
        }
        let sizes = [Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC, Type::SAMPLED_IMAGE]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 64 });
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(64).pool_sizes(&sizes);
        let mut rig = Self {
            gpu,
            pipelines: HashMap::new(),
            shaders: HashMap::new(),
            layouts,
            set_layouts,
            sets: HashMap::new(),
            pool: gpu.own(unsafe { gpu.create_descriptor_pool(&pool, None) }, ash::Device::destroy_descriptor_pool),
            descriptor_buffer: None,
            regions: gpu.buffer(&[0u32; REGION_WORDS * REGION_COUNT]),
            image: red_and_green(gpu),
            push: ash::khr::push_descriptor::Device::new(&gpu.instance, gpu),
            objects: ash::ext::shader_object::Device::new(&gpu.instance, gpu),
            buffered: ash::ext::descriptor_buffer::Device::new(&gpu.instance, gpu),
            second_forms: ash::khr::maintenance6::Device::new(&gpu.instance, gpu),
        };
        for region in 0..REGION_COUNT {
            for kind in [SetKind::Plain, SetKind::Wide, SetKind::Dynamic] {
                rig.sets.insert((kind, region), rig.create_set(kind, region));
            }
        }
        if rig.set_layouts.contains_key(&SetKind::Buffered) {
            rig.descriptor_buffer = Some(rig.create_descriptor_buffer());
        }
        rig
    }

    /// Calls `write` with the writes of a set's buffer and image.
    fn with_writes(&self, region: usize, write: impl FnOnce([vk::WriteDescriptorSet; 2])) {
        let offset = region as u64 * REGION_SIZE;
        let buffers = [vk::DescriptorBufferInfo { buffer: *self.regions.handle, offset, range: REGION_SIZE }];
        let images =
            [vk::DescriptorImageInfo::default().image_view(*self.image.view).image_layout(vk::ImageLayout::GENERAL)];
        let empty = vk::WriteDescriptorSet::default();
        write([
            empty.descriptor_type(Type::STORAGE_BUFFER).buffer_info(&buffers),
            empty.dst_binding(FIRST_TEXTURE_BINDING).descriptor_type(Type::SAMPLED_IMAGE).image_info(&images),
        ]);
    }

    fn create_set(&self, kind: SetKind, region: usize) -> vk::DescriptorSet {
        let layouts = [*self.set_layouts[&kind]];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*self.pool).set_layouts(&layouts);
        let set = unsafe { self.gpu.allocate_descriptor_sets(&info) }.unwrap()[0];
        // A dynamic set reaches its region by the offset alone.
        self.with_writes(if kind == SetKind::Dynamic { 0 } else { region }, |mut writes| {
            if kind == SetKind::Dynamic {
                writes[0].descriptor_type = Type::STORAGE_BUFFER_DYNAMIC;
            }
            unsafe { self.gpu.update_descriptor_sets(&writes.map(|write| write.dst_set(set)), &[]) };
        });
        set
    }

    fn create_descriptor_buffer(&self) -> Buffer<'g> {
        let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
        unsafe { self.gpu.instance.get_physical_device_properties2(self.gpu.physical, &mut properties) };
        let layout = *self.set_layouts[&SetKind::Buffered];
        let start = unsafe { self.buffered.get_descriptor_set_layout_binding_offset(layout, 0) } as usize;

        let mut bytes = vec![0u8; BUFFERED_SET_SIZE as usize * REGION_COUNT];
        for (region, set) in (0..).zip(bytes.chunks_mut(BUFFERED_SET_SIZE as usize)) {
            let address = self.regions.address() + region * REGION_SIZE;
            let range = vk::DescriptorAddressInfoEXT::default().address(address).range(REGION_SIZE);
            let data = vk::DescriptorDataEXT { p_storage_buffer: &range };
            let info = vk::DescriptorGetInfoEXT::default().ty(Type::STORAGE_BUFFER).data(data);
            unsafe { self.buffered.get_descriptor(&info, &mut set[start..][..sizes.storage_buffer_descriptor_size]) };
        }
        self.gpu.buffer_for(&bytes, Self::descriptor_buffer_usage())
    }

    fn descriptor_buffer_usage() -> vk::BufferUsageFlags {
        vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS
    }

    /// Creates the program's pipeline or shader object, unless it exists.
    pub fn create(&mut self, program: Program) {
        if self.pipelines.contains_key(&program) || self.shaders.contains_key(&program) {
            return;
        }
        let code = &CODES[&program.code];
        if program.is_shader_object {
            let sets: Vec<_> = program.layout.iter().map(|kind| *self.set_layouts[kind]).collect();
            let info = vk::ShaderCreateInfoEXT::default().stage(COMPUTE).code_type(vk::ShaderCodeTypeEXT::SPIRV);
            let shaders =
                unsafe { self.objects.create_shaders(&[info.code(code).name(c"main").set_layouts(&sets)], None) };
            self.shaders.insert(program, shaders.unwrap()[0]);
            return;
        }
        let stage = self.gpu.stage(COMPUTE, &Function::new(code, "main")).unwrap();
        let mut info =
            vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(*self.layouts[program.layout]);
        if program.layout[0] == SetKind::Buffered {
            info.flags = vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT;
        }
        let pipelines = unsafe { self.gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.pipelines.insert(program, self.gpu.own(Ok(pipelines.unwrap()[0]), ash::Device::destroy_pipeline));
    }

    pub fn bind_program(&mut self, commands: vk::CommandBuffer, program: Program) {
        self.create(program);
        if program.is_shader_object {
            unsafe { self.objects.cmd_bind_shaders(commands, &[COMPUTE], &[self.shaders[&program]]) };
        } else {
            unsafe { self.gpu.cmd_bind_pipeline(commands, POINT, *self.pipelines[&program]) };
        }
    }

    pub fn bind_sets(&self, commands: vk::CommandBuffer, form: Form, kinds: Layout, first: usize, regions: &[usize]) {
        let mut sets = Vec::new();
        let mut offsets = Vec::new();
        for (&kind, &region) in kinds[first..].iter().zip(regions) {
            sets.push(self.sets[&(kind, region)]);
            if kind == SetKind::Dynamic {
                offsets.push(region as u32 * REGION_SIZE as u32);
            }
        }
        let layout = *self.layouts[kinds];
        let first = first as u32;
        match form {
            Form::First => unsafe {
                self.gpu.cmd_bind_descriptor_sets(commands, POINT, layout, first, &sets, &offsets)
            },
            Form::Second => {
                let info =
                    vk::BindDescriptorSetsInfoKHR::default().stage_flags(COMPUTE).layout(layout).first_set(first);
                let info = info.descriptor_sets(&sets).dynamic_offsets(&offsets);
                unsafe { (self.second_forms.fp().cmd_bind_descriptor_sets2_khr)(commands, &info) };
            }
        }
    }

    pub fn push(&self, commands: vk::CommandBuffer, form: Form, kinds: Layout, set: usize, push: Push, region: usize) {
        let layout = *self.layouts[kinds];
        let set = set as u32;
        self.with_writes(region, |both| {
            let writes = match push {
                Push::Both => &both[..],
                Push::BufferOnly => &both[..1],
                Push::ImageOnly => &both[1..],
            };
            match form {
                Form::First => unsafe { self.push.cmd_push_descriptor_set(commands, POINT, layout, set, writes) },
                Form::Second => {
                    let info = vk::PushDescriptorSetInfoKHR::default().stage_flags(COMPUTE).layout(layout).set(set);
                    unsafe {
                        (self.second_forms.fp().cmd_push_descriptor_set2_khr)(commands, &info.descriptor_writes(writes))
                    };
                }
            }
        });
    }

    /// Does nothing if the driver has no descriptor buffers.
    pub fn bind_descriptor_buffer(&self, commands: vk::CommandBuffer) {
        let Some(buffer) = &self.descriptor_buffer else { return };
        let info = vk::DescriptorBufferBindingInfoEXT::default().usage(Self::descriptor_buffer_usage());
        unsafe { self.buffered.cmd_bind_descriptor_buffers(commands, &[info.address(buffer.address())]) };
    }

    pub fn set_offsets(&self, commands: vk::CommandBuffer, form: Form, kinds: Layout, first: usize, regions: &[usize]) {
        let layout = *self.layouts[kinds];
        let first = first as u32;
        let indices = vec![0; regions.len()];
        let offsets: Vec<_> = regions.iter().map(|&region| region as u64 * BUFFERED_SET_SIZE).collect();
        match form {
            Form::First => unsafe {
                self.buffered.cmd_set_descriptor_buffer_offsets(commands, POINT, layout, first, &indices, &offsets);
            },
            Form::Second => {
                let info = vk::SetDescriptorBufferOffsetsInfoEXT::default().stage_flags(COMPUTE).layout(layout);
                let info = info.first_set(first).buffer_indices(&indices).offsets(&offsets);
                unsafe { (self.second_forms.fp().cmd_set_descriptor_buffer_offsets2_ext)(commands, &info) };
            }
        }
    }

    /// The marks in each region, which is then emptied.
    pub fn take_marks(&self) -> Vec<Vec<u32>> {
        let words = self.regions.read::<u32>();
        self.regions.write(&vec![0u32; words.len()]);
        words.chunks(REGION_WORDS).map(|region| region[1..][..region[0] as usize].to_vec()).collect()
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        for &shader in self.shaders.values() {
            unsafe { self.objects.destroy_shader(shader, None) };
        }
    }
}
