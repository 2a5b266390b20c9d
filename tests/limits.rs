//! Input past a limit is refused by the limit's name, on as small a stack as an application's thread may have.

use airlift::limits::{self, Limit};
use airlift::{Cause, Library, LinkedFunction, Options};
use airlift_test_support::Air;

fn outcome(code: &[u8], subgroup_size: u32) -> Result<(), Cause> {
    let mut options = Options::default();
    options.target.subgroup_size = subgroup_size;
    let translate = || Library::open(code)?.function("main")?.translate(&options).map(drop);
    let small = std::thread::Builder::new().stack_size(256 << 10);
    std::thread::scope(|scope| small.spawn_scoped(scope, translate).unwrap().join().unwrap())
        .map_err(|error| error.cause)
}

fn past(limit: Limit) -> Result<(), Cause> {
    Err(Cause::Limit { what: limit.what, limit: limit.most })
}

/// `build` makes a kernel of a given measure. Nine tenths of the limit must translate.
#[track_caller]
fn assert_limit(limit: Limit, build: impl Fn(usize) -> Air) {
    let most = limit.most as usize;
    assert_eq!(outcome(&build(most * 9 / 10).assemble(), 32), Ok(()));
    assert_eq!(outcome(&build(most + 2).assemble(), 32), past(limit));
}

/// `%word` is not known before the kernel runs.
fn kernel() -> Air {
    Air::kernel("main").buffer(0, "data").body("%word = load i32, ptr addrspace(1) %data")
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|this| line(this, this + 1) + "\n").collect()
}

#[test]
fn the_size_of_a_library_and_of_a_function() {
    // Pages of zeros that are never touched take no memory.
    assert_eq!(outcome(&vec![0; limits::LIBRARY_SIZE.most as usize + 1], 32), past(limits::LIBRARY_SIZE));
    // Without its wrapper, which states the size.
    let mut code = kernel().body("ret void").assemble().split_off(20);
    code.resize(limits::FUNCTION_SIZE.most as usize + 2, 0);
    assert_eq!(outcome(&code, 32), Ok(()), "padding does not count");
    code.push(1);
    assert_eq!(outcome(&code, 32), past(limits::FUNCTION_SIZE));
}

#[test]
fn the_length_of_a_name() {
    assert_limit(limits::NAME_LENGTH, |length| {
        kernel().globals(&format!("declare void @{}()", "n".repeat(length))).body("ret void")
    });
}

#[test]
fn types_within_types() {
    assert_limit(limits::TYPE_NESTING, |depth| {
        let ty = format!("{}i32{}", "{".repeat(depth), "}".repeat(depth));
        kernel().body(&format!("store {ty} zeroinitializer, ptr addrspace(1) %data\n ret void"))
    });
}

#[test]
fn scalars_in_one_value() {
    assert_limit(limits::VALUE_SCALARS, |count| {
        kernel().body(&format!("store [{count} x i32] zeroinitializer, ptr addrspace(1) %data\n ret void"))
    });
}

#[test]
fn parameters() {
    assert_limit(limits::PARAMETERS, |count| {
        let list = |item| vec![item; count].join(", ");
        let callee = format!("define void @callee({}) {{ ret void }}", list("i32"));
        kernel().globals(&callee).body(&format!("call void @callee({})\n ret void", list("i32 0")))
    });
}

/// Each of `depth` functions calls the next `calls` times, and the last one stores.
fn call_tree(depth: usize, calls: usize) -> Air {
    let define = |level, body| format!("define void @f{level}(ptr addrspace(1) %to) {{\n {body} ret void }}");
    let callers =
        lines(depth, |this, next| define(this, format!("call void @f{next}(ptr addrspace(1) %to)\n").repeat(calls)));
    let last = define(depth, "store i32 1, ptr addrspace(1) %to\n".repeat(64));
    kernel().globals(&(callers + &last)).body("call void @f0(ptr addrspace(1) %data)\n ret void")
}

#[test]
fn calls_within_calls() {
    assert_limit(limits::CALL_DEPTH, |depth| call_tree(depth, 1));
}

#[test]
fn growth_by_inlining() {
    assert_eq!(outcome(&call_tree(60, 2).assemble(), 32), past(limits::INSTRUCTIONS));
}

/// `depth` regions within one another. `enter` and `leave` give the branches at the start and the end of each.
fn nest(depth: usize, enter: impl Fn(usize, usize) -> String, leave: impl Fn(usize) -> String) -> Air {
    let test = |name: &str, at| {
        format!(
            "%{name}{at} = load volatile i32, ptr addrspace(1) %data\n %{name}.if{at} = icmp ne i32 %{name}{at}, {at}"
        )
    };
    let starts = lines(depth, |this, next| format!("in{this}:\n {}\n {}", test("a", this), enter(this, next)));
    let ends = lines(depth, |this, next| {
        format!("out{next}:\n store i32 {this}, ptr addrspace(1) %data\n {}\n {}", test("b", this), leave(this))
    });
    kernel().body(&format!("br label %in0\n {starts} in{depth}:\n br label %out{depth}\n {ends} out0:\n ret void"))
}

