//! What an intersection function is given, and what it may do; and rays from the other stages.

use super::kernels::*;
use super::vector::assert_near;
use super::world::{self, Found, Ray};
use airlift::contract::GEOMETRY_TABLE_BINDING;
use airlift::layout::ResourceArray;
use airlift_test_support::rays::{AccelerationStructure, Geometry, GeometryRecord, Instance, Primitives, translation};
use airlift_test_support::{Air, Draw, Function, Gpu, ImageShape, vk};

const LAYERS: u32 = 5;

/// Triangles at z from 1 to [`LAYERS`], which cover what is left of x = 0.5 near the axis.
fn layers(gpu: &Gpu) -> AccelerationStructure<'_> {
    let at = |z| [[0.5, -9.0, z], [0.5, 9.0, z], [-9.0, 0.0, z]];
    let triangles = (1..=LAYERS).map(|z| at(z as f32)).collect();
    gpu.bottom_level(&[Geometry { primitives: Primitives::Triangles(triangles), is_opaque: false }])
}

/// Traces one ray up the z axis through `mesh`, which is moved up by 1, with the linked function in entry 5 of the
/// table.
fn trace_once(gpu: &Gpu, mesh: &AccelerationStructure, kernel: Function, buffers: &[u64]) -> Found {
    let instance = Instance { transform: translation([0.0, 0.0, 1.0]), user_id: 77, ..Instance::of(mesh) };
    // The ray passes through the first instance, so that the id of a hit is not zero.
    let structure = gpu.top_level(&[Instance { mask: 1, ..instance }, instance]);
    let geometries =
        gpu.geometry_table(&[GeometryRecord { geometry_offset: 2, instance_offset: 3, ..Default::default() }]);
    let table = gpu.function_table(&[0, 0, 0, 0, 0, 1], buffers);
    let kernel = kernel.structure(2, &structure).buffer(3, &table);
    let ray = Ray { mask: 2, min_distance: 0.25, max_distance: 40.0, ..Ray::new([0.0; 3], [0.0, 0.0, 1.0]) };
    world::trace(gpu, kernel.buffer(GEOMETRY_TABLE_BINDING, &geometries), &[ray], 1)[0]
}

fn linked<'a>(kernel: &'a [u8], function: &'a [u8]) -> Function<'a> {
    Function::new(kernel, "main").link(Function::new(function, "main"))
}

const PAYLOAD: &str = "%payload = alloca [28 x i32], align 16\nstore [28 x i32] zeroinitializer, ptr %payload";

/// Stores the payload at `pointer` as the extra words.
fn report_payload(pointer: &str) -> String {
    format!("%words = load [28 x i32], {pointer}\n{}", store("words", ("[28 x i32]", FIRST_EXTRA)))
}

fn payload_kernel() -> Vec<u8> {
    let call = intersect_with("%table", "ptr %payload, i64 112");
    finish(kernel(), &format!("{PAYLOAD}\n{call}\n{}", report_payload("ptr %payload")))
}

fn with_payload(air: Air) -> Air {
    air.argument("ptr addrspace(5)", "Payload", "payload", r#"!"air.payload""#)
}

/// Counts its calls in the payload and accepts nothing. It ends the search at the call that constant 0 gives.
fn counting_function() -> Vec<u8> {
    with_payload(intersection_function("triangle"))
        .output("bool", "continues", r#"!"air.continue_search""#)
        .body(
            "%old = load i32, ptr addrspace(5) %payload
             %count = add i32 %old, 1
             store i32 %count, ptr addrspace(5) %payload
             %continues = icmp ne i32 %count, %limit
             %result = insertvalue %out zeroinitializer, i1 %continues, 1
             ret %out %result",
        )
        .function_constant(0, "uint", "limit")
        .assemble()
}

#[test]
fn a_function_keeps_count_in_the_payload_and_can_end_the_search() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let mesh = layers(&gpu);
    let kernel = payload_kernel();
    let function = counting_function();
    for (limit, calls) in [(100u32, LAYERS), (2, 2)] {
        let found = trace_once(
            &gpu,
            &mesh,
            Function::new(&kernel, "main").link(Function::new(&function, "main").constant(0, limit)),
            &[],
        );
        assert_eq!([found.kind, found.extra[0]], [0, calls]);
    }
}

#[test]
fn a_callback_gets_a_copy_of_the_payload() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let pair = "{ ptr addrspace(9), ptr addrspace(5) }";
    let operands =
        format!("{RAY}, ptr addrspace(1) %structure, i32 %mask, ptr addrspace(1) %table, ptr %payload, i64 112");
    let body = format!(
        "{PAYLOAD}
         store i32 1000, ptr %payload
         %pair = call {pair} @air.intersect_direct_access.instancing({operands}, {PARAMETERS})
         %copy = extractvalue {pair} %pair, 1
         {}
         call void @air.release_intersect_payload.instancing(ptr addrspace(5) %copy, i64 112)
         %original = load i32, ptr %payload
         {}",
        report_payload("ptr addrspace(5) %copy"),
        store("original", PRIMITIVE),
    );
    let function = counting_function();
    let found = trace_once(&gpu, &layers(&gpu), linked(&finish(kernel(), &body), &function), &[]);
    assert_eq!([found.primitive, found.extra[0]], [1000, 1000 + LAYERS]);
}

