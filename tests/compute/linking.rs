//! Visible functions: called by name or through a table, from the kernel's library or from another.

use crate::kernel::{UNTOUCHED, kernel, threads};
use airlift::contract::MAX_CALL_STACK_DEPTH;
use airlift::{Library, Options};
use airlift_test_support::{Air, Buffer, Function, Gpu, Refusal};

const TABLE_CALLS: &str = "declare ptr @air.get_function_pointer_visible_function_table(ptr addrspace(1), i32)
                           declare i32 @air.get_size_visible_function_table(ptr addrspace(1))";

/// `uint name(uint x)`
fn visible(name: &str) -> Air {
    Air::new("visible", name).builtin("visible_input", "uint", "x").output("uint", "y", r#"!"air.visible_output""#)
}

/// `times`, which multiplies by function constant 0.
fn times() -> Vec<u8> {
    visible("times").body("%y = mul i32 %x, %factor\nret i32 %y").function_constant(0, "uint", "factor").assemble()
}

/// `prime`, which reads a table of its own module.
fn prime() -> Vec<u8> {
    visible("prime")
        .globals("@primes = internal addrspace(2) constant [8 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19]")
        .body("%at = getelementptr i32, ptr addrspace(2) @primes, i32 %x\n%y = load i32, ptr addrspace(2) %at\nret i32 %y")
        .assemble()
}

fn with_table(air: Air) -> Air {
    let metadata = r#"!"air.visible_function_table", !"air.location_index", i32 1, i32 1, !"air.read""#;
    air.argument("ptr addrspace(1)", "visible_function_table<uint(uint)>", "table", metadata).globals(TABLE_CALLS)
}

/// Each thread calls its entry of the table with its number, and adds 1,000 for each entry that the table has.
fn table_kernel() -> Vec<u8> {
    with_table(kernel())
        .body(
            "%function = call ptr @air.get_function_pointer_visible_function_table(ptr addrspace(1) %table, i32 %id)
             %result = call i32 %function(i32 %id)
             %size = call i32 @air.get_size_visible_function_table(ptr addrspace(1) %table)
             %thousands = mul i32 %size, 1000
             %sum = add i32 %thousands, %result
             store i32 %sum, ptr addrspace(1) %mine
             ret void",
        )
        .assemble()
}

/// Each thread calls `shade` with its number.
fn naming_kernel() -> Air {
    kernel().globals(r#"declare i32 @shade.MTL_VISIBLE_FN_REF(i32) section "air.externally_defined""#).body(
        "%result = call i32 @shade.MTL_VISIBLE_FN_REF(i32 %id)\nstore i32 %result, ptr addrspace(1) %mine\nret void",
    )
}

fn run(gpu: &Gpu, kernel: Function, count: u32) -> Result<Vec<u32>, Refusal> {
    let data = gpu.buffer(&vec![UNTOUCHED; count as usize]);
    gpu.try_dispatch(&kernel.buffer(0, &data), threads(count, 8))?;
    Ok(data.read())
}

#[test]
fn a_table_calls_the_function_of_each_entry_and_gives_zero_for_any_other() {
    let gpu = Gpu::new();
    let code = table_kernel();
    let times = times();
    let prime = prime();
    let mistyped = Air::new("visible", "other").builtin("visible_input", "float", "x").body("ret void").assemble();
    let kernel = Function::new(&code, "main")
        .constant(0, 10u32)
        .link(Function::new(&times, "times"))
        .link(Function::new(&times, "times").constant(0, 100u32))
        .link(Function::new(&prime, "prime"))
        .link(Function::new(&mistyped, "other"));
    let table = gpu.function_table(&[3, 1, 2, 3, 0, 4, 5], &[]);
    let with = |table| run(&gpu, kernel.clone().buffer(1, table), 8).unwrap();
    assert_eq!(with(&table), [7002, 7010, 7200, 7007, 7000, 7000, 7000, 7000]);

    // The entries are the application's to change, with the same translation.
    let changed: Buffer = gpu.function_table(&[1, 2], &[]);
    assert_eq!(with(&changed), [2000, 2100, 2000, 2000, 2000, 2000, 2000, 2000]);
    assert_eq!(gpu.cache_statistics().misses, 1);
    assert_eq!(run(&gpu, kernel.by_address(1, 0), 2).unwrap(), [0, 0]);
    assert_eq!(gpu.instance.take_warnings(), [""; 0]);
}

#[test]
fn a_table_with_nothing_linked_gives_zero_and_a_warning() {
    let gpu = Gpu::new();
    let table = gpu.function_table(&[1], &[]);
    assert_eq!(run(&gpu, Function::new(&table_kernel(), "main").buffer(1, &table), 1).unwrap(), [1000]);
    assert!(gpu.instance.take_warnings().concat().contains("no visible function of that type is linked"));
}

#[test]
fn the_cache_tells_linked_functions_apart_by_code_name_and_constants() {
    let gpu = Gpu::new();
    let code = naming_kernel().assemble();
    let times = times();
    let prime = prime();
    let with = |function| run(&gpu, Function::new(&code, "main").link_as(c"shade", function), 3).unwrap();
    assert_eq!(with(Function::new(&prime, "prime")), [2, 3, 5]);
    assert_eq!(with(Function::new(&times, "times").constant(0, 2u32)), [0, 2, 4]);
    assert_eq!(with(Function::new(&times, "times").constant(0, 3u32)), [0, 3, 6]);
    assert_eq!(with(Function::new(&prime, "prime")), [2, 3, 5]);
    assert_eq!(gpu.cache_statistics().misses, 3);

    let misnamed = Function::new(&code, "main").link(Function::new(&prime, "prime"));
    let message = run(&gpu, misnamed, 1).unwrap_err().message;
    assert!(message.contains(r#"the visible function "shade", which is not linked"#), "{message}");
}

#[test]
fn a_function_of_the_kernels_own_library_goes_by_the_name_in_the_metadata() {
    let own = r#"define i32 @negate(i32 %x) {
                   %y = sub i32 0, %x
                   ret i32 %y
                 }
                 !air.visible = !{!1000}
                 !1000 = !{ptr @negate, !{}, !{}}
                 !air.visible_function_references = !{!1001}
                 !1001 = !{!"air.visible_function_reference", ptr @shade.MTL_VISIBLE_FN_REF, !"negate"}"#;
    let code = naming_kernel().globals(own).assemble();
    let kernel = Function::new(&code, "main").link(Function::new(&[], "negate"));
    assert_eq!(run(&Gpu::new(), kernel, 2).unwrap(), [0, u32::MAX]);
}

#[test]
fn an_initialiser_takes_the_address_of_a_function_that_is_linked_later() {
    let pointer = r#"declare i32 @prime.MTL_VISIBLE_FN_REF(i32) section "air.externally_defined"
        @chosen = internal addrspace(2) global ptr null
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 0, ptr @choose, ptr null}]
        define internal void @choose() {
          store ptr @prime.MTL_VISIBLE_FN_REF, ptr addrspace(2) @chosen
          ret void
        }"#;
    let call = "%function = load ptr, ptr addrspace(2) @chosen\n%y = call i32 %function(i32 %x)\nret i32 %y";
    let shade = visible("shade").globals(pointer).body(call).assemble();
    let prime = prime();
    let code = naming_kernel().assemble();
    let kernel = Function::new(&code, "main").constant(MAX_CALL_STACK_DEPTH, 1u32);
    let kernel = kernel.link(Function::new(&shade, "shade")).link(Function::new(&prime, "prime"));
    assert_eq!(run(&Gpu::new(), kernel, 3).unwrap(), [2, 3, 5]);
}

