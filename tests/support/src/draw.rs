//! Drawing. The defaults are Metal's: clockwise faces are front ones, and nothing is culled or blended.

use crate::{Bindings, Buffer, Function, Gpu, Image, ImageShape, Owned, Refusal};
use ash::vk::{self, ShaderStageFlags as Stages};

/// Make one with [`Draw::new`] or [`Draw::mesh`], and set other fields with `..`.
#[derive(Clone)]
pub struct Draw<'a> {
    pub functions: Vec<(Stages, Function<'a>)>,
    /// Colour targets. They keep what they held where nothing is drawn.
    pub targets: Vec<&'a Image<'a>>,
    pub depth_target: Option<&'a Image<'a>>,
    /// With a depth target: the default passes and writes every fragment.
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    pub topology: vk::PrimitiveTopology,
    /// `patchControlPoints`. With `None` the pipeline has no tessellation state.
    pub patch_vertices: Option<u32>,
    pub vertices: std::ops::Range<u32>,
    pub instances: std::ops::Range<u32>,
    /// The threadgroups of a mesh draw.
    pub groups: [u32; 3],
    pub vertex_buffers: Vec<(vk::VertexInputBindingDescription, &'a Buffer<'a>)>,
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    pub cull: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    /// For every colour target.
    pub blend: vk::PipelineColorBlendAttachmentState,
    /// Each also has a scissor of the whole target. The default is one that covers it.
    pub viewports: Vec<vk::Viewport>,
    /// The views of the pass. Any but 0 needs [`Gpu::layered`].
    pub view_mask: u32,
    /// Whether framebuffer fetch sets the rasterization-order flags, where the device has them.
    pub rasterization_order: bool,
}

