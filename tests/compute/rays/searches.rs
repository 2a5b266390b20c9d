//! `intersector` and `intersection_query` in each of their forms, on one world.

use super::kernels::*;
use super::vector::assert_near;
use super::world::{self, Found, Functions, Ray, World};
use airlift::contract::NIL;
use airlift::{Cause, Feature, Library, Options, Target};
use airlift_test_support::{Function, Gpu, Grid, vk};
use std::array;
use std::fmt::Write;
use std::sync::LazyLock;

const NO_PAYLOAD: &str = "ptr null, i64 0";
static HOLE: LazyLock<Vec<u8>> = LazyLock::new(hole_function);
static SPHERES: LazyLock<Vec<u8>> = LazyLock::new(sphere_function);

/// The kernel in `code`, with the world's two intersection functions.
fn linked(code: &[u8]) -> Function<'_> {
    Function::new(code, "main").link(Function::new(&HOLE, "main")).link(Function::new(&SPHERES, "main"))
}

fn trace(gpu: &Gpu, world: &World, kernel: Function) -> Vec<Found> {
    world::trace(gpu, world.bind(kernel), &world.rays, 64)
}

#[test]
fn an_intersector_obeys_masks_culling_opacity_and_its_functions() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let code = finish(kernel(), &intersect_with("%table", NO_PAYLOAD));
    world.check(&trace(&gpu, &world, linked(&code)), Functions::HolesAndSpheres, |hit| hit);
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);

    world.check(&trace(&gpu, &world, Function::new(&code, "main")), Functions::None, |hit| hit);
    assert!(gpu.instance.take_warnings().concat().contains("no intersection function is linked"));
}

#[test]
fn a_candidate_with_no_function_for_it_is_a_hit_only_if_it_is_a_triangle() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let code = finish(kernel(), &intersect_with("%table", NO_PAYLOAD));
    let too_short = gpu.function_table(&[world::BOX], &[]);
    let of_the_other_kind = gpu.function_table(&[0, world::BOX, world::TRIANGLE], &[]);
    let unknown = gpu.function_table(&[0, 3, u32::MAX], &[]);
    for address in [too_short.address(), of_the_other_kind.address(), unknown.address(), 0] {
        world.check(&trace(&gpu, &world, linked(&code).by_address(3, address)), Functions::None, |hit| hit);
    }
}

#[test]
fn a_record_past_the_geometry_table_is_zero() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    world.geometry_table.write(&[0u32]);
    let code = finish(kernel(), &intersect_with("%table", NO_PAYLOAD));
    world.check(&trace(&gpu, &world, linked(&code)), Functions::None, |hit| Found { data: 0, ..hit });
}

#[test]
fn the_signature_of_metal_2_3_has_no_data_and_no_user_ids() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let parameters = PARAMETERS.replace("i32 -1, i32 -1, i32 0, ", "");
    let operands =
        format!("{RAY}, ptr addrspace(1) %structure, i32 %mask, ptr addrspace(1) %null, {NO_PAYLOAD}, {parameters}");
    let call = intersect(".instancing", &operands, &[KIND, DISTANCE, PRIMITIVE, GEOMETRY, INSTANCE]);
    let code = finish(kernel(), &format!("{NULL_TABLE}\n{call}"));
    // It needs neither table.
    let found = world::trace(&gpu, Function::new(&code, "main").structure(2, &world.structure), &world.rays, 64);
    let told = |hit| Found { data: 0, user_instance: 0, barycentrics: [0.0; 2], is_front: false, ..hit };
    world.check(&found, Functions::None, told);
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
}

#[test]
fn a_search_without_instancing_has_no_mask() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let mut world = World::new(&gpu);
    let parameters = PARAMETERS.replace("i1 false, ", "");
    let operands = format!("{RAY}, ptr addrspace(1) %structure, ptr addrspace(1) %table, {NO_PAYLOAD}, {parameters}");
    let members = [KIND, DISTANCE, PRIMITIVE, GEOMETRY, DATA, BARYCENTRICS, IS_FRONT];
    let code = finish(kernel(), &intersect(".triangle_data.extended_limits", &operands, &members));
    for ray in &mut world.rays {
        ray.accepts_any = false;
    }
    let found = trace(&gpu, &world, linked(&code));
    for ray in &mut world.rays {
        ray.mask = u32::MAX;
    }
    world.check(&found, Functions::HolesAndSpheres, |hit| Found { instance: 0, user_instance: 0, ..hit });
}

#[test]
fn world_space_data_has_the_instances_transform_and_its_inverse() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let columns = (0..8).map(|column| ("<3 x float>", FIRST_EXTRA + 3 * column));
    let members: Vec<Member> = RESULT.into_iter().chain(columns).collect();
    let operands =
        format!("{RAY}, ptr addrspace(1) %structure, i32 %mask, ptr addrspace(1) %table, {NO_PAYLOAD}, {PARAMETERS}");
    let code = finish(kernel(), &intersect(".instancing.triangle_data.world_space_data", &operands, &members));
    let found = trace(&gpu, &world, linked(&code));
    world.check(&found, Functions::HolesAndSpheres, |hit| hit);

    for (ray, hit) in world.rays.iter().zip(found).filter(|(_, hit)| hit.kind != 0) {
        let transform = world.instances[hit.instance as usize].transform;
        let [to_object, to_world]: [[[f32; 3]; 4]; 2] =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&hit.extra[..24]));
        assert_eq!(array::from_fn(|row| to_world.map(|column| column[row])), transform);
        for (row, expected) in ray.line().before(transform).origin.into_iter().enumerate() {
            let moved: f32 = (0..3).map(|column| to_object[column][row] * ray.origin[column]).sum();
            assert_near(moved + to_object[3][row], expected, ray);
        }
    }
}

