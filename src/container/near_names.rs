//! Suggests what was meant by a name that a library lacks.
//!
//! The name and the library's names go in, and a sentence comes out. Edit distances are slow, so one linear pass picks
//! the few names that have nearly the right letters, and only those are measured.

/// Longer names are neither compared nor shown.
const MAX_NAME_LENGTH: usize = 256;
const MAX_MEASURED: usize = 64;
const MAX_SUGGESTED: usize = 3;
/// A library of up to this many functions has them all listed when none is near.
const MAX_LISTED: usize = 8;
/// One edit is allowed for each so many bytes of the name.
const BYTES_PER_EDIT: usize = 3;

pub(super) fn hint(wanted: &str, mut names: Vec<&str>) -> Option<String> {
    let count = names.len();
    names.retain(|name| name.len() <= MAX_NAME_LENGTH);
    let mut near = Vec::new();
    if (1..=MAX_NAME_LENGTH).contains(&wanted.len()) {
        let wanted = wanted.to_ascii_lowercase();
        near = misspelt(&wanted, &names);
        if near.is_empty() {
            near = containing(&wanted, &names);
        }
    }
    if !near.is_empty() {
        Some(format!("Did you mean {}?", quote(&near, " or ")))
    } else if (1..=MAX_LISTED).contains(&count) && names.len() == count {
        Some(format!("It has {}.", quote(&names, ", ")))
    } else {
        None
    }
}

/// The names that a few edits make of `wanted`. Here and below, that is in lower case.
fn misspelt<'a>(wanted: &str, names: &[&'a str]) -> Vec<&'a str> {
    let mut candidates: Vec<(usize, &str)> = names.iter().map(|&name| (unshared_bytes(wanted, name), name)).collect();
    if candidates.len() > MAX_MEASURED {
        candidates.select_nth_unstable(MAX_MEASURED);
        candidates.truncate(MAX_MEASURED);
    }

    let mut near = Vec::new();
    for (_, name) in candidates {
        let distance = strsim::osa_distance(wanted, &name.to_ascii_lowercase());
        if distance <= wanted.len().div_ceil(BYTES_PER_EDIT) {
            near.push((distance, name));
        }
    }
    lowest_scoring(near)
}

/// The shortest names that `wanted` is a part of.
fn containing<'a>(wanted: &str, names: &[&'a str]) -> Vec<&'a str> {
    let found = names.iter().filter(|name| name.to_ascii_lowercase().contains(wanted));
    lowest_scoring(found.map(|&name| (name.len(), name)).collect())
}

fn lowest_scoring(mut scored: Vec<(usize, &str)>) -> Vec<&str> {
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().take(MAX_SUGGESTED).map(|(_, name)| name).collect()
}

/// How many bytes are in only one of the two, in whatever order.
fn unshared_bytes(wanted: &str, name: &str) -> usize {
    let mut unmatched = [0_u16; 256];
    for byte in wanted.bytes() {
        unmatched[usize::from(byte)] += 1;
    }
    let mut shared = 0;
    for byte in name.bytes() {
        let count = &mut unmatched[usize::from(byte.to_ascii_lowercase())];
        if *count > 0 {
            *count -= 1;
            shared += 1;
        }
    }
    wanted.len() + name.len() - 2 * shared
}

fn quote(names: &[&str], separator: &str) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(separator)
}
