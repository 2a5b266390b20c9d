//! A device's features, in the words of a Metal programmer.
//!
//! The layer's targets go in, and lines come out that say which parts of Metal will run, and what the rest lack.

use crate::probe::Targets;
use airlift::Feature::{self, *};
use airlift::Target;
use std::cmp::Ordering;

const SIMD_OPERATIONS: &[Feature] = &[SubgroupVote, SubgroupArithmetic, SubgroupBallot, SubgroupShuffle];

/// Each part of Metal that a device may lack, with the Vulkan features that it needs.
const METAL_FEATURES: &[(&str, &[Feature])] = &[
    ("long and ulong", &[Int64]),
    ("half and bfloat", &[Float16, Int16, Storage16]),
    ("char and uchar", &[Int8, Storage8]),
    ("pointers in buffers, and buffers by address", &[DeviceAddress, Int64]),
    ("SIMD-group operations and matrices", SIMD_OPERATIONS),
    ("64-bit atomics", &[BufferInt64Atomics]),
    ("writable textures", &[ReadWithoutFormat, WriteWithoutFormat]),
    ("cube arrays", &[CubeArray]),
    ("writes from vertex and fragment functions", &[VertexStores, FragmentStores]),
    ("clip distances", &[ClipDistance]),
    ("layer and viewport outputs", &[OutputLayer, OutputViewportIndex]),
    ("dual-source blending", &[DualSourceBlend]),
    ("stencil outputs", &[StencilExport]),
    ("barycentrics", &[Barycentrics]),
    ("raster order groups", &[PixelInterlock]),
    ("mesh and object functions", &[MeshShader, TaskShader]),
];

pub fn print(targets: &Targets) {
    let Targets { kernel, fragment } = targets;
    print_limits(kernel);
    for (description, needed) in METAL_FEATURES {
        print_verdict(description, needed, kernel);
    }
    // A device may have subgroups in some stages only.
    print_verdict("SIMD-group operations in fragment functions", SIMD_OPERATIONS, fragment);
}

fn print_limits(kernel: &Target) {
    let lanes = kernel.subgroup_size;
    let strategy = match lanes.cmp(&kernel.simd_width) {
        Ordering::Less => "emulated on",
        Ordering::Equal => "native, on",
        Ordering::Greater => "clusters within",
    };
    println!("  SIMD-groups: {strategy} subgroups of {lanes} lanes");

    let invocations = kernel.max_workgroup_invocations;
    let memory = kernel.max_workgroup_memory;
    println!("  workgroups: up to {invocations} invocations and {memory} bytes");
}

fn print_verdict(description: &str, needed: &[Feature], target: &Target) {
    let mut missing = Vec::new();
    for &feature in needed {
        if !target.features.contains(feature) {
            missing.push(feature.name());
        }
    }
    if missing.is_empty() {
        println!("  will run: {description}");
    } else {
        println!("  will not run: {description} (no {})", missing.join(", "));
    }
}