impl<'a> Draw<'a> {
    /// One triangle.
    pub fn new(vertex: Function<'a>, fragment: Function<'a>, target: &'a Image<'a>) -> Self {
        let [width, height, _] = target.shape.size.map(|size| size as f32);
        Self {
            functions: vec![(Stages::VERTEX, vertex), (Stages::FRAGMENT, fragment)],
            targets: vec![target],
            depth_target: None,
            depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default()
                .depth_test_enable(true)
                .depth_write_enable(true)
                .depth_compare_op(vk::CompareOp::ALWAYS),
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            patch_vertices: None,
            vertices: 0..3,
            instances: 0..1,
            groups: [1; 3],
            vertex_buffers: Vec::new(),
            attributes: Vec::new(),
            cull: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::CLOCKWISE,
            blend: vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA),
            viewports: vec![vk::Viewport::default().width(width).height(height).max_depth(1.0)],
            view_mask: 0,
            rasterization_order: true,
        }
    }

    /// One threadgroup. Give the functions their [`Function::threadgroup_size`].
    pub fn mesh(
        object: Option<Function<'a>>,
        mesh: Function<'a>,
        fragment: Function<'a>,
        target: &'a Image<'a>,
    ) -> Self {
        let mut draw = Self::new(mesh, fragment, target);
        draw.functions[0].0 = Stages::MESH_EXT;
        draw.functions.extend(object.map(|object| (Stages::TASK_EXT, object)));
        draw
    }

    /// One patch of a post-tessellation function.
    pub fn patches(evaluation: Function<'a>, fragment: Function<'a>, target: &'a Image<'a>) -> Self {
        let mut draw = Self::new(evaluation, fragment, target);
        draw.functions[0].0 = Stages::TESSELLATION_EVALUATION;
        Self { topology: vk::PrimitiveTopology::PATCH_LIST, vertices: 0..1, ..draw }
    }

    /// A triangle strip of four vertices.
    pub fn quad(self) -> Self {
        Self { topology: vk::PrimitiveTopology::TRIANGLE_STRIP, vertices: 0..4, ..self }
    }

    /// `attributes` are each a location, a format and an offset.
    pub fn vertex_buffer(mut self, buffer: &'a Buffer, stride: u32, attributes: &[(u32, vk::Format, u32)]) -> Self {
        let binding = self.vertex_buffers.len() as u32;
        self.vertex_buffers
            .push((vk::VertexInputBindingDescription::default().binding(binding).stride(stride), buffer));
        let describe =
            |&(location, format, offset)| vk::VertexInputAttributeDescription { location, binding, format, offset };
        self.attributes.extend(attributes.iter().map(describe));
        self
    }

    pub fn stages(&self) -> Vec<(Stages, &Function<'a>)> {
        self.functions.iter().map(|(stage, function)| (*stage, function)).collect()
    }

    pub(crate) fn shape(&self) -> ImageShape {
        self.targets.first().or(self.depth_target.as_ref()).unwrap().shape
    }

    pub fn area(&self) -> vk::Rect2D {
        let [width, height, _] = self.shape().size;
        vk::Extent2D { width, height }.into()
    }

    pub(crate) fn fetches(&self) -> bool {
        let mut bindings = self.functions.iter().flat_map(|(_, function)| function.bindings.values());
        bindings.any(|binding| binding.kind == vk::DescriptorType::INPUT_ATTACHMENT)
    }

    pub(crate) fn is_ordered(&self, gpu: &Gpu) -> bool {
        self.fetches()
            && self.rasterization_order
            && gpu.instance.offers(vk::EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_NAME)
    }

    /// Calls `create` with all of a pipeline's create-info but its stages, layout and render pass.
    pub fn with_state<R>(&self, gpu: &Gpu, create: impl FnOnce(vk::GraphicsPipelineCreateInfo) -> R) -> R {
        let bindings: Vec<_> = self.vertex_buffers.iter().map(|(binding, _)| *binding).collect();
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
        let (scissors, blends) = (vec![self.area(); self.viewports.len()], vec![self.blend; self.targets.len()]);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(self.cull).line_width(1.0);
        let samples = vk::SampleCountFlags::from_raw(self.shape().samples);
        let mut blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        if self.is_ordered(gpu) {
            blend.flags = vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT;
        }
        let patches = self
            .patch_vertices
            .map(|count| vk::PipelineTessellationStateCreateInfo::default().patch_control_points(count));
        let mut info = vk::GraphicsPipelineCreateInfo::default();
        if let Some(patches) = &patches {
            info = info.tessellation_state(patches);
        }
        create(
            info.vertex_input_state(&input.vertex_attribute_descriptions(&self.attributes))
                .input_assembly_state(&vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology))
                .viewport_state(
                    &vk::PipelineViewportStateCreateInfo::default().viewports(&self.viewports).scissors(&scissors),
                )
                .rasterization_state(&rasterization.front_face(self.front_face))
                .multisample_state(&vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples))
                .depth_stencil_state(&self.depth_stencil)
                .color_blend_state(&blend),
        )
    }

    /// Binds `pipeline` and `bindings`, and draws.
    pub fn record_with(&self, pipeline: &Owned<vk::Pipeline>, bindings: &Bindings, commands: vk::CommandBuffer) {
        // SAFETY: the buffer is being recorded, within the pass that the pipeline was made for.
        unsafe { pipeline.gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, **pipeline) };
        bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS);
        self.record(pipeline.gpu, commands);
    }

    /// Binds the vertex buffers and draws, with whatever pipeline and sets are bound.
    pub fn record(&self, gpu: &Gpu, commands: vk::CommandBuffer) {
        let (Self { vertices, instances, .. }, [x, y, z]) = (self, self.groups);
        // SAFETY: the buffer is being recorded, within a pass.
        unsafe {
            for (description, buffer) in &self.vertex_buffers {
                gpu.cmd_bind_vertex_buffers(commands, description.binding, &[*buffer.handle], &[0]);
            }
            if self.functions[0].0 == Stages::MESH_EXT {
                ash::ext::mesh_shader::Device::new(&gpu.instance, gpu).cmd_draw_mesh_tasks(commands, x, y, z);
            } else {
                gpu.cmd_draw(commands, vertices.len() as u32, instances.len() as u32, vertices.start, instances.start);
            }
        }
    }
}

impl Gpu {
    /// Draws once, and waits.
    #[track_caller]
    pub fn draw(&self, draw: &Draw) {
        self.try_draw(draw).unwrap();
    }

    #[track_caller]
    pub fn try_draw(&self, draw: &Draw) -> Result<(), Refusal> {
        let (bindings, pass) = (self.bindings(&draw.stages()), self.pass(draw));
        let pipeline = self.pipeline_for(draw, *bindings.layout, *pass.render_pass)?;
        self.submit(|commands| {
            pass.record(commands, || draw.record_with(&pipeline, &bindings, commands));
        });
        Ok(())
    }

    /// The draw's pipeline, for any layout.
    pub fn pipeline_for(
        &self,
        draw: &Draw,
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
    ) -> Result<Owned<'_, vk::Pipeline>, Refusal> {
        let stages = draw.functions.iter().map(|(stage, function)| self.stage(*stage, function));
        let stages = stages.collect::<Result<Vec<_>, _>>()?;
        let infos: Vec<_> = stages.iter().map(|stage| stage.info()).collect();
        draw.with_state(self, |info| self.graphics_pipeline(info.stages(&infos).layout(layout).render_pass(pass)))
    }

    #[track_caller]
    pub fn graphics_pipeline(&self, info: vk::GraphicsPipelineCreateInfo) -> Result<Owned<'_, vk::Pipeline>, Refusal> {
        // SAFETY: the create-info borrows all that it points to.
        self.one_pipeline(unsafe { self.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) })
    }
}
