//! The path from bitcode to SPIR-V: read, import, lower, place, emit and reflect.

use crate::air::{self, EntryPoint};
use crate::bitcode::Module;
use crate::contract::{EXACT_GRID, THREADGROUP_SIZE};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::import::Importer;
use crate::intrinsics::{Context, Tensors};
use crate::ir::Usages;
use crate::layout::{Convention, Layout};
use crate::passes::{self, Launch, Observer, Pass};
use crate::places::Places;
use crate::places::locator::Locator;
use crate::places::moltenvk::SetBuffer;
use crate::program::Program;
use crate::stack::with_large_stack;
use crate::{Function, FunctionConstant, LinkedFunction, Options, Shader, Stage, limits, reflect, spirv, stage};

/// The most threads in any Metal threadgroup.
const MAX_THREADS: u32 = 1024;
const MIN_LANES: u32 = 4;
const MAX_SUBGROUP_SIZE: u32 = 128;
const MAX_SIMD_WIDTH: u32 = 32;

impl Function<'_> {
    /// Translates the function. The result depends on nothing but the function and `options`.
    pub fn translate(&self, options: &Options) -> Result<Shader, Error> {
        self.translate_observed(options, &mut |_, _| {})
    }

    /// The function's IR as text, after the last run of the pass `after`. The text is for people, and may differ
    /// between versions. It is given even if a later step refuses the function.
    ///
    /// If the pass does not run for this function and these options, the error's kind is [`ErrorKind::PassNotRun`].
    pub fn print_ir(&self, options: &Options, after: Pass) -> Result<String, Error> {
        let mut text = None;
        let translated = self.translate_observed(options, &mut |pass, body| {
            if pass == after {
                text = Some(body.listing());
            }
        });
        if let Some(text) = text {
            return Ok(text);
        }
        translated?;
        let message = format!("the pass {after} does not run for it with these options; name another pass");
        Err(Error::mismatch(ErrorKind::PassNotRun, message).with_function(self.name()))
    }

    /// The function constants that the function declares.
    pub fn constants(&self) -> Result<Vec<FunctionConstant>, Error> {
        let constants = with_large_stack(|| Ok(air::function_constants(&Module::read(self.bitcode())?)));
        constants.map_err(|cause| Error::in_function(self.name(), cause))
    }

    /// The stage that the function runs as. For a post-tessellation function that is not [`Self::stage`], and only its
    /// bitcode tells.
    pub fn pipeline_stage(&self) -> Result<Stage, Error> {
        if self.stage() != Stage::Vertex {
            return Ok(self.stage());
        }
        let stage = with_large_stack(|| {
            let module = Module::read(self.bitcode())?;
            stage::choose_stage(&EntryPoint::find(&module, self.name(), Stage::Vertex)?, None)
        });
        stage.map_err(|error| error.with_function(self.name()))
    }

    /// Decodes all of the function's bitcode without translating it, and counts its instructions.
    pub fn decode(&self) -> Result<usize, Error> {
        with_large_stack(|| count_instructions(self.bitcode())).map_err(|cause| Error::in_function(self.name(), cause))
    }

    fn translate_observed(&self, options: &Options, observer: Observer) -> Result<Shader, Error> {
        let translated = with_large_stack(|| translate(self, options, observer));
        let mut shader = translated.map_err(|error| error.with_function(self.name()))?;
        if let Some(tessellation) = &mut shader.reflection.tessellation {
            let control = self.translate(&control_stage_options(options))?.reflection;
            tessellation.control_bindings = control.bindings;
            tessellation.control_push_constants = control.push_constants;
        }
        Ok(shader)
    }
}

/// How to find what the control stage of a function uses. The layout is as another stage sees it, so it is left out.
fn control_stage_options(evaluation: &Options) -> Options {
    let mut options = evaluation.clone();
    options.stage = Some(Stage::TessellationControl);
    options.layout = Layout::default();
    options.linked_functions.clear();
    options.set_convention(Convention::Airlift);
    options
}

fn count_instructions(bitcode: &[u8]) -> Result<usize> {
    let module = Module::read(bitcode)?;
    let mut count = 0;
    for (index, function) in module.functions.iter().enumerate() {
        if function.is_defined() {
            count += module.body(index)?.instruction_count();
        }
    }
    Ok(count)
}

fn translate(function: &Function, options: &Options, observer: Observer) -> Result<Shader, Error> {
    check_lane_count("subgroup size", options.target.subgroup_size, MAX_SUBGROUP_SIZE)?;
    check_lane_count("SIMD width", options.target.simd_width, MAX_SIMD_WIDTH)?;
    stage::check_is_pipeline_stage(function.stage())?;
    let module = Module::read(function.bitcode())?;
    let entry = EntryPoint::find(&module, function.name(), function.stage())?;
    let locator = Locator::new(options, stage::choose_stage(&entry, options.stage)?)?;

    let translated = translate_entry(&module, &entry, options, locator, observer);
    match SetBuffer::find(&entry, locator.convention)? {
        Some(buffer) => buffer.check(translated),
        None => translated,
    }
}

