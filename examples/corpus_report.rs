//! Decodes and translates every function of some libraries, and prints for each library how many were translated and
//! why the others were refused. `scripts/corpus-report.sh` runs it on the pinned packages.

use airlift::{ErrorKind, Function, Library, Options};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let mut function_count = 0;
    let mut decoded_count = 0;
    let mut totals = BTreeMap::<String, usize>::new();
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let library = Library::open(std::fs::read(&path)?)?;
        let functions: Vec<_> = library.functions().collect();
        function_count += functions.len();
        decoded_count += functions.par_iter().filter(|function| function.decode().is_ok()).count();

        let outcomes: Vec<_> = functions.par_iter().map(outcome_of).collect();
        let mut names_by_outcome = BTreeMap::<String, Vec<&str>>::new();
        for (function, outcome) in functions.iter().zip(outcomes) {
            names_by_outcome.entry(outcome).or_default().push(function.name());
        }
        println!("{}: {} functions", path.display(), functions.len());
        for (outcome, names) in names_by_outcome {
            println!("{:>7} {outcome} (first: {})", names.len(), names[0]);
            *totals.entry(outcome).or_default() += names.len();
        }
    }
    println!("in all: {decoded_count} of {function_count} functions decoded");
    for (outcome, count) in totals {
        println!("{count:>7} {outcome}");
    }
    Ok(())
}

fn outcome_of(function: &Function) -> String {
    let outcome = match function.translate(&Options::default()) {
        Ok(_) => "translated".into(),
        Err(error) if error.kind() == ErrorKind::NotAStage => "only for linking".into(),
        Err(error) => error.cause.to_string(),
    };
    format!("{}: {outcome}", function.stage())
}
