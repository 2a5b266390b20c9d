//! `translate --emit` and `--after`.

use crate::{Sandbox, storing};
use airlift::Pass;
use airlift_test_support::{Air, libraries};

const TRANSLATE: &str = "translate k.air --entry k -o /dev/stdout";

fn sandbox_with(kernel: Air) -> Sandbox {
    Sandbox::with(&[("k.air", &kernel.assemble())])
}

fn storing_42() -> Sandbox {
    sandbox_with(storing("k", "add i32 40, 2"))
}

fn summing_lanes() -> Sandbox {
    let kernel = Air::kernel("k").buffer(0, "result").globals("declare i32 @air.simd_sum.u.i32(i32)");
    sandbox_with(kernel.body(
        "%own = load i32, ptr addrspace(1) %result
         %sum = call i32 @air.simd_sum.u.i32(i32 %own)
         store i32 %sum, ptr addrspace(1) %result
         ret void",
    ))
}

/// The opcode of each instruction in a disassembly.
fn opcodes(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.split_whitespace().find(|word| word.starts_with("Op"))).collect()
}

#[test]
fn text_has_the_instructions_that_spirv_dis_finds_in_the_module() {
    let sandbox = summing_lanes();
    sandbox.succeed("translate k.air --entry k -o k.spv --emit spirv");
    let text = sandbox.succeed(&format!("{TRANSLATE} --emit text"));
    assert!(text.ends_with("OpFunctionEnd\n"), "{text}");
    assert_eq!(opcodes(&text), opcodes(&sandbox.spirv("k.spv")));
}

#[test]
fn ir_is_shown_after_the_named_pass_or_else_after_the_last() {
    let sandbox = storing_42();
    let imported = sandbox.succeed(&format!("{TRANSLATE} --emit ir --after import"));
    assert!(imported.contains("Store { align: 4 } @") && imported.contains("0x2a"), "{imported}");

    let last = sandbox.succeed(&format!("{TRANSLATE} --emit ir"));
    assert!(last.contains("\nStoreElement(") && last.ends_with(" 0x0 0x2a\n"), "{last}");
    assert_eq!(sandbox.succeed(&format!("{TRANSLATE} --emit ir --after {}", Pass::LAST)), last);
}

#[test]
fn a_pass_that_runs_several_times_is_shown_after_its_last_run() {
    let ir = summing_lanes().succeed(&format!("{TRANSLATE} --emit ir --after remove_dead_code"));
    assert!(ir.contains("Subgroup(Reduce(Add))") && !ir.contains("Simd("), "{ir}");
}

#[test]
fn a_pass_that_does_not_run_is_named() {
    let sandbox = summing_lanes();
    let line = format!("{TRANSLATE} --emit ir --after emulate_simd");
    sandbox.assert_fails(&line, 1, "function \"k\": the pass emulate_simd does not run");
    assert!(sandbox.succeed(&format!("{line} --subgroup-size 8")).contains("Subgroup(Reduce(Add))"));
}

#[test]
fn ir_is_shown_up_to_the_pass_that_refuses_the_function() {
    let kernel = Air::kernel("k").buffer(0, "result");
    let sandbox = sandbox_with(kernel.body("store ptr addrspace(1) %result, ptr addrspace(1) %result\n ret void"));
    assert!(sandbox.succeed(&format!("{TRANSLATE} --emit ir --after import")).contains("Store"));
    sandbox.assert_fails(&format!("{TRANSLATE} --emit ir"), 1, "pass that buffer by address");
}

#[test]
fn all_writes_each_form_under_its_own_extension() {
    let sandbox = Sandbox::with(&[("sdl.metallib", libraries::library_with("sdl2", "SDL_Copy_fragment"))]);
    let function_count = sandbox.succeed("list sdl.metallib").lines().count();
    for (flags, extension) in [("--emit text", "spvasm"), ("--emit ir --after import", "ir")] {
        sandbox.succeed(&format!("translate sdl.metallib --all -o {extension} {flags}"));
        assert_eq!(sandbox.names_in(extension).len(), function_count);

        let alone =
            sandbox.succeed(&format!("translate sdl.metallib --entry SDL_Copy_fragment -o /dev/stdout {flags}"));
        let file = sandbox.path().join(format!("{extension}/SDL_Copy_fragment.{extension}"));
        assert_eq!(std::fs::read_to_string(file).unwrap(), alone);
    }
}

#[test]
fn a_long_name_leaves_room_for_the_longest_extension() {
    let sandbox = sandbox_with(storing(&"x".repeat(250), "add i32 40, 2"));
    sandbox.succeed("translate k.air --all -o out --emit text");
    let names = sandbox.names_in("out");
    assert!(names[0].len() == 255 && names[0].ends_with(".spvasm"), "{names:?}");
}

#[test]
fn wrong_combinations_give_2() {
    let sandbox = storing_42();
    sandbox.assert_fails(&format!("{TRANSLATE} --after import"), 2, "needs '--emit ir'");
    sandbox.assert_fails("translate k.air --all -o out --emit text --after import", 2, "needs '--emit ir'");
    sandbox.assert_fails(&format!("{TRANSLATE} --emit ir --after nothing"), 2, "resolve_pointers");
    sandbox.assert_fails(&format!("{TRANSLATE} --emit glsl"), 2, "spirv, text, ir");
    sandbox.assert_fails("reflect k.air --entry k --emit ir", 2, "--emit");
    assert_eq!(sandbox.names_in("."), ["k.air"]);
}
