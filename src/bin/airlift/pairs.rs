//! Finds the pairs that `translate --all` writes and that would not work together.
//!
//! Metal matches varyings by name, and Vulkan by location. A fragment function that is translated alone numbers its
//! inputs in its own order, and so may read another varying than it names. The varyings of all the functions go in,
//! and a few warnings come out.

use airlift::{Function, Stage, Varying};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// More than this would hide the refusals.
const MAX_WARNINGS: usize = 3;

/// The varyings that a function writes or reads.
pub struct Interface<'a> {
    pub function: Function<'a>,
    pub varyings: Vec<Varying>,
}

/// Two functions that Metal would link, and the first varying that they have in different places.
struct Disagreement<'a> {
    producer: &'a str,
    fragment: &'a str,
    output: &'a Varying,
    input: &'a Varying,
}

/// A warning for each of the first few disagreements, and one for the rest. `file_of` gives a function's output file.
pub fn warnings(interfaces: &[Interface], library: &Path, file_of: impl Fn(&str) -> PathBuf) -> Vec<String> {
    let found = find_disagreements(interfaces);
    let (shown, rest) = found.split_at(found.len().min(MAX_WARNINGS));
    let mut warnings: Vec<String> = shown.iter().map(|it| it.describe(library, &file_of(it.fragment))).collect();
    if let Some(next) = rest.first() {
        let count = rest.len();
        warnings.push(format!("other fragment functions that need a --partner: {count}, such as {:?}", next.fragment));
    }
    warnings
}

/// At most one disagreement for each fragment function. Those whose names are most alike come first.
fn find_disagreements<'a>(interfaces: &'a [Interface]) -> Vec<Disagreement<'a>> {
    // A large library has many functions, and few lists of outputs.
    let mut producers: HashMap<&[Varying], Vec<&str>> = HashMap::new();
    let mut fragments = Vec::new();
    for interface in interfaces {
        if interface.function.stage() == Stage::Fragment {
            fragments.push(interface);
        } else {
            producers.entry(&interface.varyings).or_default().push(interface.function.name());
        }
    }
    for names in producers.values_mut() {
        names.sort_unstable();
    }

    let mut found = Vec::new();
    for Interface { function, varyings } in fragments {
        let fragment = function.name();
        let disagreements = producers.iter().filter_map(|(outputs, names)| {
            let (output, input) = first_misplaced(outputs, varyings)?;
            Some(Disagreement { producer: most_alike(names, fragment)?, fragment, output, input })
        });
        found.extend(disagreements.min_by_key(Disagreement::rank));
    }
    found.sort_by_key(Disagreement::rank);
    found
}

/// An output, and the input that should be where it is. `None` also if Metal would not link the two stages.
fn first_misplaced<'a>(outputs: &'a [Varying], inputs: &'a [Varying]) -> Option<(&'a Varying, &'a Varying)> {
    let mut misplaced = None;
    for input in inputs {
        let output = outputs.iter().find(|output| output.key == input.key)?;
        if output.type_name.trim_start_matches("packed_") != input.type_name.trim_start_matches("packed_") {
            return None;
        }
        if output.location != input.location || output.per_primitive != input.per_primitive {
            misplaced.get_or_insert((output, input));
        }
    }
    misplaced
}

/// The one of the `sorted` names that starts most like `name`. It is next to where `name` would go.
fn most_alike<'a>(sorted: &[&'a str], name: &str) -> Option<&'a str> {
    let after = sorted.partition_point(|&other| other < name);
    let neighbours = sorted[after.saturating_sub(1)..].iter().take(2);
    neighbours.copied().max_by_key(|other| common_prefix_length(other, name))
}

fn common_prefix_length(first: &str, second: &str) -> usize {
    first.bytes().zip(second.bytes()).take_while(|(a, b)| a == b).count()
}

impl<'a> Disagreement<'a> {
    /// The lowest is the likeliest to be a real pair.
    fn rank(&self) -> (Reverse<usize>, &'a str, &'a str) {
        (Reverse(common_prefix_length(self.producer, self.fragment)), self.fragment, self.producer)
    }

    /// `file` is what was written for the fragment function.
    fn describe(&self, library: &Path, file: &Path) -> String {
        let Self { producer, fragment, output, input } = self;
        let library = quote(&library.to_string_lossy());
        let rate = if output.per_primitive { " for each primitive" } else { "" };
        format!(
            "{producer:?} writes the varying {:?}{rate} at location {}, and {fragment:?} reads it at location {}; \
             to use them together, add your other flags to:\n    \
             airlift translate {library} --entry={} --partner {library} --partner-entry={} -o {}",
            output.key,
            output.location,
            input.location,
            quote(fragment),
            quote(producer),
            quote(&file.to_string_lossy()),
        )
    }
}

/// One word for a shell. Control characters would act on the terminal, so they are not shown.
fn quote(text: &str) -> String {
    let printable = text.replace(char::is_control, "?");
    shlex::try_quote(&printable).expect("NUL is a control character").into_owned()
}
