//! Post-tessellation functions: the vertices that the factors give, the attributes of patches, and winding.

use crate::canvas::{N, assert_picture, target};
use crate::shaders::{cover, finish, fragment, returning, white};
use airlift::contract::*;
use airlift::layout::ImplicitBuffer;
use airlift::{Cause, Feature, Library, Options};
use airlift_test_support::vk::{self, CullModeFlags as Cull, ShaderStageFlags as Stages};
use airlift_test_support::{Air, Buffer, Draw, Function, Gpu};
use half::f16;

// Metal's numbers.
const POW2: u32 = 0;
const INTEGER: u32 = 1;
const FRACTIONAL_ODD: u32 = 2;
const FRACTIONAL_EVEN: u32 = 3;
const FACTORS_PER_PATCH: u32 = 1;
const FACTORS_PER_INSTANCE: u32 = 2;
const FACTORS_PER_PATCH_AND_INSTANCE: u32 = 3;
const PER_INSTANCE: u32 = 2;
const UCHAR4_NORMALIZED: u32 = 9;
const SHORT2: u32 = 16;
const FLOAT: u32 = 28;

/// A function over a `shape` of patch, whose `%u` and `%v` are its position there.
fn patch(shape: &str, control_points: u32) -> Air {
    let count = if shape == "quad" { 2 } else { 3 };
    Air::vertex("main")
        .function_metadata(&format!(
            r#"!{{!"air.patch", !"{shape}", !"air.patch_control_point", i32 {control_points}}}"#
        ))
        .builtin("position_in_patch", &format!("float{count}"), "uv")
        .position_out()
        .body(&format!("%u = extractelement <{count} x float> %uv, i32 0"))
        .body(&format!("%v = extractelement <{count} x float> %uv, i32 1"))
}

/// Defines `%p`, which has u from left to right and v from bottom to top.
const SPREAD: &str = "%p1 = insertelement <4 x float> <float 0.0, float 0.0, float 0.75, float 1.0>, float %u, i32 0
                      %p2 = insertelement <4 x float> %p1, float %v, i32 1
                      %p3 = fmul <4 x float> %p2, splat (float 2.0)
                      %p = fsub <4 x float> %p3, splat (float 1.0)\n";

fn halves<'g>(gpu: &'g Gpu, factors: &[f32]) -> Buffer<'g> {
    gpu.buffer(&factors.iter().map(|&factor| f16::from_f32(factor).to_bits()).collect::<Vec<_>>())
}

/// Appends its u, v, patch and instance to buffer 0, and counts in buffer 1.
fn recorder(shape: &str) -> Function<'static> {
    let air = patch(shape, 0).builtin("patch_id", "ushort", "patch").builtin("instance_id", "uint", "instance");
    let body = "%index = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %count, i32 1, i32 0, i32 2, i1 true)
                %patch_number = uitofp i16 %patch to float
                %instance_number = uitofp i32 %instance to float
                %r1 = insertelement <4 x float> undef, float %u, i32 0
                %r2 = insertelement <4 x float> %r1, float %v, i32 1
                %r3 = insertelement <4 x float> %r2, float %patch_number, i32 2
                %record = insertelement <4 x float> %r3, float %instance_number, i32 3
                %at = getelementptr <4 x float>, ptr addrspace(1) %records, i32 %index
                store <4 x float> %record, ptr addrspace(1) %at
                ret <4 x float> zeroinitializer";
    finish(air.buffer(0, "records").buffer(1, "count"), body)
}

/// The vertices that a [`recorder`] has run for.
struct Vertices(Vec<[f32; 4]>);

impl Vertices {
    fn of(gpu: &Gpu, recorder: Function, factors: &[f32], change: impl FnOnce(&mut Draw)) -> Self {
        let records = gpu.buffer(&vec![[0f32; 4]; 1 << 15]);
        let count = gpu.buffer(&[0u32]);
        let factors = halves(gpu, factors);
        let function = recorder.buffer(0, &records).buffer(1, &count);
        let target = target(gpu);
        let mut draw =
            Draw::patches(function.implicit(ImplicitBuffer::TessellationFactors, &factors), white(), &target);
        change(&mut draw);
        gpu.draw(&draw);
        let mut records: Vec<[f32; 4]> = records.read();
        records.truncate(count.read::<u32>()[0] as usize);
        Self(records)
    }

