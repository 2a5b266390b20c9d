//! The flags that link visible and intersection functions, and the list that they come to.

use crate::{entry, files};
use airlift::{FunctionConstant, Library, LinkedFunction};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct LinkFlags {
    /// Link a visible or intersection function, from the same library or another. The first has the handle 1
    #[arg(long = "link", value_name = "NAME[@LIBRARY]")]
    linked_names: Vec<String>,
    /// After those, link every visible and intersection function of a library, in its order
    #[arg(long = "link-all", value_name = "LIBRARY")]
    linked_libraries: Vec<PathBuf>,
}

impl LinkFlags {
    /// `own` is the library of the function that is translated.
    pub fn read(&self, own: &Library<Vec<u8>>) -> Result<Vec<LinkedFunction>> {
        let libraries: Vec<_> =
            self.linked_libraries.iter().map(|path| files::open_library(path)).collect::<Result<_>>()?;
        let named = self.linked_names.iter().map(|text| read_named(text, own));
        let linkable = libraries.iter().flat_map(Library::functions).filter(|function| function.stage().is_linkable());
        LinkedFunction::collect(named.chain(linkable.map(|function| Ok(function.to_linked()?))))
    }
}

/// The function that `text` names, as `NAME` or as `NAME@LIBRARY`.
fn read_named(text: &str, own: &Library<Vec<u8>>) -> Result<LinkedFunction> {
    Ok(match text.split_once('@') {
        Some((name, path)) => entry::find(&files::open_library(Path::new(path))?, name)?.to_linked()?,
        None => entry::find(own, text)?.to_linked()?,
    })
}

/// The function constants that `functions` declare, and take from their stage.
pub fn constants_of(functions: &[LinkedFunction]) -> Result<Vec<FunctionConstant>, airlift::Error> {
    let mut constants = Vec::new();
    for function in functions.iter().filter(|function| function.constants.is_none()) {
        constants.extend(Library::open(function.bitcode())?.function(function.own_name())?.constants()?);
    }
    Ok(constants)
}
