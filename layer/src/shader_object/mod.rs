//! `VK_EXT_shader_object`.
//!
//! Each call translates what it is given, so that errors come early and the application gets real handles. Graphics
//! shaders that were created apart may need other code once they meet; see [`bound`].

mod bound;

use crate::cache::Translation;
use crate::chain::Editor;
use crate::chain::keep::{Frozen, Keeper};
use crate::device::Device;
use crate::driver::{Allocator, enabled};
use crate::failure::Failure;
use crate::layout::Layout;
use crate::program::{Member, Program, Translated};
use crate::request::{Carrier, Request};
use crate::samplers::{Placement, Supply};
use crate::translator::Translator;
use crate::{ffi, module};
use ash::vk::{self, ShaderCreateFlagsEXT as Flags, ShaderStageFlags as Stages};
pub use bound::{Bound, Links};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

/// `VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT`
const DESCRIPTOR_HEAP: Flags = Flags::from_raw(0x400);

/// A shader that is AIR, or that was linked with one.
pub struct ShaderObject {
    pub supply: Option<Arc<Supply>>,
    placement: Option<Placement>,
    layout: Arc<Layout>,
    air: Option<Air>,
}

/// All that it takes to create the shader again.
struct Air {
    request: Request,
    /// What the application's handle holds.
    shader: Arc<Translation>,
    /// Only its flags, stages and chain count.
    info: vk::ShaderCreateInfoEXT<'static>,
    _arena: Frozen,
}

unsafe fn metal_code<'a>(info: &vk::ShaderCreateInfoEXT) -> Option<&'a [u8]> {
    // SAFETY: the callers pass a valid create-info.
    let code = unsafe { module::metal_code(info.p_code, info.code_size) };
    code.filter(|_| info.code_type == vk::ShaderCodeTypeEXT::SPIRV)
}

pub unsafe extern "system" fn create_shaders(
    device: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: Allocator,
    shaders: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            let batch = ffi::array(infos, count);
            if batch.iter().all(|info| metal_code(info).is_none()) {
                return enabled(state.driver.create_shaders)?(device, count, infos, allocator, shaders).result();
            }
            shaders.write_bytes(0, batch.len());
            let (linked, apart): (Vec<_>, Vec<_>) =
                (0..batch.len()).partition(|&at| batch[at].flags.contains(Flags::LINK_STAGE));
            let mut outcome = Ok(());
            for group in apart.chunks(1).chain(linked.chunks(batch.len())) {
                let infos: Vec<_> = group.iter().map(|&at| batch[at]).collect();
                match create_group(state, &infos, allocator).map_err(|failure| failure.report(state)) {
                    Ok(handles) => group.iter().zip(handles).for_each(|(&at, handle)| *shaders.add(at) = handle),
                    Err(vk::Result::ERROR_INVALID_SHADER_NV) => outcome = Err(vk::Result::ERROR_INITIALIZATION_FAILED),
                    Err(code) => outcome = outcome.and(Err(code)),
                }
            }
            outcome
        })
    }
}

/// Creates one shader, or several that are linked and fail together.
unsafe fn create_group(
    device: &Device,
    infos: &[vk::ShaderCreateInfoEXT],
    allocator: Allocator,
) -> Result<Vec<vk::ShaderEXT>, Failure> {
    // SAFETY: the create-infos and the allocator are the application's, and valid.
    unsafe {
        let requests = infos.iter().map(|info| request_of(device, info)).collect::<Result<Vec<_>, _>>()?;
        if requests.iter().all(Option::is_none) {
            return create(device, infos, allocator);
        }
        let layouts: Vec<_> = infos.iter().map(|info| layout_of(device, info)).collect();
        let (mut members, mut spirv_stages) = (Vec::new(), Stages::empty());
        for ((info, request), layout) in infos.iter().zip(&requests).zip(&layouts) {
            match request {
                Some(request) => members.push(member(request, info, layout)),
                None => spirv_stages |= info.stage,
            }
        }
        let program =
            Program::link(&mut Translator::new(device), &mut members, spirv_stages, infos[0].set_layout_count)?;
        // Shader objects have no rasterization-order flags.
        program.warn(device, || false);

        let arena = Bump::new();
        let (mut rewritten, mut records) = (Vec::new(), Vec::new());
        for (info, layout) in infos.iter().zip(&layouts) {
            let (translated, placement) = (program.stage(info.stage), program.placement.clone());
            rewritten.push(rewrite(device, *info, layout, &program, &arena)?);
            records.push(ShaderObject {
                supply: placement.as_ref().map(|placement| Supply::new(device, layout, placement)).transpose()?,
                air: translated.map(|translated| Air::new(info, translated)).transpose()?,
                layout: layout.clone(),
                placement,
            });
        }
        let handles = create(device, &rewritten, allocator)?;
        handles.iter().zip(records).for_each(|(&handle, record)| device.objects.shaders.insert(handle, record));
        Ok(handles)
    }
}

fn member<'a>(request: &'a Request, info: &vk::ShaderCreateInfoEXT, layout: &'a Layout) -> Member<'a> {
    Member { request, layout: (!info.flags.contains(DESCRIPTOR_HEAP)).then_some(layout) }
}

