//! Linked functions and ray tracing, offline.

use crate::{Sandbox, storing};
use airlift::contract::{
    ARRAY_LENGTH, COLOR_COMPONENT_BITS, LAYOUT_STEP_RATE, MAX_CALL_STACK_DEPTH, PARTITION_MODE, SAMPLE_COUNT,
};
use airlift_test_support::{Air, Config, Function, Gpu, Grid, libraries};
use serde_json::json;

const KERNEL: &str = "rays.metallib --entry raytracingKernel --constant useIntersectionFunctions=true";

fn with_ray_tracer() -> Sandbox {
    Sandbox::with(&[("rays.metallib", libraries::library_with("metal-rs", "raytracingKernel"))])
}

#[test]
fn a_ray_tracer_translates_with_nothing_linked() {
    let sandbox = with_ray_tracer();
    let outcome = sandbox.airlift("translate rays.metallib --all -o out");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert_eq!(sandbox.names_in("out"), ["copyFragment.spv", "copyVertex.spv", "raytracingKernel.spv"]);
    assert!(sandbox.spirv("out/raytracingKernel.spv").contains("OpRayQueryProceedKHR"));
    assert!(outcome.stderr.contains("link them with --link"), "{}", outcome.stderr);
    sandbox.assert_fails("translate rays.metallib --entry sphereIntersectionFunction -o out.spv", 1, "--link");
}

#[test]
fn link_names_a_function_of_the_same_library_or_of_another() {
    let sandbox = with_ray_tracer();
    let mitsuba = std::fs::read(&libraries::paths("mitsuba")[0]).unwrap();
    std::fs::write(sandbox.path().join("shapes.metallib"), mitsuba).unwrap();
    let sphere = "sphereIntersectionFunction";
    let reflection = sandbox.reflect(&format!("{KERNEL} --link {sphere} --link {sphere}@rays.metallib"));
    assert_eq!(reflection["linked_functions"], json!([{"name": sphere, "handle": 1}, {"name": sphere, "handle": 2}]));
    assert_eq!(reflection["function_tables"][0]["index"], 5);
    let bindings = reflection["bindings"].as_array().unwrap();
    let at = |number: u32| bindings.iter().find(|binding| binding["binding"] == number).unwrap();
    assert_eq!(at(4)["descriptor"], "acceleration_structure");
    assert_eq!(at(216)["name"], "geometry_table");

    let all = format!("{KERNEL} --link-all shapes.metallib");
    assert_eq!(sandbox.reflect(&all)["linked_functions"].as_array().unwrap().len(), 5);
    sandbox.succeed(&format!("translate {all} -o out.spv"));
    sandbox.spirv("out.spv");
    sandbox.assert_fails(&format!("reflect {KERNEL} --link absent"), 1, "absent");
}

#[test]
fn a_dump_has_the_linked_functions() {
    let code =
        storing("main", "call i32 @shade.MTL_VISIBLE_FN_REF()").globals("declare i32 @shade.MTL_VISIBLE_FN_REF()");
    let shade = Air::new("visible", "shade")
        .output("uint", "y", r#"!"air.visible_output""#)
        .globals("declare i32 @air.only_in_shade.i32()")
        .body("%y = call i32 @air.only_in_shade.i32()\nret i32 %y");
    let sandbox = Sandbox::with(&[]);
    let gpu = Gpu::with(&Config::default().setting("dump_folder", sandbox.path().join("dumps").display()));
    gpu.try_dispatch(
        &Function::new(&code.assemble(), "main").link(Function::new(&shade.assemble(), "shade")),
        Grid::ONE,
    )
    .unwrap_err();

    let dump = format!("dumps/{}", sandbox.names_in("dumps").concat());
    let options: serde_json::Value = serde_json::from_slice(&sandbox.read(&format!("{dump}/options.json"))).unwrap();
    assert_eq!(options["version"], 3);
    let repeat = format!("reflect {dump}/function.air --entry main --options {dump}/options.json");
    sandbox.assert_fails(&repeat, 1, "air.only_in_shade");
}

#[test]
fn the_command_takes_each_kind_of_reserved_constant() {
    let sandbox = Sandbox::with(&[("a.air", &storing("main", "add i32 1, 2").assemble())]);
    let ids =
        [MAX_CALL_STACK_DEPTH, SAMPLE_COUNT, ARRAY_LENGTH, PARTITION_MODE, COLOR_COMPONENT_BITS, LAYOUT_STEP_RATE];
    sandbox.reflect(&format!("a.air --entry main {}", ids.map(|id| format!("--constant {id}=1 ")).concat()));
}
