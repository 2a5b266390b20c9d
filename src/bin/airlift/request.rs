//! The flags that decide how a function is translated, and the [`Options`] that they come to for each function.
//!
//! Most flags mean the same for every function, and are applied once. A `--constant` has the type that each function
//! declares for it, so it is kept as text until the function is known.

use crate::constant::{self, Assignment, Undeclared};
use crate::files;
use airlift::{Error, Function, Options, Producer, Stage, Varying, contract};
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct OptionFlags {
    /// Define a function constant by index or name, or a reserved constant: 3=true, tint=1,0,0,1, 0x10003=1
    #[arg(long = "constant", value_name = "ID=VALUE")]
    constants: Vec<Assignment>,
    /// Threads per threadgroup; without it the size stays a specialization constant
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_threadgroup_size)]
    threadgroup: Option<[u32; 3]>,
    /// The device's subgroup size [default: 32]
    #[arg(long, value_name = "N", value_parser = subgroup_size_parser())]
    subgroup_size: Option<u32>,
    /// Leave y as Metal has it, for applications that use a negative viewport
    #[arg(long)]
    no_flip_y: bool,
    /// The targets that a fragment function reads have several samples
    #[arg(long)]
    multisampled: bool,
    /// The library of the vertex or mesh function that feeds a fragment function
    #[arg(long, value_name = "LIBRARY", requires = "partner_entry")]
    partner: Option<PathBuf>,
    /// That function's name
    #[arg(long, value_name = "NAME", requires = "partner")]
    partner_entry: Option<String>,
    /// A constant of that function
    #[arg(long = "partner-constant", value_name = "ID=VALUE", requires = "partner")]
    partner_constants: Vec<Assignment>,
    /// The stage that feeds a fragment function is plain SPIR-V
    #[arg(long, conflicts_with = "partner")]
    spirv_partner: bool,
    /// Start from these options, as the layer writes them to its dump folder
    #[arg(long, value_name = "FILE.json")]
    options: Option<PathBuf>,
}

impl OptionFlags {
    /// Reads the files that the flags name.
    pub fn into_request(self) -> Result<Request> {
        let mut options: Options = match &self.options {
            Some(path) => files::read_json(path).with_context(|| format!("cannot read the options in {path:?}"))?,
            None => Options::default(),
        };
        if self.no_flip_y {
            options.flip_y = false;
        }
        if self.multisampled {
            options.multisampled = true;
        }
        if let Some(size) = self.subgroup_size {
            options.target.subgroup_size = size;
        }

        if let Some(path) = &self.partner
            && let Some(name) = &self.partner_entry
        {
            let partner = Request { options: options.clone(), assignments: self.partner_constants };
            options.producer = Producer::Air(partner.varyings_of(path, name)?);
        } else if self.spirv_partner {
            options.producer = Producer::Spirv;
        }

        // After the partner, whose threadgroup this is not.
        if let Some(size) = self.threadgroup {
            for (id, threads) in (contract::THREADGROUP_SIZE..).zip(size) {
                options.constants.set_u32(id, threads);
            }
        }
        Ok(Request { options, assignments: self.constants })
    }
}

/// How to translate any number of functions.
pub struct Request {
    /// What is the same for all of them.
    options: Options,
    assignments: Vec<Assignment>,
}

impl Request {
    pub fn options_for(&self, function: Function, undeclared: Undeclared) -> Result<Options, Error> {
        let mut options = self.options.clone();
        constant::define(&mut options.constants, &self.assignments, function, undeclared)?;
        Ok(options)
    }

    /// What the function `name` of the library at `path` hands to a fragment function.
    fn varyings_of(&self, path: &Path, name: &str) -> Result<Vec<Varying>> {
        let library = files::open_library(path)?;
        let function = library.function(name)?;
        let stage = function.stage();
        ensure!(
            matches!(stage, Stage::Vertex | Stage::Mesh),
            "the partner {name:?} is a {stage} function; name a vertex or mesh function"
        );
        let shader = function.translate(&self.options_for(function, Undeclared::Refuse)?)?;
        Ok(shader.reflection.varyings)
    }
}

fn subgroup_size_parser() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["4", "8", "16", "32", "64", "128"]).try_map(|size| size.parse::<u32>())
}

/// `X`, `X,Y` or `X,Y,Z`. An axis that is left out has the size 1.
fn parse_threadgroup_size(text: &str) -> Result<[u32; 3]> {
    let mut given = Vec::new();
    for part in text.split(',') {
        given.push(part.trim().parse()?);
    }
    let mut size = [1; 3];
    ensure!(given.len() <= size.len() && !given.contains(&0), "give one to three numbers above 0");
    size[..given.len()].copy_from_slice(&given);
    Ok(size)
}
