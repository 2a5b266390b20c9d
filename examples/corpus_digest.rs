//! Prints a hash of what each function of some libraries translates to: its SPIR-V and reflection, or its refusal.
//! `scripts/same-output.sh` builds this program against two revisions and compares what they print.

use airlift::{Function, Library, Options, contract};
use clap::Parser;
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(Parser)]
struct Arguments {
    /// Of a large library's functions, take only every Nth.
    #[arg(long, default_value_t = 1, value_name = "N")]
    step: usize,
    libraries: Vec<PathBuf>,
}

/// A library with fewer functions than this is never sampled.
const LARGE_LIBRARY: usize = 150;

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let variants = [with_subgroup_size(32), with_subgroup_size(8), unusual_options()];
    for path in &arguments.libraries {
        let library = Library::open(std::fs::read(path)?)?;
        let is_large = library.functions().len() >= LARGE_LIBRARY;
        let step = if is_large { arguments.step } else { 1 };
        let functions: Vec<Function> = library.functions().step_by(step).collect();
        let lines: Vec<String> = functions.par_iter().map(|function| describe(function, &variants)).collect();
        for line in lines {
            println!("{line}");
        }
    }
    Ok(())
}

fn with_subgroup_size(size: u32) -> Options {
    let mut options = Options::default();
    options.target.subgroup_size = size;
    options
}

/// Reaches the code that the default options leave out.
fn unusual_options() -> Options {
    let mut options = with_subgroup_size(64);
    options.target.vulkan_minor = 1;
    options.target.lockstep_subgroups = true;
    options.target.leaky_loops = true;
    options.target.eager_branches = true;
    options.target.fused_multiply_add = false;
    options.target.exact_division = true;
    options.multisampled = true;
    options.constants.set_u32(contract::THREADGROUP_SIZE, 48);
    options.constants.set_u32(contract::EXACT_GRID, 1);
    options.constants.set_u32(contract::BY_ADDRESS, 0b0101_0101);
    options
}

fn describe(function: &Function, variants: &[Options]) -> String {
    let digests: Vec<String> = variants.iter().map(|options| digest(function, options)).collect();
    format!("{}\t{}", function.name(), digests.join("\t"))
}

fn digest(function: &Function, options: &Options) -> String {
    let shader = match function.translate(options) {
        Ok(shader) => shader,
        Err(error) => return error.cause.to_string(),
    };
    let mut hasher = blake3::Hasher::new();
    hasher.update(bytemuck::cast_slice(&shader.spirv));
    serde_json::to_writer(&mut hasher, &shader.reflection).expect("hashing cannot fail");
    hasher.finalize().to_hex().to_string()
}
