//! Object and mesh functions.

use crate::canvas::{N, assert_picture, shape, target};
use crate::shaders::{finish, fragment, returning_colour, white};
use airlift::contract::PAYLOAD_LENGTH;
use airlift::{Cause, Library, Options};
use airlift_test_support::{Air, Draw, Function, Gpu, ImageShape, vk};

/// The payload is a pointer to floats.
fn with_payload(air: Air) -> Air {
    let metadata = r#"!"air.payload", !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4"#;
    air.argument("ptr addrspace(6)", "float", "payload", metadata).builtin("thread_index_in_threadgroup", "uint", "id")
}

/// Each of four threads puts ten times its number in the payload. Three meshes follow.
fn object() -> Function<'static> {
    let air = with_payload(Air::new("object", "main"));
    let air = air.argument("ptr addrspace(3)", "mesh_grid_properties", "grid", r#"!"air.mesh_grid_properties""#);
    let body = "%number = uitofp i32 %id to float
                %value = fmul float %number, 10.0
                %at = getelementptr float, ptr addrspace(6) %payload, i32 %id
                store float %value, ptr addrspace(6) %at
                %is_first = icmp eq i32 %id, 0
                br i1 %is_first, label %launch, label %end
                launch:
                call void @air.set_threadgroups_per_grid_mesh_properties(ptr addrspace(3) %grid, <3 x i32> <i32 3, i32 1, i32 1>)
                br label %end
                end:
                ret void";
    finish(air, body).threadgroup_size([4, 1, 1]).constant(PAYLOAD_LENGTH, 16u32)
}

/// Mesh n is a rectangle over the top half of columns 2n and 2n + 1, with a thread for each corner.
fn mesh() -> Function<'static> {
    let named = |ty, name| format!(r#"!"air.arg_type_name", !"{ty}", !"air.arg_name", !"{name}""#);
    let (position, height, value) = (named("float4", "position"), named("float", "height"), named("float", "value"));
    let vertex =
        format!(r#"!{{!"air.position", {position}}}, !{{!"air.mesh_vertex_data", i32 0, !"user(height)", {height}}}"#);
    let primitive = format!(r#"!{{!"air.mesh_primitive_data", i32 0, !"user(value)", {value}}}"#);
    let metadata = format!(
        r#"!"air.mesh", !{{!"air.mesh_type_info", !{{{vertex}}}, !{{{primitive}}}, i32 4, i32 2, !"air.triangle"}}"#
    );
    let air = with_payload(Air::new("mesh", "main")).argument("ptr addrspace(7)", "mesh", "mesh", &metadata);
    let body = "%right = and i32 %id, 1
                %edge = add i32 %group, %right
                %edges = uitofp i32 %edge to float
                %wide = fmul float %edges, 0.5
                %x = fsub float %wide, 1.0
                %up = lshr i32 %id, 1
                %y = uitofp i32 %up to float
                %p1 = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %x, i32 0
                %p = insertelement <4 x float> %p1, float %y, i32 1
                call void @air.set_position_mesh(ptr addrspace(7) %mesh, i32 %id, <4 x float> %p)
                call void @air.set_vertex_data_mesh.f32(ptr addrspace(7) %mesh, i32 0, i32 %id, float %y)
                %has_triangle = icmp ult i32 %id, 2
                br i1 %has_triangle, label %triangle, label %end
                triangle:
                %next = add i32 %group, 1
                %at = getelementptr float, ptr addrspace(6) %payload, i32 %next
                %value = load float, ptr addrspace(6) %at
                call void @air.set_primitive_data_mesh.f32(ptr addrspace(7) %mesh, i32 0, i32 %id, float %value)
                %slot0 = mul i32 %id, 3
                %slot1 = add i32 %slot0, 1
                %slot2 = add i32 %slot0, 2
                %corner0 = trunc i32 %id to i8
                %corner1 = add i8 %corner0, 1
                %corner2 = add i8 %corner0, 2
                call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %slot0, i8 %corner0)
                call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %slot1, i8 %corner1)
                call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %slot2, i8 %corner2)
                call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 2)
                br label %end
                end:
                ret void";
    finish(air.builtin("threadgroup_position_in_grid", "uint", "group"), body)
        .threadgroup_size([4, 1, 1])
        .constant(PAYLOAD_LENGTH, 16u32)
}

#[test]
fn a_payload_is_not_indexed_past_its_known_length() {
    for index in ["5", "%id"] {
        let body = format!(
            "%at = getelementptr float, ptr addrspace(6) %payload, i32 {index}
             store float 1.0, ptr addrspace(6) %at
             ret void"
        );
        let library = Library::open(finish(with_payload(Air::new("object", "main")), &body).code).unwrap();
        let function = library.function("main").unwrap();
        let mut options = Options::default();
        let cause = function.translate(&options).unwrap_err().cause;
        assert!(matches!(cause, Cause::BadConstant { id: PAYLOAD_LENGTH, .. }), "{cause}");
        options.constants.set_u32(PAYLOAD_LENGTH, 24);
        function.translate(&options).unwrap();
    }
}

#[test]
fn an_object_function_launches_meshes_that_pass_its_payload_on() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let inputs = fragment().varying_in("user(height)", "float", "height");
    let inputs = inputs.input("float", "value", r#"!"air.fragment_input", !"user(value)", !"air.flat""#);
    let (fragment, target) = (finish(inputs, &returning_colour(["%value", "%height", "0.0", "1.0"])), target(&gpu));
    gpu.draw(&Draw::mesh(Some(object()), mesh(), fragment, &target));
    assert_picture(&target, 1e-5, |x, y| match (x, y) {
        (0..6, 0..4) => [(10 * (x / 2 + 1)) as f32, 1.0 - (y as f32 + 0.5) / 4.0, 0.0, 1.0],
        _ => [0.0; 4],
    });
}

