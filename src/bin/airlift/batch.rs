//! `translate --all`: every function of a library to a file of its own, on all cores.
//!
//! One refused function should not cost the user the other thousands, so each failure is reported and counted, and the
//! command fails only at the end.

use crate::constant::Undeclared;
use crate::emit::Emit;
use crate::pairs::{self, Interface};
use crate::request::Request;
use crate::{files, report};
use airlift::{Function, Library};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const BUT_FOR_CASE: &str = if cfg!(windows) { ", or one that differs only in case" } else { "" };

/// What is the same for every function.
pub struct Batch<'a> {
    /// Where the library is, for the commands that warnings suggest.
    pub library_path: &'a Path,
    pub request: &'a Request,
    pub emit: Emit,
    pub folder: &'a Path,
}

impl Batch<'_> {
    pub fn translate_all(&self, library: &Library<Vec<u8>>) -> Result<()> {
        let folder = self.folder;
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {folder:?}"))?;
        let jobs = plan(library);
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} functions, {eta} left")?;
        let progress = ProgressBar::new(jobs.len() as u64).with_style(style);

        // With `par_bridge`, each thread takes the next job in order.
        let outcomes = jobs.iter().par_bridge().map(|job| {
            let outcome = self.run(job, library);
            if let Err(error) = &outcome {
                progress.suspend(|| report(format_args!("{error:#}")));
            }
            progress.inc(1);
            outcome
        });
        let written: Vec<Interface> = outcomes.filter_map(Result::ok).collect();
        progress.finish_and_clear();

        if !self.request.has_partner() {
            for warning in pairs::warnings(&written, self.library_path, |name| self.file_of(name)) {
                report(format_args!("warning: {warning}"));
            }
        }
        let linkable = library.functions().len() - jobs.len();
        if linkable > 0 {
            report(format_args!("{linkable} visible or intersection functions get no file; link them with --link"));
        }
        let refused = jobs.len() - written.len();
        ensure!(refused == 0, "{refused} of {} functions were refused", jobs.len());
        Ok(())
    }

    fn run<'a>(&self, job: &Job<'a>, library: &Library<Vec<u8>>) -> Result<Interface<'a>> {
        let function = job.function;
        let name = function.name();
        ensure!(
            job.is_first_of_its_name,
            "function {name:?}: an earlier function has the same name{BUT_FOR_CASE}; rename one of them"
        );
        let options = self.request.options_for(function, Undeclared::Ignore)?;
        let output = self.emit.translate(function, &options)?;
        for supplied in self.emit.supplied_stages(function, &options, &output)? {
            let stem = format!("{name}{}", supplied.extension.trim_end_matches(self.emit.extension()));
            ensure!(
                library.function(&stem).is_err(),
                "function {name:?}: {stem:?} has the file of one of its stages; rename one of them"
            );
            files::replace(&self.folder.join(files::file_name(name, &supplied.extension)), &supplied.bytes)?;
        }
        files::replace(&self.file_of(name), &output.bytes)?;
        Ok(Interface { function, varyings: output.varyings })
    }

    fn file_of(&self, function: &str) -> PathBuf {
        self.folder.join(files::file_name(function, self.emit.extension()))
    }
}

/// A job for each function that is not only linked to others. They are largest first, so that the threads all end
/// together.
fn plan(library: &Library<Vec<u8>>) -> Vec<Job<'_>> {
    let mut names = HashSet::new();
    let mut jobs = Vec::new();
    for function in library.functions().filter(|function| !function.stage().is_linkable()) {
        let is_first_of_its_name = names.insert(files::distinct_part(function.name()));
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
