//! Render passes, as far as pipeline libraries need them.
//!
//! A deferred library is built later, so its render pass is kept alive. Its create-info is copied, so the layer must
//! know which attachments its subpass has: the state for the others is ignored, and may dangle. A device without
//! pipeline libraries records nothing here.

use crate::device::Device;
use crate::vulkan::dispatch::require;
use crate::vulkan::{Allocator, HandleMap, Retained, Retention, Valid};
use ash::RawPtr;
use ash::prelude::VkResult;
use ash::vk;

/// The kinds of attachment that a pipeline draws to.
#[derive(Clone, Copy, Default)]
pub struct Attachments {
    pub has_color: bool,
    pub has_depth_or_stencil: bool,
}

#[derive(Default)]
pub struct RenderPasses {
    subpasses: HandleMap<vk::RenderPass, Vec<Attachments>>,
    retained: Retained<vk::RenderPass>,
}

/// Defines the method that does the work of one of the two commands, whose structures have the same members.
macro_rules! create_method {
    ($name:ident($info:ident) = $command:ident as $signature:ident) => {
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

            if device.requests.pipeline_libraries {
                let subpasses = info.subpasses().iter().map(|subpass| Attachments {
                    has_color: subpass.color_attachments().iter().any(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                    has_depth_or_stencil: subpass
                        .depth_stencil_attachment()
                        .is_some_and(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                });
                self.subpasses.insert(pass, subpasses.collect::<Vec<_>>());
            }
            Ok(pass)
        }
    };
}

impl RenderPasses {
    create_method!(create(RenderPassCreateInfo) = create_render_pass as PFN_vkCreateRenderPass);
    create_method!(create2(RenderPassCreateInfo2) = create_render_pass2 as PFN_vkCreateRenderPass2);

    /// `None` for a null handle.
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
