//! The path from bitcode to SPIR-V.

use crate::air::{self, EntryPoint};
use crate::bitcode::Module;
use crate::contract::{EXACT_GRID, THREADGROUP_SIZE};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::import::Importer;
use crate::intrinsics::Context;
use crate::ir::ObjectKind;
use crate::passes::{self, Launch, Observer, Pass};
use crate::spirv::{self, Program};
use crate::{Function, FunctionConstant, Options, Shader, Stage, Target, limits, reflect, stage};

/// The most threads in any Metal threadgroup.
const MOST_THREADS: u32 = 1024;
/// The most threadgroup memory that Apple GPUs have.
const MOST_THREADGROUP_MEMORY: u32 = 32 << 10;
/// Every recursion is bounded by [`limits`], and all of them together fit in this much stack.
const STACK_SIZE: usize = 6 << 20;

/// The names and stages of the entry points in one module.
pub(crate) fn entry_points(bitcode: &[u8]) -> Result<Vec<(String, Stage)>> {
    let module = Module::read(bitcode)?;
    limits::ENTRY_POINTS.check(EntryPoint::all(&module).count())?;
    let entries: Vec<_> = EntryPoint::all(&module).map(|entry| (entry.name().to_owned(), entry.stage)).collect();
    if entries.is_empty() {
        return Err(Cause::NotAir("LLVM bitcode with no Metal entry point"));
    }
    Ok(entries)
}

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
                text = Some(body.to_string());
            }
        });
        if let Some(text) = text {
            return Ok(text);
        }
        translated?;
        let message = format!("the pass {after} does not run for it with these options; name another pass");
        Err(Error::mismatch(ErrorKind::PassNotRun, message).with_function(self.name()))
    }

    fn translate_observed(&self, options: &Options, observer: Observer) -> Result<Shader, Error> {
        let translated = stacker::maybe_grow(STACK_SIZE / 4, STACK_SIZE, || translate(self, options, observer));
        translated.map_err(|error| error.with_function(self.name()))
    }

    /// The function constants that the function declares.
    pub fn constants(&self) -> Result<Vec<FunctionConstant>, Error> {
        self.blame(Module::read(self.bitcode()).map(|module| air::function_constants(&module)))
    }

    /// Decodes all of the function's bitcode without translating it, and counts its instructions.
    pub fn decode(&self) -> Result<usize, Error> {
        self.blame(Module::read(self.bitcode()).and_then(|module| {
            let defined = (0..module.functions.len()).filter(|&index| module.functions[index].is_defined());
            defined.map(|index| Ok(module.body(index)?.instruction_count())).sum()
        }))
    }

    fn blame<T>(&self, result: Result<T>) -> Result<T, Error> {
        result.map_err(|cause| Error::in_function(self.name(), cause))
    }
}

fn translate(function: &Function, options: &Options, observer: Observer) -> Result<Shader, Error> {
    let (name, stage, target) = (function.name(), function.stage(), &options.target);
    check_target(target)?;
    stage::refuse_stage(stage)?;
    let module = Module::read(function.bitcode())?;
    let entry = EntryPoint::find(&module, name, stage)?;
    let declared_threads =
        entry.hint("air.max_work_group_size").and_then(|hint| hint.literal_after("air.max_work_group_size", 0));
    let most_threads = declared_threads.filter(|&threads| threads > 0).unwrap_or(MOST_THREADS).min(MOST_THREADS);
    let launch = launch(options, stage, most_threads)?;

    let mut importer = Importer::new(&module, options, Context::new(stage, target));
    let interface = stage::build(&mut importer, &entry)?;
    let (mut b, context) = (importer.b, importer.context);
    let lowered = passes::run(&mut b, stage, &launch, target, observer)?;
    let body = b.finish();

    let arguments =
        body.objects.iter().filter(|object| matches!(object.kind, ObjectKind::ThreadgroupArgument { size: None, .. }));
    let beyond_metal = target.max_workgroup_memory.saturating_sub(MOST_THREADGROUP_MEMORY);
    let share = lowered.spare_threadgroup_memory.saturating_sub(beyond_metal) / arguments.count().max(1) as u32;
    let program = Program {
        name,
        stage,
        body: &body,
        interface: &interface,
        options,
        launch: &launch,
        workgroup: lowered.workgroup,
        coherence: context.coherence,
        mesh_limits: context.mesh.map_or([0; 3], |mesh| {
            [mesh.limits.max_vertices, mesh.limits.max_primitives, mesh.limits.vertices_per_primitive]
        }),
        default_threadgroup_length: (share & !15).max(32) - 16,
    };
    let emitted = spirv::emit(program)?;
    let reflection = reflect::reflection(program, &lowered, &emitted, air::function_constants(&module), most_threads)?;
    Ok(Shader { spirv: emitted.words, reflection, descriptor_words: emitted.descriptor_words })
}

fn check_target(target: &Target) -> Result<()> {
    let is_size = |size: u32, most| size.is_power_of_two() && (4..=most).contains(&size);
    if !is_size(target.subgroup_size, 128) || !is_size(target.simd_width, 32) {
        return Err(Cause::Mismatch(format!(
            "a subgroup size of {} is not a power of two from 4 to 128",
            target.subgroup_size
        )));
    }
    Ok(())
}

fn launch(options: &Options, stage: Stage, most_threads: u32) -> Result<Launch> {
    let mut launch = Launch { size: [Some(1); 3], exact_grid: false };
    if !stage.has_threadgroups() {
        return Ok(launch);
    }
    launch.exact_grid = options.constants.reserved(EXACT_GRID)?.is_some_and(|exact| exact != 0);
    for (size, id) in launch.size.iter_mut().zip(THREADGROUP_SIZE..) {
        *size = options.constants.reserved(id)?.or((!options.specializable).then_some(1));
        if *size == Some(0) {
            return Err(Cause::BadConstant {
                id,
                problem: "is 0; a threadgroup has at least one thread along each axis".into(),
            });
        }
    }
    let known_threads = launch.size.iter().flatten().fold(1u32, |count, &size| count.saturating_mul(size));
    if known_threads > most_threads {
        return Err(Cause::Limit {
            what: "the number of threads in a threadgroup of this function",
            limit: most_threads.into(),
        });
    }
    Ok(launch)
}
