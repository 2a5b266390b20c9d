//! An audit as people read it.

use super::Report;
use super::verdict::{Counts, Group, Verdict};
use crate::entry;
use crate::findings::{Found, counted};
use std::cmp::Reverse;
use std::io::{self, Write};

// For each library. JSON has the rest.
const MAX_REFUSALS: usize = 10;
const MAX_WARNINGS: usize = 3;
const MAX_COPIES: usize = 3;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let libraries = &report.findings.libraries;
    if libraries.is_empty() {
        return Ok(());
    }
    for found in libraries {
        write_library(out, found)?;
    }
    let device = report.device.map(|name| format!(" for {name:?}")).unwrap_or_default();
    writeln!(out, "In all{device}: {}, {}", counted(libraries.len(), "library", "libraries"), describe(report.total))?;
    if report.total.with_constants > 0 {
        let functions = counted(report.total.with_constants, "function has", "functions have");
        writeln!(out, "{functions} function constants, and other values of those may reach code that was not tried.")?;
    }
    Ok(())
}

fn write_library(out: &mut impl Write, found: &Found<Verdict>) -> io::Result<()> {
    let verdict = &found.outcome;
    let copies = &found.locations[1..];
    writeln!(out, "{}", found.locations[0])?;
    for location in copies.iter().take(MAX_COPIES) {
        writeln!(out, "  also: {location}")?;
    }
    if copies.len() > MAX_COPIES {
        writeln!(out, "  also: {} more, which --json lists", copies.len() - MAX_COPIES)?;
    }
    writeln!(out, "  {}", describe(verdict.counts))?;
    write_groups(out, "refused", &verdict.refusals, MAX_REFUSALS)?;
    write_groups(out, "warning", &verdict.warnings, MAX_WARNINGS)?;

    let mut features: Vec<_> = verdict.features.iter().collect();
    features.sort_by_key(|&(_, count)| Reverse(count));
    if !features.is_empty() {
        let features: Vec<_> = features.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        writeln!(out, "  features: {}", features.join(", "))?;
    }
    writeln!(out)
}

fn write_groups(out: &mut impl Write, label: &str, groups: &[Group], most: usize) -> io::Result<()> {
    for Group { message, functions } in groups.iter().take(most) {
        let others = if functions.len() > 1 { format!(" and {} more", functions.len() - 1) } else { String::new() };
        let message = message.replace(char::is_control, "?");
        writeln!(out, "  {label}: {}{others}: {message}", entry::printed(&functions[0]))?;
    }
    if groups.len() > most {
        writeln!(
            out,
            "  {label}: {}, which --json lists",
            counted(groups.len() - most, "other cause", "other causes")
        )?;
    }
    Ok(())
}

fn describe(counts: Counts) -> String {
    let Counts { functions, translated, refused, for_linking, .. } = counts;
    let mut text =
        format!("{}: {translated} translated, {refused} refused", counted(functions, "function", "functions"));
    if for_linking > 0 {
        text += &format!(", {for_linking} only for linking");
    }
    text
}
