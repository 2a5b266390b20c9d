//! `list`: the functions of a library.

use crate::{entry, files};
use anyhow::Result;
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct ListArgs {
    /// A .metallib or .air file
    library: PathBuf,
    /// Print JSON, which has each name exactly
    #[arg(long)]
    json: bool,
}

pub fn list(args: &ListArgs) -> Result<()> {
    let library = files::open_library(&args.library)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    if args.json {
        let functions = library.functions().map(|it| json!({"name": it.name(), "stage": it.stage()}));
        writeln!(out, "{:#}", json!({"version": JSON_VERSION, "functions": functions.collect::<Vec<_>>()}))?;
    } else {
        for function in library.functions() {
            writeln!(out, "{:<12} {}", function.stage(), entry::printed(function.name()))?;
        }
    }
    Ok(out.flush()?)
}
