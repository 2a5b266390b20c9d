//! Where something was found.

use serde::Serialize;
use std::fmt;
use std::path::Path;

/// The characters that are kept of a name in an archive, from its end. macOS has no longer paths.
const MAX_NAME_LENGTH: usize = 1024;
/// macOS stores a file's attributes under this and its name, where they have no place of their own.
const ATTRIBUTES_PREFIX: &str = "._";

#[derive(Clone, Serialize)]
pub struct Location {
    /// The file on disk.
    path: String,
    /// The name in each archive from there, outermost first.
    members: Vec<String>,
    /// Where it starts in the innermost file. In a source file, only the bytes that it spells count.
    offset: u64,
}

impl Location {
    pub(super) fn of_file(path: &Path) -> Self {
        Self { path: path.to_string_lossy().into(), members: Vec::new(), offset: 0 }
    }

    pub(super) fn member(&self, name: &str) -> Self {
        let start = name.char_indices().nth_back(MAX_NAME_LENGTH - 1).map_or(0, |(start, _)| start);
        let mut member = self.clone();
        member.members.push(name[start..].into());
        member
    }

    pub(super) fn at(&self, offset: u64) -> Self {
        Self { offset, ..self.clone() }
    }

    /// The innermost name, without its folders and a `.gz`.
    pub fn file_name(&self) -> &str {
        let path = self.members.last().unwrap_or(&self.path);
        path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".gz")
    }

    pub(super) fn is_named_as_library(&self) -> bool {
        self.has_extension("metallib") || self.has_extension("air")
    }

    /// Only its end would tell otherwise.
    pub(super) fn is_named_as_disk_image(&self) -> bool {
        self.has_extension("dmg")
    }

    fn has_extension(&self, wanted: &str) -> bool {
        let name = self.file_name();
        let has_it = name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(wanted));
        has_it && !name.starts_with(ATTRIBUTES_PREFIX)
    }
}

/// One line that cannot act on a terminal.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.path.clone();
        for member in &self.members {
            text = text + " > " + member;
        }
        f.write_str(&text.replace(char::is_control, "?"))?;
        if self.offset > 0 {
            write!(f, " at {:#x}", self.offset)?;
        }
        Ok(())
    }
}