#[test]
fn what_cannot_be_linked_is_refused_with_its_name() {
    let gpu = Gpu::new();
    let code = naming_kernel().assemble();
    let mistyped = Air::new("visible", "shade").builtin("visible_input", "float", "x").body("ret void").assemble();
    for (function, words) in [
        (Function::new(&[], "absent"), r#"function "absent": the library has no function of this name"#),
        (Function::new(&[], "main"), "kernel functions cannot be linked"),
        (Function::new(&mistyped, "shade"), r#"the linked function "shade" with other types"#),
    ] {
        let message = run(&gpu, Function::new(&code, "main").link(function), 1).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn recursion_through_a_table_goes_as_deep_as_the_call_stack() {
    // It gives the depth that it reached.
    let call = "%function = call ptr @air.get_function_pointer_visible_function_table(ptr addrspace(1) %table, i32 0)
                %below = call i32 %function(ptr addrspace(1) %table)";
    let descend = with_table(Air::new("visible", "descend").output("uint", "y", r#"!"air.visible_output""#));
    let descend = descend.body(call).body("%y = add i32 %below, 1\nret i32 %y").assemble();
    let code = with_table(kernel()).body(call).body("store i32 %below, ptr addrspace(1) %mine\nret void").assemble();

    let gpu = Gpu::new();
    let table = gpu.function_table(&[1], &[]);
    let kernel = Function::new(&code, "main").buffer(1, &table).link(Function::new(&descend, "descend"));
    assert_eq!(run(&gpu, kernel.clone().constant(MAX_CALL_STACK_DEPTH, 4u32), 1).unwrap(), [4]);
    assert!(run(&gpu, kernel, 1).unwrap_err().message.contains("maxCallStackDepth"));
}

#[test]
fn reflection_lists_the_tables_and_what_they_may_call_and_options_keep_the_functions() {
    let code = table_kernel();
    let unrelated = Air::new("visible", "other").body("ret void").assemble();
    let mut options = Options::default();
    for (code, name) in [(unrelated, "other"), (times(), "times")] {
        options.linked_functions.push(Library::open(code).unwrap().function(name).unwrap().to_linked().unwrap());
    }
    let stored: Options = serde_json::from_str(&serde_json::to_string(&options).unwrap()).unwrap();
    assert_eq!(stored, options);

    let shader = Library::open(code).unwrap().function("main").unwrap().translate(&stored).unwrap();
    let json = serde_json::to_value(shader.reflection).unwrap();
    assert_eq!(json["function_tables"], serde_json::json!([{"index": 1, "name": "table", "holds": "visible"}]));
    assert_eq!(json["linked_functions"], serde_json::json!([{"name": "times", "handle": 2}]));
    assert_eq!(json["constants"][0]["name"], "factor");
}