/// Reads each member of [`RESULT`] through its getter, whose name `name_of` completes.
fn read_with_getters(pointer: &str, kind: &str, name_of: impl Fn(&str, &str) -> String) -> String {
    let names = [kind, "distance", "primitive_id", "geometry_id", "primitive_data", "instance_id", "user_instance_id"];
    let getters = names.into_iter().chain(["triangle_barycentric_coord"]).map(|name| ("get", name));
    let mut body = String::new();
    for ((verb, name), member) in getters.chain([("is", "triangle_front_facing")]).zip(RESULT) {
        let getter = name_of(verb, name);
        writeln!(body, "%{name} = call {} @air.{getter}.instancing.triangle_data({pointer})", member.0).unwrap();
        body += &store(name, member);
    }
    body
}

#[test]
fn a_callback_reads_the_hit_by_reference() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let getters =
        read_with_getters("ptr addrspace(9) %hit", "type", |verb, name| format!("{verb}_{name}_intersection_result"));
    let pair = "{ ptr addrspace(9), ptr addrspace(5) }";
    let operands =
        format!("{RAY}, ptr addrspace(1) %structure, i32 %mask, ptr addrspace(1) %table, {NO_PAYLOAD}, {PARAMETERS}");
    let body = format!(
        "%pair = call {pair} @air.intersect_direct_access.instancing.triangle_data({operands})
         %hit = extractvalue {pair} %pair, 0
         {getters}
         call void @air.release_intersection_result.instancing.triangle_data(ptr addrspace(9) %hit)"
    );
    let code = finish(kernel(), &body);
    world.check(&trace(&gpu, &world, linked(&code)), Functions::HolesAndSpheres, |hit| hit);
}

/// A kernel that does with `intersection_query` what the world's functions do. `choose` makes `%query` of `%first` and
/// `%second`, and `each_round` runs for each candidate.
fn query_kernel(choose: &str, each_round: &str) -> Vec<u8> {
    let getters = read_with_getters("ptr %query", "intersection_type", |verb, name| {
        format!("{verb}_committed_{name}_intersection_query")
    });
    let search = format!(
        "%first = call ptr @air.allocate_QUERY()
         %second = call ptr @air.allocate_QUERY()
         {choose}
         call void @air.reset_QUERY(ptr %query, {RAY}, ptr addrspace(1) %structure, i32 %mask, {PARAMETERS})
         br label %next
       next:
         %more = call i1 @air.next_QUERY(ptr %query)
         br i1 %more, label %candidate, label %done
       candidate:
         {each_round}
         %kind = call i32 @air.get_candidate_intersection_type_QUERY(ptr %query)
         %is_triangle = icmp eq i32 %kind, 1
         br i1 %is_triangle, label %triangle, label %box
       triangle:
         %coordinates = call <2 x float> @air.get_candidate_triangle_barycentric_coord_QUERY(ptr %query)
         %u = extractelement <2 x float> %coordinates, i32 0
         %is_solid = fcmp olt float %u, 0.5
         br i1 %is_solid, label %solid, label %next
       solid:
         call void @air.commit_triangle_intersection_QUERY(ptr %query)
         br label %next
       box:
         %from = call <3 x float> @air.get_candidate_ray_origin_QUERY(ptr %query)
         %towards = call <3 x float> @air.get_candidate_ray_direction_QUERY(ptr %query)
         %data = call ptr addrspace(1) @air.get_candidate_primitive_data_QUERY(ptr %query)
         %entry.at = call float @sphere(<3 x float> %from, <3 x float> %towards, ptr addrspace(1) %data)
         call void @air.commit_bounding_box_intersection_QUERY(ptr %query, float %entry.at)
         br label %next
       done:
         {getters}
         call void @air.deallocate_QUERY(ptr %query)"
    );
    finish(kernel().globals(SPHERE), &search.replace("QUERY", "intersection_query.instancing.triangle_data"))
}

const THE_FIRST: &str = "%query = select i1 true, ptr %first, ptr %second";

#[test]
fn a_query_finds_what_an_intersector_finds() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let through_memory = "%slot = alloca ptr\nstore ptr %second, ptr %slot\n%query = load ptr, ptr %slot";
    let either = "%is_odd = trunc i32 %id to i1\n%query = select i1 %is_odd, ptr %first, ptr %second";
    for choose in [THE_FIRST, through_memory, either] {
        let code = query_kernel(choose, "");
        world.check(&trace(&gpu, &world, Function::new(&code, "main")), Functions::HolesAndSpheres, |hit| hit);
    }
}

