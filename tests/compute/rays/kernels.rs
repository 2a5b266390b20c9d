//! Kernels that trace one [`Ray`](super::world::Ray) in each thread, and the intersection functions of the world.

use airlift_test_support::Air;
use std::fmt::Write;

/// The operands that start a search, up to the structure.
pub const RAY: &str = "<3 x float> %origin, <3 x float> %direction, float %min, float %max";
/// Those that end it, since Metal 3.1 and with instancing.
pub const PARAMETERS: &str = "i32 %winding, i32 %faces, i32 %geometries, i32 %opacity, i32 %forced, i32 3, \
                              i32 -1, i32 -1, i32 0, i1 false, i1 %any";
pub const NULL_TABLE: &str = "%null = call ptr addrspace(1) @air.get_null_intersection_function_table()";

/// A member of a result: its LLVM type, and the word of [`Found`](super::world::Found) where it goes.
pub type Member = (&'static str, usize);

pub const KIND: Member = ("i32", 0);
pub const DISTANCE: Member = ("float", 1);
pub const PRIMITIVE: Member = ("i32", 2);
pub const GEOMETRY: Member = ("i32", 3);
pub const DATA: Member = ("ptr addrspace(1)", 4);
pub const INSTANCE: Member = ("i32", 6);
pub const USER_INSTANCE: Member = ("i32", 7);
pub const BARYCENTRICS: Member = ("<2 x float>", 8);
pub const IS_FRONT: Member = ("i1", 10);
pub const FIRST_EXTRA: usize = 12;
/// The result with the tags `instancing` and `triangle_data`.
pub const RESULT: [Member; 9] =
    [KIND, DISTANCE, PRIMITIVE, GEOMETRY, DATA, INSTANCE, USER_INSTANCE, BARYCENTRICS, IS_FRONT];

pub fn at_buffer(kind: &str, index: u32) -> String {
    format!(r#"!"air.{kind}", !"air.location_index", i32 {index}, i32 1, !"air.read""#)
}

/// A kernel `main` with the values that [`RAY`] and [`PARAMETERS`] name, `%mask`, `%structure` and `%table`. `%found`
/// points to its output.
pub fn kernel() -> Air {
    let mut body = String::from(
        "%found = getelementptr [40 x i32], ptr addrspace(1) %output, i32 %id
         %ray = getelementptr [16 x i32], ptr addrspace(1) %rays, i32 %id\n",
    );
    let floats =
        [("origin", "<3 x float>", 0), ("min", "float", 3), ("direction", "<3 x float>", 4), ("max", "float", 7)];
    let words = ["mask", "winding", "faces", "geometries", "opacity", "forced", "any.word"].into_iter().zip(8..);
    for (name, ty, word) in floats.into_iter().chain(words.map(|(name, word)| (name, "i32", word))) {
        writeln!(body, "%{name}.at = getelementptr i32, ptr addrspace(1) %ray, i32 {word}").unwrap();
        writeln!(body, "%{name} = load {ty}, ptr addrspace(1) %{name}.at, align 4").unwrap();
    }
    Air::kernel("main")
        .buffer(0, "output")
        .buffer(1, "rays")
        .argument("ptr addrspace(1)", "structure", "structure", &at_buffer("instance_acceleration_structure", 2))
        .argument("ptr addrspace(1)", "table", "table", &at_buffer("intersection_function_table", 3))
        .builtin("thread_position_in_grid", "uint", "id")
        .body(&body)
        .body("%any = icmp ne i32 %any.word, 0")
}

/// Stores the value `%name` as `member`.
pub fn store(name: &str, (ty, word): Member) -> String {
    let place = format!("%{name}.at = getelementptr i32, ptr addrspace(1) %found, i32 {word}");
    format!("{place}\nstore {ty} %{name}, ptr addrspace(1) %{name}.at, align 4\n")
}

/// Calls `air.intersect` with `tags` and `operands`, and stores each of the `members` of its result.
pub fn intersect(tags: &str, operands: &str, members: &[Member]) -> String {
    let types: Vec<&str> = members.iter().map(|member| member.0).collect();
    let result = format!("{{ {} }}", types.join(", "));
    let mut body = format!("%result = call {result} @air.intersect{tags}({operands})\n");
    for (index, &member) in members.iter().enumerate() {
        writeln!(body, "%member{index} = extractvalue {result} %result, {index}").unwrap();
        body += &store(&format!("member{index}"), member);
    }
    body
}

/// The usual call, with `table` and `payload` for those operands.
pub fn intersect_with(table: &str, payload: &str) -> String {
    let operands =
        format!("{RAY}, ptr addrspace(1) %structure, i32 %mask, ptr addrspace(1) {table}, {payload}, {PARAMETERS}");
    intersect(".instancing.triangle_data", &operands, &RESULT)
}

/// `air` with `body` and a return at its end, and with a declaration of each intrinsic that `body` calls.
pub fn finish(air: Air, body: &str) -> Vec<u8> {
    air.globals(&declarations(body)).body(body).body("ret void").assemble()
}

/// The intrinsics that `code` calls. Each call is on one line, and has no operand with a comma in it.
pub fn declarations(code: &str) -> String {
    let mut declarations = Vec::new();
    for line in code.lines().filter(|line| line.contains("@air.")) {
        let (_, call) = line.split_once("call ").unwrap();
        let (name, rest) = call.split_at(call.find("@air.").unwrap());
        let (callee, operands) = rest.strip_suffix(')').unwrap().split_once('(').unwrap();
        let types: Vec<&str> = operands.split(',').filter_map(|it| Some(it.rsplit_once(' ')?.0)).collect();
        declarations.push(format!("declare {name}{callee}({})", types.join(",")));
    }
    declarations.sort();
    declarations.dedup();
    declarations.join("\n")
}

/// An intersection function `main` for the primitives of `kind`.
pub fn intersection_function(kind: &str) -> Air {
    Air::new("intersection", "main")
        .function_metadata(&format!(r#"!"air.{kind}", !"air.instancing", !"air.triangle_data""#))
        .output("bool", "accept", r#"!"air.accept_intersection""#)
}

/// Rejects the half of a triangle that is nearer its second corner.
pub fn hole_function() -> Vec<u8> {
    intersection_function("triangle")
        .builtin("barycentric_coord", "float2", "coordinates")
        .body(
            "%u = extractelement <2 x float> %coordinates, i32 0
             %is_solid = fcmp olt float %u, 0.5
             ret i1 %is_solid",
        )
        .assemble()
}

/// `@sphere` gives where a ray enters the sphere that its last argument points to, or NaN.
pub const SPHERE: &str = "
    declare float @air.dot.v3f32(<3 x float>, <3 x float>)
    declare float @air.sqrt.f32(float)
    define internal float @sphere(<3 x float> %origin, <3 x float> %direction, ptr addrspace(1) %data) {
      %sphere = load <4 x float>, ptr addrspace(1) %data
      %centre = shufflevector <4 x float> %sphere, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
      %radius = extractelement <4 x float> %sphere, i32 3
      %inward = fsub <3 x float> %centre, %origin
      %a = call float @air.dot.v3f32(<3 x float> %direction, <3 x float> %direction)
      %b = call float @air.dot.v3f32(<3 x float> %inward, <3 x float> %direction)
      %far = call float @air.dot.v3f32(<3 x float> %inward, <3 x float> %inward)
      %area = fmul float %radius, %radius
      %c = fsub float %far, %area
      %bb = fmul float %b, %b
      %ac = fmul float %a, %c
      %discriminant = fsub float %bb, %ac
      %root = call float @air.sqrt.f32(float %discriminant)
      %scaled = fsub float %b, %root
      %distance = fdiv float %scaled, %a
      ret float %distance
    }";

/// Accepts the box's sphere without a look at the ray's range, which is left to the search.
pub fn sphere_function() -> Vec<u8> {
    intersection_function("bounding_box")
        .output("float", "distance", r#"!"air.distance""#)
        .builtin("origin", "float3", "origin")
        .builtin("direction", "float3", "direction")
        .argument("ptr addrspace(1)", "void", "data", r#"!"air.primitive_data""#)
        .globals(SPHERE)
        .body(
            "%distance = call float @sphere(<3 x float> %origin, <3 x float> %direction, ptr addrspace(1) %data)
             %result = insertvalue %out <{ i1 true, float 0.0 }>, float %distance, 1
             ret %out %result",
        )
        .assemble()
}