    fn in_patch(&self, patch: u32, instance: u32) -> Self {
        Self(self.0.iter().copied().filter(|it| it[2..] == [patch as f32, instance as f32]).collect())
    }

    /// The distinct values of `along` among the vertices that `is_wanted`, in 1024ths and in order.
    fn stops(&self, is_wanted: impl Fn(f32, f32) -> bool, along: usize) -> Vec<u32> {
        let wanted = self.0.iter().filter(|it| is_wanted(it[0], it[1]));
        let mut stops: Vec<u32> = wanted.map(|it| (it[along] * 1024.0).round() as u32).collect();
        stops.sort_unstable();
        stops.dedup();
        stops
    }

    /// The segments of the edge where u is 0, which is the first of triangles and of quads.
    fn segments(&self) -> usize {
        self.stops(|u, _| u == 0.0, 1).len().saturating_sub(1)
    }
}

/// The ends of so many equal `segments`, in 1024ths.
fn even(segments: u32) -> Vec<u32> {
    (0..=segments).map(|stop| (stop as f32 * 1024.0 / segments as f32).round() as u32).collect()
}

#[test]
fn each_factor_divides_its_own_edge() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let integer = |shape| recorder(shape).constant(PARTITION_MODE, INTEGER);
    let quad = Vertices::of(&gpu, integer("quad"), &[2.0, 3.0, 4.0, 5.0, 6.0, 7.0], |_| {});
    assert_eq!(quad.stops(|u, _| u == 0.0, 1), even(2));
    assert_eq!(quad.stops(|_, v| v == 0.0, 0), even(3));
    assert_eq!(quad.stops(|u, _| u == 1.0, 1), even(4));
    assert_eq!(quad.stops(|_, v| v == 1.0, 0), even(5));
    let is_inside = |u: f32, v: f32| u.fract() > 0.0 && v.fract() > 0.0;
    assert_eq!(quad.stops(is_inside, 0), even(6)[1..6]);
    assert_eq!(quad.stops(is_inside, 1), even(7)[1..7]);

    let triangle = Vertices::of(&gpu, integer("triangle"), &[3.0, 4.0, 5.0, 2.0], |_| {});
    assert_eq!(triangle.stops(|u, _| u == 0.0, 1), even(3));
    assert_eq!(triangle.stops(|_, v| v == 0.0, 0), even(4));
    assert_eq!(triangle.stops(|u, v| u + v > 0.999, 0), even(5));
    assert_eq!(triangle.stops(|u, v| u > 0.0 && v > 0.0 && u + v < 0.999, 0), [even(3)[1]]);
}

#[test]
fn partition_modes_round_and_clamp_and_bad_factors_cull() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let firsts = [0.25, 1.0, 2.5, 4.0, 4.5, 100.0, f32::INFINITY, 0.0, -1.0, f32::NAN];
    // An inside factor never culls.
    let factors: Vec<f32> = firsts.iter().flat_map(|&first| [first, 1.0, 1.0, f32::NAN]).collect();
    let cases = [
        (POW2, None, [1, 1, 4, 4, 8, 16, 16, 0, 0, 0]),
        (INTEGER, Some(7), [1, 1, 3, 4, 5, 7, 7, 0, 0, 0]),
        (FRACTIONAL_ODD, Some(10), [1, 1, 3, 5, 5, 9, 9, 0, 0, 0]),
        (FRACTIONAL_EVEN, Some(64), [2, 2, 4, 4, 6, 64, 64, 0, 0, 0]),
    ];
    for (mode, max, expected) in cases {
        let mut function = recorder("triangle").constant(FACTOR_STEP_FUNCTION, FACTORS_PER_PATCH);
        if let Some(max) = max {
            function = function.constant(PARTITION_MODE, mode).constant::<u32>(MAX_TESSELLATION_FACTOR, max);
        }
        let vertices = Vertices::of(&gpu, function, &factors, |draw| draw.vertices = 0..10);
        let segments: Vec<_> = (0..10).map(|patch| vertices.in_patch(patch, 0).segments()).collect();
        assert_eq!(segments, expected, "partition mode {mode}");
    }
}

