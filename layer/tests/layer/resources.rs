//! The layer where there is little stack or little memory.

use crate::mock::{self, Mock};
use crate::refusals::assert_refused;
use crate::shaders::{COMPUTE, STORE};
use airlift_test_support::{Air, Config, Function, Gpu, Stage, tools, vk};
use std::cell::Cell;
use std::mem::{MaybeUninit, transmute};
use std::process::Command;
use std::{env, fs, ptr, thread};

/// Runs the calling test again in a process of its own, unless this is that process. If so, the caller returns.
#[must_use]
pub fn reruns_alone() -> bool {
    const ALONE: &str = "AIRLIFT_TEST_ALONE";
    if env::var_os(ALONE).is_some() {
        return false;
    }
    let mut alone = Command::new(env::current_exe().unwrap());
    alone.args(["--exact", thread::current().name().unwrap()]).env(ALONE, "1");
    assert!(tools::run(&mut alone).contains("1 passed"));
    true
}

/// Runs `work` on a fiber of 64 KiB, and checks that it stays there. The fiber lies within the thread's stack, so the
/// thread's own bounds promise far more room than there is.
fn on_small_fiber(work: &dyn Fn()) {
    const FIBER_SIZE: usize = 64 << 10;
    const UNTOUCHED: u8 = 0xA5;
    thread_local! {
        static WORK: Cell<Option<&'static dyn Fn()>> = const { Cell::new(None) };
    }
    extern "C" fn start() {
        WORK.take().unwrap()();
    }

    let mut memory = [UNTOUCHED; 2 << 20];
    let (below, stack) = memory.split_last_chunk_mut::<FIBER_SIZE>().unwrap();
    let mut caller = MaybeUninit::<libc::ucontext_t>::zeroed();
    let mut fiber = MaybeUninit::<libc::ucontext_t>::zeroed();
    unsafe {
        WORK.set(Some(transmute::<&dyn Fn(), &'static dyn Fn()>(work)));
        let fiber = fiber.as_mut_ptr();
        assert_eq!(libc::getcontext(fiber), 0);
        (*fiber).uc_stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: FIBER_SIZE };
        (*fiber).uc_link = caller.as_mut_ptr();
        libc::makecontext(fiber, start, 0);
        assert_eq!(libc::swapcontext(caller.as_mut_ptr(), fiber), 0);
    }
    let overflow = std::hint::black_box(below).iter().skip_while(|&&byte| byte == UNTOUCHED).count();
    assert_eq!(overflow, 0, "bytes past the fiber's stack");
}

/// `deep`: a kernel with calls and types that nest almost as deeply as is accepted.
fn deeply_nested() -> Vec<u8> {
    const DEPTH: usize = 60;
    let mut globals = format!("@table = addrspace(2) constant {}i32{} ", "[1 x ".repeat(DEPTH), "]".repeat(DEPTH));
    for depth in (1..DEPTH).rev() {
        globals += &format!("[{}i32{} ", "[1 x ".repeat(depth), "]".repeat(depth));
    }
    globals += &format!("[i32 7{}\n", "]".repeat(DEPTH));
    globals += "define i32 @f0() {\n %it = load i32, ptr addrspace(2) @table\n ret i32 %it\n}\n";
    for depth in 1..DEPTH {
        globals += &format!("define i32 @f{depth}() {{\n %it = call i32 @f{}()\n ret i32 %it\n}}\n", depth - 1);
    }
    let body = format!("%it = call i32 @f{}()\n store i32 %it, ptr addrspace(1) %result\n ret void", DEPTH - 1);
    Air::kernel("deep").buffer(0, "result").globals(&globals).body(&body).assemble()
}

#[test]
fn a_fiber_with_a_small_stack_is_enough() {
    let test = || {
        // The validation layer needs more stack than the fiber has.
        let gpu = Gpu::with(&Config { validation: false, ..Config::default() });
        let deep = deeply_nested();
        let softmax = Function::from_package("mlx", "block_softmax_float32").threadgroup_size([32, 1, 1]);
        // The layout is empty, so all is translated and nothing reaches the driver's compiler.
        let bindings = gpu.bindings(&[(COMPUTE, &Function::new(&[], ""))]);
        for kernel in [Function::new(&deep, "deep"), softmax] {
            on_small_fiber(&|| {
                let stage = gpu.stage(COMPUTE, &kernel).unwrap();
                assert_refused(gpu.compute_pipeline(stage.info(), *bindings.layout), &["binding 0"]);
            });
        }
    };
    thread::Builder::new().stack_size(16 << 20).spawn(test).unwrap().join().unwrap();
}

/// Runs `work` with only a mebibyte of address space to spare.
fn with_little_memory<T>(work: impl FnOnce() -> T) -> T {
    let statistics = fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = statistics.split(' ').next().unwrap().parse().unwrap();
    unsafe {
        let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        assert_eq!(libc::getrlimit(libc::RLIMIT_AS, &mut usual), 0);
        let tight = libc::rlimit { rlim_cur: pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + (1 << 20), ..usual };
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &tight), 0);
        let result = work();
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &usual), 0);
        result
    }
}

#[test]
fn no_memory_for_the_code_or_for_a_stack_is_an_error_that_passes() {
    if reruns_alone() {
        return;
    }
    let mock = Mock::new(mock::Gpu::default());
    let create = mock.command::<vk::PFN_vkCreateShaderModule>(c"vkCreateShaderModule").unwrap();
    let mut padded = STORE.clone();
    padded.resize(128 << 20, 0);
    for code in [&*STORE, &padded] {
        let create = || unsafe { create(mock.device, &Stage::code_info(code), ptr::null(), &mut Default::default()) };
        assert_eq!(with_little_memory(create), vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    }
    assert_eq!(mock.create(&mock.kernel(&STORE, c"store")), vk::Result::SUCCESS);
}
