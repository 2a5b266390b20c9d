//! Lists the functions of a module of bitcode that is in no container, such as an `.air` file.
//!
//! The file goes in, and one [`Entry`] comes out for each entry point. There is no table of functions, so the module's
//! metadata has to be read, and all the functions share the whole file as their bitcode.

use super::Entry;
use crate::air::EntryPoint;
use crate::bitcode::Module;
use crate::error::{Cause, Result};
use crate::limits;

pub(super) fn read_entries(file: &[u8]) -> Result<Vec<Entry>> {
    let module = Module::read(file)?;
    // Counting comes first, since each entry copies a name.
    let count = EntryPoint::all(&module).count();
    limits::ENTRY_POINTS.check(count)?;
    if count == 0 {
        return Err(Cause::NotAir("LLVM bitcode with no Metal entry point"));
    }
    let to_entry = |entry: EntryPoint| Entry { name: entry.name().into(), stage: entry.stage, bitcode: 0..file.len() };
    Ok(EntryPoint::all(&module).map(to_entry).collect())
}