#[test]
fn factors_step_by_patch_and_by_instance_and_are_scaled() {
    const INSTANCE_STRIDE: u32 = 24;
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    // Triangle n of the buffer has the factor n + 1, and an instance takes three of them.
    let factors: Vec<f32> = (1..=9).flat_map(|first| [first as f32, 1.0, 1.0, 1.0]).collect();
    let cases = [
        (0, 1.0, [1, 1, 1, 1]),
        (FACTORS_PER_PATCH, 1.5, [3, 5, 3, 5]),
        (FACTORS_PER_INSTANCE, 1.0, [4, 4, 7, 7]),
        (FACTORS_PER_PATCH_AND_INSTANCE, 0.5, [3, 3, 4, 5]),
        (FACTORS_PER_PATCH, 0.0, [0; 4]),
        (FACTORS_PER_PATCH, f32::NAN, [0; 4]),
    ];
    for (step, scale, expected) in cases {
        let state = gpu.buffer(&[f32::to_bits(scale), INSTANCE_STRIDE]);
        let function = recorder("triangle")
            .constant(PARTITION_MODE, INTEGER)
            .constant(FACTOR_STEP_FUNCTION, step)
            .constant(FACTOR_SCALE_ENABLED, 1u32)
            .implicit(ImplicitBuffer::FactorState, &state);
        let vertices = Vertices::of(&gpu, function, &factors, |draw| {
            draw.vertices = 1..3;
            draw.instances = 1..3;
        });
        let segments =
            [[1, 1], [2, 1], [1, 2], [2, 2]].map(|[patch, instance]| vertices.in_patch(patch, instance).segments());
        assert_eq!(segments, expected, "step function {step}, scale {scale}");
    }
}

#[test]
fn a_patch_may_be_drawn_as_several_vertices() {
    const PATCHES: u32 = 1500;
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let vertices = Vertices::of(&gpu, recorder("triangle"), &[1.0; 4], |draw| {
        draw.patch_vertices = Some(3);
        draw.vertices = 6..3 * PATCHES;
    });
    assert_eq!(vertices.stops(|_, _| true, 2), (2..PATCHES).map(|patch| patch * 1024).collect::<Vec<_>>());
}

/// A varying that is not linear shows where the vertices are, since it is interpolated between them.
#[test]
fn the_picture_is_linear_between_the_vertices() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let air = patch("quad", 0).varying_out("user(other)", "float", "other").varying_out("user(bent)", "float2", "bent");
    let body = format!("{SPREAD}%bent = fmul <2 x float> %uv, %uv\n");
    let function = finish(air, &(body + &returning(&["<4 x float> %p", "float 9.0", "<2 x float> %bent"])));
    let show =
        "%colour = shufflevector <2 x float> %bent, <2 x float> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
                ret <4 x float> %colour";
    let show = finish(fragment().varying_in("user(bent)", "float2", "bent"), show);
    let factors = halves(&gpu, &[2.0; 6]);
    let target = target(&gpu);
    gpu.draw(&Draw::patches(function.implicit(ImplicitBuffer::TessellationFactors, &factors), show, &target));

    let chord = |pixel: usize| {
        let t = (pixel as f32 + 0.5) / N as f32;
        if t < 0.5 { 0.5 * t } else { 1.5 * t - 0.5 }
    };
    assert_picture(&target, 1e-4, |x, y| [chord(x), chord(N - 1 - y), 0.0, 0.0]);
}

#[test]
fn the_winding_decides_which_faces_are_culled() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let factors = halves(&gpu, &[4.0; 6]);
    for shape in ["quad", "triangle"] {
        let function = finish(patch(shape, 0), &format!("{SPREAD}ret <4 x float> %p"));
        let function = function.implicit(ImplicitBuffer::TessellationFactors, &factors);
        for (winding, cull, is_drawn) in
            [(0u32, Cull::BACK, true), (0, Cull::FRONT, false), (1, Cull::BACK, false), (1, Cull::FRONT, true)]
        {
            let target = target(&gpu);
            gpu.draw(&Draw {
                cull,
                ..Draw::patches(function.clone().constant(TESSELLATION_WINDING, winding), white(), &target)
            });
            let bottom_left = target.read::<[f32; 4]>()[N * (N - 1)];
            assert_eq!(bottom_left, [f32::from(is_drawn); 4], "{shape}, winding {winding}, culling {cull:?}");
        }
    }
}

