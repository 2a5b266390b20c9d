//! The names of the passes, for callers that want to see the IR after one.

use crate::ir::Phase;
use std::fmt;
use std::str::FromStr;

/// A step of translation, after which [`Function::print_ir`](crate::Function::print_ir) can show the IR.
///
/// The passes and the IR are an aid to debugging, and may differ between versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Reads the function's bitcode, inlining calls and folding constants.
    Import,
    /// Turns private memory that is only reached at constant offsets into variables.
    PromoteMemory,
    /// Replaces each read of a variable by the value that it is known to hold.
    ForwardVariables,
    /// Removes what no effect depends on.
    RemoveDeadCode,
    /// Replaces pointers by integers, and accesses through them by accesses to arrays.
    ResolvePointers,
    /// Lets private arrays whose lives do not overlap be one array. It runs where there is much private memory.
    ShareArrays,
    /// Does by other means what Vulkan's samplers and texel writes cannot. It runs where there are textures.
    LowerTextures,
    /// Computes in 32 bits the 64-bit integers whose upper half nothing reads.
    NarrowIntegers,
    /// Lets each compare-exchange succeed in helper invocations. It runs in fragment functions that have one.
    ReleaseHelpers,
    /// Makes a discarded fragment run on without writing. It runs where the device cannot demote one to a helper.
    DeferDiscard,
    /// Lays the threadgroup out on the workgroup. It runs in stages that have threadgroups.
    LowerThreads,
    /// Orders a SIMD-group's accesses to threadgroup memory. It runs where lanes work together.
    InsertSimdBarriers,
    /// Brings all threads to every threadgroup barrier. It runs where one is inside a branch or a loop.
    ConvergeBarriers,
    /// Gives each invocation several threads. It runs in kernels whose threadgroups are too large for the device.
    CarryThreads,
    /// Maps SIMD-groups to subgroups, or to clusters of them. It runs where lanes work together and are not emulated.
    LowerSimd,
    /// Gives each invocation several lanes. It runs in stages that have threadgroups, where lanes work together and
    /// subgroups are narrower than SIMD-groups.
    EmulateSimd,
    /// Copies to private memory the push constants that are read at variable indices. It runs where a buffer is there.
    CopyPushConstants,
    /// Holds halves in floats, and rounds after each operation. It runs on devices without `shaderFloat16`.
    LegalizeHalves,
    /// Makes each definition dominate its uses.
    RepairSsa,
    /// Asks the driver to unroll short loops over private arrays.
    RequestUnrolling,
    /// Computes in 32-bit words the integers whose types the device lacks, and 64-bit quotients. It runs where needed.
    LegalizeIntegers,
    /// Unrolls short loops through memory. It runs where there are any, and where matrices are multiplied.
    UnrollLoops,
    /// Turns products of matrices into multiply-adds. It runs where there are any.
    LowerMatrices,
    /// Makes vectors of the accesses to neighbouring elements of device memory.
    MergeAccesses,
    /// Computes halves in pairs. It runs on GPUs, where there is arithmetic on halves.
    PackHalves,
    /// Turns small private arrays that are indexed at run time into variables.
    PromoteArrays,
    /// Merges products of matrices of halves for the matrix units. It runs on GPUs that have some.
    MergeMatrices,
    /// Splits SIMD-groups over several subgroups. It runs in kernels that are short of registers, and whose lanes
    /// seldom meet.
    SplitSimd,
}

impl Pass {
    /// Every pass, in the order of translation. Some run more than once.
    pub const ALL: &[Pass] = &[
        Pass::Import,
        Pass::PromoteMemory,
        Pass::ForwardVariables,
        Pass::UnrollLoops,
        Pass::RemoveDeadCode,
        Pass::MergeMatrices,
        Pass::ResolvePointers,
        Pass::ShareArrays,
        Pass::LowerTextures,
        Pass::NarrowIntegers,
        Pass::ReleaseHelpers,
        Pass::DeferDiscard,
        Pass::LowerThreads,
        Pass::LowerMatrices,
        Pass::InsertSimdBarriers,
        Pass::SplitSimd,
        Pass::ConvergeBarriers,
        Pass::CarryThreads,
        Pass::LowerSimd,
        Pass::EmulateSimd,
        Pass::CopyPushConstants,
        Pass::LegalizeHalves,
        Pass::LegalizeIntegers,
        Pass::MergeAccesses,
        Pass::PackHalves,
        Pass::RepairSsa,
        Pass::RequestUnrolling,
        Pass::PromoteArrays,
    ];