fn translate_entry(
    module: &Module,
    entry: &EntryPoint,
    options: &Options,
    locator: Locator,
    observer: Observer,
) -> Result<Shader, Error> {
    let stage = locator.stage;
    let target = &options.target;
    let max_threads = max_threads(entry);
    let launch = launch(options, stage, max_threads)?;

    let linked = read_linked_modules(&options.linked_functions)?;

    let mut importer = Importer::new(module, options, Context::new(stage, target));
    importer.link(&linked)?;
    importer.context.tensors = Tensors::new(module, options);
    let interface = stage::build(&mut importer, entry, locator)?;
    importer.context.tensors.check_layout_is_not_assumed()?;
    let coherence = importer.context.coherence;
    let mut builder = importer.b;
    let lowered = passes::run(&mut builder, stage, &launch, target, observer)?;
    let body = builder.finish();

    let usages = Usages::of(&body)?;
    let places = Places::assign(&body, &usages, locator)?;
    let name = entry.name();
    let convention = locator.convention;
    let program =
        Program { name, stage, options, convention, launch, interface, coherence, lowered, body, usages, places };
    let emitted = spirv::emit(&program)?;
    let reflection = reflect::reflect(&program, &emitted, declared_constants(module, &linked, options), max_threads)?;
    Ok(Shader { spirv: emitted.words, reflection, descriptor_words: emitted.descriptor_words })
}

fn read_linked_modules(functions: &[LinkedFunction]) -> Result<Vec<Module<'_>>> {
    let size: usize = functions.iter().map(|function| function.bitcode().len()).sum();
    limits::LINKED_FUNCTIONS.check(functions.len())?;
    limits::LINKED_SIZE.check(size)?;
    functions.iter().map(|function| Module::read(function.bitcode())).collect()
}

/// The function constants of `module`, and of those `linked` modules that have none of their own.
fn declared_constants(module: &Module, linked: &[Module], options: &Options) -> Vec<FunctionConstant> {
    let mut constants = air::function_constants(module);
    for (function, module) in options.linked_functions.iter().zip(linked) {
        if function.constants.is_none() {
            constants.extend(air::function_constants(module));
        }
    }
    constants.sort_by_key(|constant| constant.id);
    constants.dedup_by_key(|constant| constant.id);
    constants
}

/// Refuses a size that no device has.
fn check_lane_count(what: &str, lanes: u32, max: u32) -> Result<(), Error> {
    if lanes.is_power_of_two() && (MIN_LANES..=max).contains(&lanes) {
        return Ok(());
    }
    let message = format!("a {what} of {lanes} is not a power of two from {MIN_LANES} to {max}");
    Err(Error::mismatch(ErrorKind::InvalidTarget, message))
}

/// The most threads that Metal allows in a threadgroup of this function.
fn max_threads(entry: &EntryPoint) -> u32 {
    const KEY: &str = "air.max_work_group_size";
    match entry.hint(KEY).and_then(|hint| hint.literal_after(KEY, 0)) {
        None | Some(0) => MAX_THREADS,
        Some(declared) => declared.min(MAX_THREADS),
    }
}

/// How the constants say that the function is launched.
fn launch(options: &Options, stage: Stage, max_threads: u32) -> Result<Launch> {
    if !stage.has_threadgroups() {
        return Ok(Launch { size: [Some(1); 3], exact_grid: false });
    }
    let exact_grid = options.constants.reserved(EXACT_GRID)?.unwrap_or(0) != 0;
    let mut size = [None; 3];
    let mut known_threads = 1u32;
    for (extent, id) in size.iter_mut().zip(THREADGROUP_SIZE..) {
        *extent = threadgroup_extent(options, id)?;
        known_threads = known_threads.saturating_mul(extent.unwrap_or(1));
    }
    if known_threads > max_threads {
        let what = "the number of threads in a threadgroup of this function";
        return Err(Cause::Limit { what, limit: max_threads.into() });
    }
    Ok(Launch { size, exact_grid })
}

/// The value of the constant `id`, which sizes one axis of the threadgroup. `None` leaves it to be specialized.
fn threadgroup_extent(options: &Options, id: u32) -> Result<Option<u32>> {
    match options.constants.reserved(id)? {
        Some(0) => {
            let problem = "is 0; a threadgroup has at least one thread along each axis".into();
            Err(Cause::BadConstant { id, problem })
        }
        Some(extent) => Ok(Some(extent)),
        None if options.specializable => Ok(None),
        None => Ok(Some(1)),
    }
}
