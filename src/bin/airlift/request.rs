//! The flags that decide how a function is translated, and the [`Options`] that they come to for each function.
//!
//! Most flags mean the same for every function, and are applied once. A function constant has the type that each
//! function declares for it, so it is kept as text until the function is known.
//!
//! A constant is the first of: a flag's, the one in `--options`, and the wrapped file's.

use crate::constant::{self, Assignment, Undeclared};
use crate::device::{self, DeviceFlags};
use crate::layout::{self, LayoutFlags, Placement};
use crate::link::{self, LinkFlags};
use crate::{WrongUsage, entry, files, report};
use airlift::contract::{CONVENTION, THREADGROUP_SIZE};
use airlift::layout::{Convention, Layout};
use airlift::{
    Constants, Device, Envelope, Error, Function, FunctionConstant, Library, Options, Origin, Producer, Stage, Varying,
};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// The flags that come to constants. `wrap` has these alone.
#[derive(clap::Args)]
pub struct ConstantFlags {
    /// Define a function constant by index or name, or a reserved constant: 3=true, tint=1,0,0,1, 0x10003=1
    #[arg(long = "constant", value_name = "ID=VALUE")]
    pub assignments: Vec<Assignment>,
    /// Threads per threadgroup
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_threadgroup_size)]
    threadgroup: Option<[u32; 3]>,
    /// How arguments find their places in the layout: airlift, moltenvk, sdl or wgpu
    #[arg(long, value_name = "NAME")]
    convention: Option<Convention>,
    /// Put an argument elsewhere: buffer0=2.1:uniform_buffer, buffer3=push.16, texture0=0.1.2
    #[arg(long = "place", value_name = "ARGUMENT=PLACE[:TYPE]", value_parser = layout::parse_placement)]
    pub placements: Vec<Placement>,
}

impl ConstantFlags {
    /// The constants that are the same for every function.
    pub fn reserved(&self) -> Result<Constants> {
        let mut options = Options::default();
        for (id, threads) in (THREADGROUP_SIZE..).zip(self.threadgroup.into_iter().flatten()) {
            options.constants.set_u32(id, threads);
        }
        if let Some(convention) = self.convention {
            options.set_convention(convention);
        }
        for Placement { argument, place, .. } in &self.placements {
            let is_first = options.constants.get(argument.place_constant()).is_none();
            ensure!(is_first, WrongUsage(format!("{argument} has more than one '--place'")));
            options.set_place(*argument, *place)?;
        }
        constant::define_reserved(&mut options.constants, &self.assignments);
        Ok(options.constants)
    }
}

#[derive(clap::Args)]
pub struct OptionFlags {
    #[command(flatten)]
    constants: ConstantFlags,
    #[command(flatten)]
    layout: LayoutFlags,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    link: LinkFlags,
    /// Leave y as Metal has it, for applications that use a negative viewport
    #[arg(long)]
    no_flip_y: bool,
    /// Negate y, even under a convention that does not
    #[arg(long, conflicts_with = "no_flip_y")]
    flip_y: bool,
    /// The targets that a fragment function reads have several samples
    #[arg(long)]
    multisampled: bool,
    /// The library of the vertex or mesh function that feeds a fragment function
    #[arg(long, value_name = "LIBRARY", requires = "partner_entry")]
    partner: Option<PathBuf>,
    /// That function's name
    #[arg(long, value_name = "NAME", requires = "partner")]
    partner_entry: Option<String>,
    /// A constant of that function
    #[arg(long = "partner-constant", value_name = "ID=VALUE", requires = "partner")]
    partner_constants: Vec<Assignment>,
    /// The stage that feeds a fragment function is plain SPIR-V
    #[arg(long, conflicts_with = "partner")]
    spirv_partner: bool,
    /// For a post-tessellation function: take this one of its three stages alone
    #[arg(long, value_name = "STAGE")]
    stage: Option<PatchStage>,
    /// Start from these options, as the layer writes them to its dump folder
    #[arg(long, value_name = "FILE.json")]
    options: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PatchStage {
    Vertex,
    Control,
    Evaluation,
}

impl From<PatchStage> for Stage {
    fn from(stage: PatchStage) -> Self {
        match stage {
            PatchStage::Vertex => Self::Vertex,
            PatchStage::Control => Self::TessellationControl,
            PatchStage::Evaluation => Self::TessellationEvaluation,
        }
    }
}

impl OptionFlags {
    /// Opens the library at `path`, and reads the other files that the flags name.
    pub fn open(self, path: &Path) -> Result<(Library<Vec<u8>>, Request)> {
        let given = self.constants.reserved()?;
        let layout = self.layout.to_layout(&self.constants.placements);
        let layout = layout.map_err(|conflict| WrongUsage(conflict.to_string()))?;
        let library = files::open_library(path)?;
        let mut options = self.common_options()?;
        options.linked_functions.extend(self.link.read(&library)?);
        let linked_constants = link::constants_of(&options.linked_functions)?;
        let device = self.device.read_device()?;

        if let Some(path) = &self.partner
            && let Some(name) = &self.partner_entry
        {
            let varyings = varyings_of(path, name, options.clone(), device.as_ref(), &self.partner_constants)?;
            options.producer = Producer::Air(varyings);
        } else if self.spirv_partner {
            options.producer = Producer::Spirv;
        }

        if !layout.is_unknown() {
            options.layout = layout;
        }
        add_constants(&mut options, library.envelope(), &given)?;
        if let Some(stage) = self.stage {
            options.stage = Some(stage.into());
        }
        if self.flip_y || self.no_flip_y {
            options.flip_y = self.flip_y;
        }
        Ok((library, Request { options, device, assignments: self.constants.assignments, linked_constants }))
    }

