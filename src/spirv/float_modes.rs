//! The execution modes that ask for Apple's float behaviour, as far as the device offers it.
//!
//! A device may require a mode to be the same for several widths. Its target then has the features of all those widths
//! or of none, and so a mode that one type needs is set for every width that offers it.

use super::Emitter;
use super::writer::{Id, Version};
use crate::Feature::{self, *};
use crate::ir::Type::{self, F16, F32, F64};
use rspirv::spirv::{Capability, ExecutionMode};

/// One part of Apple's float behaviour, and the types for which it is set together.
struct FloatMode {
    mode: ExecutionMode,
    capability: Capability,
    types: &'static [(Type, Feature)],
}

const fn preserve_specials(types: &'static [(Type, Feature)]) -> FloatMode {
    FloatMode { mode: ExecutionMode::SignedZeroInfNanPreserve, capability: Capability::SignedZeroInfNanPreserve, types }
}

const FLOAT_MODES: [FloatMode; 6] = [
    preserve_specials(&[(F16, PreserveSpecials16)]),
    preserve_specials(&[(F32, PreserveSpecials32)]),
    preserve_specials(&[(F64, PreserveSpecials64)]),
    FloatMode {
        mode: ExecutionMode::DenormPreserve,
        capability: Capability::DenormPreserve,
        types: &[(F16, PreserveDenormals16), (F64, PreserveDenormals64)],
    },
    FloatMode {
        mode: ExecutionMode::DenormFlushToZero,
        capability: Capability::DenormFlushToZero,
        types: &[(F32, FlushDenormals32)],
    },
    FloatMode {
        mode: ExecutionMode::RoundingModeRTE,
        capability: Capability::RoundingModeRTE,
        types: &[(F16, RoundToEven16), (F32, RoundToEven32), (F64, RoundToEven64)],
    },
];

impl Emitter<'_> {
    pub(super) fn emit_float_modes(&mut self, main: Id) {
        let features = self.target.features;
        for FloatMode { mode, capability, types } in FLOAT_MODES {
            let offered = types.iter().filter(|&&(_, feature)| features.contains(feature));
            if !offered.clone().any(|&(ty, _)| self.w.has_declared(ty)) {
                continue;
            }
            for &(ty, feature) in offered {
                self.w.require(capability, feature);
                self.w.extension_before(Version::V1_4, "SPV_KHR_float_controls");
                self.w.execution_mode(main, mode, &[ty.bits()]);
            }
        }
    }
}