/// Fills the rectangle between its two control points, in pixels, with its patch's colour. The first point's `shift`
/// moves it down, and the instance is the colour's alpha. It asks for the second point by an index past the patch.
fn rectangle() -> Function<'static> {
    let member = |location, metal_type, name| {
        format!(
            r#"!{{!"air.location_index", i32 {location}, i32 1, !"air.arg_type_name", !"{metal_type}", !"air.arg_name", !"{name}"}}"#
        )
    };
    let points = format!(
        r#"!"air.patch_control_point_input", !{{!"air.patch_control_point_function", ptr @Point.MTL_CONTROL_POINT_FN}}, {}, {}"#,
        member(0, "float2", "corner"),
        member(3, "float", "shift")
    );
    let air = patch("quad", 2)
        .argument("ptr", "patch_control_point<Point>", "points", &points)
        .input("half4", "tint", r#"!"air.patch_input", !"air.location_index", i32 5, i32 1"#)
        .builtin("instance_id", "uint", "instance")
        .builtin("base_instance", "uint", "base")
        .varying_out("user(colour)", "float4", "colour");
    let air = air
        .globals(
            r#"declare { <2 x float>, float } @Point.MTL_CONTROL_POINT_FN(i32, ptr) section "air.externally_defined""#,
        )
        .body("%first = call { <2 x float>, float } @Point.MTL_CONTROL_POINT_FN(i32 0, ptr %points)")
        .body("%last = call { <2 x float>, float } @Point.MTL_CONTROL_POINT_FN(i32 7, ptr %points)");
    let body = "%from = extractvalue { <2 x float>, float } %first, 0
                %shift = extractvalue { <2 x float>, float } %first, 1
                %to = extractvalue { <2 x float>, float } %last, 0
                %size = fsub <2 x float> %to, %from
                %part = fmul <2 x float> %size, %uv
                %placed = fadd <2 x float> %from, %part
                %down = insertelement <2 x float> zeroinitializer, float %shift, i32 1
                %pixel = fadd <2 x float> %placed, %down
                %scaled = fmul <2 x float> %pixel, <float 0.25, float -0.25>
                %xy = fadd <2 x float> %scaled, <float -1.0, float 1.0>
                %p = shufflevector <2 x float> %xy, <2 x float> <float 0.5, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
                %wide = fpext <4 x half> %tint to <4 x float>
                %in_draw = sub i32 %instance, %base
                %alpha = uitofp i32 %in_draw to float
                %colour = insertelement <4 x float> %wide, float %alpha, i32 3\n";
    finish(air, &(body.to_owned() + &returning(&["<4 x float> %p", "<4 x float> %colour"])))
}

fn coloured() -> Function<'static> {
    finish(fragment().varying_in("user(colour)", "float4", "colour"), "ret <4 x float> %colour")
}

#[test]
fn attributes_that_are_not_described_lie_as_they_are_declared() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let factors = halves(&gpu, &[3.0; 6]);
    let points = gpu.buffer(&[[0f32, 0.0, 0.0, 9.0], [2.0, 3.0, 9.0, 9.0], [4.0, 0.0, 5.0, 9.0], [8.0, 1.0, 9.0, 9.0]]);
    let tints = halves(&gpu, &[1.0, 2.0, 3.0, 9.0, 4.0, 5.0, 6.0, 9.0]);
    let function = rectangle()
        .implicit(ImplicitBuffer::TessellationFactors, &factors)
        .implicit(ImplicitBuffer::StageIn, &points)
        .implicit(ImplicitBuffer::PatchData, &tints);
    let target = target(&gpu);
    gpu.draw(&Draw { vertices: 0..2, ..Draw::patches(function, coloured(), &target) });
    assert_picture(&target, 1e-4, |x, y| match (x, y) {
        (0..2, 0..3) => [1.0, 2.0, 3.0, 0.0],
        (4.., 5) => [4.0, 5.0, 6.0, 0.0],
        _ => [0.0; 4],
    });
}

