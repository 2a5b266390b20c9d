//! `replay FOLDER...` translates inputs of the `translate` target, and checks each distinct result with `spirv-val`.

use airlift_test_support::tools::spirv_val;
use std::collections::HashSet;
use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    let (mut inputs, mut faults, mut outputs) = (0, 0, HashSet::new());
    for folder in std::env::args_os().skip(1) {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            let input = std::fs::read(&path)?;
            let verdict = match std::panic::catch_unwind(|| airlift_fuzz::translate(&input)) {
                Ok(Some(shader)) if outputs.insert(shader.spirv.clone()) => spirv_val(&shader.spirv),
                Ok(_) => Ok(()),
                Err(_) => Err("the panic above".into()),
            };
            inputs += 1;
            if let Err(fault) = verdict {
                faults += 1;
                eprintln!("{}: {fault}", path.display());
            }
        }
    }
    println!("{inputs} inputs, {} distinct outputs, {faults} faults", outputs.len());
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
