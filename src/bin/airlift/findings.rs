//! What `audit` and `extract` share: a search that shows its progress, and hands on each distinct library once.

use crate::report;
use crate::search::{Location, Search, Sighting, Visitor};
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Findings<T> {
    /// In the order in which they were first found.
    pub libraries: Vec<Found<T>>,
    pub unsearched: Vec<Gap>,
}

/// A library, and what was made of it.
#[derive(Serialize)]
pub struct Found<T> {
    /// Of each copy.
    pub locations: Vec<Location>,
    pub size: usize,
    pub blake3: String,
    #[serde(flatten)]
    pub outcome: T,
}

#[derive(Serialize)]
pub struct Gap {
    location: Location,
    reason: String,
}

impl<T> Findings<T> {
    /// Calls `examine` for each distinct library in `paths`, but for the folder `excluded`. Each gap is reported as it
    /// is met.
    pub fn gather(
        paths: &[PathBuf],
        excluded: Option<&Path>,
        examine: impl FnMut(&Sighting, &ProgressBar) -> Result<T>,
    ) -> Result<Self> {
        let style = ProgressStyle::with_template("{spinner} {prefix}{wide_msg}")?;
        let progress = ProgressBar::new_spinner().with_style(style);
        progress.enable_steady_tick(REDRAW_INTERVAL);
        let findings = Self { libraries: Vec::new(), unsearched: Vec::new() };
        let mut gatherer = Gatherer { findings, positions: HashMap::new(), progress, examine };

        let mut search = Search::new(&mut gatherer, excluded);
        let outcome = paths.iter().try_for_each(|path| search.path(path));
        gatherer.progress.finish_and_clear();
        outcome.map(|()| gatherer.findings)
    }

    /// Fails if there may be more to find, or if nothing was found.
    pub fn check_is_complete(&self) -> Result<()> {
        let gaps = self.unsearched.len();
        ensure!(gaps == 0, "{} could not be searched", counted(gaps, "place", "places"));
        ensure!(
            !self.libraries.is_empty(),
            "no Metal library was found; if the application compiles Metal source as it runs, \
             compile that with `xcrun metal`"
        );
        Ok(())
    }
}

pub fn counted(count: usize, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

struct Gatherer<T, F> {
    findings: Findings<T>,
    /// Where each library is among the findings.
    positions: HashMap<blake3::Hash, usize>,
    progress: ProgressBar,
    examine: F,
}

impl<T, F: FnMut(&Sighting, &ProgressBar) -> Result<T>> Visitor for Gatherer<T, F> {
    fn enter(&mut self, location: &Location) {
        if !self.progress.is_hidden() {
            self.progress.set_message(location.to_string());
        }
    }

    fn library(&mut self, sighting: &Sighting) -> Result<()> {
        let Sighting { location, file, .. } = *sighting;
        let libraries = &mut self.findings.libraries;
        let hash = blake3::hash(file);
        if let Some(&position) = self.positions.get(&hash) {
            libraries[position].locations.push(location.clone());
            return Ok(());
        }
        let outcome = (self.examine)(sighting, &self.progress)?;
        self.positions.insert(hash, libraries.len());
        libraries.push(Found {
            locations: vec![location.clone()],
            size: file.len(),
            blake3: hash.to_string(),
            outcome,
        });
        Ok(())
    }

    fn gap(&mut self, location: &Location, reason: &str) {
        // A reason may quote a name from an archive.
        self.progress.suspend(|| report(format_args!("{location}: {}", reason.replace(char::is_control, "?"))));
        self.findings.unsearched.push(Gap { location: location.clone(), reason: reason.into() });
    }
}