#[test]
fn points_of_a_mesh_are_one_pixel_and_stop_at_the_count() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let fields = r#"!{!{!"air.position"}}, !{}"#;
    let metadata = format!(r#"!"air.mesh", !{{!"air.mesh_type_info", {fields}, i32 8, i32 8, !"air.point"}}"#);
    let air = Air::new("mesh", "main").argument("ptr addrspace(7)", "mesh", "mesh", &metadata);
    let body = "%number = uitofp i32 %id to float
                %along = fmul float %number, 0.25
                %x = fsub float %along, 0.875
                %p = insertelement <4 x float> <float 0.0, float 0.875, float 0.0, float 1.0>, float %x, i32 0
                %index = trunc i32 %id to i8
                call void @air.set_position_mesh(ptr addrspace(7) %mesh, i32 %id, <4 x float> %p)
                call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %id, i8 %index)
                call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 6)
                ret void";
    let mesh = finish(air.builtin("thread_index_in_threadgroup", "uint", "id"), body).threadgroup_size([8, 1, 1]);
    let target = target(&gpu);
    gpu.draw(&Draw::mesh(None, mesh, white(), &target));
    assert_picture(&target, 0.0, |x, y| [(y == 0 && x < 6).into(); 4]);
}

/// A mesh function of four vertices from buffer 0, with a thread for each. `body` sets all but their positions.
fn four_vertices(topology: &str, vertex_field: &str, primitive_field: &str, body: &str) -> Function<'static> {
    let fields = format!(r#"!{{!{{!"air.position"}}{vertex_field}}}, !{{{primitive_field}}}"#);
    let metadata = format!(r#"!"air.mesh", !{{!"air.mesh_type_info", {fields}, i32 4, i32 2, !"air.{topology}"}}"#);
    let air = Air::new("mesh", "main").argument("ptr addrspace(7)", "mesh", "mesh", &metadata).buffer(0, "positions");
    let body = format!(
        "%at = getelementptr <4 x float>, ptr addrspace(1) %positions, i32 %id
         %p = load <4 x float>, ptr addrspace(1) %at
         %index = trunc i32 %id to i8
         call void @air.set_position_mesh(ptr addrspace(7) %mesh, i32 %id, <4 x float> %p)
         call void @air.set_index_mesh(ptr addrspace(7) %mesh, i32 %id, i8 %index)
         {body}
         ret void"
    );
    finish(air.builtin("thread_index_in_threadgroup", "uint", "id"), &body).threadgroup_size([4, 1, 1])
}

const ONE_PRIMITIVE: &str = "call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 1)";
const COVERING: [[f32; 4]; 4] = [[-1., 1., 0., 1.], [3., 1., 0., 1.], [-1., -3., 0., 1.], [0., 0., 0., 1.]];

#[test]
fn lines_of_a_mesh_take_their_indices_in_pairs() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    // They end on the edges: lavapipe misplaces the lines of a mesh that it has to clip.
    let (row_1, column_5) = ([[-1f32, 0.625], [1.0, 0.625]], [[0.375, -1.0], [0.375, 1.0]]);
    let ends: Vec<_> = [row_1, column_5].as_flattened().iter().map(|&[x, y]| [x, y, 0.0, 1.0]).collect();
    let (positions, target) = (gpu.buffer(&ends), target(&gpu));
    let mesh = four_vertices("line", "", "", "call void @air.set_primitive_count_mesh(ptr addrspace(7) %mesh, i32 2)");
    gpu.draw(&Draw::mesh(None, mesh.buffer(0, &positions), white(), &target));
    assert_picture(&target, 0.0, |x, y| [(y == 1 || x == 5).into(); 4]);
}

#[test]
fn clip_distances_of_a_mesh_leave_the_top_right_quarter() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let body = format!(
        "%x = extractelement <4 x float> %p, i32 0
         %y = extractelement <4 x float> %p, i32 1
         call void @air.set_clip_distance_mesh(ptr addrspace(7) %mesh, i32 0, i32 %id, float %x)
         call void @air.set_clip_distance_mesh(ptr addrspace(7) %mesh, i32 1, i32 %id, float %y)
         {ONE_PRIMITIVE}"
    );
    let mesh =
        four_vertices("triangle", r#", !{!"air.clip_distance", !"air.clip_distance_array_size", i32 2}"#, "", &body);
    let (positions, target) = (gpu.buffer(&COVERING), target(&gpu));
    gpu.draw(&Draw::mesh(None, mesh.buffer(0, &positions), white(), &target));
    assert_picture(&target, 0.0, |x, y| [(x >= N / 2 && y < N / 2).into(); 4]);
}

#[test]
fn a_primitive_of_a_mesh_chooses_its_layer() {
    let gpu = Gpu::new();
    if gpu.skips_without(vk::EXT_MESH_SHADER_NAME) {
        return;
    }
    let body = format!(
        "call void @air.set_render_target_array_index_mesh(ptr addrspace(7) %mesh, i32 0, i32 2)\n{ONE_PRIMITIVE}"
    );
    let mesh = four_vertices("triangle", "", r#"!{!"air.render_target_array_index"}"#, &body);
    let target = gpu.image(ImageShape { kind: vk::ImageViewType::TYPE_2D_ARRAY, layers: 3, ..shape() });
    gpu.draw(&Draw::mesh(None, mesh.buffer(0, &gpu.buffer(&COVERING)), white(), &target));
    assert_picture(&target, 0.0, |_, y| [(y / N == 2).into(); 4]);
}