    /// What holds for a partner too.
    fn common_options(&self) -> Result<Options> {
        let mut options = match &self.options {
            Some(path) => files::read_options(path).with_context(|| format!("cannot read the options in {path:?}"))?,
            None => Options::default(),
        };
        if self.multisampled {
            options.multisampled = true;
        }
        self.device.adjust(&mut options.target);
        Ok(options)
    }
}

/// Puts the envelope's constants under those in `options`, and `given` over them. A new convention brings its flip.
fn add_constants(options: &mut Options, envelope: &Envelope, given: &Constants) -> Result<()> {
    let had_convention = options.constants.get(CONVENTION).is_some();
    let mut beneath = envelope.constants.clone();
    // Without a layout there is nothing to count off, and the default bindings are of more use than a refusal.
    if envelope.origin == Origin::MoltenVk && options.layout.is_complete() {
        beneath.set_u32(CONVENTION, Convention::MoltenVk.number());
    }
    options.constants = constant::merge([&beneath, &options.constants, given]);

    if given.get(CONVENTION).is_some() || (!had_convention && beneath.get(CONVENTION).is_some()) {
        options.flip_y = options.constants.convention()?.flips_y();
    }
    Ok(())
}

/// How to translate any number of functions.
pub struct Request {
    /// What is the same for all of them.
    options: Options,
    /// Its targets replace the one in `options`.
    device: Option<Device>,
    assignments: Vec<Assignment>,
    /// What the linked functions declare.
    linked_constants: Vec<FunctionConstant>,
}

impl Request {
    pub fn options_for(&self, function: Function, undeclared: Undeclared) -> Result<Options, Error> {
        let mut options = self.options.clone();
        device::retarget(&mut options.target, self.device.as_ref(), function.stage());
        constant::define_declared(
            &mut options.constants,
            &self.assignments,
            function,
            &self.linked_constants,
            undeclared,
        )?;
        Ok(options)
    }

    /// Whether fragment functions have been told what feeds them.
    pub fn has_partner(&self) -> bool {
        self.options.producer != Producer::Unknown
    }

    /// Tells the user if the convention counts, and there is no layout to count off.
    pub fn warn_of_missing_layout(&self) {
        if let Ok(convention) = self.options.constants.convention()
            && convention.is_counting()
            && self.options.layout.is_unknown()
        {
            report(format_args!(
                "warning: the convention {convention} counts arguments off the layout, and none was given; \
                 add --binding or --push-constants, or pass --convention airlift"
            ));
        }
    }
}

/// What the function `name` of the library at `path` hands to a fragment function.
fn varyings_of(
    path: &Path,
    name: &str,
    mut options: Options,
    device: Option<&Device>,
    assignments: &[Assignment],
) -> Result<Vec<Varying>> {
    let library = files::open_library(path)?;
    let function = entry::find(&library, name)?;
    let stage = function.stage();
    ensure!(
        matches!(stage, Stage::Vertex | Stage::Mesh),
        "the partner {name:?} is a {stage} function; name a vertex or mesh function"
    );
    device::retarget(&mut options.target, device, stage);

    // Its varyings are the same wherever its arguments are, and the layout is the fragment function's.
    let inherited = constant::merge([&library.envelope().constants, &options.constants]);
    options.layout = Layout::default();
    options.stage = None;
    options.constants = constant::without_layout(&inherited);
    constant::define_reserved(&mut options.constants, assignments);
    constant::define_declared(&mut options.constants, assignments, function, &[], Undeclared::Refuse)?;
    Ok(function.translate(&options)?.reflection.varyings)
}

/// `X`, `X,Y` or `X,Y,Z`. An axis that is left out has the size 1.
fn parse_threadgroup_size(text: &str) -> Result<[u32; 3]> {
    let mut given = Vec::new();
    for part in text.split(',') {
        given.push(part.trim().parse()?);
    }
    let mut size = [1; 3];
    ensure!(given.len() <= size.len() && !given.contains(&0), "give one to three numbers above 0");
    size[..given.len()].copy_from_slice(&given);
    Ok(size)
}
