//! The `airlift` command: its arguments, and what each subcommand does with them.
//!
//! Results go to stdout or to the named files, and everything else to stderr. Wrong usage exits with 2, through clap.
//! Any other failure exits with 1.

mod batch;
mod constant;
mod device;
mod emit;
mod files;
mod launch;
mod layout;
mod link;
mod pairs;
mod request;
mod wrap;

use airlift::layout::Convention;
use anyhow::Result;
use batch::Batch;
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, FromArgMatches, Parser};
use constant::Undeclared;
use emit::{Emit, EmitFlags};
use request::OptionFlags;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use wrap::WrapArgs;

/// Runs Apple-compiled Metal shaders on Vulkan.
#[derive(Parser)]
#[command(name = "airlift", version)]
#[command(after_help = "Exit status: 0 done, 1 the input was refused in whole or in part, 2 wrong usage.")]
enum Command {
    /// Print a library's functions and their stages
    List {
        /// A .metallib or .air file
        library: PathBuf,
    },
    /// Print what a function needs from the application, as JSON
    Reflect(ReflectArgs),
    /// Translate one function, or all of them, to SPIR-V
    Translate(TranslateArgs),
    /// Put a library and its constants in a SPIR-V file, for engines such as SDL and wgpu
    Wrap(WrapArgs),
    /// Start an application with the layer on
    Run {
        /// How arguments find their places in the application's layouts: airlift, moltenvk, sdl or wgpu
        #[arg(long, value_name = "NAME")]
        convention: Option<Convention>,
        /// The application and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Check the installation, and say what each device will and will not run
    Doctor {
        /// Describe the devices as JSON instead, for --device
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
struct ReflectArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// The function's name
    #[arg(long, value_name = "NAME")]
    entry: String,
    #[command(flatten)]
    options: OptionFlags,
}

#[derive(Args)]
#[command(group(ArgGroup::new("functions").required(true)))]
struct TranslateArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// The function's name
    #[arg(long, value_name = "NAME", group = "functions")]
    entry: Option<String>,
    /// Write OUTPUT/NAME.spv (or .spvasm, or .ir) for each function, on all cores, going on past failures
    #[arg(long, group = "functions")]
    all: bool,
    /// The file to write; with --all, the folder
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    emit: EmitFlags,
    #[command(flatten)]
    options: OptionFlags,
}

/// A conflict between flags that clap's attributes cannot state.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongUsage(String);

fn main() -> ExitCode {
    let matches = Command::command().get_matches();
    let outcome = match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) {
        Command::List { library } => list(&library),
        Command::Reflect(args) => reflect(args),
        Command::Translate(args) => translate(args),
        Command::Wrap(args) => wrap::wrap(&args),
        Command::Run { convention, command } => launch::run(&command, convention),
        Command::Doctor { json } => launch::doctor(if json { &["--json"] } else { &[] }),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The other end of a pipe, such as `head`, has had enough.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) if error.is::<WrongUsage>() => exit_with_usage(matches.subcommand_name().unwrap_or_default(), error),
        Err(error) => {
            report(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn list(path: &Path) -> Result<()> {
    let library = files::open_library(path)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    for function in library.functions() {
        writeln!(out, "{:<12} {}", function.stage(), function.name().escape_debug())?;
    }
    Ok(out.flush()?)
}

fn reflect(args: ReflectArgs) -> Result<()> {
    let (library, request) = args.options.open(&args.library)?;
    request.warn_of_missing_layout();
    let function = library.function(&args.entry)?;
    let shader = function.translate(&request.options_for(function, Undeclared::Refuse)?)?;
    let json = serde_json::to_string_pretty(&shader.reflection)?;
    Ok(writeln!(io::stdout(), "{json}")?)
}

fn translate(args: TranslateArgs) -> Result<()> {
    let emit = Emit::try_from(args.emit).map_err(|conflict| WrongUsage(conflict.into()))?;
    let (library, request) = args.options.open(&args.library)?;
    request.warn_of_missing_layout();
    let Some(entry) = args.entry else {
        let batch = Batch { library_path: &args.library, request: &request, emit, folder: &args.output };
        return batch.translate_all(&library);
    };

    let function = library.function(&entry)?;
    let options = request.options_for(function, Undeclared::Refuse)?;
    let output = emit.translate(function, &options)?;
    for warning in &output.warnings {
        report(format_args!("warning: {warning}"));
    }
    // Nothing lies beside a device or a pipe.
    if !files::is_stream(&args.output) {
        for supplied in emit.supplied_stages(function, &options, &output)? {
            files::write_output(&args.output.with_extension(&supplied.extension[1..]), &supplied.bytes)?;
        }
    }
    files::write_output(&args.output, &output.bytes)
}

/// Exits as clap does on wrong usage.
fn exit_with_usage(subcommand: &str, conflict: impl Display) -> ! {
    let mut command = Command::command();
    command.build();
    let mut usage = command.find_subcommand(subcommand).unwrap_or(&command).clone();
    usage.error(ErrorKind::ArgumentConflict, conflict).exit()
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Prints one line on stderr, in one write so that threads do not mix theirs.
fn report(message: impl Display) {
    // There is nowhere to report that stderr is closed.
    let _ = io::stderr().write_all(format!("airlift: {message}\n").as_bytes());
}
