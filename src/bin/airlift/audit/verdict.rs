//! Translates each function of a library, on all cores, and keeps only how that went.

use crate::constant;
use crate::device::{self, DeviceFlags};
use airlift::{Device, Error, Features, Function, Library, Options};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// The sum of the next three.
    pub functions: usize,
    pub translated: usize,
    pub refused: usize,
    /// Visible and intersection functions, which are translated only as part of another.
    pub for_linking: usize,
    /// Those of the translated that declare function constants, whose other values may reach other code.
    pub with_constants: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.functions += other.functions;
        self.translated += other.translated;
        self.refused += other.refused;
        self.for_linking += other.for_linking;
        self.with_constants += other.with_constants;
    }
}

#[derive(Serialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub counts: Counts,
    pub refusals: Vec<Group>,
    pub warnings: Vec<Group>,
    /// How many functions use each, by its name in Vulkan.
    pub features: BTreeMap<&'static str, usize>,
}

/// The functions that got one message.
#[derive(Serialize)]
pub struct Group {
    pub message: String,
    pub functions: Vec<String>,
}

/// What is kept of a translation.
struct Needs {
    features: Features,
    warnings: Vec<String>,
    has_constants: bool,
}

pub struct Auditor<'a> {
    pub flags: &'a DeviceFlags,
    pub device: Option<&'a Device>,
}

impl Auditor<'_> {
    pub fn judge(&self, library: &Library<&[u8]>, progress: &ProgressBar) -> Verdict {
        let options = self.options(library);
        let stages: Vec<_> = library.functions().filter(|function| !function.stage().is_linkable()).collect();
        let done = AtomicUsize::new(0);
        let outcomes = stages.par_iter().map(|&function| {
            let outcome = self.translate(function, options.clone());
            progress.set_prefix(format!("{}/{} functions of ", done.fetch_add(1, Ordering::Relaxed) + 1, stages.len()));
            (function.name(), outcome)
        });
        let verdict = summarize(outcomes.collect(), library.functions().len());
        progress.set_prefix("");
        verdict
    }

    fn options(&self, library: &Library<&[u8]>) -> Options {
        let mut options = Options::default();
        self.flags.adjust(&mut options.target);
        options.constants = constant::without_layout(&library.envelope().constants);
        options
    }

    fn translate(&self, function: Function, mut options: Options) -> Result<Needs, Error> {
        device::retarget(&mut options.target, self.device, function.stage());
        let reflection = function.translate(&options)?.reflection;
        let has_constants = !reflection.constants.is_empty();
        Ok(Needs { features: reflection.features, warnings: reflection.warnings, has_constants })
    }
}

/// `outcomes` are those of the stages among a library's `functions`.
fn summarize(outcomes: Vec<(&str, Result<Needs, Error>)>, functions: usize) -> Verdict {
    let mut counts = Counts { functions, for_linking: functions - outcomes.len(), ..Counts::default() };
    let mut refusals = Vec::new();
    let mut warnings = Vec::new();
    let mut features = BTreeMap::new();
    for (name, outcome) in outcomes {
        match outcome {
            Ok(needs) => {
                counts.translated += 1;
                counts.with_constants += usize::from(needs.has_constants);
                warnings.extend(needs.warnings.into_iter().map(|warning| (warning, name)));
                for feature in needs.features.iter() {
                    *features.entry(feature.name()).or_default() += 1;
                }
            }
            Err(error) => {
                counts.refused += 1;
                refusals.push((error.cause.to_string(), name));
            }
        }
    }
    Verdict { counts, refusals: group(refusals), warnings: group(warnings), features }
}

/// Takes each message with its function. The largest group is first.
fn group(messages: Vec<(String, &str)>) -> Vec<Group> {
    let mut by_message = BTreeMap::<String, Vec<String>>::new();
    for (message, function) in messages {
        by_message.entry(message).or_default().push(function.into());
    }
    let mut groups: Vec<_> = by_message.into_iter().map(|(message, functions)| Group { message, functions }).collect();
    groups.sort_by_key(|group| Reverse(group.functions.len()));
    groups
}
