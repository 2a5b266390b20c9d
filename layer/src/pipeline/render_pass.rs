//! Render passes, as far as translation and pipeline libraries need them.
//!
//! A deferred library is built later, so its render pass is kept alive. Its create-info is copied, so the layer must
//! know which attachments its subpass has: the state for the others is ignored, and may dangle. Integer outputs
//! saturate to the formats of the attachments, and vertex amplification follows the views. A render pass that is
//! needed for none of that is not recorded.

use crate::device::Device;
use crate::translation::ColorBits;
use crate::vulkan::dispatch::require;
use crate::vulkan::formats::IntegerFormat;
use crate::vulkan::{Allocator, HandleMap, Retained, Retention, Valid};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;

/// The kinds of attachment that a pipeline draws to.
#[derive(Clone, Copy, Default)]
pub struct Attachments {
    pub has_color: bool,
    pub has_depth_or_stencil: bool,
    pub color_bits: ColorBits,
    pub view_mask: u32,
}

/// `formats` are those of the colour attachments, in order.
pub fn color_bits(formats: impl Iterator<Item = vk::Format>) -> ColorBits {
    let mut all = ColorBits::default();
    for (bits, format) in all.iter_mut().zip(formats) {
        *bits = narrow_integer_bits(format).unwrap_or(0);
    }
    all
}

fn narrow_integer_bits(format: vk::Format) -> Option<u8> {
    let bits = IntegerFormat::of(format)?.bits;
    (u32::from(bits) < u32::BITS).then_some(bits)
}

/// The view mask of each subpass. There may be none at all.
fn view_masks(info: &Valid<vk::RenderPassCreateInfo>) -> Vec<u32> {
    match info.find::<vk::RenderPassMultiviewCreateInfo>() {
        Some(multiview) => multiview.view_masks().to_vec(),
        None => Vec::new(),
    }
}

fn view_masks2(info: &Valid<vk::RenderPassCreateInfo2>) -> Vec<u32> {
    info.subpasses().iter().map(|subpass| subpass.view_mask).collect()
}

#[derive(Default)]
pub struct RenderPasses {
    subpasses: HandleMap<vk::RenderPass, Vec<Attachments>>,
    retained: Retained<vk::RenderPass>,
}

/// Defines the method that does the work of one of the two commands, whose structures have the same members.
macro_rules! create_method {
    ($name:ident($info:ident) = $command:ident as $signature:ident, $view_masks:ident) => {
        pub fn $name(
            &self,
            device: &Device,
            info: &Valid<vk::$info>,
            allocator: Allocator,
        ) -> VkResult<vk::RenderPass> {
            let create: vk::$signature = require(device.dispatch.$command.into())?;
            let allocator = device.allocator_for_retained(allocator);
            let mut pass = vk::RenderPass::null();
            // SAFETY: the create-info is the application's, unchanged.
            unsafe { create(device.handle(), info.as_ptr(), allocator.as_raw_ptr(), &mut pass) }.result()?;

            let attachments = info.attachments();
            let saturates = attachments.iter().any(|it| narrow_integer_bits(it.format).is_some());
            let view_masks = $view_masks(info);
            if saturates || view_masks.iter().any(|&mask| mask != 0) || device.requests.pipeline_libraries {
                let format = |index: u32| attachments.get(index as usize).map_or(vk::Format::UNDEFINED, |it| it.format);
                let subpasses = info.subpasses().iter().enumerate().map(|(index, subpass)| Attachments {
                    has_color: subpass.color_attachments().iter().any(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                    has_depth_or_stencil: subpass
                        .depth_stencil_attachment()
                        .is_some_and(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                    color_bits: color_bits(subpass.color_attachments().iter().map(|it| format(it.attachment))),
                    view_mask: view_masks.get(index).copied().unwrap_or(0),
                });
                self.subpasses.insert(pass, subpasses.collect::<Vec<_>>());
            }
            Ok(pass)
        }
    };
}

impl RenderPasses {
    create_method!(create(RenderPassCreateInfo) = create_render_pass as PFN_vkCreateRenderPass, view_masks);
    create_method!(create2(RenderPassCreateInfo2) = create_render_pass2 as PFN_vkCreateRenderPass2, view_masks2);

    /// `None` for a null handle, and for a pass that is not recorded.
    pub(super) fn attachments(&self, pass: vk::RenderPass, subpass: u32) -> Option<Attachments> {
        self.subpasses.get(pass)?.get(subpass as usize).copied()
    }

    pub(super) fn retain(&self, pass: vk::RenderPass) -> Option<Retention<vk::RenderPass>> {
        self.retained.retain(pass)
    }

    /// Does the work of `vkDestroyRenderPass`.
    ///
    /// # Safety
    /// The arguments are those of the application's call.
    pub unsafe fn destroy(&self, device: &Device, pass: vk::RenderPass, allocator: Allocator) {
        self.subpasses.remove(pass);
        // SAFETY: the application is destroying the pass, which was created with this allocator.
        unsafe { self.retained.destroy(&device.dispatch, pass, device.allocator_for_retained(allocator)) };
    }
}
