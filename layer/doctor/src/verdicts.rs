//! What a device will run, in the words of a Metal programmer.
//!
//! The layer's targets go in, and lines come out that say which parts of Metal will run, and why the rest will not.
//! Where the translator has ways round a missing feature, it is asked: a small function is translated for the device.

use airlift::Feature::{self, *};
use airlift::{Features, Library, Options, StageTargets, Target, contract};
use anyhow::Result;
use std::cmp::Ordering;
use std::io::{self, Write};

const PROBES: &[u8] = include_bytes!("../probes/probes.air");

/// A threadgroup size that every device has room for.
const FEW_THREADS: u32 = 64;
const MAX_THREADS: u32 = 1024;

/// Each part of Metal that is judged by translating, with its function in [`PROBES`] and that one's threadgroup size.
const TRANSLATED: &[(&str, &str, u32)] = &[
    ("long and ulong", "long", FEW_THREADS),
    ("half and bfloat", "half", FEW_THREADS),
    ("char and uchar", "char", FEW_THREADS),
    ("pointers in buffers, and buffers by address", "pointer", FEW_THREADS),
    ("SIMD-group operations", "simd", FEW_THREADS),
    ("SIMD-group matrices", "matrix", FEW_THREADS),
    ("SIMD-group operations in fragment functions", "fragment_simd", FEW_THREADS),
    ("64-bit atomics", "long_atomic", FEW_THREADS),
    ("threadgroups of 1,024 threads", "barrier", MAX_THREADS),
    ("32 KiB of threadgroup memory", "all_memory", FEW_THREADS),
];

/// Each part of Metal that stands or falls with some Vulkan features.
const DIRECT: &[(&str, &[Feature])] = &[
    ("writable textures", &[WriteWithoutFormat]),
    ("read_write textures", &[ReadWithoutFormat, WriteWithoutFormat]),
    ("cube arrays", &[CubeArray]),
    ("writes from vertex and fragment functions", &[VertexStores, FragmentStores]),
    ("clip distances", &[ClipDistance]),
    ("layer and viewport outputs", &[OutputLayer, OutputViewportIndex]),
    ("dual-source blending", &[DualSourceBlend]),
    ("stencil outputs", &[StencilExport]),
    ("barycentrics", &[Barycentrics]),
    ("raster order groups", &[PixelInterlock]),
    ("textures and samplers in argument buffers", &[RuntimeArrays, SampledImageIndexing]),
    ("tessellation", &[Tessellation]),
    ("interpolants", &[SampleRateShading]),
    ("post-depth coverage", &[PostDepthCoverage]),
    ("ray tracing", &[RayQuery]),
    ("products on matrix units", &[CooperativeMatrix, MemoryModel, MemoryModelDeviceScope]),
    ("mesh and object functions", &[MeshShader, TaskShader]),
];

pub fn write(out: &mut impl Write, targets: &StageTargets, reads_without_format: bool) -> Result<()> {
    write_limits(out, &targets.kernel)?;
    let probes = Library::open(PROBES)?;
    for &(description, name, threads) in TRANSLATED {
        let function = probes.function(name)?;
        let mut options = Options::default();
        options.target = targets.of(function.stage()).clone();
        options.constants.set_u32(contract::THREADGROUP_SIZE, threads);
        options.specializable = false;
        match function.translate(&options) {
            Ok(_) => writeln!(out, "  will run: {description}")?,
            Err(refusal) => writeln!(out, "  will not run: {description} ({})", refusal.cause)?,
        }
    }

    // The layer leaves this to each format on Vulkan 1.3, so its target does not tell.
    let mut features = targets.kernel.features;
    if !reads_without_format {
        features.remove(ReadWithoutFormat);
    }
    for (description, needed) in DIRECT {
        write_direct_verdict(out, description, needed, features)?;
    }
    Ok(())
}

fn write_limits(out: &mut impl Write, kernel: &Target) -> io::Result<()> {
    let lanes = kernel.subgroup_size;
    let strategy = match lanes.cmp(&kernel.simd_width) {
        Ordering::Less => "emulated on",
        Ordering::Equal => "native, on",
        Ordering::Greater => "clusters within",
    };
    writeln!(out, "  SIMD-groups: {strategy} subgroups of {lanes} lanes")?;
    if !kernel.reconverges() {
        writeln!(
            out,
            "  warning: lanes may not join after a branch (no {MaximalReconvergence} or {UniformControlFlow})"
        )?;
    }

    let invocations = kernel.max_workgroup_invocations;
    let memory = kernel.max_workgroup_memory;
    writeln!(out, "  workgroups: up to {invocations} invocations and {memory} bytes")
}

fn write_direct_verdict(
    out: &mut impl Write,
    description: &str,
    needed: &[Feature],
    features: Features,
) -> io::Result<()> {
    let mut missing = Vec::new();
    for &feature in needed {
        if !features.contains(feature) {
            missing.push(feature.name());
        }
    }
    if missing.is_empty() {
        writeln!(out, "  will run: {description}")
    } else {
        writeln!(out, "  will not run: {description} (no {})", missing.join(", "))
    }
}
