//! Which function of a library the user means.

use crate::WrongUsage;
use airlift::{Error, Function, Library};
use anyhow::{Result, bail};
use std::fmt::Display;

/// A function's name on one line, and with nothing that acts on a terminal.
pub fn printed(name: &str) -> impl Display {
    name.escape_debug()
}

/// The function that has this `name`, or else whose name is [`printed`] so.
pub fn find<'a>(library: &'a Library<Vec<u8>>, name: &str) -> Result<Function<'a>, Error> {
    let is_printed_so = |function: &Function| printed(function.name()).to_string() == name;
    library.function(name).or_else(|refusal| library.functions().find(is_printed_so).ok_or(refusal))
}

/// The function that `--entry` names, or else the only one. Those that are only linked to others do not count.
pub fn choose<'a>(library: &'a Library<Vec<u8>>, name: Option<&str>) -> Result<Function<'a>> {
    if let Some(name) = name {
        return Ok(find(library, name)?);
    }
    let stages: Vec<_> = library.functions().filter(|function| !function.stage().is_linkable()).collect();
    match stages[..] {
        [] => bail!("the library has no function that is a stage of a pipeline"),
        [only] => Ok(only),
        [first, ..] => bail!(WrongUsage(format!(
            "the library has {} functions; choose one, as in '--entry {}'. `airlift list` prints them",
            stages.len(),
            printed(first.name())
        ))),
    }
}