unsafe fn create(
    device: &Device,
    infos: &[vk::ShaderCreateInfoEXT],
    allocator: Allocator,
) -> Result<Vec<vk::ShaderEXT>, Failure> {
    let mut handles = vec![vk::ShaderEXT::null(); infos.len()];
    let create = enabled(device.driver.create_shaders)?;
    // SAFETY: the callers pass valid create-infos.
    unsafe { create(device.driver.handle, infos.len() as u32, infos.as_ptr(), allocator, handles.as_mut_ptr()) }
        .result()?;
    Ok(handles)
}

unsafe fn request_of(device: &Device, info: &vk::ShaderCreateInfoEXT) -> Result<Option<Request>, Failure> {
    let &vk::ShaderCreateInfoEXT { stage, p_name, p_specialization_info, .. } = info;
    let stage = vk::PipelineShaderStageCreateInfo { stage, p_name, p_specialization_info, ..Default::default() };
    // SAFETY: the callers pass a valid create-info.
    unsafe { metal_code(info).map(|code| Request::new(device, Carrier::Inline(code), &stage)).transpose() }
}

unsafe fn layout_of(device: &Device, info: &vk::ShaderCreateInfoEXT) -> Arc<Layout> {
    let layout = vk::PipelineLayoutCreateInfo {
        set_layout_count: info.set_layout_count,
        p_set_layouts: info.p_set_layouts,
        push_constant_range_count: info.push_constant_range_count,
        p_push_constant_ranges: info.p_push_constant_ranges,
        ..Default::default()
    };
    // SAFETY: the callers pass a valid create-info.
    unsafe { Layout::new(device, &layout) }
}

/// `info` with SPIR-V in place of AIR, and with the program's sampler set.
unsafe fn rewrite<'a>(
    device: &Device,
    info: vk::ShaderCreateInfoEXT<'a>,
    layout: &'a Layout,
    program: &Program,
    arena: &'a Bump,
) -> Result<vk::ShaderCreateInfoEXT<'a>, Failure> {
    let sets = program.placement.as_ref().map_or_else(|| layout.handles(), |placement| placement.extend(layout));
    let mut info = info.set_layouts(arena.alloc_slice_copy(&sets)).push_constant_ranges(&layout.push_constants);
    let Some(translated) = program.stage(info.stage) else { return Ok(info) };
    // SAFETY: the callers pass a valid chain.
    let mut chain = unsafe { Editor::new(arena, info.p_next) };
    if let Some(full) = translated.pin_subgroups(device, &mut chain).map_err(|node| translated.request.refuse(node))? {
        info.flags &= !(Flags::ALLOW_VARYING_SUBGROUP_SIZE | Flags::REQUIRE_FULL_SUBGROUPS);
        info.flags |= if full { Flags::REQUIRE_FULL_SUBGROUPS } else { Flags::empty() };
    }
    let code = arena.alloc_slice_copy(&translated.spirv());
    (info.p_code, info.code_size) = (code.as_ptr().cast(), size_of_val(code));
    (info.p_next, info.p_name) = (chain.finish(), translated.entry_point(arena));
    info.p_specialization_info = null();
    Ok(info)
}

impl Air {
    unsafe fn new(info: &vk::ShaderCreateInfoEXT, translated: &Translated) -> Result<Self, Failure> {
        let arena = Bump::new();
        let mut kept = vk::ShaderCreateInfoEXT::default()
            .flags(info.flags & !Flags::LINK_STAGE)
            .stage(info.stage)
            .next_stage(info.next_stage)
            .code_type(info.code_type);
        // SAFETY: the callers pass a valid chain.
        kept.p_next = unsafe { Keeper(&arena).chain(info.p_next) }.map_err(|node| translated.request.refuse(node))?;
        Ok(Self {
            request: translated.request.clone(),
            shader: translated.shader.clone(),
            info: kept,
            _arena: Frozen(arena),
        })
    }
}

pub unsafe extern "system" fn destroy_shader(device: vk::Device, shader: vk::ShaderEXT, allocator: Allocator) {
    // SAFETY: valid usage.
    unsafe {
        Device::call_void(device, |state| {
            let _records = (state.objects.shaders.remove(shader), state.objects.links.remove_all_with(shader));
            state.driver.destroy_shader.inspect(|destroy| destroy(device, shader, allocator));
        });
    }
}

pub unsafe extern "system" fn get_binary(
    device: vk::Device,
    shader: vk::ShaderEXT,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    /// The driver's binary would come back without the layer's record. Drivers answer this one with
    /// `VK_INCOMPATIBLE_SHADER_BINARY_EXT`, which sends the application back to the code.
    const INCOMPATIBLE: [u8; 256] = [0xA1; 256];
    // SAFETY: valid usage.
    unsafe {
        Device::call(device, |state| {
            if state.objects.shaders.get(shader).is_none() {
                return enabled(state.driver.get_shader_binary)?(device, shader, size, data).result();
            }
            if !data.is_null() {
                if *size < INCOMPATIBLE.len() {
                    *size = 0;
                    return Err(vk::Result::INCOMPLETE);
                }
                data.cast::<[u8; 256]>().write(INCOMPATIBLE);
            }
            *size = INCOMPATIBLE.len();
            Ok(())
        })
    }
}
