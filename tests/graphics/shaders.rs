//! Short ways to write the tests' own functions, all of which are called `main`.

use airlift_test_support::{Air, Function};
use std::collections::BTreeSet;

pub const TEXTURE: &str = "ptr addrspace(1) %texture";
pub const SAMPLER: &str = "ptr addrspace(2) %sampler";
pub const NO_OFFSET: &str = "i1 true, <2 x i32> zeroinitializer";
pub const OWN_LEVEL: &str = "i1 false, float 0.0, float 0.0, i32 0";
/// The corner below and right of the pixel's own texel.
pub const CORNER: &str = "%corner = fadd <2 x float> %uv, splat (float 0.0625)";

/// The declaration of what `line` calls.
fn declaration(line: &str) -> Option<String> {
    let (result, rest) = line.split_once("call ")?.1.split_once(" @")?;
    let (name, arguments) = rest.strip_suffix(')')?.split_once('(')?;
    let (mut types, mut depth) = (Vec::new(), 0);
    let is_separator = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    for argument in arguments.split(is_separator).map(str::trim).filter(|argument| !argument.is_empty()) {
        let ends = if argument.starts_with('<') {
            '>'
        } else if argument.starts_with("ptr addr") {
            ')'
        } else {
            ' '
        };
        types.push(argument[..=argument.find(ends)?].trim());
    }
    Some(format!("declare {result} @{name}({})", types.join(", ")))
}

/// Ends `air` with `body`, and declares what that calls.
pub fn finish(air: Air, body: &str) -> Function<'static> {
    let declarations: BTreeSet<_> = body.lines().filter_map(declaration).collect();
    let air = declarations.iter().fold(air, |air, text| air.globals(text));
    Function::new(air.body(body).assemble().leak(), "main")
}

/// Returns several outputs, each a type and a value.
pub fn returning(outputs: &[&str]) -> String {
    let insert = |(at, output)| format!("%out{} = insertvalue %out %out{at}, {output}, {at}\n", at + 1);
    let inserts: String = outputs.iter().enumerate().map(insert).collect();
    format!("{}ret %out %out{}", inserts.replace("%out0", "undef"), outputs.len())
}

/// Defines `%colour` from four floats.
pub fn colour([r, g, b, a]: [&str; 4]) -> String {
    format!(
        "%colour1 = insertelement <4 x float> undef, float {r}, i32 0
         %colour2 = insertelement <4 x float> %colour1, float {g}, i32 1
         %colour3 = insertelement <4 x float> %colour2, float {b}, i32 2
         %colour = insertelement <4 x float> %colour3, float {a}, i32 3"
    )
}

pub fn returning_colour(components: [&str; 4]) -> String {
    colour(components) + "\nret <4 x float> %colour"
}

/// A vertex function whose `%p` makes a clockwise triangle over the whole target, starting at the top left.
pub fn covering() -> Air {
    Air::vertex("main").builtin("vertex_id", "uint", "id").position_out().body(
        "%corner = urem i32 %id, 3
         %px = extractelement <3 x float> <float -1.0, float 3.0, float -1.0>, i32 %corner
         %py = extractelement <3 x float> <float 1.0, float 1.0, float -3.0>, i32 %corner
         %p1 = insertelement <4 x float> <float 0.0, float 0.0, float 0.5, float 1.0>, float %px, i32 0
         %p = insertelement <4 x float> %p1, float %py, i32 1",
    )
}

pub fn cover() -> Function<'static> {
    finish(covering(), "ret <4 x float> %p")
}

/// A vertex function whose `%p` is its element of buffer 0.
pub fn placing() -> Air {
    Air::vertex("main").builtin("vertex_id", "uint", "id").buffer(0, "positions").position_out().body(
        "%at = getelementptr <4 x float>, ptr addrspace(1) %positions, i32 %id
         %p = load <4 x float>, ptr addrspace(1) %at",
    )
}

/// A fragment function with one colour. Its pixel is `%ij` or `%i` and `%j`, whose centre is `%xy` or `%x` and `%y`,
/// and that as a part of the target is `%uv`.
pub fn fragment() -> Air {
    let position = r#"!"air.position", !"air.center", !"air.no_perspective""#;
    Air::fragment("main").input("float4", "position", position).color_out(0, "float4").body(
        "%xy = shufflevector <4 x float> %position, <4 x float> undef, <2 x i32> <i32 0, i32 1>
         %x = extractelement <2 x float> %xy, i32 0
         %y = extractelement <2 x float> %xy, i32 1
         %ij = fptoui <2 x float> %xy to <2 x i32>
         %i = extractelement <2 x i32> %ij, i32 0
         %j = extractelement <2 x i32> %ij, i32 1
         %uv = fmul <2 x float> %xy, <float 0.125, float 0.125>",
    )
}

/// The word of a `constexpr sampler` that is nearest and clamped to the edge, but for the `changes` to it.
pub fn sampler_word(changes: u64) -> i64 {
    (0x807B_FF00_0008_0049 ^ changes).cast_signed()
}

/// `%sampler` is a `constexpr sampler` with the [`sampler_word`] of `changes`.
pub fn with_constexpr(metal_type: &str, changes: u64) -> Air {
    let word = sampler_word(changes);
    fragment()
        .texture(0, metal_type, "texture")
        .globals(&format!("@__air_sampler_state = internal addrspace(2) constant i64 {word}"))
        .globals(r#"!air.sampler_states = !{!1000}"#)
        .globals(r#"!1000 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}"#)
        .body("%sampler = bitcast ptr addrspace(2) @__air_sampler_state to ptr addrspace(2)")
}

pub fn white() -> Function<'static> {
    finish(fragment(), &returning_colour(["1.0"; 4]))
}

/// Returns the four floats of `air.CALL`.
pub fn returning_texel(call: &str) -> String {
    format!(
        "%result = call {{ <4 x float>, i8 }} @air.{call}
         %texel = extractvalue {{ <4 x float>, i8 }} %result, 0
         ret <4 x float> %texel"
    )
}

/// Samples a 2D `%texture` at `at`, with the level left to the derivatives.
pub fn plain_sample(at: &str) -> String {
    returning_texel(&format!(
        "sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float> {at}, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)"
    ))
}
