//! A render pass with one subpass, which loads and stores all its targets.

use crate::{Draw, Gpu, Owned};
use ash::vk;

pub struct Pass<'g> {
    pub render_pass: Owned<'g, vk::RenderPass>,
    framebuffer: Owned<'g, vk::Framebuffer>,
    area: vk::Rect2D,
}

impl Gpu {
    pub fn pass(&self, draw: &Draw) -> Pass<'_> {
        const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
        let images: Vec<_> = draw.targets.iter().chain(&draw.depth_target).collect();
        let kept = vk::AttachmentDescription::default().initial_layout(GENERAL).final_layout(GENERAL);
        let samples = vk::SampleCountFlags::from_raw(draw.shape().samples);
        let attachments: Vec<_> = images.iter().map(|image| kept.format(image.shape.format).samples(samples)).collect();
        let references: Vec<_> = (0..images.len() as u32)
            .map(|attachment| vk::AttachmentReference { attachment, layout: GENERAL })
            .collect();
        let (colors, depth) = references.split_at(draw.targets.len());
        let mut subpass = vk::SubpassDescription::default().color_attachments(colors);
        if let [depth] = depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        if draw.fetches() {
            subpass = subpass.input_attachments(colors);
        }
        if draw.is_ordered(self) {
            subpass.flags = vk::SubpassDescriptionFlags::RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_EXT;
        }
        let subpasses = [subpass];
        let views: Vec<_> = images.iter().map(|image| *image.view).collect();
        let area = draw.area();
        let view_masks = [draw.view_mask];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&view_masks);
        // SAFETY: the create-infos borrow all that they point to.
        unsafe {
            let mut info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
            let mut layers = draw.shape().layers;
            if draw.view_mask != 0 {
                info = info.push_next(&mut multiview);
                layers = 1;
            }
            let render_pass = self.own(self.create_render_pass(&info, None), ash::Device::destroy_render_pass);
            let info = vk::FramebufferCreateInfo::default().render_pass(*render_pass).attachments(&views);
            let info = info.width(area.extent.width).height(area.extent.height).layers(layers);
            let framebuffer = self.own(self.create_framebuffer(&info, None), ash::Device::destroy_framebuffer);
            Pass { render_pass, framebuffer, area }
        }
    }
}

impl Pass<'_> {
    /// Records `inside` within the pass.
    pub fn record(&self, commands: vk::CommandBuffer, inside: impl FnOnce()) {
        let gpu = self.render_pass.gpu;
        let info = vk::RenderPassBeginInfo::default().render_pass(*self.render_pass).framebuffer(*self.framebuffer);
        // SAFETY: the buffer is being recorded.
        unsafe {
            gpu.cmd_begin_render_pass(commands, &info.render_area(self.area), vk::SubpassContents::INLINE);
            inside();
            gpu.cmd_end_render_pass(commands);
        }
    }
}