#[test]
fn a_function_gets_each_of_its_inputs() {
    let inputs: [(&str, &str, &str, &[f32]); 12] = [
        ("origin", "float3", "<3 x float>", &[0.0, 0.0, -1.0]),
        ("direction", "float3", "<3 x float>", &[0.0, 0.0, 1.0]),
        ("world_space_origin", "float3", "<3 x float>", &[0.0; 3]),
        ("world_space_direction", "float3", "<3 x float>", &[0.0, 0.0, 1.0]),
        ("min_distance", "float", "float", &[0.25]),
        ("max_distance", "float", "float", &[40.0]),
        ("instance_id", "uint", "i32", &[1.0]),
        ("user_instance_id", "ushort", "i16", &[77.0]),
        ("primitive_id", "uint", "i32", &[1.0]),
        ("geometry_intersection_function_table_offset", "uint", "i32", &[2.0]),
        ("instance_intersection_function_table_offset", "uint", "i32", &[3.0]),
        ("opaque_primitive", "bool", "i1", &[1.0]),
    ];
    let mut function = with_payload(intersection_function("bounding_box")).output("float", "t", r#"!"air.distance""#);
    let mut expected = Vec::new();
    for (name, metal_type, ty, values) in inputs {
        let float =
            if ty.starts_with('i') { format!("uitofp {ty} %{name} to float") } else { format!("freeze {ty} %{name}") };
        let stored = if ty.starts_with('i') { "float" } else { ty };
        function = function.builtin(name, metal_type, name).body(&format!(
            "%{name}.float = {float}
             %{name}.at = getelementptr float, ptr addrspace(5) %payload, i32 {}
             store {stored} %{name}.float, ptr addrspace(5) %{name}.at, align 4",
            expected.len()
        ));
        expected.extend_from_slice(values);
    }
    let function = function
        .buffer(7, "distances")
        .body("%t = load float, ptr addrspace(1) %distances")
        .body("%result = insertvalue %out <{ i1 true, float 0.0 }>, float %t, 1\nret %out %result")
        .assemble();

    let Some(gpu) = Gpu::for_rays() else { return };
    let boxes = vec![[[8.0; 3], [9.0; 3]], [[-1.0, -1.0, 2.0], [1.0, 1.0, 4.0]]];
    let mesh = gpu.bottom_level(&[Geometry { primitives: Primitives::Boxes(boxes), is_opaque: true }]);
    let distances = gpu.buffer(&[3.5f32]);
    let buffers = [0, 0, 0, 0, 0, 0, 0, distances.address()];
    let found = trace_once(&gpu, &mesh, linked(&payload_kernel(), &function), &buffers);
    assert_eq!(found.extra.map(f32::from_bits)[..expected.len()], expected);
    assert_eq!((found.kind, found.distance), (world::BOX, 3.5));
}

/// Only the function's own metadata says which array has the texture.
#[test]
fn a_function_finds_a_texture_in_an_argument_buffer() {
    let ty = "texture2d<float, write>";
    let slot = format!(r#"!{{i32 0, !"air.texture", !"air.arg_type_name", !"{ty}"}}"#);
    let member = format!(r#"i32 0, i32 8, i32 0, !"{ty}", !"canvas", !"air.indirect_argument", {slot}"#);
    let layout = format!(r#"!"air.struct_type_info", !{{{member}}}, !"air.arg_type_size", i32 8"#);
    let body = "%texture = load ptr addrspace(1), ptr addrspace(2) %arguments
                %width = call i32 @air.get_width_texture_2d(ptr addrspace(1) %texture, i32 0)
                store i32 %width, ptr addrspace(5) %payload
                ret i1 true";
    let function = with_payload(intersection_function("triangle"))
        .argument(
            "ptr addrspace(2)",
            "Arguments",
            "arguments",
            &format!("{}, {layout}", at_buffer("indirect_buffer", 0)),
        )
        .globals(&declarations(body))
        .body(body)
        .assemble();

    let Some(gpu) = Gpu::for_rays() else { return };
    let images = [3, 7].map(|width| gpu.image(ImageShape::new(vk::Format::R32_SFLOAT, width, 1)));
    let views = images.each_ref().map(|image| &image.view);
    let arguments = gpu.buffer(&[1u64]);
    let code = payload_kernel();
    let kernel = linked(&code, &function).texture_array(
        ResourceArray::WritableTextures,
        vk::DescriptorType::STORAGE_IMAGE,
        &views,
    );
    assert_eq!(trace_once(&gpu, &layers(&gpu), kernel, &[arguments.address()]).extra[0], 7);
}

/// Sets `%distance` to that of the first hit along z from `%start`, or to 50.
fn distance_from_start(air: Air) -> Air {
    let result = "{ i32, float, i32, i32, ptr addrspace(1) }";
    let ray = "<3 x float> %start, <3 x float> %ahead, float 0.0, float 50.0";
    let modes = "i32 0, i32 0, i32 0, i32 0, i32 0, i32 3, i32 -1, i32 -1, i32 0, i1 false";
    let body = format!(
        "{NULL_TABLE}
         %ahead = insertelement <3 x float> zeroinitializer, float 1.0, i32 2
         %hit = call {result} @air.intersect({ray}, ptr addrspace(1) %structure, ptr addrspace(1) %null, ptr null, i64 0, {modes})
         %distance = extractvalue {result} %hit, 1"
    );
    air.argument("ptr addrspace(1)", "structure", "structure", &at_buffer("primitive_acceleration_structure", 0))
        .globals(&declarations(&body))
        .body(&body)
}

#[test]
fn vertex_and_fragment_functions_trace_rays() {
    let vertex =
        Air::vertex("main").attribute(0, "float4", "corner").position_out().varying_out("user(d)", "float", "d");
    let vertex =
        distance_from_start(vertex.body("%start = insertelement <3 x float> zeroinitializer, float 2.75, i32 2"))
            .body("%half = insertvalue %out poison, <4 x float> %corner, 0")
            .body("%whole = insertvalue %out %half, float %distance, 1\nret %out %whole")
            .assemble();
    // The rays start at x = -1, 0, 1 and 2, so the first two are under the triangles.
    let fragment = Air::fragment("main").builtin("position", "float4", "position").varying_in("user(d)", "float", "d");
    let fragment = fragment.color_out(0, "float2").body(
        "%column = extractelement <4 x float> %position, i32 0
         %x = fsub float %column, 1.5
         %start = insertelement <3 x float> zeroinitializer, float %x, i32 0",
    );
    let fragment = distance_from_start(fragment)
        .body("%half = insertelement <2 x float> poison, float %d, i32 0")
        .body("%whole = insertelement <2 x float> %half, float %distance, i32 1\nret <2 x float> %whole")
        .assemble();

    let Some(gpu) = Gpu::for_rays() else { return };
    let mesh = layers(&gpu);
    let structure = gpu.top_level(&[Instance::of(&mesh)]);
    let corners = gpu.buffer(&[[-1.0f32, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]]);
    let target = gpu.image(ImageShape::new(vk::Format::R32G32_SFLOAT, 4, 1));
    let bound = |code| Function::new(code, "main").structure(0, &structure);
    let draw = Draw::new(bound(&vertex), bound(&fragment), &target);
    gpu.draw(&draw.vertex_buffer(&corners, 16, &[(0, vk::Format::R32G32B32A32_SFLOAT, 0)]));
    for ([from_vertex, from_fragment], expected) in target.read::<[f32; 2]>().into_iter().zip([1.0, 1.0, 50.0, 50.0]) {
        assert_near(from_vertex, 0.25, "the vertex function");
        assert_near(from_fragment, expected, "the fragment function");
    }
}
