//! Searches a file as `airlift audit` does, under the name of an executable and under that of a C header.
//!
//! What is found must not depend on how the bytes arrive, so a gzip file of the input must give the same.

#![no_main]

#[allow(dead_code, unused_imports, reason = "the command uses the rest")]
#[path = "../../src/bin/airlift/search/mod.rs"]
mod search;

use flate2::Compression;
use flate2::read::GzEncoder;
use search::{Location, Search, Sighting, Visitor};
use std::io::{Read, Write};

#[derive(Default, PartialEq)]
struct Findings {
    libraries: Vec<Vec<u8>>,
    has_gap: bool,
}

impl Visitor for Findings {
    fn library(&mut self, sighting: &Sighting) -> anyhow::Result<()> {
        self.libraries.push(sighting.file.into());
        Ok(())
    }

    fn gap(&mut self, location: &Location, _reason: &str) {
        assert!(!location.to_string().contains(char::is_control));
        self.has_gap = true;
    }
}

fn search(suffix: &str, bytes: &[u8]) -> Findings {
    let mut file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    file.write_all(bytes).unwrap();
    let mut findings = Findings::default();
    Search::new(&mut findings, None).path(file.path()).unwrap();
    findings
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut packed = Vec::new();
    GzEncoder::new(input, Compression::none()).read_to_end(&mut packed).unwrap();
    for suffix in [".dylib", ".h"] {
        let plain = search(suffix, input);
        let unpacked = search(suffix, &packed);
        // One more level may be past a limit.
        assert!(unpacked.has_gap || plain == unpacked);
    }
});
