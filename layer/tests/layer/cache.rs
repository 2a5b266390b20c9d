//! The cache, seen through its counters.

use crate::refusals::assert_refused;
use crate::shaders::{COMPUTE, STORE, Store, UNKNOWN, assert_works};
use airlift_test_support::{Air, Config, Function, Gpu, Grid, tools};
use std::sync::Barrier;

fn hits_and_misses(gpu: &Gpu) -> (u64, u64) {
    let statistics = gpu.cache_statistics();
    (statistics.hits, statistics.misses)
}

#[test]
fn the_same_function_hits_from_another_module_and_other_constants_miss() {
    let gpu = Gpu::new();
    for (value, counts) in [(1, (0, 1)), (1, (1, 1)), (2, (1, 2)), (1, (2, 2))] {
        assert_works(&gpu, value);
        assert_eq!(hits_and_misses(&gpu), counts);
    }
}

#[test]
fn eight_racing_threads_translate_once() {
    let gpu = Gpu::new();
    let buffers = [(); 3].map(|()| gpu.buffer(&[1u32; 32]));
    let softmax = Function::from_package("mlx", "block_softmax_float32").threadgroup_size([32, 1, 1]);
    let softmax = (0..).zip(&buffers).fold(softmax, |function, (index, buffer)| function.buffer(index, buffer));
    let bindings = gpu.bindings(&[(COMPUTE, &softmax)]);
    let (stage, start) = (gpu.stage(COMPUTE, &softmax).unwrap(), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                gpu.compute_pipeline(stage.info(), *bindings.layout).unwrap();
            });
        }
    });
    assert_eq!(hits_and_misses(&gpu), (7, 1));
}

#[test]
fn a_failure_is_remembered_and_reported_each_time() {
    let gpu = Gpu::new();
    for _ in 0..3 {
        assert_refused(gpu.try_dispatch(&Function::new(&UNKNOWN, "unknown"), Grid::ONE), &["air.no_such_thing"]);
    }
    assert_eq!(hits_and_misses(&gpu), (2, 1));
}

#[test]
fn the_budget_holds_and_what_was_evicted_comes_back_right() {
    let gpu = Gpu::with(&Config::default().setting("cache_budget", 1.0 / 128.0));
    for value in (0..20).chain([0]) {
        assert_works(&gpu, value);
        assert!(gpu.cache_statistics().bytes <= 8192);
    }
    let statistics = gpu.cache_statistics();
    assert!(statistics.misses == 21 && statistics.evictions > 0 && statistics.entries > 0, "{statistics:?}");
}

/// What the process has allocated and not freed. Resident memory would add the allocator's slack, which varies.
fn heap_bytes() -> usize {
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

#[test]
fn sixteen_threads_create_and_destroy_100_000_times_in_flat_memory() {
    // Memory is measured for the whole process, so the test runs in one of its own.
    if std::env::var_os("AIRLIFT_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = tools::run(alone.args(["sixteen_threads", "--nocapture"]).env("AIRLIFT_TEST_ALONE", "1"));
        assert!(output.contains("1 passed"), "{output}");
        return println!("{output}");
    }
    // Validation keeps something of every object. The budget holds only some of the 512 variants.
    let gpu = Gpu::with(&Config { validation: false, ..Config::default() }.setting("cache_budget", 0.25));
    let churn = |thread: u32, rounds: u32| {
        let store = Store::new(&gpu);
        for round in 0..rounds {
            // Most rounds repeat the one before, since translating takes longer than all else.
            let value = (round / 8 * 7 + thread * 32) % 512;
            let pipeline =
                gpu.compute_pipeline(store.stage(&STORE, "store", value).info(), *store.bindings.layout).unwrap();
            if round % 625 == 0 {
                assert_eq!(store.run(*pipeline), value);
            } else if round % 8 == 0 {
                // Mesa 22 frees destroyed pipelines only at a submission.
                gpu.submit(|_| ());
            }
        }
    };
    let [warm, done] = [1250, 5000].map(|rounds| {
        std::thread::scope(|scope| (0..16).for_each(|thread| drop(scope.spawn(move || churn(thread, rounds)))));
        heap_bytes()
    });
    let statistics = gpu.cache_statistics();
    println!("heap: {} KiB after 20,000 and {} KiB after 100,000; {statistics:?}", warm >> 10, done >> 10);
    assert!(statistics.hits + statistics.misses == 100_000 && statistics.evictions > 0, "{statistics:?}");
    assert!(done < warm + (4 << 20));
}

#[test]
fn the_members_of_a_buffer_count_toward_the_budget() {
    let cached_bytes = |count: usize| {
        let members: Vec<_> = (0..count).map(|n| format!(r#"i32 {}, i32 4, i32 0, !"uint", !"m{n}""#, 4 * n)).collect();
        let metadata = format!(
            r#"!"air.buffer", !"air.location_index", i32 0, i32 1, !"air.struct_type_info", !{{{}}}"#,
            members.join(", ")
        );
        let kernel = Air::kernel("main").argument("ptr addrspace(1)", "Fields", "data", &metadata);
        let (gpu, code) = (Gpu::new(), kernel.body("store i32 1, ptr addrspace(1) %data\n ret void").assemble());
        gpu.dispatch(&Function::new(&code, "main").buffer(0, &gpu.buffer(&[0u32])), Grid::ONE);
        gpu.cache_statistics().bytes as usize
    };
    assert!(cached_bytes(101) - cached_bytes(1) >= 100 * size_of::<airlift::Member>());
}
