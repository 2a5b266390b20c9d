//! Decodes and translates every function of some libraries, and prints for each library how many were translated and
//! why the others were refused. `scripts/corpus-report.sh` runs it on the pinned packages.

use airlift::{ErrorKind, Library, Options};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let (mut functions, mut decoded, mut outcomes) = (0, 0, BTreeMap::<String, usize>::new());
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let library = Library::open(std::fs::read(&path)?)?;
        let all: Vec<_> = library.functions().collect();
        let results: Vec<_> = all
            .par_iter()
            .map(|function| {
                let outcome = match function.translate(&Options::default()) {
                    Ok(_) => "translated".into(),
                    Err(error) if error.kind() == ErrorKind::NotAStage => "only for linking".into(),
                    Err(error) => error.cause.to_string(),
                };
                (function.decode().is_ok(), format!("{}: {outcome}", function.stage()), function.name())
            })
            .collect();
        let mut by_outcome = BTreeMap::<&str, (usize, &str)>::new();
        for (is_decoded, outcome, name) in &results {
            decoded += usize::from(*is_decoded);
            by_outcome.entry(outcome).or_insert((0, name)).0 += 1;
            *outcomes.entry(outcome.clone()).or_default() += 1;
        }
        functions += all.len();
        println!("{}: {} functions", path.display(), all.len());
        by_outcome.iter().for_each(|(outcome, (count, first))| println!("{count:>7} {outcome} (first: {first})"));
    }
    println!("in all: {decoded} of {functions} functions decoded");
    outcomes.iter().for_each(|(outcome, count)| println!("{count:>7} {outcome}"));
    Ok(())
}
