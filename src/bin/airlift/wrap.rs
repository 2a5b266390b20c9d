//! `wrap`: a library and its constants in a SPIR-V file, for engines that accept only SPIR-V or pass no constants.

use crate::constant::{self, Undeclared};
use crate::request::ConstantFlags;
use crate::{WrongUsage, entry, files, report};
use airlift::contract::THREADGROUP_SIZE;
use airlift::{Alias, Constants, Function, Library, Stage, Wrapping};
use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use std::path::PathBuf;

/// With `--entry`, a library of more bytes than this loses its other functions.
const MAX_WHOLE_LIBRARY_SIZE: usize = 1 << 20;
/// The most threads in any Metal threadgroup.
const MAX_THREADS: u32 = 1024;

#[derive(clap::Args)]
pub struct WrapArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// The file to write, or - for stdout
    #[arg(short, long)]
    output: PathBuf,
    /// The function that is wanted; of a library over 1 MiB, only it is kept
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Another name for that function, or for the only one, such as main
    #[arg(long = "as", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    alias: Option<String>,
    #[command(flatten)]
    constants: ConstantFlags,
}

pub fn wrap(args: &WrapArgs) -> Result<()> {
    let has_types = args.constants.placements.iter().any(|placement| placement.binding.is_some());
    ensure!(!has_types, WrongUsage("'--place' takes no type here, as the application's layout gives it".into()));
    let reserved = args.constants.reserved()?;
    check_threadgroup_size(&reserved)?;
    let library = files::open_library(&args.library)?;
    let entry = match (&args.entry, &args.alias) {
        (None, None) => None,
        (name, _) => Some(entry::choose(&library, name.as_deref())?),
    };

    let mut wrapping = Wrapping::default();
    wrapping.constants = constant::merge([&library.envelope().constants, &reserved]);
    wrapping.alias = library.envelope().alias.clone();
    let mut code = library.bytes();
    let assignments = &args.constants.assignments;
    if let Some(function) = entry {
        constant::define_declared(&mut wrapping.constants, assignments, function, &[], Undeclared::Refuse)?;
        if code.len() > MAX_WHOLE_LIBRARY_SIZE {
            code = function.bitcode();
            wrapping.alias.take_if(|alias| alias.function != function.name());
        }
        if let Some(name) = &args.alias {
            wrapping.alias = Some(Alias { name: name.clone(), function: function.name().into() });
        }
    } else {
        constant::define_for_library(&mut wrapping.constants, assignments, &library)?;
    }

    files::write_output(&args.output, &airlift::wrap(code, &wrapping)?)?;
    if wrapping.constants.get(THREADGROUP_SIZE).is_none() && offers_kernel(&library, entry) {
        report(
            "warning: SDL and wgpu pass no threadgroup size, so there a kernel's would be 1; add --threadgroup X,Y,Z",
        );
    }
    Ok(())
}

/// A size that no function can have would otherwise be refused only when the application runs.
fn check_threadgroup_size(constants: &Constants) -> Result<()> {
    let mut threads = 1_u32;
    for bytes in (THREADGROUP_SIZE..).take(3).filter_map(|id| constants.get(id)) {
        threads = threads.saturating_mul(u32::from_le_bytes(bytes.try_into()?));
    }
    ensure!((1..=MAX_THREADS).contains(&threads), "a threadgroup has 1 to {MAX_THREADS} threads; give such a size");
    Ok(())
}

fn offers_kernel(library: &Library<Vec<u8>>, entry: Option<Function>) -> bool {
    match entry {
        Some(function) => function.stage() == Stage::Kernel,
        None => library.functions().any(|function| function.stage() == Stage::Kernel),
    }
}
