//! Vertex amplification, through multiview.
//!
//! Each view of the pass is one amplification, in rising order, and is drawn to the layer of its own number. Vulkan
//! tells a shader only the view, so the others come from the constant [`VIEW_MASK`].

use super::Wrapper;
use crate::Stage;
use crate::contract::VIEW_MASK;
use crate::error::{Cause, Result};
use crate::ir::{Builtin, Cast, Op, Port, Unary, Value};

impl Wrapper<'_, '_> {
    /// `None` if `kind` is no built-in that depends on the views.
    pub(super) fn view_builtin(&mut self, kind: &str) -> Result<Option<Value>> {
        let is_fragment = self.stage == Stage::Fragment;
        if kind == "render_target_array_index" && is_fragment && self.view_mask()? != 0 {
            return Ok(Some(self.importer.b.builtin(Builtin::ViewIndex, 0)));
        }
        if !kind.starts_with("amplification_") || !is_fragment && !self.stage.returns_vertex() {
            return Ok(None);
        }
        self.interface.uses_amplification = true;
        let mask = self.view_mask()?;
        Ok(match kind {
            "amplification_count" => Some(self.importer.b.u32(mask.count_ones().max(1))),
            "amplification_id" => Some(self.amplification_id(mask)),
            _ => None,
        })
    }

    fn view_mask(&self) -> Result<u32> {
        Ok(self.reserved(VIEW_MASK)?.unwrap_or(0))
    }

    /// How many of the views in `mask` come ahead of the present one.
    fn amplification_id(&mut self, mask: u32) -> Value {
        let b = &mut self.importer.b;
        if mask == 0 {
            return b.u32(0);
        }
        let view = b.builtin(Builtin::ViewIndex, 0);
        if mask.trailing_ones() == mask.count_ones() {
            return view;
        }
        let one = b.u32(1);
        let own_bit = b.shl(one, view);
        let lower_bits = b.sub(own_bit, 1);
        let earlier_views = b.and(lower_bits, mask);
        b.unary(Unary::BitCount, earlier_views)
    }

    /// Whether the output `layer` is to be written. With views it may not be, so it has to add nothing to them.
    pub(super) fn writes_layer(&self, mut layer: Value) -> Result<bool> {
        if self.view_mask()? == 0 {
            return Ok(true);
        }
        let b = &self.importer.b;
        while b[layer].op == Op::Cast(Cast::Unsigned) {
            layer = b[layer].args[0];
        }
        let is_view = matches!(b[layer].op, Op::Input(port, _) if b[port] == Port::builtin(Builtin::ViewIndex));
        if is_view || b.as_constant(layer) == Some(0) {
            return Ok(false);
        }
        Err(Cause::unsupported(
            "a [[render_target_array_index]] other than 0 or the view's in a pass with several views",
        ))
    }
}
