//! The `airlift` command: its arguments, and what each subcommand does with them.
//!
//! Results go to stdout or to the named files, and everything else to stderr. Wrong usage exits with 2, through clap.
//! Any other failure exits with 1.

mod audit;
mod batch;
mod constant;
mod device;
mod emit;
mod entry;
mod extract;
mod files;
mod findings;
mod launch;
mod layout;
mod link;
mod list;
mod pairs;
mod request;
mod search;
mod wrap;

use airlift::layout::Convention;
use anyhow::{Result, ensure};
use audit::AuditArgs;
use batch::Batch;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use clap_complete::Shell;
use constant::Undeclared;
use emit::{Emit, EmitFlags};
use extract::ExtractArgs;
use list::ListArgs;
use request::OptionFlags;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use wrap::WrapArgs;

/// Runs Apple-compiled Metal shaders on Vulkan.
#[derive(Parser)]
#[command(name = "airlift", version)]
#[command(after_help = "Exit status: 0 done, 1 the input was refused in whole or in part, 2 wrong usage.")]
enum Command {
    /// Find the libraries in applications, folders and archives; say what translates, and why the rest does not
    Audit(AuditArgs),
    /// Write the libraries in applications, folders and archives to files of their own
    Extract(ExtractArgs),
    /// Print a library's functions and their stages
    List(ListArgs),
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
    /// Print the script with which a shell completes this command's words
    Completions { shell: Shell },
}

#[derive(Args)]
struct ReflectArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// The function's name, unless the library has only one
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    #[command(flatten)]
    options: OptionFlags,
}

#[derive(Args)]
struct TranslateArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// The function's name, unless the library has only one
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Write OUTPUT/NAME.spv (or .spvasm, or .ir) for each function, on all cores, going on past failures
    #[arg(long, conflicts_with = "entry")]
    all: bool,
    /// The file to write, or - for stdout; with --all, the folder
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
        Command::Audit(args) => audit::audit(&args),
        Command::Extract(args) => extract::extract(&args),
        Command::List(args) => list::list(&args),
        Command::Reflect(args) => reflect(args),
        Command::Translate(args) => translate(args),
        Command::Wrap(args) => wrap::wrap(&args),
        Command::Run { convention, command } => launch::run(&command, convention),
        Command::Doctor { json } => launch::doctor(if json { &["--json"] } else { &[] }),
        Command::Completions { shell } => completions(shell),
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

fn completions(shell: Shell) -> Result<()> {
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "airlift", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn reflect(args: ReflectArgs) -> Result<()> {
    let (library, request) = args.options.open(&args.library)?;
    request.warn_of_missing_layout();
    let function = entry::choose(&library, args.entry.as_deref())?;
    let shader = function.translate(&request.options_for(function, Undeclared::Refuse)?)?;
    let json = serde_json::to_string_pretty(&shader.reflection)?;
    Ok(writeln!(io::stdout(), "{json}")?)
}

fn translate(args: TranslateArgs) -> Result<()> {
    let emit = Emit::try_from(args.emit).map_err(|conflict| WrongUsage(conflict.into()))?;
    ensure!(!(args.all && files::is_stdout(&args.output)), WrongUsage("'--all' writes a folder, not '-o -'".into()));
    let (library, request) = args.options.open(&args.library)?;
    request.warn_of_missing_layout();
    if args.all {
        let batch = Batch { library_path: &args.library, request: &request, emit, folder: &args.output };
        return batch.translate_all(&library);
    }

    let function = entry::choose(&library, args.entry.as_deref())?;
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
