//! The three stages that a post-tessellation function becomes.
//!
//! In Metal the tessellator reads its factors from a buffer, and one function runs after it. In Vulkan two stages run
//! ahead of it, so those are supplied. A patch is drawn as one vertex, and its attributes are fetched by the function.
//!
//! | Stage | Work |
//! |---|---|
//! | Vertex | Hands on the numbers of the vertex and of its instance |
//! | Control | Makes that the number of a patch, and turns Metal's [`factors`] into Vulkan's levels |
//! | Evaluation | The function itself, with the arguments of [`evaluation`] |

mod evaluation;
mod factors;

use super::Wrapper;
use crate::air::{EntryPoint, Slot};
use crate::bitcode::Item;
use crate::contract::{BUFFER_COUNT, LAYOUT_STEP_RATE, PARTITION_MODE, TESSELLATION_WINDING};
use crate::error::{Cause, Error, ErrorKind, Result};
use crate::ir::{Builtin, IoBinding, NumericType, Port, Value};
use crate::{PartitionMode, PatchType, Stage, Tessellation, Winding};

const PATCH_KEY: &str = "air.patch";
/// The most vertices in a patch that every device allows.
const MAX_PATCH_VERTICES: u32 = 32;

/// The components of the one port that links the three stages.
#[derive(Clone, Copy)]
enum Link {
    /// The number of the vertex, and after the control stage that of the patch in the draw.
    Element,
    Instance,
    BaseInstance,
}

/// The stage that `entry` is translated as, if `wanted` is asked for.
pub fn choose_stage(entry: &EntryPoint, wanted: Option<Stage>) -> Result<Stage, Error> {
    let is_patch = entry.stage == Stage::Vertex && entry.hint(PATCH_KEY).is_some();
    match wanted {
        None if is_patch => Ok(Stage::TessellationEvaluation),
        None => Ok(entry.stage),
        Some(stage) if stage == entry.stage => Ok(stage),
        Some(stage @ (Stage::TessellationControl | Stage::TessellationEvaluation)) if is_patch => Ok(stage),
        Some(Stage::TessellationControl | Stage::TessellationEvaluation) => {
            let message = "it has no [[patch]] attribute, so it cannot be a tessellation stage; \
                           name a post-tessellation function";
            Err(Error::mismatch(ErrorKind::WrongStage, message))
        }
        Some(wanted) => Err(Cause::WrongStage { found: entry.stage, wanted }.into()),
    }
}

/// The link as the input of a vertex's or a patch's stage.
fn link_port() -> Port {
    Port::input(IoBinding::Location { location: 0, source: 0 }, NumericType::Unsigned, Link::BaseInstance as u32 + 1)
}

fn patch_link_port() -> Port {
    let mut port = link_port();
    port.qualifiers.per_patch = true;
    port
}

fn patch_type(hint: &Slot) -> Result<PatchType> {
    match hint.after(PATCH_KEY, 0) {
        Some(Item::Text("triangle")) => Ok(PatchType::Triangle),
        Some(Item::Text("quad")) => Ok(PatchType::Quad),
        _ => Err(Cause::unsupported("tessellation of patches that are neither triangles nor quads")),
    }
}

impl Wrapper<'_, '_> {
    /// Does what a post-tessellation function needs ahead of its arguments. Returns whether the stage is a supplied
    /// one, which is then complete.
    pub(super) fn begin_tessellation(&mut self, entry: &EntryPoint) -> Result<bool> {
        use PartitionMode::{FractionalEven, FractionalOdd, Integer, Pow2};
        let Some(hint) = entry.hint(PATCH_KEY).filter(|_| entry.stage == Stage::Vertex) else { return Ok(false) };
        let patch_type = patch_type(&hint)?;
        let modes = [Pow2, Integer, FractionalOdd, FractionalEven];
        let partition_mode = self.reserved_choice(PARTITION_MODE, &modes, "MTLTessellationPartitionMode")?;
        match self.stage {
            Stage::Vertex => self.supply_vertex_stage(entry)?,
            Stage::TessellationControl => self.supply_control_stage(patch_type, partition_mode)?,
            _ => {
                let windings = [Winding::Clockwise, Winding::CounterClockwise];
                self.interface.tessellation = Some(Tessellation {
                    patch_type,
                    control_points: self.control_point_count(&hint)?,
                    partition_mode,
                    winding: self.reserved_choice(TESSELLATION_WINDING, &windings, "MTLWinding")?,
                    control_bindings: Vec::new(),
                    control_push_constants: Vec::new(),
                });
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn supply_vertex_stage(&mut self, entry: &EntryPoint) -> Result<()> {
        // The base takes a device feature, so it is read only where the evaluation stage may want it.
        let mut needs_base = entry.arguments()?.iter().any(|slot| slot.kind() == "air.base_instance");
        for buffer in 0..BUFFER_COUNT {
            needs_base |= self.reserved(LAYOUT_STEP_RATE + buffer)?.is_some_and(|rate| rate > 1);
        }
        let b = &mut self.importer.b;
        let vertex = b.builtin(Builtin::VertexIndex, 0);
        let instance = b.builtin(Builtin::InstanceIndex, 0);
        let base_instance = if needs_base { b.builtin(Builtin::BaseInstance, 0) } else { b.u32(0) };
        self.write_port(Port { is_output: true, ..link_port() }, &[vertex, instance, base_instance]);
        Ok(())
    }

    fn supply_control_stage(&mut self, patch_type: PatchType, mode: PartitionMode) -> Result<()> {
        let b = &mut self.importer.b;
        let first_vertex = Port { copies: Some(MAX_PATCH_VERTICES), ..link_port() };
        let vertex = b.input(first_vertex, Link::Element as u8);
        let instance = b.input(first_vertex, Link::Instance as u8);
        let base_instance = b.input(first_vertex, Link::BaseInstance as u8);
        let vertices_in_patch = b.builtin(Builtin::PatchVertices, 0);
        let patch = b.udiv(vertex, vertices_in_patch);
        self.write_port(Port { is_output: true, ..patch_link_port() }, &[patch, instance, base_instance]);
        self.write_levels(patch_type, mode, factors::Position { patch, instance })
    }

    /// What the control stage has handed to the evaluation stage.
    fn linked(&mut self, link: Link) -> Value {
        self.importer.b.input(patch_link_port(), link as u8)
    }
}
