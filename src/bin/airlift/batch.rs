//! `translate --all`: every function of a library to a file of its own, on all cores.
//!
//! One refused function should not cost the user the other thousands, so each failure is reported and counted, and the
//! command fails only at the end.

use crate::constant::Undeclared;
use crate::emit::Emit;
use crate::request::Request;
use crate::{files, report};
use airlift::{Function, Library};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn translate_all(library: &Library<Vec<u8>>, request: &Request, emit: Emit, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {folder:?}"))?;
    let jobs = plan(library);
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} functions, {eta} left")?;
    let progress = ProgressBar::new(jobs.len() as u64).with_style(style);
    let refused = AtomicUsize::new(0);

    // With `par_bridge`, each thread takes the next job in order.
    jobs.iter().par_bridge().for_each(|job| {
        if let Err(error) = job.run(request, emit, folder) {
            refused.fetch_add(1, Ordering::Relaxed);
            progress.suspend(|| report(format_args!("{error:#}")));
        }
        progress.inc(1);
    });
    progress.finish_and_clear();

    let refused = refused.into_inner();
    ensure!(refused == 0, "{refused} of {} functions were refused", jobs.len());
    Ok(())
}

/// A job for each function, largest first, so that the threads all end together.
fn plan(library: &Library<Vec<u8>>) -> Vec<Job<'_>> {
    let mut names = HashSet::new();
    let mut jobs = Vec::new();
    for function in library.functions() {
        let is_first_of_its_name = names.insert(function.name());
        jobs.push(Job { function, is_first_of_its_name });
    }
    jobs.sort_by_key(|job| Reverse(job.function.bitcode().len()));
    jobs
}

struct Job<'a> {
    function: Function<'a>,
    /// If not, it would overwrite the earlier function's file.
    is_first_of_its_name: bool,
}

impl Job<'_> {
    fn run(&self, request: &Request, emit: Emit, folder: &Path) -> Result<()> {
        let name = self.function.name();
        ensure!(
            self.is_first_of_its_name,
            "function {name:?}: an earlier function has the same name; rename one of them"
        );
        let options = request.options_for(self.function, Undeclared::Ignore)?;
        let output = emit.translate(self.function, &options)?;
        files::replace(&folder.join(files::file_name(name, emit.extension())), &output.bytes)
    }
}