#[test]
fn loops_within_loops() {
    let leave = |this| format!("br i1 %b.if{this}, label %in{this}, label %out{this}");
    assert_limit(limits::LOOP_NESTING, |depth| nest(depth, |_, next| format!("br label %in{next}"), leave));
}

#[test]
fn branches_within_branches() {
    let enter = |this, next| format!("br i1 %a.if{this}, label %in{next}, label %out{this}");
    // Branches alone are laid out flat past some depth, and each loop starts that count anew.
    let leave = |this| match this % 30 {
        0 => format!("br i1 %b.if{this}, label %in{this}, label %out{this}"),
        _ => format!("br label %out{this}"),
    };
    assert_limit(limits::CONTROL_NESTING, |depth| nest(depth, enter, leave));
}

#[test]
fn the_size_of_a_variable() {
    assert_limit(limits::VARIABLE_SIZE, |size| kernel().body(&format!("%array = alloca [{size} x i8]\n ret void")));
}

/// `count` arrays of 16 KiB that are indexed at run time, and all alive at once. `%sum` is made of an element of each.
fn arrays(count: usize) -> Air {
    let loads = lines(count, |this, next| {
        format!("%value{this} = load i32, ptr %array{this}\n %sum{next} = add i32 %sum{this}, %value{this}")
    });
    let arrays = lines(count, |this, _| {
        format!(
            "%array{this} = alloca [4096 x i32]
             %at{this} = getelementptr i32, ptr %array{this}, i32 %word
             store i32 %sum0, ptr %at{this}"
        )
    });
    let start = kernel().builtin("thread_position_in_grid", "uint", "sum0");
    start.body(&format!("{arrays} {loads} %sum = add i32 %sum{count}, 1"))
}

#[test]
fn thread_memory_counts_all_arrays_and_all_emulated_lanes() {
    let store = "store i32 %sum, ptr addrspace(1) %data\n ret void";
    assert_limit(limits::PRIVATE_MEMORY, |size| arrays(size.div_ceil(16 << 10)).body(store));
    let in_lanes = arrays(5).globals("declare i32 @air.simd_sum.u.i32(i32)").body(
        "%all = call i32 @air.simd_sum.u.i32(i32 %sum)
         store i32 %all, ptr addrspace(1) %data
         ret void",
    );
    assert_eq!([32, 8].map(|size| outcome(&in_lanes.assemble(), size)), [Ok(()), past(limits::PRIVATE_MEMORY)]);
}

#[test]
fn the_targets_of_one_pointer() {
    assert_limit(limits::POINTER_TARGETS, |count| {
        let choices = lines(count, |this, next| {
            format!(
                "%variable{this} = alloca i32
                 %is{this} = icmp eq i32 %word, {this}
                 %pointer{next} = select i1 %is{this}, ptr %variable{this}, ptr %pointer{this}"
            )
        });
        kernel().body(&format!(
            "%pointer0 = alloca i32
             {choices} %value = load i32, ptr %pointer{count}
             store i32 %value, ptr addrspace(1) %data
             ret void"
        ))
    });
}

#[test]
fn an_initialiser_that_never_ends() {
    let globals = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
                     [{ i32, ptr, ptr } { i32 65535, ptr @spin, ptr null }]
                   define internal void @spin() {
                     br label %again
                     again:
                     br label %again
                   }";
    assert_eq!(outcome(&kernel().globals(globals).body("ret void").assemble(), 32), past(limits::INITIALIZER_STEPS));
}

/// Each function of a bare module has a copy of all of it, so their size grows with the square of the module's.
#[test]
fn the_size_of_linked_functions() {
    let mut code = Air::new("visible", "main").body("ret void").assemble();
    code.resize(1 << 20, 0);
    let function = Library::open(&code).unwrap().function("main").unwrap().to_linked().unwrap();
    let copies = || std::iter::repeat(function.clone());
    let most = limits::LINKED_SIZE.most as usize / code.len();
    assert_eq!(LinkedFunction::collect::<Cause>(copies().take(most).map(Ok)).unwrap().len(), most);
    assert_eq!(LinkedFunction::collect(copies().map(Ok)).map(drop), past(limits::LINKED_SIZE));

    let mut options = Options::default();
    options.linked_functions = copies().take(most + 1).collect();
    let kernel = Library::open(kernel().body("ret void").assemble()).unwrap();
    let translated = kernel.function("main").unwrap().translate(&options);
    assert_eq!(translated.map(drop).map_err(|error| error.cause), past(limits::LINKED_SIZE));
}
