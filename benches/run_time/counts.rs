//! What the driver's compiler makes of each side of a race. Nothing runs, so the driver may only pose as a GPU.

use crate::race::Race;
use airlift_test_support::Gpu;
use std::collections::BTreeMap;

/// What drivers call the size of the code. NVIDIA's own tells only the bytes.
const SIZES: [&str; 4] = ["Instructions", "Instruction count", "Instruction Count", "Binary Size"];
/// What they call values that have not stayed in registers.
const SPILLS: [&str; 6] = ["Scratch size", "Spills to memory", "SLM size", "Spills", "STP Count", "Local Memory Size"];

pub fn print(gpu: &Gpu, name: &str, race: &Race) {
    let buffers: Vec<_> = race.buffers.iter().map(|_| gpu.buffer(&[0u32])).collect();
    let [ours, theirs] = race.prepare(gpu, &buffers).map(|launch| launch.statistics());
    let Some(size) = SIZES.into_iter().find(|&size| ours.contains_key(size)) else {
        return println!("{name}: {ours:?} against {theirs:?}");
    };
    let mut details = vec![side_by_side(size, &ours, &theirs)];
    for spill in SPILLS {
        if [&ours, &theirs].iter().any(|side| side.get(spill).is_some_and(|&count| count > 0)) {
            details.push(side_by_side(spill, &ours, &theirs));
        }
    }
    println!("{:.2}  {name} ({})", ours[size] as f64 / theirs[size] as f64, details.join("; "));
}

fn side_by_side(statistic: &str, ours: &BTreeMap<String, u64>, theirs: &BTreeMap<String, u64>) -> String {
    format!("{statistic} {} against {}", ours[statistic], theirs[statistic])
}
