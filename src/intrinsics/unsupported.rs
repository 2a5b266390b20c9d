//! Why a name is refused. The name of an intrinsic or of an argument's kind goes in, and the part of Metal that it
//! belongs to comes out, since that tells a user more than the name does.

use super::Call;
use crate::error::Cause;

/// A part of Metal that is not translated.
struct Part {
    description: &'static str,
    /// Any of these marks a name as belonging to it.
    words: &'static [&'static str],
}

const PARTS: &[Part] = &[
    Part {
        description: "tensor arguments, or a tensor function other than a product or a convolution",
        words: &["tensor", "tensors", "tensorops"],
    },
    Part { description: "intersection function buffers", words: &["intersection_function_buffer", "function_handle"] },
    Part { description: "tile functions or imageblocks", words: &["imageblock"] },
    Part {
        description: "indirect command buffers",
        words: &["command_buffer", "compute_command", "render_command", "pipeline_state"],
    },
    Part { description: "rasterization rate maps", words: &["physical_to_screen", "screen_to_physical"] },
    Part { description: "patches outside a post-tessellation function", words: &["patch", "patches"] },
    Part { description: "vertex amplification in a mesh or object function", words: &["amplification"] },
];

/// Why a call that no family knows is refused.
pub fn refusal(call: &Call) -> Cause {
    part_of_metal(call.name).unwrap_or_else(|| call.unknown())
}

/// The refusal of the part of Metal that an intrinsic or an argument of this `name` belongs to.
pub fn part_of_metal(name: &str) -> Option<Cause> {
    let part = PARTS.iter().find(|part| part.words.iter().any(|word| has_word(name, word)))?;
    Some(Cause::unsupported(part.description))
}

/// Whether `word` occurs in `name` with no letter on either side.
fn has_word(name: &str, word: &str) -> bool {
    name.match_indices(word).any(|(start, _)| {
        let before = &name[..start];
        let after = &name[start + word.len()..];
        !before.ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic)
    })
}

#[cfg(test)]
mod tests {
    use crate::intrinsics::{Call, Context, expand};
    use crate::ir::Builder;
    use crate::{Cause, Stage, Target};

    fn refusal_of(name: &str) -> Cause {
        let target = Target::default();
        let call = Call { name, args: Default::default(), results: &[] };
        expand(&mut Builder::default(), &call, &mut Context::new(Stage::Fragment, &target)).unwrap_err()
    }

    #[test]
    fn a_whole_word_names_its_part_of_metal() {
        let cases = [
            ("air.get_num_patch_control_points", "patches outside a post-tessellation function"),
            ("air.concurrent_dispatch_threads_compute_command", "indirect command buffers"),
            ("air.draw_patches_render_command", "indirect command buffers"),
            (
                "air.get_extent_global_tensor.i32",
                "tensor arguments, or a tensor function other than a product or a convolution",
            ),
            ("air.set_depth_bias_render_command", "indirect command buffers"),
            ("air.set_mesh_buffer_render_command.p1i8", "indirect command buffers"),
            ("air.map_screen_to_physical_coordinates.v2f32.p2i8.i32", "rasterization rate maps"),
            ("air.is_null_function_handle", "intersection function buffers"),
            ("air.load.implicit_imageblock.v4f16", "tile functions or imageblocks"),
        ];
        for (name, part) in cases {
            assert_eq!(refusal_of(name), Cause::unsupported(part), "{name}");
        }
    }

    #[test]
    fn a_piece_of_a_word_names_nothing() {
        let names = ["air.concurrent_dispatch_threads", "air.patchwork", "air.extensor", "air.interpolated"];
        for name in names {
            assert_eq!(refusal_of(name), Cause::UnknownIntrinsic(name.into()));
        }
    }
}
