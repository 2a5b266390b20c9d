//! Images of every kind, and samplers. Images are always in the general layout.

use crate::{Gpu, Owned};
use ash::vk::{self, Format, FormatFeatureFlags as Can, ImageUsageFlags as Usage, ImageViewType as Kind};
use bytemuck::Pod;

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub kind: Kind,
    pub format: Format,
    pub size: [u32; 3],
    /// A cube has six for each element.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
}

impl ImageShape {
    /// One 2D level. Set other fields with `..`.
    pub fn new(format: Format, width: u32, height: u32) -> Self {
        Self { kind: Kind::TYPE_2D, format, size: [width, height, 1], layers: 1, levels: 1, samples: 1 }
    }

    fn aspects(self) -> vk::ImageAspectFlags {
        match self.format {
            Format::D16_UNORM | Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
            Format::S8_UINT => vk::ImageAspectFlags::STENCIL,
            Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
                vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL
            }
            _ => vk::ImageAspectFlags::COLOR,
        }
    }

    fn range(self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspects())
            .level_count(self.levels)
            .layer_count(self.layers)
    }

    fn level(self, level: u32) -> vk::BufferImageCopy {
        let [width, height, depth] = self.size.map(|size| (size >> level).max(1));
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.aspects()).layer_count(self.layers);
        vk::BufferImageCopy::default().image_subresource(layers.mip_level(level)).image_extent(vk::Extent3D {
            width,
            height,
            depth,
        })
    }
}

pub struct Image<'g> {
    pub shape: ImageShape,
    pub view: Owned<'g, vk::ImageView>,
    pub handle: Owned<'g, vk::Image>,
    _memory: Owned<'g, vk::DeviceMemory>,
}

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

impl Gpu {
    /// An image of zeros, for every use that its format allows.
    pub fn image(&self, shape: ImageShape) -> Image<'_> {
        let (image_type, flags) = match shape.kind {
            Kind::TYPE_1D | Kind::TYPE_1D_ARRAY => (vk::ImageType::TYPE_1D, Default::default()),
            Kind::TYPE_3D => (vk::ImageType::TYPE_3D, Default::default()),
            Kind::CUBE | Kind::CUBE_ARRAY => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
            _ => (vk::ImageType::TYPE_2D, Default::default()),
        };
        // SAFETY: the format is a valid one.
        let can = unsafe { self.instance.get_physical_device_format_properties(self.physical, shape.format) };
        let uses = [
            (Can::SAMPLED_IMAGE, Usage::SAMPLED),
            (Can::STORAGE_IMAGE, if shape.samples == 1 { Usage::STORAGE } else { Usage::empty() }),
            (Can::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
            (Can::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT),
        ];
        let allowed = uses.into_iter().filter(|(feature, _)| can.optimal_tiling_features.contains(*feature));
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(shape.format)
            .extent(shape.level(0).image_extent)
            .mip_levels(shape.levels)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(allowed.fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, (_, usage)| all | usage));
        // SAFETY: the create-infos agree with each other, and the memory meets the image's requirements.
        unsafe {
            let handle = self.own(self.create_image(&info, None), ash::Device::destroy_image);
            let memory =
                self.allocate(self.get_image_memory_requirements(*handle), Default::default(), Default::default());
            self.bind_image_memory(*handle, *memory, 0).unwrap();
            let view = vk::ImageViewCreateInfo::default().image(*handle).view_type(shape.kind).format(shape.format);
            let view = self.create_image_view(&view.subresource_range(shape.range()), None);
            let to_general =
                vk::ImageMemoryBarrier::default().image(*handle).new_layout(GENERAL).subresource_range(shape.range());
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.submit(|commands| {
                self.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[to_general])
            });
            let image = Image { shape, view: self.own(view, ash::Device::destroy_image_view), handle, _memory: memory };
            image.clear([0.0; 4]);
            image
        }
    }

    /// An image whose first level holds `texels`: layer by layer, the top row first.
    pub fn image_with<T: Pod>(&self, shape: ImageShape, texels: &[T]) -> Image<'_> {
        let image = self.image(shape);
        image.write_level(0, texels);
        image
    }

    /// Whether a `read_write` texture of this format can be read. On Debian 12's lavapipe none can.
    pub fn reads_as_storage(&self, format: Format) -> bool {
        let mut newer = vk::FormatProperties3::default();
        let mut properties = vk::FormatProperties2::default().push_next(&mut newer);
        // SAFETY: the format is a valid one.
        unsafe { self.instance.get_physical_device_format_properties2(self.physical, format, &mut properties) };
        newer.optimal_tiling_features.contains(vk::FormatFeatureFlags2::STORAGE_READ_WITHOUT_FORMAT)
    }

    pub fn sampler(&self, filter: vk::Filter, address: vk::SamplerAddressMode) -> Owned<'_, vk::Sampler> {
        let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).max_lod(vk::LOD_CLAMP_NONE);
        self.sampler_from(&info.address_mode_u(address).address_mode_v(address).address_mode_w(address))
    }

    pub fn sampler_from(&self, info: &vk::SamplerCreateInfo) -> Owned<'_, vk::Sampler> {
        // SAFETY: the create-info borrows all that it points to.
        self.own(unsafe { self.create_sampler(info, None) }, ash::Device::destroy_sampler)
    }
}

