//! `audit`: which functions of the libraries that a search finds translate, and why the others do not.

mod text;
mod verdict;

use crate::device::DeviceFlags;
use crate::findings::{Findings, counted};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;
use verdict::{Auditor, Counts, Verdict};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct AuditArgs {
    /// Folders, bundles, zip and tar archives, executables, C sources or libraries
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON, which names every function that is refused
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    /// The name of the one that `--device` gave.
    device: Option<&'a str>,
    total: Counts,
    #[serde(flatten)]
    findings: &'a Findings<Verdict>,
}

pub fn audit(args: &AuditArgs) -> Result<()> {
    let device = args.device.read_device()?;
    let auditor = Auditor { flags: &args.device, device: device.as_ref() };
    let findings =
        Findings::gather(&args.paths, None, |sighting, progress| Ok(auditor.judge(sighting.library, progress)))?;

    let mut total = Counts::default();
    for found in &findings.libraries {
        total += found.outcome.counts;
    }
    let device = device.as_ref().map(|device| &*device.name);
    let report = Report { version: JSON_VERSION, device, total, findings: &findings };
    match print(&report, args.json) {
        // `head` has had enough, and the status is still the answer.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed?,
    }

    findings.check_is_complete()?;
    ensure!(total.refused == 0, "refused {} of {}", total.refused, counted(total.functions, "function", "functions"));
    Ok(())
}

fn print(report: &Report, as_json: bool) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    if as_json {
        serde_json::to_writer_pretty(&mut out, report)?;
        writeln!(out)?;
    } else {
        text::write(&mut out, report)?;
    }
    out.flush()
}
