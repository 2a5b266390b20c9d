//! The `airlift` command: its arguments, and what each subcommand does with them.
//!
//! Results go to stdout or to the named files, and everything else to stderr. Wrong usage exits with 2, through clap.
//! Any other failure exits with 1.

mod batch;
mod constant;
mod emit;
mod files;
mod launch;
mod request;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, CommandFactory, Parser};
use constant::Undeclared;
use emit::{Emit, EmitFlags};
use request::OptionFlags;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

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
    /// Start an application with the layer on
    Run {
        /// The application and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Check the installation, and say what each device will and will not run
    Doctor,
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

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::List { library } => list(&library),
        Command::Reflect(args) => reflect(args),
        Command::Translate(args) => translate(args),
        Command::Run { command } => launch::run(&command),
        Command::Doctor => launch::doctor(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The other end of a pipe, such as `head`, has had enough.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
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
    let library = files::open_library(&args.library)?;
    let request = args.options.into_request()?;
    let function = library.function(&args.entry)?;
    let shader = function.translate(&request.options_for(function, Undeclared::Refuse)?)?;
    let json = serde_json::to_string_pretty(&shader.reflection)?;
    Ok(writeln!(io::stdout(), "{json}")?)
}

fn translate(args: TranslateArgs) -> Result<()> {
    let emit = Emit::try_from(args.emit).unwrap_or_else(|conflict| exit_with_usage("translate", conflict));
    let library = files::open_library(&args.library)?;
    let request = args.options.into_request()?;
    let Some(entry) = args.entry else {
        return batch::translate_all(&library, &request, emit, &args.output);
    };

    let function = library.function(&entry)?;
    let output = emit.translate(function, &request.options_for(function, Undeclared::Refuse)?)?;
    for warning in &output.warnings {
        report(format_args!("warning: {warning}"));
    }
    files::write_output(&args.output, &output.bytes)
}

/// Exits as clap does on wrong usage, for a conflict that its attributes cannot state.
fn exit_with_usage(subcommand: &str, conflict: &str) -> ! {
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