#[test]
fn a_vertex_descriptor_and_index_buffers_choose_the_attributes() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    // The draw's second patch has no factors, and is patch 1.
    let factors = halves(&gpu, &[[9.0; 6], [1.0; 6], [0.0; 6], [5.0; 6]].concat());
    let patch_indices = gpu.buffer(&[1u32, 2, 1, 0]);
    let point_indices = gpu.buffer(&[3u16, 1, 0, 1, 0, 2]);
    let corners = gpu.buffer(&[[9i16, 9, -1, 0], [9, 9, 8, 1], [9, 9, 3, 1], [9, 9, 5, 0]]);
    let tints = gpu.buffer(&[[255u8, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0]]);
    let shifts = gpu.buffer(&[0f32, 2.0, 6.0]);
    let function = rectangle()
        .constant(FACTOR_STEP_FUNCTION, FACTORS_PER_PATCH)
        .constant(PATCH_INDICES, 1u32)
        .constant(CONTROL_POINT_INDEX_TYPE, 1u32)
        .attribute(0, SHORT2, 4, 7)
        .constant(LAYOUT_STRIDE + 7, 8u32)
        .attribute(3, FLOAT, 0, 2)
        .constant(LAYOUT_STRIDE + 2, 4u32)
        .constant(LAYOUT_STEP_FUNCTION + 2, PER_INSTANCE)
        .constant(LAYOUT_STEP_RATE + 2, 2u32)
        .attribute(5, UCHAR4_NORMALIZED, 0, 1)
        .constant(LAYOUT_STRIDE + 1, 4u32)
        .implicit(ImplicitBuffer::TessellationFactors, &factors)
        .implicit(ImplicitBuffer::PatchIndices, &patch_indices)
        .implicit(ImplicitBuffer::ControlPointIndices, &point_indices)
        .buffer(7, &corners)
        .by_address(1, tints.address())
        .buffer(2, &shifts);
    let target = target(&gpu);
    gpu.draw(&Draw { vertices: 1..4, instances: 1..4, ..Draw::patches(function, coloured(), &target) });
    // The first two instances share a row, and the second is drawn last.
    assert_picture(&target, 1e-4, |x, y| match (x, y) {
        (0..3, 2 | 6) => [0.0, 0.0, 1.0, if y == 2 { 1.0 } else { 2.0 }],
        (5.., 2 | 6) => [1.0, 0.0, 0.0, if y == 2 { 1.0 } else { 2.0 }],
        _ => [0.0; 4],
    });
}

#[test]
fn a_pipeline_that_cannot_tessellate_says_why() {
    let gpu = Gpu::new();
    if gpu.skips_without_tessellation() {
        return;
    }
    let factors = halves(&gpu, &[1.0; 6]);
    let unbound = finish(patch("quad", 0), "ret <4 x float> zeroinitializer");
    let function = unbound.clone().implicit(ImplicitBuffer::TessellationFactors, &factors);
    let target = target(&gpu);
    let patches = |function| Draw::patches(function, white(), &target);
    let mut with_vertex = patches(function.clone());
    with_vertex.functions.push((Stages::VERTEX, cover()));
    let cases = [
        (Draw::new(function.clone(), white(), &target), "give it as the TESSELLATION_EVALUATION stage"),
        (patches(cover()), "no [[patch]] attribute"),
        (with_vertex, "the layer supplies the vertex and the control stage"),
        (Draw { topology: vk::PrimitiveTopology::TRIANGLE_LIST, ..patches(function.clone()) }, "PATCH_LIST"),
        (patches(unbound), "the buffer of tessellation factors at set 0, binding 206"),
        (patches(function.clone().constant(MAX_TESSELLATION_FACTOR, 12u32)), "a power of two"),
        (patches(function.constant(PARTITION_MODE, 4u32)), "MTLTessellationPartitionMode"),
        (patches(rectangle().attribute(0, 43, 0, 0)), "0x10800 is 43"),
        (patches(rectangle().attribute(0, FLOAT, 0, 1)), "0x10861 is missing"),
    ];
    for (draw, expected) in cases {
        let message = gpu.try_draw(&draw).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_device_without_tessellation_is_named() {
    let mut options = Options::default();
    options.target.features.remove(Feature::Tessellation);
    let error = Library::open(rectangle().code).unwrap().function("main").unwrap().translate(&options).unwrap_err();
    assert_eq!(error.cause, Cause::MissingFeature(Feature::Tessellation));
}