    /// The pass whose result is emitted. It runs for every function.
    pub const LAST: Pass = Pass::ALL[Pass::ALL.len() - 1];

    /// The phase that the code has reached, at the least, once the pass has run.
    pub(crate) fn phase(self) -> Phase {
        match self {
            Pass::Import | Pass::PromoteMemory | Pass::ForwardVariables | Pass::RemoveDeadCode => Phase::Imported,
            Pass::UnrollLoops | Pass::MergeMatrices => Phase::Imported,
            Pass::LowerMatrices => Phase::PointersResolved,
            Pass::ResolvePointers
            | Pass::LowerTextures
            | Pass::ShareArrays
            | Pass::NarrowIntegers
            | Pass::ReleaseHelpers
            | Pass::DeferDiscard
            | Pass::LegalizeHalves
            | Pass::RepairSsa => Phase::PointersResolved,
            Pass::LowerThreads | Pass::InsertSimdBarriers | Pass::ConvergeBarriers | Pass::CarryThreads => {
                Phase::ThreadsLowered
            }
            Pass::LowerSimd | Pass::EmulateSimd | Pass::SplitSimd | Pass::CopyPushConstants => Phase::SimdLowered,
            Pass::LegalizeIntegers | Pass::MergeAccesses | Pass::PackHalves => Phase::SimdLowered,
            Pass::RequestUnrolling | Pass::PromoteArrays => Phase::Dominated,
        }
    }

    /// The name that [`FromStr`] and the command's `--after` take, such as `resolve_pointers`.
    pub fn name(self) -> &'static str {
        match self {
            Pass::Import => "import",
            Pass::PromoteMemory => "promote_memory",
            Pass::ForwardVariables => "forward_variables",
            Pass::RemoveDeadCode => "remove_dead_code",
            Pass::ResolvePointers => "resolve_pointers",
            Pass::ShareArrays => "share_arrays",
            Pass::LowerTextures => "lower_textures",
            Pass::NarrowIntegers => "narrow_integers",
            Pass::ReleaseHelpers => "release_helpers",
            Pass::DeferDiscard => "defer_discard",
            Pass::LowerThreads => "lower_threads",
            Pass::InsertSimdBarriers => "insert_simd_barriers",
            Pass::SplitSimd => "split_simd",
            Pass::ConvergeBarriers => "converge_barriers",
            Pass::CarryThreads => "carry_threads",
            Pass::LowerSimd => "lower_simd",
            Pass::EmulateSimd => "emulate_simd",
            Pass::CopyPushConstants => "copy_push_constants",
            Pass::LegalizeHalves => "legalize_halves",
            Pass::LegalizeIntegers => "legalize_integers",
            Pass::UnrollLoops => "unroll_loops",
            Pass::MergeMatrices => "merge_matrices",
            Pass::LowerMatrices => "lower_matrices",
            Pass::MergeAccesses => "merge_accesses",
            Pass::PackHalves => "pack_halves",
            Pass::PromoteArrays => "promote_arrays",
            Pass::RepairSsa => "repair_ssa",
            Pass::RequestUnrolling => "request_unrolling",
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Pass {
    type Err = UnknownPass;

    fn from_str(name: &str) -> Result<Self, UnknownPass> {
        let found = Pass::ALL.iter().find(|pass| pass.name() == name);
        found.copied().ok_or_else(|| UnknownPass(name.to_owned()))
    }
}

/// A name that no [`Pass`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no pass is named {0:?}; take a name from `Pass::ALL`")]
pub struct UnknownPass(String);