impl<'g> Image<'g> {
    /// One layer as a 2D texture.
    pub fn view_of_layer(&self, layer: u32) -> Owned<'g, vk::ImageView> {
        let gpu = self.handle.gpu;
        let range = self.shape.range().base_array_layer(layer).layer_count(1);
        let info = vk::ImageViewCreateInfo::default().image(*self.handle).view_type(Kind::TYPE_2D);
        // SAFETY: validation stops the test if the image lacks that layer.
        let view = unsafe { gpu.create_image_view(&info.format(self.shape.format).subresource_range(range), None) };
        gpu.own(view, ash::Device::destroy_image_view)
    }

    /// Fills the image with a colour, or with the depth and stencil `value[0]` and `value[1]`.
    pub fn clear(&self, value: [f32; 4]) {
        let (gpu, image, range) = (self.handle.gpu, *self.handle, [self.shape.range()]);
        let depth = vk::ClearDepthStencilValue { depth: value[0], stencil: value[1] as u32 };
        // SAFETY: the command suits the image's aspects.
        gpu.submit(|commands| unsafe {
            match self.shape.aspects() {
                vk::ImageAspectFlags::COLOR => {
                    gpu.cmd_clear_color_image(commands, image, GENERAL, &vk::ClearColorValue { float32: value }, &range)
                }
                _ => gpu.cmd_clear_depth_stencil_image(commands, image, GENERAL, &depth, &range),
            }
        });
    }

    pub fn write_level<T: Pod>(&self, level: u32, texels: &[T]) {
        let (gpu, region) = (self.handle.gpu, [self.shape.level(level)]);
        let staging = gpu.buffer(texels);
        // SAFETY: validation stops the test if the buffer is too small.
        gpu.submit(|commands| unsafe {
            gpu.cmd_copy_buffer_to_image(commands, *staging.handle, *self.handle, GENERAL, &region)
        });
    }

    /// The first level, resolved if it has several samples. `T` is one whole texel, such as `[f32; 4]`.
    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.read_level(0)
    }

    pub fn read_level<T: Pod>(&self, level: u32) -> Vec<T> {
        let (gpu, region) = (self.handle.gpu, self.shape.level(level));
        let (layers, extent) = (region.image_subresource, region.image_extent);
        if self.shape.samples > 1 {
            let resolved = gpu.image(ImageShape { samples: 1, ..self.shape });
            let whole = [vk::ImageResolve::default().src_subresource(layers).dst_subresource(layers).extent(extent)];
            // SAFETY: the images differ only in their samples.
            gpu.submit(|commands| unsafe {
                gpu.cmd_resolve_image(commands, *self.handle, GENERAL, *resolved.handle, GENERAL, &whole)
            });
            return resolved.read();
        }
        let staging =
            gpu.buffer(&vec![T::zeroed(); (extent.width * extent.height * extent.depth * self.shape.layers) as usize]);
        // SAFETY: validation stops the test if the buffer is too small.
        gpu.submit(|commands| unsafe {
            gpu.cmd_copy_image_to_buffer(commands, *self.handle, GENERAL, *staging.handle, &[region])
        });
        staging.read()
    }
}