#[test]
fn each_emulated_lane_has_a_query_of_its_own() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    // The sum makes the lanes go through the loop together.
    let each_round = format!("%lanes = call i32 @air.simd_sum.u.i32(i32 1)\n{}", store("lanes", ("i32", FIRST_EXTRA)));
    let code = query_kernel(THE_FIRST, &each_round);
    let found = trace(&gpu, &world, Function::new(&code, "main"));
    world.check(&found, Functions::HolesAndSpheres, |hit| hit);
    assert!(found.iter().any(|hit| hit.extra[0] > 8), "no round had more lanes than a subgroup");
}

#[test]
fn each_carried_thread_has_a_query_of_its_own() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let code = query_kernel(THE_FIRST, "call void @air.wg.barrier(i32 2, i32 1)");
    let mut target: Target = gpu.target(vk::ShaderStageFlags::COMPUTE);
    target.max_workgroup_invocations = 32;
    let kernel = Grid::threads([1; 3], [64, 1, 1]).specialize(Function::new(&code, "main")).translated_for(&target);
    world.check(&trace(&gpu, &world, kernel), Functions::HolesAndSpheres, |hit| hit);
}

#[test]
fn a_structure_and_a_table_come_from_an_argument_buffer() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let load = "%inner = load ptr addrspace(1), ptr addrspace(2) %scene
                %second = getelementptr ptr addrspace(1), ptr addrspace(2) %scene, i32 1
                %functions = load ptr addrspace(1), ptr addrspace(2) %second
                %is_odd = trunc i32 %id to i1
                %either = select i1 %is_odd, ptr addrspace(1) %inner, ptr addrspace(1) %structure";
    let call = intersect_with("%functions", NO_PAYLOAD).replace("%structure", "%either");
    let air = kernel().argument("ptr addrspace(2)", "Scene", "scene", &at_buffer("indirect_buffer", 4));
    let code = finish(air, &format!("{load}\n{call}"));
    let scene = gpu.buffer(&[world.structure.address(), world.function_table.address()]);
    world.check(&trace(&gpu, &world, linked(&code).buffer(4, &scene)), Functions::HolesAndSpheres, |hit| hit);
}

#[test]
fn a_nil_structure_and_an_invalid_ray_hit_nothing() {
    let Some(gpu) = Gpu::for_rays() else { return };
    let world = World::new(&gpu);
    let code = finish(kernel(), &intersect_with("%table", NO_PAYLOAD));
    let kinds = |kernel, rays: &[Ray]| -> Vec<u32> {
        world::trace(&gpu, world.bind(kernel), rays, 8).iter().map(|hit| hit.kind).collect()
    };
    let is_blocked = |ray: &Ray| world.candidates(ray, ray.line()).iter().any(|it| it.is_opaque);
    let good = world.rays.iter().map(|ray| Ray::new(ray.origin, ray.direction)).find(is_blocked).unwrap();
    let bad = [
        Ray { origin: [f32::NAN, 0.0, 0.0], ..good },
        Ray { direction: [0.0, f32::INFINITY, 1.0], ..good },
        Ray { direction: [0.0; 3], ..good },
        Ray { min_distance: -1.0, ..good },
        Ray { max_distance: -1.0, ..good },
        Ray { max_distance: f32::NAN, ..good },
    ];
    assert_ne!(kinds(linked(&code).by_address(2, world.structure.address()), &[good]), [0]);
    assert_eq!(kinds(linked(&code).by_address(2, 0), &[good]), [0]);
    assert_eq!(kinds(linked(&code).same_as(2, NIL), &[good]), [0]);
    assert_eq!(kinds(linked(&code), &bad), [0; 6]);
}

fn refusal(code: &[u8], options: &Options) -> Cause {
    Library::open(code).unwrap().function("main").unwrap().translate(options).unwrap_err().cause
}

#[test]
fn motion_curves_and_deeper_instancing_are_refused_by_name() {
    for (tag, part) in [
        ("primitive_motion", "ray tracing with motion"),
        ("instance_motion", "ray tracing with motion"),
        ("curve_data", "ray tracing with curves"),
        ("multi_level_instancing", "instancing of more than one level"),
        ("intersection_function_buffer", "intersection function buffers"),
    ] {
        let code = finish(kernel(), &intersect(&format!(".{tag}"), RAY, &[KIND]));
        assert_eq!(refusal(&code, &Options::default()), Cause::Unsupported(part.into()));
    }
}

#[test]
fn a_device_without_ray_queries_refuses_the_function() {
    let code = finish(kernel(), &intersect_with("%table", NO_PAYLOAD));
    let mut options = Options::default();
    options.target.features.remove(Feature::RayQuery);
    assert_eq!(refusal(&code, &options), Cause::MissingFeature(Feature::RayQuery));

    // This application has not asked for acceleration structures, whatever the driver has.
    let message = Gpu::new().try_dispatch(&Function::new(&code, "main"), Grid::ONE).unwrap_err().message;
    assert!(message.contains("rayQuery") && message.contains("VK_KHR_acceleration_structure"), "{message}");
}
